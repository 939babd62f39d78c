"""Where a report goes, and what it refuses to replace."""

import os

import pytest

from tests.support.sandbox import snapshot


def test_the_page_goes_out_of_gits_sight(local):
    code, out, _ = local.run("report")
    assert code == 0
    assert out.startswith(f"Wrote {local.box.state}")
    assert local.box.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_it_replaces_its_own_report_until_someone_edits_it(local, format):
    command = ("report", "--format", format, "--output", "out")
    assert local.run(*command)[0] == 0
    local.learn("lost", refs=[local.ref("tax.py")])
    local.edit("0.2", "0.3", "tax.py")
    assert local.run(*command)[0] == 0
    assert "lost" in local.box.read("out")
    edited = local.box.write("out", f"My notes\n{local.box.read('out')}").read_bytes()
    assert "edited" in local.run(*command)[2]
    assert local.box.read("out").encode() == edited


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cart.py", "was not written by this command"),
        ("to-a-report", "is a link"),
        ("to-nothing", "is a link"),
        (".", "is a folder"),
        ("absent/out.html", "does not exist"),
    ],
)
def test_it_leaves_anything_else_alone(local, name, cause):
    local.run("report", "--output", "first.html")
    os.symlink("first.html", local.box.project / "to-a-report")
    os.symlink("nothing", local.box.project / "to-nothing")
    before = snapshot(local.box.project)
    code, _, err = local.run("report", "--output", name)
    assert code == 1
    assert cause in err
    assert snapshot(local.box.project) == before
