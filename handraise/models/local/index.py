"""Exact nearest-neighbour lookup among examples."""

import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from handraise.models.local.embedder import DIMENSIONS, Vectors


class Index:
    """Unit vectors with their ids, in the order they were added. Lookups may run while another thread adds."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._ids = np.empty(0, dtype=np.int64)
        self._vectors: Vectors = np.empty((0, DIMENSIONS), dtype=np.float32)
        self._size = 0

    def __len__(self) -> int:
        return self._size

    @property
    def ids(self) -> NDArray[np.int64]:
        """The id of each row. `np.isin(index.ids, wanted)` makes a mask for `nearest`."""
        with self._lock:
            return self._ids[: self._size]

    @property
    def vectors(self) -> Vectors:
        """The vector of each row: a view, not a copy."""
        with self._lock:
            return self._vectors[: self._size]

    def add(self, ids: Sequence[int], vectors: Vectors) -> None:
        if len(ids) != len(vectors):
            raise ValueError(f"{len(ids)} ids came with {len(vectors)} vectors.")
        if not len(ids):
            return
        with self._lock:
            start, end = self._size, self._size + len(ids)
            if end > len(self._ids):
                spare = max(end, 2 * start) - start
                self._ids = np.pad(self._ids[:start], (0, spare))
                self._vectors = np.pad(self._vectors[:start], ((0, spare), (0, 0)))
            self._ids[start:end], self._vectors[start:end] = ids, vectors
            self._size = end

    def nearest(
        self, vector: Vectors, count: int, *, allowed: NDArray[np.bool_] | None = None
    ) -> list[tuple[int, float]]:
        """Up to `count` pairs of id and cosine, nearest first, and of equals the latest first.

        `allowed` masks the rows. Rows added after the mask was made are left out.
        """
        with self._lock:
            size = self._size if allowed is None else min(self._size, len(allowed))
            ids, vectors = self._ids[:size], self._vectors[:size]
        rows = np.arange(size) if allowed is None else np.flatnonzero(allowed[:size])
        count = min(count, len(rows))
        if count <= 0:
            return []
        cosines = (vectors @ np.asarray(vector, dtype=np.float32))[rows]
        near = np.flatnonzero(cosines >= np.partition(cosines, -count)[-count])
        best = near[np.argsort(cosines[near], kind="stable")[::-1][:count]]
        return list(zip(ids[rows[best]].tolist(), cosines[best].tolist(), strict=True))

    def neighbourhoods(self, queries: Vectors, count: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """For many queries at once: the rows of the `count` nearest to each, in no order, and their cosines."""
        cosines = queries @ self.vectors.T
        count = min(count, cosines.shape[1])
        rows = np.argpartition(cosines, -count, axis=1)[:, -count:]
        return rows, np.take_along_axis(cosines, rows, axis=1).astype(np.float64)
