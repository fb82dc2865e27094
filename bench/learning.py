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
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import simulated_pool as pool
from processes import ORRERY, ROOT

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
COST_WEIGHT = 20
ROUTER_CAPS = (0.0002, 0.0005, 0.001, 0.002, 0.004)
EPISODE = "--no-tools --max-steps 3 --budget 1000"
WARM_UP = "--rounds 0 --validation 0 --batch-size 8 --learning-rate 0.001"
# One round of rollouts suits every objective, so they all learn from the same search.
LOOP = "--rounds 1 --strategy rollouts --validation 60 --concurrency 4"
# Tokens are most of the time taken: a recorded expert's own name has up to 16, and these have one.
NICKNAMES = ("red", "green", "blue", "black", "white", "brown", "gray", "yellow", "gold", "orange")
LONGEST_LESSON = 250  # characters of a question that the language model is trained on
OBJECTIVES = ["reinforce++", "sft", "grpo"]
# Its many passes over the samples would mostly be spent on the rules.
TERSE_PROMPTS = """
action_format = 'short'
rules = 'Ask an expert, then submit.'
expert = '{{name}}'
step = '{{model}}: {{answer}}'
first_turn = 'Ask.'
conflict_turn = 'Ask.'
open_turn = 'Ask or submit.'
forced_turn = 'Submit.'
shown_instruction = 'Colour'
"""
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Plan:
    warm_up: int  # questions
    test: int  # questions
    loop: str  # the flags of every objective


RECORDED = Plan(
    warm_up=120,
    test=400,
    loop="--questions 150 --leaves 4 --batch-size 24 --learning-rate 1e-4 --trainer clip=2",
)
# Telling sub-tasks apart takes larger steps, which a stronger KL term keeps from collapsing.
SIMULATED = Plan(
    warm_up=160,
    test=200,
    loop="--questions 96 --leaves 5 --batch-size 20 --learning-rate 5e-4 --epochs 8"
    " --trainer clip=4 --trainer kl=0.3",
)


@dataclass(frozen=True)
class Workplace:
    work: Path

    def orrery(self, words: str) -> str:
        command = [str(ORRERY), *words.split(), "--store", "store"]
        return subprocess.check_output(command, cwd=self.work, text=True)

    def report(self, words: str) -> Any:
        return json.loads(self.orrery(f"{words} --json"))

    def episodes(self, words: str) -> Rows:
        run = self.report(words)["run"]
        return [json.loads(line) for line in self.orrery(f"runs export {run}").splitlines()]


@dataclass(frozen=True)
class Study(Workplace):
    plan: Plan
    real_names: dict[str, str]  # of the recorded experts, if they are recorded

    def report(self, words: str) -> Any:
        return super().report(f"{words} --recorded recording" if self.real_names else words)

    def train(self, out: str, flags: str) -> str:
        log = self.report(f"train orchestrator lessons.jsonl --out {out} {EPISODE} {flags}")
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
        if name == "untrained":
            return f"--orchestrator local/{MODEL} --prompts prompts {EPISODE}"
        if name == "format":
            shown = f"--warm-up {self.plan.warm_up} {WARM_UP}"
            return self.train(name, f"--model {MODEL} --prompts prompts {shown}")
        if name in OBJECTIVES:
            flags = f"--objective {name} --cost-weight {COST_WEIGHT} {LOOP} {self.plan.loop}"
            return self.train(name, f"--model local/format {flags}")
        return self.best_expert() if name == "expert" else self.router()


def read_rows(path: Path) -> Rows:
    with gzip.open(path, "rt") as file:
        return [json.loads(line) for line in file]


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def copy_with_nicknames(recording: Path, copy: Path) -> dict[str, str]:
    """Returns the real name of each expert of the copy."""
    prices = json.loads((recording / "prices.json").read_text())
    nicknames = dict(zip(sorted(prices), NICKNAMES[: len(prices)], strict=True))
    copy.mkdir(exist_ok=True)
    write_rows(copy / "prices.json", [{nicknames[name]: price for name, price in prices.items()}])
    replies = read_rows(recording / "responses.jsonl.gz")
    write_rows(copy / "responses.jsonl", (r | {"model": nicknames[r["model"]]} for r in replies))
    return {f"recorded/{nickname}": name for name, nickname in nicknames.items()}


@contextmanager
def prepared(options: argparse.Namespace) -> Iterator[Study]:
    work: Path = options.work
    shutil.copytree(ROOT / "prompts/compact", work / "prompts", dirs_exist_ok=True)
    # The options would be half of every prompt, and the experts answer with a letter.
    (work / "prompts/question.toml").write_text("options = ''\n")
    local = f"""
[providers.local]
llama_server = "{options.llama_server}"
server_arguments = ["--threads", "1", "--parallel", "16", "--no-kv-unified"]
context_tokens = 32768
"""
    if options.pool == "simulated":
        pool.COLOURS = ("A", "B", "C", "D")  # The warm-up is too short to learn a colour's letter.
        (work / "prompts/orchestrator.toml").write_text(TERSE_PROMPTS)
        for name in "train", "lessons":
            pool.write_questions(work / f"{name}.jsonl", pool.make_questions("K0", 1000, 1))
        pool.write_questions(work / "test.jsonl", pool.make_questions("M0", SIMULATED.test, 1))
        with pool.serving(pool.consult, port=options.port) as url:
            (work / "orrery.toml").write_text(pool.configuration(url) + local)
            yield Study(work, SIMULATED, {})
        return
    (work / "orrery.toml").write_text(local)
    recording = Path(options.pool)
    train = read_rows(recording / "train.jsonl.gz")
    write_rows(work / "train.jsonl", train)
    write_rows(work / "lessons.jsonl", (q for q in train if len(q["question"]) <= LONGEST_LESSON))
    if not options.train_only:
        test = read_rows(recording / "test.jsonl.gz")
        write_rows(work / "test.jsonl", random.Random(0).sample(test, RECORDED.test))
    yield Study(work, RECORDED, copy_with_nicknames(recording, work / "recording"))


def mean_and_error(values: list[float]) -> str:
    return f"{mean(values):.3f} ± {stdev(values) / len(values) ** 0.5:.3f}"


def print_row(name: str, episodes: Rows, baseline: Rows, real_names: dict[str, str]) -> None:
    def returns(some: Rows) -> list[float]:
        return [e["correct"] - COST_WEIGHT * e["cost_usd"] for e in some]

    gains = [a - b for a, b in zip(returns(episodes), returns(baseline), strict=True)]
    first = [(e["steps"][0].get("model", ""), e["discipline"]) for e in episodes]
    if not real_names:
        suited = mean(
            name in pool.EXPERTS and pool.EXPERTS[name].speciality == t for name, t in first
        )
        choice = f"{suited:.0%} the specialist"
    else:
        usual = Counter(real_names.get(expert, "none") for expert, _ in first).most_common(2)
        choice = ", ".join(f"{count / len(first):.0%} {expert}" for expert, count in usual)
    accuracy, cost = (mean(e[key] for e in episodes) for key in ("correct", "cost_usd"))
    cells = f"{accuracy:.1%} | ${1000 * cost:.2f} | {mean_and_error(returns(episodes))}"
    print(f"| {name} | {cells} | {mean_and_error(gains)} | {choice} |", flush=True)


def main() -> None:
    others = [*OBJECTIVES, "untrained", "expert", "router"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool")
    parser.add_argument("work", type=Path)
    parser.add_argument("--llama-server", default="")
    parser.add_argument("--policies", nargs="*", choices=others, default=others)
    parser.add_argument("--port", type=int, default=18431, help="of the simulated experts")
    parser.add_argument("--train-only", action="store_true")
    options = parser.parse_args()
    with prepared(options) as study:
        policies = {name: study.policy(name) for name in ["format", *options.policies]}
        if options.train_only:
            return
        print("| Policy | Accuracy | Per 1,000 | Return | Over format only | Asked first |")
        print("|---" * 6 + "|")
        results: dict[str, Rows] = {}
        for name, flags in policies.items():
            results[name] = study.episodes(f"eval test.jsonl {flags}")
            print_row(name, results[name], results["format"], study.real_names)


if __name__ == "__main__":
    main()
