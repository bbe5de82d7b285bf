"""Names and descriptions of features."""

from __future__ import annotations

from collections.abc import Mapping

from music21_pulse.learning.features import Condition, Feature
from music21_pulse.viewpoints.viewpoint import LIMIT, Viewpoint


def name(feature: Feature) -> str:
    """Return a unique label of letters, digits and underscores.

    >>> name((Condition("interval", 0, -2, -2), Condition("leap", 1, 5, LIMIT)))
    'interval_is_m2__leap_1back_from_5'
    """
    return "__".join(map(_label, feature))


def _label(condition: Condition) -> str:
    viewpoint, lag, low, high = condition
    tests = f"_from_{low}" * (low > -LIMIT) + f"_to_{high}" * (high < LIMIT)
    tests = f"_is_{low}" if low == high else tests
    return viewpoint + f"_{lag}back" * (lag > 0) + tests.replace("-", "m")


def describe(feature: Feature, viewpoints: Mapping[str, Viewpoint]) -> str:
    """Say what a note does if the feature is true of it."""
    before: list[str] = []
    does: list[str] = []
    when: list[str] = []
    for condition in sorted(feature, key=lambda condition: -condition.lag):
        viewpoint = viewpoints[condition.viewpoint]
        if condition.lag:
            after = "after" if condition.lag == 1 else f"{condition.lag} notes after"
            before.append(f"{after} {_noun(viewpoint, condition)}")
        else:
            (does if viewpoint.tests_candidate else when).append(_phrase(viewpoint, condition))
    opening = " and ".join(before) + ", " if before else ""
    ending = ", when it " + " and ".join(when) if when else ""
    return opening + " and ".join(does) + ending


def _phrase(viewpoint: Viewpoint, condition: Condition) -> str:
    if condition.high == 0 and viewpoint.none:
        return viewpoint.none
    if condition.low == condition.high:
        return viewpoint.words(condition.low)
    less, more = viewpoint.sides or ("or less", "or more")
    bounds = ((condition.low, more), (condition.high, less))
    return " and ".join(f"{viewpoint.words(v)} ({side})" for v, side in bounds if abs(v) < LIMIT)


def _noun(viewpoint: Viewpoint, condition: Condition) -> str:
    if viewpoint.noun and condition.low == condition.high:
        return viewpoint.noun(condition.low)
    return f"a note that {_phrase(viewpoint, condition)}"
