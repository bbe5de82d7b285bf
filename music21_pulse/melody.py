"""A melody as arrays: the only form in which models see music."""

from collections.abc import Sequence, Sized
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from music21_pulse.errors import MelodyError
from music21_pulse.texture import TOGETHER, Texture

N_PITCHES = 128
MAX_NOTES = 1_000_000
MAX_TIME = 1e9

TIME_FIELDS = ("onset", "duration", "bar_position", "beat_strength", "measure", "seconds")
#: The per-note fields besides ``pitch``. All are floats, and NaN means unknown.
NOTE_FIELDS = (*TIME_FIELDS, "part", "cents", "phrase_end")

Floats = NDArray[np.float64]

_NOTE_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")


def pitch_class_name(pitch: int) -> str:
    """Name a MIDI pitch without its octave."""
    return _NOTE_NAMES[pitch % 12]


def pitch_name(pitch: int) -> str:
    """Name a MIDI pitch.

    >>> pitch_name(61)
    'C#4'
    """
    return f"{pitch_class_name(pitch)}{pitch // 12 - 1}"


class Melody:
    """One line of notes, as read-only arrays with an entry per note.

    Parameters
    ----------
    pitch
        Sounding MIDI pitches: whole numbers from 0 to 127.
    onset, duration
        In quarter notes. Given durations alone, the notes are laid end to end.
    bar_position
        Quarter notes since the start of the bar.
    beat_strength
        music21's accent weight for that position: 1 on a downbeat.
    id
        The name of the piece in tables and messages.
    measure, seconds
        Bar numbers, and onsets in seconds. Tables report them; no model sees them.
    texture, part
        Every note of the score, this melody's included, and the number of each note's part there,
        from 1 at the top. A melody with nothing around it has no texture.
    cents
        How far each note lies above its MIDI pitch.
    phrase_end
        1 on the last note of a phrase that the source marks, and 0 on the others. Only a
        ``Segmenter`` learns from it.
    work
        The larger work that the score says it belongs to, with its composer, or "".

    A field that is left out, or an entry that is None, becomes NaN.

    >>> Melody([60, 62, 64], duration=[1, 0.5, 0.5]).onset
    array([0. , 1. , 1.5])
    """

    _FIELDS = ("id", "work", "texture", "pitch", *NOTE_FIELDS)
    __slots__ = (*_FIELDS, "__weakref__")

    def __init__(
        self,
        pitch: ArrayLike,
        onset: ArrayLike | None = None,
        duration: ArrayLike | None = None,
        bar_position: ArrayLike | None = None,
        beat_strength: ArrayLike | None = None,
        id: str = "",
        *,
        measure: ArrayLike | None = None,
        seconds: ArrayLike | None = None,
        texture: Texture | None = None,
        part: ArrayLike | None = None,
        cents: ArrayLike | None = None,
        phrase_end: ArrayLike | None = None,
        work: str = "",
    ) -> None:
        self.id, self.work, self.texture = str(id), str(work), texture
        self.pitch = self._pitches(pitch)
        unknown = np.full(len(self), np.nan)  # All the fields that are left out share it.
        unknown.flags.writeable = False

        def field(name: str, values: ArrayLike | None, lowest: float = -MAX_TIME) -> Floats:
            return unknown if values is None else self._checked(name, values, lowest)

        self.duration = field("duration", duration, lowest=0)
        if onset is None and duration is not None:
            onset = np.concatenate([[0], np.cumsum(self.duration)])[:-1]
        self.onset = field("onset", onset)
        self.bar_position = field("bar_position", bar_position, lowest=0)
        self.beat_strength = field("beat_strength", beat_strength, lowest=0)
        self.measure = field("measure", measure)
        self.seconds = field("seconds", seconds)
        self.part = field("part", part, lowest=1)
        self.cents = field("cents", cents)
        self.phrase_end = field("phrase_end", phrase_end, lowest=0)
        if texture is not None and not isinstance(texture, Texture):
            raise MelodyError(f"{self.label}: texture must be that of a melody from pulse.read")
        in_order = ~(self.onset < np.fmax.accumulate(self.onset))
        self._require(in_order, "onset", self.onset, "no earlier than the onsets before it")

    @property
    def label(self) -> str:
        """What messages call this melody."""
        return self.id or "the melody"

    @property
    def sourcePath(self) -> str:
        """The id, under the name by which a music21 DataSet looks for one."""
        return self.id

    def _numbers(self, name: str, values: ArrayLike) -> Floats:
        try:
            array = np.array(values, dtype=np.float64)
        except (TypeError, ValueError, OverflowError) as error:
            raise MelodyError(f"{self.label}: {name} must be a list of numbers: {error}") from None
        if array.ndim != 1:
            raise MelodyError(f"{self.label}: {name} must be a flat list, one number per note")
        return array

    def _pitches(self, values: ArrayLike) -> NDArray[np.int64]:
        array = self._numbers("pitch", values)
        if len(array) > MAX_NOTES:
            raise MelodyError(f"{self.label}: {len(array):,} notes; the limit is {MAX_NOTES:,}")
        valid = (array >= 0) & (array < N_PITCHES) & (array == np.floor(array))
        self._require(valid, "pitch", array, "a whole MIDI number from 0 to 127")
        pitches = array.astype(np.int64)
        pitches.flags.writeable = False
        return pitches

    def _checked(self, name: str, values: ArrayLike, lowest: float) -> Floats:
        array = self._numbers(name, values)
        if len(array) != len(self):
            raise MelodyError(
                f"{self.label}: {name} has {len(array)} entries, but pitch has {len(self)}"
            )
        outside = (array < lowest) | (array > MAX_TIME)
        if np.count_nonzero(outside):
            self._require(~outside, name, array, f"between {lowest:g} and {MAX_TIME:g}")
        array.flags.writeable = False
        return array

    def _require(self, valid: NDArray[np.bool_], name: str, values: Floats, rule: str) -> None:
        if not valid.all():
            note = int(np.argmin(valid))
            raise MelodyError(
                f"{self.label}: the {name} of note {note} is {values[note]:g}; it must be {rule}"
            )

    def replace(self, **changes: Any) -> Melody:
        """Return a copy with the given fields changed.

        The texture follows: it is transposed with the melody, or takes its changed notes. New
        onsets would not line up with it, so they leave it behind.

        >>> tune = Melody([60, 62])
        >>> tune.replace(pitch=tune.pitch + 7).pitch
        array([67, 69])
        """
        fields = {name: getattr(self, name) for name in self._FIELDS} | changes
        changed = Melody(**fields)
        if self.texture is None or "texture" in changes:
            return changed
        fields["texture"] = self._texture_around(changed)
        return Melody(**fields)

    def _texture_around(self, changed: Melody) -> Texture | None:
        texture = self.texture
        if texture is None or not np.array_equal(self.onset, changed.onset):
            return None
        shifts = changed.pitch - self.pitch
        if not shifts.any() and np.array_equal(self.duration, changed.duration, equal_nan=True):
            return texture
        pitch, duration = texture.pitch.copy(), texture.duration.copy()
        transposed = len(self) > 1 and (shifts == shifts[0]).all()
        if transposed:
            pitch = np.clip(pitch + shifts[0], 0, N_PITCHES - 1)
        resized = (changed.duration != self.duration) & ~np.isnan(changed.duration)
        for note in np.flatnonzero(resized | ((shifts != 0) & (not transposed))):
            near = slice(*texture.onset.searchsorted(self.onset[note] + [-TOGETHER, TOGETHER]))
            own = (texture.part[near] == self.part[note]) & (
                texture.pitch[near] == self.pitch[note]
            )
            pitch[near][own] = changed.pitch[note]
            if resized[note]:
                duration[near][own] = changed.duration[note]
        return texture.replace(pitch=pitch, duration=duration)

    def __setattr__(self, name: str, value: object) -> None:
        # Kernels trust the checks made at construction.
        if name != "id" and hasattr(self, name):
            raise AttributeError(f"a Melody's {name} is fixed; use melody.replace({name}=...)")
        object.__setattr__(self, name, value)

    def __getstate__(self) -> tuple[Any, ...]:
        """Pack the fields, as bytes pass between workers much faster than arrays do."""
        floats = b"".join(getattr(self, name).tobytes() for name in NOTE_FIELDS)
        return self.id, self.work, self.texture, self.pitch.tobytes(), floats

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.id, self.work, self.texture, pitch, floats = state
        self.pitch = np.frombuffer(pitch, np.int64)
        rows = np.frombuffer(floats).reshape(len(NOTE_FIELDS), len(self))
        for name, values in zip(NOTE_FIELDS, rows, strict=True):
            setattr(self, name, values)

    def __getitem__(self, notes: slice) -> Melody:
        """Return an excerpt, as in ``melody[:8]``."""
        if not isinstance(notes, slice):
            raise TypeError("a Melody takes a slice; for one note, index a field such as .pitch")
        fields = {name: getattr(self, name)[notes] for name in ("pitch", *NOTE_FIELDS)}
        return self.replace(**fields, texture=self.texture)

    def __len__(self) -> int:
        return len(self.pitch)

    def __repr__(self) -> str:
        opening = " ".join(map(pitch_name, self.pitch[:6])) + (" ..." if len(self) > 6 else "")
        name = f" {self.id!r}" if self.id else ""
        return f"<Melody{name}, {len(self)} notes: {opening}>"


def starts(melodies: Sequence[Sized]) -> NDArray[np.int64]:
    """Return the row of each melody's first note when all are stacked, then the number of rows."""
    return np.array([0, *map(len, melodies)], dtype=np.int64).cumsum()


def stack(melodies: Sequence[Any], field: str) -> NDArray[Any]:
    """Return one field of all the melodies, end to end."""
    return np.concatenate(list(map(attrgetter(field), melodies or [Melody([])])))
