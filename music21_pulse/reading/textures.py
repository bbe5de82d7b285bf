"""From all the notes and chord symbols of a score to the Texture that its melodies share."""

from itertools import chain
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from music21_pulse.melody import N_PITCHES
from music21_pulse.reading.notation import TOLERANCE, ChordSymbol, Note, Score
from music21_pulse.reading.places import Places
from music21_pulse.reading.timing import Clock, is_played, rounded
from music21_pulse.reading.topline import CHORD_SECONDS, columns
from music21_pulse.texture import Texture

CHORDS_NAME = "Chord symbols"
#: A chord symbol's bass lies in the octave from G1, which keeps the whole chord under G3.
LOWEST_BASS = 31
#: Parts that reach below C3 have a bass of their own, which chord symbols must not replace.
WRITTEN_BASS = 48


def texture_of(score: Score, voices: list[list[Note]], clock: Clock, places: Places) -> Texture:
    """Join the notes of each part, with ties already merged, and a lead sheet's chord symbols."""
    names = [part.name for part in score.parts]
    chords = _voiced_chords(score, voices) if score.chords else []
    part = np.repeat(np.arange(1, len(voices) + 2), [*map(len, voices), len(chords)])
    pitch, onset, end = columns([*chain(*voices, chords)], "pitch", "onset", "end")
    position, strength, measure = places(onset, np.where(part > len(voices), part[0], part))
    return Texture(
        pitch.clip(0, N_PITCHES - 1),
        rounded(onset),
        rounded(end - onset),
        part,
        [*names, CHORDS_NAME] if chords else names,
        measure=measure,
        bar_position=rounded(position),
        beat_strength=strength,
        seconds=rounded(clock.seconds(onset)),
        chord_symbols=bool(chords),
    )


def _voiced_chords(score: Score, voices: list[list[Note]]) -> list[Note]:
    """Write each chord symbol in close position under the tune, until the next symbol."""
    lowest = min(note.pitch for voice in voices for note in voice)
    if lowest < WRITTEN_BASS and sum(map(bool, voices)) > 1:
        return []
    symbols = sorted(score.chords, key=attrgetter("onset"))
    ends = [symbol.onset for symbol in symbols[1:]]
    ends.append(max(note.end for voice in voices for note in voice))
    chords = [
        Note(symbol.onset, end, pitch)
        for symbol, end in zip(symbols, ends, strict=True)
        if symbol.classes and end - symbol.onset > TOLERANCE
        for pitch in _close_position(symbol)
    ]
    while chords and max(note.pitch for note in chords) >= max(lowest, LOWEST_BASS + 1):
        for note in chords:
            note.pitch -= 12
    return chords


def _close_position(symbol: ChordSymbol) -> list[int]:
    bass = LOWEST_BASS + (symbol.bass - LOWEST_BASS) % 12
    return [bass + (member - bass) % 12 for member in symbol.classes | {symbol.bass}]


def strike_together(notes: list[Note], lines: list[list[Note]], clock: Clock, tick: float) -> None:
    """Give the notes of each played chord one onset: that of its note in the first of ``lines``."""
    (onset,) = columns(notes, "onset")
    if not is_played(onset, tick):
        return
    order = onset.argsort(kind="stable")
    notes, onset = [notes[i] for i in order.tolist()], onset[order]
    line_of = {id(note): number for number, line in enumerate(lines) for note in line}
    ranks = [line_of.get(id(note), len(lines)) for note in notes]
    chords = _chord_numbers(clock.seconds(onset).tolist(), ranks, len(lines))
    anchors = np.lexsort((np.array(ranks), chords))[np.diff(chords, prepend=-1) > 0]
    shared = onset[anchors][chords]
    moved = np.flatnonzero(shared != onset)
    for i, time in zip(moved.tolist(), shared[moved].tolist(), strict=True):
        notes[i].end += time - notes[i].onset
        notes[i].onset = time


def _chord_numbers(seconds: list[float], lines: list[int], no_line: int) -> NDArray[np.int64]:
    """Number the chords in a run of onsets. None holds two notes of one line, however fast."""
    numbers, chord, deadline = [], -1, -np.inf
    last_chord_of = [-1] * (no_line + 1)
    for second, line in zip(seconds, lines, strict=True):
        if second >= deadline or (line != no_line and last_chord_of[line] == chord):
            chord, deadline = chord + 1, second + CHORD_SECONDS
        last_chord_of[line] = chord
        numbers.append(chord)
    return np.array(numbers)
