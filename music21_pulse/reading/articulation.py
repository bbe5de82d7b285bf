"""Following a tune through MIDI, where a note's length is touch and not notation.

The sounding top line loses a note that starts while the one before is still held, and gains the
accompaniment between staccato notes. Both are put right by asking which voice a note continues.
"""

from bisect import bisect_left, bisect_right
from itertools import groupby
from operator import attrgetter

from music21_pulse.reading.notation import TOLERANCE, Note
from music21_pulse.reading.timing import Clock
from music21_pulse.reading.topline import CHORD_SECONDS

#: A note under a held one may continue the tune by a step, or by up to a fourth if it outlasts it.
STEP_SEMITONES, FOURTH_SEMITONES = 2, 5
#: Notes that are released this many seconds apart are released together.
RELEASE_SECONDS = 0.1
#: The tune is heard to go on across a silence of under this many quarter notes.
GAP_QUARTERS = 2.0
#: Accompaniment in such a gap lies at least this far under the tune on both sides.
DEPTH_SEMITONES = 7
#: The accompaniment's register is taken from this many quarter notes before and after a note.
NEAR_QUARTERS = 2.0

_onset = attrgetter("onset")


def followed_tune(line: list[Note], notes: list[Note], clock: Clock) -> list[Note]:
    """Return the tune among some notes, given their sounding top line."""
    if len(line) == len(notes):
        return line
    notes = sorted(notes, key=_onset)
    line = _with_overlapped(line, notes, clock)
    in_line = set(map(id, line))
    return _without_gap_fillers(line, [note for note in notes if id(note) not in in_line])


def _with_overlapped(line: list[Note], notes: list[Note], clock: Clock) -> list[Note]:
    """Add the notes that carry the tune on while its last note is still held."""
    in_line = set(map(id, line))
    tune: list[Note] = []
    under: Note | None = None  # The top of the latest chord of accompaniment.
    for _, chord in groupby(notes, key=_onset):
        lower = sorted(chord, key=attrgetter("pitch"))
        own = next((note for note in lower if id(note) in in_line), None)
        if own is None and tune and _carries_on(tune[-1], lower[-1], under, clock):
            own = lower[-1]
        if own is not None:
            tune.append(own)
            lower = [note for note in lower if note.pitch <= own.pitch and note is not own]
        under = lower[-1] if lower else under
    return tune


def _carries_on(last: Note, note: Note, under: Note | None, clock: Clock) -> bool:
    distance = abs(note.pitch - last.pitch)
    if note.voice != last.voice or not 0 < distance <= FOURTH_SEMITONES:
        return False
    if under and under.end > last.onset:
        # A lower voice that has just left its note is the likelier one to have moved.
        has_left = abs(clock(under.end) - clock(note.onset)) < RELEASE_SECONDS
        if abs(note.pitch - under.pitch) <= (FOURTH_SEMITONES if has_left else distance):
            return False
    lead = clock(note.onset) - clock(last.onset)
    outlasts = clock(note.end) - clock(last.end)
    least = -RELEASE_SECONDS if distance <= STEP_SEMITONES else max(RELEASE_SECONDS, lead / 2)
    return lead > 2 * CHORD_SECONDS and outlasts > least


def _without_gap_fillers(line: list[Note], hidden: list[Note]) -> list[Note]:
    """Leave out the accompaniment that shows through short gaps in the tune."""
    onsets = list(map(_onset, hidden))

    def is_accompaniment(note: Note, before: Note, after: Note) -> bool:
        depth = min(before.pitch, after.pitch) - note.pitch
        if depth < DEPTH_SEMITONES or before.voice != after.voice:
            return False
        if note.voice != before.voice:
            return True
        first = bisect_left(onsets, note.onset - NEAR_QUARTERS)
        near = hidden[first : bisect_right(onsets, note.onset + NEAR_QUARTERS)]
        return any(note.pitch - other.pitch < depth for other in near)

    tune: list[Note] = []
    i, was_staccato = 0, False
    while i < len(line):
        before = line[i]
        tune.append(before)
        i = resumed = i + 1
        limit = before.end + GAP_QUARTERS - TOLERANCE
        while (
            resumed < len(line)
            and line[resumed].onset <= limit
            and is_accompaniment(line[resumed], before, before)
        ):
            resumed += 1
        if resumed == len(line):  # The tune's last note is played like the one before.
            return tune if was_staccato else tune + line[i:]
        after = line[resumed]
        was_staccato = (
            resumed > i
            and after.onset <= limit
            and all(is_accompaniment(note, before, after) for note in line[i:resumed])
        )
        if was_staccato:
            i = resumed
    return tune
