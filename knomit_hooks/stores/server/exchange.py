"""One request and its reply, as either HTTP client takes and gives them."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from knomit_hooks import __version__

API = "/api/v1"
USUAL_HEADERS = {"Accept": "*/*", "User-Agent": f"knomit-claude/{__version__}"}


class Outgoing(NamedTuple):
    """A request. `target` starts below API, and is quoted. `silence` is the longest, in seconds."""

    method: str
    target: str
    silence: float
    headers: Mapping[str, str] = {}
    body: bytes | None = None
    connect_seconds: float | None = None


class Incoming(NamedTuple):
    """A reply whose body is still to come. The names of its `headers` are in lower case."""

    status: int
    headers: Mapping[str, str]
    chunks: Iterator[bytes]

    def read(self, limit: int) -> bytes | None:
        """Read the body, or return None as soon as it passes `limit`."""
        body = bytearray()
        for chunk in self.chunks:
            body += chunk
            if len(body) > limit:
                return None
        return bytes(body)


class NoReplyError(Exception):
    """No whole reply came. With `is_unsent`, the server has surely not had the request."""

    def __init__(self, cause: object, *, is_timeout: bool, is_unsent: bool = False) -> None:
        super().__init__(str(cause))
        self.is_timeout = is_timeout
        self.is_unsent = is_unsent


class HttpClient(Protocol):
    """Sends one request at a time, and never twice. It keeps its connection for the next."""

    def send(self, request: Outgoing) -> AbstractContextManager[Incoming]:
        """Give the reply to a `with` block. Either can raise NoReplyError."""

    def close(self) -> None:
        """End the connection."""
