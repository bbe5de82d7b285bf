"""Predicting from several viewpoints, each with counts of its own (Conklin and Witten 1995).

A link is one or more viewpoints, whose values together make one symbol. Each link's prediction is
shared among the candidates that have each symbol, and a weighted geometric mean combines them.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse.errors import SettingError
from music21_pulse.models.mixing import mean, shares
from music21_pulse.models.ngram.counts import Counts, Ints, beginnings
from music21_pulse.models.ngram.symbols import SymbolPredictor, falls_with_distance
from music21_pulse.models.predicting import Distributions, Floats, Prediction, Predictor, Retention
from music21_pulse.targets import NO_SYMBOL, Target
from music21_pulse.targets.encoded import LANES, UNDEFINED, Encoded
from music21_pulse.targets.target import entropy
from music21_pulse.viewpoints.encoder import Column, Encoder
from music21_pulse.viewpoints.viewpoint import Viewpoint, find

MOST_LINKED = 3  #: Their values must fit in one 32-bit symbol.
#: How far the more certain link is favoured: Pearce's (2005) best value.
BIAS = 2

Link = tuple[Viewpoint, ...]


def checked_links(viewpoints: Any, target: Target) -> list[Link]:
    """Read the setting: a list of viewpoints and of tuples of them, or their names."""
    target.require_melodies("viewpoints")
    is_list = isinstance(viewpoints, Iterable) and not isinstance(viewpoints, str)
    entries = list(viewpoints) if is_list else [viewpoints]
    if not entries:
        raise SettingError('viewpoints is empty; give names such as ["pitch", "interval"], or None')
    return [_checked_link(entry, target) for entry in entries]


def _checked_link(entry: Any, target: Target) -> Link:
    members = entry if isinstance(entry, tuple | list) else [entry]
    if not 0 < len(members) <= MOST_LINKED or not all(
        isinstance(m, str | Viewpoint) for m in members
    ):
        raise SettingError(f"{entry!r} is not a viewpoint, or a tuple of up to {MOST_LINKED}")
    link = tuple(find(member) if isinstance(member, str) else member for member in members)
    for viewpoint in link:
        about = [name for name, lags in viewpoint.lags.items() if 0 in lags] or ["pitch"]
        if target.name not in about:
            raise SettingError(f"a {target.name} model cannot use the viewpoint {viewpoint.name!r}")
    if not any(viewpoint.tests_candidate for viewpoint in link):
        raise SettingError(
            f"{entry!r} is the same for every candidate, so it predicts no {target.name}; link it "
            "to a viewpoint that is not, in a tuple"
        )
    return link


class Links:
    """Turns pieces into the links' symbols."""

    def __init__(self, links: Sequence[Link], target: Target) -> None:
        self.links, self.target = links, target
        viewpoints = [viewpoint for link in links for viewpoint in link]
        inputs = {need for viewpoint in viewpoints for need in viewpoint.needs}
        self.encoder = Encoder(map(Column, viewpoints), target, inputs)

    def texts(self, pieces: Sequence[Any]) -> Ints:
        """Return each link's symbol at each event."""
        heard = self.encoder.hear(self.encoder.listener(), pieces)
        return np.hstack(
            [[self.symbols(link, encoded)[1] for link in self.links] for encoded in heard]
        ).astype(np.int64)

    def symbols(self, link: Link, encoded: Encoded) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return a link's symbol for each candidate, and the one that occurred."""
        candidates = np.zeros((len(encoded), LANES), np.int32)
        for viewpoint in link:
            column = self.encoder.numbers[viewpoint.name, 0]
            if viewpoint.tests_candidate:
                values = encoded.targets[column]
            else:
                values = encoded.contexts[column - self.encoder.n_targets, : len(encoded), None]
            candidates = candidates * 256 + values - UNDEFINED
        occurred = candidates[np.arange(len(encoded)), encoded.observed]
        occurred[encoded.observed < 0] = NO_SYMBOL
        if [viewpoint.name for viewpoint in link] == ["pitch"]:  # A first note has one too.
            occurred = (encoded.symbols - UNDEFINED).astype(np.int32)
        candidates[np.isneginf(encoded.offsets)] = NO_SYMBOL
        return candidates, occurred

    def priors(self, encoded: Encoded) -> Floats:
        """Return the lanes' probabilities before any count."""
        is_open = ~np.isneginf(encoded.offsets)
        if falls_with_distance(self.target):
            odds = np.exp(encoded.offsets, dtype=np.float64)
        else:
            odds = is_open.astype(np.float64)
            others = np.count_nonzero(self.target.allowed) - odds[:, :-1].sum(axis=1)
            odds[:, -1] *= np.maximum(others, 1)
        odds[~is_open.any(axis=1)] = 1
        return odds / odds.sum(axis=1, keepdims=True)


class LinkPredictor(Predictor):
    """``opening`` predicts first events, which have no shortlist of candidates."""

    def __init__(
        self, links: Links, counts: Sequence[Counts], opening: SymbolPredictor, retention: Retention
    ) -> None:
        self.links, self.opening, self.carry_over = links, opening, retention.carry_over
        self.encoder_listener = links.encoder.listener(retention.half_life)
        self.listeners = [own.listener(retention) for own in counts]
        self.forgets = counts[0].forgets(retention)

    def hear(self, pieces: Sequence[Any]) -> Iterator[Prediction]:
        heard = self.links.encoder.hear(self.encoder_listener, pieces, self.carry_over)
        for encoded, opening in zip(heard, self.opening.hear(pieces), strict=True):
            rows = self.links.target.distributions(encoded, self._lanes(encoded))
            if len(encoded.first_rows):
                rows[encoded.first_rows] = opening.distributions()[encoded.first_rows]
            yield Distributions(encoded.symbols, rows)

    def _lanes(self, encoded: Encoded) -> NDArray[np.float32]:
        priors, begins = self.links.priors(encoded), beginnings(encoded.starts)
        parts, entropies = [], []
        for link, listener in zip(self.links.links, self.listeners, strict=True):
            candidates, occurred = self.links.symbols(link, encoded)
            each = np.arange(len(encoded))
            rows = listener.hear(occurred, begins, self.forgets, candidates, priors, each)
            # A link that tells no candidates apart, as where it is undefined, has no say.
            differs = (candidates >= 0) & (candidates != candidates.max(axis=1, keepdims=True))
            has_say = differs.any(axis=1)
            parts.append(np.where(has_say[:, None], rows, priors))
            entropies.append(np.where(has_say, entropy(rows), np.inf))
        weights = shares(np.array(entropies), BIAS)
        lanes = mean(np.array(parts), weights, "geometric")
        return np.where(weights.sum(axis=0)[:, None] > 0, lanes, priors).astype(np.float32)
