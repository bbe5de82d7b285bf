"""Where in its bar a moment falls, and how strong a beat that is."""

import math
import re
from bisect import bisect_right
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from music21 import common, meter

from music21_pulse.errors import ReadError
from music21_pulse.reading.notation import TOLERANCE, Barline, Part

MAX_BEATS = 128


class Bar(NamedTuple):
    """A written bar. Its downbeat comes before its start if it is a pickup or a second half."""

    start: float
    downbeat: float
    number: int
    metre: str | None


@lru_cache(maxsize=256)
def _signature(metre: str) -> meter.TimeSignature:
    if max(map(int, re.findall(r"\d+", metre))) > MAX_BEATS or re.search(r"\b0+\b", metre):
        raise ReadError(f"the time signature {metre} cannot be counted")
    return meter.TimeSignature(metre)


@lru_cache(maxsize=256)
def bar_length(metre: str | None) -> float:
    """Return the quarter notes in a full bar, or NaN in free time."""
    return float(_signature(metre).barDuration.quarterLength) if metre else math.nan


@lru_cache(maxsize=16384)
def _strength(metre: str, position: float) -> float:
    within = common.opFrac(round(position % bar_length(metre), 9))
    return _signature(metre).getAccentWeight(within, forcePositionMatch=True)


class Extent(NamedTuple):
    """The quarter notes that a part's bar takes: in all, to its last note's end, and by metre."""

    written: float
    sounding: float
    full: float


def shared_length(extents: list[Extent]) -> float:
    """Return the length of a bar in all parts. A miscounted rest does not lengthen it."""
    played = [extent for extent in extents if extent.sounding] or extents
    right = [extent for extent in played if abs(extent.written - extent.full) < TOLERANCE]
    written = max(extent.written for extent in right or played)
    return max(written, *(extent.sounding for extent in played))


class Bars:
    """The bars of one part. Without barlines, they are counted off from each time signature."""

    def __init__(self, part: Part) -> None:
        metres = sorted(dict([(0.0, None), *part.metres]).items())
        lines = _distinct(part.barlines)
        inner = [line for line in lines if line.time < part.end - TOLERANCE]
        self._counted = len(inner) < 2
        if self._counted:
            self._bars = _counted_bars(metres, lines[0].number)
        else:
            self._bars = _written_bars([*inner, Barline(part.end, heavy=True)], metres)
        self._starts = [bar.start - TOLERANCE for bar in self._bars]

    def locate(self, time: float) -> tuple[float, float, float]:
        """Return the bar position, beat strength and bar number at a time, NaN if unknown."""
        _, downbeat, number, metre = self._bars[max(bisect_right(self._starts, time) - 1, 0)]
        if metre is None:
            return math.nan, math.nan, math.nan if self._counted else number
        position = time - downbeat
        if self._counted:
            passed = int((position + TOLERANCE) // bar_length(metre))
            position, number = position - passed * bar_length(metre), number + passed
        position = round(position, 9) if position > TOLERANCE else 0.0
        return position, _strength(metre, position), number


def _distinct(barlines: list[Barline]) -> list[Barline]:
    """Join barlines that fall together, and start with one."""
    lines = [Barline(0.0)]
    for line in sorted(barlines, key=lambda line: line.time):
        last = lines[-1]
        if line.time - last.time > TOLERANCE:
            lines.append(line)
        else:
            number = last.number if line.number is None else line.number
            lines[-1] = Barline(
                last.time, number, last.heavy or line.heavy, last.ending or line.ending
            )
    return lines


def _counted_bars(metres: list[tuple[float, str | None]], first: int | None) -> list[Bar]:
    """Return the first bar in each metre."""
    bars = [Bar(0.0, 0.0, 1 if first is None else first, metres[0][1])]
    for time, metre in metres[1:]:
        last = bars[-1]
        passed = (time - last.downbeat) / bar_length(last.metre) if last.metre else 0
        if len(bars) == 1 and 0 < passed <= 1 and time < bar_length(metre):
            # Notation programs export a pickup as one bar in a shorter metre.
            bars[0] = last = Bar(0.0, time - bar_length(metre), 0, metre)
        bars.append(Bar(time, time, last.number + math.ceil(passed - TOLERANCE), metre))
    return bars


def _written_bars(lines: list[Barline], metres: list[tuple[float, str | None]]) -> list[Bar]:
    """Return the bars between barlines, of which the last is the end of the part."""
    changes = [time - TOLERANCE for time, _ in metres]
    bars: list[Bar] = []
    first_ending = 0.0  # Where in its bar the last first ending began.
    for (line, closing), after in zip(pairwise(lines), [*lines[2:], lines[-1]], strict=True):
        metre = metres[bisect_right(changes, line.time) - 1][1]
        full = bar_length(metre)
        short = closing.time - line.time < full - TOLERANCE
        completed = abs(after.time - line.time - full) < TOLERANCE
        downbeat = line.time
        if not bars:
            number = (0 if short else 1) if closing.number is None else closing.number - 1
            if short:
                downbeat = closing.time - full
        elif line.ending > 1:
            downbeat, number = line.time - first_ending * short, bars[-1].number + 1
        elif short and abs(closing.time - bars[-1].downbeat - full) < TOLERANCE:
            downbeat, number = bars[-1].downbeat, bars[-1].number
        elif short and line.heavy and not (closing.heavy or line.ending or completed):
            # The pickup to a new section.
            downbeat, number = closing.time - full, bars[-1].number
        else:
            number = bars[-1].number + 1
        if line.ending == 1:
            first_ending = line.time - downbeat
        bars.append(Bar(line.time, downbeat, number if line.number is None else line.number, metre))
    return bars
