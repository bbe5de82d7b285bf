"""Each candidate in the scale and key heard so far."""

from music21_pulse._kernels.encoding import CHORD_TYPES
from music21_pulse.melody import pitch_class_name
from music21_pulse.viewpoints import words as w
from music21_pulse.viewpoints.viewpoint import declare

#: By fifths from the centre of a diatonic scale, which is D among the white keys.
_SOLFA = (
    *("sharp sol", "flat mi", "flat ti", "fa", "do", "sol"),
    *("re", "la", "mi", "ti", "sharp fa", "sharp do"),
)


def solfa(fifths: int, scale: str = "the scale so far") -> str:
    return f"'{_SOLFA[(fifths + 6) % 12]}' in {scale}"


def degree_in(which: str, value: int) -> str:
    """Name a degree: "the fifth of the local major key"."""
    return w.key_degree(value).replace(" of a ", f" of the {which} ")


def chord_name(number: int) -> str:
    """Name one of the kernel's ``CHORD_TYPES``, with its article."""
    return w.article(CHORD_TYPES[number - 1][0]) if 0 < number <= len(CHORD_TYPES) else "no chord"


inflection = w.choice(
    "displaces no semitone neighbour",
    "displaces the semitone below it from the scale",
    "displaces the semitone above it from the scale",
    "lies between two more recent semitone neighbours",
)


def _outline(value: int) -> str:
    if chord_name(value) == "a unison":
        return "is the same note as the last three in some octave"
    return f"outlines {chord_name(value)} together with the last three notes"


def _own_step(value: int) -> str:
    if value == 0:
        return "repeats the previous pitch"
    way, passed = "rises" if value > 0 else "falls", abs(value) - 1
    if not passed:
        return f"{way} without skipping a note of the scale so far"
    return f"{way} past {'at least ' * (passed == 5)}{w.plural(passed, 'note')} of the scale so far"


def _remoteness(low: int | None, high: int | None) -> str:
    names = [name for k, name in enumerate(_SOLFA) if (low or 0) <= abs(k - 6) <= _or(high, 6)]
    sets = {
        (None, 2): "is in the pentatonic core of the scale so far",
        (None, 3): "is in the scale so far",
        (3, None): "is outside the pentatonic core of the scale so far",
        (4, None): "is outside the scale so far",
    }
    if (low, high) in sets:
        return sets[low, high]
    if len(names) > 6:
        others = [f"'{name}'" for name in _SOLFA if name not in names]
        return f"is not {w.either(others or ['absent'])} in the scale so far"
    return f"is {w.either([repr(name) for name in names] or ['absent'])} in the scale so far"


def _or(value: int | None, default: int) -> int:
    return default if value is None else value


declare(
    "pitch_class",
    w.each(lambda value: f"is {pitch_class_name(value)} in any octave"),
    "key",
    lags={"pitch": (0,)},
    needs={"absolute"},
    example=("C4 A4", 9),
)
declare(
    "class_from_first",
    w.each(lambda value: w.height("the first note")(value, value) + " in some octave"),
    "key",
    lags={"pitch": (0,)},
    example=("C4 G3", 7),
)
declare(
    "degree",
    w.each(lambda value: f"is {w.degree(value)} of the key"),
    "key",
    lags={"timing": (1,)},
    noun=lambda value: f"{w.degree(value)} of the key",
    example=("D4 F#4 A4 D4 E4", 2),
)
declare(
    "key_degree",
    w.each(lambda value: f"is {w.key_degree(value)}"),
    "key",
    noun=w.key_degree,
    example=("A3 C4 E4 A4 B3", 14),
)
declare(
    "timed_degree",
    w.each(lambda value: f"is {w.key_degree(value)}"),
    "key",
    lags={"pitch": (0, 1, 2)},
    noun=w.key_degree,
    example=("G4:2 E4:0.25 B4:0.25 D5:2 A4", 2),
)
declare(
    "fifths",
    w.each(lambda value: f"is {solfa(value)}"),
    "key",
    lags={"pitch": (0,)},
    noun=solfa,
    example=("C4 D4 E4 F4 G4 A4 B4 C5", -2),
)
declare(
    "remoteness",
    _remoteness,
    "key",
    lags={"pitch": (0,)},
    tests="thresholds",
    bounds=(0, 6),
    example=("C4 D4 E4 F4 G4 A4 B4 F#4", 4),
)
declare(
    "class_heard",
    w.counted(
        "has been heard in some octave {}",
        "time",
        "has not been heard in any octave",
        some="has been heard in some octave",
        graded=True,
    ),
    "key",
    lags={"pitch": (0,)},
    needs={"memory"},
    never_below=("times_heard",),
    tests="thresholds",
    bounds=(0, 10),
    example=("C4 G4 C5 C4", 2),
)
declare(
    "clash",
    w.counted(
        "is a new note whose semitone neighbours have been heard {}",
        "time",
        "does not clash with the scale so far",
        some="is a new semitone neighbour of an earlier note",
        graded=True,
    ),
    "key",
    lags={"pitch": (0,)},
    needs={"memory"},
    tests="thresholds",
    bounds=(0, 10),
    example=("F4 G4 F4 F#4", 3),
)
declare(
    "recent_degree",
    w.each(lambda value: f"is {degree_in('local', value)}"),
    "key",
    lags={"pitch": (0, 1)},
    noun=lambda value: degree_in("local", value),
    example=("C4 E4 G4 " * 6 + "D4 F#4 A4 " * 3 + "E4", 2),
)
declare(
    "own_step",
    w.each(_own_step),
    "key",
    lags={"pitch": (0, 1)},
    example=("C4 D4 E4 G4 A4 D5", 2),
)
declare(
    "own_inflection",
    inflection,
    "key",
    lags={"pitch": (0,)},
    example=("F#4 G4 F4 A4 F#4", 3),
)
declare(
    "class_ago",
    w.counted("was last heard in some octave {} ago", "note", "is sounding", graded=True),
    "key",
    lags={"pitch": (0,)},
    needs={"memory"},
    tests="thresholds",
    bounds=(1, 10),
    example=("C4 D4 E4 C5", 3),
)
declare(
    "outline",
    w.each(_outline),
    "key",
    lags={"pitch": (0,)},
    example=("G4 B4 D5 F5", 4),
)
