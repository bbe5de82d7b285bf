"""Features: conjunctions of conditions on viewpoints."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels.engine import MAX_CONDITIONS, Matcher, Scorer
from music21_pulse.errors import SettingError
from music21_pulse.viewpoints.encoder import Encoded, Encoder
from music21_pulse.viewpoints.viewpoint import LIMIT


class Condition(NamedTuple):
    """The value of a viewpoint, ``lag`` notes back, is between ``low`` and ``high`` inclusive."""

    viewpoint: str
    lag: int
    low: int
    high: int


#: Sorted conditions, at most one per viewpoint and lag. At least one tests the candidate.
Feature = tuple[Condition, ...]


def join(feature: Feature, condition: Condition) -> Feature:
    """Return the feature that needs both."""
    viewpoint, lag, low, high = condition
    for k, other in enumerate(feature):
        if other.viewpoint == viewpoint and other.lag == lag:
            both = Condition(viewpoint, lag, max(low, other.low), min(high, other.high))
            return (*feature[:k], both, *feature[k + 1 :])
    return tuple(sorted((*feature, condition)))


class Compiled(NamedTuple):
    """Features as the arrays of ``Matcher.use``, in one encoder's column numbers."""

    conditions: NDArray[np.int32]
    starts: NDArray[np.int32]
    members: NDArray[np.int32]


def compile_features(features: Sequence[Feature], encoder: Encoder) -> Compiled:
    """Number the features' conditions, and check that the kernels can match them."""
    flat = list(chain.from_iterable(features))
    numbers = {condition: k for k, condition in enumerate(dict.fromkeys(flat))}
    rows = [(encoder.numbers[name, lag], low, high) for name, lag, low, high in numbers]
    conditions = np.array(rows, dtype=np.int32).reshape(-1, 3)
    members = np.fromiter(map(numbers.__getitem__, flat), np.int32, len(flat))
    starts = np.array([0, *map(len, features)]).cumsum(dtype=np.int32)
    column, low, high = conditions.T
    tests = np.concatenate([[0], np.cumsum(column[members] < encoder.n_targets)])
    if not ((low >= -LIMIT) & (low <= high) & (high <= LIMIT)).all():
        raise SettingError(f"a condition's range is empty, or beyond -{LIMIT} to {LIMIT}")
    if (np.diff(tests[starts]) == 0).any() or (np.diff(starts) > MAX_CONDITIONS).any():
        raise SettingError(
            f"a feature must test the candidate, and have at most {MAX_CONDITIONS} conditions"
        )
    return Compiled(conditions, starts, members)


def scorer(features: Sequence[Feature], weights: NDArray[np.float64], encoder: Encoder) -> Scorer:
    """Return the kernel that scores notes with these weights."""
    conditions, starts, members = compile_features(features, encoder)
    is_target = (conditions[:, 0] < encoder.n_targets).tolist()
    numbers = members.tolist()
    groups: dict[tuple[int, ...], list[tuple[list[int], float]]] = {}
    for (start, end), weight in zip(pairwise(starts.tolist()), weights.tolist(), strict=True):
        target = tuple([c for c in numbers[start:end] if is_target[c]])
        context = [c for c in numbers[start:end] if not is_target[c]]
        groups.setdefault(target, []).append((context, weight))
    program, ordered = [], []
    # Lists of one length run together, which the processor's branch prediction repays.
    for target in sorted(groups, key=lambda target: (len(target), len(groups[target]), target)):
        program += [len(target), *target, len(groups[target])]
        for context, weight in sorted(groups[target], key=lambda feature: len(feature[0])):
            program += [len(context), *context]
            ordered.append(weight)
    return Scorer(conditions, np.array(program, np.int32), np.array(ordered, np.float32))


def matcher(encoded: Encoded, features: Compiled, budget: int = 0) -> Matcher:
    """Return a matcher on the notes whose symbol is known. It keeps ``budget`` bytes of matches."""
    open_lanes = encoded.open_lanes * (encoded.observed >= 0)
    found = Matcher(encoded.targets, encoded.contexts, open_lanes, encoded.observed, budget)
    found.use(*features)
    return found
