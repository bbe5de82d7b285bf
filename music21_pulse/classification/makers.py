"""What stands behind a family of extractors."""

import uuid
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse.melody import Melody
from music21_pulse.reading import Parts


class Block(NamedTuple):
    """The columns of one extractor: a name, and a description for each column's label."""

    name: str
    description: str
    columns: dict[str, str]


class ColumnMaker:
    """Turns a piece into the values of several blocks at once. It never changes once made."""

    def __init__(self, blocks: Sequence[Block], parts: Parts, classes: Sequence[str] = ()) -> None:
        self.blocks = list(blocks)
        self.parts = parts
        self.classes = tuple(classes)
        self.key = uuid.uuid4().hex

    def score(self, melodies: Sequence[Melody]) -> list[NDArray[np.float64]]:
        """Return an array for each block, given the melodies of one piece."""
        raise NotImplementedError
