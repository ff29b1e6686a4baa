"""The examples and lessons that stand in one version, ready for lookup."""

import asyncio
import functools
import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from handraise.core.drafting.options import choice_of
from handraise.core.drafting.prompt import Precedent
from handraise.core.learning.policy import Policy
from handraise.core.text import fold
from handraise.drafting.example_cache import Embeddings, ExampleCache
from handraise.models.local.embedder import Vectors
from handraise.models.local.index import Index
from handraise.store.learning.examples import key_of

if TYPE_CHECKING:
    from handraise.models.local.classifier import Classifier


class ExampleLookup:
    """The config's own examples are numbered from -1 down. Making one blocks."""

    def __init__(self, policy: Policy, cache: ExampleCache, ids: Collection[int], lessons: list[str]) -> None:
        self.lessons = lessons
        self._spec, self._cache = policy.spec, cache
        self._through = policy.examples[-1][1] if policy.examples else 0
        standing = {fact.key: fact for fact in sorted(filter(None, map(cache.facts.get, ids)))}
        seeds = {key_of(seed.query): seed for seed in policy.spec.examples}
        self.query_keys = standing.keys() | seeds.keys()
        self.seeds = {-n: seed for n, (key, seed) in enumerate(seeds.items(), 1) if key not in standing}
        self.good = [*self.seeds, *(fact.id for fact in standing.values() if not fact.rejected)]
        self.rejected = [fact.id for fact in standing.values() if fact.rejected]

        self._lock = asyncio.Lock()
        self._seed_index = Index()
        self._masks: tuple[np.ndarray, np.ndarray] | None = None
        self._classifier: Classifier | None = None

    def holds_at_most(self, count: int) -> bool:
        return len(self.good) <= count and len(self.rejected) <= count

    async def index(self, embeddings: Embeddings) -> tuple[np.ndarray, np.ndarray]:
        """Which rows of the cache's good and rejected examples stand in this version."""
        async with self._lock:
            if self._masks is None:
                cache = self._cache
                await cache.read_vectors(self._through)
                vectors = await embeddings.of([seed.query for seed in self.seeds.values()])
                self._seed_index.add(list(self.seeds), vectors)
                self._masks = np.isin(cache.good.ids, self.good), np.isin(cache.rejected.ids, self.rejected)
            return self._masks

    def nearest(self, vector: Vectors) -> tuple[list[int], list[int]]:
        """The good and the rejected examples for a prompt, nearest first. Call `index` first. Blocks."""
        assert self._masks is not None
        count, cache = self._spec.max_examples, self._cache
        good = cache.good.nearest(vector, count, allowed=self._masks[0]) + self._seed_index.nearest(vector, count)
        rejected = cache.rejected.nearest(vector, count, allowed=self._masks[1])
        return [id for id, _ in sorted(good, key=lambda pair: -pair[1])[:count]], [id for id, _ in rejected]

    async def classifier(self, embeddings: Embeddings) -> "Classifier":
        masks = await self.index(embeddings)
        async with self._lock:
            if self._classifier is None:
                self._classifier = await asyncio.to_thread(self._fit, *masks)
            return self._classifier

    def _fit(self, good_rows: np.ndarray, rejected_rows: np.ndarray) -> "Classifier":
        from handraise.models.local.classifier import Classifier  # SciPy is slow to load, and only `local` needs it.

        options, cache = self._spec.options, self._cache
        choice = functools.cache(lambda answer: choice_of(answer, options) or "")

        def taught(index: Index, rows: np.ndarray) -> tuple[Vectors, list[str]]:
            ids = index.ids[: len(rows)][rows].tolist()
            return index.vectors[: len(rows)][rows], [choice(cache.facts[id].opening) for id in ids]

        vectors, choices = taught(cache.good, good_rows)
        rejected_vectors, rejected_choices = taught(cache.rejected, rejected_rows)
        return Classifier.fit(
            options,
            np.concatenate([self._seed_index.vectors, vectors]),
            [*(choice(seed.answer) for seed in self.seeds.values()), *choices],
            rejected_vectors=rejected_vectors,
            rejected_choices=rejected_choices,
        )


def by_shared_words(query: str, precedents: Sequence[Precedent]) -> list[Precedent]:
    """Nearest first, as far as that can be told with no embedding model."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w+", fold(text)))

    asked = words(query)

    def nearness(precedent: Precedent) -> float:
        own = words(precedent.query)
        return len(own & asked) / max(len(own | asked), 1)

    return sorted(precedents, key=nearness)[::-1]
