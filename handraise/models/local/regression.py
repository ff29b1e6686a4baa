"""Kernel ridge regression from vectors to options. It has one exact solution, so every worker finds the same one."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from handraise.models.local.embedder import Vectors

MAX_ROWS = 4096
"""The cost of a fit grows with the cube of its rows, and is about a second at this many."""
_RIDGE = 0.1


class Regression:
    def __init__(self, vectors: Vectors, options: NDArray[np.int64], option_count: int) -> None:
        rows = _latest_of_each(options, MAX_ROWS)
        self._vectors = vectors[rows]
        targets = np.zeros((len(rows), option_count), dtype=np.float32)
        targets[np.arange(len(rows)), options[rows]] = 1
        among = self._kernel(self._vectors)
        among[np.diag_indices(len(rows))] += _RIDGE
        # The transpose is the same matrix, in the order that LAPACK can work on in place.
        factor = cho_factor(among.T, overwrite_a=True, check_finite=False)
        self._weights = cho_solve(factor, targets, check_finite=False)

    def predict(self, queries: Vectors) -> NDArray[np.float64]:
        """A row per query: near 1 for the option that it belongs to, and near 0 for the others."""
        return np.asarray(self._kernel(queries) @ self._weights, dtype=np.float64)

    def _kernel(self, queries: Vectors) -> Vectors:
        kernel: Vectors = queries @ self._vectors.T
        kernel -= 1
        np.exp(kernel, out=kernel)
        return kernel


def _latest_of_each(options: NDArray[np.int64], count: int) -> NDArray[np.intp]:
    """Up to `count` rows, taken from each option in turn and latest first, so that no rare option is crowded out."""
    latest_first = options[::-1]
    by_option = np.argsort(latest_first, kind="stable")
    grouped = latest_first[by_option]
    turn = np.arange(len(options)) - np.searchsorted(grouped, grouped)
    return np.sort(len(options) - 1 - by_option[np.argsort(turn, kind="stable")[:count]])
