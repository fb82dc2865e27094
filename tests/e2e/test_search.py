"""`orrery search`, with a mock orchestrator and experts, and with recorded ones."""

import hashlib
import io
import itertools
import json
import random
import re
import threading
from collections import defaultdict
from statistics import mean

import pytest
from mocks import Error
from PIL import Image
from team import CALL_USD, PRICE, delegate, finding, number_of, submit, wait_until

SEEDED = "sends_seed = true"


def lead(seen):
    """Asks a random expert on offer or repeats the last answer, as its seed decides."""
    draw = random.Random(seen.seed)
    offered = re.findall(r"^- (\S+) \(", seen.turns[0].text, re.M)
    answers = re.findall(r"^Answer: (\w)", seen.turns[0].text, re.M)
    if not offered or ("conditions, submit" in seen.turns[0].text and draw.random() < 0.5):
        return submit(answers[-1], reasoning=f"Draw {seen.seed}.")
    return delegate(draw.choice(offered), "Which is it?", reasoning=f"Draw {seen.seed}.")


@pytest.fixture
def grove(team):
    """Only alpha is right."""
    team.configure(lead=SEEDED)
    team.replies = {"lead": lead, "alpha": finding("B"), "*": finding("C")}
    team.dataset(3)
    return team


def search(team, *args, tools=("--no-tools",), **options):
    candidates = () if "rollouts" in args else ("--candidates", 2)
    command = ("search", "data.jsonl", "--leaves", 12, *candidates, "--json")
    return team.shell.run(*command, *tools, *args, **options)


def exported(shell, *args):
    out = shell.run("runs", "export", "last", *args).out
    return [json.loads(line) for line in out.splitlines()]


def groups(samples):
    by_group = defaultdict(list)
    for sample in samples:
        by_group[sample["group"]].append(sample)
    return by_group.values()


def text_of(message):
    return "\n\n".join(part["text"] for part in message["parts"])


@pytest.mark.parametrize("strategy", ["thrifty", "paper"])
def test_samples_hold_what_was_sent_and_are_set_against_their_siblings(grove, strategy):
    report = search(grove, "--strategy", strategy).json
    samples = exported(grove.shell)
    assert (report["trees"], report["samples"]) == (3, len(samples))
    assert report["paid_calls"] == len(grove.answered) - len(grove.seen("lead"))
    assert report["cost_usd"] == report["spent_usd"] == pytest.approx(grove.billed_usd)
    assert 0 < report["informative_samples"] == sum(s["advantage"] != 0 for s in samples)

    sent = {(seen.system, seen.turns[0].text, lead(seen)) for seen in grove.seen("lead")}
    for sample in samples:
        assert (*map(text_of, sample["request"]["messages"]), sample["reply"]["text"]) in sent
        assert "lead" in sample["checkpoint"]
        if sample["actions"][0]["action"] == "submit":
            assert sample["return"] == (sample["actions"][0]["answer"] == "B")
    for siblings in groups(samples):
        baseline = mean(s["return"] for s in siblings)
        assert all(s["advantage"] == pytest.approx(s["return"] - baseline) for s in siblings)
        assert all(s["history"] == siblings[0]["history"] for s in siblings)
    # The paper's siblings are shown different pools, and are one group all the same.
    prompts = [{json.dumps(s["request"]) for s in siblings} for siblings in groups(samples)]
    assert strategy != "paper" or max(map(len, prompts)) > 1
    assert not list(grove.shell.folder.glob(".cache/orrery/models/*"))


def test_the_reward_can_charge_for_cost(grove):
    search(grove, "--cost-weight", 100)
    for sample in exported(grove.shell):
        if sample["actions"][0]["action"] == "submit":
            right = sample["actions"][0]["answer"] == "B"
            assert sample["return"] == pytest.approx(
                right - 100 * CALL_USD * len(sample["history"])
            )


def test_rollouts_are_independent_episodes(grove):
    search(grove, "--strategy", "rollouts", "--limit", 1)
    nodes = exported(grove.shell, "--format", "trees")[0]["nodes"]
    parents = [node["parent"] for node in nodes[1:]]
    assert parents.count(0) == 12 and len(set(parents)) == len(parents) - 11
    assert len({seen.seed for seen in grove.seen("lead")}) == len(grove.seen("lead"))


@pytest.mark.parametrize("strategy", ["thrifty", "paper"])
def test_a_killed_search_resumes_to_the_same_trees_at_any_concurrency(grove, strategy):
    search(grove, "--strategy", strategy, "--concurrency", 1, "--store", "whole")
    whole = exported(grove.shell, "--store", "whole")
    needed, draws = len(grove.seen()), len(grove.seen("lead"))

    # The key tells the two processes apart, since the killed one's requests may arrive late.
    keyed = 'api_key_env = "KEY"'
    grove.configure(lead=f"{SEEDED}\n{keyed}", alpha=keyed, beta=keyed, gamma=keyed)
    gate, turns = threading.Event(), itertools.count()
    grove.replies["lead"] = lambda seen: (next(turns) < draws / 2 or gate.wait()) and lead(seen)
    command = ("search", "data.jsonl", "--leaves", 12, "--candidates", 2, "--no-tools")
    process = grove.shell.start(*command, "--strategy", strategy, env={"KEY": "first"})
    try:
        wait_until(lambda: len(grove.seen("lead")) > draws * 3 / 2)
    finally:
        process.kill()
        process.communicate()
        gate.set()
    stored = grove.query("SELECT count(*) FROM calls")[0][0]
    assert 0 < stored < needed
    search(grove, "--strategy", strategy, env={"KEY": "second"})
    assert exported(grove.shell) == whole
    keys = [seen.headers.get("authorization") for seen in grove.seen()]
    assert keys.count("Bearer second") == needed - stored
    assert grove.query("SELECT count(*) FROM calls") == [(needed,)]


def test_trees_share_one_budget_and_go_on_when_it_is_raised(grove):
    capped = "max_output_tokens = 20"
    grove.configure(lead=SEEDED, alpha=capped, beta=capped, gamma=capped)
    grove.dataset(12)
    report = search(grove, "--budget", 0.008, status=3).json
    assert 0 < grove.billed_usd <= 0.008 and 0 < report["trees"] < 12
    assert len({s["id"] for s in exported(grove.shell)}) == report["trees"]
    report = search(grove).json
    assert report["trees"] == 12 and report["cost_usd"] == pytest.approx(grove.billed_usd)


@pytest.mark.parametrize("strategy", ["thrifty", "paper"])
def test_a_tight_budget_finishes_trees_and_writes_their_samples(grove, strategy):
    capped = "max_output_tokens = 20"
    grove.configure(lead=f"{SEEDED}\n{capped}\n{PRICE}", alpha=capped, beta=capped, gamma=capped)
    grove.dataset(16)
    tree_usd = search(grove, "--strategy", strategy, "--limit", 1, "--store", "one").json[
        "cost_usd"
    ]
    # A call reserves about a cent, so that much is never spent.
    budget = 2.5 * tree_usd + 0.01
    flags = ("--strategy", strategy, "--budget", budget, "--out", "samples.jsonl")
    report = search(grove, *flags, status=3).json
    assert report["trees"] > 0 and report["spent_usd"] <= budget
    begun = grove.query("SELECT count(*) FROM episodes WHERE cost_nanos > 0")[0][0]
    assert begun <= report["trees"] + 2
    lines = (grove.shell.folder / "samples.jsonl").read_text().splitlines()
    assert len(lines) == report["samples"] > 0
    assert list(map(json.loads, lines)) == exported(grove.shell)


def test_a_burst_of_rate_limits_leaves_trees_unfinished(grove):
    busy = Error(429, "slow down", headers={"retry-after": "0"})
    grove.replies["*"] = lambda seen: busy if number_of(seen) == 1 else finding("C")
    report = search(grove, "--strategy", "paper", status=3).json
    assert (report["trees"], report["unfinished_trees"]) == (2, 1)
    assert "slow down" in report["failure"]
    assert {s["id"] for s in exported(grove.shell)} == {"q0", "q2"}

    grove.replies["*"] = finding("C")
    assert search(grove, "--strategy", "paper").json["cost_usd"] == pytest.approx(grove.billed_usd)
    search(grove, "--strategy", "paper", "--store", "calm")
    assert exported(grove.shell) == exported(grove.shell, "--store", "calm")


def test_a_rejected_call_has_no_reward_and_lowers_no_baseline(grove):
    grove.replies |= {"beta": Error(400, "never"), "gamma": finding("B")}
    assert search(grove, "--strategy", "paper").json["unscored_leaves"] > 0
    samples = exported(grove.shell)
    assert {(s["return"], s["advantage"]) for s in samples} == {(1, 0)}
    assert "beta" not in {s["actions"][0].get("model") for s in samples}


def test_an_unjudged_answer_has_no_reward(grove):
    row = {"id": "q", "question": "Q0: why?", "answer": "because the lattice is strained"}
    grove.shell.write("data.jsonl", json.dumps(row))
    grove.replies["lead"] = lambda seen: (
        submit("since its bonds are stretched") if "Step 1." in seen.text else delegate()
    )
    result = search(grove)
    assert result.json["unscored_leaves"] == result.json["leaves"] > 0
    assert result.json["samples"] == 0 and "--judge" in result.err

    grove.replies["judge"] = json.dumps({"reasoning": "The same.", "correct": True})
    report = search(grove, "--judge", "judge").json
    assert report["correct_leaves"] == report["leaves"]
    assert report["cost_usd"] == pytest.approx(grove.billed_usd) == 2 * CALL_USD


def test_an_action_chosen_by_rule_is_no_sample(grove):
    grove.replies["lead"] = lambda seen: (
        submit("B") if "Step 1." in seen.text else delegate("nobody")
    )
    search(grove)
    assert {s["actions"][0]["action"] for s in exported(grove.shell)} == {"submit"}


def test_each_branch_has_a_workspace_of_its_own(grove):
    toolkit = '''
def note(word: str) -> str:
    """Adds a word to the notes, and returns them."""
    with open("notes.txt", "a+") as file:
        file.write(word)
        file.seek(0)
        return "notes=" + file.read()
'''
    grove.shell.write("notes.py", toolkit)

    words = defaultdict(lambda: itertools.cycle("xy"))

    def take_notes(seen):
        if "Step 2." in seen.text or "No more experts" in seen.text:
            return submit("B")
        call = {"action": "call_tool", "reasoning": "r", "tool": "note"}
        return json.dumps(call | {"arguments": {"word": next(words[seen.text])}})

    grove.replies["lead"] = take_notes
    search(grove, "--limit", 1, tools=("--toolkit", "notes.py"))
    notes = set()
    for sample in exported(grove.shell):
        if sample["actions"][0]["action"] == "call_tool":
            written = "".join(s["arguments"]["word"] for s in sample["history"] + sample["actions"])
            assert re.search(r"notes=(\w+)", sample["actions"][0]["answer"])[1] == written
            notes.add(written)
    assert {"x", "y"} < notes


def test_exports_for_swift_and_trl_carry_the_figures(grove):
    picture = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(picture, "PNG")
    grove.shell.write("red.png", picture.getvalue())
    grove.dataset(2, images=lambda i: ["red.png"] * i)
    search(grove, "--out", "samples.jsonl")

    def read(name):
        return [json.loads(line) for line in (grove.shell.folder / name).read_text().splitlines()]

    for name in ("swift", "trl"):
        grove.shell.run("runs", "export", "last", "--format", name, "--out", f"{name}.jsonl")
    rows = zip(read("samples.jsonl"), read("swift.jsonl"), read("trl.jsonl"), strict=True)
    for own, swift, trl in rows:
        parts = own["request"]["messages"][1]["parts"]
        hashes = [part["image"] for part in parts if "image" in part]
        text = "\n\n".join(part["text"] for part in parts if "text" in part)
        assert hashes == [hashlib.sha256(picture.getvalue()).hexdigest()] * (own["id"] == "q1")
        assert swift["messages"][1]["content"] == "<image>" * len(hashes) + text
        assert "".join(part["text"] or "" for part in trl["prompt"][1]["content"]) == text
        assert swift["messages"][2]["content"] == own["reply"]["text"]
        assert trl["completion"][0]["content"][0]["text"] == own["reply"]["text"]
        for row in (swift, trl):
            assert (row["group"], row["advantage"]) == (own["group"], own["advantage"])
            files = [(grove.shell.folder / path).read_bytes() for path in row["images"]]
            assert files == [picture.getvalue()] * len(hashes)


def test_recorded_experts_are_searched_on_the_train_split_with_no_model(shell):
    def lines(rows):
        return "".join(json.dumps(row) + "\n" for row in rows)

    for split in ("train", "test"):
        question = {"question": "Which?", "options": ["w", "x", "y"], "answer": "B"}
        shell.write(f"r/{split}.jsonl", lines({"id": f"{split}/{i}"} | question for i in range(9)))
    says = {"good": "B", "bad": "A", "worse": "C"}
    shell.write("r/prices.json", json.dumps({name: {"input": 1, "output": 0} for name in says}))
    reply = {"input_tokens": 1000, "output_tokens": 1}
    replies = (
        {"id": f"train/{i}", "model": name, "response": f"Answer: {letter}"} | reply
        for i in range(9)
        for name, letter in says.items()
    )
    shell.write("r/responses.jsonl", lines(replies))

    args = ("search", "r", "--recorded", "r", "--limit", 8, "--max-steps", 2, "--json")
    refusal = shell.run(*args, "--pruning", "spread", status=2).err
    assert "--pruning does not apply to --strategy thrifty" in refusal
    for strategy in (("paper", "--pruning", "spread"), ("thrifty",)):
        report = shell.run(*args, "--strategy", *strategy).json
        assert (report["trees"], report["spent_usd"]) == (8, 0)
        assert report["cost_usd"] == pytest.approx(report["paid_calls"] * 0.001)
        assert report["paid_calls"] <= 8 * 3
        gain = defaultdict(float)
        for sample in exported(shell):
            if not sample["history"]:
                gain[sample["actions"][0]["model"]] += sample["advantage"]
        assert gain["recorded/good"] > 0 > max(gain["recorded/bad"], gain["recorded/worse"])

    assert shell.run("runs", "show", "last", "--json").json["samples"] == report["samples"]
    assert shell.run("runs", "list", "--json").json[0]["cost_usd"] == report["cost_usd"]
    assert "submit B (correct)" in shell.run("runs", "show", "last", "--question", "train/0").out
    assert "--orchestrator" in shell.run("runs", "export", "last", "--format", "trl", status=2).err
    assert "is a search" in shell.run("runs", "compare", "last", "last", status=2).err


def test_a_pilot_and_the_whole_search_are_one_run_with_one_budget(grove):
    assert search(grove, "--limit", 1).json["run"] == search(grove).json["run"]


def test_nothing_is_learnt_from_the_test_split(grove):
    grove.dataset(3, split=lambda i: "test" if i else "train")
    assert search(grove).json["trees"] == 1
    assert {number_of(seen) for seen in grove.seen("lead")} == {0}
    assert search(grove, "--split", "test").json["trees"] == 2


def test_the_samples_never_replace_the_questions(grove):
    before = (grove.shell.folder / "data.jsonl").read_text()
    assert "replace the dataset" in search(grove, "--out", "./data.jsonl", status=2).err
    assert (grove.shell.folder / "data.jsonl").read_text() == before
