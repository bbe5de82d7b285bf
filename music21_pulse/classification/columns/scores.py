"""The classifier's columns."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from music21_pulse.classification.classifier import Classifier, softmax
from music21_pulse.classification.columns.base import Layout, LearnedColumns
from music21_pulse.classification.profiles import Profile

#: The factor on scores in the softmax that turns them into votes.
VOTE_SHARPNESS = 3.0


class ClassScores(LearnedColumns):
    """Each class's score, and its share of the vote, from weights that never saw the piece."""

    is_by_class = True

    def __init__(self, classifier: Classifier, layout: Layout) -> None:
        blocks = [
            layout.class_block("Score", "the linear classifier's score for {}; above 0 is for it"),
            layout.class_block("Vote", "the share of {} in a softmax of the classifier's scores"),
        ]
        super().__init__(blocks, layout)
        self.classifier = classifier

    def measure(self, profiles: Sequence[Profile], folds: NDArray[np.int64]) -> NDArray[np.float64]:
        scores = self.classifier.scores(self.classifier.vectoriser.matrix(profiles), folds)
        return np.hstack([scores, softmax(VOTE_SHARPNESS * scores)])

    def neutral_row(self, profiles: Sequence[Profile]) -> NDArray[np.float64]:
        classes = len(self.layout.modelled)
        return np.repeat([0, 1 / classes], classes)
