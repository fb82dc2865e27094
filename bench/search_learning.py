"""What a policy learns from each strategy's trees, for the same number of paid calls.

    python bench/search_learning.py simulated
    python bench/search_learning.py RECORDED_FOLDER [--held-out validation]

For each seed, every strategy searches the same shuffled training questions with the untrained
policy. The same training (search_policy.py) then runs on its first trees, up to a number of paid
calls. The table gives the return on held-out questions, with its standard error over seeds.
"""

import argparse
import gzip
import json
import random
import re
import sqlite3
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import simulated_pool as pool
from search_policy import Action, Ask, History, State, Submit, Weights, chances, train

ORRERY = Path(__file__).resolve().parent.parent / "build/release/bin/orrery"
COST_WEIGHT = 10
# The last is the paper's strategy as it did best on validation questions.
STRATEGIES = ["thrifty", "paper", "paper --pruning spread --candidates 1 --leaves 8"]
Row = dict[str, Any]


def orrery(folder: Path, *arguments: object) -> str:
    command = [str(ORRERY), *map(str, arguments), "--store", "store"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def exported(folder: Path) -> list[Row]:
    return [json.loads(line) for line in orrery(folder, "runs", "export", "last").splitlines()]


class Recorded:
    """With `validation`, the last third of the training questions is held out, and test unread."""

    def __init__(self, folder: Path, validation: bool) -> None:
        self.folder = folder.resolve()
        with gzip.open(folder / "train.jsonl.gz", "rt") as file:
            self.rows = [json.loads(line) for line in file]
        with tempfile.TemporaryDirectory() as work:
            split = ("--split", "train" if validation else "test")
            orrery(Path(work), "profile", self.folder, "--recorded", self.folder, *split)
            self.episodes = {episode["id"]: episode for episode in exported(Path(work))}
        self.held_out = list(self.episodes)
        if validation:
            random.Random(0).shuffle(self.rows)
            cut = len(self.rows) * 2 // 3
            self.rows, self.held_out = self.rows[:cut], [row["id"] for row in self.rows[cut:]]
        self.experts = [step["model"] for step in self.episodes[self.held_out[0]]["steps"][:-1]]

    @contextmanager
    def prepared(self, folder: Path, seed: int) -> Iterator[list[object]]:
        rows = random.Random(seed).sample(self.rows, len(self.rows))
        (folder / "train.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        yield ["--recorded", self.folder, "--method", "random"]

    def state(self, question: str, history: History) -> State:
        return State(self.experts, ("",), (), history)

    def action(self, question: str, step: Row) -> Action:
        return Ask(step["model"], "") if "model" in step else Submit((step["answer"],))

    def reply(self, question: str, ask: Ask) -> tuple[str, float]:
        step = self.episodes[question]["steps"][self.experts.index(ask.expert)]
        return step["finding"]["answer"], step["cost_usd"]

    def is_right(self, question: str, submit: Submit) -> bool:
        return submit.answers == (self.episodes[question]["gold"]["answer"],)


class Simulated:
    def __init__(self, validation: bool) -> None:
        held_out = pool.make_questions("V" if validation else "M", 1000, 2)
        self.held_out = [question.specimen for question in held_out]
        self.questions = {question.specimen: question for question in held_out}

    @contextmanager
    def prepared(self, folder: Path, seed: int) -> Iterator[list[object]]:
        questions = pool.make_questions(f"K{seed}", 2000, 2)
        self.questions |= {question.specimen: question for question in questions}
        pool.write_questions(folder / "train.jsonl", questions)
        with pool.serving(self.respond) as url:
            lead = pool.model_table("lead", url, 0)
            (folder / "orrery.toml").write_text(pool.configuration(url) + lead)
            yield ["--orchestrator", "lead", "--no-tools", "--concurrency", 2, "--budget", 1000]

    def respond(self, request: Row) -> pool.Reply:
        """The untrained policy plays the orchestrator."""
        if request["model"] != "lead":
            return pool.consult(request)
        text = request["messages"][-1]["content"]
        question = pool.Question.read(text)
        steps = re.findall(r"You asked (\w+): Run the (\w+) test.*\nAnswer: (\w+)", text)
        history = tuple((Ask(expert, topic), answer) for expert, topic, answer in steps)
        state = self.state(question.specimen, history)
        offered = re.findall(r"^- (\w+) \(", text, re.M)
        asks = [ask for ask in state.asks() if ask.expert in offered]
        draw = random.Random(request["seed"])
        if not offered or ("conditions, submit" in text and (not asks or draw.random() < 0.5)):
            letter = question.letter(draw.choice(state.submits()).answers)
            return {"action": "submit", "final_answer": f"\\boxed{{{letter}}}"}
        ask = draw.choice(asks or state.asks())
        instruction = f"Run the {ask.topic} test."
        return {"action": "delegate_task", "model": ask.expert, "instruction": instruction}

    def state(self, question: str, history: History) -> State:
        asked = self.questions[question]
        return State(list(pool.EXPERTS), asked.topics, asked.colours, history)

    def action(self, question: str, step: Row) -> Action:
        if "model" in step:
            return Ask(step["model"], step["instruction"].split()[2])
        return Submit(self.questions[question].options["ABCD".index(step["answer"])])

    def reply(self, question: str, ask: Ask) -> tuple[str, float]:
        cost = pool.EXPERTS[ask.expert].price * pool.TOKENS_IN / 1e6
        return self.questions[question].opinion(*ask), cost

    def is_right(self, question: str, submit: Submit) -> bool:
        asked = self.questions[question]
        return submit.answers == tuple(map(asked.truth, asked.topics))


World = Recorded | Simulated


def held_out_return(world: World, weights: Weights) -> float:
    total = 0.0
    for question in world.held_out:
        draw = random.Random(question)
        history: History = ()
        while options := chances(world.state(question, history), weights):
            [action] = draw.choices(list(options), list(options.values()))
            if isinstance(action, Submit):
                total += world.is_right(question, action)
                break
            answer, cost = world.reply(question, action)
            total -= COST_WEIGHT * cost
            history += ((action, answer),)
    return total / len(world.held_out)


def search(world: World, strategy: str, seed: int, calls: int) -> tuple[list[Row], dict[str, int]]:
    """Its samples, and for each tree the paid calls up to and including it."""
    with tempfile.TemporaryDirectory() as name, world.prepared(Path(name), seed) as flags:
        flags += ["--strategy", *strategy.split(), "--seed", seed, "--cost-weight", COST_WEIGHT]
        trees, paid = 10, 0
        while paid < calls:
            report = orrery(Path(name), "search", "train.jsonl", "--json", "--limit", trees, *flags)
            assert json.loads(report)["paid_calls"] > paid, "too few questions"
            paid = json.loads(report)["paid_calls"]
            trees += (calls - paid) * trees // paid + 1
        with closing(sqlite3.connect(Path(name) / "store/orrery.sqlite")) as database:
            paid_so_far = "sum(grading ->> 'paid_calls') OVER (ORDER BY position)"
            spent = dict(database.execute(f"SELECT question_id, {paid_so_far} FROM episodes"))
        return exported(Path(name)), spent


def read_sample(world: World, sample: Row) -> tuple[State, Action, float]:
    question = sample["id"]
    asked = [(world.action(question, step), step["answer"]) for step in sample["history"]]
    history = tuple((ask, answer) for ask, answer in asked if isinstance(ask, Ask))
    action = world.action(question, sample["actions"][0])
    return world.state(question, history), action, sample["advantage"]


def curve(world: World, options: argparse.Namespace, strategy: str, seed: int) -> list[float]:
    rows, spent = search(world, strategy, seed, max(options.calls))
    # An episode in which no expert named an answer ends in no choice of the policy's.
    rows = [row for row in rows if "model" in row["actions"][0] or row["actions"][0]["answer"]]
    returns = []
    for calls in options.calls:
        samples = (read_sample(world, row) for row in rows if spent[row["id"]] <= calls)
        returns.append(held_out_return(world, train(samples, options.kl_weight)))
    return returns


def mean_and_error(returns: tuple[float, ...]) -> str:
    return f"{statistics.mean(returns):.3f} ± {statistics.stdev(returns) / len(returns) ** 0.5:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool")
    parser.add_argument("--held-out", choices=("test", "validation"), default="test")
    parser.add_argument("--strategy", action="append", help="with its flags; repeat it")
    parser.add_argument("--calls", type=int, nargs="+", default=[200, 400, 800])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--kl-weight", type=float, default=0.02)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    validation = options.held_out == "validation"
    simulated = options.pool == "simulated"
    world = Simulated(validation) if simulated else Recorded(Path(options.pool), validation)
    print(f"Untrained: {held_out_return(world, {}):.3f}\n")
    print("| Paid calls |", " | ".join(map(str, options.calls)), "|")
    print("|---" * (len(options.calls) + 1) + "|")
    for strategy in options.strategy or STRATEGIES:
        with ProcessPoolExecutor(options.jobs) as jobs:
            curves = jobs.map(partial(curve, world, options, strategy), range(options.seeds))
        cells = map(mean_and_error, zip(*curves, strict=True))
        print(f"| `{strategy}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
