"""``read`` and its relatives: from any kind of source to melodies with distinct ids."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from music21 import features, stream
from music21.metadata.bundles import MetadataBundle, MetadataEntry

from music21_pulse.errors import ReadError, ReadWarning
from music21_pulse.melody import Melody
from music21_pulse.output import PathLike
from music21_pulse.parallel import run_jobs
from music21_pulse.reading.files import File, read_file
from music21_pulse.reading.formats import notelists, streams
from music21_pulse.reading.locations import shown_name
from music21_pulse.reading.microtones import warn_of_microtones
from music21_pulse.reading.parts import Parts, check_parts
from music21_pulse.reading.paths import file_found, file_named, files_named
from music21_pulse.reading.pieces import Outcome, Unreadable, read_piece, renamed, unreadable

type Source = (
    PathLike
    | Melody
    | Unreadable
    | stream.Stream
    | features.DataSet
    | features.DataInstance
    | MetadataBundle
    | Iterable[Source]
)
type Item = Melody | Unreadable | File | streams.Named


def read(source: Source, *, parts: Parts = "melody", n_jobs: int | None = None) -> list[Melody]:
    """Read the melodies in a source.

    Parameters
    ----------
    source
        A file, folder, glob, URL, name in music21's corpus, Stream, Opus, Melody, DataSet,
        DataFrame of notes, result of ``corpus.search``, or a list of these.
    parts
        ``"melody"`` for each piece's sung or named tune, or else its top line. ``"top"`` for the
        sounding top line in any case. ``"all"`` for one melody per part, or only for the parts
        given by name, by number from 1 at the top, or in a list of these.
    n_jobs
        The number of processes that share the files; -1 uses every core.

    A piece that cannot be read is left out with a ``ReadWarning``. A path that does not exist,
    or a source with no readable piece, raises ``ReadError``.

    >>> read("bach/bwv66.6")
    [<Melody 'bach/bwv66.6.mxl', 36 notes: C#5 B4 A4 B4 C#5 E5 ...>]
    """
    return readable(read_pieces(source, parts=parts, n_jobs=n_jobs))


def readable(entries: Sequence[Any]) -> list[Any]:
    """Warn of each unreadable piece and return the others, or raise if there is no other."""
    failures = [entry for entry in entries if isinstance(entry, Unreadable)]
    if not entries:
        raise ReadError("the source is empty: it holds no pieces")
    if len(failures) == len(entries):
        others = f" (and {len(failures) - 1} more unreadable)" if len(failures) > 1 else ""
        raise ReadError(f"{failures[0]}{others}")
    for failure in failures:
        warnings.warn(str(failure), ReadWarning, stacklevel=3)
    return [entry for entry in entries if not isinstance(entry, Unreadable)]


def read_pieces(
    source: Source, *, parts: Parts = "melody", n_jobs: int | None = None
) -> list[Melody | Unreadable]:
    """Do as ``read``, but keep an ``Unreadable`` in place of each bad piece, and not warn."""
    pieces = [
        piece for *_, outcome in _outcomes(source, parts, n_jobs) for piece in outcome.results
    ]
    return list(map(renamed, pieces, _distinct([piece.id for piece in pieces]), strict=True))


class Reading(NamedTuple):
    """One piece or tune: its melodies, or why it has none.

    ``origin`` is the file or Stream that holds it, and ``position`` its place there.
    """

    id: str
    melodies: list[Melody]
    failure: Unreadable | None
    origin: Item
    position: int


def read_each(
    source: Source, *, parts: Parts = "melody", n_jobs: int | None = None
) -> list[Reading]:
    """Do as ``read_pieces``, but keep the parts of each piece together."""
    found = _outcomes(source, parts, n_jobs)
    readings = []
    names = _distinct([outcome.name for *_, outcome in found])
    for name, (item, index, (given, results)) in zip(names, found, strict=True):
        pieces = [renamed(piece, name + piece.id.removeprefix(given)) for piece in results]
        melodies = [piece for piece in pieces if isinstance(piece, Melody) and len(piece)]
        failure = pieces[0] if isinstance(pieces[0], Unreadable) else None
        if not melodies and not failure:
            failure = Unreadable(name, "it has no notes")
        readings.append(Reading(name, melodies, failure, item, index))
    return readings


def _outcomes(source: Source, parts: Parts, n_jobs: int | None) -> list[tuple[Item, int, Outcome]]:
    """Read every piece, and say which item it came from and its place there."""
    parts = check_parts(parts)
    items = list(expand(source))
    # Large files go first, so that no worker is left with one at the end.
    files = sorted({item for item in items if isinstance(item, File)}, key=File.size, reverse=True)
    job = partial(read_file, parts=parts)
    outcomes = run_jobs(job, files, n_jobs=n_jobs, description="Reading")
    results = dict(zip(files, outcomes, strict=True))
    found: list[tuple[Item, int, Outcome]] = []
    for item in items:
        if isinstance(item, (Melody, Unreadable)):
            found.append((item, 0, Outcome(item.id, [item])))
        elif isinstance(item, File):
            found += [(item, index, outcome) for index, outcome in enumerate(results[item])]
        else:
            parse = partial(streams.score_of, item.music)
            found.append((item, 0, read_piece(parse, item.name, parts)))
    fresh = [outcome for item, _, outcome in found if not isinstance(item, Melody)]
    warn_of_microtones([m for _, results in fresh for m in results if isinstance(m, Melody)])
    return found


def read_instance(data_instance: features.DataInstance, *, parts: Parts = "melody") -> list[Melody]:
    """Read one piece of a DataSet: from its file if it has one, and otherwise its Stream.

    The file comes first because music21 misreads many files, and ``read`` must agree with this.
    """
    melodies = read(data_instance, parts=parts, n_jobs=1)
    if not any(melodies):
        raise ReadError(f"{melodies[0].label}: it has no notes")
    return list(filter(None, melodies))


def expand(source: Any) -> Iterator[Item]:
    """Yield the melodies, files and Streams that a source consists of."""
    if isinstance(source, (Melody, Unreadable)):
        yield source
    elif isinstance(source, MetadataEntry):
        yield file_found(source)
    elif isinstance(source, str | os.PathLike):
        yield from files_named(source)
    elif isinstance(source, stream.Stream):
        yield from streams.pieces_of(source)
    elif isinstance(source, features.DataInstance):
        yield from _expand_instance(source)
    elif isinstance(source, features.DataSet):
        yield from expand(source.dataInstances)
    elif isinstance(source, MetadataBundle):
        yield from expand(source[:])
    elif isinstance(source, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        yield from _expand_table(source)
    elif isinstance(source, Iterable) and not isinstance(source, bytes | dict):
        for item in source:
            yield from expand(item)
    else:
        raise ReadError(
            f"cannot read {source!r:.60}: give a path, a corpus name, a Stream, a DataSet, "
            "a DataFrame of notes, a Melody such as Melody([60, 62, 64]), or a list of these"
        )


def _expand_table(table: Any) -> Iterator[Item]:
    try:
        entries = notelists.table_entries(table)
    except ReadError as error:
        raise ReadError(str(unreadable("the DataFrame", error))) from None
    outcomes = [
        read_piece(parse, number if len(entries) > 1 else "table", "melody")
        for number, parse in entries
    ]
    pieces = [piece for outcome in outcomes for piece in outcome.results]
    warn_of_microtones([piece for piece in pieces if isinstance(piece, Melody)])
    yield from pieces


def _expand_instance(
    instance: features.DataInstance,
) -> Iterator[Item]:
    given = instance._id  # getId() fails on an id that is a number.
    name = "" if given is None or callable(given) else str(given)
    path = instance.streamPath
    if path is None and instance.stream is not None:
        yield from streams.pieces_of(instance.stream, name)
    elif isinstance(path, str | os.PathLike) and not isinstance(path, MetadataEntry):
        name = "" if name == str(path) else name
        try:
            file = file_named(path)
        except ReadError as error:  # One missing file must not cost a DataSet its other pieces.
            shown = shown_name(path)
            yield Unreadable(name or shown, str(error).removeprefix("" if name else f"{shown}: "))
        else:
            yield file._replace(name=name or file.name)
    else:
        yield from expand(path)


def _distinct(ids: list[str]) -> list[str]:
    """Name nameless melodies by position, and mark repeats of an id with ``~2``, ``~3``, ..."""
    taken = set(ids)
    if len(ids) == 1 or (len(taken) == len(ids) and "" not in taken):
        return ids
    uses: dict[str, int] = {}
    names = []
    for position, given in enumerate(ids, 1):
        name = base = given or f"melody{position}"
        uses[base] = uses.get(base, 0) + 1
        if uses[base] > 1 or (name in taken and not given):
            while (name := f"{base}~{uses[base]}") in taken:
                uses[base] += 1
        taken.add(name)
        names.append(name)
    return names
