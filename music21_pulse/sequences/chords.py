"""Chords as numbers, and their names.

A chord's *shape* has a bit for each of the eleven pitch classes above its bass, from the semitone
up. Its *symbol* is ``N_SHAPES * bass + shape``, where the bass counts from 0 for C.
"""

from collections.abc import Iterable
from functools import cache

from music21_pulse.melody import pitch_class_name

N_SHAPES = 2048
N_CHORDS = 12 * N_SHAPES

_LETTERS, _NATURALS = "CDEFGAB", (0, 2, 4, 5, 7, 9, 11)
_SCALE_STEPS = (0, 1, 1, 2, 2, 3, 4, 4, 4, 5, 6, 6)  # By semitones above a root.
_MAJOR_ROOTS = ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
_MINOR_ROOTS = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B")

#: The semitones above the root, by suffix. Of two names for an inversion, the earlier is used.
SUFFIXES = {
    "": (0, 4, 7),
    "m": (0, 3, 7),
    "7": (0, 4, 7, 10),
    "m7": (0, 3, 7, 10),
    "maj7": (0, 4, 7, 11),
    "dim": (0, 3, 6),
    "m7b5": (0, 3, 6, 10),
    "dim7": (0, 3, 6, 9),
    "aug": (0, 4, 8),
    "sus4": (0, 5, 7),
    "sus2": (0, 2, 7),
    "5": (0, 7),
    "6": (0, 4, 7, 9),
    "m6": (0, 3, 7, 9),
    "7sus4": (0, 5, 7, 10),
    "add9": (0, 2, 4, 7),
    "madd9": (0, 2, 3, 7),
    "mmaj7": (0, 3, 7, 11),
    "9": (0, 2, 4, 7, 10),
    "m9": (0, 2, 3, 7, 10),
    "maj9": (0, 2, 4, 7, 11),
    "69": (0, 2, 4, 7, 9),
    "9sus4": (0, 2, 5, 7, 10),
    "7b9": (0, 1, 4, 7, 10),
    "7#9": (0, 3, 4, 7, 10),
    "7#5": (0, 4, 8, 10),
    "7b5": (0, 4, 6, 10),
    "7#11": (0, 4, 6, 7, 10),
    "7b13": (0, 4, 7, 8, 10),
    "maj7#11": (0, 4, 6, 7, 11),
    "7no5": (0, 4, 10),
    "11": (0, 2, 4, 5, 7, 10),
    "m11": (0, 2, 3, 5, 7, 10),
    "13": (0, 2, 4, 5, 7, 9, 10),
}


def shape_of(pitches: Iterable[int], bass: int) -> int:
    return sum({1 << (pitch - bass) % 12 for pitch in pitches}) >> 1


def symbol_of(pitches: tuple[int, ...]) -> int:
    """Return the symbol of some MIDI pitches.

    >>> chord_name(symbol_of((57, 60, 65)))
    'F/A'
    """
    bass = min(pitches)
    return bass % 12 * N_SHAPES + shape_of(pitches, bass)


def above_bass(shape: int) -> list[int]:
    """Return a shape's semitones above the bass, without the bass itself."""
    return [step for step in range(1, 12) if shape >> (step - 1) & 1]


def voiced(bass: int, classes: Iterable[int]) -> tuple[int, ...]:
    """Return MIDI pitches: the bass below middle C, and the other pitch classes from it up."""
    return (48 + bass, *sorted(60 + member for member in classes if member != bass))


@cache
def named_shapes() -> dict[int, tuple[int, str]]:
    """Return the root above the bass and the suffix of each shape that has a name."""
    names = {shape_of(steps, 0): (0, suffix) for suffix, steps in SUFFIXES.items()}
    for suffix, steps in SUFFIXES.items():
        for bass in steps:
            shape = shape_of(steps, bass)
            if not {4, 10} <= {*above_bass(shape)}:  # That is heard as a dominant on its bass.
                names.setdefault(shape, (-bass % 12, suffix))
    return names


def chord_name(symbol: int) -> str:
    """Return a lead sheet's name for a chord or, if it has none, its notes from the bass up.

    >>> chord_name(symbol_of((48, 61, 62)))
    '[C C# D]'
    """
    bass, shape = divmod(symbol, N_SHAPES)
    if shape not in named_shapes():
        return f"[{' '.join(pitch_class_name(bass + step) for step in (0, *above_bass(shape)))}]"
    root, suffix = named_shapes()[shape]
    is_minor = 4 not in SUFFIXES[suffix] and 3 in SUFFIXES[suffix]
    name = (_MINOR_ROOTS if is_minor else _MAJOR_ROOTS)[(bass + root) % 12]
    return f"{name}{suffix}/{_spelled(name, -root % 12)}" if root else name + suffix


def _spelled(root: str, semitones: int) -> str:
    """Name the note that lies some semitones above a root: G# over E, and not Ab."""
    letter = (_LETTERS.index(root[0]) + _SCALE_STEPS[semitones]) % 7
    pitch = _NATURALS[_LETTERS.index(root[0])] + root.count("#") - root.count("b") + semitones
    sign = {0: "", 1: "#", 11: "b"}.get((pitch - _NATURALS[letter]) % 12)
    return pitch_class_name(pitch) if sign is None else _LETTERS[letter] + sign
