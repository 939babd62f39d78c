"""Finding facts in the catalog, by their words and by filters."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.refs import plain_path
from knomit_hooks.stores.api import Hit, Query
from knomit_hooks.stores.local.catalog import (
    DOMAIN,
    ENTITY,
    NO_SEARCH,
    Catalog,
    domain_key,
    entity_key,
)

# BM25, weighing a term by where it is: the title, the tags, the body, or among the near terms.
_RANK = "bm25(words, 3.0, 2.0, 1.0, 0.3)"
_MOST_TERMS = 100
# BM25 counts a repeated term again. So `IT` in a body outweighs a mere `it` in a title.
_NAME_REPEATS = 3
_RARE_TERMS = 8
_COMMON = 500
_COUNT = "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)"
_TAGGED = "files.id IN (SELECT id FROM tags WHERE kind = ? AND ({}))"

Condition = tuple[str, Sequence[object]]


def find(catalog: Catalog, query: Query, limit: int | None = None) -> list[Hit]:
    """List the facts that match, the best first: by text if there is one, else by confidence."""
    conditions = list(_conditions(query))
    where = " AND ".join(sql for sql, _ in conditions) or "1"
    values = [value for _, some in conditions for value in some]
    newest = "date DESC, path"
    if not query.text.strip():
        order = newest if query.sort == "recent" else f"confidence DESC, {newest}"
        sql = f"SELECT path FROM files WHERE problem IS NULL AND {where} ORDER BY {order} LIMIT ?"
        return [Hit(path, 100) for (path,) in catalog.rows(sql, *values, limit or -1)]
    if not catalog.can_search:
        raise KnomitError("no_text_search", NO_SEARCH)
    if not (match := _any_term(query.text)):
        return []
    # Most matches do not make the cut, so they are joined to `files` only for a filter.
    source = "words CROSS JOIN files ON files.id = words.rowid" if conditions else "words"
    order = newest if query.sort == "recent" else f"weight, {newest}"
    rows = catalog.rows(
        f"SELECT path, weight FROM (SELECT words.rowid AS id, {_RANK} AS weight FROM {source}"
        f" WHERE words MATCH ? AND {where} ORDER BY weight LIMIT ?)"
        f" JOIN files USING (id) ORDER BY {order}",
        *(match, *values, limit or -1),
    )
    best = min((weight for _, weight in rows), default=0) or 1
    return [Hit(path, round(100 * weight / best, 1)) for path, weight in rows]


def sharing_rare_terms(catalog: Catalog, terms: Iterable[str], limit: int) -> list[str]:
    """List the facts that best match the rarest of `terms`. The common ones would be slow."""
    if not catalog.can_search:
        return []
    counts = (
        (catalog.rows(_COUNT, _quoted([term]), _COMMON)[0][0], term)
        for term in itertools.islice(terms, _MOST_TERMS)
    )
    # A term that only one fact has is taken for the asking fact's own.
    rarest = [term for count, term in sorted(counts) if count > 1][:_RARE_TERMS]
    best = f"SELECT rowid AS id FROM words WHERE words MATCH ? ORDER BY {_RANK} LIMIT ?"
    sql = f"SELECT path FROM ({best}) JOIN files USING (id)"
    return [path for (path,) in catalog.rows(sql, _quoted(rarest), limit)] if rarest else []


def _any_term(text: str) -> str:
    from knomit_hooks.stores.local.terms import is_name, telling_terms

    exact, near = telling_terms(text)
    terms = list(dict.fromkeys(exact[:_MOST_TERMS] + near[:_MOST_TERMS]))
    return _quoted(terms + list(filter(is_name, terms)) * _NAME_REPEATS)


def _quoted(terms: Iterable[str]) -> str:
    """Write an FTS5 query for any of `terms`. None holds a quote, so none is taken for syntax."""
    return " OR ".join(f'"{term}"' for term in terms)


def _conditions(query: Query) -> Iterator[Condition]:
    for entity in query.entities:
        spellings = [entity_key(entity), entity_key(plain_path(entity))]
        yield _TAGGED.format(_among("name", spellings)), (ENTITY, *spellings)
    for area in map(domain_key, query.domain):
        # "0" is the character after "/", so this range holds all that is below the area.
        below = (area, area) if query.domain_exact else (f"{area}/", f"{area}0")
        yield _TAGGED.format("name = ? OR name >= ? AND name < ?"), (DOMAIN, area, *below)
    if query.applies_to:
        levels = [domain_key(area).split("/") for area in query.applies_to]
        above = ["/".join(names[: end + 1]) for names in levels for end in range(len(names))]
        yield _TAGGED.format(_among("name", above)), (DOMAIN, *above)
    if query.path:
        yield "lower(substr(path, 1, ?)) = lower(?)", (len(query.path), query.path)
    for column, choices in (("type", query.type), ("origin", query.origin)):
        if choices:
            yield _among(column, choices), choices
    if query.min_confidence:
        yield "confidence >= ?", (query.min_confidence,)


def _among(column: str, choices: Sequence[str]) -> str:
    return f"{column} IN ({', '.join('?' * len(choices))})"
