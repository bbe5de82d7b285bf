"""PULSE for music21: models of melodic expectation that discover their own readable features."""

from music21_pulse.errors import PulseError, PulseWarning
from music21_pulse.melody import Melody

__all__ = ["Melody", "PulseError", "PulseWarning"]
