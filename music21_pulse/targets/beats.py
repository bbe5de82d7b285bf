"""Times as a listener hears them. docs/timing.md says how played notes get their beat and bars."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import beat
from music21_pulse.melody import Melody, stack, starts
from music21_pulse.targets.rhythms import usual_rhythms
from music21_pulse.targets.waits import is_common, waits

Floats = NDArray[np.float64]

# Following a beat takes longer than scoring the notes, and each model of a melody needs it.
_FOLLOWED: WeakKeyDictionary[Melody, Floats] = WeakKeyDictionary()


class Heard(NamedTuple):
    """Melodies end to end, in the quarter notes that are heard. Notated ones keep their times.

    A note's entries depend on no later onset, except its ``duration``, which depends on the next.
    """

    value: Floats  #: The notated wait that the time since the onset before stands for.
    measured: Floats  #: That time itself, less the player's usual unsteadiness.
    other: Floats  #: The same, if it stands for the second likeliest value.
    other_share: Floats  #: The chance that it was meant instead.
    onset: Floats
    duration: Floats
    bar_position: Floats
    beat_strength: Floats


def heard(melodies: Sequence[Melody]) -> Heard:
    """Take the beat from the file or, where onsets do not fit its grid, from the notes so far."""
    gaps, first_rows = waits(melodies), starts(melodies)
    fields = (stack(melodies, name) for name in Heard._fields[4:])
    written = Heard(gaps, gaps, gaps, np.zeros(len(gaps)), *fields)
    is_played = beat.played_notes(first_rows, gaps, is_common(gaps).view(np.int8))
    if not is_played.any():
        return written
    times, follower = np.array(written), beat.Follower(usual_rhythms())
    for melody, (first, end) in zip(melodies, pairwise(first_rows), strict=True):
        rows = slice(first, end)
        if is_played[rows].any():
            if melody not in _FOLLOWED:
                own = times[:, rows].copy()
                follower.follow(is_played[rows], melody.onset, own)
                _FOLLOWED[melody] = own
            times[:, rows] = _FOLLOWED[melody]
    return Heard(*times)
