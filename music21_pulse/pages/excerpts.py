"""A few engraved bars around the notes that show a finding."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from typing import Any, NamedTuple

from music21_pulse.classification.pieces import Piece
from music21_pulse.engraving.barring import bars_of
from music21_pulse.engraving.drawing import Drawings, Mark
from music21_pulse.engraving.editions import engrave
from music21_pulse.engraving.engraver import Engraver
from music21_pulse.engraving.tones import SLACK, Tone, tones_around, with_times
from music21_pulse.pages.notation import systems_of
from music21_pulse.reading import Reading

#: The width of an excerpt, where a staff is 72 high, and the onsets that look well in it.
_WIDTH, _ONSETS = 1300, 14


class Excerpt(NamedTuple):
    """An excerpt's SVG, and where it comes from."""

    svg: str
    id: str
    place: str


def excerpt(
    piece: Piece, place: Mapping[str, Any], engraver: Engraver, drawings: Drawings
) -> Excerpt:
    """Draw one of the places that ``Study.examples`` lists."""
    origin, position = piece.file or (piece.melodies[0], 0)
    reading = Reading(piece.id, piece.melodies, None, origin, position)
    tones = tones_around(piece.melodies, whole=False)
    marked = [tones.all[tones.of_melody[line][note]] for line, note in place["notes"]]
    start, end = _bars_around(marked, piece, tones.all)
    engraving = engrave(reading, engraver, (start, end))
    # A transcription cuts the tones that reach outside it, so their ends may differ.
    wanted = {(max(tone.onset, start), tone.pitch, tone.part) for tone in marked}
    marks = {
        index: Mark(index, "marked" if (tone.onset, tone.pitch, tone.part) in wanted else "")
        for index, tone in enumerate(engraving.tones.all)
        if start - SLACK < tone.onset < end - SLACK
    }
    systems = systems_of(reading, engraving, marks, _WIDTH, engraver, drawings, excerpt=True)
    bar, note = place["measure"], place["note"]
    where = f"note {note}" if bar is None or math.isnan(bar) else f"bar {bar:.0f}"
    return Excerpt("".join(systems), piece.id, where)


def _bars_around(marked: list[Tone], piece: Piece, tones: list[Tone]) -> tuple[float, float]:
    """Return the start and end of the marked tones' bars, and of others if there is room."""
    onsets = sorted({round(tone.onset, 1) for tone in tones})
    melodies = [with_times(melody) for melody in piece.melodies]
    bars = bars_of(melodies, min(t.onset for t in tones), max(t.end for t in tones))
    lines = [float(bar.start) for bar in bars] + [float(bars[-1].end)]
    first = max(bisect_right(lines, min(marked).onset + SLACK) - 1, 0)
    last = min(bisect_right(lines, max(marked).onset + SLACK), len(bars))
    for earlier, later in ((1, 0), (0, 1), (1, 0), (0, 1)):
        low, high = max(first - earlier, 0), min(last + later, len(bars))
        count = bisect_left(onsets, lines[high] - 0.06) - bisect_left(onsets, lines[low] - 0.06)
        if count + high - low <= _ONSETS:
            first, last = low, high
    return min(lines[first], min(marked).onset), lines[last]
