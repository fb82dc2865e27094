"""A job for each route. Each gets a new server, and one client that waits for every reply."""

import base64
import hashlib
import http.client
import json
import time
from collections.abc import Callable
from contextlib import closing

import inputs
from commands import AMONG_EPISODES, EPISODES, META, Make, cascade, figures, run_of, trees, vote
from jobs import Bench, Job, Size
from processes import Cost, cpu_seconds, descendants, memory_mb, served

ROUTES: list[Job] = []
CHAT = "/v1/chat/completions"


class Client:
    def __init__(self, bench: Bench, port: int) -> None:
        self.bench = bench
        self.connection = http.client.HTTPConnection("127.0.0.1", port)
        self.headers: dict[str, str] = {}

    def close(self) -> None:
        self.connection.close()

    def send(self, path: str, body: object = None, expect: str = "", method: str = "") -> None:
        content = json.dumps(body).encode() if body else None
        self.connection.request(method or ("POST" if body else "GET"), path, content, self.headers)
        response = self.connection.getresponse()
        reply = response.read()
        assert response.status == 200 and expect.encode() in reply, (path, reply[:500])
        if session := response.getheader("Mcp-Session-Id"):
            self.headers = {"Mcp-Session-Id": session}

    def chat(self, model: str, content: object, expect: str, stream: bool = False) -> None:
        messages = [{"role": "user", "content": content}]
        self.send(CHAT, {"model": model, "messages": messages, "stream": stream}, expect)

    def mcp(self, method: str, expect: str = '"result"', **params: object) -> None:
        self.send("/mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, expect)

    def call(self, tool: str, **arguments: object) -> None:
        if not self.headers:
            self.mcp("initialize", protocolVersion="2025-11-25", capabilities={})
        self.mcp("tools/call", '"isError":false', name=tool, arguments=arguments)


def route(
    covers: str,
    size: Size | None,
    ask: Callable[[Client, int], object],
    *needs: Make,
    note: str = "",
    store: str = "served",
) -> None:
    def work(bench: Bench, n: int) -> Cost:
        with (
            served(bench.folder, "--store", store) as (port, pid),
            closing(Client(bench, port)) as client,
        ):
            cpu, began = cpu_seconds(pid), time.monotonic()
            ask(client, n)
            wall = time.monotonic() - began
            return Cost(wall, sum(map(cpu_seconds, (pid, *descendants(pid)))) - cpu, memory_mb(pid))

    ROUTES.append(Job(f"`{covers}`{note}", covers, size, work, needs))


def repeated(covers: str, count: int, ask: Callable[[Client, int], object], note: str = "") -> None:
    """`ask` gets the request's number."""
    size = Size(count, "requests")
    route(covers, size, lambda client, n: [ask(client, i) for i in range(n)], note=note)


def page(path: str, count: int = 100) -> None:
    repeated(path, count, lambda client, _: client.send(path))


def view(path: str, size: Size | None, note: str = "", run: Job = vote, store: str = "big") -> None:
    def ask(client: Client, _: int) -> None:
        named = path.replace("RUN", run_of(client.bench, run))
        client.send(named.replace("OTHER", run_of(client.bench, cascade)))

    route(path, size, ask, cascade, run, note=note, store=store)


def start(bench: Bench, _: int) -> Cost:
    began = time.monotonic()
    with served(bench.folder, "--store", "big") as (_, pid):
        return Cost(time.monotonic() - began, cpu_seconds(pid), memory_mb(pid))


def with_figures(client: Client, n: int) -> None:
    def part(number: int) -> inputs.Record:
        encoded = base64.b64encode((client.bench.folder / f"{number}.png").read_bytes()).decode()
        return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{encoded}"}}

    client.chat("single", [{"type": "text", "text": "What?"}, *map(part, range(n))], "1.12 eV")


def long_conversation(client: Client, n: int) -> None:
    roles = ["user", "assistant"] * (n // 2) + ["user"]
    messages = [{"role": role, "content": inputs.prose(i, 20)} for i, role in enumerate(roles)]
    client.send(CHAT, {"model": "single", "messages": messages}, "1.12 eV")


def blobs(client: Client, n: int) -> None:
    digest = hashlib.sha256((client.bench.folder / "0.png").read_bytes()).hexdigest()
    for _ in range(n):
        client.send(f"/api/blobs/{digest}")


def open_and_end(client: Client, _: int) -> None:
    client.mcp("initialize", protocolVersion="2025-11-25", capabilities={})
    client.mcp("ping")
    client.send("/mcp", method="DELETE")


def stateless(method: str, count: int) -> None:
    def ask(client: Client, _: int) -> None:
        client.headers = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": method}
        client.mcp(method, _meta=META)

    repeated(f"/mcp {method}", count, ask)


ROUTES.append(Job("`serve`, until it listens", "serve", AMONG_EPISODES, start, (vote,)))
repeated(CHAT, 50, lambda c, i: c.chat("orrery", inputs.prose(i, 80), "Answer: B"))
repeated(CHAT, 50, lambda c, i: c.chat("orrery", inputs.prose(i, 80), "[DONE]", True), ", streamed")
repeated(CHAT, 100, lambda c, i: c.chat("single", inputs.prose(i, 80), "1.12 eV"), ", `single`")
route(CHAT, Size(500, "messages"), long_conversation, note=", `single`")
route(CHAT, Size(1, "figure"), with_figures, figures, note=", `single`")
for fixed in "/v1/models", "/v1/models/orrery", "/health", "/metrics", "/", "/web/main.js":
    page(fixed)
repeated("/mcp initialize ping", 100, open_and_end, ", and DELETE")
stateless("server/discover", 100)
stateless("tools/list", 3)
repeated("/mcp tools/call", 200, lambda c, i: c.call("molar_mass", formula=f"C{i + 1}H4"))
repeated("/mcp tools/call", 50, lambda c, i: c.call("ask", question=inputs.prose(i, 80)), " `ask`")
view("/api/runs", Size(2 * EPISODES.count, "episodes"))
view("/api/runs/RUN", EPISODES)
view("/api/runs/RUN/episodes", EPISODES)
view("/api/runs/RUN/episodes?outcome=wrong", EPISODES)
view("/api/runs/RUN/episodes?text=patent", EPISODES)
view("/api/runs/RUN/episodes/1/0", AMONG_EPISODES)
view("/api/runs/RUN/episodes", trees.size, ", of a search", trees, "paper")
view("/api/compare?runs=RUN,OTHER", EPISODES)
route("/api/blobs/HASH", Size(20, "requests"), blobs, figures, store="figures")
page("/api/tools", 3)
