"""Predicting a target's symbols from the symbols before them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse.melody import starts
from music21_pulse.models.mixing import Abridged
from music21_pulse.models.ngram.counts import Counts, Ints, beginnings
from music21_pulse.models.predicting import Distributions, Floats, Prediction, Predictor, Retention
from music21_pulse.models.priors import MIDDLE_OF_STAFF, uninformed
from music21_pulse.targets import NO_SYMBOL, PitchTarget, Target
from music21_pulse.viewpoints.encoder import blocks


def known_symbols(symbols: Ints, target: Target) -> Ints:
    """Blank the symbols that the alphabet lacks. No context crosses a blank."""
    return np.where((symbols != NO_SYMBOL) & target.allowed[symbols], symbols, NO_SYMBOL)


def falls_with_distance(target: Target) -> bool:
    """Whether nearer pitches start out likelier. Otherwise all symbols start out alike."""
    return isinstance(target, PitchTarget) and target.alphabet is None


class SymbolCounts:
    """The counts of a target's symbols, with what predictions from them need."""

    def __init__(self, target: Target, counts: Counts) -> None:
        self.target, self.counts = target, counts
        self.known = counts.text[counts.text != NO_SYMBOL]
        self.seen = np.unique(self.known)

    @cached_property
    def near_pitches(self) -> Floats:
        """The distribution before any count: for each previous pitch, then for a first note."""
        centre = int(np.median(self.known)) if len(self.known) else MIDDLE_OF_STAFF
        allowed = self.target.allowed
        return uninformed(allowed, [*range(len(allowed)), centre], flat=False)


class SymbolPredictor(Predictor):
    def __init__(self, learned: SymbolCounts, retention: Retention) -> None:
        self.learned, self.target = learned, learned.target
        self.listener = learned.counts.listener(retention)
        self.forgets = learned.counts.forgets(retention)
        self.keeps_hearing = learned.counts.smoothing.memory == "short" or retention.carry_over
        self.counted = learned.seen  #: Includes every symbol that has a count.

    def hear(self, pieces: Sequence[Any]) -> Iterator[Prediction]:
        symbols, begins = self.target.symbols(pieces), beginnings(starts(pieces))
        text = known_symbols(symbols, self.target).astype(np.int32)
        for rows in blocks(len(symbols), self.target):
            if falls_with_distance(self.target):
                previous = symbols[np.arange(rows.start - 1, rows.stop - 1)]
                yield self._by_distance(symbols[rows], previous, begins[rows])
            else:
                yield self._all_alike(symbols[rows], text[rows], begins[rows])

    def _by_distance(self, pitch: Ints, previous: Ints, begins: NDArray[np.uint8]) -> Prediction:
        priors = self.learned.near_pitches
        has_context = (begins == 0) & (self.learned.counts.smoothing.max_order > 0)
        candidates = np.arange(priors.shape[1], dtype=np.int32)[None]
        rows = self.listener.hear(
            pitch.astype(np.int32),
            begins,
            self.forgets,
            candidates,
            priors,
            np.where(has_context, previous, len(priors) - 1),
        )
        return Distributions(pitch, rows)

    def _all_alike(
        self, symbols: Ints, text: NDArray[np.int32], begins: NDArray[np.uint8]
    ) -> Prediction:
        """Predict only the symbols that can have a count. One more candidate holds the rest."""
        allowed, listed = self.target.allowed, np.union1d(self.counted, text[text != NO_SYMBOL])
        if self.forgets and begins.any():
            last_piece = text[np.flatnonzero(begins)[-1] :]
            self.counted = np.unique(last_piece[last_piece != NO_SYMBOL]).astype(np.int64)
        elif self.keeps_hearing:
            self.counted = listed
        others = int(np.count_nonzero(allowed)) - len(listed)
        candidates = np.append(listed, len(allowed) if others else NO_SYMBOL).astype(np.int32)
        prior = np.append(np.ones(len(listed)), others) / (len(listed) + others)
        rows = self.listener.hear(
            text,
            begins,
            self.forgets,
            candidates[None],
            prior[None],
            np.zeros(len(text), np.int64),
            max(others - 1, 0),
        )
        return Abridged(symbols, allowed, listed, rows)
