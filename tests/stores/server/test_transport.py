"""The two HTTP clients, which must read alike. An address with a login gets httpx."""

import pytest

from knomit_hooks.base import limits
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.address import Address
from knomit_hooks.stores.server.exchange import NoReplyError, Outgoing
from knomit_hooks.stores.server.nearby import is_nearby
from knomit_hooks.stores.server.transport import Clients
from tests.support.loopback import DROP, HANG, Reply, Trickle


@pytest.fixture(params=["", "dev:word@"])
def clients(request, standin):
    url = standin.url.replace("://", f"://{request.param}") + "/caf%C3%A9/é"
    opened = Clients(Address(url, "a test"), 30)
    yield opened
    opened.close()


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        *((url, True) for url in ("http://localhost:1/kb", "http://[::1]", "unix:///kb.sock")),
        *((url, False) for url in ("https://localhost", "http://a@localhost", "http://kb.test")),
        ("http://[:]", False),
    ],
)
def test_only_plain_http_on_this_machine_is_nearby(url, expected):
    assert is_nearby(Address(url, "a test")) is expected


def test_a_route_and_its_query_are_spelt_alike(standin, clients):
    standin.intercept = lambda request: Reply(200, request.path)

    reply = clients.request("GET", "/facts/a%20b:c", {"q": "é & /", "limit": 5})

    assert reply == (200, b"/caf%C3%A9/%C3%A9/api/v1/facts/a%20b:c?q=%C3%A9+%26+%2F&limit=5")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (lambda: DROP, "server_unreachable"),
        (lambda: Reply(200, iter([b"{", DROP])), "server_unreachable"),
        (lambda: Trickle(b"SSH-2.0-OpenSSH\r\n\r\n"), "server_unreachable"),
        (lambda: Reply(200, b"x" * 101), "too_large"),
        (lambda: Reply(200, iter([b"x" * 60] * 3)), "too_large"),
    ],
)
def test_a_bad_reply_is_named_and_spoils_no_other(standin, clients, monkeypatch, reply, reason):
    monkeypatch.setattr(limits, "REST_REPLY_BYTES", 100)
    standin.intercept = lambda request: reply()
    with pytest.raises(KnomitError) as raised:
        clients.request("GET", "/version")
    assert raised.value.reason == reason

    standin.intercept = lambda request: Reply(200, b"x" * 100)
    assert clients.request("GET", "/version") == (200, b"x" * 100)


def test_a_reply_shorter_than_it_promised_is_not_taken_for_whole(standin, clients, monkeypatch):
    standin.intercept = lambda request: Trickle(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{}")
    # The trickle ends, and its connection with it, as soon as it has begun.
    monkeypatch.setattr(standin.stopped, "wait", lambda pause: True)
    with pytest.raises(KnomitError) as raised:
        clients.request("GET", "/version")
    assert raised.value.reason == "server_unreachable"


def test_only_a_request_that_found_no_server_counts_as_unsent(standin, clients):
    def failure(fault, silence=30):
        standin.intercept = lambda request: fault
        request = Outgoing("POST", "/mcp", silence, body=b"{}", connect_seconds=30)
        with pytest.raises(NoReplyError) as raised, clients.stream(request):
            pass
        return raised.value.is_unsent, raised.value.is_timeout

    assert [failure(DROP), failure(HANG, 0.05)] == [(False, False), (False, True)]
    standin.stop()
    assert failure(DROP) == (True, False)


def test_a_stream_gives_each_piece_at_once_and_may_be_left(standin, clients):
    standin.intercept = lambda request: Reply(200, iter([request.body, HANG]), "text/plain")
    for body in (b"one", b"two"):
        with clients.stream(Outgoing("POST", "/mcp", 30, body=body)) as reply:
            assert (reply.headers["content-type"], next(reply.chunks)) == ("text/plain", body)


def test_a_login_in_the_address_is_sent(standin):
    standin.intercept = lambda request: Reply(200, request.headers["Authorization"])
    clients = Clients(Address(standin.url.replace("://", "://dev:word@"), "a test"), 30)
    assert clients.request("PUT", "/fact", data={}) == (200, b"Basic ZGV2OndvcmQ=")
    clients.close()


def test_a_connection_that_the_server_has_closed_is_replaced(standin, clients):
    standin.intercept = lambda request: Reply(200, b"ok")
    for _ in range(2):
        assert [clients.request("GET", "/version") for _ in range(3)] == [(200, b"ok")] * 3
        standin.stop()
        standin.start()


def test_a_briefing_from_a_nearby_server_does_without_httpx(box, served):
    box.cli("facts", "add", "Totals are cents", "--topic", "gotchas").check_returncode()

    done = box.hook("session-start", {}, env={"PYTHONPROFILEIMPORTTIME": "1"})

    assert "Totals are cents" in done.stdout
    assert "server.nearby" in done.stderr
    assert "httpx" not in done.stderr
