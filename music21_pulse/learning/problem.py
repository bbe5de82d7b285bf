"""A set of features being fitted to some notes.

The objective is the negative log-likelihood, summed in nats, plus ``l1 * |weight|`` and
``l2 * weight ** 2`` for each feature.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike, NDArray

from music21_pulse._kernels import engine
from music21_pulse.learning.features import Feature, compile_features, matcher
from music21_pulse.viewpoints.encoder import Encoded, Encoder

#: Bytes of matches to keep between steps. Features past this are matched again at each visit.
MATCH_BUDGET = 192 * 2**20


class Problem:
    """Features with their penalties and weights, and the probabilities that these give.

    ``odds / totals[:, None]`` is each lane's probability. ``offsets`` are the scores before any
    feature.
    """

    def __init__(self, encoder: Encoder, encoded: Encoded, offsets: NDArray[np.float32]) -> None:
        self.encoder, self.observed, self.offsets = encoder, encoded.observed, offsets
        self.matcher = matcher(encoded, compile_features([], encoder), MATCH_BUDGET)
        self.features: list[Feature] = []
        self.weights, self.l1, self.l2 = np.zeros((3, 0))
        self.odds, self.totals = np.empty_like(offsets), np.empty(len(offsets), np.float32)
        self.refresh()

    def renew(self, new: Sequence[Feature] = (), l1: ArrayLike = (), l2: float = 0) -> None:
        """Drop the features whose weight is zero, and add new ones at zero."""
        active = self.weights != 0
        self.features = [*compress(self.features, active), *new]
        self.weights = np.concatenate([self.weights[active], np.zeros(len(new))])
        self.l1 = np.concatenate([self.l1[active], l1])
        self.l2 = np.concatenate([self.l2[active], np.full(len(new), l2)])
        self.matcher.use(*compile_features(self.features, self.encoder), np.flatnonzero(active))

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
