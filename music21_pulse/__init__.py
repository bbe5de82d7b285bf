"""PULSE for music21: models of melodic expectation that discover their own readable features.

Importing the package registers the extractors PL1, PL2, ... with ``music21.features``.
"""

from music21_pulse import plots
from music21_pulse.errors import PulseError, PulseWarning
from music21_pulse.evaluation import cross_validate
from music21_pulse.melody import Melody
from music21_pulse.models.hybrid import Hybrid
from music21_pulse.models.loading import load
from music21_pulse.models.ngram import NGram
from music21_pulse.models.pulse import Pulse
from music21_pulse.models.short_term import ShortTerm
from music21_pulse.plugin.expectation import model_extractors, register_fixed_extractors
from music21_pulse.plugin.extractors import register
from music21_pulse.plugin.trainer import Trainer
from music21_pulse.plugin.writers import write
from music21_pulse.reading import read
from music21_pulse.viewpoints import declare_viewpoint
from music21_pulse.viewpoints.symbols import TIMING_VALUES

__all__ = [
    "TIMING_VALUES",
    "Hybrid",
    "Melody",
    "NGram",
    "Pulse",
    "PulseError",
    "PulseWarning",
    "ShortTerm",
    "Trainer",
    "cross_validate",
    "declare_viewpoint",
    "load",
    "model_extractors",
    "plots",
    "read",
    "register",
    "write",
]

register_fixed_extractors()


def __getattr__(name: str) -> type:
    """Import ``PulseTransformer`` when it is first used, as scikit-learn is slow to import."""
    if name != "PulseTransformer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from music21_pulse.plugin.transformer import PulseTransformer

    return PulseTransformer
