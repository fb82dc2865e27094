"""`orrery curve`."""

import json
from xml.etree import ElementTree

import pytest
from simulated_pool import TWO_AND_A_SAGE, Pool, mean_cost, skilled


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


def test_it_needs_a_recording_and_enough_questions(shell):
    pool = Pool(shell, TWO_AND_A_SAGE, train=1, test=0)
    assert "--recorded" in shell.run("curve", "pool", "--out", "out", status=2).err
    assert "too few questions" in pool.run("curve", "pool", "--out", "out", status=2).err
