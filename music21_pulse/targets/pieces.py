"""From what a target has read to the pieces that a call can use."""

from collections.abc import Sequence
from typing import Any

from music21_pulse.errors import SettingError
from music21_pulse.melody import Melody
from music21_pulse.reading import Source, read
from music21_pulse.reading.sources import readable


def only(entries: Sequence[Any]) -> Any:
    """Return the one piece of a source that must hold exactly one."""
    pieces = readable(entries)
    if len(pieces) != 1:
        raise SettingError(
            f"the source holds {len(pieces)} melodies or other pieces, but this call takes one; "
            "choose it from the list that pulse.read or pulse.read_chords returns"
        )
    return pieces[0]


def one_melody(source: Source) -> Melody:
    """Read a source that must hold exactly one melody."""
    return source if isinstance(source, Melody) else only(read(source))
