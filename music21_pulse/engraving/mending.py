"""Small changes to a score's MEI, so that the page shows what we read and what a musician needs."""

import math
import re

from music21_pulse.engraving.noteheads import Edition, Notehead
from music21_pulse.engraving.spelling import spelling_as, written
from music21_pulse.engraving.tones import Tones
from music21_pulse.melody import Melody

_ACCIDENTALS = {-2: "ff", -1: "f", 0: "n", 1: "s", 2: "x"}


def with_bar_numbers(
    mei: str, edition: Edition, melodies: list[Melody], tones: Tones, heads: list[list[Notehead]]
) -> str:
    """Number the bars as the melodies do, if they have no numbers."""
    if re.search(r'<measure [^>]*\bn="', mei):
        return mei
    numbers = {
        edition.bars[heads[tone][0].bar].id: int(number)
        for melody, own in zip(melodies, tones.of_melody, strict=True)
        for tone, number in zip(own, melody.measure.tolist(), strict=True)
        if heads[tone] and not math.isnan(number)
    }

    def numbered(bar: re.Match[str]) -> str:
        return f'{bar[0]} n="{numbers[bar[1]]}"' if bar[1] in numbers else bar[0]

    return re.sub(r'<measure xml:id="([^"]*)"', numbered, mei)


def without_stray_ties(mei: str, edition: Edition) -> str:
    """Remove ties that run on over whole bars, as one does that its file never closes."""
    bar_of = {head.id: head.bar for bar in edition.bars for head in bar.heads}

    def kept(tie: re.Match[str]) -> str:
        ends = [bar_of[name] for name in re.findall(r'id="#([^"]*)"', tie[0]) if name in bar_of]
        return "" if ends and max(ends) - min(ends) > 1 else tie[0]

    return re.sub(r"<tie [^>]*/>", kept, mei)


def without_words(mei: str) -> str:
    """Remove directions, and all verses but the first, for which an excerpt has no room."""
    return re.sub(r'(?s)<(dir|tempo|verse(?=[^>]* n="(?!1")))\b[^>]*(?<!/)>.*?</\1>', "", mei)


def with_accidentals(mei: str, tones: Tones, heads: list[list[Notehead]]) -> str:
    """Print the accidentals without which a note would look like another pitch than we read."""
    notes = [(own[0], tone.pitch) for tone, own in zip(tones.all, heads, strict=True) if own]
    signs: dict[str, str] = {}
    added: dict[tuple[int, int, str], int] = {}  # The semitones last printed on a line of a bar.
    for head, pitch in sorted(notes, key=lambda note: note[0].offset):
        spelling = None if head.transposed else spelling_as(head.step[0], pitch)
        if spelling is None:
            continue
        line, alteration = (head.bar, head.staff, head.step), written(spelling, pitch)[1]
        if added[line] != alteration if line in added else (head.pitch - pitch) % 12:
            added[line], signs[head.id] = alteration, _ACCIDENTALS[alteration]

    def signed(note: re.Match[str]) -> str:
        name, attributes, children = note[1], note[2], note[3] or ""
        if name not in signs or ' accid="' in note[0]:
            return note[0]
        attributes = re.sub(r' accid\.ges="[^"]*"', "", attributes)
        children = re.sub(r"<accid [^>]*/>", "", children)
        return f'<note xml:id="{name}"{attributes} accid="{signs[name]}">{children}</note>'

    pattern = r'(?s)<note xml:id="([^"]*)"([^>]*?)(?:/>|>(.*?)</note>)'
    return re.sub(pattern, signed, mei) if signs else mei
