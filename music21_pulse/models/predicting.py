"""Predictions, a block of events at a time, so that memory does not grow with a piece."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse.melody import starts
from music21_pulse.settings import check_choice, check_number
from music21_pulse.targets import NO_SYMBOL, Target
from music21_pulse.targets.target import entropy

#: Short pieces are heard in batches of about this many notes.
BATCH_NOTES = 4096

Floats = NDArray[np.float64]


class NoteScores(NamedTuple):
    """Per-note values, with the melodies end to end. A note that is not predicted has NaN."""

    probability: Floats
    entropy: Floats

    @property
    def surprisal(self) -> Floats:
        """Bits."""
        return 0.0 - np.log2(self.probability)

    @classmethod
    def joined(cls, parts: Sequence[NoteScores]) -> NoteScores:
        return parts[0] if len(parts) == 1 else cls(*np.hstack([np.empty((2, 0)), *parts]))


class Retention(NamedTuple):
    """How long a listener keeps what it hears."""

    carry_over: bool = False  #: From each piece to the next.
    half_life: float | None = None  #: In events. None never forgets.

    def checked(self) -> Retention:
        check_choice("carry_over", self.carry_over, (False, True))
        if self.half_life is not None:
            check_number("half_life", self.half_life, lowest=1)
        return self


class Prediction:
    """What a model expected of a block of events. A subclass supplies ``distributions``."""

    def __init__(self, symbols: NDArray[np.int64]) -> None:
        self.symbols = symbols  #: That occurred, or ``NO_SYMBOL``.
        #: The events of which the model knows nothing, so that they have no surprisal.
        self.uninformed: NDArray[np.bool_] = np.zeros(len(symbols), np.bool_)

    def distributions(self) -> Floats:
        """Return an array (events, symbols) whose rows sum to 1."""
        raise NotImplementedError

    def raw_scores(self) -> NoteScores:
        """Return scores for every event. A subclass may get them without the distributions."""
        rows = self.distributions()
        return NoteScores(rows[np.arange(len(rows)), self.symbols], entropy(rows))

    def scores(self) -> NoteScores:
        """Return the scores, with NaN for the events that are not predicted."""
        missing = (self.symbols == NO_SYMBOL) | self.uninformed
        return NoteScores(*(np.where(missing, np.nan, values) for values in self.raw_scores()))


class Distributions(Prediction):
    """A prediction that is already spelled out."""

    def __init__(self, symbols: NDArray[np.int64], rows: Floats) -> None:
        super().__init__(symbols)
        self._rows = rows

    def distributions(self) -> Floats:
        return self._rows


class _Graded(Distributions):
    """A prediction of events that may fall between the symbols."""

    def __init__(self, plain: Prediction, target: Target, measured: Floats) -> None:
        super().__init__(plain.symbols, target.blurred(plain.distributions()))
        self.uninformed, self.target, self.measured = plain.uninformed, target, measured

    def raw_scores(self) -> NoteScores:
        return NoteScores(self.target.chances(self._rows, self.measured), entropy(self._rows))


class Grader:
    """Turns predictions of some pieces' symbols into those of the events as they were measured."""

    def __init__(self, target: Target, pieces: Sequence[Any]) -> None:
        self.target, self.measured = target, target.measured(pieces)

    def __call__(self, prediction: Prediction, end: int) -> Prediction:
        """``end`` is the row after the prediction's last, among the pieces end to end."""
        if self.measured is None:
            return prediction
        return _Graded(prediction, self.target, self.measured[end - len(prediction.symbols) : end])


class Predictor:
    """A model as it listens. It remembers between calls as far as its ``Retention`` says."""

    def hear(self, pieces: Sequence[Any]) -> Iterator[Prediction]:
        """Yield a prediction for each of ``viewpoints.encoder.blocks``, the pieces end to end."""
        raise NotImplementedError

    def expect(self, piece: Any) -> Floats:
        """Return the distribution of a piece's last event.

        Each call brings the piece of the call before, grown longer, with its former last event
        corrected. A subclass can use that to avoid hearing all of it again.
        """
        for prediction in self.hear([piece]):
            last = prediction
        return last.distributions()[-1]


class Predictive:
    """A distribution over each event's symbol, given what came before it."""

    @property
    def target_(self) -> Target:
        """What is predicted, with its alphabet."""
        raise NotImplementedError

    @property
    def has_memory(self) -> bool:
        """Whether it draws on what it has heard of a piece."""
        return True

    def _predictor(self, retention: Retention) -> Predictor:
        raise NotImplementedError

    def _predictions(
        self, pieces: Sequence[Any], retention: Retention
    ) -> Iterator[tuple[slice, Prediction]]:
        """Yield predictions, each with its rows among the pieces end to end."""
        predictors: dict[int, Predictor] = {}
        row = 0
        for voice, batch in _heard_together(pieces, retention.checked()):
            if voice not in predictors:
                predictors[voice] = self._predictor(retention)
            graded, first = Grader(self.target_, batch), row
            for prediction in predictors[voice].hear(batch):
                end = row + len(prediction.symbols)
                yield slice(row, end), graded(prediction, end - first)
                row = end

    def score_notes(
        self, melodies: Sequence[Any], *, carry_over: bool = False, half_life: float | None = None
    ) -> NoteScores:
        """Return the probability, surprisal and entropy of every note, without a DataFrame.

        The keywords are those of ``analyze``.
        """
        return self._scores(melodies, Retention(carry_over, half_life))

    def _scores(
        self, pieces: Sequence[Any], retention: Retention, distributions: Floats | None = None
    ) -> NoteScores:
        """Score every event and, if ``distributions`` is given, fill that in too."""
        values = np.empty((2, starts(pieces)[-1]))
        for rows, prediction in self._predictions(pieces, retention):
            values[:, rows] = prediction.scores()
            if distributions is not None:
                distributions[rows] = prediction.distributions()
        return checked(NoteScores(*values), pieces, self.target_)

    def _distributions(self, pieces: Sequence[Any]) -> Floats:
        """Return an array (all events, symbols) whose rows sum to 1."""
        table = np.empty((starts(pieces)[-1], len(self.target_.allowed)))
        for rows, prediction in self._predictions(pieces, Retention()):
            table[rows] = prediction.distributions()
        return table


def checked(scores: NoteScores, pieces: Sequence[Any], target: Target) -> NoteScores:
    """Raise for a symbol that a closed alphabet lacks."""
    if not scores.probability.all():
        raise target.outside_alphabet(pieces, int(np.argmax(scores.probability == 0)))
    return scores


def batches(pieces: Sequence[Any], size: int = BATCH_NOTES) -> Iterator[list[Any]]:
    """Group pieces until they have ``size`` events."""
    batch, events = [], 0
    for piece in pieces:
        batch.append(piece)
        events += len(piece)
        if events >= size:
            yield batch
            batch, events = [], 0
    if events:
        yield batch


def _heard_together(pieces: Sequence[Any], retention: Retention) -> Iterator[tuple[int, list[Any]]]:
    """Yield batches, each with the number of the listener who hears it.

    The parts of a score sound at once, so none may remember how another went on. When memory
    carries over, the nth parts of all scores have a listener of their own.
    """
    if not retention.carry_over or not any(getattr(piece, "texture", None) for piece in pieces):
        yield from ((0, batch) for batch in batches(pieces))
        return
    score = None
    parts: list[float] = []
    for piece in filter(len, pieces):
        if piece.texture is None or piece.texture is not score:
            score, parts = piece.texture, []
        if score and piece.part[0] not in parts:
            parts.append(piece.part[0])
        yield parts.index(piece.part[0]) if score else 0, [piece]
