"""bench/all.py keeps up with the program. Nothing is timed here."""

import subprocess
import sys

from conftest import ROOT


def test_every_command_and_route_has_a_benchmark():
    command = [sys.executable, ROOT / "bench/all.py", "--check"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
