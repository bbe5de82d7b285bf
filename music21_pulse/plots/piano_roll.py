"""A melody over the distributions that predicted it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from music21_pulse.errors import MelodyError
from music21_pulse.melody import Melody, pitch_name
from music21_pulse.models.base import Model, one_melody
from music21_pulse.plots.style import BLUE, INK, VERMILION, literal, new_axes, tidy
from music21_pulse.reading import Source
from music21_pulse.viewpoints.symbols import NO_SYMBOL, TIMING_FRACTIONS, symbols

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARGIN = 3


def surprisal(model: Model, melody: Source, *, axes: Sequence[Axes] | None = None) -> list[Axes]:
    """Draw a piano roll over each note's predicted distribution, and its values beneath.

    Returns two axes: the roll, then surprisal and entropy. For a timing model, the roll's rows
    are times between onsets.
    """
    tune = one_melody(melody)
    heard = symbols([tune], model.target)
    known = heard != NO_SYMBOL
    if not known.any():
        raise MelodyError(f"{tune.label} has no notes that a {model.target} model can score")
    scores = model.score_notes([tune])
    edges, ends, unit = _spans(tune)
    if axes is None:
        axes = new_axes(10, 5.2, 2, sharex=True, height_ratios=(2.6, 1))
    roll, values = axes

    rows = np.where(known[:, None], model.predict_proba(tune), np.nan)
    low = max(heard[known].min() - _MARGIN, 0)
    high = min(heard.max() + _MARGIN + 1, rows.shape[1])
    _shade(roll, edges, rows[:, low:high], low)
    roll.bar(
        edges[:-1][known],
        0.36,
        (ends - edges[:-1])[known],
        heard[known] - 0.18,
        align="edge",
        color=VERMILION,
        edgecolor="white",
        linewidth=0.6 if len(tune) < 200 else 0,
    )
    _name_rows(roll, model, range(low, high), set(heard.tolist()))
    roll.set_title(literal(tune.id), loc="left")

    values.stairs(scores.surprisal, edges, fill=True, color=VERMILION, alpha=0.8, label="surprisal")
    values.stairs(scores.entropy, edges, baseline=None, color=INK, linewidth=1.3, label="entropy")
    values.set(xlabel=unit, ylabel="bits", xlim=(edges[0], edges[-1]))
    values.legend(loc="lower right", bbox_to_anchor=(1, 0.93), ncols=2, frameon=False)
    tidy(values)
    return [roll, values]


def _spans(tune: Melody) -> tuple[NDArray[np.floating], NDArray[np.floating], str]:
    """Return the edges of the notes' columns, where each note ends, and the unit of both."""
    if not (np.diff(tune.onset) > 0).all() or np.isnan(tune.onset[0]):
        edges = np.arange(len(tune) + 1) - 0.5
        return edges, edges[1:], "note"
    last = tune.duration[-1] if tune.duration[-1] > 0 else 1
    edges = np.append(tune.onset, tune.onset[-1] + last)
    ends = np.where(tune.duration > 0, np.minimum(tune.onset + tune.duration, edges[1:]), edges[1:])
    return edges, ends, "time (quarter notes)"


def _shade(roll: Axes, edges: NDArray[np.floating], rows: NDArray[np.floating], low: int) -> None:
    from matplotlib.colors import LinearSegmentedColormap, PowerNorm

    mesh = roll.pcolormesh(
        edges,
        np.arange(rows.shape[1] + 1) + low - 0.5,
        rows.T,
        cmap=LinearSegmentedColormap.from_list("probability", ["white", BLUE, "#002A42"]),
        norm=PowerNorm(0.6, 0, 1),
        rasterized=True,
    )
    roll.figure.colorbar(
        mesh,
        cax=roll.inset_axes((1.015, 0, 0.015, 1)),
        ticks=(0, 0.05, 0.25, 0.5, 1),
        label="predicted probability",
    )


def _name_rows(roll: Axes, model: Model, shown: range, heard: set[int]) -> None:
    if model.target == "timing":
        roll.set_yticks(shown, [str(TIMING_FRACTIONS[row]) for row in shown], fontsize="small")
        roll.set_ylabel("quarter notes since the last onset")
        return
    crowded = len(shown) > 28
    ticks = [pitch for pitch in shown if (pitch % 12 in (0, 7) if crowded else pitch in heard)]
    roll.set_yticks(ticks, map(pitch_name, ticks), fontsize="small")
    roll.set_ylabel("pitch")
