"""Which parts carry the tune: those that the score marks, or else the most like a sung line."""

import re
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse.reading.notation import Note, Part, Score
from music21_pulse.reading.topline import columns

_TUNE_NAME = re.compile(
    r"(?<![a-z])(melod(y|ie|ia)|m[eé]lodie|tune|voices?|vocals?|vox|voix|voce|singstimme|gesang)"
    r"(?![a-z])|^(lead|chant)\W*$",
    re.IGNORECASE,
)
_BESIDE_THE_TUNE = re.compile(r"back|counter|sub|harmon|[oa]+hs|synth", re.IGNORECASE)
#: Names that leave open whether a part is the tune. An instrument's name does not.
_OPEN_NAME = re.compile(
    r"(musicxml )?(p|part|staff|track|instrument|unnamed|untitled|solo|choir.*"
    r"|(mezzo\W?)?soprano|(contr)?alto|tenor|baritone|bass)?\W*\d*",
    re.IGNORECASE,
)

#: A leap is wider than a fourth.
LEAP_SEMITONES = 5
#: Notes of a part that start this close are a chord.
TOGETHER_QUARTERS = 0.06
#: A part's presence is the share of spans, this many quarter notes long, in which it has an onset.
SPAN_QUARTERS = 2
#: A tune needs the least presence. Singers rest, so more than the full counts for nothing.
LEAST_PRESENCE, FULL_PRESENCE = 1 / 4, 2 / 3
#: What a compass loses for each semitone beyond an octave, and at most.
COMPASS_COST, MOST_COMPASS_COST = 1 / 32, 1 / 4
#: A tune's merit exceeds that of the other parts' notes by this much. In a quartet, none does.
LEAST_LEAD = 0.45
#: Between rivals, a part gains this for being first, and for entering after an introduction.
HINT, INTRODUCTION_SPANS = 0.1, 4
#: Lines this close in merit share the tune, if there are three, or if the first part is on top.
ENSEMBLE_MARGIN = 0.2


def tune_parts(score: Score, voices: list[list[Note]]) -> list[int]:
    """Return the numbers, from 1, of the parts that carry the tune, or none if no part stands out.

    ``voices`` has each part's notes, with ties merged.
    """
    sounding = {number: notes for number, notes in enumerate(voices, 1) if notes}
    if len(sounding) < 2:
        return []
    marked = [number for number in sounding if _is_marked(score.parts[number - 1])]
    if score.tick:
        # The channels of one track share its name, which may be a title: "Unchained Melody".
        if 0 < len(marked) < len(sounding):
            return marked
        return [n for n in marked if score.parts[n - 1].has_lyrics] or _likeliest(sounding)
    is_open = {n for n in sounding if _OPEN_NAME.fullmatch(score.parts[n - 1].name)}
    if marked or not is_open or len(sounding) < 3:  # Two staves may be one keyboard.
        return marked
    likeliest = _likeliest(sounding)
    return likeliest if is_open.issuperset(likeliest) else []


def _is_marked(part: Part) -> bool:
    is_named = _TUNE_NAME.search(part.name) and not _BESIDE_THE_TUNE.search(part.name)
    return part.has_lyrics or bool(is_named)


class _Profile(NamedTuple):
    """A part's pitches, the span in which each starts, and how unlike a sung line it moves."""

    pitch: NDArray[np.float64]
    span: NDArray[np.float64]
    cost: float


def _profile(notes: list[Note]) -> _Profile:
    """A sung line has one note at a time, few leaps and a narrow compass."""
    onset, pitch = columns(sorted(notes, key=attrgetter("onset")), "onset", "pitch")
    in_chords = np.count_nonzero(np.diff(onset) < TOGETHER_QUARTERS)
    leaps = np.count_nonzero(np.abs(np.diff(pitch)) > LEAP_SEMITONES)
    ranked, outliers = np.sort(pitch), len(notes) // 50
    compass = ranked[-1 - outliers] - ranked[outliers]
    width_cost = min(max(compass - 12, 0) * COMPASS_COST, MOST_COMPASS_COST)
    return _Profile(pitch, onset // SPAN_QUARTERS, (in_chords + leaps) / len(notes) + width_cost)


def _likeliest(sounding: dict[int, list[Note]]) -> list[int]:
    """Return the part, other than the bass, that is far more like a sung line than the rest."""
    parts = {number: _profile(notes) for number, notes in sounding.items()}
    spans, which = np.unique(np.concatenate([p.span for p in parts.values()]), return_inverse=True)
    lowest = np.full(len(spans), np.inf)
    np.minimum.at(lowest, which, np.concatenate([part.pitch for part in parts.values()]))
    first, deepest = min(parts), min(parts, key=lambda number: parts[number].pitch.mean())
    merits, rivals = {}, {}
    for number, part in parts.items():
        own = spans.searchsorted(part.span)
        present = len(np.unique(own))
        merits[number] = min(present / len(spans), FULL_PRESENCE) - part.cost
        where_lowest = own[part.pitch == lowest[own]]
        is_bass = len(np.unique(where_lowest)) > present / 2
        is_soloist = number == first != deepest  # A low voice is still written at the top.
        if (is_soloist or not is_bass) and present >= LEAST_PRESENCE * len(spans):
            hints = (number == first) + int(own[0] >= INTRODUCTION_SPANS)
            rivals[number] = merits[number] + HINT * hints
    if not rivals:
        return []
    best = max(rivals, key=rivals.__getitem__)
    others = [number for number in parts if number != best]
    usual = np.average([merits[n] for n in others], weights=[len(sounding[n]) for n in others])
    if merits[best] < max(usual + LEAST_LEAD, 0):
        return []
    close = [number for number in rivals if rivals[best] - rivals[number] < ENSEMBLE_MARGIN]
    is_duet = first in close and parts[first].pitch.mean() > parts[best].pitch.mean()
    return close if len(close) >= 3 or is_duet else [best]
