import pytest


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.symlink_to("../dotfiles/mcp.json"), "a link to ../dotfiles/mcp.json"),
        (lambda path: path.symlink_to(path.name), "a link to .mcp.json"),
        (lambda path: path.mkdir(), "not a regular file"),
    ],
)
def test_an_mcp_json_that_cannot_be_read_never_gives_way_to_the_folders_name(box, make, cause):
    make(box.project / ".mcp.json")

    done = box.hook("session-start", {})

    assert done.reason == "invalid_mcp_json"
    assert cause in done.stderr
    assert cause in box.cli("facts", "list").stderr
    assert cause in " ".join(box.cli("doctor").stdout.split())
