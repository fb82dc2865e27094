"""`orrery curve`."""

import json
from xml.etree import ElementTree

import pytest
from simulated_pool import TWO_AND_A_SAGE, Pool, mean_cost, skilled
from team import CALL_USD


def test_each_point_is_what_eval_measures(shell):
    pool = Pool(shell, TWO_AND_A_SAGE, train=200, test=100)
    curve = pool.run("curve", "pool", "--out", "out", "--json").json
    assert curve == json.loads((shell.folder / "out/curve.json").read_text())
    assert (curve["training_questions"], curve["questions"]) == (200, 100)
    points = {point["method"]: point for point in curve["points"]}
    assert set(points) == {"router", "one-shot", "single", "vote", "cascade", "oracle"}
    sage = pool.accuracy(lambda _, said: said["sage"])
    anyone = pool.accuracy(lambda q, said: max(said.values(), key=lambda r: r[-1] == q["answer"]))
    assert points.pop("oracle")["accuracy"] == pytest.approx(anyone)
    for method, point in points.items():
        if "experts" in point:
            experts = [f"--expert={name}" for name in point["experts"]]
            report = pool.run("eval", "pool", "--method", method, *experts, "--json").json
        else:
            calls = 1 if method == "one-shot" else 24
            pool.train("--max-cost", point["max_cost_usd"], "--max-calls", calls)
            report = pool.eval().json
        assert point["accuracy"] == pytest.approx(report["accuracy"])
        assert point["mean_cost_usd"] == pytest.approx(mean_cost(report))
        assert point["gain"] == pytest.approx(report["accuracy"] - sage)


@pytest.mark.parametrize("price", [0, 0.002])
def test_names_stay_text_and_free_experts_have_a_place(shell, price):
    name = '<b x="1">&|'
    pool = Pool(shell, {name: (0, skilled(0.6)), "other": (price, skilled(0.8))}, 150, 0)
    result = pool.run("curve", "pool", "--out", "out", "--json")
    assert "a third of the questions are held out" in result.err
    assert result.json["training_questions"] + result.json["questions"] == 150
    picture = (shell.folder / "out/curve.svg").read_text()
    words = [element.text for element in ElementTree.fromstring(picture).iter()]
    assert name in words and "free" in words
    assert "nan" not in picture and "inf" not in picture
    assert '\\<b x="1"\\>\\&\\|' in (shell.folder / "out/curve.md").read_text()


def test_a_missing_reply_is_no_wrong_answer(shell):
    def absent(question, rng, _):
        return None if rng.random() < 0.3 else f"Answer: {question['answer']}"

    experts = {"a": (1e-4, skilled(0.8)), "b": (1e-4, skilled(0.8)), "sage": (0.001, absent)}
    pool = Pool(shell, experts, train=60, test=40)
    flags = ("--out", "out", "--json", "--budget", 0, "--concurrency", 2)
    curve = pool.run("curve", "pool", *flags).json
    pool.test = [q for q in pool.test if pool.replies[q["id"]]["sage"]]
    assert (curve["questions"], curve["left_out"]) == (len(pool.test), 40 - len(pool.test))
    accuracy = {point["label"]: point["accuracy"] for point in curve["points"]}
    assert curve["best_expert"] == "sage" and accuracy["sage"] == 1
    majority = pool.accuracy(lambda _, said: said["a" if said["a"] == said["b"] else "sage"])
    assert accuracy["vote of all"] == pytest.approx(majority)
    assert "Left out" in (shell.folder / "out/curve.md").read_text()


def test_one_budget_covers_both_splits(team):
    Pool(team.shell, TWO_AND_A_SAGE, train=10, test=10)
    team.configure(alpha="max_output_tokens = 20")
    team.replies["*"] = "Answer: B"
    flags = ("--recorded=pool", "--expert=sage", "--expert=alpha", "--out=out")
    team.shell.run("curve", "pool", *flags, "--budget", 15 * CALL_USD, status=3)
    assert 0 < len(team.answered) <= 15
    team.shell.run("curve", "pool", *flags)
    assert len(team.answered) == 20


def test_it_needs_a_recording_and_enough_questions(shell):
    pool = Pool(shell, TWO_AND_A_SAGE, train=1, test=0)
    assert "--recorded" in shell.run("curve", "pool", "--out", "out", status=2).err
    assert "too few questions" in pool.run("curve", "pool", "--out", "out", status=2).err
