"""The default penalties and size of a model."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from music21_pulse.learning.growth import Backwards, Growth, Joining
from music21_pulse.viewpoints.encoder import Column

#: The size of corpus that the settings start from: about 130 folk songs.
SMALL_CORPUS = 7000
#: Past this many doublings of it the settings stay the same, so time is linear in the notes.
MOST_DOUBLINGS = 5
PAPER: dict[str, Any] = {"l1": 0.5, "l2": 0.2, "rounds": 13, "admit": 100_000}


def default_growth(
    columns: Sequence[Column],
    notes: int,
    *,
    paper: bool = False,
    noisy: bool = False,
    **chosen: float | None,
) -> Growth:
    """Return the growth for a corpus of so many notes.

    ``chosen`` may give any setting of ``Growth``, where None leaves the default. ``paper`` grows
    n-grams, as the paper's long-term model does. Events are ``noisy`` if their context leaves
    much open, as it does the pitches of a lone line.
    """
    given: dict[str, Any] = {name: value for name, value in chosen.items() if value is not None}
    if paper:
        return Backwards(columns, **PAPER | given)
    doublings = min(math.log2(max(notes / SMALL_CORPUS, 1)), MOST_DOUBLINGS)
    settings = _size(len(columns), doublings) | _penalties(doublings, noisy)
    # The discount is gauged for the default penalties. Those that a user gives are met exactly.
    discounts = not {"l1", "l2"} & given.keys()
    return Joining(columns, **settings | given, discounts=discounts)


def _size(columns: int, doublings: float) -> dict[str, Any]:
    """More notes support more features. More columns offer more to choose from."""
    # Pitches alone give about 75 columns, and with rhythm about 105. Those repay a wider search.
    per_column = np.interp(columns, [0, 43, 75, 85], [0, 8.6, 9.5, 17])
    return {
        "rounds": round(4 + min(columns / 30, 3) + 0.9 * doublings),
        "admit": round(columns * (per_column + doublings / 2)),
    }


def _penalties(doublings: float, noisy: bool) -> dict[str, Any]:
    """More notes need less shrinking. But a longer search among noisy ones finds more by chance."""
    if noisy:
        return {
            "l1": 1.5,
            "l2": 7 * 1.16**doublings,
            "l2_doubles_at": 7.5 * 1.45**doublings,
            "overrating": 0.4 + 0.06 * doublings,
        }
    return {"l1": 1.5, "l2": 13 * 0.85**doublings, "l2_doubles_at": 17.5 * 1.55**doublings}
