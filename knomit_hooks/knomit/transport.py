"""HTTP to the server, and what to tell a person when it fails. REST and the relay share this."""

import contextlib
import ipaddress
import json
import ssl
from collections.abc import Iterator

import httpx

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.address import URL_ARGUMENT, VARIABLES, Address
from knomit_hooks.knomit.failures import timed_out

GET_A_SERVER = "knomit's server is a separate program: see https://knomit.io/docs"

_NOT_FOUND = {
    "Repo not found": ("repo_not_found", "create it there with the `code` preset"),
    "Lens not found": ("lens_not_found", "create it there"),
}


class Clients:
    """Lends each thread a client of its own, whose paths start below /api/v1.

    A shared pool takes a readable idle socket for a closed one, and under load it can
    close a connection on which another thread has just been answered.
    """

    def __init__(self, address: Address, timeout: float) -> None:
        self._address = address
        self._timeout = timeout
        self._idle: list[httpx.Client] = []
        self._tls: ssl.SSLContext | None = None

    @contextlib.contextmanager
    def borrow(self) -> Iterator[httpx.Client]:
        try:
            client = self._idle.pop()
        except IndexError:
            client = self._open()
        try:
            yield client
        finally:
            self._idle.append(client)

    def close(self) -> None:
        for client in self._idle:
            client.close()

    def _open(self) -> httpx.Client:
        address = self._address
        try:
            url = httpx.URL("http://localhost" if address.socket_path else address.url)
            self._tls = self._tls or _tls_context(url)
            # Given a transport, httpx leaves the proxy variables alone.
            direct = httpx.HTTPTransport(verify=self._tls, uds=address.socket_path)
            return httpx.Client(
                base_url=f"{url}".rstrip("/") + "/api/v1",
                transport=direct if _is_loopback(url.host) else None,
                verify=self._tls,
                timeout=self._timeout,
            )
        except (httpx.InvalidURL, ValueError, ImportError, OSError) as error:
            raise KnomitError(
                "invalid_address",
                f"cannot connect to {address} (from {address.origin}): {error}; "
                "check the address, and the proxy and certificate variables",
            ) from error


def _tls_context(url: httpx.URL) -> ssl.SSLContext:
    # Loading the trusted certificates is slow, and plain HTTP has no use for them.
    if url.scheme == "https":
        return httpx.create_ssl_context()
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        ip = ipaddress.ip_address(host)
        return ip.is_loopback or ip.is_unspecified
    return host == "localhost" or host.endswith(".localhost")


def read_body(response: httpx.Response, limit: int) -> bytes | None:
    """Read a streamed response, or return None as soon as it passes `limit`."""
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limit:
            return None
    return bytes(body)


def connection_failure(address: Address, error: httpx.HTTPError) -> KnomitError:
    if isinstance(error, httpx.TimeoutException):
        return timed_out(address)
    return KnomitError(
        "server_unreachable",
        f"cannot reach a knomit server at {address} (from {address.origin}): "
        f"{text.one_line(str(error), 200)}. Start it, or {_how_to_change(address)}; "
        f"{GET_A_SERVER}",
    )


def _how_to_change(address: Address) -> str:
    """Setting a variable is no remedy when the address came from a source that outranks it."""
    if address.origin == URL_ARGUMENT:
        return "name another with `knomit-hooks init --merge --server URL`"
    if address.origin.startswith(VARIABLES):
        return "correct that variable"
    return "set KNOMIT_SERVER to its address"


def status_failure(address: Address, status: int, body: bytes) -> KnomitError:
    server = f"the knomit server at {address}"
    title, detail = _problem(body)
    if status in (401, 403):
        return KnomitError(
            "unauthorized",
            f"{server} answered {status}: it wants a login, and knomit-claude holds no "
            "credentials. knomit's own bridge can log in, which serves the skills, though not the "
            "hooks or `stale`. If it is not the relay yet, run "
            "`knomit-hooks init --merge --bridge kb`",
        )
    if status == 404 and title in _NOT_FOUND:
        reason, remedy = _NOT_FOUND[title]
        return KnomitError(
            reason,
            f"{server} says: {detail or title}; {remedy}, or bind to another with "
            "`knomit-hooks init --merge --repo NAME` (or --lens NAME)",
        )
    if status == 404 and title == "Fact not found":
        return KnomitError("fact_not_found", f"{server} says: {detail or title}")
    said = f" ({detail or title})" if detail or title else ""
    if status >= 500:
        return KnomitError("server_error", f"{server} answered {status}{said}; see its log")
    return KnomitError(
        "unexpected_status", f"{server} answered {status}{said}; check that the address is knomit's"
    )


def _problem(body: bytes) -> tuple[str, str]:
    """Return the title and detail of an error. Not every error is JSON."""
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(problem := json.loads(body), dict):
            title, detail = (str(problem.get(key) or "") for key in ("title", "detail"))
            return text.one_line(title, 100), text.one_line(detail, 200)
    return "", ""
