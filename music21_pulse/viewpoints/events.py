"""The viewpoints of memory and time that chords and labels both have."""

from fractions import Fraction
from typing import Any

import numpy as np

from music21_pulse.viewpoints import words as w
from music21_pulse.viewpoints.viewpoint import declare

#: A near-certain memory counts for something even if training never showed one.
CERTAINTY = tuple((grade, 0.7) for grade in range(10, 19))

_ACCENTS = (
    "a very weak part of the beat",
    "an offbeat",
    "a weak beat",
    "a strong beat",
    "a downbeat",
)
_FAMILIARITY = (
    *((0, "new"), (4, "faintly familiar"), (7, "fairly familiar")),
    *((10, "familiar"), (14, "very familiar")),
)


class Declarations:
    """Declares the viewpoints of one target. Their names begin with that of its event.

    ``values`` is the kernel's struct for a candidate. Any other viewpoint has one value per event.
    """

    def __init__(self, target: str, event: str, values: np.dtype[np.void]) -> None:
        self.target, self.event, self.of_candidates = target, event, values.names or ()

    def __call__(
        self, name: str, words: w.Words, family: str, lags: tuple[int, ...] = (0,), **details: Any
    ) -> None:
        details["per_event"] = name not in self.of_candidates
        declare(f"{self.event}_{name}", words, family, lags={self.target: lags}, **details)

    def amount(self, name: str, words: w.Words, family: str, top: int, **details: Any) -> None:
        details = {"tests": "thresholds", "bounds": (0, top)} | details
        self(name, words, family, **details)

    def memory(self, name: str, words: w.Words, top: int, **details: Any) -> None:
        self.amount(name, words, "repetition", top, needs={"memory"}, **details)

    def matching(self, verb: str, what: str) -> w.Words:
        """Word the length of a match: "continues an exact repeat of at least 4 chords"."""
        some = f"{verb} {w.article(what)}"
        return w.counted(f"{some} of {{}}", self.event, f"{verb} no {what}", some=some)


def heard(subject: str, new: str) -> w.Words:
    """Word a graded count of hearings."""
    return w.counted(f"{subject} {{}}", "time", new, some=f"{subject} before", graded=True)


def familiar(what: str) -> w.Words:
    return w.graded(f"follows {what} that is {{}}", *_FAMILIARITY)


def declare_shared(declare: Declarations) -> None:
    """Declare what holds for any kind of event."""
    event = declare.event
    declare.memory(
        "times_heard", heard("has been heard", "is new to the piece"), 10, lags=(0, 1, 2)
    )
    declare.memory(
        "recency",
        w.counted("was last heard {} ago", event, ""),
        33,
        bounds=(1, 33),
        tests="either",
        lags=(0, 1),
    )
    declare.memory(
        "others_since",
        w.counted("returns after {}", f"different {event}", f"repeats the {event} before"),
        16,
        tests="either",
        lags=(0, 1),
    )
    declare.memory(
        "recall",
        w.share(f"the {event}", "earlier"),
        18,
        lags=(0, 1, 2),
        elsewhere=0,
        innate=CERTAINTY,
    )
    declare.memory("often", w.share(f"the {event}", "short"), 18, elsewhere=0)
    declare.memory("repeat", declare.matching("continues", "exact repeat"), 16, elsewhere=0)
    declare.memory(
        "shortfall",
        w.counted(
            "continues a repeat {} short of the longest", event, "continues the longest repeat"
        ),
        4,
        lags=(0, 1),
    )
    declare.memory(
        "in_loop",
        w.choice("breaks the current loop", "continues the current loop"),
        1,
        tests="values",
    )
    declare.memory("familiarity", familiar("a passage"), 20)
    declare.memory("longest_repeat", declare.matching("follows", "exact repeat"), 16)
    declare.memory(
        "variety",
        w.counted("follows {} in all", f"different {event}", "opens the piece", graded=True),
        10,
    )
    declare.memory(
        "loop_length",
        w.counted("is in a loop of {}", event, ""),
        16,
        bounds=(1, 16),
        tests="either",
    )
    declare.memory(
        "loop_rounds",
        w.counted(
            "is in a loop that has been repeated {}",
            "time",
            "is in a loop that has not yet been repeated in full",
            some="is in a loop that has been repeated in full",
        ),
        8,
        tests="either",
    )
    declare.amount("position", _position(event), "metre", 10)

    timed = {"needs": {"rhythm"}, "tests": "either"}
    accent = w.ranged(
        lambda value: f"lands on {_ACCENTS[value + 4]}",
        lambda low: f"lands on {_ACCENTS[low + 4]}" + " or a stronger one" * (low < 0),
        lambda high: f"lands on {_ACCENTS[high + 4]}" + " or a weaker one" * (high > -4),
        lambda low, high: f"lands on {w.either(list(_ACCENTS[low + 4 : high + 5]))}",
    )
    declare("accent", accent, "metre", (0, 1), bounds=(-4, 0), **timed)
    wait = w.measured("comes after a wait of {}", lambda v: "about " + w.length(Fraction(2) ** v))
    declare("wait", wait, "rhythm", (0, 1), bounds=(-3, 4), **timed)
    paces = ("much shorter than", "shorter than", "as long as", "longer than", "much longer than")
    pace = w.choice(*(f"comes after a wait {p} the one before" for p in paces), start=-2)
    declare("pace", pace, "rhythm", bounds=(-2, 2), needs={"rhythm"})


def _position(event: str) -> w.Words:
    def words(low: int | None, high: int | None) -> str:
        if high is None:
            return f"comes after the first {w.plural(w.first_count(low or 1), event)}".replace(
                " 1 ", " "
            )
        last = w.first_count(high + 1)
        if not low or low == 1:
            return f"is among the first {last} {event}s"
        first = w.first_count(low) + 1
        return f"is {event} {first if first == last else f'{first} to {last}'} of the piece"

    return words
