"""Methods, outcomes and grading in `orrery eval`."""

import json
import math

import pytest
from mocks import Answer, Error, Tokens
from team import CALL_USD, by_turn, delegate, number_of, submit

ALPHA = ("--expert", "alpha")
DOWN = Error(500, "down", headers={"retry-after-ms": "1"})


def boxed(answer):
    return f"I reason.\n\\boxed{{{answer}}}"


def episodes(team):
    return [json.loads(line) for line in team.shell.run("runs", "export", "last").out.splitlines()]


def test_every_question_stays_in_the_denominator(team):
    team.dataset(6)
    cut_off = Answer(finish="truncated", tokens=Tokens(output=64, reasoning=64))
    replies = [boxed("B"), boxed("A"), "I cannot tell.", cut_off, Answer(finish="blocked"), DOWN]
    team.replies["alpha"] = lambda seen: replies[number_of(seen)]
    result = team.eval(*ALPHA, status=3).json
    assert (result["questions"], result["correct"], result["accuracy"]) == (6, 1, 1 / 6)
    counted = {name for name, count in result["outcomes"].items() if count == 1}
    assert counted == {"correct", "wrong", "no_answer", "truncated", "blocked", "failed"}
    assert result["cost_usd"] == pytest.approx(4 * CALL_USD + (100 * 2 + 64 * 10) / 1e6)
    assert sum(number_of(seen) == 3 for seen in team.seen()) == 1


def test_repeating_retries_only_the_failed(team):
    team.dataset(12)
    team.replies["alpha"] = lambda seen: DOWN if number_of(seen) < 8 else boxed("B")
    first = team.eval(*ALPHA, status=3).json
    assert (first["questions"], first["outcomes"]["failed"]) == (12, 8)
    team.mock.seen.clear()
    team.replies["alpha"] = boxed("B")
    second = team.eval(*ALPHA).json
    assert sorted(map(number_of, team.seen())) == list(range(8))
    assert (second["run"], second["correct"]) == (first["run"], 12)


def test_limits_given_as_flags_do_not_make_another_run(team):
    team.dataset(9)
    team.replies["alpha"] = boxed("B")
    first = team.eval(*ALPHA, "--limit", 3, "--budget", 1).json
    second = team.eval(*ALPHA, "--limit", 5, "--concurrency", 2).json
    assert (second["run"], second["questions"], len(team.seen())) == (first["run"], 5, 5)
    assert team.eval(*ALPHA, "--limit", 2).json["cost_usd"] == pytest.approx(2 * CALL_USD)


def test_a_reordered_file_pays_for_nothing_again(team):
    path = team.dataset(4, answer=lambda i: "ABCD"[i])
    team.replies["alpha"] = boxed("A")
    team.eval(*ALPHA)
    path.write_text("\n".join(reversed(path.read_text().splitlines())))
    assert team.eval(*ALPHA).json["spent_usd"] == 0
    assert [episode["id"] for episode in episodes(team) if episode["correct"]] == ["q0"]


def test_a_wrong_key_stops_the_run_instead_of_shrinking_the_pool(team):
    team.dataset(30)
    team.replies["alpha"] = Error(401, "bad key")
    result = team.eval("--concurrency", 1, method="orchestrator", status=2)
    assert "alpha" in result.err and len(team.seen("alpha")) == 1


def test_an_outage_stops_the_run(team):
    team.dataset(400)
    team.replies["alpha"] = DOWN
    result = team.eval(*ALPHA, status=3)
    assert "in a row" in result.err and result.json["outcomes"]["unfinished"] > 250


def test_an_outage_that_is_routed_around_stops_the_run_too(team):
    team.dataset(400)
    team.replies |= {"alpha": DOWN, "lead": by_turn(delegate(), delegate("beta"), submit("B"))}
    result = team.eval("--no-tools", method="orchestrator", status=3)
    assert "in a row" in result.err and "routed around" in result.err


@pytest.mark.parametrize(
    ("method", "letters", "answer", "calls"),
    [
        ("single", "CBB", "C", 1),
        ("vote", "CBB", "B", 3),
        ("vote", "CBA", "C", 3),
        ("vote", "?BA", "B", 3),
        ("cascade", "CCB", "C", 2),
        ("cascade", "CBC", "C", 3),
        ("cascade", "CBA", "A", 3),
        ("self-consistency", "CBB", "C", 5),
    ],
)
def test_baselines_choose_as_documented(team, method, letters, answer, calls):
    team.dataset(1)
    for name, letter in zip(("alpha", "beta", "gamma"), letters, strict=True):
        team.replies[name] = "No idea." if letter == "?" else boxed(letter)
    team.eval(method=method)
    assert (episodes(team)[0]["answer"], len(team.seen())) == (answer, calls)
    assert all("D. z" in seen.text for seen in team.seen())


def test_a_vote_counts_equal_quantities_together(team):
    team.dataset(1, options=[], answer="1.3", unit="T")
    team.replies |= {"alpha": boxed("2 T"), "beta": boxed("1300 mT"), "gamma": boxed("1.3 T")}
    assert team.eval(method="vote").json["correct"] == 1


@pytest.mark.parametrize("tolerance", [0, 0.05])
def test_a_vote_submits_the_most_common_value(team, tolerance):
    team.dataset(1, options=[], answer="1915")
    team.replies |= {"alpha": boxed("1905"), "*": boxed("1915")}
    team.eval("--tolerance", tolerance, method="vote")
    assert episodes(team)[0]["answer"] == "1915"


def test_a_vote_reads_past_closing_remarks(team):
    team.dataset(1, options=[], answer="2.33", unit="eV")
    team.replies["alpha"] = "Answer: 9 eV"
    team.replies["beta"] = "The photon carries 2.33 eV. This is green light."
    team.replies["gamma"] = "We find E = 2.33 eV. That is visible."
    assert team.eval(method="vote").json["correct"] == 1


@pytest.mark.parametrize("method", ["single", "orchestrator"])
@pytest.mark.parametrize("between", [" ", "\n"])
def test_every_labelled_part_of_an_answer_counts(team, method, between):
    team.dataset(2, options=[], answer=lambda i: ["(a) 12 J (b) 30 K", "(a) 99 J (b) 30 K"][i])
    parts = rf"(a) $\boxed{{12\text{{ J}}}}${between}(b) $\boxed{{30\text{{ K}}}}$"
    team.replies |= {"alpha": parts, "lead": by_turn(delegate(), submit(final_answer=parts))}
    team.eval(*ALPHA, method=method)
    assert [episode["outcome"] for episode in episodes(team)] == ["correct", "wrong"]


def test_a_vote_with_a_failed_expert_is_retried_and_not_counted(team):
    team.dataset(1)
    team.replies |= {"*": boxed("B"), "gamma": DOWN}
    assert team.eval(method="vote", status=3).json["outcomes"]["failed"] == 1
    team.replies["gamma"] = boxed("B")
    assert team.eval(method="vote").json["spent_usd"] == pytest.approx(CALL_USD)


def test_self_consistency_can_merge(team):
    team.dataset(1)
    team.replies["alpha"] = lambda seen: boxed("B" if "<solution" in seen.text else "A")
    assert team.eval("--merge", method="self-consistency").json["correct"] == 1
    assert [seen.text.count("<solution") for seen in team.seen()] == [0] * 5 + [5]


def test_debaters_read_each_other_and_one_merges(team):
    team.dataset(1)
    team.replies["*"] = lambda seen: (
        f"{seen.model} again {boxed('B')}" if "<solution" in seen.text else boxed("A")
    )
    assert team.eval(method="debate").json["correct"] == 1
    assert [seen.text.count("<solution") for seen in team.seen()] == [0, 0, 0, 3, 3, 3, 3]
    assert "Solution 2 is your own" in team.seen("beta")[1].text
    assert "gamma again" in team.seen()[-1].text


def test_no_model_is_shown_the_gold(team):
    team.dataset(1, options=[], answer="271.828", steps=["GOLDEN STEP"])
    team.replies["lead"] = by_turn(delegate(), submit("271.8"))
    assert team.eval(method="orchestrator").json["correct"] == 1
    assert not any("271.828" in seen.text or "GOLDEN" in seen.text for seen in team.seen())


def test_epochs_are_independent_and_give_pass_at_k(team):
    team.dataset(2)
    replies = {0: [boxed(letter) for letter in "BAAA"], 1: [boxed("A")] * 4}
    team.replies["alpha"] = lambda seen: replies[number_of(seen)].pop()
    result = team.eval(*ALPHA, "--epochs", 4).json
    assert (result["questions"], result["episodes"], result["accuracy"]) == (2, 8, 1 / 8)
    for k in range(1, 5):
        expected = (1 - math.comb(3, k) / math.comb(4, k)) / 2
        assert result["pass_at_k"][str(k)] == pytest.approx(expected)


def test_the_report_has_intervals_by_source_and_discipline(team):
    team.dataset(
        263,
        id=lambda i: f"SFE/astro/{i}",
        source=lambda i: "SFE" if i < 20 else "SGI",
        discipline=lambda i: "physics" if i < 81 else "chemistry",
    )
    team.replies["alpha"] = lambda seen: boxed("B" if number_of(seen) < 81 else "A")
    result = team.eval(*ALPHA).json
    # Newcombe, Statistics in Medicine 17 (1998), 857: the score interval for 81 of 263.
    assert result["accuracy_interval"] == pytest.approx([0.2553, 0.3662], abs=1e-4)
    assert result["by_source"]["SFE"]["accuracy_interval"] == pytest.approx([0.8389, 1], abs=1e-4)
    assert result["by_discipline"]["chemistry"]["questions"] == 182
    assert "30.8% (95% interval 25.5 to 36.6%)" in team.shell.run("runs", "show", "last").out


def test_an_unreadable_gold_is_reported_and_left_out(team):
    team.dataset(3, options=[], answer=lambda i: r"\frac{3}{" if i == 1 else "3")
    team.replies["alpha"] = boxed("3")
    result = team.eval(*ALPHA)
    assert "line 2" in result.err and result.json["left_out"] == ["q1"]
    assert (result.json["questions"], result.json["accuracy"], len(team.seen())) == (2, 1, 2)


def test_a_bad_row_is_found_before_any_call(team):
    team.dataset(50, answer=lambda i: None if i == 49 else "B")
    assert "line 50" in team.eval(*ALPHA, "--limit", 1, status=2).err
    assert not team.seen()


PROSE_GOLD = "The reaction is limited by diffusion through the product layer"
PROSE = "Transport across the growing scale sets the rate"


def test_the_judge_sees_only_what_rules_cannot_settle(team):
    team.dataset(3, options=[], answer=lambda i: PROSE_GOLD if i == 0 else "3")
    team.replies["alpha"] = lambda seen: boxed([PROSE, "3", "4"][number_of(seen)])
    team.replies["judge"] = '{"reason": "the same", "correct": true}'
    plain = team.eval(*ALPHA).json
    assert (plain["correct"], plain["outcomes"]["unjudged"]) == (1, 1)
    judged = team.eval(*ALPHA, "--judge", "judge").json
    assert (judged["correct"], judged["judged"]) == (2, 1)
    assert judged["spent_usd"] == judged["judge_cost_usd"] == pytest.approx(CALL_USD)
    assert judged["cost_per_question_usd"] == pytest.approx(CALL_USD)
    assert [e["grading"].get("judged") for e in episodes(team)] == [True, None, None]
    again = team.shell.run("runs", "regrade", "last", "--tolerance", 0.01, "--json").json
    assert (again["correct"], again["judged"]) == (2, 1)


@pytest.mark.parametrize(("reply", "outcome"), [(DOWN, "failed"), ("Hmm.", "unjudged")])
def test_a_judge_that_gives_no_verdict_marks_nothing_wrong(team, reply, outcome):
    team.dataset(1, options=[], answer=PROSE_GOLD)
    team.replies |= {"alpha": boxed(PROSE), "judge": reply}
    assert team.eval(*ALPHA, "--judge", "judge", status=None).json["outcomes"][outcome] == 1


def test_equal_answers_in_a_profile_are_judged_once(team):
    team.dataset(1, options=[], answer=PROSE_GOLD)
    team.replies |= {"*": boxed(PROSE), "judge": '{"correct": true}'}
    result = team.shell.run("profile", "data.jsonl", "--judge", "judge", "--json").json
    assert result["judge_cost_usd"] == pytest.approx(CALL_USD)
    assert result["cost_per_question_usd"] == pytest.approx(3 * CALL_USD)


def test_grade_marks_the_judges_verdicts(team):
    cases = [{"gold": PROSE_GOLD, "response": boxed(PROSE)}, {"gold": "3", "response": boxed("3")}]
    team.shell.write("cases.jsonl", "\n".join(map(json.dumps, cases)))
    team.replies["judge"] = '{"reason": "the same", "correct": true}'
    lines = team.shell.run("grade", "cases.jsonl", "--judge", "judge", "--json").out.splitlines()
    verdicts = [(line["correct"], line.get("judged")) for line in map(json.loads, lines)]
    assert verdicts == [(True, True), (True, None)] and len(team.seen()) == 1


def test_reasoning_is_scored_against_reference_steps(team):
    team.dataset(2, steps=lambda i: ["Apply Bragg's law"] if i else [])
    team.replies |= {"alpha": boxed("B"), "judge": '{"reason": "mostly", "score": 7}'}
    result = team.eval(*ALPHA, "--judge", "judge", "--score-reasoning").json
    (request,) = team.seen("judge")
    assert "Bragg" in request.text and "I reason." in request.text
    assert result["reasoning_score"] == 0.7


def test_a_dry_run_estimates_and_calls_nothing(team):
    team.dataset(100)
    team.configure(alpha="price = { input = 0, output = 10 }\nmax_output_tokens = 4000")
    result = team.eval(*ALPHA, "--dry-run", "--epochs", 2, method="self-consistency").json
    assert result["estimated_cost_usd"] == pytest.approx(100 * 2 * 5 * 1000 * 10 / 1e6)
    assert result["high_cost_usd"] == pytest.approx(100 * 2 * 5 * 4000 * 10 / 1e6)
    assert not team.seen()


@pytest.mark.parametrize("flags", [(), ("--text-tools",), ("--no-tools",)])
def test_a_dry_run_counts_what_the_agent_is_sent(team, flags):
    team.dataset(1)
    team.configure(lead="price = { input = 1, output = 0 }")
    team.replies["lead"] = boxed("B")
    command = ("--max-rounds", 1, *flags)
    estimate = team.eval(*command, "--dry-run", method="agent").json["estimated_cost_usd"]
    team.eval(*command, method="agent")
    (seen,) = team.seen()
    tools = json.dumps(seen.body.get("tools", []), separators=(",", ":"), ensure_ascii=False)
    # The estimate takes 3.5 bytes for a token, and leaves out the lines around the question.
    assert estimate * 1e6 == pytest.approx(len(seen.text + tools) / 3.5, rel=0.15, abs=100)


def test_flags_that_the_method_would_ignore_are_pointed_out(team):
    team.dataset(1)
    for flags in (("--samples", 5), ("--merge",), ("--merge", "--dry-run")):
        refusal = team.eval(*flags, method="vote", status=2).err
        assert f"{flags[0]} is for --method self-consistency, and the method is vote" in refusal
    assert "orchestrator or random" in team.ask("--method=agent", "--max-steps", 3, status=2).err
    assert not team.seen()
    assert "--orchestrator does nothing" in team.eval("--orchestrator", "beta").err
    assert "--orchestrator" not in team.eval().err
