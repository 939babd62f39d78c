"""Finding facts in the catalog by filters. `ranking` finds them by text."""

from collections.abc import Iterator, Sequence

from knomit_hooks.facts.refs import plain_path
from knomit_hooks.stores.api import Hit, Query
from knomit_hooks.stores.local.catalog import DOMAIN, ENTITY, Catalog, domain_key, entity_key

_TAGGED = "files.id IN (SELECT id FROM tags WHERE kind = ? AND ({}))"

# SQL on the table `files`, and the values that go in it.
Condition = tuple[str, Sequence[object]]


def find(catalog: Catalog, query: Query, limit: int | None = None) -> list[Hit]:
    """List the facts that pass the query's filters, the surest or the newest first."""
    where, values = filters_of(query) or ("1", ())
    newest = "date DESC, path"
    order = newest if query.sort == "recent" else f"confidence DESC, {newest}"
    sql = f"SELECT path FROM files WHERE problem IS NULL AND {where} ORDER BY {order} LIMIT ?"
    return [Hit(path, 100) for (path,) in catalog.rows(sql, *values, limit or -1)]


def filters_of(query: Query) -> Condition | None:
    """Join all that the query asks besides its text, if it does."""
    if not (conditions := list(_conditions(query))):
        return None
    values = [value for _, some in conditions for value in some]
    return " AND ".join(sql for sql, _ in conditions), values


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
