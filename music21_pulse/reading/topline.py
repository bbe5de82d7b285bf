"""The sounding top line: ties merged, and notes under a higher one left out."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from music21_pulse.reading.notation import TOLERANCE, Note, Part

#: Legato notes overlap by less than this many quarters, and less than this share of either.
LEGATO_QUARTERS = 0.45
LEGATO_SHARE = 0.62
#: Played notes that start within this many seconds, and sound together, are one chord.
CHORD_SECONDS = 0.04
#: A part with this share of the top line keeps it when others cross it by up to a fifth.
LEADING_SHARE = 0.95
CROSSING_SEMITONES = 7
#: Keeps binary and decimal fractions away from the edges between moments.
_OFF_THE_EDGE = 0.4321


def merge_ties(part: Part) -> list[Note]:
    """Return a part's notes, without grace notes, and each tied group joined into its first.

    Tied notes touch and have one pitch. Within a voice, a mark on either of them is enough,
    except after a repeat sign: a second ending may close a tie from before the first.
    """
    notes = [note for note in part.notes if note.end - note.onset > TOLERANCE]
    if not any(note.tied_on or note.tied_from for note in notes):
        return notes
    sections = {_moment(line.time) for line in part.barlines if line.heavy}
    merged = []
    ending: dict[tuple[float, float], list[Note]] = {}
    for note in sorted(notes, key=lambda note: (_start(note), not note.tied_from)):
        touching = ending.get((note.pitch, _start(note)), [])
        tied = [
            earlier
            for earlier in touching
            if earlier.tied_on + note.tied_from + (earlier.voice == note.voice) >= 2
            and (earlier.tied_on or _start(note) not in sections)
        ]
        if tied:
            first = max(tied, key=lambda earlier: (earlier.tied_on, earlier.voice == note.voice))
            touching.remove(first)
            first.end, first.tied_on, first.voice = note.end, note.tied_on, note.voice
            first.written += note.written
            first.ends_phrase |= note.ends_phrase
        else:
            first = note
            merged.append(note)
        ending.setdefault((first.pitch, _moment(first.end)), []).append(first)
    return merged


def top_line(parts: list[list[Note]], clock: Callable[[float], float] | None) -> list[Note]:
    """Return the melody notes, in order of time.

    ``clock`` turns quarters into seconds for played music, where a chord's notes start a
    little apart.
    """
    line = _highest([note for part in parts for note in part], clock)
    if len(parts) == 1:
        return line
    rivals = [part for part in parts if len(part) >= LEADING_SHARE * len(line)]
    on_top = set(_strikes(line)) if rivals else set()
    shares = [len(on_top.intersection(_strikes(part))) for part in rivals]
    if max(shares, default=0) < LEADING_SHARE * len(line):
        return line
    leader = rivals[shares.index(max(shares))]
    tune = _highest(leader, clock)
    if len(tune) == len(line) == max(shares):
        return tune
    onsets = [note.onset for note in tune]
    others = [n for part in parts if part is not leader for n in part]
    return _highest(leader + [n for n in others if not _crosses(n, tune, onsets)], clock)


def _crosses(note: Note, tune: list[Note], onsets: list[float]) -> bool:
    """Tell whether a note lies on or just above a note of the tune that it sounds with."""
    first = max(bisect_right(onsets, note.onset + TOLERANCE) - 1, 0)
    for i in range(first, bisect_right(onsets, note.end - TOLERANCE)):
        sounding = tune[i].end > note.onset + TOLERANCE
        if sounding and 0 <= note.pitch - tune[i].pitch <= CROSSING_SEMITONES:
            return True
    return False


def _highest(notes: list[Note], clock: Callable[[float], float] | None) -> list[Note]:
    if all(note.end < following.onset + TOLERANCE for note, following in pairwise(notes)):
        return notes
    line: list[Note] = []
    held: dict[float, Note] = {}  # The longest note of each pitch that may still sound.
    onset, pitch, end = columns(notes, "onset", "pitch", "end")
    moments = _moments(onset)
    order = np.lexsort((-end, -pitch, moments))
    is_top = np.diff(moments[order], prepend=-np.inf) > 0
    for i, leads_chord in zip(order.tolist(), is_top.tolist(), strict=True):
        note = notes[i]
        if leads_chord and not _is_hidden(note, held):
            while clock and line and _spread_chord(line[-1], note, clock):
                line.pop()
            line.append(note)
        if note.end >= held.get(note.pitch, note).end:
            held[note.pitch] = note
    return line


def _is_hidden(note: Note, held: dict[float, Note]) -> bool:
    """Tell whether a held note hides this one, and forget those that are found to have ended."""
    now = note.onset + TOLERANCE
    for pitch, other in list(held.items()):
        if other.end <= now:
            del held[pitch]
        elif pitch >= note.pitch and _hides(other, note):
            return True
    return False


def columns(notes: list[Note], *fields: str) -> list[NDArray[np.float64]]:
    """Return an array for each of some fields of the notes."""
    return [np.fromiter(map(attrgetter(field), notes), np.float64, len(notes)) for field in fields]


def _strikes(notes: list[Note]) -> list[complex]:
    """Return each note's moment and pitch as one number, which is quick to look up."""
    onset, pitch = columns(notes, "onset", "pitch")
    return (_moments(onset) + 1j * pitch).tolist()


def _start(note: Note) -> int:
    return _moment(note.onset)


def _moment(time: float) -> int:
    return int(time / TOLERANCE + _OFF_THE_EDGE)


def _moments(times: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.trunc(times / TOLERANCE + _OFF_THE_EDGE)


def _hides(held: Note, note: Note) -> bool:
    if held.voice != note.voice:
        return True
    if held.pitch == note.pitch:  # One voice cannot hold a key and strike it too.
        return False
    shorter = min(held.end - held.onset, note.end - note.onset)
    return held.end - note.onset >= min(LEGATO_QUARTERS, LEGATO_SHARE * shorter)


def _spread_chord(lower: Note, note: Note, clock: Callable[[float], float]) -> bool:
    lead = note.onset - lower.onset
    return (
        lower.pitch <= note.pitch
        and lower.end - note.onset > 2 * lead
        and clock(note.onset) - clock(lower.onset) < CHORD_SECONDS
    )
