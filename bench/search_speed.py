"""Times ten trees of 64 leaves against a loopback mock that takes 200 ms a call.

    python bench/search_speed.py [--embed] [--latency SECONDS]

The orchestrator delegates until it must submit, and every reply is new text. The candidates of a
node share one instruction, so that nothing is embedded; with --embed they all differ. The critical
path is the longest chain of calls in a tree, each of which needs the one before.
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from inputs import prose, write_dataset
from processes import ORRERY, measure
from simulated_pool import Reply, model_table, serving

TREES = 10
EXPERTS = [f"expert{number}" for number in range(15)]


def respond(embed: bool, request: dict[str, Any]) -> Reply:
    seed, text = request["seed"], request["messages"][-1]["content"]
    if request["model"] != "lead":
        return {"answer": f"{seed % 997} eV", "evidence": prose(seed, 60), "confidence": 0.9}
    offered = re.findall(r"^- (\w+) \(", text, re.M)
    reasoning: Reply = {"reasoning": prose(seed, 50)}
    if not offered:
        return reasoning | {"action": "submit", "final_answer": f"\\boxed{{{'AB'[seed % 2]}}}"}
    instruction = prose(seed if embed else text.split("Experts on offer")[0], 20)
    model = offered[seed % len(offered)]
    return reasoning | {"action": "delegate_task", "model": model, "instruction": instruction}


def longest_chain(tree: dict[str, Any]) -> int:
    calls = [0]
    for node in tree["nodes"][1:]:
        own = sum(len(step["deliberation"]) + ("call" in step) for step in node["steps"])
        calls.append(calls[node["parent"]] + own)
    return max(calls)


@contextmanager
def searchable(configuration: Path, embed: bool = False, latency: float = 0) -> Iterator[None]:
    with serving(partial(respond, embed), latency) as url:
        text = f'orchestrator = "lead"\nexperts = {json.dumps(EXPERTS)}\nstore = "store"\n'
        tables = [model_table("lead", url, 0), *(model_table(name, url, 1) for name in EXPERTS)]
        configuration.write_text(text + "budget = 100000\n" + "".join(tables))
        yield


def row(folder: Path, strategy: str, latency: float) -> str:
    write_dataset(folder, TREES)
    flags = ("--no-tools", "--json", "--strategy", strategy)
    cost = measure(folder, ORRERY, "search", "data.json", *flags)
    report = json.loads(cost.output)
    stored = sum(file.stat().st_size for file in (folder / "store").iterdir())
    export = [str(ORRERY), "runs", "export", "last", "--format", "trees"]
    lines = subprocess.check_output(export, cwd=folder).splitlines()
    ideal = latency * max(longest_chain(json.loads(line)) for line in lines)
    return (
        f"| `{strategy}` | {report['policy_calls'] + report['expert_calls']:,} "
        f"| {cost.wall_s:.2f} s | {cost.wall_s / ideal:.2f} | {cost.cpu_s:.2f} s "
        f"| {cost.peak_mb:.0f} MB | {stored / TREES / 1000:.0f} KB |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embed", action="store_true")
    parser.add_argument("--latency", type=float, default=0.2)
    options = parser.parse_args()
    print("| Strategy | Calls | Wall | Over the critical path | CPU | Peak | Stored a tree |")
    print("|---" * 7 + "|")
    for strategy in ("paper", "thrifty"):
        with (
            tempfile.TemporaryDirectory() as folder,
            searchable(Path(folder, "orrery.toml"), options.embed, options.latency),
        ):
            print(row(Path(folder), strategy, options.latency), flush=True)


if __name__ == "__main__":
    main()
