"""``write``: a DataSet or any other table to a file, without music21's placeholder zeros."""

import math
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from music21 import features

from music21_pulse.errors import ReadError, ReadWarning, WriteError
from music21_pulse.output import PathLike, check_output
from music21_pulse.parallel import run_jobs
from music21_pulse.plugin.extractors import Extractor
from music21_pulse.plugin.instances import instance_id, named_file
from music21_pulse.reading.paths import file_named
from music21_pulse.tables.formats import table_format, write_table
from music21_pulse.tables.table import OutputTable, cells_of, text_cells, to_table
from music21_pulse.tables.text import as_text, distinct
from music21_pulse.tables.time_series import TimeSeries

#: An extractor's values, or None if it failed.
Vector = list[Any] | None


def write(
    table: Any,
    path: PathLike,
    *,
    class_column: str | None = None,
    classes: Iterable[Any] | None = None,
    metadata: Iterable[str] = (),
) -> None:
    """Write a table, whole or not at all, in the format that the path's suffix names.

    Parameters
    ----------
    table
        A music21 DataSet (which is processed first if need be), a DataFrame, or a dict of columns.
        The result of ``time_series`` can be written too, as ``.npz`` or ``.mat``.
    path
        Ends in ``.csv``, ``.tab`` (Orange), ``.arff`` (Weka) or ``.mat`` (MATLAB).
    class_column
        The column that learners should predict. A DataSet knows its own.
    classes
        Class values to declare besides those in the table, so that two files agree.
    metadata
        Columns that Weka and Orange must not learn from, such as each piece's work. CSV cannot
        mark them, so they go in a second file, ``NAME.pulse-metadata.csv``.
    """
    if isinstance(table, TimeSeries):
        return table.save(path)
    table_format(path)
    is_dataset = isinstance(table, features.DataSet)
    check_output(path, filter(None, map(named_file, table.dataInstances if is_dataset else ())))
    data = _table_of(table) if is_dataset else table
    write_table(to_table(data, class_column, classes, metadata), path)


def vectors_of(extractors: Sequence[Any], instance: features.DataInstance) -> list[Vector]:
    """Run extractor classes on a piece as a DataSet would, but without hiding their failures."""
    vectors: list[Vector] = []
    for extractor in extractors:
        try:
            vectors.append(list(extractor(instance).extract().vector))
        except Exception:  # music21's extractors raise errors of every kind.
            vectors.append(None)
    return vectors


def _table_of(dataset: features.DataSet) -> OutputTable:
    extractors = dataset._instantiatedFeatureExtractors
    instances = dataset.dataInstances
    if [len(row) for row in dataset.features] != [len(extractors)] * len(instances):
        dataset.process()
    ids = distinct(
        as_text(instance_id(instance)) or f"piece_{number}"
        for number, instance in enumerate(instances, 1)
    )
    labels = [extractor.getAttributeLabels() for extractor in extractors]
    rows = [
        _joined(name, vectors, extractors, labels)
        for name, vectors in zip(ids, _true_vectors(dataset, ids), strict=True)
    ]
    class_label = (dataset.getClassLabel() or "class").replace(" ", "_")
    flat = [label for group in labels for label in group]
    id_column, class_column, *names = distinct(["Identifier", class_label, *flat])
    columns = {id_column: text_cells(ids)}
    columns |= {name: cells_of(name, [row[i] for row in rows]) for i, name in enumerate(names)}
    values = columns[class_column] = text_cells(item.getClassValue() for item in instances)
    classes = set(values) - {""}
    # A trainer's extractors know its classes, so a test set lists those that it happens to lack.
    trained = {name for e in extractors if isinstance(e, Extractor) for name in e.maker.classes}
    # An empty row that kept its class would count against a learner's accuracy.
    values[[bool(row) and not any(map(as_text, row)) for row in rows]] = ""
    listed = trained if classes <= trained else classes
    return OutputTable(columns, id_column, class_column, sorted(listed))


def _joined(
    name: str, vectors: list[Vector], extractors: Sequence[Any], labels: Sequence[Sequence[str]]
) -> list[Any]:
    row: list[Any] = []
    for vector, extractor, group in zip(vectors, extractors, labels, strict=True):
        if vector is not None and len(vector) != len(group):
            raise WriteError(
                f"{name}: {extractor.name} gave {len(vector)} values for {len(group)} columns"
            )
        row += [math.nan] * len(group) if vector is None else vector
    return row


def _true_vectors(dataset: features.DataSet, ids: list[str]) -> list[list[Vector]]:
    """Return each piece's vectors, having checked those that may stand for a failure.

    Where one of music21's own extractors fails, a DataSet gives whole-number zeros. Running the
    extractor again tells those from real ones.
    """
    extractors = dataset._instantiatedFeatureExtractors
    theirs = [k for k, extractor in enumerate(extractors) if not isinstance(extractor, Extractor)]
    rows: list[list[Vector]] = [[list(item.vector) for item in row] for row in dataset.features]
    doubts = []
    for name, instance, row in zip(ids, dataset.dataInstances, rows, strict=True):
        try:
            piece = _piece_to_run(instance) if theirs else instance
        except ReadError as error:  # music21 takes a missing file's name for a work in its corpus.
            _mark_failed(row, theirs, f"{error}, so music21's values are missing")
            continue
        if blank := [k for k in theirs if all(type(v) is int and not v for v in row[k] or ())]:
            doubts.append((name, row, blank, ([type(extractors[k]) for k in blank], piece)))
    jobs = [job for *_, job in doubts]
    n_jobs = -1 if dataset.runParallel and all(piece.stream is None for _, piece in jobs) else 1
    results = run_jobs(_run_again, jobs, n_jobs=n_jobs, description="Checking zeros")
    for (name, row, blank, _), (vectors, cause) in zip(doubts, results, strict=True):
        for position, vector in zip(blank, vectors, strict=True):
            row[position] = vector
        if failed := [k for k in blank if row[k] is None]:
            cause = cause or f"{', '.join(extractors[k].id for k in failed)} failed"
            _mark_failed(row, failed, f"{name}: {cause}, so those values are missing")
    return rows


def _piece_to_run(instance: features.DataInstance) -> features.DataInstance:
    """Return the piece as music21 has parsed it, or else under the path that ``read`` gives it."""
    name = named_file(instance)
    location = instance.streamPath if name is None else file_named(name).location
    return features.DataInstance(location) if instance.stream is None else instance


def _run_again(job: tuple[list[Any], features.DataInstance]) -> tuple[list[Vector], str]:
    """Return the extractors' vectors, and the cause if the piece cannot be parsed."""
    extractors, instance = job
    if instance.stream is None:
        instance = features.DataInstance(instance.streamPath)  # The Stream must not outlive this.
    try:
        instance.parseStream()
    except Exception as error:  # music21's parsers raise errors of every kind.
        return [None] * len(extractors), f"music21 cannot parse this piece ({error})"
    return vectors_of(extractors, instance), ""


def _mark_failed(row: list[Vector], positions: list[int], message: str) -> None:
    for position in positions:
        row[position] = None
    warnings.warn(message, ReadWarning, stacklevel=5)
