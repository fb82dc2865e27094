"""Measures tools within a run: a task's first result, a trivial call, and 200 tasks at once.

Usage: python bench/tools.py     (after scripts/test, which builds drive-instance)
"""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from inputs import TOOLKIT
from processes import BIN

TRIVIAL = ["evaluate_expression", {"expression": "1 + 1"}]
NATIVE = ["photon_convert", {"energy": "2.5 eV"}]
PYTHON = ["root", {"square": 2}]
CODE = ["execute_code", {"code": "1 + 1"}]


def drive(**job: Any) -> list[dict[str, Any]]:
    report = json.loads(subprocess.check_output([BIN / "drive-instance", json.dumps(job)]))
    tasks: list[dict[str, Any]] = report["tasks"]
    for task in tasks:
        assert not any(result["is_error"] for result in task["results"]), task
    return tasks


def show(what: str, call: list[Any], repeat: int, **job: Any) -> None:
    tasks = drive(calls=[call], repeat=repeat, tasks=21, **job)
    first = statistics.median(task["seconds"][0] for task in tasks)
    further = statistics.median(task["repeat_seconds"] for task in tasks) / repeat
    print(f"| {what} | {first * 1e3:.0f} ms | {further * 1e3:.3g} ms |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        kit = f"{folder}/kit.py"
        Path(kit).write_text(TOOLKIT)
        print("| Tool | A task's first result | A further call |\n|---|---|---|")
        show("Native", TRIVIAL, 500)
        show("Native, journalled", TRIVIAL, 500, store=f"{folder}/store")
        show("A Python file that imports SciPy and Matplotlib", PYTHON, 100, toolkits=[kit])
        show("`execute_code`", CODE, 3)
        write = ["write_file", {"path": "a.txt", "text": "a"}]
        for what, calls, toolkits in ("native", [], []), ("native and Python", [PYTHON], [kit]):
            began = time.perf_counter()
            drive(tasks=200, threads=200, calls=[NATIVE, write, *calls], toolkits=toolkits)
            print(f"| 200 tasks at once, {what} | {time.perf_counter() - began:.1f} s for all | |")


if __name__ == "__main__":
    main()
