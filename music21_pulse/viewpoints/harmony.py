"""Each candidate in the chord and the key of all the parts."""

from typing import Any

from music21_pulse._kernels.encoding import CHORD_ROLES, CHORD_TYPES
from music21_pulse.viewpoints import words as w
from music21_pulse.viewpoints.memory import declare_memory, matching
from music21_pulse.viewpoints.tonality import degree_in, inflection, solfa
from music21_pulse.viewpoints.viewpoint import declare

_MEMBERS = {
    0: "root",
    2: "ninth",
    3: "third",
    4: "third",
    5: "fourth",
    10: "seventh",
    11: "seventh",
}
_HARMONIES = ("major", "minor", "diminished", "dominant-seventh")
_ROOT_MOVES = (
    *("on the same root", "a semitone up", "a tone up", "a minor third up", "a major third up"),
    *("a fifth down", "a tritone away", "a fifth up", "a major third down", "a minor third down"),
    *("a tone down", "a semitone down"),
)


def declare_among_parts(
    name: str, words: w.Words, family: str = "harmony", lags: tuple[int, ...] = (0,), **details: Any
) -> None:
    declare(name, words, family, lags={"pitch": lags}, needs={"rhythm", "texture"}, **details)


def above(reference: str, verb: str = "is") -> w.Words:
    """Word an interval less its octaves: "is a major third above the bass"."""
    return w.each(lambda v: f"{verb} {w.interval(v % 12 or 12)} above {reference}")


def _chord(number: int) -> str:
    return CHORD_TYPES[(number - 1) % len(CHORD_TYPES)][0]


def _role(value: int) -> str:
    """Name a member of a chord: "the third of a major triad"."""
    if not 0 < value <= len(CHORD_ROLES):
        return "part of a cluster"
    number, semitones = CHORD_ROLES[value - 1]
    if _chord(number) == "unison":
        return "in unison or octaves with the other parts"
    return f"the {_MEMBERS.get(semitones, 'fifth')} of {w.article(_chord(number))}"


def _chord_role(value: int) -> str:
    role = _role(abs(value))
    return f"doubles {role}" if value < 0 and role.startswith("the") else f"is {role}"


def _over_chord(when: str) -> w.Words:
    def words(value: int) -> str:
        number, semitones = divmod(value + 120, 12)
        place = f"{w.interval(semitones)} above the root" if semitones else "the root"
        return f"is {place} of the {_chord(number + 1)} {when}"

    return w.each(words)


def _root_move(value: int) -> str:
    harmony, move = _HARMONIES[value // 12 % 4], _ROOT_MOVES[value % 12]
    return f"makes a {harmony} harmony {move} {'from' if value % 12 else 'as'} the last chord"


def _chord_degree(value: int) -> str:
    degree = w.key_degree(value % 12 + 12 * (value >= 48))
    return f"makes a {_HARMONIES[value // 12 % 4]} harmony on {degree}"


def _sounding_chord(value: int) -> str:
    role = _role(value)
    return f"has a bass that is {role}" + " so far" * role.startswith("the")


def _class_recency(low: int | None, high: int | None) -> str:
    if low is not None and low > 10:
        return "has not sounded in any part"
    if high is not None and high >= 10 and not low:
        return "has sounded in some part"
    template = "last sounded in some part {} ago"
    return w.counted(template, "onset", "sounds in another part", graded=True)(low, high)


declare_among_parts("above_bass", above("the bass"), lags=(0, 1), example=("G4 E4 / C3 C3", 4))
declare_among_parts(
    "chord_role", w.each(_chord_role), lags=(0, 1), example=("C5 E4 / G3 G3 / C3 C3", 3)
)
declare_among_parts(
    "over_chord_before", _over_chord("just heard"), example=("E4 F4 / G3 A3 / C3 F3", -115)
)
declare_among_parts(
    "over_clear_chord",
    _over_chord("heard last"),
    example=("E4 F#4 A4 / G3:3 / C3:3", -111),
)
declare_among_parts(
    "in_chord_before",
    w.choice("was not in the chord just heard", "was in the chord just heard"),
    example=("E4 G4 / G3 B3 / C3 G2", 1),
)
declare_among_parts(
    "in_beat_chord",
    w.choice("was not in the chord on the last beat", "was in the chord on the last beat"),
    example=("E4:0.5 F4:0.25 E4 / C3:2", 1),
)
declare_among_parts("root_move", w.each(_root_move), example=("E4 F4 / G3 A3 / C3 C3", 5))
declare_among_parts(
    "chord_degree",
    w.each(_chord_degree),
    lags=(0, 1),
    example=("E4 C4 D4 / G3 G3 B3 / C3 E3 G2", 7),
)
declare_among_parts(
    "doubling",
    w.counted("doubles {}", "other note", "doubles no other note", some="doubles another note"),
    tests="thresholds",
    bounds=(0, 3),
    example=("E4 C5 / G3 C4 / C3 C3", 2),
)
declare_among_parts(
    "dissonances",
    w.counted("is dissonant with {}", "note", "is consonant", some="is dissonant"),
    lags=(0, 1),
    tests="thresholds",
    bounds=(0, 3),
    example=("E4 F4 / G3 B3 / C3 G2", 2),
)
declare_among_parts(
    "semitone_clashes",
    w.counted(
        "is a semitone from {}",
        "sounding note",
        "is not a semitone from any sounding note",
        some="is a semitone from a sounding note",
    ),
    tests="thresholds",
    bounds=(0, 3),
    example=("G4 B4 / C3:2", 1),
)
declare_among_parts(
    "sounding_chord", w.each(_sounding_chord), example=("C5 C5 / E4 E4 / G3 G3 / C3 C3", 1)
)
declare_among_parts(
    "previous_role",
    w.each(lambda value: f"follows a note that was {_role(value)}"),
    example=("C5 D5 / E4 G4 / G3 G3", 1),
)
declare_among_parts(
    "bass_degree",
    w.each(lambda value: f"has {w.key_degree(value)} in the bass"),
    example=("E4 C4 D4 / G3 G3 B3 / C3 E3 G2", 7),
)
declare_among_parts(
    "bass_over_root",
    above("the last chord's root", "has a bass"),
    example=("E4 F4 / G3 A3 / C3 F3", 5),
)
declare_among_parts(
    "local_degree",
    w.each(lambda value: f"is {degree_in('local', value)}"),
    "key",
    lags=(0, 1),
    noun=lambda value: degree_in("local", value),
    example=("E4 D4 / G3:2 / C3:2", 2),
)
declare_among_parts(
    "overall_degree",
    w.each(lambda value: f"is {degree_in('prevailing', value)}"),
    "key",
    lags=(0, 1),
    noun=lambda value: degree_in("prevailing", value),
    example=("C4 B3 / E3:2 / A2:2", 14),
)
declare_among_parts(
    "local_fifths",
    w.each(lambda value: f"is {solfa(value, 'the local scale')}"),
    "key",
    example=("E4 B4 F#4 / A3 D4 r / C3 G3 r", 4),
)
declare_among_parts(
    "class_recency",
    _class_recency,
    "key",
    tests="thresholds",
    bounds=(0, 11),
    example=("E4 F4 G4 C5 / C3 D3 E3 E3", 3),
)
declare_among_parts(
    "inflection",
    inflection,
    "key",
    example=("A4 F#4 / F3 D3", 1),
)
declare_memory(
    "harmony_repeat",
    matching("continues", "repeat in the same harmonies"),
    16,
    lags={"pitch": (0,)},
    needs={"rhythm", "texture", "memory"},
    elsewhere=0,
    example=("E4 F4 G4 E4 F4 G4 / C3 D3 E3 C3 D3 E3", 2),
)
declare_memory(
    "harmony_sequence",
    matching("continues", "harmonic sequence"),
    16,
    lags={"pitch": (0,)},
    needs={"rhythm", "texture", "memory"},
    elsewhere=0,
    example=("E4 F4 G4 F#4 G4 A4 / C3 D3 E3 D3 E3 F#3", 2),
)
