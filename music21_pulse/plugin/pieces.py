"""From what a trainer is given to pieces with class values."""

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from music21 import features, stream

from music21_pulse.classification.index import is_study, piece_of, read_study
from music21_pulse.classification.pieces import Piece
from music21_pulse.classification.works import with_labels, with_works
from music21_pulse.errors import ReadWarning
from music21_pulse.plugin.instances import (
    as_instance,
    instance_id,
    named_file,
    read_instances,
    resolve_callables,
    with_parts,
)
from music21_pulse.reading import Parts, Reading, read_each
from music21_pulse.reading.paths import file_named
from music21_pulse.tables.text import as_text


def pieces_in(
    source: Any,
    labels: Iterable[Any] | str | None,
    parts: Parts,
    n_jobs: int | None,
    works: Iterable[Any] | str | bool | None = False,
) -> list[Piece]:
    """Read a source, warning of each piece that cannot be read.

    Each entry of a DataSet or a list is one piece, even if it holds several tunes. In any other
    source each tune is a piece: in an index table, a folder of class folders, or the values of a
    dict from class to source. A list of ``Piece`` is taken as it is.

    ``labels`` and ``works`` have an entry for each piece, or name columns of an index. With
    ``works=None`` the works are looked for, and with ``works=False`` they are not.
    """
    if is_study(source):
        rows = read_study(source, labels, works, parts, n_jobs, learning=works is not False)
        for row in rows:
            _warn_if_failed(row.reading)
        return [row.piece for row in rows]
    if _is_list(source):
        source = list(source)
    ready = isinstance(source, list) and all(isinstance(item, Piece) for item in source)
    pieces = with_labels(source if ready else _read(source, parts, n_jobs), labels)
    return pieces if ready and works is None else with_works(pieces, works)


def _is_list(source: Any) -> bool:
    single = str | os.PathLike | stream.Stream | Mapping
    is_table = hasattr(source, "columns")
    return isinstance(source, Iterable) and not isinstance(source, single) and not is_table


def _read(source: Any, parts: Parts, n_jobs: int | None) -> list[Piece]:
    if isinstance(source, Mapping):
        return [
            _from_reading(reading, label, parts)
            for label, item in source.items()
            for reading in read_each(item, parts=parts, n_jobs=n_jobs)
        ]
    if isinstance(source, features.DataSet):
        return _from_instances(source.dataInstances, parts, n_jobs)
    if isinstance(source, list):
        entries = _from_instances([as_instance(item) for item in source], parts, n_jobs)
        return list(map(_named_as_read, entries))
    return [
        _from_reading(reading, "", parts)
        for reading in read_each(source, parts=parts, n_jobs=n_jobs)
    ]


def _named_as_read(piece: Piece) -> Piece:
    """Give a piece of one melody the id that it has in per-note tables."""
    return (
        piece._replace(id=piece.melodies[0].id or piece.id) if len(piece.melodies) == 1 else piece
    )


def _warn_if_failed(reading: Reading) -> None:
    if reading.failure:
        warnings.warn(str(reading.failure), ReadWarning, stacklevel=4)


def _from_reading(reading: Reading, label: Any, parts: Parts) -> Piece:
    _warn_if_failed(reading)
    return piece_of(reading._replace(melodies=with_parts(reading.melodies, parts)), as_text(label))


def _from_instances(
    instances: list[features.DataInstance], parts: Parts, n_jobs: int | None
) -> list[Piece]:
    pieces: list[Piece] = []
    for instance, found in zip(instances, read_instances(instances, parts, n_jobs), strict=True):
        if not isinstance(found, list):
            warnings.warn(str(found), ReadWarning, stacklevel=4)
            found = []
        resolve_callables(instance)
        name = as_text(instance_id(instance)) or f"piece_{len(pieces) + 1}"
        piece = Piece(name, found, as_text(instance.getClassValue()))
        path, scores = named_file(instance), {id(melody.texture or melody) for melody in found}
        if path is not None and len(scores) == 1:
            piece = piece._replace(file=(file_named(path), 0))
        pieces.append(piece)
    return pieces
