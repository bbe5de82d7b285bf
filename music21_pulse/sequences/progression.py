"""A progression of chords."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from music21_pulse.errors import MelodyError
from music21_pulse.melody import N_PITCHES
from music21_pulse.sequences.chords import chord_name, symbol_of
from music21_pulse.sequences.events import Events

_PITCHES = {pitch: pitch for pitch in range(N_PITCHES)}
_symbol = lru_cache(maxsize=2**14)(symbol_of)


class Progression(Events):
    """Chords in order. A model hears each as a bass and a set of pitch classes.

    Parameters
    ----------
    chords
        A list of MIDI pitches for each chord. The lowest is the bass.
    onset, duration, bar_position, beat_strength, id, measure, seconds, work
        As in a ``Melody``, and all optional.

    >>> Progression([[48, 64, 67], [57, 60, 65], [43, 59, 62, 65]])
    <Progression, 3 chords: C F/A G7>
    """

    event, contents = "chord", "chords"

    def __init__(
        self,
        chords: Iterable[Iterable[int]],
        onset: ArrayLike | None = None,
        duration: ArrayLike | None = None,
        bar_position: ArrayLike | None = None,
        beat_strength: ArrayLike | None = None,
        id: str = "",
        *,
        measure: ArrayLike | None = None,
        seconds: ArrayLike | None = None,
        work: str = "",
    ) -> None:
        times = {"onset": onset, "duration": duration, "measure": measure, "seconds": seconds}
        super().__init__(
            chords, id, work, bar_position=bar_position, beat_strength=beat_strength, **times
        )
        #: Each chord's column in ``predict_proba``.
        self.symbols = np.fromiter(map(_symbol, self._items), np.int64, len(self))
        self.symbols.flags.writeable = False

    def _checked(self, item: Any, position: int) -> tuple[int, ...]:
        try:
            pitches = tuple(sorted(map(_PITCHES.__getitem__, item)))
        except KeyError, TypeError:
            pitches = ()
        if not pitches:
            hint = "; pulse.read_chords takes chord symbols" if isinstance(item, str) else ""
            raise MelodyError(
                f"{self.label}: chord {position} is {item!r:.40}; it must be a list of whole "
                f"MIDI numbers from 0 to 127{hint}"
            )
        return pitches

    def _shown(self, position: int) -> str:
        return chord_name(int(self.symbols[position]))

    @property
    def chords(self) -> tuple[tuple[int, ...], ...]:
        """Each chord's MIDI pitches, from the bass up."""
        return self._items

    @property
    def names(self) -> list[str]:
        """Each chord as a lead sheet would write it."""
        return list(map(chord_name, self.symbols.tolist()))

    def transposed(self, semitones: int) -> Progression:
        return self.replace(chords=[[pitch + semitones for pitch in c] for c in self.chords])

    def changes(self) -> Progression:
        """Return a copy in which a chord that is repeated at once stands once, for as long.

        >>> Progression([[48, 64, 67], [48, 67, 76], [43, 59, 62]]).changes()
        <Progression, 2 chords: C G>
        """
        kept = np.flatnonzero(np.diff(self.symbols, prepend=-1))
        fields = ("onset", "bar_position", "beat_strength", "measure", "seconds")
        return self.replace(
            chords=[self.chords[k] for k in kept],
            duration=np.add.reduceat(self.duration, kept),
            **{name: getattr(self, name)[kept] for name in fields},
        )
