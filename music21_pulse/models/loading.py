"""Opening saved models, and the bundled ones."""

import os
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any

from music21_pulse.errors import SettingError
from music21_pulse.models.storage import read_file
from music21_pulse.output import PathLike
from music21_pulse.settings import check_choice

BUNDLED = Path(__file__).with_name("bundled")

#: The file of each (target, features, memory).
BUNDLED_NAMES = {
    ("pitch", "full", True): "pitch",
    ("pitch", "full", False): "pitch-style",
    ("pitch", "polyphonic", True): "polyphonic",
    ("timing", "full", True): "timing",
    ("timing", "full", False): "timing-style",
    ("chord", "full", True): "chord",
    ("phrase", "full", True): "phrase",
}


def load(
    path: PathLike | None = None,
    *,
    target: str = "pitch",
    features: str = "full",
    memory: bool = True,
) -> Any:
    """Open a saved model or trainer or, without a path, a bundled model.

    Parameters
    ----------
    target
        ``"pitch"``, ``"timing"``, ``"chord"``, or ``"phrase"`` for a ``Segmenter``.
    features
        ``"polyphonic"`` gives the model of pitch that hears the other parts.
    memory
        False gives a model of pitch or timing that knows the style, but not the piece.
    """
    wanted = target, features, memory
    for position, name in enumerate(("target", "features", "memory")):
        check_choice(name, wanted[position], dict.fromkeys(key[position] for key in BUNDLED_NAMES))
    if path is not None:
        if not isinstance(path, str | os.PathLike):
            raise SettingError(f"load takes the path of a saved model, not {path!r}")
        return read_file(path)
    if wanted not in BUNDLED_NAMES:
        raise SettingError(
            f"no bundled model has target={target!r}, features={features!r} and memory={memory}; "
            "fit a Pulse with those settings"
        )
    return copy(_bundled(BUNDLED_NAMES[wanted]))


@cache
def _bundled(name: str) -> Any:
    """Read a bundled model once. Callers get shallow copies, so refitting one harms no other."""
    return read_file(BUNDLED / f"{name}.json")
