"""Finding which tone each engraved notehead stands for.

Verovio and our readers parse a file separately, so neither knows the other's notes. A notehead
is tied to a tone only if they agree in pitch, and in time or in their order within the bar.
Bars are placed one after another, so that a miscounted one does not shift the rest.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from music21_pulse.engraving.noteheads import EngravedBar, Notehead
from music21_pulse.engraving.tones import Tone

#: Quarter notes by which the two readings of one onset may differ, from rounding.
_DRIFT = 0.01
#: The cost of each difference in semitones that is allowed. An octave may be left to a clef, and
#: an accidental may not be printed.
_PITCH_COSTS = {0: 0, 12: 1, 24: 1, 1: 2}
#: No staff holds more notes of one pitch at once.
_MOST_UNISONS = 8
#: How many onsets a bar that fits badly is tried at.
_ONSETS_TRIED = 40
#: How many placings are carried on, unless they match this many noteheads fewer than the best.
_PLACINGS, _FAR_BEHIND = 5, 30


class _PlacedBar(NamedTuple):
    start: float
    heads: list[Notehead]


def heads_of(tones: list[Tone], bars: list[EngravedBar]) -> list[list[Notehead]]:
    """Return each tone's noteheads, if it has any: the one that begins it, then those tied on."""
    timeline = _Timeline(tones)
    placed = _placed(bars, timeline)
    home = _home_staves(placed, timeline)
    first: dict[int, Notehead] = {}
    for bar, end in zip(placed, [*(bar.start for bar in placed[1:]), math.inf], strict=False):
        within = timeline.between(bar.start, end)
        pairs = _paired_by_time(bar, timeline, home)
        for staff in {home.get(tones[index].part) for index in within if index not in pairs}:
            own = [index for index in within if home.get(tones[index].part) == staff]
            heads = [head for head in bar.heads if head.staff == staff and not head.tied]
            pairs |= _paired_by_order(heads, own, tones)
        for index, head in pairs.items():
            first.setdefault(index, head)
    found = [[first[index]] if index in first else [] for index in range(len(tones))]
    _add_tied(tones, found, placed)
    return found


def _cost(head: Notehead, tone: Tone) -> int | None:
    return _PITCH_COSTS.get(abs(head.pitch - tone.pitch))


class _Timeline:
    """Tones, looked up by when they begin or sound. They are known by their place in the list."""

    def __init__(self, tones: list[Tone]) -> None:
        self.tones = tones
        self._order = sorted(range(len(tones)), key=tones.__getitem__)
        self._onsets = [tones[index].onset for index in self._order]
        self._moments = sorted(set(self._onsets))
        self._of_pitch: dict[int, list[Tone]] = defaultdict(list)
        for index in self._order:
            self._of_pitch[tones[index].pitch].append(tones[index])

    def between(self, start: float, end: float) -> list[int]:
        """Return the tones that begin at ``start``, or later but before ``end``."""
        low, high = (bisect_left(self._onsets, time - _DRIFT) for time in (start, end))
        return self._order[low:high]

    def onsets_near(self, time: float, count: int) -> list[float]:
        """Return some times at which tones begin, as many before this one as after."""
        at = bisect_left(self._moments, time)
        return self._moments[max(at - count // 2, 0) : at + count // 2]

    def begun_by(self, head: Notehead, time: float) -> list[int]:
        """Return the tones that a notehead at this time could begin."""
        together = self.between(time, time + 2 * _DRIFT)
        return [index for index in together if _cost(head, self.tones[index]) is not None]

    def held_by(self, head: Notehead, time: float) -> bool:
        """Tell whether a notehead at this time could continue a tone, even if no tie is drawn."""
        for pitch in (head.pitch, head.pitch - 1, head.pitch + 1):
            alike = self._of_pitch[pitch]
            later = bisect_left(alike, time, key=lambda tone: tone.onset)
            if any(t.end > time + _DRIFT for t in alike[max(later - _MOST_UNISONS, 0) : later]):
                return True
        return False


class _Placing(NamedTuple):
    """A way to place the bars so far: its merit, the last bar's start and shift, and the rest."""

    merit: float
    start: float
    shift: float
    earlier: _Placing | None


def _placed(bars: list[EngravedBar], timeline: _Timeline) -> list[_PlacedBar]:
    """Start the bars at the times at which, over the whole piece, the most noteheads sound.

    A bar follows the one before unless it fits badly there. Then it may fit somewhere else by
    chance, so the best few placings are carried on until later bars decide among them.
    """
    placings = [_Placing(0, -math.inf, 0.0, None)]
    for bar in bars:
        best: dict[float, _Placing] = {}
        for placing in placings:
            for new in _extended(placing, bar, timeline, may_move=placing is placings[0]):
                if new.merit >= best.setdefault(round(new.start, 2), new).merit:
                    best[round(new.start, 2)] = new
        ranked = sorted(best.values(), key=lambda placing: -placing.merit)[:_PLACINGS]
        placings = [each for each in ranked if each.merit >= ranked[0].merit - _FAR_BEHIND]
    placed, last = [], placings[0]
    for bar in reversed(bars):
        placed.append(_PlacedBar(last.start, bar.heads))
        last = last.earlier or last
    return placed[::-1]


def _extended(
    placing: _Placing, bar: EngravedBar, timeline: _Timeline, may_move: bool
) -> Iterator[_Placing]:
    """Yield the placings with one more bar."""

    def credit(head: Notehead, time: float) -> float:
        if timeline.begun_by(head, time):
            return 1
        # Without a tie this counts for less, as all notes of a bar that is placed late are held.
        return timeline.held_by(head, time) * (1 if head.tied else 0.5)

    def fit(start: float) -> float:
        return sum(credit(head, start + head.offset) for head in bar.heads)

    expected = bar.start + placing.shift
    sounding = fit(expected)
    yield _Placing(placing.merit + sounding, expected, placing.shift, placing)
    if may_move and sounding < len(bar.heads):
        # The bar's first tone may follow some notes that are tied over.
        offsets = sorted({head.offset for head in bar.heads})[:2]
        onsets = timeline.onsets_near(expected, _ONSETS_TRIED)
        for start in {round(onset - offset, 6) for onset in onsets for offset in offsets}:
            if start > placing.start + _DRIFT and (more := fit(start)) > sounding:
                yield _Placing(placing.merit + more - 1, start, start - bar.start, placing)


def _home_staves(bars: list[_PlacedBar], timeline: _Timeline) -> dict[int, int]:
    """Return the staff of each part: the one with most of its notes, or, as parts may double
    each other, the one in the same place from the top."""
    shared: dict[int, Counter[int]] = defaultdict(Counter)
    for start, heads in bars:
        for head in heads:
            begun = timeline.begun_by(head, start + head.offset)
            for part in {timeline.tones[index].part for index in begun}:
                shared[part][head.staff] += 1
    staves = sorted({head.staff for bar in bars for head in bar.heads})
    in_order = dict(zip(sorted(shared), staves, strict=False))
    if len(staves) == len(shared) and all(
        2 * shared[part][staff] >= max(shared[part].values()) for part, staff in in_order.items()
    ):
        return in_order
    return {part: counts.most_common(1)[0][0] for part, counts in shared.items()}


def _paired_by_time(
    bar: _PlacedBar, timeline: _Timeline, home: dict[int, int]
) -> dict[int, Notehead]:
    """Give each tone the best notehead that starts with it: on its own staff, or on the next, to
    which a pianist's hand may cross."""
    candidates = []
    for head in bar.heads:
        for index in timeline.begun_by(head, bar.start + head.offset):
            tone = timeline.tones[index]
            away = abs(home[tone.part] - head.staff)
            if away == 0 or (away == 1 and head.pitch == tone.pitch and not head.tied):
                misfit = abs(tone.end - tone.onset - head.length)  # Tells a unison's voices apart.
                candidates.append((away, head.tied, _cost(head, tone), misfit, index, head))
    pairs: dict[int, Notehead] = {}
    used = set()
    for *_, index, head in sorted(candidates):
        if index not in pairs and head not in used:
            pairs[index] = head
            used.add(head)
    return pairs


def _paired_by_order(
    heads: list[Notehead], indices: list[int], tones: list[Tone]
) -> dict[int, Notehead]:
    """Pair one staff's notes in a bar whose rhythm was read in two ways, if the pitches agree."""
    heads = sorted(heads, key=lambda head: (head.pitch, head.offset))
    indices = sorted(indices, key=lambda index: (tones[index].pitch, tones[index].onset))
    if [head.pitch for head in heads] != [tones[index].pitch for index in indices]:
        return {}
    return dict(zip(indices, heads, strict=True))


def _add_tied(tones: list[Tone], found: list[list[Notehead]], bars: list[_PlacedBar]) -> None:
    """Give each notehead that begins no tone to one that is then sounding on its staff."""
    used = {heads[0] for heads in found if heads}
    begun = defaultdict(list)
    for index in sorted(range(len(tones)), key=tones.__getitem__):
        if found[index]:
            begun[found[index][0].staff, found[index][0].step].append(index)
    for start, heads in bars:
        for head in sorted(set(heads) - used, key=lambda head: (head.offset, head.id)):
            time, alike = start + head.offset, begun[head.staff, head.step]
            later = bisect_left(alike, time + _DRIFT, key=lambda index: tones[index].onset)
            for index in reversed(alike[max(later - _MOST_UNISONS, 0) : later]):
                if tones[index].end > time + _DRIFT:
                    found[index].append(head)
                    break
