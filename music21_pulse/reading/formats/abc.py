"""ABC tunes: each voice's notes laid end to end.

music21 drops some notes, joins voices end to end and re-bars the tune, so it only counts the
sharps of keys here.
"""

import re
from functools import lru_cache, partial

from music21_pulse.errors import ReadError
from music21_pulse.reading.bars import bar_length
from music21_pulse.reading.formats import abc_signs, abc_text, chord_symbols
from music21_pulse.reading.formats.abc_pitch import Spelling, Tuning, fraction, spelling
from music21_pulse.reading.formats.abc_signs import LENGTH, PITCH, SIGN, Field, Music
from music21_pulse.reading.formats.words import is_sung, tidy
from music21_pulse.reading.notation import (
    TOLERANCE,
    Barline,
    ChordSymbol,
    Entry,
    Note,
    Part,
    Score,
    check_length,
)

_HEAD = re.compile(rf"({PITCH}|z)({LENGTH})(-?)")
_METRE = re.compile(r"\(?(\d+(?:\+\d+)*)\)?/(\d+)")
_NAMED_METRES = {"C": "4/4", "C|": "2/2"}
_TEMPO = re.compile(r"(?:((?:[1-9]\d*/[1-9]\d* ?)+)= ?)?(\d+)(?![\d/ ]*[=/])")
#: The notes in whose time a tuplet is played. For other tuplets it depends on the metre.
_TUPLET_TIMES = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}


def entries(text: str, lines_are_phrases: bool = False) -> list[Entry]:
    """List the tunes, by their ``X:`` numbers.

    With ``lines_are_phrases``, as in the Essen collection, each line's last note ends a phrase.
    """
    check_length(text.count("X:"), "tunes")
    tunes = abc_text.split_tunes(text)
    return [Entry(number, partial(_parse, tune, lines_are_phrases)) for number, tune in tunes]


def _parse(text: str, lines_are_phrases: bool) -> Score:
    check_length(sum(map(text.count, "ABCDEFGabcdefgxz|\n")), "notes, barlines and lines")
    symbols = abc_signs.Symbols()
    header, body = abc_text.header_and_body(text, symbols)
    tune = _Tune(header)
    for item in body:
        if isinstance(item, Field):
            tune.follow(item)
            continue
        for piece in symbols.parts_of(item):
            if isinstance(piece, Field):
                tune.follow(piece)
            else:
                tune.playing().play(piece)
        if lines_are_phrases and not item.endswith("\\"):
            tune.playing().end_phrase()
    return tune.finished()


class _Tune:
    """Hands each field and stretch of music to its voice."""

    def __init__(self, header: list[Field]) -> None:
        self.score = Score([])
        self.voices: dict[str, _Voice] = {}
        self.current: _Voice | None = None
        self.staves: list[str] = []  # The voices' order, where the tune gives one.
        values = dict(header)
        self.score.composer = tidy(abc_text.unescaped(values.get("C", "")))
        metre = _metre(values.get("M", ""))
        unit = values.get("L", "1/16" if bar_length(metre) < 3 else "1/8")
        #: The fields that hold for every voice.
        self.common = [Field("M", values.get("M", "")), Field("L", unit)]
        # In the header, only MIDI directives belong to the voice that they follow.
        voice = ""
        own = []
        for field in header:
            voice = field.value if field.tag == "V" else voice
            if field.tag == "V" or (voice and field.tag == "I" and field.value.startswith("MIDI")):
                own.append(field)
            elif field.tag not in "ML":
                self.follow(field)
        for field in own:
            self.follow(field)
        self.current = None

    def follow(self, field: Field) -> None:
        if field.tag == "V":
            self.current = self.voice((field.value.split() or ["1"])[0])
        elif field.tag == "I" and re.match(r"(?:score|staves)\b", field.value):
            self.staves = re.findall(r"\w+", field.value)[1:]
        if self.current is not None:
            self.current.follow(field)
        elif self.voices and field.tag == "I" and field.value.startswith("MIDI channel"):
            next(iter(self.voices.values())).follow(field)
        elif field.tag in "KLMQI":
            self.common.append(field)
            for voice in self.voices.values():
                voice.follow(field)

    def voice(self, name: str) -> _Voice:
        if name not in self.voices:
            self.voices[name] = _Voice(self.score)
            for field in self.common:
                self.voices[name].follow(field)
        return self.voices[name]

    def playing(self) -> _Voice:
        """Return the voice that music belongs to: the last one named, or else the first."""
        if self.current is None:
            self.current = self.voice(next(iter(self.voices), "1"))
        return self.current

    def finished(self) -> Score:
        for name in dict.fromkeys([*self.staves, *self.voices]):
            if voice := self.voices.get(name):
                voice.part.name = tidy(abc_text.unescaped(voice.tuning.name or name))
                self.score.parts.append(voice.part)
        self.score.chords = chord_symbols.in_order(self.score.chords)
        return self.score


class _Voice:
    """Lays one voice's notes end to end."""

    def __init__(self, score: Score) -> None:
        self.score = score
        self.part = Part()
        self.tuning = Tuning()
        self.now = self.bar_start = 0.0
        self.unit = 0.5
        self.full_bar = bar_length(None)
        self.is_compound = False
        self.layer = 0
        # The last note or chord: its length, and its notes in each layer by unaltered pitch.
        self.length = 0.0
        self.last: dict[int, dict[float, Note]] = {}
        # What is waiting for the next notes.
        self.broken = self.tuplet_ratio = 1.0
        self.tuplet_notes = 0
        self.fermata = False

    def follow(self, field: Field) -> None:
        tag, value = field
        if tag == "K":
            self.tuning.set_key(value)
        elif tag == "V":
            self.tuning.set_staff(value.partition(" ")[2])
        elif tag == "I":
            self.tuning.instruct(value)
        elif tag == "L":
            if not (unit := re.match(r"[1-9]\d*(?:/[1-9]\d*)?", value.replace(" ", ""))):
                raise ReadError(f"cannot read the unit length L:{value:.20}")
            self.unit = 4 * fraction(unit[0])
        elif tag == "M":
            self.set_metre(_metre(value))
        elif tag == "Q" and (tempo := _quarters_a_minute(value)):
            self.score.tempos.append((self.now, tempo))
        elif tag == "w":
            self.part.has_lyrics |= is_sung(value)

    def set_metre(self, metre: str | None) -> None:
        self.end_full_bar()
        self.part.metres.append((self.now, metre))
        self.full_bar = bar_length(metre)
        self.is_compound = (metre or "").startswith(("6/", "9/", "12/"))

    def play(self, music: Music) -> None:
        quoted = iter(music.quoted)
        if not music.signs.lstrip().startswith(("&", "|")):
            self.end_full_bar()
        for found in SIGN.finditer(music.signs):
            kind, sign = found.lastgroup, found[0]
            if kind == "note" or kind == "chord":
                self.add_sound(*_sound(sign))
                for _ in range(sign.count(abc_signs.QUOTE) if kind == "chord" else 0):
                    self.add_chord_symbol(next(quoted), self.now - self.length)
            elif kind == "barline":
                self.add_barline(heavy=sign != "|")
                self.tuning.new_bar()
            elif kind == "broken":
                self.break_rhythm(sign)
            elif kind == "tuplet":
                self.start_tuplet(sign)
            elif kind == "grace":  # Only the accidentals of grace notes matter.
                for written in re.findall(PITCH, sign):
                    self.tuning.sounding(spelling(written))
            elif kind == "bars":
                self.rest_for_bars(int(sign[1:] or 1))
            elif sign == abc_signs.QUOTE:
                self.add_chord_symbol(next(quoted), self.now)
            else:
                self.add_mark(sign)

    def add_mark(self, sign: str) -> None:
        if sign == "-":
            for note in self.last.get(self.layer, {}).values():
                note.tied_on = True
        elif sign == "&":
            self.now, self.layer = self.bar_start, self.layer + 1
        elif sign == abc_signs.FERMATA:
            self.fermata = True
        else:
            ending = 1 if sign == abc_signs.FIRST_ENDING else 2
            self.part.barlines.append(Barline(self.now, ending=ending))

    def add_chord_symbol(self, text: str, time: float) -> None:
        # Of alternatives, such as "G(Em)" or "G;Em", the first is taken.
        chord = chord_symbols.parse(text) or chord_symbols.parse(re.split(r"[(;]|\\n", text)[0])
        if chord and not text.lower().endswith((" major", " minor")):  # Those name keys.
            symbol = ChordSymbol(time, *chord)
            self.score.chords.append(chord_symbols.transposed(symbol, self.tuning.shift))

    def add_barline(self, heavy: bool = False) -> None:
        self.now = self.bar_start = self.part.end = round(self.part.end, 10)
        self.layer = 0
        self.part.barlines.append(Barline(self.now, heavy=heavy))
        if self.fermata:
            self.end_phrase()

    def end_full_bar(self) -> None:
        """Supply the barline that is often left out at a line's end. It cancels no accidental."""
        if abs(self.now - self.bar_start - self.full_bar) < TOLERANCE:
            self.add_barline()

    def end_phrase(self) -> None:
        """Mark the last note or chord, whatever rests follow it."""
        self.fermata = False
        for note in reversed(self.part.notes):
            if note.onset != self.part.notes[-1].onset:
                break
            note.ends_phrase = True

    def rest_for_bars(self, count: int) -> None:
        if not self.full_bar > 0:
            raise ReadError("cannot read a whole-bar rest (Z) in a tune with no metre")
        check_length(len(self.part.barlines) + count, "bars")
        for bar in range(count):
            if bar:
                self.add_barline()
            self.add_sound((), self.full_bar / self.unit, False)

    def start_tuplet(self, sign: str) -> None:
        notes, time, count = (int(number or 0) for number in f"{sign[1:]}::".split(":")[:3])
        time = time or _TUPLET_TIMES.get(notes, 3 if self.is_compound else 2)
        self.tuplet_ratio, self.tuplet_notes = time / notes, count or notes

    def break_rhythm(self, sign: str) -> None:
        """Dot the last note and shorten the next, or the other way round."""
        share = (1 - 0.5 ** len(sign)) * (1 if sign[0] == ">" else -1)
        if self.part.end == self.now:
            self.part.end += share * self.length
        self.now += share * self.length
        self.part.end = max(self.part.end, self.now)
        for note in self.last.get(self.layer, {}).values():
            note.end = self.now
        self.broken, self.length = 1 - share, 0.0

    def add_sound(self, heads: tuple[_Head, ...], units: float, fermata: bool) -> None:
        length = units * self.unit * self.broken
        if self.tuplet_notes:
            length *= self.tuplet_ratio
            self.tuplet_notes -= 1
        end = self.now + length
        last, chord = self.last.get(self.layer), {}
        for spelled, tied_on in heads:
            pitch = self.tuning.sounding(spelled)
            before = last and last.get(spelled.natural)
            if before and before.tied_on and spelled.accidental is None:
                pitch = before.pitch  # A tie carries an accidental over the barline.
            chord[spelled.natural] = Note(self.now, end, pitch, (id(self), self.layer), tied_on)
        if self.tuning.is_percussion:
            self.part.has_percussion = True
        else:
            self.part.notes += chord.values()
        if fermata or self.fermata:
            self.end_phrase()
        self.last[self.layer], self.now, self.length, self.broken = chord, end, length, 1.0
        if end > self.part.end:
            self.part.end = end


#: A note of a chord, and whether it has a tie of its own.
_Head = tuple[Spelling, bool]


@lru_cache(maxsize=4096)
def _sound(written: str) -> tuple[tuple[_Head, ...], float, bool]:
    """Return a note, rest or chord's pitches, its length in units, and if it holds a fermata."""
    inner, _, outer = written.partition("]")
    found = _HEAD.findall(inner)
    heads = tuple((spelling(pitch), bool(tie)) for pitch, _, tie in found if pitch != "z")
    units = fraction(found[0][1]) * fraction(outer) if found else 0.0
    return heads, units, abc_signs.FERMATA in inner


def _metre(value: str) -> str | None:
    value = value.replace(" ", "")
    metre = _METRE.match(_NAMED_METRES.get(value.upper(), value))
    return f"{metre[1]}/{metre[2]}" if metre else None


@lru_cache(maxsize=256)
def _quarters_a_minute(value: str) -> float | None:
    written = _TEMPO.search(" ".join(re.sub(r'"[^"]*"', "", value).split()))
    if written is None:
        return None
    return int(written[2]) * 4 * sum(map(fraction, (written[1] or "1/4").split()))
