"""What tests rely on in the stand-in and in the `kb` fixture, beyond the recordings."""

import sys

import httpx
import pytest

from tests.support.kb import KnowledgeBase
from tests.support.sandbox import REPOSITORY
from tests.support.standin import DROP, HANG, Reply, spawn

FACTS = "/repos/shop/branches/agent:devbox-0a1b2c3d/facts"


def get(url, route, timeout=30):
    return httpx.get(f"{url}/api/v1{route}", trust_env=False, verify=False, timeout=timeout)


def test_seeding_through_the_public_routes(kb):
    kept, gone = kb.learn_many([{"title": "Kept"}, {"title": "Gone"}])
    kb.principle("Be plain")
    kb.update(kept, title="Changed")
    kb.retract(gone)
    other = kb.another_repo()

    lens = get(kb.url, f"/lenses/{kb.lens(reads=[other])}").json()

    assert kb.titles() == ["Be plain", "Changed"]
    assert other.titles() == []
    assert lens["write"]["name"] == kb.repo
    assert {read["name"] for read in lens["reads"]} == {kb.repo, other.repo}


def test_the_kb_fixture_uses_the_server_that_the_variable_names(box, standin):
    test = f"{__file__}::test_seeding_through_the_public_routes"
    pytest_there = (sys.executable, "-m", "pytest", "-p", "no:cacheprovider", test)

    done = box.run(*pytest_there, cwd=REPOSITORY, env={"KNOMIT_TEST_SERVER": standin.url})

    assert done.returncode == 0, done.stdout
    assert any(b"Be plain" in request.body for request in standin.requests)


def test_the_default_preset_has_other_topics(standin):
    general = KnowledgeBase(standin.url, preset="default")

    assert general.learn("Tides follow the moon", "science").startswith("kb/science/")
    with pytest.raises(AssertionError, match='unknown topic "principles"'):
        general.principle("Be plain")


def test_a_replaced_fact_moves_to_the_front_and_may_be_expired(standin):
    standin.add_repo("shop")
    standin.put("shop", "kb/meta/a/1.md", "First", committed_at=1)
    standin.put("shop", "kb/meta/a/2.md", "Second", committed_at=2)
    before = get(standin.url, FACTS).json()["_embedded"]["facts"]

    standin.put("shop", "kb/meta/a/1.md", "Again", expired=True)

    after = get(standin.url, FACTS).json()["_embedded"]["facts"]
    assert [row["title"] for row in before] == ["Second", "First"]
    assert [(row["title"], row.get("expired")) for row in after] == [
        ("Again", True),
        ("Second", None),
    ]


def test_an_intercept_can_replace_the_reply(standin):
    standin.intercept = lambda request: Reply(500, "<html>", content_type="text/html")

    response = get(standin.url, "/version?x=1")

    assert (response.status_code, response.text) == (500, "<html>")
    assert [request.path for request in standin.requests] == ["/api/v1/version?x=1"]


@pytest.mark.parametrize(
    ("fault", "timeout", "error"),
    [(DROP, 30, httpx.RemoteProtocolError), (HANG, 0.2, httpx.TimeoutException)],
)
def test_an_intercept_can_withhold_the_reply(standin, fault, timeout, error):
    standin.intercept = lambda request: fault

    with pytest.raises(error):
        get(standin.url, "/version", timeout)


def test_it_stops_and_starts_on_one_port(standin):
    assert get(standin.url, "/version").is_success
    standin.stop()
    with pytest.raises(httpx.ConnectError):
        get(standin.url, "/version")
    standin.start()
    assert get(standin.url, "/version").is_success


def test_it_runs_as_its_own_process():
    with spawn("--corpus") as url:
        assert get(url, FACTS).json()["count"] == 24
