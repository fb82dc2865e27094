"""Compares converted models with transformers: token ids, chat prompts and greedy output.

Needs a Python with torch and transformers, and the programs that scripts/test builds. It checks
the hub ids or folders given, or else small random models of each family with tokenizers of each
known kind. The exit status is 1 if tokens differ, or if greedy output differs when "exact".
"""

import argparse
import http.client
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import huggingface_hub
import tokenizers
import torch
import transformers

ROOT = Path(__file__).parents[1]
NEW_TOKENS = 32
# "exact" is F32 without the half-precision attention that the server otherwise uses.
EXACT_ATTENTION = ["--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"]
TEXTS = [
    "A 4.7 k\u2126 resistor (4.7 k\u03a9) carries 2.5 µA. What's the power in μW?",
    "The C–H bond is 1.09 \u212b (1.09 \u00c5, 1.09 A\u030a) long at 298.15 \u212a. Why?",
    "Balance C₆H₁₂O₆ + O₂ → CO₂ + H₂O, with ΔH° = −2803 kJ·mol⁻¹.",
    r"Evaluate $\int_0^\infty e^{-x^2}\,dx = \frac{\sqrt{\pi}}{2}$ and ∂²ψ/∂x² ≈ ħω.",
    "N_A = 6.02214076e23 mol^-1; h = 6.62607015×10⁻³⁴ J s. Give 1234567 to 3 figures.",
    "Name CC(=O)Oc1ccccc1C(=O)O, and transcribe 5'-ATGGCGTACGTTAGC-3'.",
    "T (K)\tp (kPa)\r\n273.15\t  0.611\n\n\n  373.15    101.325  \nWhich line is boiling?",
    "Schro\u0308dinger's and Ampère's laws: WE'LL compare them. 光速是多少？ 🧪 ½ ≤ ⅔",
]
TEMPLATE = (
    "{% if bos_token %}{{ bos_token }}{% endif %}"
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500_000.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
RANDOM_MODELS: list[tuple[str, str, dict[str, Any]]] = [
    ("llama", "llama-bpe", {"rope_parameters": LLAMA3_ROPE}),
    ("llama", "smaug-bpe", {"attention_bias": True, "mlp_bias": True}),
    ("llama", "gpt-2", {"tie_word_embeddings": True}),
    ("qwen2", "qwen2", {}),
    ("qwen3", "qwen2", {"head_dim": 64}),
]


def shuffled_texts(count: int) -> list[str]:
    """Seeded splices of TEXTS, which put their characters in new company."""
    choose, whole = random.Random(0), " ".join(TEXTS)
    starts = (choose.choices(range(len(whole)), k=20) for _ in range(count))
    return ["".join(whole[i : i + choose.randint(1, 6)] for i in each) for each in starts]


def train_tokenizer(kind: str) -> Any:
    known = json.loads((ROOT / "data/tokenizers.json").read_text())["kinds"][kind]
    description = json.loads(tokenizers.Tokenizer(tokenizers.models.BPE()).to_str())
    steps = [step | {"trim_offsets": False} for step in known["pretokenizers"]]
    description["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}
    description["normalizer"] = next(iter(known["normalizers"]), None)
    description["model"]["ignore_merges"] = known["ignore_merges"]
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(description))
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=1500, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(TEXTS + shuffled_texts(200), trainer)
    tokenizer.add_special_tokens(["<|begin_of_text|>", "<|im_start|>", "<|im_end|>"])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        bos_token=None if kind == "qwen2" else "<|begin_of_text|>",
        eos_token="<|im_end|>",
        chat_template=TEMPLATE,
    )


def random_models(parent: Path) -> Iterator[str]:
    for family, kind, options in RANDOM_MODELS:
        tokenizer = train_tokenizer(kind)
        config = transformers.AutoConfig.for_model(
            family,
            vocab_size=len(tokenizer) + 9,
            hidden_size=128,
            intermediate_size=256,
            num_hidden_layers=3,
            num_attention_heads=4,
            num_key_value_heads=2,
            max_position_embeddings=1024,
            eos_token_id=tokenizer.eos_token_id,
            **options,
        )
        torch.manual_seed(0)
        model = transformers.AutoModelForCausalLM.from_config(config)
        for name, values in model.named_parameters():
            torch.nn.init.normal_(values, mean=1 if "norm" in name else 0, std=0.1)
        # The server refuses a reply that is no UTF-8, so parts of characters are made unlikely.
        partial = [i for i in range(len(tokenizer)) if "\ufffd" in tokenizer.decode([i])]
        model.lm_head.weight.data[partial] *= 0.2
        folder = parent / f"{family}-{kind}"
        model.to(torch.bfloat16).save_pretrained(folder, max_shard_size="600KB")
        tokenizer.save_pretrained(folder)
        yield str(folder)


class Converted:
    """A model opened by Orrery. Token ids are asked of the server that it started."""

    def __init__(self, name: str, precision: str, folder: Path) -> None:
        spec = {"model": f"{name}:{precision}", "max_output_tokens": 1}
        if precision == "exact":
            spec |= {"model": f"{name}:F32", "server_arguments": EXACT_ATTENTION}
        self.folder = folder
        folders = {"TMPDIR": str(folder), "XDG_CACHE_HOME": str(folder)}
        self.driver = subprocess.Popen(
            [ROOT / "build/release/bin/drive-local", json.dumps(spec)],
            env=os.environ | folders | {"HF_HOME": huggingface_hub.constants.HF_HOME},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.read_line()

    def read_line(self) -> Any:
        assert self.driver.stdout
        return json.loads(self.driver.stdout.readline())

    def prompt_length(self, text: str) -> int:
        print(json.dumps([{"text": text}]), file=self.driver.stdin, flush=True)
        usage = self.read_line()[0]["usage"]
        return int(usage["input"] + usage["cache_read"])

    def post(self, path: str, **body: Any) -> Any:
        connection = http.client.HTTPConnection("localhost")
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(str(next(self.folder.glob("*/llama.sock"))))
        connection.request("POST", path, json.dumps(body))
        return json.load(connection.getresponse())

    def tokens(self, text: str) -> Any:
        return self.post("/tokenize", content=text, add_special=True)["tokens"]

    def greedy(self, ids: list[int]) -> Any:
        options = {
            "n_predict": NEW_TOKENS,
            "temperature": 0,
            "return_tokens": True,
            "cache_prompt": False,
        }
        return self.post("/completion", prompt=ids, **options)["tokens"]


def compare(name: str, precisions: list[str], texts: list[str], scratch: Path) -> bool:
    # The generic class follows tokenizer.json, where a model's own class may rebuild parts of it.
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    composes = tokenizer.backend_tokenizer.normalizer is not None
    chats = [[{"role": "user", "content": text}] for text in TEXTS]
    prompts = [tokenizer.apply_chat_template(c, add_generation_prompt=True) for c in chats]
    prompts = [prompt["input_ids"] for prompt in prompts]
    wanted = [
        model.generate(torch.tensor([ids]), do_sample=False, max_new_tokens=NEW_TOKENS)[0].tolist()
        for ids in prompts
    ]
    agrees = True
    for precision in precisions:
        ours = Converted(name, precision, scratch)
        same_prompts = sum(
            ours.prompt_length(t) == len(p) for t, p in zip(TEXTS, prompts, strict=True)
        )
        same_ids = sum(
            ours.tokens(unicodedata.normalize("NFC", text) if composes else text)
            == tokenizer.encode(text, add_special_tokens=False)
            for text in texts
        )
        outputs = [ids + ours.greedy(ids) for ids in prompts]
        ours.driver.communicate()
        same_outputs = sum(a == b for a, b in zip(outputs, wanted, strict=True))
        regrets = torch.cat(
            [regret(model, o, len(p)) for o, p in zip(outputs, prompts, strict=True)]
        )
        print(
            f"| {Path(name).name} | {precision} | {same_ids}/{len(texts)} "
            f"| {same_prompts}/{len(TEXTS)} | {same_outputs}/{len(TEXTS)} "
            f"| {int((regrets == 0).sum())}/{len(regrets)} | {regrets.max():.3f} |",
            flush=True,
        )
        agrees &= same_ids == len(texts) and same_prompts == len(TEXTS)
        agrees &= precision != "exact" or same_outputs == len(TEXTS)
    return agrees


def regret(model: Any, ids: list[int], start: int) -> Any:
    """How far below transformers' best logit each token from `start` on is, given those before."""
    with torch.no_grad():
        logits = model(torch.tensor([ids])).logits[0, start - 1 : -1]
    return logits.max(-1).values - logits[range(len(logits)), ids[start:]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--precisions", nargs="+", default=["exact", "F32", "F16", "Q8_0"])
    parser.add_argument("--texts", type=Path, help="more texts to tokenize, one a line")
    options = parser.parse_args()
    texts = TEXTS + shuffled_texts(1000)
    texts += options.texts.read_text().splitlines() if options.texts else []
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    print("| Model | Stored as | Token ids | Prompt length | Greedy output | Best token | Gap |")
    with tempfile.TemporaryDirectory() as folder:
        names = options.models or random_models(Path(folder))
        results = [compare(name, options.precisions, texts, Path(folder)) for name in names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
