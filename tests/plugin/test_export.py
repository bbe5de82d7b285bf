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
    assert table.loc[failures[0].id].drop("class").isna().all()
    assert list(table["class"].value_counts()) == [8, 8]
    assert list(pd.read_csv(tmp_path / "legend.csv")["column"]) == list(table)[2:-1]
    trained = pulse.load(tmp_path / "trainer.json").transform(melodies)
    np.testing.assert_allclose(table.loc[trained.index, list(trained)], trained, atol=1e-6)
    for melody in melodies[:8]:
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
    folds = trainer._fitted().layout.folds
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
