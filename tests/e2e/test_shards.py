"""`--shard`, `runs merge` and `forge merge`: many machines give what one would."""

import json
import sys
import threading

import pytest
from mocks import HANG_UP, Answer, Error, Tokens
from spread import FORGE, SCENES, busy_team, contents, files, query
from team import CALL_USD, number_of, wait_until

ALPHA = ("--expert", "alpha")
DEAR = "price = { input = 0, output = 30 }\nmax_output_tokens = 1000"
FULL = Answer(r"\boxed{B}", tokens=Tokens(output=1000))


def merge(team, *sources, **options):
    return team.shell.run("runs", "merge", *sources, "--json", **options)


@pytest.mark.parametrize(
    "command",
    [
        ("eval", "--epochs", 2),
        ("profile",),
        ("search", "--method", "random", "--purchases", 2),
        ("search", "--method", "random", "--strategy", "rollouts", "--leaves", 3),
    ],
)
def test_merged_shards_are_one_machines_run(team, command):
    busy_team(team, 5)
    folder = team.shell.folder

    def run(*flags):
        return team.shell.run(command[0], "data.jsonl", *command[1:], "--json", *flags).json

    whole = run("--store", "one")
    calls = len(team.seen())
    shards = [run("--shard", f"{i}/3", "--store", f"s{i}") for i in (1, 2, 3)]
    assert [shard["shard"] for shard in shards] == ["1/3", "2/3", "3/3"]
    assert [shard.get("questions", shard.get("trees")) for shard in shards] == [2, 2, 1]
    assert len(team.seen()) == 2 * calls

    assert merge(team, "s2", "s3").json["runs"][0]["open"] > 0
    merge(team, "s1")
    merged = contents(team.store)
    assert merged == contents(folder / "one") and merged["blobs"]
    assert bool(merged["tool_results"]) == (command[0] == "eval")
    again = merge(team, "s1", "s2", "s3").json
    assert (again["new_calls"], again["new_episodes"]) == (0, 0)
    assert contents(team.store) == merged
    assert run() == whole | {"spent_usd": 0} and len(team.seen()) == 2 * calls


def test_a_shard_has_a_store_of_its_own_and_says_what_it_covers(team):
    team.dataset(4)
    result = team.shell.run("eval", "data.jsonl", "--method", "single", "--shard", "2/2")
    assert "2/2, its own questions only" in result.out and "on 2 questions" in result.out
    assert sorted(map(number_of, team.seen())) == [1, 3]
    assert str(team.store / "shards/2-of-2") in result.err
    assert merge(team, team.store / "shards/2-of-2").json["new_episodes"] == 2


@pytest.mark.parametrize("stores", [("a", "b"), ("a", "a")])
def test_shards_share_the_budget(team, stores):
    team.configure(alpha=DEAR)
    team.dataset(20)
    team.replies["alpha"] = FULL
    for _ in range(2):
        for number, store in enumerate(stores, 1):
            team.eval(*ALPHA, "--budget", 0.2, "--shard", f"{number}/2", "--store", store, status=3)
    assert sorted(number_of(seen) % 2 for seen in team.seen()) == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("order", [("done", "failed"), ("failed", "done")])
def test_a_finished_episode_is_never_replaced(team, order):
    team.dataset(1)
    team.replies["alpha"] = [Error(400, "no"), r"\boxed{B}"]
    team.eval(*ALPHA, "--store", "failed", status=3)
    team.eval(*ALPHA, "--store", "done")
    merge(team, *order)
    assert team.query("SELECT outcome FROM episodes") == [("correct",)]


def test_a_half_paid_episode_goes_on_after_a_merge(team):
    team.configure(alpha=DEAR)
    team.dataset(1)
    team.replies["alpha"] = FULL
    command = (*ALPHA, "--samples", 3, "--budget")
    team.eval(*command, 0.07, "--store", "half", method="self-consistency", status=3)
    team.eval(*command, 0, method="self-consistency", status=3)
    merge(team, "half")
    assert team.query("SELECT outcome, cost_nanos FROM episodes") == [("unfinished", 60_000_000)]
    assert team.eval(*command, 0.09, method="self-consistency").json["spent_usd"] == 0.03


def test_a_call_paid_in_both_stores_stays_on_the_bill(team):
    team.dataset(1)
    team.replies["alpha"] = [r"\boxed{B}", r"\boxed{C}"]
    team.eval(*ALPHA)
    team.eval(*ALPHA, "--store", "other")
    for _ in range(2):
        merge(team, "other")
        merge(team, team.store, "--store", "other")
    for store, answer in ((team.store, "B"), (team.shell.folder / "other", "C")):
        assert query(store, "SELECT sum(cost_nanos) FROM calls") == [(round(2e9 * CALL_USD),)]
        assert query(store, "SELECT answer FROM episodes") == [(answer,)]


def test_holds_for_lost_replies_add_up_once(team):
    team.configure(alpha=DEAR)
    team.dataset(2)
    team.replies["alpha"] = [HANG_UP, FULL] * 2
    for number in (1, 2):
        team.eval(*ALPHA, "--shard", f"{number}/2", "--store", number)
    merge(team, 1, 2, 1)
    assert team.query("SELECT nanos FROM holds") == [(30_000_000,)] * 2


def test_two_servers_episodes_are_both_kept(team):
    """Their runs can have one id, and both number their episodes from 0."""
    team.dataset(2)
    team.eval(*ALPHA)
    team.eval(*ALPHA, "--store", "other")
    query(team.shell.folder / "other", "UPDATE episodes SET question_id = question_id || 'b'")
    for store in (team.store, team.shell.folder / "other"):
        query(store, "UPDATE runs SET command = 'serve'")
    merge(team, "other", "other")
    served = team.query("SELECT position, question_id FROM episodes ORDER BY position")
    assert served == list(enumerate(["q0", "q1", "q0b", "q1b"]))


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        ("PRAGMA user_version = 99", "has version 99"),
        ("PRAGMA application_id = 7", "not Orrery's store"),
        ("DELETE FROM pieces WHERE id = (SELECT max(id) FROM pieces)", "lost a request"),
    ],
)
def test_a_refused_store_adds_nothing(team, damage, complaint):
    team.dataset(3)
    team.eval(*ALPHA, "--store", "other")
    query(team.shell.folder / "other", damage)
    assert complaint in merge(team, "other", status=2).err
    assert not team.store.exists() or not any(contents(team.store).values())


def test_what_is_no_store_or_is_in_use_is_refused(team):
    team.dataset(1)
    assert "not a store" in merge(team, "nowhere", status=2).err
    assert not (team.shell.folder / "nowhere").exists()
    team.shell.write("junk/orrery.sqlite", "x" * 4096)
    assert "not a database" in merge(team, "junk", status=1).err

    gate = threading.Event()
    team.replies["alpha"] = lambda seen: gate.wait() and r"\boxed{B}"
    busy = team.shell.start("eval", "data.jsonl", "--method", "single", "--store", "busy")
    try:
        wait_until(team.seen)
        assert "is working on run" in merge(team, "busy", status=2).err
    finally:
        gate.set()
        team.shell.finish(busy)
    assert "store to merge into" in merge(team, "busy", "--store", "busy", status=2).err


def test_bad_shards_are_refused(team):
    team.dataset(2)
    for shard in ("0/2", "3/2", "2", "1/", "a/b", "1/2/3", "1/99999999999999999999"):
        assert "--shard takes I/N" in team.eval("--shard", shard, status=2).err
    assert "would be empty" in team.eval("--shard", "3/3", status=2).err
    assert "--seed" in team.eval("--shard", "1/2", "--fresh", status=2).err
    assert "own shards" in team.eval("--shard", "1/2", "--ray", "127.0.0.1:1", status=2).err
    assert not team.seen()


def test_a_python_without_ray_is_a_clear_error(team):
    team.dataset(2)
    for python, complaint in ((sys.executable, "has no Ray"), ("./nothing", "cannot run")):
        result = team.eval("--ray", "127.0.0.1:1", env={"ORRERY_RAY_PYTHON": python}, status=2)
        assert complaint in result.err and "ORRERY_RAY_PYTHON" in result.err


def test_forged_shards_merge_into_one_machines_bytes(shell):
    shell.write("scenes.toml", SCENES)
    whole = shell.run("forge", *FORGE, "--out", "one").json
    for number in (1, 2):
        assert (
            shell.run("forge", *FORGE, "--shard", f"{number}/2", "--out", number).json["drafts"]
            == 8
        )
    lines = [line for n in "12" for line in (shell.folder / n / f"shard-{n}-of-2.jsonl").open()]
    digests = [row["digest"] for row in map(json.loads, lines) if "digest" in row]
    assert len(set(digests)) < len(digests), "the merge must have some to draw again"
    assert shell.run("forge", "merge", 2, 1, *FORGE, "--out", "all").json == whole
    assert files(shell.folder / "all") == files(shell.folder / "one")

    def refusal(*arguments):
        return shell.run("forge", "merge", *arguments, *FORGE, "--out", "all", status=2).err

    assert "shard 2/2 is missing" in refusal(1)
    assert "made with seed 0, not 5" in refusal(1, 2, "--seed", 5)
    shell.write("2/shard-2-of-2.jsonl", "".join(lines[9:]).replace('"figure":"', '"figure":"!'))
    assert "line 2: its figure is damaged" in refusal(1, 2)
    shell.write("2/shard-2-of-2.jsonl", "".join(lines[9:-1]))
    assert "line 9: it is cut short" in refusal(1, 2)
    assert files(shell.folder / "all") == files(shell.folder / "one")
