"""Finding the files that a path, folder, glob, URL or music21 corpus name stands for."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from music21 import common, corpus

from music21_pulse.errors import ReadError
from music21_pulse.output import PathLike
from music21_pulse.reading.files import FORMATS, File, is_url

#: Folders hold other things too, so only suffixes that always mean a score count there.
#: music21 would take README.md for MuseData, and a harmonic analysis for a piece.
SCORE_SUFFIXES = (*FORMATS, ".mei", ".capx", ".nwc", ".nwctxt", ".tntxt", ".tinynotation")


def score_files(folder: PathLike) -> list[Path]:
    """List the score files in a folder and its subfolders, sorted, without hidden files."""
    if not os.path.isdir(folder):
        raise ReadError(f"{folder}: no such folder")
    return [Path(path) for path in _walk(os.fspath(folder), set())]


def _walk(folder: str, above: set[str]) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in above:  # A link back to an enclosing folder.
        return
    try:
        found = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise ReadError(f"{folder}: {error.strerror}") from error
    for entry in found:
        if entry.name.startswith((".", "__MACOSX")):
            continue
        if entry.is_dir():
            yield from _walk(entry.path, above | {real})
        elif _is_score(entry.name):
            yield entry.path


def _is_score(path: str) -> bool:
    return path.lower().endswith(SCORE_SUFFIXES)


def files_named(source: PathLike) -> list[File]:
    """Return the files that a name stands for. What is on disk comes before music21's corpus."""
    name = os.fspath(source)
    if is_url(name):
        return [File(name, name)]
    path = os.path.expanduser(name)
    if os.path.isdir(path):
        paths = list(_walk(path, set()))
        if not paths:
            raise ReadError(f"{name}: the folder holds no score files")
    elif os.path.exists(path):
        paths = [path]
    else:
        paths = _matching(path)
    files = [File(os.path.abspath(path), path) for path in paths] or _in_corpus(name)
    if not files:
        if glob.escape(name) != name:
            raise ReadError(f"{name}: no score file matches")
        raise ReadError(f"{name}: no such file, folder or work in music21's corpus")
    return files


def _matching(pattern: str) -> list[str]:
    paths: list[str] = []
    for match in sorted(glob.glob(pattern, recursive=True)):
        if "__MACOSX" in match:
            continue
        if os.path.isdir(match):
            paths += _walk(match, set())
        elif _is_score(match) or Path(match).suffix == Path(pattern).suffix != "":
            paths.append(match)
    return list(dict.fromkeys(paths))


@cache
def _corpus() -> list[File]:
    return [_corpus_file(path) for path in _walk(_corpus_root(), set())]


@cache
def _corpus_root() -> str:
    return f"{common.getCorpusFilePath()}{os.sep}"


def _corpus_file(path: str) -> File:
    return File(path, path.removeprefix(_corpus_root()).replace(os.sep, "/"))


def _in_corpus(name: str) -> list[File]:
    """Match whole names only: music21 matches any part of a path, so a typo finds some work."""
    wanted = "/" + name.replace(os.sep, "/").lower().rstrip("/")
    names = [(f"/{file.name.lower()}", file) for file in _corpus()]
    if collection := [file for path, file in names if f"{wanted}/" in path and wanted != "/"]:
        return collection
    stem, suffix = os.path.splitext(wanted)
    endings = (wanted, f"{stem}.mxl") if suffix in (".xml", ".musicxml") else (wanted,)
    works = [
        file
        for path, file in names
        if path.endswith(endings) or path.rpartition(".")[0].endswith(wanted)
    ]
    if len({file.name.rpartition(".")[0] for file in works}) > 1:
        choices = ", ".join(file.name for file in works[:3])
        raise ReadError(f"{name}: several works in music21's corpus have this name: {choices}")
    return works[:1]


def file_parsed_by_music21(source: PathLike) -> File:
    """Return the one file that music21's own extractors see when a DataSet holds this name."""
    name = os.fspath(source)
    if is_url(name):
        return File(name, name)
    if not os.path.exists(name):
        with suppress(corpus.CorpusException):
            works = corpus.getWork(name)
            work = works[0] if isinstance(works, list) else works
            # A missing a.abc must not become the first work whose name ends so.
            if f"/{Path(name).stem.lower()}" in work.as_posix().lower():
                return _corpus_file(str(work))
    return File(os.path.abspath(name), name)
