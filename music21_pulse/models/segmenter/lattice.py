"""The plausible ways to divide tunes into phrases."""

import numpy as np

from music21_pulse._kernels.paths import edge_probabilities
from music21_pulse.models.segmenter.tunes import Floats, Ints, Tunes

#: A note is considered as an end if its log odds are over this, and over its tune's median.
LEAST_ODDS = -5.0
#: A phrase may pass over one fewer than this many such notes,
MOST_ENDS = 9
#: and is considered if its notes, taken one by one, make it less surprising than this, in nats.
MOST_SURPRISE = 8.0
#: The divisions that were not considered are unlikely, but not impossible.
_SUREST = 0.9999


class Lattice:
    """Possible phrases, and the steps from one to the next.

    A division of the tunes is a path of steps, whose odds are the exponential of their scores.

    Attributes
    ----------
    start, end
        The first and last note of each phrase.
    opens, closes
        Whether each phrase is its tune's first, and last.
    phrase, previous
        For each step, its phrase and the one before. An opening phrase is its own ``previous``.
    """

    def __init__(self, tunes: Tunes, log_odds: Floats) -> None:
        self.tunes, self.log_odds = tunes, np.where(tunes.is_last, 0, log_odds)
        in_order = log_odds[np.lexsort((log_odds, tunes.tune))]
        middles = in_order[(tunes.starts[:-1] + tunes.starts[1:] - 1) // 2]
        floor = np.clip(middles, LEAST_ODDS, -2)[tunes.tune]
        ends = np.flatnonzero((log_odds > floor) | tunes.is_last)
        first, last = self._spans(ends)
        self.end = ends[last]
        self.start = np.append(0, ends + 1)[first]
        self.opens, self.closes = self.start == tunes.first[self.end], tunes.is_last[self.end]

        ending_at = np.searchsorted(last, np.arange(len(ends) + 1))
        own = np.arange(len(last))
        self.phrase, self.previous = _pairs(
            np.where(self.opens, own, ending_at[first - 1]),
            np.where(self.opens, own + 1, ending_at[first]),
        )
        # The graph has a node for each phrase, then one between each two tunes.
        before_tune = len(own) + tunes.tune[self.end][self.phrase]
        self._sources = np.where(self.opens[self.phrase], before_tune, self.previous)
        self._targets = np.where(self.closes[self.phrase], before_tune + 1, self.phrase)
        self._nodes = len(own) + len(tunes.starts)
        #: The note on which each step's phrase ends.
        self.step_end = self.end[self.phrase]

    def _spans(self, ends: Ints) -> tuple[Ints, Ints]:
        """Return each phrase as the first and the last of the possible ends in it."""
        numbers = np.arange(len(ends))
        earliest = np.searchsorted(ends, self.tunes.first[ends])
        last, first = _pairs(np.maximum(earliest, numbers - MOST_ENDS + 1), numbers + 1)
        log_odds = self.log_odds[ends]
        stopping = np.where(self.tunes.is_last[ends], 0, np.logaddexp(0, -log_odds))
        passing = np.append(0, np.logaddexp(0, log_odds).cumsum())
        surprise = stopping[first - 1] + passing[last] - passing[first] + stopping[last]
        kept = (surprise < MOST_SURPRISE) | (first == last)  # The latter ensure a path.
        return first[kept], last[kept]

    def step_probabilities(self, scores: Floats) -> tuple[Floats, float]:
        """Return each step's probability, and the log of the summed odds of all divisions."""
        return edge_probabilities(self._sources, self._targets, scores, self._nodes)

    def end_probabilities(self, scores: Floats) -> Floats:
        """Return the probability that each note ends a phrase."""
        summed = np.bincount(self.step_end, self.step_probabilities(scores)[0], len(self.log_odds))
        return np.where(self.tunes.is_last, 1, summed.clip(0, _SUREST))

    def nearest_path(self, marked: Floats) -> Floats:
        """Return the steps' probabilities among the divisions that best match the marked ends."""
        agreement = 2 * marked - 1
        return self.step_probabilities((25 * agreement + self.log_odds)[self.step_end])[0]


def _pairs(low: Ints, high: Ints) -> tuple[Ints, Ints]:
    """Pair each i with every number from ``low[i]`` up to ``high[i]``, exclusive."""
    counts = high - low
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (low - counts.cumsum() + counts)[owners]
