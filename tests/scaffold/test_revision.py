"""The revision number, which is all that stops an older install from downgrading a project."""

import json

from scripts.record_revision import current_digests
from tests.support.scaffold import TEMPLATE, copy_product, record_revision, replace_in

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
