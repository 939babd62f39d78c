"""What post-edit makes of the patches that Codex and Copilot CLI send."""

import pytest

from tests.support.payloads import Replay, patch

OLD = "def fare(km):\n    print(km)\n    return km * 120\n"


@pytest.fixture
def apply(box):
    """Write or delete files as a patch did, and return what the hook says of that patch."""
    box.bind("--repo", "shop", "local")
    box.write("src/fare.py", OLD)
    box.commit()
    for flags in (
        ("A fare is 120 a km", "--topic=gotchas", "--cite=src/fare.py:3"),
        ("Never print", "--topic=conventions", r"--forbids=print\(", "--in=src"),
    ):
        box.cli("facts", "add", *flags).check_returncode()
    replay = Replay(box, "codex")
    replay("session-start", "session_start")

    def run(command, files, **changes):
        for name, content in files.items():
            (box.project / name).unlink() if content is None else box.write(name, content)
        return replay("post-edit", "after_edit", tool_input={"command": command}, **changes)

    return run


def test_of_several_files_and_hunks_only_what_was_added_counts(apply):
    update = ["@@", "+import sys", " def fare(km):", "@@ def fare(km):", "-    print(km)"]
    rows = ["*** Update File: src/fare.py", *update, "+    print(km)  # Kept", "*** End of File"]
    after = "import sys\n" + OLD.replace("print(km)", "print(km)  # Kept")

    done = apply(
        patch(*rows, "*** Add File: src/new port.py", "+x = 1", "+print(x)"),
        {"src/fare.py": after, "src/new port.py": "x = 1\nprint(x)\n"},
    )

    assert "src/new port.py:2: Never print" in done.text
    assert "src/fare.py:3" not in done.text
    assert "may no longer hold" not in done.text


@pytest.mark.parametrize(
    ("rows", "after"),
    [
        (["@@", "+    print(km)"], OLD + "    print(km)\n"),
        (
            ["@@", "-    return km * 120", "+    print(km)"],
            OLD.replace("return km * 120", "print(km)"),
        ),
    ],
)
def test_a_hunk_whose_place_is_in_doubt_still_shows_one_new_match(apply, rows, after):
    done = apply(patch("*** Update File: src/fare.py", *rows), {"src/fare.py": after})

    assert done.text.count("\n    print(km)") == 1


def test_a_file_that_is_added_over_another_keeps_its_old_matches(apply):
    after = OLD + "x = 1\n"
    rows = [f"+{line}" for line in after.splitlines()]

    done = apply(patch("*** Add File: src/fare.py", *rows), {"src/fare.py": after})

    assert "breaks a rule" not in done.text


@pytest.mark.parametrize("hunk", [[], ["@@", "-def fare(km):", "+def price(km):"]])
def test_a_move_breaks_no_rule_and_raises_the_facts_of_the_old_name(apply, hunk):
    rows = ["*** Update File: src/fare.py", "*** Move to: src/price.py", *hunk]
    after = OLD.replace("fare", "price") if hunk else OLD

    done = apply(patch(*rows), {"src/fare.py": None, "src/price.py": after})

    assert "breaks a rule" not in done.text
    assert "may no longer hold:\n- src/fare.py: A fare is 120 a km" in done.text


def test_a_deletion_raises_the_files_facts(apply):
    done = apply(patch("*** Delete File: src/fare.py"), {"src/fare.py": None})

    assert "may no longer hold:\n- src/fare.py: A fare is 120 a km" in done.text


def test_paths_are_relative_to_the_commands_folder_and_lines_may_end_in_crlf(box, apply):
    written = patch("*** Add File: port.py", "+print(1)").replace("\n", "\r\n")

    done = apply(written, {"src/port.py": "print(1)\n"}, cwd=str(box.project / "src"))

    assert done.reason is None
    assert "src/port.py:1: Never print" in done.text


def test_a_row_that_looks_like_a_header_is_the_files_own(apply):
    rows = ["*** Update File: notes.md", "@@", " *** Delete File: src/fare.py", "+More"]

    done = apply(patch(*rows), {"notes.md": "*** Delete File: src/fare.py\nMore\n"})

    assert (done.stdout, done.reason) == ("", "no_facts")


@pytest.mark.parametrize(
    "written",
    ["", "--- a/x\n+++ b/x\n", patch(), patch("*** Rename File: a"), patch("*** Add File: a")[:-5]],
)
def test_a_patch_that_cannot_be_read_leaves_its_reason_and_the_files_tell(apply, written):
    idle = apply(written, {})
    done = apply(written, {"src/fare.py": OLD.replace("120", "125")})

    assert (idle.stdout, idle.reason, done.reason) == ("", "unreadable_patch", "unreadable_patch")
    assert "may no longer hold:\n- src/fare.py: A fare is 120 a km" in done.text
