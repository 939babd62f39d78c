"""`facts push` and `facts pull`."""

import itertools
import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knomit_hooks.facts.file import parse_fact
from tests.support.sandbox import snapshot
from tests.support.standin import DROP, Reply

A, B, C = (f"kb/gotchas/cart/{name}.md" for name in "abc")
ANCHOR = f"src://{'a' * 12}/cart.py@{'b' * 40}:{'c' * 40}#L1-L2"


@pytest.fixture(autouse=True)
def _bound_to_the_local_store(box):
    box.bind("--repo", "shop", "local")


@pytest.fixture
def push(facts, standin):
    return lambda *flags: facts("push", standin.url, *flags)


@pytest.fixture
def pull(facts, standin):
    return lambda *flags: facts("pull", standin.url, *flags)


def write(box, path, title="A fact", refs=(), keys=""):
    return box.write(f".knomit/{path}", f"---\nrefs: {json.dumps(refs)}\n{keys}---\n# {title}\n")


def read(box, path):
    return parse_fact(path, (box.project / ".knomit" / path).read_bytes())


def held(standin, repo="shop"):
    """Map each path on the server to the facts that it cites."""
    own = f"kb://{standin.repo(repo).id}/"
    facts = standin.repo(repo).facts
    return {path: [ref.removeprefix(own) for ref in fact.refs] for path, fact in facts.items()}


def sent(standin):
    paths = [r.path.partition("/facts/")[2] for r in standin.requests if r.method == "PUT"]
    standin.requests.clear()
    return paths


def on_put(number, fault):
    puts = itertools.count(1)
    return lambda request: fault if request.method == "PUT" and next(puts) == number else None


def test_facts_go_to_a_server_and_come_back_the_same(box, standin, facts, push, pull):
    keys = (
        'entities:\n  - no\n  - "🙂, \\u0085"\nowner: ops\nevidence_weight: 0.5\ntype: synthesis\n'
    )
    write(box, A, "Cites", [B, ANCHOR, "https://example.com/#a"], keys)
    write(box, B, keys="type: policy\nconfidence: 1\n")
    box.write(".knomit/kb/meta/café #1?.md", "\ufeff# By hand\r\n\r\nOne.\r\n---\r\nTwo.\r\n")
    paths = [A, B, "kb/meta/café #1?.md"]
    before, files = [read(box, path) for path in paths], snapshot(box.project)

    pushed = push()

    assert (pushed.code, pushed.err) == (0, "")
    assert snapshot(box.project) == files
    assert standin.repo("shop").preset == "code"
    assert standin.repo("shop").facts[A].evidence_weight == 0.5
    assert not any(b"owner" in request.body for request in standin.requests)
    assert sent(standin)[:2] == [B, A]
    assert (push().code, sent(standin)) == (0, [])
    assert (pull().code, snapshot(box.project)) == (0, files)
    (box.project / ".knomit").rename(box.home / "away")
    assert pull().code == 0
    assert [read(box, path) for path in paths] == before


def test_each_ends_with_a_command_that_rebinds_the_project(box, standin, facts):
    write(box, A)
    box.write("src/a.py", "")

    for action, server in (("push", standin.url), ("pull", "local")):
        done = facts(action, standin.url, cwd=box.project / "src")
        program, *arguments = shlex.split(done.out.splitlines()[-1])
        assert program == "knomit-hooks"
        assert box.cli(*arguments, cwd=box.project / "src").returncode == 0
        entry = next(iter(json.loads(box.read(".mcp.json"))["mcpServers"].values()))
        assert entry["args"] == ["--repo", "shop", server]
        assert [row["fact"] for row in facts("list", "--json").json] == [A]


def test_a_repo_is_created_even_with_no_facts(box, standin, push):
    box.bind("--repo", "shop", standin.url)

    assert (push().code, held(standin)) == (0, {})
    assert not (box.project / ".knomit").exists()


def test_a_dry_run_changes_nothing_on_either_side(box, standin, push, pull):
    write(box, A)
    assert f"would copy: {A}" in push("--dry-run").out
    standin.add_repo("shop")
    standin.put("shop", A, "Other")
    standin.put("shop", B, "New")
    before = snapshot(box.project)

    assert f"would replace: {A}" in push("--dry-run", "--force").out
    assert f"would copy: {B}" in pull("--dry-run", "--force").out
    assert {request.method for request in standin.requests} == {"GET"}
    assert snapshot(box.project) == before


def test_a_fact_that_differs_is_left_unless_forced(box, standin, push, pull):
    keys = f'owner: ops\ndigests:\n  "{ANCHOR}": "1-ab"\n'
    write(box, A, "Ours", [ANCHOR], keys)
    push()
    standin.put("shop", A, "Theirs", refs=[ANCHOR])
    standin.put("shop", B, "Only there")
    write(box, C, "Only here")

    for done in (push(), pull()):
        assert done.code == 1
        assert f"differs: {A} (title)" in done.out
    assert (read(box, A).title, standin.repo("shop").facts[A].title) == ("Ours", "Theirs")
    assert pull("--force").code == 0
    assert (read(box, A).title, read(box, A).digests) == ("Theirs", {ANCHOR: "1-ab"})
    assert "owner: ops\n" in box.read(f".knomit/{A}")
    write(box, A, "Ours again")
    assert push("--force").code == 0
    assert standin.repo("shop").facts[A].title == "Ours again"
    assert [read(box, path).path for path in sorted(held(standin))] == [A, B, C]


def test_a_ref_that_only_one_side_has_is_a_difference(box, standin, push):
    write(box, A), write(box, B), push()
    write(box, A, refs=[B])

    assert f"differs: {A} (refs)" in push().out


@settings(max_examples=12)
@given(
    graph=st.lists(st.lists(st.integers(0, 4), unique=True), min_size=4, max_size=4),
    stop_at=st.integers(1, 7),
)
def test_any_web_of_refs_arrives_whole_wherever_a_push_stops(box, standin, push, graph, stop_at):
    repo = f"r{len(standin.requests)}"
    paths = [f"kb/meta/web/{n}.md" for n in range(5)]
    for path, cited in zip(paths, graph, strict=False):
        write(box, path, refs=[paths[n] for n in cited])
    standin.intercept = on_put(stop_at, DROP)
    push("--repo", repo)
    standin.intercept = None

    assert push("--repo", repo).code == 0

    # The fifth fact was retracted before the move.
    wanted = [[paths[n] for n in cited if n != 4] for cited in graph]
    assert held(standin, repo) == dict(zip(paths, wanted, strict=False))
    standin.intercept = on_put(1, DROP)
    assert push("--repo", repo).code == 0


def test_a_ref_to_a_retracted_fact_is_dropped_only_if_the_server_never_had_it(
    box, standin, push, pull
):
    standin.add_repo("shop")
    standin.put("shop", C, "Gone")
    standin.retract("shop", C)
    write(box, A, refs=["kb/meta/never.md"])
    write(box, B, refs=[C])

    done = push()

    assert (done.code, held(standin)) == (0, {A: [], B: [C]})
    assert "without its ref to kb/meta/never.md" in done.out
    assert (pull("--force").code, read(box, A).refs) == (0, ["kb/meta/never.md"])


def test_a_bad_fact_holds_no_other_back_and_is_linked_once_fixed(box, standin, push):
    write(box, A, refs=[B, C])
    write(box, B, keys="confidence: high\n")
    write(box, C, refs=[f"src://{'a' * 12}/cart.py@1234567:1234567"])

    done = push()

    assert (done.code, held(standin)) == (1, {A: []})
    assert f"not copied: {B} (line 3: `confidence`" in done.out
    assert "40-hex" in done.out
    sent(standin)
    assert "1 already there" in push().out
    assert sent(standin) == [C]
    write(box, B), write(box, C)
    done = push()
    assert (done.code, held(standin)[A]) == (0, [B, C])
    assert f"note: {A} (it only lacked refs" in done.out


def test_upper_case_is_lowered_for_the_server_and_matched_again(box, standin, push, pull):
    write(box, "kb/gotchas/Cart/B.md")
    write(box, A, refs=["kb/gotchas/Cart/B.md"])
    before = snapshot(box.project)

    assert f"on the server it is {B}" in push().out
    assert held(standin) == {A: [B], B: []}
    assert (pull().code, snapshot(box.project)) == (0, before)


def test_a_server_with_another_root_gets_and_gives_the_same_facts(box, standin, push, pull):
    standin.configure(root="docs/kb")
    write(box, A, refs=[B]), write(box, B)

    assert push().code == 0
    assert held(standin) == {f"docs/{A}": [f"docs/{B}"], f"docs/{B}": []}
    (box.project / ".knomit").rename(box.home / "away")
    assert (pull().code, read(box, A).refs) == (0, [B])


def test_a_fact_that_the_server_takes_and_loses_or_changes_is_reported(box, standin, push):
    write(box, A), write(box, B, "Sound"), write(box, C, "Garble")

    def lose_or_change(request):
        request.body = request.body.replace(b"Garble", b"Garbled")
        return Reply(200, {}) if request.method == "PUT" and request.path.endswith(A) else None

    standin.intercept = lose_or_change
    done = push()

    assert done.code == 1
    assert f"not copied: {A} (the server accepted it, but does not list it)" in done.out
    assert (
        f"copied with a fault: {C} (it reads back from the server with another title)" in done.out
    )
    assert "Copied 2 new facts " in done.out


def test_a_root_that_the_server_does_not_tell_is_assumed_and_checked(box, standin, facts, push):
    standin.intercept = lambda request: Reply(404) if request.path.endswith("/mcp") else None
    write(box, A), write(box, B)
    assert push().code == 0
    standin.add_repo("notes", root="notes")
    sent(standin)

    assert "root folder may not be kb" in push("--repo", "notes").err
    assert sent(standin) == [A]
    box.bind("--repo", "notes", standin.url)
    assert "root folder may not be kb" in facts("add", "New", "--topic", "meta").err


def test_origins_cross_even_if_a_facts_reply_leaves_them_out(box, standin, push, pull):
    def without_origin(request):
        reply = standin.respond(request)
        if isinstance(reply.body, dict):
            reply.body.pop("origin", None)
        return reply

    standin.intercept = without_origin
    write(box, A, keys="type: synthesis\norigin: authored\n")
    write(box, B, keys="type: hypothesis\norigin: discovered\n")
    write(box, C, keys="type: synthesis\n")

    assert push().code == 0
    (box.project / ".knomit").rename(box.home / "away")
    assert pull().code == 0
    assert [read(box, path).origin for path in (A, B, C)] == ["authored", "discovered", "distilled"]


@pytest.mark.parametrize("status", [400, 500])
def test_facts_that_fail_in_a_row_stop_a_push_only_in_an_outage(box, standin, push, status):
    for n in range(8):
        write(box, f"kb/architecture/{n}.md")
    write(box, A)
    standin.intercept = lambda request: Reply(status) if "/architecture/" in request.path else None
    assert (push().out.count("not copied: "), held(standin)) == (8, {A: []})
    sent(standin)

    standin.intercept = lambda _: any(r.method == "PUT" for r in standin.requests) and Reply(503)
    assert "answered 503" in push().err
    assert len(sent(standin)) == 1


def test_a_sha256_anchor_is_named_as_the_cause_of_a_refusal(box, push):
    write(box, A, refs=[f"src://{'a' * 12}/cart.py@{'b' * 64}:{'c' * 64}"])

    assert "the one to cart.py is SHA-256" in push().out


def test_a_body_that_the_server_trims_is_the_same_body(box, push, pull):
    box.write(f".knomit/{A}", "# Starts with code\n\n    make test\n    make lint\n")

    assert (push().code, push().code, pull().code) == (0, 0, 0)


def test_a_path_is_escaped_as_go_would(box, standin, push):
    write(box, "kb/meta/c++, a=b (50%).md")

    assert (push().code, sent(standin)) == (0, ["kb/meta/c++,%20a=b%20%2850%25%29.md"])


def test_no_path_from_a_server_leaves_the_store(box, standin, pull):
    outside = box.home / "outside"
    outside.mkdir()
    torn = write(box, B, keys="confidence: high\n")
    (box.project / ".knomit/kb/linked").symlink_to(outside)
    odd = [
        *("kb/../../x.md", "../x.md", f"{outside}/x.md", "kb//x.md", "kb/.git/x.md", "kb/x.sh"),
        *(
            "kb/a\\..\\x.md",
            "kb/\x1b[2J.md",
            "kb/linked/x.md",
            f"kb/{'x' * 300}.md",
            "kb/\ud800.md",
        ),
        *(f"{A}/below-a-file.md", "kb/meta/Upper.md", B),
    ]
    standin.add_repo("shop")
    for path in [A, *odd]:
        standin.repo("shop").put(path, "From the server")
    standin.put("shop", C, "A secret", body="ghp_" + "a" * 36)
    before = snapshot(box.project)

    done = pull("--force")

    assert (done.code, done.out.count("not copied: ")) == (1, len(odd) + 1)
    assert snapshot(box.project).keys() - before.keys() == {f".knomit/{A}"}
    assert "confidence: high" in torn.read_text()
    assert not [*outside.iterdir(), *box.home.glob("*.md")]
    assert "\x1b" not in done.out
    assert "ghp_" not in done.out


def test_a_pull_that_is_stopped_keeps_what_it_wrote(box, standin, pull):
    standin.add_repo("shop")
    for n in range(120):
        standin.put("shop", f"kb/meta/{n:03}.md", f"Fact {n}")
    standin.intercept = lambda request: DROP if request.path.endswith("/110.md") else None
    assert pull().code == 1
    standin.intercept = None

    assert "Copied 20 new facts to the local store; 100 already there." in pull().out


def test_a_project_bound_to_a_lens_moves_its_write_repo(box, standin, pull):
    standin.add_repo("main")
    standin.add_lens("wide", "main")
    standin.put("main", A, "A fact")
    box.bind("--lens", "wide", standin.url)

    assert pull().out.endswith("init --merge --repo main --server local\n")
    assert read(box, A).title == "A fact"


def test_a_login_in_the_url_is_used_and_never_printed(standin, facts):
    done = facts("push", standin.url.replace("//", "//bob:hunter2@"))

    assert "hunter2" not in done.out + done.err
    assert standin.requests[0].headers["Authorization"]


def test_a_repo_that_a_newer_server_creates_as_a_job_is_waited_for(standin, push):
    lookups = itertools.count()

    def as_a_job(request):
        if request.path.endswith("/repos/shop") and next(lookups) == 2:
            standin.add_repo("shop")
        return Reply(202, {"job": "1"}) if request.method == "POST" else None

    standin.intercept = as_a_job

    assert push().code == 0


def test_each_refusal_names_its_cause(box, standin, facts, push, pull, dead_address):
    assert 'has no repo "shop"; name one with --repo' in pull().err
    assert "a-z, 0-9" in push("--repo", "My Shop").err
    assert facts("push", "local").code == 2
    assert "correct the URL" in facts("push", dead_address).err
    failure = Reply(200, '{"type":"progress"}\n{"type":"error","detail":"disk full"}\n')
    standin.intercept = lambda request: failure if request.method == "POST" else None
    assert "disk full" in push().err
    standin.configure(is_read_only=True)
    assert "is read-only" in push().err
