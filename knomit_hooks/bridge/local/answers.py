"""Turning the answer on a review item into changes. Any fault refuses the whole answer."""

from collections import Counter
from dataclasses import replace

from knomit_hooks.base import text
from knomit_hooks.bridge.local.arguments import Fields, fact_path, refusal
from knomit_hooks.bridge.local.remember import about, changed
from knomit_hooks.knomit.document import Document
from knomit_hooks.knomit.facts import ROOT
from knomit_hooks.knomit.local.transaction import Transaction
from knomit_hooks.knomit.rules import new_path

OUTCOMES = PRUNED, MERGED, UPDATED, SYNTHESIZED = ("Pruned", "Merged", "Updated", "Synthesized")

Facts = dict[str, Document]


def prune(changes: Transaction, facts: Facts, answer: Fields) -> Counter[str]:
    """Collect the decisions and merges on an item's `facts`, and count them."""
    merges = answer.get("merges", [])
    merged_away = [path for merge in merges for path in merge["paths"]]
    # To retract the source of a merge says the same thing twice, which does no harm.
    decisions = [
        decision
        for decision in answer["decisions"]
        if not (decision["action"] == "retract" and decision["path"] in merged_away)
    ]
    _check_paths([decision["path"] for decision in decisions] + merged_away, facts)
    tally: Counter[str] = Counter()
    for number, decision in enumerate(decisions):
        with about(f"decision {number}"):
            tally.update(_decide(changes, facts[decision["path"]], decision))
    for number, merge in enumerate(merges):
        with about(f"merge {number}"):
            _merge(changes, [facts[path] for path in merge["paths"]], merge["merged"])
    return tally + Counter({MERGED: len(merges)})


def distill(changes: Transaction, facts: Facts, answer: Fields) -> Counter[str]:
    """Collect the new facts and retractions on an item's `facts`, and count them."""
    retracted = answer.get("retract", [])
    _check_paths(retracted, facts)
    for number, fields in enumerate(answer["synthesize"]):
        with about(f"synthesis {number}"):
            cited = [facts[ref] for ref in fields.get("refs", []) if ref in facts]
            # Without a domain, no search of an area would find it.
            blank = Document(_path_for(fields), "", type="synthesis", domain=_domains(cited))
            changes.save(changed(blank, fields))
    for path in retracted:
        changes.delete(path)
    return Counter({SYNTHESIZED: len(answer["synthesize"]), PRUNED: len(retracted)})


def _check_paths(paths: list[str], facts: Facts) -> None:
    for path, times in Counter(paths).items():
        if path not in facts:
            raise refusal(f"{text.one_line(path, 300)} is not in this item; nothing was written")
        if times > 1:
            raise refusal(f"{text.one_line(path, 300)} is decided twice; nothing was written")


def _decide(changes: Transaction, fact: Document, decision: Fields) -> list[str]:
    if decision["action"] == "retract":
        changes.delete(fact.path)
        return [PRUNED]
    if decision["action"] == "update":
        if "confidence" not in decision:
            raise refusal("`update` needs a `confidence`")
        changes.save(replace(fact, confidence=decision["confidence"]))
        return [UPDATED]
    return []


def _merge(changes: Transaction, sources: list[Document], fields: Fields) -> None:
    """Replace `sources` with one fact, which inherits whatever `fields` leaves out."""
    if len(sources) < 2:
        raise refusal("a merge needs two facts or more; change one with knomit_update")
    own_paths = {fact.path for fact in sources}
    inherited = Document(
        _path_for(fields),
        "",
        type=sources[0].type,
        confidence=max(fact.confidence for fact in sources),
        sources=sum(fact.sources for fact in sources),
        domain=_domains(sources),
        entities=list(dict.fromkeys(name for fact in sources for name in fact.entities)),
        refs=list(dict.fromkeys(r for fact in sources for r in fact.refs if r not in own_paths)),
        digests={ref: digest for fact in sources for ref, digest in fact.digests.items()},
        written={key: lines for fact in sources[::-1] for key, lines in fact.written.items()},
    )
    changes.save(changed(inherited, fields), known_refs=inherited.refs)
    for fact in sources:
        changes.delete(fact.path)


def _domains(facts: list[Document]) -> list[str]:
    return list(dict.fromkeys(area for fact in facts for area in fact.domain))


def _path_for(fields: Fields) -> str:
    """Keep the folder of the path that the model chose. A new name can replace no other fact."""
    names = fact_path(fields["path"]).split("/")
    if len(names) < 3 or names[0] != ROOT:
        raise refusal(f"`path` must have the form {ROOT}/TOPIC/CATEGORY/NAME.md")
    if names[1].strip().lower() == "principles":
        raise refusal("a review writes no principle; the user does, with /knomit-principle")
    return new_path(names[1], "/".join(names[2:-1]) or "general", fields["title"])
