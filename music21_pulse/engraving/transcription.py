"""Notation for music that has no score of its own, as from MIDI or a list of notes.

Bars are built one by one, because music21's ``makeNotation`` takes quadratic time.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from statistics import median
from typing import Any, NamedTuple

from music21 import bar, chord, clef, exceptions21, key, layout, meter, note, pitch, stream, tie
from music21.stream import makeNotation

from music21_pulse.engraving.barring import WrittenBar, bars_of
from music21_pulse.engraving.rhythm import Beats
from music21_pulse.engraving.spelling import key_signature, spelling_in, written
from music21_pulse.engraving.tones import Tone, Tones, with_times
from music21_pulse.melody import Melody

#: For each tone, the (note or chord, notehead) pairs that it is written as.
Written = list[list[tuple[Any, Any]]]

_MIDDLE_C = 60
#: A note is written as lasting until the next if it fills this share of the time, as MIDI notes
#: are cut short to sound detached. One that overlaps the next by under this many quarters is cut.
_DETACHED, _LEGATO = 0.7, 0.2


class _Event(NamedTuple):
    """Tones that begin and end together."""

    start: Fraction
    end: Fraction
    tones: list[int]


def transcribed(
    melodies: Sequence[Melody], tones: Tones, sharps: int | None = None
) -> tuple[stream.Score, Written]:
    """Write tones in the bars that the melodies imply, with played timing rounded.

    ``sharps`` is the key signature, if it is known.
    """
    if sharps is None:
        sharps = key_signature(tone.pitch for tone in tones.all)
    writer = _Writer([with_times(melody) for melody in melodies], tones, sharps)
    by_part = defaultdict(list)
    for index, tone in enumerate(tones.all):
        by_part[tone.part].append(index)
    score = stream.Score()
    for part, members in sorted(by_part.items()):
        name = tones.names[part]
        has_two_staves = sum(tones.names[other] == name for other in by_part) > 1
        hands = [members] if has_two_staves else _hands(members, tones.all)
        staves = [writer.staff(some, name) for some in hands]
        staves[0].partName = name or None
        for staff in staves:
            score.insert(0, staff)
        if len(staves) > 1:
            score.insert(0, layout.StaffGroup(staves, symbol="brace"))
    return score, writer.written


def _hands(members: list[int], tones: list[Tone]) -> list[list[int]]:
    """Divide a part at middle C if it has chords, and much on both sides, as a piano's has."""
    low, high = (
        [i for i in members if (tones[i].pitch >= _MIDDLE_C) == upper] for upper in (False, True)
    )
    together = 1 - len({tones[i].onset for i in members}) / len(members)
    wide = max(tones[i].pitch for i in members) - min(tones[i].pitch for i in members) > 30
    on_both_sides = min(len(low), len(high)) > 0.15 * len(members)
    return [high, low] if wide and together > 0.1 and on_both_sides else [members]


class _Writer:
    """Writes staves that share their bars and key signature. Time 0 is the first downbeat."""

    def __init__(self, melodies: Sequence[Melody], tones: Tones, sharps: int) -> None:
        self.tones, self.played = tones.all, tones.played
        self.written: Written = [[] for _ in tones.all]
        self.sharps = sharps
        start, end = min(t.onset for t in tones.all), max(t.end for t in tones.all)
        bars = bars_of(melodies, start, end)
        zero = bars[0].downbeat
        self.zero = float(zero)
        self.bars = [
            each._replace(
                start=each.start - zero, end=each.end - zero, downbeat=each.downbeat - zero
            )
            for each in bars
        ]
        self.starts = [each.start for each in self.bars]
        # Music in one line keeps its notes apart, even if they are given the same onset.
        self.one_line = len(tones.all) == sum(map(len, tones.of_melody))

    def staff(self, members: list[int], name: str) -> stream.Part:
        onsets = self._onsets(members)
        beats = Beats(onsets.values(), self.played)
        by_bar: dict[int, list[_Event]] = defaultdict(list)
        for event in self._events(onsets, beats):
            while event.end > self.bars[-1].end:
                self._add_bar()
            for index in range(bisect_right(self.starts, event.start) - 1, len(self.bars)):
                if self.bars[index].start >= event.end:
                    break
                by_bar[index].append(event)
        part = stream.Part()
        metre = None
        for index, each in enumerate(self.bars):
            measure = stream.Measure(number=index + 1 if each.number is None else each.number)
            measure.paddingLeft = each.start - each.downbeat
            if each.number is None:
                measure.showNumber = stream.enums.ShowNumber.NEVER
            if index == 0:
                measure.clef = _clef_for(name, median(self.tones[i].pitch for i in members))
                measure.keySignature = key.KeySignature(self.sharps)
            if each.metre and (metre is None or each.metre != metre.ratioString):
                measure.timeSignature = metre = meter.TimeSignature(each.metre)
            if each.metre is None or index == len(self.bars) - 1:
                measure.rightBarline = bar.Barline("none" if each != self.bars[-1] else "final")
            self._fill(measure, each, by_bar[index], beats, metre)
            part.coreInsert(each.start - self.starts[0], measure)
        part.coreElementsChanged()
        part.streamStatus.accidentals = part.streamStatus.beams = True
        return part

    def _add_bar(self) -> None:
        """Make room for a note that rounding has moved past the end."""
        last = self.bars[-1]
        number = None if last.number is None else last.number + 1
        end = 2 * last.end - last.downbeat
        self.bars.append(WrittenBar(last.end, end, last.end, number, last.metre))
        self.starts.append(last.end)

    def _onsets(self, members: list[int]) -> dict[int, float]:
        earliest = float(self.starts[0])
        onsets = {i: max(self.tones[i].onset - self.zero, earliest) for i in members}
        if self.one_line:
            for before, index in zip(members, members[1:], strict=False):  # noqa: RUF007
                onsets[index] = max(onsets[index], onsets[before] + 1e-6)
        return onsets

    def _events(self, onsets: dict[int, float], beats: Beats) -> list[_Event]:
        times = sorted(beats.onsets)
        together = defaultdict(list)
        for index, onset in onsets.items():
            start, end = beats.onsets[onset], self.tones[index].end - self.zero
            stop = beats.nearest(end)
            later = bisect_right(times, max(onset, end - _LEGATO))
            if self.one_line:
                later = bisect_right(times, onset)
            if later < len(times):
                following = times[later]
                if end - onset >= _DETACHED * (following - onset) and following - end < 0.45:
                    stop = beats.onsets[following]
                stop = min(stop, beats.onsets[following])
            together[start, stop if stop > start else beats.after(start)].append(index)
        return [_Event(start, end, tones) for (start, end), tones in together.items()]

    def _fill(
        self,
        measure: stream.Measure,
        each: WrittenBar,
        events: list[_Event],
        beats: Beats,
        metre: Any,
    ) -> None:
        voices = self._voices(events)
        for number, voice in enumerate(voices or [[]], 1):
            line: Any = measure if len(voices) < 2 else stream.Voice(id=number)
            now = each.start
            elements: list[note.GeneralNote] = []
            for event in voice:
                elements += _rests(beats, now, event.start, hidden=number > 1)
                now = max(event.start, each.start)
                for length in beats.values(now, min(event.end, each.end)):
                    elements.append(self._sound(event, now, length))
                    now += length
            if each.metre or each != self.bars[-1] or not voice:
                elements += _rests(beats, now, each.end, hidden=number > 1, whole=not voice)
            line.append(elements)
            _beam(elements, metre, measure.paddingLeft)
            if any(element.duration.tuplets for element in elements):
                makeNotation.makeTupletBrackets(line, inPlace=True)
            if line is not measure:
                measure.insert(0, line)
        self._show_accidentals(measure)

    def _voices(self, events: list[_Event]) -> list[list[_Event]]:
        """Deal a bar's events to as few voices as will hold them, the highest first."""

        def top(event: _Event) -> int:
            return max(self.tones[i].pitch for i in event.tones)

        voices: list[list[_Event]] = []
        for event in sorted(events, key=lambda event: (event.start, -top(event))):
            free = [voice for voice in voices if voice[-1].end <= event.start]
            if free:
                min(free, key=lambda voice: abs(top(voice[-1]) - top(event))).append(event)
            else:
                voices.append([event])
        return sorted(voices, key=lambda voice: -median(map(top, voice)))

    def _sound(self, event: _Event, start: Fraction, length: Fraction) -> note.NotRest:
        heads = []
        for index in event.tones:
            height = self.tones[index].pitch
            letter, alteration, octave = written(spelling_in(self.sharps, height), height)
            spelled = pitch.Pitch(step=letter, octave=octave, accidental=alteration or None)  # type: ignore[arg-type]
            heads.append(head := note.Note(spelled, quarterLength=length))
            before, after = start > event.start, start + length < event.end
            if before or after:
                head.tie = tie.Tie("continue" if before and after else "start" if after else "stop")
        element = heads[0] if len(heads) == 1 else chord.Chord(heads, quarterLength=length)
        for index, head in zip(event.tones, heads, strict=True):
            self.written[index].append((element, head))
        return element

    def _show_accidentals(self, measure: stream.Measure) -> None:
        """Show an accidental where the key signature, or the bar so far, implies another pitch."""
        in_force: dict[tuple[str, int | None], float] = {}
        in_key = {
            written(fifths, 0)[0]: written(fifths, 0)[1]
            for fifths in range(self.sharps - 1, self.sharps + 6)
        }
        for element in (measure.flatten() if measure.hasVoices() else measure).notes:
            for head in getattr(element, "notes", [element]):
                spelled = head.pitch
                place = spelled.step, spelled.octave
                held = head.tie is not None and head.tie.type != "start"
                needed = not held and spelled.alter != in_force.get(place, in_key[spelled.step])
                if needed:
                    in_force[place] = spelled.alter
                    spelled.accidental = spelled.accidental or pitch.Accidental(0)
                if spelled.accidental is not None:
                    spelled.accidental.displayStatus = needed


def _rests(
    beats: Beats, start: Fraction, end: Fraction, *, hidden: bool, whole: bool = False
) -> list[note.Rest]:
    beat = min(Fraction(-(-start // 1)), end)  # A rest that starts off the beat first completes it.
    lengths = [*beats.values(start, beat), *beats.values(max(start, beat), end)]
    rests = [note.Rest(quarterLength=length) for length in lengths]
    for rest in rests:
        rest.fullMeasure = whole and len(rests) == 1
        if hidden:
            rest.style.hideObjectOnPrint = True
    return rests


def _beam(
    elements: list[note.GeneralNote], metre: meter.TimeSignature | None, padding: Any
) -> None:
    if metre is None or sum(element.quarterLength < 1 for element in elements) < 2:
        return
    with suppress(exceptions21.Music21Exception):  # An overfull bar is left without beams.
        for element, beams in zip(elements, metre.getBeams(elements, padding), strict=True):
            if beams is not None and isinstance(element, note.NotRest):
                element.beams = beams


def _clef_for(name: str, middle: float) -> clef.Clef:
    if re.search(r"\b(viola|vla|bratsche)\b", name, re.IGNORECASE):
        return clef.AltoClef()
    if re.search(r"\btenore?\b", name, re.IGNORECASE):
        return clef.Treble8vbClef()
    return clef.TrebleClef() if middle >= _MIDDLE_C else clef.BassClef()
