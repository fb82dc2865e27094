"""`orrery train`, killed at random moments and on a disk that fills."""

import pytest
from interruptions import KILLS, Job, Trial, read_report
from train_commands import write_model

TRAIN = "--out out/model --store store --json --batch-size 2 --epochs 2 --lora-rank 2"
TRAIN += " --trainer precision=fp32 --trainer checkpoint_seconds=0 --trainer device=cpu"
OUTPUTS = r".*(adapter_model\.safetensors|\.gguf|samples\.jsonl|\.toml)"


def without_steps(process):
    """The log may lack a step that the trainer took just before the kill."""
    report, said = read_report(process)
    return report and report | {"rounds": [r | {"steps": None} for r in report["rounds"]]}, said


def orchestrator(user, vllm):
    user.write_questions(4)
    command = (
        "train orchestrator data.jsonl --model lead --prompts compact --no-tools --max-steps 2"
    )
    command += " --warm-up 1 --rounds 1 --questions 1 --validation 1 --budget 1000 --concurrency 1"

    def billed():
        return round(vllm.billed_usd / vllm.CALL_USD)

    words = f"{command} {TRAIN}".split()
    return Job(words, drive=without_steps, outputs=OUTPUTS, in_flight=4, billed=billed)


def agent(user, _):
    turns = [{"role": "user", "content": "Say it."}, {"role": "assistant", "content": "orrery"}]
    user.write_lines("traces.jsonl", [{"messages": turns}] * 4)
    words = f"train agent traces.jsonl --model lead {TRAIN}".split()
    return Job(words, drive=without_steps, outputs=OUTPUTS)


# The loop takes long, so its disks are filled only in a long campaign.
@pytest.mark.parametrize(
    ("prepare", "places"), [(orchestrator, "store out" if KILLS > 2 else ""), (agent, "out")]
)
def test_training_resumes_to_the_same_adapter_after_kills_and_full_disks(
    user, vllm, prepare, places
):
    write_model(user.folder / "tiny")
    trial = Trial(user, prepare(user, vllm))
    vllm.can_read = lambda path: (trial.seen_at / path.relative_to(user.folder)).exists()
    trial.kill()
    for place in places.split():
        trial.fill(place)
