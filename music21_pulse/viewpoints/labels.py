"""What a model can observe of a label. cython_src/sequences/label_listener.pxi has the values."""

from music21_pulse._kernels.shortlists import LABEL_VALUES
from music21_pulse.viewpoints import words as w
from music21_pulse.viewpoints.events import Declarations, declare_shared

declare = Declarations("symbol", "label", LABEL_VALUES)

# A fitted target puts its own labels in place of these numbers.
declare("name", w.each(lambda number: f"is label {number}"), "succession", (0, 1, 2, 3, 4))
declare(
    "kind",
    w.choice(
        "is known from training",
        "has never been heard",
        "was not in training but has been heard since",
    ),
    "succession",
    (0, 1),
)
declare_shared(declare)
