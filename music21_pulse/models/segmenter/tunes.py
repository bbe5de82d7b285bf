"""Tunes end to end, in terms that neither transposition nor tempo changes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from music21_pulse.melody import Melody, stack, starts

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

#: What is known of a tune's notes. Each includes those before it.
Given = Literal["pitch", "rhythm", "metre"]
GIVEN: tuple[Given, ...] = ("pitch", "rhythm", "metre")

TICKS = 24  #: To a bar.
LONGEST_RUN = 9  #: Notes by which passages are compared.


def what_is_given(melody: Melody) -> Given:
    """Return the most that is known of every note.

    Music that was played freely has bars in its file, but its notes do not keep to them.
    """
    if not (np.diff(melody.onset) >= 0).all() or not melody.onset[-1] > melody.onset[0]:
        return "pitch"
    twelfths = melody.bar_position / _usual_note(melody) * 12
    on_grid = (abs(twelfths - twelfths.round()) < 0.1).mean() > 0.6
    has_bars = np.isfinite(twelfths).all() and (melody.beat_strength > 0).all()
    return "metre" if has_bars and on_grid and _bar_length(melody) > 0 else "rhythm"


def _usual_note(melody: Melody) -> float:
    """Return the middle one of the times between onsets."""
    waits = np.diff(melody.onset)
    waits = np.sort(waits[waits > 0])
    return float(waits[len(waits) // 2])


def _bar_length(melody: Melody) -> float:
    """Return the commonest time between downbeats, or 0 if there is only one."""
    steps = np.diff(melody.onset - melody.bar_position)
    steps = steps[steps > 1e-3]
    if not len(steps):
        return 0.0
    _, first, counts = np.unique((steps / steps.min()).round(2), True, return_counts=True)
    return float(steps[first[counts.argmax()]])


def nearest(values: Floats) -> Floats:
    """Round, so that a value halfway between two always goes up, whatever its rounding error."""
    return np.floor(values + 0.501)


class Tunes:
    """Arrays with an entry per note. Those of rhythm and metre exist only if that is ``given``."""

    def __init__(self, melodies: Sequence[Melody], given: Given) -> None:
        self.starts = starts(melodies)
        self.has_rhythm, self.has_metre = given != "pitch", given == "metre"
        self.note = np.arange(self.starts[-1])
        self.tune = np.repeat(np.arange(len(melodies)), np.diff(self.starts))
        self.first, self.last = self.starts[self.tune], self.starts[self.tune + 1] - 1
        self.is_last = self.note == self.last
        self.pitch = stack(melodies, "pitch").astype(np.float64)
        self.interval = self.pitch - self.at(self.pitch, -1)
        if self.has_rhythm:
            self._measure_rhythm(melodies)
        if self.has_metre:
            self._measure_metre(melodies)

    def _measure_rhythm(self, melodies: Sequence[Melody]) -> None:
        """Measure time in each tune's usual note: the median time between its onsets."""
        self.usual_note = np.array([_usual_note(melody) for melody in melodies])[self.tune]
        self.onset = stack(melodies, "onset") / self.usual_note
        duration = stack(melodies, "duration") / self.usual_note
        wait = np.where(self.is_last, duration, self.at(self.onset, 1) - self.onset)
        self.wait = np.nan_to_num(wait, nan=2).clip(1 / 16, None)
        self.length = np.log2(self.wait)
        silence = np.nan_to_num(self.wait - duration)
        # A short silence is articulation.
        is_rest = (silence > 0.3) & (silence > 0.16 * np.minimum(self.wait, 3))
        self.rest = np.where(is_rest, np.ceil(2 * silence - 0.01).clip(0, 8), 0)

    def _measure_metre(self, melodies: Sequence[Melody]) -> None:
        """Measure time in bars, from the first downbeat. An irregular bar counts as whole ones."""
        self.accent = nearest(np.log2(stack(melodies, "beat_strength"))).clip(-4, 0)
        bar = np.array([_bar_length(melody) for melody in melodies])[self.tune]
        self.bar_length = bar / self.usual_note
        position = stack(melodies, "bar_position") / bar
        downbeat = self.onset / self.bar_length - position
        step = np.nan_to_num(downbeat - self.at(downbeat, -1))
        count = np.cumsum(np.where(step > 1e-3, np.maximum(nearest(step), 1), 0))
        self.bars = count - count[self.first] + position
        # After the last note, time runs on to where the tune would begin again.
        opening = self.bars[self.first]
        again = np.ceil(self.bars - opening + self.wait / self.bar_length / 2 + 1e-3) + opening
        self.next_bars = np.where(self.is_last, again, self.at(self.bars, 1))
        #: Ticks from the first note to the next note.
        self.elapsed = nearest((self.next_bars - opening) * TICKS)

    def at(self, values: NDArray[Any], offset: int) -> Floats:
        """Return the values so many notes on, or NaN outside the tune."""
        other = self.note + offset
        inside = other <= self.last if offset > 0 else other >= self.first
        return np.where(inside, values.take(other, mode="clip"), np.nan)

    def mean(self, values: NDArray[Any]) -> Floats:
        """Return, for each note, the mean over its tune."""
        return (np.bincount(self.tune, values) / np.diff(self.starts))[self.tune]

    @cached_property
    def runs(self) -> dict[str, list[Ints]]:
        """Number the runs of notes, so that those alike in one tune have the same number.

        ``runs["pitch"][k][i]`` is about the pitches of notes i to i + k.
        """
        move = np.nan_to_num(self.at(self.interval, 1), nan=200)
        aspects = {"pitch": self.pitch, "shape": np.sign(move) * np.ceil(abs(move) / 2)}
        if self.has_rhythm:
            place = nearest(self.bars * TICKS) % TICKS if self.has_metre else 0
            aspects["rhythm"] = nearest(2 * self.length).clip(-8, 8) * TICKS + place
        return {name: self._number_runs(values) for name, values in aspects.items()}

    def _number_runs(self, values: Floats) -> list[Ints]:
        numbers, found = self.tune, []
        for offset in range(LONGEST_RUN):
            longer = numbers * 1024 + self.at(values + 512, offset)
            numbers = number_alike(longer)
            found.append(numbers)
        return found


def number_alike(values: Floats) -> Ints:
    """Give equal values, which are at least 0, the same small number. NaN equals nothing."""
    distinct = np.where(np.isnan(values), -1 - np.arange(len(values)), values)
    return np.unique(distinct, return_inverse=True)[1]
