"""What `orrery train orchestrator` teaches a real small model, beside its baselines.

    python bench/learning.py RECORDED_FOLDER WORK [--llama-server PROGRAM]
    python bench/learning.py simulated WORK [--llama-server PROGRAM]

A warm-up teaches the model the format alone, and each objective goes on from there. Every policy
then answers the same test questions, and is compared with the format-only model question by
question. A return is 1 for a right answer, less COST_WEIGHT for each dollar. All work is kept in
WORK, so repeating the command resumes it. --train-only leaves the test questions unread.
"""

import argparse
import gzip
import json
import random
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import simulated_pool as pool

ROOT = Path(__file__).resolve().parents[1]
ORRERY = ROOT / "build/release/bin/orrery"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct:BF16"
COST_WEIGHT = 20
ROUTER_CAPS = (0.0002, 0.0005, 0.001, 0.002, 0.004)
EPISODE = "--no-tools --max-steps 3 --budget 1000"
WARM_UP = "--rounds 0 --validation 0 --batch-size 8 --learning-rate 0.001"
TRAINING = f"--cost-weight {COST_WEIGHT} --batch-size 16 --concurrency 4 --trainer clip=0.8"
SEARCH = {
    "reinforce++": "--candidates 2 --purchases 4",
    "sft": "--candidates 2 --purchases 4",
    "grpo": "--leaves 4",
}
Episodes = list[dict[str, Any]]


class Study:
    def __init__(self, options: argparse.Namespace, experts: str) -> None:
        self.options, self.experts = options, experts

    def orrery(self, words: str) -> str:
        command = [str(ORRERY), *words.split(), "--store", "store"]
        return subprocess.check_output(command, cwd=self.options.work, text=True)

    def report(self, words: str) -> Any:
        return json.loads(self.orrery(f"{words} --json {self.experts}"))

    def episodes(self, words: str) -> Episodes:
        run = self.report(words)["run"]
        return [json.loads(line) for line in self.orrery(f"runs export {run}").splitlines()]

    def train(self, out: str, flags: str) -> str:
        log = self.report(f"train orchestrator train.jsonl --out {out} {EPISODE} {flags}")
        returns = [f"{r['validation']['return']:.3f}" for r in log["rounds"] if "validation" in r]
        if returns:
            print(f"{out}: validation returns {', '.join(returns)}; kept {log['best_round']}\n")
        return f"--orchestrator local/{out} {EPISODE}"

    def best_expert(self) -> str:
        returns = Counter[str]()
        for episode in self.episodes("profile train.jsonl --budget 1000"):
            for step in episode["steps"][:-1]:
                right = step["finding"]["answer"] == episode["gold"]["answer"]
                returns[step["model"]] += right - COST_WEIGHT * step["cost_usd"]
        return f"--method single --expert {returns.most_common(1)[0][0]}"

    def router(self) -> str:
        def held_out_return(cap: float) -> float:
            fit = f"train router train.jsonl --max-cost {cap} --out {cap}.json --budget 1000"
            found = self.report(fit)["cross_validation"]
            return float(found["accuracy"] - COST_WEIGHT * found["mean_cost_usd"])

        return f"--method router --policy {max(ROUTER_CAPS, key=held_out_return)}.json"

    def policy(self, name: str) -> str:
        """Trains it if need be, and returns the flags that evaluate it."""
        given = self.options
        if name == "untrained":
            return f"--orchestrator local/{MODEL} --prompts prompts {EPISODE}"
        if name == "format":
            shown = f"--warm-up {given.warm_up} --epochs {given.warm_up_epochs}"
            return self.train(name, f"--model {MODEL} --prompts prompts {shown} {WARM_UP}")
        if name in SEARCH:
            size = f"--rounds {given.rounds} --questions {given.questions}"
            size += f" --validation {given.validation} --learning-rate {given.learning_rate}"
            objective = f"--objective {name} {given.search or SEARCH[name]} {TRAINING}"
            return self.train(name, f"--model local/format {objective} {size}")
        return self.best_expert() if name == "expert" else self.router()


@contextmanager
def prepared(options: argparse.Namespace) -> Iterator[Study]:
    work: Path = options.work
    shutil.copytree(ROOT / "prompts/compact", work / "prompts", dirs_exist_ok=True)
    local = f'[providers.local]\nllama_server = "{options.llama_server}"\n'
    local += 'server_arguments = ["--threads", "1", "--parallel", "16", "--no-kv-unified"]\ncontext_tokens = 24576\n'
    if options.pool == "simulated":
        pool.write_questions(work / "train.jsonl", pool.make_questions("K0", 1000, 1))
        pool.write_questions(work / "test.jsonl", pool.make_questions("M0", options.test, 1))
        with pool.serving(pool.consult, port=options.port) as url:
            (work / "orrery.toml").write_text(pool.configuration(url) + local)
            yield Study(options, "")
        return
    # Recorded experts answer with a letter, and the options would be half of every prompt.
    (work / "prompts/question.toml").write_text("options = ''\n")
    recording = Path(options.pool).resolve()
    for split in ("train",) if options.train_only else ("train", "test"):
        with gzip.open(recording / f"{split}.jsonl.gz", "rt") as file:
            lines = list(file)
        random.Random(0).shuffle(lines)
        (work / f"{split}.jsonl").write_text("".join(lines))
    (work / "orrery.toml").write_text(local)
    yield Study(options, f"--recorded {recording}")


def mean_and_error(values: list[float]) -> str:
    return f"{mean(values):.3f} ± {stdev(values) / len(values) ** 0.5:.3f}"


def print_row(name: str, episodes: Episodes, baseline: Episodes, simulated: bool) -> None:
    def returns(some: Episodes) -> list[float]:
        return [e["correct"] - COST_WEIGHT * e["cost_usd"] for e in some]

    gains = [a - b for a, b in zip(returns(episodes), returns(baseline), strict=True)]
    first = [(e["steps"][0].get("model", ""), e["discipline"]) for e in episodes]
    if simulated:
        suited = mean(
            name in pool.EXPERTS and pool.EXPERTS[name].speciality == t for name, t in first
        )
        choice = f"{suited:.0%} the specialist"
    else:
        usual = Counter(expert.removeprefix("recorded/") for expert, _ in first).most_common(2)
        choice = ", ".join(f"{count / len(first):.0%} {expert}" for expert, count in usual)
    accuracy, cost = (mean(e[key] for e in episodes) for key in ("correct", "cost_usd"))
    cells = f"{accuracy:.1%} | ${1000 * cost:.2f} | {mean_and_error(returns(episodes))}"
    print(f"| {name} | {cells} | {mean_and_error(gains)} | {choice} |", flush=True)


def main() -> None:
    others = [*SEARCH, "untrained", "expert", "router"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool")
    parser.add_argument("work", type=Path)
    parser.add_argument("--llama-server", default="")
    parser.add_argument("--policies", nargs="*", choices=others, default=others)
    parser.add_argument("--warm-up", type=int, default=160)
    parser.add_argument("--warm-up-epochs", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--questions", type=int, default=80)
    parser.add_argument("--search", help="its flags, in place of each objective's usual ones")
    parser.add_argument("--validation", type=int, default=150)
    parser.add_argument("--learning-rate", type=float, default=1.5e-4)
    parser.add_argument("--test", type=int, default=400)
    parser.add_argument("--port", type=int, default=18431, help="of the simulated experts")
    parser.add_argument("--train-only", action="store_true")
    options = parser.parse_args()
    with prepared(options) as study:
        policies = {name: study.policy(name) for name in ["format", *options.policies]}
        if options.train_only:
            return
        print("| Policy | Accuracy | Per 1,000 | Return | Over format only | Asked first |")
        print("|---" * 6 + "|")
        results: dict[str, Episodes] = {}
        for name, flags in policies.items():
            results[name] = study.episodes(f"eval test.jsonl --limit {options.test} {flags}")
            print_row(name, results[name], results["format"], options.pool == "simulated")


if __name__ == "__main__":
    main()
