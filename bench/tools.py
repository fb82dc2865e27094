"""Measures tools: a task's first result, a trivial call, and 200 tasks at once.

Usage: python bench/tools.py     (after scripts/test, which builds drive-instance)
"""

import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

BIN = Path(os.environ.get("ORRERY_BIN", Path(__file__).parents[1] / "build/release/bin"))
WORKER = str(BIN / "orrery-toolkits")
TRIVIAL = ["evaluate_expression", {"expression": "1 + 1"}]
FIRST = ["photon_convert", {"energy": "2.5 eV"}]
PYTHON = ["add", {"a": 1, "b": 2}]
QUESTION = "What is the energy in eV of a photon whose wavelength in vacuum is 500 nm? " * 4
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: list[str], lines: str = "") -> tuple[str, float, float]:
    """The output, the seconds, and the CPU seconds, which leave out sandboxed workers."""
    start, cpu = time.perf_counter(), children_cpu()
    done = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout, time.perf_counter() - start, children_cpu() - cpu


def drive(**job: Any) -> tuple[dict[str, Any], float, float]:
    out, seconds, cpu = run([str(BIN / "drive-instance"), json.dumps(job)])
    report = json.loads(out)
    for task in report["tasks"]:
        assert not any(result["is_error"] for result in task["results"]), task
    return report, seconds, cpu


def show(what: str, samples: list[float], unit: str = "ms") -> None:
    scale = {"ms": 1e3, "µs": 1e6}[unit]
    median, best = statistics.median(samples) * scale, min(samples) * scale
    print(f"{what:56} median {median:8.1f} {unit}   best {best:8.1f} {unit}")


def first_results(kit: str) -> None:
    cold = [drive(calls=[FIRST], search=QUESTION) for _ in range(20)]
    show("Toolbox of built-in tools", [report["toolbox_seconds"] for report, _, _ in cold])
    show("Search, first", [report["first_search_seconds"] for report, _, _ in cold], "µs")
    show("Search, later", [report["search_seconds"] for report, _, _ in cold], "µs")
    show("First result, native and cold", [r["tasks"][0]["seconds"][0] for r, _, _ in cold])
    show("  CPU of the whole calling process", [cpu for _, _, cpu in cold])
    show("  CPU of the worker's start", [run([WORKER])[2] for _ in range(20)])
    tasks = drive(calls=[PYTHON], toolkits=[kit], tasks=20)[0]["tasks"]
    show("First result, Python with a warm host", [task["seconds"][0] for task in tasks])


def trivial_calls(folder: str, count: int = 20000) -> None:
    for what, store in (("", ""), (", journalled", f"{folder}/store")):
        runs = [drive(calls=[TRIVIAL], repeat=count, store=store, draw=str(n)) for n in range(5)]
        seconds = [report["tasks"][0]["repeat_seconds"] / count for report, _, _ in runs]
        show(f"Trivial native call{what}", seconds, "µs")
        show("  CPU of the caller", [cpu / count for _, _, cpu in runs], "µs")
    params = {"name": TRIVIAL[0], "arguments": TRIVIAL[1], "_meta": META}
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    served = [run([str(BIN / "orrery"), "mcp"], f"{line}\n" * count) for _ in range(5)]
    assert all(out.count('"isError":false') == count for out, _, _ in served)
    show("Trivial native call through orrery mcp", [s / count for _, s, _ in served], "µs")
    show("  CPU of the caller", [cpu / count for _, _, cpu in served], "µs")
    alone = [run([WORKER], f"{line}\n" * count)[2] / count for _ in range(5)]
    show("  CPU of the worker", alone, "µs")


def many_tasks(kit: str) -> None:
    write = ["write_file", {"path": "a.txt", "text": "a"}]
    for what, job in (
        ("native", {"calls": [FIRST, write]}),
        ("native and Python", {"calls": [FIRST, write, PYTHON], "toolkits": [kit]}),
    ):
        _, seconds, cpu = drive(tasks=200, threads=200, **job)
        print(f"200 tasks at once, {what}: {seconds:.2f} s, {cpu:.2f} s of the caller's CPU")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        kit = Path(folder, "kit.py")
        kit.write_text("import numpy\n\ndef add(a: float, b: float):\n    return numpy.add(a, b)\n")
        first_results(str(kit))
        trivial_calls(folder)
        many_tasks(str(kit))
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
