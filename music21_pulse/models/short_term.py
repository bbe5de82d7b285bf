"""The paper's short-term model: PULSE learning from the piece so far, note by note."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels.short_term import OnlineLearner
from music21_pulse.errors import ConvergenceWarning, SettingError
from music21_pulse.melody import Melody
from music21_pulse.models.base import Model
from music21_pulse.models.predicting import Distributions, Prediction, Predictor, Retention
from music21_pulse.models.priors import MIDDLE_OF_STAFF, uninformed
from music21_pulse.models.storage import State
from music21_pulse.settings import check_number
from music21_pulse.targets import PitchTarget, Target
from music21_pulse.viewpoints.encoder import LANES, Column, Encoded, Encoder
from music21_pulse.viewpoints.notation import parse
from music21_pulse.viewpoints.viewpoint import UNDEFINED

#: The least value of each numeric setting, and the greatest of those that are whole numbers.
_LOWEST = {
    "l1": 0,
    "l1_decay": 0.001,
    "lag_scale": 0.001,
    "l2": 0,
    "l2_decay": 0.001,
    "l2_floor": 0.001,
    "max_lag": 0,
    "window": 1,
    "tolerance": 1e-9,
}
_HIGHEST = {"max_lag": 32, "window": 2000}


class ShortTerm(Model):
    """A model that starts afresh in every piece, and so needs no ``fit``.

    After each note it expands its features forwards and refits their weights. Against a
    log-likelihood summed in nats, the penalties after t notes are those of Eq. 7 and 8, with a
    floor::

        on |weight|:   l1 * exp(-t / l1_decay) * exp(lag / lag_scale)
        on weight**2:  l2 * exp(-t / l2_decay) + l2_floor

    Parameters
    ----------
    features
        Viewpoints in the paper's notation. Those with a star grow into n-grams.
    alphabet
        The MIDI pitches that can occur. The default is all of them.
    max_lag
        The most notes of context in an n-gram.
    window
        How many of the latest notes are fitted. The bound keeps time linear in a long piece.
    tolerance
        A fit stops when no weight's gradient is further than this from optimal.

    >>> ShortTerm().next_note(Melody([60, 64, 67, 60, 64, 67, 60, 64])).argmax().item()
    67
    """

    kind = "short_term"

    def __init__(
        self,
        features: str = "PI*F1",
        *,
        alphabet: Iterable[int] | None = None,
        l1: float = 0.03,
        l1_decay: float = 100.0,
        lag_scale: float = 1.44,
        l2: float = 0.3,
        l2_decay: float = 8.0,
        l2_floor: float = 0.14,
        max_lag: int = 5,
        window: int = 128,
        tolerance: float = 0.02,
    ) -> None:
        self.features, self.alphabet = features, alphabet
        self.l1, self.l1_decay, self.lag_scale = l1, l1_decay, lag_scale
        self.l2, self.l2_decay, self.l2_floor = l2, l2_decay, l2_floor
        self.max_lag, self.window, self.tolerance = max_lag, window, tolerance
        self._plan()

    def _plan(self) -> tuple[Encoder, NDArray[np.int32]]:
        """Check the settings. Return an encoder, and each level's viewpoint above its lag."""
        for name, lowest in _LOWEST.items():
            value = getattr(self, name)
            check_number(name, value, lowest=lowest, whole=name in _HIGHEST)
            if value > _HIGHEST.get(name, value):
                raise SettingError(f"{name} is {value}; the limit is {_HIGHEST[name]}")
        starred = parse(self.features)
        levels = [
            (number, lag)
            for number, grows in enumerate(starred.values())
            for lag in range(1 + grows * self.max_lag)
        ]
        columns = [Column(viewpoint, lag) for lag in (0, 1) for viewpoint in starred]
        encoder = Encoder(columns, PitchTarget(self.alphabet))
        return encoder, np.array(levels, dtype=np.int32).T.copy()

    def _fit(self, melodies: list[Melody]) -> None:
        self._plan()

    @property
    def target_(self) -> Target:
        return PitchTarget(self.alphabet)

    def _predictor(self, retention: Retention) -> Predictor:
        return _OnlinePredictor(self, retention)

    def _state(self) -> State:
        allowed = self._plan()[0].target.allowed
        listed = None if self.alphabet is None else np.flatnonzero(allowed)
        return {"settings": self.get_params() | {"alphabet": listed}}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls(**state["settings"])


class _OnlinePredictor(Predictor):
    def __init__(self, model: ShortTerm, retention: Retention) -> None:
        self.encoder, (viewpoints, lags) = model._plan()
        self.listener, self.carry_over = self.encoder.listener(), retention.carry_over
        settings = {name: getattr(model, name) for name in _LOWEST}
        if retention.half_life is not None:
            # The fit weighs all its notes alike, so its window keeps what fading would in all.
            settings["window"] = min(model.window, round(retention.half_life / math.log(2)))
        self.learner = OnlineLearner(viewpoints, lags, settings)
        self.has_begun = False
        flat = model.alphabet is not None
        self.opening = uninformed(self.encoder.target.allowed, [MIDDLE_OF_STAFF], flat=flat)

    def hear(self, pieces: Sequence[Melody]) -> Iterator[Prediction]:
        return map(self._predict, self.encoder.hear(self.listener, pieces))

    def _predict(self, encoded: Encoded) -> Prediction:
        target = self.encoder.target
        encoded.contexts[:, np.flatnonzero(~target.allowed[encoded.previous])] = UNDEFINED
        afresh = np.zeros(len(encoded), np.uint8)
        afresh[encoded.first_rows] = not self.carry_over
        afresh[0] |= not self.has_begun
        self.has_begun = True
        lanes = np.empty_like(encoded.offsets)
        unconverged = self.learner.predict(
            encoded.targets.view(np.uint8),
            encoded.contexts.view(np.uint8),
            np.exp(encoded.offsets, dtype=np.float64),
            (encoded.observed == LANES - 1).view(np.uint8),
            afresh,
            lanes,
        )
        if unconverged:
            message = f"{unconverged} fits stopped early; raise tolerance or l2_floor"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        rows = target.distributions(encoded, lanes)
        rows[encoded.first_rows] = self.opening
        return Distributions(encoded.symbols, rows)
