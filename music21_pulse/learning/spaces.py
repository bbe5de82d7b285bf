"""The columns among which each kind of model discovers its features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from music21_pulse.errors import SettingError
from music21_pulse.viewpoints.encoder import Column
from music21_pulse.viewpoints.notation import parse
from music21_pulse.viewpoints.symbols import Target
from music21_pulse.viewpoints.viewpoint import Viewpoint, find

#: How far back a condition can look.
MAX_LAG = 12

# Viewpoints, each with the lags at which it is used.
_ABSOLUTE = {"pitch": (0, 1), "pitch_class": (0,)}
_PITCH = {
    "distant": (0,),
    "interval": (0, 1, 2),
    "leap": (0, 1),
    "step": (0, 1, 2, 3),
    "contour": (0, 1, 2, 3),
    "from_first": (0, 1),
    "class_from_first": (0,),
    "from_2_back": (0, 1),
    "from_3_back": (0,),
    "from_4_back": (0,),
    "from_mean": (0, 1),
    "above_range": (0, 1),
    "below_range": (0, 1),
    "timed_degree": (0, 1, 2),
    "fifths": (0, 1),
    "remoteness": (0,),
    "times_heard": (0, 1),
    "class_heard": (0,),
    "clash": (0,),
    "recency": (0,),
    "repeat": (0,),
    "repeat_shortfall": (0,),
    "sequence": (0,),
    "echo": (0, 1, 2),
    "shape_echo": (0, 1),
    "position": (0,),
    "range": (0,),
    "run": (0,),
    "best_repeat": (0,),
    "best_sequence": (0,),
    "familiarity": (0,),
    "shape_familiarity": (0,),
}
_RHYTHM = {
    "from_1_bar_back": (0, 1),
    "from_2_bars_back": (0, 1),
    "from_4_bars_back": (0, 1),
    "from_downbeat": (0,),
    "from_long_note": (0,),
    "known": (0,),
    "gap": (0, 1, 2),
    "gap_ratio": (0, 1),
    "rest": (0,),
    "weakness": (0, 1),
    "since_long_note": (0,),
    "bar_place": (0,),
    "bar_left": (0,),
    "bar_length": (0,),
    "bar_number": (0,),
    "bar_of_2": (0,),
    "bar_of_4": (0,),
    "bar_of_8": (0,),
}
_TIMING = {
    "wait": (0, 1, 2, 3, 4),
    "wait_ratio": (0, 1, 2),
    "wait_heard": (0,),
    "rhythm_repeat": (0,),
    "rhythm_echo": (0, 1),
    "landing": (0,),
    "landing_in_beat": (0, 1),
    "landings_heard": (0,),
    "past_bar_line": (0,),
    "as_1_bar_back": (0, 1),
    "as_2_bars_back": (0, 1),
    "as_4_bars_back": (0, 1),
    "position": (0,),
    "best_rhythm_repeat": (0,),
    "familiarity": (0,),
    # The rest describe the note that has just begun, and those before it.
    "known": (1,),
    "rest": (1,),
    "weakness": (1, 2),
    "bar_place": (1,),
    "bar_left": (1,),
    "bar_length": (1,),
    "bar_number": (1,),
    "bar_of_2": (1,),
    "bar_of_4": (1,),
    "bar_of_8": (1,),
    "step": (1, 2),
    "degree": (1,),
}


@dataclass(frozen=True)
class Space:
    """Columns, whether they see rhythm, and whether features grow as in the paper."""

    columns: tuple[Column, ...]
    rhythm: bool
    paper: bool


def space(features: str, target: Target, own: Sequence[Viewpoint], relative: bool) -> Space:
    """Return the space for a model's settings. ``relative`` leaves absolute pitch out."""
    if target == "timing":
        if features != "full" or own:
            raise SettingError("a timing model takes features='full' and no viewpoints of your own")
        return Space(_columns(_TIMING), rhythm=True, paper=False)
    paper = features not in ("pitch", "full")
    if paper:
        starred = parse(features, also="'full', 'pitch', or ") | dict.fromkeys(own, True)
        lags = {v: range(MAX_LAG + 1 if star else 1) for v, star in starred.items()}
        columns = (*(Column(v, lag) for v in lags for lag in lags[v]), Column(find("distant")))
    else:
        columns = _columns(_ABSOLUTE | _PITCH | (_RHYTHM if features == "full" else {}))
        columns += tuple(Column(viewpoint, lag) for viewpoint in own for lag in (0, 1, 2))
    if relative:
        columns = tuple(column for column in columns if column.viewpoint.name not in _ABSOLUTE)
    return Space(columns, rhythm=features == "full", paper=paper)


def _columns(lags: dict[str, tuple[int, ...]]) -> tuple[Column, ...]:
    return tuple(Column(find(name), lag) for name in lags for lag in lags[name])
