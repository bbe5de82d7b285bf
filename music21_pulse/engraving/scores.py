"""The way back to music21: a piece as a Stream, for annotation and for stock extractors."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
from music21 import converter, stream

from music21_pulse.engraving.to_stream import grid_for, to_stream
from music21_pulse.errors import ReadError
from music21_pulse.melody import Melody
from music21_pulse.reading import Reading, Unreadable
from music21_pulse.reading.files import MUSICXML, NOTE_LISTS, File, content, decoded, entries_in
from music21_pulse.reading.formats import abc_text, musicxml, streams
from music21_pulse.reading.notation import TOLERANCE
from music21_pulse.reading.timing import as_heard

_SUFFIXES_FOR_MUSIC21 = {".kern": ".krn", ".kar": ".mid"}
_SHORTEST = 1 / 16


def joined(readings: list[Reading]) -> Iterator[Reading]:
    """Put together again the parts of a score that were given as a list of melodies."""

    def score(reading: Reading) -> object:
        texture = reading.origin.texture if isinstance(reading.origin, Melody) else None
        return id(reading) if texture is None else id(texture)

    for _, group in groupby(readings, score):
        first, *others = group
        melodies = [melody for reading in (first, *others) for melody in reading.melodies]
        name = first.id.rpartition(":")[0] if others else first.id
        yield first._replace(id=name or first.id, melodies=melodies)


def to_music21(reading: Reading) -> stream.Stream:
    """Return a piece as music21 itself reads it."""
    origin = reading.origin
    if isinstance(origin, Unreadable):
        raise ReadError(str(origin))
    if isinstance(origin, File):
        return full_score(origin, reading.position)
    return engraved(origin) if isinstance(origin, Melody) else origin.music


def full_score(file: File, index: int = 0) -> stream.Stream:
    """Return one of a file's pieces as music21 itself reads it, with all its markings."""
    if file.suffix in NOTE_LISTS:
        melody: Any = entries_in(file)[index].parse()
        return engraved(melody)
    if file.suffix == ".abc":
        return converter.parseData(abc_tune(file, index), format="abc")
    data = content(file)
    if file.suffix in MUSICXML:
        return musicxml.to_stream(musicxml.document(data))
    music = streams.parse(data, _SUFFIXES_FOR_MUSIC21.get(file.suffix, file.suffix))
    return streams.pieces_of(music)[index].music


def abc_tune(file: File, index: int) -> str:
    """Return the text of one of a file's tunes."""
    version, tunes = _abc_tunes(content(file))
    number, text = ([tune for tune in tunes if tune[0] == file.number] or tunes)[index]
    return f"{version}\nX:{number}\n{text}"


@lru_cache(maxsize=1)
def _abc_tunes(data: bytes) -> tuple[str, list[tuple[str, str]]]:
    """Return a book's version line and its tunes, which are usually asked for in turn."""
    version = decoded(data[:12]).partition("\n")[0] if data.startswith(b"%abc") else ""
    return version, list(abc_text.split_tunes(decoded(data)))


def engraved(melody: Melody) -> stream.Score:
    """Write a melody on one staff, with played timing rounded to values that can be written."""
    if not len(melody):
        raise ReadError(f"{melody.label}: no notes")
    order = np.arange(len(melody), dtype=float)
    onsets = melody.onset if np.isfinite(melody.onset).all() else order
    ends = np.array(as_heard((onsets + np.nan_to_num(melody.duration, nan=1)).tolist(), TOLERANCE))
    # Rounding must not make two notes start together.
    gaps = order * _SHORTEST
    starts = np.maximum.accumulate(as_heard(onsets.tolist(), TOLERANCE) - gaps) + gaps
    rounded = melody.replace(onset=starts, duration=np.maximum(ends - starts, _SHORTEST))
    return stream.Score([to_stream(rounded, grid_for(rounded, None)).makeNotation()])
