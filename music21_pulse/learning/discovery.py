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
#: The strongest features show in this many notes, so early rounds see a sample of a larger corpus.
SAMPLE = 128_000


def discover(problem: Problem, growth: Growth, solver: Solver, tolerance: float, seed: int) -> None:
    """Grow the problem's features until the rounds run out or under 1% of them change."""
    rng = np.random.default_rng(seed)

    def fit(part: Problem, passes: int | None) -> bool:
        return solver(part, tolerance * max(1, len(part.odds) / LARGE) ** 0.5, rng, passes)

    def grow(part: Problem, rounds: range) -> Problem:
        for number in progress(rounds, "Discovering features", len(rounds)):
            before = _active(part)
            part.add(*growth.propose(part, number))
            fit(part, ROUGH_PASSES)
            if number >= growth.warm_up and len(before ^ _active(part)) <= len(before) / 100:
                break
        return part

    early, notes = min(growth.sampled_rounds, growth.rounds - 1), len(problem.odds)
    if early and notes > 1.5 * SAMPLE and not problem.features:
        rows = np.sort(rng.choice(notes, SAMPLE, replace=False))
        problem.adopt(grow(problem.subset(rows), range(early)))
        fit(problem, 1)
        grow(problem, range(early, growth.rounds))
    else:
        grow(problem, range(growth.rounds))
    problem.prune()
    if not fit(problem, None):
        warnings.warn(
            "the solver ran out of iterations; raise tolerance, l1 or l2",
            ConvergenceWarning,
            stacklevel=2,
        )
    problem.prune()


def _active(problem: Problem) -> set[object]:
    return {problem.features[f] for f in np.flatnonzero(problem.weights).tolist()}
