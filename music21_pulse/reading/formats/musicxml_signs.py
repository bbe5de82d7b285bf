"""What single MusicXML elements mean: durations, metres, tempos and chord symbols."""

import re
from fractions import Fraction
from functools import lru_cache
from xml.etree.ElementTree import Element

from music21.duration import typeToDuration

from music21_pulse.reading.formats import chord_symbols
from music21_pulse.reading.notation import STEPS

_QUARTERS = typeToDuration | {"long": 16.0}
#: No written value divides a quarter note more finely than this.
_FINEST = 64
#: The suffix of each kind of chord.
_KINDS = {
    "major": "",
    "minor": "m",
    "augmented": "+",
    "diminished": "dim",
    "dominant": "7",
    "dominant-seventh": "7",
    "major-seventh": "M7",
    "minor-seventh": "m7",
    "diminished-seventh": "dim7",
    "augmented-seventh": "+7",
    "half-diminished": "m7b5",
    "major-minor": "mM7",
    "minor-major": "mM7",
    "major-sixth": "6",
    "minor-sixth": "m6",
    "dominant-ninth": "9",
    "major-ninth": "M9",
    "minor-ninth": "m9",
    "augmented-ninth": "+9",
    "dominant-11th": "11",
    "major-11th": "M11",
    "minor-11th": "m11",
    "dominant-13th": "13",
    "major-13th": "M13",
    "minor-13th": "m13",
    "suspended-second": "sus2",
    "suspended-fourth": "sus4",
    "suspended-fourth-seventh": "7sus4",
    "Neapolitan": "",
    "Italian": "7no5",
    "French": "7b5",
    "German": "7",
    "Tristan": "m7b5",
    "pedal": "5no5",
    "power": "5",
}


@lru_cache(maxsize=4096)
def quarters(count: float, divisions: float) -> float:
    """Turn divisions into quarter notes, undoing a rounding such as 85/256 for a third."""
    written = Fraction(count) / Fraction(divisions)
    if divisions > _FINEST and written.denominator > _FINEST:
        meant = written.limit_denominator(24)
        if abs(meant - written) < 0.005:
            return float(meant)
    return float(written)


def tuplet_length(note: Element, ratio: Element, count: float, divisions: float) -> float:
    """Return the quarter notes that a tuplet's note is drawn as, if its duration rounds that."""
    drawn = _drawn(note)
    actual = float(ratio.findtext("actual-notes") or 0)
    if drawn and actual:
        exact = drawn * float(ratio.findtext("normal-notes") or 0) / actual
        if abs(exact * divisions - count) < max(0.99, 0.02 * divisions):
            return exact
    return quarters(count, divisions)


def drawn_alike(note: Element, other: Element) -> bool:
    """Tell whether two notes have one written value."""
    return _drawn(note) == _drawn(other) > 0


def _drawn(note: Element) -> float:
    return _dotted(note.findtext("type"), len(note.findall("dot")))


def _dotted(kind: str | None, dots: int) -> float:
    return _QUARTERS.get((kind or "").strip(), 0.0) * (2 - 0.5**dots)


def metre_of(time: Element) -> str | None:
    """Return a ``<time>`` as ``"6/8"`` or ``"3/8+2/4"``, or None for free time."""
    pairs = zip(time.findall("beats"), time.findall("beat-type"), strict=False)
    metre = "+".join(f"{beats.text}/{unit.text}" for beats, unit in pairs)
    metre = "".join(metre.split())
    return metre if re.fullmatch(r"\d+(?:[+/]\d+)+", metre) else None


def tempo_of(direction: Element) -> float | None:
    """Return the quarter notes a minute of a ``<direction>`` or ``<sound>``, if it sets any."""
    for sound in direction.iter("sound"):
        if played := re.match(r"\s*\d+\.?\d*", sound.get("tempo", "")):
            return float(played[0])
    for mark in direction.iter("metronome"):
        if number := re.search(r"\d+\.?\d*", mark.findtext("per-minute") or ""):
            beat = _dotted(mark.findtext("beat-unit"), len(mark.findall("beat-unit-dot")))
            return float(number[0]) * beat
    return None


def chord_of(harmony: Element) -> chord_symbols.Harmony | None:
    """Return the written chord of a ``<harmony>``, or None for an analysis with no root."""
    kind = harmony.find("kind")
    name = "major" if kind is None else (kind.text or "").strip()
    if name == "none":
        return chord_symbols.NO_CHORD
    root, bass = _pitch_class(harmony, "root"), _pitch_class(harmony, "bass")
    shown = "" if kind is None else kind.get("text", name.removeprefix("other"))
    degrees = chord_symbols.degrees_of(_KINDS.get(name, shown))
    if root is None or degrees is None:
        return None
    inversion = int(harmony.findtext("inversion") or 0)
    if bass is None:
        bass = root + degrees[sorted(degrees)[inversion % len(degrees)]]
    for change in harmony.findall("degree"):
        degree = int(change.findtext("degree-value") or 1)
        alter = round(float(change.findtext("degree-alter") or 0))
        action = (change.findtext("degree-type") or "").strip()
        plain = chord_symbols.DEGREES[(degree - 1) % 7 + 1]
        if action == "subtract":
            degrees.pop(degree, None)
        elif action == "alter":
            degrees[degree] = degrees.get(degree, plain) + alter
        else:
            degrees[max(degrees, default=0) + 14 if degree in degrees else degree] = plain + alter
    return chord_symbols.harmony_of(root, degrees, bass)


def _pitch_class(harmony: Element, role: str) -> int | None:
    step = STEPS.get((harmony.findtext(f"{role}/{role}-step") or "").strip().upper())
    alter = round(float(harmony.findtext(f"{role}/{role}-alter") or 0))
    return None if step is None else step + alter
