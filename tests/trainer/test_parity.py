"""The trainer computes what transformers, PEFT and PyTorch's AdamW compute."""

import json
import math
import random
import shutil

import pytest
import torch
from random_models import FAMILIES, IMAGE, search_samples, write_image
from trainer_oracle import (
    backpropagate,
    load,
    predict,
    probe_errors,
    relative_error,
    trained_tensors,
    write_random_adapter,
)


def choose(trainer, model_of, family):
    trainer.job["model"] = model_of(family)
    if family == "qwen3_vl":
        sizes = {"shrunk.ppm": (90, 50), "grown.ppm": (9, 14)}
        files = [write_image(trainer.folder / name, *size) for name, size in sizes.items()]
        trainer.samples = search_samples(trees=3, images=files)
    return trainer.job["model"]


def assert_parity(trainer, policy, reference, limit=1e-4):
    errors = probe_errors(trainer.probe(), trainer.job, trainer.samples, policy, reference)
    assert max(errors.values()) < limit, errors


def assert_adapted_parity(trainer, adapter, limit=1e-4):
    trainer.job["start"] = adapter
    assert_parity(trainer, load(trainer.job["model"], adapter), load(trainer.job["model"]), limit)


@pytest.mark.parametrize("family", FAMILIES)
def test_logits_loss_and_lora_gradients(trainer, model_of, adapter_of, family):
    choose(trainer, model_of, family)
    assert_adapted_parity(trainer, adapter_of(family))


@pytest.mark.parametrize("family", FAMILIES)
def test_full_tuning_gradients_and_folder(trainer, model_of, family):
    model = choose(trainer, model_of, family)
    trainer.job |= {"tuning": "full", "objective": "sft", "gradient_checkpointing": True}
    assert_parity(trainer, load(model), load(model))

    trainer.run(learning_rate=1e-2)
    tuned = trainer.folder / "out"
    trainer.job |= {"objective": "reinforce++", "start": tuned, "output": "next", "kl": 1}
    assert_parity(trainer, load(tuned), load(model))
    assert (tuned / "tokenizer.json").read_bytes() == (model / "tokenizer.json").read_bytes()


@pytest.mark.parametrize("family", ["qwen2", "qwen3_vl"])
def test_peft_loads_the_adapter(trainer, model_of, family):
    model = choose(trainer, model_of, family)
    trainer.run(learning_rate=1e-2, epochs=2)
    trainer.job["output"] = "next"
    assert_adapted_parity(trainer, trainer.folder / "out")
    adapted, plain = (
        predict(load(model, a), trainer.samples[0])[0] for a in (trainer.job["start"], None)
    )
    assert relative_error(adapted, plain) > 0.01


def test_bf16_stays_near_fp32(trainer, model_of, adapter_of):
    choose(trainer, model_of, "qwen3_vl")
    trainer.job |= {"precision": "bf16", "objective": "sft"}
    assert_adapted_parity(trainer, adapter_of("qwen3_vl"), limit=0.08)


def test_configuration_as_transformers_4_wrote_it(trainer, model_of):
    expected = trainer.probe()
    trainer.job["model"] = shutil.copytree(model_of("llama"), trainer.folder / "older")
    config = json.loads((trainer.job["model"] / "config.json").read_text())
    config["rope_scaling"] = config.pop("rope_parameters")
    config["rope_theta"] = config["rope_scaling"].pop("rope_theta")
    del config["head_dim"]
    (trainer.job["model"] / "config.json").write_text(json.dumps(config))
    torch.testing.assert_close(trainer.probe(), expected, rtol=0, atol=0)


def test_preprocessing_as_a_part_of_the_processor(trainer, model_of):
    model = choose(trainer, model_of, "qwen3_vl")
    expected = trainer.probe()
    model = trainer.job["model"] = shutil.copytree(model, trainer.folder / "newer")
    file = (model / "preprocessor_config.json").rename(model / "processor_config.json")
    file.write_text(json.dumps({"image_processor": json.loads(file.read_text())}))
    torch.testing.assert_close(trainer.probe(), expected, rtol=0, atol=0)


def test_image_of_a_given_size_and_written_out(trainer, model_of, adapter_of):
    trainer.job["model"] = model_of("qwen3_vl")
    image = {"file": write_image(trainer.folder / "a.ppm", 24, 24), "width": 24, "height": 16}
    trainer.samples = search_samples(trees=1, images=[image])
    assert_adapted_parity(trainer, adapter_of("qwen3_vl"))

    expected = trainer.probe()
    for sample in trainer.samples:
        sample["tokens"].insert(sample["tokens"].index(IMAGE), IMAGE)
        sample["spans"] = [[end + 1 for end in sample["spans"][0]]]
    assert 'makes 6 tokens, but "tokens" holds 2' in trainer.refusal()
    for sample in trainer.samples:
        at = sample["tokens"].index(IMAGE)
        sample["tokens"][at:at] = [IMAGE] * 4
        sample["spans"] = [[end + 4 for end in sample["spans"][0]]]
    torch.testing.assert_close(trainer.probe(), expected, rtol=0, atol=0)


def test_episodes_of_several_turns_under_grpo(trainer, adapter_of):
    trainer.job["objective"] = "grpo"
    for number, sample in enumerate(trainer.samples):
        episode = number % 4
        sample |= {"group": sample["tree"], "trajectory": f"{episode}", "return": episode**2}
    assert_adapted_parity(trainer, adapter_of("llama"))


def test_reference_may_be_another_adapter(trainer, adapter_of):
    model = trainer.job["model"]
    other = write_random_adapter(trainer.folder / "warm", model, 2, r=2, target_modules=["v_proj"])
    trainer.job |= {"start": adapter_of("llama"), "reference": other}
    assert_parity(trainer, load(model, adapter_of("llama")), load(model, other))


@pytest.mark.parametrize("seed", range(3))
def test_any_prefix_tree_with_several_spans(trainer, adapter_of, seed):
    """Few distinct tokens make duplicates, prefixes, several roots and branches within spans."""
    draw = random.Random(seed)
    trainer.samples = []
    for number in range(24):
        tokens = draw.choices(range(2), k=draw.randint(5, 9))
        ends = sorted(draw.sample(range(1, len(tokens) + 1), 4))
        trainer.samples.append({"tokens": tokens, "spans": [ends[:2], ends[2:]], "number": number})
    trainer.job |= {"objective": "sft", "pack_tokens": [12, 30, 1000][seed]}
    assert_adapted_parity(trainer, adapter_of("llama"))


def test_shared_prefixes_give_the_plain_gradients(trainer, adapter_of):
    # Longer than the attention kernel's blocks.
    trainer.samples = search_samples(system_tokens=600)
    trainer.job["start"] = adapter_of("llama")
    shared, plain = trainer.probe(), trainer.probe(pack_tokens=1)
    assert max(relative_error(shared[name], plain[name]) for name in plain) < 1e-4

    inputs = [tuple(sample["tokens"][:-1]) for sample in trainer.samples]
    prefixes = {tokens[: end + 1] for tokens in inputs for end in range(len(tokens))}
    assert trainer.steps()[0]["computed_tokens"] == len(prefixes)
    assert trainer.steps(pack_tokens=1, output="plain")[0]["computed_tokens"] == sum(
        map(len, inputs)
    )


def test_two_rounds_of_updates(trainer, adapter_of):
    """The ratio is to each round's start, the KL to the initial model, and Adam goes on."""
    model, start = trainer.job["model"], adapter_of("llama")
    trainer.job |= {
        "epochs": 4,
        "warmup": 0.25,
        "learning_rate": 4e-3,
        "max_grad_norm": 0.5,
        "kl": 0.5,
    }
    shares = [0.5, 1, (1 + math.cos(math.pi / 3)) / 2, (1 + math.cos(2 * math.pi / 3)) / 2]
    policy, reference = load(model, start), load(model)
    tensors = trained_tensors(policy)
    optimiser = torch.optim.AdamW(tensors.values(), betas=(0.9, 0.95), weight_decay=0.1)

    for seed, output in enumerate(["first", "second"]):
        trainer.samples, old = search_samples(seed), load(model, start)
        steps = trainer.steps(start=start, output=output)
        for step, share in zip(steps, shares, strict=True):
            loss = backpropagate(trainer.job, trainer.samples, policy, old, reference)
            norm = torch.nn.utils.clip_grad_norm_(tensors.values(), 0.5).item()
            assert (step["loss"], step["grad_norm"]) == pytest.approx((loss, norm), rel=1e-3)
            optimiser.param_groups[0]["lr"] = 4e-3 * share
            optimiser.step()
            optimiser.zero_grad()
        assert steps[0]["clip_share"] == 0 < steps[-1]["clip_share"]
        ours = trainer.tensors(f"{output}/adapter_model.safetensors")
        assert max(relative_error(ours[name], value) for name, value in tensors.items()) < 1e-4
        start = trainer.folder / output
    assert json.loads((start / "done.json").read_text())["total_steps"] == 8


def test_missing_returns_and_tied_groups_give_no_gradient(trainer, adapter_of):
    returns = [1, 0, None] + [1, 1, 1] + [0.1 + 0.2, 0.3, 0.3] + [math.nan, 0.25, 0.5]
    for sample, value in zip(trainer.samples, returns, strict=True):
        sample["return"] = value
    (plan,) = trainer.run("check", "job.json")
    assert (plan["trained"], plan["unscored"], plan["tied"]) == (4, 2, 6)
    assert plan["tied_group_share"] == 0.5
    trainer.samples[6]["return"] = 0.3
    assert_adapted_parity(trainer, adapter_of("llama"))
