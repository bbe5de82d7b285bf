"""The trainer as a scikit-learn transformer. Importing this module imports scikit-learn."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from music21_pulse.plugin.trainer import Trainer


class PulseTransformer(TransformerMixin, BaseEstimator, Trainer):
    """A ``Trainer``, with the same keywords, for ``Pipeline`` and ``cross_val_score``.

    ``X`` is a list of pieces: paths, Streams or melodies. Melodies are fastest, as files are read
    again in each fold. The pieces given to ``fit`` are cross-fitted when they are transformed.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from pieces and their classes."""
        return super().fit(X, y)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Return an array with a row per piece."""
        return super().transform(X).to_numpy()

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the labels of the columns."""
        return np.array(list(self.legend()), dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return self.is_fitted
