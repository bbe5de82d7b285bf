"""Features: conjunctions of conditions on viewpoints."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import engine
from music21_pulse._kernels.engine import END
from music21_pulse.errors import SettingError
from music21_pulse.learning import codes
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
#: Features as rows of codes, in one encoder's column numbers.
Compiled = codes.Codes

MAX_CONDITIONS = 32


def compile_features(features: Sequence[Feature], encoder: Encoder) -> Compiled:
    """Return the features' codes, and check that the kernels can match them."""
    flat = list(chain.from_iterable(features))
    numbers = {condition: k for k, condition in enumerate(dict.fromkeys(flat))}
    if not all(-LIMIT <= low <= high <= LIMIT for _, _, low, high in numbers):
        raise SettingError(f"a condition's range is empty, or beyond -{LIMIT} to {LIMIT}")
    rows = [(encoder.numbers[name, lag], low, high) for name, lag, low, high in numbers]
    conditions = codes.pack(*np.array(rows).reshape(-1, 3).T)
    sizes = np.fromiter(map(len, features), np.int64, len(features))
    if sizes.max(initial=0) > MAX_CONDITIONS:
        raise SettingError(f"a feature must have at most {MAX_CONDITIONS} conditions")
    table = np.full((len(features), sizes.max(initial=1)), END, np.int32)
    members = np.fromiter(map(numbers.__getitem__, flat), np.int64, len(flat))
    table[np.arange(table.shape[1]) < sizes[:, None]] = conditions[members]
    table.sort(axis=1)
    if not codes.in_columns_before(encoder.n_targets, table[:, 0]).all():
        raise SettingError("a feature must test the candidate")
    return table


def decompile(table: Compiled, encoder: Encoder) -> list[Feature]:
    """Return the features that rows of codes stand for."""
    distinct, members = _numbered(table)
    conditions = [
        Condition(encoder.columns[k].viewpoint.name, encoder.columns[k].lag, low, high)
        for k, low, high in np.column_stack(codes.unpack(distinct)).tolist()
    ]
    order = sorted(range(len(conditions)), key=conditions.__getitem__)
    ranks = np.append(np.argsort(order), len(order))  # The padding, -1, ranks last.
    by_rank = np.fromiter([*map(conditions.__getitem__, order), None], object)
    rows = by_rank[np.sort(ranks[members], axis=1)].tolist()
    return [tuple(row[:size]) for row, size in zip(rows, codes.sizes(table).tolist(), strict=True)]


def _numbered(table: Compiled) -> tuple[codes.Codes, NDArray[np.int32]]:
    """Return the distinct conditions, and the table as positions among them, padded with -1."""
    conditions = np.unique(table[table != END])
    return conditions, np.where(table == END, -1, conditions.searchsorted(table)).astype(np.int32)


def scorer(
    features: Sequence[Feature], weights: NDArray[np.float64], encoder: Encoder
) -> engine.WeightedFeatures:
    """Return the kernel that scores notes with these weights."""
    table = compile_features(features, encoder)
    conditions, members = _numbered(table)
    on_candidate = codes.in_columns_before(encoder.n_targets, table)
    _, group, counts = np.unique(
        codes.hashes(np.where(on_candidate, table, END)), return_inverse=True, return_counts=True
    )
    n_targets, group_size = on_candidate.sum(axis=1), counts[group]
    # Groups of one shape run together, which the processor's branch prediction repays, and those
    # that share a first condition find it in the cache.
    order = np.lexsort(np.array([group, members[:, 0], group_size, n_targets]))
    headings = np.column_stack([n_targets, np.where(on_candidate, members, -1), group_size])
    headings = headings[order[np.diff(group[order], prepend=-1) != 0]].astype(np.int32)
    contexts, pairs = _paired(np.where(on_candidate, -1, members), len(conditions))
    return engine.WeightedFeatures(
        conditions,
        pairs,
        headings[headings >= 0],
        contexts[order],
        weights[order].astype(np.float32),
    )


def _paired(members: NDArray[np.int32], always: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Reduce each row of conditions, where -1 is a blank, to one test. Return those, and the pairs.

    The test that ``always`` holds has that number, and the pairs are numbered on from it.
    """
    tests = np.full(len(members), always, np.int64)
    pairs = np.zeros((0, 2), np.int64)
    for condition in members.T:
        joins = (condition >= 0) & (tests != always)
        new, numbers = np.unique(tests[joins] << 32 | condition[joins], return_inverse=True)
        tests = np.where(condition >= 0, condition, tests)
        tests[joins] = always + 1 + len(pairs) + numbers
        pairs = np.concatenate([pairs, np.column_stack(np.divmod(new, 2**32))])
    return tests.astype(np.int32), pairs.astype(np.int32)


class Matcher(NamedTuple):
    """Tells where features are true, among the notes whose symbol is known."""

    encoded: Encoded
    features: Compiled

    def occurrences(self) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Return the notes of which each feature is true, as (indices, indptr) of a CSC matrix."""
        notes = self.encoded
        return engine.occurrences(
            notes.targets, notes.contexts, notes.observed, *_numbered(self.features)
        )

    def lanes_at(self, row: int) -> NDArray[np.uint32]:
        """Return each feature's mask of lanes at one note."""
        notes = self.encoded
        conditions, members = _numbered(self.features)
        column, low, high = codes.unpack(conditions)
        targets = notes.targets[:, row]
        contexts = notes.contexts[:, row, None].repeat(targets.shape[1], axis=1)
        values = np.concatenate([targets, contexts])[column]
        holds = (low[:, None] <= values) & (values <= high[:, None])
        masks = np.packbits(holds, bitorder="little").view("<u4")
        open_lanes = notes.open_lanes[row] * (notes.observed[row] >= 0)
        # The padding, -1, picks the open lanes.
        return np.bitwise_and.reduce(np.append(masks, open_lanes)[members], axis=1) & open_lanes


def matcher(encoded: Encoded, features: Compiled) -> Matcher:
    return Matcher(encoded, features)
