"""The unit of classification."""

from typing import NamedTuple

from music21_pulse.melody import Melody
from music21_pulse.reading.files import File


class Piece(NamedTuple):
    """One row of a table. An unreadable piece has no melodies, and an unlabelled one no label.

    Pieces with the same ``work``, such as the movements of a Mass, never help to score each other.
    An empty ``work`` means that the piece stands alone.
    """

    id: str
    melodies: list[Melody]
    label: str = ""
    work: str = ""
    #: The file that it was read from and its position there, by which a page finds its notation.
    file: tuple[File, int] | None = None
