"""Inputs for the benchmarks, each made from a seed."""

import csv
import json
import random
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from mock_server import EXPERTS, ORCHESTRATOR, TOOL_USER
from processes import ROOT

WORDS = re.findall(r"[a-z]{2,}", (ROOT / "LICENSE").read_text())
DISCIPLINES = ("physics", "chemistry", "biology", "materials")
LETTERS = "ABCDEFGHIJ"
TOOLKIT = """
import matplotlib.pyplot, numpy, scipy.optimize

def root(square: float) -> float:
    return scipy.optimize.brentq(lambda x: x * x - square, 0, 10)
"""
Record = dict[str, Any]


def prose(seed: object, words: int) -> str:
    return " ".join(random.Random(str(seed)).choices(WORDS, k=words))


def write_lines(path: Path, records: Iterable[Record]) -> None:
    with path.open("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def write_configuration(folder: Path, port: int) -> None:
    """Every model is the mock at `port`."""
    text = f'orchestrator = "{ORCHESTRATOR}"\nexperts = {json.dumps(EXPERTS)}\n'
    text += 'store = "store"\nbudget = 100000\n'
    for name in (ORCHESTRATOR, TOOL_USER, *EXPERTS):
        text += f'[models."{name}"]\nprovider = "openai-compatible"\n'
        text += f'base_url = "http://127.0.0.1:{port}/v1"\n'
        text += "price = { input = 2.5, output = 15 }\n" if name in EXPERTS else ""
    (folder / "orrery.toml").write_text(text)


def noise_png(seed: int, side: int = 408) -> bytes:
    """About 500 KB."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(f">I4s{len(data)}sI", len(data), kind, data, zlib.crc32(kind + data))

    draw = random.Random(seed)
    rows = b"".join(b"\0" + draw.randbytes(3 * side) for _ in range(side))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def questions(name: str, count: int) -> Iterator[Record]:
    """Of 80 words and ten options. Sets of different names share none."""
    draw = random.Random(name)
    for number in range(count):
        yield {
            "id": f"{name}{number}",
            "question": " ".join(draw.choices(WORDS, k=80)) + "?",
            "options": [f"{letter}{draw.random():.3f} {draw.choice(WORDS)}" for letter in LETTERS],
            "answer": draw.choice(LETTERS),
            "discipline": draw.choice(DISCIPLINES),
        }


def write_dataset(folder: Path, count: int, figures: int = 0) -> None:
    """data.json, with `figures` different ones dealt out in turn. The mock's answer is right."""
    for number in range(figures):
        (folder / f"{number}.png").write_bytes(noise_png(number))
    rows = [
        row
        | {"answer": "B", "images": [str(folder / f"{number % figures}.png")] if figures else []}
        for number, row in enumerate(questions("q", count))
    ]
    (folder / "data.json").write_text(json.dumps(rows))


def write_table(path: Path, count: int) -> None:
    with path.open("w") as file:
        writer = csv.DictWriter(file, next(questions("q", 1)))
        writer.writeheader()
        writer.writerows(questions("q", count))


def write_recording(folder: Path, train: int, test: int) -> None:
    """Five experts, the dearer the better, who tend to fail on the same questions."""
    draw, text = random.Random(0), prose("replies", 20_000)
    skills = {f"expert{rank}": 0.8 - 0.07 * rank for rank in range(5)}

    def replies(question: Record) -> Iterator[Record]:
        hardness = draw.random()
        for model, skill in skills.items():
            knows = draw.gauss(hardness, 0.2) < skill
            letter = question["answer"] if knows else draw.choice(LETTERS)
            start, length = draw.randrange(len(text) - 2000), draw.randrange(300, 1700)
            reply = f"{text[start : start + length]}.\n\nThe answer is ({letter})."
            tokens = {"input_tokens": 200, "output_tokens": length // 4}
            yield {"id": question["id"], "model": model, "response": reply} | tokens

    folder.mkdir()
    splits = {"train": list(questions("train", train)), "test": list(questions("test", test))}
    for name, split in splits.items():
        write_lines(folder / f"{name}.jsonl", split)
    all_replies = (reply for split in splits.values() for row in split for reply in replies(row))
    write_lines(folder / "responses.jsonl", all_replies)
    prices = {name: {"input": 4 / 2**i, "output": 16 / 2**i} for i, name in enumerate(skills)}
    (folder / "prices.json").write_text(json.dumps(prices))


def grading_cases(count: int) -> Iterator[Record]:
    """Choices, quantities and expressions in turn, each after a hundred words."""
    draw = random.Random(0)
    for number, question in enumerate(questions("g", count)):
        a, b = draw.randrange(2, 99), draw.randrange(2, 9)
        case, answer = [
            ({"gold": question["answer"], "options": question["options"]}, draw.choice(LETTERS)),
            ({"gold": f"{a} kJ/mol"}, f"{a / 10} \\times 10^4 \\text{{ J/mol}}"),
            ({"gold": f"{a} (x + {b})^2"}, f"{a} x^2 + {2 * a * b} x + {a * b * b}"),
        ][number % 3]
        yield case | {"response": f"{prose(number, 100)}. So it is $\\boxed{{{answer}}}$."}
