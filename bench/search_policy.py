"""A small softmax policy, and its training by REINFORCE on the samples that a search exports.

A question has one or more topics. An action asks an expert about a topic, or submits an answer for
each topic. Untrained, the policy is `--method random`: half of its turns submit what it has heard.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

MAX_STEPS = 8


class Ask(NamedTuple):
    expert: str
    topic: str


@dataclass(frozen=True)
class Submit:
    answers: tuple[str, ...]


Action = Ask | Submit
History = tuple[tuple[Ask, str], ...]  # each with its answer, which may be empty
Features = tuple[str, ...]
Weights = dict[str, float]


@dataclass(frozen=True)
class State:
    experts: Sequence[str]
    topics: tuple[str, ...]
    guesses: tuple[str, ...]  # for a topic on which nothing has been heard
    history: History

    def heard(self, topic: str) -> list[str]:
        return [answer for ask, answer in self.history if ask.topic == topic and answer]

    def asks(self) -> list[Ask]:
        if len(self.history) + 1 >= MAX_STEPS:
            return []
        asked = {ask for ask, _ in self.history}
        every = (Ask(expert, topic) for expert in self.experts for topic in self.topics)
        return [ask for ask in every if ask not in asked]

    def submits(self) -> list[Submit]:
        if not any(answer for _, answer in self.history):
            return []
        each = (dict.fromkeys(self.heard(topic) or self.guesses) for topic in self.topics)
        return [Submit(answers) for answers in itertools.product(*each)]

    def standing(self, topic: str) -> str:
        heard = self.heard(topic)
        return f"{min(len(heard), 3)} heard, {'split' if len(set(heard)) > 1 else 'as one'}"

    def features(self, action: Action) -> Features:
        if isinstance(action, Ask):
            return (f"ask {action.expert} on {action.topic}", f"ask, {self.standing(action.topic)}")
        chosen = dict(zip(self.topics, action.answers, strict=True))
        found = [f"submit, {self.standing(topic)}" for topic in self.topics]
        for ask, answer in self.history:
            if answer and answer != chosen[ask.topic]:
                found += ["overrule", f"overrule {ask.expert} on {ask.topic}"]
        return tuple(sorted(found))

    def choices(self) -> list[tuple[Action, Features, float]]:
        """Each action with its features and its untrained chance."""
        kinds: list[Sequence[Action]] = [kind for kind in (self.asks(), self.submits()) if kind]
        return [(a, self.features(a), 1 / len(kinds) / len(kind)) for kind in kinds for a in kind]


def chances(state: State, weights: Weights) -> dict[Action, float]:
    odds = {
        action: prior * np.exp(sum(weights.get(name, 0) for name in features))
        for action, features, prior in state.choices()
    }
    total = sum(odds.values())
    return {action: value / total for action, value in odds.items()}


def train(samples: Iterable[tuple[State, Action, float]], kl_weight: float) -> Weights:
    """Maximises mean(A pi / pi_0) - kl_weight KL(pi, pi_0), with A scaled to unit variance.

    That is the paper's objective without its clip, which would allow only a small step. Samples
    whose states look alike are added up first.
    """
    gains: dict[tuple[tuple[Features, float], ...], list[float]] = {}
    visits: dict[tuple[tuple[Features, float], ...], int] = defaultdict(int)
    squares = 0.0
    for state, action, advantage in samples:
        choices = state.choices()
        look = tuple((features, prior) for _, features, prior in choices)
        row = gains.setdefault(look, [0.0] * len(look))
        row[[choice[0] for choice in choices].index(action)] += advantage
        visits[look] += 1
        squares += advantage**2

    flat = [choice for look in gains for choice in look]
    names = sorted({name for features, _ in flat for name in features})
    column = {name: i for i, name in enumerate(names)}
    entries = [(i, column[name]) for i, (features, _) in enumerate(flat) for name in features]
    rows, columns = np.array(entries).T
    owner = np.repeat(np.arange(len(gains)), [len(look) for look in gains])
    prior = np.array([chance for _, chance in flat])
    count = sum(visits.values())
    gain = np.concatenate(list(gains.values())) / prior / count / np.sqrt(squares / count + 1e-12)
    pull = kl_weight * np.array(list(visits.values()))[owner] / count

    weights, mean, square = np.zeros((3, len(names)))
    for step in range(1, 201):
        odds = prior * np.exp(np.bincount(rows, weights[columns], len(flat)))
        chance = odds / np.bincount(owner, odds)[owner]
        worth = gain - pull * np.log(chance / prior)
        by_logit = chance * (worth - np.bincount(owner, chance * worth)[owner])
        gradient = np.bincount(columns, by_logit[rows], len(names))
        mean += 0.1 * (gradient - mean)  # Adam
        square += 0.01 * (gradient**2 - square)
        weights += 0.05 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return dict(zip(names, weights.tolist(), strict=True))
