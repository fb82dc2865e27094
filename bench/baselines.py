"""Runs the baselines on a recorded folder, beside the same sums made from the publisher's letters.

    python bench/baselines.py FOLDER

FOLDER has both splits, and `reference_choice` in its responses. Experts are ranked on train.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from processes import ORRERY


def records(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt") as file:
        return [json.loads(line) for line in file]


def main() -> None:
    folder = Path(sys.argv[1])
    letters = {
        (reply["id"], reply["model"]): reply["reference_choice"]
        for reply in records(folder / "responses.jsonl.gz")
    }

    def reference_vote(question: dict[str, Any], pool: list[str]) -> str | None:
        votes = Counter(filter(None, (letters[question["id"], expert] for expert in pool)))
        return str(votes.most_common(1)[0][0]) if votes else None

    train, test = (records(folder / f"{split}.jsonl.gz") for split in ("train", "test"))
    ranked = sorted(
        json.loads((folder / "prices.json").read_text()),
        key=lambda expert: -sum(reference_vote(q, [expert]) == q["answer"] for q in train),
    )
    pools = [("single", [ranked[0]]), ("single", [ranked[1]]), ("vote", ranked[:3])]
    with tempfile.TemporaryDirectory() as store:

        def orrery(*arguments: str | Path) -> list[Any]:
            command = [ORRERY, *arguments, "--store", store, "--json"]
            lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
            return [json.loads(line) for line in lines]

        for method, pool in pools:
            experts = [f"--expert={expert}" for expert in pool]
            (run,) = orrery("eval", folder, "--recorded", folder, "--method", method, *experts)
            ours = {row["id"]: row for row in orrery("runs", "export", run["run"])}
            theirs = {q["id"]: reference_vote(q, pool) == q["answer"] for q in test}
            gained = [key for key in ours if ours[key]["correct"] and not theirs[key]]
            lost = [key for key in ours if theirs[key] and not ours[key]["correct"]]
            print(
                f"{method} of {', '.join(pool)}: {run['accuracy']:.1%} at "
                f"${1000 * run['cost_per_question_usd']:.2f} a thousand; from the publisher's "
                f"letters {sum(theirs.values()) / len(test):.1%}\n"
                f"  right only for us: {gained}\n  right only for them: {lost}"
            )


if __name__ == "__main__":
    main()
