"""What a new or changed fact must meet, and the path that a new one gets.

The topics, and the four rules for principles, are those of knomit's `code` preset.
"""

import os
import re
import unicodedata
from collections.abc import Iterator

from knomit_hooks.base import limits, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import ALL_TYPES, ROOT, TOPICS, Fact, is_fact_ref, topic_of
from knomit_hooks.facts.refs import SCHEME, is_source_id
from knomit_hooks.facts.screening import check_shareable, screen

_NAME_BYTES = 60
_CATEGORY_DEPTH = 8
_WINDOWS_DEVICE = r"con|prn|aux|nul|com\d|lpt\d"
_FULL_VERSION = r".+@(?:[\da-f]{40}:[\da-f]{40}|[\da-f]{64}:[\da-f]{64})(?:#L\d+(?:-L?\d+)?)?"


def new_path(topic: str, category: str, title: str, root: str = ROOT) -> str:
    """Name a new fact's file. Its random end keeps two branches from choosing the same one."""
    if topic.strip().lower() not in TOPICS:
        given = text.one_line(topic, 80)
        raise invalid(f'unknown topic "{given}"; choose from {", ".join(TOPICS)}')
    shown = screen({"title": title, "category": category})
    title, category = shown["title"], shown["category"]
    name = "-".join(filter(None, [_slug(title), os.urandom(4).hex()]))
    return "/".join([root, topic.strip().lower(), *_folders(category), f"{name}.md"])


def check_fact(fact: Fact, before: Fact | None = None) -> None:
    """Raise unless `fact` meets every rule. The refs that it had `before` are not checked again."""
    # First, since the other refusals quote the fact.
    check_shareable(fact)
    new_refs = [ref for ref in fact.refs if before is None or ref not in before.refs]
    for problem in (*_field_problems(fact), *_ref_problems(new_refs), *_principle_problems(fact)):
        raise invalid(problem)


def check_for_server(fact: Fact) -> None:
    """Raise if a server would store `fact` as a file, and then refuse every change to it."""
    for problem in (*_origin_problems(fact), *_principle_problems(fact)):
        raise invalid(problem)


def check_whole(fact: Fact) -> None:
    """Refuse a fact from a listing: to write it back would wipe out its body."""
    if not fact.is_whole:
        raise invalid(f"{text.one_line(fact.path, 300)} is only a listing's row; read it first")


def invalid(problem: str) -> KnomitError:
    """Return the refusal of a fact that has `problem`."""
    return KnomitError("invalid_fact", problem)


def _folders(category: str) -> list[str]:
    parts = category.strip().rstrip("/").replace("\\", "/").split("/")
    folders = [_slug(part) for part in parts]
    if any(part.strip().startswith(".") for part in parts) or not all(folders):
        raise invalid(
            f'"{text.one_line(category, 80)}" cannot be a category; give words, with / between '
            "levels, such as billing/refunds; no level may be empty or start with a dot"
        )
    if len(folders) > _CATEGORY_DEPTH:
        raise invalid(f"a category has at most {_CATEGORY_DEPTH} levels")
    return [f"{name}_" if re.fullmatch(_WINDOWS_DEVICE, name) else name for name in folders]


def _slug(words: str) -> str:
    """Reduce text in any script to a short file name that every system allows."""
    plain = re.sub(
        "(?<=[a-z])[\u0300-\u036f]+|['’]", "", unicodedata.normalize("NFKD", words.lower())
    )
    kept = (c if unicodedata.category(c)[0] in "LMN" or c == "_" else " " for c in plain.lower())
    slug = unicodedata.normalize("NFC", "-".join("".join(kept).split()))
    cut = slug.encode()[:_NAME_BYTES].decode(errors="ignore")
    return slug if cut == slug else cut.rpartition("-")[0] or cut


def _field_problems(fact: Fact) -> Iterator[str]:
    if not fact.title.strip():
        yield "the title is empty"
    if len(fact.title) > limits.TITLE_CHARACTERS:
        yield f"the title is over {limits.TITLE_CHARACTERS} characters; move detail to the body"
    lines = {"title": [fact.title], "domain": fact.domain, "entities": fact.entities}
    for name, values in (lines | {"refs": fact.refs}).items():
        if any(not v.strip() or re.search("[\0-\x1f\x7f-\x9f\u2028\u2029]", v) for v in values):
            yield f"`{name}` takes text on one line, not empty and with no control character"
    if fact.type not in ALL_TYPES:
        yield f'unknown type "{text.one_line(fact.type, 80)}"; choose from {", ".join(ALL_TYPES)}'
    if not 0 <= fact.confidence <= 1:
        yield "confidence must be from 0 to 1"
    if fact.sources < 0:
        yield "sources must be 0 or more"
    yield from _origin_problems(fact)


def _origin_problems(fact: Fact) -> Iterator[str]:
    types_of_origin = {"distilled": ["synthesis"], "discovered": ["synthesis", "hypothesis"]}
    if fact.type not in (allowed := types_of_origin.get(fact.origin, [fact.type])):
        yield f"origin {fact.origin} is only for the type {' or '.join(allowed)}"


def _ref_problems(refs: list[str]) -> Iterator[str]:
    for ref in refs:
        shown = f'the ref "{text.one_line(ref, 200)}"'
        if ref.startswith(SCHEME) and not _is_source_ref(ref):
            yield f"{shown} is not a whole source ref; `knomit-hooks ref FILE:A-B` prints one"
        if ref.startswith("kb://") and not re.fullmatch(r"kb://[\da-f]{12}/.+", ref):
            yield f"{shown} lacks a repo's 12-digit id; cite a fact of this repo by its path"
        if is_fact_ref(ref) and not (ref.endswith(".md") and "/" in ref):
            yield f"{shown} is no fact or file; to cite code, use `knomit-hooks ref FILE:A-B`"


def _is_source_ref(ref: str) -> bool:
    source, _, rest = ref.removeprefix(SCHEME).partition("/")
    if not source or not rest or rest.endswith(("@", ":")):
        return False
    has_blob = "@" in rest and ":" in rest.rpartition("@")[2]
    return not (is_source_id(source) and has_blob) or bool(re.fullmatch(_FULL_VERSION, rest))


def _principle_problems(fact: Fact) -> Iterator[str]:
    if topic_of(fact.path) != "principles":
        return
    domains = {domain.lower() for domain in fact.domain}
    rules = (
        ("must-have-designer-entity", "designer" in fact.entities, "the entity `designer`"),
        ("must-be-pragmatic-policy", fact.type == "policy", "kind pragmatic and type policy"),
        ("domain-non-empty", bool(domains), "a domain: `global`, or the areas that it rules"),
        (
            "domain-mutually-exclusive",
            "global" not in domains or len(domains) == 1,
            "either `global` or areas as its domain, not both",
        ),
    )
    for name, is_met, need in rules:
        if not is_met:
            yield f'rule "{name}": a principle needs {need}; /knomit-principle writes one'
