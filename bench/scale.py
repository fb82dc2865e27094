"""The CPU of a job on one machine, and of merging its shards, which no other machine can take over.

    python bench/scale.py [--questions N] [--tasks N]

Models are a loopback mock.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

from overhead import HERE, mock_url, orrery, write_dataset

from forge import sample

SHARDS = [f"{number}/4" for number in range(1, 5)]


def cpu_seconds(folder: Path, *command: object) -> float:
    """Of the command and its sandboxed workers."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    process = subprocess.Popen(
        [str(word) for word in command], cwd=folder, env=env, stdout=subprocess.DEVNULL
    )
    cpu: dict[int, float] = {}
    while process.poll() is None:
        sample(process.pid, cpu)
        time.sleep(0.02)
    assert process.returncode == 0
    return sum(cpu.values())


def report(job: str, whole: float, shards: float, merge: float) -> None:
    print(f"{job}: {whole:.2f} s alone, {shards:.2f} s as shards, {merge:.2f} s to merge them")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orrery", type=Path, default=HERE.parent / "build/release/bin/orrery")
    parser.add_argument("--questions", type=int, default=5_000)
    parser.add_argument("--tasks", type=int, default=1_000)
    options = parser.parse_args()
    program = options.orrery.resolve()
    with tempfile.TemporaryDirectory() as name, mock_url(0) as url:
        folder = Path(name)
        write_dataset(folder, options.questions, 0)
        command = orrery(program, "eval", "data.json")(folder, url, 64)
        whole = cpu_seconds(folder, *command, "--store", "one")
        shards = sum(cpu_seconds(folder, *command, "--shard", shard) for shard in SHARDS)
        merge = cpu_seconds(folder, program, "runs", "merge", *folder.glob("store/shards/*"))
        report(f"eval of {options.questions} questions", whole, shards, merge)

        flags = ("--count", options.tasks, "--out")
        whole = cpu_seconds(folder, program, "forge", *flags, "set")
        shards = sum(
            cpu_seconds(folder, program, "forge", *flags, "parts", "--shard", shard)
            for shard in SHARDS
        )
        merge = cpu_seconds(folder, program, "forge", "merge", "parts", *flags, "merged")
        report(f"forge of {options.tasks} tasks", whole, shards, merge)
        for file in ("tasks.jsonl", "traces.jsonl"):
            assert (folder / "set" / file).read_bytes() == (folder / "merged" / file).read_bytes()


if __name__ == "__main__":
    main()
