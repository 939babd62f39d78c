"""A pattern that backtracked on these would keep a test running for hours."""

import pytest

from knomit_hooks.lessons import proposal
from knomit_hooks.lessons.proposal import Proposal
from knomit_hooks.lessons.signals.intents import insights_in
from tests.support.transcripts import Conversation, proposal_files, queue

SHAPES = [
    *("a", "aB1", " ", "-", "'", '"', "\\", "`", "$(", "<<A ", "://a:", "eyJaaaaaaaaa"),
    *("password ", "token is ", "mysql ", "-----BEGIN PRIVATE KEY", "<ide_selection", "[Image #"),
    *("wrong password, use ", "auth=('", "なんで", "always ", "@'\n", "${"),
    *("root cause. ", "no, ", "<!--", ": 3 times <!-- knomit:reread a at="),
]


def with_a_megabyte_of(box, shape):
    pasted = shape * (1_000_000 // len(shape))
    talk = Conversation(box).agent(f"The root cause is {pasted}").bash(f"grep {pasted}")
    talk.powershell(f"gc {pasted}").correct(f"no, {pasted}").correct(f"see {pasted}")
    return talk.repeat(3, "grep", "total"), pasted


@pytest.mark.parametrize("shape", SHAPES)
def test_a_megabyte_of_one_shape_in_a_transcript_or_a_proposal(box, shape):
    talk, pasted = with_a_megabyte_of(box, shape)

    found = talk.findings()
    insights_in(f"The root cause is {pasted}")
    content = proposal.with_findings("", "s1", found, [])
    content = proposal.with_findings(f"{content}\n{pasted}\n", "s1", [], found)

    assert found[0].rule == "marker"
    assert len(Proposal("a.md", content).entries) == len(found)


@pytest.mark.parametrize("shape", ["\\", "<ide_selection", ": 3 times <!-- knomit:reread a at="])
def test_a_megabyte_of_one_shape_through_the_hook(box, shape):
    talk, pasted = with_a_megabyte_of(box, shape)

    assert talk.scan()["corrections"][0]["rule"] == "marker"

    talk.stop()
    (path,) = proposal_files(box)
    path.write_text(f"{path.read_text()}\n{pasted}\n")
    talk.grep("total").stop()

    assert "`total`: 4 times" in path.read_text()
    assert {item["signal"] for item in queue(box)} == {"correction", "regrep"}
