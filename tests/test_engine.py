"""The kernels, against brute force and SciPy."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize

import music21_pulse as pulse
from music21_pulse._kernels import engine
from music21_pulse.learning import problem as problem_module
from music21_pulse.learning.features import Condition, compile_features, join, matcher, scorer
from music21_pulse.learning.problem import Problem
from music21_pulse.learning.solvers import adagrad, coordinate_descent
from music21_pulse.viewpoints.encoder import Column, Encoder
from music21_pulse.viewpoints.symbols import allowed_symbols
from music21_pulse.viewpoints.viewpoint import find
from tests import reference

ALPHABET = list(range(60, 68))
RANGES = {"pitch": (60, 67), "interval": (-4, 4), "contour": (-1, 1), "repeat": (0, 3)}
COLUMNS = [Column(find(name), lag) for name in RANGES for lag in range(7)]
ENCODER = Encoder(COLUMNS, allowed_symbols(ALPHABET, "pitch"))


def random_features(rng, n):
    features = set()
    while len(features) < n:
        conditions = {}
        for lag in [0, *rng.integers(0, 3, rng.integers(3)).tolist()]:
            name = list(RANGES)[rng.integers(len(RANGES))]
            value = int(rng.integers(RANGES[name][0], RANGES[name][1] + 1))
            bounds = [(value, value), (value, 127), (-127, value)][rng.integers(3)]
            conditions[name, lag] = Condition(name, lag, *bounds)
        features.add(tuple(sorted(conditions.values())))
    return sorted(features)


def small_problem(seed, l1, l2):
    rng = np.random.default_rng(seed)
    walks = [np.clip(63 + rng.integers(-2, 3, 25).cumsum(), 60, 67) for _ in range(6)]
    melodies = list(map(pulse.Melody, walks))
    encoded = ENCODER.encode(melodies)
    problem = Problem(ENCODER, encoded, encoded.offsets)
    problem.add(random_features(rng, 25), np.full(25, l1), np.full(25, l2))
    return problem, melodies, rng


def scipy_optimum(problem, melodies):
    """Minimise by L-BFGS-B, with each weight split into a positive and a negative part."""
    data = reference.design_matrix(problem.features, melodies, ALPHABET)

    def objective(parts):
        up, down = np.split(parts, 2)
        loss, gradient = reference.loss_and_gradient(up - down, *data)
        gradient += 2 * problem.l2 * (up - down)
        loss += problem.l1 @ (up + down) + problem.l2 @ (up - down) ** 2
        return loss, np.concatenate([problem.l1 + gradient, problem.l1 - gradient])

    start = np.zeros(2 * len(problem.features))
    bounds = [(0, None)] * len(start)
    return minimize(objective, start, jac=True, bounds=bounds, options={"ftol": 1e-13}).fun


@given(st.lists(reference.pitch_lists(60, 67), min_size=1, max_size=5), st.integers(0, 1000))
def test_matching_equals_brute_force(tunes, seed):
    rng = np.random.default_rng(seed)
    features, weights = random_features(rng, 20), rng.normal(size=20)
    melodies = [pulse.Melody([62, *pitches]) for pitches in tunes]
    matrix, _, observed = reference.design_matrix(features, melodies, ALPHABET)
    encoded = ENCODER.encode(melodies)
    found = matcher(encoded, compile_features(features, ENCODER))
    scores = np.zeros_like(encoded.offsets)
    found.add_scores(weights, scores)
    rows = encoded.observed >= 0
    by_pitch = np.argsort(encoded.candidates[rows, :8], axis=1)
    assert np.allclose(np.take_along_axis(scores[rows], by_pitch, 1), matrix @ weights, atol=1e-5)
    assert not scores[~rows].any()
    pooled = np.zeros_like(scores)
    arrays = encoded.targets, encoded.contexts, encoded.open_lanes
    scorer(features, weights / 2, ENCODER).add_scores(*arrays, 2, pooled)
    assert np.allclose(pooled, scores, atol=1e-5)
    true_of_note = matrix[np.arange(len(observed)), observed]
    assert found.supports().tolist() == true_of_note.sum(axis=0).tolist()
    notes, ends = found.occurrences()
    for f, column in enumerate(true_of_note.T):
        assert notes[ends[f] : ends[f + 1]].tolist() == np.flatnonzero(rows)[column > 0].tolist()


def test_figure_1_of_the_paper():
    encoder = Encoder(COLUMNS, allowed_symbols(None, "pitch"))
    pitches = [72, 67, 76, 77, 79, 79]

    def is_(name, lag, value):
        return Condition(name, lag, value, value)

    leap, rise, d5 = is_("interval", 4, -5), is_("contour", 2, 1), is_("pitch", 0, 74)
    anything = Condition("pitch", 0, 0, 127)
    n_gram = tuple(is_("pitch", 5 - k, pitch) for k, pitch in enumerate(pitches))
    features = [(leap, anything), (rise, anything), (is_("pitch", 1, 79), anything), (d5,)]
    compiled = compile_features([*features, n_gram, (leap, rise, d5)], encoder)

    def true_of_last(last):
        encoded = encoder.encode([pulse.Melody([*pitches[:-1], last])])
        return (matcher(encoded, compiled).lanes_at(5) >> encoded.observed[5] & 1).tolist()

    assert true_of_last(79) == [1, 1, 1, 0, 1, 0]
    assert true_of_last(74) == [1, 1, 1, 1, 0, 1]


def test_the_reference_gradient_equals_finite_differences():
    problem, melodies, rng = small_problem(0, 0, 0)
    data = reference.design_matrix(problem.features, melodies, ALPHABET)
    weights = rng.normal(size=len(problem.features))
    differences = approx_fprime(weights, lambda w: reference.loss_and_gradient(w, *data)[0], 1e-6)
    assert np.allclose(reference.loss_and_gradient(weights, *data)[1], differences, atol=1e-3)


@pytest.mark.parametrize(("seed", "l1", "l2"), [(0, 0.5, 0), (1, 2, 0), (2, 0, 1), (3, 1, 0.2)])
def test_the_solver_reaches_scipys_objective(seed, l1, l2):
    problem, melodies, rng = small_problem(seed, l1, l2)
    assert coordinate_descent(problem, 1e-3, rng)
    kept_up_to_date = problem.objective()
    problem.refresh()
    assert problem.objective() == pytest.approx(kept_up_to_date, rel=1e-5)
    assert problem.objective() == pytest.approx(scipy_optimum(problem, melodies), rel=1e-5)


def test_adagrad_comes_close_from_above():
    problem, melodies, rng = small_problem(4, 1, 0.1)
    adagrad(problem, 1e-3, rng)
    assert 1 < problem.objective() / scipy_optimum(problem, melodies) < 1.02


def test_matches_that_are_not_kept_give_the_same_fit(monkeypatch):
    weights = []
    for budget in (2**20, 2000, 0):
        monkeypatch.setattr(problem_module, "MATCH_BUDGET", budget)
        problem, _, rng = small_problem(5, 0.5, 0.1)
        coordinate_descent(problem, 0.01, rng)
        weights.append(problem.weights.tolist())
    assert weights[0] == weights[1] == weights[2]
    assert any(weights[0])


def test_screening_finds_every_child_whose_gradient_exceeds_its_penalty():
    problem, melodies, rng = small_problem(6, 1, 0.5)
    coordinate_descent(problem, 0.01, rng)
    problem.prune()
    columns = [Column(find("interval")), Column(find("contour"), 1)]
    numbers = np.array([ENCODER.columns.index(column) for column in columns], np.int32)
    parents = np.arange(4)
    screen = engine.Screen(problem.matcher, problem.probabilities(), numbers, 0)
    tests = np.full(2, engine.BY_VALUE, np.uint8)
    found = screen.children(parents, np.full((4, 2), 0.4, np.float32), tests, 0, 0, 0)

    cases = [
        (parent, number, value)
        for parent in parents.tolist()
        for number, values in zip(numbers.tolist(), (range(-7, 8), (-1, 0, 1)), strict=True)
        for value in values
    ]
    children = []
    for parent, number, value in cases:
        viewpoint, lag = ENCODER.columns[number]
        children.append(
            join(problem.features[parent], Condition(viewpoint.name, lag, value, value))
        )
    data = reference.design_matrix(problem.features + children, melodies, ALPHABET)
    weights = np.concatenate([problem.weights, np.zeros(len(children))])
    gradients = reference.loss_and_gradient(weights, *data)[1][-len(children) :]
    expected = {case for case, g in zip(cases, gradients, strict=True) if abs(g) > 0.4}
    assert set(found[["parent", "column", "low"]].tolist()) == expected
    assert len(expected) > 5


def test_a_feature_that_holds_where_another_does_is_left_out():
    problem, *_ = small_problem(0, 1, 1)
    twins = [(Condition(name, 0, 0, 0),) for name in ("interval", "contour")]
    fresh = Problem(ENCODER, ENCODER.encode([pulse.Melody([60, 60, 62])]), problem.offsets[:3])
    fresh.add(twins, [1, 1], [1, 1])
    assert fresh.features == twins[:1]


@pytest.mark.skipif(not engine.USES_AVX2, reason="the plain C path is already the one in use")
def test_these_tests_pass_on_the_plain_c_path():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    environment = os.environ | {"MUSIC21_PULSE_PLAIN_C": "1"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout
    assert "1 skipped" in result.stdout
