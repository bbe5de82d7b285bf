"""Weighted features of cues, which the engine discovers and matches.

To the engine, each place has two candidates: no, in lane 0, and yes, in lane 1. Every feature tests
for yes, so its weight adds to the log odds.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse.learning.features import Condition, Feature, compile_features, matcher, scorer
from music21_pulse.learning.problem import Problem
from music21_pulse.models.layer import Layer
from music21_pulse.models.segmenter.cues import Cue, Cues
from music21_pulse.models.segmenter.tunes import Floats
from music21_pulse.targets.encoded import LANES, UNDEFINED, aligned
from music21_pulse.viewpoints.encoder import Column

if TYPE_CHECKING:
    from scipy.sparse import csc_matrix

_ANSWER = Cue("end", str, tests_candidate=True)
YES = Condition(_ANSWER.name, 0, 1, 1)


class _Layout:
    """The columns of some cues, as an encoder lays them out."""

    n_targets = 1

    def __init__(self, cues: Cues) -> None:
        every: list[Any] = [_ANSWER, *cues.cues.values()]
        self.columns = tuple(Column(cue) for cue in every)
        self.numbers = {(cue.name, 0): k for k, cue in enumerate(every)}


@dataclass(frozen=True)
class _Places:
    """The arrays of ``Encoded`` that the engine reads."""

    targets: NDArray[np.int8]
    contexts: NDArray[np.int8]
    open_lanes: NDArray[np.uint32]
    observed: NDArray[np.int8]


def _encode(cues: Cues, answers: NDArray[np.bool_] | bool = True) -> Any:
    n = len(cues)
    targets = aligned((1, n, LANES), np.int8)
    targets[:] = np.where(np.arange(LANES) == 1, 1, UNDEFINED).astype(np.int8)
    contexts = np.full((len(cues.values), -(-n // 64) * 64), UNDEFINED, np.int8)
    for row, values in zip(contexts, cues.values.values(), strict=True):
        row[:n] = values
    return _Places(targets, contexts, np.full(n, 0b11, np.uint32), np.full(n, answers, np.int8))


def _layout(cues: Cues) -> Any:
    return _Layout(cues)


def yes_or_no(cues: Cues, answers: NDArray[np.bool_], log_odds: Floats | float = 0) -> Problem:
    """Return the problem of predicting the answers, starting from these log odds."""
    offsets = np.full((len(cues), LANES), -np.inf, np.float32)
    offsets[:, 0], offsets[:, 1] = 0, log_odds
    return Problem(_layout(cues), _encode(cues, answers), offsets)


def matches(features: Sequence[Feature], cues: Cues) -> csc_matrix:
    """Return a matrix (places, features) with a 1 wherever a feature holds."""
    from scipy.sparse import csc_matrix

    found = matcher(_encode(cues), compile_features(features, _layout(cues)))
    places, ends = found.occurrences()
    ones = np.ones(len(places), np.float32)
    return csc_matrix((ones, places, ends), shape=(len(cues), len(features)))


class Evidence:
    """A layer of features, ready to score places that have the same cues as ``like``."""

    def __init__(self, layer: Layer, like: Cues) -> None:
        self.layer = layer
        self._scorer = scorer(layer.features, layer.weights, _layout(like))

    def scores(self, cues: Cues) -> Floats:
        """Return the summed weights of the features that hold at each place."""
        places, lanes = _encode(cues), np.zeros((len(cues), LANES), np.float32)
        self._scorer.add_scores(places.targets, places.contexts, places.open_lanes, lanes)
        return lanes[:, 1].astype(np.float64)


def describe(feature: Feature, cues: Cues) -> str:
    """Say where a feature holds."""
    conditions = (condition for condition in feature if condition != YES)
    clauses = [cues.cues[name].clause(low, high) for name, _, low, high in conditions]
    return "; and ".join(clauses) or "always"
