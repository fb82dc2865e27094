"""Loopback stand-ins for the providers, which refuse what the real APIs refuse.

    with Mock("anthropic", key="sk-test") as mock:
        mock.script = ["first reply", Answer(finish="truncated"), Error(429, "slow down")]
        ...  # point a client at mock.base_url
        assert mock.seen[0].text == "..."

A script is one response for every request, a list of responses in order, or a function from a Seen
request to a response. A response is a str, an Answer, an Error, a Raw or HANG_UP.
"""

from .common import HANG_UP, Answer, Call, Error, Raw, Seen, Tokens, Turn
from .server import Mock

__all__ = ["HANG_UP", "Answer", "Call", "Error", "Mock", "Raw", "Seen", "Tokens", "Turn"]
