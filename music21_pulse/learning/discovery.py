"""The PULSE loop: propose features, fit their weights, drop those left at zero."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from music21_pulse.errors import ConvergenceWarning
from music21_pulse.learning import codes
from music21_pulse.learning.averaging import Result, average, condense
from music21_pulse.learning.growth import Growth, is_stalled
from music21_pulse.learning.problem import Problem
from music21_pulse.learning.solvers import Solver, coordinate_descent, move_weights
from music21_pulse.learning.threads import Threads, started
from music21_pulse.parallel import progress

#: Until the final fit, weights need only be good enough to screen candidates by.
ROUGH_PASSES = 2
#: Past this many notes the tolerance widens, so as to ask no more precision per note.
LARGE = 8000
#: The factor on the tolerance in condensing, where there is no noise to stop short of.
FINER = 0.05
#: The nats that fitting a useless feature gains on the training notes, on average.
GAIN_BY_CHANCE = 0.5


def discover(
    problem: Problem, growth: Growth, solver: Solver, tolerance: float, seed: int, threads: int = 1
) -> float:
    """Grow the problem's features until the rounds run out or under 1% of them change.

    The results of ``growth.searches`` such searches are made into one list, of ``max_features`` at
    most, or else as long as the longest of them. It is the same for any number of ``threads``.

    Returns the discount: the factor by which the weights were scaled down, on average.
    """
    rng = np.random.default_rng(seed)
    tolerance *= max(1, problem.n_notes / LARGE) ** 0.5

    def fit(passes: int | None) -> bool:
        return solver(problem, tolerance, rng, passes)

    results, discounts = [], []
    try:
        with started(min(threads, len(problem.shards))) as problem.threads:
            for number in range(growth.searches):
                if number:
                    _empty(problem)
                _search(problem, growth, fit)
                discounts.append(_discount(problem) if growth.discounts else 1.0)
                if discounts[-1] < 1:
                    move_weights(problem, problem.weights * discounts[-1])
                results.append(Result.of(problem))
            if len(results) > 1:
                average(problem, results)
            size = growth.max_features or max(len(result.weights) for result in results)
            if len(problem.weights) > size:
                sweeps = partial(coordinate_descent, problem, tolerance * FINER, rng, ROUGH_PASSES)
                condense(problem, size, sweeps)
    finally:
        problem.threads = Threads()
    return float(np.mean(discounts))


def _search(problem: Problem, growth: Growth, fit: Callable[[int | None], bool]) -> None:
    for number in progress(range(growth.rounds), "Discovering features", growth.rounds):
        before = _active(problem)
        problem.add_compiled(*growth.propose(problem, number))
        fit(ROUGH_PASSES)
        changed = np.setxor1d(before, _active(problem), assume_unique=True)
        is_settled = len(changed) <= len(before) / 100 and not is_stalled(problem)
        if number >= growth.warm_up and is_settled:
            break
    problem.prune()
    if not fit(None):
        warnings.warn(
            "the solver ran out of iterations; raise tolerance, l1 or l2",
            ConvergenceWarning,
            stacklevel=3,
        )
    problem.prune()


def _discount(problem: Problem) -> float:
    """Return a factor on the weights, after James and Stein, that allows for fitted noise.

    It is 1 unless the offsets left little to learn, as when a model is adapted to familiar music.
    """
    gain = problem.featureless_loss - problem.loss()
    by_chance = GAIN_BY_CHANCE * len(problem.weights)
    return float(np.clip(1.1 - (by_chance / gain) ** 2, 0.5, 1)) if gain > 0 else 1.0


def _active(problem: Problem) -> NDArray[np.uint64]:
    return codes.hashes(problem.table[problem.weights != 0])


def _empty(problem: Problem) -> None:
    move_weights(problem, np.zeros_like(problem.weights))
    problem.prune()
