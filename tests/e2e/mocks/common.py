"""Requests and responses in no dialect, and the checks that dialects share."""

import base64
import binascii
import hashlib
import json
import re
import uuid
from dataclasses import dataclass, field


@dataclass
class Call:
    name: str
    arguments: dict | str  # a str is sent as it is, where the API has arguments as text
    id: str = ""


@dataclass
class Tokens:
    """The first four do not overlap; `reasoning` is a part of `output`."""

    input: int = 100
    cache_read: int = 0
    cache_write: int = 0
    output: int = 20
    reasoning: int = 0

    @property
    def prompt(self):
        return self.input + self.cache_read + self.cache_write


@dataclass
class Error(Exception):
    """An error in the provider's own form."""

    status: int
    message: str
    code: str | None = None
    param: str | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Answer:
    text: str = ""
    reasoning: str = ""
    calls: list[Call] = field(default_factory=list)
    finish: str = "done"  # or "truncated", "blocked"
    tokens: Tokens | None = field(default_factory=Tokens)
    cost: float | None = None  # OpenRouter's own charge
    # A stream stops after its output and before its finish reason: silently, or with this Error.
    breaks_off: bool | Error = False


@dataclass
class Raw:
    """Sent as it is. A body that is not str or bytes is sent as JSON."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


HANG_UP = object()  # the connection is closed once the request has been read


@dataclass
class Turn:
    role: str  # "user", "assistant", "tool", or "system" after the start
    parts: list[str | bytes] = field(default_factory=list)  # texts, and images decoded
    calls: list[Call] = field(default_factory=list)
    answers: str = ""  # a tool's result: the id of its call
    is_error: bool = False

    @property
    def text(self):
        return "".join(part for part in self.parts if isinstance(part, str))


@dataclass
class Seen:
    """A request that passed the provider's checks."""

    provider: str
    path: str
    headers: dict
    body: dict
    model: str = ""
    system: str = ""
    turns: list[Turn] = field(default_factory=list)
    tools: dict = field(default_factory=dict)  # parameters by name
    schema: dict | None = None
    strict: bool = False
    cap: int | None = None
    temperature: float | None = None
    effort: str | None = None
    seed: int | None = None
    stream: bool = False

    @property
    def text(self):
        return "\n\n".join(filter(None, [self.system, *(turn.text for turn in self.turns)]))

    @property
    def images(self):
        return [part for turn in self.turns for part in turn.parts if isinstance(part, bytes)]

    @property
    def _writer(self):
        return hashlib.sha256(f"{self.provider}/{self.model}".encode()).hexdigest()[:8]

    def new_id(self, prefix):
        return f"{prefix}_{self._writer}{uuid.uuid4().hex[:16]}"

    def wrote(self, call_id):
        return self._writer in call_id

    @property
    def signature(self):
        """Opaque reasoning state, which only this provider and model take back."""
        return base64.b64encode(f"state of {self._writer}".encode()).decode()


def require(condition, message, **details):
    if not condition:
        raise Error(400, message, **details)


def fields(value, required="", optional=""):
    """Refuses an object with a field that is missing or unknown. Names are separated by blanks."""
    require(isinstance(value, dict), f"expected an object with {required}")
    for name in required.split():
        require(value.get(name) is not None, f"missing field: {name}", param=name)
    for name in value:
        require(name in f"{required} {optional}".split(), f"unknown field: {name}", param=name)
    return value


def read_image(media_type, data):
    try:
        image = base64.b64decode(data, validate=True)
    except binascii.Error as error:
        raise Error(400, "the image is not valid base64") from error
    magic = {"image/png": b"\x89PNG", "image/jpeg": b"\xff\xd8\xff"}.get(media_type)
    require(magic and image.startswith(magic), f"the image is not {media_type}")
    return image


def read_data_url(url):
    match = re.match(r"data:([\w/]+);base64,", url)
    require(match, "an image must be a data URL")
    return read_image(match[1], url[match.end() :])


def read_tool(seen, tool, schema_field):
    require(re.fullmatch(r"[\w-]{1,64}", tool["name"], re.ASCII), "invalid tool name")
    require(tool[schema_field].get("type") == "object", "a tool's schema must be an object's")
    seen.tools[tool["name"]] = tool[schema_field]


def check_schema(schema, all_required, refused=()):
    """What constrained decoding demands, at every level."""
    for keyword in refused:
        require(keyword not in schema, f"{keyword} is not supported in a schema")
    properties = schema.get("properties", {})
    if schema.get("type") == "object":
        require(schema.get("additionalProperties") is False, "additionalProperties must be false")
        missing = set(properties) - set(schema.get("required", []))
        require(not (all_required and missing), f"these must be required: {missing}")
    for child in [*properties.values(), *schema.get("anyOf", []), schema.get("items")]:
        if child:
            check_schema(child, all_required, refused)


def read_named_schema(seen, described):
    """The schema as both of OpenAI's APIs take it."""
    seen.schema, seen.strict = described["schema"], described.get("strict", False)
    if seen.strict and seen.provider in ("openai", "openrouter"):
        require(seen.schema.get("type") == "object", "the schema's root must be an object")
        check_schema(seen.schema, all_required=True, refused=("oneOf", "allOf"))


def check_results_follow_calls(turns):
    require(turns, "there are no messages")
    waiting = []
    for turn in turns:
        if turn.role == "tool":
            require(turn.answers in waiting, f"no tool call has the id {turn.answers}")
            waiting.remove(turn.answers)
        else:
            require(not waiting, f"these tool calls have no result: {waiting}")
            waiting = [call.id for call in turn.calls]
    require(not waiting, f"these tool calls have no result: {waiting}")
    require(turns[-1].role != "assistant", "the conversation must end with the user's turn")


def as_json(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def pieces(text):
    """`text` as a stream delivers it."""
    size = max(5, len(text) // 20)
    return [text[start : start + size] for start in range(0, len(text), size)]
