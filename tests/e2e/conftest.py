"""Runs the built programs as a user would, in a home of their own and with no keys."""

import contextlib
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from mocks import Mock
from mocks.hub import Hub
from sandbox_driver import Driver
from served import Served
from team import Team
from tool_client import Session

pytest.register_assert_rewrite("interruptions")

ROOT = Path(__file__).parents[2]
BIN = Path(os.environ.get("ORRERY_BIN", ROOT / "build/release/bin"))
PASSED_ON = ("PATH", "HF_", "SSL_", "ASAN_", "TSAN_", "UBSAN_")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Shell:
    """A folder to work in, which is also the home directory."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {k: v for k, v in os.environ.items() if k.startswith(PASSED_ON)}
        self.env["HOME"] = str(folder)
        self.env.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def start(self, *args, program="orrery", env=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [BIN / program, *map(str, args)]
        environment = self.env | (env or {})
        return subprocess.Popen(
            command, cwd=self.folder, env=environment, text=True, **(pipes | options)
        )

    def finish(self, process, stdin=None, status=0, timeout=120):
        """Waits for `process` and checks its exit status, unless `status` is None."""
        try:
            out, err = process.communicate(stdin, timeout=timeout)
        finally:
            process.kill()
        assert "Sanitizer" not in (err or "") and "runtime error:" not in (err or ""), err
        assert status is None or process.returncode == status, f"{out}\n{err}"
        return Result(process.returncode, out, err)

    def run(self, *args, stdin="", status=0, timeout=120, **options):
        return self.finish(self.start(*args, **options), stdin, status, timeout)


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)


@pytest.fixture
def tools(shell):
    with Session(shell) as session:
        yield session


@pytest.fixture
def sandbox(shell):
    driver = Driver(shell, env={"OPENAI_API_KEY": "sk-private"})
    yield driver
    shell.finish(driver.process, "")


@pytest.fixture
def hub(shell):
    server = Hub(shell.folder / "hub")
    shell.env = {name: value for name, value in shell.env.items() if not name.startswith("HF_")}
    shell.env["HF_ENDPOINT"] = server.url
    yield server
    server.close()


@pytest.fixture
def team(shell):
    with Mock("openai-compatible") as mock:
        yield Team(shell, mock)
        assert not mock.refused


@pytest.fixture
def serve(shell):
    """Starts `orrery serve` with the given flags, and stops it after the test."""
    with contextlib.ExitStack() as servers:
        yield lambda *flags, **options: servers.enter_context(Served(shell, *flags, **options))
