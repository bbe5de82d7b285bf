"""MusicXML as Verovio needs it."""

import math
from itertools import groupby
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from music21_pulse.reading.formats import musicxml

_VALUES = ("breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th")


def prepared_musicxml(text: str) -> str:
    """Return a score with the values and tuplets written out that Verovio does not infer."""
    root = musicxml.document(text)
    divisions = 1.0
    for measure in root.iterfind("part/measure"):
        divisions = float(measure.findtext("attributes/divisions") or divisions)
        _give_values(measure, divisions)
        if measure.find("note/time-modification") is not None:
            _mark_tuplets(measure)
    return ElementTree.tostring(root, "unicode")


def _give_values(measure: Element, divisions: float) -> None:
    """Write each note that has no value as the longest that fits, or Verovio draws a quarter."""
    for note in measure.iterfind("note[pitch][duration]"):
        if note.find("type") is None:
            quarters = float(note.findtext("duration") or 0) / divisions
            fitting = (name for k, name in enumerate(_VALUES) if 8 / 2**k <= quarters)
            SubElement(note, "type").text = next(fitting, _VALUES[-1])
            if math.log2(max(quarters, 1e-3) / 1.5) % 1 == 0:
                SubElement(note, "dot")


def _mark_tuplets(measure: Element) -> None:
    """Put unseen brackets around tuplets that have none, or Verovio gives them plain lengths."""
    notes = [n for n in measure.iterfind("note") if n.find("chord") is n.find("grace") is None]
    depth = 0

    def run_of(note: Element) -> tuple[str | None, str] | None:
        nonlocal depth
        marks = [mark.get("type") for mark in note.iterfind("notations/tuplet")]
        bracketed = marks or depth > 0
        depth += marks.count("start") - marks.count("stop")
        ratio = note.findtext("time-modification/actual-notes")
        return None if bracketed or ratio is None else (note.findtext("voice"), ratio)

    for kind, run in groupby(notes, run_of):
        first, *others = run
        for note, end in ((first, "start"), (others[-1], "stop")) if kind and others else ():
            unseen = {"type": end, "bracket": "no", "show-number": "none"}
            notations = note.find("notations")
            SubElement(
                SubElement(note, "notations") if notations is None else notations, "tuplet", unseen
            )
