"""Moves, register and the shape of the line.

An example lists notes, with ``:`` before a length in quarter notes, ``r`` for a rest and ``|`` for
a bar line. Parts are separated by ``/``, from the top down, and ``*`` marks the one predicted.
"""

from collections.abc import Callable
from typing import Any

from music21_pulse.melody import pitch_name
from music21_pulse.viewpoints import moves
from music21_pulse.viewpoints import words as w
from music21_pulse.viewpoints.viewpoint import declare


def _declare_move(name: str, of_move: Callable[[int], int], **details: Any) -> None:
    declare(name, moves.words(of_move), "proximity", of_move=of_move, **details)


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)


def _run(low: int | None, high: int | None) -> str:
    """Values count rises in a row, or falls if negative."""
    if high is not None and (low is None or high <= 0):
        low, high, way = -high, None if low is None else -low, "fall"
    else:
        way = "rise"
    other = "fall" if way == "rise" else "rise"
    least = low or 0
    if high is None and least <= 0:
        return f"does not follow {f'{1 - least} {other}s in a row' if least else f'a {other}'}"
    if least < 0:
        return f"follows at most {w.plural(-least, other)} or {w.plural(high, way)} in a row"
    count = w.counted(
        "follows {} in a row", way, "follows a repeated note", some=f"follows a {way}"
    )
    return count(least, high).replace(f"1 {way} in a row", f"a single {way}")


def _position(low: int | None, high: int | None) -> str:
    first = w.first_count(max(low or 0, 0))
    if high is None:
        return f"comes after the first {w.plural(first, 'note')}"
    last = w.first_count(max(high, 0) + 1)
    return f"is among notes {first + 1} to {last}" if first else f"is in the first {last} notes"


declare(
    "pitch",
    w.ranged(
        lambda pitch: f"is {pitch_name(pitch)}",
        lambda low: f"is {pitch_name(low)} or higher",
        lambda high: f"is {pitch_name(high)} or lower",
        lambda low, high: f"is between {pitch_name(low)} and {pitch_name(high)}",
    ),
    "register",
    lags={"pitch": (0, 1)},
    needs={"absolute"},
    tests="either",
    noun=pitch_name,
    example=("C4 D4", 62),
)
declare(
    "distant",
    w.choice("stays within reach", "leaps to a distant pitch"),
    "proximity",
    lags={"pitch": (0,)},
    elsewhere=1,
    example=("C4 C7", 1),
)
_declare_move("interval", int, lags={"pitch": (0, 1, 2)}, tests="either", example=("E4 D4", -2))
_declare_move(
    "leap",
    lambda move: min(abs(move), 13),
    lags={"pitch": (0, 1)},
    tests="either",
    elsewhere=13,
    example=("G4 C4", 7),
)
_declare_move(
    "step",
    moves.scale_steps,
    lags={"pitch": (0, 1, 2, 3), "timing": (1, 2)},
    example=("C4 Eb4", 2),
)
_declare_move("contour", _sign, lags={"pitch": (0,)}, example=("G4 C4", -1))
_declare_move(
    "extended_contour", lambda move: _sign(move) * (1 + (abs(move) > 5)), example=("C4 G4", 2)
)
declare(
    "from_first",
    w.height("the first note"),
    "register",
    lags={"pitch": (0, 1)},
    tests="either",
    example=("C4 D4 G4", 7),
)
declare("from_second", w.height("the second note"), "register", example=("C4 D4 G4", 5))
declare("from_third", w.height("the third note"), "register", example=("C4 D4 G4 E4", -3))
declare(
    "from_2_back",
    w.height("the note before last"),
    "proximity",
    lags={"pitch": (0, 1)},
    example=("C4 G4 D4", 2),
)
declare(
    "from_3_back",
    w.height("the note three back"),
    "proximity",
    lags={"pitch": (0,)},
    example=("C4 G4 D4 E4", 4),
)
declare(
    "from_4_back",
    w.height("the note four back"),
    "proximity",
    lags={"pitch": (0,)},
    example=("C4 G4 D4 E4 B3", -1),
)
declare(
    "from_before_leap",
    w.height("the note before the last leap"),
    "proximity",
    lags={"pitch": (0,)},
    example=("C5 E4 F4 B4", -1),
)
declare(
    "from_turn",
    w.height("the last turning point"),
    "proximity",
    lags={"pitch": (0,)},
    example=("C4 G4 F4 F4 E4 A4", 2),
)
declare(
    "from_mean",
    w.height("the average pitch so far"),
    "register",
    lags={"pitch": (0, 1)},
    tests="thresholds",
    example=("C4 E4 G4", 5),
)
declare(
    "above_range",
    w.height("the highest note so far"),
    "register",
    lags={"pitch": (0, 1)},
    tests="thresholds",
    example=("C4 G4 E4 A4", 2),
)
declare(
    "below_range",
    w.mirrored(w.height("the lowest note so far")),
    "register",
    lags={"pitch": (0,)},
    tests="thresholds",
    example=("C4 G4 E4 B3", 1),
)
declare(
    "range",
    w.measured("follows notes that span {}", w.interval, none="follows only one pitch"),
    "register",
    lags={"pitch": (0,)},
    tests="thresholds",
    bounds=(0, 24),
    example=("C4 G4 E4 C5", 7),
)
declare(
    "run",
    _run,
    "proximity",
    lags={"pitch": (0,)},
    tests="thresholds",
    bounds=(-4, 4),
    example=("C4 G4 F4 E4 A4", -2),
)
declare(
    "position",
    _position,
    "proximity",
    lags={"pitch": (0,), "timing": (0,)},
    tests="thresholds",
    bounds=(1, 14),
    example=("C4 D4 E4 F4 G4 A4 B4", 5),
)
