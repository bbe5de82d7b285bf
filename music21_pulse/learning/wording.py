"""Names and descriptions of features."""

from collections.abc import Mapping, Sequence

from music21_pulse.learning.features import Condition, Feature
from music21_pulse.viewpoints import moves
from music21_pulse.viewpoints.viewpoint import CAUSES, LIMIT, Viewpoint

_NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six"}
_OPENINGS = ("comes after a wait ", "came after a wait ", "lands ", "landed ", "follows ", "is ")
_IRREGULAR = {
    "is": "was",
    "has": "had",
    "comes": "came",
    "makes": "made",
    "does": "did",
    "keeps": "kept",
    "falls": "fell",
    "rises": "rose",
    "breaks": "broke",
    "lies": "lay",
    "leaps": "leapt",
}
_REGULAR = (
    "lands",
    "follows",
    "matches",
    "continues",
    "doubles",
    "moves",
    "reaches",
    "returns",
    "differs",
    "repeats",
)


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


def cause(feature: Feature, viewpoints: Mapping[str, Viewpoint]) -> str:
    """Return a feature's kind of cause: by what it asks of the candidate or, if that is only to
    make some move, by the context in which it asks it."""
    families = [viewpoints[condition.viewpoint].family for condition in feature]
    asked = [
        family
        for family, condition in zip(families, feature, strict=True)
        if not condition.lag and viewpoints[condition.viewpoint].tests_candidate
    ]
    return min(families if set(asked) <= {"proximity"} else asked, key=CAUSES.index)


def describe(feature: Feature, viewpoints: Mapping[str, Viewpoint], event: str = "note") -> str:
    """Say what a note, or another kind of event, does if the feature is true of it."""
    by_lag: dict[int, list[tuple[Viewpoint, Condition]]] = {0: []}
    for condition in feature:
        by_lag.setdefault(condition.lag, []).append((viewpoints[condition.viewpoint], condition))
    now = _needed(by_lag.pop(0))
    does = _phrases([test for test in now if test[0].tests_candidate]) or [f"is any {event}"]
    when = _phrases([test for test in now if not test[0].tests_candidate])
    earlier = {lag: _noun(_needed(tests), event) for lag, tests in by_lag.items()}
    opening = _before(earlier, event) + ", " if earlier else ""
    return opening + _joined(does) + (", when it " + _joined(when) if when else "")


def _before(earlier: Mapping[int, str], event: str) -> str:
    """Place the earlier events, which are given by lag."""
    lags = sorted(earlier, reverse=True)
    if lags[0] == len(lags):  # They lead straight up to this one.
        return "after " + " and then ".join(earlier[lag] for lag in lags)
    return " and ".join(
        f"{'just' if lag == 1 else f'{_NUMBERS.get(lag, lag)} {event}s'} after {earlier[lag]}"
        for lag in lags
    )


Tests = Sequence[tuple[Viewpoint, Condition]]


def _needed(tests: Tests) -> Tests:
    """Leave out the conditions that follow from others."""
    given = {viewpoint.name: condition for viewpoint, condition in tests}

    def follows(viewpoint: Viewpoint, condition: Condition) -> bool:
        floors = [given[name].low for name in viewpoint.never_below if name in given]
        exact = [
            given[name].low == given[name].high for name in viewpoint.settled_by if name in given
        ]
        return any(exact) or (
            condition.high == LIMIT and any(condition.low <= low for low in floors)
        )

    return [test for test in tests if not follows(*test)]


def _range(viewpoint: Viewpoint, condition: Condition) -> tuple[int | None, int | None]:
    """Return a condition's bounds, with None for one that rules out no value."""
    least, most = viewpoint.bounds
    low, high = max(condition.low, least), min(condition.high, most)
    if low >= most and viewpoint.by_threshold:
        return low, None  # The greatest value stands for all beyond it.
    if low >= high:
        return high, high
    return None if low == least else low, None if high == most else high


def _moves(tests: Tests) -> set[int] | None:
    """Return the moves that meet every condition on the move, if there is any."""
    sets = [moves.matching(v.of_move, c.low, c.high) for v, c in tests if v.of_move]
    return set.intersection(*sets) if sets else None


def _phrases(tests: Tests) -> list[str]:
    allowed = _moves(tests)
    ranges = [(v, _range(v, condition)) for v, condition in tests if not v.of_move]
    others = [v.words(*span) if span != (None, None) else _defined(v) for v, span in ranges]
    return list(dict.fromkeys(others if allowed is None else [moves.verb(allowed), *others]))


def _defined(viewpoint: Viewpoint) -> str:
    """Word a condition that any value meets, which asks only that there be one."""
    if "texture" in viewpoint.needs:
        return "sounds among other parts"
    return "has a known rhythm" if "rhythm" in viewpoint.needs else "is not the first"


def _noun(tests: Tests, event: str) -> str:
    """Name an earlier event."""
    allowed = _moves(tests)
    rest = [test for test in tests if not test[0].of_move]
    named = [(v, c) for v, c in rest if v.noun and c.low == c.high][:1]
    names = [] if allowed is None else [moves.noun(allowed)]
    names += [viewpoint.noun(condition.low) for viewpoint, condition in named if viewpoint.noun]
    head = " to ".join(names) or f"a {event}"
    phrases = _phrases([test for test in rest if test not in named])
    return f"{head} that {_joined([_past(phrase) for phrase in phrases])}" if phrases else head


def _past(phrase: str) -> str:
    verb, space, rest = phrase.partition(" ")
    regular = verb.removesuffix("s").removesuffix("e") + "ed"
    return _IRREGULAR.get(verb, regular if verb in _REGULAR else verb) + space + rest


def _joined(phrases: list[str]) -> str:
    """List phrases, saying only once the words with which several of them begin."""
    endings: dict[str, list[str]] = {}
    for phrase in phrases:
        opening = next((words for words in _OPENINGS if phrase.startswith(words)), phrase)
        endings.setdefault(opening, []).append(phrase.removeprefix(opening))
    parts = [opening + " and ".join(own) for opening, own in endings.items()]
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
