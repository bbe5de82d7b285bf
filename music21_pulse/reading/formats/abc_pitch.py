"""What an ABC note sounds as, given the key, the bar's accidentals and any transposition."""

import re
from functools import lru_cache
from typing import NamedTuple

from music21 import key

from music21_pulse.errors import ReadError
from music21_pulse.reading.notation import STEPS

_MODES = {
    name[:3]: name
    for name in [
        *("major", "ionian", "minor", "aeolian"),
        *("mixolydian", "dorian", "phrygian", "lydian", "locrian"),
    ]
} | {"m": "minor"}
_KEY = re.compile(
    rf"([A-Ga-g])([#b]?)(?: *((?i:{'|'.join(_MODES)}))(?:(?<=[A-Za-z]{{3}})[A-Za-z]*)?)?(?![\w#])"
)
_SETTING = re.compile(r'(\w+) *= *("(?:\\"(?=[aeiouAEIOU])|[^"])*"|\S+)')
_CLEF = re.compile(r"(?:^|\s)(treble|alto|tenor|bass|baritone|perc)\S*", re.IGNORECASE)
_CLEF_SHIFTS = {"+8": 12, "-8": -12, "+15": 24, "-15": -24}


class Spelling(NamedTuple):
    """A note's letter, the MIDI pitch of that letter alone, and its written accidental."""

    step: str
    natural: float
    accidental: float | None


def fraction(written: str) -> float:
    """Return the value of a length such as ``3/2``, ``/`` or ``3//``. Nothing stands for 1."""
    above, _, below = written.partition("/")
    divisor = int(below) if below.isdigit() else 2 ** written.count("/")
    if not divisor:
        raise ReadError(f"cannot read the length {written:.20}")
    return int(above or 1) / divisor


@lru_cache(maxsize=4096)
def spelling(written: str) -> Spelling:
    """Read a pitch such as ``^f'``, or the microtone ``_/B``."""
    letter = written.rstrip(",'")[-1]
    signs = written.partition(letter)[0]
    octave = 5 + letter.islower() + written.count("'") - written.count(",")
    accidental: float | None = None
    if signs:
        accidental = (signs.count("^") - signs.count("_")) * fraction(signs.lstrip("^_="))
    return Spelling(letter.upper(), 12 * octave + STEPS[letter.upper()], accidental)


@lru_cache(maxsize=256)
def _signature(value: str) -> dict[str, float] | None:
    """Return the altered letters of a ``K:`` field, or None if it only changes the clef."""
    value = value.replace("♯", "#").replace("♭", "b")
    tonic = _KEY.match(value)
    if value.startswith(("Hp", "HP")):  # Bagpipes play F and C sharp.
        sharps = 2
    elif tonic:
        mode = _MODES[(tonic[3] or "maj").lower()]
        sharps = key.pitchToSharps(tonic[1].upper() + tonic[2].replace("b", "-"), mode)
    elif value.lower().startswith(("none", "exp")):
        sharps = 0
    elif not value or _CLEF.match(value) or _SETTING.match(value):
        return None
    else:
        raise ReadError(f"cannot read the key K:{value}")
    altered = [] if "exp" in value.split() else key.KeySignature(sharps).alteredPitches
    signature = {note.step: note.alter for note in altered}
    others = re.sub(r"(?:[a-z]{2,}|\b[mt])=\S+", "", value[tonic.end() if tonic else 0 :])
    for written in re.findall(r"[\^_=]+[\d/]*[A-Ga-g]", others):
        if re.search(r"\d", written) and "/" not in written:
            raise ReadError(f"the microtone in the key K:{value} is no fraction of a semitone")
        note = spelling(written)
        signature[note.step] = note.accidental or 0
    return signature


class Tuning:
    """The state that decides one voice's pitches."""

    def __init__(self) -> None:
        self.name = ""
        self.is_percussion = False
        self.shift = 0  # The semitones from written to sounding pitch.
        self._key: dict[str, float] = {}
        self._bar: dict[str | float, float] = {}
        self._carry = "pitch"
        self._shifts: dict[str, int] = {}

    def set_key(self, value: str) -> None:
        """Follow a ``K:`` field."""
        if (signature := _signature(value)) is not None:
            self._key, self._bar = signature, {}
        self.set_staff(value)

    def set_staff(self, value: str) -> None:
        """Follow the name, clef and transposition in a ``K:`` or ``V:`` field."""
        settings = dict(_SETTING.findall(value))
        if "t" in settings:
            settings.setdefault("transpose", settings["t"])
        self.name = settings.get("name", settings.get("nm", self.name)).strip('"')
        bare = _CLEF.search(_SETTING.sub("", value))
        if clef := settings.get("clef", bare and bare[0].strip()):
            self.is_percussion = clef.lower().startswith("perc")
            self._shifts["clef"] = _CLEF_SHIFTS.get(clef[-2:], _CLEF_SHIFTS.get(clef[-3:], 0))
        for setting, semitones in (("transpose", 1), ("octave", 12)):
            if setting in settings:
                self._shifts[setting] = int(settings[setting]) * semitones
        for setting in {"shift", "sound", "instrument"} & settings.keys():
            raise ReadError(f"cannot read the transposition {setting}={settings[setting]}")
        self.shift = sum(self._shifts.values())

    def instruct(self, value: str) -> None:
        """Follow an ``I:`` field or ``%%`` directive, if it bears on pitch."""
        match value.replace("=", " ").split():
            case ["propagate-accidentals", "not" | "octave" | "pitch" as reach]:
                self._carry = reach
            case ["MIDI", "nobarlines"]:
                self._carry = "not"
            case ["MIDI", "transpose", semitones]:
                self._shifts["MIDI"] = int(semitones)
            case ["MIDI", "channel", channel]:
                self.is_percussion = channel == "10"
            case ["octave", octaves]:
                self._shifts["octave"] = 12 * int(octaves)
        self.shift = sum(self._shifts.values())

    def new_bar(self) -> None:
        """Forget the bar's accidentals."""
        self._bar = {}

    def sounding(self, note: Spelling) -> float:
        """Return a note's MIDI pitch, and remember its accidental for the rest of the bar."""
        reach = note.step if self._carry == "pitch" else note.natural
        accidental = note.accidental
        if accidental is None:
            accidental = self._bar.get(reach, self._key.get(note.step, 0))
        elif self._carry != "not":
            self._bar[reach] = accidental
        return note.natural + accidental + self.shift
