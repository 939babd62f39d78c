"""The HTTP/1.1 server under both the stand-in knomit and the scripted model."""

import contextlib
import json
import socket
import socketserver
import ssl
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler
from pathlib import Path

HANG = object()
"""Instead of a reply: say nothing until the server stops."""
DROP = object()
"""Instead of a reply, or as a piece of a streamed one: close the connection."""

EVENT_STREAM = "text/event-stream"


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        """The parsed body, or an empty object when there is none."""
        return json.loads(self.body or b"{}")


@dataclass
class Reply:
    """`body` is bytes, text, an iterator of pieces to stream, or anything else to send as JSON."""

    status: int
    body: object = b""
    content_type: str | None = "application/json"
    headers: dict = field(default_factory=dict)


@dataclass
class Trickle:
    """Instead of a reply: send the raw bytes `start`, and then a space after each `pause`."""

    start: bytes = b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n"
    pause: float = 0.02


def event(name, data):
    """Return one server-sent event."""
    return f"event: {name}\ndata: {json.dumps(data, separators=(',', ':'))}\n\n"


class LoopbackServer:
    """Serves while it is entered. A subclass says what to `answer`."""

    def __init__(self, port=0, socket_path=None, ssl_context=None):
        self.ssl_context = ssl_context
        self.stopped = threading.Event()
        self.connections = set()
        self._socket_path = socket_path and str(socket_path)
        self._thread = None
        self._listener = _Listener(self, self._socket_path or ("127.0.0.1", port))
        self.port = None if socket_path else self._listener.server_address[1]
        scheme = "https" if ssl_context else "http"
        self.url = f"unix://{socket_path}" if socket_path else f"{scheme}://127.0.0.1:{self.port}"

    def answer(self, request):
        raise NotImplementedError

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self._close()

    def start(self):
        self.stopped = threading.Event()
        self._listener.server_activate()
        self._thread = threading.Thread(
            target=self._listener.serve_forever, args=(0.02,), daemon=True
        )
        self._thread.start()

    def stop(self):
        """Refuse connections, but keep hold of the address so that nothing else can take it."""
        self._close()
        self._listener = _Listener(self, self._listener.server_address)

    def _close(self):
        if self._thread:
            self._listener.shutdown()
            self._thread = None
        self._listener.server_close()
        for connection in list(self.connections):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)
        self.stopped.set()
        if self._socket_path:
            Path(self._socket_path).unlink(missing_ok=True)


class _Listener(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, owner, address):
        self.owner = owner
        self.address_family = socket.AF_UNIX if isinstance(address, str) else socket.AF_INET
        super().__init__(address, _Handler, bind_and_activate=False)
        self.server_bind()

    def get_request(self):
        connection, peer = super().get_request()
        if self.address_family == socket.AF_INET:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        if context := self.owner.ssl_context:
            connection = context.wrap_socket(
                connection, server_side=True, do_handshake_on_connect=False
            )
        self.owner.connections.add(connection)
        return connection, peer

    def close_request(self, request):
        self.owner.connections.discard(request)
        super().close_request(request)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        # A client that leaves early, or distrusts the certificate, is part of many tests.
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            super().handle()

    def log_message(self, *arguments):
        pass

    def _serve(self):
        self._stopped = self.server.owner.stopped
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.owner.answer(Request(self.command, self.path, self.headers, body))
        self._obey_fault(reply)
        if isinstance(reply, Trickle):
            self._trickle(reply)
        self.send_response_only(reply.status)
        for name, value in ({"Content-Type": reply.content_type} | reply.headers).items():
            if value is not None:
                self.send_header(name, value)
        if isinstance(reply.body, Iterator):
            self._stream(reply.body)
        else:
            self._send_whole(_encode(reply.body))

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = _serve  # noqa: N815

    def _obey_fault(self, reply):
        if reply is HANG:
            self._stopped.wait()
        if reply is HANG or reply is DROP:
            raise ConnectionAbortedError

    def _trickle(self, trickle):
        self.wfile.write(trickle.start)
        while not self._stopped.wait(trickle.pause):
            self.wfile.write(b" ")
        raise ConnectionAbortedError

    def _send_whole(self, body):
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def _stream(self, pieces):
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in pieces:
            self._obey_fault(piece)
            if chunk := _encode(piece):
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")


def _encode(body):
    if isinstance(body, bytes):
        return body
    return (body if isinstance(body, str) else json.dumps(body, separators=(",", ":"))).encode()
