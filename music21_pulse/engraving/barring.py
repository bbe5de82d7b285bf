"""The bars that melodies imply, for music that comes without a score."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from music21_pulse.engraving.to_stream import METRES
from music21_pulse.errors import ReadError
from music21_pulse.melody import Melody, stack
from music21_pulse.reading.bars import Bars, bar_length
from music21_pulse.reading.notation import Part

MAX_BARS = 100_000
#: Quarter notes between the unseen barlines at which music without a metre may change line.
_FREE_BAR = 8
#: Barlines fall on 32nd notes. A played note is less than a 16th from the beat that it stands for.
_STEP, _PLAYED_SLACK = Fraction(1, 8), 0.26


class WrittenBar(NamedTuple):
    """A bar to write. A pickup starts after its downbeat, and free time has no metre or number."""

    start: Fraction
    end: Fraction
    downbeat: Fraction
    number: int | None
    metre: str | None


def bars_of(melodies: Sequence[Melody], start: float, end: float) -> list[WrittenBar]:
    """Return bars that cover the time from ``start`` to ``end``, as the notes' positions imply."""
    fields = ("onset", "bar_position", "beat_strength", "measure")
    notes = np.column_stack([stack(melodies, field) for field in fields])
    notes = notes[np.isfinite(notes[:, 1]) & (notes[:, 0] >= start) & (notes[:, 0] <= end)]
    notes = notes[np.argsort(notes[:, 0], kind="stable")]
    if (end - start) / _FREE_BAR > MAX_BARS:
        raise ReadError(f"it lasts {end - start:,.0f} quarter notes, which is too long to draw")
    if not len(notes):
        lines = map(Fraction, range(math.floor(start), math.ceil(end) + _FREE_BAR, _FREE_BAR))
        return [WrittenBar(a, b, a, None, None) for a, b in pairwise(lines)]
    metres = _Metres(stack(melodies, "bar_position"), stack(melodies, "beat_strength"))
    heard = _bars_with_notes(notes)
    bars: list[WrittenBar] = []
    full = metres.likeliest_length()
    for (begins, downbeat, number), following in zip(heard, [*heard[1:], None], strict=True):
        ends = Fraction(end) if following is None else following[0]
        count = 0 if following is None else following[2] - number  # NaN without bar numbers.
        span = ends - downbeat
        if following is not None and following[0] == following[1]:
            even = span / int(count) if count >= 1 else span if span % full else full
            full = even if metres.of(even) else full
        number = (bars[-1].number or 0) + 1 if bars and math.isnan(number) else number
        for k in range(max(math.ceil(span / full - 0.02), 1)):
            beat = downbeat + k * full
            last = min(beat + full, ends) if following else beat + full
            shown = (int(downbeat >= 0) if math.isnan(number) else int(number)) + k
            bars.append(WrittenBar(max(beat, begins), last, beat, shown, metres.of(full)))
        if following is not None:
            bars[-1] = bars[-1]._replace(end=ends)
    return _opened(bars, start)


def _bars_with_notes(notes: np.ndarray) -> list[tuple[Fraction, Fraction, float]]:
    """Return the start, downbeat and number of each bar in which some note begins."""
    downbeats = notes[:, 0] - notes[:, 1]
    firsts = [0]
    for i in range(1, len(notes)):
        if downbeats[i] > downbeats[firsts[-1]] + 2 * _PLAYED_SLACK - 0.1:
            firsts.append(i)
    found: list[tuple[Fraction, Fraction, float]] = []
    for first, after in pairwise([*firsts, len(notes)]):
        guesses = downbeats[first:after]
        exact = (
            abs(guesses[0] / _STEP - round(guesses[0] / _STEP)) < 0.04 and np.ptp(guesses) < 0.01
        )
        step = _STEP if exact else Fraction(1, 2)
        downbeat = round(float(np.median(guesses)) / step) * step
        is_pickup = first > 0 and downbeat < notes[first - 1, 0] + 0.01 and exact
        begins = _floor(notes[first, 0]) if is_pickup else downbeat
        if not found or begins > found[-1][0]:
            found.append((begins, downbeat, notes[first, 3]))
    return found


def _opened(bars: list[WrittenBar], start: float) -> list[WrittenBar]:
    """Add bars for what sounds before the first, and begin a pickup at its first note."""
    first = bars[0]
    full = Fraction(bar_length(first.metre))
    missing = max(math.ceil((first.start - start - _PLAYED_SLACK / 2) / full), 0)
    for back in range(missing):
        end = first.start - back * full
        number = (first.number or 0) - back - 1
        bars.insert(0, WrittenBar(end - full, end, end - full, number, first.metre))
    if (bars[0].number or 0) < 1 and _floor(start) < bars[0].end:
        bars[0] = bars[0]._replace(start=max(bars[0].start, _floor(start)))
    return bars


def _floor(time: float) -> Fraction:
    return math.floor(time / _STEP + 0.04) * _STEP


class _Metres:
    """Chooses among time signatures by how well their accents agree with the notes'."""

    def __init__(self, positions: np.ndarray, strengths: np.ndarray) -> None:
        known = np.nan_to_num(np.column_stack([positions, strengths]))
        places, counts = np.unique(known[np.isfinite(positions)], axis=0, return_counts=True)
        self._agreement = {}
        for metre in METRES:
            bars = Bars(Part(metres=[(0.0, metre)]))
            theirs = np.array([bars.locate(position)[:2] for position in places[:, 0]])
            self._agreement[metre] = (counts @ (np.abs(theirs - places) < 1e-3)).sum()

    def likeliest_length(self) -> Fraction:
        return Fraction(bar_length(max(METRES, key=self._agreement.__getitem__)))

    def of(self, length: Fraction) -> str | None:
        """Return the time signature of bars of this many quarter notes, if there is one."""
        if fitting := [metre for metre in METRES if bar_length(metre) == length]:
            return max(fitting, key=self._agreement.__getitem__)
        for unit in (1, 2, 4, 8, 16):
            beats = length * unit / 4
            if beats.denominator == 1 and 0 < beats <= 24 and (unit >= 4 or beats > 1):
                return f"{beats}/{unit}"
        return None
