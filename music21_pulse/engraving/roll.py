"""A piano roll in SVG, for played music, which notation would only misrepresent."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from music21_pulse.engraving.barring import WrittenBar
from music21_pulse.engraving.drawing import Mark, phrase_sign
from music21_pulse.engraving.tones import Tone

#: In the units of an engraving's width: a semitone, the room for labels, and an average note.
_ROW, _MARGIN, _NOTE_WIDTH = 11, 70, 42
_BLACK_KEYS = (1, 3, 6, 8, 10)


def roll_systems(
    tones: Sequence[Tone], marks: Mapping[int, Mark], bars: Sequence[WrittenBar], width: int
) -> list[str]:
    """Return an SVG for each line of the roll. Only tones that have a mark are drawn."""
    shown = [(tones[index], mark) for index, mark in marks.items()]
    start, end = float(bars[0].start), max(tone.end for tone, _ in shown)
    start = min(start, *(tone.onset for tone, _ in shown))
    moments = len({round(tone.onset * 8) for tone, _ in shown})
    bar = float(bars[len(bars) // 2].end - bars[len(bars) // 2].downbeat)
    room = (end - start) * (width - _MARGIN) / (_NOTE_WIDTH * moments)
    span = bar * max(round(room / bar), 1)
    notes, lines = defaultdict(list), defaultdict(list)
    for tone, mark in shown:
        first = int((tone.onset - start) // span)
        for system in range(first, max(math.ceil((tone.end - start) / span - 0.01), first + 1)):
            notes[system].append((tone, mark))
    for each in bars:
        if each.number is not None:
            lines[int((float(each.start) - start) // span)].append(each)
    return [_system(notes[k], lines[k], start + k * span, span, width) for k in sorted(notes)]


def _system(
    notes: list[tuple[Tone, Mark]], bars: list[WrittenBar], start: float, span: float, width: int
) -> str:
    low, high = (f(tone.pitch for tone, _ in notes) for f in (min, max))
    low, high = low - 1, max(high + 1, low + 11)
    top = 50

    def x(time: float) -> int:
        return round(_MARGIN + (width - _MARGIN) * min(max((time - start) / span, 0), 1))

    def y(pitch: float) -> int:
        return round(top + (high - pitch) * _ROW)

    shapes = []
    for pitch in range(low, high + 1):
        if pitch % 12 in _BLACK_KEYS:
            size = f'width="{width - _MARGIN}" height="{_ROW}"'
            shapes.append(f'<rect class="key" x="{_MARGIN}" y="{y(pitch)}" {size}/>')
        elif pitch % 12 == 0:
            shapes.append(f'<text x="10" y="{y(pitch - 1) + 3}">C{pitch // 12 - 1}</text>')
    for bar in bars:
        left = x(float(bar.start))
        shapes.append(f'<path class="barline" d="M{left} {top - 28}V{y(low - 1)}"/>')
        shapes.append(f'<text x="{left + 8}" y="{top - 8}">{bar.number}</text>')
    for tone, mark in notes:
        left, right, middle = x(tone.onset), x(tone.end), y(tone.pitch - 0.5)
        size = f'width="{max(right - left - 2, 8)}" height="{_ROW + 2}" rx="4"'
        ends_here = mark.ends_phrase and tone.end <= start + span * 1.01
        shapes += [
            mark.opening(left + 6, middle, 20),
            f'<rect x="{left}" y="{y(tone.pitch) - 1}" {size}/>',
            phrase_sign(right, middle - 20, 18) if ends_here else "",
            "</g>",
        ]
    return f'<svg class="roll" viewBox="0 0 {width} {y(low - 1) + 30}">{"".join(shapes)}</svg>'
