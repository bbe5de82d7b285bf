"""The paper's search for the L1 penalty: a Gaussian process over a validation split."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from music21_pulse.errors import MelodyError
from music21_pulse.learning.growth import Growth
from music21_pulse.learning.problem import Problem
from music21_pulse.melody import Melody
from music21_pulse.models.field import Field, Layer

TRIALS = 10
OCTAVES = 3.0  #: The search runs from an eighth of the starting penalty to eight times it.


def tuned_l1(
    start: Field,
    melodies: list[Melody],
    growth: Growth,
    discover: Callable[[Problem, Growth], object],
    seed: int,
) -> float:
    """Return the penalty that predicts a tenth of the melodies best from the rest.

    Each trial starts from the features and weights that the one before ended with.
    """
    from skopt import gp_minimize

    melodies = [melody for melody in melodies if len(melody) > 1]
    if len(melodies) < 2 or growth.l1 == 0:
        raise MelodyError(
            "tune=True needs two melodies or more, and an l1 above zero to start from"
        )
    order = np.random.default_rng(seed).permutation(len(melodies))
    n_held = max(1, round(len(melodies) / 10))
    held_out, training = ([melodies[k] for k in part] for part in np.split(order, [n_held]))
    encoded = start.encoder.encode(held_out)
    scored = np.flatnonzero(encoded.observed >= 0)
    problem = start.problem(training)
    current = growth.l1

    def loss(point: list[float]) -> float:
        nonlocal current
        l1 = growth.l1 * 2 ** point[0]
        problem.l1 *= l1 / current
        current = l1
        discover(problem, replace(growth, l1=l1, searches=1, max_features=None))
        surprisal = start.plus(Layer.of(problem)).predict(encoded).scores().surprisal
        return float(surprisal[scored].sum())

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The objective has been evaluated")
        result = gp_minimize(
            loss,
            [(-OCTAVES, OCTAVES)],
            x0=[[2.0], [0.0], [-2.0]],
            n_initial_points=0,
            n_calls=TRIALS,
            n_points=200,
            acq_optimizer="sampling",
            random_state=seed,
        )
    return float(growth.l1 * 2 ** result.x[0])
