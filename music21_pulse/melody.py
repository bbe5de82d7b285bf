"""A melody as arrays: the only form in which models see music."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from music21_pulse.errors import MelodyError

N_PITCHES = 128
MAX_NOTES = 1_000_000
MAX_TIME = 1e9

#: The per-note fields besides ``pitch``. All are floats, and NaN means unknown.
TIME_FIELDS = ("onset", "duration", "bar_position", "beat_strength", "measure", "seconds")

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

    A field that is left out, or an entry that is None, becomes NaN.

    >>> Melody([60, 62, 64], duration=[1, 0.5, 0.5]).onset
    array([0. , 1. , 1.5])
    """

    __slots__ = ("id", "pitch", *TIME_FIELDS)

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
    ) -> None:
        self.id = str(id)
        self.pitch = self._pitches(pitch)
        self.duration = self._times("duration", duration, lowest=0)
        if onset is None and duration is not None:
            onset = np.concatenate([[0], np.cumsum(self.duration)])[:-1]
        self.onset = self._times("onset", onset)
        self.bar_position = self._times("bar_position", bar_position, lowest=0)
        self.beat_strength = self._times("beat_strength", beat_strength, lowest=0)
        self.measure = self._times("measure", measure)
        self.seconds = self._times("seconds", seconds)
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

    def _numbers(self, name: str, values: ArrayLike) -> NDArray[np.float64]:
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

    def _times(
        self, name: str, values: ArrayLike | None, lowest: float = -MAX_TIME
    ) -> NDArray[np.float64]:
        if values is None:
            array = np.full(len(self), np.nan)
        else:
            array = self._numbers(name, values)
            if len(array) != len(self):
                raise MelodyError(
                    f"{self.label}: {name} has {len(array)} entries, but pitch has {len(self)}"
                )
            valid = ~((array < lowest) | (array > MAX_TIME))
            self._require(valid, name, array, f"between {lowest:g} and {MAX_TIME:g}")
        array.flags.writeable = False
        return array

    def _require(
        self, valid: NDArray[np.bool_], name: str, values: NDArray[np.float64], rule: str
    ) -> None:
        if not valid.all():
            note = int(np.argmin(valid))
            raise MelodyError(
                f"{self.label}: the {name} of note {note} is {values[note]:g}; it must be {rule}"
            )

    def replace(self, **changes: Any) -> Melody:
        """Return a copy with the given fields changed.

        >>> tune = Melody([60, 62])
        >>> tune.replace(pitch=tune.pitch + 7).pitch
        array([67, 69])
        """
        return Melody(**{name: getattr(self, name) for name in self.__slots__} | changes)

    def __setattr__(self, name: str, value: object) -> None:
        # Kernels trust the checks made at construction.
        if name != "id" and hasattr(self, name):
            raise AttributeError(f"a Melody's {name} is fixed; use melody.replace({name}=...)")
        object.__setattr__(self, name, value)

    def __getstate__(self) -> tuple[str, bytes, bytes]:
        """Pack the fields, as bytes pass between workers much faster than arrays do."""
        times = b"".join(getattr(self, name).tobytes() for name in TIME_FIELDS)
        return self.id, self.pitch.tobytes(), times

    def __setstate__(self, state: tuple[str, bytes, bytes]) -> None:
        self.id, self.pitch = state[0], np.frombuffer(state[1], np.int64)
        times = np.frombuffer(state[2]).reshape(len(TIME_FIELDS), len(self))
        for name, values in zip(TIME_FIELDS, times, strict=True):
            setattr(self, name, values)

    def __getitem__(self, notes: slice) -> Melody:
        """Return an excerpt, as in ``melody[:8]``."""
        if not isinstance(notes, slice):
            raise TypeError("a Melody takes a slice; for one note, index a field such as .pitch")
        return self.replace(
            **{name: getattr(self, name)[notes] for name in ("pitch", *TIME_FIELDS)}
        )

    def __len__(self) -> int:
        return len(self.pitch)

    def __repr__(self) -> str:
        opening = " ".join(map(pitch_name, self.pitch[:6])) + (" ..." if len(self) > 6 else "")
        name = f" {self.id!r}" if self.id else ""
        return f"<Melody{name}, {len(self)} notes: {opening}>"
