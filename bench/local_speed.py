"""Tokens per CPU second of a local model on one thread, for a long prompt and the reply to it.

Usage: local_speed.py "MODEL [SERVER_ARGUMENT...]"...   (after scripts/test has built the programs)
CPU time, unlike the clock, hardly depends on what else the machine is doing.
"""

import json
import subprocess
import sys

from processes import BIN, cpu_seconds, descendants

DRIVER = BIN / "drive-local"
PROMPT = " ".join(f"Sample {i} weighs {i * 37 % 101} g at {250 + i} K." for i in range(70))
REPLY_TOKENS = 32


def measure(model: str, *arguments: str) -> None:
    spec = {
        "model": model,
        "extra_body": {"ignore_eos": True},
        "server_arguments": ["--threads", "1", *arguments],
    }
    specs = [json.dumps(spec | {"max_output_tokens": count}) for count in (1, REPLY_TOKENS)]
    pipe = subprocess.PIPE
    with subprocess.Popen([DRIVER, *specs], stdin=pipe, stdout=pipe, text=True) as driver:

        def ask(text: str, which: int) -> tuple[int, float]:
            """The prompt's new tokens, and the server's CPU time so far."""
            assert driver.stdout
            print(json.dumps([{"text": text, "model": which}]), file=driver.stdin, flush=True)
            tokens = json.loads(driver.stdout.readline())[0]["usage"]["input"]
            return tokens, sum(map(cpu_seconds, descendants(driver.pid)))

        assert driver.stdout
        driver.stdout.readline()
        (_, started), (tokens, read), (_, replied) = ask("Hi", 0), ask(PROMPT, 0), ask(PROMPT, 1)
    print(
        f"{model} {' '.join(arguments)}: {tokens} prompt tokens at {tokens / (read - started):.0f},"
        f" reply at {REPLY_TOKENS / (replied - read):.1f}",
        flush=True,
    )


if __name__ == "__main__":
    for case in sys.argv[1:]:
        measure(*case.split())
