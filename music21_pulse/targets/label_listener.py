"""Listening to labels. cython_src/sequences/label_listener.pxi says how they are numbered."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import shortlists
from music21_pulse.errors import MelodyError
from music21_pulse.targets.encoded import Encoded
from music21_pulse.targets.label_prior import Followers, Ints, contexts_of
from music21_pulse.targets.listening import Request
from music21_pulse.targets.shortlists import OTHERS, ShortlistListener

MAX_LABELS = 10_000
#: A training label is shortlisted by the counts of the other folds, as a new one would be.
FOLDS = 5
LONG_PIECE = 200

#: For each cue, the weights of the length of the match and of its share of the last 16 labels;
#: then of distance, of being in another piece, and a constant. The second memory only counts.
_RESEMBLANCE = np.array(
    [(2, 1, 0.5, 0, 1, 0, 0.5, 0.5, -0.3, -0.5, -2), (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)], np.float32
)


@dataclass(frozen=True, eq=False)
class Style:
    """The labels that a model was fitted on, as numbers below ``size``."""

    size: int
    closed: bool
    text: Ints
    lengths: Ints  #: Of the pieces.
    inherited: int = 0  #: How much of the text, from its start, is a base model's.

    @cached_property
    def contexts(self) -> Ints:
        firsts = (self.lengths.cumsum() - self.lengths).repeat(self.lengths)
        return contexts_of(self.text, np.arange(len(self.text)) - firsts, self.size)

    @cached_property
    def followers(self) -> Followers:
        return Followers(self.text, self.contexts, self.size, self.closed)


class Strangers:
    """Numbers the labels that a vocabulary lacks, from ``first``, in the order that they come."""

    def __init__(self, first: int) -> None:
        self.first = first
        self.numbers: dict[Hashable, int] = {}

    def number(
        self, pieces: Sequence[Any], symbols: Ints, strange: NDArray[np.bool_], carries: Any
    ) -> Ints:
        """Return the symbols, with these numbers where they are ``strange``."""
        numbers, start = symbols.copy(), 0
        for piece, carry_over in zip(pieces, carries, strict=True):
            if not carry_over and len(piece):
                self.numbers = {}
            for position in np.flatnonzero(strange[start : start + len(piece)]).tolist():
                number = self.numbers.setdefault(piece.labels[position], len(self.numbers))
                numbers[start + position] = self.first + number
            if len(self.numbers) > MAX_LABELS:
                raise MelodyError(
                    f"{piece.label}: more than {MAX_LABELS:,} distinct labels are new to the model"
                )
            start += len(piece)
        return numbers


class LabelListener(ShortlistListener):
    prefix, value_type, context_type = "label_", shortlists.LABEL_VALUES, shortlists.LABEL_CONTEXT

    def __init__(self, request: Request, style: Style) -> None:
        super().__init__(request)
        self.style, self.strangers = style, Strangers(style.size + 2)
        # Where features can name every label, some of what the counts know is left to them.
        can_name_all = style.size <= shortlists.NAMED_LABELS
        temper = 0.7 if can_name_all else 1
        self.withheld = min(len(style.text) / 20_000, 0.15) * can_name_all
        has_memory = "memory" in request.inputs
        self.kernel = shortlists.LabelListener(
            style.size, _RESEMBLANCE, has_memory, request.fading, temper
        )

    def load(
        self, pieces: Sequence[Any], symbols: Ints, carries: NDArray[np.bool_], resume: bool = False
    ) -> None:
        super().load(pieces, symbols, carries)
        style = self.style
        self.contexts = contexts_of(symbols, self.positions, style.size)
        if self.request.training:
            self._cut_long_pieces(carries)
            self.bounds = np.linspace(0, len(symbols), FOLDS + 1).astype(np.int64)
            if len(pieces) >= 2 * FOLDS:  # Then a piece is not split.
                self.bounds = self.starts[self.starts.searchsorted(self.bounds)]
            self.counted = [self._without(*fold) for fold in pairwise(self.bounds.tolist())]
        else:
            self.bounds, self.counted = np.array([0, len(symbols)]), [style.followers]
        strange = symbols == style.size
        for counts, (start, stop) in zip(self.counted, pairwise(self.bounds), strict=True):
            strange[start:stop] |= counts.overall[symbols[start:stop]] == 0
        if style.closed:  # No lane has this number, so the probability is 0.
            self.numbers = np.where(strange, style.size + 1, symbols)
        else:
            self.numbers = self.strangers.number(pieces, symbols, strange, carries)

    def _cut_long_pieces(self, carries: NDArray[np.bool_]) -> None:
        """Forget now and then. Otherwise memory would explain all that a long stream teaches."""
        if not carries.any():
            late = self.positions >= LONG_PIECE
            forgetful = self.positions % LONG_PIECE < LONG_PIECE // 3
            self.begins[late & forgetful & (self.positions % 10 == 0)] = 1

    def _without(self, start: int, stop: int) -> Followers:
        """Count what the base knew and the loaded labels, but for some rows."""
        style = self.style
        numbers, contexts = (
            np.concatenate([known[: style.inherited], loaded[:start], loaded[stop:]])
            for known, loaded in ((style.text, self.symbols), (style.contexts, self.contexts))
        )
        return Followers(numbers, contexts, style.size, style.closed)

    def _hear(
        self, rows: slice, encoded: Encoded, values: NDArray[np.void], contexts: NDArray[np.void]
    ) -> NDArray[np.float32]:
        strangers = np.empty((len(encoded), 2), np.float32)
        filled = (
            encoded.candidates,
            encoded.offsets,
            encoded.observed,
            values,
            contexts,
            strangers,
        )
        folds = pairwise(self.bounds.clip(rows.start, rows.stop).tolist())
        for counts, (start, stop) in zip(self.counted, folds, strict=True):
            followers, chances, backoff = counts.expect(self.contexts[start:stop])
            self.kernel.encode(
                *(heard[start:stop] for heard in (self.numbers, self.begins, self.time_cues)),
                followers,
                chances * np.float32(1 - self.withheld),
                backoff + (1 - backoff) * np.float32(self.withheld),
                counts.overall.astype(np.float32),
                *(array[start - rows.start : stop - rows.start] for array in filled),
            )
        if not self.request.training:
            listed = np.count_nonzero(
                (encoded.candidates >= 0) & (encoded.candidates < self.style.size), axis=1
            )
            encoded.offsets[(listed == self.style.size) & (strangers[:, 0] == 0), OTHERS] = -np.inf
        return strangers
