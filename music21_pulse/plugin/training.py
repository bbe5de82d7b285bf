"""Fitting a trainer: the folds, the models of each fold, and the scorers made from them."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse.errors import PulseWarning, SettingError
from music21_pulse.models.pulse import Pulse
from music21_pulse.models.storage import State
from music21_pulse.parallel import spread
from music21_pulse.plugin.classifier import Classifier
from music21_pulse.plugin.contrasts import MEASURES, Contrasts, Pooled
from music21_pulse.plugin.copies import Catalogue, Folds, deal, fingerprint
from music21_pulse.plugin.pieces import Piece
from music21_pulse.plugin.rates import Rates, Tally
from music21_pulse.plugin.separation import separating_features
from music21_pulse.plugin.trained import Layout, Trained, melodies_in
from music21_pulse.viewpoints.symbols import NO_SYMBOL, Target, symbols

#: In the order in which they claim room under ``max_columns``.
GROUPS = ("classifier", "surprisal", "pooled", "entropy", "rates")

#: Longer discovery predicts notes better, but classifies no better.
ROUNDS = 4
TOLERANCE = 1.0


class Settings(NamedTuple):
    """A trainer's keywords, apart from ``n_jobs``."""

    groups: Collection[str]
    max_columns: int
    max_rates: int
    features: str
    parts: str
    folds: int
    seed: int


class Result(NamedTuple):
    """All that a fitted trainer holds."""

    settings: Settings
    layout: Layout
    scorers: list[Trained]
    separating: list[State]


def train(pieces: Sequence[Piece], settings: Settings, n_jobs: int | None) -> Result:
    """Fit on readable pieces."""
    layout = _layout(pieces, settings)
    numbers = {name: number for number, name in enumerate(layout.modelled)}
    labels = np.array([numbers.get(piece.label, -1) for piece in pieces])
    melodies = [piece.melodies for piece in pieces]
    targets = _targets(pieces, labels, layout)
    groups, n_rates = _fitting_groups(settings, len(layout.modelled), len(targets))
    measures = [name for name in MEASURES if name in groups]
    folds, no_fold = range(layout.folds.count), -1

    # A job is a target, the fold to leave out, and a class or None for all.
    def fit(job: tuple[Target, int, int | None]) -> Pulse:
        target, fold, label = job
        rows = (layout.folds.numbers != fold) & (label is None or labels == label)
        model = Pulse(
            settings.features if target == "pitch" else "full",
            target=target,
            rounds=ROUNDS,
            tolerance=TOLERANCE,
            seed=settings.seed,
        )
        return model.fit(melodies_in([melodies[row] for row in np.flatnonzero(rows)]))

    classes = range(len(layout.modelled) if measures else 0)
    pooled_folds = [no_fold, *(folds if "pooled" in groups else ())]
    jobs: list[tuple[Target, int, int | None]] = [
        (t, f, None) for t in targets for f in pooled_folds
    ]
    jobs += [(t, f, label) for t in targets for f in folds for label in classes]
    fitted = spread(fit, jobs, n_jobs=n_jobs, description="Training", prefer="threads")
    models = dict(zip(jobs, fitted, strict=True))
    tallies = [Tally(models[target, no_fold, None], melodies) for target in targets]

    scorers: list[Trained] = []
    if "pooled" in groups:
        scorers += (Pooled([[models[t, f, None]] for f in folds], layout) for t in targets)
    if measures:
        scorers += (
            Contrasts([[models[t, f, label] for label in classes] for f in folds], measures, layout)
            for t in targets
        )
    if "classifier" in groups:
        scorers.append(Classifier.fit(melodies, labels, tallies, layout, settings.seed))
    for position, tally in enumerate(tallies):
        if features := tally.most_varied(len(range(position, n_rates, len(tallies)))):
            scorers.append(Rates.of(tally.model, features, layout))
    if not scorers:
        raise SettingError(
            f"no columns can be made from groups={tuple(settings.groups)}, "
            f"max_columns={settings.max_columns} and {len(layout.modelled)} usable classes"
        )
    separating = [
        record
        for tally in (tallies if layout.modelled else ())
        for record in separating_features(tally, pieces, labels, layout.modelled)
    ]
    return Result(settings, layout, scorers, sorted(separating, key=lambda r: -r["correlation"]))


def _layout(pieces: Sequence[Piece], settings: Settings) -> Layout:
    """Deal the folds, and find the classes that can be cross-fitted."""
    catalogue = Catalogue([fingerprint(piece.melodies) for piece in pieces])
    values, labels = np.unique([piece.label for piece in pieces], return_inverse=True)
    folds = Folds(catalogue, deal(catalogue.families(), labels, settings.folds, settings.seed))
    rule = "copies count as one, and so does an entry that holds many tunes, such as an Opus"
    if folds.count < 2:
        raise SettingError(f"a trainer needs at least two different pieces; {rule}")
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
    return Layout(settings.parts, list(spans), modelled if len(modelled) > 1 else [], folds)


def _targets(pieces: Sequence[Piece], labels: NDArray[np.int64], layout: Layout) -> list[Target]:
    """Include timing if every model would have some to learn from."""
    timed = np.array([(symbols(piece.melodies, "timing") != NO_SYMBOL).any() for piece in pieces])
    groups = {f"class {name!r}": labels == number for number, name in enumerate(layout.modelled)}
    for name, members in (groups or {"the training set": labels < 0}).items():
        if len(set(layout.folds.numbers[members & timed])) < 2:
            if timed.any():
                _warn(f"{name} has under two pieces with onsets, so there are no timing columns")
            return ["pitch"]
    return ["pitch", "timing"]


def _fitting_groups(settings: Settings, classes: int, targets: int) -> tuple[list[str], int]:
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
