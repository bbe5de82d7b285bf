"""Time in a score: seconds from the tempo marks, and the beats that played notes stand for."""

import math
from bisect import bisect_right

import numpy as np
from numpy.typing import ArrayLike, NDArray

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

    def seconds(self, times: NDArray[np.float64]) -> NDArray[np.float64]:
        """Do the same for many times at once."""
        starts, seconds, pace = np.array([self._times, self._seconds, self._pace])
        i = starts[1:].searchsorted(times, "right")
        return seconds[i] + (times - starts[i]) * pace[i]


def rounded(times: ArrayLike) -> NDArray[np.float64]:
    """Round times to six decimals, so that sums that differ only by float error come out equal."""
    return np.asarray(times, dtype=np.float64).round(9).round(6)


def is_played(onsets: ArrayLike, tick: float) -> bool:
    """Tell whether MIDI onsets come from a performance, and not from notation."""
    times = np.array(onsets)
    return bool(
        np.mean(np.abs(_nearest(times, NOTATED_DIVISIONS) - times) < 0.99 * tick) < NOTATED_SHARE
    )


def as_heard(onsets: list[float], tick: float) -> list[float]:
    """Return the points of the metre that MIDI onsets stand for."""
    times = np.array(onsets)
    notated = _nearest(times, NOTATED_DIVISIONS)
    exact = np.abs(notated - times) < 0.99 * tick
    if exact.all():
        return notated.tolist()
    # Judged by the notes so far, since a model must not learn of later ones from a note's place.
    order = times.argsort(kind="stable")
    exact[order] &= exact[order].cumsum() >= NOTATED_SHARE * np.arange(1, len(times) + 1)
    return np.where(exact, notated, _nearest(times, HEARD_DIVISIONS)).tolist()


def _nearest(times: np.ndarray, divisions: tuple[int, ...]) -> np.ndarray:
    steps = np.array(divisions)[:, None]
    points = np.rint(times * steps) / steps
    return points[np.abs(points - times).argmin(axis=0), np.arange(len(times))]
