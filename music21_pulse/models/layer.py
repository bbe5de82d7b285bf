"""A list of weighted features, and its saved form."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from music21_pulse.errors import SettingError
from music21_pulse.learning.features import Condition, Feature
from music21_pulse.learning.problem import Problem
from music21_pulse.learning.spaces import MAX_LAG
from music21_pulse.models.storage import State
from music21_pulse.viewpoints.encoder import Column
from music21_pulse.viewpoints.viewpoint import find

MAX_WEIGHT = 1e4


@dataclass(frozen=True, eq=False)
class Layer:
    """The result of one fit. An adapted model has its base's layers, then its own."""

    features: list[Feature]
    weights: NDArray[np.float64]
    support: NDArray[np.int64]  #: The training notes of which each feature was true.

    @classmethod
    def of(cls, problem: Problem) -> Layer:
        return cls(problem.features, problem.weights.round(5), problem.supports)

    @classmethod
    def summed(cls, layers: Iterable[tuple[Layer, float]]) -> Layer:
        """Merge layers, each with a factor on its weights, and put the strongest feature first."""
        weights: dict[Feature, float] = {}
        support: dict[Feature, int] = {}
        for layer, factor in layers:
            entries = zip(
                layer.features, layer.weights.tolist(), layer.support.tolist(), strict=True
            )
            for feature, weight, count in entries:
                weights[feature] = weights.get(feature, 0) + factor * weight
                support[feature] = support.get(feature, 0) + count
        order = sorted(weights, key=lambda f: -abs(weights[f]) * support[f] ** 0.5)
        return cls(
            order,
            np.array([weights[f] for f in order]),
            np.array([support[f] for f in order], np.int64),
        )

    def where(self, keep: Callable[[Feature], bool]) -> Layer:
        kept = [number for number, feature in enumerate(self.features) if keep(feature)]
        return Layer([self.features[k] for k in kept], self.weights[kept], self.support[kept])

    def columns(self) -> list[Column]:
        used = {condition[:2] for feature in self.features for condition in feature}
        return [Column(find(name), lag) for name, lag in sorted(used)]

    def state(self) -> State:
        conditions = sorted({condition for feature in self.features for condition in feature})
        numbers = {condition: k for k, condition in enumerate(conditions)}
        return {
            "conditions": conditions,
            "features": [[numbers[condition] for condition in f] for f in self.features],
            "weights": self.weights,
            "support": self.support,
        }

    @classmethod
    def from_state(cls, state: State) -> Layer:
        conditions = [
            Condition(name, int(lag), int(low), int(high))
            for name, lag, low, high in state["conditions"]
        ]
        features = [tuple([conditions[k] for k in members]) for members in state["features"]]
        weights, support = np.array(state["weights"], float), np.array(state["support"], np.int64)
        if not all(0 <= condition.lag <= MAX_LAG for condition in conditions):
            raise SettingError(f"a condition's lag is not between 0 and {MAX_LAG}")
        if not weights.shape == support.shape == (len(features),):
            raise SettingError("the features, weights and supports differ in number")
        if not (np.abs(weights) < MAX_WEIGHT).all() or (support < 0).any():
            raise SettingError("a weight or a support is out of range")
        return cls(features, weights, support)
