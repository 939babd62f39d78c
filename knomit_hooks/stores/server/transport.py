"""HTTP connections to a server, and messages for their failures. REST and the relay use both."""

import contextlib
import json
import shlex
import ssl
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote, urlencode

from knomit_hooks.base import limits, reasons, text
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError, conceal_all
from knomit_hooks.project.address import URL_ARGUMENT, VARIABLES, Address
from knomit_hooks.project.binding import USE_LOCAL, timed_out
from knomit_hooks.stores.server import nearby
from knomit_hooks.stores.server.exchange import HttpClient, Incoming, NoReplyError, Outgoing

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
        self._idle: list[HttpClient] = []
        self._tls: ssl.SSLContext | None = None

    @contextlib.contextmanager
    def stream(self, request: Outgoing) -> Iterator[Incoming]:
        """Send a request, and give its reply to a `with` block. Either can raise NoReplyError."""
        try:
            client = self._idle.pop()
        except IndexError:
            client = self._open()
        try:
            with client.send(request) as reply:
                yield reply
        finally:
            self._idle.append(client)

    def close(self) -> None:
        for client in self._idle:
            client.close()

    def request(
        self, method: str, route: str, query: Mapping[str, str | float] = {}, data: object = None
    ) -> HttpReply:
        """Send one request, with any `data` as JSON, and read its reply within REQUEST_SECONDS.

        A socket's timeout is not enough: it covers neither a name lookup nor a slow trickle.
        """
        request = Outgoing(method, f"{route}?{urlencode(query)}" if query else route, self._timeout)
        if data is not None:
            body = json.dumps(data, ensure_ascii=False).encode()
            request = request._replace(headers={"Content-Type": "application/json"}, body=body)

        def exchange() -> HttpReply:
            with self.stream(request) as reply:
                body = reply.read(limits.REST_REPLY_BYTES)
            if body is None:
                source = f"the reply from {self._address}"
                raise KnomitError(
                    reasons.TOO_LARGE, limits.too_large(source, limits.REST_REPLY_BYTES)
                )
            return HttpReply(reply.status, body)

        try:
            return Deadline(REQUEST_SECONDS).run(exchange, too_late())
        except NoReplyError as error:
            raise connection_failure(self._address, error) from error

    def _open(self) -> HttpClient:
        address = self._address
        if nearby.is_nearby(address):
            return nearby.NearbyClient(address)
        try:
            from knomit_hooks.stores.server import distant

            self._tls = self._tls or distant.tls_context(address.url)
            return distant.DistantClient(address.url, self._tls)
        except (ValueError, ImportError, OSError) as error:
            raise KnomitError(
                reasons.INVALID_ADDRESS,
                f"cannot connect to {address} (from {address.origin}): "
                f"{_quoted(str(error), address)}; "
                "check the address, and the proxy and certificate variables",
            ) from error


def too_late() -> NoReplyError:
    """Return the failure of an exchange that has outlived its deadline."""
    return NoReplyError("the whole reply did not arrive in time", is_timeout=True)


def _quoted(said: str, address: Address, limit: int = 200) -> str:
    """Return what a library or a server said as one line, without the binding's secrets."""
    userinfo = address.url.partition("://")[2].partition("/")[0].rpartition("@")[0]
    if secret := userinfo.partition(":")[2] or userinfo:
        said = said.replace(secret, "***").replace(unquote(secret), "***")
    return text.one_line(conceal_all(said, address.variables), limit)


def connection_failure(address: Address, error: NoReplyError) -> KnomitError:
    """Explain why no reply came, and what to do about it."""
    if error.is_timeout:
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
