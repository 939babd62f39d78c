"""The revision number, which is all that stops an older install from downgrading a project."""

import json

from scripts.record_revision import current_digests
from tests.support.scaffold import BLOCK, TEMPLATE, copy_product, record_revision, replace_in

MANIFEST = "_parts/revision.json"


def test_the_template_has_not_changed_since_its_revision_was_recorded():
    recorded = json.loads((TEMPLATE / MANIFEST).read_text())["files"]

    assert current_digests() == recorded, "the template has changed: run `make revision`"


def test_recording_raises_the_number_only_when_the_template_has_changed(box):
    checkout = box.root / "checkout"
    copy_product(box, checkout)

    def recorded():
        record_revision(checkout, box)
        return json.loads((checkout / "template" / MANIFEST).read_text())["revision"]

    start = recorded()
    assert recorded() == start
    replace_in(checkout / "copier.yml", "Which knomit repo", "What knomit repo")
    assert recorded() == start + 1
    (checkout / "template" / "new.md").write_text("")
    assert recorded() == start + 2


def test_the_lines_that_stock_updates_depend_on_have_not_changed():
    """Projects hold these already. See "Rules for editing the template" in the architecture."""
    lines = BLOCK.splitlines()

    assert lines[0] == (
        "<!-- knomit-claude rewrites the text between the two markers below. "
        "Keep your own outside them. -->"
    )
    assert lines[-1] == "<!-- /knomit:integration -->"
    assert (
        "<!-- knomit-claude: end of the comparison -->"
        in (TEMPLATE / "CLAUDE.md.jinja").read_text()
    )
