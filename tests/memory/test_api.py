"""`Memory`, as a command or a tool uses it."""

import pytest

from knomit_hooks.agents.api import agent_named
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.rules import new_path
from knomit_hooks.memory.api import Memory
from knomit_hooks.memory.save import DraftError


@pytest.fixture
def open_memory(box, monkeypatch):
    """Open the memory of `box` in this process, as its user."""

    def open():
        for name, value in box.env.items():
            monkeypatch.setenv(name, value)
        return Memory.open(agent_named(), str(box.project))

    return open


@pytest.fixture(params=["local", "server"])
def memory(request, box, open_memory):
    box.bind("--repo", "shop", "local")
    box.write("cart.py", "total = 1\n")
    box.commit()
    if request.param == "server":
        request.getfixturevalue("kb")
    with open_memory() as opened:
        yield opened


def draft(title, **fields):
    return Fact(new_path("gotchas", "cart", title), title, **fields)


def test_every_way_to_read_a_fact_gives_it_the_same_marks(memory, box, capsys):
    path = memory.save([draft("Totals are in cents", entities=["cart.py"])]).facts[0].path
    assert [result.refusal for result in memory.confirm([path])] == [""]
    box.write("cart.py", "total = 2\n")

    shown = [
        memory.get(path),
        *memory.listing(),
        *memory.search("cents", 5),
        *memory.about_files(["cart.py"]),
    ]

    marks = {"verdict": "stale", "stale": [{"file": "cart.py", "status": "changed"}]}
    assert [(one.fact.path, one.verdict.as_json()) for one in shown] == [(path, marks)] * 4
    assert capsys.readouterr() == ("", "")


def test_one_refused_draft_is_named_and_saves_none(memory):
    with pytest.raises(DraftError, match="confidence must be from 0 to 1") as refusal:
        memory.save([draft("Sound"), draft("Too sure", confidence=2)])

    assert refusal.value.number == 1
    assert memory.listing() == []


def test_a_draft_given_twice_is_saved_once(memory):
    saved = memory.save([draft("Once"), draft("Once")])

    assert saved.facts == saved.new * 2
    assert len(memory.listing()) == 1


def test_an_update_changes_only_the_given_fields(memory):
    (fact,) = memory.save([draft("Old", body="Why.", domain=["cart"])]).facts

    receipt = memory.update(fact.path, {"title": " New "}).receipt

    assert list(receipt.written) == [fact.path]
    assert memory.get(fact.path).fact == fact.replace(title="New")


def test_the_status_of_a_project_that_cannot_be_bound_holds_the_reason(box, open_memory):
    box.write(".mcp.json", "{")

    with open_memory() as memory:
        sections = memory.status()
        with pytest.raises(KnomitError) as failure:
            memory.listing()

    assert str(sections["facts"].failure) == str(failure.value)
    assert sections["review"].figures == {"count": 0, "lessons": 0}
