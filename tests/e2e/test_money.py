"""Nothing is paid for twice, no budget is passed, and the reported cost is the bill."""

import signal
import threading
import time

import pytest
from mocks import HANG_UP, Answer, Error, Mock, Raw, Tokens
from team import CALL_USD, Team, by_turn, delegate, finding, number_of, submit, wait_until

RIGHT = r"\boxed{B}"
AT_ONCE = {"retry-after-ms": "1"}
ALPHA = ("--expert", "alpha")
# A call that may cost $0.03, and does when it gives FULL.
DEAR = "price = { input = 0, output = 30 }\nmax_output_tokens = 1000"
FULL = Answer(RIGHT, tokens=Tokens(output=1000))


@pytest.fixture
def gate():
    """Holds a mock's reply back until it is set, at the latest when the test ends."""
    event = threading.Event()
    yield event
    event.set()


def held(gate, reply):
    return lambda seen: gate.wait() and reply


def test_repeating_pays_nothing_and_fresh_asks_anew(team):
    first, again = team.ask().json, team.ask().json
    assert (again["run"], again["cost_usd"]) == (first["run"], first["cost_usd"])
    assert again["spent_usd"] == 0 and len(team.seen()) == 3
    fresh = team.ask("--fresh").json
    assert fresh["run"] != first["run"] and len(team.seen()) == 6
    assert team.ask().json["run"] == fresh["run"]
    team.ask("--seed", 1)
    assert len(team.seen()) == 9


def test_samples_of_one_prompt_stay_apart_in_the_store(team):
    team.replies["alpha"] = [r"\boxed{B}", r"\boxed{C}", r"\boxed{B}"]
    command = ("--method", "self-consistency", "--samples", 3, "--option", 1, "--option", 2)
    runs = [team.ask(*command, "--option", 3).json for _ in range(2)]
    letters = [[step["finding"]["answer"] for step in run["steps"][:3]] for run in runs]
    assert letters[0] == letters[1] and sorted(letters[0]) == ["B", "B", "C"]
    assert runs[0]["answer"] == "B" and len(team.seen()) == 3
    assert not any("n" in seen.body for seen in team.seen())


def test_cached_tokens_are_billed_once(team):
    team.configure(alpha="price = { input = 2, cache_read = 0.2, output = 10 }")
    team.replies["alpha"] = Answer(finding(), tokens=Tokens(input=100, cache_read=900, output=0))
    assert team.ask().json["cost_usd"] == 0.00038


@pytest.mark.parametrize(
    ("model", "tokens", "usd"),
    [
        ("openai/gpt-5.4", Tokens(2000, 8000, 0, 3000, 2500), 0.052),
        ("openai/gpt-5.4", Tokens(300_000, 0, 0, 1000), 1.5225),
        ("anthropic/claude-sonnet-4-5", Tokens(2000, 8000, 1000, 3000), 0.05715),
        ("gemini/gemini-3.1-pro-preview", Tokens(2000, 8000, 0, 3000, 2500), 0.0416),
        ("gemini/gemini-3.1-pro-preview", Tokens(0, 0, 0, 1000, 990), 0.012),
    ],
)
def test_list_prices_give_the_providers_bill(shell, model, tokens, usd):
    provider = model.split("/")[0]
    with Mock(provider, Answer(r"\boxed{4}", tokens=tokens)) as mock:
        shell.write("orrery.toml", f'[providers.{provider}]\nbase_url = "{mock.base_url}"')
        env = {f"{provider.upper()}_API_KEY": "sk-0123456789"}
        result = shell.run("ask", "?", "--method", "single", "--expert", model, "--json", env=env)
    assert result.json["cost_usd"] == usd


def test_a_reply_without_usage_costs_its_reservation(team):
    team.configure(alpha=DEAR)
    team.replies["alpha"] = Answer(finding(), tokens=None)
    assert team.ask().json["cost_usd"] == 0.03


def test_simultaneous_calls_stay_within_the_budget(team):
    team.configure(alpha=DEAR)
    team.dataset(20)
    team.replies["alpha"], team.delay = FULL, 0.05
    command = (*ALPHA, "--concurrency", 20, "--budget")
    result = team.eval(*command, 0.10, status=3)
    assert len(team.seen()) == 3 and team.most_in_flight <= 3
    assert result.json["outcomes"]["unfinished"] == 17 and "--budget" in result.err
    team.eval(*command, 0.10, status=3)
    assert len(team.seen()) == 3
    result = team.eval(*command, 0.60).json
    assert (result["correct"], result["cost_usd"], result["spent_usd"]) == (20, 0.6, 0.51)


def test_one_episodes_calls_stay_within_the_budget(team):
    team.configure(alpha=DEAR)
    team.replies["alpha"], team.delay = FULL, 0.05
    team.ask("--method", "self-consistency", "--samples", 20, "--budget", 0.1, status=3)
    assert len(team.seen()) == 3


def test_there_is_a_default_budget(team):
    team.configure(alpha="price = { input = 0, output = 1000 }")
    assert "budget of $1.00" in team.ask(status=3).err
    assert not team.seen("alpha")


def test_begun_episodes_are_funded_before_new_ones(team):
    team.configure(alpha=DEAR)
    team.dataset(40)
    team.replies["alpha"] = Answer(finding(), tokens=Tokens(output=1000))
    team.replies["lead"] = by_turn(delegate(), delegate(), delegate(), submit("B"))
    result = team.eval("--concurrency", 40, "--budget", 0.92, method="orchestrator", status=3).json
    assert result["correct"] == 10 and result["cost_usd"] == 0.9


def test_the_cost_is_the_bill_after_a_late_server_error(team):
    team.replies["lead"] = by_turn(delegate(), delegate("beta"), Error(500, "x", headers=AT_ONCE))
    assert team.ask(status=3).json["cost_usd"] == pytest.approx(team.billed_usd)
    team.replies["lead"] = by_turn(delegate(), delegate("beta"), submit())
    result = team.ask().json
    assert result["cost_usd"] == pytest.approx(team.billed_usd) == pytest.approx(2 * CALL_USD)


def test_the_cost_includes_calls_on_a_path_that_a_retry_left(team):
    down = Error(500, "x", headers=AT_ONCE)
    team.replies |= {"alpha": down, "lead": by_turn(delegate(), delegate("beta"), down)}
    team.ask(status=3)
    team.replies |= {"alpha": finding(), "lead": by_turn(delegate(), submit())}
    assert team.ask().json["cost_usd"] == pytest.approx(team.billed_usd)


def test_after_a_kill_only_calls_in_flight_are_repeated(team, gate):
    team.dataset(24)
    lead = by_turn(delegate(), delegate("beta"), submit("B"))
    team.replies["lead"] = lead
    team.replies["beta"] = lambda seen: (number_of(seen) < 10 or gate.wait()) and finding()
    command = ("eval", "data.jsonl", "--concurrency", 4, "--json")
    process = team.shell.start(*command)
    wait_until(lambda: len(team.seen("beta")) == 14)
    process.kill()
    team.shell.finish(process, status=None)
    gate.set()
    assert team.shell.run(*command).json["correct"] == 24
    assert len(team.seen()) == 24 * 5 + 4
    assert team.query("PRAGMA integrity_check") == [("ok",)]


def test_a_lost_reply_still_counts_against_the_budget(team):
    team.configure(alpha=DEAR)
    team.replies["alpha"] = HANG_UP
    result = team.ask("--budget", 0.05, status=3)
    assert "$0.03 is held" in result.err and result.json["cost_usd"] == 0
    requests = len(team.seen("alpha"))
    team.ask("--budget", 0.05, status=3)
    assert len(team.seen("alpha")) == requests == 1


def test_ctrl_c_stops_a_question_and_keeps_what_was_paid(team, gate):
    team.replies["lead"] = by_turn(delegate(), delegate("beta"), submit())
    team.replies["beta"] = held(gate, finding())
    process = team.shell.start("ask", "Why?")
    wait_until(lambda: team.seen("beta"))
    process.send_signal(signal.SIGINT)
    assert "interrupted" in team.shell.finish(process, status=3).err
    gate.set()
    team.shell.run("ask", "Why?")
    assert len(team.seen("alpha")) == 1


def test_ctrl_c_lets_an_evaluation_store_its_paid_calls(team, gate):
    team.dataset(9)
    team.replies["alpha"] = held(gate, RIGHT)
    command = ("eval", "data.jsonl", "--method", "single", "--concurrency", 3, "--json", *ALPHA)
    process = team.shell.start(*command)
    wait_until(lambda: len(team.seen()) == 3)
    process.send_signal(signal.SIGINT)
    assert "stopping" in process.stderr.readline()
    gate.set()
    assert team.shell.finish(process, status=3).json["correct"] == 3
    team.shell.run(*command)
    assert len(team.seen()) == 9


def test_a_spent_quota_stops_at_once_and_resumes(team):
    team.dataset(5)
    team.replies["alpha"] = Raw(429, {"error": {"code": "insufficient_quota", "message": "empty"}})
    assert "quota" in team.eval(*ALPHA, "--concurrency", 1, status=3).err
    assert len(team.seen()) == 1
    team.replies["alpha"] = RIGHT
    assert team.eval(*ALPHA).json["correct"] == 5


def test_gemini_is_waited_for_as_long_as_it_says(shell):
    details = [
        {"@type": "google.rpc.QuotaFailure", "violations": [{"quotaId": "RequestsPerMinute"}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "1.5s"},
    ]
    limited = Raw(429, {"error": {"code": 429, "message": "slow down", "details": details}})
    times = []
    with Mock("gemini") as mock:
        team = Team(shell, mock)
        team.replies["alpha"] = lambda seen: (
            times.append(time.monotonic()) or (limited if len(times) == 1 else finding())
        )
        team.ask(env={"GEMINI_API_KEY": "key-0123456789"})
    assert len(times) == 2 and times[1] - times[0] >= 1.5


def test_a_long_wait_stops_the_run_instead(team):
    team.replies["alpha"] = Error(429, "later", headers={"retry-after": "3600"})
    assert "wait 3600 s" in team.ask(status=3).err
    assert len(team.seen("alpha")) == 1


def test_an_error_in_a_200_reply_is_retried_and_never_stored(team):
    error = Raw(200, {"error": {"code": 429, "message": "slow down"}}, AT_ONCE)
    team.replies["alpha"] = [error, finding()]
    assert team.ask().json["cost_usd"] == pytest.approx(CALL_USD)
    assert team.query("SELECT count(*) FROM calls WHERE reply LIKE '%slow down%'") == [(0,)]


def test_concurrency_backs_off_to_what_the_provider_takes(team):
    team.dataset(96)
    places = threading.Semaphore(4)

    def limited(seen):
        if not places.acquire(blocking=False):
            return Error(429, "too many", headers={"retry-after-ms": "20"})
        time.sleep(0.02)
        places.release()
        return RIGHT

    team.replies["alpha"] = limited
    assert team.eval(*ALPHA, "--concurrency", 32).json["correct"] == 96
    assert len(team.seen()) < 2 * 96


@pytest.mark.parametrize("second_method", ["vote", "cascade"])
def test_two_processes_share_a_store_and_pay_once(team, second_method):
    team.dataset(30)
    team.replies["*"], team.delay = RIGHT, 0.02
    command = ("eval", "data.jsonl", "--json", *ALPHA, "--expert", "beta", "--method")
    processes = [team.shell.start(*command, method) for method in ("vote", second_method)]
    results = [team.shell.finish(process).json for process in processes]
    assert len(team.seen()) == 60
    assert sum(result["spent_usd"] for result in results) == pytest.approx(team.billed_usd)
    assert all(result["cost_usd"] == pytest.approx(team.billed_usd) for result in results)


def test_two_processes_on_tight_budgets_do_not_wait_for_each_other(team):
    team.configure(**dict.fromkeys(("alpha", "beta", "gamma", "judge"), DEAR))
    team.dataset(16)
    team.replies |= {"*": r"\boxed{A}", "alpha": r"\boxed{C}", "gamma": r"\boxed{D}"}
    team.delay = 0.05
    command = ("eval", "data.jsonl", "--method", "cascade", "--budget", 0.13)
    pools = (("alpha", "beta", "gamma"), ("gamma", "judge", "alpha"))
    processes = [team.shell.start(*command, *(f"--expert={e}" for e in pool)) for pool in pools]
    for process in processes:
        team.shell.finish(process)
    assert len(team.seen()) == 16 * 4


def test_repeating_a_fresh_command_finishes_its_run(team):
    team.configure(alpha=DEAR)
    team.dataset(4)
    team.replies["alpha"] = FULL
    team.eval(*ALPHA, "--fresh", "--budget", 0.07, status=3)
    team.eval(*ALPHA, "--fresh", "--budget", 0.13)
    assert len(team.seen()) == 4
    team.eval(*ALPHA, "--fresh")
    assert len(team.seen()) == 8
