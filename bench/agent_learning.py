"""What `orrery train agent` learns from forged traces, on program shapes that it has not seen.

    python bench/agent_learning.py WORK [--llama-server PROGRAM]

One small model is tuned twice on the same tasks: with a failed and mended call in a quarter of the
traces, and with none. All work is kept in WORK, so repeating the command resumes it.
"""

import argparse
import json
import re
from pathlib import Path

from learning import MODEL, Rows, Workplace, mean_and_error, write_rows
from processes import ROOT

# Chains of speeds, times and distances: what this model can learn in half an hour of one core.
SCENES = (
    "speeding_up braking from_rest round_a_bend turntable rolling_sphere launched_by_work"
    " mass_on_a_spring"
)
HELD_OUT = 0.3
LESSONS = "--count 380 --levels L1=70,L2=30 --seed 1"
TESTS = {"L1": 40, "L2": 20, "L3": 8}
# A level's most steps, the answer, and two to spare. A small model that is stuck uses them all.
ROUNDS = {"L1": 6, "L2": 10, "L3": 13}
RECOVERY = {"tuned": 0.25, "tuned-without-recovery": 0}
TRAINING = "--batch-size 4 --learning-rate 0.001 --lora-rank 16"
# The tools are listed by name alone, and a trace has no plan.
PROMPTS = {
    "agent": """rules = 'Solve with tools.'
text_calls = 'Call one with Action: {"tool": ..., "arguments": {...}}'
task = 'End with \\boxed{}.'""",
    "tools": "argument_guide = ''\nentry = '{{name}}'",
    "question": "unit = 'Unit: {{unit}}'",
    "forge": "opening = ''\nplan = ''\nconclusion = '\\boxed{{{answer}}}'",
}


def configuration(llama_server: str) -> str:
    models = {"untrained": MODEL} | {name: f"./{name}" for name in RECOVERY}
    return f"""prompts = "prompts"
[providers.local]
llama_server = "{llama_server}"
server_arguments = ["--threads", "1", "--parallel", "8", "--no-kv-unified"]
context_tokens = 32768
""" + "".join(
        f'[models.{name}]\nprovider = "local"\nmodel = "{model}"\n'
        "temperature = 0\nmax_output_tokens = 120\n"
        for name, model in models.items()
    )


def prepare(place: Workplace) -> None:
    (place.work / "prompts").mkdir(parents=True, exist_ok=True)
    for name, text in PROMPTS.items():
        (place.work / f"prompts/{name}.toml").write_text(text)
    tables = re.split(r"\n(?=\[)", (ROOT / "data/scenes/physics-mechanics.toml").read_text())
    chosen = [table for table in tables if table[1:].partition("]")[0] in SCENES.split()]
    (place.work / "scenes.toml").write_text("\n".join(chosen))
    forge = f"forge --scenes scenes.toml --test {HELD_OUT}"
    for name, share in RECOVERY.items():
        place.orrery(f"{forge} {LESSONS} --recovery {share} --out {name}-set")
    place.orrery(f"{forge} --count 700 --levels L1=45,L2=40,L3=15 --seed 2 --out test-set")
    lines = (place.work / "test-set/tasks.jsonl").read_text().splitlines()
    unseen = [task for task in map(json.loads, lines) if task["split"] == "test"]
    for level, count in TESTS.items():
        write_rows(
            place.work / f"{level}.jsonl", [t for t in unseen if t["level"] == level][:count]
        )


def wilson(episodes: Rows) -> str:
    right, count, z = sum(e["correct"] for e in episodes), len(episodes), 1.96
    middle, half = right + z**2 / 2, z * (right * (count - right) / count + z**2 / 4) ** 0.5
    low, high = (max(0, middle + sign * half) / (count + z**2) for sign in (-1, 1))
    return f"{right}/{count} ({low:.0%} to {high:.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--llama-server", default="")
    options = parser.parse_args()
    place = Workplace(options.work)
    place.work.mkdir(exist_ok=True)
    (place.work / "orrery.toml").write_text(configuration(options.llama_server))
    prepare(place)

    print(f"| Model | {' | '.join(TESTS)} | All | Gain over the row above |\n{'|---' * 6}|")
    above: Rows = []
    for name in "untrained", *RECOVERY:
        if name in RECOVERY:
            place.orrery(f"train agent {name}-set --model {MODEL} --out {name} {TRAINING}")
        agent = f"--method agent --text-tools --concurrency 8 --orchestrator {name}"
        levels = [place.episodes(f"eval {t}.jsonl {agent} --max-rounds {ROUNDS[t]}") for t in TESTS]
        cells, episodes = map(wilson, levels), [episode for level in levels for episode in level]
        gains = [a["correct"] - b["correct"] for a, b in zip(episodes, above, strict=False)]
        gain = mean_and_error(gains) if gains else ""
        print(f"| {name} | {' | '.join(cells)} | {wilson(episodes)} | {gain} |", flush=True)
        above = episodes


if __name__ == "__main__":
    main()
