"""A piece as chains of events: the notes of each line, the sonorities, and the moves of two parts.

Each event has whole-number *aspects*, such as its interval. Saved trainers hold hashes of those
numbers, so aspects can be added, but never changed.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse.classification.passages import ensembles, some_notes
from music21_pulse.melody import Melody, stack
from music21_pulse.texture import TOGETHER, Texture

#: Times are counted in this many parts of a quarter note, and beat strengths in parts of 1.
TICKS, STRENGTHS = 24, 64
#: The value of an aspect that an event does not have, such as the first note's interval.
UNKNOWN = -1000
#: How many earlier events it takes to see an aspect, if any.
REACH = {"echo": 3} | dict.fromkeys(
    (
        *("interval", "interval_size", "contour"),
        *("lower_move", "lower_size", "lower_contour", "upper_contour"),
        *("bass_move", "bass_contour", "top_contour"),
    ),
    1,
)
#: A part's place in the score.
TOP, SECOND, INNER, LOWEST = range(4)
#: Where a figure was last heard: in the same part or another, within so many notes of all parts.
NEW, REPEAT, SEQUENCE, IMITATION, PARALLEL = range(5)
ECHO_NOTES = 64
#: For ``Chain.partner``: the events belong to one line alone, or to the whole texture.
ALONE, TUTTI = -1, -2

#: The scale steps that so many semitones span. A tritone is a fourth; past the octave is 8.
_STEPS = np.array([0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6, 7, 8])


class Chain(NamedTuple):
    """Events that follow each other. Each is placed by a note of one of the piece's melodies."""

    aspects: dict[str, NDArray[Any]]  #: NaN where unknown.
    line: NDArray[np.int64]  #: The position of that melody.
    note: NDArray[np.int64]
    onset: NDArray[np.float64]
    partner: int  #: The position of the upper melody of two, or ALONE, or TUTTI.


def gaps_and_rests(melody: Melody) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Return each note's time until the next, and whether a rest fills part of that time."""
    gap = np.append(np.diff(melody.onset), melody.duration[-1])
    return gap, melody.duration < 0.8 * gap


def _moves(pitch: NDArray[Any]) -> NDArray[np.float64]:
    return np.diff(pitch, prepend=np.nan)


def _in_steps(semitones: NDArray[np.float64]) -> NDArray[np.float64]:
    size = np.abs(np.nan_to_num(semitones)).astype(np.int64)
    return np.sign(semitones) * _STEPS.take(size, mode="clip")


def _contour(semitones: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return 1 for a step up and 2 for a leap up, and the negatives going down."""
    return np.sign(semitones) * (1 + (np.abs(semitones) > 2))


def _places(melodies: Sequence[Melody]) -> dict[int, int]:
    """Return the place in its score of each melody, by its position."""
    places: dict[int, int] = {}
    for group in ensembles(melodies):
        places |= {position: min(rank, INNER) for rank, position in enumerate(group)}
        if len(group) > 1:
            places[group[-1]] = LOWEST
    return places


def _echoes(parts: Sequence[Melody]) -> list[NDArray[np.int64]]:
    """Say of each note where the four-note figure that it ends was last heard, if lately."""
    owner = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    pitch, onset = stack(parts, "pitch"), stack(parts, "onset")
    steps = np.concatenate([_in_steps(_moves(part.pitch)) for part in parts])
    waits = np.nan_to_num(np.diff(onset, prepend=0) * TICKS).round().clip(0, 1023)
    figure = np.zeros(len(pitch))
    for back in range(3):
        figure = 32 * figure + np.roll(steps, back) + 16  # NaN for the first notes of a part.
    figure = (figure * 1024 + waits) * 1024 + np.roll(waits, 1)
    turn = onset.argsort(kind="stable").argsort()
    order = np.lexsort((turn, figure))
    before, now = order[:-1], order[1:]
    same_part, same_pitch = owner[before] == owner[now], pitch[before] == pitch[now]
    delay = onset[now] - onset[before]
    within_part = np.where(same_pitch, REPEAT, SEQUENCE)
    between_parts = np.where(delay > TOGETHER, IMITATION, PARALLEL)
    kind = np.where(same_part, within_part, between_parts)
    echo = np.full(len(pitch), NEW)
    is_recent = (figure[before] == figure[now]) & (turn[now] - turn[before] <= ECHO_NOTES)
    echo[now[is_recent]] = kind[is_recent]
    return np.split(echo, np.flatnonzero(np.diff(owner)) + 1)


def lines(melodies: Sequence[Melody]) -> Iterator[Chain]:
    """Yield the notes of each melody."""
    places = _places(melodies)
    echoes: dict[int, NDArray[np.int64]] = {}
    for group in ensembles(melodies):
        echoes.update(zip(group, _echoes([melodies[position] for position in group]), strict=True))
    for position, melody in enumerate(melodies):
        pitch, count = melody.pitch, len(melody)
        interval = _moves(pitch)
        gap, rest = gaps_and_rests(melody)
        aspects = {
            "pitch": pitch,
            "interval": interval,
            "interval_size": _in_steps(interval),
            "contour": _contour(interval),
            "above_final": pitch - pitch[-1],
            "degree": (pitch - pitch[-1]) % 12,
            "gap": gap * TICKS,
            "duration": melody.duration * TICKS,
            "rest": rest,
            "bar_position": melody.bar_position * TICKS,
            "beat_strength": melody.beat_strength * STRENGTHS,
            "echo": echoes[position],
            "place": np.full(count, places[position]),
        }
        yield Chain(aspects, np.full(count, position), np.arange(count), melody.onset, ALONE)


def _latest(melody: Melody, times: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return the last note of a melody that has begun at each time, or -1."""
    return melody.onset.searchsorted(times + TOGETHER) - 1


def _sounding(melody: Melody, times: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return the note of a melody that sounds at each time, or -1."""
    note = _latest(melody, times)
    begun = melody.onset[note]
    ended = (begun + melody.duration[note] < times + TOGETHER) & (begun < times - TOGETHER)
    return np.where(ended, -1, note)


def _moments(onsets: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the different times among some onsets, in order."""
    onsets = np.sort(onsets)
    return onsets[np.diff(onsets, prepend=-np.inf) > TOGETHER]


def duets(melodies: Sequence[Melody]) -> Iterator[Chain]:
    """Yield the moves of each part with the one above it, and of the lowest part with each.

    An event is a moment at which either begins a note. Its interval is unknown if one rests.
    """
    places = _places(melodies)
    for group in ensembles(melodies):
        for high, low in sorted({*pairwise(group), *((high, group[-1]) for high in group[:-1])}):
            upper, lower = melodies[high], melodies[low]
            times = _moments(stack([upper, lower], "onset"))
            above, below = _sounding(upper, times), _sounding(lower, times)
            upper_pitch = np.where(above < 0, np.nan, upper.pitch[above])
            lower_pitch = np.where(below < 0, np.nan, lower.pitch[below])
            apart = np.abs(upper_pitch - lower_pitch)
            aspects = {
                "apart": apart % 12,
                "apart_size": _in_steps(apart % 12),
                "distance": apart,
                "lower_move": _moves(lower_pitch),
                "lower_size": _in_steps(_moves(lower_pitch)),
                "lower_contour": _contour(_moves(lower_pitch)),
                "upper_contour": _contour(_moves(upper_pitch)),
                "struck": 2 * (np.diff(above, prepend=-1) != 0) * (above >= 0)
                + (np.diff(below, prepend=-1) != 0) * (below >= 0),
                "gap": np.diff(times, append=np.nan) * TICKS,
                "places": np.full(len(times), 4 * places[high] + places[low]),
            }
            note = np.maximum(_latest(lower, times), 0)
            yield Chain(aspects, np.full(len(times), low), note, times, high)


def sonorities(melodies: Sequence[Melody]) -> Iterator[Chain]:
    """Yield what sounds in each score whenever a note begins, inner notes of chords included."""
    places = _places(melodies)
    for group in ensembles(melodies):
        if (texture := melodies[group[0]].texture) is None:
            continue
        parts = [melodies[position] for position in group]
        texture = _own_notes(texture, parts)
        times = _moments(texture.onset)
        # An excerpt keeps the texture of the whole score.
        onsets = stack(parts, "onset")
        times = times[(times > onsets.min() - TOGETHER) & (times < onsets.max() + TOGETHER)]
        if not len(times):
            continue
        aspects = _harmony(texture, times)
        line, note = np.full(len(times), group[0]), np.maximum(_latest(parts[0], times), 0)
        struck, heard = np.zeros((2, len(times)), dtype=np.int64)
        strength = np.full(len(times), np.nan)
        for position, part in zip(group, parts, strict=True):
            sounding = _sounding(part, times)
            sounds = sounding >= 0
            begins = sounds & (part.onset[sounding] > times - TOGETHER)
            heard |= sounds << places[position]
            struck |= begins << places[position]
            strength[begins] = part.beat_strength[sounding[begins]]
            line[sounds], note[sounds] = position, sounding[sounds]
        aspects |= {
            "places_heard": heard,
            "places_struck": struck,
            "beat_strength": strength * STRENGTHS,
            "gap": np.diff(times, append=np.nan) * TICKS,
        }
        yield Chain(aspects, line, note, times, TUTTI)


def _own_notes(texture: Texture, parts: Sequence[Melody]) -> Texture:
    """Leave out the written parts that were not chosen."""
    chosen = np.isin(texture.part, np.unique(stack(parts, "part")))
    if texture.chord_symbols:
        chosen |= texture.part == len(texture.names)
    return texture if chosen.all() or not chosen.any() else some_notes(texture, chosen)


def _harmony(texture: Texture, times: NDArray[np.float64]) -> dict[str, NDArray[Any]]:
    """Return the aspects of the notes that sound at each time, at which one at least begins."""
    first = times.searchsorted(texture.onset - TOGETHER)
    lasting = np.maximum(texture.duration - TOGETHER, TOGETHER)
    spans = times.searchsorted(texture.onset + lasting) - first
    # An entry for each note at each time at which it sounds.
    later = np.arange(spans.sum()) - np.repeat(spans.cumsum() - spans, spans)
    moment, pitch = np.repeat(first, spans) + later, np.repeat(texture.pitch, spans)
    bass, top, chord = np.full(len(times), 127), *np.zeros((2, len(times)), dtype=np.int64)
    np.minimum.at(bass, moment, pitch)
    np.maximum.at(top, moment, pitch)
    np.bitwise_or.at(chord, moment, 1 << (pitch - bass[moment]) % 12)
    return {
        "chord": chord,  # A bit for each pitch class above the bass.
        "bass_move": (_moves(bass) + 5) % 12 - 5,
        "bass_contour": _contour(_moves(bass)),
        "top_contour": _contour(_moves(top)),
        "outer": (top - bass) % 12,
        "octaves": (top - bass) // 12,
        "notes_heard": np.bincount(moment, minlength=len(times)),
        "notes_struck": np.bincount(moment[later == 0], minlength=len(times)),
    }


#: The ways to see a piece as chains.
VIEWS: dict[str, Callable[[Sequence[Melody]], Iterator[Chain]]] = {
    "line": lines,
    "duet": duets,
    "sonority": sonorities,
}
