"""What release 0.1 saved, which every later release must open. Never make these files anew.

The mocks behind them were those of `team`, and the right option was always B:

    store      ask: alpha said 1.1 eV. eval: `busy_team`, on 2 questions. search: on 1 question,
               where alpha said B and the others C
    router     gamma was always right; alpha and beta said C to every third question
    recording  the same three experts, on 3 questions
    forged     2 tasks from `SCENES`
"""

import base64
import io
import json
import math
import re
import shutil

import pytest
from conftest import ROOT
from PIL import Image
from team import CALL_USD


@pytest.fixture(autouse=True)
def release(shell):
    shutil.copytree(ROOT / "tests/data/release-0.1", shell.folder, dirs_exist_ok=True)


def exported(shell, command, store, *flags):
    runs = shell.run("runs", "list", "--store", store, "--json").json
    (run,) = [run["run"] for run in runs if run["command"] == command]
    shell.run("runs", "show", run, "--store", store)
    return shell.run("runs", "export", run, "--store", store, *flags).out


@pytest.mark.parametrize("store", ["store", "merged"])
def test_the_store_gives_back_every_run(shell, store):
    def lines(command, *flags):
        return [json.loads(line) for line in exported(shell, command, store, *flags).splitlines()]

    if store == "merged":
        shell.run("runs", "merge", "store", "--store", store)

    (asked,) = lines("ask")
    assert asked["question"]["text"] == "What is the band gap of silicon?"
    assert (asked["answer"], asked["cost_usd"]) == ("1.1 eV", pytest.approx(CALL_USD))

    episodes = lines("eval")
    assert [(e["answer"], e["outcome"]) for e in episodes] == [("C", "wrong"), ("B", "correct")]
    weighed = [episode["steps"][1]["result"]["value"]["molar_mass"] for episode in episodes]
    assert weighed == pytest.approx([12.011 * carbons + 4 * 1.008 for carbons in (1, 2)])
    page = exported(shell, "eval", store, "--format", "html")
    figures = re.findall(r"data:image/png;base64,([\w+/=]+)", page)
    pixels = {Image.open(io.BytesIO(base64.b64decode(f))).getpixel((0, 0)) for f in figures}
    assert pixels == {(0, 0, 0), (1, 0, 0)}

    samples = lines("search")
    assert all("Q0: which?" in json.dumps(sample["request"]) for sample in samples)
    taken = [(sample["actions"][0], sample["return"]) for sample in samples]
    assert {(a["answer"], value) for a, value in taken if "model" not in a} == {("B", 1), ("C", 0)}
    assert all((a["answer"] == "B") == (a["model"] == "alpha") for a, _ in taken if "model" in a)


def test_the_store_takes_new_runs(team):
    answer = team.ask("--store", "store", question="And that of germanium?").json
    assert answer["spent_usd"] == pytest.approx(CALL_USD)
    assert len(team.shell.run("runs", "list", "--store", "store", "--json").json) == 4


def test_the_router_knows_its_best_expert(team):
    team.dataset(3)
    team.replies = {"gamma": "Answer: B", "*": "Answer: C"}
    assert team.eval("--policy", "router.json", method="router").json["correct"] == 3


def test_the_recording_replays(shell):
    profile = shell.run("profile", "recording", "--recorded", "recording", "--json").json
    accuracies = {expert["name"]: expert["accuracy"] for expert in profile["experts"]}
    assert accuracies == {"recorded/alpha": 2 / 3, "recorded/beta": 2 / 3, "recorded/gamma": 1}
    assert profile["cost_usd"] == pytest.approx(9 * CALL_USD)


def test_the_forged_set_replays_and_is_a_dataset(team):
    def lap(seen):
        radius, speed = re.search(r"radius (\d+) m at (\d+) m/s", seen.text).groups()
        return rf"\boxed{{{2 * math.pi * int(radius) / int(speed)} s}}"

    assert team.shell.run("forge", "verify", "forged", "--json").json["verified"] == 2
    team.replies["alpha"] = lap
    assert team.eval("--expert", "alpha", dataset="forged/tasks.jsonl").json["correct"] == 2


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("recording/format.json", "profile recording --recorded recording"),
        ("forged/traces.jsonl", "forge verify forged"),
        ("forged/traces.jsonl", "train agent forged --model any --out out"),
    ],
)
def test_a_later_version_is_refused(shell, file, command):
    shell.write(file, (shell.folder / file).read_text().replace('"version":1', '"version":2'))
    said = shell.run(*command.split(), status=2).err
    assert "written by a later Orrery" in said and file.split("/")[0] in said
