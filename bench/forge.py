"""Times `orrery forge` and `forge verify`, and measures the variety of the set.

    python bench/forge.py [COUNT] [FORGE_FLAG ...]

CPU time and memory are those of the program and its sandboxed workers together, sampled ten times a
second. Computing tools are those of the stages computation and analysis.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from processes import ORRERY, cpu_seconds, descendants, memory_mb

PAPER_COUNT = "11074"


def sample(process: int, cpu: dict[int, float]) -> float:
    """Notes the CPU seconds of a process and its descendants, and returns their resident MB."""
    resident = 0.0
    for member in process, *descendants(process):
        with suppress(OSError):
            cpu[member] = cpu_seconds(member)
            resident += memory_mb(member, "VmRSS")
    return resident


def measure(*arguments: str) -> str:
    cpu: dict[int, float] = {}
    peak, start = 0.0, time.monotonic()
    with subprocess.Popen([ORRERY, *arguments]) as process:
        while process.poll() is None:
            peak = max(peak, sample(process.pid, cpu))
            time.sleep(0.1)
    if process.returncode:
        sys.exit(process.returncode)
    return (
        f"{time.monotonic() - start:.1f} s; {sum(cpu.values()):.1f} s of CPU, "
        f"{cpu.get(process.pid, 0):.1f} of them outside the workers; {peak:.0f} MB"
    )


def report_variety(folder: Path) -> None:
    listing = subprocess.run([ORRERY, "tools", "list", "--json"], capture_output=True, check=True)
    stages = {tool["name"]: tool["stage"] for tool in json.loads(listing.stdout)}
    computing = {name for name, stage in stages.items() if stage in ("computation", "analysis")}
    tasks = [json.loads(line) for line in (folder / "tasks.jsonl").read_text().splitlines()]
    used = computing & {tool for task in tasks for tool in task["tool_expected"]}
    print(f"computing tools used: {len(used)} of {len(computing)}")
    print("unused:", *sorted(computing - used))
    shapes = {(task["discipline"], task["level"], task["shape"]) for task in tasks}
    for (discipline, level), count in sorted(Counter(shape[:2] for shape in shapes).items()):
        print(f"shapes of {discipline} {level}: {count}")
    print(f"traces.jsonl: {(folder / 'traces.jsonl').stat().st_size / 1e6:.0f} MB")


def main() -> None:
    count, *flags = sys.argv[1:] or [PAPER_COUNT]
    with tempfile.TemporaryDirectory() as folder:
        print("forge:", measure("forge", "--count", count, "--out", folder, *flags), flush=True)
        print("verify:", measure("forge", "verify", folder))
        report_variety(Path(folder))


if __name__ == "__main__":
    main()
