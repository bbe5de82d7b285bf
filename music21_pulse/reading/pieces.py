"""Turning one piece into named melodies, or into the reason why it has none."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from music21_pulse.errors import PulseError
from music21_pulse.melody import Melody
from music21_pulse.reading.melodies import lines_of
from music21_pulse.reading.notation import Score
from music21_pulse.reading.parts import Parts


@dataclass
class Unreadable:
    """Stands in for a piece that could not be read. ``str()`` gives its id and the reason."""

    id: str
    reason: str

    def __str__(self) -> str:
        return f"{self.id}: {self.reason}"


class Outcome(NamedTuple):
    """A piece's name, and its melodies or the one ``Unreadable`` that stands for them."""

    name: str
    results: list[Melody | Unreadable]


def unreadable(name: str, error: Exception) -> Unreadable:
    """Put into one line what went wrong, whichever library raised it."""
    if isinstance(error, PulseError):
        reason = str(error).removeprefix("the melody: ")
    elif isinstance(error, OSError):
        reason = error.strerror or str(error)
    else:
        reason = f"cannot be parsed ({type(error).__name__}: {error})"
    return Unreadable(name, " ".join(reason.split())[:300])


def renamed[Piece: Melody | Unreadable](piece: Piece, name: str) -> Piece:
    """Return the piece under an id: a copy, if it has another."""
    if piece.id == name:
        return piece
    piece = copy.copy(piece)
    piece.id = name
    return piece


def read_piece(parse: Callable[[], Score | Melody], name: str, parts: Parts) -> Outcome:
    """Parse one piece, and take the melodies that ``parts`` asks for."""
    try:
        score = parse()
        if isinstance(score, Melody):
            return Outcome(score.id or name, [score if score.id else renamed(score, name)])
        lines = lines_of(score, parts)
        for line in lines:
            line.melody.id = f"{name}:{line.name}" if line.name else name
        return Outcome(name, [line.melody for line in lines])
    except Exception as error:  # The parsers raise every kind of exception on a damaged file.
        return Outcome(name, [unreadable(name, error)])
