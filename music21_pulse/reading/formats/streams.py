"""music21 Streams, read in one pass and left unchanged."""

import tempfile
from bisect import bisect_right
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from music21 import (
    bar,
    chord,
    clef,
    common,
    converter,
    expressions,
    harmony,
    instrument,
    meter,
    note,
    spanner,
    stream,
    tempo,
)

from music21_pulse.errors import ReadError
from music21_pulse.reading.formats import chord_symbols
from music21_pulse.reading.formats.words import is_sung, tidy, work_name
from music21_pulse.reading.notation import (
    LIGHT_BARLINES,
    TOLERANCE,
    Barline,
    ChordSymbol,
    Entry,
    Note,
    Part,
    Score,
)


class Named(NamedTuple):
    """A Stream that holds one piece."""

    music: stream.Stream
    name: str


def pieces_of(music: stream.Stream, name: str = "") -> list[Named]:
    """Split an Opus into its scores, and name each after its file or title."""
    about: Any = music.metadata
    if not name and about is not None:
        name = str(about.corpusFilePath or about.filePath or about.bestTitle or "")
    name = name or "stream"
    if not isinstance(music, stream.Opus):
        return [Named(music, name)]
    return [
        Named(score, f"{name}#{getattr(score.metadata, 'number', None) or position}")
        for position, score in enumerate(music.scores, 1)
    ]


def parse(data: bytes, suffix: str) -> stream.Stream:
    """Have music21 parse a file, without reading or writing its cache."""
    if common.findFormatExtFile(f"score{suffix}")[0] in (None, "text"):
        raise ReadError(
            f"the suffix {suffix!r} names no score format; "
            "use one such as .abc, .krn, .musicxml, .mxl, .mid or .jsonl"
        )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"score{suffix}")
        path.write_bytes(data)
        parser: Any = converter.Converter()
        parser.parseFileNoPickle(path)
        return parser.stream


def entries(data: bytes, suffix: str) -> list[Entry]:
    """List the pieces in a file of any other format that music21 parses."""
    pieces = enumerate(pieces_of(parse(data, suffix)), 1)
    return [Entry(str(number), partial(score_of, piece.music)) for number, piece in pieces]


def score_of(music: stream.Stream) -> Score:
    """Collect the notes, bars and tempos of one piece."""
    walk = _Walk(music)
    walk.visit(music, 0.0, walk.new_part(music), 0, music.atSoundingPitch)
    outer = walk.score.parts[0]
    for index, part in enumerate(walk.score.parts):
        part.metres = part.metres or outer.metres
        walk.finish(index)
    walk.score.chords = chord_symbols.in_order(walk.score.chords)
    if music.metadata is not None:
        walk.score.work, walk.score.composer = _work_and_composer(music.metadata)
    if not outer.notes and len(walk.score.parts) > 1:
        del walk.score.parts[0]
    return walk.score


def _work_and_composer(about: Any) -> tuple[str, str]:
    """Return what a Stream's metadata says. Kern's ``OPR`` is the parent title there."""
    composer = tidy(next(iter(about.composers), ""))
    if about.movementNumber and about.scholarlyCatalogAbbreviation:
        return tidy(about.scholarlyCatalogAbbreviation), composer
    if about.parentTitle:
        return tidy(about.parentTitle), composer
    composed = composer or about.movementNumber or about.fileFormat == "musicxml"
    return work_name(about.title, about.number) if composed else "", composer


class _Walk:
    """A pass over a Stream's containers. Parts are known by their index in ``score.parts``."""

    def __init__(self, music: stream.Stream) -> None:
        self.score = Score([])
        self.transpositions: list[dict[float, float]] = []
        self.on_drum_staff: set[int] = set()
        self.chords: list[list[ChordSymbol]] = []
        # By the identity of a note or bar:
        self.octave_shifts: dict[int, float] = {}
        self.endings: dict[int, int] = {}
        self.bar_starts: list[dict[int, float]] = []

    def new_part(self, container: stream.Stream) -> int:
        name = container.partName if isinstance(container, stream.Part) else None
        self.score.parts.append(Part(tidy(name)))
        self.chords.append([])
        self.bar_starts.append({})
        self.transpositions.append({})
        return len(self.score.parts) - 1

    def visit(
        self, container: stream.Stream, start: float, index: int, voice: int, sounding: bool | str
    ) -> None:
        part = self.score.parts[index]
        voices = 0
        for element in container.elements:
            time = start + float(container.elementOffset(element))
            if isinstance(element, note.GeneralNote):
                self.add(element, time, index, voice)
            elif isinstance(element, stream.Stream):
                known = element.atSoundingPitch
                inner_sounding = sounding if known == "unknown" else known
                if isinstance(element, stream.Measure):
                    part.barlines.append(Barline(time, element.number or None))
                    self.bar_starts[index][id(element)] = time
                    self.visit(element, time, index, voice, inner_sounding)
                elif isinstance(element, stream.Voice):
                    self.visit(element, time, index, voice + voices, sounding)
                    voices += 1
                elif isinstance(element, stream.Part) or isinstance(container, stream.Score):
                    self.visit(element, time, self.new_part(element), 0, inner_sounding)
                else:
                    self.visit(element, time, index, voice, inner_sounding)
            elif isinstance(element, meter.TimeSignature):
                part.metres.append((time, element.ratioString))
            elif isinstance(element, meter.SenzaMisuraTimeSignature):
                part.metres.append((time, None))
            elif isinstance(element, bar.Barline):
                if isinstance(element, bar.Repeat) or element.type not in LIGHT_BARLINES:
                    part.barlines.append(Barline(time, heavy=True))
            elif isinstance(element, tempo.TempoIndication):
                self.add_tempo(element, time)
            elif isinstance(element, spanner.Ottava) and element.transposing:
                shifted = map(id, element.getSpannedElements())
                self.octave_shifts |= dict.fromkeys(shifted, element.interval().semitones)
            elif isinstance(element, spanner.RepeatBracket) and len(element):
                self.endings[id(element.getFirst())] = 1 if 1 in element.numberRange else 2
            elif isinstance(element, clef.PercussionClef):
                self.on_drum_staff.add(index)
            elif isinstance(element, clef.Clef):
                self.on_drum_staff.discard(index)
            elif isinstance(element, instrument.Instrument) and sounding is False:
                interval = element.transposition
                self.transpositions[index][time] = interval.semitones if interval else 0

    def add(self, element: note.GeneralNote, time: float, index: int, voice: int) -> None:
        if isinstance(element, harmony.Harmony):
            self.add_chord_symbol(element, time, index)
            return
        part = self.score.parts[index]
        end = time + float(element.duration.quarterLength)
        part.end = max(part.end, end)
        held = any(isinstance(sign, expressions.Fermata) for sign in element.expressions)
        if isinstance(element, note.Rest):
            if held and part.notes:
                part.notes[-1].ends_phrase = True
            return
        if element.lyrics and not part.has_lyrics:
            part.has_lyrics = any(is_sung(lyric.text) for lyric in element.lyrics)
        for head in element.notes if isinstance(element, chord.ChordBase) else (element,):
            if not isinstance(head, note.Note) or index in self.on_drum_staff:
                part.has_percussion = True
                continue
            tie = head.tie.type if head.tie else None
            tied_on, tied_from = tie in ("start", "continue"), tie in ("stop", "continue")
            pitch, written = head.pitch.ps, ((element, head),)
            part.notes.append(
                Note(time, end, pitch, (index, voice), tied_on, tied_from, written, held)
            )

    def add_chord_symbol(self, symbol: harmony.Harmony, time: float, index: int) -> None:
        if isinstance(symbol, harmony.NoChord):
            self.chords[index].append(ChordSymbol(time, *chord_symbols.NO_CHORD))
        elif isinstance(symbol, harmony.ChordSymbol) and symbol.pitches:
            bass = symbol.bass().pitchClass
            self.chords[index].append(
                ChordSymbol(time, bass, frozenset({bass, *symbol.pitchClasses}))
            )

    def add_tempo(self, indication: tempo.TempoIndication, time: float) -> None:
        mark = indication.getSoundingMetronomeMark()
        if mark is not None and (mark.number or mark.numberSounding):
            self.score.tempos.append((time, mark.getQuarterBPM()))

    def finish(self, index: int) -> None:
        """Move a part and its chord symbols to sounding pitch, and mark its repeats' endings."""
        part, shifts = self.score.parts[index], self.transpositions[index]
        times = sorted(shifts)
        semitones = [0, *(shifts[time] for time in times)]

        def shift_at(time: float) -> float:
            return semitones[bisect_right(times, time + TOLERANCE)]

        if self.octave_shifts or any(semitones):
            for found in part.notes:
                octaves = self.octave_shifts.get(id(found.written[0][0]), 0)
                found.pitch += octaves + shift_at(found.onset)
        for symbol in self.chords[index]:
            self.score.chords.append(chord_symbols.transposed(symbol, shift_at(symbol.onset)))
        for measure, time in self.bar_starts[index].items():
            if measure in self.endings:
                part.barlines.append(Barline(time, ending=self.endings[measure]))
