"""A strict MCP server of one revision. As a script it speaks on standard input and output."""

import base64
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NEW, OLD = "2026-07-28", "2025-11-25"
LONG_NAMES = ["x" * 79 + "a", "x" * 79 + "b", "größe.messen", "molar_mass"]
REGION = {"type": "string", "x-mcp-header": "Region"}
POINT = {"type": "object", "properties": {"x": {"type": "integer"}}, "required": ["x"]}
SCHEMA = {
    "type": "object",
    "$defs": {"Point": POINT, "Loop": {"anyOf": [{"$ref": "#/$defs/Loop"}]}},
    "properties": {
        "region": REGION,
        "point": {"anyOf": [{"$ref": "#/$defs/Point"}, {"type": "null"}]},
        "loop": {"$ref": "#/$defs/Loop"},
    },
}


class Refusal(Exception):
    pass


class Server:
    def __init__(self, version):
        self.version = version
        self.state = "new"

    def answer(self, message):
        assert message["jsonrpc"] == "2.0"
        if message["method"] == "notifications/initialized" and self.state == "opening":
            self.state = "open"
        if "id" not in message:
            return None
        try:
            outcome = {"result": self.result(message["method"], message.get("params", {}))}
        except Refusal as refusal:
            outcome = {"error": {"code": refusal.args[0], "message": refusal.args[1]}}
        return {"jsonrpc": "2.0", "id": message["id"]} | outcome

    def result(self, method, params):
        if self.version == NEW:
            meta = {k.split("/")[-1]: v for k, v in params.get("_meta", {}).items()}
            if meta.get("protocolVersion") != NEW or "clientCapabilities" not in meta:
                raise Refusal(-32602, "no metadata")
            if method == "server/discover":
                return {"supportedVersions": [NEW], "capabilities": {"tools": {}}}
        elif method == "initialize":
            assert params.keys() == {"protocolVersion", "capabilities", "clientInfo"}
            self.state = "opening"
            return {"protocolVersion": OLD, "capabilities": {"tools": {}}}
        elif self.state != "open":
            raise Refusal(-32601, "not initialized")
        if method == "tools/list" and "cursor" not in params:
            return {"tools": [{"name": "look", "inputSchema": SCHEMA}], "nextCursor": ""}
        if method == "tools/list":
            return {"tools": [{"name": name} for name in LONG_NAMES]}
        return self.call(params["name"], params["arguments"])

    def call(self, name, arguments):
        if "reply" in arguments:
            return arguments["reply"]
        seen = {
            "name": name,
            "arguments": arguments,
            "variables": [key for key in os.environ if key.startswith("LAB_")],
            "exists": os.path.exists(arguments.get("path", "")),
        }
        return {"content": [{"type": "text", "text": json.dumps(seen)}]}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, body="", **headers):
        self.send_response(status)
        for name, value in (headers | {"content_length": len(body.encode())}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())

    def decoded(self, name):
        value = self.headers[name]
        wrapped = value and value.startswith("=?base64?")
        return base64.b64decode(value[9:-2]).decode() if wrapped else value

    def do_DELETE(self):
        del self.server.sessions[self.headers["MCP-Session-Id"]]
        self.send(200)

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert self.headers["Accept"] == "application/json, text/event-stream"
        if self.headers["Authorization"] != f"Bearer {self.server.key}":
            return self.send(401, f"{self.headers['Authorization']} is wrong")
        if self.server.is_down:
            return self.send(503) if message["method"] == "tools/call" else self.stateless(message)
        return self.stateless(message) if self.server.version == NEW else self.in_session(message)

    def stateless(self, message):
        params = message["params"]
        expected = {
            "MCP-Protocol-Version": NEW,
            "Mcp-Method": message["method"],
            "Mcp-Name": params.get("name"),
            "Mcp-Param-Region": params.get("arguments", {}).get("region"),
        }
        assert {name: self.decoded(name) for name in expected} == expected
        self.send(200, json.dumps(Server(NEW).answer(message)), content_type="application/json")

    def in_session(self, message):
        session = self.headers["MCP-Session-Id"]
        if message["method"] == "initialize":
            session = os.urandom(8).hex()
            self.server.sessions[session] = Server(OLD)
        elif session not in self.server.sessions:
            return self.send(404 if session else 400, "no session")
        else:
            assert self.headers["MCP-Protocol-Version"] == OLD
        reply = self.server.sessions[session].answer(message)
        if reply is None:
            return self.send(202)
        lines = "".join(f"data: {line}\r\n" for line in json.dumps(reply, indent=1).split("\n"))
        note = 'data: {"jsonrpc": "2.0", "method": "notifications/message"}\r\n\r\n'
        events = f": hello\r\nid: 1\r\ndata:\r\n\r\n{note}event: message\r\n{lines}\r\n"
        self.send(200, events, content_type="text/event-stream", mcp_session_id=session)


class HttpServer(ThreadingHTTPServer):
    def __init__(self, version, key):
        super().__init__(("127.0.0.1", 0), Handler)
        self.version, self.key, self.sessions, self.is_down = version, key, {}, False
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def serve(version, on_discovery="answer"):
    server = Server(version)
    print("a banner, which should not be here", flush=True)
    for line in sys.stdin:
        message = json.loads(line)
        if message["method"] == "server/discover" and on_discovery != "answer":
            if on_discovery == "exit late":
                sys.stdin.readline()
            if on_discovery.startswith("exit"):
                return
            continue
        if version == OLD and message["method"] == "tools/call":
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "method": "ping"}), flush=True)
            assert json.loads(sys.stdin.readline())["result"] == {}
        if reply := server.answer(message):
            print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
