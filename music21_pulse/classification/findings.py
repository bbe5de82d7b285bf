"""The distinct traits that separate the classes beyond chance."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from music21_pulse.classification.discovered import Tally
from music21_pulse.classification.patterns.counting import Pattern
from music21_pulse.classification.patterns.vocabulary import Vocabulary, shared_codes
from music21_pulse.classification.profiles import Profile
from music21_pulse.classification.significance import Units, class_correlations, standardised
from music21_pulse.classification.traits import PatternTrait, Trait, feature_traits, pattern_in
from music21_pulse.models.pulse import Pulse
from music21_pulse.models.storage import State

#: About this many patterns are searched. More would make it harder for any to be significant.
PATTERNS = 2000
#: The chance of any finding at all when the classes mean nothing.
LEVEL = 0.02
#: The most findings for a class, and the most of those from one family of patterns or one model.
PER_CLASS, PER_FAMILY = 10, 2
#: Two traits say the same thing if their rates correlate this much within the classes.
MAX_CORRELATION = 0.5
#: A class must have a trait this many times as often as the others do.
LEAST_RATIO = 1.15
#: Nobody reads a finding with more characters than this.
MAX_WORDS = 150
#: The most traits that are put into words for a class.
_MAX_TRIED = 60


class Candidates(NamedTuple):
    """The traits that are searched. Patterns come first, then each model's features."""

    profiles: Sequence[Profile]
    rates: NDArray[np.float32]  #: (pieces, traits)
    family: NDArray[np.int64]  #: Negative for the features of a model.
    codes: NDArray[np.int64]
    features: list[Trait]

    @classmethod
    def of(
        cls,
        profiles: Sequence[Profile],
        vocabulary: Vocabulary,
        discovered: Sequence[Pulse],
        tallies: Sequence[Tally],
    ) -> Self:
        """Choose the commonest patterns and the local features, without labels."""
        chosen = vocabulary.commonest(PATTERNS)
        codes, family = vocabulary.codes[chosen], vocabulary.family[chosen]
        patterns = np.zeros((len(profiles), len(codes)), dtype=np.float32)
        for rates, counts in zip(patterns, (profile.counts for profile in profiles), strict=True):
            positions, known = shared_codes(codes, counts.codes)
            rates[positions] = counts.mean[known] / counts.events[family[positions]]
        blocks: list[NDArray[np.floating]] = [patterns]
        families = [family]
        features: list[Trait] = []
        for number, (model, tally) in enumerate(zip(discovered, tallies, strict=True), 1):
            local = [trait for trait in feature_traits(model) if trait.is_local]
            blocks.append(np.nan_to_num(tally.rates[:, [trait.position for trait in local]]))
            families.append(np.full(len(local), -number))
            features += local
        all_rates = np.hstack(blocks, dtype=np.float32)
        return cls(profiles, all_rates, np.concatenate(families), codes, features)


def find_differences(
    candidates: Candidates,
    labels: NDArray[np.int64],
    units: Units,
    classes: Sequence[str],
    seed: int,
) -> list[State]:
    """Return the rows of the feature table, the strongest first, from pieces not labelled -1."""
    if not candidates.rates.size:
        return []
    known = labels >= 0
    profiles = list(compress(candidates.profiles, known))
    labelled = candidates._replace(profiles=profiles, rates=candidates.rates[known])
    search = _Search(labelled, labels[known], units, seed)
    records = [record for n in range(len(classes)) for record in search.findings(n, classes)]
    return sorted(records, key=lambda record: -record["correlation"])


class _Search:
    """The statistics of all candidates, over works."""

    def __init__(
        self, candidates: Candidates, labels: NDArray[np.int64], units: Units, seed: int
    ) -> None:
        self.candidates, self.labels, self.units = candidates, labels, units
        by_work = units.means(candidates.rates)
        self.roots = by_work**0.5  # Square roots even out the variance of common and rare traits.
        self.correlations, self.p_values = class_correlations(self.roots, units, seed)
        numbers = range(labels.max() + 1)
        self.class_rates = np.array([by_work[units.labels == n].mean(axis=0) for n in numbers])
        piece_roots = candidates.rates**0.5
        usual = np.array([piece_roots[labels == n].mean(axis=0) for n in numbers])
        self.within_classes = standardised(piece_roots - usual[labels])
        self.notes = np.array([sum(map(len, profile.melodies)) for profile in candidates.profiles])
        self.taken: list[int] = []

    def _significant(self, number: int) -> list[int]:
        """Return the candidates that a class has more often than any other, the strongest first."""
        rates, others = self.class_rates[number], np.delete(self.class_rates, number, axis=0)
        is_marked = (rates > others.max(axis=0)) & (rates > LEAST_RATIO * others.mean(axis=0))
        found = np.flatnonzero(is_marked & (self.p_values[:, number] <= LEVEL))
        return found[np.argsort(-self.correlations[found, number], kind="stable")].tolist()

    def findings(self, number: int, classes: Sequence[str]) -> Iterator[State]:
        """Yield a class's findings, passing over those that restate an earlier one."""
        families: Counter[int] = Counter()
        said: list[Pattern] = []
        tried = 0
        for column in self._significant(number):
            overlaps = self.within_classes[:, column] @ self.within_classes[:, self.taken]
            family = self.candidates.family[column]
            if families[family] == PER_FAMILY or (abs(overlaps) > MAX_CORRELATION).any():
                continue
            # The constant keeps a very short piece from being the example by chance.
            vividness = self.candidates.rates[:, column] * self.notes / (self.notes + 20)
            example = self.candidates.profiles[int(np.argmax(vividness * (self.labels == number)))]
            if trait := self._readable(column, example, said):
                said += [trait.pattern] if isinstance(trait, PatternTrait) else []
                self.taken.append(column)
                families[family] += 1
                yield self._record(column, number, classes, trait, example)
            tried += 1
            if families.total() == PER_CLASS or tried == _MAX_TRIED:
                break

    def _readable(self, column: int, example: Profile, said: list[Pattern]) -> Trait | None:
        codes, trait = self.candidates.codes, None
        if column >= len(codes):
            trait = self.candidates.features[column - len(codes)]
        else:
            found = pattern_in(example, int(codes[column]))
            if found.pattern.is_complete and not any(map(found.pattern.restates, said)):
                trait = found
        return trait if trait and len(trait.description) <= MAX_WORDS else None

    def _record(
        self, column: int, number: int, classes: Sequence[str], trait: Trait, example: Profile
    ) -> State:
        is_own = self.units.labels == number
        own, others = self.roots[is_own, column], self.roots[~is_own, column]
        pooled = (own.var() * len(own) + others.var() * len(others)) / max(len(is_own) - 2, 1)
        place = next(trait.occurrences(example)).record(example)
        rates = zip(classes, self.class_rates[:, column].tolist(), strict=True)
        return {
            "class": classes[number],
            "target": trait.target,
            "name": trait.name,
            "description": trait.description,
            "effect_size": float((own.mean() - others.mean()) / max(pooled**0.5, 1e-4)),
            "p_value": float(self.p_values[column, number]),
            "correlation": float(self.correlations[column, number]),
            **{f"rate_{name}": rate for name, rate in rates},
            "per": trait.unit,
            "example": place["id"],
            "part": place["part"],
            "bar": place["measure"],
            "note": place["note"],
        }


def finding_columns(classes: Sequence[str]) -> list[str]:
    """Return the columns of the feature table."""
    return [
        *("class", "target", "name", "description", "effect_size", "p_value", "correlation"),
        *(f"rate_{name}" for name in classes),
        *("per", "example", "part", "bar", "note"),
    ]
