"""A melody over the distributions that predicted it, or the parts of a score by their surprisal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse.engraving.colours import TOP_BITS, colours_of
from music21_pulse.engraving.spelling import key_signature, note_name, spelling_in
from music21_pulse.engraving.tones import part_name
from music21_pulse.errors import MelodyError, SettingError
from music21_pulse.melody import Melody, stack
from music21_pulse.models.base import Model
from music21_pulse.plots.style import BLUE, GREY, INK, VERMILION, literal, new_axes, tidy
from music21_pulse.reading import Parts, Source, read
from music21_pulse.targets import NO_SYMBOL
from music21_pulse.targets.pieces import only
from music21_pulse.targets.waits import TIMING_FRACTIONS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Floats = NDArray[np.floating]

_MARGIN = 3


def surprisal(
    model: Model, melody: Source, *, parts: Parts = "melody", axes: Sequence[Axes] | None = None
) -> list[Axes]:
    """Draw a piano roll, and beneath it each line's surprisal and entropy.

    One line is drawn over each note's predicted distribution. For a timing model, that roll's
    rows are times between onsets. Several parts of a score are coloured by surprisal. Returns the
    roll, then the axes of each line.
    """
    model.target_.require_melodies("a piano roll")
    lines = read(melody, parts=parts)
    if any(line.texture is None or line.texture is not lines[0].texture for line in lines):
        lines = [only(lines)]
    if (model.target_.symbols(lines) == NO_SYMBOL).all():
        raise MelodyError(f"{lines[0].label} has no notes that a {model.target} model can score")
    if axes is None:
        heights = [3.6, 1.4] if len(lines) == 1 else [3.8] + [0.75] * len(lines)
        axes = new_axes(10, sum(heights) + 0.2, len(heights), sharex=True, height_ratios=heights)
    if len(axes) != 1 + len(lines):
        raise SettingError(f"this plot needs {1 + len(lines)} axes, but {len(axes)} were given")
    roll, *beneath = axes
    if len(lines) == 1:
        _over_predictions(roll, model, lines[0])
    else:
        _coloured_parts(roll, model, lines)
    for line, ax in zip(lines, beneath, strict=True):
        _values(ax, model, line)
        ax.set_ylabel("bits" if len(lines) == 1 else f"{literal(part_name(line))}\n(bits)")
    top = max(ax.get_ylim()[1] for ax in beneath)
    start = min(_spans(line)[0][0] for line in lines)
    end = max(_spans(line)[0][-1] for line in lines)
    for ax in beneath:
        ax.set(xlim=(start, end), ylim=(0, top))
    beneath[0].legend(loc="lower right", bbox_to_anchor=(1, 0.9), ncols=2, frameon=False)
    beneath[-1].set_xlabel(_spans(lines[0])[2])
    _number_bars(roll, lines)
    name = lines[0].id if len(lines) == 1 else lines[0].id.rpartition(":")[0]
    roll.set_title(literal(name), loc="left")
    return list(axes)


def _spans(tune: Melody) -> tuple[Floats, Floats, str]:
    """Return the edges of the notes' columns, where each note ends, and the unit of both."""
    if not (np.diff(tune.onset) > 0).all() or np.isnan(tune.onset[0]):
        edges = np.arange(len(tune) + 1) - 0.5
        return edges, edges[1:], "note"
    last = tune.duration[-1] if tune.duration[-1] > 0 else 1
    edges = np.append(tune.onset, tune.onset[-1] + last)
    ends = np.where(tune.duration > 0, np.minimum(tune.onset + tune.duration, edges[1:]), edges[1:])
    return edges, ends, "time (quarter notes)"


def _values(ax: Axes, model: Model, line: Melody) -> None:
    """Draw a line's surprisal and entropy for as long as each note sounds."""
    scores = model.score_notes([line])
    edges, ends, _ = _spans(line)
    rests = np.flatnonzero(ends < edges[1:] - 0.2) + 1
    edges = np.insert(edges, rests, ends[rests - 1])
    bits, entropy = (np.insert(each, rests, np.nan) for each in (scores.surprisal, scores.entropy))
    if np.isnan(bits).all():
        return
    ax.stairs(bits, edges, fill=True, color=VERMILION, alpha=0.8, label="surprisal")
    ax.stairs(entropy, edges, baseline=None, color=INK, linewidth=1.1, label="entropy")
    tidy(ax)


def _over_predictions(roll: Axes, model: Model, tune: Melody) -> None:
    from matplotlib.colors import LinearSegmentedColormap, PowerNorm

    heard = model.target_.symbols([tune])
    known = heard != NO_SYMBOL
    edges, ends, _ = _spans(tune)
    scored = ~np.isnan(model.score_notes([tune]).surprisal)
    rows = np.where(scored[:, None], model.predict_proba(tune), np.nan)
    lowest, highest = int(heard[known].min()), int(heard.max())
    shown = range(max(lowest - _MARGIN, 0), min(highest + _MARGIN + 1, rows.shape[1]))
    mesh = roll.pcolormesh(
        edges,
        np.arange(shown.start, shown.stop + 1) - 0.5,
        rows[:, shown].T,
        cmap=LinearSegmentedColormap.from_list("probability", ["white", BLUE, "#002A42"]),
        norm=PowerNorm(0.6, 0, 1),
        rasterized=True,
    )
    _colour_bar(roll, mesh, ticks=(0, 0.05, 0.25, 0.5, 1), label="predicted probability")
    _notes(roll, edges[:-1][known], ends[known], heard[known], 0.36, VERMILION)
    if model.target == "timing":
        roll.set_yticks(shown, [str(TIMING_FRACTIONS[row]) for row in shown], fontsize="small")
        roll.set_ylabel("quarter notes since the last onset")
    else:
        _name_pitches(roll, shown, heard)


def _coloured_parts(roll: Axes, model: Model, lines: list[Melody]) -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import ListedColormap, Normalize

    for line in lines:
        edges, ends, _ = _spans(line)
        colours = [colour or GREY for colour in colours_of(model.score_notes([line]).surprisal)]
        _notes(roll, edges[:-1], ends, line.pitch, 0.95, colours)
        times = np.column_stack([edges[:-1], ends]).ravel()  # A thread shows which part is which.
        roll.plot(times, line.pitch.repeat(2), color=GREY, linewidth=0.6, zorder=0)
    shades = ListedColormap(colours_of(np.linspace(0, TOP_BITS, 101)))
    scale = ScalarMappable(Normalize(0, TOP_BITS), shades)
    _colour_bar(roll, scale, extend="max", label=f"surprisal of {model.target} (bits)")
    pitches = stack(lines, "pitch")
    roll.set_ylim(pitches.min() - 2, pitches.max() + 2)
    _name_pitches(roll, range(max(pitches.min() - 1, 0), pitches.max() + 2), pitches)


def _notes(
    roll: Axes, starts: Floats, ends: Floats, rows: NDArray[np.int64], height: float, colours: Any
) -> None:
    edge: Any = {"edgecolor": "white", "linewidth": 0.6 if len(rows) < 200 else 0}
    roll.bar(starts, height, ends - starts, rows - height / 2, align="edge", color=colours, **edge)


def _colour_bar(roll: Axes, scale: Any, **options: Any) -> None:
    roll.figure.colorbar(scale, cax=roll.inset_axes((1.015, 0, 0.015, 1)), **options)


def _name_pitches(roll: Axes, shown: range, heard: NDArray[np.int64]) -> None:
    sharps = key_signature(heard)
    crowded = len(shown) > 28
    ticks = [pitch for pitch in shown if (pitch % 12 in (0, 7) if crowded else pitch in heard)]
    names = [note_name(spelling_in(0 if crowded else sharps, pitch), pitch) for pitch in ticks]
    roll.set_yticks(ticks, names, fontsize="small")
    roll.set_ylabel("pitch")


def _number_bars(roll: Axes, lines: list[Melody]) -> None:
    """Put bar numbers along the top, if the notes have them and are drawn in time."""
    numbers = stack(lines, "measure")
    downbeats = stack(lines, "onset") - stack(lines, "bar_position")
    known = np.isfinite(numbers + downbeats) & (downbeats >= stack(lines, "onset").min())
    if not known.any() or _spans(lines[0])[2] == "note":
        return
    bars, first = np.unique(numbers[known], return_index=True)
    step = -(-len(bars) // 24)
    top = roll.secondary_xaxis("top")
    labels = [f"{bar:.0f}" for bar in bars[::step]]
    top.set_xticks(downbeats[known][first][::step], labels, fontsize="small")
    top.set_xlabel("bar")
