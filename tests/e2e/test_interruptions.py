"""Each long command, killed at random moments and on a disk that fills."""

import functools
import http.client
import json
import urllib.error
import urllib.request

import pytest
from interruptions import Job, Trial
from spread import SCENES, busy_team
from team import number_of
from tiny_models import TinyModel

STORE = ("--store", "store")
# Each reply that a kill loses stays reserved.
PAYING = (*STORE, "--json", "--budget", 1000, "--concurrency", 2)


def paying(team, in_flight, *command, **more):
    def billed():
        return sum(seen.model != "lead" for seen in team.seen())

    return Job([*command, *PAYING], in_flight=in_flight, billed=billed, **more)


def evaluating(team):
    busy_team(team, 4)
    return paying(team, 2, "eval", "data.jsonl", "--limit", 3)


def profiling(team):
    busy_team(team, 6)
    return paying(team, 6, "profile", "data.jsonl")


def searching(strategy, team):
    busy_team(team, 3)
    team.shell.write("out/samples.jsonl", "earlier")
    flags = ("--method", "random", "--strategy", strategy, "--leaves", 4, "--no-tools")
    return paying(team, 12, "search", "data.jsonl", *flags, "--out", "out/samples.jsonl")


def fitting_a_router(team):
    team.dataset(10)
    team.replies["*"] = lambda seen: f"Answer: {'BC'[number_of(seen) % len(seen.model) == 0]}"
    team.shell.write("out/router.json", "earlier")
    return paying(team, 6, "train", "router", "data.jsonl", "--out", "out/router.json")


def forging(team):
    team.shell.write("scenes.toml", SCENES)
    team.replies["alpha"] = lambda seen: "Picture this. " + seen.turns[0].text
    for name in "tasks", "traces":
        team.shell.write(f"out/{name}.jsonl", "earlier")
    flags = ("--scenes", "scenes.toml", "--levels", "L1", "--count", 6, "--writer", "alpha")
    return paying(team, 2, "forge", *flags, "--out", "out")


def merging(team):
    busy_team(team, 12)
    for shard, store in enumerate(("store", "second", "third"), 1):
        team.shell.run("profile", "data.jsonl", "--shard", f"{shard}/3", "--store", store)
    return Job(["runs", "merge", "second", "third", *STORE, "--json"], happens_once=True)


def exporting(name, team):
    busy_team(team, 20)
    team.shell.run("profile", "data.jsonl", *STORE)
    is_folder = "." not in name
    team.shell.write("out/other" if is_folder else f"out/{name}", "earlier")
    return Job(["runs", "export", "last", *STORE, "--out", f"out/{name}"], happens_once=is_folder)


def ask_four_questions(server):
    """With a seed, a question that is asked again is answered from the store."""
    replies, refusal = [], ""
    try:
        url = json.loads(server.stdout.readline())["url"] + "/v1/chat/completions"
        for number in range(4):
            messages = [{"role": "user", "content": f"Q{number}: which?"}]
            body = json.dumps({"model": "orrery", "messages": messages, "seed": 1}).encode()
            request = urllib.request.Request(url, body, {"content-type": "application/json"})
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as got:
                replies.append(json.load(got)["choices"])
    except urllib.error.HTTPError as error:
        refusal = json.load(error)["error"]["message"]
    except (OSError, http.client.HTTPException, json.JSONDecodeError):
        return None, server.communicate(timeout=60)[1]
    server.terminate()
    return replies, server.communicate(timeout=60)[1] + refusal


def serving(team):
    busy_team(team, 0)
    flags = ("--port", 0, "--daily-budget", 1000)
    return paying(team, 1, "serve", *flags, drive=ask_four_questions)


def converting(team):
    model = TinyModel(vocab_size=20_000)
    for name in "model.embed_tokens.weight", "lm_head.weight":
        model.add(name, 20_000, 64)
    spec = {"model": str(model.save(team.shell.folder / "model")), "max_output_tokens": 1}
    cache = {"XDG_CACHE_HOME": str(team.shell.folder / "out")}
    return Job([json.dumps(spec)], "drive-local", outputs=r".*\.gguf", env=cache)


# Each job, and the folders in which it writes.
JOBS = {
    "eval": (evaluating, "store"),
    "profile": (profiling, "store"),
    "search": (functools.partial(searching, "thrifty"), "store out"),
    "search-paper": (functools.partial(searching, "paper"), ""),
    "router": (fitting_a_router, "store out"),
    "forge": (forging, "store out tmp"),
    "merge": (merging, "store"),
    "export": (functools.partial(exporting, "run.jsonl"), "out"),
    "export-recorded": (functools.partial(exporting, "recording"), "out"),
    "serve": (serving, "store"),
    "conversion": (converting, "out"),
}


@pytest.mark.parametrize("name", JOBS)
def test_a_command_resumes_to_the_same_result_after_kills_and_full_disks(team, name):
    prepare, places = JOBS[name]
    trial = Trial(team.shell, prepare(team))
    trial.kill()
    for place in places.split():
        trial.fill(place)
