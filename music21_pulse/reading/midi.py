"""MIDI files, parsed by symusic and never quantised."""

from __future__ import annotations

from functools import partial

from music21_pulse.errors import ReadError
from music21_pulse.reading.notation import Entry, Note, Part, Score, check_length


def entries(data: bytes) -> list[Entry]:
    """List the file's one piece."""
    return [Entry("1", partial(_parse, data))]


def _parse(data: bytes) -> Score:
    import symusic

    try:
        midi = symusic.Score.from_midi(data)
    except (RuntimeError, ValueError) as error:
        raise ReadError(f"truncated or damaged MIDI: {error}") from None
    check_length(midi.note_num())
    tick = 1 / midi.ticks_per_quarter
    metres: list[tuple[float, str | None]] = [
        (sign.time * tick, f"{sign.numerator}/{sign.denominator}") for sign in midi.time_signatures
    ]
    parts = []
    for voice, track in enumerate(midi.tracks):
        part = Part(track.name.strip(), metres=metres, has_percussion=track.is_drum)
        if not track.is_drum:
            part.notes = [
                Note(note.time * tick, note.end * tick, note.pitch, voice) for note in track.notes
            ]
        parts.append(part)
    return Score(parts, [(tempo.time * tick, tempo.qpm) for tempo in midi.tempos], tick)
