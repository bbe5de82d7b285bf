"""Patterns and discovered features alike: things with a name and words that occur at notes."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from music21_pulse.classification.passages import ensembles
from music21_pulse.classification.patterns.counting import HASH_BITS, Events, Pattern
from music21_pulse.classification.patterns.events import ALONE, REACH, TUTTI
from music21_pulse.classification.patterns.words import UNITS, describe, is_known
from music21_pulse.classification.profiles import Profile, excerpts_in
from music21_pulse.errors import SettingError
from music21_pulse.learning import wording
from music21_pulse.melody import Melody, starts
from music21_pulse.models.pulse import Pulse
from music21_pulse.texture import TOGETHER
from music21_pulse.viewpoints.viewpoint import find

#: The columns of a table of occurrences, and their types.
OCCURRENCE_COLUMNS = {
    **{"id": object, "part": "int64", "measure": "Int64", "note": "int64", "part_name": object},
    **{"onset": "float64", "last_onset": "float64", "notes": object},
}

#: Besides those of memory, the viewpoints that depend on where a piece or passage began.
_ANCHORED = {
    *("position", "from_first", "from_second", "from_third", "class_from_first", "from_mean"),
    *("range", "above_range", "below_range", "bar_number", "bar_of_2", "bar_of_4", "bar_of_8"),
}
_TIMING_ASPECTS = {"gap", "duration", "rest", "bar_position", "beat_strength"}


def part_of(melody: Melody, note: int) -> int:
    """Return the number of a note's part, which is 1 for a melody that is from no score."""
    return 1 if math.isnan(melody.part[note]) else int(melody.part[note])


class Occurrence(NamedTuple):
    """Where a trait lies in a piece."""

    line: int  #: The position of a melody in the piece: the lowest, if several take part.
    note: int  #: The note of that melody by which the place is known.
    onset: float
    last_onset: float
    notes: list[tuple[int, int]]  #: The line and note of all that take part.

    def record(self, profile: Profile) -> dict[str, Any]:
        """Return a row of a table with ``OCCURRENCE_COLUMNS``."""
        melody = profile.melodies[self.line]
        number, measure = part_of(melody, self.note), melody.measure[self.note]
        names = melody.texture.names if melody.texture is not None else ()
        return {
            "id": profile.piece.id,
            "part": number,
            "measure": None if math.isnan(measure) else int(measure),
            "note": self.note,
            "part_name": names[number - 1] if number <= len(names) else "",
            "onset": self.onset,
            "last_onset": self.last_onset,
            "notes": self.notes,
        }


class Trait(Protocol):
    """Something that a finding or an explanation can name."""

    target: str  #: "pitch", "timing" or, for several parts, "texture".
    unit: str  #: What its rate is a share of.

    @property
    def name(self) -> str:
        """What ``trait_named`` knows it by."""

    @property
    def description(self) -> str:
        """The trait in a musician's words."""

    def occurrences(self, profile: Profile) -> Iterator[Occurrence]:
        """Yield its places in a piece."""


class PatternTrait:
    """A pattern. It is placed by its first note."""

    def __init__(self, pattern: Pattern) -> None:
        self.pattern, self.name, self.description = pattern, pattern.name, describe(pattern)
        self.unit = UNITS[pattern.view]
        is_rhythm = {*pattern.aspects} - {"place"} <= _TIMING_ASPECTS
        self.target = "texture" if pattern.view != "line" else "timing" if is_rhythm else "pitch"

    def occurrences(self, profile: Profile) -> Iterator[Occurrence]:
        melodies, events = profile.melodies, Events(profile.melodies, self.pattern.view)
        reach = max(REACH.get(aspect, 0) for aspect in self.pattern.aspects)
        ensemble_of = {line: group for group in ensembles(melodies) for line in group}
        for slot in events.first_slots(self.pattern):
            chain, start = events.chains[events.chain[slot]], events.position[slot] - 1
            ends = (start - reach, start + len(self.pattern.steps) - 1)
            first, last = np.clip(ends, 0, len(chain.note) - 1).tolist()
            line, times = (
                int(chain.line[first]),
                (float(chain.onset[first]), float(chain.onset[last])),
            )
            if chain.partner == ALONE:
                notes = [(line, note) for note in range(first, last + 1)]
            else:
                lines = ensemble_of[line] if chain.partner == TUTTI else [chain.partner, line]
                notes = [(k, note) for k in lines for note in _sounding(melodies[k], *times)]
            yield Occurrence(line, int(chain.note[first]), *times, notes)


def _sounding(melody: Melody, start: float, end: float) -> range:
    """Return the notes that sound at some time from ``start`` to ``end``."""
    first, stop = melody.onset.searchsorted([start - TOGETHER, end + TOGETHER]).tolist()
    is_held = first and melody.onset[first - 1] + melody.duration[first - 1] > start + TOGETHER
    return range(first - bool(is_held), stop)


class FeatureTrait:
    """A feature that a model discovered. It is placed by the note of which it is true."""

    unit = "notes"

    def __init__(self, model: Pulse, position: int) -> None:
        self.model, self.position, self.target = model, position, str(model.target)
        self.feature = model.features_[position]

    @property
    def name(self) -> str:
        return wording.name(self.feature)

    @property
    def description(self) -> str:
        return wording.describe(self.feature, self.model.field_.viewpoints)

    @property
    def is_local(self) -> bool:
        """Whether it can be seen on the page, without hearing the piece from its start."""
        names = [condition.viewpoint for condition in self.feature]
        return not any(name in _ANCHORED or "memory" in find(name).needs for name in names)

    def occurrences(self, profile: Profile) -> Iterator[Occurrence]:
        melodies, _ = excerpts_in([profile])
        rows = self.model.feature_matches(melodies)[:, self.position].nonzero()[0]
        bounds = starts(melodies)
        reach = max(condition.lag for condition in self.feature) + 1
        for row, number in zip(rows, bounds.searchsorted(rows, "right") - 1, strict=True):
            excerpt = profile.excerpts[number]
            line, note = excerpt.line, int(excerpt.start + row - bounds[number])
            notes = range(max(note - reach, 0), note + 1)
            first, last = profile.melodies[line].onset[[notes[0], note]].tolist()
            yield Occurrence(line, note, first, last, [(line, each) for each in notes])


def feature_traits(model: Pulse) -> list[FeatureTrait]:
    """Return all the features of a model."""
    return [FeatureTrait(model, position) for position in range(len(model.features_))]


def pattern_in(profile: Profile, code: int) -> PatternTrait:
    """Return the pattern that has a code, from a piece in which it occurs."""
    family = profile.method.families[code >> HASH_BITS]
    return PatternTrait(Events(profile.melodies, family.view).pattern(family, code))


def trait_named(name: str, discovered: Sequence[Pulse]) -> Trait:
    """Return the pattern with a name, or else the discovered feature."""
    try:
        if is_known(pattern := Pattern.named(name)):
            return PatternTrait(pattern)
    except AttributeError, LookupError, ValueError:
        pass  # Then it is no pattern's name.
    for model in discovered:
        for trait in feature_traits(model):
            if trait.name == name:
                return trait
    raise SettingError(f"no feature is named {name!r}; take a 'name' from feature_table or explain")
