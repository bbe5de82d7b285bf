"""Where the pieces of a study lie on its two maps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse.classification.study import Study

#: A map's size, and its margin, in its own units.
_SIZE, _MARGIN = np.array([480, 360]), 14


def maps_of(study: Study) -> dict[str, list[dict[str, Any]]]:
    """Return the points of a map by the pieces' verdicts, and of one by their patterns alone.

    A piece without a label has its ``number`` in ``study.attributions``, from 1, and comes last.
    """
    import pandas as pd

    unlabelled = study.attributions.assign(number=range(1, len(study.attributions) + 1))
    judged = pd.concat([t for t in (study.verdicts.assign(number=0), unlabelled) if len(t)])
    chances = np.vstack(
        [class_chances(study.verdicts, study), class_chances(study.attributions, study)]
    )
    points = study.map.merge(
        judged[["id", "class", "number"]].assign(row=range(len(judged))).drop_duplicates("id")
    ).sort_values("number", kind="stable")
    points["misjudged"] = (points["label"] != points["class"]) & (points["number"] == 0)
    by_patterns = points[["x", "y"]].to_numpy()
    evidence = np.log(np.clip(np.nan_to_num(chances[points["row"]]), 1e-6, 1))
    if len(study.classes) == 2:
        by_verdicts = np.column_stack([evidence[:, 1] - evidence[:, 0], by_patterns[:, 0]])
    else:
        evidence -= evidence.mean(axis=1, keepdims=True)
        evidence -= evidence.mean(axis=0)
        by_verdicts = evidence @ np.linalg.svd(evidence, full_matrices=False).Vh[:2].T
    return {
        name: points.assign(**_fitted(places)).to_dict("records")
        for name, places in {"verdicts": by_verdicts, "patterns": by_patterns}.items()
    }


def class_chances(verdicts: Any, study: Study) -> NDArray[np.float64]:
    """Return the probability of each class, which are a table's last columns."""
    return verdicts.iloc[:, -len(study.classes) :].to_numpy(np.float64)


def _fitted(places: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    extent = np.ptp(places, axis=0)
    shares = np.full_like(places, 0.5)
    np.divide(places - places.min(axis=0), extent, out=shares, where=extent > 0)
    x, y = (_MARGIN + shares * (_SIZE - 2 * _MARGIN)).round(1).T
    return {"x": x, "y": y}
