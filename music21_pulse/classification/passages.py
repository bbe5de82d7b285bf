"""Cutting pieces into passages of about one size.

A long piece has more different patterns than a short one, and a model that remembers it is less
and less surprised. So every figure for a piece is a mean over its passages, and does not drift
with its length.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse.melody import NOTE_FIELDS, Melody
from music21_pulse.texture import FIELDS, TOGETHER, Texture

#: The notes in a passage, over all parts. Most folk tunes and chorales are a single passage.
PASSAGE_NOTES = 200


class Excerpt(NamedTuple):
    """One melody's notes in one passage, as a melody of their own."""

    melody: Melody
    passage: int
    line: int  #: The position of the whole melody in its piece.
    start: int  #: The position of the first note in the whole melody.


def ensembles(melodies: Sequence[Melody]) -> list[list[int]]:
    """Group the positions of the melodies that sound together: the parts of one score."""
    groups: dict[object, list[int]] = {}
    for position, melody in enumerate(melodies):
        key = position if melody.texture is None else melody.texture
        groups.setdefault(key, []).append(position)
    return list(groups.values())


def passage_numbers(melodies: Sequence[Melody], size: int | None) -> list[NDArray[np.int64]]:
    """Return the passage of each note of each melody. Without a size, all are in passage 0.

    >>> passage_numbers([Melody([60] * 7)], size=3)
    [array([0, 0, 0, 1, 1, 1, 1])]
    """
    numbers = [np.zeros(len(melody), dtype=np.int64) for melody in melodies]
    if size is None:
        return numbers
    first = 0
    for group in ensembles(melodies):
        parts = [melodies[position] for position in group]
        # A lone melody may have no onsets, but the parts of a score always do.
        times = [part.onset if len(parts) > 1 else np.arange(len(part)) for part in parts]
        in_order = np.sort(np.concatenate(times))
        count = max(round(len(in_order) / size), 1)
        cuts = in_order[np.arange(1, count) * len(in_order) // count]
        cuts = np.unique(cuts[cuts > in_order[0]])
        for position, time in zip(group, times, strict=True):
            numbers[position] = first + cuts.searchsorted(time, "right")
        first += len(cuts) + 1
    return numbers


def excerpts(melodies: Sequence[Melody], size: int | None) -> Iterator[Excerpt]:
    """Cut a piece, passage by passage, so that a model hears each passage afresh."""
    numbers = passage_numbers(melodies, size)
    for group in ensembles(melodies):
        first = min(int(numbers[line][0]) for line in group)
        last = max(int(numbers[line][-1]) for line in group)
        if first == last:
            yield from (Excerpt(melodies[line], first, line, 0) for line in group)
            continue
        cropper = _Cropper(melodies[group[0]].texture)
        for passage in range(first, last + 1):
            spans = {
                line: slice(*numbers[line].searchsorted([passage, passage + 1])) for line in group
            }
            spans = {line: span for line, span in spans.items() if span.stop > span.start}
            texture = cropper.around([melodies[line].onset[span] for line, span in spans.items()])
            for line, span in spans.items():
                whole = melodies[line]
                fields = {name: getattr(whole, name)[span] for name in ("pitch", *NOTE_FIELDS)}
                melody = Melody(**fields, id=whole.id, texture=texture)
                yield Excerpt(melody, passage, line, int(span.start))


class _Cropper:
    """Cuts the notes around each passage out of a texture, without a search of all of it."""

    def __init__(self, texture: Texture | None) -> None:
        self.texture = texture
        if texture is not None:
            self.ends = texture.onset + np.maximum(texture.duration, 2 * TOGETHER)
            self.latest_ends = np.maximum.accumulate(self.ends)

    def around(self, onsets: Sequence[NDArray[np.float64]]) -> Texture | None:
        if (texture := self.texture) is None:
            return None
        start = min(times[0] for times in onsets) + TOGETHER
        end = max(times[-1] for times in onsets) + TOGETHER
        near = np.arange(self.latest_ends.searchsorted(start), texture.onset.searchsorted(end))
        return some_notes(texture, near[self.ends[near] > start])


def some_notes(texture: Texture, chosen: NDArray[np.intp] | NDArray[np.bool_]) -> Texture:
    """Return a texture with only the chosen notes."""
    return texture.replace(**{name: getattr(texture, name)[chosen] for name in FIELDS})
