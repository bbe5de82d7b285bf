"""Features as the engine takes them: a row of numbers each, so that thousands are handled at once.

A condition's *code* packs its column, low and high into an int32. A feature is a row of ascending
codes, so its conditions on the candidate come first, padded with ``END``.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from music21_pulse._kernels.engine import END

Codes = NDArray[np.int32]


def pack(column: ArrayLike, low: ArrayLike, high: ArrayLike) -> Codes:
    column, low, high = (np.asarray(part, np.int32) for part in (column, low, high))
    return column << 16 | (low + 128) << 8 | (high + 128)


def unpack(codes: Codes) -> tuple[Codes, Codes, Codes]:
    """Return the columns, lows and highs."""
    return codes >> 16, (codes >> 8 & 255) - 128, (codes & 255) - 128


def in_columns_before(column: int, codes: Codes) -> NDArray[np.bool_]:
    return codes < column << 16


def sizes(features: Codes) -> NDArray[np.int64]:
    """Count each feature's conditions."""
    return (features != END).sum(axis=1)


def stacked(*tables: Codes) -> Codes:
    """Put tables of features one below another, in a table no wider than it must be."""
    width = max(1, *(int(sizes(table).max(initial=0)) for table in tables))
    whole = np.full((sum(map(len, tables)), width), END, np.int32)
    start = 0
    for table in tables:
        whole[start : start + len(table), : table.shape[1]] = table[:, :width]
        start += len(table)
    return whole


def joined(features: Codes, conditions: Codes) -> Codes:
    """Add a condition to each feature. Two in one column become the range that they share."""
    columns, lows, highs = unpack(features)
    column, low, high = unpack(conditions[:, None])
    same = columns == column
    narrowed = np.where(
        same, pack(column, np.maximum(lows, low), np.minimum(highs, high)), features
    )
    added = np.where(same.any(axis=1), END, conditions)
    return np.sort(np.column_stack([narrowed, added]), axis=1)


def hashes(features: Codes) -> NDArray[np.uint64]:
    """Return a 64-bit hash of each row, whatever its padding."""
    mixed = (features.astype(np.uint64) ^ np.uint64(END)) * np.uint64(0x9E3779B97F4A7C15)
    terms = (mixed ^ mixed >> np.uint64(29)) * (mixed | np.uint64(1))
    return terms.sum(axis=-1, dtype=np.uint64)
