"""A running `orrery serve`."""

import functools
import http.client
import json
import socket


class Served:
    def __init__(self, shell, *flags, **options):
        self.shell = shell
        self.process = shell.start("serve", "--json", "--port", 0, *flags, **options)
        self.url = json.loads(self.process.stdout.readline() or self.process.stderr.read())["url"]
        self.port = int(self.url.rpartition(":")[2])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.returncode is None:
            self.stop()

    def stop(self):
        if "client" in vars(self):
            self.client.close()
        self.process.terminate()
        return self.shell.finish(self.process)

    @functools.cached_property
    def client(self):
        import openai

        return openai.OpenAI(base_url=f"{self.url}/v1", api_key="unused")

    def chat(self, model="orrery", text="What is the band gap of silicon?", **parameters):
        parameters.setdefault("messages", [{"role": "user", "content": text}])
        return self.client.chat.completions.create(model=model, **parameters)

    def request(self, path, body=None, method=None, headers=None):
        """The status, and the body as text."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        content = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method or ("POST" if body else "GET"), path, content, headers or {})
        response = connection.getresponse()
        text = response.read().decode(errors="replace")
        connection.close()
        return response.status, text

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)
