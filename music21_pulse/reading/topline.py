"""The sounding top line: ties merged, and notes under a higher one left out."""

from __future__ import annotations

from collections.abc import Callable

from music21_pulse.reading.notation import TOLERANCE, Note

#: Legato notes overlap by less than this many quarters, and less than this share of either.
LEGATO_QUARTERS = 0.45
LEGATO_SHARE = 0.62
#: Played notes that start within this many seconds, and sound together, are one chord.
CHORD_SECONDS = 0.04


def merge_ties(notes: list[Note]) -> list[Note]:
    """Return one part's notes with each tied group joined into its first note.

    Tied notes touch and have one pitch. Within a voice, a mark on either of them is enough.
    """
    if not any(note.tied_on or note.tied_from for note in notes):
        return notes
    merged = []
    ending: dict[tuple[float, float], list[Note]] = {}
    for note in sorted(notes, key=lambda note: (_moment(note.onset), not note.tied_from)):
        touching = ending.get((note.pitch, _moment(note.onset)), [])
        tied = [
            earlier
            for earlier in touching
            if earlier.tied_on + note.tied_from + (earlier.voice == note.voice) >= 2
        ]
        if tied:
            first = max(tied, key=lambda earlier: (earlier.tied_on, earlier.voice == note.voice))
            touching.remove(first)
            first.end, first.tied_on, first.voice = note.end, note.tied_on, note.voice
            first.written += note.written
        else:
            first = note
            merged.append(note)
        ending.setdefault((first.pitch, _moment(first.end)), []).append(first)
    return merged


def top_line(notes: list[Note], clock: Callable[[float], float] | None = None) -> list[int]:
    """Return the indices of the melody notes, in order of time.

    ``clock`` turns quarters into seconds for played music, where a chord's notes start a
    little apart.
    """
    order = sorted((_moment(n.onset), -n.pitch, -n.end, i) for i, n in enumerate(notes))
    line: list[int] = []
    held: dict[float, Note] = {}
    for *_, index in order:
        note = notes[index]
        held = {pitch: n for pitch, n in held.items() if n.end > note.onset + TOLERANCE}
        if not (held and any(_hides(other, note) for other in held.values())):
            while clock and held and line and _spread_chord(notes[line[-1]], note, clock):
                line.pop()
            line.append(index)
        if note.end >= held.get(note.pitch, note).end:
            held[note.pitch] = note
    return line


def _moment(time: float) -> int:
    # The offset keeps binary and decimal fractions away from the edges between moments.
    return int(time / TOLERANCE + 0.4321)


def _hides(held: Note, note: Note) -> bool:
    if held.pitch < note.pitch:
        return False
    if held.voice != note.voice:
        return True
    if held.pitch == note.pitch:  # One voice cannot hold a key and strike it too.
        return note.onset - held.onset < TOLERANCE
    shorter = min(held.end - held.onset, note.end - note.onset)
    return held.end - note.onset >= min(LEGATO_QUARTERS, LEGATO_SHARE * shorter)


def _spread_chord(lower: Note, note: Note, clock: Callable[[float], float]) -> bool:
    lead = note.onset - lower.onset
    return (
        lower.pitch <= note.pitch
        and lower.end - note.onset > 2 * lead
        and clock(note.onset) - clock(lower.onset) < CHORD_SECONDS
    )
