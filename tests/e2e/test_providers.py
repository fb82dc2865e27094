"""What every provider must do, plain and streamed, against mocks as strict as the real APIs."""

import json
import random

import pytest
from mocks import HANG_UP, Answer, Call, Error, Raw, Tokens
from provider_client import KEY, PROVIDERS, TOOLS, Client, result, user

SCHEMA = {
    "type": "object",
    "properties": {
        "action": {"type": "string", "enum": ["submit"]},
        "answer": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    },
    "required": ["action", "answer"],
    "additionalProperties": False,
}
CALLS = [Call("molar_mass", {"formula": "CuSO₄·5H₂O", "digits": 3}), Call("plot", {})]


@pytest.fixture(params=PROVIDERS)
def provider(request):
    return request.param


@pytest.fixture(params=["plain", "streamed"])
def client(request, shell, provider):
    with Client(shell, provider, stream=request.param == "streamed") as client:
        yield client


@pytest.fixture
def plain(shell, provider):
    with Client(shell, provider) as client:
        yield client


def image(shell, name, size):
    magic = b"\x89PNG\r\n\x1a\n" if name.endswith(".png") else b"\xff\xd8\xff"
    content = magic + random.Random(size).randbytes(size)
    shell.write(name, content)
    return content


def test_text_goes_and_comes_back_intact(client):
    text = 'ΔG = \\frac{1}{2} "µ" \u2028 🧪\r\n\ndata: [DONE]\n\n\x01 end'
    system = {"role": "system", "parts": [{"text": "Rules."}, {"text": "More rules."}]}
    reply = client.send(system, user("First.", "", text), script=text)
    assert reply["text"] == text and reply["finish"] == "done"
    assert "native" not in reply
    assert client.last.system == "Rules.\n\nMore rules."
    assert [turn.text for turn in client.last.turns] == [f"First.\n\n{text}"]
    assert client.last.stream == client.spec["stream"]


def test_only_the_output_cap_is_sent_unless_more_is_configured(plain):
    plain.send()
    seen = plain.last
    assert (seen.model, seen.cap) == ("model-1", 512)
    assert (seen.temperature, seen.effort, seen.seed, seen.schema) == (None,) * 4
    assert not seen.tools and "stream" not in seen.body


def test_configured_sampling_is_sent(plain):
    plain.send(effort="high")
    assert plain.last.effort == "high"
    plain.send(temperature=0, sends_seed=True)
    assert plain.last.temperature == 0
    assert plain.last.seed == (None if plain.spec["api"] in ("responses", "anthropic") else 7)


def test_extra_body_is_merged_object_by_object(plain):
    outer, inner = {
        "chat": ("response_format", {"json_schema": {"name": "mine"}}),
        "responses": ("text", {"verbosity": "low"}),
        "anthropic": ("output_config", {"effort": "low"}),
        "gemini": ("generationConfig", {"topP": 0.5}),
    }[plain.spec["api"]]
    plain.send(reply_schema=SCHEMA, extra_body={outer: inner})
    assert plain.last.schema == SCHEMA and plain.last.cap == 512
    assert json.dumps(inner).strip("{}").split("{")[-1] in json.dumps(plain.last.body[outer])


def test_extra_body_cannot_lift_the_cap_that_a_budget_relies_on(plain):
    lifted = {"max_tokens": 9999, "max_output_tokens": 9999}
    lifted["generationConfig"] = {"maxOutputTokens": 9999}
    assert "max_output_tokens" in plain.refuses(extra_body=lifted)


def test_a_schema_is_sent_as_the_model_supports_it(plain):
    has_flag = plain.spec["api"] in ("chat", "responses")
    plain.send(reply_schema=SCHEMA, schema="strict")
    assert plain.last.schema == SCHEMA and (plain.last.strict or not has_flag)
    plain.send(reply_schema=SCHEMA, schema="grammar")
    assert plain.last.schema == SCHEMA and "strict" not in json.dumps(plain.last.body)
    plain.send(reply_schema=SCHEMA, schema="none")
    assert plain.last.schema is None and plain.last.cap == 512


def test_images_arrive_whole_and_in_place(client, shell):
    sizes = {"a.png": 300_000, "b.jpg": 1, "c.png": 2}
    a, b, c = (image(shell, name, size) for name, size in sizes.items())
    figures = [{"image": name} for name in sizes]
    client.send(user("Figure 1", figures[0], "Figure 2", "and 3", *figures[1:], figures[0]))
    parts = client.last.turns[0].parts
    assert parts[:2] == ["Figure 1", a] and parts[-3:] == [b, c, a]
    assert "".join(parts[2:-3]) == "Figure 2\n\nand 3"


def test_an_image_is_never_dropped(plain, shell):
    image(shell, "a.png", 10)
    blind = plain.send(user("Look.", {"image": "a.png"}), vision=False)
    assert blind["failure"] == "rejected" and "cannot see images" in blind["message"]
    misplaced = plain.send({"role": "system", "parts": [{"image": "a.png"}]}, user("Look."))
    assert misplaced["failure"] == "rejected"
    assert not plain.mock.seen


def test_a_tool_loop_keeps_its_reasoning_state(client, shell):
    plot = image(shell, "plot.png", 1000)
    first = client.send(tools=TOOLS, script=Answer("Let me see.", "Water counts too.", CALLS))
    assert client.last.tools == {tool["name"]: tool["parameters"] for tool in TOOLS}
    assert first["finish"] == "tool_calls" and first["text"] == "Let me see."
    calls = first["tool_calls"]
    assert [Call(call["name"], json.loads(call["arguments"])) for call in calls] == CALLS
    history = [user("Why?"), {"reply": first}]
    history += [result(calls[0], "249.685"), result(calls[1], "Drawn.", {"image": "plot.png"})]

    second = client.send(*history, tools=TOOLS, script=Answer(calls=CALLS[:1]))
    assert len({call["id"] for call in calls + second["tool_calls"]}) == 3
    history += [{"reply": second}, result(second["tool_calls"][0], "no such element", error=True)]

    assert client.send(*history, tools=TOOLS, script="Done.")["text"] == "Done."
    results = [turn for turn in client.last.turns if turn.role == "tool"]
    assert [turn.text for turn in results[:2]] == ["249.685", "Drawn."]
    assert results[2].is_error or "failed" in results[2].text
    assert client.last.images == [plot]
    sent = json.dumps(client.last.body)
    assert (client.last.signature in sent) == (client.name in Client.STATEFUL)
    assert "skip_thought" not in sent


@pytest.mark.parametrize("name", Client.STATEFUL)
def test_the_mocks_refuse_reasoning_state_that_was_altered(shell, name):
    with Client(shell, name) as client:
        first = client.send(tools=TOOLS, script=Answer(calls=CALLS[:1]))
        altered = json.loads(json.dumps(first).replace(client.last.signature, "c2ln"))
        reply = client.send(user("Why?"), {"reply": altered}, result(first["tool_calls"][0], "1"))
    assert reply["failure"] == "rejected"


@pytest.mark.parametrize("writer", Client.STATEFUL)
def test_another_models_turn_is_rebuilt_without_its_state(plain, shell, writer):
    with Client(shell, writer, model="model-0") as other:
        first = other.send(tools=TOOLS, script=Answer("Let me see.", "Hmm.", CALLS))
    results = [result(call, "fine") for call in first["tool_calls"]]
    assert plain.send(user("Why?"), {"reply": first}, *results, tools=TOOLS)["text"] == "OK"
    turn = plain.last.turns[1]
    assert turn.text == "Let me see."
    assert [Call(call.name, call.arguments) for call in turn.calls] == CALLS
    assert other.last.signature not in json.dumps(plain.last.body)


def test_odd_ids_and_broken_arguments_do_not_end_a_conversation(plain, shell):
    broken = Call("plot", '{"x": [1, ', id="functions.plot:0/" + "x" * 70)
    with Client(shell, "openai-compatible") as other:
        first = other.send(tools=TOOLS, script=Answer(calls=[broken]))
    (call,) = first["tool_calls"]
    assert (call["id"], call["arguments"]) == (broken.id, broken.arguments)
    reply = plain.send(user("Why?"), {"reply": first}, result(call, error=True), tools=TOOLS)
    assert reply["text"] == "OK"
    assert list(plain.last.turns[1].calls[0].arguments.values()) == [broken.arguments]


def test_reasoning_is_kept_apart_from_the_answer(client):
    reply = client.send(script=Answer("<think>Perhaps A.</think>\nAnswer: D", "First B."))
    assert reply["text"] == "Answer: D"
    shown = "" if client.name == "openai-chat" else "First B.\n\n"
    assert reply["reasoning"] == shown + "Perhaps A."


def test_reasoning_that_eats_the_cap_is_a_billed_truncated_reply(client):
    tokens = Tokens(output=64, reasoning=64)
    reply = client.send(script=Answer(reasoning="So", finish="truncated", tokens=tokens))
    assert (reply["finish"], reply["text"]) == ("truncated", "")
    assert reply["usage"] == vars(tokens)
    assert client.send(user("Why?"), {"reply": reply}, user("Be brief."))["text"] == "OK"


def test_a_call_that_was_cut_off_is_not_offered(client):
    reply = client.send(tools=TOOLS, script=Answer(calls=CALLS[:1], finish="truncated"))
    assert reply["finish"] == "truncated"
    assert "tool_calls" not in reply and "native" not in reply


def test_a_refusal_is_a_billed_reply_with_a_reason(client):
    reply = client.send(script=Answer(finish="blocked"))
    assert reply["finish"] == "blocked" and reply["text"]
    assert reply["usage"] == vars(Tokens())


def test_each_token_is_counted_once(client):
    written = 0 if client.name == "gemini" else 1000
    tokens = Tokens(input=2000, cache_read=8000, cache_write=written, output=3000, reasoning=2500)
    reply = client.send(script=Answer("B", tokens=tokens, cost=0.0123))
    assert reply["usage"] == vars(tokens)
    assert reply.get("charged_usd") == (0.0123 if client.name == "openrouter" else None)


@pytest.mark.parametrize("tokens", [None, Tokens(input=-5), Tokens(output=10**30)])
def test_usage_that_is_missing_or_absurd_is_unknown_rather_than_free(plain, tokens):
    reply = plain.send(script=Answer("B", tokens=tokens))
    assert reply["text"] == "B" and "usage" not in reply


def test_statuses_are_classified(plain):
    kinds = {400: "rejected", 401: "unusable", 403: "unusable", 404: "unusable", 402: "quota"}
    kinds |= {408: "transient", 409: "transient", 413: "rejected", 422: "rejected"}
    kinds |= {429: "rate_limited", 500: "transient", 501: "rejected", 529: "transient"}
    script = [Error(status, "the cause") for status in kinds]
    failures = plain.send_many(len(script), script=script)
    assert dict(zip(kinds, (failure["failure"] for failure in failures), strict=True)) == kinds
    assert all("the cause" in f["message"] and not f["maybe_billed"] for f in failures)


@pytest.mark.parametrize(
    ("ending", "kind"),
    [
        (True, "transient"),
        (Error(429, "slow down"), "rate_limited"),
        (Error(529, "overloaded"), "transient"),
    ],
)
def test_a_stream_that_breaks_off_is_no_reply(plain, ending, kind):
    failure = plain.send(script=Answer("The answer is", breaks_off=ending), stream=True)
    assert (failure["failure"], failure["maybe_billed"]) == (kind, True)


def test_an_error_before_any_output_is_not_billed(plain):
    failure = plain.send(script=Answer(breaks_off=Error(429, "slow down")), stream=True)
    assert (failure["failure"], failure["maybe_billed"]) == ("rate_limited", False)


def test_an_error_in_a_successful_response_is_no_reply(client):
    failure = client.send(script=Raw(200, {"error": {"code": 429, "message": "slow down"}}))
    assert (failure["failure"], failure["maybe_billed"]) == ("rate_limited", False)


def test_what_is_not_of_the_api_is_no_reply(plain):
    bodies = ["", "{}", "[]", "null", '{"choices": [', b"\xff\xfe", "<html>Sign in</html>"]
    failures = plain.send_many(len(bodies), script=[Raw(200, body) for body in bodies])
    assert all(f["failure"] == "transient" and "base_url" in f["message"] for f in failures)
    assert [failure["maybe_billed"] for failure in failures] == [True] * 6 + [False]


def test_a_reply_lost_on_the_way_may_have_been_billed(plain):
    failure = plain.send(script=HANG_UP)
    assert (failure["failure"], failure["maybe_billed"]) == ("transient", True)


def test_a_wrong_key_is_named_by_its_variable_and_never_shown(plain):
    plain.mock.key = "another"
    failure = plain.send()
    assert failure["failure"] == "unusable" and "TEST_KEY" in failure["message"]
    assert KEY not in json.dumps(failure)


def test_an_echoed_key_is_kept_out_of_the_reply(client):
    echo = Answer(f"It is {KEY}.", KEY, [Call("plot", {"title": KEY})])
    reply = client.send(tools=TOOLS, script=echo)
    assert reply["text"] == "It is [key]." and KEY not in json.dumps(reply)
