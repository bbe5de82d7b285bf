"""The page for a study: how well its classes separate, who wrote the rest, and what tells them."""

import os
from itertools import cycle, groupby
from typing import Any, NamedTuple

import numpy as np

from music21_pulse.classification.study import Study
from music21_pulse.engraving.colours import CLASS_COLOURS
from music21_pulse.engraving.drawing import Drawings
from music21_pulse.engraving.engraver import Engraver
from music21_pulse.pages.excerpts import excerpt
from music21_pulse.pages.maps import class_chances, maps_of
from music21_pulse.pages.page import Page, rendered

#: The findings that get excerpts, shared among the classes, and the excerpts of each.
_ILLUSTRATED, _EXCERPTS = 60, 3
#: The unlabelled pieces whose verdicts get reasons, and the reasons for each.
_EXPLAINED, _REASONS = 30, 3
#: A circle, a square, a triangle and a diamond, so that colour is not all that tells classes apart.
_SHAPES = (
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "M-3.6-3.6h7.2v7.2h-7.2z",
    "M0-5l4.8 8.4h-9.6z",
    "M0-5l5 5-5 5-5-5z",
    "M0 5l4.8-8.4h-9.6z",
)


class _Look(NamedTuple):
    colour: str
    shape: str


def study_page(study: Study, title: str | None) -> Page:
    """Do the work of ``report`` for a study."""
    looks = dict(zip(study.classes, map(_Look, cycle(CLASS_COLOURS), cycle(_SHAPES)), strict=False))
    verdicts = study.verdicts
    misjudged = verdicts[verdicts["class"] != verdicts["label"]]
    attributions = _attributions(study)
    drawings = Drawings()
    findings = _findings(study, drawings)
    *others, last = study.classes
    folder = _shared_folder([piece.id for piece in study.pieces])
    return rendered(
        "study.html",
        title or (f"{', '.join(others)} and {last}" if len(others) < 4 else "A study of style"),
        study=study,
        looks=looks,
        short=lambda name: name.removeprefix(folder).lstrip("/\\") if folder else name,
        confusion=study.confusion.to_numpy().tolist(),
        maps=maps_of(study),
        misjudged=misjudged.sort_values("probability", ascending=False).to_dict("records"),
        attributions=attributions,
        findings=findings,
        drawings=drawings,
    )


def _shared_folder(ids: list[str]) -> str:
    """Return the folder that all ids start with, which the page leaves out of them."""
    folder = os.path.dirname(ids[0])
    while not all(name.startswith((f"{folder}/", folder + os.sep)) for name in ids):
        if folder == (folder := os.path.dirname(folder)):
            return ""
    return folder


def _attributions(study: Study) -> list[dict[str, Any]]:
    pieces = {piece.id: piece for piece in study.pieces}
    rows = study.attributions.to_dict("records")
    for number, (row, chances) in enumerate(
        zip(rows, class_chances(study.attributions, study), strict=True)
    ):
        row["chances"] = dict(zip(study.classes, chances, strict=True))
        row["read"] = row["id"] in pieces and isinstance(row["class"], str)
        row["reasons"] = []
        if row["read"] and number < _EXPLAINED:
            reasons = study.trainer.explain(pieces[row["id"]].melodies, _REASONS)
            row["reasons"] = [
                reason | {"bars": bar_ranges(reason["bars"])}
                for reason in reasons.to_dict("records")
            ]
    return rows


def bar_ranges(bars: list[int], most: int = 5) -> str:
    """Write bar numbers briefly.

    >>> bar_ranges([3, 4, 5, 9, 12, 13], most=2)
    'bars 3\N{EN DASH}5, 9 and others'
    """
    runs = [[bar for _, bar in run] for _, run in groupby(enumerate(bars), lambda p: p[1] - p[0])]
    words = [f"{run[0]}\N{EN DASH}{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    listed = ", ".join(words[:most]) + " and others" * (len(runs) > most)
    return f"bar{'s' * (len(bars) > 1)} {listed}" if bars else ""


def _findings(study: Study, drawings: Drawings) -> dict[str, list[dict[str, Any]]]:
    """Return each class's findings, the strongest first and with excerpts."""
    pieces = {piece.id: piece for piece in study.pieces}
    rows = study.findings.to_dict("records")
    ranks = study.findings.groupby("class").cumcount().to_numpy()
    illustrated = np.argsort(ranks, kind="stable")[: max(_ILLUSTRATED, len(study.classes))]
    with Engraver() as engraver:
        for number, row in enumerate(rows):
            row["rates"] = {name: row[f"rate_{name}"] for name in study.classes}
            row["excerpts"] = []
            if number in illustrated:
                for place in study.examples(row["name"], _EXCERPTS).to_dict("records"):
                    row["excerpts"].append(excerpt(pieces[place["id"]], place, engraver, drawings))
    return {name: [row for row in rows if row["class"] == name] for name in study.classes}
