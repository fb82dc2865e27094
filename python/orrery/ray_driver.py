"""Hands the shards of a command to `orrery` workers on a Ray cluster.

`orrery … --ray ADDRESS` runs this file on the user's Python, and stays the leader: it keeps the
budget and the store (src/scale/leader.cpp). The two exchange JSON lines over a socket.

    to the leader                                   from the leader
    {"workers": N}                                  {"submit": SHARD}
    {"event": "asked", "shard", "ticket"}           {"answer": TICKET}
    {"event": "ended", "shard", "status", …}        {"signals": N}, to stop the workers
    {"event": "lost", "shard", "log"}

Every attempt at a shard, Ray's retries too, first asks for an order. That is the folder named by
its ticket, and it travels both ways as a tar file. Nodes do not need this file: Ray sends its code.
"""

import asyncio
import io
import json
import logging
import os
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

BAD_INPUT = 2
RETRIES = 3
LOG_BYTES = 1500


def refuse(message: object) -> NoReturn:
    print(message, file=sys.stderr, flush=True)
    os._exit(BAD_INPUT)  # Ray's threads may still be trying to connect.


try:
    import ray
except ImportError:
    refuse(
        f"{sys.executable} has no Ray. Install the version that the cluster runs"
        " (pip install ray==VERSION), or name another Python in ORRERY_RAY_PYTHON"
    )


def pack(folder: Path) -> bytes:
    parcel = io.BytesIO()
    with tarfile.open(fileobj=parcel, mode="w") as archive:
        archive.add(folder, ".")
    return parcel.getvalue()


def unpack(parcel: bytes, folder: Path) -> None:
    with tarfile.open(fileobj=io.BytesIO(parcel)) as archive:
        archive.extractall(folder, filter="data")


class Desk:
    """The actor through which workers reach the leader."""

    def __init__(self) -> None:
        self.requests: asyncio.Queue[tuple[int, str]] = asyncio.Queue()
        self.answers: dict[str, asyncio.Future[bytes]] = {}
        self.signal_count = 0

    async def ask(self, shard: int, ticket: str) -> bytes:
        answer = self.answers[ticket] = asyncio.Future()
        self.requests.put_nowait((shard, ticket))
        return await answer

    async def next_request(self) -> tuple[int, str]:
        return await self.requests.get()

    async def answer(self, ticket: str, parcel: bytes) -> None:
        self.answers.pop(ticket).set_result(parcel)

    async def signals(self, at_least: int = 0) -> int:
        self.signal_count = max(self.signal_count, at_least)
        return self.signal_count


def wait_for(reference: Any) -> Any:
    """Within a task, ray.get would lend its CPUs out, and Ray would start more workers than fit."""
    return reference.future().result()


def run_orrery(desk: Any, command: list[str], cwd: str, order: Path) -> tuple[int, str]:
    """Its exit status and last words. It has this node's environment, and so this node's keys."""
    program = command[0] if os.path.exists(command[0]) else "orrery"
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                [program, *command[1:]],
                cwd=cwd,
                env=os.environ | {"ORRERY_RAY_ORDER": str(order)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
            )
        except OSError as error:
            return BAD_INPUT, f"each node needs Orrery and the folder {cwd}: {error}"
        signalled = 0
        with process:
            try:
                while process.poll() is None:
                    if signalled < wait_for(desk.signals.remote()):
                        process.terminate()
                        signalled += 1
                    time.sleep(0.15)  # Orrery takes signals that come closer for one.
            finally:
                process.kill()
        log.seek(max(0, log.tell() - LOG_BYTES))
        return process.returncode, log.read().decode(errors="replace")


def work(desk: Any, shard: int, command: list[str], cwd: str) -> dict[str, Any]:
    """One attempt at a shard, on a node."""
    ticket = uuid.uuid4().hex
    parcel = wait_for(desk.ask.remote(shard, ticket))
    if not parcel:
        return {}
    with tempfile.TemporaryDirectory(prefix="orrery-") as folder:
        unpack(parcel, Path(folder))
        status, log = run_orrery(desk, command, cwd, Path(folder))
        ending = {"status": status, "log": log, "node": socket.gethostname()}
        return ending | {"ticket": ticket, "parcel": pack(Path(folder))}


def connect(address: str) -> None:
    try:
        # Ray itself would try a wrong address for many minutes.
        place = urlsplit(address if "://" in address else f"//{address}")
        if address != "auto":
            if not place.port:
                raise ValueError("an address is HOST:PORT, or auto")
            socket.create_connection((place.hostname, place.port), timeout=10).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except Exception as error:
        refuse(f"cannot join a Ray cluster at {address}: {error}")


def worker_size() -> tuple[dict[str, float], int]:
    """What a worker asks of Ray, and how many fit. Orrery has threads, so it is the least node."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    nodes = [node for node in nodes if node.get("CPU")] or [{"CPU": 1}]
    cpus, gpus = (min(node.get(kind, 0) for node in nodes) for kind in ("CPU", "GPU"))
    fitting = (min(n["CPU"] // cpus, n["GPU"] // gpus) if gpus else n["CPU"] // cpus for n in nodes)
    return {"num_cpus": cpus, "num_gpus": gpus}, int(sum(fitting))


async def drive(leader: socket.socket, orders: Path, command: list[str]) -> None:
    reader, writer = await asyncio.open_connection(sock=leader)
    size, workers = worker_size()
    # On the head node, whose end is the cluster's too.
    desk = ray.remote(num_cpus=0, resources={"node:__internal_head__": 0.001})(Desk).remote()
    task = ray.remote(max_retries=RETRIES, **size)(work)

    def tell(**message: object) -> None:
        writer.write(json.dumps(message).encode() + b"\n")

    async def relay_requests() -> None:
        while True:
            shard, ticket = await desk.next_request.remote()
            tell(event="asked", shard=shard, ticket=ticket)

    async def answer(ticket: str) -> None:
        order = orders / ticket
        parcel = pack(order) if order.exists() else b""
        shutil.rmtree(order, ignore_errors=True)
        await desk.answer.remote(ticket, parcel)

    async def submit(shard: int) -> None:
        try:
            ending = await task.remote(desk, shard, command, os.getcwd())
        except ray.exceptions.RayError as error:
            tell(event="lost", shard=shard, log=str(error)[-LOG_BYTES:])
            return
        if ending:
            unpack(ending.pop("parcel"), orders / ending["ticket"])
        tell(event="ended", shard=shard, **ending)

    async def signals(count: int) -> None:
        await desk.signals.remote(count)

    handlers: dict[str, Any] = {"submit": submit, "answer": answer, "signals": signals}
    tell(workers=workers)
    async with asyncio.TaskGroup() as group:
        group.create_task(relay_requests())
        async for line in reader:
            [(name, value)] = json.loads(line).items()
            group.create_task(handlers[name](value))


if __name__ == "__main__":
    descriptor, orders, address, *command = sys.argv[1:]
    leader = socket.socket(fileno=int(descriptor))
    leader.set_inheritable(False)
    connect(address)
    asyncio.run(drive(leader, Path(orders), command))
