"""The N+ operations, which propose features with their L1 penalties.

A candidate would stay at weight zero unless its gradient exceeded its penalty, so candidates are
screened by gradient and only the promising ones are created.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import engine
from music21_pulse.learning import codes
from music21_pulse.learning.features import Compiled
from music21_pulse.learning.problem import Problem
from music21_pulse.learning.solvers import in_pieces
from music21_pulse.viewpoints.encoder import Column

ROOT = -1  #: The parent of single conditions.
FEW = 20  #: Features. Real music gives many more in its first round.
COMMON = 0.05  #: A share of the notes.
Floats = NDArray[np.float64]
Numbers = NDArray[np.int64]
Proposal = tuple[Compiled, Floats, Floats]  #: With l1 and l2.


@dataclass
class Growth:
    """Proposes children of the active features, in the given columns.

    In each of ``rounds``, it admits the ``admit`` children that promise most. The results of
    ``searches`` such searches are averaged, and condensed to ``max_features``. If it ``discounts``,
    a search that gained little more than chance would has its weights scaled down.
    """

    columns: Sequence[Column]
    l1: float
    l2: float
    rounds: int
    admit: int
    searches: int = 1
    discounts: bool = False
    max_features: int | None = None

    warm_up = 0  #: Rounds that propose single conditions only.
    sample_below = 0.0  #: Smaller residuals, in probability, are sampled when screening.
    noise = 0.0  #: Standard deviations by which a candidate's gradient must clear its penalty.
    least_gain = 0.0  #: Nats that a candidate must promise.
    thresholds = False  #: Whether conditions may be "or more" and "or less".

    def _plan(self, problem: Problem, number: int) -> tuple[Numbers, list[Column]]:
        """Return the parents and columns of one round."""
        raise NotImplementedError

    def _penalties(self, problem: Problem, parents: Numbers, columns: list[Column]) -> Floats:
        """Return the L1 penalty of each parent's children in each column, or inf to bar them."""
        raise NotImplementedError

    def _penalties_in_fit(
        self, features: Compiled, l1: Floats, curvatures: Floats
    ) -> tuple[Floats, Floats]:
        """Return the L1 and L2 penalties of admitted features."""
        return l1, np.full(len(l1), self.l2)

    def propose(self, problem: Problem, number: int) -> Proposal:
        """Return the new features of one round, the most promising first."""
        if number >= max(self.warm_up, 1) and is_stalled(problem):
            self._add_common_values(problem)
        else:
            problem.prune()
        parents, columns = self._plan(problem, number)
        problem.waits += 1
        problem.waits[parents] = 1
        parents = np.concatenate([[ROOT], np.sort(parents)])
        order = {column: k for k, column in enumerate(problem.encoder.columns)}
        columns = sorted(columns, key=order.__getitem__)
        numbers = np.array([order[column] for column in columns], np.int32)
        penalties = self._penalties(problem, parents, columns)
        penalties[0, numbers >= problem.encoder.n_targets] = np.inf

        children = self._screen(problem, parents, numbers, penalties.astype(np.float32))
        children = children[_largest(children["gain"], 3 * self.admit)]
        features = codes.joined(_rows(problem, children["parent"]), children["code"])
        admitted = _first_of_each_new(problem, features)[: self.admit]
        children, features = children[admitted], features[admitted]
        l1 = penalties[
            parents.searchsorted(children["parent"]),
            numbers.searchsorted(codes.unpack(children["code"])[0]),
        ]
        return features, *self._penalties_in_fit(features, l1, children["curvature"].astype(float))

    def _add_common_values(self, problem: Problem) -> None:
        """Add the candidate's commonest values, at weight zero, to serve as parents for a round.

        Two notes in alternation are each as likely as the other, so only a conjunction shows it.
        """
        ranges = _ranges(problem)
        values = [
            (k, value, value)
            for k, column in enumerate(problem.encoder.columns)
            if column.is_target and column.viewpoint.by_value and column in self.columns
            for value in range(int(ranges[k, 0]), int(ranges[k, 1]) + 1)
        ]
        singles = codes.pack(*np.array(values).reshape(-1, 3).T)[:, None]
        singles = singles[_first_of_each_new(problem, singles)]
        problem.add_compiled(singles, np.full(len(singles), np.inf), np.zeros(len(singles)))
        problem.keep((problem.weights != 0) | (problem.supports >= COMMON * problem.n_notes))

    def _screen(
        self,
        problem: Problem,
        parents: Numbers,
        columns: NDArray[np.int32],
        penalties: NDArray[np.float32],
    ) -> NDArray[np.void]:
        viewpoints = [problem.encoder.columns[k].viewpoint for k in columns]
        tests = np.array(
            [
                engine.BY_VALUE * v.by_value
                + engine.BY_THRESHOLD * (self.thresholds and v.by_threshold)
                for v in viewpoints
            ],
            dtype=np.uint8,
        )
        ranges = _ranges(problem)[columns]
        residuals = problem.threads.map(
            lambda shard: engine.Residuals(shard, columns, self.sample_below), problem.shards
        )

        def children(piece: Numbers) -> NDArray[np.void]:
            screen = engine.Screen(
                residuals, columns, ranges, tests, self.noise, self.l2, self.least_gain
            )
            return screen.children(problem.clauses, parents[piece], penalties[piece])

        pieces = in_pieces(np.arange(len(parents)), 500 * problem.n_notes)
        return np.concatenate(problem.threads.map(children, pieces))


def is_stalled(problem: Problem) -> bool:
    """Whether too few features have weight for their children to cover much."""
    return bool(np.count_nonzero(problem.weights) < FEW)


def _ranges(problem: Problem) -> NDArray[np.int8]:
    """Return each column's lowest and highest value."""
    lows, highs = np.array([shard.ranges for shard in problem.shards]).T
    return np.column_stack([lows.min(axis=1), highs.max(axis=1)])


def _rows(problem: Problem, parents: Numbers) -> Compiled:
    """Return the parents' codes. The root has none."""
    root = np.full((1, problem.table.shape[1]), engine.END, np.int32)
    return np.concatenate([problem.table, root])[parents]


def _largest(values: NDArray[np.floating], count: int) -> Numbers:
    """Return the positions of the largest values, the largest first. Ties keep their order."""
    least = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    places = np.flatnonzero(values >= least)
    return places[np.argsort(-values[places], kind="stable")][:count]


def _first_of_each_new(problem: Problem, features: Compiled) -> Numbers:
    """Return the positions of the features that are not active, redundant or listed earlier."""
    known = np.concatenate([codes.hashes(problem.table[problem.weights != 0]), problem.redundant])
    firsts = np.unique(np.concatenate([known, codes.hashes(features)]), return_index=True)[1]
    return np.sort(firsts[firsts >= len(known)]) - len(known)


class Backwards(Growth):
    """The paper's long-term model: round i extends n-grams to lag i, in their own viewpoint.

    The penalty doubles with each step of lag (Eq. 5).
    """

    sample_below = 0.02

    def _plan(self, problem: Problem, number: int) -> tuple[Numbers, list[Column]]:
        columns = [column for column in self.columns if column.lag in (0, number)]
        growing = [column.viewpoint.name for column in columns if column.lag]
        viewpoints = self._viewpoints(problem, np.arange(len(problem.table)))
        return np.flatnonzero(np.isin(viewpoints, growing)), columns

    def _penalties(self, problem: Problem, parents: Numbers, columns: list[Column]) -> Floats:
        names = np.array([column.viewpoint.name for column in columns])
        lags = np.array([column.lag for column in columns])
        families = self._viewpoints(problem, parents)[:, None]
        permitted = np.where(lags == 0, families == "", families == names)
        return np.where(permitted, self.l1 * 2.0**lags, np.inf)

    @staticmethod
    def _viewpoints(problem: Problem, parents: Numbers) -> NDArray[np.str_]:
        """Name each n-gram's viewpoint. The root's is empty."""
        names = np.array([*(column.viewpoint.name for column in problem.encoder.columns), ""])
        return names.take(codes.unpack(_rows(problem, parents)[:, 0])[0], mode="clip")


@dataclass
class Joining(Growth):
    """Joins any condition to active features. Each condition multiplies the penalty.

    Screening is the dearest step, and related parents have much the same children. So the active
    features take turns to be parents, the strong ones more often.
    """

    l2_doubles_at: float = 130  #: The variance of a feature's count that doubles its L2 penalty.
    overrating: float = 0.4  #: Standard deviations that are added to a conjunction's L1 penalty.

    warm_up = 2
    sample_below = 0.25
    noise = 1.0
    least_gain = 0.03
    thresholds = True
    max_size = 4  #: The most conditions in a feature.
    per_condition = 2.5  #: The factor on the L1 penalty.
    parents_per_admitted = 0.2
    single_l2 = 0.13  #: The factor on a single condition's L2 penalty.

    def _plan(self, problem: Problem, number: int) -> tuple[Numbers, list[Column]]:
        if number < self.warm_up:
            return np.zeros(0, np.int64), [column for column in self.columns if column.is_target]
        able = np.flatnonzero(codes.sizes(problem.table) < self.max_size)
        claims = np.abs(problem.weights) * (1 + problem.supports) ** 0.25 * problem.waits**2
        count = math.ceil(self.parents_per_admitted * self.admit)
        return able[_largest(claims[able], count)], list(self.columns)

    def _penalties(self, problem: Problem, parents: Numbers, columns: list[Column]) -> Floats:
        sizes = codes.sizes(_rows(problem, parents))
        return np.outer(self.l1 * self.per_condition**sizes, np.ones(len(columns)))

    def _penalties_in_fit(
        self, features: Compiled, l1: Floats, curvatures: Floats
    ) -> tuple[Floats, Floats]:
        """Scale both penalties with a feature's variance.

        A feature that was picked from many for its gradient is overrated, the more so the more
        its count varies. Single conditions are few, so they get off more lightly.
        """
        single = codes.sizes(features) == 1
        l1 = l1 + np.where(single, 0, self.overrating) * np.sqrt(curvatures)
        l2 = self.l2 * (1 + curvatures / self.l2_doubles_at)
        return l1, np.where(single, self.single_l2, 1) * l2
