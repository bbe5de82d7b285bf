"""From a melody back to notation: the metre that it implies, and a music21 Stream."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby
from typing import Any

import numpy as np
from music21 import clef, common, meter, note, stream

from music21_pulse.errors import SettingError
from music21_pulse.melody import Melody
from music21_pulse.reading.bars import Bars, bar_length
from music21_pulse.reading.notation import TOLERANCE, Part

#: In order of preference, for when a melody fits several.
METRES = "4/4 3/4 2/4 6/8 3/8 9/8 12/8 2/2 3/2 6/4 4/2 5/4 5/8 7/8 7/4 9/4 2/8".split()  # noqa: SIM905

Timed = tuple[Fraction, Any]  #: A music21 object, with its offset.


class Grid:
    """Bars of one metre, laid so that a melody's last note keeps its place in the bar.

    With no metre, time is free and every position is NaN.
    """

    def __init__(self, melody: Melody, metre: str | None) -> None:
        self.metre = metre
        self._bars = Bars(Part(metres=[(0.0, metre)]))
        self.downbeat = melody.onset[0] if len(melody) else 0.0
        if metre and len(melody) and not math.isnan(melody.bar_position[-1]):
            last = melody.onset[-1] - melody.bar_position[-1]
            bars = math.ceil((last - self.downbeat - TOLERANCE) / bar_length(metre))
            self.downbeat = last - bars * bar_length(metre)

    def locate(self, onset: float) -> tuple[float, float]:
        """Return the bar position and beat strength of a time."""
        return self._bars.locate(onset - self.downbeat)[:2]


def grid_for(melody: Melody, metre: str | None) -> Grid:
    """Return a grid in the given metre, or else in the common one that best fits the melody."""
    if metre is not None:
        try:
            bar_length(metre)
        except Exception:  # music21 raises many kinds of exception here.
            raise SettingError(f"metre is {metre!r}; write it like '3/4' or '6/8'") from None
        return Grid(melody, metre)
    if len(melody) and np.isnan(melody.bar_position[-1]):
        return Grid(melody, None)
    known = np.column_stack([melody.bar_position, melody.beat_strength])

    def agreement(grid: Grid) -> int:
        found = np.reshape([grid.locate(onset) for onset in melody.onset], known.shape)
        return int((np.abs(found - known) < TOLERANCE).sum())

    return max((Grid(melody, common_metre) for common_metre in METRES), key=agreement)


def to_stream(melody: Melody, grid: Grid) -> stream.Part:
    """Notate a melody whose onsets and durations are all known. A pickup follows a rest."""
    part = stream.Part()
    events = list(_notes_and_rests(melody, grid.downbeat))
    if grid.metre is None:
        first: stream.Stream[Any] = part
        _insert_all(part, events)
    else:
        bars = _in_bars(events, _exact(bar_length(grid.metre)))
        _insert_all(part, bars)
        first = bars[0][1]
        first.insert(0, meter.TimeSignature(grid.metre))
    first.insert(0, clef.bestClef(part, recurse=True))
    if grid.metre is not None:
        part.makeTies(inPlace=True)
    return part


def _notes_and_rests(melody: Melody, downbeat: float) -> Iterator[Timed]:
    onsets, end = [_exact(time) for time in melody.onset - downbeat], Fraction(0)
    for pitch, onset, duration, following in zip(
        melody.pitch.tolist(), onsets, melody.duration, [*onsets[1:], None], strict=True
    ):
        if onset > end:
            yield end, note.Rest(quarterLength=onset - end)
        end = onset + _exact(duration)
        end = end if following is None else min(end, following)
        written = note.Note(quarterLength=end - onset)
        written.pitch.ps = pitch
        yield onset, written


def _in_bars(events: list[Timed], length: Fraction) -> list[Timed]:
    """Put each event in the bar where it starts. music21's makeMeasures takes quadratic time."""
    onset, last = events[-1]
    count = max(math.ceil((onset + Fraction(last.quarterLength)) / length), onset // length + 1)
    bars = [stream.Measure(number=number + 1) for number in range(count)]
    for number, own in groupby(events, lambda event: event[0] // length):
        _insert_all(bars[number], [(onset % length, event) for onset, event in own])
    bars[-1].rightBarline = "final"
    return [(number * length, bar) for number, bar in enumerate(bars)]


def _insert_all(container: stream.Stream[Any], events: list[Timed]) -> None:
    for time, event in events:
        container.coreInsert(common.opFrac(time), event, ignoreSort=True)
    container.coreElementsChanged()


def _exact(time: float) -> Fraction:
    """Undo rounding, as of a triplet to six decimals."""
    return Fraction(time).limit_denominator(1000)
