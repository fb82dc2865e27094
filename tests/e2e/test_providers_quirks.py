"""What is particular to one provider, or to the connection."""

import json
import threading

import pytest
from mocks import Answer, Call, Error, Raw, Tokens
from provider_client import KEY, TOOLS, Client, result, user


@pytest.fixture
def compatible(shell):
    with Client(shell, "openai-compatible") as client:
        yield client


def test_chat_sends_text_as_a_plain_string(compatible):
    compatible.send(user("One.", "Two."))
    assert compatible.last.body["messages"] == [{"role": "user", "content": "One.\n\nTwo."}]


def test_chat_invents_ids_for_calls_that_have_none(compatible):
    call = {"function": {"name": "plot", "arguments": {"x": 1}}}
    body = {"choices": [{"message": {"tool_calls": [call, call]}, "finish_reason": "stop"}]}
    first = compatible.send(script=Raw(200, body))
    assert first["finish"] == "tool_calls"
    results = [result(call, "fine") for call in first["tool_calls"]]
    compatible.send(user("Why?"), {"reply": first}, *results)
    one, two = compatible.last.turns[1].calls
    assert one.id != two.id and one.arguments == {"x": 1}


def test_openrouter_gets_streamed_reasoning_back_in_one_piece(shell):
    with Client(shell, "openrouter", stream=True) as client:
        first = client.send(script=Answer(reasoning="A long thought.", calls=[Call("plot", {})]))
        client.send(user("Why?"), {"reply": first}, result(first["tool_calls"][0], "fine"))
    (detail,) = client.last.body["messages"][1]["reasoning_details"]
    assert (detail["text"], detail["signature"]) == ("A long thought.", client.last.signature)


def test_openai_chat_errors_say_which_setting_mends_them(shell):
    with Client(shell, "openai-chat") as client:
        with_tools = client.send(tools=TOOLS, effort="high")
        old_cap = client.send(output_cap_field="max_tokens")
    assert with_tools["failure"] == old_cap["failure"] == "rejected"
    assert 'api = "responses"' in with_tools["message"]
    assert 'output_cap_field = "max_completion_tokens"' in old_cap["message"]
    assert len(client.mock.refused) == 2 and not client.mock.seen


def test_responses_takes_tools_with_reasoning_and_stores_nothing(shell):
    with Client(shell, "openai-responses") as client:
        client.send(tools=TOOLS, effort="high")
    assert client.last.effort == "high" and client.last.body["store"] is False


@pytest.mark.parametrize("name", ["openai-responses", "openai-chat"])
def test_a_block_by_error_code_is_a_free_refusal(shell, name):
    with Client(shell, name) as client:
        reply = client.send(script=Error(400, "Your prompt was flagged.", "invalid_prompt"))
    assert (reply["finish"], reply["text"]) == ("blocked", "Your prompt was flagged.")
    assert not any(reply["usage"].values())


def test_anthropic_caches_the_first_prefix_and_the_three_longest(shell):
    system = {"role": "system", "parts": [{"text": "rules", "stable": True}]}
    steps = [{"text": f"step {number}", "stable": True} for number in range(6)]
    with Client(shell, "anthropic") as client:
        client.send(system, user(*steps, "directive"))
    blocks = client.last.body["system"] + client.last.body["messages"][0]["content"]
    marked = [block["text"].strip() for block in blocks if "cache_control" in block]
    assert marked == ["rules", "step 3", "step 4", "step 5"]


def test_anthropic_streams_when_the_cap_demands_it(shell):
    with Client(shell, "anthropic") as client:
        for cap in (21_333, 21_334):
            assert client.send(max_output_tokens=cap)["text"] == "OK"
    assert [seen.stream for seen in client.mock.seen] == [False, True]


def test_anthropic_does_not_get_its_own_blank_text_back(shell):
    with Client(shell, "anthropic") as client:
        first = client.send(script=Answer("\n\n", calls=[Call("plot", {})]))
        second = client.send(user("Why?"), {"reply": first}, result(first["tool_calls"][0], ""))
    assert second["text"] == "OK"


@pytest.mark.parametrize(("name", "version"), [("anthropic", "/v1"), ("gemini", "/v1beta")])
def test_the_version_in_a_base_url_is_optional(shell, name, version):
    with Client(shell, name) as client:
        for base_url in (client.mock.url, client.mock.url + version):
            assert client.send(base_url=base_url)["text"] == "OK"


def test_a_gemini_model_name_stays_one_segment_of_the_path(shell):
    with Client(shell, "gemini") as client:
        client.send(model="models/gemini-3")
        client.send(model="../a b?c#é")
    assert [seen.model for seen in client.mock.seen] == ["gemini-3", "../a b?c#é"]


@pytest.mark.parametrize("stream", [False, True])
def test_an_image_that_ollama_left_out_is_noticed(shell, stream):
    shell.write("a.png", b"\x89PNG")
    with Client(shell, "ollama", stream=stream) as client:
        client.mock.native["/api/show"] = {"capabilities": ["completion"]}
        assert client.send()["text"] == "OK"
        assert "left out the images" in client.send(user({"image": "a.png"}))["message"]
        client.mock.native["/api/show"] = {"capabilities": ["completion", "vision"]}
        assert client.send(user({"image": "a.png"}))["text"] == "OK"


@pytest.mark.parametrize(
    ("read", "written", "is_whole"),
    [(4000, 96, True), (4096, 5, False), (4000, 200, False), (50, 5, False)],
    ids=["fits", "prompt cut", "context shifted", "messages dropped"],
)
def test_a_prompt_that_ollama_cut_is_noticed(shell, read, written, is_whole):
    running = {"name": "model-1:latest", "context_length": 4096}
    with Client(shell, "ollama") as client:
        client.mock.native["/api/ps"] = {"models": [{"name": "x", "context_length": 8}, running]}
        answer = Answer("B", tokens=Tokens(input=read, output=written))
        reply = client.send(user("word " * 3000), script=answer)
    assert reply["text"] == "B" if is_whole else "OLLAMA_CONTEXT_LENGTH" in reply["message"]


def test_a_unix_socket_stands_in_for_the_host(shell, monkeypatch):
    monkeypatch.chdir(shell.folder)
    with Client(shell, "openai-compatible", unix_socket="model.sock") as client:
        assert client.send()["text"] == "OK"


def test_no_key_is_sent_unless_one_is_named(compatible):
    compatible.mock.key = None
    compatible.send(api_key_env="")
    assert KEY not in json.dumps(compatible.last.headers)
    assert "authorization" not in compatible.last.headers


@pytest.mark.parametrize("key", ["", " ", "sk-one\nX-Two: 2", "“sk-one”"])
def test_a_missing_or_mangled_key_is_refused_at_once(compatible, key):
    compatible.env["TEST_KEY"] = key
    message = compatible.refuses()
    assert "TEST_KEY" in message and "sk-one" not in message


def test_a_placeholder_key_does_not_censor_the_answer(compatible):
    compatible.env["TEST_KEY"] = compatible.mock.key = "none"
    assert compatible.send(script="none of these")["text"] == "none of these"


def test_a_server_that_is_not_running_bills_nothing(compatible, shell):
    failure = compatible.send(unix_socket="absent.sock")
    assert (failure["failure"], failure["maybe_billed"]) == ("transient", False)
    assert "server is running" in failure["message"]


def test_a_silent_server_is_given_up_on(compatible):
    given_up = threading.Event()
    failure = compatible.send(script=lambda _: given_up.wait(60) and "late", timeout_seconds=1)
    given_up.set()
    assert (failure["failure"], failure["maybe_billed"]) == ("transient", True)


def test_a_redirect_is_not_followed_with_the_key(compatible):
    failure = compatible.send(script=Raw(307, "", {"Location": compatible.mock.url + "/other"}))
    assert failure["failure"] == "unusable" and not compatible.mock.refused


def test_one_model_serves_many_threads(compatible, shell):
    shell.write("a.png", b"\x89PNG" + bytes(5000))
    script = [str(number) for number in range(40)]
    replies = compatible.send_many(40, user({"image": "a.png"}), script=script, threads=8)
    assert sorted(int(reply["text"]) for reply in replies) == list(range(40))
