"""What Verovio has engraved: the noteheads of each bar, read from its MEI."""

import re
from bisect import bisect_right
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21_pulse.reading.formats import mei
from music21_pulse.reading.formats.mei_markup import ID, edit, text_of
from music21_pulse.reading.formats.xml_text import xml_root
from music21_pulse.reading.notation import TOLERANCE, Score


class Notehead(NamedTuple):
    """One notehead. ``offset``, since its bar began, and ``length`` are in quarter notes.

    ``pitch`` is as it sounds. ``step`` is its written letter and octave, such as ``"c4"``.
    ``tied`` tells whether it seems to continue an earlier note.
    """

    id: str
    bar: int
    staff: int
    offset: float
    length: float
    pitch: int
    step: str
    transposed: bool
    tied: bool


class EngravedBar(NamedTuple):
    """A bar that has notes: its id, when it starts in the engraving, and its noteheads."""

    id: str
    start: float
    heads: list[Notehead]


class Edition(NamedTuple):
    """An engraved score's bars, the words at its head, and its key signature's sharps or flats."""

    bars: list[EngravedBar]
    title: str = ""
    composer: str = ""
    sharps: int | None = None


def edition_of(text: str) -> Edition:
    """Read Verovio's MEI as a musician would read the page. Grace notes are left out."""
    printed = re.sub(r' (accid\.ges|cue)="[^"]*"', "", text)  # A small note may be a real one.
    score, root = mei.entries(printed)[0].parse(), xml_root(printed)
    assert isinstance(score, Score)
    edit(root)
    key = re.search(r'(?:keysig|<keySig[^>]* sig)="(\d)([sf]?)"', text)
    return Edition(
        _bars(score, root),
        text_of(root.find("meiHead/fileDesc/titleStmt/title")) or score.work,
        score.composer,
        int(key[1]) * (-1 if key[2] == "f" else 1) if key else None,
    )


def _bars(score: Score, root: Element) -> list[EngravedBar]:
    notes = {note.name: note for part in score.parts for note in part.notes}
    barlines = sorted(line.time for line in score.parts[0].barlines)
    transposed = {
        int(staff.attrib["n"])
        for staff in root.iter("staffDef")
        if float(staff.get("trans.semi", 0)) % 12
    }
    bars: list[EngravedBar] = []
    for measure in root.iterfind("music//measure"):
        found = [
            (int(staff.get("n", 1)), element, notes[name])
            for staff in measure.iter("staff")
            for element in staff.iter("note")
            if (name := element.get(ID, "")) in notes
        ]
        if not found:
            continue
        earliest = min(note.onset for *_, note in found)
        start = barlines[max(bisect_right(barlines, earliest + TOLERANCE) - 1, 0)]
        heads = [
            Notehead(
                note.name,
                len(bars),
                staff,
                round(note.onset - start, 6),
                note.end - note.onset,
                round(note.pitch),
                element.get("pname", "c") + element.get("oct", "4"),
                staff in transposed,
                # Early music hides the notes that draw out a final long, and their ties.
                note.tied_from or element.get("visible") == "false",
            )
            for staff, element, note in found
        ]
        bars.append(EngravedBar(measure.get(ID, ""), start, heads))
    return bars
