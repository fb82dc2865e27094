"""The commands that help with setting up: doctor and completion."""

import subprocess

import pytest
from conftest import BIN


def faults(result):
    return {name: check["finding"] for name, check in result.json.items() if not check["ok"]}


def test_a_new_user_has_no_fault_and_learns_which_keys_to_set(shell):
    result = shell.run("doctor", "--json")
    assert faults(result) == {}
    assert "OPENAI_API_KEY" in result.json["keys"]["finding"]
    assert "local models use the CPU" in result.json["gpu"]["finding"]
    assert not (shell.folder / ".cache").exists()


def test_each_fault_is_named_and_no_key_is_shown(shell):
    shell.write("orrery.toml", 'experts = ["openai/gpt-5.4", "gemini/gemini-3.1-pro-preview"]')
    shell.write("taken", "")
    env = {"OPENAI_API_KEY": "sk-private", "ORRERY_TRAINER": "/no/trainer"}
    result = shell.run("doctor", "--json", "--store", "taken/store", env=env, status=1)
    found = faults(result)
    assert found.keys() == {"models", "store", "trainer"}
    assert "set the environment variable GEMINI_API_KEY" in found["models"]
    assert "sk-private" not in result.out + result.err


@pytest.mark.parametrize(
    "line, offered",
    [
        ("orrery se", ["search", "serve"]),
        ("orrery train ", ["router", "orchestrator", "agent"]),
        ("orrery train router data --max-co", ["--max-cost"]),
        ("orrery eval ", []),
    ],
)
def test_bash_completes_commands_and_flags(shell, line, offered):
    script = """source <("$0" completion bash); COMP_LINE=$1 COMP_POINT=${#1}
                _orrery "$0"; echo "${COMPREPLY[@]}" """
    assert (
        subprocess.check_output(["bash", "-c", script, BIN / "orrery", line], text=True).split()
        == offered
    )
