"""What confirming a fact does to it, and the file in which the local store records that."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from knomit_hooks.base import text
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.refs import SCHEME, files_named

FORMAT = 1

# git takes a deleted file and a new one for a rename if half of their bytes are alike, and two
# branches that "rename" one file conflict. Padding of this share keeps any two well below half.
_PADDING = 1.5


class Renewal(NamedTuple):
    """`replaced` maps refs and entities to their new text. `added` are anchors of named files."""

    replaced: Mapping[str, str]
    added: Sequence[str] = ()

    def applied_to(self, fact: Fact) -> Fact:
        """Return `fact` renewed. What it has come to say otherwise in the meantime stands."""
        refs = [self.replaced.get(ref, ref) for ref in fact.refs]
        cited = {_file_of(ref) for ref in refs if ref.startswith(SCHEME)}
        refs += [ref for ref in self.added if _file_of(ref) not in cited]
        entities = [self.replaced.get(entity, entity) for entity in fact.entities]
        return fact.replace(refs=list(dict.fromkeys(refs)), entities=list(dict.fromkeys(entities)))

    def followed_by(self, later: "Renewal", fact: Fact) -> "Renewal":
        """Return the one renewal that does to `fact` what this one and then `later` do."""
        between = {old: self.replaced.get(old, old) for old in fact.refs + fact.entities}
        ends = {old: later.replaced.get(new, new) for old, new in between.items()}
        in_force = self.applied_to(fact).refs
        added = [later.replaced.get(ref, ref) for ref in self.added if ref in in_force]
        return Renewal(
            {old: new for old, new in ends.items() if old != new}, [*added, *later.added]
        )

    def fits(self, fact: Fact) -> bool:
        """Say whether `fact` has everything that this renews."""
        named = {_file_of(entity) for entity in self.applied_to(fact).entities}
        has_files = named.issuperset(map(_file_of, self.added))
        return has_files and self.replaced.keys() <= {*fact.refs, *fact.entities}


class RenewalRecord(NamedTuple):
    """One confirmation of the fact that was at `fact`, with the digests of its new anchors."""

    fact: str
    renewal: Renewal
    digests: Mapping[str, str]

    def applied_to(self, fact: Fact) -> Fact:
        """Return `fact` as it was confirmed."""
        renewed = self.renewal.applied_to(fact)
        known = {**fact.digests, **self.digests}
        return renewed.replace(digests={ref: known[ref] for ref in renewed.refs if ref in known})

    def bears_on(self, fact: Fact) -> bool:
        """Say whether anything is left to renew. Anchors that were rewritten since are newer."""
        return self.renewal.fits(fact) or self.renewal.applied_to(fact) != fact


def render_record(record: RenewalRecord, id: str) -> bytes:
    """Write a confirmation's file, which `id` makes unlike every other."""
    fields = {
        "format": FORMAT,
        "fact": record.fact,
        "replaced": record.renewal.replaced,
        "added": record.renewal.added,
        "digests": record.digests,
    }
    size = len(json.dumps(fields, indent=2))
    padding = " ".join([id] * math.ceil(_PADDING * size / (len(id) + 1)))
    return f"{json.dumps(fields | {'padding': padding}, indent=2)}\n".encode()


def parse_record(data: bytes) -> RenewalRecord:
    """Read a confirmation's file. Raise ValueError, with the cause, if it is not one."""
    try:
        fields = json.loads(text.decode(data))
    except (ValueError, RecursionError):
        fields = None
    match fields:
        case {"format": int(format)} if format > FORMAT:
            raise ValueError("a later release wrote it; upgrade knomit-claude")
        case {
            "format": 1,
            "fact": str(fact),
            "replaced": dict(replaced),
            "added": list(added),
            "digests": dict(digests),
        } if all(map(_is_text, [fact, *replaced.values(), *added, *digests, *digests.values()])):
            return RenewalRecord(fact, Renewal(replaced, added), digests)
    raise ValueError("it is damaged; delete it, and confirm the fact again")


def _is_text(value: object) -> bool:
    return isinstance(value, str) and not any(c < " " or "\ud800" <= c <= "\udfff" for c in value)


def _file_of(written: str) -> str:
    return next((path for path, _ in files_named(written)), "")
