"""Times Orrery's own work against a loopback mock, beside the SciOrch authors' code if it is given.

    python bench/overhead.py [--peer CHECKOUT --peer-python PYTHON] [--only start,calls,wave,scale]

The peer needs openai, pyyaml and pillow. All its endpoints are set to the mock.
"""

import argparse
import json
import os
import random
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import urllib.request
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mock_server import EXPERTS, ORCHESTRATOR

HERE = Path(__file__).resolve().parent
WORDS = [
    "lattice",
    "photon",
    "enthalpy",
    "torque",
    "isotope",
    "gradient",
    "catalyst",
    "spectrum",
    "viscosity",
    "orbital",
]
Program = Callable[[Path, str, int], Sequence[str | Path]]


@dataclass
class Measurement:
    wall_s: float
    cpu_s: float
    peak_mb: float
    calls: int
    first_call_s: float


def noise_png(draw: random.Random, side: int = 408) -> bytes:
    """About 500 KB."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(f">I4s{len(data)}sI", len(data), kind, data, zlib.crc32(kind + data))

    rows = b"".join(b"\0" + draw.randbytes(3 * side) for _ in range(side))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def write_dataset(folder: Path, questions: int, figures: int) -> None:
    """`figures` different ones, dealt out in turn."""
    draw = random.Random(questions)
    for number in range(figures):
        (folder / f"{number}.png").write_bytes(noise_png(draw))
    with (folder / "data.json").open("w") as file:
        for number in range(questions):
            row = {
                "id": f"q{number}",
                "question": " ".join(draw.choices(WORDS, k=80)) + "?",
                "options": [f"{draw.random():.3f} {word}" for word in WORDS],
                "answer": "B",
                "images": [str(folder / f"{number % figures}.png")] if figures else [],
            }
            file.write(("," if number else "[") + json.dumps(row) + "\n")
        file.write("]")


def orrery(program: Path, *command: str) -> Program:
    def prepare(folder: Path, url: str, concurrency: int) -> Sequence[str | Path]:
        text = f'orchestrator = "{ORCHESTRATOR}"\nexperts = {json.dumps(EXPERTS)}\n'
        text += f'store = "store"\nbudget = 100000\nconcurrency = {concurrency}\n'
        for name in (ORCHESTRATOR, *EXPERTS):
            text += f'[models."{name}"]\nprovider = "openai-compatible"\nbase_url = "{url}"\n'
            text += "price = { input = 2.5, output = 15 }\n" if name in EXPERTS else ""
        (folder / "orrery.toml").write_text(text)
        return [program, *command]

    return prepare


def peer(checkout: Path, python: str) -> Program:
    def prepare(folder: Path, url: str, concurrency: int) -> Sequence[str | Path]:
        settings = {
            "main_model": ORCHESTRATOR,
            "main_model_endpoint": "local",
            "main_local_base_url": url,
            "openai_base_url": url,
            "openai_api_key": "none",
            "sub_models": EXPERTS,
            "enable_scoring": False,
            "max_steps": 8,
            "max_concurrency": concurrency,
            "dataset_name": str(folder / "data.json"),
            "output_dir": str(folder / "output"),
        }
        (folder / "peer.yaml").write_text(json.dumps(settings))
        module = ["-m", "sciorch.cli.run_reasoning", "--config", "peer.yaml"]
        return ["env", f"PYTHONPATH={checkout}", f"OPENAI_BASE_URL={url}", python, *module]

    return prepare


@contextmanager
def mock_url(latency: float) -> Iterator[str]:
    command = [sys.executable, str(HERE / "mock_server.py"), str(latency)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as mock:
        try:
            assert mock.stdout
            yield f"http://127.0.0.1:{int(mock.stdout.readline())}/v1"
        finally:
            mock.kill()


def measure(
    program: Program, questions: int, figures: int = 0, concurrency: int = 16, latency: float = 0
) -> Measurement:
    """One run with an empty store."""
    with tempfile.TemporaryDirectory() as name, mock_url(latency) as url:
        folder = Path(name)
        write_dataset(folder, questions, figures)
        arguments = program(folder, url, concurrency)
        env = {"PATH": os.environ["PATH"], "HOME": name}
        with (folder / "log").open("w") as log:
            began = time.monotonic()
            client = subprocess.Popen(arguments, cwd=folder, env=env, stdout=log, stderr=log)
            _, client.returncode, usage = os.wait4(client.pid, 0)
            wall = time.monotonic() - began
        calls, first = json.load(urllib.request.urlopen(url))
        assert (client.returncode, calls) == (0, 5 * questions), (folder / "log").read_text()
        cpu = usage.ru_utime + usage.ru_stime
        return Measurement(wall, cpu, usage.ru_maxrss / 1024, calls, first - began)


def time_start(name: str, program: Program, figures: int) -> None:
    runs = [measure(program, 1, figures) for _ in range(9)]
    first = statistics.median(run.first_call_s for run in runs) * 1000
    peak = max(run.peak_mb for run in runs)
    print(f"start to first request, {figures} figures, {name}: {first:.1f} ms, {peak:.0f} MB")


def time_calls(name: str, program: Program, kind: str, shared_by: int) -> None:
    """The difference between two sizes leaves the program's start out."""
    small, large = (measure(program, n, shared_by and -(-n // shared_by)) for n in (32, 288))
    cpu = (large.cpu_s - small.cpu_s) / (large.calls - small.calls) * 1000
    print(f"CPU a call, {kind}, {name}: {cpu:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orrery", type=Path, default=HERE.parent / "build/release/bin/orrery")
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--only", default="start,calls,wave,scale")
    options = parser.parse_args()
    ours = options.orrery.resolve()
    programs = {"orrery": orrery(ours, "eval", "data.json")}
    if options.peer:
        programs["peer"] = peer(options.peer.resolve(), options.peer_python)
    kinds = {"text": 0, "one figure for all": 1000, "a figure each": 1}

    if "start" in options.only:
        ask = ("ask", "Which is larger?", "--option", "x", "--option", "y")
        time_start("orrery", orrery(ours, *ask), 0)
        time_start("orrery", orrery(ours, *ask, "--image", "0.png"), 1)
        if options.peer:
            time_start("peer", programs["peer"], 0)
    for kind, shared_by in kinds.items():
        for name, program in programs.items():
            if "calls" in options.only:
                time_calls(name, program, kind, shared_by)
            if "wave" in options.only:
                run = measure(program, 256, shared_by and -(-256 // shared_by), 128, 0.2)
                result = f"{run.wall_s:.2f} s, {run.peak_mb:.0f} MB"
                print(f"256 episodes, 128 at once, 200 ms, {kind}, {name}: {result}")
    if "scale" in options.only:
        for questions in (10_000, 100_000):
            run = measure(programs["orrery"], questions, concurrency=1000, latency=0.01)
            result = f"{run.wall_s:.1f} s, {run.cpu_s:.1f} s of CPU, {run.peak_mb:.0f} MB"
            print(f"{questions} questions, 1,000 at once, orrery: {result}")


if __name__ == "__main__":
    main()
