"""Finding the files that a path, folder, glob, URL or music21 corpus name stands for."""

import glob
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from music21 import common
from music21.metadata.bundles import MetadataEntry

from music21_pulse.errors import ReadError
from music21_pulse.output import PathLike
from music21_pulse.reading.files import FORMATS, File
from music21_pulse.reading.locations import is_url, shown_name
from music21_pulse.reading.spreadsheets import SPREADSHEETS

#: Folders hold other things too, so only suffixes that always mean a score count there.
#: music21 would take README.md for MuseData, and a harmonic analysis for a piece.
SCORE_SUFFIXES = (
    *(suffix for suffix in FORMATS if suffix not in SPREADSHEETS),
    *(".mei", ".capx", ".nwc", ".nwctxt", ".tntxt", ".tinynotation"),
)


def score_files(folder: PathLike) -> list[Path]:
    """List the score files in a folder and its subfolders, sorted, without hidden files."""
    path = os.path.expanduser(folder)
    if not os.path.isdir(path):
        raise ReadError(f"{shown_name(folder)}: no such folder")
    return [Path(found) for found in _files_under(path)]


def _files_under(folder: str, suffixes: tuple[str, ...] = SCORE_SUFFIXES) -> list[str]:
    found = _walk(folder, set())
    return [path for path, is_folder in found if not is_folder and path.lower().endswith(suffixes)]


def _walk(folder: str, above: set[str]) -> Iterator[tuple[str, bool]]:
    """Yield a folder and everything in it, each with whether it is a folder."""
    real = os.path.realpath(folder)
    if real in above:  # A link back to an enclosing folder.
        return
    try:
        found = sorted(os.scandir(folder or os.curdir), key=lambda entry: entry.name)
    except OSError as error:
        raise ReadError(f"{shown_name(folder)}: {error.strerror}") from None
    yield folder, True
    for entry in found:
        if entry.name.startswith((".", "__MACOSX", "~$")):
            continue
        path = entry.path if folder else entry.name
        # entry.is_dir() raises on a link that leads to itself.
        if os.path.isdir(path) if entry.is_symlink() else entry.is_dir():
            yield from _walk(path, above | {real})
        else:
            yield path, False


def files_named(source: PathLike) -> list[File]:
    """Return the files that a name stands for. What is on disk comes before music21's corpus."""
    name, shown = os.fspath(source), shown_name(source)
    if is_url(name):
        return [File(name, shown)]
    path = os.path.expanduser(name)
    if os.path.isdir(path):
        # Beside scores, a spreadsheet is an index or a result, and not more music.
        paths = _files_under(path) or _files_under(path, SPREADSHEETS)
        if not paths:
            raise ReadError(f"{shown}: the folder holds no score files")
    elif os.path.lexists(path):
        paths = [path]
    else:
        paths = _matching(path)
    files = [File(os.path.abspath(path), shown_name(path)) for path in paths] or _in_corpus(name)
    if not files:
        if glob.escape(name) != name:
            raise ReadError(f"{shown}: no score file matches")
        raise ReadError(f"{shown}: no such file, folder or work in music21's corpus")
    return files


def _matching(pattern: str) -> list[str]:
    paths: list[str] = []
    for match in sorted(_glob(pattern)):
        if "__MACOSX" in match:
            continue
        if os.path.isdir(match):
            paths += _files_under(match)
        elif match.lower().endswith(SCORE_SUFFIXES) or (
            Path(match).suffix == Path(pattern).suffix != ""
        ):
            paths.append(match)
    return list(dict.fromkeys(paths))


def _glob(pattern: str) -> list[str]:
    """Expand ``**`` by our own walk: the standard one goes round and round a loop of links."""
    steps = pattern.replace(os.sep, "/").split("/")
    if "**" not in steps:
        return glob.glob(pattern)
    at = steps.index("**")
    head, tail = "".join(f"{step}/" for step in steps[:at]), "/".join(steps[at + 1 :]) or "*"
    return [
        match
        for root in (glob.glob(head) if head else [""])
        for folder, is_folder in _walk(root, set())
        if is_folder
        for match in _glob(os.path.join(glob.escape(folder), tail))
    ]


@cache
def _corpus() -> list[File]:
    return [_corpus_file(path) for path in _files_under(_corpus_root())]


@cache
def _corpus_root() -> str:
    return f"{common.getCorpusFilePath()}{os.sep}"


def _corpus_file(path: str) -> File:
    return File(path, shown_name(path.removeprefix(_corpus_root()).replace(os.sep, "/")))


def _in_corpus(name: str) -> list[File]:
    """Match whole names only: music21 matches any part of a path, so a typo finds some work."""
    wanted = "/" + name.replace(os.sep, "/").lower().rstrip("/")
    names = [(f"/{file.name.lower()}", file) for file in _corpus()]
    if collection := [file for path, file in names if f"{wanted}/" in path and wanted != "/"]:
        return collection
    stem, suffix = os.path.splitext(wanted)
    if suffix in SCORE_SUFFIXES:
        # This looks like a file of the user's, so nothing but a work's whole path will do.
        spellings = (wanted, f"{stem}.mxl") if suffix in (".xml", ".musicxml") else (wanted,)
        works = [file for path, file in names if path in spellings]
    else:
        works = [file for path, file in names if path.rpartition(".")[0].endswith(wanted)]
    if len({file.name.rpartition(".")[0] for file in works}) > 1:
        choices = ", ".join(file.name for file in works[:3])
        raise ReadError(f"{name}: several works in music21's corpus have this name: {choices}")
    return works[:1]


def file_named(source: PathLike) -> File:
    """Return the one file that a name stands for, as each piece of a DataSet must."""
    files = files_named(source)
    if len(files) > 1:
        raise ReadError(f"{shown_name(source)}: it stands for {len(files):,} files, not one piece")
    return files[0]


def file_found(entry: MetadataEntry) -> File:
    """Return the file, and the tune in it, of a result of ``corpus.search``."""
    path = os.path.join(_corpus_root(), entry)  # A local corpus has absolute paths.
    number = None if entry.number is None else str(entry.number)
    return _corpus_file(path)._replace(number=number)
