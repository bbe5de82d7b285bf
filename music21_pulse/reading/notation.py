"""What every format is reduced to: timed notes, barlines, metres and tempos, in quarter notes."""

import gc
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from music21_pulse.errors import ReadError
from music21_pulse.melody import MAX_NOTES, Melody

#: Times closer than this are the same moment.
TOLERANCE = 1e-5
MAX_BYTES = 100_000_000
MAX_MIDI_BYTES = 20_000_000
#: The pitch class of each letter.
STEPS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
#: The styles of barline that end no section, as MusicXML and music21 name them.
LIGHT_BARLINES = ("regular", "dotted", "dashed", "tick", "short", "none")


@dataclass(slots=True)
class Note:
    """One notehead, at its sounding pitch. ``written`` holds the music21 notes it stands for.

    Notes have the same ``voice`` only if they are one line, so the parts of a score differ in it.
    A microtone has a fractional ``pitch``. ``ends_phrase`` is set by a fermata or a phrase mark.
    ``name`` is the notehead's id in the source, where the format gives it one.
    """

    onset: float
    end: float
    pitch: float
    voice: Hashable = None
    tied_on: bool = False
    tied_from: bool = False
    written: tuple[Any, ...] = ()
    ends_phrase: bool = False
    name: str = ""


class ChordSymbol(NamedTuple):
    """A lead sheet's chord: its bass and all its pitch classes, from 0 for C. "N.C." has none."""

    onset: float
    bass: int
    classes: frozenset[int]


class Barline(NamedTuple):
    """A barline and the number of the bar it opens. Repeat signs and double bars are heavy.

    ``ending`` is 1 where a repeat's first ending begins, and 2 where a later one does.
    """

    time: float
    number: int | None = None
    heavy: bool = False
    ending: int = 0


@dataclass(slots=True)
class Part:
    """One staff or track. Metres are written like ``"6/8"``, and None is free time."""

    name: str = ""
    notes: list[Note] = field(default_factory=list)
    barlines: list[Barline] = field(default_factory=list)
    metres: list[tuple[float, str | None]] = field(default_factory=list)
    end: float = 0.0
    has_percussion: bool = False
    has_lyrics: bool = False


@dataclass(slots=True)
class Score:
    """One piece. Tempos are in quarter notes a minute.

    ``tick`` is the time resolution of a MIDI file, whose notes may be played and not notated.
    ``timed`` is false if the source gives the order of the notes but no durations. ``work`` names
    the larger work that the piece is part of, or is empty. Parts are listed from the top down.
    """

    parts: list[Part]
    tempos: list[tuple[float, float]] = field(default_factory=list)
    tick: float | None = None
    timed: bool = True
    chords: list[ChordSymbol] = field(default_factory=list)
    work: str = ""
    composer: str = ""


class Entry(NamedTuple):
    """A piece in a file, not yet parsed: its number there, and the call that parses it."""

    number: str
    parse: Callable[[], Score | Melody]


def check_length(count: int, things: str = "notes") -> None:
    """Refuse an overlong piece, before a library spends minutes on it."""
    if count > MAX_NOTES:
        raise ReadError(f"{count:,} {things}; the limit is {MAX_NOTES:,}")


def check_size(size: int, limit: int = MAX_BYTES) -> None:
    """Refuse an oversized file, before it is loaded or unpacked."""
    if size > limit:
        raise ReadError(f"it is larger than the limit of {limit // 10**6} MB")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Keep Python from searching a parser's objects for cycles, which takes a third of the time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
