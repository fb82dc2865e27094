"""Times sandboxed workers. Build the tests first: it runs their program drive-sandbox.

    python bench/sandbox.py

The native worker here is `cat`, so the figures are the sandbox's own.
"""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

DRIVER = Path(__file__).resolve().parents[1] / "build/release/bin/drive-sandbox"
TOOLKIT = """
import matplotlib.pyplot, numpy, scipy.optimize

def root(square: float) -> float:
    return scipy.optimize.brentq(lambda x: x * x - square, 0, 10)
"""
Request = dict[str, Any]


def seconds(driver: subprocess.Popen[str], *requests: Request) -> float:
    assert driver.stdin and driver.stdout
    start = time.perf_counter()
    print(*map(json.dumps, requests), sep="\n", file=driver.stdin, flush=True)
    for _ in requests:
        reply = driver.stdout.readline()
        assert not any(word in reply for word in ("error", "failure", "isError")), reply
    return time.perf_counter() - start


def start_driver() -> subprocess.Popen[str]:
    return subprocess.Popen([DRIVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def call(name: str, **arguments: Any) -> Request:
    params = {"name": name, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return {"do": "send", "line": json.dumps(message)}


def measure(label: str, start: Request, send: Request, calls: int) -> None:
    with start_driver() as driver:
        seconds(driver, {"do": "close"})
        firsts = []
        for _ in range(31):
            seconds(driver, {"do": "close"})
            firsts.append(seconds(driver, {"do": "open"}, start, send))
        later = [seconds(driver, send | {"times": calls}) / calls for _ in range(15)]
    print(
        f"{label:14} first task {firsts[0] * 1e3:7.1f} ms"
        f"   later tasks {statistics.median(firsts[1:]) * 1e3:5.1f} ms"
        f"   a further call {statistics.median(later) * 1e6:6.0f} µs"
    )


if __name__ == "__main__":
    measure("native", {"do": "run", "command": ["cat"]}, call("echo"), 2000)
    with tempfile.NamedTemporaryFile("w", suffix=".py") as file:
        print(TOOLKIT, file=file, flush=True)
        toolkit = {"do": "python", "source": {"file": file.name}}
        measure("Python file", toolkit, call("root", square=2), 200)
    measure("execute_code", {"do": "python"}, call("execute_code", code="1 + 1"), 5)
