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
from music21_pulse.learning import codes
from music21_pulse.learning import problem as problem_module
from music21_pulse.learning.discovery import discover
from music21_pulse.learning.features import Condition, compile_features, decompile, matcher, scorer
from music21_pulse.learning.growth import Joining
from music21_pulse.learning.problem import Problem
from music21_pulse.learning.solvers import adagrad, coordinate_descent
from music21_pulse.targets import target_named
from music21_pulse.viewpoints.encoder import Column, Encoder
from music21_pulse.viewpoints.viewpoint import find
from tests import reference

ALPHABET = list(range(60, 68))
RANGES = {"pitch": (60, 67), "interval": (-4, 4), "contour": (-1, 1), "repeat": (0, 3)}
COLUMNS = [Column(find(name), lag) for name in RANGES for lag in range(7)]
ENCODER = Encoder(COLUMNS, target_named("pitch", ALPHABET))


def random_features(rng, n, longest=3):
    features = set()
    while len(features) < n:
        conditions = {}
        for lag in [0, *rng.integers(0, 3, rng.integers(longest)).tolist()]:
            name = list(RANGES)[rng.integers(len(RANGES))]
            value = int(rng.integers(RANGES[name][0], RANGES[name][1] + 1))
            bounds = [(value, value), (value, 127), (-127, value)][rng.integers(3)]
            conditions[name, lag] = Condition(name, lag, *bounds)
        features.add(tuple(sorted(conditions.values())))
    return sorted(features)


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(problem_module, "SHARD_NOTES", 128)


def walks(rng, count):
    steps = rng.integers(-2, 3, (count, 25))
    return [pulse.Melody(np.clip(63 + walk, 60, 67)) for walk in steps.cumsum(axis=1)]


def empty_problem(melodies):
    encoded = ENCODER.encode(melodies)
    return Problem(ENCODER, encoded, encoded.offsets)


def small_problem(seed, l1, l2):
    rng = np.random.default_rng(seed)
    melodies = walks(rng, 6)
    problem = empty_problem(melodies)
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


@pytest.mark.parametrize("notes", [256, 257, 577])
def test_scores_equal_brute_force_across_blocks(notes):
    rng = np.random.default_rng(notes)
    features, weights = random_features(rng, 30, longest=7), rng.normal(size=30)
    melodies = [*map(pulse.Melody, np.array_split(rng.choice(ALPHABET, notes), notes // 6))]
    matrix = reference.design_matrix(features, melodies, ALPHABET)[0]
    encoded = ENCODER.encode(melodies)
    scores = np.zeros_like(encoded.offsets)
    kernel = scorer(features, weights, ENCODER)
    kernel.add_scores(encoded.targets, encoded.contexts, encoded.open_lanes, scores)
    rows = encoded.observed >= 0
    by_pitch = np.argsort(encoded.candidates[rows, :8], axis=1)
    assert np.allclose(np.take_along_axis(scores[rows], by_pitch, 1), matrix @ weights, atol=1e-5)


@given(st.lists(reference.pitch_lists(60, 67), min_size=1, max_size=5), st.integers(0, 1000))
def test_matching_equals_brute_force(tunes, seed):
    rng = np.random.default_rng(seed)
    features, weights = random_features(rng, 20), rng.normal(size=20)
    melodies = [pulse.Melody([62, *pitches]) for pitches in tunes]
    matrix, _, observed = reference.design_matrix(features, melodies, ALPHABET)
    encoded = ENCODER.encode(melodies)
    rows = encoded.observed >= 0
    by_pitch = np.argsort(encoded.candidates[rows, :8], axis=1)

    scores = np.zeros_like(encoded.offsets)
    arrays = encoded.targets, encoded.contexts, encoded.open_lanes
    scorer(features, weights, ENCODER).add_scores(*arrays, scores)
    assert np.allclose(np.take_along_axis(scores[rows], by_pitch, 1), matrix @ weights, atol=1e-5)
    assert not scores[~rows].any()

    found = matcher(encoded, compile_features(features, ENCODER))
    lanes = np.array([found.lanes_at(row) for row in np.flatnonzero(rows)])
    assert (lanes[:, None] >> by_pitch[:, :, None] & 1).tolist() == matrix.tolist()

    true_of_note = matrix[np.arange(len(observed)), observed]
    problem = empty_problem(melodies)
    problem.add(features, np.ones(20), np.ones(20))
    kept = [features.index(feature) for feature in problem.features]
    assert kept == sorted(np.unique(matrix.reshape(-1, 20), axis=1, return_index=True)[1])
    assert problem.supports.tolist() == true_of_note.sum(axis=0)[kept].tolist()
    notes, ends = found.occurrences()
    for f, column in enumerate(true_of_note.T):
        assert notes[ends[f] : ends[f + 1]].tolist() == np.flatnonzero(rows)[column > 0].tolist()


def test_figure_1_of_the_paper():
    encoder = Encoder(COLUMNS, target_named("pitch", None))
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
    data = reference.design_matrix(problem.features, melodies, ALPHABET)
    loss = reference.loss_and_gradient(problem.weights, *data)[0]
    penalty = l1 * np.abs(problem.weights).sum() + l2 * (problem.weights**2).sum()
    assert problem.objective() == pytest.approx(loss + penalty, rel=1e-5)
    assert problem.objective() == pytest.approx(scipy_optimum(problem, melodies), rel=1e-5)


def test_adagrad_comes_close_from_above():
    problem, melodies, rng = small_problem(4, 1, 0.1)
    adagrad(problem, 1e-3, rng)
    assert 1 < problem.objective() / scipy_optimum(problem, melodies) < 1.02


def test_any_number_of_threads_gives_the_same_fit():
    melodies = walks(np.random.default_rng(5), 30)
    fits = []
    for threads in (1, 2, 5):
        problem = empty_problem(melodies)
        discover(problem, Joining(COLUMNS, 0.2, 2, 4, 50), coordinate_descent, 0.1, 0, threads)
        fits.append((problem.features, problem.weights.tolist()))
    assert fits[0] == fits[1] == fits[2]
    assert len(problem.shards) == 6
    assert max(map(len, problem.features)) > 1


def test_notes_added_in_blocks_give_the_same_fit():
    whole, melodies, rng = small_problem(7, 0.5, 0.1)
    in_blocks, rest = empty_problem(melodies[:1]), ENCODER.encode(melodies[1:])
    in_blocks.add_notes(rest, rest.offsets)
    in_blocks.add(whole.features, whole.l1, whole.l2)
    for problem in (whole, in_blocks):
        coordinate_descent(problem, 1e-3, rng)
    assert in_blocks.objective() == pytest.approx(whole.objective(), rel=1e-5)


def test_joining_in_one_column_narrows_its_range():
    low, high, other = (
        Condition("interval", 0, 1, 127),
        Condition("interval", 0, -127, 3),
        Condition("contour", 1, 0, 0),
    )
    parents = compile_features([(low,), (low,)], ENCODER)
    conditions = compile_features([(high,), (low, other)], ENCODER)[[0, 1], [0, 1]]
    children = decompile(codes.joined(parents, conditions), ENCODER)
    assert children == [(Condition("interval", 0, 1, 3),), (other, low)]


SCREENED = [Column(find("interval")), Column(find("contour"), 1)]


def screened(problem, tests, l1, sample_below=0):
    """Screen the first four features. Return each child's gain, by parent, column, low and high."""
    numbers = np.array([ENCODER.columns.index(column) for column in SCREENED], np.int32)
    residuals = [engine.Residuals(shard, numbers, sample_below) for shard in problem.shards]
    ranges = np.array([[-7, 7], [-1, 1]], np.int8)
    screen = engine.Screen(residuals, numbers, ranges, np.full(2, tests, np.uint8), 0, 0, 0)
    found = screen.children(problem.clauses, np.arange(4), np.full((4, 2), l1, np.float32))
    keys = np.column_stack([found["parent"], *codes.unpack(found["code"])]).tolist()
    return dict(zip(map(tuple, keys), found[["gain", "curvature"]].tolist(), strict=True))


def exact_gains(problem, melodies, bounds, l1):
    """Work out the same for the ranges that ``bounds`` makes of each value."""
    data = reference.design_matrix(problem.features, melodies, ALPHABET)
    scores = np.exp(data[1] + data[0] @ problem.weights)
    p, occurred = scores / scores.sum(axis=1, keepdims=True), np.eye(len(ALPHABET))[data[2]]
    gains = {}
    for column, values in zip(SCREENED, (range(-7, 8), (-1, 0, 1)), strict=True):
        for low, high in (pair for value in values for pair in bounds(value, values)):
            condition = Condition(column.viewpoint.name, column.lag, low, high)
            holds = reference.design_matrix([(condition,)], melodies, ALPHABET)[0]
            for parent in range(4):
                child = holds[:, :, 0] * data[0][:, :, parent]
                # Among candidates, curvature is estimated a lane at a time.
                shares = child * p if column.is_target else (child * p).sum(axis=1)
                excess = abs((child * (occurred - p)).sum()) - l1
                if excess > 0:
                    gain = excess**2 / (2 * ((shares * (1 - shares)).sum() + 0.1))
                    gains[parent, ENCODER.columns.index(column), low, high] = gain
    return gains


@pytest.fixture
def fitted():
    problem, melodies, rng = small_problem(6, 1, 0.5)
    coordinate_descent(problem, 0.01, rng)
    problem.prune()
    return problem, melodies


def test_screening_finds_every_value_whose_gradient_exceeds_its_penalty(fitted):
    expected = exact_gains(*fitted, lambda value, _: [(value, value)], 0.4)
    found = screened(fitted[0], engine.BY_VALUE, 0.4)
    assert {key: gain for key, (gain, _) in found.items()} == pytest.approx(expected, abs=1e-3)
    assert len(expected) > 5


def test_screening_finds_the_best_threshold_in_each_column(fitted):
    def sides(value, values):
        return [(value, 127)] * (value > values[0]) + [(-127, value)] * (value < values[-1])

    expected = exact_gains(*fitted, sides, 0.4)
    found = screened(fitted[0], engine.BY_THRESHOLD, 0.4)
    assert sorted(key[:2] for key in found) == sorted({key[:2] for key in expected})
    for key, (gain, _) in found.items():
        best = max(other for rival, other in expected.items() if rival[:2] == key[:2])
        assert gain == pytest.approx(best, abs=1e-3) == expected[key]
    assert len(found) > 3


def test_sampled_screening_is_within_the_noise_of_the_data():
    rng = np.random.default_rng(8)
    loops = [pulse.Melody([60, 62, 64, 65, 67, 65, 64, 62] * 40)] * 10  # Well predicted notes.
    problem = empty_problem(walks(rng, 200) + loops)
    rises = [(Condition("interval", 0, low, 127),) for low in (-7, -1, 0, 1)]
    problem.add([*rises, (Condition("repeat", 0, 8, 127),)], np.zeros(5), np.ones(5))
    coordinate_descent(problem, 0.1, rng)
    exact, sampled = (screened(problem, engine.BY_VALUE, 0, least) for least in (0, 0.15))

    def gradient(gain, curvature):
        return np.sqrt(2 * gain * (curvature + 0.1))

    common = [key for key, (_, curvature) in exact.items() if curvature > 20]
    errors = [(gradient(*sampled[k]) - gradient(*exact[k])) / exact[k][1] ** 0.5 for k in common]
    assert len(common) > 20
    assert 0.01 < np.sqrt(np.mean(np.square(errors))) < 1


def test_a_feature_that_holds_where_another_does_is_left_out():
    twins = [(Condition(name, 0, 0, 0),) for name in ("interval", "contour")]
    problem = empty_problem([pulse.Melody([60, 60, 62])])
    problem.add(twins, [1, 1], [1, 1])
    assert problem.features == twins[:1]


@pytest.mark.parametrize("switch", ["MUSIC21_PULSE_NO_AVX512", "MUSIC21_PULSE_PLAIN_C"])
def test_these_tests_pass_with_older_instructions(switch):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    environment = os.environ | {switch: "1"}
    result = subprocess.run(
        [*command, "-k", "not older"], env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout


def test_the_switches_choose_the_instructions():
    assert engine.INSTRUCTIONS != "AVX-512" or "MUSIC21_PULSE_NO_AVX512" not in os.environ
    assert engine.INSTRUCTIONS == "plain C" or "MUSIC21_PULSE_PLAIN_C" not in os.environ
