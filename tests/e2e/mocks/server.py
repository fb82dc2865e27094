"""The HTTP server behind every mock."""

import contextlib
import json
import socketserver
import threading
from http.server import BaseHTTPRequestHandler

from . import anthropic, chat, gemini, responses
from .common import HANG_UP, Answer, Error, Raw, Seen, check_results_follow_calls, require

EVENTS = "text/event-stream"
# What follows the host in each provider's base URL, and the dialects that it serves by path.
PROVIDERS = {
    "openai": ("/v1", {"/v1/responses": responses, "/v1/chat/completions": chat}),
    "anthropic": ("", {"/v1/messages": anthropic}),
    "gemini": ("/v1beta", {}),
    "openrouter": ("/api/v1", {"/api/v1/chat/completions": chat}),
    "ollama": ("/v1", {"/v1/chat/completions": chat}),
    "openai-compatible": ("/v1", {"/v1/chat/completions": chat}),
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1  # one packet for a response, so that no delayed acknowledgement holds it up

    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        content = self.rfile.read(length)
        if len(content) < length:
            raise ConnectionError("the client was killed while it sent this")
        headers = {name.lower(): value for name, value in self.headers.items()}
        raw = self.server.mock.respond(self.path, headers, content)
        if raw is HANG_UP:
            self.close_connection = True
            return
        body = raw.body if isinstance(raw.body, str | bytes) else json.dumps(raw.body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response_only(raw.status)
        usual = {"content-type": "application/json", "content-length": len(body)}
        for name, value in (usual | {k.lower(): v for k, v in raw.headers.items()}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def handle(self):
        with contextlib.suppress(ConnectionError):  # a client may be killed, or give up
            super().handle()

    def finish(self):
        with contextlib.suppress(ConnectionError):
            super().finish()


class Mock:
    """One provider on a free loopback port, or on `unix_socket`. With a `key`, it demands it."""

    def __init__(self, provider, script="OK", key=None, unix_socket=None):
        self.provider, self.script, self.key = provider, script, key
        self.seen = []  # the requests that passed its checks, in order of arrival
        self.refused = []  # the Errors that the others earned
        self.native = {}  # what Ollama's own API says, by path
        self._lock = threading.Lock()
        base = socketserver.UnixStreamServer if unix_socket else socketserver.TCPServer

        class Server(socketserver.ThreadingMixIn, base):
            daemon_threads = True
            request_queue_size = 256
            mock = self

        self._server = Server(str(unix_socket) if unix_socket else ("127.0.0.1", 0), Handler)
        host = "localhost" if unix_socket else f"127.0.0.1:{self._server.server_address[1]}"
        self.url = f"http://{host}"
        self.base_url = self.url + PROVIDERS[provider][0]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def respond(self, path, headers, content):
        if self.provider == "ollama" and path in ("/api/ps", "/api/show"):
            return Raw(200, self.native.get(path, {}))
        is_gemini = self.provider == "gemini" and gemini.PATH.fullmatch(path)
        dialect = gemini if is_gemini else PROVIDERS[self.provider][1].get(path)
        try:
            seen = self._read(dialect, path, headers, content)
        except Error as error:
            self.refused.append(error)
            return self._write(dialect or chat, None, error)
        with self._lock:
            self.seen.append(seen)
            response = self.script.pop(0) if isinstance(self.script, list) else self.script
        return self._write(dialect, seen, response(seen) if callable(response) else response)

    def _read(self, dialect, path, headers, content):
        if not dialect:
            raise Error(404, f"no such path: {path}")
        given = dialect.key_in(headers)
        if self.key and given != self.key:
            status, code = (400, "API_KEY_INVALID") if dialect is gemini else (401, None)
            raise Error(status, f"Incorrect API key provided: {given}", code)
        require(headers.get("content-type", "").startswith("application/json"), "not JSON")
        try:
            seen = Seen(self.provider, path, headers, json.loads(content))
            dialect.read(seen)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Error(400, f"malformed request: {error!r}") from error
        check_results_follow_calls(seen.turns)
        return seen

    def _write(self, dialect, seen, response):
        if isinstance(response, Error):
            body = dialect.write_error(self.provider, response)
            return Raw(response.status, body, response.headers)
        answer = Answer(response) if isinstance(response, str) else response
        if not isinstance(answer, Answer):
            return response
        whole = dialect.write(seen, answer)
        if not seen.stream:
            return Raw(200, whole)
        return Raw(200, self._stream(dialect, seen, answer, whole), {"content-type": EVENTS})

    def _stream(self, dialect, seen, answer, whole):
        events, ending = dialect.stream(seen, whole)
        if isinstance(answer.breaks_off, Error):
            events.append(dialect.error_event(self.provider, answer.breaks_off))
        text = ": keep-alive\n\n" if self.provider == "openrouter" else ""
        for event in events if answer.breaks_off else events + ending:
            text += f"event: {event['type']}\n" if dialect.NAMES_EVENTS else ""
            text += f"data: {json.dumps(event, ensure_ascii=False)}\n\n"
        text += "" if answer.breaks_off else dialect.END_OF_STREAM
        return text.replace("\n", "\r\n") if dialect is gemini else text
