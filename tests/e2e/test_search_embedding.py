"""Sentence embeddings of a tiny random BERT against NumPy, and the paper strategy's use of them."""

import itertools
import json
import re
import string

import numpy as np
import pytest
from scipy.special import erf, softmax
from team import delegate, finding, submit
from tiny_models import write_safetensors

pytestmark = pytest.mark.model

WIDTH, HEADS, LAYERS = 64, 2, 2
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
VOCABULARY = [*SPECIAL, "?", *string.ascii_lowercase, *(f"##{c}" for c in string.ascii_lowercase)]


class Bert:
    def __init__(self, folder):
        draw = np.random.default_rng(0)
        sizes = {"word": len(VOCABULARY), "position": 512, "token_type": 2}
        self.weights = {
            f"embeddings.{name}_embeddings.weight": draw.normal(size=(size, WIDTH))
            for name, size in sizes.items()
        }
        square = ("self.query", "self.key", "self.value", "output.dense")
        shapes = {f"attention.{name}": (WIDTH, WIDTH) for name in square}
        shapes |= {"intermediate.dense": (96, WIDTH), "output.dense": (WIDTH, 96)}
        shapes |= dict.fromkeys(("attention.output.LayerNorm", "output.LayerNorm"), (WIDTH,))
        modules = {f"encoder.layer.{i}.{k}": v for i in range(LAYERS) for k, v in shapes.items()}
        for name, shape in (modules | {"embeddings.LayerNorm": (WIDTH,)}).items():
            self.weights[f"{name}.weight"] = draw.normal(len(shape) == 1, 0.15, shape)
            self.weights[f"{name}.bias"] = draw.normal(0, 0.1, shape[0])

        folder.mkdir()
        write_safetensors(folder / "model.safetensors", self.weights, "F32")
        config = {"model_type": "bert", "hidden_act": "gelu", "vocab_size": len(VOCABULARY)}
        config |= {"hidden_size": WIDTH, "intermediate_size": 96, "num_attention_heads": HEADS}
        config |= {"num_hidden_layers": LAYERS, "max_position_embeddings": 512}
        (folder / "config.json").write_text(json.dumps(config | {"type_vocab_size": 2}))
        tokenizer = {
            "normalizer": {"type": "BertNormalizer", "lowercase": True},
            "added_tokens": [{"id": i, "content": token} for i, token in enumerate(SPECIAL)],
            "model": {"type": "WordPiece", "vocab": {t: i for i, t in enumerate(VOCABULARY)}},
        }
        (folder / "tokenizer.json").write_text(json.dumps(tokenizer))

    def linear(self, name, x):
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def norm(self, name, x):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * self.weights[f"{name}.LayerNorm.weight"] + self.weights[f"{name}.LayerNorm.bias"]

    def embed(self, text):
        words = re.findall(r"[a-z]+|\?", text.lower())
        pieces = ["##" * (i > 0) + c for word in words for i, c in enumerate(word)]
        ids = [VOCABULARY.index(piece) for piece in ["[CLS]", *pieces[:254], "[SEP]"]]
        rows = {"word": ids, "position": range(len(ids)), "token_type": 0}
        x = sum(self.weights[f"embeddings.{k}_embeddings.weight"][v] for k, v in rows.items())
        x = self.norm("embeddings", x)
        for layer in (f"encoder.layer.{i}" for i in range(LAYERS)):
            q, k, v = (
                self.linear(f"{layer}.attention.self.{name}", x).reshape(len(x), HEADS, -1)
                for name in ("query", "key", "value")
            )
            shares = softmax(np.einsum("ihd,jhd->hij", q, k) / np.sqrt(WIDTH / HEADS), -1)
            mixed = np.einsum("hij,jhd->ihd", shares, v).reshape(x.shape)
            x = x + self.linear(f"{layer}.attention.output.dense", mixed)
            x = self.norm(f"{layer}.attention.output", x)
            up = self.linear(f"{layer}.intermediate.dense", x)
            x = x + self.linear(f"{layer}.output.dense", up * (1 + erf(up / np.sqrt(2))) / 2)
            x = self.norm(f"{layer}.output", x)
        return x.mean(0) / np.linalg.norm(x.mean(0))


def test_embeddings_match_numpy_and_long_texts_are_cut_at_256_tokens(shell):
    bert = Bert(shell.folder / "bert")
    texts = ["What is the Band gap?", "x", "the lattice is strained " * 40]
    lines = shell.run("bert", *texts, program="drive-embed").out.splitlines()
    for text, line in zip(texts, lines, strict=True):
        np.testing.assert_allclose(json.loads(line), bert.embed(text), atol=1e-3)


def test_the_paper_strategy_buys_the_two_instructions_farthest_apart(team):
    bert = Bert(team.shell.folder / "bert")
    drawn = {}

    def lead(seen):
        if "Step 1." in seen.text:
            return submit("B")
        [expert] = re.findall(r"^- (\S+) \(", seen.text, re.M)
        instruction = "".join(string.ascii_lowercase[int(digit)] * 3 for digit in str(seen.seed))
        drawn.setdefault(expert, []).append(instruction)
        return delegate(expert, instruction)

    team.configure(experts=("alpha", "beta"), lead="sends_seed = true")
    team.replies = {"lead": lead, "*": finding("B")}
    team.dataset(1)
    flags = ("--strategy", "paper", "--leaves", 4, "--no-tools", "--embedder", "bert")
    team.shell.run("search", "data.jsonl", *flags, "--out", "samples.jsonl")

    pairs = itertools.product(drawn["alpha"], drawn["beta"])
    cosines = {pair: bert.embed(pair[0]) @ bert.embed(pair[1]) for pair in pairs}
    samples = map(json.loads, (team.shell.folder / "samples.jsonl").read_text().splitlines())
    asked = {s["actions"][0].get("model"): s["actions"][0].get("instruction") for s in samples}
    assert len(cosines) == 16
    assert cosines[asked["alpha"], asked["beta"]] == pytest.approx(min(cosines.values()), abs=1e-3)
