"""The arrays that the engine works on.

Each event, such as a note, has ``LANES`` candidates. Where a target has more symbols than that,
they are a shortlist, and the last lane stands for every symbol that is not on it.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import encoding

LANES = 32
#: A viewpoint's values run from -LIMIT to LIMIT. UNDEFINED matches no condition.
LIMIT = 127
UNDEFINED = -128

_PER_EVENT = ("candidates", "offsets", "open_lanes", "observed", "symbols", "previous")


def aligned(shape: tuple[int, ...], dtype: type[np.generic]) -> NDArray[Any]:
    """Return an empty array that starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -encoding.address(memory) % 64)


def blank_contexts(columns: int, events: int) -> NDArray[np.int8]:
    """Return undefined contexts, padded as the engine wants them."""
    return np.full((columns, -(-events // 64) * 64), UNDEFINED, np.int8)


@dataclass(frozen=True)
class Encoded:
    """Pieces end to end, or a block of them, with a row per event."""

    targets: NDArray[np.int8]  #: (candidate columns, events, LANES)
    contexts: NDArray[np.int8]  #: (context columns, events rounded up to a multiple of 64)
    candidates: NDArray[Any]  #: (events, LANES): each lane's symbol, or -1
    offsets: NDArray[np.float32]  #: (events, LANES): scores before any feature; -inf if closed
    open_lanes: NDArray[np.uint32]  #: the lanes that features may match, as bits
    observed: NDArray[np.int8]  #: the lane that occurred; -1 on first events and missing symbols
    symbols: NDArray[np.int64]  #: the symbol that occurred, or -1
    previous: NDArray[np.int64]  #: the symbol in the row before
    starts: NDArray[np.int64]  #: the rows at which a piece begins, then the number of rows

    def __len__(self) -> int:
        return len(self.observed)

    @property
    def first_rows(self) -> NDArray[np.int64]:
        """The rows of the pieces' first events."""
        return self.starts[self.starts < len(self)]

    def subset(self, rows: NDArray[np.int64]) -> Encoded:
        """Return some of the events, given in ascending order."""
        targets = aligned((len(self.targets), len(rows), LANES), np.int8)
        self.targets.take(rows, axis=1, out=targets, mode="clip")
        contexts = blank_contexts(len(self.contexts), len(rows))
        contexts[:, : len(rows)] = self.contexts.take(rows, axis=1)
        starts = np.append(np.flatnonzero(np.isin(rows, self.starts)), len(rows))
        per_event = {name: getattr(self, name)[rows] for name in _PER_EVENT}
        return replace(self, targets=targets, contexts=contexts, starts=starts, **per_event)
