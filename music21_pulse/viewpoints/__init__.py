"""Melodies as small integers: what a model can observe, and what each value means."""

from music21_pulse.viewpoints import catalogue
from music21_pulse.viewpoints.viewpoint import Viewpoint, declare_viewpoint

__all__ = ["Viewpoint", "catalogue", "declare_viewpoint"]
