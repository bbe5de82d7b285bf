"""The surprisal and entropy columns: under models of all the pieces, and under each class's."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from music21_pulse.classification.columns.base import Layout, LearnedColumns
from music21_pulse.classification.makers import Block
from music21_pulse.classification.profiles import Profile, excerpts_in
from music21_pulse.models.joint import score_jointly
from music21_pulse.models.pulse import Pulse

MEASURES = ("surprisal", "entropy")

#: Teams of models for one target. Of n teams, team t never heard the folds t, t + n, t + 2n ...
Teams = list[list[Pulse]]


def _means(
    teams: Teams,
    measures: Sequence[str],
    profiles: Sequence[Profile],
    folds: NDArray[np.int64],
    n_folds: int,
) -> NDArray[np.float64]:
    """Return the mean over each piece's notes, as an array (pieces, measures, a team's models).

    A new piece gets the mean over all teams. That classifies better than one more team for the
    whole training set, whose values would be on a slightly different scale.
    """
    means = np.full((len(profiles), len(measures), len(teams[0])), np.nan)
    turns = np.where(folds < n_folds, folds % len(teams), len(teams))
    for turn in np.unique(turns).tolist():
        rows = np.flatnonzero(turns == turn)
        melodies, piece_of_note = excerpts_in([profiles[row] for row in rows.tolist()])
        chosen = teams[turn : turn + 1] or teams
        scores = score_jointly([*chain(*chosen)], melodies)
        values = np.array([[getattr(each, name) for each in scores] for name in measures])
        known = ~np.isnan(values).any(axis=(0, 1))
        pieces, first, counts = np.unique(
            piece_of_note[known], return_index=True, return_counts=True
        )
        by_model = np.add.reduceat(values[..., known], first, axis=2) / counts
        by_team = by_model.reshape(len(measures), len(chosen), len(teams[0]), len(pieces))
        means[rows[pieces]] = np.moveaxis(by_team.mean(axis=1), 2, 0)
    return means


def _check(teams: Teams, size: int, layout: Layout) -> None:
    if not 2 <= len(teams) <= layout.folds.count or {len(team) for team in teams} != {size}:
        raise ValueError("the models do not match the folds and classes")


class Pooled(LearnedColumns):
    """Mean surprisal and entropy under a model of training pieces of every class."""

    def __init__(self, teams: Teams, layout: Layout) -> None:
        _check(teams, 1, layout)
        target = teams[0][0].target
        meaning = f"mean {target} {{}} under the model of all classes together, in bits"
        columns = {f"{target.title()}_{name.title()}": meaning.format(name) for name in MEASURES}
        block = Block(f"Pooled {target.title()}", meaning.format(" and ".join(MEASURES)), columns)
        super().__init__([block], layout)
        self.teams = teams

    def measure(self, profiles: Sequence[Profile], folds: NDArray[np.int64]) -> NDArray[np.float64]:
        return _means(self.teams, MEASURES, profiles, folds, self.layout.folds.count)[:, :, 0]


class Contrasts(LearnedColumns):
    """Mean surprisal or entropy under each class's model, less its mean under the others."""

    is_by_class = True

    def __init__(self, teams: Teams, measures: Sequence[str], layout: Layout) -> None:
        _check(teams, len(layout.modelled), layout)
        target = teams[0][0].target
        blocks = [
            layout.class_block(
                f"{target.title()} {name.title()}",
                f"mean {target} {name} under the model of {{}}, less that under the other "
                "classes' models, in bits",
            )
            for name in measures
        ]
        super().__init__(blocks, layout)
        self.teams, self.measures = teams, list(measures)

    def measure(self, profiles: Sequence[Profile], folds: NDArray[np.int64]) -> NDArray[np.float64]:
        means = _means(self.teams, self.measures, profiles, folds, self.layout.folds.count)
        others = (means.sum(axis=2, keepdims=True) - means) / (means.shape[2] - 1)
        return np.hstack((means - others).swapaxes(0, 1))

    def neutral_row(self, profiles: Sequence[Profile]) -> NDArray[np.float64]:
        return np.zeros(len(self.measures) * len(self.layout.modelled))
