"""From a melody that is already read back to all the parts around it."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from music21_pulse.melody import TIME_FIELDS, Melody
from music21_pulse.reading.notation import Note
from music21_pulse.reading.timing import is_played, rounded
from music21_pulse.reading.topline import top_line
from music21_pulse.texture import TOGETHER, Texture


def all_parts(melodies: Iterable[Melody]) -> list[Melody]:
    """Return the parts of each score that the melodies come from, as ``parts="all"`` gives them.

    An excerpt gives the parts during it. A melody with no texture stays as it is, and so do
    melodies that already are all the parts. A texture has no phrase ends or cents to pass on, and
    no voices, so a part whose own notes overlap may differ by a few notes from its file's.
    """
    scores: dict[int, list[Melody]] = {}
    for melody in melodies:
        has_texture = melody.texture is not None and len(melody)
        scores.setdefault(id(melody.texture if has_texture else melody), []).append(melody)
    return [part for given in scores.values() for part in _parts_around(given)]


def _parts_around(given: list[Melody]) -> list[Melody]:
    texture = given[0].texture
    if texture is None or not len(given[0]):
        return given
    wanted = np.any([_during(melody, texture) for melody in given], axis=0)
    if texture.chord_symbols:
        wanted &= texture.part < len(texture.names)
    numbers = np.unique(texture.part[wanted]).tolist()
    own = [np.unique(melody.part).tolist() for melody in given]
    if not numbers or sorted(own) == [[number] for number in numbers]:
        return given
    names = [f":{name or number}" for number, name in enumerate(texture.names, 1)]
    stem = given[0].id.removesuffix(names[int(given[0].part[0]) - 1])
    return [
        _line(texture, np.flatnonzero(wanted & (texture.part == n)), stem + names[n - 1], given[0])
        for n in numbers
    ]


def _during(melody: Melody, texture: Texture) -> NDArray[np.bool_]:
    """Mark the notes within an excerpt. A melody that its parts do not outlast is no excerpt."""
    early = texture.onset < melody.onset[0] - TOGETHER
    late = texture.onset > melody.onset[-1] + max(melody.duration[-1] - TOGETHER, TOGETHER)
    own = np.isin(texture.part, melody.part)
    return ~(early & (early & own).any()) & ~(late & (late & own).any())


def _line(texture: Texture, rows: NDArray[np.intp], name: str, like: Melody) -> Melody:
    """Return the top line of some of a texture's notes."""
    onset = texture.onset[rows]
    end = onset + texture.duration[rows]
    # Notes that overlap are one legato voice if played, and several voices if notated.
    voices = np.zeros_like(rows) if is_played(end, TOGETHER) else rows
    notes = list(
        map(Note, *(c.tolist() for c in (onset, end, texture.pitch[rows], voices)), strict=True)
    )
    row_of = dict(zip(map(id, notes), rows.tolist(), strict=True))
    line = [row_of[id(note)] for note in top_line([notes], None)]
    fields = {field: getattr(texture, field)[line] for field in ("pitch", "part", *TIME_FIELDS)}
    gaps = np.diff(fields["onset"], append=np.inf)
    fields["duration"] = rounded(np.minimum(fields["duration"], gaps))
    return Melody(**fields, id=name, texture=texture, work=like.work)
