"""Memory for the piece and for earlier pieces."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import music21_pulse as pulse
from music21_pulse.targets import target_named
from music21_pulse.viewpoints.encoder import Column, Encoder
from music21_pulse.viewpoints.viewpoint import find
from scripts import fit_resemblance


def assert_grades(encoded, ballots, weights, outcomes, top):
    """Check each note's grade against its share of the votes, worked out by brute force."""
    votes = np.exp(ballots.evidence @ weights) * ~np.isnan(outcomes[ballots.then])
    hits = outcomes[ballots.now] == outcomes[ballots.then]
    right, every = (np.bincount(ballots.now, v, len(outcomes)) for v in (votes * hits, votes))
    share = right / (1 + every)
    level = np.clip(np.log2(share / (1.001 - share) + 1e-9) + 8.5, 0, top)
    rows = np.flatnonzero((encoded.observed >= 0) & (encoded.observed < 31))
    grades = encoded.targets[0, rows, encoded.observed[rows]]
    assert (level[rows] - 1.1 < grades).all()
    assert (grades <= level[rows] + 0.01).all()
    assert len(set(grades.tolist())) > 4


@pytest.mark.parametrize(
    ("target", "name", "outcome", "weights"),
    [
        ("pitch", "recall", "pitch", 3),
        ("pitch", "shape_recall", "step", 4),
        ("pitch", "interval_recall", "interval", 5),
        ("timing", "rhythm_recall", "wait", 0),
    ],
)
def test_recall_equals_brute_force_across_pieces(songs, target, name, outcome, weights):
    session = [*songs[:12], songs[0]]
    encoder = Encoder([Column(find(name))], target_named(target), {"rhythm"})
    known = fit_resemblance.joined_facts(session, target)
    ballots = fit_resemblance.recall_ballots(known, target, known["piece"])
    encoded, own = encoder.encode(session, True), encoder.resemblance["recall"][weights]
    assert_grades(encoded, ballots, own, known[f"next_{outcome}"], 18)


@pytest.mark.parametrize(
    ("name", "outcome", "weights"), [("echo", "pitch", 2), ("shape_echo", "step", 3)]
)
def test_echoes_equal_brute_force(songs, name, outcome, weights):
    song = max(songs, key=len)
    encoder = Encoder([Column(find(name))], target_named("pitch"), {"rhythm"})
    known = fit_resemblance.facts(song, "pitch")
    ballots, own = fit_resemblance.echo_ballots(known), encoder.resemblance["echo"][weights]
    assert_grades(encoder.encode([song]), ballots, own, known[f"next_{outcome}"], 15)


def walk(length, seed=0):
    steps = np.random.default_rng(seed).choice([-4, -3, -2, -1, 1, 2, 3, 4], length)
    return 54 + np.abs((np.cumsum(steps) + 24) % 48 - 24)


@pytest.mark.parametrize(("length", "shift"), [(300, 0), (3000, 0), (1000, 5)])
def test_a_passage_is_recognised_at_any_distance_and_pitch(length, shift):
    twice = pulse.Melody(np.concatenate([walk(length), walk(length) + shift]))
    assert pulse.load().score_notes([twice]).surprisal[length:].mean() < 0.6


def test_a_loop_of_wide_leaps_is_learned_even_by_a_model_of_folk_songs(fitted):
    loop = pulse.Melody([40, 80, 60, 100] * 100)
    for model in pulse.load(), fitted["full"], fitted["pitch"]:
        assert model.score_notes([loop]).surprisal[100:].mean() < 0.5


def test_tone_words_are_learned_over_trials_unless_memory_fades(fitted):
    rng = np.random.default_rng(0)
    words = 60 + rng.permutation(18).reshape(6, 3)
    trials = [pulse.Melody(words[rng.permutation(6)].ravel()) for _ in range(60)]

    def within_words(model, **options):
        return model.score_notes(trials, **options).surprisal.reshape(60, 6, 3)[-5:, :, 1:].mean()

    for model in pulse.load(), fitted["full"]:
        assert within_words(model, carry_over=True) < 1 < 3 < within_words(model)
        assert within_words(model, carry_over=True, half_life=2) > 3
    assert within_words(pulse.ShortTerm(), carry_over=True) < within_words(pulse.ShortTerm()) - 1


@given(split=st.integers(1, 7), half_life=st.sampled_from([None, 30]))
def test_later_pieces_never_change_earlier_ones(songs, split, half_life):
    options = {"carry_over": True, "half_life": half_life}
    whole, start = (
        pulse.load().score_notes(some, **options) for some in (songs[:8], songs[:split])
    )
    assert np.array_equal(start.surprisal, whole.surprisal[: len(start.surprisal)], equal_nan=True)


def test_memory_carries_over_between_batches_and_leaves_the_model_alone(songs):
    model = pulse.load()
    before = model.analyze(songs[0])
    table = model.analyze([*songs, songs[0]], carry_over=True)
    again = table.tail(len(songs[0]))
    assert again.surprisal.mean() < before.surprisal.mean() / 2
    assert not np.allclose(again.timing_surprisal[1:], before.timing_surprisal[1:])
    assert again.timing_surprisal.mean() < before.timing_surprisal.mean()
    assert model.analyze(songs[0]).equals(before)


def test_without_memory_a_repeat_costs_as_much_again(songs):
    twice = pulse.Melody(np.tile(walk(60), 3), duration=np.ones(180))
    for model in (
        pulse.load(memory=False),
        pulse.Pulse(memory=False, base=pulse.load()).fit(songs[:9]),
    ):
        _, second, third = model.score_notes([twice]).surprisal.reshape(3, 60).mean(axis=1)
        assert second == pytest.approx(third, abs=0.2)
        assert third > 3


def test_adapting_one_piece_at_a_time_does_not_degrade(chorales):
    test = chorales[30:]
    model = pulse.load()

    def later_notes(model):
        return model.analyze(test, timing=False).query("note > 0").surprisal.mean()

    before = later_notes(model)
    for chorale in chorales[:8]:
        model = pulse.Pulse(base=model).fit(chorale)
    assert later_notes(model) < before


@pytest.mark.parametrize("bad", [{"half_life": 0}, {"half_life": "long"}, {"carry_over": "yes"}])
def test_bad_retention_is_refused(bad):
    with pytest.raises(pulse.SettingError, match=next(iter(bad))):
        pulse.load().analyze(pulse.Melody([60, 62]), **bad)


def test_a_base_keeps_more_trust_on_music_like_its_own(songs):
    base = pulse.Pulse(relative=True).fit(songs[::2])
    upside_down = [song.replace(pitch=130 - song.pitch) for song in songs[1::2]]
    familiar, strange = (pulse.Pulse(base=base).fit(new) for new in (songs[1::2], upside_down))
    assert 0.85 < strange.field_.layers[0][1] < familiar.field_.layers[0][1] - 0.02
