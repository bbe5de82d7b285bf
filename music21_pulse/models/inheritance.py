"""What a fit starts from: the features of a base model, and the innate ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from music21_pulse.errors import SettingError
from music21_pulse.learning.features import Condition, Feature
from music21_pulse.learning.spaces import Space
from music21_pulse.models.field import Field
from music21_pulse.models.layer import MAX_WEIGHT, Layer
from music21_pulse.targets import Target
from music21_pulse.targets.listening import Resemblance
from music21_pulse.viewpoints.encoder import Encoder
from music21_pulse.viewpoints.viewpoint import LIMIT

#: The factor on a base model's weights: another repertoire is never quite the same.
TRUST = 0.85
#: A few notes say little about a style: adapting to this many goes half as far as a fit would.
HALF_WAY_NOTES = 100

Layers = list[tuple[Layer, float]]


def trust(notes: int, adapted_notes: int, discount: float = 1.0) -> float:
    """Return the factor on a base's weights. It is lowered once, as far as the notes warrant.

    New features make up for what that takes away. So if they get a ``discount``, so does the loss.
    """
    return 1.0 if adapted_notes else round(1 - (1 - TRUST) * step(notes, 0) * discount, 4)


def step(notes: int, adapted_notes: int) -> float:
    """Return the factor on the weights that adapt a base, given the notes that it was adapted to.

    Each lot of notes counts by its share of them all, so adapting a piece at a time averages over
    the pieces where it would otherwise chase the last.
    """
    return notes / (notes + adapted_notes + HALF_WAY_NOTES)


def inherited(base: Field | None, trust: float, own: Space) -> Layers:
    """Return a base's layers, less what a relative model, or one without memory, must not know."""
    if base is None:
        return []
    barred = {"absolute", "memory"} - own.inputs
    unusable = {name for name, viewpoint in base.viewpoints.items() if barred & {*viewpoint.needs}}

    def usable(feature: Feature) -> bool:
        return not any(condition.viewpoint in unusable for condition in feature)

    return [(layer.where(usable), factor * trust) for layer, factor in base.layers]


def innate(base: Field | None, own: Space) -> Layer:
    """Return the features that the viewpoints declare, unless a base has brought them."""
    weights: dict[Feature, float] = {
        (Condition(viewpoint.name, 0, threshold, LIMIT),): weight
        for viewpoint, lag in own.columns
        if lag == 0 and not (base and viewpoint.name in base.viewpoints)
        for threshold, weight in viewpoint.innate
    }
    return Layer(list(weights), np.array([*weights.values()]), np.zeros(len(weights), np.int64))


def with_innate(found: Layer, factor: float, innate: Layer) -> Layer:
    """Return as one layer the discovered features, times a factor, and the innate ones."""
    features, weights = list(found.features), (factor * found.weights).tolist()
    support = found.support.tolist()
    singles = {feature: number for number, feature in enumerate(features) if len(feature) == 1}
    for feature, weight, count in zip(innate.features, innate.weights, innate.support, strict=True):
        if feature in singles:
            weights[singles[feature]] += weight
        else:
            features.append(feature)
            weights.append(weight)
            support.append(count)
    return Layer(features, np.round(weights, 5), np.array(support, np.int64))


def encoder(base: Field | None, layers: Layers, own: Space, target: Target) -> Encoder:
    """Return the encoder for a fit. A base's features keep their meaning, so its memories do."""
    columns = [*own.columns, *(column for layer, _ in layers for column in layer.columns())]
    fresh = Encoder(columns, target, own.inputs)
    return Encoder(columns, target, own.inputs, {**fresh.resemblance, **_memories(base, own)})


def saved_resemblance(base: Field | None, own: Space, saved: Mapping[str, Any]) -> Resemblance:
    """Check the weights of a saved model's memories."""
    weights = {name: np.array(values, np.float32) for name, values in saved.items()}
    if not all((np.abs(values) < MAX_WEIGHT).all() for values in weights.values()):
        raise SettingError("a weight of resemblance is out of range")
    return {**weights, **_memories(base, own)}


def _memories(base: Field | None, own: Space) -> Resemblance:
    return base.encoder.resemblance if base and "memory" in own.inputs else {}
