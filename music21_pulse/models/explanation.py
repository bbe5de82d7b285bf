"""Why a note was expected or surprising: by feature, and by kind of cause."""

from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse.learning import wording
from music21_pulse.learning.features import matcher, scorer
from music21_pulse.models.field import Field
from music21_pulse.models.predicting import Grader
from music21_pulse.targets.encoded import LANES, Encoded, aligned
from music21_pulse.viewpoints.viewpoint import CAUSES

BASELINE = "baseline"

_POINTS, _POINT_WEIGHTS = np.polynomial.legendre.leggauss(10)


class Causes(NamedTuple):
    """For each note, the bits that each kind of cause added to its surprisal or took from it."""

    names: list[str]  #: ``BASELINE``, then the kinds of cause that the model has.
    bits: NDArray[np.float64]  #: (notes, names). A row adds up to the note's surprisal.
    words: NDArray[np.object_]  #: (notes, names): the feature that did most for each.


def contributions(field: Field, last: Encoded) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """For one note: the bits that each merged feature saves, and whether it holds."""
    masks = matcher(last, field.compiled).lanes_at(0)
    lanes = (masks[:, None] >> np.arange(LANES, dtype=np.uint32) & 1).astype(bool)
    scores = field.scores(last)[0].astype(np.float64)
    without = scores - lanes * field.merged.weights[:, None]
    lane = last.observed[0]
    if lane < 0:
        return np.zeros(len(masks)), lanes[:, 0]
    surprisal = np.logaddexp.reduce(scores) - scores[lane]
    saved = (np.logaddexp.reduce(without, axis=1) - without[:, lane] - surprisal) / np.log(2)
    return np.where(np.abs(saved) > 1e-9, saved, 0), lanes[:, lane]


def causes(field: Field, piece: Any, *, last_only: bool = False) -> Causes:
    """Split the surprisal of each note, or of the last, among the kinds of cause."""
    groups, encoder = _groups(field), field.encoder
    if last_only:
        heard = iter([encoder.hear_more(encoder.listener(), piece)])
    else:
        heard = encoder.hear(encoder.listener(), [piece])
    width = len(groups.names) + 1
    bits, words = [np.empty((0, width))], [np.empty((0, width), object)]
    graded, end = Grader(encoder.target, [piece]), len(piece) - 1 if last_only else 0
    for encoded in heard:
        end += len(encoded)
        changes = groups.changes(encoded)
        surprisal = graded(field.predict(encoded), end).scores().surprisal
        changes[np.isnan(surprisal)] = np.nan
        bits.append(np.column_stack([surprisal - changes.sum(axis=1), changes]))
        baseline = np.full(len(encoded), encoder.target.baseline, object)
        baseline[encoded.first_rows] = f"a first {encoder.target.event} has no context"
        words.append(np.column_stack([baseline, groups.words(encoded, changes)]))
    return Causes([BASELINE, *groups.names], np.vstack(bits), np.vstack(words))


class _Groups:
    """A field's features by kind of cause."""

    def __init__(self, field: Field) -> None:
        self.field, merged = field, field.merged
        each = [wording.cause(feature, field.viewpoints) for feature in merged.features]
        self.names = [name for name in reversed(CAUSES) if name in each]
        self.members = [np.flatnonzero(np.array(each) == name) for name in self.names]
        self.kernels = [
            scorer([merged.features[f] for f in members], merged.weights[members], field.encoder)
            for members in self.members
        ]
        self.describe = cache(self._describe)

    def changes(self, encoded: Encoded) -> NDArray[np.float64]:
        """Return the bits (notes, causes) that each adds to the surprisal under the prior.

        All weights are raised together from zero to their values, and each cause is charged with
        the change along the way that its own weights make. So no cause has to come first.
        """
        scores = aligned((len(self.names), len(encoded), LANES), np.float32)
        scores[:] = 0
        for kernel, own in zip(self.kernels, scores, strict=True):
            kernel.add_scores(encoded.targets, encoded.contexts, encoded.open_lanes, own)
        total, mean_chances = scores.sum(axis=0), np.zeros(encoded.offsets.shape)
        for point, weight in zip((_POINTS + 1) / 2, _POINT_WEIGHTS / 2, strict=True):
            partial = encoded.offsets + point * total
            odds = np.exp(partial - partial.max(axis=1, keepdims=True))
            mean_chances += weight * odds / odds.sum(axis=1, keepdims=True)
        mean_chances[np.arange(len(encoded)), encoded.observed] -= 1
        return np.einsum("cnl,nl->nc", scores, mean_chances) / np.log(2)

    def words(self, encoded: Encoded, changes: NDArray[np.float64]) -> NDArray[np.object_]:
        """Name the feature of each cause that most sets the note apart from its likeliest rival."""
        scores = self.field.scores(encoded)
        scores[np.arange(len(encoded)), encoded.observed] = -np.inf
        rival = np.where(encoded.observed < 0, -1, scores.argmax(axis=1)).astype(np.int8)
        holds = self.field.matches(encoded).astype(np.int8)
        apart = holds - self.field.matches(replace(encoded, observed=rival)).astype(np.int8)
        words = np.full(changes.shape, "", object)
        rows = np.arange(len(encoded))
        for cause, members in enumerate(self.members):
            sides = apart[:, members].toarray()
            effects = sides * self.field.merged.weights[members].astype(np.float32)
            effects *= -np.sign(np.nan_to_num(changes[:, cause : cause + 1]))
            best = effects.argmax(axis=1)
            for row in np.flatnonzero(effects[rows, best] > 0).tolist():
                words[row, cause] = self.describe(members[best[row]], sides[row, best[row]] > 0)
        return words

    def _describe(self, number: int, holds: bool) -> str:
        field = self.field
        event = field.encoder.target.event
        text = wording.describe(field.merged.features[number], field.viewpoints, event)
        likely = field.merged.weights[number] > 0
        if holds:
            return f"{'usual' if likely else 'unusual'}: {text}"
        return f"{'expected instead' if likely else 'counts against a rival'}: {text}"


_groups = lru_cache(maxsize=4)(_Groups)
