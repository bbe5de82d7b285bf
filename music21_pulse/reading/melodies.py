"""From the notes of a score to a Melody, with each note's place in the bar and in seconds."""

from __future__ import annotations

import math
from bisect import bisect_right

import numpy as np

from music21_pulse.errors import ReadError
from music21_pulse.melody import Melody
from music21_pulse.reading.bars import Bars
from music21_pulse.reading.notation import Note, Part, Score
from music21_pulse.reading.topline import merge_ties, top_line

#: Quarter notes a minute until the first tempo mark, as in MIDI and in music21.
DEFAULT_TEMPO = 120.0
#: Divisions of a quarter note that notation uses, and the fewer that a played note is heard on.
NOTATED_DIVISIONS = (16, 12, 5)
HEARD_DIVISIONS = (4, 3)
#: MIDI in which fewer notes than this fall on notated divisions was played.
NOTATED_SHARE = 0.8


class Clock:
    """Turns quarter notes into seconds."""

    def __init__(self, tempos: list[tuple[float, float]]) -> None:
        usable = [(time, tempo) for time, tempo in tempos if 0 < tempo < math.inf]
        self._times, self._seconds, self._pace = [0.0], [0.0], [60 / DEFAULT_TEMPO]
        for time, tempo in sorted(dict(usable).items()):
            self._seconds.append(self(time))
            self._times.append(time)
            self._pace.append(60 / tempo)

    def __call__(self, time: float) -> float:
        i = max(bisect_right(self._times, time) - 1, 0)
        return self._seconds[i] + (time - self._times[i]) * self._pace[i]


def melody_of(score: Score, parts: list[Part]) -> tuple[Melody, list[Note]]:
    """Return the top line of some of a score's parts, and the notes that it is made of."""
    voiced: list[list[Note]] = []
    bars: dict[int, Bars] = {}  # By the identity of each note.
    for part in parts:
        if notes := merge_ties(part):
            voiced.append(notes)
            bars |= dict.fromkeys(map(id, notes), Bars(part))
    if not voiced:
        drums = any(part.has_percussion for part in parts)
        raise ReadError("no pitched notes" + (": it holds only percussion" if drums else ""))
    clock = Clock(score.tempos)
    line = top_line(voiced, clock if score.tick else None)
    pitches = [note.pitch for note in line]
    if not score.timed:
        return Melody(pitches), line
    onsets = [note.onset for note in line]
    ends = np.minimum([note.end for note in line], [*onsets[1:], math.inf])
    heard = as_heard(onsets, score.tick) if score.tick else onsets
    places = [bars[id(note)].locate(time) for note, time in zip(line, heard, strict=True)]
    position, strength, measure = np.array(places).T
    times = np.array([onsets, ends - onsets, position, list(map(clock, onsets))])
    onset, duration, position, seconds = times.round(9).round(6)
    melody = Melody(pitches, onset, duration, position, strength, measure=measure, seconds=seconds)
    return melody, line


def as_heard(onsets: list[float], tick: float) -> list[float]:
    """Return the points of the metre that MIDI onsets stand for."""
    times = np.array(onsets)
    notated = _nearest(times, NOTATED_DIVISIONS)
    exact = np.abs(notated - times) < 0.99 * tick
    if exact.all():
        return notated.tolist()
    exact &= exact.mean() >= NOTATED_SHARE
    return np.where(exact, notated, _nearest(times, HEARD_DIVISIONS)).tolist()


def _nearest(times: np.ndarray, divisions: tuple[int, ...]) -> np.ndarray:
    steps = np.array(divisions)[:, None]
    points = np.rint(times * steps) / steps
    return points[np.abs(points - times).argmin(axis=0), np.arange(len(times))]
