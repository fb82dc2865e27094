"""As much of the Hugging Face hub as its client needs to list and download a repository."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "1" * 40


class Hub(ThreadingHTTPServer):
    """Serves the folder `root`/OWNER/NAME as that model, and `root`/datasets likewise."""

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root = root
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.downloads = []
        self.gated = False
        self.claimed_sizes = {}
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in [("Content-Length", len(body)), *headers]:
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def listing(self, folder):
        for path in sorted(folder.rglob("*")):
            name = str(path.relative_to(folder))
            yield {
                "type": "file" if path.is_file() else "directory",
                "path": name,
                "size": self.server.claimed_sizes.get(name, path.stat().st_size),
                "oid": hashlib.sha1(name.encode()).hexdigest(),
                "lastCommit": {"id": COMMIT, "title": "Add", "date": "2025-01-02T03:04:05.000Z"},
            }

    def do_GET(self):
        self.server.requests.append(self.path)
        path = unquote(urlsplit(self.path).path).removeprefix("/api").removeprefix("/models")
        root = self.server.root / ("datasets" if path.startswith("/datasets/") else "")
        path = path.removeprefix("/datasets")
        _, owner, name, verb, _, *rest = [*path.split("/"), "", "", ""]
        folder = root / owner / name
        if not folder.is_dir():
            return self.reply(404, headers=[("X-Error-Code", "RepoNotFound")])
        if verb == "tree":
            return self.reply(200, json.dumps(list(self.listing(folder))).encode())
        if verb != "resolve":
            files = [{"rfilename": f["path"]} for f in self.listing(folder) if f["type"] == "file"]
            about = {"id": f"{owner}/{name}", "sha": COMMIT, "siblings": files}
            return self.reply(200, json.dumps(about).encode())
        if self.server.gated:
            return self.reply(401, headers=[("X-Error-Code", "GatedRepo")])
        file = folder.joinpath(*rest)
        if self.command == "GET":
            self.server.downloads.append(str(file.relative_to(folder)))
        tag = hashlib.sha1(str(file).encode()).hexdigest()
        return self.reply(200, file.read_bytes(), [("X-Repo-Commit", COMMIT), ("ETag", tag)])

    do_HEAD = do_GET
