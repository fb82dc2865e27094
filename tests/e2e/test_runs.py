"""Profiles, recordings, and what `orrery runs` does with stored runs."""

import csv
import io
import itertools
import json
import math
import random

import pytest
from mocks import Answer, Error, Tokens
from PIL import Image
from team import CALL_USD, by_turn, delegate, number_of, submit

EXPERTS = ("alpha", "beta", "gamma")
QUESTIONS = 40


@pytest.fixture
def solved(team):
    """The questions that each expert of `team` gets right."""
    draw = random.Random(7)
    right = {name: set(draw.sample(range(QUESTIONS), 14 + 4 * i)) for i, name in enumerate(EXPERTS)}
    team.dataset(QUESTIONS, discipline=lambda i: "physics" if i % 2 else "chemistry")
    team.replies["*"] = lambda seen: (
        f"Answer: {'B' if number_of(seen) in right[seen.model] else 'C'}"
    )
    return right


def profile(team, *args):
    return team.shell.run("profile", "data.jsonl", "--json", *args).json


def test_a_profile_gives_strengths_overlap_and_oracle(team, solved):
    result = profile(team)
    for expert in result["experts"]:
        right = solved[expert["name"]]
        assert expert["accuracy"] == len(right) / QUESTIONS
        assert expert["cost_usd"] == pytest.approx(QUESTIONS * CALL_USD)
        assert expert["by_discipline"]["physics"]["accuracy"] == sum(i % 2 for i in right) / 20
    assert len(result["overlap"]) == 3
    for pair in result["overlap"]:
        assert pair["both_right"] == len(solved[pair["a"]] & solved[pair["b"]]) / QUESTIONS
    assert len(result["oracle"]) == 3
    for size, entry in enumerate(result["oracle"], 1):
        pools = itertools.combinations(solved.values(), size)
        coverages = [len(set().union(*pool)) / QUESTIONS for pool in pools]
        assert entry["coverage"] == max(coverages)
        assert entry["mean_coverage"] == pytest.approx(sum(coverages) / len(coverages))


def test_baselines_after_a_profile_are_free(team, solved):
    profile(team)
    result = team.eval("--expert", "beta").json
    assert (result["correct"], result["spent_usd"]) == (len(solved["beta"]), 0)
    assert result["cost_usd"] == pytest.approx(QUESTIONS * CALL_USD)


def test_the_gate_keeps_what_some_expert_solves(team, solved):
    run = profile(team)["run"]
    result = team.eval("--gate", run, method="vote").json
    assert result["questions"] == len(set().union(*solved.values())) < QUESTIONS
    assert result["gated_by"]["dropped"] == QUESTIONS - result["questions"]
    assert team.eval("--gate", "last", method="vote").json["run"] == result["run"]
    team.dataset(QUESTIONS, question="Another question with the same id")
    assert "none of these questions" in team.eval("--gate", run, status=2).err


def test_an_exported_profile_replays_with_no_model(team, solved):
    figure = io.BytesIO()
    Image.new("RGB", (9, 9), "red").save(figure, "PNG")
    team.shell.write("f.png", figure.getvalue())
    team.dataset(QUESTIONS, images=lambda i: [] if i else ["f.png"], discipline="physics")
    team.replies["gamma"] = Answer("Answer: B", finish="truncated", tokens=Tokens(50, 900))
    live = profile(team)
    team.shell.run("runs", "export", live["run"], "--format", "recorded", "--out", "kept/")
    team.mock.seen.clear()
    replayed = team.shell.run("profile", "kept", "--recorded", "kept", "--json").json
    assert (replayed["spent_usd"], team.seen()) == (0, [])
    for key in ("correct", "cost_usd", "data_hash"):
        assert replayed[key] == live[key]
    assert [e["outcomes"] for e in replayed["experts"]] == [e["outcomes"] for e in live["experts"]]
    assert "exists" in team.shell.run("runs", "export", "last", "--out", "kept", status=2).err


@pytest.fixture
def recording(team):
    team.dataset(2, name="taped/test.jsonl")
    team.shell.write("taped/prices.json", '{"old": {"input": 2, "output": 4}}')
    reply = {"id": "q0", "model": "old", "response": "The answer is (B).", "reference_choice": "A"}
    tokens = {"input_tokens": 1000, "output_tokens": 500}
    return team.shell.write("taped/responses.jsonl", json.dumps(reply | tokens) + "\n")


def test_recorded_replies_cost_what_they_did_and_spend_nothing(team, recording):
    result = team.eval("--recorded", "taped", "--budget", 0, dataset="taped", status=3).json
    assert (result["correct"], result["outcomes"]["failed"]) == (1, 1)
    assert (result["cost_usd"], result["spent_usd"]) == (0.004, 0)


def test_an_orchestrator_can_lead_recorded_experts(team, recording):
    team.replies["lead"] = by_turn(delegate("recorded/old"), submit("B"))
    arguments = ("--recorded", "taped", "--limit", 1)
    assert team.eval(*arguments, dataset="taped", method="orchestrator").json["correct"] == 1
    assert "Answer: B" in team.seen("lead")[1].text


def test_a_faulty_recording_is_refused(team, recording):
    arguments = ("--recorded", "taped")
    assert "single reply" in team.eval(*arguments, dataset="taped", method="debate", status=2).err
    recording.write_text(recording.read_text() * 2)
    assert "line 2" in team.eval(*arguments, dataset="taped", status=2).err


def test_runs_are_compared_in_pairs(team, solved):
    runs = [team.eval("--expert", name).json["run"] for name in ("alpha", "gamma")]
    (result,) = team.shell.run("runs", "compare", *runs, "--json").json["comparisons"]
    gains, losses = len(solved["gamma"] - solved["alpha"]), len(solved["alpha"] - solved["gamma"])
    tail = sum(math.comb(gains + losses, k) for k in range(min(gains, losses) + 1))
    assert (result["gains"], result["losses"]) == (gains, losses)
    assert result["difference"] == (gains - losses) / QUESTIONS
    assert result["p_value"] == pytest.approx(2 * tail / 2 ** (gains + losses))
    b, c, n = gains + 0.5, losses + 0.5, QUESTIONS + 2  # Agresti and Min (2005)
    half = 1.959964 * math.sqrt(b + c - (b - c) ** 2 / n) / n
    assert result["difference_interval"] == pytest.approx([(b - c) / n - half, (b - c) / n + half])
    listed = team.shell.run("runs", "list", "--json").json
    assert [run["run"] for run in listed] == runs[::-1]


def test_regrading_is_free_and_keeps_the_original(team):
    data = team.dataset(1, options=[], answer="100")
    team.replies["alpha"] = r"\boxed{103}"
    original = team.eval("--expert", "alpha").json
    data.unlink()
    strict = team.shell.run("runs", "regrade", "last", "--tolerance", 0.01, "--json").json
    assert (strict["correct"], strict["cost_usd"]) == (0, original["cost_usd"])
    assert team.shell.run("runs", "show", original["run"], "--json").json["correct"] == 1
    assert len(team.seen()) == 1


def test_regrading_a_failed_run_spares_a_finished_one(team):
    team.dataset(2)
    team.replies["alpha"] = Error(400, "no")
    failed = team.eval("--expert", "alpha", status=3).json["run"]
    team.replies["alpha"] = "Answer: B"
    team.eval("--expert", "alpha", "--tolerance", 0.01)
    team.shell.run("runs", "regrade", failed, "--tolerance", 0.01)
    assert team.shell.run("runs", "show", "last", "--json").json["correct"] == 2
    team.eval("--expert", "alpha")
    assert team.shell.run("runs", "show", "last", "--json").json["run"] == failed


def test_a_run_records_its_settings_prompts_and_data(team, solved):
    team.eval("--expert", "alpha", "--seed", 3)
    settings = team.shell.run("runs", "show", "last", "--json").json["settings"]
    assert settings["seed"] == 3 and len(settings["dataset"]["hash"]) == 64
    assert settings["prompts"]["expert.solver_rules"] == team.seen()[0].system
    assert "Q5:" in team.shell.run("runs", "show", "last", "--question", "q5").out


def test_exported_text_stays_text(team):
    team.dataset(
        2,
        options=[],
        answer="-3",
        id=lambda i: f'=HYPERLINK("{i}"),x',
        discipline=lambda i: ["a|b", "<script>"][i],
    )
    team.replies["alpha"] = r"\boxed{-3}"
    team.eval("--expert", "alpha")
    team.shell.run("runs", "export", "last", "--out", "run.csv")
    with open(team.shell.folder / "run.csv", newline="") as file:
        first = next(csv.DictReader(file))
    assert (first["id"], first["answer"]) == ('\'=HYPERLINK("0"),x', "-3")
    markdown = team.shell.run("runs", "export", "last", "--format", "markdown").out
    assert r"| a\|b |" in markdown and r"\<script\>" in markdown


def test_an_export_never_replaces_the_runs_dataset(team):
    team.dataset(1)
    team.eval()
    said = team.shell.run("runs", "export", "last", "--out", "data.jsonl", status=2).err
    assert "replace the dataset" in said
