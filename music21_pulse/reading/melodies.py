"""From the notes of a score to Melodies, with each note's place in the bar and in seconds."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from music21_pulse.errors import ReadError
from music21_pulse.melody import Melody
from music21_pulse.reading.articulation import followed_tune
from music21_pulse.reading.microtones import temper
from music21_pulse.reading.notation import Note, Score
from music21_pulse.reading.parts import Parts, check_parts, numbers_of
from music21_pulse.reading.places import Places
from music21_pulse.reading.textures import strike_together, texture_of
from music21_pulse.reading.timing import Clock, rounded
from music21_pulse.reading.topline import columns, merge_ties, top_line
from music21_pulse.reading.tunes import tune_parts
from music21_pulse.texture import Texture


class Line(NamedTuple):
    """A melody and the score's note for each of its own. ``name`` tells it from the other parts."""

    name: str
    melody: Melody
    notes: list[Note]


def lines_of(score: Score, parts: Parts = "melody") -> list[Line]:
    """Return the lines that ``parts`` asks for. This merges the score's ties, so call it once."""
    voices = _Voices(score)
    checked = check_parts(parts)
    choices = checked if isinstance(checked, tuple) else (checked,)
    found: dict[str | int, tuple[str, list[Note]]] = {}
    for choice in choices:
        if choice in ("melody", "top"):
            notes = voices.tune() if choice == "melody" else voices.top_line(voices.sounding)
            found[choice] = (str(choice) if len(choices) > 1 else "", notes)
            continue
        for number in numbers_of(choice, score.parts):
            name = score.parts[number - 1].name or str(number)
            if notes := voices.top_line([number]):
                found[number] = (name if len(voices.sounding) > 1 else "", notes)
    if not found:
        raise ReadError(f"part {parts!r} has only grace notes")
    texture = voices.texture([notes for _, notes in found.values()])
    return [Line(name, voices.melody(notes, texture), notes) for name, notes in found.values()]


class _Voices:
    """The notes of a score's parts, with ties merged. Parts are known by their number, from 1."""

    def __init__(self, score: Score) -> None:
        self.score, self.clock = score, Clock(score.tempos)
        self.notes = [merge_ties(part) for part in score.parts]
        self.sounding = [number for number, notes in enumerate(self.notes, 1) if notes]
        if not self.sounding:
            drums = any(part.has_percussion for part in score.parts)
            raise ReadError("no pitched notes" + (": it holds only percussion" if drums else ""))
        self.every_note = [*chain(*self.notes)]
        self.cents = temper(self.every_note)
        self.part_of: dict[int, int] = {}  # By the identity of each note.
        for number in self.sounding:
            self.part_of |= dict.fromkeys(map(id, self.notes[number - 1]), number)
        self.places = Places(score)

    def top_line(self, numbers: list[int]) -> list[Note]:
        voiced = [notes for number in numbers if (notes := self.notes[number - 1])]
        return top_line(voiced, self.clock if self.score.tick else None) if voiced else []

    def tune(self) -> list[Note]:
        numbers = tune_parts(self.score, self.notes) or self.sounding
        line = self.top_line(numbers)
        if not self.score.tick or any(line is notes for notes in self.notes):
            return line
        notes = [note for number in numbers for note in self.notes[number - 1]]
        return followed_tune(line, notes, self.clock)

    def texture(self, lines: list[list[Note]]) -> Texture | None:
        """Return what sounds around these lines. In played music, their onsets may move to it."""
        score = self.score
        alone = len(lines[0]) == len(self.part_of)
        if not score.timed or (alone and not score.chords):
            return None
        if score.tick:
            strike_together(self.every_note, lines, self.clock, score.tick)
        texture = texture_of(score, self.notes, self.clock, self.places)
        return None if alone and not texture.chord_symbols else texture

    def melody(self, line: list[Note], texture: Texture | None) -> Melody:
        numbers = [self.part_of[id(note)] for note in line]
        phrase_end = [note.ends_phrase for note in line]
        score = self.score
        return Melody(
            [note.pitch for note in line],
            texture=texture,
            part=numbers,
            cents=[self.cents.get(id(note), 0) for note in line] if self.cents else [0] * len(line),
            phrase_end=phrase_end if any(phrase_end) else None,
            work=": ".join(filter(None, [score.composer, score.work])) if score.work else "",
            **(self._times(line, numbers) if score.timed else {}),
        )

    def _times(self, line: list[Note], numbers: list[int]) -> dict[str, Any]:
        start, end = columns(line, "onset", "end")
        end[:-1] = np.minimum(end[:-1], start[1:])
        position, strength, measure = self.places(start, np.array(numbers))
        times = rounded([start, end - start, position, self.clock.seconds(start)])
        fields = dict(zip(("onset", "duration", "bar_position", "seconds"), times, strict=True))
        return fields | {"beat_strength": strength, "measure": measure}
