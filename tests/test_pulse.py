import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import music21_pulse as pulse
from music21_pulse.models.joint import score_jointly
from tests import reference

KINDS = ["PI*C*K", "pitch", "full", "timing"]


def pitches_only(melodies):
    return [pulse.Melody(melody.pitch) for melody in melodies]


def spliced(melody, other, i, kept):
    """Keep the notes before i and the ``kept`` fields of note i. Take the rest from ``other``."""
    fields = {}
    for name in ("pitch", "onset", "duration", "bar_position", "beat_strength"):
        rest = getattr(other, name) + (melody.onset[i] + 0.25 if name == "onset" else 0)
        head = getattr(melody, name)[: i + (name in kept)]
        fields[name] = np.concatenate([head, rest])[: i + len(other)]
    return pulse.Melody(**fields)


@pytest.mark.parametrize("kind", [*KINDS, "bundled"])
@given(melody=reference.melodies(), other=reference.melodies(), data=st.data())
def test_a_row_depends_only_on_what_came_before(fitted, kind, melody, other, data):
    model = fitted.get(kind) or pulse.load()
    i = data.draw(st.integers(0, len(melody) - 1))
    kept = ("onset", "bar_position", "beat_strength") if kind in ("full", "bundled") else ()
    changed = spliced(melody, other, i, kept)
    assert np.array_equal(
        model.predict_proba(changed)[: i + 1], model.predict_proba(melody)[: i + 1]
    )


@given(melody=reference.melodies())
def test_timing_never_sees_the_duration_that_would_give_it_away(fitted, melody):
    changed = melody.replace(duration=[*melody.duration[:-2], 0.01, 7])
    rows = [fitted["timing"].predict_proba(m) for m in (melody, changed)]
    assert np.array_equal(*rows)


@pytest.mark.parametrize("kind", KINDS)
@given(melody=reference.melodies(0, 127, min_size=1))
def test_rows_are_distributions_that_rule_nothing_out(fitted, kind, melody):
    rows = fitted[kind].predict_proba(melody)
    assert rows.shape == (len(melody), 31 if kind == "timing" else 128)
    assert (rows > 0).all()
    assert np.allclose(rows.sum(axis=1), 1, atol=1e-12)
    entropy = -(rows * np.log2(rows)).sum(axis=1)
    assert np.allclose(fitted[kind].score_notes([melody]).entropy[1:], entropy[1:], atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_melodies_do_not_affect_each_other(fitted, kind, songs):
    model, melodies = fitted[kind], [songs[100], pulse.Melody([]), *songs[101:]]
    alone = np.concatenate([model.score_notes([m]).probability for m in melodies])
    assert np.array_equal(model.score_notes(melodies).probability, alone, equal_nan=True)


def test_each_kind_of_knowledge_helps(fitted, songs, bits):
    ppm, paper, pitch, full = (
        bits(model, songs[80:])
        for model in (pulse.NGram().fit(songs[:80]), *map(fitted.get, KINDS[:3]))
    )
    assert ppm > paper > pitch + 0.1 > full + 0.2


@pytest.mark.parametrize("kind", KINDS[:3])
def test_unseen_pitches_get_less_the_further_they_are(fitted, kind, songs):
    top = max(melody.pitch.max() for melody in songs[:80])
    mean = np.mean([fitted[kind].next_note(melody) for melody in songs[80:]], axis=0)
    assert (np.diff(mean[top + 1 :: 12]) < 0).all()
    assert mean[top + 1 :].sum() < 0.01


def test_wide_leaps_are_learned():
    melody = pulse.Melody([36, 84, 40, 88] * 30)
    assert pulse.Pulse().fit(melody).next_note(melody[:21])[84] > 0.5


@pytest.mark.parametrize("alphabet", [[60, 62, 64], [20, 60, 62, 64, 110], range(30, 100)])
def test_a_closed_alphabet_gets_all_the_probability(alphabet):
    model = pulse.Pulse(alphabet=alphabet).fit(pulse.Melody([60, 62, 64, 62] * 5))
    rows = model.predict_proba(pulse.Melody([60, 62, 64]))
    assert np.array_equal(np.flatnonzero(rows.all(axis=0)), alphabet)
    assert np.allclose(rows[:, alphabet].sum(axis=1), 1)
    for call in (model.fit, model.analyze):
        with pytest.raises(pulse.PulseError, match=r"odd: note 1 is .*MIDI 5\b"):
            call(pulse.Melody([60, 5], id="odd"))


@pytest.mark.parametrize("features", ["pitch", "PI*C*K"])
def test_pitch_models_see_no_rhythm_even_through_a_base(features, songs):
    model = pulse.Pulse(features, base=pulse.load()).fit(songs[:10])
    rows = [model.predict_proba(m) for m in (songs[20], *pitches_only([songs[20]]))]
    assert np.array_equal(*rows)


def test_full_stays_sound_without_rhythm_or_metre(fitted, songs, bits):
    without_metre = [m.replace(bar_position=None, beat_strength=None) for m in songs[80:]]
    for melodies in (without_metre, pitches_only(songs[80:])):
        assert bits(fitted["full"], melodies) < bits(fitted["pitch"], melodies) + 0.13


@given(melody=reference.melodies(), shift=st.integers(-20, 20))
def test_the_bundled_model_is_the_same_under_transposition(melody, shift):
    both = [melody, melody.replace(pitch=melody.pitch + shift)]
    here, there = (pulse.load().score_notes([m]) for m in both)
    assert np.allclose(here.surprisal, there.surprisal, atol=0.01, equal_nan=True)
    assert np.allclose(here.entropy, there.entropy, atol=0.01, equal_nan=True)
    assert np.isnan(here).any(axis=0).tolist() == [True] + [False] * (len(melody) - 1)


def test_played_timing_is_about_as_expected_as_notated_timing(chorales, bits):
    rng = np.random.default_rng(0)
    played = [m.replace(onset=np.sort(m.onset + rng.normal(0, 0.015, len(m)))) for m in chorales]
    timing = pulse.load(target="timing")
    assert bits(timing, played) < bits(timing, chorales) + 0.3


def test_adapting_beats_both_its_ingredients(chorales):
    def bits(model, melodies):
        return model.analyze(melodies, timing=False).query("note > 0").surprisal.mean()

    training, test = chorales[::2], chorales[1::2]
    base = pulse.load()
    before = bits(base, test)
    adapted = clone(pulse.Pulse(base=base)).fit(training)
    assert bits(adapted, test) < min(before, bits(pulse.Pulse().fit(training), test)) - 0.05
    assert bits(base, test) == before


def test_refitting_the_bundled_model_leaves_the_next_load_alone(songs):
    before = pulse.load().predict_proba(songs[0])
    pulse.load().set_params(rounds=2).fit(songs[:3])
    assert np.array_equal(pulse.load().predict_proba(songs[0]), before)


def test_chorale_weights_show_what_figure_2_does(chorales):
    alphabet = np.unique(np.concatenate([melody.pitch for melody in chorales]))
    model = pulse.Pulse("PI*C*K", alphabet=alphabet).fit(chorales)
    weights = dict(zip(model.features_, model.feature_table().weight, strict=True))

    def mean(name, *values):
        return np.mean([weights.get(((name, 0, v, v),), 0) for v in values])

    assert mean("interval", -2, -1, 1, 2) > mean("interval", -9, -8, -7, -5, 5, 7, 8, 9) + 1
    assert mean("interval", -6, 6) < min(0, mean("interval", -5, 5), mean("interval", -7, 7))
    for mode, third in ((0, 4), (12, 3)):
        outside = mean("key_degree", mode + 1, mode + 6, mode + 7 - third)
        assert min(mean("key_degree", mode + degree) for degree in (0, third, 7)) > outside


@pytest.mark.parametrize("features", ["P", "P*X*", "F1*F2F3", "I*T*K*"])
def test_a_star_makes_n_grams_within_its_viewpoint(features, songs):
    found = pulse.Pulse(features).fit(songs[:30]).features_
    assert all(len({condition.viewpoint for condition in feature}) == 1 for feature in found)
    assert len({f[0].viewpoint for f in found if len(f) > 1}) == features.count("*")


def test_the_feature_table_counts_where_features_held(fitted, songs):
    table = fitted["full"].feature_table()
    assert list(table.columns) == ["name", "description", "weight", "support"]
    assert table.name.is_unique
    assert table.name.str.fullmatch(r"\w+").all()
    assert fitted["full"].feature_matches(songs[:80]).sum(axis=0).tolist() == [list(table.support)]


def test_explain_gives_the_bits_lost_without_each_feature(songs):
    model, melody = pulse.Pulse().fit(songs[:20]), songs[90]
    top = model.explain(melody, 12).iloc[0]
    before = model.score_notes([melody]).surprisal[12]
    layer = model.field_.layers[0][0]
    feature = model.features_[list(model.feature_table().name).index(top["name"])]
    layer.weights[layer.features.index(feature)] = 0
    model = pulse.Pulse._from_state(model._state())
    after = model.score_notes([melody]).surprisal[12]
    assert top.contribution == pytest.approx(after - before, abs=1e-4)
    assert model.explain(melody, 0).empty
    with pytest.raises(pulse.PulseError, match="note is 999"):
        model.explain(melody, 999)


def test_next_note_is_the_next_row(fitted, songs):
    melody = songs[90]
    timing = {name: getattr(melody, name)[9] for name in ("onset", "bar_position", "beat_strength")}
    for kind, model in fitted.items():
        known = timing if kind == "full" else {}
        assert np.array_equal(model.next_note(melody[:9], **known), model.predict_proba(melody)[9])


def test_joint_scores_equal_separate_ones(fitted, songs):
    adapted = [pulse.Pulse(base=fitted["full"]).fit(songs[k : k + 5]) for k in (80, 85)]
    models = [*fitted.values(), *adapted, adapted[0]]
    for model, scores in zip(models, score_jointly(models, songs[90:]), strict=True):
        assert np.array_equal(scores, model.score_notes(songs[90:]), equal_nan=True)


def test_a_viewpoint_of_ones_own_is_discovered_and_saved(tmp_path):
    echo = pulse.declare_viewpoint(
        "five_back", lambda past, pitch: pitch == past[-5] if len(past) > 4 else None, "echoes: {}"
    )
    rng = np.random.default_rng(0)
    melodies = [pulse.Melody(np.tile(rng.integers(60, 70, 5), 4)) for _ in range(10)]
    model = pulse.Pulse("P", viewpoints=[echo]).fit(melodies)
    assert "echoes" in model.feature_table().description[0]
    assert model.next_note(pulse.Melody([61, 67, 63, 69, 64])).argmax() == 61
    model.save(tmp_path / "own.json")
    loaded = pulse.load(tmp_path / "own.json")
    assert np.array_equal(loaded.predict_proba(melodies[0]), model.predict_proba(melodies[0]))
    with pytest.raises(pulse.PulseError, match="returned 500"):
        pulse.Pulse(viewpoints=[pulse.declare_viewpoint("big", lambda *_: 500)]).fit(melodies)


def test_tuning_recovers_from_a_poor_penalty_and_is_seeded(songs, bits):
    poor = {"features": "PI*K", "l1": 8}
    tuned, again = (pulse.Pulse(**poor, tune=True).fit(songs[:50]) for _ in range(2))
    assert tuned.l1_ == again.l1_ < 4
    assert bits(tuned, songs[80:]) < bits(pulse.Pulse(**poor).fit(songs[:50]), songs[80:]) - 0.05


def test_adagrad_gives_a_model_about_as_good(songs, bits):
    ours, theirs = (
        bits(pulse.Pulse("PI*K", solver=solver).fit(songs[:30]), songs[80:])
        for solver in ("descent", "adagrad")
    )
    assert theirs == pytest.approx(ours, abs=0.1)


def test_the_same_input_gives_the_same_model_and_it_pickles(fitted, songs):
    again = pickle.loads(pickle.dumps(clone(fitted["full"]).fit(songs[:80])))
    assert again.feature_table().equals(fitted["full"].feature_table())


@pytest.mark.parametrize("features", KINDS[:3])
@pytest.mark.parametrize(
    "melody",
    [
        pulse.Melody([60]),
        pulse.Melody([0, 127, 0, 127]),
        pulse.Melody([60] * 600, duration=[1] * 600),
        pulse.Melody([60, 62, 64], duration=[0, 0, 0], bar_position=[0, 0, 0]),
        pulse.Melody([60, 62, 64], [-1e9, None, 1e9], [1e9, 0, None], [1e9, 0, 3], [0, 1e9, None]),
    ],
)
def test_odd_melodies_can_be_learned_and_scored(features, melody):
    table = pulse.Pulse(features).fit([melody, pulse.Melody([])]).analyze(melody)
    assert np.isfinite(table[["surprisal", "entropy"]].to_numpy()).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pulse.Pulse().fit(pulse.Melody([])), "nothing to learn"),
        (lambda: pulse.Pulse(target="timing").fit(pulse.Melody([60, 62])), "known onsets"),
        (lambda: pulse.Pulse().next_note(pulse.Melody([60])), "not fitted"),
        (lambda: pulse.Pulse(base=pulse.Pulse()).fit(pulse.Melody([60])), "not fitted"),
        (lambda: pulse.Pulse(base=pulse.load(target="timing")), "base predicts timing"),
        (lambda: pulse.Pulse(alphabet=[200]).fit(pulse.Melody([60])), "alphabet is"),
        (lambda: pulse.Pulse(l1=float("nan")), "l1 is nan"),
        (lambda: pulse.Pulse(solver="sgd"), "'descent', 'adagrad'"),
        (lambda: pulse.load().predict_proba([pulse.Melody([60])] * 2), "2 melodies"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(pulse.PulseError, match=message):
        call()


def test_a_base_that_is_refitted_later_does_not_reach_the_file(songs, tmp_path):
    base = pulse.Pulse().fit(songs[:5])
    model = pulse.Pulse(base=base).fit(songs[5:10])
    base.fit(songs[10:15])
    model.save(tmp_path / "model.json")
    loaded = pulse.load(tmp_path / "model.json")
    assert np.array_equal(loaded.predict_proba(songs[99]), model.predict_proba(songs[99]))


def test_a_relative_model_over_an_absolute_base_is_the_same_under_transposition(fitted, songs):
    model = pulse.Pulse(base=fitted["full"], relative=True).fit(songs[80:90])
    both = [songs[99], songs[99].replace(pitch=songs[99].pitch + 5)]
    here, there = (model.score_notes([melody]).surprisal for melody in both)
    assert np.allclose(here, there, atol=0.01, equal_nan=True)


@pytest.mark.parametrize("which", [{}, {"target": "timing"}, {"features": "polyphonic"}])
def test_grouped_causes_are_few_and_add_up_from_the_prior(which):
    model, melody = pulse.load(**which), pulse.read("bach/bwv66.6", parts="Alto")[0]
    surprisal = model.score_notes([melody]).surprisal
    encoded = model.field_.encoder.encode([melody])
    prior = (
        np.logaddexp.reduce(encoded.offsets, axis=1)
        - encoded.offsets[np.arange(len(melody)), encoded.observed]
    )
    for note in (1, 7, 20, -1):
        table = model.explain(melody, note, grouped=True)
        assert 2 < len(table) <= 10
        assert table.cause.is_unique
        assert table.bits.sum() == pytest.approx(surprisal[note])
        # The timing leak falls to the baseline, and moves it a little.
        slack = 0.05 if model.target == "timing" else 0.02
        assert table.bits[0] == pytest.approx(prior[note] / np.log(2), abs=slack)
