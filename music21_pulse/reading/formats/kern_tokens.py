"""What single kern tokens and reference records mean."""

import html
import re
from functools import lru_cache
from typing import NamedTuple

from music21.humdrum.instruments import humdrumInstruments

from music21_pulse.errors import ReadError
from music21_pulse.reading.notation import STEPS

_DURATION = re.compile(r"(\d+)(?:%(\d+))?")
_LETTERS = re.compile(r"([a-gA-G])\1*")
_ORNAMENT = re.compile(r"[tTmMwWS$O]")
_METRE = re.compile(r"\*M(\d+(?:\+\d+)*)/(\d+)(?:%(\d+))?")
_CATALOGUE_NUMBER = re.compile(r"(?=.*\d).{1,40}")
_RECORD = re.compile(r"^!!!([A-Z]{3})1?(?:@+\w*)?:[ \t]*(\S.*)", re.MULTILINE)

#: Words for the instrument codes, where music21 has none or an odd one.
_INSTRUMENTS = humdrumInstruments | {
    "vox": "Voice",
    "cant": "Cantus",
    "ctenor": "Countertenor",
    "organ": "Organ",
    "forte": "Fortepiano",
    "clars": "Clarinet",
    "clar": "Clarinet",
    "fag_c": "Contrabassoon",
    "tromb": "Trombone",
    "cornt": "Cornet",
    "blokf": "Recorder",
    "gamba": "Viol",
}
UNPITCHED_CODES = frozenset(
    {"bdrum", "sdrum", "drum", "tom", "tambn", "trngl", "casts", "marac", "gong"}
    | {"piatt", "crshc", "ridec", "spshc"}
)
#: Percussion instruments that play pitches.
TUNED_CODES = frozenset(
    {"timpa", "xylo", "marim", "vibra", "glock", "clest", "chime", "campn", "caril", "steel"}
)


class Head(NamedTuple):
    """One note of a token. A tie that is ``disjunct`` joins notes that need not touch."""

    pitch: int
    duration: float
    tied_on: bool
    tied_from: bool
    disjunct: bool


class Sound(NamedTuple):
    """A note, chord or rest. If it is not ``timed``, it is given one quarter note."""

    duration: float
    heads: tuple[Head, ...]
    ends_phrase: bool
    timed: bool
    unpitched: bool


@lru_cache(maxsize=65536)
def sound_of(token: str) -> Sound | None:
    """Parse a data token. Grace notes, barlines and stray signs take no time, and give None."""
    if token.startswith("*") and token != "*":
        raise ReadError(f"the interpretation {token!r:.40} shares a line with notes")
    if "q" in token.lower() or token.startswith(("=", "!")):
        return None
    words = [word for word in token.split() if re.search(r"[\da-gA-GrR]", word)]
    if not words:
        return None
    # Later notes of a chord may leave their duration to the first.
    first = _duration(words[0])
    heads, unpitched = [], False
    for word in words:
        letters = _LETTERS.search(word)
        if "R" in word and not _ORNAMENT.search(word):  # After a trill, R is its closing turn.
            unpitched = True
        elif letters and "r" not in word:
            count = len(letters[0])
            octave = 4 + count if letters[1].islower() else 5 - count
            pitch = 12 * octave + STEPS[letters[1].upper()] + word.count("#") - word.count("-")
            tied_on, tied_from = "[" in word or "_" in word, "]" in word or "_" in word
            disjunct = "]]" in word or "__" in word
            heads.append(Head(pitch, _duration(word) or first or 1, tied_on, tied_from, disjunct))
    ends_phrase = "}" in token or ";" in token
    return Sound(first or 1, tuple(heads), ends_phrase, first is not None, unpitched)


def _duration(word: str) -> float | None:
    written = _DURATION.search(word)
    if written is None:
        return None
    parts, wholes = written.groups()
    if len(written[0]) > 12 or (wholes and not int(wholes)):
        raise ReadError(f"the token {word!r:.40} has a duration that cannot be counted")
    # 0 is a breve, 00 a longa and 000 a maxima.
    plain = 4 * int(wholes or 1) / int(parts) if int(parts) else 4.0 * 2 ** len(parts)
    return plain * (2 - 0.5 ** word.count("."))


@lru_cache(maxsize=4096)
def barline_of(token: str) -> tuple[int | None, bool]:
    """Return a barline's number, and whether it is heavy."""
    number = re.match(r"=+(\d+)", token)
    return int(number[1]) if number else None, re.search(r"==|\|\||[:!]", token) is not None


def metre_of(token: str) -> str | None:
    """Return a signature that music21 can count. ``*MX``, ``*M?`` and the like have none."""
    written = _METRE.match(token)
    if written is None:
        return None
    beats, unit, wholes = written.groups()
    if int(unit) and not wholes:
        return f"{beats}/{unit}"
    # The beat is a breve (0), a longa (00) or a fraction of whole notes (3%2).
    total = sum(map(int, beats.split("+"))) * int(wholes or 2 ** len(unit))
    return f"{total}/{int(unit) or 1}"


def instrument_name(code: str) -> str:
    """Put a code such as ``cbass`` into words. One that is not known stands for itself."""
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", _INSTRUMENTS.get(code, code))


def work_and_composer(text: str) -> tuple[str, str]:
    """Return the larger work and the composer that a piece's reference records name.

    A numbered movement's work is known by its catalogue or opus number, as many works have one
    title, such as "Quartet in D Major". In other pieces that number may be the piece's own.
    A composer's piece that names no larger work is a work itself.
    """
    records = {key: html.unescape(value.strip()) for key, value in _RECORD.findall(text)[::-1]}
    composer, title = records.get("COM", ""), records.get("OTL", "")
    if "OMV" not in records:
        return records.get("OPR", title if composer else ""), composer
    opus = f"op. {records['OPS']}" if "OPS" in records else records.get("OPR", "")
    work = records.get("SCT", "")
    if not _CATALOGUE_NUMBER.fullmatch(work):
        work = f"{opus} {records.get('ONM', '')}".strip() or title
    movement = re.sub(r"\D", "", records["OMV"]).lstrip("0")
    suffix = rf"(?i)(?:/|[ ,]+m(?:vm?t|ov|ovement)\.?) *(?:0*{movement}|[ivx]+)$"
    return re.sub(suffix, "", work), composer
