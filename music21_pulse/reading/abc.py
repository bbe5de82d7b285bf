"""ABC tunes."""

from __future__ import annotations

from music21_pulse.errors import ReadError
from music21_pulse.reading.notation import Entry


def entries(text: str) -> list[Entry]:
    """List the tunes."""
    raise ReadError("ABC cannot be read yet")
