"""Solvers. Each improves a problem's weights in place, and says whether it converged.

``passes`` asks coordinate descent for a rough fit, of at most that many sweeps.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import engine
from music21_pulse.learning.problem import Problem

Solver = Callable[[Problem, float, np.random.Generator, int | None], bool]

MAX_SWEEPS = 1000
MAX_EPOCHS = 100
_WORK_PER_CALL = 100_000_000  # Notes times features: a kernel returns in time to notice Ctrl-C.


def in_pieces(items: NDArray[np.int64], cost: int) -> list[NDArray[np.int64]]:
    """Split a kernel's work, given the cost of one item."""
    size = max(1, _WORK_PER_CALL // max(cost, 1))
    return [items[start : start + size] for start in range(0, len(items), size)]


def coordinate_descent(
    problem: Problem, tolerance: float, rng: np.random.Generator, passes: int | None = None
) -> bool:
    """Sweep over the weights until all meet the optimality conditions.

    A weight meets them if it is within ``tolerance`` standard errors of its best value given the
    others. Between full sweeps, only the weights that were far from that are visited.
    """
    violations = np.zeros(len(problem.weights))
    everything = working = np.arange(len(violations))
    for _ in range(passes or MAX_SWEEPS):
        for piece in in_pieces(working, len(problem.odds)):
            engine.descend(
                problem.matcher,
                piece,
                problem.l1,
                problem.l2,
                tolerance,
                problem.weights,
                violations,
                problem.odds,
                problem.totals,
            )
        engine.normalise(problem.odds, problem.totals)
        if violations.max(initial=0) >= tolerance:
            working = rng.permutation(np.flatnonzero(violations >= tolerance / 4))
        elif len(working) < len(everything):
            working = everything
        else:
            return True
    return False


def adagrad_epochs(problem: Problem, rng: np.random.Generator) -> Iterator[float]:
    """Run the paper's optimiser, at its learning rate of 1, and yield each epoch's objective."""
    optimiser = engine.AdaGrad(problem.matcher)
    notes = np.flatnonzero(problem.observed >= 0)
    while True:
        for piece in in_pieces(rng.permutation(notes), 10 * len(problem.weights)):
            optimiser.visit(piece, problem.offsets, problem.l1, problem.l2, 1.0, problem.weights)
        problem.refresh()
        yield problem.objective()


def adagrad(
    problem: Problem, tolerance: float, rng: np.random.Generator, passes: int | None = None
) -> bool:
    """Run AdaGrad until five epochs gain less than ``tolerance`` nats per thousand notes."""
    best: list[float] = []
    for _, objective in zip(range(MAX_EPOCHS), adagrad_epochs(problem, rng), strict=False):
        best.append(min([objective, *best[-1:]]))
        if len(best) > 5 and best[-6] - best[-1] <= tolerance * len(problem.odds) / 1000:
            return True
    return False


SOLVERS: dict[str, Solver] = {"descent": coordinate_descent, "adagrad": adagrad}
