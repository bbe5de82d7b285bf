"""All the notes of a score: what sounds around a melody."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from music21_pulse.errors import MelodyError

#: Onsets closer than this, in quarter notes, are the same moment.
TOGETHER = 1e-4

FIELDS = (
    "pitch",
    "onset",
    "duration",
    "part",
    "measure",
    "bar_position",
    "beat_strength",
    "seconds",
)


class Texture:
    """Every note of every part, as read-only arrays. The melodies of one score share one.

    The notes are put in the order in which a model hears them: by onset, then from the lowest part
    up, then by pitch.

    Parameters
    ----------
    pitch
        Sounding MIDI pitches.
    onset, duration
        In quarter notes, on the same clock as the melodies.
    part
        The number of each note's part, from 1 at the top.
    names
        The name of each part, or "" for one that has none.
    measure, bar_position, beat_strength, seconds
        As in a ``Melody``.
    chord_symbols
        Whether the last part is a lead sheet's chord symbols, voiced below the tune.

    >>> Texture([72, 48], [0, 0], [1, 2], [1, 2], ["Soprano", "Bass"]).pitch
    array([48, 72])
    """

    def __init__(
        self,
        pitch: ArrayLike,
        onset: ArrayLike,
        duration: ArrayLike,
        part: ArrayLike,
        names: Sequence[str],
        *,
        measure: ArrayLike | None = None,
        bar_position: ArrayLike | None = None,
        beat_strength: ArrayLike | None = None,
        seconds: ArrayLike | None = None,
        chord_symbols: bool = False,
    ) -> None:
        self.names, self.chord_symbols = tuple(names), chord_symbols
        unknown = np.full(np.shape(pitch), np.nan)
        optional = (measure, bar_position, beat_strength, seconds)
        listed = [pitch, onset, duration, part, *(unknown if f is None else f for f in optional)]
        try:
            fields = np.array(listed, dtype=np.float64)
        except TypeError, ValueError:
            raise MelodyError("a texture needs lists of numbers, all of one length") from None
        if fields.ndim != 2 or not np.isfinite(fields[:4]).all() or (fields[2] < 0).any():
            raise MelodyError("each note of a texture needs a pitch, onset, duration and part")
        if (np.clip(np.rint(fields[0]), 0, 127) != fields[0]).any():
            raise MelodyError("a texture's pitches must be whole MIDI numbers from 0 to 127")
        if (np.clip(np.rint(fields[3]), 1, len(self.names)) != fields[3]).any():
            raise MelodyError(f"a texture's parts must be numbered from 1 to {len(self.names)}")
        order = np.lexsort((fields[0], -fields[3], np.rint(fields[1] / TOGETHER)))
        fields = fields.take(order, axis=1)
        self.pitch, self.part = fields[0].astype(np.int64), fields[3].astype(np.int64)
        self.onset, self.duration = fields[1:3]
        self.measure, self.bar_position, self.beat_strength, self.seconds = fields[4:]
        self._freeze()

    def _freeze(self) -> None:
        for name in FIELDS:
            getattr(self, name).flags.writeable = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._freeze()

    def replace(self, **changes: Any) -> Texture:
        """Return a copy with the given fields changed."""
        return Texture(**vars(self) | changes)

    def __len__(self) -> int:
        return len(self.pitch)

    def __repr__(self) -> str:
        return f"<Texture, {len(self)} notes in {len(self.names)} parts>"
