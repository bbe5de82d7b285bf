"""An MEI staff: what its definitions say, and the pitches at which its notes sound."""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21_pulse.errors import ReadError
from music21_pulse.reading.notation import STEPS, TOLERANCE, Note, Part

_ACCIDENTALS = {
    **{"n": 0, "s": 1, "f": -1, "ss": 2, "x": 2, "ff": -2, "xs": 3, "sx": 3, "ts": 3, "tf": -3},
    **{"nf": -1, "ns": 1, "nu": 0.5, "nd": -0.5, "su": 1.5, "sd": 0.5, "fu": -0.5, "fd": -1.5},
    **{"xu": 2.5, "xd": 1.5, "ffu": -1.5, "ffd": -2.5},
    **{"1qs": 0.5, "3qs": 1.5, "1qf": -0.5, "3qf": -1.5, "koron": -0.5, "sori": 0.5},
    # Turkish accidentals, in ninths of a tone.
    **{"ks": 2 / 9, "bs": 8 / 9, "kms": 10 / 9, "bms": 16 / 9},
    **{"kf": -2 / 9, "bf": -8 / 9, "kmf": -10 / 9, "bmf": -16 / 9},
}
_SHARPS = "FCGDAEB"
_METRE_SIGNS = {"common": "4/4", "cut": "2/2"}


class Settings(NamedTuple):
    """What the definitions so far say of a staff."""

    key: dict[str, float]
    metre: str | None = None
    transposition: int = 0
    is_percussion: bool = False
    duration: str | None = None
    octave: str | None = None

    def after(self, sign: Element) -> Settings:
        """Return the settings once a definition, key signature, time signature or clef is read."""
        prefix = {"keySig": "key.", "meterSig": "meter.", "clef": "clef."}.get(sign.tag, "")
        values = {prefix + name: value for name, value in sign.attrib.items()}
        new = self
        if sign.tag == "meterSigGrp":
            metres = [self.after(metre).metre or "" for metre in sign.iter("meterSig")]
            mixed = sign.get("func") == "mixed"
            return self._replace(metre=("+".join(metres) if mixed else "".join(metres[:1])) or None)
        if "meter.count" in values or "meter.unit" in values:
            count, _, unit = (self.metre or "/").rpartition("/")
            metre = f"{values.get('meter.count', count)}/{values.get('meter.unit', unit)}"
            metre = metre.replace(" ", "")
            new = new._replace(metre=metre if re.fullmatch(r"[\d+/]*\d/\d+", metre) else None)
        elif "meter.sym" in values:
            new = new._replace(metre=_METRE_SIGNS.get(values["meter.sym"]))
        if sign.find("keyAccid") is not None:
            altered = {one.get("pname", "").upper(): one.get("accid", "n") for one in sign}
            new = new._replace(key={step: _semitones(name) for step, name in altered.items()})
        elif signature := values.get("keysig", values.get("key.sig")):
            new = new._replace(key=_key(signature))
        if "clef.shape" in values:
            new = new._replace(is_percussion=values["clef.shape"] == "perc")
        new = new._replace(
            transposition=int(values.get("trans.semi", self.transposition)),
            duration=values.get("dur.default", self.duration),
            octave=values.get("oct.default", values.get("octave.default", self.octave)),
        )
        for child in sign:
            if child.tag in ("keySig", "meterSig", "meterSigGrp", "clef"):
                new = new.after(child)
        return new


def _key(signature: str) -> dict[str, float]:
    written = re.match(r"(\d+)([sf])", signature)
    if written is None:
        return {}
    count, sign = int(written[1]), _ACCIDENTALS[written[2]]
    steps = _SHARPS if sign > 0 else _SHARPS[::-1]
    return {step: sign * ((count - i + 6) // 7) for i, step in enumerate(steps)}


def _semitones(accidental: str) -> float:
    if accidental not in _ACCIDENTALS:
        raise ReadError(f"cannot read the accidental {accidental!r:.20}")
    return _ACCIDENTALS[accidental]


@dataclass(slots=True)
class Head:
    """A ``<note>``. Its pitch is settled last, when the ties and octave lines are known."""

    note: Note
    element: Element
    step: str
    octave: int
    staff: str
    settings: Settings
    bar: int
    octave_line: int = 0

    def moved(self, time: float, bar: int) -> Head:
        """Return a repetition of this note, some time later."""
        note = replace(self.note, onset=self.note.onset + time, end=self.note.end + time, name="")
        return replace(self, note=note, bar=bar)

    def accidental(self, attribute: str) -> float | None:
        """Return the semitones of the written (``accid``) or played (``accid.ges``) accidental."""
        holders = (self.element, *self.element.findall("accid"))
        name = next(filter(None, (holder.get(attribute) for holder in holders)), None)
        return None if name is None else _semitones(name)


@dataclass(slots=True)
class Staff:
    """A staff's part, its present settings, and its notes as written."""

    number: str
    settings: Settings
    part: Part = field(default_factory=Part)
    heads: list[Head] = field(default_factory=list)

    def define(self, sign: Element, time: float) -> None:
        """Follow a definition or sign."""
        before, self.settings = self.settings, self.settings.after(sign)
        if self.settings.metre != before.metre:
            self.part.metres.append((time, self.settings.metre))


def settle_pitches(staves: dict[str, Staff]) -> None:
    """Give every part its notes, at sounding pitch.

    A note that does not say how it is played takes the accidental of the note that it is tied
    from, or the last one written on its line in the bar, or that of the key.
    """
    heads = [head for staff in staves.values() for head in staff.heads]
    heads.sort(key=lambda head: (round(head.note.onset, 6), head.note.end))
    written: dict[tuple[str, str, int], tuple[int, float]] = {}  # With the bar, by staff and line.
    tied: dict[tuple[str, str, int], tuple[float, float]] = {}  # With the time that the tie ends.
    for head in heads:
        note, element = head.note, head.element
        line = (element.get("staff", head.staff), head.step, head.octave)
        alter = head.accidental("accid")
        if alter is not None and element.find("accid[@func='edit']") is None:
            written[line] = head.bar, alter
        if (played := head.accidental("accid.ges")) is not None:
            alter = played
        elif alter is None and line in tied and abs(tied[line][0] - note.onset) < TOLERANCE:
            alter = tied[line][1]
        elif alter is None:
            bar, carried = written.get(line, (-1, 0))
            alter = carried if bar == head.bar else head.settings.key.get(head.step, 0)
        if note.tied_on:
            tied[line] = note.end, alter
        step = element.get("pname.ges", head.step).upper()
        octave = int(element.get("oct.ges", head.octave + head.octave_line))
        shift = head.settings.transposition if step == head.step else 0
        if step in STEPS and note.end > note.onset:
            note.pitch = 12 * (octave + 1) + STEPS[step] + alter + shift
            staves[head.staff].part.notes.append(note)
