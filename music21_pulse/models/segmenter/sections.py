"""Cutting a long piece into sections the size of a song, which begin and end with a phrase."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from music21_pulse.melody import Melody
from music21_pulse.models.segmenter.tunes import Floats

LONG = 200  #: A melody with more notes than this is cut,
SECTION = 80  #: into sections of about this many.


def cuts(strength: Floats, *, staggered: bool = False) -> list[int]:
    """Return each section's first note, then the number of notes.

    Each cut follows the strongest end within a window. Staggered windows lie between the others.
    """
    reach, n = SECTION // 4, len(strength)
    first = SECTION // 2 if staggered else SECTION
    windows = range(first - reach, n - 3 * reach, SECTION)
    return [0, *(w + int(strength[w : w + 2 * reach].argmax()) + 1 for w in windows), n]


def sections(melody: Melody, bounds: list[int]) -> list[Melody]:
    return [melody[start:stop] for start, stop in pairwise(bounds)]


def in_sections(melody: Melody, probabilities: Callable[[list[Melody]], list[Floats]]) -> Floats:
    """Return the probabilities of a long melody's notes, from those of its sections.

    The first cuts follow the longest waits, and later ones the likeliest ends. A cut is itself no
    evidence of an end, so a note takes its value from two cuttings, as it is far from their cuts.
    """
    chances = np.nan_to_num(np.diff(melody.onset, append=np.nan))
    chances += abs(np.diff(melody.pitch, append=melody.pitch[-1])) * 1e-3 * (chances.mean() or 1)
    notes, found, weights = np.arange(len(melody)), [], []
    for staggered in (False, True, False):
        bounds = cuts(chances, staggered=staggered)
        chances = np.concatenate(probabilities(sections(melody, bounds)))
        inner = np.array([-SECTION, *bounds[1:-1], len(melody) + SECTION]) - 1
        after = np.searchsorted(inner, notes)
        found.append(chances)
        to_end, from_start = inner[after] - notes, notes - inner[after - 1]
        weights.append(np.minimum(to_end, from_start) ** 2)
    return np.average(found[1:], axis=0, weights=weights[1:])
