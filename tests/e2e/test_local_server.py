"""Local models at work under a real llama-server."""

import json
import os
import signal
import sqlite3
import stat
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image
from team import patiently, wait_until
from tiny_models import TinyModel, prompt_ids, write_projector

pytestmark = pytest.mark.model

QUESTION = "A 4.7 ohm resistor carries 2.5 A for 30 s. How much heat does it give off?"
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}


class Driver:
    def __init__(self, shell, *specs):
        arguments = (json.dumps({"max_output_tokens": 16} | spec, default=str) for spec in specs)
        self.process = shell.start(*arguments, program="drive-local")
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        self.opened = json.loads(line)

    def begin(self, *calls):
        print(json.dumps(calls, default=str), file=self.process.stdin, flush=True)

    def outcomes(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, text, **call):
        self.begin({"text": text} | call)
        return self.outcomes()[0]

    def servers(self):
        tasks = Path(f"/proc/{self.process.pid}/task")
        return [int(id) for file in tasks.glob("*/children") for id in file.read_text().split()]


@pytest.fixture
def drive(shell):
    drivers = []

    def start(*specs):
        drivers.append(Driver(shell, *specs))
        return drivers[-1]

    # Not under tmp_path, whose name is too long for a socket.
    with tempfile.TemporaryDirectory() as sockets:
        shell.env["TMPDIR"] = sockets
        yield start
        for driver in drivers:
            shell.finish(driver.process, status=None)


@pytest.fixture
def tiny(shell):
    return TinyModel().save(shell.folder / "tiny")


def has_ended(id):
    try:
        return "zombie" in Path(f"/proc/{id}/status").read_text()
    except OSError:
        return True


@pytest.mark.parametrize(
    ("family", "config", "precision", "tolerance"),
    [
        ("llama", {}, "Q8_0", 0.3),
        ("llama", {"rope_scaling": LLAMA3_ROPE}, "F32", 0.03),
        ("qwen2", {}, "F16", 0.03),
        ("qwen3", {}, "F32", 0.03),
        ("qwen3", {}, "Q8_0", 0.3),  # Its heads are wide enough for the 8-bit cache.
    ],
)
def test_a_converted_model_decodes_as_the_original(
    shell, drive, family, config, precision, tolerance
):
    model = TinyModel(family, **config)
    reply = drive({"model": f"{model.save(shell.folder / 'm')}:{precision}"}).ask(QUESTION)
    assert reply["usage"]["input"] == len(prompt_ids(QUESTION))
    assert len(reply["text"]) == 16 and reply["finish"] == "truncated"
    assert model.regret(QUESTION, reply["text"]) < tolerance


def test_every_end_token_ends_a_turn(shell, drive):
    model = TinyModel()
    folder = model.save(shell.folder / "m")
    first = int(model.logits(prompt_ids(QUESTION)).argmax())
    shell.write(
        folder / "generation_config.json", json.dumps({"eos_token_id": [1, 2, 3, 4, first]})
    )
    reply = drive({"model": f"{folder}:F32"}).ask(QUESTION)
    assert reply["finish"] == "done" and reply["usage"]["output"] == 1


@pytest.mark.parametrize(("family", "seen"), [("qwen2", "\u03a9 \xc5"), ("llama", "\u2126 \u212b")])
def test_ohm_and_angstrom_signs_are_composed_only_where_the_tokenizer_does(
    shell, drive, family, seen
):
    reply = drive({"model": TinyModel(family).save(shell.folder / "m")}).ask("\u2126 \u212b")
    assert reply["usage"]["input"] == len(prompt_ids(seen))


def test_a_schema_with_a_high_bound_still_holds_the_reply(drive, tiny):
    answer = {"type": "string", "maxLength": 5000}
    schema = {"type": "object", "properties": {"answer": answer}, "required": ["answer"]}
    reply = drive({"model": tiny, "max_output_tokens": 80}).ask("a", schema=schema)
    assert '"answer"' in reply["text"]


def test_a_model_sees_images_only_with_its_projector(shell, drive, tiny):
    for colour in "red", "blue":
        Image.new("RGB", (32, 32), colour).save(shell.folder / f"{colour}.png")
    assert drive({"model": tiny}).ask("What?", image="red.png")["failure"] == "rejected"
    (weights,) = shell.folder.glob(".cache/orrery/models/*.gguf")
    write_projector(shell.write("seeing/m.gguf", weights.read_bytes()).with_name("mmproj.gguf"))
    driver = drive({"model": "seeing"})
    red, blue = (driver.ask("What?", image=f"{colour}.png") for colour in ("red", "blue"))
    assert red["text"] != blue["text"]


def test_a_template_without_tools_gets_them_as_text(shell, tiny):
    shell.write("orrery.toml", "[providers.local]\nmax_output_tokens = 1")
    model = f"local/{shell.folder / 'tiny'}"
    shell.run("ask", "Why?", "--method", "agent", "--orchestrator", model, status=None)
    with closing(sqlite3.connect(shell.folder / ".local/share/orrery/orrery.sqlite")) as store:
        assert store.execute("SELECT settings ->> 'text_tools' FROM runs").fetchall() == [(1,)]


def test_the_server_is_private_shared_and_started_by_the_first_call(shell, drive, tiny):
    shell.env |= {"OPENAI_API_KEY": "secret", "LLAMA_ARG_TOOLS": "none"}
    driver = drive({"model": tiny}, {"model": tiny, "max_output_tokens": 3})
    assert driver.servers() == []
    assert driver.ask("a")["text"][:3] == driver.ask("a", model=1)["text"]
    (server,) = driver.servers()
    environment = Path(f"/proc/{server}/environ").read_text()
    assert "secret" not in environment and "LLAMA_ARG" not in environment
    (socket,) = Path(shell.env["TMPDIR"]).glob("*/*")
    assert socket.is_socket() and stat.S_IMODE(socket.parent.stat().st_mode) == 0o700
    shell.finish(driver.process)
    assert has_ended(server) and not socket.parent.exists()


def test_nothing_is_left_after_kill_9(shell, drive, tiny):
    bystander, killed, later = (drive({"model": tiny}) for _ in range(3))
    expected = bystander.ask("a")["text"]
    killed.ask("a")
    (server,) = killed.servers()
    killed.process.kill()
    killed.process.wait()  # Its last thread holds the folder's lock.
    wait_until(lambda: has_ended(server))
    later.ask("a")
    assert len(os.listdir(shell.env["TMPDIR"])) == 2
    assert bystander.ask("a")["text"] == expected


def test_ctrl_c_ends_ask_and_a_server_that_never_gets_ready(shell, tiny):
    shell.write("slow-server", "#!/bin/sh\necho $$ >starting\nmv starting id\nsleep 600").chmod(
        0o700
    )
    model = f'provider = "local"\nmodel = "{tiny}"\nllama_server = "./slow-server"'
    shell.write("orrery.toml", f'orchestrator = "m"\nexperts = ["m"]\n[models.m]\n{model}')
    process = shell.start("ask", "--config", "orrery.toml", QUESTION)
    wait_until((shell.folder / "id").exists)
    process.send_signal(signal.SIGINT)
    shell.finish(process, status=3)
    assert has_ended(int((shell.folder / "id").read_text()))


def test_a_temporary_folder_too_long_for_a_socket_does_no_harm(shell, drive, tiny):
    shell.env["TMPDIR"] = str(shell.write("long" * 30 + "/file", "").parent)
    assert drive({"model": tiny}).ask("a")["text"]


def test_a_crash_fails_the_call_and_the_next_one_starts_a_new_server(drive, tiny):
    driver = drive({"model": tiny})
    expected = driver.ask("a")["text"]

    def crash(seconds_to_begin_the_call):
        (server,) = driver.servers()
        os.kill(server, signal.SIGSTOP)
        driver.begin({"text": "a"})
        time.sleep(seconds_to_begin_the_call)
        os.kill(server, signal.SIGKILL)
        (outcome,) = driver.outcomes()
        assert outcome.get("failure") == "transient" and "crashed" in outcome["message"]

    patiently(crash)
    assert driver.ask("a")["text"] == expected


def test_calls_outwait_a_slow_server(drive, tiny):
    driver = drive({"model": tiny})  # The driver's time-out is one second.
    driver.ask("a")
    (server,) = driver.servers()
    os.kill(server, signal.SIGSTOP)
    driver.begin(*[{"text": "a"}] * 6)
    time.sleep(3)
    os.kill(server, signal.SIGCONT)
    assert all(outcome.get("text") for outcome in driver.outcomes())


def test_a_server_that_cannot_start_says_why(shell, drive, tiny):
    driver = drive(
        {"model": tiny, "server_arguments": ["--no-such-option"]},
        {"model": tiny, "server_arguments": ["--override-kv", "general.architecture=str:novel"]},
        {"model": tiny, "llama_server": "./missing"},
    )
    reasons = "--no-such-option", "unknown model architecture: 'novel'", "cannot run ./missing"
    for model, reason in enumerate(reasons):
        # llama-server sometimes exits before its logging thread has written.
        outcomes = (driver.ask("a", model=model) for _ in range(200))
        assert any(o["failure"] == "unusable" and reason in o["message"] for o in outcomes)


def test_weights_replaced_after_opening_are_not_served(drive, tiny):
    stale = drive({"model": tiny})
    drive({"model": TinyModel(seed=1).save(tiny)})
    assert "changed during this run" in stale.ask("a")["message"]


def test_a_prompt_beyond_the_context_is_rejected_and_never_cut(drive, tiny):
    driver = drive({"model": tiny, "context_tokens": 256, "max_output_tokens": 500})
    outcome = driver.ask("x" * 300)
    assert outcome["failure"] == "rejected" and "context_tokens" in outcome["message"]
    reply = driver.ask("x" * 200)
    assert reply["finish"] == "truncated"
    assert reply["usage"]["input"] + reply["usage"]["output"] <= 256


def test_calls_that_do_not_fit_the_context_together_all_succeed(drive, tiny):
    driver = drive({"model": tiny, "context_tokens": 512, "max_output_tokens": 100})
    driver.begin(*[{"text": letter * 300} for letter in "abcdefghi"])
    assert [len(outcome.get("text", "")) for outcome in driver.outcomes()] == [100] * 9


def test_alternating_conversations_both_stay_cached(drive, tiny):
    driver = drive({"model": tiny})
    for turn in range(3):
        for prefix in "conductor " * 30, "expert " * 40:
            usage = driver.ask(f"{prefix}{turn}")["usage"]
            assert turn == 0 or usage["cache_read"] >= len(prefix)
