"""PULSE: a sparse conditional model of the next note that discovers its own features."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from music21_pulse.errors import MelodyError, NotFittedError, SettingError
from music21_pulse.learning import wording
from music21_pulse.learning.defaults import default_growth
from music21_pulse.learning.discovery import discover
from music21_pulse.learning.features import Feature
from music21_pulse.learning.growth import Growth
from music21_pulse.learning.problem import Problem
from music21_pulse.learning.solvers import SOLVERS
from music21_pulse.learning.spaces import Space, space
from music21_pulse.models import explanation, format_1, inheritance
from music21_pulse.models.base import Model
from music21_pulse.models.field import Field, FieldPredictor
from music21_pulse.models.layer import Layer
from music21_pulse.models.predicting import (
    Predictor,
    Retention,
    batches,
)
from music21_pulse.models.storage import State, pack, unpack
from music21_pulse.reading import Source
from music21_pulse.settings import check_choice, check_number
from music21_pulse.targets import NO_SYMBOL, Target, target_named
from music21_pulse.targets.pieces import only
from music21_pulse.viewpoints import Viewpoint
from music21_pulse.viewpoints.encoder import Encoder
from music21_pulse.viewpoints.own import check_causality
from music21_pulse.viewpoints.viewpoint import find

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_matrix

#: The settings that shape discovery, and whether each is a whole number.
_GROWTH = {"l1": False, "l2": False} | dict.fromkeys(
    ("rounds", "admit", "searches", "max_features"), True
)


class Pulse(Model):
    """A conditional random field over the next note, with features that it discovers itself.

    Parameters
    ----------
    features
        ``"full"`` uses pitch, memory for the piece, rhythm and metre. ``"pitch"`` sees pitches
        alone, and ``"polyphonic"`` hears the other parts as well. A string in the paper's
        notation, such as ``"PI*C*K"``, gives its long-term model.
    target
        ``"pitch"``, ``"timing"`` for the time from one onset to the next, ``"chord"`` or
        ``"symbol"``.
    alphabet
        The MIDI pitches that can occur. The default is all of them.
    base
        A fitted model to adapt. Without one, ``fit`` learns from its melodies and nothing else.
    viewpoints
        Viewpoints from ``declare_viewpoint`` to use as well.
    relative
        Leave out absolute pitch, so that the model is the same under transposition.
    memory
        False leaves out memory for the piece, so that the model knows only the style.
    l1, l2
        Penalties on the weights, against a log-likelihood summed in nats.
    rounds, admit
        The most rounds of discovery, and the most new features in each.
    searches
        How many times to discover features. The results are averaged, which predicts better, and
        condensed to the length of one.
    max_features
        The most features to discover. A longer list is condensed to predict as nearly the same as
        it can.
    solver, tolerance
        ``"descent"`` brings every weight within ``tolerance`` standard errors of its best value
        given the others, and stops after a sweep that finds none beyond twice that. Past 8,000
        notes the tolerance widens with the square root of their number.
        ``"adagrad"`` is the paper's optimiser.
    tune
        Search for ``l1`` on a tenth of the training melodies, as the paper does.
    seed
        Orders the solver's steps and the search.
    n_jobs
        Threads that share a large fit; -1 uses every core. The model is the same for any number.

    References
    ----------
    Langhabel, Lieck, Toussaint and Rohrmeier, "Feature Discovery for Sequential Prediction of
    Monophonic Music", ISMIR 2017.

    Examples
    --------
    >>> from music21_pulse import Melody
    >>> arpeggio = Melody([60, 64, 67] * 20)
    >>> int(Pulse().fit(arpeggio).next_note(arpeggio[:5]).argmax())
    67
    """

    kind = "pulse"

    def __init__(
        self,
        features: str = "full",
        *,
        target: str = "pitch",
        alphabet: Iterable[Any] | None = None,
        base: Pulse | None = None,
        viewpoints: Sequence[Viewpoint] = (),
        relative: bool = False,
        memory: bool = True,
        l1: float | None = None,
        l2: float | None = None,
        rounds: int | None = None,
        admit: int | None = None,
        searches: int = 1,
        max_features: int | None = None,
        solver: str = "descent",
        tolerance: float = 0.5,
        tune: bool = False,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.features, self.target, self.alphabet, self.base = features, target, alphabet, base
        self.viewpoints, self.relative, self.memory = viewpoints, relative, memory
        self.l1, self.l2, self.rounds, self.admit = l1, l2, rounds, admit
        self.searches, self.max_features = searches, max_features
        self.solver, self.tolerance, self.tune, self.seed = solver, tolerance, tune, seed
        self.n_jobs = n_jobs
        self._checked_space()

    def _checked_space(self) -> Space:
        check_choice("memory", self.memory, (False, True))
        check_choice("solver", self.solver, SOLVERS)
        check_number("tolerance", self.tolerance, lowest=1e-4)
        check_number("seed", self.seed, whole=True)
        if self.n_jobs is not None:
            check_number("n_jobs", self.n_jobs, lowest=-1, whole=True)
        for name, whole in _GROWTH.items():
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), lowest=whole, whole=whole)
        if not isinstance(self.viewpoints, list | tuple) or not all(
            isinstance(viewpoint, Viewpoint) and viewpoint.function for viewpoint in self.viewpoints
        ):
            raise SettingError("viewpoints must be a list of results of pulse.declare_viewpoint")
        if self.base is not None and not isinstance(self.base, Pulse):
            raise SettingError(f"base is {self.base!r}; it must be a fitted Pulse model")
        if self.base is not None and self.base.target != self.target:
            raise SettingError(f"base predicts {self.base.target}, but target is {self.target!r}")
        return space(
            self.features, self._target_to_fit(), self.viewpoints, self.relative, self.memory
        )

    def _fit(self, pieces: list[Any], carry_over: ArrayLike = False) -> None:
        """``carry_over`` says, for all pieces or for each, whether memory carries over into it."""
        own = self._checked_space()
        if not any(getattr(piece, "texture", None) for piece in pieces):
            own = own.without("texture")
        base = self.base.field_ if self.base else None
        target = target_named(self.target, self.alphabet)
        target = target.prepared(pieces, own.inputs, base.encoder.target if base else None)
        notes = _checked_size(target, pieces)
        for viewpoint in self.viewpoints:
            check_causality(viewpoint, pieces)
        adapted = self.base._adapted_notes() if self.base else 0
        trust = inheritance.trust(notes, adapted)
        inherited, innate = inheritance.inherited(base, trust, own), inheritance.innate(base, own)
        encoder = inheritance.encoder(base, inherited, own, target)
        start = Field(encoder, [*inherited, (innate, 1.0)], target.opening(pieces, self.relative))
        sizes = {name: getattr(self, name) for name in _GROWTH}
        noisy = target.noisy and not any("texture" in c.viewpoint.needs for c in own.columns)
        growth = default_growth(own.columns, notes, paper=own.paper, noisy=noisy, **sizes)
        if self.tune:
            from music21_pulse.models.tuning import tuned_l1

            growth.l1 = tuned_l1(start, pieces, growth, self._discover, self.seed)
        problem = start.problem(pieces, carry_over, counted=innate)
        trust = inheritance.trust(notes, adapted, discount=self._discover(problem, growth))
        inherited = inheritance.inherited(base, trust, own)
        step = inheritance.step(notes, adapted) if self.base else 1.0
        layer = inheritance.with_innate(Layer.of(problem), step, innate)
        self._set_field(encoder, [*inherited, (layer, 1.0)], start.opening)
        self.l1_, self.n_notes_, self._trust = growth.l1, notes, trust
        # The base is copied, as its owner may refit it before this model is saved.
        self._fitted_settings = self.get_params() | {"base": copy(self.base)}

    def _adapted_notes(self) -> int:
        """Count the notes to which this model and its bases were adapted."""
        base = self._fitted_settings["base"]
        return self.n_notes_ + base._adapted_notes() if base else 0

    def _discover(self, problem: Problem, growth: Growth) -> float:
        from joblib import effective_n_jobs

        threads = effective_n_jobs(self.n_jobs or 1)
        return discover(problem, growth, SOLVERS[self.solver], self.tolerance, self.seed, threads)

    def _set_field(
        self,
        encoder: Encoder,
        layers: list[tuple[Layer, float]],
        opening: NDArray[np.float64] | None,
    ) -> None:
        """Keep the layers, with an encoder of just the columns that they use."""
        used = dict.fromkeys(column for layer, _ in layers for column in layer.columns())
        self._field = Field(encoder.with_columns(used), layers, opening)

    @property
    def field_(self) -> Field:
        """The fitted features and weights."""
        if not hasattr(self, "_field"):
            raise NotFittedError(f"{self!r} is not fitted; call fit, or use pulse.load()")
        return self._field

    @property
    def features_(self) -> list[Feature]:
        """The features, in the order of ``feature_table``."""
        return self.field_.merged.features

    @property
    def target_(self) -> Target:
        return self.field_.encoder.target

    @property
    def has_memory(self) -> bool:
        return "memory" in self.field_.encoder.inputs

    def _predictor(self, retention: Retention) -> Predictor:
        return FieldPredictor(self.field_, retention)

    def feature_table(self) -> pd.DataFrame:
        """Return each feature's name, description, weight and support, the strongest first.

        A weight multiplies a note's odds by ``exp(weight)``. Support is the number of training
        notes of which the feature was true. Strength is ``|weight| * sqrt(support)``.
        """
        merged = self.field_.merged
        return self._table(range(len(merged.features)), support=merged.support)

    def feature_matches(self, melodies: Sequence[Any]) -> csr_matrix:
        """Return a boolean matrix (notes end to end, features_): which is true of which note."""
        from scipy.sparse import csr_matrix, vstack

        field, listener = self.field_, self.field_.encoder.listener()
        blocks = [
            field.matches(encoded)
            for batch in batches(melodies)
            for encoded in field.encoder.hear(listener, batch)
        ]
        return vstack([csr_matrix((0, len(self.features_)), dtype=bool), *blocks], format="csr")

    def explain(self, melody: Source, note: int, *, grouped: bool = False) -> pd.DataFrame:
        """Return what made a note expected or surprising, the largest effect first.

        ``note`` counts from 0, as in ``analyze``. There is a row per feature. Its ``contribution``
        is the bits by which the note would be more surprising without it, so a positive one made
        it expected. ``holds`` is false where the feature is true only of rivals of the note.

        If ``grouped``, there are at most ten rows, whose ``bits`` add up to the note's surprisal.
        The first is the baseline, and each of the others a kind of ``cause``, with the
        ``description`` of the feature that did most for it.
        """
        import pandas as pd

        whole = only(self.target_.read(melody))
        check_number("note", note, lowest=-len(whole), whole=True)
        if note >= len(whole):
            raise SettingError(f"note is {note}, but {whole.label} has {len(whole)} notes, from 0")
        excerpt, encoder = whole[: note % len(whole) + 1], self.field_.encoder
        self.score_notes([excerpt])  # Raises for a pitch outside the alphabet.
        if grouped:
            names, (bits,), (words,) = explanation.causes(self.field_, excerpt, last_only=True)
            order = [0, *(k for k in np.argsort(-np.abs(bits)) if k and abs(bits[k]) > 0)]
            table = {"cause": np.array(names)[order], "bits": bits[order]}
            return pd.DataFrame(table | {"description": words[order]})
        last = encoder.hear_more(encoder.listener(), excerpt)
        saved, holds = explanation.contributions(self.field_, last)
        rows = np.argsort(-np.abs(saved), kind="stable")[: np.count_nonzero(saved)]
        return self._table(rows.tolist(), holds=holds[rows], contribution=saved[rows])

    def _table(self, rows: Sequence[int], **columns: NDArray[Any]) -> pd.DataFrame:
        import pandas as pd

        features = [self.features_[f] for f in rows]
        viewpoints, event = self.field_.viewpoints, self.target_.event
        words = {
            "name": [wording.name(feature) for feature in features],
            "description": [wording.describe(feature, viewpoints, event) for feature in features],
        }
        return pd.DataFrame(words | {"weight": self.field_.merged.weights[list(rows)]} | columns)

    def _state(self) -> State:
        field = self.field_
        settings: dict[str, Any] = dict(self._fitted_settings)
        base = settings.pop("base")
        del settings["n_jobs"]
        settings["viewpoints"] = [viewpoint.name for viewpoint in settings["viewpoints"]]
        if settings["alphabet"] is not None:
            settings["alphabet"] = self.target_.alphabet
        return {
            "settings": settings,
            "base": pack(base) if base else None,
            "trust": self._trust,
            "l1": self.l1_,
            "notes": self.n_notes_,
            "alphabet": self.target_.alphabet,
            "opening": self.target_.saved_opening(field.opening),
            "resemblance": {
                name: weights.astype(float).round(5)
                for name, weights in field.encoder.resemblance.items()
            },
            "layer": field.layers[-1][0].state(),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        settings = dict(state["settings"])
        settings["viewpoints"] = tuple(map(find, settings["viewpoints"]))
        model = cls(**settings, base=unpack(state["base"]) if state["base"] else None)
        own, base = model._checked_space(), model.base.field_ if model.base else None
        check_number("trust", state["trust"])
        layers = inheritance.inherited(base, state["trust"], own)
        layers.append((Layer.from_state(state["layer"]), 1.0))
        resemblance = inheritance.saved_resemblance(base, own, state["resemblance"])
        encoder = Encoder(
            [], target_named(model.target, state["alphabet"]), own.inputs, resemblance
        )
        opening = encoder.target.loaded_opening(state["opening"])
        model._set_field(encoder, layers, opening)
        model.field_.encoder.listener()  # Checks that the kernel can give these columns.
        model.l1_, model.n_notes_ = float(state["l1"]), int(state["notes"])
        model._trust = state["trust"]
        model._fitted_settings = model.get_params() | {"base": copy(model.base)}
        return model

    _from_format_1 = staticmethod(format_1.migrated)

    def __repr__(self) -> str:
        if not hasattr(self, "_field"):
            return super().__repr__()
        size = f"{len(self.features_):,} features, {self.n_notes_:,} {self.target_.event}s"
        return f"<{super().__repr__()}: {size}>"

    def _repr_html_(self) -> str:
        if not hasattr(self, "_field"):
            return super()._repr_html_()
        strongest = self._table(range(min(8, len(self.features_))))[["description", "weight"]]
        return super()._repr_html_() + strongest.round(2).to_html(index=False)


def _checked_size(target: Target, pieces: Sequence[Any]) -> int:
    """Count the events to learn from, and check that they can be."""
    observed = target.symbols(pieces)
    known = observed != NO_SYMBOL
    if not known.any():
        raise MelodyError(f"there is nothing to learn from: no piece has {target.material}")
    if (outside := known & ~target.allowed[observed]).any():
        raise target.outside_alphabet(pieces, int(outside.argmax()))
    return len(observed)
