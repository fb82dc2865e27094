"""Which models a question goes to, and what is refused before any is called."""

import tomllib

import pytest
from mocks import Error, Mock
from team import by_turn, delegate, finding, submit

KEY = "sk-secret-0123456789"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["  "], "the question is empty"),
        (["Why?", "--option", "only"], "from 2 to 26 options"),
        (["Why?", "--image", "missing.png"], "missing.png"),
        (["Why?", "--image", "orrery.toml"], "orrery.toml"),
        (["Why?", "--expert", "alpah"], 'did you mean "alpha"'),
        (["Why?", "--expert", "openai/gpt-5.4"], "OPENAI_API_KEY"),
        (["Why?", "--expert", "alpha", "--expert", "alpha"], "named twice"),
        (["Why?", "--expert", "openai/gpt-5.4", "--local-only"], "--local-only refuses"),
        (["Why?", "--expert", "ollama/big:120b-cloud"], "price of ollama/big:120b-cloud"),
        (["Why?", "--budget", "nan"], "--budget takes a number"),
        (["Why?", "--config", "other.toml"], "cannot read other.toml"),
        (["Why?", "--no-such-flag"], "--no-such-flag"),
    ],
)
def test_bad_input_is_refused_before_any_call(team, arguments, message):
    result = team.shell.run("ask", *arguments, status=2)
    assert message in result.err and not result.out
    assert not team.seen()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"top": "budgit = 1"}, 'line 3: unknown key "budgit"; did you mean "budget"'),
        ({"judge": "max_output_token = 5"}, 'did you mean "max_output_tokens"'),
        ({"alpha": 'pools = ["smart"]'}, "one of frontier, vision, strong, lightweight"),
        ({"alpha": "price = { input = 1 }"}, "input and output"),
        ({"alpha": "price = { input = -1, output = 1 }"}, "input must be a number from 0"),
        ({"alpha": f'api_key_env = "{KEY}"'}, "not the key itself"),
        ({"top": "seed = "}, "orrery.toml, line 3"),
    ],
)
def test_a_faulty_configuration_is_named(team, settings, message):
    team.configure(**settings)
    error = team.ask(status=2).err
    assert message in error and KEY not in error
    assert not team.seen()


def test_a_configuration_saved_on_windows_reads_the_same(team):
    path = team.shell.folder / "orrery.toml"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert team.ask().json["answer"] == "1.1 eV"


@pytest.mark.parametrize("name", ["openai/unheard-of", "openai/gpt-5.4-nano-2031-01-01"])
def test_an_unpriced_model_is_refused_with_the_lines_to_add(shell, name):
    with Mock("openai", r"\boxed{4}") as mock:
        shell.env |= {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": mock.base_url}
        command = ("ask", "2 + 2?", "--expert", name, "--method", "single", "--json")
        error = shell.run(*command, status=2).err
        assert not mock.seen
        lines = error[error.index("[models.") :].replace("INPUT", "3").replace("OUTPUT", "7")
        shell.write("orrery.toml", lines)
        assert shell.run(*command).json["cost_usd"] == pytest.approx((100 * 3 + 20 * 7) / 1e6)


def test_local_servers_need_no_key_and_get_none(team):
    team.ask("--local-only")
    team.ask("--fresh", env={"OPENAI_API_KEY": KEY})
    assert len(team.seen()) == 6
    assert not any("authorization" in seen.headers for seen in team.seen())


def test_keys_in_the_environment_choose_no_model(shell):
    with Mock("openai") as provider, Mock("ollama") as hub:
        env = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": provider.base_url, "HF_ENDPOINT": hub.url}
        result = shell.run("ask", "Why?", env=env | {"HF_HUB_OFFLINE": "1"}, status=None)
    assert result.status != 0 and "Qwen3-VL" in result.err
    assert not provider.seen and not provider.refused


def test_the_cheapest_expert_leads_by_default(team):
    team.configure(beta="price = { input = 1, output = 1 }")
    path = team.shell.folder / "orrery.toml"
    path.write_text(path.read_text().replace('orchestrator = "lead"', ""))
    team.replies["beta"] = by_turn(delegate(), submit())
    team.ask()
    assert [seen.model for seen in team.seen()] == ["beta", "alpha", "beta"]


def test_a_key_reaches_neither_the_terminal_nor_the_store(team):
    team.configure(alpha='api_key_env = "LAB_KEY"', beta='api_key_env = "LAB_KEY"')
    team.replies |= {"alpha": Error(401, f"bad key {KEY}"), "beta": finding(evidence=KEY)}
    team.replies["lead"] = by_turn(delegate(), delegate("beta"), submit())
    result = team.ask(env={"LAB_KEY": KEY})
    assert team.seen("beta")[0].headers["authorization"] == f"Bearer {KEY}"
    assert KEY not in result.out + result.err + team.seen("lead")[-1].text
    assert all(KEY.encode() not in file.read_bytes() for file in team.store.iterdir())


def test_init_proposes_the_providers_whose_keys_are_set(shell):
    env = {"ANTHROPIC_API_KEY": KEY, "GEMINI_API_KEY": KEY}
    shell.run("init", env=env)
    text = (shell.folder / "orrery.toml").read_text()
    written = tomllib.loads(text)
    assert {name.split("/")[0] for name in written["experts"]} == {"anthropic", "gemini"}
    assert KEY not in text
    assert "exists already" in shell.run("init", status=2).err
    shell.write("q.jsonl", '{"question": "Why?", "answer": "4"}')
    assert shell.run("eval", "q.jsonl", "--dry-run", "--json").json["estimated_cost_usd"] > 0


def test_init_without_keys_names_a_local_model(shell):
    shell.run("init")
    written = tomllib.loads((shell.folder / "orrery.toml").read_text())
    assert written["orchestrator"].startswith("local/")


def test_prompts_can_be_overridden(team):
    team.shell.run("init", "--prompts", "mine")
    plain = team.ask().json
    assert team.ask("--prompts", "mine").json["run"] == plain["run"]
    team.shell.write("mine/expert.toml", "sub_question = 'Bitte: {{instruction}}'")
    assert team.ask("--prompts", "mine").json["run"] != plain["run"]
    assert team.seen("alpha")[-1].text.endswith("Bitte: What is the band gap?")
    team.shell.write("mine/expert.toml", "sub_question = '{{instructions}}'")
    assert "no placeholder instructions" in team.ask("--prompts", "mine", status=2).err


def test_a_store_from_a_later_release_is_left_alone(team):
    team.ask()
    team.query("PRAGMA user_version = 99")
    assert "upgrade Orrery" in team.ask(status=2).err
    assert team.query("SELECT count(*) FROM calls") == [(3,)]
