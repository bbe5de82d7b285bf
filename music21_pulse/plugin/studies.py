"""``classify``: a whole style study in one call."""

from collections.abc import Iterable
from typing import Any

from music21_pulse.classification.study import Study, study_of
from music21_pulse.errors import SettingError
from music21_pulse.plugin.pieces import pieces_in
from music21_pulse.plugin.trainer import Trainer
from music21_pulse.reading import Parts


def classify(
    source: Any,
    label: Iterable[Any] | str | None = None,
    work: Iterable[Any] | str | None = None,
    *,
    parts: Parts = "all",
    folds: int = 5,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Study:
    """Test how well classes separate on held-out works, and attribute the unlabelled pieces.

    The classifier is fitted afresh for each fold, without that fold's works.

    Parameters
    ----------
    source
        A table with a column of files (CSV, Excel or a DataFrame), a folder with a folder per
        class, or anything else that ``Trainer.fit`` takes.
    label, work
        The table's columns of classes and of works, or lists with an entry for each piece. By
        default, works are taken from the scores and their folders.
    parts, folds, seed, n_jobs
        As for ``Trainer``.
    """
    trainer = Trainer(["classifier"], parts=parts, folds=folds, seed=seed, n_jobs=n_jobs)
    pieces = pieces_in(source, label, trainer._checked_settings().parts, n_jobs, work)
    labelled = [piece for piece in pieces if piece.label]
    if len(classes := sorted({piece.label for piece in labelled})) < 2:
        found = f"only {classes[0]!r}" if classes else "no labels"
        raise SettingError(f"a study needs two classes, but the {len(pieces)} pieces have {found}")
    corpus = trainer._prepare(labelled)
    if not corpus.layout.modelled:
        raise SettingError("a study needs two classes with two works each, one to hold out")
    trainer._learn(corpus)
    unlabelled = [piece for piece in pieces if not piece.label]
    return study_of(corpus, trainer._fitted(), unlabelled, trainer, n_jobs)
