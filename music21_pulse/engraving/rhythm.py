"""Rounding times to ones that can be written, and cutting notes into values that can be tied."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import groupby

from music21_pulse.engraving.tones import SLACK

#: The ways to divide a quarter note, the plainest first.
_DIVISIONS = (1, 2, 4, 3, 8, 6, 5, 12, 16, 7, 32)
#: Quarter notes by which a played note may miss the time that it is written at.
_PLAYED_SLACK = 0.13
#: The lengths of single notes, in quarter notes, plain or dotted, the longest first.
_VALUES = [Fraction(2) ** power * dot for power in range(3, -7, -1) for dot in (Fraction(3, 2), 1)]


class Beats:
    """One staff's quarter notes, each divided as plainly as the onsets in it allow.

    Time counts from a downbeat. Onsets that differ stay apart, and in order.
    """

    def __init__(self, onsets: Iterable[float], played: bool) -> None:
        slack = _PLAYED_SLACK if played else SLACK
        times = sorted(set(onsets))
        self._divisions = {
            beat: _plainest(list(within), slack)
            for beat, within in groupby(times, lambda time: math.floor(time + slack))
        }
        self.onsets: dict[float, Fraction] = {}
        last = None
        for time in times:
            rounded = self.nearest(time) if time % 1 < 1 - slack else Fraction(round(time))
            last = rounded if last is None or rounded > last else self.after(last)
            self.onsets[time] = last

    def division(self, time: float | Fraction) -> int:
        """Return the number of steps in the quarter note that holds a time."""
        steps = self._divisions.get(math.floor(time), 1)
        return 4 if steps < 3 else steps

    def nearest(self, time: float) -> Fraction:
        steps = self.division(time)
        return Fraction(round(time * steps), steps)

    def after(self, time: Fraction) -> Fraction:
        steps = self.division(time)
        return Fraction(math.floor(time * steps) + 1, steps)

    def values(self, start: Fraction, end: Fraction) -> Iterator[Fraction]:
        """Yield the lengths of the tied notes, or the rests, that fill a time within one bar."""
        while start < end:
            length = end - start
            if not _is_triplet(start, length):
                if not _is_binary(start):
                    length = min(length, math.ceil(start) - start)
                elif not _is_binary(end) and math.floor(end) > start:
                    length = math.floor(end) - start
                length = _longest_value(length)
            yield length
            start += length


def _longest_value(length: Fraction) -> Fraction:
    """Return the longest single note that fits, in the tuplet that the length calls for."""
    odd = length.denominator // (length.denominator & -length.denominator)
    unit = Fraction(2 ** (odd.bit_length() - 1), odd)
    return next((value * unit for value in _VALUES if value * unit <= length), length)


def _plainest(times: list[float], slack: float) -> int:
    for steps in _DIVISIONS:
        points = [round(time * steps) for time in times]
        close = all(abs(p / steps - time) <= slack for p, time in zip(points, times, strict=True))
        if close and len(set(points)) == len(points):
            return steps
    return _DIVISIONS[-1]


def _is_binary(time: Fraction) -> bool:
    return time.denominator.bit_count() == 1


def _is_triplet(start: Fraction, length: Fraction) -> bool:
    """Whether a note is one of three in the time of two or four quarter notes."""
    return length in (Fraction(2, 3), Fraction(4, 3)) and (start / length).denominator == 1
