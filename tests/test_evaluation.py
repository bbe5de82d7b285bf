import joblib
import numpy as np
import pytest

import music21_pulse as pulse

QUICK = pulse.Pulse("pitch", rounds=3)


def test_folds_are_every_nth_melody_and_never_in_training(songs, bits):
    result = pulse.cross_validate(QUICK, songs[:20], folds=4)
    by_hand = pulse.Pulse("pitch", rounds=3).fit(
        [s for k, s in enumerate(songs[:20]) if k % 4 != 1]
    )
    assert result.fold_bits[1] == pytest.approx(bits(by_hand, songs[1:20:4]))
    assert float(result) == pytest.approx(np.mean(result.fold_bits))
    notes = result.notes
    assert notes.groupby("fold").surprisal.mean().tolist() == pytest.approx(result.fold_bits)
    assert notes[notes.id == songs[5].id].surprisal.tolist() == list(
        by_hand.analyze(songs[5]).surprisal
    )


def test_a_fitted_model_is_fitted_afresh(songs):
    heard_all = pulse.Pulse("pitch", rounds=3).fit(songs[:12])
    results = [pulse.cross_validate(model, songs[:12], 3).bits for model in (heard_all, QUICK)]
    assert results[0] == results[1]


def test_no_model_beats_chance_on_random_notes():
    rng = np.random.default_rng(0)
    noise = [
        pulse.Melody(rng.integers(60, 68, 50), duration=rng.choice([0.5, 1], 50)) for _ in range(40)
    ]
    assert 2.99 < pulse.cross_validate(pulse.Pulse(), noise, 2).bits < 3.3
    assert 0.99 < pulse.cross_validate(pulse.Pulse(target="timing"), noise, 2).bits < 1.2


def test_workers_change_nothing(songs):
    from dask.distributed import Client

    def run():
        return pulse.cross_validate(QUICK, songs[:12], 3, n_jobs=2).fold_bits.tolist()

    def columns(n_jobs):
        trainer = pulse.Trainer(folds=2, n_jobs=n_jobs).fit(songs[:8], [0, 1] * 4)
        return trainer.transform(songs[:12])

    expected = pulse.cross_validate(QUICK, songs[:12], 3).fold_bits.tolist()
    assert run() == expected
    cluster = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with Client(**cluster, dashboard_address=None), joblib.parallel_config(backend="dask"):
        assert run() == expected
        assert columns(2).equals(columns(1))
        files = ["bach/bwv66.6", "bach/bwv1.6"]
        assert pulse.load().analyze(files, n_jobs=2).equals(pulse.load().analyze(files, n_jobs=1))


def test_too_many_folds_are_refused(songs):
    with pytest.raises(pulse.PulseError, match="10 folds need as many melodies, but there are 3"):
        pulse.cross_validate(QUICK, songs[:3])
