"""Times every built-in tool through `orrery mcp`, beside a warm Python MCP server.

The peer is the official SDK's FastMCP, serving the tests' oracles: the same work on SciPy, SymPy,
RDKit, pymatgen, Biopython, Astropy or Matplotlib. Both get the same arguments, from a seed that no
test uses, and a call is timed from writing its request to reading its reply.

Usage: build/env/bin/python bench/toolkits.py [TOOL...]     (after scripts/test)
"""

import functools
import importlib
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

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(os.environ.get("ORRERY_BIN", ROOT / "build/release/bin"))
SEED = 1000
SECONDS_A_CASE = 0.05

sys.path.insert(0, str(ROOT / "tests/e2e"))
oracles = importlib.import_module("oracles")


def serve_peer() -> None:
    from mcp.server.fastmcp import FastMCP

    def as_json(function: Callable[..., Any]) -> Callable[..., Any]:
        return functools.wraps(function)(lambda **given: oracles.plain(function(**given)))

    server = FastMCP("peer", log_level="ERROR")
    for oracle in oracles.ORACLES.values():
        server.add_tool(as_json(oracle.function))
    server.run()


class Server:
    def __init__(self, command: list[str], folder: str) -> None:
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
        start = time.perf_counter()
        self.write(line.encode())
        reply = self.process.stdout.readline()
        seconds = time.perf_counter() - start
        if json.loads(reply).get("result", {"isError": True}).get("isError"):
            raise RuntimeError(reply[:300].decode(errors="replace"))
        return seconds

    def time(self, name: str, arguments: Any) -> float:
        """The median of warm calls."""
        self.ask("tools/call", name=name, arguments=arguments)
        seconds: list[float] = []
        while sum(seconds) < SECONDS_A_CASE and len(seconds) < 15:
            seconds.append(self.ask("tools/call", name=name, arguments=arguments))
        return statistics.median(seconds)


def main(names: list[str]) -> None:
    ratios: dict[str, dict[str, float]] = {"small": {}, "large": {}}
    with tempfile.TemporaryDirectory() as folder:
        ours = Server([str(BIN / "orrery"), "mcp"], folder)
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
                    own, other = ours.time(name, arguments), peer.time(name, arguments)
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
