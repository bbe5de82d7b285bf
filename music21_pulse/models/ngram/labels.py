"""Predicting labels from an open vocabulary, which grows with the labels that are heard."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse.melody import starts
from music21_pulse.models.mixing import Pooled
from music21_pulse.models.ngram.counts import Counts, Ints, beginnings
from music21_pulse.models.predicting import NoteScores, Prediction, Predictor, Retention
from music21_pulse.targets import Target
from music21_pulse.targets.label_listener import Strangers
from music21_pulse.targets.target import entropy
from music21_pulse.viewpoints.encoder import blocks

_COUNTLESS = 10**9  # The labels that are possible, and have never been heard.


class LabelPredictor(Predictor):
    """The candidates are the vocabulary, a new label, and each stranger that has been heard.

    Before any count, a new label has half of the probability, and the others share the rest.
    """

    def __init__(self, target: Target, counts: Counts, retention: Retention) -> None:
        self.target, self.carry_over = target, retention.carry_over
        self.listener, self.forgets = counts.listener(retention), counts.forgets(retention)
        self.new = len(target.allowed) - 1
        self.strangers = Strangers(self.new + 1)

    def hear(self, pieces: Sequence[Any]) -> Iterator[Prediction]:
        symbols, firsts = self.target.symbols(pieces), starts(pieces)
        highest = self.new + len(self.strangers.numbers) * self.carry_over
        carries = [self.carry_over] * len(pieces)
        numbers = self.strangers.number(pieces, symbols, symbols == self.new, carries)
        runs = [numbers] if self.carry_over else np.split(numbers, firsts[1:-1])
        known = np.concatenate(
            [np.maximum.accumulate(np.append(highest, run))[:-1] for run in runs]
        )
        begins = beginnings(firsts)
        for rows in blocks(len(symbols), self.target):
            yield self._predict(symbols[rows], numbers[rows], known[rows], begins[rows])

    def _predict(
        self, symbols: Ints, numbers: Ints, known: Ints, begins: NDArray[np.uint8]
    ) -> Prediction:
        """``known`` is the highest number that has been given out before each event."""
        candidates = np.arange(known.max() + 1, dtype=np.int32)
        highest, prior_rows = np.unique(known, return_inverse=True)
        priors = (candidates <= highest[:, None]) / np.maximum(2.0 * highest[:, None], 1)
        priors[:, self.new] = 0.5
        text = numbers.astype(np.int32)
        rows = self.listener.hear(
            text, begins, self.forgets, candidates[None], priors, prior_rows, _COUNTLESS
        )
        observed = np.where(numbers > known, self.new, numbers)
        scores = NoteScores(rows[np.arange(len(rows)), observed], entropy(rows))
        pooled = np.column_stack([rows[:, : self.new], rows[:, self.new :].sum(axis=1)])
        prediction = Pooled(symbols, pooled, scores)
        prediction.uninformed = known == 0
        return prediction
