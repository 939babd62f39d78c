"""A pattern that backtracked on these would outlast the sandbox's patience many times over."""

import pytest

from tests.support.transcripts import Conversation, proposal_files, queue

SHAPES = [
    *("a", "aB1", " ", "-", "'", '"', "\\", "`", "$(", "<<A ", "://a:", "eyJaaaaaaaaa"),
    *("password ", "token is ", "mysql ", "-----BEGIN PRIVATE KEY", "<ide_selection", "[Image #"),
    *("root cause. ", "no, ", "<!--", ": 3 times <!-- knomit:reread a at="),
]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_megabyte_of_one_shape_anywhere(box, shape):
    pasted = shape * (1_000_000 // len(shape))
    talk = Conversation(box).agent(f"The root cause is {pasted}").bash(f"grep {pasted}")
    talk.correct(f"no, {pasted}").correct(f"see {pasted}").repeat(3, "grep", "total")

    assert talk.scan()["corrections"][0]["rule"] == "marker"

    talk.stop()
    (path,) = proposal_files(box)
    path.write_text(f"{path.read_text()}\n{pasted}\n")
    talk.grep("total").stop()

    assert "`total`: 4 times" in path.read_text()
    assert {item["signal"] for item in queue(box)} == {"correction", "regrep"}
