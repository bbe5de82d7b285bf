"""Humdrum kern: following the spines, each of which keeps its own time.

music21 loses notes after nested splits, and starts all the tokens of a line together, though
editors put triplets and duplets on one line.
"""

import html
import re
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from statistics import fmean

from music21_pulse.errors import ReadError
from music21_pulse.reading.formats import kern_tokens
from music21_pulse.reading.formats.kern_tokens import Head, barline_of, sound_of
from music21_pulse.reading.notation import (
    TOLERANCE,
    Barline,
    Entry,
    Note,
    Part,
    Score,
    check_length,
    collector_paused,
)

_PIECE_END = re.compile(r"\*- *\n(?=(?:(?!\*).*\n)*+\*\*)")
_TABS = re.compile(r" *\t\s*")
_MUSIC = re.compile(r"[=*]\S*(?:\t|$)|[\[({]*\d+\.*(?:[a-gA-G]+|r)(?![a-z]{2})")
_TEMPO = re.compile(r"\*MM(\d+\.?\d*)")
_LYRICS = ("**text", "**silbe", "**lyrics")
#: A plain tie reaches over a gap of less than this many quarter notes, as in a spread chord.
_TIE_REACH = 4
#: Spines are taken to run downwards if the first lies this many semitones above the last.
_DOWNWARDS = 7


def entries(text: str) -> list[Entry]:
    """List the pieces, of which a file may hold several end to end."""
    check_length(sum(map(text.count, "\n\t ")), "tokens")
    ends = [end.end() for end in _PIECE_END.finditer(text)] if text.count("\n**") else []
    pieces = [text[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]
    return [Entry(str(number), partial(_parse, piece)) for number, piece in enumerate(pieces, 1)]


@collector_paused()
def _parse(text: str) -> Score:
    rows = _rows(text)
    try:
        score = _Timeline(gaps=False).follow(rows)
    except _UnevenBarError:
        score = _Timeline(gaps=True).follow(rows)
    score.work, score.composer = kern_tokens.work_and_composer(text)
    return score


def _rows(text: str) -> list[list[str]]:
    """Return the cells of each line of the spines, without comments or the words around them."""
    lines = [line.strip(" \t\ufeff") for line in text.split("\n")]
    lines = [line for line in lines if line and line[0] != "!"]
    start = next((i for i, line in enumerate(lines) if line.startswith("**")), None)
    if start is None or "**kern" not in _TABS.split(lines[start]):
        raise ReadError("its first line of spines names no **kern spine between tabs")
    end = len(lines)
    while end > start + 1 and not _MUSIC.match(lines[end - 1]):
        end -= 1
    last = lines[end - 1]
    closed = "*-" in last and set(last.split()) <= {"*", "*-"}
    last_data = next((line for line in reversed(lines[start:end]) if line[0] != "*"), "")
    if not (closed or last_data.startswith("==")):
        raise ReadError("truncated kern: it ends without *-")
    if stray := next(filter(_MUSIC.match, lines[:start]), None):
        raise ReadError(f"the line {stray!r:.60} stands before **kern")
    lines = lines[start : end - 1 if last[0] == "*" and end > start + 1 else end]
    if " \t" in text or "\t " in text or "\t\t" in text:
        return list(map(_TABS.split, lines))
    return [line.split("\t") for line in lines]


class _UnevenBarError(ReadError):
    """The spines of a bar have different lengths."""


@dataclass(slots=True, eq=False)
class _Staff:
    """A ``**kern`` spine with all that split from it."""

    part: Part = field(default_factory=Part)
    number: int | None = None
    code: str = ""
    drum_clef: bool = False
    drum_class: bool = False
    open_ties: dict[int, Note] = field(default_factory=dict)

    def is_percussion(self) -> bool:
        by_class = self.drum_class and self.code not in kern_tokens.TUNED_CODES
        return self.drum_clef or by_class or self.code in kern_tokens.UNPITCHED_CODES

    def tie(self, note: Note, head: Head) -> None:
        """Hold an earlier note until the one that it is tied to, if they do not touch."""
        earlier = self.open_ties.pop(head.pitch, None)
        if earlier and head.tied_from:
            gap = note.onset - earlier.end
            if gap > TOLERANCE and (head.disjunct or gap < _TIE_REACH):
                earlier.end = note.onset
        if head.tied_on:
            self.open_ties[head.pitch] = note


@dataclass(slots=True)
class _Spine:
    """A column. ``staff`` is None if it is not kern, and ``clock`` is when its last token ends."""

    staff: _Staff | None = None
    voice: int = 0
    clock: float = 0.0
    words_of: Part | None = None
    is_ossia: bool = False
    silent: bool = False
    last: Note | None = None


class _Timeline:
    """Gives each token its time, and files its notes under their parts.

    A token starts when the one before it in its spine ends. With ``gaps``, a spine may also sit
    out lines without a rest, or hold a note over a barline, so no token starts before its line.
    """

    def __init__(self, gaps: bool) -> None:
        self.gaps = gaps
        self.spines: list[_Spine] = []
        self.staves: list[_Staff] = []
        self.tempos: list[tuple[float, float]] = []
        self.timed: bool | None = None
        self.voices = 0
        self.bar = 1
        self.now = 0.0  # The time of the line, kept only with ``gaps``.
        self.staggered = False  # Whether tokens on one line of this bar started apart.

    def follow(self, rows: list[list[str]]) -> Score:
        self.spines = [_Spine() for _ in rows[0]]
        for row in rows:
            if len(row) != len(self.spines):
                line, width = "\t".join(row), len(self.spines)
                raise ReadError(f"the line {line!r:.60} should have {width} tab-separated spines")
            sign = row[0][0]
            if sign == "*" and all(token[0] in "*.!" for token in row):
                self.add_interpretations(row)
            elif sign == "=" and all(token[0] == "=" for token in row):
                time = self.end_bar()
                for spine, token in zip(self.spines, row, strict=True):
                    self.add_barline(spine, token, time)
            else:
                self.add_sounds(row)
        end = max([self.end_bar(), *self.clocks()])
        for staff in self.staves:
            staff.part.end = max([end, *(note.end for note in staff.part.notes[-1:])])
            staff.part.name = staff.part.name or kern_tokens.instrument_name(staff.code)
        return Score(_top_down(self.staves), self.tempos, timed=bool(self.timed))

    def clocks(self) -> list[float]:
        return [spine.clock for spine in self.spines if spine.staff]

    def add_sounds(self, row: list[str]) -> None:
        sounded = False
        for spine, token in zip(self.spines, row):  # noqa: B905 - checked, and strict is slow.
            if token == ".":
                continue
            staff = spine.staff
            if staff is None:
                if spine.words_of and token[0] not in "=*!":
                    spine.words_of.has_lyrics = True
                continue
            sound = sound_of(token)
            if sound is None:
                if token[0] == "=":  # Not every spine has this barline.
                    self.add_barline(spine, token, self.now if self.gaps else spine.clock)
                continue
            duration, heads, ends_phrase, timed, unpitched = sound
            if timed is not self.timed:
                if self.timed is not None:
                    raise ReadError(f"notes with and without durations are mixed, at {token!r:.40}")
                self.timed = timed
            onset = spine.clock
            if self.gaps:
                self.staggered |= onset > self.now + TOLERANCE
                onset, sounded = max(onset, self.now), True
            spine.clock = onset + duration
            if spine.silent or unpitched:
                staff.part.has_percussion |= not spine.is_ossia
            if not spine.silent:
                for head in heads:
                    pitch, length, tied_on, tied_from, _ = head
                    note = Note(onset, onset + length, pitch, spine.voice, tied_on, tied_from)
                    note.ends_phrase = ends_phrase
                    staff.part.notes.append(note)
                    spine.last = note
                    if tied_on or staff.open_ties:
                        staff.tie(note, head)
                if ends_phrase and spine.last:  # On a rest, the mark is for the note before.
                    spine.last.ends_phrase = True
        if sounded:
            self.now = min(clock for clock in self.clocks() if clock > self.now + TOLERANCE / 2)

    def end_bar(self) -> float:
        """Check that the spines add up, and return the time."""
        clocks = self.clocks() or [self.now]
        if max(clocks) - min(clocks) <= TOLERANCE:
            self.now = max(round(clocks[0], 10), self.now)
            for spine in self.spines:
                spine.clock = self.now
        elif self.staggered or not self.gaps:
            raise _UnevenBarError(
                f"the spines' rhythms disagree: bar {self.bar} is {max(clocks) - min(clocks):.3g} "
                "quarter notes longer in one than in another"
            )
        self.staggered = False
        return self.now

    def add_barline(self, spine: _Spine, token: str, time: float) -> None:
        if spine.staff:
            number, heavy = barline_of(token)
            spine.staff.part.barlines.append(Barline(time, number, heavy))
            self.bar = number or self.bar
            if spine.last and ";" in token:
                spine.last.ends_phrase = True

    def add_interpretations(self, row: list[str]) -> None:
        read: set[_Staff | None] = set()  # The staves whose main strophe is found.
        for i, (spine, token) in enumerate(zip(self.spines, row, strict=True)):
            if token == "**kern":
                self.voices += 1
                spine.staff, spine.voice = _Staff(), self.voices
                self.staves.append(spine.staff)
            elif token in _LYRICS:
                staves = [other.staff for other in self.spines[:i] if other.staff]
                spine.words_of = staves[-1].part if staves else None
            elif token in ("*S/fin", "*S-", "*Xstrophe"):
                spine.is_ossia = False
            elif token.startswith("*S/"):
                spine.is_ossia = token == "*S/ossia" or spine.staff in read
                if not spine.is_ossia:
                    read.add(spine.staff)
            elif spine.staff and token != "*":
                self.interpret(token, spine.staff, self.now if self.gaps else spine.clock)
        if not {"*^", "*v", "*x", "*-", "*+"}.isdisjoint(row):
            self.rearrange(row)
        for spine in self.spines:
            spine.silent = spine.is_ossia or bool(spine.staff and spine.staff.is_percussion())

    def interpret(self, token: str, staff: _Staff, time: float) -> None:
        if token.startswith("*MM"):
            if tempo := _TEMPO.match(token):
                self.tempos.append((time, float(tempo[1])))
        elif token.startswith("*M"):
            staff.part.metres.append((time, kern_tokens.metre_of(token)))
        elif token.startswith(('*I"', "*I:")):
            name = " ".join(html.unescape(token[3:]).replace("\\n", " ").split())
            staff.part.name = staff.part.name or name
        elif token.startswith("*IC"):
            staff.drum_class = token[3:] in ("idio", "memb", "perc")
        elif re.match(r"\*I[a-z]", token):
            staff.code = token[2:]
        elif token.startswith("*clef"):
            staff.drum_clef = token.startswith("*clefX")
        elif number := re.fullmatch(r"\*staff(\d+)", token):
            staff.number = staff.number or int(number[1])

    def rearrange(self, row: list[str]) -> None:
        """Split, join, exchange, add and end spines."""
        swapped = [i for i, token in enumerate(row) if token == "*x"]
        for i, j in zip(swapped[::2], swapped[1::2], strict=False):
            self.spines[i], self.spines[j] = self.spines[j], self.spines[i]
        spines: list[_Spine] = []
        for token, pairs in groupby(zip(row, self.spines, strict=True), key=lambda pair: pair[0]):
            run = [spine for _, spine in pairs]
            if token == "*v":
                spines += map(self.joined, _joins(run))
            elif token in ("*^", "*+"):
                for spine in run:
                    self.voices += 1
                    clock = self.now if self.gaps else spine.clock
                    beside = spine if token == "*^" else _Spine()
                    spines += [spine, replace(beside, voice=self.voices, clock=clock)]
            elif token != "*-":
                spines += run
        self.spines = spines

    def joined(self, spines: list[_Spine]) -> _Spine:
        clocks = [spine.clock for spine in spines]
        if max(clocks) - min(clocks) > TOLERANCE and not self.gaps:
            raise _UnevenBarError
        main = next((spine for spine in spines if not spine.is_ossia), spines[0])
        main.clock = max(clocks)
        return main


def _joins(run: list[_Spine]) -> list[list[_Spine]]:
    """Group neighbouring spines marked ``*v``. Each staff joins by itself, if each has several."""
    groups = [list(group) for _, group in groupby(run, key=lambda spine: spine.staff)]
    return groups if min(map(len, groups)) > 1 else [run]


def _top_down(staves: list[_Staff]) -> list[Part]:
    """Order the parts. Spines should run from the bass upwards, but some collections' do not."""
    if all(staff.number for staff in staves):
        upwards = sorted(staves, key=lambda staff: -(staff.number or 0))
        return [staff.part for staff in reversed(upwards)]
    parts = [staff.part for staff in staves]
    sounding = [part for part in parts if part.notes]
    if len(sounding) > 1:
        first, last = (fmean([note.pitch for note in sounding[i].notes]) for i in (0, -1))
        if first > last + _DOWNWARDS:
            return parts
    return parts[::-1]
