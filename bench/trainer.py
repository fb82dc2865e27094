"""Compares orrery-trainer with transformers + PEFT: their speed and memory, or their results.

Run it with build/env/envs/train/bin/python after `scripts/install-trainer --oracles`. Both train a
rank-8 adapter by REINFORCE++ for one pass over a samples file, or over synthetic search trees.
The loop on transformers gets every saving that it can: bf16 where the hardware has it, adapters
included, fused attention and AdamW, no gradient checkpointing, no padding mask, logits only at
trained tokens, old log-probabilities only after the first step, no tied groups, and the same
allocator settings. Both are timed without start-up and loading, and as whole commands. They use a
GPU if there is one.
"""

import argparse
import copy
import gc
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import huggingface_hub
import peft
import safetensors.torch
import torch
import transformers

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests/trainer"))
import trainer_oracle as oracle  # noqa: E402
from random_models import write_image  # noqa: E402

TRAINER = Path(os.environ.get("ORRERY_BIN", ROOT / "build/release/bin")) / "orrery-trainer"
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}
BATCH_SIZE = 32
IMAGE_TOKEN = 151655
Record = dict[str, Any]


def write_8b_shape(folder: Path) -> None:
    """Random weights in the shape of Qwen3-VL-8B, whose vision tower is transformers' default."""
    rope = {"rope_type": "default", "rope_theta": 5e6, "mrope_section": [24, 20, 20]}
    text = {"vocab_size": 151936, "hidden_size": 4096, "intermediate_size": 12288}
    heads = {"num_attention_heads": 32, "num_key_value_heads": 8, "head_dim": 128}
    config = transformers.Qwen3VLConfig(
        text_config=text | heads | {"num_hidden_layers": 36, "rope_parameters": rope},
        vision_config={"out_hidden_size": 4096},
        image_token_id=IMAGE_TOKEN,
    )
    torch.manual_seed(0)
    with torch.device(oracle.DEVICE):
        model = transformers.AutoModelForImageTextToText.from_config(config, dtype=torch.bfloat16)
    model.save_pretrained(folder)
    patches = {"patch_size": 16, "temporal_patch_size": 2, "merge_size": 2}
    pixels = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    size = {"size": {"shortest_edge": 256**2, "longest_edge": 4096**2}}
    (folder / "preprocessor_config.json").write_text(json.dumps(patches | pixels | size))
    (folder / "tokenizer.json").write_text("{}")


def add_figures(samples: list[Record], folder: Path) -> None:
    """Gives each tree a figure of its own, after the rules that all prompts begin with."""
    rules = len(os.path.commonprefix([sample["tokens"] for sample in samples]))
    at = min(rules, *(sample["spans"][0][0] - 1 for sample in samples))
    trees = {sample["tree"]: None for sample in samples}
    files = {
        tree: write_image(folder / f"{number}.ppm", 640 + 8 * number, 480)
        for number, tree in enumerate(trees)
    }
    for sample in samples:
        sample["tokens"][at:at] = [IMAGE_TOKEN]
        sample["spans"] = [[end + 1 for end in span] for span in sample["spans"]]
        sample["images"] = [files[sample["tree"]]]


def synthetic_trees(trees: int, levels: int) -> list[Record]:
    """Prompts of 300 to 1,000 tokens: shared rules, a question, its history, and a sibling's own
    pool. A node has four replies of 30 to 60 tokens, and two of the root's are followed."""
    draw = random.Random(0)

    def words(least: int, most: int) -> list[int]:
        return draw.choices(range(100, 30_000), k=draw.randint(least, most))

    rules, samples = words(200, 200), list[Record]()
    for tree in range(trees):
        states = [rules + words(80, 350)]
        for level in range(levels):
            for state in states:
                group = f"{tree}/{len(samples)}"
                for _ in range(4):
                    prompt, reply = state + words(20, 40), words(30, 60)
                    spans = [[len(prompt), len(prompt) + len(reply)]]
                    place = {"tree": f"{tree}", "group": group, "return": draw.random()}
                    samples.append({"tokens": prompt + reply, "spans": spans} | place)
            states = [state + words(100, 200) for state in states * (1 if level else 2)]
    return samples


def read_samples(file: Path) -> list[Record]:
    samples = [json.loads(line) for line in file.read_text().splitlines()[1:] if line.strip()]
    for sample in samples:
        sample["images"] = [
            str(file.parent / image)
            if isinstance(image, str)
            else image | {"file": str(file.parent / image["file"])}
            for image in sample.get("images", [])
        ]
    return samples


def steps_of(job: Record, samples: list[Record]) -> list[list[Record]]:
    groups = defaultdict(list)
    for sample, _, _ in oracle.weigh(job["objective"], samples):
        groups[sample["group"]].append(sample)
    steps: list[list[Record]] = []
    for group in groups.values():
        if not steps or len(steps[-1]) >= BATCH_SIZE:
            steps.append([])
        steps[-1] += group
    return steps


def log_probabilities(model: Any, samples: list[Record]) -> Any:
    inputs, targets = zip(*(sample["inputs"] for sample in samples), strict=True)
    batch = {}
    for key in {key for one in inputs for key in one}:
        if key.endswith("ids"):
            rows = [one.get(key, one["input_ids"].int() * 0)[0] for one in inputs]
            batch[key] = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        else:
            batch[key] = torch.cat([one[key] for one in inputs if key in one])
    whole = model.get_base_model()
    hidden = whole.model(**batch, use_cache=False).last_hidden_state
    wanted = torch.cat([hidden[row, at - 1] for row, at in enumerate(targets)])
    tokens = torch.cat([batch["input_ids"][row, at] for row, at in enumerate(targets)])
    losses = torch.nn.functional.cross_entropy(
        whole.lm_head(wanted).float(), tokens, reduction="none"
    )
    return (-losses).split([len(at) for at in targets])


def train_with_peft(job: Record, micro_batch: int) -> Record:
    config = peft.LoraConfig(r=8, lora_alpha=32, target_modules=oracle.PROJECTIONS)
    precision = {"bf16": torch.bfloat16, "fp32": torch.float32}[job["precision"]]
    base = oracle.load(job["model"], dtype=precision)
    model = peft.get_peft_model(base, config, autocast_adapter_dtype=False)
    trained = list(oracle.trained_tensors(model).values())
    optimiser = torch.optim.AdamW(trained, lr=1e-4, fused=True)
    samples, chunks = read_samples(Path(job["samples"])), []
    for sample in samples:
        sample["inputs"] = oracle.model_inputs(model, sample)
    for step in steps_of(job, samples):
        members = sorted(oracle.weigh(job["objective"], step), key=lambda m: len(m[0]["tokens"]))
        chunks.append([members[at : at + micro_batch] for at in range(0, len(step), micro_batch)])

    began = time.perf_counter()
    with torch.no_grad(), model.disable_adapter():
        later = (chunk for step in chunks[1:] for chunk in step)
        scores = iter([log_probabilities(model, [m[0] for m in chunk]) for chunk in later])
    for number, step_chunks in enumerate(chunks):
        for chunk in step_chunks:
            now = log_probabilities(model, [member[0] for member in chunk])
            old = next(scores) if number else [values.detach() for values in now]
            losses = [
                weight * oracle.token_losses(job, advantage, values, before, before).sum()
                for (_, advantage, weight), values, before in zip(chunk, now, old, strict=True)
            ]
            torch.stack(losses).sum().backward()
        torch.nn.utils.clip_grad_norm_(trained, 1).item()
        optimiser.step()
        optimiser.zero_grad()
    return {"seconds": time.perf_counter() - began}


def measure(command: list[Any]) -> tuple[list[Record], Record]:
    """The command's lines of JSON, and what it took. On a GPU, the peak is that of its memory."""
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits", "-lms=200"]
    gpu = subprocess.Popen(query, stdout=subprocess.PIPE) if oracle.DEVICE == "cuda" else None
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | ALLOCATOR)
    assert process.stdout
    lines = [json.loads(line) for line in process.stdout]
    _, status, usage = os.wait4(process.pid, 0)
    whole, peak = time.perf_counter() - start, usage.ru_maxrss << 10
    if gpu:
        gpu.terminate()
        used = [int(word) for word in gpu.communicate()[0].split()]
        peak = (max(used) - min(used)) << 20
    if status:
        sys.exit(f"{command[0]} failed")
    training = sum(line.get("seconds", 0) for line in lines)
    return lines, {"training": training, "whole": whole, "peak": peak}


def compare_speed(job_file: Path, micro_batches: list[int]) -> None:
    events, ours = measure([TRAINER, "train", job_file])
    steps = [event for event in events if event["event"] == "step"]
    count, tokens, computed = (
        sum(s[k] for s in steps) for k in ("samples", "tokens", "computed_tokens")
    )
    precision = events[0]["precision"]
    job_file.write_text(json.dumps(json.loads(job_file.read_text()) | {"precision": precision}))
    print(f"{count} samples in {precision}: the trainer computes {computed} of {tokens} tokens\n")
    print("| Trainer | Samples a second | Time, relative | Whole command, s | Peak GB |")
    print("|---|---|---|---|---|")

    def show(name: str, took: Record) -> None:
        speed = f"{count / took['training']:.2f} | {took['training'] / ours['training']:.1f}"
        print(f"| {name} | {speed} | {took['whole']:.1f} | {took['peak'] / 1e9:.2f} |", flush=True)

    show("orrery-trainer", ours)
    for size in micro_batches:
        _, took = measure([sys.executable, __file__, "--peft", job_file, f"--micro={size}"])
        show(f"transformers + PEFT, {size} at once", took)


def compare_results(job_file: Path, job: Record) -> None:
    result = job_file.parent / "probe.safetensors"
    subprocess.run([TRAINER, "probe", job_file, result], check=True, stdout=subprocess.DEVNULL)
    reference = oracle.load(job["model"])
    same_weights = copy.deepcopy(reference, {id(w): w for w in reference.parameters()})
    models = (
        peft.PeftModel.from_pretrained(same_weights, job["start"], is_trainable=True),
        reference,
    )
    samples = read_samples(Path(job["samples"]))
    errors = oracle.probe_errors(safetensors.torch.load_file(result), job, samples, *models)
    print("Largest relative errors:", ", ".join(f"{k} {v:.1e}" for k, v in errors.items()))
    sys.exit(max(errors.values()) > 1e-4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--samples", type=Path, help="instead of synthetic trees")
    parser.add_argument("--random-8b", type=Path, help="a folder for Qwen3-VL-8B's shape")
    parser.add_argument("--figures", action="store_true", help="adds an image to every tree")
    parser.add_argument("--trees", type=int, default=3, help="how many, or the file's first")
    parser.add_argument("--levels", type=int, default=3, help="of groups in a tree")
    parser.add_argument("--micro", type=int, nargs="*", default=[1, 4], help="PEFT's batch sizes")
    parser.add_argument("--parity", action="store_true", help="compare one step in fp32")
    parser.add_argument("--peft", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peft:
        print(json.dumps(train_with_peft(json.loads(options.peft.read_text()), *options.micro)))
        return

    model = Path(options.random_8b or options.model).resolve()
    if options.random_8b and not model.is_dir():
        write_8b_shape(model)
    if not model.is_dir():
        files = ["*.json", "*.safetensors"]
        model = Path(huggingface_hub.snapshot_download(options.model, allow_patterns=files))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        samples = folder / "samples.jsonl"
        if options.samples:
            chosen = read_samples(options.samples.resolve())
            trees = list(dict.fromkeys(sample["tree"] for sample in chosen))[: options.trees]
            chosen = [sample for sample in chosen if sample["tree"] in trees]
        else:
            chosen = synthetic_trees(options.trees, options.levels)
        if options.figures:
            add_figures(chosen, folder)
        oracle.write_samples(samples, model, chosen)
        job: Record = {"model": model, "samples": samples, "output": "out"}
        job |= {"objective": "reinforce++", "batch_size": BATCH_SIZE}
        if options.parity:
            start = oracle.write_random_adapter(folder / "start", model, 0, r=8, lora_alpha=32)
            job |= {"start": start, "precision": "fp32", "batch_size": 2**30}
        job_file = folder / "job.json"
        job_file.write_text(json.dumps(job, default=str))
        gc.collect()
        torch.cuda.empty_cache()
        if options.parity:
            compare_results(job_file, job)
        else:
            compare_speed(job_file, options.micro)


if __name__ == "__main__":
    main()
