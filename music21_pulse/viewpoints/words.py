"""Viewpoint values in a musician's words."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from music21_pulse.viewpoints.symbols import TIMING_FRACTIONS

Words = Callable[[int], str]

_INTERVALS = (
    *("unison", "semitone", "tone", "minor third", "major third", "fourth", "tritone", "fifth"),
    *("minor sixth", "major sixth", "minor seventh", "major seventh", "octave"),
    *("minor ninth", "major ninth", "minor tenth", "major tenth"),
)
_STEPS = ("unison", "step", "third", "fourth", "fifth", "sixth", "seventh", "octave", "wide leap")
_DEGREES = ("tonic", "minor second", "second", *_INTERVALS[3:11], "leading note")
_NOTE_VALUES = {
    Fraction(4): "whole note",
    Fraction(2): "half note",
    Fraction(1): "quarter note",
    Fraction(1, 2): "eighth note",
    Fraction(1, 4): "sixteenth note",
    Fraction(1, 8): "32nd note",
    Fraction(1, 16): "64th note",
}
_RATIOS = ("", "4/3", "3/2", "2", "5/2", "3", "4", "5", "6", "8 or more")


def article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeio8' else 'a'} {noun}"


def plural(count: object, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def interval(semitones: int) -> str:
    """Name an interval's size."""
    size = abs(semitones)
    return _INTERVALS[size] if size < len(_INTERVALS) else f"{size}-semitone leap"


def scale_steps(steps: int) -> str:
    """Name an interval's size, whether major or minor."""
    return _STEPS[min(abs(steps), len(_STEPS) - 1)]


def move(size: Words) -> Words:
    """Say what a note does: "falls a tone"."""
    return lambda v: f"{'rises' if v > 0 else 'falls'} {article(size(v))}" if v else "repeats"


def move_noun(size: Words) -> Words:
    """Name what a note did: "a falling tone"."""
    return lambda v: f"a {'rising' if v > 0 else 'falling'} {size(v)}" if v else "a repeated note"


def height(reference: str) -> Words:
    """Place a note against another: "is a fifth above the first note"."""
    return lambda v: (
        f"is {article(interval(v))} {'above' if v > 0 else 'below'} {reference}"
        if v
        else f"is level with {reference}"
    )


def degree(value: int) -> str:
    return f"the {_DEGREES[value % 12]}"


def key_degree(value: int) -> str:
    return f"{degree(value)} of a {'minor' if value >= 12 else 'major'} key"


def graded_count(grade: int, noun: str, top: int = 10) -> str:
    """Spell out a graded count: grades 4, 5, 6, 7 ... start at 4, 6, 8, 12 ..."""
    if grade < 4:
        return plural(grade, noun)
    first, after = ((2 + g % 2) << (g // 2 - 1) for g in (grade, grade + 1))
    return f"over {first - 1} {noun}s" if grade >= top else f"{first} to {after - 1} {noun}s"


def vote_share(grade: int) -> str:
    """Give the share of memory's votes at which a grade starts."""
    odds = 2.0 ** (grade - 8.5)
    share = 100 * odds / (1 + odds)
    return f"about {share:.{int(share < 1)}f}%" if grade else "almost none"


def length(quarters: Fraction) -> str:
    """Name a length of time: "a dotted quarter note"."""
    for prefix, ratio in (("", 1), ("dotted ", Fraction(3, 2)), ("triplet ", Fraction(2, 3))):
        if quarters / ratio in _NOTE_VALUES:
            return article(prefix + _NOTE_VALUES[quarters / ratio])
    return f"{float(quarters):.3g} quarter notes"


def gap(symbol: int) -> str:
    return length(TIMING_FRACTIONS[min(max(symbol, 0), len(TIMING_FRACTIONS) - 1)])


def twelfths(value: int) -> str:
    return length(Fraction(abs(value), 12))


def place(value: int) -> str:
    return f"lands {twelfths(value)} into the bar" if value else "lands on the downbeat"


def gap_ratio(value: int) -> str:
    if not value:
        return "comes after the same wait as the note before"
    times = _RATIOS[min(abs(value), len(_RATIOS) - 1)]
    return f"comes after a wait {times} times {'longer' if value > 0 else 'shorter'} than the last"


def choice(*phrases: str, start: int = 0) -> Words:
    """Give each value from ``start`` its own phrase."""
    return lambda v: phrases[min(max(v - start, 0), len(phrases) - 1)]
