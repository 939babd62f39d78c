"""Choosing facts, with the real server's quirks."""

import re
import string

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_WILDCARDS = {"%": ".*", "_": "."}


def select(facts, wanted):
    """Keep the facts that pass each filter in `wanted`. One that is empty or unknown passes all."""
    tests = _TESTS | ({"domain": _in_exact_domains} if wanted.get("domain_exact") else {})
    for name, value in wanted.items():
        if value and name in tests:
            facts = list(filter(tests[name](value), facts))
    return facts


def oldest_first(facts):
    """The order of a search. The server promises none, so this one suits no caller."""
    return sorted(facts, key=lambda fact: (fact.committed_at, fact.path))


def _fold(text):
    return text.translate(_ASCII_LOWER)


def _under_path(prefix):
    pattern = "".join(_WILDCARDS.get(character) or re.escape(character) for character in prefix)
    like = re.compile(pattern, re.IGNORECASE | re.ASCII)
    return lambda fact: like.match(fact.path)


def _with_entities(values):
    # The server counts distinct matches, so a value that is listed twice can never be met.
    wanted = set(map(_fold, values))
    return lambda fact: len(wanted.intersection(map(_fold, fact.entities))) == len(values)


def _canonical(tag):
    return tag.lower().replace("-", " ")


def _words(tag):
    return {word.removesuffix("s") for word in re.findall(r"\w+", tag.lower())}


def _is_within(tag, area):
    return f"{_canonical(tag)}/".startswith(f"{_canonical(area)}/")


def _in_domains(values):
    return lambda fact: all(
        any(_is_within(tag, value) or _words(value) <= _words(tag) for tag in fact.domain)
        for value in values
    )


def _in_exact_domains(values):
    return lambda fact: set(map(_canonical, values)) <= set(map(_canonical, fact.domain))


def _applying_to(areas):
    return lambda fact: any(_is_within(area, tag) for area in areas for tag in fact.domain)


def _one_of(field):
    return lambda values: lambda fact: getattr(fact, field) in values


_TESTS = {
    "path": _under_path,
    "entities": _with_entities,
    "domain": _in_domains,
    "applies_to": _applying_to,
    "type": _one_of("type"),
    "kind": _one_of("kind"),
    "origin": _one_of("origin"),
    "ep": _one_of("operation"),
    "exclude_type": lambda values: lambda fact: fact.type not in values,
    "min_confidence": lambda least: lambda fact: fact.confidence >= least,
    "text": lambda text: lambda fact: _words(text) <= _words(f"{fact.title} {fact.body}"),
}
