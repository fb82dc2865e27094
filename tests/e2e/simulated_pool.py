"""Recordings of made-up experts, whose best use can be worked out by hand."""

import json
import random

LETTERS = "ABCDEFGHIJ"


def choice_question(rng):
    return {"options": [f"option {c}" for c in LETTERS], "answer": rng.choice(LETTERS)}


def letter(question, rng, accuracy):
    if rng.random() < accuracy:
        return question["answer"]
    return rng.choice(LETTERS.replace(question["answer"], ""))


def skilled(accuracy):
    """An expert whose errors are its own, and spread evenly over the wrong options."""
    return lambda question, rng, _: f"Answer: {letter(question, rng, accuracy)}"


class Pool:
    """`experts` maps a name to (US dollars a call, reply(question, rng, earlier replies))."""

    def __init__(self, shell, experts, train=600, test=400, question=choice_question):
        self.shell, self.experts = shell, experts
        rng = random.Random(1)
        self.questions = [
            {"id": f"q{i}", "question": f"Question {i}?"} | question(rng)
            for i in range(train + test)
        ]
        self.test = self.questions[train:]
        self.replies = {}
        for asked in self.questions:
            said = self.replies[asked["id"]] = {}
            for name, (_, reply) in experts.items():
                said[name] = reply(asked, rng, said)
        self._write_lines("train", self.questions[:train])
        if test:
            self._write_lines("test", self.test)
        prices = {name: {"input": 1000 * usd, "output": 0} for name, (usd, _) in experts.items()}
        shell.write("pool/prices.json", json.dumps(prices))
        self.write_replies()

    def _write_lines(self, name, rows):
        self.shell.write(f"pool/{name}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))

    def write_replies(self, without=()):
        tokens = {"input_tokens": 1000, "output_tokens": 10}
        rows = (
            {"id": key, "model": name, "response": text} | tokens
            for key, said in self.replies.items()
            for name, text in said.items()
            if text is not None and name not in without
        )
        self._write_lines("responses", rows)

    def run(self, *args, **options):
        return self.shell.run(*args, "--recorded", "pool", **options)

    def train(self, *args, **options):
        return self.run("train", "router", "pool", "--out", "r.json", "--json", *args, **options)

    def eval(self, *args, **options):
        flags = ("--method", "router", "--policy", "r.json", "--json")
        return self.run("eval", "pool", *flags, *args, **options)

    def episodes(self):
        return [
            json.loads(line) for line in self.shell.run("runs", "export", "last").out.splitlines()
        ]

    def accuracy(self, choose):
        """On the test questions, of passing on the reply that choose(question, replies) gives."""
        right = (choose(q, self.replies[q["id"]]).endswith(q["answer"]) for q in self.test)
        return sum(right) / len(self.test)


def mean_cost(report):
    return report["cost_usd"] / report["questions"]


def asked_in(episode):
    return [step["model"].removeprefix("recorded/") for step in episode["steps"][:-1]]


# The best use of these is to ask a and b, and the sage where they differ: half of the time.
TWO_AND_A_SAGE = {
    "a": (0.0001, skilled(0.7)),
    "b": (0.0001, skilled(0.7)),
    "dud": (0.005, skilled(0.3)),
    "sage": (0.01, skilled(0.95)),
}
