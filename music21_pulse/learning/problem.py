"""A set of features being fitted to some notes.

The objective is the negative log-likelihood, summed in nats, plus ``l1 * |weight|`` and
``l2 * weight ** 2`` for each feature.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from music21_pulse._kernels import engine
from music21_pulse.learning.features import Feature, compile_features, matcher
from music21_pulse.viewpoints.encoder import Encoded, Encoder, aligned

#: Bytes of matches to keep between steps. Features past this are matched again at each visit.
MATCH_BUDGET = 112 * 2**20


class Problem:
    """Features with their penalties and weights, and the probabilities that these give.

    ``odds / totals[:, None]`` is each lane's probability. ``offsets`` are the scores before any
    feature.
    """

    def __init__(self, encoder: Encoder, encoded: Encoded, offsets: NDArray[np.float32]) -> None:
        self.encoder, self.observed, self.offsets = encoder, encoded.observed, offsets
        self._encoded = encoded
        self.matcher = matcher(encoded, compile_features([], encoder), MATCH_BUDGET)
        self.features: list[Feature] = []
        self.redundant: set[Feature] = set()
        self._first_with: dict[int, Feature] = {}
        self.weights, self.l1, self.l2 = np.zeros((3, 0))
        self.odds, self.totals = (
            aligned(offsets.shape, np.float32),
            np.empty(len(offsets), np.float32),
        )
        self.refresh()

    def add(self, new: Sequence[Feature], l1: ArrayLike, l2: ArrayLike) -> None:
        """Add features at weight zero, in place of those whose weight is zero now.

        One that holds exactly where an earlier one does would say nothing new, and is left out.
        """
        active = np.flatnonzero(self.weights)
        self._keep(active, new, l1, l2)
        fresh = []
        for k, fingerprint in enumerate(self.matcher.fingerprints(len(active)).tolist()):
            if self._first_with.setdefault(fingerprint, new[k]) == new[k]:
                fresh.append(len(active) + k)
            else:
                self.redundant.add(new[k])
        if len(fresh) < len(new):
            self._keep(np.concatenate([np.arange(len(active)), fresh]).astype(np.int64))

    def subset(self, rows: NDArray[np.int64]) -> Problem:
        """Return a problem on some of the notes, with no features yet."""
        return Problem(self.encoder, self._encoded.subset(rows), self.offsets[rows])

    def adopt(self, other: Problem) -> None:
        """Start from the features that have weight in another problem."""
        active = np.flatnonzero(other.weights)
        features = [other.features[f] for f in active.tolist()]
        self._keep(active[:0], features, other.l1[active], other.l2[active])
        self.weights[:] = other.weights[active]
        self.refresh()

    def prune(self) -> None:
        """Drop the features whose weight is zero."""
        self._keep(np.flatnonzero(self.weights))

    def _keep(
        self,
        kept: NDArray[np.int64],
        new: Sequence[Feature] = (),
        l1: ArrayLike = (),
        l2: ArrayLike = (),
    ) -> None:
        self.features = [*(self.features[f] for f in kept.tolist()), *new]
        self.weights = np.concatenate([self.weights[kept], np.zeros(len(new))])
        self.l1 = np.concatenate([self.l1[kept], l1])
        self.l2 = np.concatenate([self.l2[kept], l2])
        self.matcher.use(*compile_features(self.features, self.encoder), kept)

    def refresh(self) -> None:
        """Work out the probabilities from the weights."""
        self.odds[:] = self.offsets
        self.matcher.add_scores(self.weights, self.odds)
        engine.softmax(self.odds)
        self.totals[:] = 1

    def probabilities(self) -> NDArray[np.float32]:
        engine.normalise(self.odds, self.totals)
        return self.odds

    def objective(self) -> float:
        rows = np.flatnonzero(self.observed >= 0)
        loss = -np.log(self.probabilities()[rows, self.observed[rows]], dtype=np.float64).sum()
        return float(loss + self.l1 @ np.abs(self.weights) + self.l2 @ self.weights**2)
