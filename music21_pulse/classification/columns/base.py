"""What a trainer's column makers share: they score many pieces at once, each by its fold."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse.classification.folds import Folds
from music21_pulse.classification.makers import Block, ColumnMaker
from music21_pulse.classification.pieces import Piece
from music21_pulse.classification.profiles import Method, Profile
from music21_pulse.errors import MelodyError
from music21_pulse.melody import Melody
from music21_pulse.tables.text import distinct, plain_label


class Layout(NamedTuple):
    """What all the parts of one trainer must agree on."""

    parts: Any
    method: Method
    classes: list[str]  #: Every class value seen in training.
    modelled: list[str]  #: The classes that have columns.
    folds: Folds

    def class_block(self, name: str, meaning: str) -> Block:
        """Return a block with a column per class. ``meaning`` has a ``{}`` for the class."""
        labels = distinct(plain_label(value) or "Class" for value in self.modelled)
        columns = {
            f"{name.replace(' ', '_')}_{label}": meaning.format(f"class {value}")
            for label, value in zip(labels, self.modelled, strict=True)
        }
        return Block(f"{name} by Class", meaning.format("each class"), columns)

    def folds_of(self, profiles: Sequence[Profile]) -> NDArray[np.int64]:
        """Return the fold whose models may score each piece. A new piece gets ``folds.count``."""
        return np.array([self.folds.of(each.melodies, each.piece.work) for each in profiles])


class LearnedColumns(ColumnMaker):
    """Columns that a trainer made."""

    #: Whether the columns depend on the labels.
    is_by_class: ClassVar[bool] = False
    #: A row that every training piece gets in place of its own, which could only mislead.
    stand_in: NDArray[np.float64] | None = None

    def __init__(self, blocks: Sequence[Block], layout: Layout) -> None:
        super().__init__(blocks, layout.parts, layout.classes)
        self.layout = layout

    def measure(self, profiles: Sequence[Profile], folds: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return all the blocks side by side, with a row per piece, given each piece's fold."""
        raise NotImplementedError

    def neutral_row(self, profiles: Sequence[Profile]) -> NDArray[np.float64]:
        """Return values that favour no class, given some training pieces."""
        values = self.measure(profiles, self.layout.folds_of(profiles))
        return np.nansum(values, axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)

    def rows(self, profiles: Sequence[Profile], folds: NDArray[np.int64]) -> NDArray[np.float64]:
        """Do as ``measure``, but give training pieces the ``stand_in`` if there is one."""
        if self.stand_in is None:
            return self.measure(profiles, folds)
        rows = np.tile(self.stand_in, (len(profiles), 1))
        if (is_new := folds == self.layout.folds.count).any():
            rows[is_new] = self.measure(list(compress(profiles, is_new)), folds[is_new])
        return rows

    def score(self, melodies: Sequence[Melody]) -> list[NDArray[np.float64]]:
        profiles = [Profile(Piece("", list(melodies)), self.layout.method)]
        row = self.rows(profiles, self.layout.folds_of(profiles))[0]
        if np.isnan(row).any():
            raise untimed(melodies[0].label)
        return np.split(row, np.cumsum([len(block.columns) for block in self.blocks])[:-1])


def untimed(name: str) -> MelodyError:
    """Return the error for the one way in which a readable piece can lack values."""
    return MelodyError(f"{name}: timing needs two notes with known onsets")
