"""Cues: the facts that a segmenter's features test, each declared with its values and words."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from music21_pulse.models.segmenter.words import Words
from music21_pulse.targets.encoded import LIMIT, UNDEFINED

#: Whether features may test a cue's single values, its thresholds, or both.
Tests = Literal["values", "thresholds", "both"]

MORE = ("or less", "or more")
HIGHER = ("or lower", "or higher")
LATER = ("or earlier", "or later")
STRONGER = ("or weaker", "or stronger")


@dataclass(frozen=True, eq=False)
class Cue:
    """What the engine asks of a viewpoint. ``words`` gives a whole clause for a value."""

    name: str
    words: Words
    by_value: bool = True
    sides: tuple[str, str] | None = None
    cap: tuple[int, int] = (-LIMIT, LIMIT)  #: Values beyond these count as these.
    tests_candidate: bool = False

    @property
    def by_threshold(self) -> bool:
        return self.sides is not None

    def clause(self, low: int, high: int) -> str:
        """Say that the value is in a range."""
        least, most = self.cap
        less, more = self.sides or MORE
        if high == 0 and self.words(-1) == self.words(0):  # Nothing lies below.
            return self.words(0)
        if low == high and least != low != most:
            return self.words(low)
        bounds = [f"{self.words(low)} ({more})"] if low > least else []
        bounds += [f"{self.words(high)} ({less})"] if high < most else []
        return " and ".join(bounds)


class Cues:
    """Cues with their values, as small integers, at each of some places."""

    def __init__(self) -> None:
        self.cues: dict[str, Cue] = {}
        self.values: dict[str, NDArray[np.int8]] = {}

    def add(
        self,
        name: str,
        values: NDArray[Any],
        words: Words,
        tests: Tests = "both",
        sides: tuple[str, str] = MORE,
        cap: tuple[int, int] = (-LIMIT, LIMIT),
    ) -> None:
        """Add whole numbers, among which NaN is undefined."""
        ordered = None if tests == "values" else sides
        self.cues[name] = Cue(name, words, tests != "thresholds", ordered, cap)
        capped = np.minimum(np.maximum(values, cap[0]), cap[1])
        self.values[name] = np.fmax(capped, UNDEFINED).astype(np.int8)

    def borrow(self, other: Cues, name: str, places: NDArray[np.int64]) -> None:
        """Add another's cue, with its values at some of its places."""
        self.cues[name], self.values[name] = other.cues[name], other.values[name][places]

    def at(self, places: NDArray[np.int64]) -> Cues:
        """Return the cues at some of the places."""
        chosen = Cues()
        for name in self.cues:
            chosen.borrow(self, name, places)
        return chosen

    def __len__(self) -> int:
        """The number of places."""
        return len(next(iter(self.values.values())))
