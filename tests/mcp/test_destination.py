"""The relay reaches the repo and the server that the hooks read, and never guesses."""

import datetime
import ipaddress
import os
import ssl
import tempfile

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.relay import INITIALIZE, reason_of
from tests.support.standin import StandIn

SHOP = ["--repo", "shop"]


def entry(*arguments, **env):
    return {"command": "knomit-bridge", "args": list(arguments), "env": env}


def write_entries(box, **entries):
    box.write(".mcp.json", {"mcpServers": entries})


def announce(box, server):
    """Write the lockfile of knomit's desktop app."""
    box.write(box.state.parent / "knomit/server.json", {"pid": os.getpid(), "port": server.port})


@pytest.mark.parametrize("winner", ["argument", "entry env", "settings", "process"])
def test_the_relay_and_the_hooks_pick_the_same_source(box, server, start, dead_address, winner):
    sources = ["argument", "entry env", "settings", "process"]
    values = dict.fromkeys(sources[sources.index(winner) :], dead_address)
    values[winner] = f"{server.url}/"
    arguments = [*SHOP, values["argument"]] if winner == "argument" else SHOP
    write_entries(box, knomit=entry(*arguments, KNOMIT_BASE_URL=values.get("entry env", "")))
    box.write(".claude/settings.json", {"env": {"KNOMIT_SERVER": values.get("settings", "")}})
    box.env["KNOMIT_SERVER"] = values["process"]
    server.put("shop", "kb/gotchas/a/1.md", "Prices are in cents")

    assert start(arguments).shake_hands().bound_to() == "shop"
    assert "Prices are in cents" in box.hook("session-start", {"source": "startup"}).stdout


def test_typed_in_a_subfolder_it_takes_its_entrys_url(box, server, start, dead_address):
    box.bind(*SHOP, server.url)
    folder = box.write("src/other/a.py", "").parent

    relay = start(cwd=folder, env={"KNOMIT_SERVER": dead_address})

    assert relay.shake_hands().bound_to() == "shop"


def test_among_several_scopes_it_takes_its_own_entry(box, server, start, dead_address):
    write_entries(
        box,
        other=entry("--repo", "other", dead_address),
        ours=entry(*SHOP, KNOMIT_SERVER=server.url),
        lens=entry("--lens", "shop", dead_address),
    )

    assert start(env={"KNOMIT_SERVER": dead_address}).shake_hands().bound_to() == "shop"


def test_an_entry_that_is_not_its_own_lends_it_no_address(box, server, start, dead_address):
    write_entries(box, other=entry("--repo", "other", dead_address), bare=entry(dead_address))

    assert start().shake_hands().bound_to() == "shop"


def test_of_two_entries_for_one_repo_it_is_the_one_whose_env_it_got(
    box, server, start, dead_address
):
    write_entries(
        box, a=entry(*SHOP, KNOMIT_SERVER=dead_address), b=entry(*SHOP, KNOMIT_SERVER=server.url)
    )

    assert start().shake_hands().bound_to() == "shop"
    neither = start(env={"KNOMIT_SERVER": f"{dead_address}/other"})
    assert reason_of(neither.ask(INITIALIZE)) == "multiple_knomit_servers"


@pytest.mark.parametrize("content", ["{ // broken", '{"mcpServers": 3}'])
def test_a_flag_is_enough_when_mcp_json_is_broken(box, server, start, content):
    box.write(".mcp.json", content)

    assert start().shake_hands().bound_to() == "shop"
    assert reason_of(start([]).ask(INITIALIZE)) == "invalid_mcp_json"


def test_with_no_flag_and_no_entry_the_folders_name_serves(server, start, dead_address):
    relay = start([server.url], env={"KNOMIT_SERVER": dead_address})

    assert relay.shake_hands().bound_to() == "shop"


def test_with_no_flag_it_binds_as_the_hooks_do_and_stays_bound(box, server, start):
    server.add_lens("storefront", "shop")
    box.bind("--lens", "storefront")
    relay = start([])
    assert relay.shake_hands().bound_to() == "storefront"

    box.bind(*SHOP)

    assert relay.shake_hands().bound_to() == "storefront"


def test_with_no_flag_and_two_scopes_nothing_is_guessed(box, server, start):
    write_entries(box, a=entry(*SHOP), b=entry("--repo", "other"))

    assert reason_of(start([]).ask(INITIALIZE)) == "multiple_knomit_servers"
    assert server.requests == []


def test_a_malformed_setting_is_named_and_can_be_mended_meanwhile(box, server, start):
    settings = box.write(".claude/settings.json", {"env": {"KNOMIT_SERVER": "localhost"}})
    relay = start()

    assert str(settings) in relay.ask(INITIALIZE)["error"]["message"]
    assert server.requests == []
    settings.unlink()
    assert relay.bound_to() == "shop"


def test_it_follows_a_desktop_app_that_restarts_on_another_port(box, server, start):
    announce(box, server)
    relay = start(env={"KNOMIT_SERVER": None}).shake_hands()

    with StandIn() as restarted:
        restarted.add_repo("shop")
        announce(box, restarted)
        server.stop()

        assert relay.bound_to() == "shop"
        relay.finish()


def test_a_proxy_variable_does_not_divert_loopback(server, start, dead_address):
    proxies = dict.fromkeys(["http_proxy", "HTTP_PROXY", "ALL_PROXY"], dead_address)

    assert start(env=proxies).shake_hands().bound_to() == "shop"


def test_a_unix_socket(start):
    # A socket's path must be short, which pytest's folders are not.
    with tempfile.TemporaryDirectory() as folder, StandIn(socket_path=f"{folder}/s") as server:
        server.add_repo("shop")

        assert start([*SHOP, server.url]).shake_hands().bound_to() == "shop"


def test_https_is_served_only_with_a_trusted_certificate(box, start):
    certificate = box.write("../loopback.pem", self_signed_certificate())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    with StandIn(ssl_context=context) as server:
        server.add_repo("shop")

        refused = start([*SHOP, server.url]).ask(INITIALIZE)
        trusting = start([*SHOP, server.url], env={"SSL_CERT_FILE": certificate})

        assert "certificate" in refused["error"]["message"]
        assert trusting.shake_hands().bound_to() == "shop"


def self_signed_certificate():
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=loopback")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(loopback, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem) + secret
