"""A model hub on loopback, which serves the files of one folder as any model's."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ModelHub:
    """`variables` point a process at it. `alter` changes what it serves, and `requests` logs."""

    def __init__(self, folder, alter=lambda data: data):
        self.requests = requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_HEAD(self):
                requests.append((self.command, self.path, dict(self.headers)))
                revision, _, name = self.path.partition("/resolve/")[2].partition("/")
                if not (folder / name).is_file():
                    self.send_error(404)
                    return b""
                data = alter((folder / name).read_bytes())
                self.send_response(200)
                self.send_header("X-Repo-Commit", revision)
                self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                return data

            def do_GET(self):
                self.wfile.write(self.do_HEAD())

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        url = f"http://127.0.0.1:{self._server.server_port}"
        self.variables = {"HF_ENDPOINT": url, "HF_HUB_OFFLINE": None}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
