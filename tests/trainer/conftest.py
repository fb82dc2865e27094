"""These tests run in the trainer's own environment, in one process, beside transformers.
They use a GPU if there is one."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

import pytest
import torch
from random_models import search_samples, write_model
from safetensors.torch import load_file
from train_commands import User, Vllm
from trainer_oracle import DEVICE, write_random_adapter, write_samples

ROOT = Path(__file__).parents[2]
torch.set_num_threads(1)
pytest.register_assert_rewrite("interruptions")


class Trainer:
    """Runs jobs in a folder. `job` and `samples` are those of the next command."""

    program = Path(os.environ.get("ORRERY_BIN", ROOT / "build/release/bin")) / "orrery-trainer"

    def __init__(self, folder, model):
        self.folder = folder
        self.samples = search_samples()
        self.job = {"model": model, "samples": "samples.jsonl", "output": "out"}
        self.job |= {"objective": "reinforce++", "precision": "fp32", "device": DEVICE}

    def start(self, *arguments, launcher=(), **settings):
        if self.samples is not None:
            write_samples(self.folder / "samples.jsonl", self.job["model"], self.samples)
        (self.folder / "job.json").write_text(json.dumps(self.job | settings, default=str))
        return subprocess.Popen(
            [*launcher, self.program, *(arguments or ("train", "job.json"))],
            cwd=self.folder,
            env=os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            pipesize=4096,
        )

    def run(self, *arguments, status=0, **settings):
        """The progress lines. Standard error is left in `said`."""
        process = self.start(*arguments, **settings)
        try:
            out, self.said = process.communicate(timeout=120)
        finally:
            process.kill()
        assert process.returncode == status, self.said
        return [json.loads(line) for line in out.splitlines()]

    def steps(self, **settings):
        return [event for event in self.run(**settings) if event["event"] == "step"]

    def probe(self, **settings):
        self.run("probe", "job.json", "probe.safetensors", **settings)
        return self.tensors("probe.safetensors")

    def refusal(self, **settings):
        events = self.run(status=2, **settings)
        assert all(event["event"] == "plan" for event in events)
        return self.said

    def tensors(self, file):
        return load_file(self.folder / file)


@pytest.fixture(scope="session")
def model_of(tmp_path_factory):
    return cache(lambda family: write_model(tmp_path_factory.mktemp(family), family))


@pytest.fixture(scope="session")
def adapter_of(tmp_path_factory, model_of):
    @cache
    def adapter(family):
        return write_random_adapter(tmp_path_factory.mktemp("adapter"), model_of(family), 1, 0.1)

    return adapter


@pytest.fixture
def trainer(tmp_path, model_of):
    return Trainer(tmp_path, model_of("llama"))


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


@pytest.fixture
def vllm(user):
    with Vllm() as server:
        server.configure(user)
        yield server
        assert not server.refused
