"""Kills a command or fills its disk, again and again, and compares it with an undisturbed one.

ORRERY_KILLS says how often, and a disk is filled a fifth as often.
A job writes in three folders: store, out and tmp.
"""

import contextlib
import json
import math
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

BIN = Path(os.environ.get("ORRERY_BIN", Path(__file__).parents[2] / "build/release/bin"))
KILLS = int(os.environ.get("ORRERY_KILLS", 2))
PLACES = ("store", "out", "tmp")
PAGE = 4096
ROOM_FOR_CALLS = 16 << 20  # with less, no call is made
AMPLE = 64 << 20
NO_ROOM = r"No space left on device|is full|MB is needed"
FINISHED_ROWS = {
    "calls": "SELECT key, question_id, epoch, model, cost_nanos, reply FROM calls",
    "tool_results": "SELECT * FROM tool_results",
    "blobs": "SELECT * FROM blobs",
    "trees": "SELECT trees.* FROM trees JOIN episodes USING (run, position)"
    " WHERE outcome != 'unfinished'",
    # A server's episodes are compared as its replies, and rounds of training as their report.
    "episodes": "SELECT episodes.* FROM episodes JOIN runs ON id = run"
    " WHERE outcome != 'unfinished' AND command NOT IN ('serve', 'train')",
}


def read_report(process):
    """What a command printed but for what it paid itself, and its messages."""
    out, err = process.communicate(timeout=300)
    report = json.loads(out) if process.returncode == 0 and out else None
    if isinstance(report, dict):
        report = {k: v for k, v in report.items() if k not in ("spent_usd", "paid_calls")}
    return report, err


@dataclass
class Job:
    command: list
    program: str = "orrery"
    drive: Callable = read_report  # gives the result of a process, and its messages
    outputs: str = ".*"  # the files under out that are results
    in_flight: int = 0  # the most paid calls at one time
    billed: Callable = lambda: 0  # the paid requests that the mock has had so far
    # A repeat of the finished command is refused, or reports that there was nothing to do.
    happens_once: bool = False
    env: dict = field(default_factory=dict)


@dataclass
class State:
    rows: set
    files: dict
    paid: int = field(compare=False)
    holds: int = field(compare=False)


def files_in(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def writes_of(pid):
    """The calls of write() so far, by a process and all that it started."""
    try:
        own = int(re.search(rb"syscw: (\d+)", Path(f"/proc/{pid}/io").read_bytes())[1])
        lists = [Path(f"/proc/{pid}/task/{t}/children") for t in os.listdir(f"/proc/{pid}/task")]
        children = [int(child) for file in lists for child in file.read_bytes().split()]
    except OSError:
        return 0
    return own + sum(map(writes_of, children))


class Trial:
    """Runs `job` undisturbed, from what the user's folder holds now, and keeps the result."""

    def __init__(self, user, job):
        self.folder, self.job = user.folder, job
        self.env = user.env | job.env | {"TMPDIR": str(self.folder / "tmp")}
        self.seen_at = self.folder  # where the command's files are, for this process
        self.launcher = []
        self.lost_calls = 0  # the most that the latest interruption may have cost
        self.draw = random.Random(str(job.command[:4]))
        for place in PLACES:
            (self.folder / place).mkdir(exist_ok=True)
            shutil.copytree(self.folder / place, self.folder / "start" / place)
        self.start = self.latest = self.state()
        self.writes, self.bill_limit = 1, job.billed()
        status, self.result, said = self.run(moment=math.inf)
        assert status == 0, said
        self.whole = self.state()
        assert self.whole != self.start
        self.sizes = {p: sum(map(len, files_in(self.folder / p).values())) for p in PLACES}
        self.check_bill(self.whole)

    def run(self, moment=None, disturb=subprocess.Popen.kill):
        """`moment` is the number of writes after which the process is disturbed."""
        command = [*self.launcher, BIN / self.job.program, *map(str, self.job.command)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with (
            ThreadPoolExecutor(1) as pool,
            subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **pipes) as process,
        ):
            try:
                driven, begun = pool.submit(self.job.drive, process), time.monotonic()
                while moment and not driven.done():
                    self.writes = max(self.writes, writes := writes_of(process.pid))
                    if writes >= moment:
                        disturb(process)
                        break
                    time.sleep(0.001 + (time.monotonic() - begun) / 200)
                result, said = driven.result()
            finally:
                process.kill()
        assert "Sanitizer" not in said, said
        return process.returncode, result, said

    def state(self):
        files = files_in(self.seen_at / "out")
        results = [n for n in files if re.fullmatch(self.job.outputs, n) and ".part" not in n]
        state = State(set(), {name: files[name] for name in results}, 0, 0)
        # A copy is read, so that recovering the store is left to the next command.
        copy = self.folder / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(self.seen_at / "store", copy)
        with contextlib.closing(sqlite3.connect(copy / "orrery.sqlite")) as store:
            assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            if store.execute("SELECT * FROM sqlite_schema").fetchall():
                for table, sql in FINISHED_ROWS.items():
                    state.rows |= {(table, *row) for row in store.execute(sql)}
                [[state.paid]] = store.execute("SELECT count(*) FROM calls WHERE cost_nanos > 0")
                [[state.holds]] = store.execute("SELECT count(*) FROM holds")
        return state

    def begin_anew(self):
        for place in PLACES:
            for path in (self.seen_at / place).iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            shutil.copytree(self.folder / "start" / place, self.seen_at / place, dirs_exist_ok=True)
        self.latest = self.start

    def check_bill(self, state):
        """Each paid request is stored once, or was in flight at a kill and is still held."""
        self.bill_limit += state.paid - self.start.paid + state.holds
        assert self.job.billed() <= self.bill_limit

    def check_interrupted(self):
        """Nothing that was finished is lost or damaged. True if there is work left."""
        earlier, now = self.latest, self.state()
        self.latest = now
        assert earlier.rows <= now.rows <= self.whole.rows
        assert earlier.files.keys() <= now.files.keys()
        sound = {*self.start.files.values(), *self.whole.files.values()}
        assert [name for name, content in now.files.items() if content not in sound] == []
        assert now.holds - earlier.holds <= self.lost_calls
        return now != self.whole

    def check_finished(self, status, result, said):
        if not (self.job.happens_once and self.latest != self.start):
            assert status == 0, said
            assert result == self.result
        now = self.state()
        assert now.rows == self.whole.rows and now.files == self.whole.files
        assert list((self.seen_at / "out").rglob("*.part")) == []
        self.check_bill(now)

    def repeat(self, disturbed_run, times, label):
        """Goes on until `times` runs have been stopped with work left to do."""
        tally = Counter()
        while tally["mid-work"] < times:
            self.begin_anew()
            for _ in range(min(5, times - tally["mid-work"])):
                tally["runs"] += 1
                assert tally["runs"] < 50 * times, "the job ends too soon to be disturbed"
                if finished := disturbed_run():
                    break
                has_work_left = self.check_interrupted()
                tally["mid-work" if has_work_left else "after the work"] += 1
                if not has_work_left:
                    break
            self.check_finished(*(finished or self.run()))
            tally["jobs compared"] += 1
        print(label, dict(tally))

    def kill(self):
        """Each kill follows a write that is drawn from all that the job makes."""

        def killed_run():
            self.lost_calls = self.job.in_flight
            outcome = self.run(self.draw.randint(1, self.writes))
            return None if outcome[0] == -signal.SIGKILL else outcome

        self.repeat(killed_run, KILLS, "killed:")

    def fill(self, place):
        """`place` is a small disk. Each run has a drawn amount of room, or has calls in flight
        when something else takes all of it."""
        makes_calls = place == "store" and self.job.in_flight > 0

        def cramped_run():
            # The store's log grows to several times the size that the store ends with.
            room = int(self.sizes[place] * self.draw.random() ** 2 * (4 if place == "store" else 1))
            way = self.draw.choice(["small", "tight", "taken"]) if makes_calls else "small"
            self.lost_calls = self.job.in_flight if way == "taken" else 0
            if way == "taken":
                disk.leave(AMPLE)
                moment = self.draw.randint(1, self.writes)
                status, result, said = self.run(moment, lambda _: disk.leave(0))
            else:
                disk.leave(room + (ROOM_FOR_CALLS if way == "tight" else 0))
                status, result, said = self.run()
            disk.leave(AMPLE)
            if status == 0 and not re.search(NO_ROOM, said):
                return status, result, said
            [*_, complaint] = said.splitlines()
            assert status in (0, 1) and re.search(NO_ROOM, complaint), said
            assert re.search(rf"[ /\[]{place}\b", complaint), said
            return None

        with SmallDisk(self.folder, place) as disk:
            self.seen_at, self.launcher = disk.seen_at, disk.launcher
            self.repeat(cramped_run, math.ceil(KILLS / 5), f"{place} full:")
        self.seen_at, self.launcher = self.folder, []


class SmallDisk:
    """A tmpfs on folder/place, which only commands that begin with `launcher` have there."""

    def __init__(self, folder, place):
        self.mount = folder / place
        script = 'mount -t tmpfs -o size=64m tmpfs "$0" && echo mounted && exec cat'
        self.keeper = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", script, self.mount],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.keeper.stdout.readline() == b"mounted\n"
        self.seen_at = Path(f"/proc/{self.keeper.pid}/root{folder}")
        self.launcher = ["nsenter", f"--target={self.keeper.pid}", "--user", "--mount"]
        self.launcher += ["--preserve-credentials", "env", f"--chdir={folder}"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.keeper.communicate()

    def leave(self, room, attempts=100):
        used = shutil.disk_usage(self.seen_at / self.mount.name).used
        size = max(PAGE, used + room // PAGE * PAGE)  # 0 would mean no limit
        remount = ["mount", "--options-mode=ignore", "-o", f"remount,size={size}", self.mount]
        # It fails if more has been written meanwhile.
        if subprocess.run([*self.launcher, *remount], capture_output=True).returncode:
            assert attempts > 1, "the disk cannot be resized"
            self.leave(room, attempts - 1)
