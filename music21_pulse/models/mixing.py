"""Mixing distributions by how certain each is (Pearce, Conklin and Wiggins 2005)."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from music21_pulse.models.predicting import Distributions, Floats, NoteScores, Prediction
from music21_pulse.targets import NO_SYMBOL, Target
from music21_pulse.targets.symbol import SymbolTarget
from music21_pulse.targets.target import entropy

Mixing = Literal["arithmetic", "geometric"]


def shares(entropies: Floats, bias: float) -> Floats:
    """Weigh each model (a row) by ``entropy ** -bias``. An infinite entropy leaves one out."""
    entropies = np.maximum(entropies, 1e-12)
    with np.errstate(invalid="ignore"):
        weights = np.where(entropies < np.inf, (entropies.min(axis=0) / entropies) ** bias, 0)
    return weights / np.maximum(weights.sum(axis=0), 1e-300)


def mean(parts: Floats, weights: Floats, mixing: Mixing) -> Floats:
    """Mix distributions (models, events, candidates) with weights (models, events)."""
    if mixing == "arithmetic":
        return np.einsum("mn,mns->ns", weights, parts)
    logs = np.einsum("mn,mns->ns", weights, np.log(np.maximum(parts, 1e-300)))
    odds = np.exp(logs) * parts.all(axis=0)
    return odds / np.maximum(odds.sum(axis=1, keepdims=True), 1e-300)


class Abridged(Prediction):
    """A prediction over a large alphabet, in which all but a few symbols are equally likely.

    ``rows`` has a column for each symbol that is ``listed``, in ascending order, then one for all
    the other ``allowed`` symbols together. Every allowed symbol that occurred is listed.
    """

    def __init__(
        self,
        symbols: NDArray[np.int64],
        allowed: NDArray[np.bool_],
        listed: NDArray[np.int64],
        rows: Floats,
    ) -> None:
        super().__init__(symbols)
        self.allowed, self.listed, self.rows = allowed, listed, rows
        self.n_others = int(np.count_nonzero(allowed)) - len(listed)

    def listing(self, more: NDArray[np.int64]) -> Floats:
        """Return the rows as they would be if a longer list of symbols had columns."""
        each_other = self.rows[:, -1:] / max(self.n_others, 1)
        rows = each_other * np.append(
            np.ones(len(more)), self.n_others + len(self.listed) - len(more)
        )
        rows[:, more.searchsorted(self.listed)] = self.rows[:, :-1]
        return rows

    def distributions(self) -> Floats:
        rows = self.rows[:, -1:] / max(self.n_others, 1) * self.allowed
        rows[:, self.listed] = self.rows[:, :-1]
        return rows

    def raw_scores(self) -> NoteScores:
        observed = self.rows[np.arange(len(self.rows)), self.listed.searchsorted(self.symbols)]
        entropies = entropy(self.rows) + self.rows[:, -1] * np.log2(max(self.n_others, 1))
        return NoteScores(observed * self.allowed[self.symbols], entropies)


class Pooled(Distributions):
    """A prediction whose last column pools the unseen labels, which its scores tell apart."""

    def __init__(self, symbols: NDArray[np.int64], rows: Floats, scores: NoteScores) -> None:
        super().__init__(symbols, rows)
        self._scores = scores

    def raw_scores(self) -> NoteScores:
        return self._scores


def pools_labels(target: Target) -> bool:
    """Whether a target's last symbol stands for any label that its vocabulary lacks."""
    return isinstance(target, SymbolTarget) and not target.closed


class Mixture:
    """Several models' predictions of one block of events, which can be mixed in any way."""

    def __init__(self, parts: Sequence[Prediction], target: Target) -> None:
        self.target = target
        self.symbols = parts[0].symbols
        self.uninformed = np.all([part.uninformed for part in parts], axis=0)
        self.chances, self.entropies = np.array([p.raw_scores() for p in parts]).swapaxes(0, 1)
        self.parts = parts

    @cached_property
    def _aligned(self) -> tuple[Floats, Callable[[Floats], Prediction]]:
        """The parts' rows over the same columns, and what makes a prediction of such rows."""
        abridged = [part for part in self.parts if isinstance(part, Abridged)]
        if len(abridged) == len(self.parts):
            allowed = abridged[0].allowed
            if all(np.array_equal(part.allowed, allowed) for part in abridged):
                listed = np.unique(np.concatenate([part.listed for part in abridged]))
                rows = np.array([part.listing(listed) for part in abridged])
                return rows, partial(Abridged, self.symbols, allowed, listed)
        rows = np.array([part.distributions() for part in self.parts])
        return rows, partial(Distributions, self.symbols)

    def mixed(self, bias: float, mixing: Mixing) -> Prediction:
        rows, as_prediction = self._aligned
        weights = shares(self.entropies, bias)
        prediction = as_prediction(mean(rows, weights, mixing))
        if pools_labels(self.target):
            prediction = self._told_apart(prediction, weights)
        prediction.uninformed = self.uninformed
        return prediction

    def _told_apart(self, pooled: Prediction, weights: Floats) -> Prediction:
        """Divide the unseen labels' column as the parts do, each as far as it expects them."""
        rows, (probability, entropies) = self._aligned[0], pooled.raw_scores()
        in_parts = rows[:, np.arange(len(self.symbols)), self.symbols]
        share = (weights * self.chances).sum(axis=0) / (weights * in_parts).sum(axis=0)
        within = self.entropies - np.array([entropy(part) for part in rows])
        scores = NoteScores(probability * share, entropies + (weights * within).sum(axis=0))
        return Pooled(self.symbols, pooled.distributions(), scores)

    def probabilities(self, bias: float, mixing: Mixing) -> Floats:
        """Return the probabilities of the events that are predicted."""
        if mixing == "arithmetic":
            chances = (shares(self.entropies, bias) * self.chances).sum(axis=0)
        else:
            chances = self.mixed(bias, mixing).raw_scores().probability
        return chances[(self.symbols != NO_SYMBOL) & ~self.uninformed]
