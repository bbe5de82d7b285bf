"""Microtones, which every format reads to the nearest semitone."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from music21_pulse.errors import ReadWarning
from music21_pulse.melody import Melody
from music21_pulse.reading.notation import Note

#: A note that is this close to a semitone is in tune, and not worth a warning.
IN_TUNE_CENTS = 10


def nearest_semitones(pitches: ArrayLike) -> NDArray[np.float64]:
    """Round fractional MIDI pitches. A quarter tone goes down."""
    return np.ceil(np.asarray(pitches, dtype=np.float64).round(4) - 0.5)


def tempered(pitches: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the nearest semitones, and the cents above them."""
    nearest = nearest_semitones(pitches)
    return nearest, (100 * (pitches - nearest)).round(2)


def temper(notes: list[Note]) -> dict[int, float]:
    """Move microtones to semitones, and return the cents of each by the note's identity."""
    microtones = [note for note in notes if note.pitch % 1]
    if not microtones:
        return {}
    nearest, cents = tempered(np.array([note.pitch for note in microtones]))
    for note, pitch in zip(microtones, nearest.tolist(), strict=True):
        note.pitch = pitch
    return dict(zip(map(id, microtones), cents.tolist(), strict=True))


def warn_of_microtones(melodies: Sequence[Melody]) -> None:
    """Give one warning, with the share of notes that were moved, if any was."""
    if not melodies:
        return
    moved = np.abs(np.concatenate([melody.cents for melody in melodies])) > IN_TUNE_CENTS
    if not moved.any():
        return
    affected = [melody for melody in melodies if (np.abs(melody.cents) > IN_TUNE_CENTS).any()]
    count, total = int(moved.sum()), sum(map(len, affected))
    others = f" and {len(affected) - 1:,} more" if len(affected) > 1 else ""
    warnings.warn(
        f"{affected[0].label}{others}: {count:,} of {total:,} notes ({100 * count / total:.3g}%) "
        "are microtones, and were read to the nearest semitone; cents gives each deviation",
        ReadWarning,
        stacklevel=5,
    )
