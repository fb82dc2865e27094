"""`--ray`, on a real cluster of two nodes that listens on loopback alone."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest
from conftest import PASSED_ON, ROOT
from mocks import Answer, Error, Tokens
from spread import FORGE, SCENES, busy_team, contents, files, query
from team import number_of, wait_until

RAY = ROOT / "build/env/envs/ray/bin"
NODE_KEY, OWN_KEY = "sk-of-the-nodes-0123456789", "sk-of-the-leader-0123456789"
LOCAL = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "none",  # or Ray reports that they are off
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or Ray turns 127.0.0.1 into the outer address
}
DEAR = "price = { input = 0, output = 30 }\nmax_output_tokens = 1000"
FULL = Answer(r"\boxed{B}", tokens=Tokens(output=1000))

pytestmark = pytest.mark.ray

# Two nodes, each with its own raylet and object store, until standard input ends.
NODES = """
import sys
from ray.cluster_utils import Cluster

cluster = Cluster()
node = dict(node_ip_address="127.0.0.1", num_cpus=1, dashboard_agent_listen_port=0)
cluster.add_node(include_dashboard=False, no_monitor=True, include_log_monitor=False, **node)
cluster.add_node(**node)
print(cluster.address, flush=True)
sys.stdin.read()
"""


@dataclass
class Cluster:
    folder: Path
    address: str

    def workers_in(self, folder):
        """The ids of each Ray worker of this cluster whose `orrery` is in `folder`, and of that."""
        order, found = f"ORRERY_RAY_ORDER={self.folder}/".encode(), []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                is_there = (process / "cwd").readlink() == folder
                if is_there and order in (process / "environ").read_bytes():
                    parent = (process / "stat").read_text().rsplit(")", 1)[1].split()[1]
                    found.append((int(parent), int(process.name)))
        return found


@pytest.fixture(scope="module")
def cluster():
    # pytest's own folders have names too long for Ray's sockets.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        # Without this file Ray asks the clouds' metadata servers where it is, statistics or not.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
        env = {name: value for name, value in os.environ.items() if name.startswith(PASSED_ON)}
        env |= LOCAL | {"HOME": folder, "TMPDIR": folder, "LAB_KEY": NODE_KEY}
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        with subprocess.Popen(
            [RAY / "python", "-c", NODES], env=env, text=True, start_new_session=True, **pipes
        ) as nodes:
            try:
                address = nodes.stdout.readline().strip()
                assert address.startswith("127.0.0.1:")
                yield Cluster(Path(folder), address)
            finally:
                os.killpg(nodes.pid, signal.SIGKILL)


@pytest.fixture
def ray(cluster, shell):
    """The flags that use the cluster."""
    shell.env |= LOCAL | {"ORRERY_RAY_PYTHON": str(RAY / "python"), "LAB_KEY": OWN_KEY}
    shell.env["RAY_TMPDIR"] = str(cluster.folder)
    return ("--ray", cluster.address)


@pytest.fixture
def midway(team, ray):
    """Starts a command, and returns once `count` requests to `model` that hold `text` wait.

    They go on waiting until `midway.go_on()`.
    """
    held, gate, leaders = [], threading.Event(), []

    def start(*command, model="alpha", text="", count=2):
        reply = team.replies.get(model, team.replies["*"])

        def respond(seen):
            if text in seen.text:
                held.append(seen)
                gate.wait()
            return reply(seen) if callable(reply) else reply

        team.replies[model] = respond
        leaders.append(leader := team.shell.start(*command, *ray))
        wait_until(lambda: len(held) == count or leader.poll() is not None, 180)
        assert leader.poll() is None, leader.stderr.read()
        return leader

    start.go_on = gate.set
    yield start
    gate.set()
    for leader in leaders:
        leader.kill()


def test_a_killed_worker_changes_no_result_and_no_key_is_kept(team, cluster, ray, midway):
    team.configure(alpha='api_key_env = "LAB_KEY"')
    busy_team(team, 8)
    whole = team.eval("--store", "one", method="orchestrator").json
    team.mock.seen.clear()
    # Both workers have paid an expert by then.
    leader = midway("eval", "data.jsonl", "--json", model="lead", text="Step 1.")
    (ray_worker, _), (_, orrery) = cluster.workers_in(team.shell.folder)
    os.kill(ray_worker, signal.SIGKILL)
    os.kill(orrery, signal.SIGKILL)
    midway.go_on()
    result = team.shell.finish(leader)

    assert result.json == whole and "was lost" in result.err
    assert contents(team.store) == contents(team.shell.folder / "one")
    # Only the lost Ray worker's call is bought again: the other's journal came back.
    assert len(team.seen("alpha")) == 9
    assert team.query("SELECT nanos FROM holds") == [(10**10 // 8,)]
    assert {seen.headers["authorization"] for seen in team.seen("alpha")} == {f"Bearer {NODE_KEY}"}
    written = b"".join([*files(cluster.folder).values(), *files(team.store).values()])
    assert NODE_KEY.encode() not in written and OWN_KEY.encode() not in written
    assert team.eval(*ray, method="orchestrator").json == whole | {"spent_usd": 0}


def test_one_budget_holds_through_a_death_and_a_resumption(team, cluster, ray, midway):
    team.configure(alpha=DEAR)
    team.dataset(4)
    team.replies["alpha"] = FULL
    command = ("eval", "data.jsonl", "--method", "self-consistency", "--samples", 3, "--json")
    # Each of four shards is granted $0.0625, which pays for two calls.
    leader = midway(*command, "--budget", 0.25, count=4)
    os.kill(cluster.workers_in(team.shell.folder)[0][0], signal.SIGKILL)
    midway.go_on()
    assert "budget of $0.25 is used up" in team.shell.finish(leader, status=3).err
    assert len(team.seen()) == 8  # $0.24, the dead worker's two calls included
    result = team.shell.run(*command, *ray, "--budget", 0.43).json
    assert (result["correct"], result["cost_usd"], result["spent_usd"]) == (4, 0.36, 0.18)
    assert len(team.seen()) == 14


def test_ctrl_c_stops_the_workers_and_keeps_what_they_paid_for(team, cluster, midway):
    busy_team(team, 3)
    leader = midway("eval", "data.jsonl", "--method", "single", "--fresh")
    leader.send_signal(signal.SIGINT)
    while "stopping once" not in leader.stderr.readline():
        assert leader.poll() is None
    midway.go_on()
    team.shell.finish(leader, status=3)
    assert not cluster.workers_in(team.shell.folder) and not team.query("SELECT * FROM holds")
    assert team.eval().json["correct"] == 2
    assert sorted(map(number_of, team.seen())) == [0, 1, 2]


def test_workers_get_the_replies_and_the_gate_of_earlier_runs(team, ray):
    busy_team(team, 3)
    team.shell.run("profile", "data.jsonl")
    result = team.eval("--gate", "last", *ray, method="vote").json
    assert (result["questions"], result["correct"], result["spent_usd"]) == (2, 2, 0)
    assert len(team.seen()) == 9


def test_search_and_forge_give_one_machines_files(team, ray):
    busy_team(team, 2)
    shell = team.shell
    search = ("search", "data.jsonl", "--method", "random", "--purchases", 2, "--json")
    whole = shell.run(*search, "--store", "alone", "--out", "one.jsonl").json
    assert shell.run(*search, "--out", "all.jsonl", *ray).json == whole
    assert (shell.folder / "all.jsonl").read_text() == (shell.folder / "one.jsonl").read_text()

    shell.write("scenes.toml", SCENES)
    team.replies["beta"] = lambda seen: "Consider this. " + seen.turns[0].text
    forge = ("forge", *FORGE, "--writer", "beta")
    shell.run(*forge, "--store", "alone", "--out", "one")
    assert shell.run(*forge, "--out", "all", *ray).json["reworded"] == 16
    assert files(shell.folder / "all") == files(shell.folder / "one")


def test_a_workers_trouble_and_a_wrong_address_are_told(team, ray):
    team.dataset(1)
    team.replies["alpha"] = Error(401, "bad key")
    complaint = team.shell.run("profile", "data.jsonl", *ray, status=2).err
    assert "shard 1/1 on " in complaint and "bad key" in complaint
    assert not query(team.store, "SELECT * FROM holds")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert (
            f"cannot join a Ray cluster at {address}" in team.eval("--ray", address, status=2).err
        )
