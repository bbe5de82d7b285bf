"""Engraving a piece: from its own file if Verovio reads it as we do, or else from its notes."""

from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple
from xml.etree import ElementTree

from music21.musicxml.m21ToXml import ScoreExporter

from music21_pulse.engraving.engraver import Engraver, EngravingError
from music21_pulse.engraving.matching import heads_of
from music21_pulse.engraving.mending import (
    with_accidentals,
    with_bar_numbers,
    without_stray_ties,
    without_words,
)
from music21_pulse.engraving.noteheads import Edition, Notehead, edition_of
from music21_pulse.engraving.originals import originals
from music21_pulse.engraving.spelling import key_signature
from music21_pulse.engraving.tones import Tones, cropped, tones_around
from music21_pulse.engraving.transcription import transcribed
from music21_pulse.errors import ReadError
from music21_pulse.melody import Melody
from music21_pulse.reading import Reading

#: The share of notes that may be missing or out of order before a score's own notation is given up.
_MOST_FAULTS = 0.005


class Engraving(NamedTuple):
    """A piece's tones, and the noteheads of each in the score that the engraver now holds.

    ``kind`` is ``"original"`` for the piece's own notation, ``"transcription"`` for one made from
    its notes, or ``"roll"`` if it is not engraved.
    """

    kind: str
    tones: Tones
    heads: list[list[Notehead]]
    edition: Edition


def engrave(
    reading: Reading, engraver: Engraver, span: tuple[float, float] | None = None
) -> Engraving:
    """Load a piece into the engraver, in the best form that shows its melodies' notes.

    ``span`` gives the times of an excerpt, outside which nothing need be transcribed.
    """
    tones = tones_around(reading.melodies, whole=not isinstance(reading.origin, Melody))
    edition = Edition([])  # Even one that is given up supplies the title and the key.
    # Exporters and parsers raise errors of every kind. Whichever it is, there is another way.
    with suppress(Exception):
        for original in originals(reading, tones.all):
            mei = engraver.load(*original)
            edition = edition_of(mei)
            heads = heads_of(tones.all, edition.bars)
            if _is_faithful(heads, tones, reading.melodies, original.format):
                mended = without_stray_ties(with_accidentals(mei, tones, heads), edition)
                mended = with_bar_numbers(mended, edition, reading.melodies, tones, heads)
                mended = without_words(mended) if span else mended
                if mended != mei:
                    engraver.load(mended, "mei")
                return Engraving("original", tones, heads, edition)
    if edition.sharps is None:
        edition = edition._replace(sharps=key_signature(tone.pitch for tone in tones.all))
    played = tones.played
    tones = cropped(tones, *span) if span else tones
    if not played:
        with suppress(EngravingError, ReadError):
            return _transcription(reading.melodies, tones, edition, engraver)
    return Engraving("roll", tones, [[] for _ in tones.all], edition._replace(bars=[]))


def _is_faithful(
    heads: list[list[Notehead]], tones: Tones, melodies: list[Melody], format: str
) -> bool:
    """Tell whether an original shows the notes that we read, as a musician expects to see them."""
    notes = [
        (heads[tone], position)
        for melody, own in zip(melodies, tones.of_melody, strict=True)
        for tone, position in zip(own, melody.bar_position.tolist(), strict=True)
    ]
    faults = sum(not found for found, _ in notes)
    for own in tones.of_melody:
        places = [(heads[tone][0].bar, heads[tone][0].offset) for tone in own if heads[tone]]
        faults += sum(earlier >= later for earlier, later in pairwise(places))
    if faults > _MOST_FAULTS * len(notes):
        return False
    if format == "abc":  # It often leaves out the barline at a line's end.
        return all(found[0].offset == 0 for found, position in notes if found and position == 0)
    if format == "humdrum":  # Its parts may be upside down.
        staves = {
            tone.part: own[0].staff for tone, own in zip(tones.all, heads, strict=True) if own
        }
        return staves[min(staves)] <= staves[max(staves)]
    return True


def _transcription(
    melodies: list[Melody], tones: Tones, original: Edition, engraver: Engraver
) -> Engraving:
    score, written = transcribed(melodies, tones, original.sharps)
    names = [[f"t{tone}-{k}" for k in range(len(pairs))] for tone, pairs in enumerate(written)]
    for pairs, own in zip(written, names, strict=True):
        for (_, head), name in zip(pairs, own, strict=True):
            head.id = name
    root = ScoreExporter(score, makeNotation=False).parse()
    bars = edition_of(engraver.load(ElementTree.tostring(root, "unicode"), "musicxml")).bars
    by_id = {head.id: head for bar in bars for head in bar.heads}
    if not all(name in by_id for own in names for name in own):
        raise EngravingError("Verovio left out some notes")
    heads = [[by_id[name] for name in own] for own in names]
    return Engraving("transcription", tones, heads, original._replace(bars=bars))
