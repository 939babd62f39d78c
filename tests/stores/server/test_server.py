"""The REST client, with servers that are slow, endless, newer or set up differently."""

import itertools
import json
from urllib.parse import parse_qs, urlsplit

import pytest

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact, topic_of
from knomit_hooks.memory.briefing import choose
from knomit_hooks.project.address import Address
from knomit_hooks.project.binding import Binding
from knomit_hooks.project.entries import Scope
from knomit_hooks.stores.api import Change
from knomit_hooks.stores.index import with_index
from knomit_hooks.stores.open import open_store
from knomit_hooks.stores.server import transport
from tests.support.standin import HANG, Reply, Trickle
from tests.support.standin.store import AGENT_BRANCH

PRINCIPLE = {"kind": "pragmatic", "type": "policy", "entities": ["designer"], "domain": ["global"]}


def bound_to(url):
    return Binding(Scope("repo", "shop"), Address(url, "a test"))


@pytest.fixture
def store(standin):
    standin.add_repo("shop")
    with open_store(bound_to(standin.url), 10) as opened:
        yield opened


def failure_of(action, *arguments):
    with pytest.raises(KnomitError) as raised:
        action(*arguments)
    return raised.value


def sync_failure(standin, store):
    return failure_of(with_index, bound_to(standin.url), store.sync)


def test_no_request_may_take_over_15_seconds():
    assert transport.REQUEST_SECONDS <= 15


@pytest.mark.parametrize("fault", [Trickle(), Trickle(b"HTTP/1.1 200 OK\r\nX: "), HANG])
def test_a_reply_that_never_ends_is_given_up(standin, store, monkeypatch, fault):
    monkeypatch.setattr(transport, "REQUEST_SECONDS", 0.2)
    standin.intercept = lambda request: fault

    assert failure_of(store.check).reason == "server_timeout"
    assert sync_failure(standin, store).reason == "server_timeout"


def test_a_server_that_hangs_midway_is_waited_for_once(standin, store, monkeypatch):
    monkeypatch.setattr(transport, "REQUEST_SECONDS", 1)
    for n in range(40):
        standin.put("shop", f"kb/meta/a/{n}.md", "A fact")
    standin.intercept = lambda request: HANG if request.path.endswith(".md") else None

    assert sync_failure(standin, store).reason == "server_timeout"
    assert sum(request.path.endswith(".md") for request in standin.requests) <= 8


@pytest.mark.parametrize("count", [lambda offset: 10**15, lambda offset: offset + 3])
@pytest.mark.parametrize("is_new", [True, False])
def test_a_listing_that_never_ends_is_given_up(standin, store, count, is_new):
    numbers = itertools.count()

    def for_ever(request):
        route = urlsplit(request.path)
        if not route.path.endswith("/facts"):
            return None
        row = {"path": f"kb/meta/a/{next(numbers) if is_new else 0}.md", "title": "Again"}
        offset = int(parse_qs(route.query)["offset"][0])
        return Reply(200, {"count": count(offset), "_embedded": {"facts": [row]}})

    standin.intercept = for_ever

    assert sync_failure(standin, store).reason in ("unexpected_reply", "facts_changing")
    assert len(standin.requests) < 100


@pytest.mark.parametrize("root", ["notes", "docs/kb", "docs/decisions/kb", "team/docs/notes"])
def test_any_root_is_found_with_or_without_facts(standin, root):
    standin.add_repo("shop", root)
    with open_store(bound_to(standin.url), 10) as store:
        assert (store.root(), store.check().facts) == (root, 0)
    standin.put("shop", f"{root}/principles/ux/1.md", "Be plain", committed_at=1, **PRINCIPLE)
    standin.put("shop", f"{root}/gotchas/principles/2.md", "A trap")

    with open_store(bound_to(standin.url), 10) as store:
        assert store.root() == root
        assert [fact.title for fact in choose(store).principles] == ["Be plain"]
    assert [*map(topic_of, standin.repo("shop").facts)] == ["principles", "gotchas"]


@pytest.mark.parametrize("root", ["notes", "docs/kb", "team/notes"])
@pytest.mark.parametrize("reply", [Reply(404), Reply(200, {"_embedded": {"topics": None}})])
def test_a_root_is_found_without_the_list_of_topics(standin, root, reply):
    standin.add_repo("shop", root)
    standin.put("shop", f"{root}/principles/ux/1.md", "Be plain", **PRINCIPLE)
    standin.intercept = lambda request: reply if request.path.endswith("/topics") else None

    with open_store(bound_to(standin.url), 10) as store:
        assert (store.root(), len(choose(store).principles)) == (root, 1)


def test_a_repo_with_only_a_read_branch_is_read_and_not_written(standin, store):
    standin.put("shop", "kb/meta/a/1.md", "Followed")
    described = Reply(200, {"name": "shop", "read_branch": AGENT_BRANCH})
    standin.intercept = lambda request: described if request.path.endswith("/shop") else None

    assert [fact.title for fact in choose(store).recent] == ["Followed"]
    assert "read-only" in store.check().warnings[0]
    assert (
        failure_of(store.write, [Change(None, Fact("kb/meta/a/2.md", "New"))]).reason == "read_only"
    )


@pytest.mark.parametrize("fault", [HANG, Reply(500), Reply(200, {"domains": []})])
def test_the_briefing_needs_no_statistics(standin, store, fault):
    standin.put("shop", "kb/meta/a/1.md", "A fact", domain=["cart"])
    standin.intercept = lambda request: fault if request.path.endswith("/stats") else None

    briefing = choose(store)

    assert (len(briefing.recent), list(briefing.areas)) == (1, ["cart"])


def test_a_briefing_takes_five_requests_in_a_row(standin, store):
    standin.put("shop", "kb/meta/a/1.md", "A fact")

    with open_store(bound_to(standin.url), 5) as store:
        repo, principles, invariants, [recent], *_ = choose(store)

    assert (repo, principles, invariants, recent.title) == ("shop", [], [], "A fact")
    routes = [urlsplit(request.path).path.rpartition("/")[2] for request in standin.requests]
    # The state of the index is asked for beside the others.
    routes.remove("agent:devbox-0a1b2c3d")
    assert routes[:4] == ["shop", "facts", "facts", "search"]
    # Under load, the wait for the statistics can end before they are asked for.
    assert routes[4:] in (["stats"], [])


@pytest.mark.parametrize("sse", [False, True])
def test_renewing_refs_keeps_what_rest_does_not_show(standin, store, sse):
    standin.put("shop", "kb/meta/a/1.md", "Summed up", type="synthesis", evidence_weight=0.6)
    standin.sse = sse
    old = store.read("kb/meta/a/1.md")

    store.write([Change(old, old.replace(refs=["src://shop/a.py"]))])

    saved = standin.repo("shop").facts[old.path]
    assert (saved.refs, saved.evidence_weight) == (["src://shop/a.py"], 0.6)
    new = store.read(old.path)
    dangling = Change(new, new.replace(refs=["kb/no.md"]))
    assert "does not exist" in str(failure_of(store.write, [dangling]))


def test_a_server_that_is_down_is_answered_with_the_local_store(dead_address):
    with open_store(bound_to(dead_address.replace("//", "//bob:hunter2@")), 10) as store:
        message = str(failure_of(store.check))

    assert "--server local" in message
    assert "hunter2" not in message


def test_a_secret_that_the_server_repeats_is_not_shown(standin):
    binding = bound_to(standin.url.replace("//", "//bob:hunter%402@"))
    binding.address.variables = {"DEPLOY": "0123456789abcdef"}
    said = json.dumps({"detail": "hunter@2 hunter%402 0123456789abcdef"})
    standin.intercept = lambda request: Reply(500, said)

    with open_store(binding, 10) as store:
        assert "(*** *** ${DEPLOY})" in str(failure_of(store.check))
