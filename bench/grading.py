"""Measures `orrery grade`: labelled cases, real replies, SciBench's golds and very long replies.

Usage: python bench/grading.py DATA [--disagreements FILE]

DATA holds mmlu-pro-science/ in the recorded format and scibench/. If Math-Verify is installed
(pip install math-verify), it grades the labelled cases in the same run.
"""

import argparse
import gzip
import importlib
import importlib.util
import json
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from processes import ORRERY, ROOT

Record = dict[str, Any]


def read(*paths: Path) -> list[Record]:
    records: list[Record] = []
    for path in paths:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
            records += map(json.loads, lines)
    return records


def grade(cases: list[Record]) -> tuple[list[Record], float]:
    """Verdicts, and the seconds that the whole command took."""
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.writelines(json.dumps(case) + "\n" for case in cases)
        file.flush()
        command = [str(ORRERY), "grade", "--json", file.name]
        start = time.perf_counter()
        out = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        seconds = time.perf_counter() - start
    return [json.loads(line) for line in out.splitlines()], seconds


def math_verify(cases: list[Record]) -> tuple[list[bool], float]:
    """Its verdicts with the extraction that suits each kind, and its seconds once warm."""
    peer = importlib.import_module("math_verify")
    maths = [peer.LatexExtractionConfig(), peer.ExprExtractionConfig()]

    def verdict(case: Record) -> bool:
        if case["kind"] in ("choice", "text"):
            strings = tuple("ABCDEFGHIJ") if case["kind"] == "choice" else (case["gold"],)
            config = [peer.StringExtractionConfig(strings=strings)]
            gold, found = peer.parse(case["gold"], config), peer.parse(case["response"], config)
            if peer.verify(gold, found):
                return True
            if found:
                return False
        gold = peer.parse(f"${case['gold']}$", maths)
        return bool(peer.verify(gold, peer.parse(case["response"], maths)))

    verdicts = [verdict(case) for case in cases]
    start = time.perf_counter()
    for case in cases:
        verdict(case)
    return verdicts, time.perf_counter() - start


def labelled_cases() -> None:
    cases = read(ROOT / "tests/data/grading-cases.jsonl")
    verdicts, seconds = grade(cases * 100)
    results = {"orrery": ([v["correct"] for v in verdicts[: len(cases)]], seconds / 100)}
    if importlib.util.find_spec("math_verify"):
        results["Math-Verify"] = math_verify(cases)
    totals = Counter(case["kind"] for case in cases)
    for name, (correct, seconds) in results.items():
        right = Counter(c["kind"] for c, v in zip(cases, correct, strict=True) if v == c["correct"])
        kinds = ", ".join(f"{kind} {right[kind]}/{total}" for kind, total in totals.items())
        each = 1e6 * seconds / len(cases)
        print(f"{name}: {right.total()} of {len(cases)} cases ({kinds}), {each:.0f} µs a case")


def real_replies(folder: Path, disagreements: Path | None) -> None:
    questions = {q["id"]: q for q in read(folder / "train.jsonl.gz", folder / "test.jsonl.gz")}
    cases = [
        reply | questions[reply["id"]] | {"gold": questions[reply["id"]]["answer"]}
        for reply in read(folder / "responses.jsonl.gz")
    ]
    verdicts, seconds = grade(cases)
    pairs = [
        (v["extracted"], c["reference_choice"] or "") for v, c in zip(verdicts, cases, strict=True)
    ]
    both = [ours == theirs for ours, theirs in pairs if ours and theirs]
    print(
        f"real replies: {len(cases)} in {seconds:.2f} s; the same letter in {sum(both)} of the "
        f"{len(both)} where both find one ({sum(both) / len(both):.2%}); "
        f"only we find one in {sum(bool(a) and not b for a, b in pairs)}, "
        f"only the reference in {sum(bool(b) and not a for a, b in pairs)}"
    )
    if disagreements:
        rows = [c | {"ours": a} for c, (a, b) in zip(cases, pairs, strict=True) if a != b]
        disagreements.write_text("".join(json.dumps(row) + "\n" for row in rows))


def scibench(folder: Path) -> None:
    problems = read(folder / "train.jsonl", folder / "test.jsonl")

    def count(template: str) -> int:
        cases = []
        for problem in problems:
            value = float(problem["answer"].replace(",", "").replace("−", "-"))
            unit = problem["unit"].replace("$", " ")
            reply = template.format(gold=problem["answer"], unit=unit, wrong=1.2 * value or 1)
            cases.append(
                problem | {"kind": "quantity", "gold": problem["answer"], "response": reply}
            )
        return sum(verdict["correct"] for verdict in grade(cases)[0])

    bare, united, wrong = (
        count("\\boxed{{" + inner + "}}") for inner in ("{gold}", "{gold} {unit}", "{wrong} {unit}")
    )
    print(
        f"SciBench: of {len(problems)} golds, {bare} match themselves bare and {united} with their "
        f"unit; {wrong} match a value that is 20% off"
    )


def long_replies() -> None:
    pieces = ["The answer is ", "answer: (", "\\boxed{", "\\boxed{1} or ", "{", '{"a": ', "<think>"]
    pieces += [
        ":sin- (",
        "<answer>",
        "1 m, ",
        "2^",
        "(A) is ",
        "\\frac{",
        "x = ",
        '"answer": "',
        "a",
        "\n",
    ]
    golds: list[Record] = [{"gold": g} for g in ("12 m", "x^2", "water", [1, 2], {"a": 1})]
    golds.append({"gold": "A", "options": list("vwxyz")})
    for size in (1 << 20, 8 << 20):
        replies = ["Answer: " + piece * (size // len(piece)) for piece in pieces]
        slowest = max(grade([gold | {"response": r}])[1] for r in replies for gold in golds)
        print(f"slowest repetitive reply of {size >> 20} MB: {slowest:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--disagreements", type=Path, help="write the replies that we read otherwise"
    )
    arguments = parser.parse_args()
    labelled_cases()
    real_replies(arguments.data / "mmlu-pro-science", arguments.disagreements)
    scibench(arguments.data / "scibench")
    long_replies()


if __name__ == "__main__":
    main()
