"""What a trainer has learned, as plain data, and the migration of format 1."""

from typing import Any

import numpy as np

from music21_pulse.classification.classifier import Classifier
from music21_pulse.classification.columns.base import Layout, LearnedColumns
from music21_pulse.classification.columns.rates import Rates
from music21_pulse.classification.columns.scores import ClassScores
from music21_pulse.classification.columns.surprisal import Contrasts, Pooled, Teams
from music21_pulse.classification.fitting import Learned, Settings
from music21_pulse.classification.folds import Folds
from music21_pulse.classification.profiles import Method
from music21_pulse.models.pulse import Pulse
from music21_pulse.models.storage import State, pack, unpack


def state_of(learned: Learned) -> State:
    """Return plain data for saving."""
    settings, layout, discovered, classifier, makers, findings = learned
    return {
        "settings": settings._asdict(),
        "method": layout.method._asdict(),
        "classes": layout.classes,
        "modelled": layout.modelled,
        "folds": layout.folds.state(),
        "discovered": list(map(pack, discovered)),
        "classifier": classifier.state() if classifier else None,
        "columns": [_maker_state(maker, discovered) for maker in makers],
        "stand_ins": [maker.stand_in for maker in makers],
        "findings": findings,
    }


def _packed(teams: Teams) -> list[list[State]]:
    return [list(map(pack, team)) for team in teams]


def _maker_state(maker: LearnedColumns, discovered: list[Pulse]) -> State:
    if isinstance(maker, Pooled):
        return {"group": "pooled", "teams": _packed(maker.teams)}
    if isinstance(maker, Contrasts):
        return {"group": "contrasts", "teams": _packed(maker.teams), "measures": maker.measures}
    if isinstance(maker, Rates):
        return {"group": "rates", "model": discovered.index(maker.model), "columns": maker.columns}
    return {"group": "classifier"}


def learned_from(state: State, settings: Settings) -> Learned:
    """Rebuild what ``state_of`` described, given its checked settings."""
    folds, method = Folds.from_state(state["folds"]), Method.from_state(state["method"])
    classes, modelled = state["classes"], state["modelled"]
    layout = Layout(settings.parts, method, classes, modelled, folds)
    discovered = list(map(unpack, state["discovered"]))
    classifier = state["classifier"] and Classifier.from_state(state["classifier"], discovered)
    if classifier and classifier.weights.shape[::2] != (folds.count + 1, len(modelled)):
        raise ValueError("the classifier's weights do not match the folds and classes")

    def maker(saved: State) -> LearnedColumns:
        if saved["group"] == "classifier":
            return ClassScores(classifier, layout)
        if saved["group"] == "rates":
            return Rates(discovered[saved["model"]], saved["columns"], layout)
        teams = [list(map(unpack, team)) for team in saved["teams"]]
        if saved["group"] == "pooled":
            return Pooled(teams, layout)
        return Contrasts(teams, saved["measures"], layout)

    makers = list(map(maker, state["columns"]))
    for each, row in zip(makers, state["stand_ins"], strict=True):
        width = sum(len(block.columns) for block in each.blocks)
        each.stand_in = None if row is None else np.array(row, dtype=np.float64).reshape(width)
    return Learned(settings, layout, discovered, classifier, makers, state["findings"])


def from_format_1(state: State) -> State:
    """Migrate a trainer that took pieces whole, and saved its models with each maker."""
    discovered: list[State] = []
    families: list[Any] = []
    classifier, columns = None, []
    for kind, saved in ((scorer["kind"], scorer["state"]) for scorer in state["scorers"]):
        if kind == "classifier":
            discovered, vocabulary = list(saved["models"]), dict(saved["vocabulary"])
            families = [
                ("line", names.split(), run, 0) for names, run in vocabulary.pop("families")
            ]
            vocabulary["families"] = len(families)
            vocabulary["scales"] = [len(families) ** -0.5] * len(vocabulary["codes"])
            parts = {
                "vocabulary": vocabulary,
                "rarities": saved["scales"],
                "outline": saved["outline"],
            }
            centre = [0] * (len(saved["weights"][0][0]) - 1)
            classifier = {"vectoriser": parts, "weights": saved["weights"], "centre": centre}
            classifier |= {"sharpness": None, "typicality": None}
            columns.append({"group": kind})
        elif kind == "rates":
            if saved["model"] not in discovered:
                discovered.append(saved["model"])
            model = discovered.index(saved["model"])
            columns.append({"group": kind, "model": model, "columns": saved["columns"]})
        else:
            columns.append({"group": kind, "teams": saved["models"], "measures": saved["measures"]})
    return {
        **{name: state[name] for name in ("settings", "classes", "modelled", "folds")},
        "method": {"families": families, "passage_notes": None},
        "discovered": discovered,
        "classifier": classifier,
        "columns": columns,
        "stand_ins": [None] * len(columns),
        "findings": [record | {"per": "notes"} for record in state["separating"]],
    }
