"""The settings of the n-gram model, and what a fit keeps."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, Self

import numpy as np

from music21_pulse._kernels import ppm
from music21_pulse.errors import NotFittedError, SettingError
from music21_pulse.melody import starts
from music21_pulse.models import format_1
from music21_pulse.models.base import Model
from music21_pulse.models.mixing import pools_labels
from music21_pulse.models.ngram.counts import Counts, Ints, Smoothing
from music21_pulse.models.ngram.labels import LabelPredictor
from music21_pulse.models.ngram.links import LinkPredictor, Links, checked_links
from music21_pulse.models.ngram.symbols import SymbolCounts, SymbolPredictor, known_symbols
from music21_pulse.models.predicting import Predictor, Retention
from music21_pulse.models.storage import State
from music21_pulse.settings import check_choice, check_number
from music21_pulse.targets import NO_SYMBOL, Target, target_named


class NGram(Model):
    """Prediction by partial matching: PPM* with interpolated smoothing and exclusion.

    The defaults are "C*I" in the terms of Pearce and Wiggins (2004). Their best short-term model,
    "X*UI", is ``NGram("short", escape="X", update_exclusion=True)``.

    Parameters
    ----------
    memory
        ``"long"`` counts the pieces given to ``fit``, and with ``carry_over`` also what it scores.
        ``"short"`` counts the piece so far, or with ``carry_over`` all pieces so far, and needs no
        ``fit``. Under a ``half_life``, only what was counted while scoring fades.
    viewpoints
        Names of viewpoints to count in place of the target's symbols. A tuple links up to three.
        Their predictions are combined by a geometric mean that favours the more certain.
    escape
        How much probability a context leaves to shorter ones: ``"C"`` by the number of different
        continuations, ``"X"`` by the number seen just once, plus one.
    update_exclusion
        Count a note only in the contexts where no longer one had seen it.
    alphabet
        The possible pitches, which start out equally likely. By default all are possible, and
        those near the previous note start out likelier.
    target
        What is predicted, as for ``Pulse``.
    max_order
        The longest context, in notes. The bound keeps time and memory linear.

    >>> from music21_pulse import Melody
    >>> NGram("short").next_note(Melody([60, 64, 67, 60, 64])).argmax().item()
    67
    >>> NGram("short", viewpoints=["interval"]).next_note(Melody([60, 64, 62, 66])).argmax().item()
    64
    """

    kind = "ngram"

    def __init__(
        self,
        memory: Literal["long", "short"] = "long",
        *,
        viewpoints: Sequence[Any] | None = None,
        escape: Literal["C", "X"] = "C",
        update_exclusion: bool = False,
        alphabet: Iterable[Any] | None = None,
        target: str = "pitch",
        max_order: int = 32,
    ) -> None:
        self.memory = memory
        self.viewpoints = viewpoints
        self.escape = escape
        self.update_exclusion = update_exclusion
        self.alphabet = alphabet
        self.target = target
        self.max_order = max_order
        self._learned: _Learned | None = None
        _Learned(self, self._target_to_fit())  # Checks the settings.

    def _target_to_fit(self) -> Target:
        return target_named(self.target, self.alphabet)

    def _fit(self, pieces: list[Any]) -> None:
        target = self._target_to_fit().fitted_to(pieces)
        learned = _Learned(self, target)
        if self.memory == "long":
            symbols = target.symbols(pieces)
            if (outside := known_symbols(symbols, target) != symbols).any():
                raise target.outside_alphabet(pieces, int(outside.argmax()))
            if (symbols == NO_SYMBOL).all():
                raise SettingError(f"there are no {target.material} to learn from")
            texts = list(learned.links.texts(pieces)) if learned.links else []
            learned.count(symbols, texts, starts(pieces))
        self._learned = learned

    def _ready(self) -> _Learned:
        """Return what the last fit left, whatever has been set since."""
        if self._learned is None and self.memory == "long":
            raise NotFittedError(f"{self!r} has long-term memory, so call fit first")
        return self._learned or _Learned(self, self._target_to_fit())

    @property
    def target_(self) -> Target:
        return self._ready().target

    @property
    def is_long_term(self) -> bool:
        """Whether it counts a corpus, and so can be the part of a hybrid that outlasts a piece."""
        return (self._learned.smoothing.memory if self._learned else self.memory) == "long"

    @property
    def lacks_labels(self) -> bool:
        """Whether it is a short-term model of labels that has been given no vocabulary."""
        return not self._learned and not self.is_long_term and pools_labels(self.target_)

    def knowing(self, target: Target) -> Self:
        """Return a copy of a short-term model that predicts over this target's symbols."""
        copy = self.__sklearn_clone__()
        copy._learned = _Learned(copy, target)
        return copy

    def _predictor(self, retention: Retention) -> Predictor:
        learned = self._ready()
        if pools_labels(learned.target):
            return LabelPredictor(learned.target, learned.symbols.counts, retention)
        plain = SymbolPredictor(learned.symbols, retention)
        if learned.links is None:
            return plain
        return LinkPredictor(learned.links, learned.of_links, plain, retention)

    def _state(self) -> State:
        learned = self._ready()
        return {
            "settings": learned.settings,
            "alphabet_in_use": learned.target.alphabet,
            "symbols": learned.symbols.counts.text,
            "links": [counts.text for counts in learned.of_links],
            "starts": learned.starts,
        }

    @staticmethod
    def _from_format_1(state: State) -> State:
        added = {"alphabet_in_use": format_1.alphabet_in_use(state["settings"]), "links": []}
        return state | added | {"starts": state["starts"] or [0]}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls(**state["settings"])
        if model.viewpoints is not None:
            model.viewpoints = [v if isinstance(v, str) else tuple(v) for v in model.viewpoints]
        target = target_named(model.target, state["alphabet_in_use"])
        model._learned = learned = _Learned(model, target)
        texts = np.array([state["symbols"], *state["links"]], np.int64)
        firsts = np.array(state["starts"], np.int64)
        if texts.shape != (1 + len(learned.of_links), firsts[-1]) or (firsts < 0).any():
            raise ValueError("the symbols and their pieces disagree in number")
        if ((texts < NO_SYMBOL) | (texts >= 2**31)).any():
            raise ValueError("a symbol is out of range")
        learned.count(known_symbols(texts[0], target), list(texts[1:]), firsts)
        return model


class _Learned:
    """Checked settings, and what was counted under them: at first, nothing."""

    def __init__(self, model: NGram, target: Target) -> None:
        check_choice("memory", model.memory, ("long", "short"))
        check_choice("escape", model.escape, ("C", "X"))
        check_choice("update_exclusion", model.update_exclusion, (False, True))
        check_number("max_order", model.max_order, whole=True)
        if model.max_order > ppm.MAX_ORDER:
            raise SettingError(f"max_order is {model.max_order}; the limit is {ppm.MAX_ORDER}")
        self.target = target
        self.smoothing = Smoothing(
            model.memory, model.escape, bool(model.update_exclusion), model.max_order
        )
        self.settings = model.get_params() | {"alphabet": model._target_to_fit().alphabet}
        links = [] if model.viewpoints is None else checked_links(model.viewpoints, target)
        self.links = Links(links, target) if links else None
        if links:
            names = [[viewpoint.name for viewpoint in link] for link in links]
            self.settings["viewpoints"] = [own[0] if len(own) == 1 else own for own in names]
        nothing = np.zeros(0, np.int64)
        self.count(nothing, [nothing] * len(links), np.zeros(1, np.int64))

    def count(self, symbols: Ints, texts: Iterable[Ints], firsts: Ints) -> None:
        """Count the target's symbols, and each link's text."""
        # Beside links, the symbols predict only first events, which have no context.
        own = self.smoothing._replace(max_order=0) if self.links else self.smoothing
        self.symbols = SymbolCounts(self.target, Counts(own, symbols, firsts))
        self.of_links = [Counts(self.smoothing, text, firsts) for text in texts]
        self.starts = firsts
