"""When a note falls, and each candidate against the notes that rhythm and metre single out.

A timing model sees these for the note that has just begun, at a lag of 1.
"""

from typing import Any

from music21_pulse.viewpoints import words as w
from music21_pulse.viewpoints.viewpoint import declare

_RATIOS = ("", "a third", "half", "twice", "2 1/2 times", "3 times", "4 times", "5 times")
_FRACTIONS = ("", "3/4", "2/3", "half", "2/5", "a third", "a quarter", "a fifth", "a sixth")
_ACCENTS = ("the downbeat", "a strong accent", "a medium accent", "a light accent", "no accent")


def _declare(name: str, words: w.Words, family: str = "metre", **details: Any) -> None:
    declare(name, words, family, **{"needs": {"rhythm"}} | details)


def _ratio(value: int) -> str:
    """Values are three times the base-2 logarithm of a ratio."""
    if value < 0:
        return f"{(*_FRACTIONS, 'an eighth')[min(-value, 9)]} as long as"
    if value in (1, 2):
        return f"{_RATIOS[value]} as long again as"
    return f"{(*_RATIOS, '6 times', '8 times')[min(value, 9)]} as long as".strip()


def _compared(template: str) -> w.Words:
    """Put a ratio of two times into a template: "at least twice as long as"."""
    how = w.ranged(
        _ratio,
        lambda v: {0: "no shorter than", 1: "longer than"}.get(v, f"at least {_ratio(v)}"),
        lambda v: {0: "no longer than", -1: "shorter than"}.get(v, f"at most {_ratio(v)}"),
        lambda a, b: f"from {_ratio(a).removesuffix(' as')} to {_ratio(b)}",
    )
    return lambda low, high: template.format(how(low, high))


def _accent(low: int | None, high: int | None) -> str:
    if high == 0 or (low, high) == (1, None):
        return "lands on the downbeat" if high == 0 else "lands off the downbeat"
    if low is not None and low >= 4:
        return "lands on the weakest part of the bar"
    stronger = w.measured("lands on {}", lambda value: _ACCENTS[min(abs(value), 4)])
    return w.mirrored(stronger)(low, high)


def _bar_left(low: int | None, high: int | None) -> str:
    if high is not None and high <= 0:
        return "lands past the expected bar line"
    low = None if low is not None and low <= 0 else low
    if low is None and high is None:
        return "lands anywhere in the bar"
    return w.measured("lands {} before the bar line", w.twelfths)(low, high)


def _bar(number: int) -> str:
    return f"bar {number}" if number > 0 else "the pickup"


def _in_group(size: int) -> w.Words:
    return w.each(lambda bar: f"is in bar {bar} of {w.article(f'{size}-bar group')}")


wait_ratio = _compared("comes after a wait {} the last")
waiting = w.measured("comes after a wait of {}", w.wait)
place_in_bar = w.measured("lands {} into the bar", w.twelfths, none="lands on the downbeat")

_declare(
    "known",
    w.choice(
        "has no known rhythm", "has a rhythm but no metre", "has a metre only", "has a known metre"
    ),
    lags={"pitch": (0,), "timing": (1,)},
    example=("C4 D4", 1),
)
_declare(
    "gap", waiting, "rhythm", lags={"pitch": (0, 1, 2)}, tests="either", example=("C4:0.5 D4", 8)
)
_declare(
    "gap_ratio",
    wait_ratio,
    "rhythm",
    lags={"pitch": (0, 1)},
    tests="either",
    example=("C4:1 D4:2 E4", 3),
)
_declare(
    "pace",
    _compared("follows notes that are on average {} a quarter note"),
    "rhythm",
    lags={"pitch": (0,)},
    tests="thresholds",
    bounds=(-9, 9),
    example=("C4:0.75 D4:0.25 E4", -3),
)
_declare(
    "gap_against_pace",
    _compared("comes after a wait {} the average so far"),
    "rhythm",
    lags={"pitch": (0,)},
    tests="thresholds",
    bounds=(-9, 9),
    example=("C4:0.5 D4:0.5 E4:2 F4", 3),
)
_declare(
    "rest",
    w.choice("follows no rest", "follows a rest"),
    "rhythm",
    lags={"pitch": (0,), "timing": (1,)},
    example=("C4 r D4", 1),
)
_declare(
    "since_long_note",
    w.counted("comes {} into the run since a long note", "note", "follows a long note"),
    "rhythm",
    lags={"pitch": (0,)},
    tests="thresholds",
    bounds=(0, 12),
    example=("C4 D4:2 E4 F4 G4", 2),
)
_declare(
    "from_long_note",
    w.height("the last long note"),
    "rhythm",
    lags={"pitch": (0,)},
    example=("C4 D4:2 E4 F4", 3),
)
_declare(
    "weakness",
    _accent,
    lags={"pitch": (0, 1), "timing": (1, 2)},
    tests="either",
    bounds=(0, 4),
    example=("| C4 D4:0.5 E4", 2),
)
_declare(
    "bar_place",
    place_in_bar,
    lags={"pitch": (0,), "timing": (1,)},
    tests="either",
    bounds=(0, 127),
    example=("| C4:1.5 D4", 18),
)
_declare(
    "first_place",
    w.measured(
        "is in a piece that begins {} into the bar",
        w.twelfths,
        none="is in a piece that begins on the downbeat",
    ),
    lags={"pitch": (0,)},
    tests="thresholds",
    bounds=(0, 127),
    example=("| r:3 C4 | D4", 36),
)
_declare(
    "bar_left",
    _bar_left,
    lags={"pitch": (0,), "timing": (1,)},
    tests="either",
    example=("| C4:3 | D4:2 E4", 12),
)
_declare(
    "bar_length",
    w.measured("is in a bar that lasts {}", w.twelfths),
    lags={"pitch": (0,), "timing": (1,)},
    example=("| C4:3 | D4", 36),
)
_declare(
    "bar_number",
    w.ranged(
        lambda bar: f"is in {_bar(bar)}" if bar <= 32 else "is past bar 32",
        lambda low: f"is past {_bar(low - 1)}",
        lambda high: f"is no later than {_bar(high)}",
        lambda low, high: f"is between {_bar(low)} and {_bar(high)}",
    ),
    lags={"pitch": (0,), "timing": (1,)},
    tests="either",
    bounds=(0, 33),
    example=("| C4:2 | D4:2 | E4 F4 G4 A4 | B4:2 C5:2 | C4", 5),
)
for _size, _value in (2, 1), (4, 1), (8, 5):
    _declare(
        f"bar_of_{_size}",
        _in_group(_size),
        settled_by=("bar_number", *(f"bar_of_{larger}" for larger in (4, 8) if larger > _size)),
        lags={"pitch": (0,), "timing": (1,)},
        example=("| C4 | D4 | E4 | F4 | G4", _value),
    )
_declare(
    "from_downbeat",
    w.height("the last downbeat"),
    lags={"pitch": (0,)},
    example=("| C4 G4 E4", 4),
)
_declare(
    "from_first_downbeat",
    w.height("the first downbeat"),
    "register",
    lags={"pitch": (0,)},
    example=("| r G3 | C4 G4 | D4 E4", 4),
)
_declare(
    "from_beat",
    w.height("the last note on a quarter-note beat"),
    lags={"pitch": (0,)},
    example=("| C4 D4:0.5 E4:0.5 F4", 3),
)
for _name, _ago, _lags, _value in (
    ("1_bar", "a bar", (0,), -3),
    ("2_bars", "two bars", (0, 1), -2),
    ("4_bars", "four bars", (0,), 2),
    ("8_bars", "eight bars", (0,), -3),
):
    _declare(
        f"from_{_name}_back",
        w.height(f"the note {_ago} ago"),
        "repetition",
        lags={"pitch": _lags},
        needs={"rhythm", "memory"},
        example=("| F4 | A4 | B4 | G4 | C4 | D4 | E4 | F4 | D4", _value),
    )
for _bars, _ago, _value in (2, "two bars", 1), (4, "four bars", 0):
    _declare(
        f"step_against_{_bars}_bars_back",
        w.step_against(f"the line did {_ago} ago"),
        "repetition",
        lags={"pitch": (0,)},
        needs={"rhythm", "memory"},
        example=("| C4 | E4 | D4 | E4 | F4 | A4", _value),
    )
