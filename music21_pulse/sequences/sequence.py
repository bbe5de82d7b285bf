"""A sequence of any labels."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from music21_pulse.errors import MelodyError
from music21_pulse.sequences.events import Events


class Sequence(Events):
    """Labels in order: syllables, tones in Hz, drum strokes, Roman numerals.

    Parameters
    ----------
    labels
        Any hashable values. A model knows only whether two are equal, and can be saved if they
        are strings, numbers, None or tuples of these.
    onset, duration, bar_position, beat_strength, id, measure, seconds, work
        As in a ``Melody``, and all optional.

    >>> Sequence(["la", "ti", "la"])
    <Sequence, 3 labels: la ti la>
    """

    event, contents = "label", "labels"

    def __init__(
        self,
        labels: Iterable[Hashable],
        onset: ArrayLike | None = None,
        duration: ArrayLike | None = None,
        bar_position: ArrayLike | None = None,
        beat_strength: ArrayLike | None = None,
        id: str = "",
        *,
        measure: ArrayLike | None = None,
        seconds: ArrayLike | None = None,
        work: str = "",
    ) -> None:
        times = {"onset": onset, "duration": duration, "measure": measure, "seconds": seconds}
        super().__init__(
            labels, id, work, bar_position=bar_position, beat_strength=beat_strength, **times
        )

    def _checked(self, item: Any, position: int) -> Hashable:
        if type(item) in (str, int):
            return item
        if isinstance(item, tuple):
            return tuple(self._checked(member, position) for member in item)
        value = item.item() if isinstance(item, np.generic) else item
        if isinstance(value, float) and math.isnan(value):
            raise MelodyError(
                f"{self.label}: label {position} is missing (NaN); drop it or name it"
            )
        if not isinstance(value, Hashable):
            raise MelodyError(
                f"{self.label}: label {position} is {item!r:.40}; it must be a string, a number, "
                "a tuple or another hashable value"
            )
        return value

    def _shown(self, position: int) -> str:
        return f"{self._items[position]!s:.20}"

    @property
    def labels(self) -> tuple[Hashable, ...]:
        return self._items
