"""Times every built-in tool through `orrery mcp`, beside a warm Python MCP server.

The peer is the official SDK's FastMCP, serving the tests' oracles: the same work on SciPy, SymPy,
RDKit, pymatgen, Biopython, Astropy or Matplotlib. Both get the same arguments, from a seed that no
test uses, and a call is timed from writing its request to reading its reply.

On a busy machine, --cpu counts the CPU time of each server and its workers instead.

Usage: build/env/bin/python bench/toolkits.py [--cpu] [TOOL...]     (after scripts/test)
"""

import functools
import importlib
import inspect
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from processes import ORRERY, ROOT, cpu_seconds, descendants

SEED = 1000
SECONDS_A_CASE = 0.05

sys.path.insert(0, str(ROOT / "tests/e2e"))
oracles = importlib.import_module("oracles")


def packed(function: Callable[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """FastMCP takes a `**span`, which holds names such as "from", for one parameter."""
    spec = inspect.getfullargspec(function)
    named = {
        name: value for name, value in arguments.items() if name in spec.args + spec.kwonlyargs
    }
    rest = {name: value for name, value in arguments.items() if name not in named}
    return named | {spec.varkw: rest} if spec.varkw else arguments


def serve_peer() -> None:
    from mcp.server.fastmcp import FastMCP

    def as_json(function: Callable[..., Any]) -> Callable[..., Any]:
        rest = inspect.getfullargspec(function).varkw or ""

        @functools.wraps(function)
        def tool(**given: Any) -> Any:
            more = given.pop(rest, {})
            return oracles.plain(function(**given, **more))

        return tool

    server = FastMCP("peer", log_level="ERROR")
    for oracle in oracles.ORACLES.values():
        server.add_tool(as_json(oracle.function))
    server.run()


class Server:
    def __init__(self, command: list[str], folder: str) -> None:
        self.clock: Callable[[], float] = time.perf_counter
        pipe, environment = subprocess.PIPE, os.environ | {"OMP_NUM_THREADS": "1"}
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, cwd=folder, env=environment
        )
        client = {"name": "bench", "version": "1"}
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')

    def write(self, line: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(line)
        self.process.stdin.flush()

    def ask(self, method: str, **params: Any) -> float:
        assert self.process.stdout
        line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}) + "\n"
        start = self.clock()
        self.write(line.encode())
        reply = self.process.stdout.readline()
        seconds = self.clock() - start
        if json.loads(reply).get("result", {"isError": True}).get("isError"):
            raise RuntimeError(reply[:300].decode(errors="replace"))
        return seconds

    def time(self, name: str, arguments: Any, cpu: bool) -> float:
        """The quickest warm call, which other work on the machine disturbs least."""
        self.ask("tools/call", name=name, arguments=arguments)
        if cpu:
            family = [self.process.pid, *descendants(self.process.pid)]
            self.clock = lambda: sum(map(cpu_seconds, family))
        seconds: list[float] = []
        while len(seconds) < 15 and sum(seconds) < (SECONDS_A_CASE if len(seconds) >= 3 else 1):
            seconds.append(self.ask("tools/call", name=name, arguments=arguments))
        return min(seconds)


def main(words: list[str]) -> None:
    cpu, names = "--cpu" in words, [word for word in words if word != "--cpu"]
    ratios: dict[str, dict[str, float]] = {"small": {}, "large": {}}
    with tempfile.TemporaryDirectory() as folder:
        ours = Server([str(ORRERY), "mcp"], folder)
        peer = Server([sys.executable, str(Path(__file__).resolve()), "--peer"], folder)
        for name in names or sorted(oracles.ORACLES):
            oracle = oracles.ORACLES[name]
            small, large = (
                oracles.plain(oracle.case(np.random.default_rng(SEED), size))
                for size in (False, True)
            )
            cases = {"small": small} | ({} if large == small else {"large": large})
            for size, arguments in cases.items():
                try:
                    own = ours.time(name, arguments, cpu)
                    other = peer.time(name, packed(oracle.function, arguments), cpu)
                except RuntimeError as error:
                    print(f"{name:34} {size}  failed: {error}")
                    continue
                ratios[size][name] = other / own
                note = "shared library" if oracle.shared_library else ""
                times = f"{own * 1e3:9.2f} ms {other * 1e3:9.2f} ms {other / own:7.1f}x"
                print(f"{name:34} {size} {times} {note}", flush=True)
        for server in (ours, peer):
            server.process.communicate()
    for size, found in ratios.items():
        slower = [f"{name} {ratio:.2f}x" for name, ratio in found.items() if ratio < 1]
        median = statistics.median(found.values() or [0])
        print(f"{size}: {len(found)} tools, median {median:.1f}x; slower: {', '.join(slower)}")


if __name__ == "__main__":
    serve_peer() if sys.argv[1:] == ["--peer"] else main(sys.argv[1:])
