"""What is refused before training, and what is not."""

import json
import random
import shutil

import pytest
import torch
from random_models import search_samples, write_image
from safetensors.torch import save_file
from trainer_oracle import DEVICE, write_random_adapter, write_samples

MEMORY = "GPU memory" if DEVICE == "cuda" else "memory"


@pytest.fixture
def model(trainer):
    """A copy to damage."""
    trainer.job["model"] = shutil.copytree(trainer.job["model"], trainer.folder / "model")
    return trainer.job["model"]


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"model_type": "mamba"}, '"model_type" must be llama or qwen2'),
        ({"rope_parameters": {"rope_type": "longrope"}}, "longrope"),
        ({"use_sliding_window": True}, "sliding-window"),
        ({"quantization_config": {"bits": 4}}, "quantised"),
        ({"num_key_value_heads": 4}, "heads do not fit"),
        ({"intermediate_size": 64}, "gate_proj.weight has the shape [80, 48]"),
        ({"num_hidden_layers": 4}, "lacks the tensor model.layers.3."),
        ({"hidden_size": 2**20, "intermediate_size": 2**20}, f"GB of {MEMORY}, but"),
    ],
)
def test_unsupported_model(trainer, model, change, cause):
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps(config | change))
    assert cause in trainer.refusal()


def test_damaged_weights(trainer, model):
    file = model / "model.safetensors"
    whole, tensors = file.read_bytes(), {k: v.clone() for k, v in trainer.tensors(file).items()}
    for length in 4, 100, len(whole) - 1:
        file.write_bytes(whole[:length])
        assert "model.safetensors is damaged" in trainer.refusal()
    tensors["model.norm.weight"][3] = torch.nan
    save_file(tensors, file)
    assert "model.norm.weight holds values that are not finite" in trainer.refusal()


def test_damaged_checkpoint(trainer):
    trainer.run()
    file = trainer.folder / "out/state.safetensors"
    damaged = bytearray(file.read_bytes())
    damaged[-4000] ^= 1
    file.write_bytes(damaged)
    assert "do not match their checksum" in trainer.refusal()
    assert "do not match their checksum" in trainer.refusal(start="out", output="next", kl=0)
    file.write_bytes(damaged.replace(b'"version":"1"', b'"version":"2"'))
    assert "written by a later Orrery" in trainer.refusal()


def test_two_trainers_never_share_a_folder(trainer):
    with trainer.start(epochs=100) as first:
        assert any('"step"' in line for line in first.stdout)
        try:
            assert "another trainer is writing" in trainer.refusal(epochs=100)
        finally:
            first.kill()


def test_other_work_is_never_overwritten(trainer, model):
    assert "already holds a model" in trainer.refusal(output=model, tuning="full")
    trainer.run()
    assert '"output" is also the start' in trainer.refusal(start="out")
    assert "other settings or samples" in trainer.refusal(learning_rate=1)
    trainer.samples.pop()
    assert "other settings or samples" in trainer.refusal()


@pytest.mark.parametrize(
    "settings, cause",
    [
        ({"learning_rte": 1}, 'no setting "learning_rte"'),
        ({"epochs": 1.5}, '"epochs" must be a whole number'),
        ({"objective": "ppo"}, "reinforce++ or grpo or sft"),
        ({"samples": "absent"}, "absent: No such file"),
        ({"max_tokens": 5}, "12 are too long"),
    ],
)
def test_bad_job(trainer, settings, cause):
    assert cause in trainer.refusal(**settings)


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"tokens": [1, 96]}, "from 0 to 95, but holds 96"),
        ({"spans": [[0, 2]]}, "the span [0,2]"),
        ({"spans": [[5, 9], [8, 10]]}, "the span [8,10]"),
        ({"spans": [[5, 900]]}, "the span [5,900]"),
        ({"spans": []}, "nothing to train on"),
        ({"return": "high"}, '"return" must be a number'),
        ({"group": None}, '"group" must be a string'),
        ({"images": ["a.ppm"]}, "cannot see images"),
    ],
)
def test_bad_sample(trainer, change, cause):
    trainer.samples[1] |= change
    assert cause in trainer.refusal() and "samples.jsonl, line 3" in trainer.said


def test_bad_image(trainer, model_of):
    trainer.job["model"] = model_of("qwen3_vl")
    trainer.samples = search_samples(images=[write_image(trainer.folder / "a.png", 8, 8)])
    assert "a.png is not a whole binary PPM" in trainer.refusal()
    trainer.samples[0]["images"] = []
    assert "must hold 0 images" in trainer.refusal()


def test_samples_of_another_tokenizer(trainer, model_of):
    assert "another tokenizer" in trainer.refusal(model=model_of("qwen2"))


def test_samples_without_signal(trainer):
    for sample in trainer.samples:
        sample["return"] = 1
    (plan,) = trainer.run(status=2)
    assert (plan["trained"], plan["tied_group_share"]) == (0, 1)
    assert "nothing to learn from" in trainer.said and not (trainer.folder / "out").exists()


def test_long_samples_are_counted_and_left_out(trainer):
    limit = sorted(len(sample["tokens"]) for sample in trainer.samples)[8]
    kept = [sample["tokens"] for sample in trainer.samples if len(sample["tokens"]) <= limit]
    plan, step, _ = trainer.run(max_tokens=limit)
    assert plan["too_long"] == 12 - len(kept) > 0
    assert f"left out {plan['too_long']} samples" in trainer.said
    assert step["tokens"] == sum(len(tokens) - 1 for tokens in kept)


def test_adapter_that_is_more_than_lora(trainer):
    model = trainer.job["model"]
    dora = write_random_adapter(trainer.folder / "dora", model, 0, use_dora=True)
    assert "only plain LoRA" in trainer.refusal(start=dora)
    head = write_random_adapter(trainer.folder / "head", model, 0, modules_to_save=["model.norm"])
    assert "model.norm.weight is not LoRA" in trainer.refusal(start=head)


def test_any_json_spelling_gives_the_same_result(trainer):
    expected, draw = trainer.probe(), random.Random(0)
    file, letters = trainer.folder / "samples.jsonl", 'a"\\/\b\f\n\r\té€😀'
    names = {s["group"]: s["group"] + "".join(draw.sample(letters, 12)) for s in trainer.samples}
    write_samples(file, trainer.job["model"], [])
    lines = [file.read_text().strip(), ""]
    for number, sample in enumerate(trainer.samples):
        spelled = sample | {"group": names[sample["group"]], "note": {"a": [None, True, -1e-9, {}]}}
        separators = draw.choice([(",", ":"), (" ,\t", " : ")])
        lines.append(json.dumps(spelled, ensure_ascii=number % 2, separators=separators))
    trainer.samples = None
    file.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    probed = trainer.probe()
    assert all(probed[name].equal(expected[name]) for name in expected if "logits" not in name)

    for _ in range(4):
        file.write_text(f"{lines[0]}\n{lines[3][: draw.randrange(1, len(lines[3]))]}")
        assert "line 2: not valid JSON" in trainer.refusal()
