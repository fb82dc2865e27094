"""Times ten trees of 64 leaves against a loopback mock that takes 200 ms a call.

    python bench/search_speed.py [--embed] [--latency SECONDS]

The orchestrator delegates until it must submit, and every reply is new text. The candidates of a
node share one instruction, so that nothing is embedded; with --embed they all differ. The critical
path is the longest chain of calls in a tree, each of which needs the one before.
"""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from overhead import HERE, write_dataset
from simulated_pool import Reply, model_table, serving

TREES = 10
EXPERTS = [f"expert{number}" for number in range(15)]
WORDS = re.findall(r"[a-z]{2,}", (HERE.parent / "LICENSE").read_text())


def prose(seed: object, words: int) -> str:
    return " ".join(random.Random(str(seed)).choices(WORDS, k=words))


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


def measure(program: Path, folder: Path, url: str, strategy: str, latency: float) -> str:
    write_dataset(folder, TREES, 0)
    text = f'orchestrator = "lead"\nexperts = {json.dumps(EXPERTS)}\nstore = "store"\n'
    tables = [model_table("lead", url, 0), *(model_table(name, url, 1) for name in EXPERTS)]
    (folder / "orrery.toml").write_text(text + "budget = 1000\n" + "".join(tables))
    command = [str(program), "search", "data.json", "--no-tools", "--json", "--strategy", strategy]
    began = time.monotonic()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as client:
        _, client.returncode, usage = os.wait4(client.pid, 0)
        wall = time.monotonic() - began
        assert client.returncode == 0 and client.stdout
        report = json.load(client.stdout)
    stored = sum(file.stat().st_size for file in (folder / "store").iterdir())
    export = [str(program), "runs", "export", "last", "--format", "trees"]
    lines = subprocess.check_output(export, cwd=folder).splitlines()
    ideal = latency * max(longest_chain(json.loads(line)) for line in lines)
    return (
        f"{strategy}: {report['leaves']} leaves, {report['policy_calls'] + report['expert_calls']} "
        f"calls, {wall:.2f} s ({wall / ideal:.2f} times the critical path of {ideal:.1f} s), "
        f"{usage.ru_utime + usage.ru_stime:.2f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB, "
        f"{stored / TREES / 1000:.0f} KB stored a tree"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orrery", type=Path, default=HERE.parent / "build/release/bin/orrery")
    parser.add_argument("--embed", action="store_true")
    parser.add_argument("--latency", type=float, default=0.2)
    options = parser.parse_args()
    for strategy in ("paper", "thrifty"):
        with (
            tempfile.TemporaryDirectory() as folder,
            serving(partial(respond, options.embed), options.latency) as url,
        ):
            print(
                measure(options.orrery.resolve(), Path(folder), url, strategy, options.latency),
                flush=True,
            )


if __name__ == "__main__":
    main()
