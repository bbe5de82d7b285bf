"""Counted texts, and the listeners that predict from them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import ppm
from music21_pulse.models.predicting import Retention

Ints = NDArray[np.int64]


class Smoothing(NamedTuple):
    """The settings of ``NGram`` that say what is counted, and how."""

    memory: str
    escape: str
    update_exclusion: bool
    max_order: int


def beginnings(starts: Ints) -> NDArray[np.uint8]:
    """Mark each piece's first event, given their rows and then the number of rows."""
    marks = np.zeros(starts[-1] + 1, np.uint8)
    marks[starts] = 1
    return marks[:-1]


class Counts:
    """The contexts in a text: a symbol for each event of some pieces, or -1 where there is none."""

    def __init__(self, smoothing: Smoothing, text: Ints, starts: Ints) -> None:
        self.smoothing, self.text = smoothing, text
        self.tree = ppm.Tree(text.astype(np.int32), beginnings(starts), smoothing.max_order)

    def listener(self, retention: Retention) -> ppm.Listener:
        """Return a listener. A long-term one learns only if memory carries over."""
        memory, escape, update_exclusion, _ = self.smoothing
        learns = memory == "short" or retention.carry_over
        fading = math.log(2) / retention.half_life if retention.half_life else 0.0
        return ppm.Listener(self.tree, escape == "X", update_exclusion, learns, fading)

    def forgets(self, retention: Retention) -> bool:
        """Whether its listener starts each piece with no counts."""
        return self.smoothing.memory == "short" and not retention.carry_over
