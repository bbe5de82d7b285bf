"""An MEI layer: its notes, chords and rests laid end to end."""

import math
from itertools import takewhile
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21_pulse.errors import ReadError
from music21_pulse.reading.bars import Extent, bar_length
from music21_pulse.reading.formats.mei_markup import ID
from music21_pulse.reading.formats.mei_staves import Head, Staff
from music21_pulse.reading.formats.words import is_sung
from music21_pulse.reading.notation import STEPS, TOLERANCE, Note, check_length

_QUARTERS = {"maxima": 32.0, "long": 16.0, "breve": 8.0} | {str(2**i): 4 / 2**i for i in range(12)}
#: The share of a bar that each sign repeats.
_REPEATED = {"mRpt": 1.0, "halfmRpt": 0.5}
_REFUSED = {
    **dict.fromkeys(("mRpt2", "multiRpt"), "a sign that repeats several bars"),
    **dict.fromkeys(("syllable", "neume"), "neumes"),
    "tabGrp": "tablature",
}


class Event(NamedTuple):
    """What an id names: when it begins, and its notes. A rest has those that it follows."""

    onset: float
    heads: list[Head]


class Span(NamedTuple):
    """A ``<tupletSpan>``: its ratio, and the id of its last note."""

    ratio: float
    last: str


def tuplet_ratio(tuplet: Element) -> float:
    """Return the share of their written length that a tuplet's notes take."""
    count = int(tuplet.get("num", 3))
    if count < 1:
        raise ReadError(f"a <{tuplet.tag}> has {count} notes")
    below = 2 ** math.floor(math.log2(count))
    return (
        int(tuplet.get("numbase") or (below if below < count else 3 * max(count // 4, 1))) / count
    )


def beat_length(metre: str | None) -> float:
    """Return the quarter notes in the unit of a metre, in which timestamps count."""
    return 4 / int(metre.rpartition("/")[2]) if metre else 1.0


class Layer:
    """One voice of a staff, through all its bars.

    It adds what it reads to ``events``, and finds in ``spans`` the tuplets that begin at an id.
    """

    def __init__(
        self, name: str, staff: Staff, events: dict[str, Event], spans: dict[str, list[Span]]
    ) -> None:
        self.name, self.staff, self.events, self.spans = name, staff, events, spans
        self.heads: list[Head] = []
        self.last: list[Head] = []  # The last note or chord.
        self.open_spans: list[Span] = []
        self.now = self.sounding = 0.0
        self.bar = 0
        self.is_cue = False
        # A note may leave out the duration and octave of the one before.
        self.duration: str | None = None
        self.octave: str | None = None

    def add_bar(self, layer: Element, start: float, bar: int) -> Extent:
        """Read a ``<layer>``. A rest for the whole bar takes no time of its own."""
        self.now = self.sounding = start
        self.bar, self.is_cue = bar, layer.get("cue") == "true"
        self._add_all(layer, 1.0, False)
        return Extent(
            self.now - start, self.sounding - start, bar_length(self.staff.settings.metre)
        )

    def _add_all(self, parent: Element, ratio: float, grace: bool) -> None:
        for element in parent:
            tag = element.tag
            if tag in ("note", "chord", "rest", "space"):
                self._add_event(element, ratio, grace or "grace" in element.attrib)
            elif tag == "tuplet":
                self._add_all(element, ratio * tuplet_ratio(element), grace)
            elif tag == "fTrem":  # Each of its two notes is written with the length of both.
                self._add_all(element, ratio / 2, grace)
            elif tag in ("keySig", "meterSig", "meterSigGrp", "clef"):
                self.staff.define(element, self.now)
            elif tag in _REPEATED:
                self._repeat(_REPEATED[tag] * bar_length(self.staff.settings.metre))
            elif tag == "beatRpt":
                beats = float(element.get("beatdef", 1))
                self._repeat(beats * beat_length(self.staff.settings.metre))
            elif tag == "mRest":
                self._name(element, self.last)
            elif tag in _REFUSED:
                raise ReadError(f"cannot read {_REFUSED[tag]} (<{tag}>)")
            else:
                self._add_all(element, ratio, grace or tag == "graceGrp")

    def _add_event(self, element: Element, ratio: float, grace: bool) -> None:
        notes = list(element.iter("note"))
        ids = [name for one in (element, *notes) if (name := one.get(ID))]
        for name in dict.fromkeys(ids):
            self.open_spans += self.spans.get(name, [])
        # Some files give one tuplet both as an element and as a span.
        ratio *= math.prod(span.ratio for span in self.open_spans if span.ratio != ratio)
        if "num" in element.attrib and ratio == 1:
            ratio = tuplet_ratio(element)
        if "tuplet" in element.attrib and ratio == 1 and not (grace or self.open_spans):
            raise ReadError("a note has @tuplet, but no <tuplet> or <tupletSpan> gives its ratio")
        timed = next((one for one in (element, *notes) if "dur" in one.attrib), element)
        length = 0.0 if grace else ratio * self._written(timed, element)
        heads = []
        for note in notes:
            if self.is_cue or "true" in (note.get("cue"), element.get("cue")):
                continue
            differs = "dur" in note.attrib and note is not timed and not grace
            own = ratio * self._written(note, element) if differs else length
            if head := self._head(note, element, own):
                heads.append(head)
                self._name(note, [head])
        self.heads += heads
        self.staff.heads += heads
        self.last = heads if heads and not grace else self.last
        self._name(element, heads if notes else self.last)
        if notes:
            self.sounding = self.now + length
            syllables = [element.get("syl"), *(syl.text for syl in element.iter("syl"))]
            self.staff.part.has_lyrics |= any(map(is_sung, syllables))
        self.now += length
        self.open_spans = [span for span in self.open_spans if span.last not in ids]

    def _name(self, element: Element, heads: list[Head]) -> None:
        self.events.setdefault(element.get(ID, ""), Event(self.now, heads))
        if "fermata" in element.attrib:
            for head in heads:
                head.note.ends_phrase = True

    def _written(self, element: Element, chord: Element) -> float:
        """Return the quarter notes that a note, chord or rest is written as."""
        if (played := element.get("dur.ges")) in _QUARTERS and "dots.ges" in element.attrib:
            # A final long of early music is drawn longer than it lasts.
            return _QUARTERS[played] * (2 - 0.5 ** int(element.attrib["dots.ges"]))
        self.duration = element.get("dur") or self.staff.settings.duration or self.duration
        if self.duration is None:
            if element.tag == "space":
                return 0.0
            raise ReadError(f"a <{element.tag}> has no duration")
        if self.duration not in _QUARTERS:
            raise ReadError(f"cannot read the duration {self.duration!r:.20}: is it mensural?")
        dots = element.get("dots") or len(element.findall("dot"))
        if not dots and "dur" not in chord.attrib:
            dots = chord.get("dots", 0)
        return _QUARTERS[self.duration] * (2 - 0.5 ** int(dots))

    def _head(self, element: Element, chord: Element, length: float) -> Head | None:
        settings = self.staff.settings
        step = element.get("pname", element.get("pname.ges", "")).upper()
        if settings.is_percussion or step not in STEPS:
            self.staff.part.has_percussion = True
            return None
        self.octave = element.get("oct") or element.get("oct.ges") or settings.octave or self.octave
        if self.octave is None:
            raise ReadError(f"the note {step} has no octave")
        tie = element.get("tie", chord.get("tie", ""))
        note = Note(
            self.now, self.now + length, 0, (self.staff.number, self.name), name=element.get(ID, "")
        )
        note.tied_on, note.tied_from = "i" in tie or "m" in tie, "t" in tie or "m" in tie
        return Head(note, element, step, int(self.octave), self.staff.number, settings, self.bar)

    def _repeat(self, length: float) -> None:
        """Write out a sign that stands for the last beat, half bar or bar."""
        if not length > 0:
            raise ReadError("cannot read a sign that repeats a bar where there is no metre")
        start = self.now - length - TOLERANCE
        recent = takewhile(lambda head: head.note.onset > start, reversed(self.heads))
        heads = [head.moved(length, self.bar) for head in recent][::-1]
        self.heads += heads
        self.staff.heads += heads
        check_length(len(self.staff.heads))
        self.now = self.sounding = self.now + length
