"""The N+ operations, which propose features with their L1 penalties.

A candidate would stay at weight zero unless its gradient exceeded its penalty, so candidates are
screened by gradient and only the promising ones are created.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import engine
from music21_pulse.learning.features import Condition, Feature, join
from music21_pulse.learning.problem import Problem
from music21_pulse.learning.solvers import in_pieces
from music21_pulse.viewpoints.encoder import Column

ROOT = -1  #: The parent of single conditions.
Floats = NDArray[np.float64]
Proposal = tuple[list[Feature], Floats, Floats]  #: With l1 and l2.


@dataclass
class Growth:
    """Proposes children of the active features, in the given columns."""

    columns: Sequence[Column]
    l1: float
    l2: float
    rounds: int
    admit: int

    warm_up = 0  #: Rounds that propose single conditions only.
    sampled_rounds = 0  #: Rounds that may run on a sample, as later ones can mend what they miss.
    grain = 0.1  #: Candidate notes less probable than this are sampled when screening.
    noise = 0.0  #: Standard deviations by which a candidate's gradient must clear its penalty.
    least_gain = 0.0  #: Nats that a candidate must promise.
    thresholds = False

    def _plan(self, problem: Problem, number: int) -> tuple[list[int], list[Column]]:
        """Return the parents and columns of one round."""
        raise NotImplementedError

    def _penalties(self, parents: list[Feature], columns: list[Column]) -> Floats:
        """Return the L1 penalty of each parent's children in each column, or inf to bar them."""
        raise NotImplementedError

    def _penalties_in_fit(
        self, features: list[Feature], l1: Floats, curvatures: Floats
    ) -> tuple[Floats, Floats]:
        """Return the L1 and L2 penalties of admitted features."""
        return l1, np.full(len(l1), self.l2)

    def propose(self, problem: Problem, number: int) -> Proposal:
        """Return the new features of one round, the most promising first."""
        numbers, columns = self._plan(problem, number)
        order = {column: k for k, column in enumerate(problem.encoder.columns)}
        columns = sorted(columns, key=order.__getitem__)
        parents = [problem.features[f] for f in numbers]
        penalties = self._penalties([(), *parents], columns).astype(np.float32)
        penalties[0, [not column.is_target for column in columns]] = np.inf
        numbers = [ROOT, *numbers]
        children = self._screen(problem, np.array(numbers), [order[c] for c in columns], penalties)

        known = {problem.features[f] for f in np.flatnonzero(problem.weights).tolist()}
        known |= problem.redundant
        rows = {f: row for row, f in enumerate(numbers)}
        places = {order[column]: k for k, column in enumerate(columns)}
        found: dict[Feature, tuple[float, float]] = {}
        best = np.argsort(-children["gain"], kind="stable")[: 3 * self.admit]
        for parent, column, low, high, _, curvature in children[best].tolist():
            viewpoint, lag = problem.encoder.columns[column]
            condition = Condition(viewpoint.name, lag, low, high)
            child = join(problem.features[parent], condition) if parent != ROOT else (condition,)
            if child not in known and child not in found:
                penalty = penalties.item(rows[parent], places[column])
                found[child] = penalty, curvature
                if len(found) == self.admit:
                    break
        l1, curvatures = np.array(list(found.values())).reshape(-1, 2).T
        return list(found), *self._penalties_in_fit(list(found), l1, curvatures)

    def _screen(
        self,
        problem: Problem,
        parents: NDArray[np.int64],
        columns: list[int],
        penalties: NDArray[np.float32],
    ) -> NDArray[np.void]:
        viewpoints = [problem.encoder.columns[k].viewpoint for k in columns]
        tests = np.array(
            [
                engine.BY_VALUE * v.by_value
                + engine.BY_THRESHOLD * (self.thresholds and bool(v.sides))
                for v in viewpoints
            ],
            dtype=np.uint8,
        )
        probabilities = problem.probabilities()
        screen = engine.Screen(
            problem.matcher, probabilities, np.array(columns, np.int32), self.grain
        )
        pieces = in_pieces(np.arange(len(parents)), 4 * len(probabilities))
        return np.concatenate(
            [
                screen.children(
                    parents[p], penalties[p], tests, self.noise, self.l2, self.least_gain
                )
                for p in pieces
            ]
        )


class Backwards(Growth):
    """The paper's long-term model: round i extends n-grams to lag i, in their own viewpoint.

    The penalty doubles with each step of lag (Eq. 5).
    """

    grain = 0.02

    def _plan(self, problem: Problem, number: int) -> tuple[list[int], list[Column]]:
        columns = [column for column in self.columns if column.lag in (0, number)]
        growing = {viewpoint.name for viewpoint, lag in columns if lag}
        active = np.flatnonzero(problem.weights).tolist()
        return [f for f in active if problem.features[f][0].viewpoint in growing], columns

    def _penalties(self, parents: list[Feature], columns: list[Column]) -> Floats:
        names = np.array([viewpoint.name for viewpoint, _ in columns])
        lags = np.array([lag for _, lag in columns])
        families = np.array([parent[0].viewpoint if parent else "" for parent in parents])[:, None]
        permitted = np.where(lags == 0, families == "", families == names)
        return np.where(permitted, self.l1 * 2.0**lags, np.inf)


class Joining(Growth):
    """Joins any condition to any active feature. Each condition multiplies the penalty."""

    warm_up = 2
    sampled_rounds = 4
    noise = 1.0
    least_gain = 0.1
    thresholds = True
    max_size = 4
    per_condition = 2.5
    grain = 0.15

    def _plan(self, problem: Problem, number: int) -> tuple[list[int], list[Column]]:
        if number < self.warm_up:
            return [], [column for column in self.columns if column.is_target]
        active = np.flatnonzero(problem.weights).tolist()
        return [f for f in active if len(problem.features[f]) < self.max_size], list(self.columns)

    def _penalties(self, parents: list[Feature], columns: list[Column]) -> Floats:
        sizes = np.array([len(parent) for parent in parents])
        return np.outer(self.l1 * self.per_condition**sizes, np.ones(len(columns)))

    def _penalties_in_fit(
        self, features: list[Feature], l1: Floats, curvatures: Floats
    ) -> tuple[Floats, Floats]:
        """Scale both penalties with a feature's variance.

        A feature that was picked from many for its gradient is overrated by about a standard
        deviation. Single conditions are few, so they get off more lightly.
        """
        single = np.array([len(feature) == 1 for feature in features], dtype=bool)
        l1 = l1 + np.where(single, 0.2, 0.5) * np.sqrt(curvatures)
        return l1, np.where(single, 0.2, 1) * self.l2 * (1 + curvatures / 130)
