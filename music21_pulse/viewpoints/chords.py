"""What a model can observe of a chord. cython_src/sequences/chord_listener.pxi has the values."""

from music21_pulse._kernels.shortlists import CHORD_VALUES
from music21_pulse.targets.chord_types import QUALITIES, TYPES
from music21_pulse.viewpoints import words as w
from music21_pulse.viewpoints.events import Declarations, declare_shared, familiar, heard

declare = Declarations("chord", "chord", CHORD_VALUES)

_NUMERALS = ("I", "bII", "II", "bIII", "III", "IV", "#IV", "V", "bVI", "VI", "bVII", "VII")
_IN_THE_BASS = (
    *("root", "flat ninth", "ninth", "minor third", "major third", "fourth", "flat fifth", "fifth"),
    *("sharp fifth", "sixth", "seventh", "major seventh"),
)


def _type(number: int) -> str:
    return w.article(TYPES[number][0]) if number in TYPES else "a chord of no common type"


def _quality(number: int) -> str:
    return QUALITIES[number % len(QUALITIES)][0]


def _move(semitones: int, template: str, stays: str, up: str, down: str, across: str) -> str:
    """Word an interval less its octaves in the way of harmony: down a fifth, not up a fourth."""
    if not semitones % 12:
        return stays
    size = {5: -7, 7: 7}.get(semitones % 12, (semitones + 5) % 12 - 5)
    return template.format(across if size == 6 else up if size > 0 else down, w.interval(size))


def _bass_move(semitones: int) -> str:
    return _move(semitones, "{} {} in the bass", "keeps the bass", "rises", "falls", "leaps")


def _root_move(semitones: int) -> str:
    return _move(semitones, "moves its root {} {}", "keeps the root", "up", "down", "by")


def _root_against(root: str) -> w.Words:
    template = f"has its root {{1}} {{0}} {root}"
    return w.each(lambda v: _move(v, template, f"returns to {root}", "above", "below", "from"))


def _in_key(subject: str, key: str) -> w.Words:
    return w.each(
        lambda v: f"{subject} {_NUMERALS[v % 12]} of {key.format('minor' if v >= 12 else 'major')}"
    )


def _notes(template: str, none: str, some: str) -> w.Words:
    return w.counted(template, "note", none, some=some)


def _novelty(low: int | None, high: int | None) -> str:
    """A value is the square root of a percentage, rounded down."""
    if high is None or high >= 10:
        share = f"at least {(low or 0) ** 2}%"
    else:
        share = f"{low**2}% to {(high + 1) ** 2}%" if low else f"under {(high + 1) ** 2}%"
    return f"follows a stretch in which {share} of the chords were new"


# The chord itself.

declare("type", w.each(lambda v: f"is {_type(v)}"), "harmony", (0, 1, 2), noun=_type)
declare("quality", w.each(lambda v: f"is {_quality(v)}"), "harmony", (0, 1, 2), noun=_quality)
declare(
    "inversion",
    w.each(lambda v: f"has its {_IN_THE_BASS[v % 12]} in the bass" if v else "is in root position"),
    "harmony",
    (0, 1),
)
declare.amount(
    "size", _notes("has {}", "", ""), "harmony", 12, bounds=(1, 12), tests="either", lags=(0, 1)
)
declare.amount(
    "clashes",
    w.counted(
        "has {}", "clashing semitone", "has no clashing semitone", some="has a clashing semitone"
    ),
    "harmony",
    12,
    lags=(0, 1),
)
declare(
    "unlisted",
    w.choice("is one of the 31 likeliest chords", "is none of the 31 likeliest chords"),
    "harmony",
    (0, 1),
    elsewhere=1,
)

# Its motion. An interval stands for its inversion too, since octaves do not count.

declare("bass_move", w.each(_bass_move), "harmony", (0, 1, 2))
declare("root_move", w.each(_root_move), "harmony", (0, 1, 2, 3))
for _back in (2, 3, 4):
    declare(f"root_move_{_back}", _root_against(f"the root of {_back} chords back"), "harmony")
declare(
    "same_type",
    w.choice(
        "differs in type or inversion from the chord before",
        "is the chord before, transposed",
        "is the same as the chord before",
    ),
    "harmony",
    (0, 1),
)

# Voice leading.

declare.amount(
    "common_tones",
    _notes(
        "keeps {} of the chord before",
        "keeps no note of the chord before",
        "keeps a note of the chord before",
    ),
    "counterpoint",
    12,
    tests="either",
    lags=(0, 1),
)
declare.amount(
    "voice_leading",
    w.measured(
        "moves its voices by {} in all",
        lambda v: w.plural(v / 2 if v % 2 else v // 2, "semitone"),
        none="has just the notes of the chord before",
    ),
    "counterpoint",
    16,
    lags=(0, 1),
)
declare.amount(
    "semitone_steps",
    _notes(
        "reaches {} by a semitone", "reaches no note by a semitone", "reaches a note by a semitone"
    ),
    "counterpoint",
    6,
    tests="either",
)
declare(
    "bass_was_held",
    w.choice("has a bass from outside the chord before", "has a bass from within the chord before"),
    "counterpoint",
)

# The key.

declare("root_degree", _in_key("is built on", "a {} key"), "key", (0, 1, 2))
declare("bass_degree", _in_key("has its bass on", "a {} key"), "key", (0, 1))
declare("local_degree", _in_key("is built on", "the local {} key"), "key", (0, 1))
declare("from_first", _root_against("the opening root"), "key", (0, 1))
for _name, _where in (("foreign_notes", "the key"), ("locally_foreign", "the local key")):
    declare.amount(
        _name,
        _notes(
            f"has {{}} outside {_where}", f"lies within {_where}", f"has a note outside {_where}"
        ),
        "key",
        5,
        lags=(0, 1),
    )
declare.amount(
    "fresh_notes",
    _notes(
        "has {} that the last three chords lacked",
        "has only notes of the last three chords",
        "has a note that the last three chords lacked",
    ),
    "key",
    11,
)
declare("mode", w.choice("is in a major key", "is in a minor key"), "key")
declare(
    "modulation",
    w.choice("follows chords in the main key", "follows chords that point to another key"),
    "key",
)

# Memory.

declare_shared(declare)
for _name, _what in (("shape", "a type and inversion"), ("bass", "a bass"), ("root", "a root")):
    declare.memory(
        f"{_name}_heard", heard(f"has {_what} heard", f"has {_what} new to the piece"), 10
    )
declare.memory(
    "notes_heard", heard("is a set of notes heard", "is a set of notes new to the piece"), 10
)
declare.memory(
    "new_notes",
    _notes(
        "has {} new to the piece", "has no note new to the piece", "has a note new to the piece"
    ),
    11,
)
declare.memory(
    "change_recall",
    w.share("the chord change", "earlier"),
    18,
    lags=(0, 1),
    elsewhere=0,
    innate=tuple((grade, 0.3) for grade in range(13, 19)),
)
declare.memory("bass_recall", w.share("the bass move", "earlier"), 18)
declare.memory("sequence", declare.matching("continues", "repeat or sequence"), 16, elsewhere=0)
declare.memory("change_familiarity", familiar("a run of changes"), 20)
declare.memory("longest_sequence", declare.matching("follows", "repeat or sequence"), 16)
declare.memory("novelty", _novelty, 10)
