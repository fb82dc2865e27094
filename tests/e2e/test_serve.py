"""`orrery serve`, through the official OpenAI and MCP clients."""

import asyncio
import base64
import contextlib
import http.client
import io
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from mocks import Answer, Call, Error, Mock
from PIL import Image
from team import CALL_USD, Team, by_turn, delegate, finding, submit, wait_until
from tool_client import META

CHAT = "/v1/chat/completions"
HELLO = {"model": "single", "messages": [{"role": "user", "content": "Hello"}]}


def refusal(server, status, **body):
    found, text = server.request(CHAT, HELLO | body)
    assert found == status, text
    return json.loads(text)["error"]


def head(length):
    return f"POST {CHAT} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"


def open_session(server):
    """A function that sends a message in a new MCP session."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("POST", "/mcp", '{"jsonrpc": "2.0", "id": 0, "method": "initialize"}')
        headers = {"Mcp-Session-Id": connection.getresponse().headers["Mcp-Session-Id"]}
    return lambda **message: server.request("/mcp", message | {"jsonrpc": "2.0"}, headers=headers)


def held(team, model, reply):
    """Makes `model` wait for the returned event before it replies."""
    release = threading.Event()
    team.replies[model] = lambda _: release.wait(60) and reply
    return release


def test_an_episode_is_a_completion_with_its_cost_and_run(team, serve, shell):
    server = serve()
    names = [model.id for model in server.client.models.list()]
    assert names[0] == "orrery" and {"single", "vote", "cascade", "agent"} < set(names)
    reply = server.chat()
    assert reply.choices[0].message.content == "It follows.\n\nAnswer: 1.1 eV"
    assert reply.choices[0].finish_reason == "stop"
    assert "1. Ask alpha" in reply.choices[0].message.reasoning_content
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == (300, 60)
    assert reply.usage.cost_usd == pytest.approx(CALL_USD)
    shown = shell.run("runs", "show", reply.usage.run, "--json").json
    assert shown["cost_usd"] == pytest.approx(CALL_USD)


def test_steps_are_streamed_while_the_episode_runs(team, serve):
    release = held(team, "alpha", finding())
    chunks = iter(serve().chat(stream=True, stream_options={"include_usage": True}))
    assert next(chunks).choices[0].delta.role == "assistant"
    assert "Ask alpha" in next(chunks).choices[0].delta.reasoning_content
    assert not any(seen.model == "alpha" for seen in team.answered)
    release.set()
    *deltas, end, usage = chunks
    assert "".join(c.choices[0].delta.content or "" for c in deltas).endswith("Answer: 1.1 eV")
    assert end.choices[0].finish_reason == "stop"
    assert usage.choices == [] and usage.usage.cost_usd == pytest.approx(CALL_USD)


def test_conversations_figures_options_and_sampling_reach_the_experts(team, serve):
    team.replies["*"] = r"It is rutile. \boxed{B}"
    figure = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(figure, "PNG")
    url = "data:image/png;base64," + base64.b64encode(figure.getvalue()).decode()
    last = [{"type": "text", "text": "And this?"}, {"type": "image_url", "image_url": {"url": url}}]
    turns = [
        ("system", "Be brief."),
        ("user", "Name it."),
        ("assistant", "Anatase."),
        ("user", last),
    ]
    messages = [{"role": role, "content": content} for role, content in turns]
    server, options = serve(), {"options": ["anatase", "rutile"]}
    reply = server.chat("vote", messages=messages, extra_body=options, temperature=0, max_tokens=77)
    assert reply.choices[0].message.content == "It is rutile. \\boxed{B}\n\nAnswer: B"
    assert len(team.seen()) == 3
    for seen in team.seen():
        assert all(
            part in seen.text for part in ("Be brief.", "Anatase.", "And this?", "B. rutile")
        )
        assert figure.getvalue() in seen.turns[0].parts
        assert (seen.body["temperature"], seen.body["max_tokens"]) == (0, 77)
    server.chat("single", messages=messages)
    assert [turn.text for turn in team.seen()[-1].turns] == ["Name it.", "Anatase.", "And this?"]


def test_options_are_read_from_a_prompt_that_asks_for_a_letter(team, serve):
    server, listed = serve(), "\n\nWhich is stable?\n\nA) anatase\nB) rutile,\nin bulk\nC) brookite"

    def vote(rule, *answers):
        for name, answer in zip(("alpha", "beta", "gamma"), answers, strict=True):
            team.replies[name] = f"So \\boxed{{{answer}}}"
        return server.chat("vote", rule + listed).choices[0].message.content.splitlines()[-1]

    assert vote("Write 'ANSWER: $LETTER'.", "A", r"\text{B}", "(B)") == "Answer: B"
    assert "B. rutile,\nin bulk\nC. brookite" in team.seen()[-1].text
    assert vote("Write 'ANSWER: $LETTERS'.", "A", "B, C", "C, B") == "Answer: BC"
    assert vote("Give each one's band gap.", *["3 eV"] * 3) == "Answer: 3 eV"
    assert listed in team.seen()[-1].text


def test_each_request_is_a_new_draw_unless_it_has_a_seed(team, serve):
    team.replies["*"] = ["one", "two", "three", Answer("fou", finish="truncated")]
    server = serve()
    replies = [server.chat("single", **seed) for seed in ({}, {}, {"seed": 1}, {"seed": 1}, {})]
    assert [r.choices[0].message.content for r in replies] == [
        "one",
        "two",
        "three",
        "three",
        "fou",
    ]
    assert replies[-1].choices[0].finish_reason == "length"


@pytest.mark.parametrize("provider", ["openai-compatible", "gemini", "anthropic"])
def test_a_streamed_tool_call_is_whole_and_its_reasoning_state_comes_back(shell, serve, provider):
    tool = {
        "name": "weigh",
        "parameters": {"type": "object", "properties": {"x": {"type": "number"}}},
    }
    tools = [{"type": "function", "function": tool}]
    with Mock(provider) as mock:
        team = Team(shell, mock)
        team.replies["*"] = [Answer(reasoning="Hm.", calls=[Call("weigh", {"x": 2})]), "It is 4."]
        server = serve(env={"GEMINI_API_KEY": "k", "ANTHROPIC_API_KEY": "k"})
        *events, done = server.request(CHAT, HELLO | {"tools": tools, "stream": True})[1].split(
            "data: "
        )[1:]
        first, middle, last = (json.loads(event)["choices"][0] for event in events)
        assert first["delta"]["role"] == "assistant" and done == "[DONE]\n\n"
        assert last["finish_reason"] == "tool_calls"
        (call,) = middle["delta"]["tool_calls"]
        assert call["index"] == 0 and json.loads(call["function"]["arguments"]) == {"x": 2}
        turns = [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call["id"], "content": "4"},
        ]
        reply = server.chat("single", messages=HELLO["messages"] + turns, tools=tools)
        assert reply.choices[0].message.content == "It is 4." and not mock.refused


def test_what_cannot_be_honoured_is_refused_before_any_call(team, serve):
    server = serve()
    for name, value in {
        "n": 2,
        "top_p": 0.5,
        "stop": ["."],
        "logprobs": True,
        "temperature": "hot",
        "colour": 1,
    }.items():
        assert refusal(server, 400, **{name: value})["param"] == name
    assert refusal(server, 400, model="vote", tools=[{"type": "function"}])["param"] == "tools"
    assert refusal(server, 404, model="gpt-4")["code"] == "model_not_found"
    assert "messages" in refusal(server, 400, messages=[])["message"]
    for url in (team.mock.url, "file:///etc/passwd", "orrery.toml", "data:image/png;base64,AAAA"):
        content = [{"type": "image_url", "image_url": {"url": url}}]
        assert (
            "messages[0].content[0]"
            in refusal(server, 400, messages=[{"role": "user", "content": content}])["message"]
        )
    assert refusal(server, 413, messages=[{"role": "user", "content": "x" * 2**21}])
    assert refusal(server, 413, options=["x" * 2**20, "y"])
    many = [{"role": "user", "content": content}] * 101
    assert "101 images" in refusal(server, 400, messages=many)["message"]
    assert server.request(CHAT, "{")[0] == 400
    with server.connect() as connection:
        connection.sendall(head(2**26).encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert not team.seen()
    usual = {"n": 1, "top_p": 1.0, "stop": None, "store": False, "tool_choice": "none"}
    assert server.chat("single", user="me", **usual).choices


def test_a_providers_failure_is_an_error_and_the_server_goes_on(team, serve):
    import openai

    team.replies["*"] = [Error(402, "no credit"), Error(403, "flagged"), "fine"]
    server = serve()
    with pytest.raises(openai.APIStatusError, match="no credit"):
        server.chat("single")
    assert len(team.seen()) == 1, "the client must not repeat a paid episode unasked"
    with pytest.raises(openai.APIError, match="flagged"):
        list(server.chat("single", stream=True))
    assert server.chat("single").choices[0].message.content == "fine"


def test_a_failure_invites_another_attempt_only_if_that_is_free(team, serve):
    team.replies["alpha"] = Error(503, "down", headers={"retry-after": "0"})
    server = serve()
    assert refusal(server, 502)["code"] == "upstream_error"
    assert refusal(server, 424, model="vote")["code"] == "upstream_error"
    assert team.billed_usd > 0


def test_both_caps_hold_and_the_day_outlasts_a_restart(team, serve):
    team.configure(alpha="max_output_tokens = 20")
    assert "--budget" in refusal(serve("--budget", 0.0001), 402)["message"]
    assert not team.seen()
    for _ in range(2):
        server = serve("--daily-budget", 0.004, "--host", "localhost")
        with ThreadPoolExecutor(8) as pool:
            statuses = list(pool.map(lambda _, s=server: s.request(CHAT, HELLO)[0], range(24)))
        assert set(statuses) <= {200, 429} and 0.002 < team.billed_usd <= 0.004
        assert "--daily-budget" in refusal(server, 429)["message"]
        spent = re.search(r"^orrery_spent_today_usd (.+)", server.request("/metrics")[1], re.M)
        assert float(spent[1]) == pytest.approx(team.billed_usd)
        server.stop()


@pytest.mark.parametrize("stream", [True, False])
def test_a_client_that_hangs_up_stops_the_spending(team, serve, stream):
    team.replies["lead"] = by_turn(delegate("alpha"), delegate("beta", "Check it."), submit())
    team.replies["alpha"] = Error(429, "slow down", headers={"retry-after": "100"})
    server, body = serve(), json.dumps(HELLO | {"model": "orrery", "stream": stream})
    with server.connect() as connection:
        connection.sendall((head(len(body)) + body).encode())
        wait_until(lambda: team.seen("alpha"))
    wait_until(lambda: 'outcome="client_gone"} 1' in server.request("/metrics")[1])
    assert [seen.model for seen in team.seen()] == ["lead", "alpha"]
    assert team.query("SELECT outcome FROM episodes") == [("unfinished",)]


def test_a_stop_finishes_the_episodes_in_flight(team, serve):
    release, server = held(team, "alpha", finding()), serve("--concurrency", 1)
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(server.request, CHAT, HELLO | {"model": "orrery"})
        wait_until(lambda: team.seen("alpha"))
        assert refusal(server, 429)["code"] == "overloaded"
        assert "orrery_questions_in_flight 1\n" in server.request("/metrics")[1]
        server.process.terminate()
        wait_until(lambda: server.request("/health")[0] == 503)
        assert refusal(server, 503)["code"] == "shutting_down"
        release.set()
        assert pending.result()[0] == 200
    server.shell.finish(server.process)
    assert team.query("SELECT count(*) FROM calls UNION ALL SELECT count(*) FROM holds") == [
        (3,),
        (0,),
    ]


def test_idle_connections_starve_nobody(team, serve):
    server = serve()
    with contextlib.ExitStack() as stack:
        for number in range(100):
            stack.enter_context(server.connect()).sendall(b"POST /mcp HT" * (number % 2))
        assert server.request(CHAT, HELLO)[0] == 200


def test_other_pages_and_other_machines_are_kept_out(team, serve, shell):
    server = serve()
    for headers in (
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "other.example"},
    ):
        for path, body in ((CHAT, HELLO), ("/mcp", {"id": 1}), ("/metrics", None)):
            assert server.request(path, body, headers=headers)[0] == 403
    assert not team.seen()
    assert server.request(CHAT, HELLO, headers={"Origin": server.url})[0] == 200
    assert "ORRERY_API_KEY" in shell.run("serve", "--host", "0.0.0.0", status=2).err
    assert "in use" in shell.run("serve", "--port", server.port, status=2).err
    assert "another server" in shell.run("serve", "--port", 0, status=2).err
    server.stop()
    keyed = serve(env={"ORRERY_API_KEY": "sesame"})
    statuses = [
        keyed.request(CHAT, HELLO, headers={"Authorization": given})[0]
        for given in ("", "Bearer open", "Bearer sesame")
    ]
    assert statuses == [401, 401, 200]
    assert (keyed.request("/metrics")[0], keyed.request("/health")[0]) == (401, 200)
    assert keyed.request("/health", method="HEAD")[0] == 200
    assert not any(b"sesame" in file.read_bytes() for file in team.store.iterdir())


def test_the_official_mcp_client_computes_and_asks(team, serve):
    from mcp import ClientSession
    from mcp.client.streamable_http import streamable_http_client

    async def calls(url, *wanted):
        async with (
            streamable_http_client(url) as (read, write, _),
            ClientSession(read, write) as session,
        ):
            await session.initialize()
            assert {"ask", "molar_mass"} < {
                tool.name for tool in (await session.list_tools()).tools
            }
            return [await session.call_tool(*call) for call in wanted]

    url, again = serve().url + "/mcp", ("photon_convert", {"energy": "$r1.energy"})
    _, same, asked = asyncio.run(
        calls(url, ("photon_convert", {"wavelength": 500}), again, ("ask", {"question": "Gap?"}))
    )
    assert same.structuredContent["wavelength"] == pytest.approx(500)
    assert asked.structuredContent["answer"] == "1.1 eV"
    assert asyncio.run(calls(url, again))[0].isError, "another session has its own results"


def test_mcp_without_sessions_checks_its_headers(team, serve):
    params = {"name": "evaluate_expression", "arguments": {"expression": "6 * 7"}, "_meta": META}
    server, message = serve(), {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call"}
    status, text = server.request("/mcp", message, headers=headers | {"Mcp-Name": params["name"]})
    assert status == 200 and json.loads(text)["result"]["structuredContent"] == {"value": 42}
    status, text = server.request("/mcp", message, headers=headers)
    assert (status, json.loads(text)["error"]["code"]) == (400, -32020)
    assert server.request("/mcp")[0] == 405


def test_a_cancelled_mcp_question_stops_the_spending(team, serve):
    team.replies["alpha"] = Error(429, "slow down", headers={"retry-after": "100"})
    send, params = open_session(serve()), {"name": "ask", "arguments": {"question": "Gap?"}}
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(send, id=7, method="tools/call", params=params)
        wait_until(lambda: team.seen("alpha"))
        assert send(method="notifications/cancelled", params={"requestId": 7})[0] == 202
        assert json.loads(pending.result()[1])["result"]["isError"]
    assert [seen.model for seen in team.seen()] == ["lead", "alpha"]


def test_the_mcp_session_that_has_idled_longest_makes_room(team, serve):
    server = serve()
    first, second, *_ = [open_session(server) for _ in range(64)]
    assert first(id=1, method="ping")[0] == 200
    newest = open_session(server)
    assert [send(id=2, method="ping")[0] for send in (first, second, newest)] == [200, 404, 200]


def test_a_client_goes_on_after_ending_an_mcp_session(team, serve):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", serve().port)) as connection:

        def send(method, body, **headers):
            connection.request(method, "/mcp", body and json.dumps(body), headers)
            with connection.getresponse() as response:
                response.read()
                return response

        opened = send("POST", {"jsonrpc": "2.0", "id": 0, "method": "initialize"})
        session = {"Mcp-Session-Id": opened.headers["Mcp-Session-Id"]}
        assert send("DELETE", None, **session).status == 200
        assert send("POST", {"jsonrpc": "2.0", "id": 1, "method": "ping"}, **session).status == 404
