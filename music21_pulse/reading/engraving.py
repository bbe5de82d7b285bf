"""The way back to music21: a piece as a Stream, for annotation and for stock extractors."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from music21 import common, converter, meter, note, stream

from music21_pulse.melody import Melody
from music21_pulse.reading import abc_text, musicxml, streams
from music21_pulse.reading.files import FORMATS, File, content, decoded, entries_in
from music21_pulse.reading.melodies import as_heard
from music21_pulse.reading.notation import TOLERANCE, Score

_SUFFIXES_FOR_MUSIC21 = {".kern": ".krn", ".kar": ".mid"}
_SHORTEST = 1 / 16


def full_score(file: File, index: int = 0) -> stream.Stream:
    """Return one of a file's pieces as music21 itself reads it, with all its markings."""
    if file.suffix == ".jsonl":
        melody: Any = entries_in(file)[index].parse()
        return engraved(melody)
    data = content(file)
    if FORMATS.get(file.suffix) is musicxml.entries:
        return musicxml.to_stream(musicxml.document(data))
    if file.suffix == ".abc":  # Parse only the tune that is wanted.
        tunes = list(abc_text.split_tunes(decoded(data)))
        number, text = ([tune for tune in tunes if tune[0] == file.number] or tunes)[index]
        version = decoded(data[:12]).partition("\n")[0] if data.startswith(b"%abc") else ""
        return converter.parseData(f"{version}\nX:{number}\n{text}", format="abc")
    music = streams.parse(data, _SUFFIXES_FOR_MUSIC21.get(file.suffix, file.suffix))
    return streams.pieces_of(music)[index].music


def engraved(melody: Melody) -> stream.Score:
    """Write a melody on one staff."""
    return barred(staff_of(melody, None))


def staff_of(melody: Melody, score: Score | None) -> stream.Part:
    """Return one music21 note per melody note, in the score's metres and at writable times."""
    timed = len(melody) and np.isfinite(melody.onset).all()
    onsets = melody.onset if timed else np.arange(len(melody), dtype=float)
    tick = score.tick if score and score.tick else TOLERANCE
    starts = as_heard(onsets.tolist(), tick)
    ends = as_heard((onsets + np.nan_to_num(melody.duration, nan=1)).tolist(), tick)
    # Rests fill up a pickup, so that bars can be counted from the start.
    lead = float(np.nan_to_num(melody.bar_position[0])) - starts[0] if starts else 0.0
    part, free = stream.Part(), -math.inf
    for i, pitch in enumerate(melody.pitch.tolist()):
        start = max(starts[i], free)
        free = max(min([ends[i], *starts[i + 1 : i + 2]]), start + _SHORTEST)
        length = common.opFrac(free - start)
        part.insert(_exact(start + lead), note.Note(pitch, quarterLength=length))
    metres = next((each.metres for each in score.parts if each.notes), []) if score else []
    for time, metre in {time and _exact(time + lead): metre for time, metre in metres}.items():
        if metre:
            part.insert(time, meter.TimeSignature(metre))
    return part


def barred(part: stream.Part) -> stream.Score:
    """Add rests, barlines and ties."""
    part.makeRests([0, part.highestTime], fillGaps=True, inPlace=True)
    return stream.Score([part.makeNotation()])


def _exact(time: float) -> Any:
    return common.opFrac(max(0.0, *as_heard([time], TOLERANCE)))
