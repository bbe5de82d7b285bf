"""Finding and counting patterns, as hashes of their events.

Saved trainers hold these hashes, so the constants and the order of mixing can never change.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse.classification.passages import passage_numbers
from music21_pulse.classification.patterns.events import UNKNOWN, VIEWS, Chain
from music21_pulse.classification.patterns.families import Family
from music21_pulse.melody import Melody, starts

#: A pattern's code is its family's position in a list, then a hash of this many bits.
HASH_BITS = 40
#: What stands before the first event of a chain, and after its last.
START, END = "start", "end"

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SPARE_BITS = np.uint64(64 - HASH_BITS)
_MARKS = {START: 1, END: 2}

#: The value of each of a family's aspects at one event, or START or END.
Step = tuple[int, ...] | str


class Pattern(NamedTuple):
    """One run of events."""

    view: str
    aspects: tuple[str, ...]
    steps: tuple[Step, ...]

    @property
    def name(self) -> str:
        """Text from which ``named`` makes the pattern again.

        >>> Pattern("line", ("interval", "gap"), ((2, 24), (-2, 12), END)).name
        'line:interval,gap:2,24/-2,12/end'
        """
        steps = (step if isinstance(step, str) else ",".join(map(str, step)) for step in self.steps)
        return f"{self.view}:{','.join(self.aspects)}:{'/'.join(steps)}"

    @classmethod
    def named(cls, name: str) -> Pattern:
        """Read a pattern's name, or raise ValueError."""
        view, aspects, steps = name.split(":")
        values = (s if s in _MARKS else tuple(map(int, s.split(","))) for s in steps.split("/"))
        return cls(view, tuple(aspects.split(",")), tuple(values))

    @property
    def is_complete(self) -> bool:
        """Whether it can fall anywhere in a piece, and all its aspects are known."""
        return not any(isinstance(step, str) or UNKNOWN in step for step in self.steps)

    def restates(self, other: Pattern) -> bool:
        """Return whether two complete patterns have a main aspect in common, and overlap in that.

        >>> fifth = Pattern.named("line:interval:7")
        >>> fifth.restates(Pattern.named("line:place,interval:0,7/0,-2"))
        True
        """
        own, others = self._gist(), other._gist()
        size = min(len(own), len(others), 2)
        runs = [{gist[k : k + size] for k in range(len(gist) - size + 1)} for gist in (own, others)]
        return self.view == other.view and bool(runs[0] & runs[1])

    def _gist(self) -> tuple[tuple[str, int | str], ...]:
        """Return the name and value, at each step, of the first aspect that is not a place."""
        main = int(self.aspects[0] in ("place", "places"))
        name = self.aspects[main].replace("duration", "gap")
        return tuple((name, step[main]) for step in self.steps)


def _mix(state: NDArray[np.uint64], value: NDArray[np.uint64]) -> NDArray[np.uint64]:
    state = (state + value) * _MULTIPLIER
    return state ^ (state >> np.uint64(29))


class Events:
    """The chains of one view of a piece, end to end, each between a START and an END slot."""

    def __init__(self, melodies: Sequence[Melody], view: str) -> None:
        self.view = view
        self.chains: list[Chain] = list(VIEWS[view](melodies))
        sizes = np.array([len(chain.note) for chain in self.chains], dtype=np.int64)
        self.count = int(sizes.sum())
        self._first_slots = (sizes + 2).cumsum() - sizes - 2
        self._last_slots = self._first_slots + sizes + 1
        #: For each slot: its chain, and its position there from 0 at START.
        self.chain = np.repeat(np.arange(len(sizes)), sizes + 2)
        self.position = np.arange(len(self.chain)) - self._first_slots[self.chain]
        # A START or END slot borrows the event beside it.
        inside = (self.position - 1).clip(0, sizes[self.chain] - 1)
        self._event = (sizes.cumsum() - sizes)[self.chain] + inside
        self._values: dict[str, NDArray[np.int64]] = {}

    def values(self, aspect: str) -> NDArray[np.int64]:
        """Return an aspect's value in each slot."""
        if aspect not in self._values:
            values = np.concatenate([c.aspects[aspect] for c in self.chains], dtype=np.float64)
            values[np.isnan(values)] = UNKNOWN
            self._values[aspect] = values.round().astype(np.int64)[self._event]
        return self._values[aspect]

    def notes(self, line_starts: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the note that places each slot, with the piece's melodies end to end."""
        return np.concatenate([line_starts[c.line] + c.note for c in self.chains])[self._event]

    def runs(self, family: Family) -> Iterator[tuple[NDArray[np.intp], NDArray[np.uint64]]]:
        """Yield, for each length from 1, the last slots of a family's runs and their hashes."""
        tokens = np.full(len(self.chain), _MARKS[START], dtype=np.uint64)
        for aspect in family.aspects:
            tokens = _mix(tokens, self.values(aspect).view(np.uint64))
        tokens[self._first_slots], tokens[self._last_slots] = _MARKS[START], _MARKS[END]
        runs = np.full_like(tokens, family.salt)
        for earlier in range(min(family.longest, len(tokens))):
            runs = _mix(runs[: len(tokens) - earlier], tokens[earlier:])
            last = np.flatnonzero(self.position >= earlier)
            yield last, runs[last - earlier] >> _SPARE_BITS

    def pattern(self, family: Family, code: int) -> Pattern:
        """Return the pattern that has a code, which must occur in these events."""
        for earlier, (last, hashes) in enumerate(self.runs(family)):
            if len(found := last[hashes == code % 2**HASH_BITS]):
                slots = range(found[0] - earlier, found[0] + 1)
                steps = tuple(self._step(slot, family.aspects) for slot in slots)
                return Pattern(self.view, family.aspects, steps)
        raise LookupError(f"no pattern here has the code {code}")

    def _step(self, slot: int, aspects: Sequence[str]) -> Step:
        if self.position[slot] == 0:
            return START
        if slot == self._last_slots[self.chain[slot]]:
            return END
        return tuple(int(self.values(aspect)[slot]) for aspect in aspects)

    def first_slots(self, pattern: Pattern) -> NDArray[np.intp]:
        """Return the slot at which each occurrence of a pattern begins."""
        found = np.arange(len(self.chain))
        for later, step in enumerate(pattern.steps):
            found = found[found + later <= self._last_slots[self.chain[found]]]
            is_start = self.position[found + later] == 0
            is_end = found + later == self._last_slots[self.chain[found]]
            if isinstance(step, str):
                found = found[is_start if step == START else is_end]
                continue
            found = found[~is_start & ~is_end]
            for aspect, value in zip(pattern.aspects, step, strict=True):
                found = found[self.values(aspect)[found + later] == value] if len(found) else found
        return found


class Counts(NamedTuple):
    """The patterns of one piece."""

    codes: NDArray[np.int64]  #: In order.
    mean: NDArray[np.float32]  #: Occurrences in a passage.
    mean_root: NDArray[np.float32]  #: The mean of their square roots, which damps repetition.
    #: The events in a passage that each family looks at. An absent view has none.
    events: NDArray[np.float64]


def count_patterns(
    melodies: Sequence[Melody], families: Sequence[Family], passage_notes: int | None
) -> Counts:
    """Count a piece's patterns. One that straddles two passages belongs to the later."""
    passage_of_note = np.concatenate(passage_numbers(melodies, passage_notes)).astype(np.uint64)
    passages = int(passage_of_note.max()) + 1
    views = {view: Events(melodies, view) for view in {family.view for family in families}}
    passage_of_slot = {
        view: passage_of_note[events.notes(starts(melodies))]
        for view, events in views.items()
        if events.count
    }
    codes, counts = [np.zeros(0, dtype=np.uint64)], [np.zeros(0, dtype=np.int64)]
    for number, family in enumerate(families):
        if family.view in passage_of_slot:
            keys = [
                hashes << _SPARE_BITS | passage_of_slot[family.view][last]
                for last, hashes in views[family.view].runs(family)
            ]
            found, times = np.unique(np.concatenate(keys), return_counts=True)
            codes.append(found >> _SPARE_BITS | np.uint64(number << HASH_BITS))
            counts.append(times)
    # These have an entry for each pattern in each passage that has it.
    code, count = np.concatenate(codes).astype(np.int64), np.concatenate(counts)
    first = np.flatnonzero(np.diff(code, prepend=-1))
    mean, mean_root = (np.add.reduceat(values, first) / passages for values in (count, count**0.5))
    events = np.array([views[family.view].count for family in families]) / passages
    return Counts(code[first], mean.astype(np.float32), mean_root.astype(np.float32), events)
