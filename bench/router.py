"""Measures the router on a recorded folder, through `orrery train router` and `orrery eval`.

    python bench/router.py FOLDER CAP... [--questions N] [--train-only]

Each CAP is in US dollars for a thousand questions. The first line for a cap is the folder's own
split, with paired intervals against the best expert and the vote of the best three, both picked on
train. The second is the mean over five seeded re-splits of the same sizes. --questions fits on only
N. --train-only leaves test unread and re-splits train alone, for choosing settings.
"""

import argparse
import gzip
import json
import random
import subprocess
import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

from processes import ORRERY

RESPLITS = 5


def read_lines(path: Path) -> list[str]:
    with gzip.open(path, "rt") as file:
        return list(file)


def calibration(episodes: list[dict[str, Any]]) -> dict[str, float]:
    """Brier score, and expected calibration error in ten bins of equal width."""
    submits = [(e["steps"][-1].get("confidence"), e["outcome"] == "correct") for e in episodes]
    rated = [(confidence, right) for confidence, right in submits if confidence is not None]
    excess = [0.0] * 10
    for confidence, right in rated:
        excess[min(9, int(confidence * 10))] += confidence - right
    return {
        "brier": mean((confidence - right) ** 2 for confidence, right in rated),
        "ece": sum(map(abs, excess)) / len(rated),
    }


class Split:
    """One choice of training and test questions, with a store of its own."""

    def __init__(self, recording: Path, scratch: Path, train: list[str], test: list[str]) -> None:
        self.recording, self.scratch = recording, scratch
        (scratch / "train.jsonl").write_text("".join(train))
        (scratch / "test.jsonl").write_text("".join(test))
        self.evaluated: dict[tuple[str, ...], Any] = {}

    def orrery(self, *arguments: str | Path) -> list[Any]:
        command = [ORRERY, *arguments, "--store", "store", "--json"]
        done = subprocess.run(command, cwd=self.scratch, capture_output=True, text=True)
        # Status 3 is for questions that lack a reply; they count as wrong.
        if done.returncode not in (0, 3):
            raise SystemExit(done.stderr)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def evaluate(self, method: str, *flags: str) -> Any:
        if (key := (method, *flags)) not in self.evaluated:
            self.evaluated[key] = self.orrery(
                "eval", "test.jsonl", "--recorded", self.recording, "--method", method, *flags
            )[0]
        return self.evaluated[key]

    def measure(self, cap: float) -> tuple[dict[str, float], list[str]]:
        """The figures at `cap`, and the paired intervals in words."""
        policy = f"router-{cap}.json"
        flags = (f"--recorded={self.recording}", f"--max-cost={cap / 1000}", f"--out={policy}")
        (fit,) = self.orrery("train", "router", "train.jsonl", *flags)
        ranked = sorted(fit["experts"], key=lambda expert: -expert["accuracy"])
        named = [f"--expert={expert['name']}" for expert in ranked]
        allowed = [
            n for n, e in zip(named, ranked, strict=True) if e["mean_cost_usd"] <= cap / 1000
        ]
        router = self.evaluate("router", "--policy", policy)
        rivals = {
            "best expert": self.evaluate("single", named[0]),
            "vote": self.evaluate("vote", *named[:3]),
        }
        affordable = max(self.evaluate("single", name)["accuracy"] for name in allowed[:2])
        figures = {
            "accuracy": router["accuracy"],
            "cost": 1000 * router["cost_usd"] / router["questions"],
            "affordable": affordable,
            "bytes": fit["bytes"],
        } | calibration(self.orrery("runs", "export", router["run"]))
        intervals = []
        for name, rival in rivals.items():
            figures[name] = rival["accuracy"]
            (report,) = self.orrery("runs", "compare", rival["run"], router["run"])
            (paired,) = report["comparisons"]
            low, high = (100 * end for end in paired["difference_interval"])
            intervals.append(
                f"{100 * paired['difference']:+.1f} ({low:+.1f} to {high:+.1f}) on {name}"
            )
        return figures, intervals


def summary(results: list[dict[str, float]]) -> str:
    means = {key: mean(result[key] for result in results) for key in results[0]}
    return (
        f"{means['accuracy']:.1%} at ${means['cost']:.2f} "
        f"(most ${max(result['cost'] for result in results):.2f}); "
        f"best expert {means['best expert']:.1%}, vote {means['vote']:.1%}, "
        f"best within the cap {means['affordable']:.1%}; "
        f"ECE {means['ece']:.3f}, Brier {means['brier']:.3f}; {means['bytes']:.0f} bytes"
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("caps", type=float, nargs="+")
    parser.add_argument("--questions", type=int)
    parser.add_argument("--train-only", action="store_true")
    options = parser.parse_args()
    folder = options.folder.resolve()

    def measure(train: list[str], test: list[str]) -> list[tuple[dict[str, float], list[str]]]:
        if options.questions:
            train = random.Random(0).sample(train, options.questions)
        with tempfile.TemporaryDirectory() as scratch:
            split = Split(folder, Path(scratch), train, test)
            return [split.measure(cap) for cap in options.caps]

    train = read_lines(folder / "train.jsonl.gz")
    test = [] if options.train_only else read_lines(folder / "test.jsonl.gz")
    if test:
        for cap, (figures, intervals) in zip(options.caps, measure(train, test), strict=True):
            print(f"cap ${cap:.2f}, test: {summary([figures])}; {', '.join(intervals)}", flush=True)
    held_out = len(test) or len(train) // 3
    resplits = []
    for seed in range(RESPLITS):
        shuffled = random.Random(seed).sample(train + test, len(train + test))
        resplits.append(measure(shuffled[held_out:], shuffled[:held_out]))
    for index, cap in enumerate(options.caps):
        print(f"cap ${cap:.2f}, re-splits: {summary([each[index][0] for each in resplits])}")


if __name__ == "__main__":
    main()
