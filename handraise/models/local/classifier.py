"""The `local` model: which option a query belongs to, and how sure that is.

The vote has two parts. The nearest examples vote by nearness, so that one correction counts at once. A regression
over the examples votes by what sets the options apart. Unfamiliarity and near rejections then take from the shares.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from handraise.models.local.background import background
from handraise.models.local.embedder import DIMENSIONS, Vectors, embedder, partly_read
from handraise.models.local.index import Index
from handraise.models.local.regression import Regression

Shares = NDArray[np.float64]

_NEIGHBOURS = 32
_BATCH = 128
_TEMPERATURE = 1 / 30  # A neighbour's vote weighs exp(cosine / this).
_NEIGHBOURS_SHARE = 1 / 3
_SHARPNESS = 12  # An option's regression vote weighs exp(prediction * this).
_SOFTNESS = 0.04  # How many points of cosine a limit is blurred over.
_PARAPHRASE = 0.55  # Above this cosine, two texts are about the same thing.
_SURELY_KNOWN = 0.75
_REJECTION_VOTES = 4
_UNREAD = 1e-3

_WORD_BREAK = re.compile(r"[_-]+|(?<=[a-z])(?=[A-Z][a-z])")


@dataclass(frozen=True, eq=False)
class Classifier:
    """Immutable, and so thread-safe."""

    options: tuple[str, ...]
    # In both, a row's id is the number of its option.
    _known: Index  # The option names, then the examples.
    _rejected: Index
    _regression: Regression
    _one_sided: bool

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
        """Learn from the option names and the examples, oldest first. A choice that is no option is left out."""
        if not len(options):
            raise ValueError("A classifier needs options.")
        known, rejected = Index(), Index()
        known.add(range(len(options)), _names(tuple(options)))
        _add_choices(known, options, vectors, choices)
        _add_choices(rejected, options, rejected_vectors, rejected_choices)
        taught = np.unique(known.ids[len(options) :])
        regression = Regression(known.vectors, known.ids, len(options))
        return cls(tuple(options), known, rejected, regression, _one_sided=len(taught) == 1)

    def scores(self, vectors: Vectors) -> Shares:
        """Each option's share of the vote, a row per query. What is missing from 1 went to "none of these"."""
        queries = np.asarray(vectors, dtype=np.float32).reshape(-1, DIMENSIONS)
        shares = np.empty((len(queries), len(self.options)))
        for start in range(0, len(queries), _BATCH):
            shares[start : start + _BATCH] = self._score(queries[start : start + _BATCH])
        shares[partly_read(queries)] *= _UNREAD
        return shares

    def _score(self, queries: Vectors) -> Shares:
        rows, cosines = self._known.neighbourhoods(queries, _NEIGHBOURS)
        votes = self._tally(self._known.ids[rows], np.exp(cosines / _TEMPERATURE))
        shares: Shares = _NEIGHBOURS_SHARE * votes / votes.sum(axis=1, keepdims=True)
        shares += (1 - _NEIGHBOURS_SHARE) * softmax(_SHARPNESS * self._regression.predict(queries), axis=1)
        shares *= self._familiarity(queries, cosines, is_name=rows < len(self.options))
        if len(self._rejected):
            shares *= 1 - self._objection(queries, votes)
        return np.clip(shares, 0, 1)

    def _familiarity(self, queries: Vectors, cosines: Shares, is_name: NDArray[np.bool_]) -> Shares:
        """From 0 to 1: whether anything known is nearer to the query than it would be by chance."""
        # The best of n unrelated texts comes nearer as n grows, like the largest of n normal draws.
        chance = 0.2 + 0.04 * math.sqrt(2 * math.log(len(self._known)))
        limit = np.clip((queries @ background().T).max(axis=1, keepdims=True), chance, _SURELY_KNOWN)
        if self._one_sided:
            # With examples of one option only, the vote compares nothing: they speak for their paraphrases alone.
            limit = np.where(is_name, limit, np.maximum(limit, _PARAPHRASE))
        familiarity: Shares = expit((cosines - limit).max(axis=1, keepdims=True) / _SOFTNESS)
        return familiarity

    def _objection(self, queries: Vectors, votes: Shares) -> Shares:
        """From 0 to 1 for each option: how far near rejections of it outweigh the votes for it."""
        rows, cosines = self._rejected.neighbourhoods(queries, _NEIGHBOURS)
        voted_against = self._rejected.ids[rows]
        against = self._tally(voted_against, _REJECTION_VOTES * np.exp(cosines / _TEMPERATURE))
        nearness = np.zeros_like(votes)
        cells = np.arange(len(rows))[:, None], voted_against
        np.maximum.at(nearness, cells, expit((cosines - _PARAPHRASE) / _SOFTNESS))
        return nearness * against / (against + votes + 1)

    def _tally(self, voted_for: NDArray[np.int64], weights: Shares) -> Shares:
        totals = np.zeros((len(weights), len(self.options)))
        np.add.at(totals, (np.arange(len(weights))[:, None], voted_for), weights)
        return totals


def _add_choices(index: Index, options: Sequence[str], vectors: Vectors | None, choices: Sequence[str]) -> None:
    rows = np.asarray([] if vectors is None else vectors, dtype=np.float32).reshape(-1, DIMENSIONS)
    if len(rows) != len(choices):
        raise ValueError(f"{len(choices)} choices came with {len(rows)} vectors.")
    number = {option: i for i, option in enumerate(options)}
    kept = [row for row, choice in enumerate(choices) if choice in number]
    index.add([number[choices[row]] for row in kept], rows[kept])


@lru_cache(maxsize=64)
def _names(options: tuple[str, ...]) -> Vectors:
    return embedder().embed([_WORD_BREAK.sub(" ", option) for option in options])
