"""What discovery finds, on small cases with a known answer."""

import numpy as np
import pytest

import music21_pulse as pulse
from music21_pulse.learning.defaults import default_growth
from music21_pulse.learning.discovery import discover
from music21_pulse.learning.growth import Joining
from music21_pulse.learning.problem import Problem
from music21_pulse.learning.solvers import coordinate_descent
from music21_pulse.viewpoints.encoder import Column
from music21_pulse.viewpoints.viewpoint import find
from tests.test_engine import ALPHABET, COLUMNS, ENCODER, walks


@pytest.mark.parametrize("loop", [[60, 62], [60, 60, 62, 62]])
@pytest.mark.parametrize("paper", [True, False])
def test_a_pattern_is_found_though_no_single_condition_shows_it(loop, paper):
    encoded = ENCODER.encode([pulse.Melody(loop * 200)])
    offsets = np.where(np.isin(encoded.candidates, loop), 0, -np.inf).astype(np.float32)
    problem = Problem(ENCODER, encoded, offsets)
    columns = [Column(find("pitch"), lag) for lag in range(3)]
    discover(problem, default_growth(columns, 400, paper=paper, l2=0.2), coordinate_descent, 0.5, 0)
    assert problem.probabilities()[-1, encoded.observed[-1]] > 0.8


def test_the_default_model_grows_with_the_corpus_and_settings_override_it():
    small, large = (default_growth(COLUMNS, notes) for notes in (5000, 500_000))
    assert small.rounds < large.rounds
    assert small.admit < large.admit
    chosen = default_growth(COLUMNS, 500_000, rounds=2, l1=None)
    assert (chosen.rounds, chosen.l1) == (2, large.l1)


def test_weights_fitted_to_noise_are_discounted_and_others_are_not():
    rng = np.random.default_rng(1)
    noise = [pulse.Melody(rng.choice(ALPHABET, 50)) for _ in range(40)]

    def factor(melodies):
        encoded, sizes = ENCODER.encode(melodies), []
        flat = np.where(np.isfinite(encoded.offsets), 0, -np.inf).astype(np.float32)
        for discounts in (True, False):
            problem = Problem(ENCODER, encoded, flat)
            growth = Joining(COLUMNS, 1.5, 13, 5, 300, discounts=discounts)
            discover(problem, growth, coordinate_descent, 0.5, 0)
            sizes.append(np.abs(problem.weights).sum())
        return sizes[0] / sizes[1]

    assert 0.49 < factor(noise) < 0.8
    assert factor(walks(rng, 80)) == 1
