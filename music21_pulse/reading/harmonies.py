"""The chords of a score: its chord symbols, or the sonorities of its notes."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from music21_pulse.errors import ReadError
from music21_pulse.melody import Melody
from music21_pulse.reading.bars import Bars
from music21_pulse.reading.melodies import lines_of
from music21_pulse.reading.notation import Score
from music21_pulse.reading.timing import Clock, as_heard, is_played, rounded
from music21_pulse.sequences import Progression
from music21_pulse.sequences.chords import voiced
from music21_pulse.texture import TOGETHER, Texture

#: In played music, a note that ends within this many quarters of an onset was only let go late.
LEGATO = 0.2
#: With a smaller share of onsets at which several notes sound, a score is a melody.
LEAST_SHARE = 0.2

Times = NDArray[np.float64]
Chords = tuple[list[tuple[int, ...]], Times, Times]  #: With their onsets and ends.


def chords_of_score(score: Score, sonorities: bool) -> Progression:
    """Return a score's chord symbols or, if it has none or they are not wanted, its sonorities."""
    if not sonorities and any(symbol.classes for symbol in score.chords):
        chords, onsets, ends = _symbols(score)
    else:
        texture = _required(lines_of(replace(score, chords=[]), "top")[0].melody.texture)
        played = score.tick is not None and is_played(texture.onset, score.tick)
        chords, onsets, ends = _sonorities(
            texture, texture.part > 0, LEGATO if played else TOGETHER
        )
        if not sonorities:
            _require_chords(chords)
    work = ": ".join(filter(None, [score.composer, score.work])) if score.work else ""
    if not score.timed:
        return Progression(chords, work=work)
    locate = Bars(max(score.parts, key=lambda part: (bool(part.notes), part.end))).locate
    heard = as_heard(onsets.tolist(), score.tick) if score.tick else onsets.tolist()
    position, strength, measure = np.array([locate(time) for time in heard]).T
    times = rounded([onsets, ends - onsets, position, Clock(score.tempos).seconds(onsets)])
    return Progression(
        chords, times[0], times[1], times[2], strength, measure=measure, seconds=times[3], work=work
    )


def chords_around(melody: Melody, sonorities: bool) -> Progression:
    """Do the same for the score that a melody was read from."""
    texture = _required(melody.texture)
    is_symbol = texture.chord_symbols & (texture.part == len(texture.names))
    wanted = is_symbol if texture.chord_symbols and not sonorities else ~is_symbol
    chords, onsets, ends = _sonorities(texture, wanted, TOGETHER)
    if not sonorities:
        _require_chords(chords)
    rows = np.maximum.accumulate(texture.onset).searchsorted(onsets - TOGETHER)
    names = ("bar_position", "beat_strength", "measure", "seconds")
    times = {name: getattr(texture, name)[rows] for name in names}
    return Progression(chords, onsets, rounded(ends - onsets), work=melody.work, **times)


def _required(texture: Texture | None) -> Texture:
    if texture is None:
        raise ReadError("it has no chords: it is a single line, without chord symbols")
    return texture


def _require_chords(chords: list[tuple[int, ...]]) -> None:
    if sum(len(chord) > 1 for chord in chords) < LEAST_SHARE * len(chords):
        raise ReadError(
            "it has no chords but a few double stops; give sonorities=True to read it even so"
        )


def _symbols(score: Score) -> Chords:
    onsets = np.array([symbol.onset for symbol in score.chords])
    last = max(onsets[-1], *(part.end for part in score.parts))
    last = max([last, *(note.end for part in score.parts for note in part.notes)])
    sounding = [bool(symbol.classes) for symbol in score.chords]
    chords = [voiced(bass, classes) for _, bass, classes in score.chords if classes]
    return chords, onsets[sounding], np.append(onsets[1:], last)[sounding]


def _sonorities(texture: Texture, wanted: NDArray[np.bool_], slack: float) -> Chords:
    """Return all that sounds at each moment when one of the wanted notes begins."""
    pitch, onset = texture.pitch[wanted], texture.onset[wanted]
    end = onset + texture.duration[wanted]
    begins = np.diff(onset, prepend=-np.inf) > TOGETHER
    moments, first = onset[begins], begins.cumsum() - 1
    after = np.maximum(moments.searchsorted(end - slack), first + 1)
    sounding: list[set[int]] = [set() for _ in moments]
    held_until: dict[int, int] = {}
    for note, start, stop in zip(pitch.tolist(), first.tolist(), after.tolist(), strict=True):
        for moment in range(max(start, held_until.get(note, 0)), stop):
            sounding[moment].add(note)
        held_until[note] = max(stop, held_until.get(note, 0))
    silent_from = np.maximum.accumulate(np.maximum.reduceat(end, np.flatnonzero(begins)))
    ends = np.minimum(np.append(moments[1:], np.inf), silent_from)
    return [tuple(notes) for notes in sounding], moments, ends
