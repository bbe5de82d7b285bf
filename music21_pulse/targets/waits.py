"""The times between onsets, as symbols."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from music21_pulse.melody import Melody, stack, starts
from music21_pulse.targets.target import NO_SYMBOL

_COMMON = "1/8 1/4 1/3 1/2 3/4 1 3/2 2 3 4 6 8 12"
_RARE = "1/16 1/12 1/6 1/5 3/8 2/3 5/6 7/8 5/4 4/3 5/3 7/4 9/4 5/2 7/2 9/2 5 7"

#: The times between onsets that a timing model tells apart, in quarter notes.
TIMING_FRACTIONS = tuple(sorted(map(Fraction, f"{_COMMON} {_RARE}".split())))
TIMING_VALUES = np.array(TIMING_FRACTIONS, dtype=np.float64)

_COMMON_SYMBOLS = np.array([TIMING_FRACTIONS.index(Fraction(text)) for text in _COMMON.split()])
EXACT = 0.003  # Quarter notes: above the rounding of a triplet to MIDI ticks.


def _boundaries(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.sqrt(values[:-1] * values[1:])


_BOUNDARIES = _boundaries(TIMING_VALUES)
_COMMON_BOUNDARIES = _boundaries(TIMING_VALUES[_COMMON_SYMBOLS])


def timing_symbols(gaps: NDArray[np.float64]) -> NDArray[np.int64]:
    """Classify times between onsets.

    A notated value keeps its own symbol. Any other takes the nearest common value, so that a
    slightly short quarter note is not remembered as a rare double-dotted eighth.

    >>> TIMING_VALUES[timing_symbols(np.array([0.875, 0.89, 40]))]
    array([ 0.875,  1.   , 12.   ])
    """
    nearest = _BOUNDARIES.searchsorted(gaps)
    common = _COMMON_SYMBOLS[_COMMON_BOUNDARIES.searchsorted(gaps)]
    found = np.where(np.abs(TIMING_VALUES[nearest] - gaps) < EXACT, nearest, common)
    found[np.isnan(gaps)] = NO_SYMBOL
    return found


def is_common(gaps: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Tell which times between onsets are exactly a common value."""
    nearest = TIMING_VALUES[_COMMON_SYMBOLS][_COMMON_BOUNDARIES.searchsorted(gaps)]
    return np.abs(nearest - gaps) < EXACT


def waits(melodies: Sequence[Melody]) -> NDArray[np.float64]:
    """Return the time from the previous onset to each note's, end to end. A first note has NaN."""
    onset = stack(melodies, "onset")
    gaps = np.empty(len(onset) + 1)
    gaps[1:-1] = onset[1:] - onset[:-1]
    gaps[starts(melodies)] = np.nan
    return gaps[:-1]
