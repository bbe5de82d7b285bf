"""Fitting a trainer: its folds, its classifier, its models and the columns made from them."""

import warnings
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import chain, compress
from operator import call
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse.classification.classifier import Classifier
from music21_pulse.classification.columns import GROUPS
from music21_pulse.classification.columns.base import Layout, LearnedColumns
from music21_pulse.classification.columns.rates import Rates
from music21_pulse.classification.columns.scores import ClassScores
from music21_pulse.classification.columns.surprisal import MEASURES, Contrasts, Pooled, Teams
from music21_pulse.classification.discovered import Tally, fit_model, has_timing
from music21_pulse.classification.findings import Candidates, find_differences
from music21_pulse.classification.pieces import Piece
from music21_pulse.classification.profiles import Method, Profile, counted_profiles
from music21_pulse.classification.significance import Units, is_evidence
from music21_pulse.classification.works import deal_folds
from music21_pulse.errors import PulseWarning, SettingError
from music21_pulse.models.pulse import Pulse
from music21_pulse.models.storage import State
from music21_pulse.parallel import run_jobs

#: The most notes that the model which discovers features learns from, and each other model. They
#: bound the time of a fit, however large the corpus.
DISCOVERY_NOTES, MODEL_NOTES = 48_000, 12_000
#: The pooled models need no labels, so one for the odd folds and one for the even are enough.
POOLED_TEAMS = 2
#: A corpus has works worth guarding against if it has fewer than this many for each piece.
WORKS_MATTER_BELOW = 0.9
_SAMPLE_PIECES = 40


class Settings(NamedTuple):
    """A trainer's keywords, apart from ``n_jobs``."""

    groups: Collection[str]
    max_columns: int
    max_rates: int
    features: str
    parts: Any
    folds: int
    seed: int


class Learned(NamedTuple):
    """All that a fitted trainer holds."""

    settings: Settings
    layout: Layout
    discovered: list[Pulse]  #: A model of all the pieces for each target, if any was needed.
    classifier: Classifier | None
    makers: list[LearnedColumns]
    findings: list[State]


class Corpus(NamedTuple):
    """Training pieces, as every job of a fit needs them."""

    profiles: Sequence[Profile]
    labels: NDArray[np.int64]  #: Positions in ``layout.modelled``, or -1.
    layout: Layout
    settings: Settings
    targets: list[str]

    def model(self, target: str, rows: NDArray[np.bool_], max_notes: int) -> Pulse:
        """Fit a model of the next note to some of the pieces."""
        features = self.settings.features
        if features == "auto":
            features = "polyphonic" if self.layout.method.for_polyphony else "full"
        chosen = list(compress(self.profiles, rows))
        return fit_model(chosen, target, features, max_notes, self.settings.seed)

    def discover(self, target: str, rows: NDArray[np.bool_]) -> tuple[Pulse, Tally]:
        """Discover features in some of the pieces, without labels, and count them there."""
        model = self.model(target, rows, DISCOVERY_NOTES)
        return model, Tally.of(model, list(compress(self.profiles, rows)))


def prepare(pieces: Sequence[Piece], settings: Settings, n_jobs: int | None) -> Corpus:
    """Deal readable pieces into folds, and count their patterns if there are classes to tell."""
    layout = _layout(pieces, settings)
    numbers = {name: number for number, name in enumerate(layout.modelled)}
    labels = np.array([numbers.get(piece.label, -1) for piece in pieces])
    if layout.modelled:
        profiles = counted_profiles(pieces, layout.method, n_jobs)
    else:
        profiles = [Profile(piece, layout.method) for piece in pieces]
    return Corpus(profiles, labels, layout, settings, _targets(pieces, labels, layout))


class _Models(NamedTuple):
    """A trainer's models of the next note. Each list has an entry for each target, or none."""

    discovered: list[Pulse]
    tallies: list[Tally]
    pooled: list[Teams]
    by_class: list[Teams]


def _fit_models(
    corpus: Corpus, n_jobs: int | None, *, discovers: bool, pooled: bool, by_class: bool
) -> _Models:
    """Fit the kinds of model that are asked for, in one batch of jobs."""
    folds, targets = corpus.layout.folds.numbers, corpus.targets
    classes = range(len(corpus.layout.modelled))
    # For each team, the pieces that each of its models may hear.
    pooled_rows = [[folds % POOLED_TEAMS != team] for team in range(POOLED_TEAMS)]
    class_rows = [
        [(folds != fold) & (corpus.labels == number) for number in classes]
        for fold in range(corpus.layout.folds.count)
    ]
    plans = [(target, pooled_rows) for target in targets if pooled]
    plans += [(target, class_rows) for target in targets if by_class]
    # The longest jobs go first, so that no worker is left with one at the end.
    jobs: list[Callable[[], Any]] = [
        partial(corpus.discover, target, folds >= 0) for target in targets if discovers
    ]
    for target, teams in plans:
        jobs += (partial(corpus.model, target, rows, MODEL_NOTES) for rows in chain(*teams))
    done = iter(run_jobs(call, jobs, n_jobs=n_jobs, description="Training", prefer="threads"))
    discoveries = [next(done) for _ in targets if discovers]
    fitted = [[[next(done) for _ in team] for team in teams] for _, teams in plans]
    n_pooled = len(targets) if pooled else 0
    discovered, tallies = [model for model, _ in discoveries], [tally for _, tally in discoveries]
    return _Models(discovered, tallies, fitted[:n_pooled], fitted[n_pooled:])


def fit(corpus: Corpus, n_jobs: int | None) -> Learned:
    """Fit the columns that the settings ask for and, given two classes, what tells them apart."""
    profiles, labels, layout, settings, targets = corpus
    groups, n_rates = _groups_that_fit(settings, len(layout.modelled), len(targets))
    measures = [name for name in MEASURES if name in groups]
    discovered, tallies, pooled, by_class = _fit_models(
        corpus,
        n_jobs,
        discovers=n_rates > 0 or (bool(layout.modelled) and layout.method.for_tunes),
        pooled="pooled" in groups,
        by_class=bool(measures),
    )
    makers: list[LearnedColumns] = [Pooled(teams, layout) for teams in pooled]
    makers += (Contrasts(teams, measures, layout) for teams in by_class)
    classifier, has_evidence, findings = None, True, []
    if layout.modelled:
        folds = layout.folds
        classifier, held_out = Classifier.fit(profiles, labels, folds.numbers, discovered, tallies)
        units = Units.of(folds.groups[labels >= 0], labels[labels >= 0])
        has_evidence = is_evidence(held_out, units, settings.seed)
        candidates = Candidates.of(profiles, classifier.vectoriser.vocabulary, discovered, tallies)
        findings = find_differences(candidates, labels, units, layout.modelled, settings.seed)
        if "classifier" in groups:
            makers.append(ClassScores(classifier, layout))
    for position, (model, tally) in enumerate(zip(discovered, tallies, strict=True)):
        if (count := len(range(position, n_rates, len(targets)))) and model.features_:
            makers.append(Rates.choose(model, tally, count, layout))
    if not makers:
        raise SettingError(
            f"no columns can be made from groups={tuple(settings.groups)}, "
            f"max_columns={settings.max_columns} and {len(layout.modelled)} usable classes"
        )
    if not has_evidence and any(maker.is_by_class for maker in makers):
        _make_neutral(makers, corpus)
    return Learned(settings, layout, discovered, classifier, makers, findings)


def _make_neutral(makers: Sequence[LearnedColumns], corpus: Corpus) -> None:
    """Keep a learner from finding a result in the training table where there is none.

    Pieces in different folds score each other, so their class columns share noise. And any column
    lets a learner recognise a work, if its own folds part the movements.
    """
    groups = corpus.layout.folds.groups
    has_works = len(np.unique(groups)) < WORKS_MATTER_BELOW * len(groups)
    sample = corpus.profiles[:: len(groups) // _SAMPLE_PIECES + 1]
    for maker in makers:
        if maker.is_by_class or has_works:
            maker.stand_in = maker.neutral_row(sample)


def _layout(pieces: Sequence[Piece], settings: Settings) -> Layout:
    """Deal the folds, and find the classes that can be cross-fitted."""
    folds = deal_folds(pieces, settings.folds, settings.seed)
    rule = "copies count as one, and so do a work's movements and the tunes of an Opus in one entry"
    if folds.count < 2:
        raise SettingError(f"a trainer needs at least two different pieces; {rule}")
    values, labels = np.unique([piece.label for piece in pieces], return_inverse=True)
    spans = {
        name: len(set(folds.numbers[labels == number]))
        for number, name in enumerate(values.tolist())
        if name
    }
    if lone := [name for name in spans if spans[name] < 2]:
        listed = ", ".join(map(repr, lone[:5])) + (", ..." if len(lone) > 5 else "")
        _warn(f"a class needs two different pieces to get columns, so {listed} gets none; {rule}")
    modelled = [name for name in spans if name not in lone]
    if len(modelled) == 1:
        _warn(f"{modelled[0]!r} has no other class to contrast with, so there are no class columns")
    method = Method.suited_to(pieces, settings.parts)
    return Layout(settings.parts, method, list(spans), modelled if len(modelled) > 1 else [], folds)


def _targets(pieces: Sequence[Piece], labels: NDArray[np.int64], layout: Layout) -> list[str]:
    """Include timing if every model would have some to learn from."""
    timed = np.array([has_timing(piece.melodies) for piece in pieces])
    folds = layout.folds.numbers
    spans = {
        f"class {name!r}": folds[timed & (labels == n)] for n, name in enumerate(layout.modelled)
    }
    for name, members in (spans | {"the training set": folds[timed] % POOLED_TEAMS}).items():
        if len(set(members)) < 2:
            if timed.any():
                _warn(f"{name} has too few pieces with onsets, so there are no timing columns")
            return ["pitch"]
    return ["pitch", "timing"]


def _groups_that_fit(settings: Settings, classes: int, targets: int) -> tuple[list[str], int]:
    """Return the groups that fit whole under the cap, and the number of rate columns."""
    widths = {"classifier": 2 * classes, "pooled": len(MEASURES) * targets}
    widths |= dict.fromkeys(MEASURES, classes * targets)
    room, groups = settings.max_columns, []
    for group in GROUPS:
        if group in settings.groups and 0 < widths.get(group, 0) <= room:
            groups.append(group)
            room -= widths[group]
    return groups, min(room, settings.max_rates) if "rates" in settings.groups else 0


def _warn(message: str) -> None:
    warnings.warn(message, PulseWarning, stacklevel=5)
