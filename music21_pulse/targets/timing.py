"""The time from the previous onset to a note's. A symbol indexes ``TIMING_VALUES``."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import encoding
from music21_pulse.melody import Melody
from music21_pulse.settings import check_choice
from music21_pulse.targets.beats import heard
from music21_pulse.targets.listening import Listener, Request, Resemblance
from music21_pulse.targets.melodies import MelodyListener, fitted_resemblance
from music21_pulse.targets.target import Floats, Target, smoothed_in_order
from music21_pulse.targets.waits import (
    EXACT,
    TIMING_FRACTIONS,
    TIMING_VALUES,
    is_common,
    timing_symbols,
)

#: A value passes this share of its probability to each other value, times the ratio of the shorter
#: to the longer raised to ``LEAK_FALL``: 0.8% from 1 to 7/8, 0.2% to 5/4, and 1.6% in all.
#: Saved models depend on both numbers.
LEAK = 0.06
LEAK_FALL = 15


def _leaks() -> Floats:
    ratios = TIMING_VALUES[:, None] / TIMING_VALUES
    shares = LEAK * np.minimum(ratios, 1 / ratios) ** LEAK_FALL
    return shares + np.diag(1 - shares.sum(axis=1))


_LEAKS = _leaks()

# Between two anchors, surprisal runs straight from one's to the other's.
_ANCHORS = np.union1d(TIMING_VALUES, [1 / 32, 1 / 24])
# A model without a leak counts other notated waits, such as 11/4, as the nearest common value.
_ANCHORS_WITHOUT_LEAK = np.union1d(
    [*_ANCHORS, 1 / 14, 3 / 32, 1 / 10, 1 / 9, 1 / 7, 2 / 7, 2 / 5, 3 / 5, 4 / 5, 6 / 5],
    [n / parts for parts in (12, 16) for n in range(1, 12 * parts)],
)


class TimingTarget(Target):
    """A first note has no symbol, nor has a note without onsets.

    ``alphabet`` is None or, from a saved model, ``{"leak": 0}``.
    """

    name = "timing"
    labels = tuple(str(fraction).replace("/", "_") for fraction in TIMING_FRACTIONS)
    material = "two notes with known onsets"

    def __init__(self, alphabet: Any = None) -> None:
        saved = isinstance(alphabet, Mapping)
        super().__init__(None if saved else alphabet)
        self.leak = alphabet["leak"] if saved else LEAK
        check_choice("leak", self.leak, (0, LEAK))

    @property
    def alphabet(self) -> Any:
        return None if self.leak == LEAK else {"leak": self.leak}

    def symbols(self, pieces: Sequence[Melody]) -> NDArray[np.int64]:
        return timing_symbols(heard(pieces).value)

    def listener(self, request: Request) -> Listener:
        kernel = encoding.TimingListener(
            request.candidate_columns,
            request.context_columns,
            TIMING_VALUES,
            request.resemblance.get("echo"),
            request.resemblance.get("recall"),
            request.fading,
        )
        return MelodyListener(request._replace(inputs=request.inputs | {"rhythm"}), kernel)

    def resemblance(self) -> Resemblance:
        return fitted_resemblance(self.name)

    def smoothed(self, counts: NDArray[np.int64]) -> Floats:
        return smoothed_in_order(counts, self.allowed)

    def measured(self, pieces: Sequence[Melody]) -> Floats:
        notes = heard(pieces)
        wait = notes.measured.copy()
        # A wait that repeats, as in a septuplet, is no deviant: it is expected as it is remembered.
        repeats = (np.abs(np.diff(wait, prepend=np.nan)) < EXACT) & ~is_common(wait)
        wait[repeats] = TIMING_VALUES[timing_symbols(wait[repeats])]
        return np.column_stack([wait, notes.other, notes.other_share])

    def blurred(self, rows: Floats) -> Floats:
        # NumPy's matrix product would round a row differently according to the rows around it.
        if not self.leak:
            return rows
        leaked = np.empty((rows.size // len(_LEAKS), len(_LEAKS)))
        encoding.multiply(np.ascontiguousarray(rows).reshape(leaked.shape), _LEAKS, leaked)
        return leaked.reshape(rows.shape)

    def chances(self, rows: Floats, measured: Floats) -> Floats:
        wait, other, other_share = measured.T
        chances = self._between_values(rows, wait)
        if other_share.any():
            chances += other_share * (self._between_values(rows, other) - chances)
        return chances

    def _between_values(self, rows: Floats, measured: Floats) -> Floats:
        anchors = _ANCHORS if self.leak else _ANCHORS_WITHOUT_LEAK
        upper = anchors.searchsorted(measured).clip(1, len(anchors) - 1)
        start, end = anchors[upper - 1] + EXACT, anchors[upper] - EXACT
        share = ((measured - start) / (end - start)).clip(0, 1)
        symbols, events = timing_symbols(anchors), np.arange(len(rows))
        below, above = rows[events, symbols[upper - 1]], rows[events, symbols[upper]]
        return below ** (1 - share) * above**share
