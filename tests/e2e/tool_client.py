"""Speaks to `orrery mcp` line by line, and runs jobs of calls through drive-instance."""

import json

META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Session:
    def __init__(self, shell, *flags, **options):
        self.shell = shell
        self.process = shell.start("mcp", *flags, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.shell.finish(self.process, "")

    def tell(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def ask(self, line):
        self.tell(line)
        return json.loads(self.process.stdout.readline() or self.process.stderr.read())

    def request(self, method, **params):
        reply = self.ask(
            json.dumps({"jsonrpc": "2.0", "id": 7, "method": method, "params": params})
        )
        assert (reply["jsonrpc"], reply["id"]) == ("2.0", 7)
        return reply

    def tools(self):
        return {
            tool["name"]: tool for tool in self.request("tools/list", _meta=META)["result"]["tools"]
        }

    def call(self, name, /, **arguments):
        return self.request("tools/call", name=name, arguments=arguments, _meta=META)["result"]

    def value(self, name, /, **arguments):
        result = self.call(name, **arguments)
        assert not result["isError"], result
        return result["structuredContent"]

    def text(self, name, /, **arguments):
        result = self.call(name, **arguments)
        assert not result["isError"], result
        return result["content"][0]["text"]

    def error(self, name, /, **arguments):
        result = self.call(name, **arguments)
        assert result["isError"], result
        return result["content"][0]["text"]


def run_job(shell, *calls, **job):
    """The results of `calls` in one instance."""
    report = shell.run(json.dumps(job | {"calls": calls}), program="drive-instance").json
    return report["tasks"][0]["results"]
