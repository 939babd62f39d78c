"""HTTP connections to a server, and messages for their failures. REST and the relay use both.

httpx is imported where it is used, since reading from a `nearby` server does without it.
"""

from __future__ import annotations

import contextlib
import json
import shlex
import ssl
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from knomit_hooks.base import limits, reasons, text
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError, conceal_all
from knomit_hooks.project.address import URL_ARGUMENT, VARIABLES, Address
from knomit_hooks.project.binding import USE_LOCAL, timed_out
from knomit_hooks.stores.server import nearby

if TYPE_CHECKING:
    import httpx

GET_A_SERVER = "knomit's server is a separate program: see https://knomit.io/docs"

# The origin of an address that was typed for one command, and is not the project's.
COMMAND_LINE = "the command line"
# The longest that one REST request may take, from the name lookup to the reply's last byte.
REQUEST_SECONDS = 12.0

_NOT_FOUND = {"Repo not found": "repo_not_found", "Lens not found": "lens_not_found"}


class HttpReply(NamedTuple):
    status: int
    body: bytes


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
        self._nearby = nearby.Connections(address, timeout)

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
        self._nearby.close()

    def request(
        self, method: str, route: str, query: Mapping[str, str | float] = {}, json: object = None
    ) -> HttpReply:
        """Send one request, and read its reply within REQUEST_SECONDS.

        A socket's timeout is not enough: it covers neither a name lookup nor a slow trickle.
        """
        address, limit = self._address, limits.REST_REPLY_BYTES

        def exchange() -> tuple[int, bytes | None]:
            if method == "GET" and nearby.is_nearby(address):
                try:
                    return self._nearby.get(route, query, limit)
                except OSError as error:
                    raise connection_failure(address, error, TimeoutError) from error
            import httpx

            try:
                with (
                    self.borrow() as client,
                    client.stream(method, route, params=query or None, json=json) as response,
                ):
                    return response.status_code, read_body(response, limit)
            except httpx.HTTPError as error:
                raise connection_failure(address, error, httpx.TimeoutException) from error

        status, body = Deadline(REQUEST_SECONDS).run(exchange, timed_out(address))
        if body is None:
            raise KnomitError(
                reasons.TOO_LARGE, limits.too_large(f"the reply from {address}", limit)
            )
        return HttpReply(status, body)

    def _open(self) -> httpx.Client:
        import httpx

        address = self._address
        try:
            url = httpx.URL("http://localhost" if address.socket_path else address.url)
            self._tls = self._tls or _tls_context(url)
            # Given a transport, httpx leaves the proxy variables alone.
            direct = httpx.HTTPTransport(verify=self._tls, uds=address.socket_path)
            return httpx.Client(
                base_url=f"{url}".rstrip("/") + nearby.API,
                transport=direct if nearby.is_loopback(url.host) else None,
                verify=self._tls,
                timeout=self._timeout,
            )
        except (httpx.InvalidURL, ValueError, ImportError, OSError) as error:
            raise KnomitError(
                reasons.INVALID_ADDRESS,
                f"cannot connect to {address} (from {address.origin}): "
                f"{_quoted(str(error), address)}; "
                "check the address, and the proxy and certificate variables",
            ) from error


def _tls_context(url: httpx.URL) -> ssl.SSLContext:
    import httpx

    # Loading the trusted certificates is slow, and plain HTTP has no use for them.
    if url.scheme == "https":
        return httpx.create_ssl_context()
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _quoted(said: str, address: Address, limit: int = 200) -> str:
    """Return what a library or a server said as one line, without the binding's secrets."""
    userinfo = address.url.partition("://")[2].partition("/")[0].rpartition("@")[0]
    if secret := userinfo.partition(":")[2] or userinfo:
        said = said.replace(secret, "***").replace(unquote(secret), "***")
    return text.one_line(conceal_all(said, address.variables), limit)


def read_body(response: httpx.Response, limit: int) -> bytes | None:
    """Read a streamed response, or return None as soon as it passes `limit`."""
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limit:
            return None
    return bytes(body)


def connection_failure(address: Address, error: Exception, timeout: type[Exception]) -> KnomitError:
    """Explain why no reply came, and what to do about it. `timeout` is the client's for silence."""
    if isinstance(error, timeout):
        return timed_out(address)
    remedies = f"Start it, or {_how_to_change(address)}; {GET_A_SERVER}"
    if address.origin != COMMAND_LINE:
        remedies += f". {USE_LOCAL}"
    return KnomitError(
        reasons.SERVER_UNREACHABLE,
        f"cannot reach a knomit server at {address} (from {address.origin}): "
        f"{_quoted(str(error), address)}. {remedies}",
    )


def _how_to_change(address: Address) -> str:
    """Say how to choose another address. A variable cannot outrank the entry's own URL."""
    if address.origin == COMMAND_LINE:
        return "correct the URL"
    if address.origin == URL_ARGUMENT:
        return "name another with `knomit-hooks init --merge --server URL`"
    if address.origin.startswith(VARIABLES):
        return "correct that variable"
    return "set KNOMIT_SERVER to its address"


def status_failure(address: Address, status: int, body: bytes) -> KnomitError:
    """Explain a reply that is not a success, and what to do about it."""
    server = f"the knomit server at {address}"
    title, detail = (_quoted(part, address, 300) for part in _problem(body))
    if status in (401, 403):
        return KnomitError(
            reasons.UNAUTHORIZED,
            f"{server} answered {status}: it wants a login, and knomit-claude holds no "
            "credentials. knomit's own bridge can log in, which serves the skills, though not the "
            "hooks or `stale`. If it is not the relay yet, run "
            "`knomit-hooks init --merge --bridge kb`",
        )
    if status == 404 and title in _NOT_FOUND:
        reason = _NOT_FOUND[title]
        remedy = _how_to_create(address) if reason == "repo_not_found" else "create it there"
        return KnomitError(
            reason,
            f"{server} says: {detail or title}; {remedy}, or bind to another with "
            "`knomit-hooks init --merge --repo NAME` (or --lens NAME)",
        )
    if status == 404 and title == "Fact not found":
        return KnomitError("fact_not_found", f"{server} says: {detail or title}")
    if status == 422:
        return KnomitError("fact_refused", f"{server} refused the fact: {detail or title}")
    said = f" ({detail or title})" if detail or title else ""
    if status >= 500:
        return KnomitError(reasons.SERVER_ERROR, f"{server} answered {status}{said}; see its log")
    return KnomitError(
        reasons.UNEXPECTED_STATUS,
        f"{server} answered {status}{said}; check that the address is knomit's",
    )


def _how_to_create(address: Address) -> str:
    return f"create it with `knomit-hooks facts push {shlex.quote(str(address))}`"


def _problem(body: bytes) -> tuple[str, str]:
    """Return the title and detail of an error. Not every error is JSON."""
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(problem := json.loads(body), dict):
            return str(problem.get("title") or ""), str(problem.get("detail") or "")
    return "", ""
