"""Chat Completions, as OpenAI, OpenRouter, Ollama and other servers each speak it."""

import json

from .common import (
    Call,
    Turn,
    as_json,
    fields,
    pieces,
    read_data_url,
    read_named_schema,
    read_tool,
    require,
)

NAMES_EVENTS = False
END_OF_STREAM = "data: [DONE]\n\n"
OPTIONAL = "temperature top_p seed reasoning_effort tools response_format stream stream_options"
THINKING_FIELD = {"openrouter": "reasoning", "ollama": "reasoning"}


def key_in(headers):
    return headers.get("authorization", "").removeprefix("Bearer ")


def read_content(content, role):
    if not isinstance(content, list):
        return [content] if content else []
    parts = []
    for part in content:
        if part["type"] == "text":
            parts.append(fields(part, "type text")["text"])
        else:
            require(role == "user", "images are only allowed in messages with the role 'user'")
            image = fields(fields(part, "type image_url")["image_url"], "url", "detail")
            parts.append(read_data_url(image["url"]))
    return parts


def read_arguments(text):
    require(isinstance(text, str), "arguments must be a string")
    try:
        return json.loads(text)
    except ValueError:
        return text


def read_call(seen, message, call):
    function = fields(fields(call, "id type function")["function"], "name arguments")
    require(len(call["id"]) <= 40 or seen.provider != "openai", "a tool call's id is too long")
    if seen.provider == "openrouter" and seen.wrote(call["id"]):
        require("reasoning_details" in message, "reasoning_details must be sent back")
    arguments = read_arguments(function["arguments"])
    require(isinstance(arguments, dict) or seen.provider == "openai", "invalid tool call arguments")
    return Call(function["name"], arguments, call["id"])


def read_message(seen, message):
    role = message["role"]
    if role == "assistant":
        thinking = "" if seen.provider == "openai" else "reasoning reasoning_content"
        state = "reasoning_details" if seen.provider == "openrouter" else ""
        fields(message, "role", f"content tool_calls refusal annotations {thinking} {state}")
        require(message.get("tool_calls") != [], "tool_calls must not be empty")
        require(message.get("content") is not None or "tool_calls" in message, "no content")
        for detail in message.get("reasoning_details", []):
            require(seen.signature in (detail.get("signature"), detail.get("data")), "bad state")
    else:
        require(role in ("system", "developer", "user", "tool"), f"unknown role: {role}")
        fields(message, "role content tool_call_id" if role == "tool" else "role content")
    calls = [read_call(seen, message, call) for call in message.get("tool_calls", [])]
    parts = read_content(message.get("content"), role)
    return Turn(role, parts, calls, message.get("tool_call_id", ""))


def read_cap(seen):
    body = seen.body
    if seen.provider == "openai":
        require(
            "max_tokens" not in body,
            "'max_tokens' is not supported with this model",
            code="unsupported_parameter",
            param="max_tokens",
        )
    if seen.provider == "ollama":  # which would ignore the other name, and never stop
        require("max_completion_tokens" not in body, "max_completion_tokens is not supported")
    return body.get("max_tokens", body.get("max_completion_tokens"))


def read(seen):
    body = seen.body
    seen.model, seen.cap = body["model"], read_cap(seen)
    seen.temperature, seen.seed = body.get("temperature"), body.get("seed")
    seen.effort, seen.stream = body.get("reasoning_effort"), body.get("stream", False)
    require(seen.stream or "stream_options" not in body, "stream_options needs stream")
    require(body.get("tools") != [], "tools must not be empty")
    if seen.provider == "openai":  # the others ignore what they do not know
        fields(body, "model messages", f"max_completion_tokens {OPTIONAL}")
        if seen.effort not in (None, "none"):
            require(seen.temperature is None, "no temperature with reasoning", param="temperature")
            require(
                "tools" not in body,
                "Function tools with reasoning_effort are not supported in /v1/chat/completions",
                param="reasoning_effort",
            )
    seen.turns = [read_message(seen, message) for message in body["messages"]]
    if seen.turns and seen.turns[0].role in ("system", "developer"):
        seen.system = seen.turns.pop(0).text
    for tool in body.get("tools", []):
        function = fields(tool, "type function")["function"]
        read_tool(seen, fields(function, "name parameters", "description strict"), "parameters")
    if "response_format" in body:
        described = fields(body["response_format"], "type json_schema")["json_schema"]
        read_named_schema(seen, fields(described, "name schema", "strict"))


def write_usage(seen, answer):
    tokens = answer.tokens
    usage = {
        "prompt_tokens": tokens.prompt,
        "completion_tokens": tokens.output,
        "total_tokens": tokens.prompt + tokens.output,
        "prompt_tokens_details": {
            "cached_tokens": tokens.cache_read,
            "cache_write_tokens": tokens.cache_write,
        },
        "completion_tokens_details": {"reasoning_tokens": tokens.reasoning},
    }
    if seen.provider == "openrouter" and answer.cost is not None:
        usage["cost"] = answer.cost
    return usage


def write(seen, answer):
    message = {"role": "assistant", "content": answer.text or None, "refusal": None}
    reason = {"truncated": "length", "blocked": "content_filter"}.get(answer.finish, "stop")
    if answer.finish == "blocked" and seen.provider == "openai":
        message |= {"content": None, "refusal": answer.text or "I cannot help with that."}
        reason = "stop"
    if answer.reasoning and seen.provider != "openai":
        message[THINKING_FIELD.get(seen.provider, "reasoning_content")] = answer.reasoning
    if answer.calls:
        reason = "tool_calls" if reason == "stop" else reason
        message["tool_calls"] = [
            {
                "id": call.id or seen.new_id("call"),
                "type": "function",
                "function": {"name": call.name, "arguments": as_json(call.arguments)},
            }
            for call in answer.calls
        ]
    if answer.calls and seen.provider == "openrouter":
        thought = {"type": "reasoning.text", "index": 0, "text": answer.reasoning}
        message["reasoning_details"] = [thought | {"signature": seen.signature}]
    return {
        "id": seen.new_id("chatcmpl"),
        "object": "chat.completion",
        "created": 1,
        "system_fingerprint": f"fp_{seen.provider}",
        "model": seen.model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
    } | ({"usage": write_usage(seen, answer)} if answer.tokens else {})


def deltas(seen, message):
    yield {"role": "assistant", "content": ""}
    for detail in message.get("reasoning_details", []):
        for piece in pieces(detail["text"]):
            yield {"reasoning_details": [detail | {"text": piece, "signature": ""}]}
        yield {"reasoning_details": [detail | {"text": ""}]}
    for name in ("reasoning", "reasoning_content", "refusal", "content"):
        yield from ({name: piece} for piece in pieces(message.get(name) or ""))
    for index, call in enumerate(message.get("tool_calls", [])):
        if seen.provider == "ollama":  # whole calls, and some versions number them all 0
            yield {"tool_calls": [call | {"index": 0}]}
            continue
        opening = {"index": index, "function": call["function"] | {"arguments": ""}}
        yield {"tool_calls": [call | opening]}
        for piece in pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def stream(seen, whole):
    """The events that carry output, and those that finish the reply."""
    head = {name: whole[name] for name in ("id", "created", "model", "system_fingerprint")}
    head["object"] = "chat.completion.chunk"

    def chunk(delta, reason=None):
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    choice = whole["choices"][0]
    ending = [chunk({}, choice["finish_reason"])]
    if "usage" in whole and seen.body.get("stream_options", {}).get("include_usage"):
        ending.append(head | {"choices": [], "usage": whole["usage"]})
    return [chunk(delta) for delta in deltas(seen, choice["message"])], ending


def write_error(provider, error):
    if provider in ("openrouter", "openai-compatible"):
        return {"error": {"code": error.status, "message": error.message}}
    kind = "server_error" if error.status >= 500 else "invalid_request_error"
    code = error.code or {401: "invalid_api_key", 429: "rate_limit_exceeded"}.get(error.status)
    return {"error": {"message": error.message, "type": kind, "param": error.param, "code": code}}


error_event = write_error
