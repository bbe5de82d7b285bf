"""Viewpoint values in a musician's words.

``Words`` finish the sentence "the note ..." for the values from ``low`` to ``high``. A side that
is None is open. Most functions here make the words for one kind of quantity.
"""

from collections.abc import Callable
from fractions import Fraction

from music21_pulse.targets.waits import TIMING_FRACTIONS

Words = Callable[[int | None, int | None], str]
Name = Callable[[int], str]

_INTERVALS = (
    *("unison", "semitone", "tone", "minor third", "major third", "fourth", "tritone", "fifth"),
    *("minor sixth", "major sixth", "minor seventh", "major seventh", "octave"),
    *("minor ninth", "major ninth", "minor tenth", "major tenth", "eleventh"),
    *("octave and a tritone", "twelfth", "minor thirteenth", "major thirteenth"),
)
_DEGREES = (
    *("tonic", "flat second", "second", "minor third", "major third", "fourth", "sharp fourth"),
    *("fifth", "minor sixth", "major sixth", "flat seventh", "leading note"),
)
#: By degree, with 12 more in a minor key.
_IN_MODE = {4: "third", 9: "sixth", 15: "third", 20: "sixth", 22: "natural seventh"} | {
    3: "flat third",
    8: "flat sixth",
    16: "raised third",
    21: "raised sixth",
}
_NOTE_VALUES = {
    Fraction(8): "breve",
    Fraction(4): "whole note",
    Fraction(2): "half note",
    Fraction(1): "quarter note",
    Fraction(1, 2): "eighth note",
    Fraction(1, 4): "sixteenth note",
    Fraction(1, 8): "32nd note",
    Fraction(1, 16): "64th note",
}
_MODIFIERS = {
    "": Fraction(1),
    "dotted ": Fraction(3, 2),
    "triplet ": Fraction(2, 3),
    "double-dotted ": Fraction(7, 4),
    "quintuplet ": Fraction(4, 5),
}

# Names of things.


def article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeio8' else 'a'} {noun}"


def plural(count: object, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def either(phrases: list[str]) -> str:
    """Join alternatives: "a, b or c"."""
    return " or ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def interval(semitones: int) -> str:
    """Name an interval's size, with its article."""
    size = abs(semitones)
    if size == 24:
        return "two octaves"
    return article(_INTERVALS[size]) if size < len(_INTERVALS) else f"{size} semitones"


def degree(value: int) -> str:
    return f"the {_DEGREES[value % 12]}"


def key_degree(value: int) -> str:
    name = _IN_MODE.get(value, _DEGREES[value % 12])
    return f"the {name} of a {'minor' if value >= 12 else 'major'} key"


def length(quarters: Fraction) -> str:
    """Name a length of time: "a dotted quarter note"."""
    for prefix, ratio in _MODIFIERS.items():
        if quarters / ratio in _NOTE_VALUES:
            return article(prefix + _NOTE_VALUES[quarters / ratio])
    whole, part = divmod(quarters, 1)
    amount = " ".join(str(number) for number in (whole, part) if number) or "0"
    return f"{amount} quarter notes" if whole else f"{amount} of a quarter note"


def wait(symbol: int) -> str:
    return length(TIMING_FRACTIONS[min(max(symbol, 0), len(TIMING_FRACTIONS) - 1)])


def twelfths(value: int) -> str:
    return length(Fraction(abs(value), 12))


def first_count(grade: int) -> int:
    """Return the count at which a grade starts: 0, 1, 2, 3, 4, 6, 8, 12 ..."""
    return grade if grade < 4 else (2 + grade % 2) << (grade // 2 - 1)


# Words for a quantity.


def each(name: Name) -> Words:
    """For a viewpoint whose values are tested one at a time."""
    return lambda low, high: either([name(value) for value in _listed(low, high)])


def _listed(low: int | None, high: int | None) -> list[int]:
    ends = [end for end in (low, high) if end is not None] or [0]
    return list(range(ends[0], ends[-1] + 1))


def choice(*phrases: str, start: int = 0) -> Words:
    """Give each value from ``start`` its own phrase."""
    return each(lambda value: phrases[min(max(value - start, 0), len(phrases) - 1)])


def ranged(exactly: Name, at_least: Name, at_most: Name, between: Callable[..., str]) -> Words:
    """Choose a phrase by the form of the range."""

    def words(low: int | None, high: int | None) -> str:
        if low is None:
            return at_least(0) if high is None else at_most(high)
        if high is None:
            return at_least(low)
        return exactly(low) if low == high else between(low, high)

    return words


def in_template(template: str, low: int | None, high: int | None) -> str:
    """Put plain numbers into a template."""
    return measured(template, str)(low, high)


def measured(template: str, name: Name, none: str | None = None) -> Words:
    """Put an amount into a template: "at least a tone". ``none`` is the phrase for zero."""
    amount = ranged(
        name,
        lambda low: f"at least {name(low)}",
        lambda high: f"at most {name(high)}",
        lambda low, high: f"between {name(low)} and {name(high)}",
    )
    return lambda low, high: none if none and high == 0 else template.format(amount(low, high))


def counted(template: str, noun: str, none: str, *, some: str = "", graded: bool = False) -> Words:
    """Put a count into a template: "2 to 5 times". ``none`` and ``some`` are the phrases for zero
    and for any other count. ``graded`` values stand for the counts from their ``first_count``."""
    first: Callable[[int], int] = first_count if graded else int

    def words(low: int | None, high: int | None) -> str:
        least = first(max(low or 0, 0))
        most = None if high is None else first(max(high, 0) + 1) - 1
        if most == 0 or (least == 1 and most is None and some):
            return none if most == 0 else some
        if most is None:
            amount = f"at least {plural(least, noun)}"
        elif least == 0:
            amount = f"at most {plural(most, noun)}"
        else:
            amount = plural(most, noun) if least == most else f"{least} to {most} {noun}s"
        return template.format(amount).replace(" 1 time", " once").replace(" 2 times", " twice")

    return words


def height(reference: str, verb: str = "is") -> Words:
    """Place a note against another, by semitones: "is a fifth above the first note"."""

    def place(value: int) -> str:
        return f"{interval(value)} {'above' if value > 0 else 'below'}" if value else "level with"

    def beyond(value: int, side: str, other: str) -> str:
        """``value`` counts towards ``side``, which is open."""
        if value in (0, 1):
            return side if value else f"not {other}"
        if value > 0:
            return f"at least {interval(value)} {side}"
        return f"not more than {interval(value)} {other}"

    def between(low: int, high: int) -> str:
        if low == -high:
            return f"within {interval(high)} of"
        if low > 0 or high < 0:
            near, far = sorted((low, high), key=abs)
            return f"{interval(near)} to {place(far)}"
        if low == 0 or high == 0:
            return f"level with or up to {place(low + high)}"
        return f"between {place(low)} and {place(high)}"

    where = ranged(
        place,
        lambda low: beyond(low, "above", "below"),
        lambda high: beyond(-high, "below", "above"),
        between,
    )
    return lambda low, high: f"{verb} {where(low, high)} {reference}"


def mirrored(words: Words) -> Words:
    """For a viewpoint that counts the other way."""
    return lambda low, high: words(None if high is None else -high, None if low is None else -low)


def share(what: str, when: str) -> Words:
    """Say how often memory found an outcome: "matches the pitch in over 41% of similar ...".

    A grade starts where the odds are ``2 ** (grade - 8.5)``.
    """

    def percent(grade: int) -> str:
        odds = 2.0 ** (grade - 8.5)
        value = 100 * odds / (1 + odds)
        return f"{value:.{0 if 1 <= value <= 99 else 1}f}%"

    how_often = ranged(
        lambda grade: f"about {percent(grade)}",
        lambda low: f"over {percent(low)}",
        lambda high: f"under {percent(high + 1)}",
        lambda low, high: f"{percent(low)} to {percent(high + 1)}",
    )

    def words(low: int | None, high: int | None) -> str:
        if high == 0:
            return f"matches {what} in no similar {when} passage"
        return f"matches {what} in {how_often(low, high)} of similar {when} passages"

    return words


def percentage(template: str, parts: int) -> Words:
    """Put a share into a template. A value counts so many ``parts`` of the whole, rounded down."""

    def percent(value: int) -> str:
        return f"{min(100 * value // parts, 100)}%"

    def between(low: int, high: int) -> str:
        return f"{percent(low)} to {percent(high + 1)}"

    amount = ranged(
        lambda value: between(value, value) if value else f"under {percent(1)}",
        lambda low: f"at least {percent(low)}",
        lambda high: f"under {percent(high + 1)}",
        between,
    )
    return lambda low, high: template.format(amount(low, high))


def step_against(other: str) -> Words:
    """Compare a move with another, in scale steps: "moves as the line did two bars ago"."""

    def name(value: int) -> str:
        if value == 0:
            return f"moves as {other}"
        size = "a step" if abs(value) == 1 else f"{abs(value)} steps"
        return f"lands {size} {'higher' if value > 0 else 'lower'} than by moving as {other}"

    return each(name)


def graded(template: str, *levels: tuple[int, str]) -> Words:
    """Name bands of a scale that has no unit. Each level is (its first value, an adjective)."""

    def band(value: int) -> str:
        return [name for first, name in levels if first <= max(value, levels[0][0])][-1]

    def between(low: int, high: int) -> str:
        return band(low) if band(low) == band(high) else f"{band(low)} to {band(high)}"

    lowest, highest = levels[0][1], levels[-1][1]
    level = ranged(
        band,
        lambda low: band(low) if band(low) == highest else f"at least {band(low)}",
        lambda high: band(high) if band(high) == lowest else f"at most {band(high)}",
        between,
    )
    return lambda low, high: template.format(level(low, high))
