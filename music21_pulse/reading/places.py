"""The places in the bar of many notes at once."""

from collections.abc import Callable
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from music21_pulse.reading.bars import Bars
from music21_pulse.reading.notation import Part, Score
from music21_pulse.reading.timing import as_heard

_Locator = Callable[[float], tuple[float, float, float]]


class Places:
    """Finds where notes fall in the bars of their own parts."""

    def __init__(self, score: Score) -> None:
        self._score = score
        self._locators: dict[int, _Locator] = {}

    def __call__(
        self, onsets: NDArray[np.float64], parts: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """Return rows of bar positions, beat strengths and bar numbers. Parts count from 1."""
        tick, numbers = self._score.tick, parts.tolist()
        times = as_heard(onsets.tolist(), tick) if tick else onsets.tolist()
        locate = {number: self._locator(number) for number in set(numbers)}
        found = [locate[number](time) for number, time in zip(numbers, times, strict=True)]
        return np.fromiter(chain.from_iterable(found), np.float64, 3 * len(found)).reshape(-1, 3).T

    def _locator(self, number: int) -> _Locator:
        if number not in self._locators:
            part = self._score.parts[number - 1]
            self._locators[number] = Bars(part).locate if part.barlines else _counting(*part.metres)
        return self._locators[number]


@lru_cache(maxsize=16)
def _counting(*metres: tuple[float, str | None]) -> _Locator:
    """Locate times where there are no barlines. Most MIDI files ask the same of the same metre."""
    return lru_cache(maxsize=4096)(Bars(Part(metres=list(metres))).locate)
