"""A signal is its own file and one line: all else follows from them."""

import json
import shutil

from knomit_hooks.lessons.signals.registry import SIGNALS
from tests.support.sandbox import REPOSITORY
from tests.support.transcripts import Conversation, proposal_files, proposals, queue

COUNTING = """
from knomit_hooks.agents import events
from knomit_hooks.base import secrets
from knomit_hooks.lessons.signals.finding import Detector, Signal
from knomit_hooks.lessons.signals.finding import Finding, short_id


class Fetches(Detector):
    def __init__(self, watch):
        self.watch, self.counts = watch, dict(watch.saved)

    def observe(self, event):
        if not (isinstance(event, events.ToolCall) and event.tool == "WebFetch"):
            return []
        key = short_id(self.watch.conversation, "reload", event.subject)
        count = self.counts[key] = self.counts.get(key, 0) + 1
        url = secrets.excerpt(event.subject, 600)
        return [Finding("reload", key, url, count=count)] * (count >= self.watch.threshold)

    def saved(self):
        return self.counts


SIGNAL = Signal(
    "reload", heading="Reloads", definition="The same page", meaning="References.",
    home="a reading list", detector=Fetches, subject="url", verb="Fetched",
    threshold="KNOMIT_RELOAD_THRESHOLD",
)
"""
QUOTING = """
from knomit_hooks.agents import events
from knomit_hooks.lessons.signals.finding import Detector, Signal
from knomit_hooks.lessons.signals.finding import Finding, short_id


class Praise(Detector):
    def observe(self, event):
        is_praise = isinstance(event, events.Message) and event.text.startswith("lovely")
        return [Finding("praise", short_id(event.origin.uuid), event.text)] if is_praise else []


SIGNAL = Signal(
    "praise", heading="Praise", definition="Kind words", meaning="What works.", home="CLAUDE.md",
    detector=lambda watch: Praise(),
)
"""
URL, PRAISE = "https://example.com/guide", "lovely, small commits"


def install_with(box, **modules):
    """Have `box` run a copy of the package, with these modules added to the registry."""
    copy = box.root / "copy"
    for folder in ("knomit_hooks", "schemas"):
        shutil.copytree(REPOSITORY / folder, copy / folder)
    signals = copy / "knomit_hooks" / "lessons" / "signals"
    registry = (signals / "registry.py").read_text()
    for name, source in modules.items():
        (signals / f"{name}.py").write_text(source)
        registry = registry.replace("_MODULES = (\n", f'_MODULES = (\n    "{name}",\n')
    (signals / "registry.py").write_text(registry)
    box.env["PYTHONPATH"] = str(copy)


def test_a_new_signal_is_filed_read_back_decided_scanned_and_quoted(box):
    install_with(box, fetches=COUNTING, praise=QUOTING)
    talk = Conversation(box).begin().correct(PRAISE)
    for fetches in (2, 1, 1):
        for _ in range(fetches):
            talk.call("WebFetch", url=URL).result()
        talk.stop()

    written = proposal_files(box)[0].read_text()
    assert "## Reloads\n\nReferences. Such a lesson belongs in a reading list." in written
    items = {item["signal"]: item for item in queue(box)}
    assert {name: item["text"] for name, item in items.items()} == {"reload": URL, "praise": PRAISE}
    assert f"Fetched 4 times: {URL}" in proposals(box, "show", items["reload"]["id"])
    proposals(box, "discard", items["reload"]["id"])
    assert [item["signal"] for item in queue(box)] == ["praise"]

    scanned = talk.scan()
    assert scanned["reloads"] == [{"url": URL, "count": 4}]
    assert PRAISE in json.dumps(scanned["praises"])
    told = box.hook("pre-compact", talk.payload("PreCompact")).stdout
    assert f"- praise, from the user: {PRAISE}" in told


def test_each_name_fits_a_proposals_tag_and_each_heading_is_its_own():
    assert [name for name in SIGNALS if not (name.isalpha() and name.islower())] == []
    assert len({signal.heading for signal in SIGNALS.values()}) == len(SIGNALS)


def test_a_correction_that_names_nothing_gets_no_suggested_text(box):
    talk = Conversation(box).begin().call("Edit", file_path="cart.py").refuse("no, not like that")
    talk.agent("Sorry.").correct("no, use tabs").stop()

    lines = proposal_files(box)[0].read_text().splitlines()
    assert [line for line in lines if "Suggested text" in line] == ["- Suggested text: `Use tabs.`"]
