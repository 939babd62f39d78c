"""Remove secrets from text. Nothing from a transcript is clipped, stored or shown before that.

A value is a secret if its form gives it away, if its surroundings call it one, or if it is random.
Each pattern is compiled only when its telltale is in the text, and every repetition that could
be retried is bounded or possessive, so the time is linear.
"""

import re
from functools import cache

from knomit_hooks.base import credentials, text
from knomit_hooks.signals import secret_labels

REDACTED = "[redacted]"

_MOST_EXAMINED = 16_000
_NOT_SPACE = "".join(map(chr, range(0x21, 0x7F)))
_SHORTEST_RANDOM = 20
# Ordinary names start with these too, so a token must have its full form.
_ORDINARY_PREFIXES = ("npm_", "hf_", "SG.", "ASIA", "pypi-")
_GIT_ID_LENGTHS = (40, 64)
_GIT_WORDS = ("commit", "sha", "rev", "git ", "hash", "blob", "cherry", "reset", "checkout")

# What group 1 matches is kept, and the rest of the match goes.
_FORMS = (
    (
        ("private key",),
        r"(?s)()-{0,5}BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY"
        r".*?(?:END [A-Z0-9 ]{0,30}KEY[A-Z ]{0,6}-*|\Z)",
    ),
    (("://",), r"(://[^\s:/]{0,128}+:)(?!\d{1,5}[/?])\S{1,512}(?=@)"),
    (("hooks.slack", "/webhooks/"), r"(hooks\.slack\.com/services/|/api/webhooks/(?=\d))\S++"),
    (("eyj",), r"()(?<![\w-])eyJ[\w-]{8,}+\.[\w.-]++"),
)


def redact(content: str) -> str:
    """Return `content` without its secrets. Only the start of a very long text is returned."""
    if len(content) > _MOST_EXAMINED:
        # Half a secret would not be recognised, so the cut takes the whole of the last word.
        content = content[:_MOST_EXAMINED].rstrip(_NOT_SPACE) + "…"
    # A hidden character could split a secret that is joined up again when it is shown.
    content = text.inert(content)
    present = _telltales_in(content.lower())
    content = _with_rules(content, _FORMS, present)
    content = _with_rules(_without_vendor_tokens(content), secret_labels.RULES, present)
    if max(map(len, content.split()), default=0) >= _SHORTEST_RANDOM:
        content = re.sub(r"[A-Za-z0-9+/_-]{20,}+=*", _unless_random, content)
    return content


def excerpt(content: str, limit: int) -> str:
    """Return the start of `content` as one safe line."""
    return text.one_line(redact(content), limit)


def both_ends(content: str, limit: int) -> str:
    """Return one safe line that leaves out the middle: a reply opens on a claim, ends on a plan."""
    line = text.one_line(redact(content))
    if len(line) <= limit:
        return line
    half = limit // 2 - 2
    return f"{line[:half].rstrip()} … {line[-half:].lstrip()}"


def _telltales_in(lowered: str) -> set[str]:
    groups = _telltales_by_start()
    starts = filter(lowered.__contains__, groups)
    return {telltale for start in starts for telltale in groups[start] if telltale in lowered}


@cache
def _telltales_by_start() -> dict[str, set[str]]:
    """Group every rule's telltales by their first letters, so that one search rules out many."""
    groups: dict[str, set[str]] = {}
    for telltales, _ in (*_FORMS, *secret_labels.RULES):
        for telltale in telltales:
            groups.setdefault(telltale[:4], set()).add(telltale)
    return groups


def _with_rules(
    content: str, rules: tuple[tuple[tuple[str, ...], str], ...], present: set[str]
) -> str:
    for telltales, pattern in rules:
        if not present.isdisjoint(telltales):
            content = re.sub(pattern, rf"\1{REDACTED}", content)
    return content


def _without_vendor_tokens(content: str) -> str:
    """Redact each token that has a vendor's prefix, even if it has been cut short."""
    for _, prefixes, full_tail in credentials.TOKEN_FORMS:
        for prefix in filter(content.__contains__, prefixes):
            tail = full_tail if prefix.startswith(_ORDINARY_PREFIXES) else r"[\w-]{8}"
            # "sk-" also ends "task-".
            start = r"(?<![A-Za-z0-9])" if len(prefix) < 4 else ""
            token = rf"(?a){start}{re.escape(prefix)}(?:{tail})(?:\.?[\w-])*+"
            content = re.sub(token, REDACTED, content)
    return content


def _unless_random(match: re.Match[str]) -> str:
    run = match[0]
    pieces = re.split("[+/_-]", run)
    if digests := [piece for piece in pieces if _is_public_digest(piece, match)]:
        pieces = [piece for piece in pieces if piece not in digests]
        run = "/".join(pieces)
    longest = max(pieces, key=len, default="")
    # No piece of a UUID is longer than 12.
    is_random = len(longest) > 12 and _is_choppy(run)
    if is_random or (len(longest) >= _SHORTEST_RANDOM and _is_choppy(longest)):
        return REDACTED
    return match[0]


def _is_public_digest(piece: str, run: re.Match[str]) -> bool:
    """Say whether `piece` of a run is a commit id, or a hexadecimal part of a URL or a path."""
    if not re.fullmatch("[0-9a-f]{7,}+|[0-9A-F]{7,}+", piece):
        return False
    before = run.string[max(0, run.start() - 300) : run.start()]
    word = re.split(r"\s", before)[-1] + run[0]
    has_extension = re.match(r"\.[A-Za-z]\w{0,7}\b", run.string[run.end() : run.end() + 10])
    if "/" in word or "\\" in word or has_extension:
        return True
    is_named = any(name in before[-24:].lower() for name in _GIT_WORDS)
    return is_named or (piece == run[0] and len(piece) in _GIT_ID_LENGTHS)


def _is_choppy(run: str) -> bool:
    """Say whether `run` changes case or turns to digits all the time, as no name or path does."""
    stretches = len(re.findall("[A-Z]?[a-z]+|[A-Z]+|[0-9]+", run))
    has_digit = any(map(str.isdigit, run))
    words = re.findall("[A-Z][a-z]{3,}+|[a-z]{4,}+", run)
    spelt = sum(
        len(word) for word in words if not re.search("(?i)[^aeiouy]{4}|[jqxz].*[jqxz]", word)
    )
    return stretches >= len(run) * (0.3 if has_digit else 0.42) and spelt < len(run) * 0.47
