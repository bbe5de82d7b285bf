"""Pieces to the arrays that the engine works on."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from music21_pulse.targets import Target
from music21_pulse.targets.encoded import LANES, LIMIT, UNDEFINED, Encoded, aligned, blank_contexts
from music21_pulse.targets.listening import Listener, Request, Resemblance
from music21_pulse.viewpoints.own import bad_value
from music21_pulse.viewpoints.viewpoint import Viewpoint

__all__ = ["LANES", "Column", "Encoded", "Encoder", "aligned", "blocks"]


class Column(NamedTuple):
    """A viewpoint's value ``lag`` notes before the one being predicted."""

    viewpoint: Viewpoint
    lag: int = 0

    @property
    def is_target(self) -> bool:
        """Whether the column has a value per candidate, where a context has one per note."""
        return self.lag == 0 and self.viewpoint.tests_candidate


def blocks(events: int, target: Target, size: int | None = None) -> list[slice]:
    """Split rows so that scoring works in the processor's cache, however long a piece is."""
    size = size or min(512, max(64, 2**21 // len(target.allowed)))
    return [slice(start, min(start + size, events)) for start in range(0, events, size)]


class Encoder:
    """Computes some columns, which it numbers with those of the candidates first.

    Parameters
    ----------
    columns
        Repeats are dropped.
    target
        What is predicted.
    inputs
        What may be attended to. Without "rhythm", melodies are heard as pitches alone.
    resemblance
        The weights of the memories to keep. The default is the target's, for those that the
        columns use.
    """

    def __init__(
        self,
        columns: Iterable[Column],
        target: Target,
        inputs: Collection[str] = (),
        resemblance: Resemblance | None = None,
    ) -> None:
        self.columns = tuple(sorted(dict.fromkeys(columns), key=lambda c: not c.is_target))
        self.target, self.inputs = target, frozenset(inputs)
        self.n_targets = sum(column.is_target for column in self.columns)
        self.numbers = {(c.viewpoint.name, c.lag): k for k, c in enumerate(self.columns)}
        memories = {viewpoint.memory for viewpoint, _ in self.columns if viewpoint.memory}
        self.resemblance = (
            {name: target.resemblance()[name] for name in sorted(memories)}
            if resemblance is None
            else resemblance
        )
        if missing := memories - self.resemblance.keys():
            raise ValueError(f"the weights of the {min(missing)} memory are missing")
        self._in_python = list(dict.fromkeys(v for v, _ in self.columns if v.function))
        built_in = [column for column in self.columns if not column.viewpoint.function]
        self._request = Request(
            [(c.viewpoint.name, c.viewpoint.elsewhere) for c in built_in if c.is_target],
            [(c.viewpoint.name, c.lag) for c in built_in if not c.is_target],
            self.inputs,
            self.resemblance,
        )

    def with_columns(self, columns: Iterable[Column]) -> Encoder:
        """Return an encoder that hears as this one does, and computes other columns."""
        return Encoder(columns, self.target, self.inputs, self.resemblance)

    def hears_like(self, other: Encoder) -> bool:
        """Whether both give the same candidates, and the same values in any column."""
        return self._hearing() == other._hearing()

    def _hearing(self) -> tuple[object, ...]:
        weights = {name: values.tobytes() for name, values in self.resemblance.items()}
        return self.target.name, self.target.alphabet, self.inputs, weights

    def listener(self, half_life: float | None = None, training: bool = False) -> Listener:
        """Return a listener that has heard nothing yet, for ``hear``."""
        return self.target.listener(self._request._replace(half_life=half_life, training=training))

    def encode(self, pieces: Sequence[Any], carry_over: ArrayLike = False) -> Encoded:
        """Encode whole pieces at once. ``carry_over`` is given for all, or for each."""
        listener = self.listener()
        self._load(listener, pieces, carry_over)
        return self._encode_all(listener)

    def hear(
        self,
        listener: Listener,
        pieces: Sequence[Any],
        carry_over: ArrayLike = False,
        size: int | None = None,
    ) -> Iterator[Encoded]:
        """Encode pieces in ``blocks``."""
        self._load(listener, pieces, carry_over)
        whole = self._encode_all(listener) if self._in_python else None
        for rows in blocks(len(listener.symbols), self.target, size):
            if whole is None:
                yield listener.encode(rows.stop - rows.start)
            else:
                yield whole.subset(np.arange(rows.start, rows.stop))

    def hear_more(self, listener: Listener, piece: Any) -> Encoded:
        """Hear the events by which a piece has grown since the listener last heard it, and
        return the last one."""
        if self._in_python:
            return self.encode([piece]).subset(np.array([len(piece) - 1]))
        self._load(listener, [piece], False, resume=True)
        for rows in blocks(len(piece) - 1 - listener.row, self.target):
            listener.encode(rows.stop - rows.start)
        return listener.encode(1)

    def narrowed(self, encoded: Encoded, other: Encoder) -> Encoded:
        """Return what another encoder, which hears alike and has some of these columns, gives."""
        if other.columns == self.columns:
            return encoded
        numbers = np.array([self.numbers[key] for key in other.numbers], np.int64)
        return replace(
            encoded,
            targets=encoded.targets[numbers[: other.n_targets]],
            contexts=encoded.contexts[numbers[other.n_targets :] - self.n_targets],
        )

    def _load(
        self, listener: Listener, pieces: Sequence[Any], carry_over: ArrayLike, resume: bool = False
    ) -> None:
        carries = np.full(len(pieces), carry_over, np.bool_)
        listener.load(pieces, self.target.symbols(pieces), carries, resume)

    def _encode_all(self, listener: Listener) -> Encoded:
        encoded = listener.encode(len(listener.symbols))
        if not self._in_python:
            return encoded
        targets = aligned((self.n_targets, len(encoded), LANES), np.int8)
        contexts = blank_contexts(len(self.columns) - self.n_targets, len(encoded))
        built_in = np.array([not viewpoint.function for viewpoint, _ in self.columns])
        targets[built_in[: self.n_targets]] = encoded.targets
        contexts[built_in[self.n_targets :]] = encoded.contexts
        encoded = replace(encoded, targets=targets, contexts=contexts)
        for viewpoint in self._in_python:
            for piece, start in zip(listener.pieces, listener.starts.tolist(), strict=False):
                if len(piece):
                    self._fill_in(viewpoint, piece, slice(start, start + len(piece)), encoded)
        return encoded

    def _fill_in(self, viewpoint: Viewpoint, piece: Any, rows: slice, encoded: Encoded) -> None:
        """Write one piece's values of a viewpoint that has a Python function."""
        lanes, occurred = encoded.candidates[rows].astype(np.int64), encoded.symbols[rows]
        listed = np.where(lanes >= 0, lanes, lanes[:, :1])
        values = _values(viewpoint, piece, np.column_stack([listed, np.maximum(occurred, 0)]))
        heard = values if viewpoint.per_event else np.where(occurred < 0, UNDEFINED, values[:, -1])
        for number, column in enumerate(self.columns):
            if column.viewpoint is viewpoint and column.is_target:
                targets = np.where(lanes >= 0, values[:, :LANES], viewpoint.elsewhere)
                encoded.targets[number, rows] = targets
            elif column.viewpoint is viewpoint:
                later = encoded.contexts[number - self.n_targets, rows][column.lag :]
                later[:] = heard[: len(later)]


def _values(viewpoint: Viewpoint, piece: Any, candidates: NDArray[np.int64]) -> NDArray[np.int8]:
    """Call a viewpoint's function, and check what it returns."""
    assert viewpoint.function
    shape = candidates.shape[:1] if viewpoint.per_event else candidates.shape
    returned = viewpoint.function(piece, candidates)
    try:
        values = np.asarray(returned, np.float64)
    except TypeError, ValueError:
        raise bad_value(viewpoint.name, f"{returned!r:.40}") from None
    if values.shape != shape:
        raise bad_value(viewpoint.name, f"the shape {values.shape} in place of {shape}")
    undefined = np.isnan(values)
    if (wrong := ~undefined & ((np.abs(values) > LIMIT) | (values != np.rint(values)))).any():
        raise bad_value(viewpoint.name, f"{values[wrong][0]:g}")
    return np.where(undefined, UNDEFINED, values).astype(np.int8)
