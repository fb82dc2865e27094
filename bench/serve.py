"""Measures `orrery serve` against a loopback mock: added latency, and many streams at once.

Usage: python bench/serve.py [--litellm PROGRAM] [--streams N] [--seconds S]
"""

import argparse
import asyncio
import contextlib
import http.client
import json
import secrets
import socket
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from inputs import write_configuration
from processes import cpu_seconds, memory_mb, mock, running, served

CHAT = "/v1/chat/completions"
KEY = "sk-" + secrets.token_hex(24)  # LiteLLM does not start without one
HEADERS = {"Content-Type": "application/json", "Authorization": f"Bearer {KEY}"}


def body(model: str, number: int, stream: bool = False) -> str:
    messages = [{"role": "user", "content": f"What is the band gap of sample {number}? " * 10}]
    return json.dumps({"model": model, "messages": messages, "stream": stream})


@contextlib.contextmanager
def gateway(latency: float) -> Iterator[tuple[int, int, int]]:
    """The mock's port, Orrery's port, and Orrery's process id."""
    with tempfile.TemporaryDirectory() as folder, mock(latency) as upstream:
        write_configuration(Path(folder), upstream)
        with served(Path(folder), "--no-tools") as (port, pid):
            yield upstream, port, pid


@contextlib.contextmanager
def litellm(program: str, upstream: int) -> Iterator[tuple[int, int]]:
    """Its port and its process id."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    model = {"model": "openai/m", "api_base": f"http://127.0.0.1:{upstream}/v1", "api_key": "k"}
    settings = {"model_list": [{"model_name": "single", "litellm_params": model}]}
    variables = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MASTER_KEY": KEY}
    flags = ["--config", "litellm.yaml", "--host", "127.0.0.1", "--port", port]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "litellm.yaml").write_text(json.dumps(settings))
        with running(Path(folder), program, *flags, **variables) as proxy:
            while proxy.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.5)
            yield port, proxy.pid


def latency(port: int, count: int) -> float:
    """The median, in milliseconds."""
    connection, seconds = http.client.HTTPConnection("127.0.0.1", port), []
    for _ in range(count):
        content, start = body("single", secrets.randbelow(10**9)).encode(), time.perf_counter()
        connection.request("POST", CHAT, content, HEADERS)
        reply = connection.getresponse().read()
        seconds.append(time.perf_counter() - start)
        assert b"1.12 eV" in reply, reply
    return statistics.median(seconds) * 1e3


def print_added(name: str, port: int, pid: int, upstream: int, count: int) -> None:
    """Latency beyond the CPU time is spent waiting, perhaps on our mock or our client."""
    latency(port, count // 3)
    before = cpu_seconds(pid)
    added = latency(port, count) - latency(upstream, count)
    cpu = (cpu_seconds(pid) - before) / count * 1e3
    print(f"| {name} | {added:.2f} ms | {cpu:.2f} ms | {memory_mb(pid):.0f} MB |", flush=True)


async def streams(port: int, pid: int, count: int, seconds: float) -> None:
    start, times, errors = time.monotonic(), list[float](), list[bytes]()

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while (begun := time.monotonic()) < start + seconds:
            content = body("orrery", len(times), stream=True)
            head = f"POST {CHAT} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}"
            writer.write(f"{head}\r\n\r\n{content}".encode())
            reply = await asyncio.wait_for(reader.readuntil(b"\r\n0\r\n\r\n"), 60)
            times.append(time.monotonic() - begun)
            if b"Answer: B" not in reply or b"[DONE]" not in reply:
                errors.append(reply)
        writer.close()

    clients = asyncio.gather(*(client() for _ in range(count)))
    resident = []
    while not clients.done():
        await asyncio.wait([clients], timeout=seconds / 10)
        resident.append(f"{memory_mb(pid, 'VmRSS'):.0f}")
    clients.result()
    print(f"{count} streams for {seconds:.0f} s: {len(times)} episodes, {len(errors)} errors")
    print(f"  median {statistics.median(times):.2f} s (five calls of 0.2 s)")
    print(f"  peak {memory_mb(pid):.0f} MB; by tenths {' '.join(resident)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--litellm", help="the LiteLLM proxy's program, to time beside it")
    parser.add_argument("--streams", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=600)
    arguments = parser.parse_args()
    print("| | Added latency | CPU a request | Peak |\n|---|---|---|---|")
    with gateway(0) as (upstream, port, pid):
        print_added("Orrery", port, pid, upstream, 300)
        if arguments.litellm:
            with litellm(arguments.litellm, upstream) as peer:
                print_added("LiteLLM", *peer, upstream, 300)
    if arguments.streams:
        with gateway(0.2) as (_, port, pid):
            asyncio.run(streams(port, pid, arguments.streams, arguments.seconds))


if __name__ == "__main__":
    main()
