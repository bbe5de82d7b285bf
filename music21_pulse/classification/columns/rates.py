"""The columns of how often discovered features hold."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from music21_pulse.classification.columns.base import Layout, LearnedColumns
from music21_pulse.classification.discovered import Tally
from music21_pulse.classification.makers import Block
from music21_pulse.classification.profiles import Profile
from music21_pulse.classification.significance import standardised
from music21_pulse.classification.traits import feature_traits
from music21_pulse.models.pulse import Pulse
from music21_pulse.models.storage import State
from music21_pulse.tables.text import distinct, plain_label

#: Of two features whose rates correlate more than this, one is enough.
MAX_CORRELATION = 0.9


def most_varied(tally: Tally, is_preferred: NDArray[np.bool_], count: int) -> list[int]:
    """Choose, without labels, different features that vary most among pieces beyond chance."""
    scored = tally.notes[:, 0] > 0
    counts, notes = tally.mean[scored], tally.notes[scored]
    share = counts.sum(axis=0) / notes.sum()
    by_chance = np.maximum(notes * share * (1 - share), 1e-9)
    dispersion = ((counts - notes * share) ** 2 / by_chance).mean(axis=0)
    is_common = (counts > 0).mean(axis=0) > 0.1
    columns = standardised(counts / notes).T
    chosen: list[int] = []
    for column in np.lexsort((-dispersion, ~is_preferred, ~is_common)).tolist():
        if len(chosen) == count:
            break
        if not (np.abs(columns[chosen] @ columns[column]) > MAX_CORRELATION).any():
            chosen.append(column)
    return chosen


class Rates(LearnedColumns):
    """The share of a piece's notes of which each chosen feature is true.

    Each of ``columns`` has the ``feature``'s position in the model, a ``label`` and a
    ``description``.
    """

    def __init__(self, model: Pulse, columns: list[State], layout: Layout) -> None:
        self.model, self.columns = model, columns
        self._positions = np.arange(len(model.features_))[[c["feature"] for c in columns]]
        meanings = {column["label"]: column["description"] for column in columns}
        meaning = f"the share of notes that have each discovered {model.target} feature"
        super().__init__([Block(f"{model.target.title()} Rates", meaning, meanings)], layout)

    @classmethod
    def choose(cls, model: Pulse, tally: Tally, count: int, layout: Layout) -> Self:
        """Make columns of the most varied features. Local ones go first, as they do not drift."""
        traits = feature_traits(model)
        is_local = np.array([trait.is_local for trait in traits])
        chosen = [traits[position] for position in most_varied(tally, is_local, count)]
        labels = distinct(plain_label(f"{model.target.title()} {trait.name}") for trait in chosen)
        columns = [
            {
                "feature": t.position,
                "label": label,
                "description": f"share of notes: {t.description}",
            }
            for t, label in zip(chosen, labels, strict=True)
        ]
        return cls(model, columns, layout)

    def measure(self, profiles: Sequence[Profile], folds: NDArray[np.int64]) -> NDArray[np.float64]:
        return Tally.of(self.model, profiles).rates[:, self._positions]
