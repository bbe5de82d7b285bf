"""A fitted conditional random field: weighted features, and the distributions that they give."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from music21_pulse._kernels import engine
from music21_pulse.errors import SettingError
from music21_pulse.learning.features import Compiled, compile_features, matcher, scorer
from music21_pulse.learning.problem import Problem
from music21_pulse.models.layer import Layer
from music21_pulse.models.predicting import NoteScores, Prediction, Predictor, Retention
from music21_pulse.targets.encoded import Encoded, aligned
from music21_pulse.targets.target import entropy
from music21_pulse.viewpoints import Viewpoint
from music21_pulse.viewpoints.encoder import Encoder

if TYPE_CHECKING:
    from scipy.sparse import csc_matrix

#: Notes are encoded for training at most this many at a time.
TRAINING_BLOCK = 32_768


class Field:
    """Layers of features, each with a factor on its weights, and a first note's distribution.

    ``opening`` is None if the model knows nothing of a first note.
    """

    def __init__(
        self,
        encoder: Encoder,
        layers: list[tuple[Layer, float]],
        opening: NDArray[np.float64] | None,
    ) -> None:
        allowed = encoder.target.allowed
        self.first_row = allowed / allowed.sum() if opening is None else opening
        covers = np.array_equal(np.sign(self.first_row), allowed)
        if not covers or abs(self.first_row.sum() - 1) > 1e-6:
            raise SettingError("the first note's probabilities do not cover the alphabet")
        self.encoder, self.layers, self.opening = encoder, layers, opening
        self.first_entropy = entropy(self.first_row[None])[0]
        features = [feature for layer, _ in layers for feature in layer.features]
        weights = np.concatenate([[], *(factor * layer.weights for layer, factor in layers)])
        self._kernel = scorer(features, weights, encoder)

    @cached_property
    def merged(self) -> Layer:
        """All the layers as one list, the strongest feature first."""
        return Layer.summed(self.layers)

    def plus(self, layer: Layer) -> Field:
        return Field(self.encoder, [*self.layers, (layer, 1.0)], self.opening)

    @cached_property
    def viewpoints(self) -> dict[str, Viewpoint]:
        return {v.name: self.encoder.target.worded(v) for v, _ in self.encoder.columns}

    def problem(
        self, pieces: Sequence[Any], carry_over: ArrayLike = False, counted: Layer | None = None
    ) -> Problem:
        """Return the problem of fitting more features on top of these.

        The supports of the features in ``counted`` are added up along the way.
        """
        problem, events = None, sum(map(len, pieces))
        listener = self.encoder.listener(training=True)
        size = -(-events // -(-events // TRAINING_BLOCK))
        for encoded in self.encoder.hear(listener, pieces, carry_over, size):
            if counted and counted.features:
                found = matcher(encoded, compile_features(counted.features, self.encoder))
                counted.support[:] += np.diff(found.occurrences()[1])
            if problem is None:
                problem = Problem(self.encoder, encoded, self.scores(encoded))
            else:
                problem.add_notes(encoded, self.scores(encoded))
        assert problem
        return problem

    def scores(self, encoded: Encoded) -> NDArray[np.float32]:
        """Return each lane's score, in nats."""
        scores = aligned(encoded.offsets.shape, np.float32)
        scores[:] = encoded.offsets
        self._kernel.add_scores(encoded.targets, encoded.contexts, encoded.open_lanes, scores)
        return scores

    def predict(self, encoded: Encoded) -> Prediction:
        return _FieldPrediction(self, encoded)

    @cached_property
    def compiled(self) -> Compiled:
        return compile_features(self.merged.features, self.encoder)

    def matches(self, encoded: Encoded) -> csc_matrix:
        """Return which of the merged features is true of which note."""
        from scipy.sparse import csc_matrix

        notes, ends = matcher(encoded, self.compiled).occurrences()
        shape = (len(encoded), len(self.merged.features))
        return csc_matrix((np.ones(len(notes), bool), notes, ends), shape=shape)


class _FieldPrediction(Prediction):
    def __init__(self, field: Field, encoded: Encoded) -> None:
        super().__init__(encoded.symbols)
        self.field, self.encoded, self.lanes = field, encoded, field.scores(encoded)
        engine.softmax(self.lanes)
        self.uninformed[encoded.first_rows] = field.opening is None

    def distributions(self) -> NDArray[np.float64]:
        rows = self.field.encoder.target.distributions(self.encoded, self.lanes)
        rows[self.encoded.first_rows] = self.field.first_row
        return rows

    def raw_scores(self) -> NoteScores:
        probability, entropies = self.field.encoder.target.scores(self.encoded, self.lanes)
        first = self.encoded.first_rows
        probability[first] = self.field.first_row[self.symbols[first]]
        entropies[first] = self.field.first_entropy
        return NoteScores(probability, entropies)


class FieldPredictor(Predictor):
    def __init__(self, field: Field, retention: Retention) -> None:
        self.field, self.carry_over = field, retention.carry_over
        self.listener = field.encoder.listener(retention.half_life)

    def hear(self, pieces: Sequence[Any]) -> Iterator[Prediction]:
        return map(
            self.field.predict, self.field.encoder.hear(self.listener, pieces, self.carry_over)
        )

    def expect(self, piece: Any) -> NDArray[np.float64]:
        last = self.field.encoder.hear_more(self.listener, piece)
        return self.field.predict(last).distributions()[0]
