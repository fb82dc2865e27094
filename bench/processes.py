"""Starts the programs that the benchmarks time, and the mock that they call, and measures them."""

import json
import os
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(os.environ.get("ORRERY_BIN", ROOT / "build/release/bin")).resolve()
ORRERY = BIN / "orrery"

# Linux counts a parent's memory into its child's peak, so the parent is a fresh, small one.
LAUNCHER = """import os, sys, time
began = time.monotonic()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
figures = time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, began
os.write(int(sys.argv[1]), " ".join(map(str, figures)).encode())
sys.exit(status != 0)"""


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float  # of the largest process
    began: float = 0  # on time.monotonic()
    output: str = ""  # its first 64 KiB


def descendants(pid: int) -> list[int]:
    children: list[int] = []
    with suppress(OSError):
        for listed in Path(f"/proc/{pid}/task").glob("*/children"):
            with suppress(OSError):
                children += map(int, listed.read_text().split())
    return [member for child in children for member in (child, *descendants(child))]


def cpu_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # as clock_getcpuclockid(pid)


def memory_mb(pid: int, field: str = "VmHWM") -> float:
    after = Path(f"/proc/{pid}/status").read_text().partition(field + ":")[2]
    return int(after.split()[0]) / 1024 if after else 0


def environment(folder: Path) -> dict[str, str]:
    """No key, configuration or store of the user's."""
    kept = {name: os.environ[name] for name in ("PATH", "ORRERY_TRAINER") if name in os.environ}
    return kept | {"HOME": str(folder)}


def sample_until(finished: IO[bytes], parent: int) -> tuple[float, float]:
    """The CPU seconds and the peak of the descendants, as they were last seen."""
    cpu, peak, pause = dict[int, float](), 0.0, 0.01
    while not select.select([finished], [], [], pause)[0]:
        began = time.thread_time()
        for pid in descendants(parent):
            with suppress(OSError):
                cpu[pid] = cpu_seconds(pid)
                peak = max(peak, memory_mb(pid))
        pause = max(0.01, 20 * (time.thread_time() - began))
    return sum(cpu.values()), peak


def measure(folder: Path, *command: object, stdin: Path = Path(os.devnull)) -> Cost:
    """Runs it to its end. The kernel's count may lack sandboxed workers, which samples add."""
    reading, writing = os.pipe()
    words = [sys.executable, "-ISc", LAUNCHER, *map(str, (writing, *command))]
    with (
        open(reading, "rb") as report,
        stdin.open() as given,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as log,
    ):
        env, fds = environment(folder), [writing]
        launcher = subprocess.Popen(
            words, cwd=folder, env=env, stdin=given, stdout=out, stderr=log, pass_fds=fds
        )
        os.close(writing)
        sampled_cpu, sampled_peak = sample_until(report, launcher.pid)
        failed = launcher.wait()
        out.seek(0)
        log.seek(0)
        output = out.read(1 << 16).decode(errors="replace")
        if failed:
            raise RuntimeError(f"{words[4:]} failed:\n{output}{log.read().decode()[-2000:]}")
        wall, cpu, peak, began = map(float, os.read(reading, 256).split())
    return Cost(wall, max(cpu, sampled_cpu), max(peak, sampled_peak), began, output)


@contextmanager
def running(folder: Path, *command: object, **variables: str) -> Iterator[subprocess.Popen[str]]:
    words, env = [*map(str, command)], environment(folder) | variables
    with subprocess.Popen(words, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def first_line(process: subprocess.Popen[str]) -> str:
    assert process.stdout
    return str(process.stdout.readline())


@contextmanager
def mock(latency: float = 0) -> Iterator[int]:
    """The port of mock_server.py."""
    with running(ROOT, sys.executable, "bench/mock_server.py", latency) as server:
        yield int(first_line(server))


@contextmanager
def served(folder: Path, *flags: object) -> Iterator[tuple[int, int]]:
    """The port and the process id of `orrery serve`."""
    fixed = ("serve", "--json", "--port", 0, "--daily-budget", 1e6)
    with running(folder, ORRERY, *fixed, *flags) as server:
        yield int(json.loads(first_line(server))["url"].rpartition(":")[2]), server.pid
