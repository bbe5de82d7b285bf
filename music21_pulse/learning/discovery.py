"""The PULSE loop: propose features, fit their weights, drop those left at zero."""

from __future__ import annotations

import warnings

import numpy as np

from music21_pulse.errors import ConvergenceWarning
from music21_pulse.learning.growth import Growth
from music21_pulse.learning.problem import Problem
from music21_pulse.learning.solvers import Solver
from music21_pulse.parallel import progress

#: Until the final fit, weights need only be good enough to screen candidates by.
ROUGH_PASSES = 2
#: Past this many notes the tolerance widens, so as to ask no more precision per note.
LARGE = 8000


def discover(problem: Problem, growth: Growth, solver: Solver, tolerance: float, seed: int) -> None:
    """Grow the problem's features until the rounds run out or under 1% of them change."""
    tolerance *= max(1, len(problem.odds) / LARGE) ** 0.5
    rng = np.random.default_rng(seed)
    for number in progress(range(growth.rounds), "Discovering features", growth.rounds):
        before = _active(problem)
        problem.add(*growth.propose(problem, number))
        solver(problem, tolerance, rng, ROUGH_PASSES)
        if number >= growth.warm_up and len(before ^ _active(problem)) <= len(before) / 100:
            break
    problem.prune()
    if not solver(problem, tolerance, rng, None):
        warnings.warn(
            "the solver ran out of iterations; raise tolerance, l1 or l2",
            ConvergenceWarning,
            stacklevel=2,
        )
    problem.prune()


def _active(problem: Problem) -> set[object]:
    return {problem.features[f] for f in np.flatnonzero(problem.weights).tolist()}
