"""Which waits are usual at each place in each metre: what the beat is followed with."""

import json
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import beat
from music21_pulse.targets.waits import TIMING_VALUES

#: Written by scripts/count_rhythms.py.
RHYTHMS_FILE = Path(__file__).with_name("rhythms.json")

TICKS = 24  #: In a quarter note.
#: The ticks between the accents of each level, from the bar down. "beat" is any quarter note.
METRES = {
    "beat": (24,),
    "2/4": (48, 24, 12, 6),
    "3/4": (72, 24, 12, 6),
    "4/4": (96, 48, 24, 12),
    "3/8": (36, 12, 6, 3),
    "6/8": (72, 36, 12, 6),
    "9/8": (108, 36, 12, 6),
    "3/2": (144, 48, 24, 12),
    "4/2": (192, 96, 48, 24),
}
#: The waits that a played one can stand for, in ticks. A grace note has 0.
VALUES = np.array(
    sorted(
        round(value * TICKS)
        for value in (0, *TIMING_VALUES, 2.75, 5.5, 9, 10)
        if np.isclose(value * TICKS, round(value * TICKS))
    )
)

# A place is a tick in the bar of a metre.
_BARS = np.array([levels[0] for levels in METRES.values()])
FIRST_PLACES = dict(zip(METRES, (_BARS.cumsum() - _BARS).tolist(), strict=True))
_TICK = np.concatenate([np.arange(bar) for bar in _BARS]).astype(np.int32)
_BAR = _BARS.repeat(_BARS).astype(np.int32)

Floats = NDArray[np.float64]


def beat_strengths(metre: str) -> Floats:
    """Return music21's accent weight at each tick of a bar."""
    levels = METRES[metre]
    on_level = np.arange(levels[0])[:, None] % np.array([*levels, 1]) == 0
    return 0.5 ** on_level.argmax(axis=1)


@cache
def usual_rhythms() -> beat.Rhythms:
    """Turn the counts of (place, value before, value) into the kernel's tables."""
    *cells, numbers = json.loads(RHYTHMS_FILE.read_bytes())
    counts = np.zeros((len(_TICK), len(VALUES) + 1, len(VALUES)))
    counts[tuple(cells)] = numbers
    next_place = (np.arange(len(_TICK)) - _TICK)[:, None] + (_TICK[:, None] + VALUES) % _BAR[
        :, None
    ]
    openings = np.zeros((2, len(VALUES), len(_TICK)))
    for own, taken in zip(openings, (counts[:, -1], counts.sum(axis=1)), strict=True):
        np.add.at(own, (np.arange(len(VALUES)), next_place), taken / taken[TICKS:].sum())
    openings[0] = 0.9 * openings[0] + 0.1 * openings[1]
    next_value, visits = _next_values(counts), counts.sum(axis=2, keepdims=True) + 1e-3
    next_anywhere = (next_value * visits).sum(axis=0) / visits.sum(axis=0)
    return beat.Rhythms(
        VALUES / TICKS,
        _TICK,
        _BAR,
        np.concatenate([beat_strengths(metre) for metre in METRES]),
        next_place.astype(np.int32),
        next_value.astype(np.float32),
        next_anywhere.astype(np.float32),
        openings.astype(np.float32),
    )


def _next_values(counts: Floats) -> Floats:
    """Where counts are few, fall back on the place alone, then on the place in the beat."""
    in_beat = counts[:TICKS].sum(axis=1)
    landings = np.sqrt(in_beat.sum(axis=1) + 1)[(np.arange(TICKS)[:, None] + VALUES) % TICKS]
    anywhere = np.sqrt(in_beat.sum(axis=0) + 10) * landings
    by_beat = _blended(in_beat, anywhere / anywhere.sum(axis=1, keepdims=True), 20)
    by_place = _blended(counts.sum(axis=1), by_beat[_TICK % TICKS], 10)
    return _blended(counts, by_place[:, None], 10)


def _blended(counts: Floats, fallback: Floats, weight: float) -> Floats:
    return (counts + weight * fallback) / (counts.sum(axis=-1, keepdims=True) + weight)
