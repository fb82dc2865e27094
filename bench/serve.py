"""Measures `orrery serve` against a loopback mock: added latency, and many streams at once.

Usage: python bench/serve.py [--litellm PROGRAM] [--streams N] [--seconds S]
"""

import argparse
import asyncio
import contextlib
import http.client
import json
import os
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
ORRERY = Path(os.environ.get("ORRERY_BIN", HERE.parent / "build/release/bin")) / "orrery"
CHAT = "/v1/chat/completions"
KEY = "sk-" + secrets.token_hex(24)  # LiteLLM does not start without one
HEADERS = {"Content-Type": "application/json", "Authorization": f"Bearer {KEY}"}


def body(model: str, number: int, stream: bool = False) -> str:
    messages = [{"role": "user", "content": f"What is the band gap of sample {number}? " * 10}]
    return json.dumps({"model": model, "messages": messages, "stream": stream})


@contextlib.contextmanager
def running(*command: object, **environment: str) -> Iterator[subprocess.Popen[str]]:
    process = subprocess.Popen(
        [*map(str, command)], stdout=subprocess.PIPE, text=True, env=os.environ | environment
    )
    try:
        yield process
    finally:
        process.terminate()
        process.communicate()


def first_line(process: subprocess.Popen[str]) -> str:
    assert process.stdout
    return str(process.stdout.readline())


@contextlib.contextmanager
def served(latency: float) -> Iterator[tuple[int, int, int]]:
    """The mock's port, Orrery's port, and Orrery's process id."""
    with (
        tempfile.TemporaryDirectory() as folder,
        running(sys.executable, HERE / "mock_server.py", latency) as mock,
    ):
        upstream, config = int(first_line(mock)), Path(folder, "orrery.toml")
        text = 'orchestrator = "conductor"\nexperts = ["gpt-5.4", "gpt-4o"]\n'
        for name in ("conductor", "gpt-5.4", "gpt-4o"):
            text += f'[models."{name}"]\nprovider = "openai-compatible"\n'
            text += f'base_url = "http://127.0.0.1:{upstream}/v1"\n'
            text += "price = { input = 1, output = 4 }\n"
        config.write_text(text)
        flags = ["--config", config, "--store", folder, "--daily-budget", 1e6, "--no-tools"]
        with running(ORRERY, "serve", "--json", "--port", 0, *flags) as orrery:
            port = int(json.loads(first_line(orrery))["url"].rpartition(":")[2])
            yield upstream, port, orrery.pid


@contextlib.contextmanager
def litellm(program: str, upstream: int) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    model = {"model": "openai/m", "api_base": f"http://127.0.0.1:{upstream}/v1", "api_key": "k"}
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as config:
        json.dump({"model_list": [{"model_name": "single", "litellm_params": model}]}, config)
        config.flush()
        flags = ["--config", config.name, "--host", "127.0.0.1", "--port", port]
        with running(
            program, *flags, LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MASTER_KEY=KEY
        ) as proxy:
            while proxy.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.5)
            yield port


def latency(port: int, count: int = 400) -> float:
    """The median, in milliseconds, after a warm-up."""
    connection, seconds = http.client.HTTPConnection("127.0.0.1", port), []
    for number in range(count):
        content, start = body("single", number).encode(), time.perf_counter()
        connection.request("POST", CHAT, content, HEADERS)
        reply = connection.getresponse().read()
        seconds.append(time.perf_counter() - start)
        assert b"1.12 eV" in reply, reply
    return statistics.median(seconds[count // 4 :]) * 1e3


def memory_mb(pid: int, field: str) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split(field + ":")[1].split()[0]) / 1024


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
    print(f"  peak {memory_mb(pid, 'VmHWM'):.0f} MB; by tenths {' '.join(resident)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--litellm", help="the LiteLLM proxy's program, to time beside it")
    parser.add_argument("--streams", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=600)
    arguments = parser.parse_args()
    with served(0) as (upstream, port, _):
        direct = latency(upstream)
        print(f"Direct {direct:.2f} ms; Orrery adds {latency(port) - direct:.2f} ms")
        if arguments.litellm:
            with litellm(arguments.litellm, upstream) as peer:
                print(f"LiteLLM adds {latency(peer) - direct:.2f} ms")
    with served(0.2) as (_, port, pid):
        asyncio.run(streams(port, pid, arguments.streams, arguments.seconds))


if __name__ == "__main__":
    main()
