"""MEI in common notation: its movements, their bars, and the marks that point at notes.

Verovio plays only the accidentals that each note spells out, and ends the process on some
damaged files, so the elements are read here.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21_pulse.errors import ReadError
from music21_pulse.reading.bars import Extent, bar_length, shared_length
from music21_pulse.reading.formats import chord_symbols, mei_markup
from music21_pulse.reading.formats.mei_layers import Event, Layer, Span, beat_length, tuplet_ratio
from music21_pulse.reading.formats.mei_markup import text_of
from music21_pulse.reading.formats.mei_staves import Head, Settings, Staff, settle_pitches
from music21_pulse.reading.formats.words import tidy
from music21_pulse.reading.formats.xml_text import xml_root
from music21_pulse.reading.notation import (
    TOLERANCE,
    Barline,
    ChordSymbol,
    Entry,
    Score,
    check_length,
    collector_paused,
)

_HEAVY = ("dbl", "end", "heavy", "dblheavy", "rptstart", "rptend", "rptboth")
_OCTAVES = {"8": 1, "15": 2, "22": 3}
#: Timestamps are written to a few decimals, so they may miss a note by this many quarters.
_NEAR = 0.02


@collector_paused()
def entries(text: str) -> list[Entry]:
    """List the movements."""
    check_length(text.count("<note"))
    root = xml_root(text)
    mei_markup.edit(root)
    movements = [
        movement
        for music in root.findall("music") or root.findall("mei/music") or [root]
        for division in music.iter()
        if (movement := division.findall("score") or division.findall("parts/part"))
        and division.tag != "incip"
    ]
    if not movements:
        raise ReadError(f"its root <{root.tag}> holds no MEI <score>")
    about = mei_markup.work_and_composer(root)
    return [Entry(str(i), partial(_parse, one, *about)) for i, one in enumerate(movements, 1)]


def _parse(movement: list[Element], work: str, composer: str) -> Score:
    """Read a ``<score>``, or each ``<part>`` of a movement that is given as separate parts."""
    score = Score([], work=work, composer=composer)
    for element in movement:
        _Movement(score).read(element)
    score.chords = chord_symbols.in_order(score.chords)
    return score


class _Bar(NamedTuple):
    start: float
    beat: float


class _Movement:
    """Reads bar after bar, and then the ties, octave lines and other marks."""

    def __init__(self, score: Score) -> None:
        self.score = score
        self.settings = Settings({})  # Those of a staff that is not yet defined.
        self.staves: dict[str, Staff] = {}
        self.layers: dict[tuple[str, str], Layer] = {}
        self.events: dict[str, Event] = {}
        self.spans: dict[str, list[Span]] = defaultdict(list)
        self.bars: list[_Bar] = []
        self.barlines: list[Barline] = []
        self.marks: list[tuple[Element, int]] = []  # With the index of the bar.
        self.now = 0.0

    def read(self, movement: Element) -> None:
        for span in movement.iter("tupletSpan"):
            ids = span.get("plist", "").split() or [""]
            first, last = span.get("startid", ids[0]), span.get("endid", ids[-1])
            if not (first and last):
                raise ReadError("a <tupletSpan> does not name its first and last notes")
            self.spans[first.lstrip("#")].append(Span(tuplet_ratio(span), last.lstrip("#")))
        self.add_section(movement)
        for staff in self.staves.values():
            staff.heads.sort(key=_onset)
            staff.part.barlines, staff.part.end = list(self.barlines), self.now
        for mark, bar in self.marks:
            self.add_mark(mark, bar)
        settle_pitches(self.staves)
        self.score.parts += [staff.part for staff in self.staves.values()]

    def add_section(self, section: Element) -> None:
        for element in section:
            if element.tag == "measure":
                self.add_bar(element)
            elif element.tag in ("scoreDef", "staffDef"):
                self.define(element, "")
            elif element.tag in ("section", "ending"):
                if element.tag == "ending":
                    first = re.match(r"\D*1\b", element.get("n", element.get("label", "")))
                    self.barlines.append(Barline(self.now, ending=1 if first else 2))
                self.add_section(element)
        if section.find("staff") is not None:  # Music without bars.
            self.add_bar(section)

    def staff(self, number: str) -> Staff:
        if number not in self.staves:
            self.staves[number] = Staff(number, self.settings)
            self.staves[number].part.metres.append((self.now, self.settings.metre))
        return self.staves[number]

    def define(self, element: Element, group: str) -> None:
        """Follow a definition of the score or a staff. A staff may take its group's name."""
        name = tidy(element.get("label")) or text_of(element.find("label")) or group
        if element.tag == "staffDef":
            staff = self.staff(element.get("n", "1"))
            staff.define(element, self.now)
            staff.part.name = staff.part.name or name
        elif element.tag == "scoreDef":
            self.settings, name = self.settings.after(element), ""
            for staff in self.staves.values():
                staff.define(element, self.now)
            self.add_tempo(element, self.now)
        for child in element:
            if child.tag in ("staffGrp", "staffDef"):
                self.define(child, name)

    def add_bar(self, measure: Element) -> None:
        extents = []
        for position, element in enumerate(measure, 1):
            if element.tag in ("scoreDef", "staffDef") and measure.tag == "measure":
                self.define(element, "")
            elif element.tag == "staff":
                extents += self.add_staff(element, element.get("n", str(position)))
            elif element.tag in ("tie", "octave", "fermata", "harm", "tempo", "lyrics"):
                self.marks.append((element, len(self.bars)))
        metre = next((staff.settings for staff in self.staves.values()), self.settings).metre
        full = bar_length(metre)
        length = shared_length(extents or [Extent(0, 0, full)]) or (full if full > 0 else 0)
        number = re.match(r"\d+", measure.get("n", "") if measure.tag == "measure" else "")
        heavy = measure.get("left") in _HEAVY
        self.bars.append(_Bar(self.now, beat_length(metre)))
        self.barlines.append(Barline(self.now, int(number[0]) if number else None, heavy))
        count = max((int(rest.get("num", 1)) for rest in measure.iter("multiRest")), default=1)
        check_length(len(self.barlines) + count, "bars")
        self.barlines += [Barline(self.now + i * length) for i in range(1, count)]
        self.now = round(self.now + count * length, 10)
        self.barlines.append(Barline(self.now, heavy=measure.get("right") in _HEAVY))
        for layer in self.layers.values():  # A tuplet may end in another layer.
            layer.open_spans = [span for span in layer.open_spans if span.last not in self.events]

    def add_staff(self, element: Element, number: str) -> list[Extent]:
        staff, extents = self.staff(number), []
        for definition in element.findall("staffDef"):
            staff.define(definition, self.now)
        for position, layer in enumerate(element.findall("layer"), 1):
            name = layer.get("n", str(position))
            if (number, name) not in self.layers:
                self.layers[number, name] = Layer(name, staff, self.events, self.spans)
            extents.append(self.layers[number, name].add_bar(layer, self.now, len(self.bars)))
        return extents

    def add_mark(self, mark: Element, bar: int) -> None:
        start = self.place(mark, "startid", mark.get("tstamp", "1"), bar)
        end = self.place(mark, "endid", mark.get("tstamp2"), bar)
        assert start is not None
        if mark.tag == "tie":
            _tie(start.heads, end.heads if end else [])
        elif mark.tag == "fermata":
            for head in start.heads or self.last_before(mark, start.onset):
                head.note.ends_phrase = True
        elif mark.tag == "octave" and "coll" not in mark.attrib:
            _shift(mark, self.between(mark, start, (end or start).onset))
        elif mark.tag == "harm" and (chord := chord_symbols.parse(text_of(mark))):
            shift = next((staff.settings.transposition for staff in self.named(mark)), 0)
            self.score.chords.append(
                chord_symbols.transposed(ChordSymbol(start.onset, *chord), shift)
            )
        elif mark.tag == "tempo":
            self.add_tempo(mark, start.onset)
        elif mark.tag == "lyrics":
            for staff in self.named(mark):
                staff.part.has_lyrics = True

    def add_tempo(self, element: Element, time: float) -> None:
        if "midi.bpm" in element.attrib:
            self.score.tempos.append((time, float(element.attrib["midi.bpm"])))
        elif "mm" in element.attrib and (unit := element.get("mm.unit", "4")).isdigit():
            beat = 4 / int(unit) * (2 - 0.5 ** int(element.get("mm.dots", 0)))
            self.score.tempos.append((time, float(element.attrib["mm"]) * beat))

    def place(self, mark: Element, pointer: str, stamp: str | None, bar: int) -> Event | None:
        """Find where a mark starts or ends: at an id, or at a timestamp such as ``1m+2.5``."""
        if (name := mark.get(pointer, "").lstrip("#")) and name in self.events:
            return self.events[name]
        if stamp is None:
            return None
        bars, _, beats = stamp.replace(" ", "").rpartition("m+")
        start, beat = self.bars[min(bar + int(bars or 0), len(self.bars) - 1)]
        time = start + max(float(beats) - 1, 0) * beat
        return Event(time, self.between(mark, Event(time, []), time))

    def named(self, mark: Element) -> list[Staff]:
        return [self.staves[n] for n in mark.get("staff", "").split() if n in self.staves]

    def between(self, mark: Element, start: Event, end: float) -> list[Head]:
        """Return the notes of a mark's staves and layers that begin from one time to another."""
        staves = self.named(mark) or [self.staves[head.staff] for head in start.heads[:1]]
        heads = []
        for staff in staves or list(self.staves.values())[:1]:
            first = bisect_left(staff.heads, start.onset - _NEAR, key=_onset)
            heads += staff.heads[first : bisect_right(staff.heads, end + _NEAR, key=_onset)]
        layers = mark.get("layer", "").split()
        voices = {(number, layer) for number in self.staves for layer in layers}
        return [head for head in heads if not layers or head.note.voice in voices]

    def last_before(self, mark: Element, time: float) -> list[Head]:
        """Return the last note before a time, on each of a mark's staves."""
        ends = [(s, bisect_right(s.heads, time + TOLERANCE, key=_onset)) for s in self.named(mark)]
        return [staff.heads[end - 1] for staff, end in ends if end]


def _onset(head: Head) -> float:
    return head.note.onset


def _shift(line: Element, heads: list[Head]) -> None:
    """Move the notes under an octave line, unless the file says itself which are moved."""
    if not any("oct.ges" in head.element.attrib for head in heads):
        octaves = _OCTAVES.get(line.get("dis", "8"), 0)
        for head in heads:
            head.octave_line = -octaves if line.get("dis.place") == "below" else octaves


def _tie(starts: list[Head], ends: list[Head]) -> None:
    """Tie the notes that two chords have in common, or one note whose tie has no end."""
    for start in starts:
        same = [end for end in ends if (end.step, end.octave) == (start.step, start.octave)]
        same = same or (ends if len(starts) == len(ends) == 1 else [])  # It may be spelled anew.
        start.note.tied_on |= bool(same) or not ends
        for end in same:
            end.note.tied_from = True
