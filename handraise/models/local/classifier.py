"""The `local` model: which option a query belongs to, and how sure that is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from handraise.models.local.embedder import DIMENSIONS, Vectors, embedder, partly_read


@dataclass(frozen=True)
class Classifier:
    options: tuple[str, ...]
    _known: Vectors
    _labels: NDArray[np.intp]
    _rejected: Vectors
    _rejected_labels: NDArray[np.intp]

    @classmethod
    def fit(
        cls,
        options: Sequence[str],
        vectors: Vectors,
        choices: Sequence[str],
        *,
        rejected_vectors: Vectors | None = None,
        rejected_choices: Sequence[str] = (),
    ) -> Self:
        number = {option: i for i, option in enumerate(options)}
        names = embedder().embed([re.sub(r"[\W_]+", " ", option) for option in options])
        known = np.vstack([names, np.reshape(vectors, (-1, DIMENSIONS))]).astype(np.float32)
        labels = np.array([number[choice] for choice in [*options, *choices]])
        rejected = np.reshape([] if rejected_vectors is None else rejected_vectors, (-1, DIMENSIONS))
        against = np.array([number[choice] for choice in rejected_choices], dtype=np.intp)
        return cls(tuple(options), known, labels, rejected.astype(np.float32), against)

    def scores(self, vectors: Vectors) -> NDArray[np.float64]:
        shares = np.zeros((len(vectors), len(self.options)))
        for row, vector in enumerate(vectors):
            votes = np.bincount(self._labels, np.exp(self._known @ vector / 0.05, dtype=np.float64))
            against = np.bincount(self._rejected_labels, np.exp(self._rejected @ vector / 0.05), len(votes))
            shares[row] = votes / (votes.sum() + 4 * against + np.exp(0.25 / 0.05))
        shares[partly_read(vectors)] *= 1e-3
        return shares
