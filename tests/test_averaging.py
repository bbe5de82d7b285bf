"""Averaging several searches, and condensing the result."""

import numpy as np
import pytest

import music21_pulse as pulse
from music21_pulse.learning.averaging import SLIGHT_L2, Result, average, condense
from music21_pulse.learning.discovery import discover
from music21_pulse.learning.growth import Joining
from music21_pulse.learning.solvers import coordinate_descent, expected_supports
from tests import reference
from tests.test_engine import ALPHABET, COLUMNS, empty_problem, walks

MELODIES = walks(np.random.default_rng(0), 8)


def searched(l1=0.2):
    problem = empty_problem(MELODIES)
    discover(problem, Joining(COLUMNS, l1, 2, 4, 30), coordinate_descent, 0.1, 0)
    return problem


def by_feature(problem, values):
    return dict(zip(problem.features, values, strict=True))


def expected_by_brute_force(problem):
    data = reference.design_matrix(problem.features, MELODIES, ALPHABET)
    return reference.loss_and_gradient(problem.weights, *data)[1] + problem.supports


def test_the_average_has_each_feature_at_its_mean_weight():
    first, second = searched(), searched(l1=0.5)
    each = [by_feature(problem, problem.weights) for problem in (first, second)]
    assert each[0].keys() != each[1].keys()
    average(second, [Result.of(first), Result.of(second)])
    means = {f: (each[0].get(f, 0) + each[1].get(f, 0)) / 2 for f in each[0] | each[1]}
    assert by_feature(second, second.weights) == pytest.approx(means)
    assert expected_supports(second) == pytest.approx(expected_by_brute_force(second), abs=1e-3)


def test_a_condensed_list_expects_its_features_as_often_as_the_whole_did():
    problem, rng = searched(), np.random.default_rng(0)
    before = by_feature(problem, expected_by_brute_force(problem))
    condense(problem, len(before) // 2, lambda: coordinate_descent(problem, 1e-3, rng))
    assert len(before) // 4 < len(problem.features) <= len(before) // 2
    shrinkage = 2 * SLIGHT_L2 * problem.weights
    after = by_feature(problem, expected_by_brute_force(problem) + shrinkage)
    assert after == pytest.approx({feature: before[feature] for feature in after}, abs=0.02)


def test_a_condensed_model_beats_its_strongest_features_alone(songs):
    whole = pulse.Pulse().fit(songs[::2])
    short = pulse.Pulse(max_features=40).fit(songs[::2])
    field = whole.field_
    strongest = set(field.merged.features[: len(short.features_)])
    assert len(strongest) < len(whole.features_) / 4
    whole._set_field(
        field.encoder, [(field.merged.where(strongest.__contains__), 1)], field.opening
    )
    cut, condensed = (m.score_notes(songs[1::2]).surprisal.mean() for m in (whole, short))
    assert condensed < cut - 0.05


@pytest.mark.parametrize("most", [1, 25])
def test_the_settings_bound_the_list_and_are_saved(most, songs, tmp_path):
    model = pulse.Pulse(memory=False, searches=2, max_features=most).fit(songs[:20])
    assert most // 2 <= len(model.features_) <= most
    model.save(tmp_path / "model.json")
    loaded = pulse.load(tmp_path / "model.json")
    assert (loaded.searches, loaded.max_features) == (2, most)
    assert loaded.feature_table().equals(model.feature_table())


@pytest.mark.parametrize("bad", [{"searches": 0}, {"searches": 1.5}, {"max_features": 0}])
def test_bad_settings_are_refused(bad):
    with pytest.raises(pulse.SettingError, match=min(bad)):
        pulse.Pulse(**bad)
