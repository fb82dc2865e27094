"""Anthropic's Messages API."""

import json
import re

from .common import Call, Turn, check_schema, fields, pieces, read_image, read_tool, require

NAMES_EVENTS = True
END_OF_STREAM = ""
OPTIONAL = "system temperature top_p thinking output_config tools stream metadata"
BOUNDS = ("minimum", "maximum", "minLength", "maxLength")
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def key_in(headers):
    return headers.get("x-api-key", "")


def as_blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def read_part(block):
    if block["type"] == "text":
        text = fields(block, "type text", "cache_control citations")["text"]
        require(text.strip(), "text content blocks must contain non-whitespace text")
        return text
    source = fields(fields(block, "type source", "cache_control")["source"], "type media_type data")
    require(len(source["data"]) <= 5 << 20, "the image exceeds 5 MB")
    return read_image(source["media_type"], source["data"])


def read_assistant(seen, blocks):
    turn, state = Turn("assistant"), []
    for block in blocks:
        if block["type"] == "thinking":
            state.append(fields(block, "type thinking signature")["signature"])
        elif block["type"] == "redacted_thinking":
            state.append(fields(block, "type data")["data"])
        elif block["type"] == "tool_use":
            fields(block, "type id name input", "cache_control")
            require(re.fullmatch(r"[\w-]+", block["id"], re.ASCII), "invalid tool_use id")
            require(isinstance(block["input"], dict), "input must be an object")
            require(len(state) == 2 or not seen.wrote(block["id"]), "thinking blocks are missing")
            turn.calls.append(Call(block["name"], block["input"], block["id"]))
        else:
            require(block["type"] == "text", "an assistant's turn cannot hold an image")
            turn.parts.append(read_part(block))
    require(set(state) <= {seen.signature}, "invalid signature in a thinking block")
    seen.turns.append(turn)


def read_user(seen, blocks):
    parts = []
    expected = len(seen.turns[-1].calls) if seen.turns else 0
    for block in blocks:
        if block["type"] != "tool_result":
            parts.append(read_part(block))
            continue
        require(not parts, "tool results must come first")
        fields(block, "type tool_use_id", "content is_error cache_control")
        content = [read_part(part) for part in as_blocks(block.get("content", []))]
        is_error = block.get("is_error", False)
        require(content or not is_error, "content cannot be empty if is_error is true")
        seen.turns.append(Turn("tool", content, answers=block["tool_use_id"], is_error=is_error))
    require(len(blocks) - len(parts) == expected, "all tool results belong in the next message")
    if parts:
        seen.turns.append(Turn("user", parts))


def read(seen):
    body = fields(seen.body, "model max_tokens messages", OPTIONAL)
    require(seen.headers.get("anthropic-version") == "2023-06-01", "bad anthropic-version")
    seen.model, seen.cap = body["model"], body["max_tokens"]
    seen.temperature, seen.stream = body.get("temperature"), body.get("stream", False)
    require(seen.stream or seen.cap <= 21_333, "streaming is required for so long a reply")
    config = fields(body.get("output_config", {}), "", "effort format")
    seen.effort = config.get("effort")
    if "format" in config:
        seen.schema, seen.strict = fields(config["format"], "type schema")["schema"], True
        check_schema(seen.schema, all_required=False, refused=BOUNDS)
    blocks = list(as_blocks(body.get("system", [])))
    require(all(block["type"] == "text" for block in blocks), "system takes only text")
    seen.system = "".join(map(read_part, blocks))
    for message in body["messages"]:
        content = as_blocks(fields(message, "role content")["content"])
        require(content, "a message must have content")
        require(message["role"] in ("user", "assistant"), f"unknown role: {message['role']}")
        (read_user if message["role"] == "user" else read_assistant)(seen, content)
        blocks += content
    require(sum("cache_control" in block for block in blocks) <= 4, "too many cache_control blocks")
    for tool in body.get("tools", []):
        read_tool(seen, fields(tool, "name input_schema", "description"), "input_schema")


def write(seen, answer):
    content = []
    if answer.reasoning or answer.calls:
        thinking = {"type": "thinking", "thinking": answer.reasoning, "signature": seen.signature}
        content += [thinking, {"type": "redacted_thinking", "data": seen.signature}]
    if answer.text:
        content.append({"type": "text", "text": answer.text})
    for call in answer.calls:
        use = {"type": "tool_use", "id": call.id or seen.new_id("toolu")}
        content.append(use | {"name": call.name, "input": call.arguments})
    done = "tool_use" if answer.calls else "end_turn"
    tokens = answer.tokens
    usage = tokens and {
        "input_tokens": tokens.input,
        "cache_read_input_tokens": tokens.cache_read,
        "cache_creation_input_tokens": tokens.cache_write,
        "output_tokens": tokens.output,
        "output_tokens_details": {"thinking_tokens": tokens.reasoning},
    }
    return {
        "id": seen.new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": seen.model,
        "content": content,
        "stop_reason": {"truncated": "max_tokens", "blocked": "refusal"}.get(answer.finish, done),
        "stop_sequence": None,
        "usage": usage,
    }


def block_events(index, block):
    empty = {"text": "", "thinking": "", "signature": "", "input": {}}
    opening = {name: empty.get(name, value) for name, value in block.items()}
    yield {"type": "content_block_start", "index": index, "content_block": opening}
    deltas = [
        {"type": f"{name}_delta", name: piece}
        for name in ("text", "thinking")
        for piece in pieces(block.get(name, ""))
    ]
    if "signature" in block:
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
    if "input" in block:
        text = json.dumps(block["input"]) if block["input"] else ""
        deltas += [{"type": "input_json_delta", "partial_json": p} for p in ["", *pieces(text)]]
    yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
    yield {"type": "content_block_stop", "index": index}


def stream(seen, whole):
    """The events that carry output, and those that finish the reply."""
    usage = whole["usage"] or {}
    so_far = usage | {"output_tokens": 1, "output_tokens_details": None} if usage else None
    begun = whole | {"content": [], "stop_reason": None, "usage": so_far}
    events = [{"type": "message_start", "message": begun}, {"type": "ping"}]
    for index, block in enumerate(whole["content"]):
        events += block_events(index, block)
    totals = {name: count if "output" in name else None for name, count in usage.items()}
    delta = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    ending = {"type": "message_delta", "delta": delta, "usage": totals}
    return events, [ending, {"type": "message_stop"}]


def write_error(provider, error):
    kind = error.code or ERROR_TYPES.get(error.status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": error.message}}


error_event = write_error
