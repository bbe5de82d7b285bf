"""The rough model that shortlists chords, and shares out what is left among the others.

cython_src/sequences/chord_prior.pxi says how it scores them. It has few weights and takes few
steps, so its shortlists are hardly better for the pieces that it was fitted on than for new ones.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import shortlists as kernel
from music21_pulse.sequences import Progression
from music21_pulse.sequences.chords import N_SHAPES, named_shapes
from music21_pulse.targets.chord_types import shape_table
from music21_pulse.targets.shortlists import beginnings, times_of
from music21_pulse.targets.target import Floats

Weights = NDArray[np.float32]

RARE = kernel.COLUMNS - 1
#: A fit hears at most this many chords, in at most this many passes, and steps after each batch.
MOST_CHORDS, MOST_PASSES, BATCH = 100_000, 3, 200
#: Longer pieces are heard in excerpts, so that each few steps see several pieces.
EXCERPT = 400
#: AdaGrad's rates: of a weight, of what weights have in common, of memory, and of resemblance.
RATES = (0.12, 0.12, 0.15, 0.3, 0.1)

#: Where the measures of resemblance start. For each cue they weigh the length of the match and
#: its share of the last 16 chords; then come distance, being in another piece, and a constant.
_RESEMBLANCE = (
    (1.5, 1, 0.3, 0, 0, 0, 0.3, 0.5, 0.5, 0, 0.5, 0, 0.5, 0.5, -0.3, -1, -3),
    (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -1, 0),
    (0.5, 0, 1.5, 1, 0.5, 0.5, 0, 0, 0.5, 0, 0.5, 0, 0.5, 0.5, -0.3, -1, -4),
    (0.5, 0, 0.5, 0.5, 1, 1, 0.5, 0.5, 0.5, 0, 0.5, 0, 0.5, 0.5, -0.3, -1, -3),
)


@dataclass(frozen=True, eq=False)
class Prior:
    """Counts of shapes, and the weights that the kernel reads."""

    counts: NDArray[np.int64]  #: Of each shape, in the pieces that it was fitted on.
    weights: Weights  #: (PRIOR_ROWS, COLUMNS)
    memory: Weights  #: (MEMORY_WEIGHTS,)
    resemblance: Weights  #: A row for each tally of the memory.
    #: The share of its score that a listed chord starts with. Given enough chords to learn from,
    #: this is near 0, and the features are the whole model.
    temper: float

    @cached_property
    def shape_chances(self) -> Floats:
        """How common each shape is. An unseen one is likelier if it is named, small and mild."""
        table = shape_table()
        innate = 0.3 ** (np.abs(table["size"] - 3.0) + table["clashes"])
        innate *= np.where(table["type"] > 0, 10, 1)
        for rank, shape in enumerate(named_shapes(), 1):
            innate[shape] += 100 / rank
        estimate = self.counts + (20 + np.count_nonzero(self.counts) / 2) * innate / innate.sum()
        return estimate / estimate.sum()

    @cached_property
    def common(self) -> NDArray[np.int32]:
        """The shapes that have a column of their own, the commonest first."""
        return np.argsort(-self.shape_chances.round(12), kind="stable")[:RARE].astype(np.int32)

    @cached_property
    def column(self) -> NDArray[np.int32]:
        """The column of each shape."""
        column = np.full(N_SHAPES, RARE, np.int32)
        column[self.common] = np.arange(RARE)
        return column

    @cached_property
    def column_chances(self) -> Floats:
        return np.bincount(self.column, self.shape_chances).astype(np.float64)

    @cached_property
    def share(self) -> Weights:
        """Each shape's share of its column."""
        return (self.shape_chances / self.column_chances[self.column]).astype(np.float32)

    @cached_property
    def members(self) -> Floats:
        """Whether each column has each pitch class above its bass: (12, COLUMNS)."""
        held = (2 * np.arange(N_SHAPES) + 1) >> np.arange(12)[:, None] & 1
        return np.array([np.bincount(self.column, row * self.share) for row in held])

    def state(self) -> dict[str, Any]:
        """Return JSON values. Weights are in hundredths."""
        parts = {"weights": self.weights, "memory": self.memory, "resemblance": self.resemblance}
        hundredths = {name: np.rint(100 * part).astype(int) for name, part in parts.items()}
        return {
            name: part.tolist()
            for name, part in (
                hundredths | {"counts": self.counts, "temper": np.round(self.temper, 2)}
            ).items()
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Prior:
        counts, temper = np.array(state["counts"], np.int64), float(state["temper"])
        names = ("weights", "memory", "resemblance")
        parts = [(np.array(state[name]) / 100).astype(np.float32) for name in names]
        sizes = [
            (kernel.PRIOR_ROWS, kernel.COLUMNS),
            (kernel.MEMORY_WEIGHTS,),
            np.shape(_RESEMBLANCE),
        ]
        if counts.shape != (N_SHAPES,) or [part.shape for part in parts] != sizes:
            raise ValueError("the prior of chords has the wrong size")
        if (
            not 0 <= temper <= 1
            or (counts < 0).any()
            or not all((np.abs(part) < 100).all() for part in parts)
        ):
            raise ValueError("a value in the prior of chords is out of range")
        weights, memory, resemblance = parts
        return cls(counts, weights, memory, resemblance, temper)


@cache
def innate_prior() -> Prior:
    return _unfitted(np.zeros(N_SHAPES, np.int64))


def _unfitted(counts: NDArray[np.int64]) -> Prior:
    """Expect common shapes, notes that have been heard, and chords that memory knows."""
    weights = np.zeros((kernel.PRIOR_ROWS, kernel.COLUMNS), np.float32)
    memory = np.zeros(kernel.MEMORY_WEIGHTS, np.float32)
    prior = Prior(
        counts, weights, memory, np.array(_RESEMBLANCE, np.float32), 800 / (1000 + counts.sum())
    )
    weights[kernel.BY_MOVE : kernel.BY_MOVE + 12] = np.log(prior.column_chances) + 4
    weights[kernel.BY_MOVE : kernel.BY_MOVE + 12] -= 0.5 * prior.members.sum(axis=0)
    weights[kernel.IN_ALL_ALONG : kernel.IN_ALL_ALONG + 12] = prior.members
    memory[kernel.FOR_SHAPE_HEARD + 1 : kernel.FOR_TIMES_HEARD] = 1
    memory[kernel.FOR_TIMES_HEARD + 1 : kernel.FOR_RECENCY] = 1
    memory[kernel.FOR_RECALL : kernel.FOR_CHANGE_RECALL] = 0.3 * np.arange(19)
    memory[kernel.FOR_CHANGE_RECALL :] = 0.15 * np.arange(19)
    return prior


def _inherited(base: Prior, counts: NDArray[np.int64]) -> Prior:
    """Carry a prior's weights over to the columns that some more counts call for."""
    weights = np.empty_like(base.weights)
    prior = Prior(base.counts + counts, weights, base.memory.copy(), base.resemblance, base.temper)
    sources = np.concatenate([base.column[prior.common], [RARE]])
    weights[:] = base.weights[:, sources]
    change = np.log(prior.column_chances / base.column_chances[sources])
    weights[kernel.BY_MOVE : kernel.BY_MOVE + 12] += change
    after_shape = weights[kernel.BY_SHAPE_AND_MOVE :].reshape(-1, 12, kernel.COLUMNS)
    after_shape[:] = after_shape[sources[: len(after_shape)].clip(max=len(after_shape) - 1)]
    return prior


def fitted_prior(
    pieces: Sequence[Progression], inputs: frozenset[str], base: Prior | None
) -> Prior:
    """Fit by AdaGrad. A base's features go by its measures of resemblance, so those stay."""
    shapes = np.concatenate([piece.symbols for piece in pieces]) % N_SHAPES
    counts = np.bincount(shapes, minlength=N_SHAPES)
    prior = _inherited(base, counts) if base else _unfitted(counts)
    listener = kernel.ChordListener(shape_table(), prior, "memory" in inputs, 0, 0)
    slopes, memory_slopes, resemblance_slopes = listener.slopes
    steps = [_AdaGrad(rate) for rate in RATES]
    by_class, class_slopes = (
        a[: kernel.BY_MOVE].reshape(4, 12, -1) for a in (prior.weights, slopes)
    )
    for symbols, begins, time_cues in _batches(pieces, inputs):
        listener.learn(symbols, begins, time_cues)
        # Rare shapes learn from common ones, by what a row, or holding a pitch class, is worth.
        prior.weights[:] += steps[0](slopes) + steps[1](slopes.sum(axis=1, keepdims=True))
        by_class += (
            steps[2]((class_slopes * prior.members).sum((1, 2), keepdims=True)) * prior.members
        )
        prior.memory[:] += steps[3](memory_slopes)
        if base is None:
            prior.resemblance[:] += steps[4](resemblance_slopes)
        for part in listener.slopes:
            part[:] = 0
    return prior


class _AdaGrad:
    def __init__(self, rate: float) -> None:
        self.rate, self.squares = rate, 4.0

    def __call__(self, slopes: NDArray[Any]) -> NDArray[Any]:
        """Return the step to take."""
        self.squares += slopes * slopes
        return self.rate * slopes / np.sqrt(self.squares)


def _batches(pieces: Sequence[Progression], inputs: frozenset[str]) -> Iterator[list[NDArray[Any]]]:
    """Yield the symbols, beginnings and time cues of some excerpts at a time, in random order."""
    symbols = np.concatenate([piece.symbols for piece in pieces])
    begins, time_cues = (
        beginnings(pieces, np.zeros(len(pieces), np.bool_)),
        times_of(pieces, inputs)[1],
    )
    first_rows = np.flatnonzero(begins)
    for first, end in zip(first_rows, [*first_rows[1:], len(begins)], strict=True):
        begins[first:end:EXCERPT] = 1
    excerpts = np.split(np.arange(len(symbols)), np.flatnonzero(begins)[1:])
    rng, batch, heard = np.random.default_rng(0), [], 0
    for number in np.concatenate([rng.permutation(len(excerpts)) for _ in range(MOST_PASSES)]):
        batch.append(excerpts[number])
        if sum(map(len, batch)) >= min(BATCH, len(symbols)):
            rows, batch = np.concatenate(batch), []
            yield [symbols[rows], begins[rows], time_cues[rows]]
            if (heard := heard + len(rows)) > MOST_CHORDS:
                return
