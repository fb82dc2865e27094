"""OpenAI's Responses API."""

from . import chat
from .common import (
    Call,
    Error,
    Turn,
    as_json,
    fields,
    pieces,
    read_data_url,
    read_named_schema,
    read_tool,
    require,
)

NAMES_EVENTS = True
END_OF_STREAM = ""
OPTIONAL = "instructions max_output_tokens store include temperature top_p reasoning tools text"
key_in = chat.key_in
write_error = chat.write_error


def read_content(content, role):
    if isinstance(content, str):
        return [content]
    parts = []
    for part in content:
        if role == "assistant":
            require(part["type"] == "output_text", "an assistant's text must be output_text")
            parts.append(fields(part, "type text", "annotations logprobs")["text"])
        elif part["type"] == "input_text":
            parts.append(fields(part, "type text")["text"])
        else:
            require(part["type"] == "input_image", f"unknown type of content: {part['type']}")
            parts.append(read_data_url(fields(part, "type image_url detail")["image_url"]))
    return parts


def read_items(seen, items):
    has_state = False
    for item in items:
        kind = item.get("type", "message")
        if kind == "reasoning":
            fields(item, "type id summary", "encrypted_content content status")
            if "encrypted_content" not in item:
                raise Error(404, f"Item with id '{item['id']}' not found")
            require(item["encrypted_content"] == seen.signature, "encrypted content is invalid")
            has_state = True
        elif kind == "function_call":
            fields(item, "type call_id name arguments", "id status")
            require(len(item["call_id"]) <= 64, "call_id is too long")
            require(has_state or not seen.wrote(item["call_id"]), "the reasoning item is missing")
            if seen.turns[-1].role != "assistant":
                seen.turns.append(Turn("assistant"))
            call = Call(item["name"], chat.read_arguments(item["arguments"]), item["call_id"])
            seen.turns[-1].calls.append(call)
        elif kind == "function_call_output":
            output = fields(item, "type call_id output")["output"]
            seen.turns.append(Turn("tool", read_content(output, "tool"), answers=item["call_id"]))
            has_state = False
        else:
            fields(item, "role content", "type id status phase")
            require(item["role"] in ("user", "assistant", "system", "developer"), "unknown role")
            seen.turns.append(Turn(item["role"], read_content(item["content"], item["role"])))


def read(seen):
    body = fields(seen.body, "model input", f"{OPTIONAL} stream")
    seen.model, seen.system = body["model"], body.get("instructions", "")
    seen.cap, seen.stream = body.get("max_output_tokens"), body.get("stream", False)
    require(seen.cap is None or seen.cap >= 16, "max_output_tokens must be at least 16")
    seen.effort = fields(body.get("reasoning", {}), "", "effort summary").get("effort")
    seen.temperature = body.get("temperature")
    if seen.effort not in (None, "none"):
        require(seen.temperature is None, "no temperature with reasoning", param="temperature")
    read_items(seen, body["input"])
    for tool in body.get("tools", []):
        read_tool(seen, fields(tool, "type name parameters strict", "description"), "parameters")
    if described := fields(body.get("text", {}), "", "format verbosity").get("format"):
        read_named_schema(seen, fields(described, "type name schema", "strict"))


def write_items(seen, answer):
    if answer.reasoning or answer.calls:
        summary = [{"type": "summary_text", "text": answer.reasoning}] if answer.reasoning else []
        item = {"type": "reasoning", "id": seen.new_id("rs"), "summary": summary}
        if "reasoning.encrypted_content" in seen.body.get("include", []):
            item["encrypted_content"] = seen.signature
        yield item
    if answer.text or answer.finish == "blocked":
        part = {"type": "output_text", "text": answer.text, "annotations": []}
        if answer.finish == "blocked":
            part = {"type": "refusal", "refusal": answer.text or "I cannot help with that."}
        message = {"type": "message", "id": seen.new_id("msg"), "status": "completed"}
        yield message | {"role": "assistant", "content": [part]}
    for call in answer.calls:
        yield {
            "type": "function_call",
            "id": seen.new_id("fc"),
            "call_id": call.id or seen.new_id("call"),
            "name": call.name,
            "arguments": as_json(call.arguments),
        }


def write(seen, answer):
    tokens, is_cut = answer.tokens, answer.finish == "truncated"
    usage = tokens and {
        "input_tokens": tokens.prompt,
        "input_tokens_details": {
            "cached_tokens": tokens.cache_read,
            "cache_write_tokens": tokens.cache_write,
        },
        "output_tokens": tokens.output,
        "output_tokens_details": {"reasoning_tokens": tokens.reasoning},
        "total_tokens": tokens.prompt + tokens.output,
    }
    return {
        "id": seen.new_id("resp"),
        "object": "response",
        "created_at": 1,
        "model": seen.model,
        "status": "incomplete" if is_cut else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if is_cut else None,
        "error": None,
        "output": list(write_items(seen, answer)),
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": seen.body.get("tools", []),
        "usage": usage,
    }


def item_events(index, item):
    def event(kind, **members):
        return {"type": f"response.{kind}", "output_index": index} | members

    unfinished = {"content": [], "arguments": "", "encrypted_content": "cGFydGlhbA=="}
    yield event("output_item.added", item={k: unfinished.get(k, v) for k, v in item.items()})
    for piece in pieces(item.get("arguments", "")):
        yield event("function_call_arguments.delta", item_id=item["id"], delta=piece)
    for part in item.get("content", []):
        place = {"item_id": item["id"], "content_index": 0}
        name = "refusal" if part["type"] == "refusal" else "text"
        yield event("content_part.added", **place, part=part | {name: ""})
        for piece in pieces(part[name]):
            yield event(f"{part['type']}.delta", **place, delta=piece, logprobs=[])
    yield event("output_item.done", item=item)


def stream(seen, whole):
    """The events that carry output, and those that finish the reply."""
    begun = whole | {"status": "in_progress", "output": [], "usage": None}
    events = [{"type": "response.created", "response": begun | {"incomplete_details": None}}]
    for index, item in enumerate(whole["output"]):
        events += item_events(index, item)
    events.append({"type": f"response.{whole['status']}", "response": whole})
    events = [event | {"sequence_number": number} for number, event in enumerate(events)]
    return events[:-1], events[-1:]


def error_event(provider, error):
    described = write_error(provider, error)["error"]
    code = described["code"] or described["type"]
    return described | {"type": "error", "code": code, "sequence_number": 0}
