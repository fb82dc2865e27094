"""Google's generateContent API."""

import re
from urllib.parse import unquote

from . import common
from .common import Call, Turn, pieces, read_image, read_tool, require

NAMES_EVENTS = False
END_OF_STREAM = ""
PATH = re.compile(r"/v1beta/models/([^/:?]+):(generateContent|streamGenerateContent\?alt=sse)")
CONFIG = "maxOutputTokens temperature topP seed thinkingConfig responseMimeType responseJsonSchema"
UNSIGNED = "skip_thought_signature_validator"
STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}


def key_in(headers):
    return headers.get("x-goog-api-key", "")


def fields(value, required="", optional=""):
    """Protocol buffers take a field's name in camelCase or in snake_case, but not in both."""
    renamed = {re.sub(r"_(\w)", lambda m: m[1].upper(), name): v for name, v in value.items()}
    require(len(renamed) == len(value), "a field is given twice")
    return common.fields(renamed, required, optional)


def read_part(part):
    if "inlineData" in part:
        data = fields(fields(part, "inlineData")["inlineData"], "mimeType data")
        return read_image(data["mimeType"], data["data"])
    fields(part, "text", "thought thoughtSignature")
    require(part["text"] or "thoughtSignature" in part, "a text part must not be empty")
    return "" if part.get("thought") else part["text"]


def read_model(seen, parts):
    """A call with no id goes by its name."""
    turn = Turn("assistant")
    for part in parts:
        signature = part.get("thoughtSignature")
        require(signature in (None, UNSIGNED, seen.signature), "corrupted thought signature")
        if "functionCall" not in part:
            turn.parts.append(read_part(part))
            continue
        fields(part, "functionCall", "thoughtSignature")
        call = fields(part["functionCall"], "name", "args id")
        require(isinstance(call.get("args", {}), dict), "args must be an object")
        require(signature or turn.calls, "the function call is missing a thought_signature")
        turn.calls.append(Call(call["name"], call.get("args", {}), call.get("id", call["name"])))
    seen.turns.append(turn)


def read_user(seen, parts):
    calls = seen.turns[-1].calls if seen.turns else []
    if not calls:
        seen.turns.append(Turn("user", list(map(read_part, parts))))
        return
    require(len(parts) == len(calls), "there must be as many function responses as calls")
    for part in parts:
        result = fields(fields(part, "functionResponse")["functionResponse"], "name response", "id")
        ((kind, text),) = fields(result["response"], "", "output error").items()
        answers = result.get("id", result["name"])
        seen.turns.append(Turn("tool", [text], answers=answers, is_error=kind == "error"))


def read(seen):
    body = fields(seen.body, "contents", "systemInstruction generationConfig tools")
    model, method = PATH.fullmatch(seen.path).groups()
    seen.model, seen.stream = unquote(model), method.startswith("stream")
    config = fields(body.get("generationConfig", {}), "", CONFIG)
    seen.cap, seen.temperature = config.get("maxOutputTokens"), config.get("temperature")
    seen.seed, seen.schema = config.get("seed"), config.get("responseJsonSchema")
    is_json = config.get("responseMimeType") == "application/json"
    require(is_json or not seen.schema, "a schema needs the type application/json")
    thinking = config.get("thinkingConfig", {})
    thinking = fields(thinking, "", "thinkingLevel thinkingBudget includeThoughts")
    if level := thinking.get("thinkingLevel"):
        require(level in ("MINIMAL", "LOW", "MEDIUM", "HIGH"), f"invalid thinkingLevel: {level}")
        seen.effort = level.lower()
    if "systemInstruction" in body:
        parts = fields(body["systemInstruction"], "parts", "role")["parts"]
        seen.system = "".join(fields(part, "text")["text"] for part in parts)
    for content in body["contents"]:
        require(fields(content, "role parts")["parts"], "parts must not be empty")
        require(content["role"] in ("user", "model"), "the role must be user or model")
        (read_user if content["role"] == "user" else read_model)(seen, content["parts"])
    for tool in body.get("tools", []):
        for function in fields(tool, "functionDeclarations")["functionDeclarations"]:
            declared = fields(function, "name parametersJsonSchema", "description")
            read_tool(seen, declared, "parametersJsonSchema")


def write(seen, answer):
    parts = [{"text": answer.reasoning, "thought": True}] if answer.reasoning else []
    if answer.text and answer.finish != "blocked":
        parts.append({"text": answer.text})
    for position, call in enumerate(answer.calls):
        function = {"name": call.name, "args": call.arguments}
        signature = {} if position else {"thoughtSignature": seen.signature}
        parts.append({"functionCall": function | ({"id": call.id} if call.id else {})} | signature)
    reason = {"truncated": "MAX_TOKENS", "blocked": "SAFETY"}.get(answer.finish, "STOP")
    content = {"content": {"role": "model", "parts": parts}} if parts else {}
    whole = {"candidates": [content | {"finishReason": reason}], "modelVersion": seen.model}
    if tokens := answer.tokens:
        counts = {
            "promptTokenCount": tokens.prompt,
            "cachedContentTokenCount": tokens.cache_read,
            "candidatesTokenCount": tokens.output - tokens.reasoning,
            "thoughtsTokenCount": tokens.reasoning,
            "totalTokenCount": tokens.prompt + tokens.output,
        }
        whole["usageMetadata"] = {name: count for name, count in counts.items() if count}
    return whole


def stream(seen, whole):
    """The events that carry output, and those that finish the reply."""
    candidate = whole["candidates"][0]

    def event(part, **members):
        return {"candidates": [{"content": {"role": "model", "parts": [part]}} | members]}

    events = []
    for part in candidate.get("content", {}).get("parts", []):
        split = [part | {"text": piece} for piece in pieces(part.get("text", ""))]
        events += map(event, split or [part])
    return events, [whole | event({"text": ""}, finishReason=candidate["finishReason"])]


def write_error(provider, error):
    status = STATUSES.get(error.status, "INTERNAL")
    described = {"code": error.status, "message": error.message, "status": status}
    if error.code:
        reason = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": error.code}
        described["details"] = [reason]
    return {"error": described}


error_event = write_error
