"""An orchestrator and experts on one loopback mock, with the configuration that names them."""

import json
import re
import sqlite3
import threading
import time
from contextlib import closing, suppress

from mocks import Answer, Mock

# With the mock's 100 tokens in and 20 out, a call to an expert costs this.
CALL_USD = (100 * 2 + 20 * 10) / 1e6
PRICE = "price = { input = 2, output = 10 }"


def delegate(model="alpha", instruction="What is the band gap?", **fields):
    action = {"action": "delegate_task", "reasoning": "I need it.", "model": model}
    return json.dumps(action | {"instruction": instruction, "task_type": "CALCULATION"} | fields)


def submit(answer="1.1 eV", **fields):
    action = {"action": "submit", "reasoning": "It follows."}
    return json.dumps(action | {"final_answer": f"\\boxed{{{answer}}}"} | fields)


def finding(answer="1.1 eV", **fields):
    return json.dumps({"answer": answer, "evidence": "measured", "confidence": 0.9} | fields)


def by_turn(*replies):
    """An orchestrator that gives the n-th reply once its prompt shows n steps."""
    return lambda seen: replies[len(re.findall(r"^Step \d+\. ", seen.turns[0].text, re.M))]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


def patiently(check):
    """Runs `check(seconds)`, which needs something done in that time. A busy machine gets more."""
    for seconds in 1, 5:
        with suppress(AssertionError):
            return check(seconds)
    return check(25)


class Team:
    """`replies[model]` is a response, a list of them in order, or a function of the request."""

    def __init__(self, shell, mock: Mock):
        self.shell, self.mock = shell, mock
        self.replies = {"lead": by_turn(delegate(), submit()), "*": finding()}
        self.answered = []  # the requests that got a reply, which a provider would bill
        self.in_flight = self.most_in_flight = 0
        self.delay = 0
        self._lock = threading.Lock()
        mock.script = self._respond
        self.configure()

    def configure(self, experts=("alpha", "beta", "gamma"), top="", **settings):
        text = f'orchestrator = "lead"\nexperts = {json.dumps(experts)}\n{top}\n'
        for name in ("lead", "alpha", "beta", "gamma", "judge"):
            own = settings.get(name, "")
            price = "price = { input = 0, output = 0 }" if name == "lead" else PRICE
            text += f'[models.{name}]\nprovider = "{self.mock.provider}"\nmax_attempts = 2\n'
            text += f'base_url = "{self.mock.base_url}"\n{"" if "price" in own else price}\n{own}\n'
        self.shell.write("orrery.toml", text)

    def _respond(self, seen):
        with self._lock:
            reply = self.replies.get(seen.model, self.replies["*"])
            reply = reply.pop(0) if isinstance(reply, list) else reply
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        reply = reply(seen) if callable(reply) else reply
        time.sleep(self.delay)
        with self._lock:
            self.in_flight -= 1
            if isinstance(reply, str | Answer):
                self.answered.append(seen)
        return reply

    def seen(self, model=None):
        return [seen for seen in self.mock.seen if model in (None, seen.model)]

    @property
    def billed_usd(self):
        return CALL_USD * sum(seen.model != "lead" for seen in self.answered)

    def ask(self, *args, question="What is the band gap of silicon?", **options):
        return self.shell.run("ask", question, "--json", *args, **options)

    def dataset(self, count, name="data.jsonl", **fields):
        """Question i says `Q<i>:`, and B is right."""
        rows = (
            {"id": f"q{i}", "question": f"Q{i}: which?", "options": ["w", "x", "y", "z"]}
            | {"answer": "B"}
            | {key: value(i) if callable(value) else value for key, value in fields.items()}
            for i in range(count)
        )
        return self.shell.write(name, "".join(json.dumps(row) + "\n" for row in rows))

    def eval(self, *args, method="single", dataset="data.jsonl", **options):
        return self.shell.run("eval", dataset, "--method", method, "--json", *args, **options)

    @property
    def store(self):
        return self.shell.folder / ".local/share/orrery"

    def query(self, sql):
        with closing(sqlite3.connect(self.store / "orrery.sqlite")) as database, database:
            return database.execute(sql).fetchall()


def number_of(seen):
    return int(re.search(r"Q(\d+):", seen.text)[1])
