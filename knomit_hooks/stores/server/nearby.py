"""Reading from a server on this machine, with the standard library's client.

Importing httpx takes longer than all the rest of session-start. What it adds is TLS, proxies and
logins, and a server that needs none of them is the usual one.
"""

import contextlib
import http.client
import ipaddress
import selectors
import socket
from collections.abc import Mapping
from urllib.parse import quote, urlencode, urlsplit

from knomit_hooks import __version__
from knomit_hooks.project.address import Address

API = "/api/v1"

_HEADERS = {"Accept": "*/*", "User-Agent": f"knomit-claude/{__version__}"}
_PLAIN_IN_A_URL = "%/!$&'()*+,:;=@[]"


def is_loopback(host: str) -> bool:
    """Say whether a host's name or number can only mean this machine."""
    with contextlib.suppress(ValueError):
        ip = ipaddress.ip_address(host)
        return ip.is_loopback or ip.is_unspecified
    return host == "localhost" or host.endswith(".localhost")


def is_nearby(address: Address) -> bool:
    """Say whether `Connections` can reach `address`."""
    try:
        url = urlsplit(address.url)
    except ValueError:
        return False
    is_plain = url.scheme == "http" and "@" not in url.netloc
    return bool(address.socket_path) or (is_plain and is_loopback(url.hostname or ""))


class Connections:
    """Lends each thread a connection to a nearby server, and keeps it for the next request."""

    def __init__(self, address: Address, timeout: float) -> None:
        self._address = address
        self._timeout = timeout
        self._idle: list[http.client.HTTPConnection] = []

    def get(self, route: str, query: Mapping[str, object], limit: int) -> tuple[int, bytes | None]:
        """Return the status and the body, which is None if it passes `limit`. Raise OSError."""
        base = "" if self._address.socket_path else urlsplit(self._address.url).path.rstrip("/")
        target = quote(base, _PLAIN_IN_A_URL) + API + route
        target += f"?{urlencode(query)}" if query else ""
        connection, is_spent = self._borrow(), True
        try:
            connection.request("GET", target, headers=_HEADERS)
            with connection.getresponse() as reply:
                body = reply.read(limit + 1)
                is_spent = len(body) > limit or bool(reply.length)
                if reply.length and len(body) <= limit:
                    raise http.client.IncompleteRead(body, reply.length)
            return reply.status, None if is_spent else body
        except http.client.HTTPException as error:
            raise ConnectionError("its reply broke off, or is not HTTP") from error
        finally:
            if is_spent:
                connection.close()
            self._idle.append(connection)

    def close(self) -> None:
        for connection in self._idle:
            connection.close()

    def _borrow(self) -> http.client.HTTPConnection:
        try:
            connection = self._idle.pop()
        except IndexError:
            if path := self._address.socket_path:
                return _UnixConnection(path, self._timeout)
            return http.client.HTTPConnection(
                urlsplit(self._address.url).netloc, timeout=self._timeout
            )
        if connection.sock and _is_readable(connection.sock):
            # The server has closed it. It opens again when it is used.
            connection.close()
        return connection


class _UnixConnection(http.client.HTTPConnection):
    def __init__(self, path: str, timeout: float) -> None:
        super().__init__("localhost", timeout=timeout)
        self._path = path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(self._path)


def _is_readable(idle: socket.socket) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(idle, selectors.EVENT_READ)
        return bool(selector.select(0))
