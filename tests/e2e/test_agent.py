"""Tools in an episode: the orchestrator's call_tool, and the agent's loop."""

import json

import pytest
from mocks import Answer, Call, Mock
from team import Team, by_turn, delegate, submit

# Blue vitriol, from the IUPAC standard atomic weights.
VITRIOL = Call("molar_mass", {"formula": "CuSO4·5H2O"})
QUESTION = "What is the molar mass of CuSO4·5H2O?"
AGENT = ("--method", "agent")


def call_tool(tool, arguments):
    action = {"action": "call_tool", "reasoning": "It is exact."}
    return json.dumps(action | {"tool": tool, "arguments": arguments})


@pytest.mark.parametrize("arguments", [VITRIOL.arguments, json.dumps(VITRIOL.arguments)])
def test_a_tools_result_supports_a_submit(team, arguments):
    team.replies["lead"] = by_turn(call_tool("molar_mass", arguments), submit("249.7 g/mol"))
    result = team.ask(question=QUESTION).json
    assert [step["action"] for step in result["steps"]] == ["call_tool", "submit"]
    first, second = team.seen()
    assert "- molar_mass:" in first.text and "249.6" in second.text
    assert "1. Call molar_mass" in team.shell.run("runs", "show", "last").out


def test_without_tools_none_is_shown_or_run(team):
    team.replies["lead"] = [call_tool("molar_mass", VITRIOL.arguments), delegate(), submit()]
    assert team.ask("--no-tools").json["steps"][0]["action"] == "delegate_task"
    assert "call_tool" not in team.seen()[0].text + json.dumps(team.seen()[0].schema)


def test_a_tool_that_was_not_shown_can_be_searched_for(team):
    search = call_tool("search_tools", {"query": "molar mass of a formula"})
    team.replies["lead"] = [search, submit(), delegate(), submit()]
    assert len(team.ask(question="Why?").json["steps"]) == 3  # a search is no evidence
    assert "- molar_mass:" not in team.seen()[0].text and "- molar_mass:" in team.seen()[1].text


def test_questions_share_no_tool_results(team):
    team.replies["lead"] = by_turn(call_tool("molar_mass", VITRIOL.arguments), submit())
    for question in ("One?", "Two?", "One?"):
        team.ask(question=question)
    assert team.query("SELECT count(*) FROM tool_results") == [(2,)]


def test_a_result_is_passed_on_by_reference(team):
    photon = call_tool("photon_convert", {"wavelength": "532 nm"})
    back = call_tool("photon_convert", {"energy": "$r1.energy"})
    team.replies["lead"] = by_turn(photon, back, submit())
    assert team.ask().json["steps"][1]["result"]["value"]["wavelength"] == pytest.approx(532)
    assert "to pass one on" in team.seen()[0].system


@pytest.mark.parametrize("sees", [True, False])
def test_a_tools_picture_goes_back_to_the_model(team, sees):
    team.configure(lead=f"vision = {json.dumps(sees)}")
    plot = "import matplotlib.pyplot as plt\nplt.plot([1, 2])"
    team.replies["lead"] = by_turn(call_tool("execute_code", {"code": plot}), submit())
    team.ask()
    assert len(team.seen()[1].images) == sees
    assert ("not shown" in team.seen()[1].text) is not sees


def test_a_call_that_has_just_failed_gets_a_hint(team):
    bad = call_tool("molar_mass", {"formula": "Xx2"})
    team.replies["lead"] = by_turn(bad, bad, delegate(), submit())
    first, second = (step["result"]["text"] for step in team.ask().json["steps"][:2])
    assert "not run again" in second and first in second


def test_files_go_in_and_what_is_made_comes_out(team):
    data = team.shell.write("lab/data.csv", "t,v\n1,42.5\n")
    read = call_tool("read_file", {"path": "data.csv"})
    write = call_tool("write_file", {"path": "note.txt", "text": "done"})
    team.replies["lead"] = by_turn(read, write, submit())
    for out in ("first", "replayed"):
        team.ask("--file", data, "--out", out)
        assert [f.read_text() for f in (team.shell.folder / out).iterdir()] == ["done"]
    assert len(team.seen()) == 3 and "42.5" in team.seen()[1].text
    data.write_text("t,v\n1,17.5\n")
    team.ask("--file", data)
    assert "17.5" in team.seen()[-1].text
    assert "needs tools" in team.ask("--file", data, "--no-tools", status=2).err


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "openrouter", "ollama"])
def test_the_agents_loop_keeps_reasoning_state_on_every_provider(shell, provider):
    shell.env |= {f"{provider.upper()}_API_KEY": "sk-0123456789"}
    water = Call("molar_mass", {"formula": "H2O"})
    with Mock(provider) as mock:
        team = Team(shell, mock)
        team.replies["lead"] = [
            Answer("Plan.", reasoning="Hmm.", calls=[VITRIOL, Call("no_such_tool", {})]),
            Answer(calls=[water]),
            r"\boxed{249.7 g/mol}",
        ]
        result = team.ask(*AGENT, question=QUESTION).json
        assert team.ask(*AGENT, question=QUESTION).json["steps"] == result["steps"]
    assert not mock.refused and result["answer"] == "249.7 g/mol"
    results = [turn.text for turn in mock.seen[-1].turns if turn.role == "tool"]
    assert "249.6" in results[0] and "no_such_tool" in results[1] and "18.01" in results[2]


def test_the_agent_can_call_tools_in_text(team):
    action = json.dumps({"tool": "molar_mass", "arguments": VITRIOL.arguments})
    team.replies["lead"] = [f"Thought: weigh it.\nAction: {action}", r"\boxed{249.7}"]
    assert team.ask(*AGENT, "--text-tools", question=QUESTION).json["answer"] == "249.7"
    last = team.seen()[-1]
    assert not last.tools and "molar_mass" in last.system and "249.6" in last.turns[-1].text


def test_the_last_rounds_text_is_the_agents_answer(team):
    team.replies["lead"] = Answer(r"So far \boxed{250}", calls=[VITRIOL])
    assert team.ask(*AGENT, "--max-rounds", 3).json["answer"] == "250"
    assert len(team.seen()) == 3


def test_the_agents_baseline_is_one_request_without_tools(team):
    team.dataset(2)
    team.replies["lead"] = r"\boxed{B}"
    assert team.eval("--no-tools", method="agent").json["correct"] == 2
    assert [(seen.system, seen.tools) for seen in team.seen()] == [("", {})] * 2
