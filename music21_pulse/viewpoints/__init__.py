"""Music as small integers: what a model can observe, and what each value means.

Each module of a family declares its viewpoints.
"""

from music21_pulse.viewpoints import (
    chords,
    contour,
    counterpoint,
    habits,
    harmony,
    labels,
    memory,
    metre,
    timing,
    tonality,
)
from music21_pulse.viewpoints.own import declare_viewpoint
from music21_pulse.viewpoints.viewpoint import Viewpoint

__all__ = [
    "Viewpoint",
    "chords",
    "contour",
    "counterpoint",
    "declare_viewpoint",
    "habits",
    "harmony",
    "labels",
    "memory",
    "metre",
    "timing",
    "tonality",
]
