"""How the scripts get a package manager on a machine that has none."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

MANAGER = b'#!/bin/sh\necho "manager ran: $*"\nexit 1\n'
TOOLS = "bash cat chmod cmp curl dirname flock mkdir mv readlink rm sed sha256sum uname"


@pytest.mark.parametrize("genuine", [True, False])
def test_micromamba_runs_only_if_it_matches_its_checksum(tmp_path, genuine):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for name in ("environment.yml", "environment-compiler.yml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "bin").mkdir()
    for tool in TOOLS.split():
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool) or ROOT / "build/env/bin" / tool)
    release = tmp_path / "releases/latest/download"
    release.mkdir(parents=True)
    for name in ("micromamba-linux-64", "micromamba-linux-aarch64"):
        (release / name).write_bytes(MANAGER if genuine else MANAGER + b"#")
        Path(f"{release / name}.sha256").write_text(hashlib.sha256(MANAGER).hexdigest())
    env = {"PATH": str(tmp_path / "bin"), "MICROMAMBA_RELEASES": f"file://{tmp_path}/releases"}
    result = subprocess.run([tmp_path / "scripts/run"], env=env, capture_output=True, text=True)
    assert result.returncode == 1
    assert ("manager ran: create" in result.stderr) is genuine
    assert ("published checksum" in result.stderr) is not genuine
