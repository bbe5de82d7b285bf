"""A study in, as an index table or a folder per class; tables for Weka or Orange out."""

import math
import os
import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
from music21 import features

from music21_pulse.classification.folds import Folds, hold_out
from music21_pulse.classification.index import StudyRow, read_study
from music21_pulse.classification.pieces import Piece
from music21_pulse.classification.works import groups_of
from music21_pulse.engraving.scores import to_music21
from music21_pulse.errors import PulseWarning, ReadError, ReadWarning, SettingError
from music21_pulse.output import PathLike, check_outputs
from music21_pulse.parallel import run_jobs
from music21_pulse.plugin.extractors import Extractor
from music21_pulse.plugin.trainer import Trainer
from music21_pulse.plugin.writers import vectors_of, write
from music21_pulse.reading import Reading, Unreadable, read_each
from music21_pulse.reading.files import File
from music21_pulse.reading.pieces import unreadable
from music21_pulse.reading.spreadsheets import column_key
from music21_pulse.tables.formats import metadata_path, table_format
from music21_pulse.tables.text import distinct

Columns = dict[str, Any]


def export(
    folder: Any,
    output: PathLike,
    *,
    label: str | None = None,
    work: str | None = None,
    works: Iterable[Any] | str | bool | None = None,
    test_folder: Any = None,
    test_share: float | None = None,
    test_output: PathLike | None = None,
    extractors: Iterable[str] = (),
    trainer: Trainer | None = None,
    save_trainer: PathLike | None = None,
    legend: PathLike | None = None,
    n_jobs: int | None = None,
) -> list[Unreadable]:
    """Write a table with a row for each tune of a study.

    Parameters
    ----------
    folder
        A folder whose subfolders name the classes, or an index: a CSV file, Excel file or
        DataFrame with a row for each score. Its other columns pass through as metadata,
        which a CSV table has in a second file, ``NAME.pulse-metadata.csv``.
    label, work
        The index's columns of classes and of works.
    works
        The work of each piece, in the order of the rows. By default works are taken from the
        index, or else from the scores and their folders; False leaves every piece on its own.
    test_folder, test_share, test_output
        Write a second table with the same columns and class list: from another folder or index,
        or from a share of each class that is held out of training, in whole works.
    extractors
        Ids of further extractors, such as ``"p1"`` or ``"PL1"``.
    trainer
        Used as it is if fitted, and otherwise fitted here. The default is ``Trainer()``.
    save_trainer, legend
        Paths for the trainer, and for a table that describes its columns.

    Returns the pieces that could not be read. Their rows hold missing values.
    """
    _check_test_settings(test_folder, test_share, test_output)
    for name in filter(None, [output, test_output, legend]):
        table_format(name)
    tables = [output] if test_output is None else [output, test_output]
    outputs = [*tables, *map(metadata_path, tables), legend, save_trainer]
    check_outputs(outputs, (s for s in (folder, test_folder) if isinstance(s, str | os.PathLike)))
    extra = _by_id(extractors)
    trainer = Trainer(n_jobs=n_jobs) if trainer is None else trainer
    read = partial(_read, label=label, trainer=trainer, n_jobs=n_jobs)
    rows, test_rows = read(folder, works if work is None else work), []
    if test_folder is not None:
        test_rows = read(test_folder, works if isinstance(works, str | bool) else work)
    elif test_share is not None:
        held = _held_out([row.piece for row in rows], test_share, trainer.seed)
        rows, test_rows = list(compress(rows, ~held)), list(compress(rows, held))
    everything = rows + test_rows
    check_outputs(outputs, {_path(row.reading) for row in everything})

    if not trainer.is_fitted:
        trainer.fit([row.piece for row in rows if row.piece.melodies])
    folds = trainer.folds_
    metadata = _metadata(everything, folds)
    values, failures = _values(everything, trainer, extra, n_jobs)
    _warn_of_overlap([row.piece for row in test_rows], folds)
    _, _, *names = distinct(["id", "class", *metadata, *values])
    columns = {
        "id": [row.piece.id for row in everything],
        **dict(zip(names, [*metadata.values(), *values.values()], strict=True)),
        # An empty row that kept its class would count against a learner's accuracy.
        "class": [row.piece.label if row.piece.melodies else "" for row in everything],
    }
    classes = {*trainer.classes_, *columns["class"]}
    for path, part in ((output, slice(len(rows))), (test_output, slice(len(rows), None))):
        if path is not None:
            table = {name: column[part] for name, column in columns.items()}
            described = names[: len(metadata)]
            write(table, path, class_column="class", classes=classes, metadata=described)
    if legend is not None:
        meanings = trainer.legend()
        write({"column": list(meanings), "description": list(meanings.values())}, legend)
    if save_trainer is not None:
        trainer.save(save_trainer)
    return failures


def _check_test_settings(folder: Any, share: Any, output: PathLike | None) -> None:
    if (folder is not None) + (share is not None) != (output is not None):
        raise SettingError("a test table needs its output path, and a test folder or a test share")
    if share is not None and not (isinstance(share, Real) and 0 < float(share) < 1):
        raise SettingError(f"the test share is {share!r}; it must be between 0 and 1")


def _by_id(ids: Iterable[str]) -> list[Any]:
    ids = [ids] if isinstance(ids, str) else list(ids)
    if unknown := [name for name in ids if not features.extractorsById(name)]:
        raise SettingError(f"no extractor has the id {unknown[0]!r}; ids are like p1, r31 and PL1")
    return list(dict.fromkeys(item for name in ids for item in features.extractorsById(name)))


def _read(
    source: Any, works: Any, *, label: str | None, trainer: Trainer, n_jobs: int | None
) -> list[StudyRow]:
    rows = read_study(source, label, works, trainer.parts, n_jobs, learning=not trainer.is_fitted)
    if all(row.reading.failure for row in rows):
        raise ReadError(f"no piece can be read; the first is {rows[0].reading.failure}")
    return rows


def _path(reading: Reading) -> str:
    return reading.origin.location if isinstance(reading.origin, File) else ""


def _held_out(pieces: Sequence[Piece], share: float, seed: int) -> np.ndarray:
    """Choose the test pieces among those that can be read and have a class."""
    readable = [bool(piece.melodies) for piece in pieces]
    labels = np.array([piece.label for piece in compress(pieces, readable)])
    groups = groups_of(list(compress(pieces, readable)))
    known = (labels != "") | (labels == "").all()
    chosen = groups[known][hold_out(groups[known], labels[known], share, seed)]
    held = np.zeros(len(pieces), dtype=np.bool_)
    held[readable] = np.isin(groups, chosen)
    if not held.any() or held[readable].all():
        raise SettingError(
            f"a test share of {share:g} holds out {'all' if held.any() else 'none'} of "
            f"{len(pieces)} pieces, which make {groups.max() + 1} works"
        )
    return held


def _warn_of_overlap(test_pieces: Sequence[Piece], folds: Folds) -> None:
    readable = (piece for piece in test_pieces if piece.melodies)
    if seen := [piece.id for piece in readable if folds.of(piece.melodies) < folds.count]:
        warnings.warn(
            f"{len(seen)} of the test pieces, such as {seen[0]}, are copies of training pieces or "
            "belong to their works, which flatters any learner",
            PulseWarning,
            stacklevel=3,
        )


def _metadata(rows: Sequence[StudyRow], folds: Folds) -> Columns:
    """Return each row's work and fold, then the other columns of its index.

    Copies have one work between them, and a piece that stands alone is its own.
    """
    pieces = [row.piece for row in rows]
    readable = [number for number, piece in enumerate(pieces) if piece.melodies]
    works, numbers = [piece.work for piece in pieces], [""] * len(pieces)
    names: dict[int, str] = {}
    for row, group in zip(readable, groups_of([pieces[k] for k in readable]), strict=True):
        piece = pieces[row]
        works[row] = names.setdefault(group, piece.work or piece.id)
        fold = folds.of(piece.melodies, piece.work)
        numbers[row] = str(fold) if fold < folds.count else ""
    others = dict.fromkeys(name for row in rows for name in row.others)
    taken = set(map(column_key, others))
    ours = {"work": works, "fold": numbers}
    return {f"trainer_{name}" if name in taken else name: ours[name] for name in ours} | {
        name: [row.others.get(name, "") for row in rows] for name in others
    }


def _values(
    rows: Sequence[StudyRow], trainer: Trainer, extra: Sequence[Any], n_jobs: int | None
) -> tuple[Columns, list[Unreadable]]:
    """Return the columns of numbers, and the pieces that could not be read."""
    failures = [row.reading.failure for row in rows if row.reading.failure]
    readable = [not row.reading.failure for row in rows]
    labels = [label for extractor in extra for label in extractor().getAttributeLabels()]
    ours = trainer.transform([row.piece for row in compress(rows, readable)])
    values = np.full((len(rows), len(labels) + ours.shape[1]), np.nan)
    values[readable, len(labels) :] = ours
    if extra:
        readings = [row.reading for row in compress(rows, readable)]
        has_ours = any(issubclass(extractor, Extractor) for extractor in extra)
        sources = _as_in_a_dataset(readings, n_jobs) if has_ours else [None] * len(readings)
        jobs = list(zip(readings, sources, strict=True))
        results = run_jobs(partial(_extract, extra), jobs, n_jobs=n_jobs, description="Extracting")
        values[readable, : len(labels)] = [found for found, _, _ in results]
        failures += [failure for _, failure, _ in results if failure]
        for message in filter(None, (message for _, _, message in results)):
            warnings.warn(message, ReadWarning, stacklevel=3)
    return dict(zip(distinct([*labels, *ours]), values.T, strict=True)), failures


def _as_in_a_dataset(readings: Sequence[Reading], n_jobs: int | None) -> list[Any]:
    """Return what our extractors should read: a piece's file or, if that has others, its melody."""
    shared = {_path(reading) for reading in readings if "#" in reading.id}
    again = read_each(sorted(shared), n_jobs=n_jobs)
    tunes = {(_path(reading), reading.position): reading.melodies for reading in again}
    return [tunes.get((_path(reading), reading.position), _path(reading)) for reading in readings]


def _extract(
    extractors: Sequence[Any], job: tuple[Reading, Any]
) -> tuple[list[float], Unreadable | None, str]:
    """Run extractors as a DataSet would, but give missing values where it would give zeros.

    Returns the values, the failure if music21 cannot parse the piece, and a warning if needed.
    """
    reading, source = job
    ours = [extractor for extractor in extractors if issubclass(extractor, Extractor)]
    theirs = [extractor for extractor in extractors if extractor not in ours]
    instance = features.DataInstance(source, reading.id)
    vectors, failure = dict(zip(ours, vectors_of(ours, instance), strict=True)), None
    if theirs:
        try:
            instance = features.DataInstance(to_music21(reading))
            vectors |= zip(theirs, vectors_of(theirs, instance), strict=True)
        except Exception as error:  # music21's parsers raise errors of every kind.
            failure = unreadable(reading.id, error)
    values = [
        float(value)
        for extractor in extractors
        for value in vectors.get(extractor) or [math.nan] * extractor().dimensions
    ]
    failed = [extractor.id for extractor, vector in vectors.items() if vector is None]
    message = f"{reading.id}: {', '.join(failed)} failed, and gave missing values"
    return values, failure, message if failed else ""
