"""The standard library's HTTP client, for a server on this machine.

Importing httpx takes a third of session-start, and using it is most of what the relay adds to a
call. What it brings is TLS, proxies and logins, and the usual server needs none of them.
"""

import contextlib
import http.client
import ipaddress
import selectors
import socket
from collections.abc import Iterator
from urllib.parse import quote, urlsplit

from knomit_hooks.project.address import Address
from knomit_hooks.stores.server.exchange import API, USUAL_HEADERS, Incoming, NoReplyError, Outgoing

_CHUNK_BYTES = 64 * 1024
_PLAIN_IN_A_URL = "%/!$&'()*+,:;=@[]"


def is_loopback(host: str) -> bool:
    """Say whether a host's name or number can only mean this machine."""
    with contextlib.suppress(ValueError):
        ip = ipaddress.ip_address(host)
        return ip.is_loopback or ip.is_unspecified
    return host == "localhost" or host.endswith(".localhost")


def is_nearby(address: Address) -> bool:
    """Say whether a `NearbyClient` can reach `address`."""
    try:
        url = urlsplit(address.url)
    except ValueError:
        return False
    is_plain = url.scheme == "http" and "@" not in url.netloc
    return bool(address.socket_path) or (is_plain and is_loopback(url.hostname or ""))


class NearbyClient:
    """An `HttpClient`."""

    def __init__(self, address: Address) -> None:
        self._socket_path = address.socket_path
        url = urlsplit("http://localhost" if self._socket_path else address.url)
        self._base = quote(url.path.rstrip("/"), _PLAIN_IN_A_URL) + API
        self._connection = http.client.HTTPConnection(url.netloc)
        self._is_reusable = False

    @contextlib.contextmanager
    def send(self, request: Outgoing) -> Iterator[Incoming]:
        connection = self._connection
        try:
            with _failures(is_unsent=True):
                self._connect(request.connect_seconds or request.silence)
            with _failures():
                connection.sock.settimeout(request.silence)
                headers = {**USUAL_HEADERS, **request.headers}
                # A server that refuses a request before it has all of it still says why.
                with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                    target = self._base + request.target
                    connection.request(request.method, target, request.body, headers)
                reply = connection.getresponse()
            with reply:
                headers = {name.lower(): value for name, value in reply.getheaders()}
                yield Incoming(reply.status, headers, self._chunks(reply))
        finally:
            if not self._is_reusable:
                connection.close()

    def close(self) -> None:
        self._connection.close()

    def _connect(self, seconds: float) -> None:
        connection, self._is_reusable = self._connection, False
        # One that has something to read was closed by the server.
        if connection.sock and not _is_readable(connection.sock):
            return
        connection.close()
        if self._socket_path:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(seconds)
            connection.sock.connect(self._socket_path)
        else:
            connection.timeout = seconds
            connection.connect()

    def _chunks(self, reply: http.client.HTTPResponse) -> Iterator[bytes]:
        with _failures():
            while chunk := reply.read1(_CHUNK_BYTES):
                yield chunk
            if reply.length:
                raise http.client.IncompleteRead(b"", reply.length)
        self._is_reusable = True


@contextlib.contextmanager
def _failures(*, is_unsent: bool = False) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_timeout = isinstance(error, TimeoutError)
        raise NoReplyError(error, is_timeout=is_timeout, is_unsent=is_unsent) from error
    except http.client.HTTPException as error:
        raise NoReplyError("its reply broke off, or is not HTTP", is_timeout=False) from error


def _is_readable(idle: socket.socket) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(idle, selectors.EVENT_READ)
        return bool(selector.select(0))
