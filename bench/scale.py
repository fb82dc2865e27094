"""The CPU of a job on one machine, and of merging its shards, which no other machine can take over.

    python bench/scale.py [--questions N] [--tasks N]

Models are a loopback mock.
"""

import argparse
import tempfile
from pathlib import Path

from inputs import write_configuration, write_dataset
from processes import ORRERY, measure, mock

SHARDS = [f"{number}/4" for number in range(1, 5)]


def cpu_seconds(folder: Path, *words: object) -> float:
    return measure(folder, ORRERY, *words).cpu_s


def report(job: str, whole: float, shards: float, merge: float) -> None:
    print(f"{job}: {whole:.2f} s alone, {shards:.2f} s as shards, {merge:.2f} s to merge them")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=5_000)
    parser.add_argument("--tasks", type=int, default=1_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, mock() as port:
        folder = Path(name)
        write_dataset(folder, options.questions)
        write_configuration(folder, port)
        command = ("eval", "data.json", "--concurrency", 64)
        whole = cpu_seconds(folder, *command, "--store", "one")
        shards = sum(cpu_seconds(folder, *command, "--shard", shard) for shard in SHARDS)
        merge = cpu_seconds(folder, "runs", "merge", *folder.glob("store/shards/*"))
        report(f"eval of {options.questions} questions", whole, shards, merge)

        flags = ("--count", options.tasks, "--out")
        whole = cpu_seconds(folder, "forge", *flags, "set")
        shards = sum(
            cpu_seconds(folder, "forge", *flags, "parts", "--shard", shard) for shard in SHARDS
        )
        merge = cpu_seconds(folder, "forge", "merge", "parts", *flags, "merged")
        report(f"forge of {options.tasks} tasks", whole, shards, merge)
        for file in ("tasks.jsonl", "traces.jsonl"):
            assert (folder / "set" / file).read_bytes() == (folder / "merged" / file).read_bytes()


if __name__ == "__main__":
    main()
