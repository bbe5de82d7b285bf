"""Studies as people hold them: a table that lists the scores, or a folder for each class."""

import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from unicodedata import normalize

from music21_pulse.classification.pieces import Piece
from music21_pulse.classification.works import completed_works, with_labels, with_works
from music21_pulse.errors import PulseWarning, ReadError, SettingError
from music21_pulse.output import MUSIC_SUFFIXES, PathLike
from music21_pulse.reading import Parts, Reading, Unreadable, read_each, score_files, shown_name
from music21_pulse.reading.files import File
from music21_pulse.reading.paths import files_named
from music21_pulse.reading.spreadsheets import SPREADSHEETS, column_key, read_spreadsheet
from music21_pulse.tables.text import as_text, distinct

FILE_COLUMNS = ("file", "filename", "file_name", "files", "path", "file_path", "score", "id")
LABEL_COLUMNS = ("class", "label")
#: What spreadsheets, R and people write for a value that is not known.
UNKNOWN = ("", "?", "-", "NA", "N/A", "n/a", "#N/A", "nan", "NaN")


class StudyRow(NamedTuple):
    """A piece, how its reading went, and the other cells in its row of an index."""

    piece: Piece
    reading: Reading
    others: dict[str, str]


def piece_of(reading: Reading, label: str) -> Piece:
    """Return what was read as a piece of a class."""
    file = (reading.origin, reading.position) if isinstance(reading.origin, File) else None
    return Piece(reading.id or "piece_1", reading.melodies, label, file=file)


def is_index(source: Any) -> bool:
    """Tell a table of files from any other source, such as a table of notes."""
    if hasattr(source, "columns"):
        return "pitch" not in map(column_key, source.columns)
    if not isinstance(source, str | os.PathLike):
        return False
    name = os.fspath(source).lower()
    if not name.endswith((*SPREADSHEETS, ".xls")) or not os.path.isfile(os.path.expanduser(source)):
        return False
    return "pitch" not in read_spreadsheet(source, [], ["pitch", *FILE_COLUMNS])


def is_study(source: Any) -> bool:
    """Tell whether a source is an index table or a folder."""
    is_path = isinstance(source, str | os.PathLike)
    return (is_path and os.path.isdir(os.path.expanduser(source))) or is_index(source)


def read_study(
    source: Any,
    labels: Iterable[Any] | str | None,
    works: Iterable[Any] | str | bool | None,
    parts: Parts,
    n_jobs: int | None,
    *,
    learning: bool,
) -> list[StudyRow]:
    """Read an index table, or a folder whose subfolders name the classes.

    ``labels`` and ``works`` name columns of an index, or have an entry for each piece. Works that
    nothing gives are taken from the scores and their folders, unless ``works`` is False. A study
    that is read for ``learning`` is expected to have classes.
    """
    needs_classes = learning and labels is None
    if is_index(source):
        label, work = (given if isinstance(given, str) else None for given in (labels, works))
        index = Index(source, label, work)
        if needs_classes and index.label_column is None:
            raise SettingError(f"{index.name}: say which column has the labels; {index.listing}")
        rows = index.read(parts, n_jobs)
        if works is False:
            works = [""] * len(rows)
        elif index.work_column and (works is None or work):
            works = completed_works([row.piece for row in rows]) if learning else False
        labels = None if label else labels
    else:
        rows = _read_class_folders(source, parts, n_jobs)
        if needs_classes:
            _warn_of_missing_classes(source, {row.piece.label for row in rows})
    pieces = with_works(with_labels([row.piece for row in rows], labels), works)
    return [row._replace(piece=piece) for row, piece in zip(rows, pieces, strict=True)]


def _read_class_folders(folder: PathLike, parts: Parts, n_jobs: int | None) -> list[StudyRow]:
    """Read a folder's tunes, each labelled by the subfolder that holds it, if any does."""
    root = os.path.abspath(os.path.expanduser(folder))
    if not os.path.isdir(root):
        raise ReadError(f"{shown_name(folder)}: no such folder, nor a table that lists files")
    rows = []
    for reading in read_each(folder, parts=parts, n_jobs=n_jobs):
        assert isinstance(reading.origin, File)
        first, *rest = PurePath(reading.origin.location).relative_to(root).parts
        label = shown_name(first) if rest else ""
        rows.append(StudyRow(piece_of(reading, label), reading, {}))
    return rows


def _warn_of_missing_classes(folder: PathLike, labels: set[str]) -> None:
    if not any(labels):
        _warn(f"{shown_name(folder)}: there are no classes, as no subfolder holds scores")
        return
    for path in sorted(Path(os.path.expanduser(folder)).iterdir()):
        name = shown_name(path.name)
        if path.is_dir() and name not in labels and not name.startswith((".", "__")):
            _warn(f"{shown_name(path)}: this folder holds no scores, so there is no class {name!r}")


def _warn(message: str) -> None:
    warnings.warn(message, PulseWarning, stacklevel=5)


class Index:
    """A table with a row for each score: a CSV or Excel file, or a DataFrame.

    Parameters
    ----------
    label, work
        The columns of classes and of works, in any letter case. By default they are those named
        ``class`` or ``label``, and ``work``, if the table has them.
    """

    def __init__(self, source: Any, label: str | None = None, work: str | None = None) -> None:
        self.folder: str | None
        named = [name for name in (label, work) if name is not None]
        if hasattr(source, "columns"):
            self.name, self.folder = "the table", None
            self.row_names, self.columns = _cells_of_frame(source)
        else:
            self.name = shown_name(source)
            self.folder = os.path.dirname(os.path.expanduser(source))
            table = read_spreadsheet(source, named, [*FILE_COLUMNS, *LABEL_COLUMNS, "work"])
            self.row_names, self.columns = _cells_of_frame(table)
        if not self.row_names:
            raise ReadError(f"{self.name}: it has no rows")
        for name in named:
            if self._column([name]) is None:
                raise SettingError(f"{self.name}: it has no column named {name!r}; {self.listing}")
        self.label_column = self._column(LABEL_COLUMNS if label is None else [label])
        self.work_column = self._column(["work" if work is None else work])
        self.file_column = self._file_column()

    @property
    def listing(self) -> str:
        """The end of a message about a column."""
        return f"its columns are {', '.join(self.columns)[:200]}"

    def _column(self, names: Iterable[str]) -> str | None:
        """Return the first of these columns that the table has, as the table spells it."""
        spellings = {column_key(name): name for name in reversed(self.columns)}
        return next((spellings[key] for key in map(column_key, names) if key in spellings), None)

    def _file_column(self) -> str:
        """Return the column with the most names of scores, or else one that is named like it."""
        counts = {
            name: sum(cell.lower().endswith(MUSIC_SUFFIXES) for cell in cells)
            for name, cells in self.columns.items()
        }
        likeliest = max(counts, key=counts.__getitem__)
        named = self._column(FILE_COLUMNS[:-1])
        found = named or (likeliest if counts[likeliest] else self._column(FILE_COLUMNS[-1:]))
        if named and not counts[named] and counts[likeliest] > len(self.row_names) / 2:
            found = likeliest
        if found is None and len(self.columns) > 1:
            raise ReadError(
                f"{self.name}: it has no column of files; name one 'file'; {self.listing}"
            )
        return found or likeliest

    def read(self, parts: Parts, n_jobs: int | None) -> list[StudyRow]:
        """Read the scores. Each tune of a row's file is a piece, named as the row names it."""
        cells = self.columns[self.file_column]
        found = [self._locate(cell) for cell in cells]
        paths = list(dict.fromkeys(file.location for files, _, _ in found for file in files))
        by_path = defaultdict(list)
        for reading in read_each(paths, parts=parts, n_jobs=n_jobs):
            assert isinstance(reading.origin, File)
            by_path[reading.origin.location].append(reading)
        labels, works = self.names_in(self.label_column), self.names_in(self.work_column)
        used = [self.file_column, self.label_column]
        used += [self.work_column] if column_key(self.work_column) == "work" else []
        rows = []
        for row, (cell, (files, tune, problem)) in enumerate(zip(cells, found, strict=True)):
            readings = [reading for file in files for reading in by_path[file.location]]
            readings = [reading for reading in readings if reading.id.endswith(tune)]
            if not readings:
                cause = problem or f"the file has no tune {tune}"
                place = f"{self.name}, row {self.row_names[row]}"
                failure = Unreadable(cell or place, f"{cause} ({place})" if cell else cause)
                readings = [Reading(failure.id, [], failure, failure, 0)]
            others = {name: self.columns[name][row] for name in self.columns if name not in used}
            for reading in readings:
                name = _piece_name(cell, reading, len(readings), len(files))
                piece = piece_of(reading, labels[row])._replace(id=name, work=works[row])
                rows.append(StudyRow(piece, reading, others))
        ids = distinct(row.piece.id for row in rows)
        return [
            row._replace(piece=row.piece._replace(id=name))
            for row, name in zip(rows, ids, strict=True)
        ]

    def _locate(self, cell: str) -> tuple[list[File], str, str]:
        """Return the files that a cell names, any ``#3`` that picks a tune, and any problem."""
        if not cell:
            return [], "", "it names no file"
        stem, mark, number = cell.rpartition("#")
        name, tune = (stem, mark + number) if stem and number.isdecimal() else (cell, "")
        path = os.path.expanduser(name.replace("\\", "/"))
        beside = os.path.join(self.folder or "", path)
        # macOS and the rest spell accented names differently.
        spellings = (beside, normalize("NFC", beside), normalize("NFD", beside))
        choices = list(islice(filter(os.path.exists, spellings), 1))
        choices = choices or self._scores_by_ending.get(_loosely(PurePath(path).as_posix()), [path])
        if len(choices) > 1:
            return [], "", f"it could be {' or '.join(map(shown_name, choices[:3]))}"
        try:
            return files_named(choices[0]), tune, ""
        except ReadError as error:
            return [], "", str(error).removeprefix(f"{shown_name(choices[0])}: ")

    @cached_property
    def _scores_by_ending(self) -> dict[str, list[str]]:
        """The scores under the table's folder, by the ways in which a row may shorten a path."""
        found = defaultdict(list)
        root = self.folder or os.curdir
        for path in score_files(root) if self.folder is not None else ():
            steps = _loosely(path.relative_to(root).as_posix()).split("/")
            for ending in ("/".join(steps[first:]) for first in range(len(steps))):
                found[ending].append(str(path))
                found[os.path.splitext(ending)[0]].append(str(path))
        return found

    def names_in(self, column: str | None) -> list[str]:
        """Return a column of classes or works, with one spelling for each.

        Very short names keep their case, which tells C major from C minor and M from m.
        """
        if column is None:
            return [""] * len(self.row_names)
        names = ["" if cell in UNKNOWN else " ".join(cell.split()) for cell in self.columns[column]]
        usual: dict[str, str] = {}
        spelling = {
            name: usual.setdefault(_loosely(name), name) if len(name) > 3 else name
            for name, _ in Counter(names).most_common()
        }
        if changed := [f"{old!r} as {new!r}" for old, new in spelling.items() if old != new]:
            _warn(f"{self.name}: in column {column}, reading {', '.join(changed[:3])}")
        return [spelling[name] for name in names]


def _loosely(name: str) -> str:
    return normalize("NFKC", name).casefold().rstrip(".")


def _piece_name(cell: str, reading: Reading, pieces: int, files: int) -> str:
    if not cell or files > 1:
        return reading.id
    return cell if pieces == 1 else f"{cell}#{reading.id.rpartition('#')[2]}"


def _cells_of_frame(frame: Any) -> tuple[list[str], dict[str, list[str]]]:
    """Return the names of a DataFrame's rows, and its columns as text. A named index is one."""
    rows = list(map(str, frame.index))
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = distinct(str(name).strip() for name in frame.columns)
    cells = ([_cell_text(cell) for cell in column] for _, column in frame.items())
    return rows, dict(zip(names, cells, strict=True))


def _cell_text(cell: Any) -> str:
    # pandas turns a column of whole numbers into floats if any is missing.
    return as_text(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
