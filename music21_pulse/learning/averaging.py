"""Making one list of features from the results of several searches.

Which of many similar features a search picks is partly chance, so the mean of several predicts
better than any one. It is also longer, and full of near copies. A list as short as one search's is
therefore fitted to the mean's own predictions, which have none of the noise of the notes.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from music21_pulse.learning import codes
from music21_pulse.learning.growth import Floats
from music21_pulse.learning.problem import Problem
from music21_pulse.learning.solvers import expected_supports, move_weights

#: The nats that a feature costs when condensing starts, and their factor from round to round.
FIRST_PRICE, PRICE_RISE = 0.15, 1.3
#: Features that are nearly the same need some L2 penalty to share their weight.
SLIGHT_L2 = 0.5
#: Keeps the L1 penalty of a tiny weight finite.
SMALL_WEIGHT = 0.01


class Result(NamedTuple):
    """What one search found."""

    table: codes.Codes
    weights: Floats

    @classmethod
    def of(cls, problem: Problem) -> Self:
        return cls(problem.table, problem.weights.copy())


def average(problem: Problem, results: Sequence[Result]) -> None:
    """Give the problem the features of all the searches, each with its mean weight."""
    table = codes.stacked(*(result.table for result in results))
    weights = np.concatenate([result.weights for result in results])
    hashes, firsts, same = np.unique(codes.hashes(table), return_index=True, return_inverse=True)
    means = np.bincount(same, weights, len(hashes)) / len(results)
    problem.prune()
    new = firsts[~np.isin(hashes, codes.hashes(problem.table))]
    problem.add_compiled(table[new], np.zeros(len(new)), np.zeros(len(new)))
    move_weights(problem, means[hashes.searchsorted(codes.hashes(problem.table))])
    problem.prune()


def condense(problem: Problem, size: int, fit: Callable[[], object]) -> None:
    """Keep at most ``size`` features, weighted so that they predict as all of them did.

    ``fit`` improves the weights. An L1 penalty in inverse proportion to a weight charges each
    feature about the same price, which rises until enough have gone.
    """
    problem.wanted = expected_supports(problem)
    problem.l2 = np.full(len(problem.weights), SLIGHT_L2)
    # Where the features are slight, as in an adapted model, the usual price would sweep most away.
    price = min(FIRST_PRICE, float(np.median(problem.weights**2 * problem.wanted)) / 2 + 1e-6)
    while len(problem.weights) > size:
        problem.l1 = price / (np.abs(problem.weights) + SMALL_WEIGHT)
        fit()
        problem.prune()
        price *= PRICE_RISE
    problem.l1 = np.zeros(len(problem.weights))
    fit()
