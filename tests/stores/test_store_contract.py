"""What every store must do. Each test runs against the local store and against a server."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact
from knomit_hooks.memory.briefing import BRIEFING_FACTS, choose
from knomit_hooks.project.address import LOCAL, Address
from knomit_hooks.project.binding import Binding
from knomit_hooks.project.entries import Scope
from knomit_hooks.stores.api import PRUNE, Change, Query
from knomit_hooks.stores.index import with_index
from knomit_hooks.stores.open import open_store

ANCHOR = f"src://{'a' * 12}/src/cart.py@{'b' * 40}:{'c' * 40}#L1-L2"
CENTS = Fact("kb/gotchas/cart/cents.md", "Totals are in cents", "Floats drift.")


@pytest.fixture(params=["local", "server"])
def binding(request, box):
    if request.param == "local":
        return Binding(Scope("repo", "shop"), Address(LOCAL, "a test", str(box.project)))
    kb = request.getfixturevalue("kb")
    return Binding(Scope("repo", kb.repo), Address(kb.url, "a test"))


@pytest.fixture
def store(binding):
    with open_store(binding, 10) as opened:
        yield opened


@pytest.fixture
def retract(request, binding, box):
    """Remove a fact, as someone else would."""
    if binding.address.is_local:
        return lambda path: (box.project / ".knomit" / path).unlink()
    return request.getfixturevalue("kb").retract


def principle(name, *domain):
    fields = {"type": "policy", "entities": ["designer"], "domain": list(domain)}
    return Fact(f"kb/principles/ux/{name}.md", name, **fields)


def write_all(store, *facts):
    for fact in facts:
        store.write([Change(None, fact)])


def titles(facts):
    return [fact.title for fact in facts]


def synced(store, binding, read):
    return with_index(binding, lambda index: store.sync(index) or read(index))


def refusal(action, *arguments):
    with pytest.raises(KnomitError) as raised:
        action(*arguments)
    return raised.value.reason


def test_an_empty_store_answers_every_question(store, binding):
    briefing, health = choose(store), store.check()

    assert briefing.repo == health.repo == store.name == binding.scope.name
    assert not any(briefing[1:])
    assert (health.facts, list(health.unreadable), list(health.warnings)) == (0, [], [])
    assert (store.search("cents", 5), store.read(CENTS.path), store.with_refs([])) == ([], None, [])
    assert synced(store, binding, lambda index: index.facts()) == []
    assert (store.root(), store.check().facts) == ("kb", 0)


@pytest.mark.parametrize(
    "changes",
    [
        {"body": ""},
        {"path": "kb/meta/café & co/50% #1?.md", "title": "税: 'no' # 🙂"},
        {"body": "One.\n\n---\n\n# Not the title\n\n    code\n\nEnd."},
        {"entities": ["no", "a, b", "1.0", "*.py", '"', "🙂"], "domain": ["null", "a-b/c"]},
        {"type": "policy", "confidence": 1, "sources": 3},
        {"type": "synthesis", "origin": "distilled", "confidence": 0, "sources": 0},
        {"type": "hypothesis", "origin": "discovered", "confidence": 0.00001},
        {"refs": [ANCHOR, "https://example.com/a#b", f"kb://{'d' * 12}/kb/meta/a/b.md"]},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_a_fact_reads_back_as_it_was_written(store, changes):
    fact = CENTS.replace(**changes)

    write_all(store, fact)

    assert store.read(fact.path) == fact


def test_a_ref_to_another_fact_stays_a_bare_path(store):
    citing = Fact("kb/decisions/cart/round.md", "Round per line", refs=[CENTS.path])

    write_all(store, CENTS, citing)

    assert store.read(citing.path).refs == [CENTS.path]


def test_a_similar_fact_is_never_merged(store):
    write_all(store, CENTS, CENTS.replace(path="kb/gotchas/cart/again.md"))

    assert (store.check().facts, store.read(CENTS.path)) == (2, CENTS)


@pytest.mark.parametrize("changes", [{"title": "Cents"}, {"refs": [ANCHOR], "entities": ["a.py"]}])
def test_a_write_replaces_only_what_its_writer_has_seen(store, retract, changes):
    changed = CENTS.replace(**changes)
    write_all(store, CENTS)

    assert refusal(store.write, [Change(None, changed)]) == "fact_changed"
    store.write([Change(CENTS, changed)])
    assert refusal(store.write, [Change(CENTS, CENTS.replace(body="Late."))]) == "fact_changed"
    assert store.read(CENTS.path) == changed
    retract(CENTS.path)
    assert refusal(store.write, [Change(changed, CENTS)]) == "fact_changed"
    assert store.read(CENTS.path) is None


@pytest.mark.parametrize(
    "path",
    ["kb/../a.md", "../kb/a.md", "/kb/a.md", "notes/meta/a.md", "kb/.a/b.md", "kb/a.txt", ""],
)
def test_a_path_that_is_not_a_facts_is_refused(store, path):
    assert refusal(store.write, [Change(None, CENTS.replace(path=path))]) == "invalid_path"
    assert store.check().facts == 0


def test_search_gives_whole_facts_up_to_its_limit(store, retract):
    others = [CENTS.replace(path=f"kb/meta/a/{n}.md", title=f"Mail {n}", body="") for n in "123"]
    write_all(store, CENTS, *others)

    assert store.search("floats drift", 10)[0] == CENTS
    assert len(store.search("mail", 2)) == 2
    assert store.search(" ", 10) == []
    retract(CENTS.path)
    assert CENTS not in store.search("floats drift", 10)


@pytest.mark.parametrize("words", ['"cents', "cents*", "cents &limit=0", "(cents) -", "\0cents"])
def test_query_syntax_is_only_text(store, words):
    fact = CENTS.replace(body="The limit is 0.")
    write_all(store, fact)

    assert store.search(words, 5) == [fact]


def test_the_briefing_leads_with_the_global_principles(store):
    rule = Fact("kb/invariants/a/rule.md", "A rule", domain=["cart/tax"])
    scoped = [principle("cart", "cart"), principle("shipping", "global-shipping")]
    write_all(store, principle("all", "global"), *scoped, rule)

    briefing = choose(store)

    assert (titles(briefing.principles), briefing.invariants) == (["all"], [])
    assert sorted(titles(briefing.recent)) == ["A rule", "cart", "shipping"]
    assert [area.replace("-", " ") for area in briefing.areas] == ["cart", "global shipping"]


def test_with_no_principle_the_briefing_has_the_surest_invariants(store):
    for n in (3, 7, 1, 5, 6, 2, 4):
        store.write(
            [
                Change(
                    None, Fact(f"kb/invariants/a/{n}.md", f"{n}", confidence=n / 10, refs=[ANCHOR])
                )
            ]
        )

    briefing = choose(store)
    completed = store.with_refs(briefing.invariants)

    assert titles(briefing.invariants) == titles(completed) == list("7654321")[:BRIEFING_FACTS]
    assert sorted(titles(briefing.recent)) == ["1", "2"]
    assert [fact.refs for fact in completed] == [[ANCHOR]] * BRIEFING_FACTS


def test_a_fact_that_goes_after_the_briefing_keeps_its_place(store, retract):
    write_all(store, CENTS)
    recent = choose(store).recent
    retract(CENTS.path)

    assert titles(store.with_refs(recent)) == [CENTS.title]


def test_a_sync_follows_additions_changes_and_retractions(store, binding, retract):
    def naming(file):
        return synced(store, binding, lambda index: [row[0] for row in index.facts_naming(file)])

    citing, renamed = CENTS.replace(refs=[ANCHOR]), CENTS.replace(entities=["src/tax.py"])

    write_all(store, citing)
    assert naming("src/cart.py") == [CENTS.path]
    store.write([Change(citing, renamed)])
    assert (naming("src/cart.py"), naming("src/tax.py")) == ([], [CENTS.path])
    retract(CENTS.path)
    assert naming("src/tax.py") == []
    status = with_index(binding, lambda index: index.status())
    assert (status.repo, status.failure, status.is_underway) == (binding.scope.name, None, False)


@pytest.fixture
def stocked(store):
    """A store with three facts that differ in every way that a query can ask about."""
    write_all(
        store,
        CENTS.replace(domain=["cart/tax"], entities=["Cart"], confidence=0.5),
        Fact("kb/decisions/mail/queue.md", "Mail is queued", domain=["mail"], confidence=0.9),
        Fact("kb/meta/cart/sum.md", "Summed up", type="synthesis", domain=["cart"]),
    )
    return store


def names(hits):
    return [hit.path.rpartition("/")[2].removesuffix(".md") for hit in hits]


def test_find_applies_each_filter_and_puts_the_surest_first(stocked):
    expected = [
        (Query(), ["queue", "sum", "cents"]),
        (Query(path="kb/gotchas/"), ["cents"]),
        (Query(domain=["cart"]), ["sum", "cents"]),
        (Query(domain=["cart"], domain_exact=True), ["sum"]),
        (Query(entities=["Cart"]), ["cents"]),
        (Query(type=["synthesis", "policy"]), ["sum"]),
        (Query(origin=["distilled"]), ["sum"]),
        (Query(min_confidence=0.6), ["queue", "sum"]),
    ]

    for query, found in expected:
        assert names(stocked.find(query)) == found
        assert names(stocked.find(query, 1)) == found[:1]
        assert sorted(names(stocked.find(query._replace(sort="recent")))) == sorted(found)
    assert names(stocked.find(Query("mail queued"), 5))[0] == "queue"
    assert stocked.find(Query("\0"), 5) == []


def test_skimming_lists_what_find_does(stocked):
    query = Query(domain=["cart"])

    root, facts = stocked.skim(lambda listings: (listings.root(), [*listings.facts(query)]))

    assert (root, names(facts)) == (stocked.root(), names(stocked.find(query)))


def test_a_fact_from_the_index_is_never_written_back(store, binding):
    write_all(store, CENTS)
    [listed] = synced(store, binding, lambda index: index.facts())

    assert refusal(store.write, [Change(CENTS, listed.replace(title="New"))]) == "invalid_fact"
    assert store.read(CENTS.path) == CENTS


def test_only_facts_that_exist_are_readable(store):
    write_all(store, CENTS)

    assert store.readable(["kb/meta/a/gone.md", CENTS.path, "kb/../a.md"]) == [CENTS]


def test_a_repeat_has_the_same_topic_type_and_words(store):
    write_all(store, CENTS)
    again = CENTS.replace(path="kb/gotchas/tax/again.md", entities=["Cart"])

    assert store.worded_like(again) == [CENTS]
    assert store.worded_like(again.replace(body="Floats round.")) == []
    assert store.worded_like(again.replace(path="kb/meta/tax/again.md")) == []


def test_a_receipt_lists_only_what_changed(store):
    other = CENTS.replace(path="kb/meta/a/other.md")
    write_all(store, CENTS)

    receipt = store.write([Change(CENTS, CENTS), Change(None, other)])

    assert (list(receipt.written), list(receipt.deleted)) == ([other.path], [])
    assert not any(store.write([]))
    assert store.sharing_warnings([other.path]) == []


def test_one_outdated_change_holds_back_the_others(store):
    other = CENTS.replace(path="kb/meta/a/other.md")
    write_all(store, CENTS)

    assert refusal(store.write, [Change(None, other), Change(None, CENTS)]) == "fact_changed"
    assert store.read(other.path) is None


def test_a_transaction_writes_nothing_until_it_ends(store):
    with store.transaction() as changes:
        changes.put(CENTS)
        assert changes.paths == [CENTS.path]
        assert changes.can_cite(CENTS.path)
        assert (changes.read(CENTS.path), store.read(CENTS.path)) == (None, None)

    assert (list(changes.receipt.written), store.read(CENTS.path)) == ([CENTS.path], CENTS)


def test_an_atomic_store_lets_one_of_several_writers_win(store):
    if not store.traits.is_atomic:
        pytest.skip("nothing keeps other writers out")

    def attempt(number):
        try:
            return list(store.write([Change(None, CENTS.replace(body=f"{number}."))]).written)
        except KnomitError as error:
            return error.reason

    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(attempt, range(4)))

    assert (outcomes.count([CENTS.path]), outcomes.count("fact_changed")) == (1, 3)


def test_deleting_works_where_the_traits_say_so(store):
    write_all(store, CENTS)
    deletion = [Change(CENTS, None)]

    if store.traits.can_delete:
        assert list(store.write(deletion).deleted) == [CENTS.path]
        assert store.read(CENTS.path) is None
    else:
        assert refusal(store.write, deletion) == "unsupported"
        assert store.read(CENTS.path) == CENTS


def test_history_works_where_the_traits_say_so(store, box):
    write_all(store, CENTS)
    if not store.traits.has_history:
        assert refusal(store.history, CENTS.path, 3) == "unsupported"
        assert refusal(store.last_changes, [CENTS.path]) == "unsupported"
        assert refusal(store.read, CENTS.path, "a" * 40) == "unsupported"
        return
    box.git("add", "-A")
    box.git("commit", "-m", "Note the cents")
    store.write([Change(CENTS, CENTS.replace(body="Floats round."))])

    edited, committed = store.history(CENTS.path, 3)

    assert (edited.id, committed.subject) == ("", "Note the cents")
    assert store.history(CENTS.path, 1) == [edited]
    assert store.history(CENTS.path, 3, committed.id) == [committed]
    assert store.last_changes([CENTS.path]) == {CENTS.path: edited._replace(subject="")}
    assert store.read(CENTS.path, committed.id) == CENTS
    assert refusal(store.read, CENTS.path, "--all") == "invalid_commit"
    assert refusal(store.history, CENTS.path, 3, "--all") == "invalid_commit"


def test_facts_are_related_where_the_traits_say_so(store):
    twin = CENTS.replace(path="kb/gotchas/cart/twin.md", refs=[CENTS.path])
    write_all(store, CENTS, twin)
    paths = [CENTS.path, twin.path]

    if store.traits.can_relate:
        assert (store.citing(CENTS.path), store.similar(CENTS)) == ([twin.path], [twin])
        assert [(group.type, group.paths) for group in store.groups(paths)] == [(PRUNE, paths)]
    else:
        assert refusal(store.citing, CENTS.path) == "unsupported"
        assert refusal(store.similar, CENTS) == refusal(store.groups, paths) == "unsupported"
