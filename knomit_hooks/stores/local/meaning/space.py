"""Vectors side by side, and which of them are near one another."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

_DIMENSIONS = 384
# Facts are compared only within a cell of this size, of which each is in several.
_CELL = 512
_PARTITIONS = 6


class Space:
    """The vectors of facts, by their ids in the catalog."""

    def __init__(self, vectors: Mapping[int, bytes]) -> None:
        self._rows = {id: row for row, id in enumerate(vectors)}
        self._ids = np.fromiter(vectors, np.int64, len(vectors))
        self._matrix = np.frombuffer(b"".join(vectors.values()), "<f4").reshape(-1, _DIMENSIONS)

    def cosines(
        self, vector: bytes, ids: Collection[int], nearest: int, among: Collection[int] | None
    ) -> dict[int, float]:
        """Give the cosine of `vector` with each of `ids` that has one, and with the `nearest`."""
        cosines = self._matrix @ np.frombuffer(vector, "<f4")
        rows = np.arange(len(cosines)) if among is None else self._rows_of(among)
        if nearest < len(rows):
            rows = rows[np.argpartition(-cosines[rows], nearest)[:nearest]]
        rows = np.concatenate([rows, self._rows_of(ids)])
        return dict(zip(self._ids[rows].tolist(), cosines[rows].tolist(), strict=True))

    def between(self, first: int, second: int) -> float | None:
        """Return the cosine of two facts, or None unless both have a vector."""
        if first not in self._rows or second not in self._rows:
            return None
        return float(self._matrix[self._rows[first]].dot(self._matrix[self._rows[second]]))

    def neighbours(self, ids: Collection[int], least: float) -> Iterator[tuple[int, int]]:
        """Pair facts with their nearest among `ids`, where the cosine is at `least` so high.

        Comparing all with all would take quadratic time. So past one cell, a few pairs are missed.
        """
        rows, random = self._rows_of(ids), np.random.default_rng(0)
        for _ in range(_PARTITIONS if len(rows) > _CELL else min(len(rows), 1)):
            for cell in self._cells(rows, random):
                cosines = self._matrix[cell] @ self._matrix[cell].T
                np.fill_diagonal(cosines, -1)
                is_near = cosines.max(axis=1) >= least
                pairs = self._ids[cell[is_near]], self._ids[cell[cosines.argmax(axis=1)[is_near]]]
                yield from zip(pairs[0].tolist(), pairs[1].tolist(), strict=True)

    def _cells(
        self, rows: NDArray[np.intp], random: np.random.Generator
    ) -> Iterator[NDArray[np.intp]]:
        """Halve `rows` again and again, along the line between two of them."""
        if len(rows) <= _CELL:
            yield rows
            return
        first, second = self._matrix[random.choice(rows, 2, replace=False)]
        for half in np.array_split(rows[np.argsort(self._matrix[rows] @ (first - second))], 2):
            yield from self._cells(half, random)

    def _rows_of(self, ids: Collection[int]) -> NDArray[np.intp]:
        return np.array([self._rows[id] for id in ids if id in self._rows], np.intp)
