from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from handraise.models.local.embedder import DIMENSIONS
from handraise.models.local.index import Index

VECTORS = np.random.default_rng(0).standard_normal((300, DIMENSIONS), dtype=np.float32)
VECTORS /= np.linalg.norm(VECTORS, axis=1, keepdims=True)


def filled(ids, vectors):
    index = Index()
    index.add(ids, vectors)
    return index


def nearest_ids(index, vector, count, **options):
    return [id for id, _ in index.nearest(vector, count, **options)]


def test_lookup_agrees_with_sorting_everything_as_the_index_grows():
    index = Index()
    for start, end in [(0, 1), (1, 3), (3, 3), (3, 200), (200, 299)]:
        index.add(range(1000 + start, 1000 + end), VECTORS[start:end])
        cosines = VECTORS[:end] @ VECTORS[-1]
        best = np.argsort(-cosines)[:8]

        assert index.nearest(VECTORS[-1], 8) == [(1000 + row, pytest.approx(cosines[row], abs=1e-6)) for row in best]
        assert set(index.neighbourhoods(VECTORS[-1:], 8)[0][0]) == set(best)


def test_of_equal_examples_the_latest_comes_first():
    axes = np.eye(DIMENSIONS, dtype=np.float32)

    assert nearest_ids(filled([7, 8, 9, 10], axes[[0, 0, 0, 1]]), axes[0], 2) == [9, 8]


def test_a_mask_leaves_out_its_rows_and_those_added_after_it():
    index = filled([1, 2, 3], VECTORS[:3])
    allowed = np.isin(index.ids, [2, 3])
    index.add([4], VECTORS[:1])

    assert sorted(nearest_ids(index, VECTORS[0], 8, allowed=allowed)) == [2, 3]


def test_there_may_be_nothing_to_find():
    index = filled([1], VECTORS[:1])

    assert Index().nearest(VECTORS[0], 8) == []
    assert index.nearest(VECTORS[0], 0) == []
    assert index.nearest(VECTORS[0], 8, allowed=np.array([False])) == []


def test_each_id_keeps_its_vector_when_threads_add_and_look_at_once():
    index = Index()

    def add_and_find(row):
        index.add([row], VECTORS[row : row + 1])
        return nearest_ids(index, VECTORS[row], 1)[0]

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(add_and_find, range(300))) == list(range(300))


def test_ids_and_vectors_must_pair_up():
    with pytest.raises(ValueError, match="2 ids came with 1 vectors"):
        filled([1, 2], VECTORS[:1])
