"""The running state of an encoder: a listener has heard some events, and can hear more."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse.melody import starts
from music21_pulse.targets.encoded import LANES, Encoded, aligned, blank_contexts

#: The weights by which each memory, such as "echo", measures how alike two moments are.
Resemblance = Mapping[str, NDArray[np.float32]]


class Request(NamedTuple):
    """What a listener is to work out."""

    candidate_columns: Sequence[tuple[str, int]]  #: (viewpoint, its value in the last lane)
    context_columns: Sequence[tuple[str, int]]  #: (viewpoint, lag)
    inputs: frozenset[str]  #: What it may attend to, such as "rhythm" or "texture".
    resemblance: Resemblance  #: Of the memories that it must keep.
    half_life: float | None = None  #: Events after which a memory counts half.
    training: bool = False  #: The pieces are those that the target was prepared from.

    @property
    def fading(self) -> float:
        """The nats by which a memory's vote falls with each event."""
        return math.log(2) / self.half_life if self.half_life else 0.0


class Listener:
    """Walks through pieces, a block of events at a time. A subclass supplies ``_fill``."""

    symbol_type: type[np.integer[Any]] = np.int32

    def __init__(self, request: Request) -> None:
        self.request = request
        self.row = 0

    def load(
        self,
        pieces: Sequence[Any],
        symbols: NDArray[np.int64],
        carries: NDArray[np.bool_],
        resume: bool = False,
    ) -> None:
        """Set the pieces to walk through, with their symbols end to end.

        ``carries`` says of each piece whether what was heard before carries over into it. With
        ``resume`` there is one piece, that of the last call grown longer, and the walk goes on
        from where it stopped. Only the last event of the shorter piece may have changed.
        """
        self.pieces, self.symbols, self.carries = pieces, symbols, carries
        self.starts = starts(pieces)
        if not resume:
            self.row = 0

    def encode(self, events: int) -> Encoded:
        """Hear this many more events."""
        first, end = self.row, self.row + events
        inside = self.starts[(self.starts >= first) & (self.starts < end)]
        encoded = Encoded(
            targets=aligned((len(self.request.candidate_columns), events, LANES), np.int8),
            contexts=blank_contexts(len(self.request.context_columns), events),
            candidates=np.empty((events, LANES), self.symbol_type),
            offsets=aligned((events, LANES), np.float32),
            open_lanes=np.empty(events, np.uint32),
            observed=np.empty(events, np.int8),
            symbols=self.symbols[first:end],
            previous=self.symbols[np.arange(first - 1, end - 1)],
            starts=np.append(inside - first, events),
        )
        self._fill(encoded)
        self.row = end
        return encoded

    def _fill(self, encoded: Encoded) -> None:
        """Write the first six arrays, for the events from ``self.row`` on."""
        raise NotImplementedError


class EverySymbol(Listener):
    """Gives each symbol a lane, all alike at first. It computes no viewpoints itself."""

    def __init__(self, request: Request, allowed: NDArray[np.bool_]) -> None:
        super().__init__(request)
        self.is_open = np.pad(allowed, (0, LANES - len(allowed)))

    def _fill(self, encoded: Encoded) -> None:
        encoded.candidates[:] = np.where(self.is_open, np.arange(LANES), -1)
        encoded.offsets[:] = np.where(self.is_open, 0, -np.inf)
        encoded.open_lanes[:] = self.is_open @ (1 << np.arange(LANES))
        encoded.observed[:] = encoded.symbols
        encoded.open_lanes[encoded.first_rows], encoded.observed[encoded.first_rows] = 0, -1
