"""The named tuples of release 0.1.0 keep their length, since programs unpack them."""

import importlib

from knomit_hooks.claude.settings import read_settings
from knomit_hooks.knomit.anchors.audit import audit
from knomit_hooks.knomit.anchors.stale import Anchor, find_stale
from knomit_hooks.knomit.locate import current_project
from knomit_hooks.knomit.refs import parse_ref
from knomit_hooks.knomit.store import no_progress
from tests.support.anchors import TOTAL, Shop, inside

RELEASED = {
    "bridge.endpoint:Answer": "response session_id",
    "knomit.anchors.audit:Audit": "binding repo anchors findings",
    "knomit.anchors.pins:Pin": "path is_ours blob doubt commit",
    "knomit.anchors.stale:Anchor": "fact title ref",
    "knomit.anchors.stale:Finding": "file fact title verdict",
    "knomit.anchors.stale:Verdict": "status detail moved_to",
    "knomit.briefing:Briefing": "repo principles invariants recent",
    "knomit.server:About": "version is_read_only",
    "knomit.server:Page": "facts total",
    "proposals.dispositions:Disposition": "id decision at to signal findings apart",
}


def fields_of(name):
    module, _, tuple_name = name.partition(":")
    return " ".join(getattr(importlib.import_module(f"knomit_hooks.{module}"), tuple_name)._fields)


def test_each_has_the_fields_that_it_had():
    assert {name: fields_of(name) for name in RELEASED} == RELEASED


def test_stale_anchors_unpack_as_they_did_with_one_row_for_a_file(box, kb):
    shop = Shop(box)
    path = shop.learn("total", "cart.py:1", TOTAL, entities=["tax.py"])
    anchors = [Anchor(path, "total", parse_ref(ref)) for ref in shop.read("total").refs]
    shop.edit("tax", "vat")
    (box.project / "tax.py").unlink()

    with inside(box):
        project = current_project()
        _, _, checked, findings = audit(project, read_settings(project), None, no_progress)
        assert find_stale(str(box.project), anchors, {"shop"}) == findings

    assert checked == 2
    assert findings == [("cart.py", path, "total", ("changed", "lines 4-7", None))]
