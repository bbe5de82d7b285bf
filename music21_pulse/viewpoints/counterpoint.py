"""Each candidate against the other lines."""

from functools import partial

from music21_pulse.viewpoints import moves
from music21_pulse.viewpoints import words as w
from music21_pulse.viewpoints.harmony import above, declare_among_parts

_DISSONANCES = (
    *(f"{name} above the bass" for name in ("a ninth", "a fourth", "a tritone", "a seventh")),
    "a dissonant bass note",
)
_WAYS = ("repeats {}", "resolves {} down by step", "resolves {} up by step", "leaps from {}")

_declare = partial(declare_among_parts, family="counterpoint")


def _motion(other: str) -> w.Words:
    return w.choice(
        f"stays on its note with {other}",
        f"moves in oblique motion over {other}",
        f"stays on its note while {other} moves",
        *(f"moves in {kind} motion to {other}" for kind in ("contrary", "similar", "parallel")),
    )


def _move_of(phrase: str) -> w.Words:
    def words(low: int | None, high: int | None) -> str:
        allowed = moves.matching(lambda move: max(-13, min(move, 13)), low, high)
        return phrase.format(moves.noun(allowed).replace("a repeated note", "no move"))

    return words


def _imitating(how: str) -> w.Words:
    return w.counted(
        f"imitates another part{how} for {{}}",
        "note",
        f"imitates no other part{how}",
        some=f"imitates another part{how}",
    )


def _part(low: int | None, high: int | None) -> str:
    return w.ranged(
        lambda part: "is in the top part" if part == 1 else f"is in part {part}",
        lambda part: "is below the top part" if part == 2 else f"is in part {part} or a lower one",
        lambda part: f"is in the top {part} parts",
        lambda first, last: f"is in parts {first} to {last}",
    )(low, high)


_declare(
    "over_bass",
    w.height("the bass"),
    tests="thresholds",
    bounds=(-2, 40),
    example=("G4 E4 / C3 C3", 16),
)
_declare(
    "over_part_below",
    w.height("the next part down"),
    lags=(0, 1),
    tests="either",
    bounds=(-8, 25),
    example=("G4 E4 / E4 C4 / C3 C3", 4),
)
_declare(
    "over_part_above",
    w.height("the last note of the next part up"),
    tests="either",
    bounds=(-25, 8),
    example=("G4 C5 / * E4 C4", -7),
)
_declare(
    "over_top_part",
    above("the last note of the top part, in some octave"),
    example=("G4 C5 / E4 E4 / * C3 D3", 7),
)
_declare("motion_to_bass", _motion("the bass"), example=("E4 D4 / C3 G3", 3))
_declare(
    "motion_to_part_below", _motion("the next part down"), example=("E4 F4 / C4 D4 / C3 G2", 5)
)
_declare(
    "parallels",
    w.choice(
        "makes no parallel or hidden fifths or octaves",
        "makes hidden fifths or octaves",
        "makes consecutive fifths",
        "makes consecutive octaves",
    ),
    example=("G4 A4 / C3 D3", 2),
)
_declare(
    "resolution",
    w.each(lambda value: _WAYS[value % 4].format(_DISSONANCES[value // 4 % 5])),
    example=("F4 E4 / G2 C3", 13),
)
_declare(
    "imitation",
    _imitating(""),
    never_below=("strict_imitation",),
    tests="thresholds",
    bounds=(0, 12),
    elsewhere=0,
    example=("r:4 G4 A4 C5 B4 / C4 D4:2 F4 E4:4", 2),
)
_declare(
    "strict_imitation",
    _imitating(" in its rhythm"),
    tests="thresholds",
    bounds=(0, 12),
    elsewhere=0,
    example=("r:4 G4 A4 C5 B4 / C4 D4 F4 E4:5", 2),
)
_declare(
    "bass_move",
    _move_of("comes with {} in the bass"),
    lags=(0, 1),
    tests="either",
    example=("E4 D4 / C3 G2", -5),
)
_declare(
    "part_below_move",
    _move_of("comes with {} in the next part down"),
    tests="either",
    example=("E4 F4 / C4 D4 / C3 G2", 2),
)
_declare(
    "top_move",
    _move_of("follows {} in the top part"),
    tests="either",
    example=("E4 G4 C5 / * C3 E3 F3", 3),
)
_declare(
    "previous_over_bass",
    above("the present bass", "follows a note"),
    example=("C5 B4 / C3 G3", 5),
)
_declare("part", _part, tests="either", bounds=(1, 16), example=("E4 G4 / * C3 E3", 2))
_declare(
    "notes_below",
    w.counted("has {} below it", "note", "is the lowest note", some="is not the lowest note"),
    tests="either",
    bounds=(0, 6),
    example=("E4 F4 / C4:2 / C3 D3", 2),
)
_declare(
    "struck_below",
    w.counted(
        "begins with {}", "lower note", "begins with no lower note", some="begins with a lower note"
    ),
    tests="thresholds",
    bounds=(0, 6),
    example=("E4 F4 / C4:2 / C3 D3", 1),
)
_declare(
    "held_above",
    w.counted(
        "has {} held above it", "note", "has no note held above it", some="has a note held above it"
    ),
    tests="thresholds",
    bounds=(0, 6),
    example=("G4:2 / E4 F4 / * C3 D3", 1),
)
