"""Times Orrery's own work against a loopback mock, beside the SciOrch authors' code if it is given.

    python bench/overhead.py [--peer CHECKOUT --peer-python PYTHON] [--only start,calls,wave,scale]

The peer needs openai, pyyaml and pillow. All its endpoints are set to the mock.
"""

import argparse
import json
import statistics
import sys
import tempfile
import urllib.request
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from inputs import write_configuration, write_dataset
from mock_server import EXPERTS, ORCHESTRATOR
from processes import ORRERY, Cost, measure, mock

# Given a folder, the mock's port and the concurrency, it writes its settings and gives its command.
Program = Callable[[Path, int, int], Sequence[object]]
CALLS = 5
FIGURES = {"text": 0, "one figure for all": 1000, "a figure each": 1}  # questions that share one


def orrery(folder: Path, port: int, concurrency: int) -> Sequence[object]:
    write_configuration(folder, port)
    return [ORRERY, "eval", "data.json", "--concurrency", concurrency]


def ask(folder: Path, port: int, _: int) -> Sequence[object]:
    write_configuration(folder, port)
    images = [f"--image={figure}" for figure in folder.glob("*.png")]
    return [ORRERY, "ask", "Which is larger?", "--option", "x", "--option", "y", *images]


def peer(checkout: Path, python: str) -> Program:
    def prepare(folder: Path, port: int, concurrency: int) -> Sequence[object]:
        url = f"http://127.0.0.1:{port}/v1"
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


def run(
    program: Program, questions: int, shared_by: int = 0, concurrency: int = 16, latency: float = 0
) -> tuple[Cost, float]:
    """One run with an empty store, and the seconds until its first request."""
    with tempfile.TemporaryDirectory() as name, mock(latency) as port:
        folder = Path(name)
        write_dataset(folder, questions, shared_by and -(-questions // shared_by))
        cost = measure(folder, *program(folder, port, concurrency))
        calls, first = json.load(urllib.request.urlopen(f"http://127.0.0.1:{port}"))
        assert calls == CALLS * questions, cost.output
        return cost, first - cost.began


def start(shared_by: int, program: Program) -> str:
    runs = [run(ask if program is orrery else program, 1, shared_by) for _ in range(9)]
    seconds = statistics.median(first for _, first in runs)
    return f"{seconds * 1000:.0f} ms; {max(cost.peak_mb for cost, _ in runs):.0f} MB"


def cpu_a_call(shared_by: int, program: Program) -> str:
    """The difference between two sizes leaves the program's start out."""

    def once() -> float:
        small, large = (run(program, questions, shared_by)[0].cpu_s for questions in (32, 288))
        return (large - small) / (256 * CALLS)

    return f"{statistics.median(once() for _ in range(5)) * 1000:.2f} ms"


def wave(shared_by: int, program: Program) -> str:
    cost, _ = run(program, 256, shared_by, concurrency=128, latency=0.2)
    return f"{cost.wall_s:.2f} s; {cost.peak_mb:.0f} MB"


def at_scale(questions: int, program: Program) -> str:
    if program is not orrery:
        return ""
    cost, _ = run(program, questions, concurrency=1000, latency=0.01)
    return f"{cost.cpu_s:.0f} s of CPU; {cost.peak_mb:.0f} MB"


ROWS = {
    "start": {
        "Start to first request; peak memory": partial(start, 0),
        "The same with a figure": partial(start, 1),
    },
    "calls": {f"CPU a call, {kind}": partial(cpu_a_call, n) for kind, n in FIGURES.items()},
    "wave": {
        f"256 episodes, 128 at once, 200 ms a call, {kind}": partial(wave, n)
        for kind, n in FIGURES.items()
    },
    "scale": {f"{n:,} questions, 1,000 at once": partial(at_scale, n) for n in (10_000, 100_000)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--only", default=",".join(ROWS))
    options = parser.parse_args()
    programs: dict[str, Program] = {"Orrery": orrery}
    if options.peer:
        programs["SciOrch"] = peer(options.peer.resolve(), options.peer_python)
    print(f"| | {' | '.join(programs)} |\n|---|{'---|' * len(programs)}")
    for group in options.only.split(","):
        for label, cell in ROWS[group].items():
            print(f"| {label} | {' | '.join(map(cell, programs.values()))} |", flush=True)


if __name__ == "__main__":
    main()
