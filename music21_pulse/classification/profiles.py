"""What is measured of each piece before anything is learned, once for all folds."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from music21_pulse.classification.outline import mean_facts
from music21_pulse.classification.passages import PASSAGE_NOTES, Excerpt, ensembles, excerpts
from music21_pulse.classification.patterns.counting import Counts, Pattern, count_patterns
from music21_pulse.classification.patterns.families import HARMONIC, MELODIC, POLYPHONIC, Family
from music21_pulse.classification.patterns.words import is_known
from music21_pulse.classification.pieces import Piece
from music21_pulse.melody import Melody
from music21_pulse.models.storage import State
from music21_pulse.parallel import run_jobs
from music21_pulse.settings import check_number

#: A piece is polyphonic if it has this many times the notes of its longest line.
POLYPHONIC_DENSITY = 1.4
#: A corpus gets the patterns for tunes, or for polyphony, if this share of its pieces is such.
ENOUGH_PIECES = 0.25


def _is_polyphonic(melodies: Sequence[Melody], whole_texture: bool) -> bool:
    parts = [melodies[position] for position in ensembles(melodies)[0]]
    notes, texture = sum(map(len, parts)), parts[0].texture
    if texture is not None and texture.chord_symbols:
        notes = int(np.sum(texture.part < len(texture.names))) if whole_texture else notes
    elif texture is not None and whole_texture:
        notes = len(texture)
    return notes >= POLYPHONIC_DENSITY * max(map(len, parts))


class Method(NamedTuple):
    """How a trainer looks at pieces."""

    families: tuple[Family, ...]
    passage_notes: int | None  #: None takes each piece whole.

    @classmethod
    def suited_to(cls, pieces: Sequence[Piece], parts: Any) -> Self:
        """Choose the patterns for tunes, for polyphony or for both, without the labels."""
        share = np.mean([_is_polyphonic(piece.melodies, parts == "all") for piece in pieces])
        families = [
            *(MELODIC if 1 - share >= ENOUGH_PIECES else ()),
            *(POLYPHONIC if share >= ENOUGH_PIECES else ()),
            *(HARMONIC if parts == "all" else ()),
        ]
        each_once: dict[tuple[str, tuple[str, ...]], Family] = {}
        for family in families:
            each_once.setdefault((family.view, family.aspects), family)
        return cls(tuple(each_once.values()), PASSAGE_NOTES)

    @property
    def for_tunes(self) -> bool:
        """Whether many of the pieces are single lines."""
        return MELODIC[0] in self.families

    @property
    def for_polyphony(self) -> bool:
        """Whether many of the pieces are in several parts."""
        return POLYPHONIC[-1] in self.families

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Rebuild what ``_asdict`` described."""
        families = tuple(
            Family(view, tuple(names), *rest) for view, names, *rest in state["families"]
        )
        for family in families:
            check_number("a pattern's length", family.longest, lowest=1, whole=True)
            check_number("a pattern's salt", family.salt, whole=True)
            if not is_known(Pattern(family.view, family.aspects, ())):
                raise ValueError(f"there is no such family of patterns as {family}")
        if state["passage_notes"] is not None:
            check_number("passage_notes", state["passage_notes"], lowest=1, whole=True)
        return cls(families, state["passage_notes"])


class Profile:
    """A readable piece, with its measurements. Each is made when first needed."""

    def __init__(self, piece: Piece, method: Method) -> None:
        self.piece, self.melodies, self.method = piece, piece.melodies, method
        self._counts: Counts | None = None
        self._excerpts: list[Excerpt] | None = None
        self._facts: NDArray[np.float64] | None = None

    @property
    def counts(self) -> Counts:
        """The piece's patterns."""
        if self._counts is None:
            self._counts = count_patterns(self.melodies, *self.method)
        return self._counts

    @property
    def excerpts(self) -> list[Excerpt]:
        """The piece's melodies, cut into passages."""
        if self._excerpts is None:
            self._excerpts = list(excerpts(self.melodies, self.method.passage_notes))
        return self._excerpts

    @property
    def facts(self) -> NDArray[np.float64]:
        """The piece's outline, as a mean over its excerpts."""
        if self._facts is None:
            self._facts = mean_facts([excerpt.melody for excerpt in self.excerpts])
        return self._facts


def counted_profiles(pieces: Sequence[Piece], method: Method, n_jobs: int | None) -> list[Profile]:
    """Return the profiles of readable pieces, with their patterns counted by several workers."""
    profiles = [Profile(piece, method) for piece in pieces]
    counts = run_jobs(_counts, profiles, n_jobs=n_jobs, description="Counting", prefer="threads")
    for profile, found in zip(profiles, counts, strict=True):
        profile._counts = found  # A worker in another process has counted in a copy.
    return profiles


def _counts(profile: Profile) -> Counts:
    return profile.counts


def excerpts_in(profiles: Sequence[Profile]) -> tuple[list[Melody], NDArray[np.int64]]:
    """Return all the excerpts of some pieces, and the position of each note's piece."""
    melodies = [excerpt.melody for profile in profiles for excerpt in profile.excerpts]
    notes = [sum(map(len, profile.melodies)) for profile in profiles]
    return melodies, np.repeat(np.arange(len(profiles)), notes)
