"""The pitch of the next note. A symbol is a MIDI number."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import encoding
from music21_pulse.errors import SettingError
from music21_pulse.melody import N_PITCHES, Melody, pitch_name, stack
from music21_pulse.targets.encoded import Encoded
from music21_pulse.targets.listening import Listener, Request, Resemblance
from music21_pulse.targets.melodies import MelodyListener, fitted_resemblance
from music21_pulse.targets.target import Floats, Target, smoothed_in_order
from music21_pulse.targets.waits import TIMING_VALUES


class PitchTarget(Target):
    """``alphabet`` lists the pitches that can occur. The default is all of them."""

    name = "pitch"
    labels = tuple(map(str, range(N_PITCHES)))
    feature_sets: ClassVar[dict[str, frozenset[str]]] = {
        "full": frozenset({"rhythm"}),
        "pitch": frozenset(),
        "polyphonic": frozenset({"rhythm", "texture"}),
    }
    baseline = "before any feature, nearer pitches are a little likelier"
    takes_notation = True
    noisy = True
    companion = "timing"

    def __init__(self, alphabet: Iterable[int] | None = None) -> None:
        super().__init__()
        self._closed = alphabet is not None
        if alphabet is None:
            return
        try:
            pitches = Melody(list(alphabet), id="alphabet").pitch
        except TypeError, ValueError:
            pitches = np.empty(0, dtype=np.int64)
        if not len(pitches):
            raise SettingError(f"alphabet is {alphabet!r}; it must list MIDI pitches from 0 to 127")
        self.allowed = np.isin(np.arange(N_PITCHES), pitches)

    @property
    def alphabet(self) -> list[int] | None:
        return np.flatnonzero(self.allowed).tolist() if self._closed else None

    def symbols(self, pieces: Sequence[Melody]) -> NDArray[np.int64]:
        return stack(pieces, "pitch")

    def spell(self, piece: Melody, position: int) -> str:
        return f"{pitch_name(piece.pitch[position])} (MIDI {piece.pitch[position]})"

    def listener(self, request: Request) -> Listener:
        among_others = "texture" in request.inputs
        kernel = (encoding.PolyphonicListener if among_others else encoding.PitchListener)(
            request.candidate_columns,
            request.context_columns,
            TIMING_VALUES,
            self.allowed.view(np.uint8),
            request.resemblance.get("echo"),
            request.resemblance.get("recall"),
            request.fading,
        )
        return MelodyListener(request, kernel)

    def resemblance(self) -> Resemblance:
        return fitted_resemblance(self.name)

    def opening(self, pieces: Sequence[Melody], relative: bool) -> Floats | None:
        return None if relative else super().opening(pieces, relative)

    def smoothed(self, counts: NDArray[np.int64]) -> Floats:
        return smoothed_in_order(counts, self.allowed)

    def distributions(self, encoded: Encoded, lanes: NDArray[np.float32]) -> Floats:
        rows = np.empty((len(encoded), N_PITCHES))
        self._share_out(encoded, lanes, rows)
        return rows

    def scores(self, encoded: Encoded, lanes: NDArray[np.float32]) -> tuple[Floats, Floats]:
        return self._share_out(encoded, lanes, None)

    def _share_out(
        self, encoded: Encoded, lanes: NDArray[np.float32], rows: Floats | None
    ) -> tuple[Floats, Floats]:
        if lanes.shape != encoded.offsets.shape:
            raise ValueError(f"expected {encoded.offsets.shape} lanes, not {lanes.shape}")
        probability, entropy = np.empty((2, len(encoded)))
        encoding.share_out(
            lanes,
            encoded.candidates,
            self.allowed.view(np.uint8),
            encoded.previous,
            encoded.symbols,
            probability,
            entropy,
            rows,
        )
        return probability, entropy
