"""Whole runs: learning, stopping and resuming, logs, and several ranks."""

import json
import signal
import subprocess
import sys

import pytest
from conftest import ROOT
from random_models import search_samples
from trainer_oracle import load, predict, relative_error

READ_SCALARS = """
import json, sys
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
log = EventAccumulator(sys.argv[1]).Reload()
print(json.dumps({t: [[e.step, e.value] for e in log.Scalars(t)] for t in log.Tags()["scalars"]}))
"""


def scalars(folder):
    python = ROOT / "build/env/envs/tensorboard/bin/python"
    return json.loads(subprocess.check_output([python, "-c", READ_SCALARS, folder]))


def interrupt(trainer, how, after, **settings):
    with trainer.start(**settings) as process:
        # Unbuffered, so that the trainer waits on its small pipe and cannot finish meanwhile.
        for line in process.stdout.buffer.raw:
            if json.loads(line).get("step", 0) >= after:
                process.send_signal(how)
                break
        process.communicate(timeout=60)
    return process.returncode


def test_the_rewarded_reply_becomes_likely(trainer):
    trainer.samples = [
        {"tokens": [1, 2, 3, reply], "spans": [[3, 4]], "group": "g", "return": int(reply == 7)}
        for reply in (5, 6, 7, 8)
    ]
    trainer.run(learning_rate=3e-3, epochs=5, precision="bf16")
    before, after = (load(trainer.job["model"], a) for a in (None, trainer.folder / "out"))
    gains = [(predict(after, s)[1] - predict(before, s)[1]).item() for s in trainer.samples]
    assert gains[2] > 0.15 and max(gains[:2] + gains[3:]) < 0


@pytest.mark.parametrize("tuning, result", [("lora", "adapter_model"), ("full", "model")])
def test_a_killed_run_resumes_to_the_same_result(trainer, tuning, result):
    trainer.job |= {"tuning": tuning, "precision": "bf16", "learning_rate": 1e-3, "batch_size": 3}
    trainer.job["device"] = "cpu"  # a GPU adds in any order
    trainer.run(output="first")
    trainer.job |= {"start": "first", "epochs": 15}
    whole = trainer.steps(output="whole")

    assert interrupt(trainer, signal.SIGKILL, 2, checkpoint_seconds=0) == -signal.SIGKILL
    assert interrupt(trainer, signal.SIGTERM, 6) == 3
    assert not (trainer.folder / "out/done.json").exists()
    plan, *rest = trainer.run()
    assert plan["resumed_at"] >= 6 and all(event["event"] != "scoring" for event in rest)
    files = [trainer.folder / output / f"{result}.safetensors" for output in ("out", "whole")]
    assert files[0].read_bytes() == files[1].read_bytes()
    assert trainer.steps() == []

    logged = scalars(trainer.folder / "out/tensorboard")
    for tag in "loss", "kl", "clip_share":
        assert logged[tag] == [[4 + step["step"], pytest.approx(step[tag])] for step in whole]


def test_a_validation_result_joins_the_log(trainer):
    trainer.run("log", "validation", "4", "return", "-0.25")
    trainer.run("log", "validation", "300", "return", "0.5")
    assert scalars(trainer.folder / "validation") == {"return": [[4, -0.25], [300, 0.5]]}


def test_nothing_is_scored_twice_or_under_the_current_policy(trainer, adapter_of):
    def scored(**settings):
        events = trainer.run(pack_tokens=1, epochs=2, batch_size=9, **settings)
        return [event["policy"] for event in events if event["event"] == "scoring"]

    assert scored(output="a") == ["start"] * 3
    assert scored(output="b", start=adapter_of("llama")) == ["reference"] * 12 + ["start"] * 3


def test_a_loss_that_is_not_finite_keeps_the_last_good_checkpoint(trainer):
    trainer.job |= {"objective": "sft", "learning_rate": 1e30, "checkpoint_seconds": 0}
    for epochs in 1, 3:
        output = f"out-{epochs}"
        trainer.run(status=1, epochs=epochs, output=output)
        assert "not finite" in trainer.said and "is kept" in trainer.said
        assert not (trainer.folder / output / "adapter_model.safetensors").exists()
        assert trainer.probe(epochs=epochs, output=output)["loss"].isfinite()


def test_two_ranks_give_the_update_of_one(trainer, adapter_of):
    trainer.samples = search_samples(trees=3)[:-1]
    trainer.job |= {
        "start": adapter_of("llama"),
        "epochs": 2,
        "batch_size": 6,
        "device": "cpu",
        "learning_rate": 1e-3,
    }
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--no-python", "--nproc-per-node=2"]
    torchrun += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    one, two = trainer.steps(output="one"), trainer.steps(output="two", launcher=torchrun)
    for key in "loss", "grad_norm", "tokens":
        assert [step[key] for step in two] == pytest.approx([step[key] for step in one], rel=1e-3)
    assert two[0]["computed_tokens"] > one[0]["computed_tokens"]
    one, two = (trainer.tensors(f"{output}/adapter_model.safetensors") for output in ("one", "two"))
    assert max(relative_error(two[name], one[name]) for name in one) < 1e-5
