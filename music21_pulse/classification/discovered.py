"""Fitting a trainer's models of the next note, and counting where their features hold."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from music21_pulse.classification.profiles import Profile, excerpts_in
from music21_pulse.melody import Melody
from music21_pulse.models.pulse import Pulse
from music21_pulse.targets import NO_SYMBOL, target_named

#: Longer discovery predicts notes better, but classifies no better.
ROUNDS, ADMIT, TOLERANCE = 4, 550, 1.0

_BATCH_NOTES = 30_000


def has_timing(melodies: Sequence[Melody]) -> bool:
    """Return whether a timing model could score any of the notes."""
    return bool((target_named("timing").symbols(melodies) != NO_SYMBOL).any())


def fit_model(
    profiles: Sequence[Profile], target: str, features: str, max_notes: int, seed: int
) -> Pulse:
    """Fit on the passages of some pieces, or on a random ``max_notes`` of them."""
    passages = [
        [excerpt.melody for excerpt in passage]
        for profile in profiles
        for _, passage in groupby(profile.excerpts, attrgetter("passage"))
    ]
    if target == "timing":
        passages = [passage for passage in passages if not np.isnan(passage[0].onset).all()]
    order = np.random.default_rng(seed).permutation(len(passages))
    notes = np.cumsum([sum(map(len, passages[position])) for position in order])
    chosen = np.sort(order[: notes.searchsorted(max_notes) + 1])
    model = Pulse(
        features if target == "pitch" else "full",
        target=target,
        rounds=ROUNDS,
        admit=ADMIT,
        tolerance=TOLERANCE,
        seed=seed,
    )
    return model.fit([melody for position in chosen for melody in passages[position]])


class Tally(NamedTuple):
    """How often a model's features hold in a passage of each piece, as (pieces, features)."""

    mean: NDArray[np.float32]
    mean_root: NDArray[np.float32]  #: The mean of the counts' square roots.
    notes: NDArray[np.float64]  #: The notes in a passage that the model can score, as (pieces, 1).

    @classmethod
    def of(cls, model: Pulse, profiles: Sequence[Profile]) -> Self:
        """Match a model against some pieces."""
        batches = [_tally(model, batch) for batch in _batches(profiles)]
        return cls(*map(np.concatenate, zip(*batches, strict=True)))

    @property
    def rates(self) -> NDArray[np.float64]:
        """Shares of each piece's notes. NaN for a timing model and a piece without onsets."""
        return self.mean / np.where(self.notes, self.notes, np.nan)


def _batches(profiles: Sequence[Profile]) -> Iterator[list[Profile]]:
    ends = np.cumsum([sum(map(len, profile.melodies)) for profile in profiles])
    for _, rows in groupby(range(len(profiles)), lambda row: ends[row] // _BATCH_NOTES):
        yield [profiles[row] for row in rows]


def _tally(model: Pulse, profiles: Sequence[Profile]) -> Tally:
    melodies, piece_of_note = excerpts_in(profiles)
    matches, width = model.feature_matches(melodies), len(model.features_)
    mean, mean_root = np.zeros((2, len(profiles), width), dtype=np.float32)
    passages, note = np.zeros(len(profiles)), 0
    for row, profile in enumerate(profiles):
        for _, passage in groupby(profile.excerpts, attrgetter("passage")):
            end = note + sum(len(excerpt.melody) for excerpt in passage)
            holding = matches.indices[matches.indptr[note] : matches.indptr[end]]
            counts = np.bincount(holding, minlength=width)
            mean[row] += counts
            mean_root[row] += counts**0.5
            passages[row] += 1
            note = end
    scored = model.target_.symbols(melodies) != NO_SYMBOL
    notes = np.bincount(piece_of_note[scored], minlength=len(profiles)) / passages
    per_passage = passages[:, None].astype(np.float32)
    return Tally(mean / per_passage, mean_root / per_passage, notes[:, None])
