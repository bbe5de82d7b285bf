"""Mixing models by how certain each is (Eq. 9 and 10 of the PULSE paper)."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self, get_args

import numpy as np

from music21_pulse.errors import SettingError
from music21_pulse.models.base import Model
from music21_pulse.models.mixing import Mixing, Mixture
from music21_pulse.models.ngram import NGram
from music21_pulse.models.predicting import Prediction, Predictor, Retention, batches
from music21_pulse.models.storage import State, pack, unpack
from music21_pulse.settings import check_choice, check_number
from music21_pulse.targets import NO_SYMBOL, Target

BIASES = (0, 1, 2, 3, 4, 5, 6, 16, 32)
DEFAULT_BIAS = 2

_INNER_FOLDS = 5
_ENOUGH_NOTES = 2000


class _Parts(NamedTuple):
    """What a hybrid predicts with."""

    models: list[Model]
    bias: float
    mixing: Mixing
    given_bias: float | None


class Hybrid(Model):
    """A mean of several models' distributions, each weighted by ``entropy ** -bias``.

    A hybrid whose parts are fitted, or need no fit, predicts at once. ``fit`` trains fresh copies
    of the parts, so nothing that they had heard before counts, and the originals stay as they are.

    With ``carry_over`` every part remembers earlier pieces, except that beside a long-term
    ``NGram`` a short-term one still starts each piece afresh, as in IDyOM's ``:both+``.

    Parameters
    ----------
    models
        Two or more models of the same target.
    bias
        How far the more certain model is favoured; 0 weighs all alike. By default ``fit`` chooses
        it from ``BIASES``, and it is ``DEFAULT_BIAS`` until then.
    mixing
        ``"arithmetic"``, as in the PULSE paper, or ``"geometric"``, as in IDyOM.

    Attributes
    ----------
    models_, bias_
        The parts and the bias in use.

    >>> from music21_pulse import Melody
    >>> hybrid = Hybrid([NGram("long"), NGram("short")]).fit(Melody([60, 62, 64, 65, 67]))
    >>> hybrid.next_note(Melody([62, 64])).argmax().item()
    65
    """

    kind = "hybrid"

    def __init__(
        self, models: Sequence[Model], bias: float | None = None, *, mixing: Mixing = "arithmetic"
    ) -> None:
        self.models = models
        self.bias = bias
        self.mixing = mixing
        self._fitted: _Parts | None = None
        self._checked_settings()

    @property
    def models_(self) -> list[Model]:
        return self._parts().models

    @property
    def bias_(self) -> float:
        return self._parts().bias

    @property
    def target(self) -> str:  # type: ignore[override]
        return self.models_[0].target

    @property
    def target_(self) -> Target:
        return _common_target(self.models_)

    @property
    def has_memory(self) -> bool:
        return any(model.has_memory for model in self.models_)

    def _parts(self) -> _Parts:
        if self._fitted:
            return self._fitted
        parts = self._checked_settings()
        return parts._replace(models=_with_one_vocabulary(parts.models))

    def _checked_settings(self) -> _Parts:
        models = list(self.models) if isinstance(self.models, Sequence) else []
        if len(models) < 2 or not all(isinstance(model, Model) for model in models):
            raise SettingError(f"models is {self.models!r}; give a list of two or more models")
        first, *others = sorted({model.target for model in models})
        if others:
            raise SettingError(f"a hybrid cannot mix a {first} model with a {others[0]} model")
        bias = DEFAULT_BIAS if self.bias is None else self.bias
        check_number("bias", bias)
        check_choice("mixing", self.mixing, get_args(Mixing))
        return _Parts(models, bias, self.mixing, self.bias)

    def _target_to_fit(self) -> Target:
        return self._checked_settings().models[0]._target_to_fit()

    def _fit(self, pieces: list[Any]) -> None:
        parts = self._checked_settings()
        fitted = _fitted_copies(parts.models, pieces)
        if self.bias is None:
            parts = parts._replace(bias=_choose_bias(parts, pieces, fitted[0].target_))
        self._fitted = parts._replace(models=fitted)

    def _predictor(self, retention: Retention) -> Predictor:
        return _HybridPredictor(self._parts(), retention)

    def _state(self) -> State:
        models, bias, mixing, given_bias = self._parts()
        packed = [pack(model) for model in models]
        return {"models": packed, "bias": given_bias, "bias_in_use": bias, "mixing": mixing}

    @staticmethod
    def _from_format_1(state: State) -> State:
        return state | {"mixing": "arithmetic"}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        models = [unpack(part) for part in state["models"]]
        hybrid = cls(models, state["bias"], mixing=state["mixing"])
        check_number("bias", state["bias_in_use"])
        hybrid._fitted = hybrid._parts()._replace(bias=state["bias_in_use"])
        return hybrid


class _HybridPredictor(Predictor):
    def __init__(self, parts: _Parts, retention: Retention) -> None:
        self.parts, self.target, self.predictors = parts, _common_target(parts.models), []
        has_long_term = any(isinstance(m, NGram) and m.is_long_term for m in parts.models)
        for model in parts.models:
            afresh = has_long_term and isinstance(model, NGram) and not model.is_long_term
            own = retention._replace(carry_over=False) if afresh else retention
            self.predictors.append(model._predictor(own))

    def mixtures(self, pieces: Sequence[Any]) -> Iterator[Mixture]:
        heard = (predictor.hear(pieces) for predictor in self.predictors)
        return (Mixture(parts, self.target) for parts in zip(*heard, strict=True))

    def hear(self, pieces: Sequence[Any]) -> Iterator[Prediction]:
        return (each.mixed(self.parts.bias, self.parts.mixing) for each in self.mixtures(pieces))


def _common_target(models: list[Model]) -> Target:
    first, *others = (model.target_ for model in models)
    if any(other.labels != first.labels for other in others):
        raise SettingError("the hybrid's parts know different labels; fit the hybrid itself")
    return first


def _with_one_vocabulary(models: list[Model]) -> list[Model]:
    """Give a short-term NGram that knows no labels those of a fitted part."""
    blank = [isinstance(model, NGram) and model.lacks_labels for model in models]
    if all(blank) or not any(blank):
        return models
    target = models[blank.index(False)].target_
    return [m.knowing(target) if isinstance(m, NGram) and m.lacks_labels else m for m in models]


def _fitted_copies(models: list[Model], pieces: list[Any]) -> list[Model]:
    copies = [model.__sklearn_clone__() for model in models]
    for copy in copies:
        copy._fit(pieces)
    return copies


def _choose_bias(parts: _Parts, pieces: list[Any], target: Target) -> float:
    """Return the bias that best predicts training pieces held out from the parts.

    A long-term model is both certain and right about the pieces that it was fitted on, so
    scoring those would favour certainty far more than new music does.
    """
    usable = [piece for piece in pieces if (target.symbols([piece]) != NO_SYMBOL).any()]
    if len(usable) < 2:
        return DEFAULT_BIAS
    bits, events = np.zeros(len(BIASES)), 0
    for fold in range(min(_INNER_FOLDS, len(usable))):
        rest = [piece for i, piece in enumerate(usable) if i % _INNER_FOLDS != fold]
        inner = parts._replace(models=_fitted_copies(parts.models, rest))
        predictor = _HybridPredictor(inner, Retention())
        for batch in batches(usable[fold::_INNER_FOLDS]):
            for mixture in predictor.mixtures(batch):
                chances = np.array([mixture.probabilities(bias, parts.mixing) for bias in BIASES])
                bits -= np.log2(np.maximum(chances, 1e-300)).sum(axis=1)
                events += chances.shape[1]
            if events >= 10 * _ENOUGH_NOTES:
                break
        if events >= _ENOUGH_NOTES:
            break
    return BIASES[bits.argmin()]
