"""Counts of which label follows which: they shortlist labels, and share out what is left.

Contexts of each length are interpolated as in a hierarchical Pitman-Yor model (Teh 2006). Labels
are numbers below ``size``, and ``size`` itself stands for one that has not been seen.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse.targets.encoded import LANES
from music21_pulse.targets.target import Floats

ORDER = 3  #: The labels of context. With the label itself, they must fit in 63 bits.
FOLLOWERS = 24  #: Of each context, only the commonest are kept.

#: Each length of context takes the discount and strength that best predict held-out passages.
_DISCOUNTS, _STRENGTHS = np.array(list(product((0, 0.4, 0.8), 4.0 ** np.arange(-1, 7)))).T
_MOST_LEFT_OUT = 4000

Ints = NDArray[np.int64]


def contexts_of(numbers: Ints, positions: Ints, size: int) -> Ints:
    """Return the labels before each as one number, whose last digit is the earliest label."""
    contexts = np.zeros(len(numbers), np.int64)
    for lag in range(1, ORDER + 1):
        before = np.where(positions >= lag, np.roll(np.minimum(numbers, size), lag), size + 1)
        contexts = contexts * (size + 2) + before
    return contexts


class _Level(NamedTuple):
    """The contexts of one length, in ascending order, and what follows them."""

    contexts: Ints
    starts: Ints  #: Where each one's followers begin, then their number.
    followers: Ints  #: The commonest first.
    chances: Floats
    escapes: Floats  #: The probability that each context leaves to shorter ones.


def _level(
    contexts: Ints, numbers: Ints, passages: Ints, base: int, shorter: Floats
) -> tuple[_Level, Floats]:
    """Count one length of context.

    ``shorter`` has the probability of some labels, evenly spread over the text, under the shorter
    contexts and without the counts of their own passage. The same is returned for this length.
    """
    pairs, pair, counts = np.unique(
        contexts * base + numbers, return_inverse=True, return_counts=True
    )
    distinct, firsts, which = np.unique(pairs // base, return_index=True, return_inverse=True)
    totals, kinds = np.bincount(which, counts), np.bincount(which)

    out = _left_out(len(numbers))
    own, total = (_in_other_passages(keys, passages)[out, None] for keys in (pair, which[pair]))
    others = np.minimum(kinds[which[pair[out]], None] - (own == 0), total)
    mass = np.maximum(own - _DISCOUNTS, 0) + (_STRENGTHS + _DISCOUNTS * others) * shorter[:, None]
    tried = mass / (total + _STRENGTHS)
    # With little to go on, the strength stays near 1.
    best = (np.log(tried).sum(axis=0) - np.abs(np.log(_STRENGTHS))).argmax()

    order = np.lexsort((-counts, which))
    chances = (counts[order] - _DISCOUNTS[best]) / (totals[which] + _STRENGTHS[best])
    chances[np.arange(len(which)) - firsts[which] >= FOLLOWERS] = 0
    escapes = 1 - np.add.reduceat(chances, firsts)
    starts = np.append(firsts, len(which))
    return _Level(distinct, starts, pairs[order] % base, chances, escapes), tried[:, best]


def _in_other_passages(keys: Ints, passages: Ints) -> Ints:
    """Count how often each key occurs outside its own passage."""
    _, which, counts = np.unique(
        passages * len(keys) + keys, return_inverse=True, return_counts=True
    )
    return np.bincount(keys)[keys] - counts[which]


def _left_out(length: int) -> Ints:
    return np.linspace(0, length - 1, min(length, _MOST_LEFT_OUT)).astype(np.int64)


class Followers:
    """Counted from each label of a text and its ``contexts_of``.

    If ``closed``, every label is possible and no unseen one is. Otherwise a label that the text
    lacks is left to "unseen".
    """

    def __init__(self, numbers: Ints, contexts: Ints, size: int, closed: bool) -> None:
        self.base = size + 2
        # Out of context, a label counts once for each different label that it has followed.
        pairs = np.unique(contexts // self.base ** (ORDER - 1) * self.base + numbers)
        counts = np.bincount(pairs % self.base, minlength=size + 1).astype(np.float64)
        if closed:
            counts[:size] += 0.5
        else:  # Labels that were seen just once say how often new ones come.
            counts[size] = 0.5 + np.count_nonzero(np.bincount(numbers) == 1)
        #: The probability of each label out of context, then that of an unseen one.
        self.overall = counts / counts.sum()
        self.commonest = np.argsort(-counts[:size], kind="stable")[:LANES]
        self.levels: list[_Level] = []  #: The longest contexts first.
        chances = self.overall[numbers[_left_out(len(numbers))]]
        # A passage is a piece, or a tenth of the text if that is less.
        begins = contexts == self.base**ORDER - 1
        begins[:: max(len(begins) // 10, 1)] = True
        passages = begins.cumsum()
        for dropped in reversed(range(ORDER if len(numbers) else 0)):
            level, chances = _level(
                contexts // self.base**dropped, numbers, passages, self.base, chances
            )
            self.levels.insert(0, level)

    def expect(
        self, contexts: Ints
    ) -> tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.float32]]:
        """Return some likely labels for each context, their chances, and the factor on ``overall``.

        A label may be listed twice, and then its chances add up. Gaps hold "unseen", at chance 0.
        """
        shape = (len(contexts), ORDER * FOLLOWERS + LANES)
        followers, chances = np.full(shape, self.base - 2, np.int32), np.zeros(shape, np.float32)
        followers[:, : len(self.commonest)] = self.commonest
        backoff = np.ones(len(contexts))
        for number, level in enumerate(self.levels):
            wanted = contexts // self.base**number
            places = level.contexts.searchsorted(wanted).clip(max=len(level.contexts) - 1)
            found = level.contexts[places] == wanted
            entries = level.starts[places, None] + np.arange(FOLLOWERS)
            rows, ranks = np.nonzero(found[:, None] & (entries < level.starts[places + 1, None]))
            entries, columns = entries[rows, ranks], LANES + number * FOLLOWERS + ranks
            followers[rows, columns] = level.followers[entries]
            chances[rows, columns] = backoff[rows] * level.chances[entries]
            backoff[found] *= level.escapes[places[found]]
        return followers, chances, backoff.astype(np.float32)
