"""Reading one file or URL, within the size limit, in the format that its suffix names."""

import io
import os
import zipfile
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import urlsplit
from xml.etree import ElementTree

from music21_pulse.errors import ReadError
from music21_pulse.reading.formats import abc, kern, mei, midi, musicxml, notelists, streams
from music21_pulse.reading.locations import fetch, is_url
from music21_pulse.reading.notation import Entry, check_size
from music21_pulse.reading.parts import Parts
from music21_pulse.reading.pieces import Outcome, read_piece, unreadable
from music21_pulse.reading.spreadsheets import SPREADSHEETS
from music21_pulse.reading.text import decoded

NOTE_LISTS = (".jsonl", *SPREADSHEETS)
MIDI = (".mid", ".midi", ".kar")
MUSICXML = (".xml", ".musicxml", ".mxl")
_CONTAINER = "META-INF/container.xml"


def _as_text(entries: Callable[[str], list[Entry]], data: bytes) -> list[Entry]:
    return entries(decoded(data))


FORMATS: dict[str, Callable[[bytes], list[Entry]]] = {
    ".abc": partial(_as_text, abc.entries),
    ".mei": partial(_as_text, mei.entries),
    ".jsonl": partial(_as_text, notelists.entries),
    **dict.fromkeys((".krn", ".kern"), partial(_as_text, kern.entries)),
    **dict.fromkeys(SPREADSHEETS, notelists.spreadsheet_entries),
    **dict.fromkeys(MIDI, midi.entries),
    **dict.fromkeys(MUSICXML, partial(_as_text, musicxml.entries)),
}


class File(NamedTuple):
    """A path or URL, the name that ids give it, and the number of the one tune wanted, if any."""

    location: str
    name: str
    number: str | None = None

    @property
    def suffix(self) -> str:
        """The suffix, in lower case."""
        path = urlsplit(self.location).path if is_url(self.location) else self.location
        return os.path.splitext(path)[1].lower()

    def size(self) -> int:
        """Return the size in bytes, or 0 if it is not a file on disk."""
        return os.path.getsize(self.location) if os.path.isfile(self.location) else 0


def content(file: File) -> bytes:
    """Return a file's bytes."""
    data = fetch(file.location)
    return _unpacked(data) if file.suffix in MUSICXML and data.startswith(b"PK") else data


def _unpacked(data: bytes) -> bytes:
    """Return the score inside a compressed MusicXML file."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:

        def member(name: str) -> bytes:
            size = archive.getinfo(name).file_size
            check_size(size)
            with archive.open(name) as packed:
                return packed.read(size)

        # The container is often missing or malformed, so it only chooses among several scores.
        scores = [
            name
            for name in archive.namelist()
            if name.lower().endswith((".xml", ".musicxml"))
            and not name.startswith(("META-INF", "__MACOSX"))
        ]
        if len(scores) == 1:
            return member(scores[0])
        if _CONTAINER not in archive.namelist():
            raise ReadError(f"the archive holds {len(scores)} scores, and no {_CONTAINER}")
        container = ElementTree.fromstring(member(_CONTAINER))
        return member(next(container.iterfind(".//{*}rootfile")).attrib["full-path"])


def entries_in(file: File) -> list[Entry]:
    """List a file's pieces."""
    entries = FORMATS.get(file.suffix, partial(streams.entries, suffix=file.suffix))(content(file))
    if file.number is not None and len(entries) > 1:
        entries = [entry for entry in entries if entry.number == file.number][:1]
    if not entries:
        raise ReadError(f"it holds no piece numbered {file.number}" if file.number else "no notes")
    return entries


def read_file(file: File, parts: Parts) -> list[Outcome]:
    """Read every piece in a file."""
    try:
        entries = entries_in(file)
    except Exception as error:  # The parsers raise every kind of exception on a damaged file.
        return [Outcome(file.name, [unreadable(file.name, error)])]
    numbered = len(entries) > 1 or file.number is not None
    return [
        read_piece(parse, f"{file.name}#{number}" if numbered else file.name, parts)
        for number, parse in entries
    ]
