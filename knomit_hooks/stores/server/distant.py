"""httpx, for a server that needs TLS, a proxy or a login."""

import contextlib
import ssl
from collections.abc import Iterator

import httpx

from knomit_hooks.stores.server.exchange import API, USUAL_HEADERS, Incoming, NoReplyError, Outgoing
from knomit_hooks.stores.server.nearby import is_loopback

_BEFORE_SENDING = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)


class DistantClient:
    """An `HttpClient`. A URL or a proxy variable that it cannot use is a ValueError."""

    def __init__(self, url: str, tls: ssl.SSLContext) -> None:
        try:
            # Given a transport, httpx leaves the proxy variables alone.
            direct = httpx.HTTPTransport(verify=tls) if is_loopback(httpx.URL(url).host) else None
            self._client = httpx.Client(
                base_url=url.rstrip("/") + API, headers=USUAL_HEADERS, transport=direct, verify=tls
            )
        except httpx.InvalidURL as error:
            raise ValueError(str(error)) from error

    @contextlib.contextmanager
    def send(self, request: Outgoing) -> Iterator[Incoming]:
        method, target, silence, headers, body, connect_seconds = request
        timeout = httpx.Timeout(silence, connect=connect_seconds or silence)
        try:
            with self._client.stream(
                method, target, content=body, headers=headers, timeout=timeout
            ) as reply:
                yield Incoming(reply.status_code, reply.headers, reply.iter_bytes())
        except httpx.HTTPError as error:
            is_timeout = isinstance(error, httpx.TimeoutException)
            is_unsent = isinstance(error, _BEFORE_SENDING)
            raise NoReplyError(error, is_timeout=is_timeout, is_unsent=is_unsent) from error

    def close(self) -> None:
        self._client.close()


def tls_context(url: str) -> ssl.SSLContext:
    """Return what the clients of `url` can share."""
    # Loading the trusted certificates is slow, and plain HTTP has no use for them.
    if url.lower().startswith("https:"):
        return httpx.create_ssl_context()
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
