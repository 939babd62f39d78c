"""However a transcript is cut into turns, the queue gets what one reading of it finds."""

import itertools
import shutil

from hypothesis import given, settings
from hypothesis import strategies as st

from knomit_hooks.agents.api import Workspace, agent_named
from knomit_hooks.hooks.runner import dispatch
from knomit_hooks.lessons.proposal import Proposal
from knomit_hooks.project.root import find_project
from knomit_hooks.project.settings import Settings
from tests.support.transcripts import Conversation, proposal_files

MESSAGES = st.sampled_from(["no, use tabs", "não é esse", "it runs hourly", "now the footer"])
FILES = st.sampled_from(["a.py", "b c.py"])
STEPS = st.one_of(
    st.tuples(st.sampled_from(["user", "enqueue", "deliver"]), MESSAGES),
    st.tuples(st.just("refuse"), MESSAGES),
    st.tuples(st.just("agent"), st.sampled_from(["Done.", "You're right.", "Shall I?"])),
    st.tuples(st.just("repeat"), st.integers(1, 3), st.just("read"), FILES),
    st.tuples(st.just("read"), FILES, st.sampled_from([1, 40, 200]), st.just(50)),
    st.tuples(st.just("edit"), FILES),
    st.tuples(st.just("repeat"), st.integers(1, 3), st.just("bash"), st.just("rg total")),
    st.tuples(st.just("grep"), st.just("total")),
    st.tuples(st.sampled_from(["interrupt", "compact"])),
)


def stop(talk, content):
    talk.save(content)
    workspace = Workspace(agent_named(), find_project(str(talk.cwd)), Settings({}))
    cause = dispatch("propose-knowledge-update", talk.payload(), workspace).cause
    return cause and cause.reason


def described(findings):
    return sorted((f.signal, f.key, f.text, f.count, f.rule, f.said, f.did) for f in findings)


def test_any_pieces_give_the_findings_of_the_whole(box):
    sessions = (f"s{number}" for number in itertools.count())

    @settings(max_examples=150)
    @given(st.lists(STEPS, min_size=5, max_size=25), st.lists(st.integers(0, 999), max_size=10))
    def check(steps, cuts):
        shutil.rmtree(box.project / ".octopus", ignore_errors=True)
        talk = Conversation(box, next(sessions)).bash("ls")
        for method, *arguments in steps:
            getattr(talk, method)(*arguments)
        whole = talk.content()

        for cut in [*sorted(cuts), 1000]:
            assert stop(talk, whole[: len(whole) * cut // 1000]) in (None, "no_findings")

        files = [Proposal(path.name, path.read_text("utf-8")) for path in proposal_files(box)]
        filed = [entry.finding for file in files for entry in file.entries]
        assert described(filed) == described(talk.findings())
        assert len(files) == bool(filed)

    check()


def test_a_transcript_too_long_for_one_turn_is_finished_in_later_ones(box, monkeypatch):
    monkeypatch.setattr("knomit_hooks.lessons.gathering._READING_SECONDS", -1)
    talk = Conversation(box).begin().correct("no, use tabs")

    turns = [(stop(talk, None), len(proposal_files(box))) for _ in range(5)]

    assert turns == [*[("catching_up", 0)] * 2, *[("catching_up", 1)] * 2, ("no_findings", 1)]
    assert "no, use tabs" in proposal_files(box)[0].read_text()
