"""The trainer as a scikit-learn transformer. Importing this module imports scikit-learn."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from music21_pulse.classification.index import Index
from music21_pulse.plugin.pieces import pieces_in
from music21_pulse.plugin.trainer import Trainer


class PulseTransformer(TransformerMixin, BaseEstimator, Trainer):
    """A ``Trainer``, with the same keywords, for ``Pipeline`` and ``cross_val_score``.

    ``X`` is a list of pieces (paths, Streams or melodies), or a table with a column of them.
    Melodies are fastest, as files are read again in each fold. The pieces given to ``fit`` are
    cross-fitted when they are transformed. A piece that cannot be read keeps a row of NaN.
    """

    def fit(self, X: Any, y: Any = None, works: Any = None) -> Self:  # type: ignore[override]
        """Learn from pieces and their classes.

        ``works`` has an entry for each piece, or names a column of ``X``. By default it is the
        column ``work``, or works are taken from the scores and their folders.
        """
        if hasattr(X, "columns") and (works is None or isinstance(works, str)):
            index = Index(X, work=works)
            works = index.names_in(index.work_column) if index.work_column else None
        if getattr(y, "ndim", 1) == 2:
            y = np.ravel(y)
        return super().fit(pieces_in(_pieces(X), y, self.parts, self.n_jobs, works))

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Return an array with a row per piece."""
        return super().transform(_pieces(X)).to_numpy()

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the labels of the columns."""
        return np.array(list(self.legend()), dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return self.is_fitted


def _pieces(X: Any) -> Any:
    """Return a table's column of pieces as a list, so that each row stays one piece."""
    if hasattr(X, "columns"):
        return list(X.iloc[:, 0] if X.shape[1] == 1 else X[Index(X).file_column])
    return list(X[:, 0]) if isinstance(X, np.ndarray) and X.shape[1:] == (1,) else X
