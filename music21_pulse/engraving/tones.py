"""Every note that a picture of some melodies shows: theirs, and those that sound around them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from music21_pulse.melody import Melody
from music21_pulse.texture import TOGETHER, Texture

#: Quarter notes by which a written time may be off, as a triplet is when rounded to MIDI ticks.
SLACK = 0.01
#: Written music has at least this share of its onsets on 32nd notes or common tuplets, and this
#: share on eighth notes. A sequence that is shifted off its bars has less.
_WRITTEN_SHARE, _ON_BEAT_SHARE = 0.6, 0.1


class Tone(NamedTuple):
    """A sounding note, however many tied noteheads it takes. Times are in quarter notes."""

    onset: float
    end: float
    pitch: int
    part: int


class Tones(NamedTuple):
    """A piece's tones, the name of each part, and for each melody the tone of each of its notes."""

    all: list[Tone]
    names: dict[int, str]
    of_melody: list[list[int]]

    @property
    def played(self) -> bool:
        """Whether the onsets lie off the beats and their usual divisions, as a performer's do."""
        onsets = np.array([tone.onset for tone in self.all])

        def share_on(*divisions: int) -> float:
            steps = np.array(divisions)[:, None]
            misses = np.abs(np.rint(onsets * steps) / steps - onsets).min(axis=0)
            return float(np.mean(misses < SLACK / 2))

        return share_on(8, 6, 5, 7) < _WRITTEN_SHARE or share_on(2) < _ON_BEAT_SHARE


def cropped(tones: Tones, start: float, end: float) -> Tones:
    """Return what sounds between two times, cut to them."""
    kept = [i for i, t in enumerate(tones.all) if t.end > start + SLACK and t.onset < end - SLACK]
    places = {tone: place for place, tone in enumerate(kept)}
    cut = [tones.all[i] for i in kept]
    cut = [tone._replace(onset=max(tone.onset, start), end=min(tone.end, end)) for tone in cut]
    of_melody = [[places[tone] for tone in own if tone in places] for own in tones.of_melody]
    return Tones(cut, tones.names, of_melody)


def with_times(melody: Melody) -> Melody:
    """Fill in what a picture needs: notes of unknown time are quarter notes, played legato."""
    onset = melody.onset
    if np.isnan(onset).any():
        return Melody(melody.pitch, duration=np.ones(len(melody)), id=melody.id)
    if (melody.duration > 0).all():
        return melody
    gaps = np.diff(onset, append=onset[-1] + 1)
    duration = np.where(melody.duration > 0, melody.duration, np.where(gaps > 0, gaps, 1))
    return melody.replace(duration=duration, texture=melody.texture)


def tones_alone(melodies: Sequence[Melody]) -> Tones:
    """Return the melodies' own notes, with each melody as a part."""
    found = Tones([], {}, [])
    for part, melody in enumerate(map(with_times, melodies), 1):
        times = zip(melody.onset.tolist(), (melody.onset + melody.duration).tolist(), strict=True)
        found.names[part] = part_name(melody) if len(melodies) > 1 else ""
        found.of_melody.append(list(range(len(found.all), len(found.all) + len(melody))))
        found.all.extend(
            Tone(onset, end, pitch, part)
            for (onset, end), pitch in zip(times, melody.pitch.tolist(), strict=True)
        )
    return found


def tones_around(melodies: Sequence[Melody], *, whole: bool) -> Tones:
    """Return the notes of melodies from one score, with those of all its other parts.

    Unless ``whole``, only what starts while the melodies last is kept, as they may be excerpts.
    """
    texture = melodies[0].texture
    if texture is None:
        return tones_alone(melodies)
    kept = texture.part <= len(texture.names) - texture.chord_symbols
    if not whole:
        kept &= texture.onset > min(melody.onset[0] for melody in melodies) - TOGETHER
        ends = [np.nansum([melody.onset[-1], melody.duration[-1]]) for melody in melodies]
        kept &= texture.onset < max(ends) - TOGETHER
    tones = _listed(texture, kept)
    # Of two voices in unison, a melody takes the longer note.
    by_length = sorted(range(len(tones)), key=lambda i: tones[i].end)
    index = {key_of(tones[i].part, tones[i].onset, tones[i].pitch): i for i in by_length}
    try:
        of_melody = [[index[key] for key in keys_of(melody)] for melody in melodies]
    except KeyError:  # A melody that was given a texture without its own notes.
        return tones_alone(melodies)
    return Tones(tones, dict(enumerate(texture.names, 1)), of_melody)


def _listed(texture: Texture, kept: np.ndarray) -> list[Tone]:
    fields = texture.onset, texture.onset + texture.duration, texture.pitch, texture.part
    return list(map(Tone, *(field[kept].tolist() for field in fields), strict=True))


def key_of(part: float, onset: float, pitch: float) -> tuple[float, float, float]:
    """Return what tells one note of a score from the others."""
    return part, round(onset + 1e-6, 3), pitch


def keys_of(melody: Melody) -> list[tuple[float, float, float]]:
    """Return the ``key_of`` each of a melody's notes."""
    parts = np.nan_to_num(melody.part, nan=1)
    return list(
        map(key_of, parts.tolist(), melody.onset.tolist(), melody.pitch.tolist(), strict=True)
    )


def part_name(melody: Melody) -> str:
    """Return the name of the part that a melody is, or "Melody" if it is not one part."""
    parts = set(melody.part.tolist())
    if melody.texture is None or len(parts) != 1 or np.isnan(melody.part[0]):
        return "Melody"
    names, number = melody.texture.names, int(melody.part[0])
    name = " ".join(names[number - 1].split())
    if name and names.count(names[number - 1]) > 1:  # The staves of a piano, or two violins.
        return f"{name} {names[:number].count(names[number - 1])}"
    return name or f"Part {number}"
