"""What a sandboxed worker can reach and use up. Each probe aims at something the test has made."""

import json
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from conftest import BIN
from sandbox_driver import Driver
from team import wait_until

MB = 1 << 20


def python(task, code, **grants):
    assert task.do("put", name="probe.py", text=code) is None
    return task.sh(f"{sys.executable} probe.py", **grants)


def descendants(ancestor):
    children = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            parent = int(stat.read_text().rpartition(")")[2].split()[1])
        except (OSError, IndexError):
            continue
        children.setdefault(parent, []).append(int(stat.parent.name))
    found = [ancestor]
    for process in found:
        found += children.get(process, [])
    return found[1:]


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (OSError, IndexError):
        return False


def test_lines_pass_both_ways_even_when_longer_than_a_socket_holds(sandbox):
    task = sandbox.task()
    task.do("run", command=["cat"])
    for line in ("é", "", "x" * (3 * MB)):
        assert task.do("send", line=line) == {"line": line}


def test_a_tool_finds_no_dataset_home_keys_or_other_tasks(sandbox, shell):
    gold = shell.write("dataset.json", "42")
    other = sandbox.task()
    other.do("put", name="theirs.txt", text="x")
    other.do("run", command=["sleep", "1234"])
    task = sandbox.task()
    assert "No such file" in task.sh(f"cat {gold}")
    assert "No such file" in task.sh(f"ls {shell.folder}")
    assert "sk-private" not in task.sh("env; cat /proc/*/environ")
    assert task.sh("ls -A; ls -A /tmp/*.txt 2>/dev/null") == ""
    assert task.sh("cat /proc/*/cmdline | tr -d '\\0' | grep -c 'sleep12[3]4'") == "0"


def test_granted_paths_are_read_only_and_alone(sandbox, shell):
    shown = shell.write("data/shown.txt", "seen")
    shell.write("data/hidden.txt", "unseen")
    task = sandbox.task()
    grants = {"readable": [str(shown)], "environment": ["LAB=b 2"]}
    assert task.sh(f"cat {shown}; ls {shown.parent}; echo $LAB", **grants) == "seenshown.txt b 2"
    for change in (f"echo x >> {shown}", f"chmod 0 {shown}"):
        assert "Read-only" in task.sh(change, **grants)
    assert shown.read_text() == "seen"
    assert "absent" in task.do("run", command=["true"], readable=["absent"])["error"]
    assert "on PATH" in task.do("run", command=["no-such-program"])["error"]


def test_a_worker_has_no_privileges(sandbox):
    status = sandbox.task().sh("grep -E '^(CapEff|CapPrm|NoNewPrivs|Seccomp):' /proc/self/status")
    assert status.split()[1::2] == ["0" * 16, "0" * 16, "1", "2"]


def test_the_network_is_there_only_when_granted(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection({server.getsockname()}); print('in')"
        assert "Network is unreachable" in python(sandbox.task(), code)
        assert python(sandbox.task(), code, network=True) == "in"


def test_local_sockets_stay_shut_whatever_is_granted(sandbox):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{folder}/socket")
        server.listen()
        code = f"import socket; socket.socket(socket.AF_UNIX).connect('{folder}/socket')"
        assert "PermissionError" in python(sandbox.task(), code, network=True, readable=[folder])


@pytest.mark.parametrize(
    ("script", "failure"),
    [
        ("kill -SEGV $$", "crashed (Segmentation fault)"),
        ("sleep 60 & exit 7", "exited with status 7"),
        ("cat /dev/zero", "gave a result of over 1.0 MB"),
    ],
)
def test_a_failure_is_named_and_the_workspace_outlives_it(sandbox, script, failure):
    task = sandbox.task(output=10**6)
    task.do("run", command=["sh", "-c", f"echo kept > a; printf 'why\\377' >&2; {script}"])
    assert task.do("send") == {"failure": failure, "errors": "why"}
    assert task.sh("cat a") == "kept"


def test_a_stop_ends_the_wait(sandbox):
    task = sandbox.task()
    task.do("run", command=["sleep", "600"])
    assert task.do("send", stop=True, timeout=600) == {"error": "interrupted"}


def test_memory_is_capped_over_all_processes(sandbox):
    code = "import os, time; os.fork(); os.fork(); held = b'x' * 40_000_000; time.sleep(50)"
    assert python(sandbox.task(memory=10**8), code)["failure"] == "used over 100 MB of memory"


def test_processes_are_capped(sandbox):
    reply = sandbox.task(processes=16).sh("for i in $(seq 40); do sleep 50 >&- 2>&- & done; wait")
    # The kernel refuses an ordinary user's process; root's are counted and killed.
    assert "fork" in reply or reply["failure"] == "started over 16 processes and threads"


def test_disk_is_capped(sandbox):
    task = sandbox.task(disk=MB, files=8)
    for folder in ("/tmp", "."):
        assert "No space" in task.sh(f"cd {folder}; head -c 700000 /dev/zero | tee a >b")
    assert "a workspace holds" in task.do("put", name="c", text="x" * MB)["error"]
    assert task.do("read", name="c") is None
    assert "No space" in task.sh("touch $(seq 9)")


def test_changes_are_what_tools_did_since_the_last_look(sandbox):
    task = sandbox.task()
    for name in ("in/same.txt", "in/edited.txt", "gone.txt"):
        task.do("put", name=name, text="aaaa")
    assert task.do("changes") == {"written": [], "removed": []}
    task.sh(
        "printf bbbb > in/edited.txt; rm gone.txt; mkdir -p a/b; echo é > a/b/é; chmod 0 a/b/é a ."
    )
    assert task.do("changes") == {"written": ["a/b/é", "in/edited.txt"], "removed": ["gone.txt"]}
    assert task.do("read", name="a/b/é") == "é\n"
    task.do("remove", name="in/same.txt")
    assert task.do("changes") == {"written": [], "removed": []}
    assert task.sh("ls in") == "edited.txt"


def test_what_a_tool_leaves_leads_nowhere(sandbox, shell):
    outside = shell.write("outside/file.txt", "private")
    task = sandbox.task(disk=MB)
    task.sh(
        f"ln -s {outside} link; ln -s {outside.parent} folder; mkfifo pipe; mkdir -p tree/x;"
        "truncate -s 1T huge; truncate -s 900K s1 s2 s3; touch \"$(printf 'a\\377')\""
    )
    written = task.do("changes")["written"]
    assert len([name for name in written if name not in ("huge", "tree/x/")]) == 1
    for name in ("link", "folder/file.txt", "pipe", "tree", f"../../..{outside}", str(outside)):
        assert task.do("read", name=name) is None
    task.do("remove", name="folder/file.txt")
    for name in ("link", "folder/file.txt", "pipe", "tree"):
        task.do("put", name=name, text="ours")
        assert task.do("read", name=name) == "ours"
    assert "not a path inside" in task.do("put", name="../x", text="")["error"]
    assert outside.read_text() == "private"


@pytest.mark.parametrize("killed", [False, True])
def test_two_hundred_tasks_leave_nothing_behind(shell, killed):
    temporary = shell.folder / "tmp"
    temporary.mkdir()
    driver = Driver(shell, env={"TMPDIR": str(temporary)})
    script = "echo $0 > mine; setsid sleep 600 & cat mine; exec sleep 600"
    steps = [
        lambda n: {"do": "open"},
        lambda n: {"do": "run", "command": ["sh", "-c", script, str(n)]},
        lambda n: {"do": "send"},
    ]
    for step in steps:
        replies = driver.ask([{"task": n} | step(n) for n in range(1000, 1200)])
    assert replies == [{"line": str(n)} for n in range(1000, 1200)]
    assert driver.task().python().call("execute_code", code="1") == {"value": 1}
    processes = descendants(driver.process.pid)
    assert len(processes) > 600
    if killed:
        driver.process.kill()
    shell.finish(driver.process, "", status=-9 if killed else 0)
    wait_until(lambda: not any(map(is_running, processes)))
    assert sorted(shell.folder.rglob("*")) == [temporary]


def replies_in_user_namespace(options, requests):
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    command = ["unshare", "--user", *options, BIN / "drive-sandbox"]
    done = subprocess.run(command, input=lines, capture_output=True, text=True, timeout=120)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_an_ordinary_user_has_a_sandbox_too(tmp_path):
    requests = [
        {"do": "open"},
        {"do": "run", "command": ["sh", "-c", f"echo x > a; chmod 0 a .; ls {tmp_path} 2>&1"]},
        {"do": "send"},
        {"do": "read", "name": "a"},
    ]
    replies = replies_in_user_namespace(["--map-user=1000", "--map-group=1000"], requests)
    assert "No such file" in replies[2]["line"] and replies[3] == "x\n"


def test_without_namespaces_nothing_runs_and_the_message_says_why():
    # The limit is that of the test's own namespace.
    forbid = 'echo 0 > /proc/sys/user/max_mnt_namespaces && exec "$0"'
    [reply] = replies_in_user_namespace(["--map-root-user", "sh", "-c", forbid], [{"do": "open"}])
    assert "no sandbox can be made (making a mount namespace" in reply["error"]
    assert "docs/sandbox.md" in reply["error"]
