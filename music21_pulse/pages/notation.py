"""A piece's notation for a page: its systems at each width, and the names of its notes."""

import re
import warnings
from collections import Counter
from collections.abc import Mapping
from pathlib import PurePath

from music21_pulse.engraving.barring import bars_of
from music21_pulse.engraving.drawing import Drawings, Mark
from music21_pulse.engraving.editions import Engraving
from music21_pulse.engraving.engraver import Engraver, EngravingError
from music21_pulse.engraving.roll import roll_systems
from music21_pulse.engraving.spelling import key_signature, note_name, spelling_as, spelling_in
from music21_pulse.engraving.tones import with_times
from music21_pulse.errors import PulseWarning
from music21_pulse.melody import N_PITCHES
from music21_pulse.reading import Reading


def systems_of(
    reading: Reading,
    engraving: Engraving,
    marks: Mapping[int, Mark],
    width: int,
    engraver: Engraver,
    drawings: Drawings,
    *,
    excerpt: bool = False,
) -> list[str]:
    """Draw the piece that the engraver holds or, as an excerpt, the bars of the marked tones."""
    if engraving.kind != "roll":
        by_id = {
            head.id: mark._replace(ends_phrase=mark.ends_phrase and head == heads[-1])
            for tone, mark in marks.items()
            for heads in [engraving.heads[tone]]
            for head in heads
        }
        bars = [own[0].bar for tone in marks if excerpt and (own := engraving.heads[tone])]
        ends = [engraving.edition.bars[bar].id for bar in (min(bars), max(bars))] if bars else None
        try:
            systems = engraver.systems(width, ends)
            return [drawings.cleaned(system, by_id) for system in systems]
        except EngravingError:
            pass
    tones = engraving.tones.all
    start, end = min(tones[i].onset for i in marks), max(tones[i].end for i in marks)
    written = bars_of([with_times(melody) for melody in reading.melodies], start, end)
    if not engraving.tones.played:
        message = f"{reading.id or 'the melody'}: Verovio cannot engrave it, so it is a piano roll"
        warnings.warn(message, PulseWarning, stacklevel=2)
    return roll_systems(tones, marks, [bar for bar in written if bar.end > start], width)


def note_names(engraving: Engraving) -> tuple[list[str], list[str]]:
    """Return the name of each tone, as it is written, and of each MIDI pitch, as it mostly is."""
    tones = engraving.tones.all
    spellings = [
        spelling_as(heads[0].step[0], tone.pitch) if heads and not heads[0].transposed else None
        for tone, heads in zip(tones, engraving.heads, strict=True)
    ]
    sharps = key_signature(tone.pitch for tone in tones)
    usual = {pitch: spelling_in(sharps, pitch) for pitch in range(12)}
    for spelling, _ in reversed(Counter(spellings).most_common()):
        if spelling is not None:
            usual[spelling * 7 % 12] = spelling
    by_pitch = [note_name(usual[pitch % 12], pitch) for pitch in range(N_PITCHES)]
    by_tone = [
        by_pitch[tone.pitch] if spelling is None else note_name(spelling, tone.pitch)
        for tone, spelling in zip(tones, spellings, strict=True)
    ]
    return by_tone, by_pitch


def title_of(reading: Reading, engraving: Engraving) -> str:
    """Return the title in the score or, if it has none, the name of its file."""
    title = engraving.edition.title
    if title and not re.fullmatch(
        r"(music21 fragment|untitled.*|.*\.(mxl|xml|musicxml))", title, re.I
    ):
        return title
    return PurePath(reading.id).name or "Melody"
