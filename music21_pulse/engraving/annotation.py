"""Writing per-note values back onto the notes of a score."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from music21 import stream
from numpy.typing import ArrayLike

from music21_pulse.engraving.colours import colours_of
from music21_pulse.engraving.scores import full_score, joined
from music21_pulse.engraving.tones import key_of, keys_of, tones_alone, tones_around
from music21_pulse.engraving.transcription import transcribed
from music21_pulse.errors import ReadError
from music21_pulse.melody import Melody
from music21_pulse.reading import Parts, Reading, Source, read_each
from music21_pulse.reading.files import MIDI, NOTE_LISTS, File
from music21_pulse.reading.formats import streams
from music21_pulse.reading.microtones import nearest_semitones
from music21_pulse.reading.sources import expand
from music21_pulse.reading.topline import merge_ties

ValuesFor = Callable[[Melody], Mapping[str, ArrayLike]]
#: For each note of a melody, the (note or chord, notehead) pairs that it is written as.
Noteheads = Sequence[Sequence[tuple[Any, Any]]]

SHOWN = ("surprisal", "entropy")
#: The share of a file's other notes that music21 may misread before its score is given up.
_MOST_MISREAD = 0.01


def annotated(
    score_source: Source, values_for: ValuesFor, parts: Parts = "melody"
) -> stream.Stream:
    """Return a copy of a score in which the notes of ``parts`` are coloured and carry values.

    ``values_for(melody)`` gives arrays with an entry per note, among them ``"surprisal"`` and
    ``"entropy"``. Every value goes into the note's ``editorial``, and those two into lyrics
    as well, which MusicXML keeps. Where there is no score, as in MIDI, or music21 would show
    other notes than ``read`` gives, each melody is written on a staff. Several tunes give an Opus.

    >>> score = annotated(Melody([60, 62]), lambda _: {"surprisal": [1, 9], "entropy": [2, 3]})
    >>> [(n.editorial.surprisal, n.style.color) for n in score.recurse().notes]
    [(1.0, '#3a049a'), (9.0, '#f99a3e')]
    """
    music = copy.deepcopy(score_source) if isinstance(score_source, stream.Stream) else None
    if isinstance(score_source, Iterator):
        score_source = list(score_source)  # It is gone through twice.
    if music is None:
        items = [getattr(item, "texture", None) or item for item in expand(score_source)]
        if (count := len(set(map(id, items)))) != 1:  # The parts of a score share its texture.
            raise ReadError(f"the source holds {count} pieces; annotate one score at a time")
    readings = list(joined(read_each(score_source if music is None else music, parts=parts)))
    scores = []
    for reading in readings:
        if reading.failure is not None:
            raise ReadError(str(reading.failure))
        if music is not None and isinstance(reading.origin, streams.Named):
            found = _found_in(reading.origin.music, reading.melodies)
        else:
            found = _as_music21_shows(reading) if len(readings) == 1 else None
        score, noteheads = found or _written_out(reading.melodies)
        _mark(score, noteheads, list(map(values_for, reading.melodies)))
        scores.append(score)
    if len(scores) == 1 and not isinstance(music, stream.Opus):
        return scores[0]
    return stream.Opus(scores) if music is None else music


def _as_music21_shows(reading: Reading) -> tuple[stream.Stream, list[Noteheads]] | None:
    """Return music21's full score of a piece, unless that fails or has other notes."""
    origin = reading.origin
    if isinstance(origin, streams.Named):
        return _found_in(copy.deepcopy(origin.music), reading.melodies)
    if isinstance(origin, File) and origin.suffix not in (*MIDI, *NOTE_LISTS):
        with suppress(Exception):  # music21's parsers raise errors of every kind.
            music = full_score(origin)
            if _sounds_alike(music, reading.melodies):
                return _found_in(music, reading.melodies)
    return None


def _sounds_alike(music: stream.Stream, melodies: list[Melody]) -> bool:
    """Tell whether nearly all of a Stream's notes are among those that we read."""
    tones = tones_around(melodies, whole=True).all
    ours = {(*key_of(t.part, t.onset, t.pitch), round(t.end, 2)) for t in tones}
    theirs = [
        (*key_of(number, note.onset, round(note.pitch)), round(note.end, 2))
        for number, part in enumerate(streams.score_of(music).parts, 1)
        for note in merge_ties(part)
    ]
    return sum(key not in ours for key in theirs) <= _MOST_MISREAD * len(theirs)


def _found_in(
    music: stream.Stream, melodies: list[Melody]
) -> tuple[stream.Stream, list[Noteheads]] | None:
    """Find each note of the melodies in a Stream, by its part, onset and pitch."""
    written: dict[tuple[float, ...], tuple[Any, ...]] = {}
    for number, part in enumerate(streams.score_of(music).parts, 1):
        # Of two voices in unison, a melody takes the longer note, or else the first.
        notes = sorted(merge_ties(part), key=lambda note: -note.end)
        pitches = nearest_semitones(np.array([note.pitch for note in notes])).tolist()
        for note, pitch in zip(notes, pitches, strict=True):
            written.setdefault(key_of(number, note.onset, pitch), note.written)
    with suppress(KeyError):
        return music, [[written[key] for key in keys_of(melody)] for melody in melodies]
    return None


def _written_out(melodies: list[Melody]) -> tuple[stream.Stream, list[Noteheads]]:
    tones = tones_alone(melodies)
    score, written = transcribed(melodies, tones)
    return score, [[written[tone] for tone in own] for own in tones.of_melody]


def _mark(
    music: stream.Stream, noteheads: list[Noteheads], values: list[Mapping[str, ArrayLike]]
) -> None:
    verses = [lyric.number or 1 for sung in music.recurse().notes for lyric in sung.lyrics]
    first_free_verse = max(verses, default=0) + 1
    marked: set[int] = set()  # Two melodies may share a note, as "top" and "Soprano" do.
    for written, columns in zip(noteheads, values, strict=True):
        lists = {name: np.asarray(column).tolist() for name, column in columns.items()}
        colours = colours_of(columns["surprisal"])
        for i, pairs in enumerate(written):
            if id(pairs[0][1]) in marked:
                continue
            marked.add(id(pairs[0][1]))
            row = {name: column[i] for name, column in lists.items()}
            row |= {name: float(row[name]) for name in SHOWN}
            for element, head in pairs:
                element.editorial.update(row)
                head.editorial.update(row)
                if colours[i]:
                    head.style.color = colours[i]
            for verse, name in enumerate(SHOWN, first_free_verse):
                if not math.isnan(row[name]):
                    pairs[0][0].addLyric(f"{row[name]:.2f}", verse, lyricIdentifier=name)
