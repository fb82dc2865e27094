"""A Chat Completions server that costs next to nothing, for timing its clients.

As an orchestrator it delegates twice and then submits, so an episode is five calls. As the tool
user it calls one tool and submits. It prints its port, and answers GET with the calls so far and
the time at which the first one came.
"""

import asyncio
import json
import sys
import time
from typing import cast

EXPERTS = ("gpt-5.4", "gpt-4o")
ORCHESTRATOR = "conductor"
TOOL_USER = "tool-user"


def completion(content: dict[str, object]) -> bytes:
    message = {"role": "assistant", "content": json.dumps(content)}
    return http(
        {
            "id": "c",
            "object": "chat.completion",
            "created": 1,
            "model": "m",
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 900, "completion_tokens": 90, "total_tokens": 990},
        }
    )


def http(content: object) -> bytes:
    body = json.dumps(content).encode()
    head = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n"
    return head % len(body) + body


REASONING = "The findings so far leave one quantity open, and it decides between two options. " * 2
DELEGATIONS = [
    completion(
        {
            "action": "delegate_task",
            "reasoning": REASONING,
            "model": expert,
            "instruction": f"Compute quantity number {number} from the data given, with its unit.",
            "task_type": "CALCULATION",
        }
    )
    for number, expert in enumerate(EXPERTS)
]
SUBMIT = completion({"action": "submit", "reasoning": REASONING, "final_answer": "\\boxed{B}"})
TOOL_CALL = completion(
    {
        "action": "call_tool",
        "reasoning": REASONING,
        "tool": "molar_mass",
        "arguments": {"formula": "C8H10N4O2"},
    }
)
FINDING = completion({"answer": "1.12 eV", "evidence": "~seen " + REASONING, "confidence": 0.9})


class Connection(asyncio.Protocol):
    latency = 0.0
    calls = 0
    first_call = 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.missing = 0
        self.head = b""

    def data_received(self, data: bytes) -> None:
        if self.missing == 0:
            self.head += data
            head, found, data = self.head.partition(b"\r\n\r\n")
            if not found:
                return
            self.head = b""
            if head.startswith(b"GET"):
                self.transport.write(http([Connection.calls, Connection.first_call]))
                return
            Connection.first_call = Connection.first_call or time.monotonic()
            self.missing = int(head.lower().split(b"content-length:")[1].split(b"\r")[0])
            self.start = self.end = b""
        # Only a body's two ends are kept: what lies between them is a figure.
        self.missing -= len(data)
        room = max(0, 32768 - len(self.start))
        self.start += data[:room]
        self.end = (self.end + data[room:][-32768:])[-32768:]
        if self.missing == 0:
            self.answer(self.start + self.end)

    def answer(self, body: bytes) -> None:
        Connection.calls += 1
        reply = FINDING
        if f'"{ORCHESTRATOR}"'.encode() in body:
            reply = [*DELEGATIONS, SUBMIT][body.count(b"~seen")]
        elif f'"{TOOL_USER}"'.encode() in body:
            reply = SUBMIT if b"= 194.19" in body else TOOL_CALL
        asyncio.get_running_loop().call_later(self.latency, self.transport.write, reply)


async def serve() -> None:
    Connection.latency = float(sys.argv[1])
    server = await asyncio.get_running_loop().create_server(
        Connection, "127.0.0.1", 0, backlog=4096
    )
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve())
