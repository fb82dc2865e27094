"""`orrery train router` and `--method router`, on pools whose best policy is known."""

import json
import random
import re
from statistics import mean

import pytest
from mocks import Error
from simulated_pool import (
    LETTERS,
    TWO_AND_A_SAGE,
    Pool,
    asked_in,
    choice_question,
    letter,
    mean_cost,
    skilled,
)
from team import number_of


def cascade(_, said):
    return said["a"] if said["a"] == said["b"] else said["sage"]


def confidences(episodes):
    return [episode["steps"][-1]["confidence"] for episode in episodes]


@pytest.fixture
def small(shell):
    pool = Pool(shell, TWO_AND_A_SAGE, train=200, test=60)
    pool.train("--max-cost", 0.007)
    return pool


def test_it_pays_for_the_dear_expert_only_where_the_cheap_ones_differ(shell):
    pool = Pool(shell, TWO_AND_A_SAGE)
    fit = pool.train("--max-cost", 0.006).json
    assert (fit["questions"], fit["spent_usd"]) == (600, 0)
    report = pool.eval().json
    assert report["accuracy"] >= pool.accuracy(cascade) - 0.01
    assert mean_cost(report) <= 0.006
    assert fit["cross_validation"]["accuracy"] == pytest.approx(0.49 + 0.5 * 0.95, abs=0.025)
    episodes = pool.episodes()
    assert not any("dud" in asked_in(episode) for episode in episodes)
    # Two that agree are right with chance 0.7² / (0.7² + 0.3² / 9).
    agreed = [episode for episode in episodes if sorted(asked_in(episode)) == ["a", "b"]]
    assert mean(confidences(agreed)) == pytest.approx(0.98, abs=0.02)


@pytest.mark.parametrize("cap", [0.0001, 0.0003, 0.001, 0.003])
def test_the_cap_holds_on_new_questions(shell, cap):
    pool = Pool(shell, TWO_AND_A_SAGE, train=400, test=600)
    pool.train("--max-cost", cap)
    report = pool.eval().json
    assert mean_cost(report) <= cap * (1 + 1e-9)
    assert report["accuracy"] >= min(pool.accuracy(lambda _, s, n=n: s[n]) for n in "ab") - 0.01


def test_without_a_cap_it_spends_no_more_than_the_best_expert(shell):
    pool = Pool(shell, TWO_AND_A_SAGE, train=200, test=0)
    result = pool.run("train", "router", "pool", "--out", "r.json")
    assert "$10.00 per 1,000 questions, which pays for the best expert, sage" in result.out
    first = (shell.folder / "r.json").read_text()
    assert pool.train().json["max_cost_usd"] == pytest.approx(0.01)
    assert (shell.folder / "r.json").read_text() == first


@pytest.mark.parametrize(
    "sure, unsure",
    [("It follows.", "It seems likely; perhaps."), ("Confidence: 95%", "Confidence: 0.4")],
)
def test_it_checks_the_replies_that_sound_unsure(shell, sure, unsure):
    def candid(question, rng, _):
        words, accuracy = (sure, 0.97) if rng.random() < 0.7 else (unsure, 0.2)
        return f"{words}\nAnswer: {letter(question, rng, accuracy)}"

    pool = Pool(shell, {"candid": (0.0001, candid), "sage": (0.01, skilled(0.95))})
    pool.train("--max-cost", 0.004)
    best = pool.accuracy(lambda _, said: said["sage" if unsure in said["candid"] else "candid"])
    assert pool.eval().json["accuracy"] >= best - 0.01


def test_experts_that_copy_each_other_count_as_one(shell):
    copy = (0, lambda _question, _rng, said: said["a"])
    experts = {"a": (0, skilled(0.6)), "b": copy, "c": copy, "own": (0, skilled(0.8))}
    pool = Pool(shell, experts)
    pool.train()
    assert pool.eval().json["accuracy"] >= pool.accuracy(lambda _, said: said["own"]) - 0.01
    assert mean(confidences(pool.episodes())) == pytest.approx(0.8, abs=0.04)


def test_one_call_goes_to_the_specialist_and_any_discipline_is_answered(shell):
    def specialist(field):
        return lambda q, rng, said: skilled(0.9 if q["discipline"] == field else 0.4)(q, rng, said)

    fields = ["physics", "biology", "geology"]
    pool = Pool(
        shell,
        {field: (0.001, specialist(field)) for field in fields},
        question=lambda rng: choice_question(rng) | {"discipline": rng.choice(fields)},
    )
    pool.train("--max-calls", 1)
    pool.eval()
    assert all(asked_in(episode) == [episode["discipline"]] for episode in pool.episodes())

    options = [f"--option=option {c}" for c in LETTERS]
    ask = ("ask", "Question 700?", *options, "--id=q700", "--method=router", "--policy=r.json")
    known = pool.run(*ask, "--discipline=Biology", "--json").json
    assert asked_in(known) == ["biology"] and known["confidence"] > 0.75
    unseen = pool.run(*ask, "--discipline=music")
    # One specialist in three suits a question at random: (0.9 + 0.4 + 0.4) / 3.
    assert int(re.search(r"Confidence: (\d+)%", unseen.out)[1]) == pytest.approx(57, abs=12)


def quantity(rng):
    return {"answer": f"{rng.randint(2, 90)} T"}


def several_letters(rng):
    answer = "".join(sorted(rng.sample(LETTERS, 2)))
    return choice_question(rng) | {"answer": answer, "multiple": True}


@pytest.mark.parametrize(
    "question, respell",
    [
        (quantity, lambda answer: answer.replace(" T", "010 mT")),
        (several_letters, lambda answer: ", ".join(reversed(answer))),
    ],
)
def test_answers_agree_by_the_graders_rules(shell, question, respell):
    def expert(accuracy, spell=str):
        def reply(asked, rng, _):
            meant = asked if rng.random() < accuracy else question(rng)
            return f"\\boxed{{{spell(meant['answer'])}}}"

        return reply

    experts = {"a": (1e-4, expert(0.7)), "b": (1e-4, expert(0.7, respell))}
    pool = Pool(shell, experts | {"sage": (0.01, expert(0.95))}, 300, 200, question)
    pool.train("--max-cost", 0.0065)
    report = pool.eval().json
    assert report["accuracy"] > 0.92 and mean_cost(report) <= 0.0065


def test_serve_answers_as_eval_does(small, serve):
    small.eval("--limit", 1)
    (episode,) = small.episodes()
    question = small.test[0]
    reply = serve("--recorded=pool", "--method=router", "--policy=r.json").client.chat.completions
    answer = reply.create(
        model="orrery",
        messages=[{"role": "user", "content": question["question"]}],
        metadata={"question_id": question["id"]},
        extra_body={"options": question["options"]},
    )
    assert f"Answer: {episode['steps'][-1]['answer']}" in answer.choices[0].message.content
    assert answer.usage.cost_usd == pytest.approx(episode["cost_usd"])


def test_it_routes_round_an_expert_that_fails(small):
    small.write_replies(without=["sage"])
    report = small.eval().json
    assert report["outcomes"]["failed"] == 0 and report["accuracy"] > 0.6
    small.write_replies(without=["a", "b"])
    assert small.eval().json["outcomes"]["failed"] == 0
    small.write_replies(without=TWO_AND_A_SAGE)
    assert small.eval(status=3).json["outcomes"]["failed"] == 60


def test_missing_and_empty_replies_are_part_of_what_it_learns(shell):
    def flaky(question, rng, said):
        return rng.choice([None, "I cannot tell.", *[skilled(0.8)(question, rng, said)] * 4])

    pool = Pool(shell, {"flaky": (0.0001, flaky), "sage": (0.01, skilled(0.95))})
    assert "questions lack a reply" in pool.train("--max-cost", 0.004).err
    report = pool.eval().json
    assert report["accuracy"] == pytest.approx(0.8 * 2 / 3 + 0.95 / 3, abs=0.05)
    assert mean_cost(report) <= 0.004


def test_an_expert_is_judged_by_the_replies_that_it_gave(shell):
    def absent(question, rng, said):
        return None if rng.random() < 0.4 else skilled(0.95)(question, rng, said)

    experts = {"dud": (1e-5, skilled(0.2)), "fair": (0.001, skilled(0.75)), "sage": (0.001, absent)}
    pool = Pool(shell, experts, train=300, test=100)
    fit = pool.train("--max-calls", 1).json
    sage = next(expert for expert in fit["experts"] if expert["name"] == "sage")
    assert sage["accuracy"] == pytest.approx(0.95, abs=0.04)
    best = pool.accuracy(lambda _, said: said["sage"] or said["fair"])
    assert pool.eval().json["accuracy"] == pytest.approx(best)


def test_a_limit_is_a_seeded_sample(shell):
    def early(question, _rng, _said):
        return "Answer: " + ("A" if int(question["id"][1:]) < 100 else "B")

    experts = {"early": (0, early), "other": (0, skilled(0.7))}
    pool = Pool(shell, experts, 200, 0, lambda rng: choice_question(rng) | {"answer": "A"})

    def sample(*flags):
        fit = pool.train(*flags).json
        assert fit["experts"][0]["accuracy"] == pytest.approx(0.5, abs=0.2)
        lines = shell.run("runs", "export", fit["run"]).out.splitlines()
        return {json.loads(line)["id"] for line in lines}

    first = sample("--limit", 40)
    assert len(first) == 40 and first == sample("--limit", 40)
    assert first != sample("--limit", 40, "--seed", 1) and first < sample("--limit", 60)


def test_a_near_tie_goes_to_the_cheaper(shell):
    def twin(question, _rng, said):
        return f"Answer: {question['answer']}" if question["id"] == "q0" else said["cheap"]

    def cheap(question, rng, said):
        return skilled(0 if question["id"] == "q0" else 0.8)(question, rng, said)

    pool = Pool(shell, {"cheap": (0.001, cheap), "dear": (0.01, twin)}, train=300, test=40)
    assert pool.train().json["max_cost_usd"] == pytest.approx(0.001)
    pool.train("--max-cost", 1)
    assert mean_cost(pool.eval().json) == pytest.approx(0.001)


def test_a_cap_of_zero_never_pays_even_when_the_free_experts_fail(shell):
    free = {name: (0, skilled(0.7)) for name in "abc"}
    pool = Pool(shell, free | {"sage": (0.01, skilled(0.95))})
    pool.train("--max-cost", 0)
    report = pool.eval().json
    # Two of three are right with chance 0.784, and a third of the rest is won by luck.
    assert report["cost_usd"] == 0 and report["accuracy"] > 0.78
    pool.write_replies(without=free)
    assert pool.eval(status=3).json["cost_usd"] == 0


def test_twenty_experts_and_few_questions_make_a_small_sound_router(shell):
    experts = {f"e{i}": (0.001 + i / 1e4, skilled(0.3 + i / 100)) for i in range(19)}
    pool = Pool(shell, experts | {"star": (0.002, skilled(0.9))}, train=100, test=200)
    assert pool.train("--max-cost", 0.002).json["bytes"] < 12_000
    assert pool.eval().json["accuracy"] >= pool.accuracy(lambda _, said: said["star"]) - 0.01
    pool.train("--limit", 3)
    assert pool.eval().json["outcomes"]["no_answer"] == 0


def test_it_fits_on_what_a_search_bought(shell):
    pool = Pool(shell, TWO_AND_A_SAGE)
    search = pool.run("search", "pool", "--json").json
    fit = pool.train("--search", search["run"], "--max-cost", 0.007).json
    assert (fit["run"], fit["questions"]) == (search["run"], 600)
    report = pool.eval().json
    assert report["accuracy"] >= pool.accuracy(cascade) - 0.03 and mean_cost(report) <= 0.007
    assert mean(confidences(pool.episodes())) == pytest.approx(report["accuracy"], abs=0.04)
    assert "is not a search" in pool.train("--search", report["run"], status=2).err
    assert "none of these" in pool.train("--search", search["run"], "--split=test", status=2).err


def test_the_cap_holds_after_a_search_of_part_of_a_sorted_file(shell):
    def fading(question, rng, said):
        return skilled(0.95 if int(question["id"][1:]) % 300 < 150 else 0.5)(question, rng, said)

    experts = TWO_AND_A_SAGE | {"a": (0.0001, fading), "b": (0.0001, fading)}
    pool = Pool(shell, experts, train=300, test=300)
    search = pool.run("search", "pool", "--limit", 150, "--json").json
    for cap in (0.002, 0.004):
        assert pool.train("--search", search["run"], "--max-cost", cap).json["questions"] == 150
        assert mean_cost(pool.eval().json) <= cap


def test_live_experts_are_paid_once_and_within_the_budget(team):
    team.dataset(30)
    team.replies["*"] = lambda seen: "Answer: " + ("B" if number_of(seen) % 3 else "C")
    team.replies["gamma"] = "Answer: B"
    train = ("train", "router", "data.jsonl", "--out", "r.json", "--json")
    team.shell.run(*train, "--dry-run")
    team.shell.run(*train[:3], "--out", "nowhere/r.json", status=None)
    team.shell.run(*train, "--budget", 0, status=3)
    assert not team.seen() and not (team.shell.folder / "r.json").exists()
    assert team.shell.run(*train).json["spent_usd"] == pytest.approx(team.billed_usd)
    assert team.shell.run("profile", "data.jsonl", "--json").json["spent_usd"] == 0
    assert team.eval("--policy", "r.json", method="router").json["correct"] == 30
    assert len(team.seen()) == 90

    team.configure(gamma='model = "another"')
    refusal = team.eval("--policy", "r.json", method="router", status=2)
    assert "gamma was gamma and is now another" in refusal.err


def test_an_outage_is_not_learned(team):
    team.dataset(10)
    down = Error(500, "down", headers={"retry-after-ms": "1"})
    team.replies["*"] = "Answer: B"
    team.replies["beta"] = lambda seen: down if number_of(seen) < 5 else "Answer: B"
    result = team.shell.run("train", "router", "data.jsonl", "--out", "r.json", status=3)
    assert "calls failed on 5 of 10 questions" in result.err


def test_another_pool_is_refused_but_another_order_is_not(small, shell):
    reordered = small.eval(*(f"--expert={name}" for name in reversed(TWO_AND_A_SAGE))).json
    assert reordered["correct"] == small.eval().json["correct"]
    Pool(shell, {"a": TWO_AND_A_SAGE["a"], "new": TWO_AND_A_SAGE["b"]}, 5, 5)
    message = small.eval(status=2).err
    assert "does not know recorded/new" in message and "sage is missing" in message
    assert "--policy" in small.run("eval", "pool", "--method=router", status=2).err
    assert "--method router" in small.run("eval", "pool", "--policy=r.json", status=2).err


def test_what_cannot_be_fitted_is_refused_with_the_reason(shell):
    pool = Pool(shell, TWO_AND_A_SAGE, train=50, test=0)
    for cap in (0, 0.00005):
        message = pool.train("--max-cost", cap, status=2).err
        assert "no router can keep to" in message
    assert "from 2 to 24 experts" in pool.train("--expert=a", status=2).err
    assert not (shell.folder / "r.json").exists()
    pool.train("--max-cost", message.split()[-1])
    pool.write_replies(without=["dud"])
    assert "dud has no reply" in pool.train(status=2).err
    mute = Pool(shell, {name: (0, lambda *_: "No idea.") for name in "ab"}, train=20, test=0)
    assert "no expert has a right answer" in mute.train(status=2).err


def test_a_damaged_or_newer_file_is_refused(small, shell):
    text = (shell.folder / "r.json").read_text()
    router = json.loads(text)
    for content, reason in [
        (text[:-50], "damaged"),
        ("[]", "not a router"),
        (json.dumps(router | {"version": 2}), "later Orrery"),
        (json.dumps(router | {"stages": router["stages"][:1]}), "/stages lacks"),
        (json.dumps(router | {"belief": [1]}), "/belief must have 14"),
    ]:
        shell.write("r.json", content)
        assert reason in small.eval(status=2).err
    shell.write("r.json", "\ufeff" + json.dumps(router, indent=1).replace("\n", "\r\n"))
    small.eval()

    rng = random.Random(0)
    numbers = list(re.finditer(r"(?<=[:,\[])-?\d[\d.e-]*", text))
    for spot in rng.sample(numbers, 25):
        junk = rng.choice(["null", "-1", "3", "99", "1e8", "1e300", '"x"'])
        shell.write("r.json", text[: spot.start()] + junk + text[spot.end() :])
        assert small.eval("--limit", 5, status=None).status in (0, 2)
