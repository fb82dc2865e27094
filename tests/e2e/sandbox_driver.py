"""Workspaces and workers, reached through tests/drivers/sandbox.cpp."""

import itertools
import json
import textwrap


class Driver:
    def __init__(self, shell, **options):
        self.shell = shell
        self.process = shell.start(program="drive-sandbox", **options)
        self.numbers = itertools.count(1)

    def ask(self, request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        assert reply, self.process.stderr.read()
        return json.loads(reply)

    def task(self, **limits):
        task = Task(self, next(self.numbers))
        assert task.do("open", **limits) is None
        return task

    def toolkit(self, code, name="kit.py", **options):
        return self.task().python(self.shell.write(name, textwrap.dedent(code)), **options)


class Task:
    def __init__(self, driver, number):
        self.driver = driver
        self.number = number

    def do(self, action, **fields):
        return self.driver.ask({"task": self.number, "do": action} | fields)

    def sh(self, script, timeout=60, **grants):
        """What a script prints, or how its worker failed."""
        command = ["sh", "-c", 'eval "$0" 2>&1 | tr "\\n" " "; echo', script]
        assert self.do("run", command=command, **grants) is None
        reply = self.do("send", timeout=timeout)
        return reply["line"].strip() if "line" in reply else reply

    def python(self, file="", seed=0, **source):
        assert self.do("python", source={"file": str(file)} | source, seed=seed) is None
        return self

    def rpc(self, method, params=None, timeout=60):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        reply = self.do("send", line=json.dumps(request), timeout=timeout)
        return json.loads(reply["line"]) if "line" in reply else reply

    def tools(self):
        return {tool["name"]: tool for tool in self.rpc("tools/list")["result"]["tools"]}

    def call(self, name, /, **arguments):
        """The outputs of a call, or the text of its error."""
        reply = self.rpc("tools/call", {"name": name, "arguments": arguments})
        assert "result" in reply, reply
        result = reply["result"]
        return (
            result["content"][0]["text"] if result.get("isError") else result["structuredContent"]
        )
