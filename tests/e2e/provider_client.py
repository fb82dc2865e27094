"""Reaches a mock provider through drive-model."""

import json

from mocks import Mock

KEY = "sk-test-0123456789abcdef"
PROVIDERS = {
    "openai-responses": {"provider": "openai", "api": "responses"},
    "openai-chat": {
        "provider": "openai",
        "api": "chat",
        "output_cap_field": "max_completion_tokens",
    },
    "anthropic": {"provider": "anthropic", "api": "anthropic"},
    "gemini": {"provider": "gemini", "api": "gemini"},
    "openrouter": {"provider": "openrouter", "api": "chat"},
    "ollama": {"provider": "ollama", "api": "chat"},
    "openai-compatible": {"provider": "openai-compatible", "api": "chat"},
}
TOOLS = [
    {
        "name": "molar_mass",
        "description": "In g/mol.",
        "parameters": {"type": "object", "properties": {"formula": {"type": "string"}}},
    },
    {"name": "plot", "description": "Draws.", "parameters": {"type": "object", "properties": {}}},
]


def user(*parts):
    return {"role": "user", "parts": [{"text": p} if isinstance(p, str) else p for p in parts]}


def result(call, *parts, error=False):
    answers = {"tool_call_id": call["id"], "tool_name": call["name"], "is_error": error}
    return user(*parts) | {"role": "tool"} | answers


class Client:
    """One of PROVIDERS and its mock. Keyword arguments not named here are fields of the spec."""

    STATEFUL = ("openai-responses", "anthropic", "gemini", "openrouter")

    def __init__(self, shell, name, **spec):
        self.shell, self.name = shell, name
        self.env = {"TEST_KEY": KEY}
        self.mock = Mock(PROVIDERS[name]["provider"], key=KEY, unix_socket=spec.get("unix_socket"))
        usual = {"model": "model-1", "max_output_tokens": 512, "api_key_env": "TEST_KEY"}
        self.spec = PROVIDERS[name] | usual | {"base_url": self.mock.base_url} | spec

    def __enter__(self):
        self.mock.__enter__()
        return self

    def __exit__(self, *exception):
        self.mock.__exit__()

    @property
    def last(self):
        assert not self.mock.refused
        return self.mock.seen[-1]

    def _run(self, job, spec, status):
        stdin = json.dumps(job | {"spec": self.spec | spec, "seed": 7})
        return self.shell.run(program="drive-model", stdin=stdin, env=self.env, status=status)

    def send_many(
        self, calls, *messages, script="OK", tools=(), reply_schema=None, threads=1, **spec
    ):
        self.mock.script = script
        request = {"messages": messages or [user("Why?")], "tools": tools, "schema": reply_schema}
        out = self._run(request | {"calls": calls, "threads": threads}, spec, status=0).out
        return [json.loads(line) for line in out.split("\n")[:-1]]

    def send(self, *messages, **options):
        return self.send_many(1, *messages, **options)[0]

    def refuses(self, **spec):
        """The message with which the model is refused as bad input, before any request."""
        message = self._run({"messages": [user("Why?")]}, spec, status=2).err
        assert not self.mock.seen and not self.mock.refused
        return message
