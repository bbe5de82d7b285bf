import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from music21 import corpus, features

import music21_pulse as pulse
from music21_pulse import PulseError, Trainer
from music21_pulse.plugin.export import export


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One file of eight songs, six files of one reel each, a copy, and a broken file."""
    root = tmp_path_factory.mktemp("classes")
    for name in ("Central Europe", "reels"):
        (root / name).mkdir()
    songs = corpus.getWork("essenFolksong/kinder0").read_text("utf-8").split("\nX:")[:9]
    (root / "Central Europe" / "songs.abc").write_text("\nX:".join(songs), "utf-8")
    reels = sorted(corpus.getWork("ryansMammoth/AcaciaReel").parent.glob("*Reel.abc"))[:6]
    for reel in reels:
        shutil.copy(reel, root / "reels")
    shutil.copy(reels[0], root / "reels" / "copy.abc")
    (root / "reels" / "broken.xml").write_text("<score-partwise")
    (root / "README.md").write_text("Not a score.")
    return root


def test_a_row_per_tune_with_extra_extractors_and_a_missing_row(folder, tmp_path):
    failures = export(
        folder,
        tmp_path / "all.csv",
        extractors=["p10", "PL1"],
        trainer=Trainer(folds=2),
        save_trainer=tmp_path / "trainer.json",
        legend=tmp_path / "legend.csv",
    )
    assert [Path(failure.id).name for failure in failures] == ["broken.xml"]
    table = pd.read_csv(tmp_path / "all.csv", index_col="id")
    melodies = pulse.read(sorted(folder.glob("*/*.abc")))
    assert len(table) == len(melodies) + 1
    assert table.loc[failures[0].id].isna().all()
    assert list(table["class"].value_counts()) == [8, 7]
    assert list(pd.read_csv(tmp_path / "legend.csv")["column"]) == list(table)[2:-1]
    trained = pulse.load(tmp_path / "trainer.json").transform(melodies)
    np.testing.assert_allclose(table.loc[trained.index, list(trained)], trained, atol=1e-6)
    for melody in melodies[:9]:
        expected = [np.ptp(melody.pitch), *features.vectorById(melody, "PL1")]
        assert list(table.loc[melody.id].iloc[:2]) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_held_out_share_is_unseen_and_keeps_copies_together(folder, tmp_path, seed):
    trainer = Trainer(["classifier"], seed=seed)
    paths = tmp_path / "train.csv", tmp_path / "test.csv"
    export(folder, paths[0], test_share=0.5, test_output=paths[1], trainer=trainer)
    train, test = map(pd.read_csv, paths)
    assert list(train) == list(test)
    assert len(set(train["id"]) | set(test["id"])) == len(train) + len(test) == 16
    assert sum(test["class"] == "Central Europe") == 4
    assert test["id"].str.contains("7thRegiment|copy").sum() in (0, 2)
    folds = trainer.folds_
    held = [m for m in pulse.read(sorted(folder.glob("*/*.abc"))) if m.id in set(test["id"])]
    assert {folds.of([melody]) for melody in held} == {folds.count}


@pytest.mark.external
def test_weka_accepts_a_test_folder_that_lacks_a_class(folder, tmp_path, weka):
    (tmp_path / "new" / "reels").mkdir(parents=True)
    shutil.copy(corpus.getWork("ryansMammoth/FishersHornpipe"), tmp_path / "new" / "reels")
    paths = tmp_path / "train.arff", tmp_path / "test.arff"
    trainer = Trainer(["classifier"], parts="all")
    export(folder, paths[0], test_folder=tmp_path / "new", test_output=paths[1], trainer=trainer)
    report = weka("weka.classifiers.trees.J48", "-t", paths[0], "-T", paths[1], "-v")
    assert re.search(r"Correctly Classified Instances +1 +100", report)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"test_share": 0.2}, "output path"),
        ({"test_share": 1.5, "test_output": "test.csv"}, "between 0 and 1"),
        ({"test_share": 0.01, "test_output": "test.csv"}, "holds out none"),
        ({"legend": "out.csv"}, "two outputs"),
        ({"save_trainer": "nowhere/trainer.json"}, "no such folder"),
        ({"extractors": ["p1", "zz9"]}, "zz9"),
    ],
)
def test_mistakes_are_found_before_anything_is_written(
    folder, tmp_path, monkeypatch, settings, cause
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(PulseError, match=cause):
        export(folder, "out.csv", **settings)
    assert not list(tmp_path.iterdir())


@pytest.mark.external
@pytest.mark.usefixtures("weka", "orange")
@pytest.mark.parametrize(("study", "pieces"), [("china_europe", 10), ("bach_monteverdi", 4)])
def test_the_studies_run_through_weka_and_orange(study, pieces, tmp_path):
    command = [sys.executable, "-m", f"examples.{study}", tmp_path, "--pieces", str(pieces)]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = re.findall(r"^\| (Weka|Orange) .*% \| [\d.]+% \|$", done.stdout, re.MULTILINE)
    assert rows == ["Weka"] * 4 + ["Orange"] * 4, done.stderr


@pytest.fixture
def index(tmp_path, songs):
    """Twelve works of two songs each, a doubtful piece, and a row whose file is missing."""
    rows = []
    for number, song in enumerate(songs[:25]):
        note_list = {"pitch": song.pitch.tolist(), "duration": song.duration.tolist()}
        (tmp_path / f"{number}.jsonl").write_text(json.dumps(note_list))
        rows.append([f"{number}.jsonl", "AB"[number // 2 % 2], f"Op. {number // 2}", 1700 + number])
    rows[-1][1] = None
    rows.append(["gone.krn", "A", "Op. 99", 1800])
    table = pd.DataFrame(rows, columns=["File", "Composer", "Opus", "year"])
    table.to_csv(tmp_path / "index.csv", index=False)
    return tmp_path / "index.csv"


def export_index(index, output, **options):
    trainer = Trainer(["pooled"], features="PI*", folds=3)
    return export(index, output, label="composer", work="opus", trainer=trainer, **options)


def with_metadata(path):
    metadata = pd.read_csv(path.with_suffix(".pulse-metadata.csv"), index_col="id")
    table = pd.read_csv(path, index_col="id")
    assert list(metadata.index) == list(table.index)
    return metadata.join(table)


def test_an_index_keeps_works_on_one_side_and_in_one_fold(index, tmp_path):
    paths = tmp_path / "train.csv", tmp_path / "test.csv"
    failures = export_index(index, paths[0], test_share=0.3, test_output=paths[1])
    assert [failure.id for failure in failures] == ["gone.krn"]
    assert "row 27" in failures[0].reason
    train, test = map(with_metadata, paths)
    assert list(train)[:4] == ["work", "fold", "opus", "year"]
    assert test["class"].value_counts().to_dict() == {"A": 4, "B": 4}
    assert not set(train["work"]) & set(test["work"])
    assert test["fold"].isna().all()
    assert train.groupby("work")["fold"].nunique().max() == 1
    assert sorted(train["fold"].dropna().unique()) == [0, 1, 2]
    assert train.loc["24.jsonl", "year"] == 1724
    assert train.loc[["24.jsonl", "gone.krn"], "class"].isna().all()


@pytest.mark.external
def test_weka_and_orange_learn_from_no_metadata(index, tmp_path, weka, orange):
    trainer = Trainer(["pooled"], features="PI*", folds=3)
    for name in ("t.arff", "t.tab"):
        export(index, tmp_path / name, label="composer", work="opus", trainer=trainer)
    summary = weka("weka.core.Instances", tmp_path / "t.arff")
    assert f"Num Attributes: {len(trainer.legend()) + 1}" in summary
    assert "%   'work'='Op. 0', 'fold'=" in (tmp_path / "t.arff").read_text()
    script = (
        "import sys, Orange; d = Orange.data.Table(sys.argv[1]).domain\n"
        "print(len(d.attributes), *(m.name for m in d.metas), d['fold'].is_discrete)"
    )
    found = orange(script, tmp_path / "t.tab").split()
    assert found[0] == str(len(trainer.legend()))
    assert set(found[1:]) == {"id", "work", "fold", "opus", "year", "True"}


@pytest.mark.external
def test_weka_and_orange_find_no_metadata_in_a_csv(index, tmp_path, weka, orange, caplog):
    trainer = Trainer(["pooled"], features="PI*", folds=3)
    export(index, tmp_path / "t.csv", label="composer", work="opus", trainer=trainer)
    assert "work, fold, opus, year are in t.pulse-metadata.csv" in caplog.text
    expected = {"id", *trainer.legend(), "class"}
    loaded = weka("weka.core.converters.CSVLoader", tmp_path / "t.csv")
    assert set(re.findall(r"^@attribute (\S+)", loaded, re.MULTILINE)) == expected
    script = (
        "import sys, Orange; d = Orange.data.Table(sys.argv[1]).domain\n"
        "print(*(column.name for column in d.variables + d.metas))"
    )
    assert set(orange(script, tmp_path / "t.csv").split()) == expected


def test_a_csv_is_kept_if_its_metadata_cannot_be_written(tmp_path):
    (tmp_path / "t.csv").write_text("old")
    (tmp_path / "t.pulse-metadata.csv").mkdir()
    with pytest.raises(PulseError, match="it is a folder"):
        pulse.write({"work": ["a"], "bits": [1.5]}, tmp_path / "t.csv", metadata=["work"])
    assert (tmp_path / "t.csv").read_text() == "old"


@pytest.mark.parametrize("name", ["t.csv", "t.pulse-metadata.csv"])
def test_no_output_replaces_the_index(index, name):
    index = index.rename(index.with_name(name))
    before = index.read_bytes()
    with pytest.raises(PulseError, match="one of the inputs"):
        export_index(index, index.with_name("t.csv"))
    assert index.read_bytes() == before


@pytest.mark.parametrize(("subfolder", "cause"), [("reels", "no class 'jigs'"), ("", "no classes")])
def test_missing_classes_are_named(folder, tmp_path, subfolder, cause):
    (tmp_path / "in" / "jigs").mkdir(parents=True)
    shutil.copytree(folder / "reels", tmp_path / "in" / subfolder, dirs_exist_ok=True)
    with pytest.warns(pulse.PulseWarning) as caught:
        export(tmp_path / "in", tmp_path / "t.csv", trainer=Trainer(["pooled"], folds=2))
    assert any(cause in str(warning.message) for warning in caught)


def test_the_transformer_takes_a_table_of_pieces(index, monkeypatch):
    monkeypatch.chdir(index.parent)
    table = pd.read_csv(index)
    transformer = pulse.PulseTransformer(["pooled"], features="PI*", folds=2)
    with pytest.warns(pulse.ReadWarning, match="gone.krn"):
        rows = transformer.fit_transform(table, table["Composer"], works="Opus")
    assert np.isnan(rows).any(axis=1).tolist() == [False] * 25 + [True]
    np.testing.assert_array_equal(transformer.transform(table[["File"]][:3]), rows[:3])
    assert len(set(transformer.folds_.groups)) == 13
