"""A Standard MIDI File as tracks of events."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import midi_events
from music21_pulse.errors import ReadError
from music21_pulse.melody import MAX_NOTES

MAX_TRACKS = 1000
MAX_EVENTS = 2 * MAX_NOTES

NOTE_ON, CONTROL, PROGRAM, BEND, SYSEX = 0x90, 0xB0, 0xC0, 0xE0, 0xF0
TEXT, NAME, INSTRUMENT, LYRIC, TEMPO, METRE = 0xFF01, 0xFF03, 0xFF04, 0xFF05, 0xFF51, 0xFF58


class Control(NamedTuple):
    """A controller's change, a change of program or a pitch bend, with its two data bytes."""

    tick: int
    kind: int
    channel: int
    first: int
    second: int


class Track(NamedTuple):
    """A track's events, in order of time.

    ``notes`` has for each channel the rows of onsets, pitches and ends, with an end of -1 for a
    note that is never released. ``messages`` has the tick and data of each SysEx and meta event.
    """

    notes: dict[int, NDArray[np.int64]]
    controls: list[Control]
    messages: defaultdict[int, list[tuple[int, bytes]]]


def read_tracks(data: bytes) -> tuple[list[Track], int]:
    """Return a file's tracks, and its ticks to a quarter note. Every track must be whole."""
    at = data.find(b"MThd", 0, 256)  # RIFF and old Macintosh files put a wrapper first.
    if at < 0:
        raise ReadError("not a MIDI file: it has no MThd header")
    layout, expected, ticks = (int.from_bytes(data[at + i : at + i + 2]) for i in (8, 10, 12))
    if layout == 2 and expected > 1:
        raise ReadError("MIDI format 2, whose tracks are separate pieces, cannot be read")
    if expected > MAX_TRACKS:
        raise ReadError(f"{expected:,} MIDI tracks; the limit is {MAX_TRACKS:,}")
    if ticks >= 0x8000:
        raise ReadError("MIDI in SMPTE time, which has no beats, cannot be read")
    if not ticks:
        raise ReadError("damaged MIDI: its header gives no ticks to a quarter note")
    chunks = []
    for number in range(1, expected + 1):
        at = data.find(b"MTrk", at)
        size = int.from_bytes(data[at + 4 : at + 8])
        if at < 0 or at + 8 + size > len(data):
            raise ReadError(f"truncated MIDI track: {number} of {expected} is cut short or missing")
        chunks.append(data[at + 8 : at + 8 + size])
        at += 8 + size
    return list(map(_track, chunks, _scanned(chunks), strict=True)), ticks


def _scanned(chunks: list[bytes]) -> list[NDArray[np.int64]]:
    """Return each track's rows of events, if they are within the limits."""
    most = min(sum(map(len, chunks)) // 2, MAX_EVENTS) + 1
    events = np.empty((most, midi_events.COLUMNS), dtype=np.int64)
    tracks, used = [], 0
    for chunk in chunks:
        try:
            count = midi_events.scan(chunk, events[used:])
        except ValueError as error:
            raise ReadError(f"damaged MIDI: {error}") from None
        tracks.append(events[used : used + count])
        used += count
    if used > MAX_NOTES:
        notes = np.count_nonzero(events[:used, 1] & 0xFFF0 == NOTE_ON)
        if notes > MAX_NOTES or used - notes >= MAX_NOTES:
            raise ReadError(f"too many notes or other events; the limit is {MAX_NOTES:,} of each")
    return tracks


def _track(chunk: bytes, events: NDArray[np.int64]) -> Track:
    is_note = events[:, 1] & 0xFFF0 == NOTE_ON
    notes = events[is_note].T
    statuses = sorted(set(notes[1].tolist()))
    by_channel = {
        status - NOTE_ON: notes[0:5:2, notes[1] == status] if len(statuses) > 1 else notes[0:5:2]
        for status in statuses
    }
    track = Track(by_channel, [], defaultdict(list))
    for tick, status, first, second in events[~is_note, :4].tolist():
        if status < SYSEX:
            track.controls.append(Control(tick, status & 0xF0, status & 0x0F, first, second))
        else:
            track.messages[status].append((tick, chunk[first : first + second]))
    return track
