"""The trainer's objectives on transformers, PEFT and autograd, one sample at a time."""

import json
import math
import zlib
from collections import defaultdict
from functools import cache
from statistics import fmean, pstdev

import numpy as np
import peft
import torch
import transformers
from PIL import Image
from transformers.models.qwen2_vl import image_processing_pil_qwen2_vl as qwen_images

PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

torch.backends.cudnn.allow_tf32 = False
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def write_samples(path, model, samples):
    checksum = zlib.crc32((model / "tokenizer.json").read_bytes())
    header = {"format": "orrery-samples", "version": 1, "tokenizer_crc32": f"{checksum:08x}"}
    path.write_text("".join(json.dumps(line) + "\n" for line in [header, *samples]))


def load(folder, adapter=None, dtype=torch.float32):
    sees = transformers.AutoConfig.from_pretrained(folder).model_type == "qwen3_vl"
    kind = transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
    model = kind.from_pretrained(folder, dtype=dtype, device_map=DEVICE)
    return peft.PeftModel.from_pretrained(model, adapter, is_trainable=True) if adapter else model


def write_random_adapter(folder, model, seed, spread=0.02, **settings):
    torch.manual_seed(seed)
    config = peft.LoraConfig(**{"r": 4, "lora_alpha": 8, "target_modules": PROJECTIONS} | settings)
    adapted = peft.get_peft_model(load(model), config)
    for name, matrix in adapted.named_parameters():
        if "lora_B" in name:
            matrix.data.normal_(0, spread)
    adapted.save_pretrained(folder)
    return folder


def trained_tensors(model):
    """By the names that they have in the trainer's files."""
    return {
        name.replace(".default", ""): tensor
        for name, tensor in model.named_parameters()
        if tensor.requires_grad and ".visual." not in name
    }


@cache
def patches(model, file, size):
    processor = qwen_images.Qwen2VLImageProcessorPil.from_pretrained(model)
    pixels = torch.from_numpy(np.array(Image.open(file))).permute(2, 0, 1)
    limits = processor.size.shortest_edge, processor.size.longest_edge
    side = processor.patch_size * processor.merge_size
    size = size or qwen_images.smart_resize(*pixels.shape[1:], side, *limits)
    # What torchvision does for the default processor. Pillow's bytes differ by one here and there.
    resized = torch.nn.functional.interpolate(pixels[None], size, mode="bicubic", antialias=True)
    return processor(resized[0].numpy(), do_resize=False, return_tensors="pt")


def model_inputs(model, sample):
    """The model's arguments, and the positions of the tokens that are trained on."""
    images = [
        patches(model.name_or_path, image, None)
        if isinstance(image, str)
        else patches(model.name_or_path, image["file"], (image["height"], image["width"]))
        for image in sample.get("images", [])
    ]
    sizes = (len(image.pixel_values) // 4 for image in images)
    ids, targets = [], []
    for at, token in enumerate(sample["tokens"]):
        if any(begin <= at < end for begin, end in sample["spans"]):
            targets.append(len(ids))
        ids += [token] * (next(sizes) if images and token == model.config.image_token_id else 1)
    inputs = {"input_ids": torch.tensor([ids])}
    if images:
        inputs["mm_token_type_ids"] = (inputs["input_ids"] == model.config.image_token_id).int()
        inputs |= {key: torch.cat([image[key] for image in images]) for key in images[0]}
    placed = {key: value.to(DEVICE) for key, value in inputs.items()}
    return placed, torch.tensor(targets, device=DEVICE)


def predict(model, sample):
    """Logits and log-probabilities at the tokens that are trained on."""
    inputs, targets = model_inputs(model, sample)
    logits = model(**inputs, logits_to_keep=targets - 1, use_cache=False).logits[0].float()
    return logits, logits.log_softmax(-1).gather(1, inputs["input_ids"][0, targets, None])[:, 0]


def target_count(sample):
    return sum(end - begin for begin, end in sample["spans"])


def weigh(objective, samples):
    """(sample, advantage, weight of each token) for a batch of `samples`."""
    if objective == "sft":
        return [(sample, 0, 1 / sum(map(target_count, samples))) for sample in samples]
    groups = defaultdict(lambda: defaultdict(list))
    for number, sample in enumerate(samples):
        if sample.get("return") is not None and not math.isnan(sample["return"]):
            episode = sample.get("trajectory", number) if objective == "grpo" else number
            groups[sample["group"]][episode].append(sample)
    episodes = []
    for group in groups.values():
        returns = [turns[0]["return"] for turns in group.values()]
        if len(set(returns)) > 1:
            spread = pstdev(returns) if objective == "grpo" else 1
            advantages = [(value - fmean(returns)) / spread for value in returns]
            episodes += zip(group.values(), advantages, strict=True)
    spread = 1 if objective == "grpo" else pstdev(advantage for _, advantage in episodes)
    return [
        (turn, advantage / spread, 1 / len(episodes) / sum(map(target_count, turns)))
        for turns, advantage in episodes
        for turn in turns
    ]


def token_losses(job, advantage, now, old, reference):
    if job["objective"] == "sft":
        return -now
    ratio, gap, clip = (now - old).exp(), reference - now, job.get("clip", 0.2)
    gain = torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)
    return job.get("kl", 0.02) * (gap.exp() - gap - 1) - gain


def backpropagate(job, samples, policy, old, reference):
    """Adds the gradients of one step on all `samples`, and returns its loss."""
    total = 0
    for sample, advantage, weight in weigh(job["objective"], samples):
        with torch.no_grad():
            fixed = [predict(model, sample)[1] for model in (old, reference)]
        loss = weight * token_losses(job, advantage, predict(policy, sample)[1], *fixed).sum()
        loss.backward()
        total += loss.item()
    return total


def relative_error(ours, theirs):
    ours, theirs = ours.double().cpu(), theirs.double().cpu()
    return ((ours - theirs).norm() / theirs.norm()).item()


def probe_errors(probed, job, samples, policy, reference):
    """The largest relative errors in what `orrery-trainer probe` wrote for a job of one batch."""
    loss = backpropagate(job, samples, policy, policy, reference)
    gradients = {f"gradient.{name}": t.grad for name, t in trained_tensors(policy).items()}
    assert gradients.keys() == {name for name in probed if name.startswith("gradient.")}
    lines = {id(sample): line for line, sample in enumerate(samples, 2)}  # Siblings may be equal.
    with torch.no_grad():
        logits = {
            f"logits.{lines[id(sample)]}": predict(policy, sample)[0]
            for sample, _, _ in weigh(job["objective"], samples)
        }
    assert logits.keys() == {name for name in probed if name.startswith("logits.")}
    return {
        "logits": max(relative_error(probed[name], value) for name, value in logits.items()),
        "loss": abs(probed["loss"].item() / loss - 1),
        "gradients": max(relative_error(probed[name], value) for name, value in gradients.items()),
    }
