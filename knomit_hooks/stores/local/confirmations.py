"""The folder of confirmations, which renew facts' anchors without touching the facts' files.

Each confirmation is a new file that takes the place of the fact's earlier ones, so git can merge
any two branches. After a merge a fact can have several, and the one that fits the code counts.

A file is named PATH-TITLE-ID.json. The first two are hashes, so that a fact finds its own from the
listing alone: by its path or, once it has been moved, by its title.
"""

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

from knomit_hooks.base import files, limits
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.hashing import hex_digest
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.refs import parse_ref
from knomit_hooks.facts.renewal import RenewalRecord, parse_record, render_record
from knomit_hooks.project.address import LOCAL_FOLDER
from knomit_hooks.project.root import find_checkout
from knomit_hooks.stores.local.scan import CONFIRMED, LINK, has_settled, stamp_at

_NAME = re.compile(r"[0-9a-f]{8}-[0-9a-f]{8}-[0-9a-f]{8}\.json")
_PATH_KEY, _TITLE_KEY = itemgetter(slice(0, 8)), itemgetter(slice(9, 17))


class Watched(NamedTuple):
    """A file on which the choice of a confirmation rests. With a `problem`, it is a bad one."""

    file: str
    stamp: int | None
    problem: str = ""


class Confirmed(NamedTuple):
    """A fact as its file has it, the `names` of its confirmations, and the one that counts."""

    filed: Fact
    names: Sequence[str] = ()
    record: RenewalRecord | None = None
    watched: Sequence[Watched] = ()

    @property
    def fact(self) -> Fact:
        """The fact as everyone is to see it."""
        return self.record.applied_to(self.filed) if self.record else self.filed


class _Listing:
    """The names in the folder at one moment, in the order of each of their keys."""

    def __init__(self, place: str) -> None:
        self.stamp = stamp_at(place)
        self.is_settled = has_settled(place)
        try:
            self.names = [] if os.path.islink(place) else sorted(os.listdir(place))
        except OSError:
            self.names = []
        self._by_title = sorted(self.names, key=_TITLE_KEY)

    def about(self, fact: Fact) -> set[str]:
        """Pick the names that have the key of the fact's path, or of its title."""
        found: set[str] = set()
        for names, key_of, key in (
            (self.names, _PATH_KEY, _key(fact.path)),
            (self._by_title, _TITLE_KEY, _key(fact.title)),
        ):
            first = bisect_left(names, key, key=key_of)
            found.update(names[first : bisect_right(names, key, first, key=key_of)])
        return found


class ConfirmationFolder:
    """The confirmations of the store in `home`."""

    def __init__(self, home: str) -> None:
        self._home = home
        self._top = os.path.join(home, LOCAL_FOLDER)
        self.place = os.path.join(self._top, CONFIRMED)
        self._kept: _Listing | None = None

    def names(self) -> set[str]:
        """List the confirmations' files afresh."""
        return set(self._listing(afresh=True).names)

    def of(self, fact: Fact) -> Confirmed:
        """Find the confirmations of `fact`, which is as its file has it."""
        if not (names := self._listing().about(fact)):
            return Confirmed(fact)
        records, watched = {}, []
        for name in sorted(filter(_NAME.fullmatch, names)):
            file = os.path.join(self.place, name)
            try:
                record = _read(file)
            except (KnomitError, ValueError) as error:
                watched.append(Watched(file, stamp_at(file), str(error).replace(file, "it")))
                continue
            if record and (record.fact == fact.path or self._has_moved(record, fact)):
                records[name] = record
        in_force = [record for record in records.values() if record.bears_on(fact)]
        if len(in_force) > 1:
            watched += self._sort_by_fit(in_force, fact)
        return Confirmed(fact, list(records), next(iter(in_force), None), watched)

    def add(self, record: RenewalRecord, title: str, staging: str) -> None:
        """Write a new confirmation, by way of the folder `staging`."""
        id = os.urandom(4).hex()
        name = f"{_key(record.fact)}-{_key(title)}-{id}.json"
        files.create(os.path.join(staging, name), render_record(record, id))
        os.makedirs(self.place, exist_ok=True)
        files.replace(os.path.join(staging, name), os.path.join(self.place, name))
        self._kept = None

    def remove(self, names: Iterable[str]) -> None:
        """Delete confirmations."""
        for name in names:
            files.remove_if_present(os.path.join(self.place, name))

    def _listing(self, *, afresh: bool = False) -> _Listing:
        """Return the folder's listing, which is kept until the folder changes."""
        kept = self._kept
        # A change within the same tick of the clock leaves the stamp as it was.
        is_trusted = kept and (kept.is_settled or not (afresh or has_settled(self.place)))
        if not (kept and is_trusted and kept.stamp == stamp_at(self.place)):
            kept = self._kept = _Listing(self.place)
        return kept

    def _has_moved(self, record: RenewalRecord, fact: Fact) -> bool:
        """Say whether `fact`, which has the title of the confirmed one, is it at a new path."""
        is_gone = not os.path.lexists(os.path.join(self._top, record.fact))
        return is_gone and record.renewal.fits(fact)

    def _sort_by_fit(self, records: list[RenewalRecord], fact: Fact) -> list[Watched]:
        """Put the confirmation that the code departs least from first, and list that code."""
        from knomit_hooks.anchors.digests import is_in_working_tree

        checkout = find_checkout(self._home)
        top = checkout.top if checkout else self._home
        cited = (parse_ref(ref) for record in records for ref in record.applied_to(fact).refs)
        places = {os.path.join(top, ref.path) for ref in cited if ref}
        watched = [Watched(file, stamp_at(file)) for file in places]

        def departures(record: RenewalRecord) -> int:
            confirmed = record.applied_to(fact)
            anchors = filter(parse_ref, confirmed.refs)
            return sum(
                not is_in_working_tree(top, a, confirmed.digests.get(a, "")) for a in anchors
            )

        records.sort(key=departures)
        return watched


def facts_concerned(names: Iterable[str], titles: Mapping[str, str]) -> set[str]:
    """Pick the facts that the files `names` may be about. `titles` maps each path to its title."""
    keys = {key_of(name) for name in names for key_of in (_PATH_KEY, _TITLE_KEY)}
    return {path for path, title in titles.items() if _key(path) in keys or _key(title) in keys}


def _key(words: str) -> str:
    return hex_digest(words.encode("utf-8", "replace"), 4)


def _read(file: str) -> RenewalRecord | None:
    if os.path.islink(file):
        raise ValueError(LINK)
    data = files.read_bytes(file, limits.FACT_BYTES)
    return None if data is None else parse_record(data)
