"""Solvers. Each improves a problem's weights in place, and says whether it converged.

``passes`` asks coordinate descent for a rough fit, of at most that many sweeps.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import engine
from music21_pulse.learning.problem import Problem

Solver = Callable[[Problem, float, np.random.Generator, int | None], bool]

MAX_SWEEPS = 1000
MAX_EPOCHS = 100
_WORK_PER_CALL = 500_000_000  # Notes times features: a kernel returns in time to notice Ctrl-C.


def in_pieces(items: NDArray[np.int64], cost: int) -> list[NDArray[np.int64]]:
    """Split a kernel's work, given the cost of one item."""
    size = max(1, _WORK_PER_CALL // max(cost, 1))
    return [items[start : start + size] for start in range(0, len(items), size)]


def coordinate_descent(
    problem: Problem, tolerance: float, rng: np.random.Generator, passes: int | None = None
) -> bool:
    """Sweep over the weights until each has come within ``tolerance`` of its optimum.

    That is measured in standard errors, from its best value given the others. Between full sweeps,
    only the weights that were far from it are visited. As steps disturb each other, it ends with a
    full sweep that finds none beyond twice the tolerance, and corrects those that it finds.
    """
    violations = np.zeros(len(problem.weights))
    everything = working = np.arange(len(violations))
    enough = tolerance if passes else 2 * tolerance
    with _descent(problem, violations) as descent:
        for _ in range(passes or MAX_SWEEPS):
            for piece in in_pieces(_in_groups(working, problem), problem.n_notes):
                descent.sweep(piece, tolerance)
            worst = violations.max(initial=0)
            if len(working) == len(everything) and worst < enough:
                return True
            if worst >= tolerance:
                working = rng.permutation(np.flatnonzero(violations >= tolerance / 4))
            else:
                working = everything
    return False


def move_weights(problem: Problem, goals: NDArray[np.float64]) -> None:
    """Set the weights, and bring the probabilities up to date."""
    order = _in_groups(np.flatnonzero(goals != problem.weights), problem)
    with _descent(problem, np.zeros(len(goals))) as descent:
        for piece in in_pieces(order, problem.n_notes):
            descent.sweep(piece, 0, goals)


def expected_supports(problem: Problem) -> NDArray[np.float64]:
    """Return of how many notes the present weights expect each feature to be true."""
    order = _in_groups(np.arange(len(problem.weights)), problem)
    with _descent(problem, np.zeros(len(order))) as descent:
        for piece in in_pieces(order, problem.n_notes):
            descent.sweep(piece, 0, problem.weights)
        return np.array(descent.expected)


def _in_groups(order: NDArray[np.int64], problem: Problem) -> NDArray[np.int64]:
    """Move each feature up to join the first that asks the same of the candidate."""
    _, firsts, groups = np.unique(problem.clauses[order, 0], return_index=True, return_inverse=True)
    return order[np.argsort(firsts[groups], kind="stable")]


@contextmanager
def _descent(problem: Problem, violations: NDArray[np.float64]) -> Iterator[engine.Descent]:
    """Give the kernel, with the problem's other threads standing by to assist it."""
    descent = engine.Descent(
        problem.shards,
        problem.clauses,
        problem.wanted,
        problem.l1,
        problem.l2,
        problem.weights,
        violations,
        problem.threads.count,
    )
    try:
        if problem.threads.pool:
            for thread in range(1, descent.threads):
                problem.threads.pool.submit(descent.assist, thread)
        yield descent
    finally:
        descent.dismiss()


def _adagrad_kernel(problem: Problem, starts: list[int]) -> engine.AdaGrad:
    """Sort all the features' hits by note. ``starts`` gives each shard's first note."""
    hits = [np.zeros((3, 0), np.int64)]
    for shard, start in zip(problem.shards, starts, strict=False):
        for f, clauses in enumerate(problem.clauses):
            rows, masks = shard.hits(clauses)
            hits.append(np.array([start + rows, np.full(len(rows), f), masks]))
    notes, features, masks = np.concatenate(hits, axis=1)
    order = np.argsort(notes, kind="stable")
    return engine.AdaGrad(
        notes[order].searchsorted(np.arange(problem.n_notes + 1)),
        features[order].astype(np.int32),
        masks[order].astype(np.uint32),
        problem.observed,
        len(problem.weights),
    )


def adagrad_epochs(problem: Problem, rng: np.random.Generator) -> Iterator[float]:
    """Run the paper's optimiser, at its learning rate of 1, and yield each epoch's objective."""
    starts = [0, *accumulate(shard.n for shard in problem.shards)]
    optimiser = _adagrad_kernel(problem, starts)
    with np.errstate(divide="ignore"):
        offsets = np.log(problem.probabilities())
    optimiser.add_scores(-problem.weights, offsets)
    notes = np.flatnonzero(problem.observed >= 0)
    while True:
        for piece in in_pieces(rng.permutation(notes), 50 * len(problem.weights)):
            optimiser.visit(piece, offsets, problem.l1, problem.l2, 1.0, problem.weights)
        scores = offsets.copy()
        optimiser.add_scores(problem.weights, scores)
        for shard, start in zip(problem.shards, starts, strict=False):
            shard.set_scores(scores[start : start + shard.n])
        yield problem.objective()


def adagrad(
    problem: Problem, tolerance: float, rng: np.random.Generator, passes: int | None = None
) -> bool:
    """Run AdaGrad until five epochs gain less than ``tolerance`` nats per thousand notes."""
    best: list[float] = []
    for _, objective in zip(range(MAX_EPOCHS), adagrad_epochs(problem, rng), strict=False):
        best.append(min([objective, *best[-1:]]))
        if len(best) > 5 and best[-6] - best[-1] <= tolerance * problem.n_notes / 1000:
            return True
    return False


SOLVERS: dict[str, Solver] = {"descent": coordinate_descent, "adagrad": adagrad}
