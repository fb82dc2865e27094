"""The warm interpreter: it loads libraries, and forks a confined worker for each request.

It never sees a user's code or a task's data. src/confine/wire.hpp describes the requests.
"""

import contextlib
import ctypes
import gc
import importlib
import itertools
import json
import os
import shutil
import signal
import socket
import sys
from pathlib import Path

from orrery.worker import serve

MOST_CHANNELS = 4
Strings = ctypes.POINTER(ctypes.c_char_p)


def warm(modules: list[str]) -> None:
    if "matplotlib.pyplot" in modules:
        modules.append("matplotlib.backends.backend_agg")
    for name in modules:
        if name not in sys.modules:
            # The worker will try again, and can say what is wrong.
            with contextlib.suppress(Exception):
                importlib.import_module(name)
    # Otherwise each worker's collector would touch, and so copy, every page.
    gc.freeze()


def adopt_environment() -> None:
    """Makes os.environ agree with the environment that the sandbox has set."""
    entries = Strings.in_dll(ctypes.CDLL(None), "environ")
    variables = list(itertools.takewhile(bool, (entries[i] for i in itertools.count())))
    os.environ.clear()
    os.environb.update(entry.split(b"=", 1) for entry in variables)


def adopt_font_list() -> None:
    """Spares Matplotlib a search of the system's fonts, should the worker load it."""
    cache = ".cache/matplotlib"
    if "matplotlib" not in sys.modules:
        with contextlib.suppress(OSError):
            shutil.copytree(Path(sys.prefix, cache), Path.home() / cache)


def await_task(library: str) -> bytes:
    """Returns only in a worker."""
    launch = ctypes.PyDLL(library).orrery_launch
    launch.restype = Strings
    requests = socket.socket(fileno=0)
    os.dup2(2, 1)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        hint, channels, _, _ = socket.recv_fds(requests, 1 << 16, MOST_CHANNELS)
        if not hint:
            os._exit(0)
        warm(json.loads(hint))
        ctypes.pythonapi.PyOS_BeforeFork()
        arguments = launch((ctypes.c_int * len(channels))(*channels), len(channels))
        if arguments:
            ctypes.pythonapi.PyOS_AfterFork_Child()
            requests.detach()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.signal(signal.SIGPIPE, signal.SIG_IGN)
            adopt_environment()
            adopt_font_list()
            return bytes(arguments[0])
        ctypes.pythonapi.PyOS_AfterFork_Parent()


if __name__ == "__main__":
    serve(json.loads(await_task(sys.argv.pop())))
    os._exit(0)
