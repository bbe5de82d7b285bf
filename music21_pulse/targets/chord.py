"""The next chord: a bass and a set of pitch classes. ``sequences.chords`` numbers them."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import shortlists
from music21_pulse.errors import SettingError
from music21_pulse.reading import Parts
from music21_pulse.reading.chords import read_progressions
from music21_pulse.sequences import Progression
from music21_pulse.sequences.chords import N_CHORDS, N_SHAPES, chord_name
from music21_pulse.targets.chord_prior import Prior, fitted_prior, innate_prior
from music21_pulse.targets.chord_types import shape_table
from music21_pulse.targets.encoded import Encoded
from music21_pulse.targets.listening import Listener, Request
from music21_pulse.targets.shortlists import ShortlistListener, ShortlistTarget
from music21_pulse.targets.target import Fields, Floats, Target, entropy


@cache
def _names() -> tuple[str, ...]:
    return tuple(map(chord_name, range(N_CHORDS)))


class ChordTarget(ShortlistTarget):
    """Any of 24,576 chords. ``alphabet`` is for the prior of a saved model."""

    name, event, material = "chord", "chord", "chords"
    baseline = "before any feature, the 31 likeliest chords are about equally likely"

    def __init__(self, alphabet: Any = None) -> None:
        if alphabet is not None and not isinstance(alphabet, Mapping):
            raise SettingError("a chord model takes no alphabet: every chord is possible")
        self.allowed = np.ones(N_CHORDS, np.bool_)
        self._prior = None if alphabet is None else Prior.from_state(alphabet)

    @property
    def prior(self) -> Prior:
        return self._prior or innate_prior()

    @cached_property
    def alphabet(self) -> Any:
        return self._prior and self._prior.state()

    def prepared(
        self, pieces: Sequence[Progression], inputs: frozenset[str], base: Target | None
    ) -> Self:
        if not any(pieces):
            return self
        inherited = base.prior if isinstance(base, ChordTarget) else None
        return type(self)(fitted_prior(pieces, inputs, inherited).state())

    @property
    def labels(self) -> Sequence[str]:  # type: ignore[override]
        return _names()

    def read(self, source: Any, parts: Parts = "melody", n_jobs: int | None = None) -> list[Any]:
        return read_progressions(source, n_jobs=n_jobs)

    def symbols(self, pieces: Sequence[Progression]) -> NDArray[np.int64]:
        return np.concatenate([np.empty(0, np.int64), *(piece.symbols for piece in pieces)])

    def extended(self, piece: Progression, **when: float | None) -> Progression:
        return piece.followed_by([60], **when)

    def fields(self, pieces: Sequence[Progression]) -> tuple[Fields, Fields]:
        before, after = super().fields(pieces)
        symbols, which = np.unique(self.symbols(pieces), return_inverse=True)
        names = np.array([chord_name(symbol) for symbol in symbols.tolist()], object)
        return {"chord": names[which]} | before, after

    def listener(self, request: Request) -> Listener:
        return _ChordListener(request, self.prior)

    def opening(self, pieces: Sequence[Progression], relative: bool) -> Floats:
        """A first chord is as likely as its shape is common, on any bass."""
        return np.tile(self.prior.shape_chances / 12, 12)

    def saved_opening(self, opening: Floats | None) -> None:
        return None

    def loaded_opening(self, saved: Any) -> Floats:
        return self.opening([], True)

    def prior_of(self, encoded: Any, symbols: NDArray[np.integer[Any]] | None) -> Floats:
        tables = encoded.prior.reshape(len(encoded), 12, -1)
        events, last_bass = np.arange(len(encoded))[:, None], encoded.previous[:, None] // N_SHAPES
        column, share = self.prior.column, self.prior.share.astype(np.float64)
        if symbols is None:
            by_bass = tables[events, (np.arange(12) - last_bass) % 12]
            return (by_bass.take(column, axis=2) * share).reshape(len(encoded), N_CHORDS)
        bass, shape = np.divmod(symbols, N_SHAPES)
        return tables[events, (bass - last_bass) % 12, column[shape]] * share[shape]

    def prior_sums(self, encoded: Any) -> tuple[Floats, Floats]:
        tables = encoded.prior.astype(np.float64)
        rare = tables[:, shortlists.COLUMNS - 1 :: shortlists.COLUMNS].sum(axis=1)
        shares = self.prior.share[self.prior.column == shortlists.COLUMNS - 1].astype(np.float64)
        total = tables.sum(axis=1) + rare * (shares.sum() - 1)
        return total, -entropy(tables) - rare * entropy(shares[None])


class _ChordListener(ShortlistListener):
    prefix, value_type, context_type = "chord_", shortlists.CHORD_VALUES, shortlists.CHORD_CONTEXT

    def __init__(self, request: Request, prior: Prior) -> None:
        super().__init__(request)
        has_memory = "memory" in request.inputs
        self.kernel = shortlists.ChordListener(
            shape_table(), prior, has_memory, request.fading, prior.temper
        )

    def _hear(
        self, rows: slice, encoded: Encoded, values: NDArray[np.void], contexts: NDArray[np.void]
    ) -> NDArray[np.float32]:
        wanted = not self.request.training
        tables = np.ones((len(encoded), 12 * shortlists.COLUMNS * wanted), np.float32)
        self.kernel.encode(
            *(self.symbols[rows], self.begins[rows], self.time_cues[rows]),
            *(encoded.candidates, encoded.offsets, encoded.observed, values, contexts),
            tables if wanted else None,
        )
        return tables
