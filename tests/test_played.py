"""Waits between the timing values, and the beat of played music."""

import weakref
from pathlib import Path

import numpy as np
import pytest
import symusic
from music21 import meter

import music21_pulse as pulse
from music21_pulse.melody import stack
from music21_pulse.models.joint import score_jointly
from music21_pulse.targets.beats import heard
from music21_pulse.targets.rhythms import METRES, TICKS, beat_strengths
from music21_pulse.targets.waits import waits
from scripts.playing import played

FORMAT_1 = Path(__file__).parents[1] / "corpus_fixtures" / "format1"
BEFORE = 16  # Steady waits before a deviant one.


def steady_then(wait, beat=1):
    return pulse.Melody([60] * (BEFORE + 4), duration=beat * np.r_[[1] * BEFORE, wait, 1, 1, 1])


def surprisal_of(model, deviants, beat=1):
    bits = model.score_notes([steady_then(wait, beat) for wait in deviants]).surprisal
    return bits.reshape(len(deviants), -1)[:, BEFORE + 1]


def through_midi(tune, path):
    score, track = symusic.Score(480), symusic.Track()
    ticks = np.rint(480 * np.array([tune.onset, tune.duration])).astype(int).tolist()
    track.notes = [symusic.Note(*note, 80) for note in zip(*ticks, tune.pitch, strict=True)]
    score.tracks.append(track)
    score.time_signatures.append(symusic.TimeSignature(0, 4, 4))
    score.dump_midi(path)
    return pulse.read(path)[0]


@pytest.fixture(scope="module")
def models(fitted, songs):
    short = pulse.NGram("short", target="timing")
    return {
        "pulse": fitted["timing"],
        "long": pulse.NGram(target="timing").fit(songs[:80]),
        "short": short,
        "linked": pulse.NGram("short", viewpoints=["wait"], target="timing"),
        "hybrid": pulse.Hybrid([fitted["timing"], short]),
        "format 1": pulse.load(FORMAT_1 / "timing.json"),
    }


@pytest.fixture(scope="module")
def performances(songs):
    rng = np.random.default_rng(0)
    return [played(song, rng) for song in songs]


def test_a_beat_is_followed_once_and_forgotten_with_its_melody(songs, monkeypatch):
    tunes = [played(songs[0], np.random.default_rng(0)), songs[1]]
    alone = np.hstack([heard([tune.replace()]) for tune in tunes])
    first = heard(tunes)
    np.testing.assert_array_equal(first, alone)
    first.onset[:] = 0
    monkeypatch.setattr("music21_pulse.targets.beats.beat.Follower", lambda rhythms: None)
    np.testing.assert_array_equal(heard(tunes), alone)
    performance = weakref.ref(tunes.pop(0))
    assert performance() is None


def test_surprisal_is_continuous_in_the_wait(models):
    for name, model in models.items():
        steps = np.diff(surprisal_of(model, np.arange(700, 1301, 2) / 1000))
        assert np.abs(steps).max() < (2 if name == "format 1" else 0.2), name


@pytest.mark.parametrize("name", ["pulse", "long", "short", "linked", "hybrid"])
@pytest.mark.parametrize("furthest", [0.84, 1.25])
def test_surprisal_grows_with_the_deviation(models, name, furthest):
    bits = surprisal_of(models[name], np.linspace(1, furthest, 17))
    assert (np.diff(bits) > 0).all()
    assert bits[-1] > bits[0] + 4


@pytest.mark.parametrize("beat", [0.5, 0.6, 0.9, 1.2, 2])
def test_a_deviant_stands_out_at_any_steady_tempo(models, beat):
    for furthest in (0.84, 1.25):
        bits = surprisal_of(models["pulse"], np.linspace(1, furthest, 5), beat)
        assert bits[0] < 1
        assert (np.diff(bits[1:]) > 0).all()
        assert bits[-1] > bits[0] + 3


def test_a_notated_wait_has_the_probability_of_its_column(models):
    for name, model in models.items():
        for wait in (0.875, 1, 4 / 3):
            melody = steady_then(wait)
            rows = model.predict_proba(melody)
            np.testing.assert_allclose(rows.sum(axis=1), 1, rtol=1e-6, err_msg=name)
            column = rows[BEFORE + 1, np.isclose(pulse.TIMING_VALUES, wait)]
            np.testing.assert_allclose(model.analyze(melody).probability[BEFORE + 1], column)
        np.testing.assert_allclose(model.next_note(melody[: BEFORE + 1]), rows[BEFORE + 1], 1e-5)


def test_explanations_and_joint_scores_agree_on_a_deviant(models):
    model, melody = models["pulse"], steady_then(0.93)
    bits = model.score_notes([melody]).surprisal
    causes = model.explain(melody, BEFORE + 1, grouped=True)
    assert causes.bits.sum() == pytest.approx(bits[BEFORE + 1])
    np.testing.assert_allclose(score_jointly([model], [melody])[0].surprisal, bits)


def test_a_format_1_model_stays_without_a_leak_when_saved_again(models, tmp_path):
    models["format 1"].save(tmp_path / "again.json")
    deviants = [0.875, 2.75, 3, 1.125, 1]
    bits = surprisal_of(pulse.load(tmp_path / "again.json"), deviants)
    np.testing.assert_allclose(bits, surprisal_of(models["format 1"], deviants))
    np.testing.assert_allclose(bits[1::2], bits[2::2])


def test_notated_music_keeps_its_times(songs, chorales):
    rare = pulse.Melody([60] * 24, duration=[1 / 7] * 7 + [1 / 32] * 8 + [1.125, 0.375] * 4 + [1])
    melodies = [rare, *songs, *chorales]
    notes = heard(melodies)
    np.testing.assert_array_equal(notes.measured, waits(melodies))
    for field in ("onset", "duration", "bar_position", "beat_strength"):
        np.testing.assert_array_equal(getattr(notes, field), stack(melodies, field))


@pytest.mark.parametrize("moves_the_rest", [False, True])
def test_one_deviant_onset_keeps_the_bars(chorales, moves_the_rest):
    tune = chorales[1]
    for note in range(1, 20):
        onset = tune.onset.copy()
        onset[note : None if moves_the_rest else note + 1] += 0.11
        kept = 0 if note > 3 else note + 4  # At the very start, it might be a player.
        found = heard([tune.replace(onset=onset)]).bar_position
        np.testing.assert_array_equal(found[kept:], tune.bar_position[kept:])


def test_music_played_to_a_click_keeps_its_bars(songs):
    rng = np.random.default_rng(0)
    clicked = [song.replace(onset=played(song, rng, 120).onset) for song in songs]
    notes = heard(clicked)
    same = np.isclose(notes.bar_position, stack(songs, "bar_position"), equal_nan=True)
    assert same.mean() > 0.98
    assert np.isclose(notes.value, waits(songs), atol=0.01, equal_nan=True).mean() > 0.99


def test_played_tunes_are_heard_much_as_notated(songs, performances, bits, tmp_path):
    timing, pitch = pulse.load(target="timing"), pulse.load()
    notated = timing.score_notes(songs).surprisal
    known = ~np.isnan(notated)
    files = [through_midi(tune, tmp_path / "tune.mid") for tune in performances]
    for tunes in (performances, files):
        assert np.corrcoef(notated[known], timing.score_notes(tunes).surprisal[known])[0, 1] > 0.8
        assert bits(pitch, tunes) < bits(pitch, [pulse.Melody(song.pitch) for song in songs])


def test_a_waltz_gets_its_own_bars_and_keeps_them_through_a_pause():
    waltz = pulse.Melody([60] * 80, duration=[1, 2, 1, 1.5, 0.5] * 16)
    tune = played(waltz, np.random.default_rng(0), tempo=88, drift=0.05)
    paused = tune.replace(onset=tune.onset + 3.3 * (np.arange(80) >= 40))
    settled = np.r_[15:40, 55:80]
    np.testing.assert_array_equal(
        heard([paused]).bar_position[settled], (waltz.onset[settled] - 1) % 3
    )


@pytest.mark.parametrize("seed", range(6))
def test_a_prediction_ignores_what_is_played_later(fitted, songs, seed):
    rng = np.random.default_rng(seed)
    tune = played(songs[seed], rng, rng.choice([75, 97, 120]), rng.uniform(0, 0.03))
    for note in rng.integers(1, len(tune) - 1, 5):
        later = np.arange(len(tune)) >= note
        other = {
            "pitch": tune.pitch + later * rng.integers(1, 5, len(tune)),
            "duration": np.where(later, 0.1, tune.duration),
        }
        delay = np.cumsum(later * rng.uniform(0, 1, len(tune)))
        for name, shift in ("timing", delay), ("full", np.r_[0, delay[:-1]]):
            changed = tune.replace(onset=tune.onset + shift, **other)
            before, after = (fitted[name].predict_proba(each) for each in (tune, changed))
            np.testing.assert_array_equal(before[: note + 1], after[: note + 1])


def test_a_files_later_notes_do_not_change_how_earlier_ones_are_heard(fitted, tmp_path):
    rng = np.random.default_rng(0)
    durations = np.r_[[1, 0.125, 0.125, 0.25, 0.5] * 3, rng.uniform(0.4, 1, 40)]
    tune = pulse.Melody(rng.integers(60, 70, 55), duration=durations)
    whole, opening = (through_midi(part, tmp_path / "tune.mid") for part in (tune, tune[:20]))
    for model in fitted["timing"], fitted["full"]:
        np.testing.assert_array_equal(model.predict_proba(whole)[:20], model.predict_proba(opening))


def test_one_played_tune_does_not_affect_the_next(performances):
    alone = np.hstack([heard([tune]) for tune in performances[:10]])
    np.testing.assert_array_equal(np.array(heard(performances[:10])), alone)


@pytest.mark.parametrize("seed", range(4))
def test_any_onsets_get_finite_surprisal(fitted, seed):
    rng = np.random.default_rng(seed)
    gaps = rng.choice([0, 1e-5, 0.1, 1, 1, 1, 30, 1e5], 400) * rng.uniform(0.5, 1.5, 400)
    onset = np.where(rng.random(400) < 0.02, np.nan, gaps.cumsum() - 50)
    melody = pulse.Melody(rng.integers(55, 75, 400), onset)
    bits = fitted["timing"].score_notes([melody]).surprisal
    np.testing.assert_array_equal(np.isfinite(bits), ~np.isnan(waits([melody])))
    assert np.isfinite(fitted["full"].score_notes([melody]).surprisal).all()


def test_a_played_voice_still_hears_the_others(bits):
    voices = pulse.read("bach/bwv66.6", parts="all")
    texture = voices[0].texture
    slower = texture.replace(onset=texture.onset * 1.237, duration=texture.duration * 1.237)
    alone = [
        pulse.Melody(v.pitch, v.onset * 1.237, v.duration * 1.237, part=v.part) for v in voices
    ]
    model = pulse.load(features="polyphonic")
    together = [voice.replace(texture=slower) for voice in alone]
    assert bits(model, together) < bits(model, alone) - 0.3


@pytest.mark.parametrize("metre", [name for name in METRES if "/" in name])
def test_accents_are_those_of_music21(metre):
    signature, strengths = meter.TimeSignature(metre), beat_strengths(metre)
    for tick in range(0, len(strengths), 3):
        assert strengths[tick] == signature.getAccentWeight(tick / TICKS, forcePositionMatch=True)
