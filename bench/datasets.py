"""Times loading datasets and checking figures, with the programs that scripts/test builds.

Usage: build/env/bin/python bench/datasets.py QUESTIONS.jsonl.gz SCREENSHOT.png
The questions are repeated to make 100,000. Each time is the least of five runs.
"""

import csv
import gzip
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

BIN = Path(__file__).resolve().parents[1] / "build/release/bin"
RUNS = 5
# A fresh, small parent: Linux counts a parent's memory into its child's peak.
MEASURE = """import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)
sys.exit(status != 0)"""


def cost(folder: Path, program: str, *arguments: str) -> tuple[float, float]:
    """CPU seconds, children included, and peak megabytes."""
    command = [sys.executable, "-S", "-c", MEASURE, str(BIN / program), *arguments]
    runs = [subprocess.check_output(command, cwd=folder).split() for _ in range(RUNS)]
    return min((float(seconds), float(megabytes)) for seconds, megabytes in runs)


def time_questions(folder: Path, source: str) -> None:
    with gzip.open(source) as lines:
        some = [json.loads(line) for line in lines]
    rows = [some[i % len(some)] | {"id": f"q{i}"} for i in range(100_000)]
    (folder / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with (folder / "a.csv").open("w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    for name in "a.jsonl", "a.csv":
        seconds, megabytes = cost(folder, "drive-dataset", name, "--first", "0")
        print(f"100,000 questions, {Path(name).suffix}: {seconds:.2f} s, {megabytes:.0f} MB")


def time_figures(folder: Path, screenshot: str) -> None:
    image = Image.open(screenshot).convert("RGB").resize((1600, 1200))
    image.convert("RGBA").save(folder / "screenshot.png")
    image.save(folder / "screenshot.jpg", quality=95)
    image.save(folder / "screenshot.tif")
    start, _ = cost(folder, "drive-images")
    for name in "screenshot.png", "screenshot.jpg", "screenshot.tif":
        print(f"checking {name}: {1000 * (cost(folder, 'drive-images', name)[0] - start):.1f} ms")

    noise = random.Random(0).randbytes(3 * 410 * 410)
    Image.frombytes("RGB", (410, 410), noise).save(folder / "noise.png")
    row = json.dumps({"question": "What is this?", "answer": "noise", "images": ["noise.png"]})
    (folder / "b.jsonl").write_text(f"{row}\n" * 1000)
    loading, _ = cost(folder, "drive-dataset", "b.jsonl", "--first", "0")
    print(f"loading 500 KB again: {cost(folder, 'drive-dataset', 'b.jsonl')[0] - loading:.2f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        time_questions(Path(temporary), sys.argv[1])
        time_figures(Path(temporary), sys.argv[2])
