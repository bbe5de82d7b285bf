"""Chord symbols as lead sheets write them: "Am7", "F/A", "Bb7(b9)", "N.C."."""

import re
from functools import lru_cache

from music21_pulse.reading.notation import STEPS, ChordSymbol

#: A bass and all the chord's pitch classes, from 0 for C.
Harmony = tuple[int, frozenset[int]]
NO_CHORD: Harmony = (0, frozenset())

#: The semitones above the root of each degree, as in a dominant chord.
DEGREES = {1: 0, 2: 2, 3: 4, 4: 5, 5: 7, 6: 9, 7: 10, 9: 2, 11: 5, 13: 9}

_SIGNS = str.maketrans(
    {"\N{MUSIC SHARP SIGN}": "#", "\N{MUSIC FLAT SIGN}": "b", "\N{MUSIC NATURAL SIGN}": ""}
    | dict.fromkeys("\N{EN DASH}\N{MINUS SIGN}", "-")
    | dict.fromkeys("\N{GREEK CAPITAL LETTER DELTA}\N{INCREMENT}\u25b3", "^")
    | dict.fromkeys("\N{DEGREE SIGN}\N{MASCULINE ORDINAL INDICATOR}", "o")
    | dict.fromkeys("\N{LATIN SMALL LETTER O WITH STROKE}\N{EMPTY SET}\xd8", "h")
    | dict.fromkeys(" :", "")
)
_SYMBOL = re.compile(r"([A-G])(##?|bb?)?(.*?)(?:/([A-Ga-g])(##?|bb?|[+-])?)?")
_QUALITY = re.compile(
    r"""
    (?P<triad>(?i:min(?:or)?|mi|dim|aug|dom|hdim)|m(?![aA](?!dd))|[-+h]|o(?!mit))?
    [(/]?(?P<major>(?i:maj(?:or)?|ma(?!dd))|[M^j])?
    (?P<size>6/?9|13|11|[245679])?
    """,
    re.VERBOSE,
)
_CHANGE = re.compile(
    r"(sus|add|no|omit|maj|M|aug|alt|dim|(?=[-+#b\d]))([-+#b]?)(13|11|[2-79])?([-+](?!\d))?"
)
_ALTERATIONS = {"": 0, "#": 1, "##": 2, "+": 1, "b": -1, "bb": -2, "-": -1}
_TRIADS = {
    **dict.fromkeys(("m", "mi", "min", "minor", "-"), (3, 7)),
    **dict.fromkeys(("dim", "o", "h", "hdim"), (3, 6)),
    **dict.fromkeys(("aug", "+"), (4, 8)),
}


@lru_cache(maxsize=4096)
def parse(text: str) -> Harmony | None:
    """Return a symbol's bass and pitch classes, ``NO_CHORD`` for "N.C.", or None for other text.

    >>> bass, classes = parse("Am7/G")
    >>> bass, sorted(classes)
    (7, [0, 4, 7, 9])
    >>> parse("Fine")
    """
    text = text.strip().translate(_SIGNS)
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1]
    if text.upper().replace(".", "") in ("NC", "N/C", "NOCHORD"):
        return NO_CHORD
    symbol = _SYMBOL.fullmatch(text)
    degrees = degrees_of(symbol[3]) if symbol else None
    if symbol is None or degrees is None:
        return None
    root = STEPS[symbol[1]] + _ALTERATIONS[symbol[2] or ""]
    bass = STEPS[symbol[4].upper()] + _ALTERATIONS[symbol[5] or ""] if symbol[4] else root
    return harmony_of(root, degrees, bass)


def harmony_of(root: int, degrees: dict[int, int], bass: int) -> Harmony:
    """Return the chord with some degrees, in semitones above a root, over a bass."""
    return bass % 12, frozenset({bass % 12, *((root + step) % 12 for step in degrees.values())})


def transposed(chord: ChordSymbol, semitones: float) -> ChordSymbol:
    """Return a chord symbol as it sounds on a transposing instrument."""
    if not chord.classes:
        return chord
    shift = round(semitones)
    classes = frozenset((pitch + shift) % 12 for pitch in chord.classes)
    return ChordSymbol(chord.onset, (chord.bass + shift) % 12, classes)


def in_order(chords: list[ChordSymbol]) -> list[ChordSymbol]:
    """Return the chord symbols in order of time. Of several at one moment, the first is kept."""
    return sorted({round(chord.onset, 5): chord for chord in reversed(chords)}.values())


def degrees_of(suffix: str) -> dict[int, int] | None:
    """Return the semitones of each degree in what follows a root, such as "m7b5", or None."""
    quality = _QUALITY.match(suffix)
    assert quality is not None  # All of it is optional.
    triad, major, size = (quality["triad"] or "").lower(), quality["major"], quality["size"] or ""
    third, fifth = _TRIADS.get(triad, (4, 7))
    degrees = {1: 0, 3: third, 5: fifth}
    if not size and (triad in ("h", "hdim", "dom") or major == "^"):
        size = "7"
    if size in ("7", "9", "11", "13"):
        degrees[7] = 11 if major else 9 if triad in ("dim", "o") else 10
        degrees |= {degree: DEGREES[degree] for degree in range(9, int(size) + 1, 2)}
    elif size == "5":
        if not triad:
            del degrees[3]
    elif size == "4":
        degrees[3] = 5
    else:
        degrees |= {int(digit): DEGREES[int(digit)] for digit in size.replace("/", "")}
    rest = re.sub(r"[(),/]", "", suffix[quality.end() :])
    while rest:
        change = _CHANGE.match(rest)
        if change is None or not change[0] or not _change(degrees, *change.groups("")):
            return None
        rest = rest[change.end() :]
    return degrees


def _change(degrees: dict[int, int], word: str, sign: str, number: str, after: str) -> bool:
    """Follow one addition such as "sus4", "b9" or "5+", and tell whether it makes sense."""
    degree, shift = int(number or 0), _ALTERATIONS[sign or after]
    if word == "sus":
        degrees.pop(3, None)
        degrees[2 if degree == 2 else 4] = 2 if degree == 2 else 5
        if degree in (7, 9):
            degrees |= {7: 10, degree: DEGREES[degree] + shift}
    elif word == "alt":
        degrees.pop(5, None)
        degrees |= {7: 10, 9: 1, 10: 3, 11: 6, 13: 8}
    elif not degree and (word in ("aug", "dim") or (not word and shift and sign in "+-")):
        degrees[5] = 8 if word == "aug" or sign == "+" else 6
    elif not degree:
        return False
    elif word in ("no", "omit"):
        degrees.pop(degree, None)
    elif word in ("maj", "M"):
        degrees |= {degree: DEGREES[degree], 7: 11}
    else:
        # A chord may have both a flat and a sharp ninth.
        twice = degree > 7 and degrees.get(degree, DEGREES[degree]) != DEGREES[degree]
        degrees[degree + twice] = DEGREES[degree] + shift
    return True
