"""Names for MIDI pitches. A spelling is a place on the line of fifths: F is -1, C 0 and G 1."""

from collections.abc import Iterable

import numpy as np

LETTERS = "FCGDAEB"
_SIGNS = {-2: "♭♭", -1: "♭", 0: "", 1: "♯", 2: "♯♯"}


def key_signature(pitches: Iterable[int]) -> int:
    """Return the number of sharps, or minus the flats, that leaves the fewest accidentals.

    >>> key_signature([65, 67, 69, 70, 72, 76])
    -1
    """
    counts = np.bincount(np.fromiter(pitches, np.int64) % 12, minlength=12)
    simplest_first = sorted(range(-6, 7), key=abs)
    return max(simplest_first, key=lambda k: counts[np.arange(k - 1, k + 6) * 7 % 12].sum())


def spelling_in(sharps: int, pitch: int) -> int:
    """Spell a pitch in a key signature. With none, the black keys are C♯, E♭, F♯, G♯ and B♭."""
    flattest = sharps - 3
    return flattest + (pitch * 7 - flattest) % 12


def spelling_as(letter: str, pitch: int) -> int | None:
    """Spell a pitch with a given letter, unless that takes more than a double sharp or flat."""
    natural = LETTERS.index(letter.upper()) - 1
    alteration = (pitch - natural * 7 + 6) % 12 - 6
    return natural + 7 * alteration if alteration in _SIGNS else None


def written(spelling: int, pitch: int) -> tuple[str, int, int]:
    """Return the letter, the semitones of its accidental, and the octave."""
    alteration, letter = divmod(spelling + 1, 7)
    return LETTERS[letter], alteration, (pitch - alteration) // 12 - 1


def note_name(spelling: int, pitch: int) -> str:
    """Name a pitch as it is spelled.

    >>> note_name(spelling_in(0, 70), 70), note_name(spelling_as("B", 60), 60)
    ('B♭4', 'B♯3')
    """
    letter, alteration, octave = written(spelling, pitch)
    return f"{letter}{_SIGNS[alteration]}{octave}"
