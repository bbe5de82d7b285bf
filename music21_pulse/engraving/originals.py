"""A piece's own notation, as text that Verovio draws well."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from music21 import stream
from music21.musicxml.m21ToXml import GeneralObjectExporter

from music21_pulse.engraving.musicxml_text import prepared_musicxml
from music21_pulse.engraving.scores import abc_tune, full_score
from music21_pulse.engraving.tones import Tone
from music21_pulse.reading import Reading
from music21_pulse.reading.files import MIDI, MUSICXML, NOTE_LISTS, File, content, decoded
from music21_pulse.reading.formats import streams

#: The median pitch from which a part takes a treble clef.
_TREBLE = 57


class Original(NamedTuple):
    """A score's text, Verovio's name for its format, and which movement to take, if not all."""

    text: str
    format: str
    movement: int | None = None


def originals(reading: Reading, tones: list[Tone]) -> Iterator[Original]:
    """Yield the forms of a piece's own notation that are worth trying, the likeliest first."""
    origin, position = reading.origin, reading.position
    if isinstance(origin, File) and origin.suffix != ".abc" and (origin.number or "").isdecimal():
        position = int(origin.number or 1) - 1  # One piece was asked for by its number.
    if isinstance(origin, streams.Named):
        yield _exported(origin.music)
    elif not isinstance(origin, File) or origin.suffix in (*MIDI, *NOTE_LISTS):
        return
    elif origin.suffix in (*MUSICXML, ".mei"):
        text = decoded(content(origin))
        if "music-encoding.org" in text[:2000] or origin.suffix == ".mei":
            yield Original(text, "mei", position)
        else:
            yield Original(prepared_musicxml(text), "musicxml")
    elif origin.suffix in (".krn", ".kern"):
        yield from _kern_forms(_kern_piece(decoded(content(origin)), position), tones)
    elif origin.suffix == ".abc":
        yield Original(_closed_abc(abc_tune(origin, position)), "abc")
    else:
        yield _exported(full_score(origin, position))


def _exported(music: stream.Stream) -> Original:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return Original(
            prepared_musicxml(GeneralObjectExporter(music).parse().decode()), "musicxml"
        )


def _closed_abc(tune: str) -> str:
    """End a tune with a barline, without which Verovio drops its last bar."""
    return re.sub(r"(?<=[A-Ga-gz\d,'/)])\Z", " |]", tune.strip()) + "\n"


def _kern_piece(text: str, position: int) -> str:
    """Return one piece of a file, without the filters that would have Verovio change its notes."""
    lines = [line.strip() for line in text.lstrip("\ufeff").split("\n")]
    kept = [line for line in lines if line and not re.match(r"!!!+(filter|verovio)", line)]
    pieces = re.split(r"(?<=\*-\n)((?:!.*\n)*)(?=\*\*)", "\n".join(kept) + "\n")
    return "".join(pieces[max(2 * position - 1, 0) : 2 * position + 1])


def _kern_forms(piece: str, tones: list[Tone]) -> list[Original]:
    """Return a piece as if its spines ran from the bass up, as they should, and the other way."""
    pitches = defaultdict(list)
    for tone in tones:
        pitches[tone.part].append(tone.pitch)
    middles = [median(pitches[part]) for part in sorted(pitches)]
    clefs = ["*clefG2" if middle >= _TREBLE else "*clefF4" for middle in middles]
    if len(middles) > 3 and abs(middles[-2] - 60) < 8:  # A viola, or a tenor.
        clefs[-2] = "*clefC3"
    has_beams = re.search(r"^(?![!*=]).*\d\S*L", piece, re.MULTILINE)
    beams = "" if has_beams else "!!!filter: autobeam\n"
    upright = Original(_with_clefs(piece, clefs[::-1]) + beams, "humdrum")
    turned = Original(f"{_with_clefs(piece, clefs)}!!!filter: extract -r\n{beams}", "humdrum")
    if len(middles) == 1:
        return [upright]
    first_spine = re.findall(r"^[^!*=\t\n]*?([a-gA-G])", piece, re.MULTILINE)
    from_middle_c_up = sum(map(str.islower, first_spine)) > 0.9 * len(first_spine)
    return [turned, upright] if from_middle_c_up else [upright, turned]


def _with_clefs(piece: str, fitting: list[str]) -> str:
    """Replace clefs that name no line, which were not meant for engraving, by ones that fit."""

    def mended(row: re.Match[str]) -> str:
        cells = row[0].split("\t")
        if len(cells) != len(fitting):
            return row[0]
        pairs = zip(cells, fitting, strict=True)
        return "\t".join(fit if re.fullmatch(r"\*clef[GFC]", cell) else cell for cell, fit in pairs)

    return re.sub(r"^(?=\*).*\*clef[GFC]\b.*", mended, piece, flags=re.MULTILINE)
