"""Each limit of docs/limits.md that no other file tries: at it, and one past it."""

import json
import resource

import pytest
from conftest import BIN
from mocks import Raw
from served import Served
from team import by_turn, delegate, submit

MIB = 1 << 20
INITIALIZE = '{"jsonrpc": "2.0", "id": 1, "method": "initialize"}\n'


def cap():
    """Past these a program dies, so no refusal can come from having done the work."""
    caps = {resource.RLIMIT_CPU: 30, resource.RLIMIT_DATA: 1024 * MIB}
    if BIN.parent.name in ("asan", "tsan"):  # They map terabytes.
        return
    for kind, most in caps.items():
        resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def nested(depth, inner="1"):
    return "[" * depth + inner + "]" * depth


# Each of these gives the program something of size n, and returns its complaint, if any.


def run(team, *args, **options):
    result = team.shell.run(*args, status=None, preexec_fn=cap, **options)
    assert result.status in (0, 1, 2), result
    return result.status and result.err


def call(team, tool, *flags, **arguments):
    return run(team, "tools", "call", tool, json.dumps(arguments), *flags)


def configure(team, text):
    team.shell.write("orrery.toml", text)
    return run(team, "runs", "list")


def pilot(team, name, text):
    return run(team, "eval", team.shell.write(name, text), "--method", "single")


def post(team, body):
    with Served(team.shell, "--no-tools", preexec_fn=cap) as server:
        status, text = server.request("/v1/chat/completions", body)
    return status != 200 and f"{status} {text}"


def chat(extra=""):
    return '{"model": "orrery", "messages": [{"role": "user", "content": "Why?"}]' + extra + "}"


def question_bytes(team, n):
    return run(team, "ask", "--no-tools", "--budget", 10, stdin="x" * n)


def options(team, n):
    team.replies["lead"] = by_turn(delegate(), submit("B"))
    return run(team, "ask", "Which?", "--no-tools", *(f"--option=x{i}" for i in range(n)))


def toml_bytes(team, n):
    return configure(team, "#" * n)


def toml_depth(team, n):
    return configure(team, f'models.m.provider = "ollama"\nmodels.m.extra_body{".a" * (n - 3)} = 1')


def toml_list_depth(team, n):
    return configure(team, f'[models.m]\nprovider = "ollama"\nextra_body.a = {nested(n - 4)}')


def record_depth(team, n):
    return pilot(team, "a.jsonl", f'{{"question": "Why?", "answer": 1, "note": {nested(n - 1)}}}')


def record_bytes(team, n):
    return pilot(team, "a.jsonl", '{"question": "Why?", "answer": 1}'.ljust(n))


def table_cells(team, n):
    names = "".join(f",c{i}" for i in range(n - 2))
    return pilot(team, "a.csv", f"question,answer{names}\nWhy?,1{names}\n")


def profiled_experts(team, n):
    lab = f'[providers.lab]\napi = "chat"\nbase_url = "{team.mock.base_url}"\n'
    team.shell.write("orrery.toml", lab + "price = { input = 0, output = 0 }")
    return run(team, "profile", team.dataset(1), *(f"--expert=lab/m{i}" for i in range(n)))


def reply_bytes(team, n):
    reply = {"choices": [{"message": {"content": "B"}, "finish_reason": "stop"}]}
    team.replies["*"] = Raw(200, json.dumps(reply).ljust(n))
    team.configure(alpha="stream = false")
    result = team.shell.run("ask", "Why?", "--method", "single", status=None, preexec_fn=cap)
    return result.status and result.out + result.err


def mcp(team, message):
    replies = team.shell.run("mcp", stdin=INITIALIZE + message, preexec_fn=cap).out
    reply = json.loads(replies.splitlines()[1])
    return ("error" in reply or reply["result"].get("isError")) and json.dumps(reply)


def ping(params="0"):
    return f'{{"jsonrpc": "2.0", "id": 2, "method": "ping", "params": {params}}}'


def mcp_bytes(team, n):
    return mcp(team, ping().ljust(n))


def mcp_depth(team, n):
    return mcp(team, ping(nested(n - 1)))


def body_bytes(team, n):
    return post(team, chat().ljust(n))


def body_depth(team, n):
    return post(team, chat(f', "metadata": {nested(n - 1)}'))


def body_values(team, n):
    head = chat(', "metadata": []')
    return post(team, head.replace("[]", "[0" + ",0" * (n - sum(map(head.count, ",[{"))) + "]"))


def formula_bytes(team, n):
    return call(team, "evaluate_formula", expression=("1+" * (n // 2 - 1) + "1").rjust(n))


def formula_depth(team, n):
    return call(team, "evaluate_formula", expression="(" * (n - 1) + "1" + ")" * (n - 1))


def unit_bytes(team, n):
    return call(team, "convert_units", value=1, to="m", **{"from": "k" + "m".ljust(n - 1)})


def unit_depth(team, n):
    return call(team, "convert_units", value=1, to="m", **{"from": "(" * n + "km" + ")" * n})


def chemical_formula_bytes(team, n):
    return call(team, "molar_mass", formula="(" * 499 + "H" * (n - 998) + ")" * 499)


LIMITS = [
    (question_bytes, MIB, "standard input is over the limit of 1 MiB"),
    (options, 26, "from 2 to 26 options"),
    (toml_bytes, MIB, "orrery.toml is over the limit of 1 MiB"),
    (toml_depth, 32, "line 2: this is nested over 32 deep"),
    (toml_list_depth, 32, "line 3: this is nested over 32 deep"),
    (record_depth, 64, "line 1: this is not valid JSON (nested over 64 deep)"),
    (record_bytes, 128 * MIB, "line 1: a record is over the limit of 128 MiB"),
    (table_cells, 1000, "1000 cells"),
    (profiled_experts, 24, "at most 24 experts"),
    (reply_bytes, 64 * MIB, "the reply is over 64 MiB"),
    (mcp_bytes, 64 * MIB, "at most 64 MiB"),
    (mcp_depth, 64, "nested over 64 deep"),
    (body_bytes, 32 * MIB, "at most 32 MiB"),
    (body_depth, 64, "nested over 64 deep"),
    (body_values, 4_000_000, "at most 4000000 commas and opening brackets"),
    (formula_bytes, 8000, "at most 8000 bytes"),
    (formula_depth, 200, "nested over 200 deep"),
    (unit_bytes, 256, "at most 256 bytes"),
    (unit_depth, 8, "cannot read the unit"),
    (chemical_formula_bytes, 1000, "at most 1000 bytes"),
]


@pytest.mark.parametrize("attempt, limit, why", LIMITS, ids=[row[0].__name__ for row in LIMITS])
def test_input_works_at_the_limit_and_is_refused_past_it(team, attempt, limit, why):
    assert why in attempt(team, limit + 1)
    assert not attempt(team, limit)


@pytest.mark.parametrize("attempt", [toml_depth, record_depth, mcp_depth, body_depth])
def test_nesting_far_past_the_limit_overflows_no_stack(team, attempt):
    assert "nested over" in attempt(team, 300_000)


def test_a_file_too_large_for_a_workspace_is_refused_unread(team):
    with open(team.shell.folder / "sparse", "wb") as file:
        file.truncate(4096 * MIB)
    assert "over the limit of 256 MiB" in call(team, "molar_mass", "--file", "sparse", formula="H")


def test_an_episode_with_the_deepest_arguments_can_be_read_back(team):
    action = {"action": "call_tool", "tool": "molar_mass"}
    action["arguments"] = {"formula": json.loads(nested(62, '"H2O"'))}
    team.replies["lead"] = by_turn(json.dumps(action), delegate(), submit("B"))
    team.dataset(1)
    exported = team.shell.run("runs", "export", team.eval(method="orchestrator").json["run"]).out
    assert "H2O" in exported
