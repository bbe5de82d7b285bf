"""The classifier: scores, calibrated probabilities and typicality, from weights for each fold."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from music21_pulse.classification.discovered import Tally
from music21_pulse.classification.profiles import Profile
from music21_pulse.classification.ridge import fit_ridge
from music21_pulse.classification.typicality import Typicality
from music21_pulse.classification.vectors import Vectoriser
from music21_pulse.models.pulse import Pulse
from music21_pulse.models.storage import State

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

#: The ridge penalties. A tune's few notes make a noisier vector than a score's many.
TUNE_PENALTY, POLYPHONY_PENALTY = 1.0, 0.5
#: Weights are kept as whole multiples of this, which makes saved trainers much smaller.
STEP = 0.001


def softmax(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Turn each row into shares that sum to 1."""
    shares = np.exp(values - values.max(axis=-1, keepdims=True))
    return shares / shares.sum(axis=-1, keepdims=True)


def calibrated_sharpness(scores: NDArray[np.float64], labels: NDArray[np.int64]) -> float:
    """Return the factor on held-out scores whose softmax best predicts the labels.

    One more piece of each class is taken to be wrong, so a few right answers are not certainty.
    """
    n_pieces, n_classes = scores.shape
    wanted = (n_pieces * (labels[:, None] == np.arange(n_classes)) + 1) / (n_pieces + n_classes)
    factors = np.geomspace(0.01, 50, 120)
    fits = [(wanted * np.log(softmax(factor * scores) + 1e-300)).sum() for factor in factors]
    return float(factors[np.argmax(fits)])


class Verdicts(NamedTuple):
    """What a classifier says of some pieces. One saved in format 1 has scores alone."""

    scores: NDArray[np.float64]  #: (pieces, classes)
    probabilities: NDArray[np.float64]
    typical: NDArray[np.float64]  #: 1 or 0.


class Classifier:
    """A linear classifier that scores each training piece with weights that never saw its fold.

    Parameters
    ----------
    weights
        An array (folds + 1, features + 1, classes), in steps. The last fold, for new pieces, saw
        all the training pieces. The last feature is a constant 1.
    centre
        The mean training vector, in steps, against which a verdict is explained.
    sharpness
        The factor on scores that makes their softmax a calibrated probability.
    """

    def __init__(
        self,
        vectoriser: Vectoriser,
        weights: NDArray[np.int32],
        centre: NDArray[np.int32],
        sharpness: float | None = None,
        typicality: Typicality | None = None,
    ) -> None:
        if weights.shape[1] != vectoriser.size + 1 or centre.shape != (vectoriser.size,):
            raise ValueError("the classifier's weights do not match its features")
        self.vectoriser, self.weights, self.centre = vectoriser, weights, centre
        self.sharpness, self.typicality = sharpness, typicality

    @classmethod
    def fit(
        cls,
        profiles: Sequence[Profile],
        labels: NDArray[np.int64],
        folds: NDArray[np.int64],
        discovered: Sequence[Pulse],
        tallies: Sequence[Tally],
    ) -> tuple[Self, NDArray[np.float64]]:
        """Learn from the pieces whose label is not -1, and return their held-out scores too."""
        vectoriser, vectors = Vectoriser.fit(profiles, discovered, tallies)
        left_out = np.arange(folds.max() + 2)[:, None]
        if not (known := labels >= 0).all():
            vectors, labels, folds = vectors[known], labels[known], folds[known]
        subsets = folds != left_out
        n_classes = int(labels.max()) + 1
        penalty = TUNE_PENALTY if profiles[0].method.for_tunes else POLYPHONY_PENALTY
        weights = fit_ridge(vectors, labels, n_classes, subsets, penalty)
        centre = np.asarray(vectors.mean(axis=0)).ravel()
        self = cls(vectoriser, _in_steps(weights), _in_steps(centre))
        # New pieces lean towards the larger and more varied classes, as held-out ones show.
        held_out = self.scores(vectors, folds)
        lean = np.mean([held_out[labels == n].mean(axis=0) for n in range(n_classes)], axis=0)
        shift = _in_steps(lean - lean.mean())
        self.weights[:, -1] -= shift
        held_out -= STEP * shift
        self.sharpness = calibrated_sharpness(held_out, labels)
        counts = [profile.counts for profile in compress(profiles, known)]
        self.typicality = Typicality.fit(
            vectoriser.vocabulary, counts, vectors, labels, folds, subsets
        )
        return self, held_out

    def scores(self, vectors: csr_matrix, folds: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return an array (pieces, classes), given each piece's vector and fold."""
        scores = np.zeros((len(folds), self.weights.shape[2]))
        for fold in np.unique(folds):
            weights = STEP * self.weights[fold]
            scores[folds == fold] = vectors[folds == fold] @ weights[:-1] + weights[-1]
        return scores

    def verdicts(self, profiles: Sequence[Profile], folds: NDArray[np.int64]) -> Verdicts:
        """Judge pieces, given each one's fold."""
        vectors = self.vectoriser.matrix(profiles)
        scores = self.scores(vectors, folds)
        if self.sharpness is None or self.typicality is None:
            return Verdicts(scores, np.full_like(scores, np.nan), np.full(len(scores), np.nan))
        typical = self.typicality.is_typical([each.counts for each in profiles], vectors, folds)
        return Verdicts(scores, softmax(self.sharpness * scores), typical.astype(np.float64))

    def state(self) -> State:
        """Return plain data for saving."""
        return {
            "vectoriser": self.vectoriser.state(),
            "weights": self.weights.swapaxes(1, 2),
            "centre": self.centre,
            "sharpness": self.sharpness,
            "typicality": self.typicality.state() if self.typicality else None,
        }

    @classmethod
    def from_state(cls, state: State, discovered: Sequence[Pulse]) -> Self:
        """Rebuild what ``state`` described."""
        vectoriser = Vectoriser.from_state(state["vectoriser"], discovered)
        weights = np.array(state["weights"], dtype=np.int32).swapaxes(1, 2)
        typicality = state["typicality"] and Typicality(
            vectoriser.vocabulary, **state["typicality"]
        )
        centre = np.array(state["centre"], dtype=np.int32)
        return cls(vectoriser, weights, centre, state["sharpness"], typicality)


def _in_steps(values: NDArray[np.float64]) -> NDArray[np.int32]:
    return (values / STEP).round().astype(np.int32, order="C")
