"""Mock experts that differ by sub-task, and questions for them.

    python bench/simulated_pool.py FOLDER [--parts 1|2] [--train N] [--test N] [--seed N]

It writes train.jsonl, test.jsonl and orrery.toml into FOLDER, and serves the experts on loopback
until it is stopped. Add an orchestrator with --orchestrator.

A question asks for the colours that a specimen shows in one or two tests, which only the experts
know. Each answers about the test that its instruction names. Neither its name nor its price tells
which test an expert is good at, and asking it again gives the same answer.
"""

import argparse
import asyncio
import itertools
import json
import random
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mock_server import Connection, completion

TOPICS = ("flame", "enzyme", "laser", "magnet")
COLOURS = ("red", "green", "blue", "yellow")
TOKENS_IN = 900  # as mock_server bills a call
Reply = dict[str, object]


@dataclass(frozen=True)
class Expert:
    price: float  # US dollars per million input tokens
    usual: float = 0.25  # the chance that it knows a colour; otherwise it guesses
    speciality: str = ""

    def knows(self, topic: str) -> float:
        return 0.9 if topic == self.speciality else self.usual


EXPERTS = {
    "ash": Expert(1, speciality="laser"),
    "birch": Expert(1, speciality="flame"),
    "cedar": Expert(1, speciality="magnet"),
    "elm": Expert(1, speciality="enzyme"),
    "fir": Expert(4, usual=0.6),
    "oak": Expert(0.5, usual=0.1),
}


@dataclass(frozen=True)
class Question:
    specimen: str
    topics: tuple[str, ...]

    @classmethod
    def read(cls, text: str) -> "Question":
        found = re.search(r"specimen (\S+) show in the (\w+) test(?: and in the (\w+) test)?", text)
        assert found, text
        return cls(found[1], tuple(topic for topic in found.groups()[1:] if topic))

    @property
    def colours(self) -> tuple[str, ...]:
        return COLOURS[: 4 // len(self.topics)]

    @property
    def options(self) -> list[tuple[str, ...]]:
        return list(itertools.product(self.colours, repeat=len(self.topics)))

    def truth(self, topic: str) -> str:
        return random.Random(f"{self.specimen} {topic}").choice(self.colours)

    def opinion(self, expert: str, topic: str) -> str:
        draw = random.Random(f"{self.specimen} {topic} {expert}")
        knows = draw.random() < EXPERTS[expert].knows(topic)
        return self.truth(topic) if knows else draw.choice(self.colours)

    def letter(self, colours: tuple[str, ...]) -> str:
        return "ABCD"[self.options.index(colours)]

    def row(self) -> dict[str, object]:
        tests = " and ".join(f"in the {topic} test" for topic in self.topics)
        return {
            "id": self.specimen,
            "question": f"What colour does specimen {self.specimen} show {tests}?",
            "options": [" and ".join(option) for option in self.options],
            "answer": self.letter(tuple(map(self.truth, self.topics))),
            "discipline": "+".join(self.topics),
        }


def make_questions(name: str, count: int, parts: int) -> list[Question]:
    """Sets of different names share no specimen."""
    draw = random.Random(name)
    return [Question(f"{name}-{i}", tuple(draw.sample(TOPICS, parts))) for i in range(count)]


def write_questions(path: Path, questions: list[Question]) -> None:
    path.write_text("".join(json.dumps(question.row()) + "\n" for question in questions))


def consult(request: dict[str, Any]) -> Reply:
    """An expert's reply. An instruction that names none of the tests is taken to mean the first."""
    expert, text = request["model"], request["messages"][-1]["content"]
    question = Question.read(text)
    if "\nA. " in text:
        colours = tuple(question.opinion(expert, topic) for topic in question.topics)
        return {"answer": f"\\boxed{{{question.letter(colours)}}}"}
    instruction = text.split("?", 1)[1].lower()
    topic = next((topic for topic in question.topics if topic in instruction), question.topics[0])
    answer = question.opinion(expert, topic)
    return {"answer": answer, "evidence": f"In the {topic} test it is {answer}.", "confidence": 0.8}


@contextmanager
def serving(
    respond: Callable[[dict[str, Any]], Reply], latency: float = 0, port: int = 0
) -> Iterator[str]:
    """A Chat Completions server on another thread, and its base URL."""

    class Responder(Connection):
        def answer(self, body: bytes) -> None:
            reply = completion(respond(json.loads(body)))
            loop.call_later(latency, self.transport.write, reply)

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(loop.create_server(Responder, "127.0.0.1", port, backlog=4096))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()


def model_table(name: str, url: str, price: float) -> str:
    table = f'[models.{name}]\nprovider = "openai-compatible"\nbase_url = "{url}"\n'
    return table + f"sends_seed = true\nprice = {{ input = {price}, output = 0 }}\n"


def configuration(url: str) -> str:
    tables = (model_table(name, url, expert.price) for name, expert in EXPERTS.items())
    return f"experts = {json.dumps(list(EXPERTS))}\n" + "".join(tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", type=int, choices=(1, 2), default=2)
    parser.add_argument("--train", type=int, default=1000)
    parser.add_argument("--test", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for split, letter, count in (("train", "K", options.train), ("test", "M", options.test)):
        questions = make_questions(f"{letter}{options.seed}", count, options.parts)
        write_questions(options.folder / f"{split}.jsonl", questions)
    with serving(consult) as url:
        (options.folder / "orrery.toml").write_text(configuration(url))
        print(url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
