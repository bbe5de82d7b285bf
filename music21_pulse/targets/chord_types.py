"""The type, quality and root of every shape of chord."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels.shortlists import CHORD_TYPES, SHAPE
from music21_pulse.sequences.chords import N_SHAPES, SUFFIXES, above_bass, named_shapes

#: Lead sheets have these types too, besides those that the polyphonic model knows.
_EXTENDED = {
    "sus2": "suspended-second chord",
    "6": "major sixth chord",
    "m6": "minor sixth chord",
    "mmaj7": "minor triad with a major seventh",
    "9": "dominant ninth",
    "m9": "minor ninth chord",
    "maj9": "major ninth chord",
    "69": "six-nine chord",
    "9sus4": "ninth chord with a suspended fourth",
    "7b9": "dominant seventh with a flat ninth",
    "7#9": "dominant seventh with a sharp ninth",
    "7#5": "dominant seventh with a sharp fifth",
    "7b5": "dominant seventh with a flat fifth",
    "7#11": "dominant seventh with a sharp eleventh",
    "7b13": "dominant seventh with a flat thirteenth",
    "maj7#11": "major seventh chord with a sharp eleventh",
    "11": "dominant eleventh",
    "m11": "minor eleventh chord",
    "13": "dominant thirteenth",
}
#: The name and the semitones above the root of each type. Saved models hold these numbers.
TYPES = dict(enumerate(CHORD_TYPES, 1)) | {
    number: (name, SUFFIXES[suffix]) for number, (suffix, name) in enumerate(_EXTENDED.items(), 64)
}

#: Broad kinds, by the notes above the root that they have and lack. The first fit counts.
QUALITIES: tuple[tuple[str, set[int], set[int]], ...] = (
    ("a dominant chord", {4, 10}, set()),
    ("an augmented chord", {4, 8}, {7}),
    ("a major chord", {4}, set()),
    ("a diminished chord", {3, 6}, {7}),
    ("a minor chord", {3}, set()),
    ("a chord with no third", set(), set()),
)


@cache
def shape_table() -> NDArray[np.void]:
    """Return the facts about each shape. One of no known type has type 0, and its bass as root."""
    numbers = {frozenset(steps): number for number, (_, steps) in TYPES.items()}
    table = np.zeros(N_SHAPES, SHAPE)
    for shape in range(N_SHAPES):
        members = [0, *above_bass(shape)]
        roots = [named_shapes()[shape][0]] if shape in named_shapes() else members
        readings = [(root, frozenset((m - root) % 12 for m in members)) for root in roots]
        known = (r for r in readings if 0 < numbers.get(r[1], 0) < 64)
        root, steps = next(known, readings[0])
        quality = [has <= steps and not lacks & steps for _, has, lacks in QUALITIES].index(True)
        clashes = sum((member + 1) % 12 in members for member in members)
        table[shape] = numbers.get(steps, 0), quality, root, len(members), clashes
    return table
