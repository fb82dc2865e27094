"""Compares orrery-trainer with transformers + PEFT: their speed and memory, or their results.

Run it with build/env/envs/train/bin/python after `scripts/install-trainer --oracles`. Both train a
rank-8 adapter by REINFORCE++ for one pass over a samples file, or over synthetic search trees.
The loop on transformers gets every saving that it can: bf16 adapters, fused attention and AdamW,
no gradient checkpointing, no padding mask, logits only at trained tokens, old log-probabilities
only after the first step, no tied groups, and the same allocator settings. Its start-up and
loading are not counted; the trainer's are.
"""

import argparse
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

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests/trainer"))
import trainer_oracle as oracle  # noqa: E402

TRAINER = Path(os.environ.get("ORRERY_BIN", ROOT / "build/release/bin")) / "orrery-trainer"
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}
BATCH_SIZE = 32
Record = dict[str, Any]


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
    inputs, targets = zip(*(oracle.model_inputs(model, sample) for sample in samples), strict=True)
    batch = {}
    for key in {key for one in inputs for key in one}:
        if key.endswith("ids"):
            rows = [one.get(key, torch.zeros(1, 1, dtype=torch.int))[0] for one in inputs]
            batch[key] = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(model.device)
        else:
            batch[key] = torch.cat([one[key] for one in inputs if key in one]).to(model.device)
    whole = model.get_base_model()
    hidden = whole.model(**batch, use_cache=False).last_hidden_state
    wanted = torch.cat([hidden[row, at - 1] for row, at in enumerate(targets)])
    tokens = torch.cat([batch["input_ids"][row, at] for row, at in enumerate(targets)])
    losses = torch.nn.functional.cross_entropy(
        whole.lm_head(wanted).float(), tokens, reduction="none"
    )
    return (-losses).split([len(at) for at in targets])


def train_with_peft(job: Record, micro_batch: int) -> Record:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    config = peft.LoraConfig(r=8, lora_alpha=32, target_modules=oracle.PROJECTIONS)
    base = oracle.load(job["model"], dtype=torch.bfloat16).to(device)
    model = peft.get_peft_model(base, config, autocast_adapter_dtype=False)
    trained = list(oracle.trained_tensors(model).values())
    optimiser = torch.optim.AdamW(trained, lr=1e-4, fused=True)
    chunks = []
    for step in steps_of(job, read_samples(Path(job["samples"]))):
        members = sorted(oracle.weigh(job["objective"], step), key=lambda m: len(m[0]["tokens"]))
        chunks.append([members[at : at + micro_batch] for at in range(0, len(step), micro_batch)])

    wall, cpu = time.perf_counter(), time.process_time()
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
    return {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}


def measure(command: list[Any]) -> tuple[list[Record], Record]:
    """The command's lines of JSON, and what it took."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | ALLOCATOR)
    assert process.stdout
    lines = [json.loads(line) for line in process.stdout]
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return lines, {"wall": wall, "cpu": cpu, "peak": usage.ru_maxrss * 1024}


def compare_speed(job_file: Path, micro_batches: list[int]) -> None:
    events, ours = measure([TRAINER, "train", job_file])
    steps = [event for event in events if event["event"] == "step"]
    count, tokens, computed = (
        sum(s[k] for s in steps) for k in ("samples", "tokens", "computed_tokens")
    )
    print(f"{count} samples, {tokens} tokens, of which the trainer computes {computed}\n")
    print("| Trainer | CPU s | Wall s | Samples a CPU second | Peak host GB | CPU time, relative |")
    print("|---|---|---|---|---|---|")

    def show(name: str, took: Record) -> None:
        figures = f"{took['cpu']:.1f} | {took['wall']:.1f} | {count / took['cpu']:.2f}"
        relative = took["cpu"] / ours["cpu"]
        print(f"| {name} | {figures} | {took['peak'] / 1e9:.2f} | {relative:.1f} |", flush=True)

    show("orrery-trainer", ours)
    for size in micro_batches:
        (loop,), whole = measure([sys.executable, __file__, "--peft", job_file, f"--micro={size}"])
        show(f"transformers + PEFT, {size} at once", whole | loop)


def compare_results(job_file: Path, job: Record) -> None:
    result = job_file.parent / "probe.safetensors"
    subprocess.run([TRAINER, "probe", job_file, result], check=True, stdout=subprocess.DEVNULL)
    models = oracle.load(job["model"], job["start"]), oracle.load(job["model"])
    samples = read_samples(Path(job["samples"]))
    errors = oracle.probe_errors(safetensors.torch.load_file(result), job, samples, *models)
    print("Largest relative errors:", ", ".join(f"{k} {v:.1e}" for k, v in errors.items()))
    sys.exit(max(errors.values()) > 1e-4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--samples", type=Path, help="instead of synthetic trees")
    parser.add_argument("--trees", type=int, default=3)
    parser.add_argument("--levels", type=int, default=3, help="of groups in a tree")
    parser.add_argument("--micro", type=int, nargs="*", default=[1, 4], help="PEFT's batch sizes")
    parser.add_argument("--parity", action="store_true", help="compare one step in fp32")
    parser.add_argument("--peft", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peft:
        print(json.dumps(train_with_peft(json.loads(options.peft.read_text()), *options.micro)))
        return

    model = Path(options.model).resolve()
    if not model.is_dir():
        files = ["*.json", "*.safetensors"]
        model = Path(huggingface_hub.snapshot_download(options.model, allow_patterns=files))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        samples = (options.samples or folder / "samples.jsonl").resolve()
        if not options.samples:
            oracle.write_samples(samples, model, synthetic_trees(options.trees, options.levels))
        job: Record = {"model": model, "samples": samples, "output": "out"}
        job |= {"objective": "reinforce++", "precision": "bf16", "batch_size": BATCH_SIZE}
        if options.parity:
            start = oracle.write_random_adapter(folder / "start", model, 0, r=8, lora_alpha=32)
            job |= {"start": start, "precision": "fp32", "batch_size": 2**30}
        job_file = folder / "job.json"
        job_file.write_text(json.dumps(job, default=str))
        if options.parity:
            compare_results(job_file, job)
        else:
            compare_speed(job_file, options.micro)


if __name__ == "__main__":
    main()
