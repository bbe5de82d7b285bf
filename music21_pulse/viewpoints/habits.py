"""Each candidate against the habits of the melody so far."""

from typing import Any

from music21_pulse.viewpoints import words as w
from music21_pulse.viewpoints.memory import declare_memory
from music21_pulse.viewpoints.viewpoint import declare


def _declare_count(name: str, has: str, has_not: str, **details: Any) -> None:
    words = w.counted(f"{has} {{}}", "time", has_not, some=f"{has} before", graded=True)
    declare_memory(name, words, 10, lags={"pitch": (0,)}, **details)


def _declare_share(name: str, template: str, family: str, parts: int, example: Any) -> None:
    """Declare a share, which is rounded down to so many parts of the whole."""
    declare(
        name,
        w.percentage(template, parts),
        family,
        lags={"pitch": (0,)},
        needs={"memory"},
        tests="thresholds",
        bounds=(0, parts),
        example=example,
    )


_declare_count(
    "preceded_pitch",
    "has led to the previous pitch",
    "has never led to the previous pitch",
    elsewhere=0,
    example=("C4 E4 D4 C4 E4 C4", 2),
)
_declare_count(
    "pitch_in_place",
    "has been heard at this place in the bar",
    "is new at this place in the bar",
    needs={"memory", "rhythm"},
    example=("| C4 E4 | E4 D4 | C4 E4", 1),
)
_declare_count(
    "step_in_place",
    "makes a move that has come at this place in the bar",
    "makes a move that is new at this place in the bar",
    needs={"memory", "rhythm"},
    example=("| C4 E4 | D4 F4 | E4 G4", 2),
)
_declare_share(
    "size_heard",
    "moves by the same interval, up or down, as {} of the moves so far",
    "repetition",
    20,
    ("C4 D4 C4 G4 F4 G4", 15),
)
_declare_share(
    "repeat_share",
    "follows moves of which {} were repeated notes",
    "proximity",
    20,
    ("C4 C4 D4 E4 F4 F4", 5),
)
_declare_share(
    "semitone_share",
    "follows moves of which {} were semitones",
    "key",
    20,
    ("C4 B3 C4 E4 F4 F4", 15),
)
_declare_share(
    "fifths_heard",
    "has filled {} of the time so far, counting its fourth and fifth",
    "key",
    10,
    ("C4:2 E4 G4 F4 C5", 8),
)
