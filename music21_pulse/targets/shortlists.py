"""What the chord and symbol targets share: too many symbols for a lane each, and no melody."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels.encoding import MAX_LAG
from music21_pulse.melody import stack, starts
from music21_pulse.targets.encoded import LANES, UNDEFINED, Encoded
from music21_pulse.targets.listening import Listener, Request
from music21_pulse.targets.target import Fields, Floats, Target, entropy
from music21_pulse.targets.waits import waits

OTHERS = LANES - 1  #: The lane for all that is off the shortlist.


@dataclass(frozen=True)
class Shortlisted(Encoded):
    """Encoded events, with what their target needs to share out the last lane."""

    prior: NDArray[np.float32]  #: A row per event.

    def subset(self, rows: NDArray[np.int64]) -> Encoded:
        return replace(super().subset(rows), prior=self.prior[rows])  # type: ignore[call-arg]


def beginnings(pieces: Sequence[Any], carries: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Mark each piece's first event with 1, or with 2 if memory carries over into it."""
    first_rows = starts(pieces)
    marks = np.zeros(first_rows[-1], np.uint8)
    has_events = np.diff(first_rows) > 0
    marks[first_rows[:-1][has_events]] = 1 + carries[has_events]
    return marks


#: The values of the viewpoints of time.
TIMES = np.dtype([("accent", np.int8), ("wait", np.int8), ("pace", np.int8)])


def times_of(
    pieces: Sequence[Any], inputs: frozenset[str]
) -> tuple[NDArray[np.void], NDArray[np.uint16]]:
    """Return what is known of when each event falls, as viewpoints and as a cue for memory."""
    size = starts(pieces)[-1]
    times = np.full(size * TIMES.itemsize, UNDEFINED, np.int8).view(TIMES)
    if "rhythm" not in inputs:
        return times, np.zeros(size, np.uint16)
    with np.errstate(divide="ignore", invalid="ignore"):
        wait = np.log2(waits(pieces))
        grades = {
            "accent": np.log2(stack(pieces, "beat_strength")).clip(-4, 0),
            "wait": wait.clip(-3, 4),
            "pace": np.diff(wait, prepend=np.nan).clip(-2, 2),
        }
    for name, grade in grades.items():
        times[name] = np.where(np.isnan(grade), UNDEFINED, np.rint(grade))
    place = np.rint(12 * stack(pieces, "bar_position")) % 1024
    cues = np.where(np.isnan(place), 1 + grades["wait"].round() + 3, 16 + place)
    return times, np.nan_to_num(cues).astype(np.uint16)


class ShortlistListener(Listener):
    """Picks the wanted columns from a kernel that gives every viewpoint, in structs.

    A viewpoint's name is ``prefix``, then that of its field. A subclass supplies ``_hear``.
    """

    prefix: ClassVar[str]
    value_type: ClassVar[np.dtype[np.void]]  #: For each candidate.
    context_type: ClassVar[np.dtype[np.void]]  #: For each event.

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        per_event = (*self.value_type.names, *self.context_type.names, *TIMES.names)  # type: ignore[misc]
        self.fields = {self.prefix + name: number for number, name in enumerate(per_event)}
        self.n_values = self.value_type.itemsize
        if any(
            self.fields.get(name, 999) >= self.n_values for name, _ in request.candidate_columns
        ) or any(name not in self.fields for name, _ in request.context_columns):
            raise ValueError(f"a {self.prefix[:-1]} listener cannot give these columns")
        self.recent = np.full((MAX_LAG, len(per_event)), UNDEFINED, np.int8)

    def load(
        self,
        pieces: Sequence[Any],
        symbols: NDArray[np.int64],
        carries: NDArray[np.bool_],
        resume: bool = False,
    ) -> None:
        """A piece that is resumed is heard again from its start."""
        super().load(pieces, symbols, carries)
        self.begins = beginnings(pieces, carries)
        self.positions = np.arange(len(symbols)) - self.starts[:-1].repeat(np.diff(self.starts))
        self.times, self.time_cues = times_of(pieces, self.request.inputs)

    def encode(self, events: int) -> Encoded:
        encoded = super().encode(events)
        return Shortlisted(**vars(encoded), prior=self._prior)

    def _hear(
        self, rows: slice, encoded: Encoded, values: NDArray[np.void], contexts: NDArray[np.void]
    ) -> NDArray[np.float32]:
        """Fill in the candidates, their offsets and the lanes that occurred, and these two arrays.
        Return the ``prior`` of ``Shortlisted``."""
        raise NotImplementedError

    def _fill(self, encoded: Encoded) -> None:
        size = len(encoded)
        rows = slice(self.row, self.row + size)
        values, contexts = (
            np.empty((size, LANES + 1), self.value_type),
            np.empty(size, self.context_type),
        )
        self._prior = self._hear(rows, encoded, values, contexts)

        first = encoded.first_rows
        encoded.offsets[first, OTHERS] = 0  # Some lane must be open, though none is used.
        is_open = np.packbits(encoded.offsets > -np.inf, bitorder="little")
        encoded.open_lanes[:] = is_open.view("<u4")
        encoded.open_lanes[first], encoded.observed[first] = 0, -1

        table = values.view(np.int8).reshape(size, LANES + 1, self.n_values)
        if self.request.candidate_columns:
            names, elsewhere = zip(*self.request.candidate_columns, strict=True)
            for column, name in zip(encoded.targets, names, strict=True):
                column[:] = table[:, :LANES, self.fields[name]]
            encoded.targets[:, :, OTHERS] = np.array(elsewhere)[:, None]

        known = (each.view(np.int8).reshape(size, -1) for each in (contexts, self.times[rows]))
        history = np.vstack([self.recent, np.hstack([table[:, LANES], *known])])
        self.recent = history[-MAX_LAG:]
        if self.request.context_columns:
            fields, lags = np.array(
                [(self.fields[n], lag) for n, lag in self.request.context_columns]
            ).T
            lagged = history[np.arange(size) + MAX_LAG - lags[:, None], fields[:, None]]
            encoded.contexts[:, :size] = np.where(
                self.positions[rows] >= lags[:, None], lagged, UNDEFINED
            )


class ShortlistTarget(Target):
    """The last lane's probability is shared out in proportion to a prior, which need not sum to 1.

    A subclass supplies ``prior_of`` and ``prior_sums``.
    """

    of_melodies = False
    feature_sets: ClassVar[dict[str, frozenset[str]]] = {
        "full": frozenset({"rhythm"}),
        "pitch": frozenset(),
    }

    def fields(self, pieces: Sequence[Any]) -> tuple[Fields, Fields]:
        before, after = (
            ("onset", "duration", "measure"),
            ("seconds", "bar_position", "beat_strength"),
        )
        return {f: stack(pieces, f) for f in before}, {f: stack(pieces, f) for f in after}

    def prior_of(self, encoded: Any, symbols: NDArray[np.integer[Any]] | None) -> Floats:
        """Return the prior of some symbols (events, k) or, given None, of every symbol."""
        raise NotImplementedError

    def prior_sums(self, encoded: Any) -> tuple[Floats, Floats]:
        """Return each event's sum of the prior, and of the prior times its base-2 logarithm."""
        raise NotImplementedError

    def distributions(self, encoded: Encoded, lanes: NDArray[np.float32]) -> Floats:
        chances = _normalised(lanes)
        events, listed = np.nonzero(encoded.candidates >= 0)
        symbols = encoded.candidates[events, listed]
        rows = self.prior_of(encoded, None)
        alone = symbols < len(self.allowed)
        rows[events[alone], symbols[alone]] = 0
        rows *= chances[:, OTHERS:] / np.maximum(rows.sum(axis=1, keepdims=True), 1e-300)
        # Labels that a model met only while listening are told apart, but share its last column.
        np.add.at(rows, (events, np.minimum(symbols, rows.shape[1] - 1)), chances[events, listed])
        return rows

    def scores(self, encoded: Encoded, lanes: NDArray[np.float32]) -> tuple[Floats, Floats]:
        chances = _normalised(lanes)
        listed = self.prior_of(encoded, encoded.candidates) * (encoded.candidates >= 0)
        total, weighted = self.prior_sums(encoded)
        left = np.maximum(total - listed.sum(axis=1), 1e-300)
        entropy_of_others = np.log2(left) - (weighted + entropy(listed)) / left
        entropy_of_others[chances[:, OTHERS] == 0] = 0
        probability = chances[np.arange(len(encoded)), encoded.observed]
        unlisted = encoded.observed == OTHERS
        own = self.prior_of(encoded, encoded.symbols[:, None])[:, 0]
        probability[unlisted] *= own[unlisted] / left[unlisted]
        return probability, entropy(chances) + chances[:, OTHERS] * entropy_of_others


def _normalised(lanes: NDArray[np.float32]) -> Floats:
    chances = lanes.astype(np.float64)
    return chances / chances.sum(axis=1, keepdims=True)
