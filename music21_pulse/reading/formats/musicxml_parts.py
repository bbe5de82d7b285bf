"""One ``<part>`` of a MusicXML score, read a bar at a time."""

import re
from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21_pulse.errors import ReadError
from music21_pulse.reading.bars import Extent, bar_length
from music21_pulse.reading.formats import musicxml_signs as signs
from music21_pulse.reading.formats.chord_symbols import transposed
from music21_pulse.reading.formats.words import is_sung
from music21_pulse.reading.notation import (
    LIGHT_BARLINES,
    STEPS,
    TOLERANCE,
    Barline,
    ChordSymbol,
    Note,
    Part,
    Score,
)

#: Stands for the number of a staff, in a sign that holds for all of them.
_EVERY_STAFF = 0


class _Change(NamedTuple):
    """A transposition, or whether a clef is for percussion, from a time on."""

    time: float
    staff: int
    value: float


class PartReader:
    """Collects a part's notes as one ``Part`` for each staff."""

    def __init__(self, name: str, score: Score) -> None:
        self.name, self.score = name, score
        self.staves: dict[int, Part] = defaultdict(Part)
        self.divisions = 1.0
        self.full = bar_length(None)
        self.barlines: list[Barline] = []
        self.metres: list[tuple[int, float, str | None]] = []
        self.chords: list[ChordSymbol] = []
        self.transpositions: list[_Change] = []
        self.drum_clefs: list[_Change] = []
        self.number: int | None = None
        self.closes_heavily = False
        self.last: list[Note] = []  # The last note or chord.
        self.stem = Element("note")  # The first note of the last chord.
        # Within a bar: the time, when the last note began, and when the last pitch ends.
        self.now = self.onset = self.sounding = 0.0

    def add_bar(self, measure: Element, start: float) -> Extent:
        """Read a ``<measure>`` that begins at a time."""
        self._open_bar(measure.get("number", ""), start)
        # A backup counts in divisions, which may be rounded, so each count's time is kept.
        count, times, end = 0.0, {0.0: start}, start
        for element in measure:
            tag = element.tag
            if tag == "note":
                count += self._add_note(element)
                times[count] = self.now
            elif tag in ("backup", "forward"):
                step = float(element.findtext("duration") or 0)
                step = step if tag == "forward" else -min(step, count)
                count += step
                self.now = times.get(count, start + signs.quarters(count, self.divisions))
            elif tag == "attributes":
                before = self.divisions
                self._set_attributes(element)
                if self.divisions != before:
                    count, times = count * self.divisions / before, {0.0: start}
            else:
                self._add_sign(element)
            if self.now > end:
                end = self.now
        written = end - start
        if self.sounding == start and self.full > 0 and _is_bar_rest(measure, written):
            written = self.full
        return Extent(written, self.sounding - start, self.full)

    def _open_bar(self, label: str, start: float) -> None:
        if number := re.match(r"\D?(\d+)", label):
            # Finale calls a bar that it leaves out of the count X1, X2, ...
            self.number = self.number if label[0] == "X" else int(number[1]) or None
        else:
            self.number = None
        self.barlines.append(Barline(start, self.number, self.closes_heavily))
        self.closes_heavily = False
        self.now = self.onset = self.sounding = start

    def _add_note(self, element: Element) -> float:
        """Read a ``<note>``, and return the divisions by which it moves the time on."""
        find, text_of = element.find, element.findtext
        if find("grace") is not None:
            return 0
        count = float(text_of("duration") or 0)
        if (ratio := find("time-modification")) is None:
            length = signs.quarters(count, self.divisions)
        else:
            length = signs.tuplet_length(element, ratio, count, self.divisions)
        if find("chord") is None:
            self.onset, self.stem = self.now, element
            self.now += length
        else:
            count = 0
            # Sibelius leaves the dot out of the durations of a chord's later notes.
            if not length or (find("dot") is not None and signs.drawn_alike(element, self.stem)):
                length = self.now - self.onset
        pitch, notations = find("pitch"), find("notations")
        if pitch is not None and find("cue") is None:
            staff = self.staves[int(text_of("staff") or 1)]
            end = self.onset + length
            note = Note(self.onset, end, _midi_pitch(pitch), (id(self), text_of("voice")))
            if element is self.stem or not self.last or self.last[0].onset != self.onset:
                self.last = [note]
            else:
                note.ends_phrase = self.last[0].ends_phrase
                self.last.append(note)
            note.name = element.get("id", "")
            staff.notes.append(note)
            if end > self.sounding:
                self.sounding = end
            # Some programs write only the drawn tie.
            for tie in element.findall("tie") or (
                () if notations is None else element.iter("tied")
            ):
                kind = tie.get("type")
                note.tied_on |= kind in ("start", "continue")
                note.tied_from |= kind in ("stop", "continue")
            if not staff.has_lyrics and find("lyric") is not None:
                staff.has_lyrics = any(is_sung(text.text) for text in element.iter("text"))
        elif find("unpitched") is not None:
            self.staves[int(text_of("staff") or 1)].has_percussion = True
            self.sounding = max(self.sounding, self.now)
        if notations is not None and list(element.iter("fermata")):
            self._end_phrase()
        return count

    def _end_phrase(self) -> None:
        """Mark the last chord. A fermata on a rest or barline is for the notes before it."""
        for note in self.last:
            note.ends_phrase |= note.onset < self.now  # After a backup, they may be yet to come.

    def _set_attributes(self, attributes: Element) -> None:
        for element in attributes:
            staff = int(element.get("number") or _EVERY_STAFF)
            if element.tag == "divisions":
                self.divisions = float(element.text or 1)
                if not self.divisions > 0:
                    raise ReadError(f"<divisions> is {element.text}; it must be above 0")
            elif element.tag == "time":
                metre = signs.metre_of(element)
                self.metres.append((staff, self.now, metre))
                self.full = bar_length(metre)
            elif element.tag == "transpose":
                semitones = float(element.findtext("chromatic") or 0)
                semitones += 12 * int(element.findtext("octave-change") or 0)
                self.transpositions.append(_Change(self.now, staff, semitones))
            elif element.tag == "clef":
                drums = (element.findtext("sign") or "").strip() == "percussion"
                self.drum_clefs.append(_Change(self.now, staff or 1, drums))

    def _add_sign(self, element: Element) -> None:
        if element.tag in ("direction", "sound"):
            if tempo := signs.tempo_of(element):
                self.score.tempos.append((self.now, tempo))
        elif element.tag == "harmony":
            if chord := signs.chord_of(element):
                offset = signs.quarters(float(element.findtext("offset") or 0), self.divisions)
                self.chords.append(ChordSymbol(max(self.now + offset, 0), *chord))
        elif element.tag == "barline":
            self._add_barline(element)

    def _add_barline(self, barline: Element) -> None:
        style = (barline.findtext("bar-style") or "regular").strip()
        heavy = style not in LIGHT_BARLINES or barline.find("repeat") is not None
        if barline.get("location", "right") == "right":
            self.closes_heavily |= heavy
        elif heavy:
            self.barlines.append(Barline(self.now, heavy=True))
        for ending in barline.findall("ending"):
            if ending.get("type") == "start":
                first = re.match(r"\s*1\b", ending.get("number", "")) is not None
                self.barlines.append(Barline(self.now, ending=1 if first else 2))
        if barline.find("fermata") is not None:
            self._end_phrase()

    def finish(self, end: float) -> list[Part]:
        """Return the staves from the top down, at sounding pitch, and add the chord symbols."""
        for number, staff in (self.staves or {1: self.staves[1]}).items():
            staff.name, staff.barlines, staff.end = self.name, list(self.barlines), end
            staff.metres = [(t, m) for n, t, m in self.metres if n in (number, _EVERY_STAFF)]
            onsets = [note.onset for note in staff.notes]
            if shifts := _in_force(self.transpositions, number, onsets):
                for note, shift in zip(staff.notes, shifts, strict=True):
                    note.pitch += shift
            if any(drums := _in_force(self.drum_clefs, number, onsets)):
                staff.has_percussion = True
                staff.notes = [n for n, drum in zip(staff.notes, drums, strict=True) if not drum]
        if shifts := _in_force(self.transpositions, 1, [chord.onset for chord in self.chords]):
            self.chords = list(map(transposed, self.chords, shifts, strict=True))
        self.score.chords += self.chords
        return [self.staves[number] for number in sorted(self.staves)]


def _midi_pitch(pitch: Element) -> float:
    step, octave = pitch.findtext("step") or "", pitch.findtext("octave")
    letter = STEPS.get(step.strip().upper())
    if letter is None or not octave:
        raise ReadError(f"a note has the step {step!r:.20} and the octave {octave!r:.20}")
    return 12 * int(octave) + 12 + letter + float(pitch.findtext("alter") or 0)


def _is_bar_rest(measure: Element, written: float) -> bool:
    """Tell whether a silent bar is empty or has the whole rest that fills a bar in any metre."""
    rests = measure.findall("note")
    return not written or (len(rests) == 1 and abs(written - 4) < TOLERANCE)


def _in_force(changes: list[_Change], staff: int, times: list[float]) -> list[float]:
    """Return the value that holds on a staff at each time, or nothing if it is always 0."""
    own = [change for change in changes if change.staff in (staff, _EVERY_STAFF)]
    if not any(change.value for change in own):
        return []
    own.sort(key=lambda change: change.time)
    starts = [change.time - TOLERANCE for change in own]
    values = [0, *(change.value for change in own)]
    return [values[bisect_right(starts, time)] for time in times]
