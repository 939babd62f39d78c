"""`knomit-hooks status`, on both stores."""

import json

import pytest

from tests.support.transcripts import Conversation

SECTIONS = ["facts", "stale", "unanchored", "review", "told"]


def status(box):
    done = box.cli("status", "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def failures(report):
    return {name: report[name]["error"]["reason"] for name in SECTIONS if "error" in report[name]}


def write_fact(box, path, title, refs=(), entities=()):
    lists = f"refs: {json.dumps(refs)}\nentities: {json.dumps(entities)}"
    box.write(f".knomit/{path}", f"---\n{lists}\n---\n# {title}\n\nBecause.\n")
    return path


def queue_a_correction(box):
    Conversation(box).begin().correct("no, use integer cents for money").stop()


@pytest.fixture
def local(box):
    box.bind("--repo", "shop", "local")


@pytest.fixture(params=["local", "kb"])
def learn(request, box):
    """Bind the project to each store in turn, and return a function that saves a fact there."""
    if server := request.getfixturevalue(request.param):
        return server.learn
    return lambda title, topic, **lists: write_fact(box, f"kb/{topic}/c/{title}.md", title, **lists)


def test_each_figure_comes_with_what_to_type_next(box, learn):
    box.write("cart.py", "TAX = 0\n")
    box.write("stock.py", "LEVEL = 1\n")
    box.commit()
    cart, stock = (box.cli("ref", name).stdout.strip() for name in ("cart.py", "stock.py"))
    learn("untaxed", "invariants", refs=[cart])
    learn("stocked", "gotchas", refs=[stock])
    named = learn("named", "gotchas", entities=["stock.py"])
    box.write("cart.py", "TAX = 20\n")
    queue_a_correction(box)
    box.hook("session-start", {"source": "startup"})

    report, screen = status(box), box.cli("status").stdout

    assert report["facts"]["by_topic"] == {"gotchas": 2, "invariants": 1}
    assert [(report[name]["count"], report[name]["next"]) for name in SECTIONS[:-1]] == [
        (3, "knomit-hooks facts list"),
        (1, "/knomit-update"),
        (1, f"/knomit-update {named}"),
        (1, "/octopus:review-proposals"),
    ]
    assert (report["told"]["briefings"], report["told"]["facts_briefed"]) == (1, 3)
    assert "gotchas 2, invariants 1" in screen
    assert "1 briefing gave agents 3 facts" in screen
    assert [name for name in SECTIONS if f"→ {report[name]['next']}" not in screen] == []


BLOCK = "<!-- Ours. -->\n<!-- knomit:integration v1 -->\nUse it.\n<!-- /knomit:integration -->\n"


@pytest.mark.parametrize(
    ("documents", "source"),
    [
        ({"CLAUDE.md": f"{BLOCK}Use tabs.\n"}, "CLAUDE.md"),
        ({"CLAUDE.md": f"@AGENTS.md\n\n{BLOCK}", "AGENTS.md": "Use tabs.\n"}, "AGENTS.md"),
        (
            {"CLAUDE.md": BLOCK, "README.md": "# Shop\n"},
            "SOMETHING THAT EVERY TEAMMATE SHOULD KNOW",
        ),
    ],
)
def test_a_new_project_is_told_how_to_get_its_first_facts(box, local, documents, source):
    for name, content in documents.items():
        box.write(name, content)

    report = status(box)

    assert failures(report) == {}
    assert (report["facts"]["count"], report["facts"]["next"]) == (0, f"/knomit-remember {source}")


def test_a_server_that_is_down_is_named_once_and_the_queue_still_shows(box, dead_address):
    box.bind("--repo", "shop")
    queue_a_correction(box)

    screen = box.cli("status").stdout

    assert list(failures(status(box))) == ["facts", "stale", "unanchored"]
    assert screen.count(dead_address) == 1
    assert "1 item waiting" in screen


def test_a_queue_that_cannot_be_read_leaves_the_facts(box, local):
    write_fact(box, "kb/gotchas/c/yen.md", "Yen has no minor unit")
    (box.project / ".octopus").symlink_to(box.home)

    report = status(box)

    assert list(failures(report)) == ["review"]
    assert report["facts"]["count"] == 1


def test_without_git_staleness_is_unknown_and_not_zero(box, local):
    anchor = f"src://{'a' * 12}/yen.py@{'b' * 40}:{'c' * 40}"
    write_fact(box, "kb/gotchas/c/yen.md", "Yen has no minor unit", refs=[anchor])
    (box.project / ".git").rename(box.home / "git")

    assert failures(status(box)) == {"stale": "not_in_git"}


def test_an_unreadable_fact_is_named_and_many_topics_fit_the_screen(box, local):
    for number in range(40):
        write_fact(box, f"kb/topic{number}/c/fact.md", "A fact")
    box.write(".knomit/kb/gotchas/c/torn.md", "# Torn\n<<<<<<< ours\na\n=======\nb\n>>>>>>> x\n")

    done = box.cli("status")

    assert "torn.md, line 2" in done.stderr
    assert "32 more topics" in done.stdout
    assert len(done.stdout.splitlines()) < 24
