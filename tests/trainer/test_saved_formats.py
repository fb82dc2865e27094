"""What release 0.1 trained, which every later release must open. Never make these files anew.

`trained` is six steps of `train agent` on the tiny model, which was shown the reply REPLY.
`checkpoint` is the same job, killed after three steps. Their paths were then made relative.
"""

import json
import shutil

import pytest
import trainer_oracle as oracle
from conftest import ROOT
from safetensors.torch import load_file
from train_commands import lines_of, tokenizer_of, write_model

REPLY = "orrery" * 5


@pytest.fixture(autouse=True)
def tiny(user):
    shutil.copytree(ROOT / "tests/data/release-0.1", user.folder, dirs_exist_ok=True)
    return write_model(user.folder / "tiny")


def run_trainer(user, status=0):
    process = user.start("train checkpoint/job.json", "orrery-trainer")
    out, said = process.communicate(timeout=120)
    assert process.returncode == status, said
    return [json.loads(line) for line in out.splitlines()], said


def test_the_adapter_has_learnt_its_reply_and_llama_cpp_runs_it(user, tiny):
    _, sample = lines_of(user.folder / "checkpoint/samples.jsonl")
    assert tokenizer_of().decode(sample["tokens"][sample["spans"][0][0] :]).startswith(REPLY)
    plain, trained = (oracle.load(user.folder / "tiny", a) for a in (None, user.folder / "trained"))
    assert oracle.predict(trained, sample)[1].mean() > oracle.predict(plain, sample)[1].mean() + 1

    spec = {"model": "trained:F32", "max_output_tokens": 24}
    out, _ = user.start([json.dumps(spec)], "drive-local").communicate('[{"text": "Hi"}]\n', 120)
    reply = json.loads(out.splitlines()[1])[0]["text"]
    assert tiny.regret("Hi", reply) > 0.2
    merged = trained.merge_and_unload().state_dict()
    tiny.tensors = {name: values.cpu().numpy() for name, values in merged.items()}
    assert tiny.regret("Hi", reply) < 0.02


def test_the_checkpoint_resumes_to_that_adapter(user):
    (plan, *_), _ = run_trainer(user)
    assert (plan["resumed_at"], plan["steps"]) == (3, 6)
    resumed, whole = (
        load_file(user.folder / folder / "adapter_model.safetensors")
        for folder in ("checkpoint/adapter", "trained")
    )
    assert max(oracle.relative_error(resumed[name], whole[name]) for name in whole) < 0.01


def test_a_later_version_is_refused(user, vllm):
    def raise_version(file, key):
        path = user.folder / file
        path.write_bytes(path.read_bytes().replace(b'"%b":1' % key, b'"%b":2' % key))

    train = "train agent forged --model lead --out trained"
    assert "whose settings were others" in user.refusal(train)
    raise_version("trained/training.json", b"format")
    assert "training.json was written by a later Orrery" in user.refusal(train)
    raise_version("checkpoint/samples.jsonl", b"version")
    assert "not version 2" in run_trainer(user, status=2)[1]
