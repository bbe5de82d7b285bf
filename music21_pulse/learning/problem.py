"""A set of features being fitted to some notes.

The objective is the negative log-likelihood, summed in nats, plus ``l1 * |weight|`` and
``l2 * weight ** 2`` for each feature.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from music21_pulse._kernels.engine import END, SHARD_NOTES, Shard
from music21_pulse.learning import codes
from music21_pulse.learning.features import Compiled, Feature, compile_features, decompile
from music21_pulse.learning.threads import Threads
from music21_pulse.viewpoints.encoder import Encoded, Encoder

#: The rounds that a new feature counts as having waited to be a parent.
FIRST_WAIT = 4


class Problem:
    """Features with their penalties and weights, and the probabilities that these give.

    ``offsets`` (notes, lanes) are the scores before any feature. The notes are copied into compact
    shards, so ``encoded`` need not be kept. ``add_notes`` takes a large corpus a block at a time.

    Attributes
    ----------
    table
        The features as rows of codes.
    clauses
        The same as rows of the shards' clause numbers, each ending in -1.
    weights, l1, l2, supports, waits
        A number per feature. Its support is the number of notes of which it is true, and its wait
        the rounds since its children were screened.
    wanted
        The support that descent fits each feature to, which is its own until it is changed.
    redundant
        Hashes of features that were left out for holding exactly where another does.
    """

    def __init__(self, encoder: Encoder, encoded: Encoded, offsets: NDArray[np.float32]) -> None:
        self.encoder, self.threads = encoder, Threads()
        self.shards: list[Shard] = []
        self.featureless_loss = 0.0
        self.table, self.clauses = np.zeros((0, 1), np.int32), np.zeros((0, 2), np.int32)
        self.weights, self.l1, self.l2, self.wanted = np.zeros((4, 0))
        self.supports, self.waits = np.zeros((2, 0), np.int64)
        self.redundant = np.zeros(0, np.uint64)
        self._first_with: dict[int, int] = {}  # From a fingerprint of hits to a feature's hash.
        self._clause_hashes = np.zeros(0, np.uint64)
        self.add_notes(encoded, offsets)

    def add_notes(self, encoded: Encoded, offsets: NDArray[np.float32]) -> None:
        """Add more notes, before any feature."""
        if len(self._clause_hashes):
            raise ValueError("notes cannot be added after features")
        notes = len(encoded.observed)
        count = -(-notes // SHARD_NOTES)
        if count > 1:
            count += count % 2  # So that two threads share them evenly.
        words = np.linspace(0, -(-notes // 64), count + 1).astype(int)
        arrays = encoded.targets, encoded.contexts, encoded.open_lanes, encoded.observed, offsets
        for start, stop in pairwise(np.minimum(64 * words, notes).tolist()):
            self.shards.append(Shard(*arrays, start, stop))
            self.featureless_loss += _loss(self.shards[-1])

    @property
    def n_notes(self) -> int:
        return sum(shard.n for shard in self.shards)

    @property
    def observed(self) -> NDArray[np.int8]:
        return np.concatenate([shard.observed for shard in self.shards])

    @property
    def features(self) -> list[Feature]:
        return decompile(self.table, self.encoder)

    def add(self, new: Sequence[Feature], l1: ArrayLike, l2: ArrayLike) -> None:
        """Add features at weight zero, in place of those whose weight is zero now.

        One that holds exactly where an earlier one does would say nothing new, and is left out.
        """
        self.add_compiled(compile_features(new, self.encoder), l1, l2)

    def add_compiled(self, new: Compiled, l1: ArrayLike, l2: ArrayLike) -> None:
        self.prune()
        n_old = len(self.table)
        self.table = codes.stacked(self.table, new)
        self._find_clauses()
        surveys = self.threads.map(lambda shard: shard.survey(self.clauses[n_old:]), self.shards)
        fingerprints, supports = np.zeros((2, len(new)), np.uint64)
        for own_fingerprints, own_supports in surveys:
            fingerprints = fingerprints * np.uint64(0x100000001B3) + own_fingerprints
            supports += own_supports
        self.weights = np.concatenate([self.weights, np.zeros(len(new))])
        self.l1, self.l2 = np.concatenate([self.l1, l1]), np.concatenate([self.l2, l2])
        self.supports = np.concatenate([self.supports, supports.astype(np.int64)])
        self.wanted = np.concatenate([self.wanted, supports.astype(float)])
        self.waits = np.concatenate([self.waits, np.full(len(new), FIRST_WAIT)])

        hashes = codes.hashes(new)
        firsts = map(
            self._first_with.setdefault, fingerprints.tolist(), hashes.tolist(), strict=True
        )
        is_fresh = np.fromiter(firsts, np.uint64, len(new)) == hashes
        self.redundant = np.concatenate([self.redundant, hashes[~is_fresh]])
        self.keep(np.concatenate([np.ones(n_old, bool), is_fresh]))

    def _find_clauses(self) -> None:
        """Number the features' clauses, and have the shards test those that are new."""
        n, width = self.table.shape
        on_candidate = codes.in_columns_before(self.encoder.n_targets, self.table)
        # Each condition gives its clause: itself, or all the feature's conditions on the candidate.
        by_condition = np.full((n, width, width), END, np.int32)
        by_condition[:, :, 0] = self.table
        by_condition[:, 0] = np.where(on_candidate, self.table, END)
        counted = (self.table != END) & ~on_candidate
        counted[:, 0] = True
        clauses = by_condition[counted]
        hashes, firsts, numbers = np.unique(
            codes.hashes(clauses), return_index=True, return_inverse=True
        )
        self.clauses = np.full((n, width + 1), -1, np.int32)
        self.clauses[np.arange(width + 1) < counted.sum(axis=1)[:, None]] = numbers
        was_tested = np.isin(hashes, self._clause_hashes, assume_unique=True)
        former = np.where(was_tested, self._clause_hashes.searchsorted(hashes), -1)
        self._clause_hashes, distinct = hashes, clauses[firsts]
        self.threads.map(lambda shard: shard.use(distinct, former), self.shards)

    def prune(self) -> None:
        """Drop the features whose weight is zero."""
        self.keep(self.weights != 0)

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Drop the other features, whose weights must be zero."""
        self.table, self.clauses = self.table[kept], self.clauses[kept]
        self.weights, self.l1, self.l2 = self.weights[kept], self.l1[kept], self.l2[kept]
        self.supports, self.waits = self.supports[kept], self.waits[kept]
        self.wanted = self.wanted[kept]

    def probabilities(self) -> NDArray[np.float32]:
        """Return each lane's probability, (notes, lanes)."""
        return np.concatenate([shard.odds for shard in self.shards])

    def loss(self) -> float:
        """Return the negative log-likelihood, in nats."""
        return sum(map(_loss, self.shards))

    def objective(self) -> float:
        return float(self.loss() + self.l1 @ np.abs(self.weights) + self.l2 @ self.weights**2)


def _loss(shard: Shard) -> float:
    observed = np.asarray(shard.observed)
    rows = np.flatnonzero(observed >= 0)
    chances = np.asarray(shard.odds)[rows, observed[rows]]
    return -float(np.log(np.maximum(chances, np.finfo(np.float32).tiny), dtype=np.float64).sum())
