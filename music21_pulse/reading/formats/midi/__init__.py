"""MIDI files, never quantised. Each channel of each track is a part."""

from collections import defaultdict
from functools import partial
from itertools import pairwise, repeat
from operator import attrgetter
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from music21_pulse.reading.formats.midi import tracks
from music21_pulse.reading.formats.midi.channels import Channel, Drums
from music21_pulse.reading.formats.midi.tracks import Control, Track
from music21_pulse.reading.notation import MAX_MIDI_BYTES, Entry, Note, Part, Score, check_size
from music21_pulse.reading.text import decoded

#: A syllable belongs to a note that starts within this many quarter notes of it.
SYLLABLE_QUARTERS = 0.13
#: A sung part has a syllable on at least this share of its notes.
SUNG_SHARE = 0.1


def entries(data: bytes) -> list[Entry]:
    """List the file's one piece."""
    check_size(len(data), MAX_MIDI_BYTES)
    return [Entry("1", partial(_parse, data))]


def _parse(data: bytes) -> Score:
    found, ticks = tracks.read_tracks(data)
    tick = 1 / ticks

    def messages(kind: int) -> list[tuple[float, bytes]]:
        return [(time * tick, body) for track in found for time, body in track.messages[kind]]

    drums = Drums([body for _, body in messages(tracks.SYSEX)])
    # A track without notes may hold the settings, or the words, of the others.
    shared = [control for track in found if not track.notes for control in track.controls]
    by_track = [_parts(track, shared, drums, tick) for track in found]
    parts = [part for some in by_track for part in some]
    for track, own in zip(found, by_track, strict=True):
        _mark_sung(own or parts, [time * tick for time in _syllables(track)])
    metres = [(t, f"{sign[0]}/{2 ** sign[1]}") for t, sign in messages(tracks.METRE) if sign[1:]]
    for part in parts:
        part.metres = [*metres]
    paces = [(time, int.from_bytes(body[:3])) for time, body in messages(tracks.TEMPO)]
    return Score(_from_the_top(parts), [(time, 6e7 / pace) for time, pace in paces if pace], tick)


def _parts(track: Track, shared: list[Control], drums: Drums, tick: float) -> list[Part]:
    if not track.notes:
        return []
    controls = sorted(shared + track.controls, key=attrgetter("tick"))
    names = [body for kind in (tracks.NAME, tracks.INSTRUMENT) for _, body in track.messages[kind]]
    name = next(filter(None, (decoded(body).replace("\0", "").strip() for body in names)), "")
    by_program: dict[int, list[Part]] = defaultdict(list)
    parts = []
    for number, struck in track.notes.items():
        channel = Channel(number, controls, drums)
        onsets, pitches, ends = channel.pitched(struck)
        ends = _released(onsets, ends, tick)
        columns = onsets * tick, ends * tick, pitches + channel.bends(onsets, ends)
        part = Part(name, has_percussion=len(onsets) < struck.shape[1])
        part.notes = list(map(Note, *(column.tolist() for column in columns), repeat(id(part))))
        parts.append(part)
        if part.notes:
            by_program[channel.program].append(part)
    for first, *others in by_program.values():
        if others and (line := _as_one_line([first, *others])):
            first.notes = line
            parts = [part for part in parts if not any(part is other for other in others)]
    return parts


def _released(onsets: NDArray[np.int64], ends: NDArray[np.int64], tick: float) -> NDArray[np.int64]:
    """End each note that is never released at the next onset, or the last after a quarter note."""
    is_open = ends < 0 if (ends > onsets).any() else ends <= onsets
    if not is_open.any():
        return ends
    following = np.append(onsets, onsets[-1] + round(1 / tick))
    return np.where(is_open, following[onsets.searchsorted(onsets, "right")], ends)


def _as_one_line(parts: list[Part]) -> list[Note]:
    """Join channels that pass one line between them, as in MPE, or return nothing."""
    notes = sorted((note for part in parts for note in part.notes), key=attrgetter("onset"))
    passed = [(a, b) for a, b in pairwise(notes) if a.voice != b.voice]
    together = sum(a.end - b.onset > (a.end - a.onset) / 2 for a, b in passed)
    if len(passed) < len(notes) / 4 or together > len(passed) / 10:
        return []
    for note in notes:
        note.voice = id(parts[0])
    return notes


def _syllables(track: Track) -> list[int]:
    """Return the ticks of a track's lyrics. Karaoke files keep them as text, after "@" headers."""
    texts = track.messages[tracks.TEXT]
    is_karaoke = any(body.startswith((b"@", b"\\")) for _, body in texts)
    words = track.messages[tracks.LYRIC] or (texts if is_karaoke else [])
    return sorted({time for time, body in words if body.strip() and not body.startswith(b"@")})


def _mark_sung(parts: list[Part], syllables: list[float]) -> None:
    """Give lyrics to the part whose notes best coincide with them, if most find a note there."""
    if len(syllables) < 2:
        return
    best, singer, times = 0.0, None, np.array(syllables)
    for part in parts:
        onsets = np.array([note.onset for note in part.notes])
        after, before = (onsets.searchsorted(times + s * SYLLABLE_QUARTERS) for s in (1, -1))
        sung = np.count_nonzero(after > before)
        agreement = sung / (len(onsets) + len(times))
        if sung >= max(len(times) / 2, SUNG_SHARE * len(onsets)) and agreement > best:
            best, singer = agreement, part
    if singer:
        singer.has_lyrics = True


def _from_the_top(parts: list[Part]) -> list[Part]:
    """Keep the order of the tracks if it ends with the bass, and otherwise sort by pitch."""
    pitched = [part for part in parts if part.notes]
    if len(pitched) < 2:
        return parts
    height = {id(part): fmean([note.pitch for note in part.notes]) for part in pitched}
    if height[id(pitched[-1])] == min(height.values()):
        return parts
    return sorted(parts, key=lambda part: -height.get(id(part), 0))
