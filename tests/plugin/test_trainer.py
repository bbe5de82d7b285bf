import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from music21 import features, stream
from scipy.io import arff
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import music21_pulse as pulse
from music21_pulse import Melody, PulseError, PulseWarning, Trainer
from music21_pulse.classification.columns import surprisal
from music21_pulse.errors import ModelFileError, ReadWarning

FIXTURE = Path(__file__).parents[2] / "corpus_fixtures" / "format1" / "trainer.json"
STYLES = {
    "even steps": ([-2, -1, 1, 2], [1]),
    "Leaps, dotted": ([-7, -5, -4, 4, 5, 7], [0.5, 1.5]),
    "thirds": ([-4, -3, -2, 2, 3, 4], [0.5, 1, 2]),
}


def invent(count, seed, styles=STYLES, notes=24):
    """Return random walks in each style, and their styles."""
    rng = np.random.default_rng(seed)
    melodies, labels = [], []
    for style in styles:
        steps, lengths = STYLES[style]
        for number in range(count):
            duration = rng.choice(lengths, notes)
            onset = duration.cumsum() - duration
            pitch = 66 + rng.choice(steps, notes).cumsum().clip(-30, 30)
            name = f"{style[:4]}{number}"
            melodies.append(Melody(pitch, onset, duration, onset % 4, id=name, measure=onset // 4))
            labels.append(style)
    return melodies, labels


def learner():
    return make_pipeline(StandardScaler(), LogisticRegression(alpha=10, max_iter=1000))


MELODIES, LABELS = invent(8, seed=0)
NEW, NEW_LABELS = invent(4, seed=1)


@pytest.fixture(scope="module")
def trainer(make_dataset):
    return Trainer(folds=3).fit(make_dataset([], zip(MELODIES, LABELS, strict=True)))


@pytest.fixture(scope="module")
def songs():
    """Real tunes of one repertoire."""
    return pulse.read("essenFolksong/kinder0")[:80]


def test_every_kind_of_class_column_finds_the_class_of_new_pieces(trainer):
    table = trainer.transform(NEW)
    truth = [trainer.classes_.index(label) for label in NEW_LABELS]
    for start, sign in (
        ("Score", 1),
        ("Vote", 1),
        ("Pitch_Surprisal", -1),
        ("Timing_Surprisal", -1),
    ):
        columns = table.filter(regex=f"^PT_{start}_").to_numpy()
        assert list((sign * columns).argmax(axis=1)) == truth
    assert table.shape[1] == 6 * 3 + 4 + table.filter(regex="^PT_(Pitch|Timing)_[a-z]").shape[1]
    assert all(re.fullmatch(r"\w+", label, re.A) for label in table)


def test_datasets_give_the_same_columns_serially_in_parallel_and_after_pickling(trainer, values_of):
    pieces = [*MELODIES[::4], *NEW[::4], "bach/bwv66.6"]
    expected = trainer.transform(pieces).to_numpy()
    serial = values_of(trainer.extractors(), pieces)
    np.testing.assert_allclose(serial, expected, atol=1e-6)
    np.testing.assert_array_equal(values_of(trainer.extractors(), pieces, parallel=True), serial)
    copies = pickle.loads(pickle.dumps(trainer.extractors()))
    np.testing.assert_array_equal(values_of(copies, pieces), serial)


def test_no_model_scores_a_piece_or_a_copy_that_it_heard(monkeypatch):
    heard, scored = {}, []
    real_fit, real_score = pulse.Pulse.fit, surprisal.score_jointly

    def fit(model, melodies):
        heard[id(model)] = {melody.id.split("~")[0] for melody in melodies}
        return real_fit(model, melodies)

    def score(models, melodies):
        scored.extend((model, melody.id.split("~")[0]) for model in models for melody in melodies)
        return real_score(models, melodies)

    monkeypatch.setattr(pulse.Pulse, "fit", fit)
    monkeypatch.setattr(surprisal, "score_jointly", score)
    moved = [melody.replace(pitch=melody.pitch + 3) for melody in MELODIES]
    trainer = Trainer(folds=2).fit([*MELODIES, *moved[::2]], [*LABELS, *LABELS[::-2]])
    trainer.transform([*MELODIES, *moved, *(melody[2:] for melody in MELODIES)])
    assert len(scored) == 3 * len(MELODIES) * 2 * (1 + 3)
    assert not any(name in heard[id(model)] for model, name in scored)


def test_cross_validation_with_shuffled_labels_stays_at_chance(songs, make_dataset, tmp_path):
    labels = np.random.default_rng(0).permutation(["a", "b"] * 40)
    copies = [song.replace(pitch=song.pitch + 2) for song in songs]
    dataset = make_dataset([], zip(songs + copies, [*labels, *labels], strict=True))
    with pytest.warns(PulseWarning, match="no better than chance|two labels"):
        trainer = Trainer().fit(dataset)
    dataset.addFeatureExtractors(trainer.extractors())
    pulse.write(dataset, tmp_path / "shuffled.csv")
    # Only one of each pair is kept, as copies in both halves would fool any classifier.
    table = pd.read_csv(tmp_path / "shuffled.csv")[:80]
    accuracy = cross_val_score(learner(), table.iloc[:, 1:-1], table["Folk_Region"], cv=10).mean()
    assert 0.3 < accuracy < 0.66  # Three standard errors above a half.
    for label in ("PT_Score_a", "PT_Pitch_Surprisal_b", "PT_Timing_Surprisal_b"):
        assert (table[label] == 0).all()


def test_a_new_piece_gets_the_mean_over_the_models_of_the_folds(trainer, bits):
    by_fold = trainer._fitted().makers[0].teams
    expected = np.mean([bits(model, NEW[:1]) for (model,) in by_fold])
    assert trainer.transform(NEW[0])["PT_Pitch_Surprisal"].item() == pytest.approx(expected)


def test_the_classifier_can_tell_long_pieces_from_short():
    def pieces(seed):
        short, long = (invent(10, seed + n, ["thirds"], notes=n)[0] for n in (60, 70))
        return short + long

    labels = ["short"] * 10 + ["long"] * 10
    scores = Trainer(["classifier"]).fit(pieces(0), labels).transform(pieces(100))["PT_Score_long"]
    assert scores[:10].mean() + 0.05 < scores[10:].mean()


def test_rates_are_chosen_without_labels_and_match_a_count(trainer):
    rates = Trainer(["rates"], folds=3).fit(MELODIES).transform(NEW)
    pd.testing.assert_frame_equal(rates, trainer.transform(NEW)[list(rates)])
    every = Trainer(["rates"], max_rates=300, features="PI").fit(MELODIES).transform(NEW)
    steps = {
        int(m[1]): m[0]
        for label in every
        if (m := re.fullmatch(r"PT_Pitch_interval_is_(\d+)", label))
    }
    assert steps
    for step, label in steps.items():
        counted = [np.sum(np.diff(melody.pitch) == step) / len(melody) for melody in NEW]
        np.testing.assert_allclose(every[label], counted)


def test_a_saved_trainer_gives_the_same_columns_and_class_list(trainer, make_dataset, tmp_path):
    trainer.save(tmp_path / "trainer.json")
    loaded = pulse.load(tmp_path / "trainer.json")
    pieces = [*MELODIES, *NEW]
    pd.testing.assert_frame_equal(loaded.transform(pieces), trainer.transform(pieces))
    pd.testing.assert_frame_equal(loaded.feature_table(), trainer.feature_table())
    pulse.write(
        make_dataset(loaded.extractors(), [(NEW[0], "thirds"), (NEW[1],)]), tmp_path / "t.arff"
    )
    _, header = arff.loadarff(tmp_path / "t.arff")
    assert header.names()[:-1] == list(trainer.legend())
    assert "{'Leaps, dotted','even steps','thirds'}" in (tmp_path / "t.arff").read_text()


def test_a_trainer_whose_parts_disagree_is_refused(trainer, tmp_path, monkeypatch):
    state = trainer._state() | {"modelled": ["one", "two"]}
    monkeypatch.setattr(trainer, "_state", lambda: state)
    trainer.save(tmp_path / "trainer.json")
    with pytest.raises(ModelFileError, match="do not match"):
        pulse.load(tmp_path / "trainer.json")


def test_register_and_legend(trainer, registry):
    trainer.register("FOLK")
    extractor = features.extractorsById("FOLK3")[0]
    assert extractor().getAttributeLabels()[0] == "FOLK_Pitch_Surprisal_Leaps_dotted"
    assert "Leaps, dotted" in trainer.legend("FOLK")["FOLK_Pitch_Surprisal_Leaps_dotted"]


def test_the_feature_table_points_to_real_examples(trainer):
    table = trainer.feature_table()
    assert set(table["class"]) == set(STYLES)
    assert table["correlation"].is_monotonic_decreasing
    assert table["correlation"][0] > 0.8
    for row in table.to_dict("records"):
        position = [melody.id for melody in MELODIES].index(row["example"])
        first = trainer.find(row["name"], MELODIES[position]).iloc[0]
        assert LABELS[position] == row["class"]
        assert (row["bar"], row["note"]) == (first["measure"], first["note"])
        assert row["bar"] == MELODIES[position].measure[row["note"]]
        assert row[f"rate_{row['class']}"] == pytest.approx(max(row[f"rate_{s}"] for s in STYLES))


def test_workers_do_not_change_the_result(trainer):
    again = Trainer(folds=3, n_jobs=2).fit(MELODIES, LABELS)
    pd.testing.assert_frame_equal(again.transform(NEW), trainer.transform(NEW), check_exact=True)


@pytest.mark.parametrize(
    ("settings", "kinds"),
    [
        ({"max_columns": 8}, {"Score": 3, "Vote": 3, "rate": 2}),
        ({"max_columns": 5}, {"Surprisal": 2, "Entropy": 2, "rate": 1}),
        ({"groups": "entropy"}, {"Entropy": 6}),
    ],
)
def test_groups_and_the_cap_choose_the_columns(settings, kinds):
    labels = Trainer(folds=2, **settings).fit(MELODIES, LABELS).legend()
    found = [(re.search("Score|Vote|Surprisal|Entropy", label) or ["rate"])[0] for label in labels]
    assert {kind: found.count(kind) for kind in found} == kinds


def test_odd_classes_and_pieces_work_or_are_named(make_dataset, tmp_path):
    pieces = [
        *((melody, 1) for melody in MELODIES[:2]),
        *((melody, 2) for melody in MELODIES[8:12]),
        (MELODIES[16], "twins"),
        (MELODIES[16], "twins"),
        (MELODIES[17],),
        (Melody([60], duration=[1], id="lone"), 2),
        (Melody([], id="hollow"), 2),
        (str(tmp_path / "gone.krn"), 1),
    ]
    dataset = make_dataset([], pieces)
    with pytest.warns(PulseWarning) as caught:
        trainer = Trainer().fit(dataset)
    assert len(caught) == 3
    for name, warning in zip(("hollow", "gone.krn", "'twins'"), caught, strict=True):
        assert name in str(warning.message)
    assert trainer.classes_ == ["1", "2", "twins"]
    with pytest.warns(ReadWarning, match="lone|hollow|gone"):
        table = trainer.transform(dataset)
    assert list(table.filter(like="Score")) == ["PT_Score_1", "PT_Score_2"]
    assert table[:-3].notna().all(axis=None)
    assert list(table.loc["lone"].isna()) == ["Timing" in label for label in table]
    assert table[-2:].isna().all(axis=None)


def test_one_class_or_no_rhythm_gives_fewer_columns():
    with pytest.warns(PulseWarning, match="no other class"):
        trainer = Trainer(folds=2).fit([Melody(m.pitch) for m in MELODIES[:6]], ["only"] * 6)
    assert not any("Timing" in label or "only" in label for label in trainer.legend())
    with pytest.raises(PulseError, match="two usable classes"):
        trainer.feature_table()


def test_polyphony_callable_classes_and_an_opus(make_dataset):
    names = [
        "bach/bwv66.6",
        "bach/bwv57.8",
        "ryansMammoth/AcaciaReel",
        "ryansMammoth/7thRegimentReel",
    ]
    dataset = make_dataset([], [(name, lambda score: len(score.parts)) for name in names])
    trainer = Trainer(["classifier"], parts="all").fit(dataset)
    assert trainer.classes_ == ["1", "4"]
    voices = pulse.read("bach/bwv7.7", parts="all")
    table = trainer.transform(["bach/bwv7.7", voices, voices[0]])
    np.testing.assert_allclose(table.iloc[0], table.iloc[1])
    assert table["PT_Vote_4"].iloc[0] > 0.5
    assert table["PT_Vote_4"].iloc[0] != table["PT_Vote_4"].iloc[2]
    opus = stream.Opus([instance.stream for instance in dataset.dataInstances])
    with pytest.raises(PulseError, match="Opus"):
        Trainer().fit(make_dataset([], [(opus, "a")]))
    assert len(Trainer(["pooled"], folds=2).fit(opus).transform(opus)) == 4


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Trainer().extractors(), "not fitted"),
        (lambda: Trainer().fit([]), "nothing to train on"),
        (lambda: Trainer().fit(MELODIES, LABELS[1:]), "24 pieces, but 23"),
        (lambda: Trainer(["scores"]).fit(MELODIES), "choose from"),
        (lambda: Trainer(folds=1).fit(MELODIES), "folds"),
        (lambda: Trainer(["surprisal"]).fit(MELODIES), "no columns"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(PulseError, match=cause):
        call()


def test_scikit_learn_refits_the_transformer_in_each_fold():
    transformer = pulse.PulseTransformer(["classifier"], folds=2).set_output(transform="pandas")
    assert (
        cross_val_score(make_pipeline(transformer, learner()), MELODIES, LABELS, cv=2).mean() > 0.9
    )
    assert not transformer.is_fitted
    table = clone(transformer).set_params(folds=3).fit_transform(MELODIES, LABELS)
    expected = Trainer(["classifier"], folds=3).fit(MELODIES, LABELS).transform(MELODIES)
    assert list(table) == list(expected)
    np.testing.assert_array_equal(table, expected)


def test_a_trainer_of_format_1_opens_with_the_same_values():
    expected = json.loads(FIXTURE.with_name("trainer_expected.json").read_text())
    table = pulse.load(FIXTURE).transform([Melody(**fields) for fields in expected["melodies"]])
    assert list(table) == list(expected["columns"])
    np.testing.assert_allclose(table, pd.DataFrame(expected["columns"]), atol=1e-4)
