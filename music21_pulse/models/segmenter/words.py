"""The values of cues in a musician's words."""

from collections.abc import Callable
from fractions import Fraction

from music21_pulse.viewpoints.words import interval, plural

Words = Callable[[int], str]

_NOTES = {
    -3: "the third note before",
    -2: "the second note before",
    -1: "the note before",
    0: "the note",
    1: "the next note",
    2: "the second note after",
    3: "the third note after",
}
_BEATS = ("a downbeat", "a strong beat", "a weak beat", "an offbeat", "a weaker offbeat")


def note(offset: int) -> str:
    """Name a note by its place beside the one that may end a phrase."""
    return _NOTES[offset]


def fixed(*sentences: str) -> Words:
    """Word the values from 0 up."""
    return lambda value: sentences[min(max(value, 0), len(sentences) - 1)]


def counted(template: str, noun: str, parts: int = 1) -> Words:
    """Word a number of things, or of equal parts of them: "lasts 3/2 bars"."""

    def words(value: int) -> str:
        amount = Fraction(max(value, 0), parts)
        return template.format(f"{amount} {noun}" if 0 < amount < 1 else plural(amount, noun))

    return words


def signed(template: str, noun: str, less: str, more: str, parts: int = 1) -> Words:
    """Word a difference: "is 2 notes longer than the one before"."""
    size = counted("{}", noun, parts)

    def words(value: int) -> str:
        side = less if value < 0 else more
        return template.format(
            f"{size(abs(value))} {side}" if value else f"neither {less} nor {more}"
        )

    return words


def ratio(template: str, steps: int) -> Words:
    """Word a ratio that is kept in so many steps to a doubling."""
    return lambda value: template.format(
        f"about {2 ** (value / steps):.3g} times" if value else "about"
    )


def share(template: str, parts: int) -> Words:
    return lambda value: template.format(f"{max(value, 0) / parts:.0%}")


def chance(template: str) -> Words:
    """Word a probability that is kept as log odds."""
    return lambda value: template.format(f"{100 / (1 + 2.718**-value):.3g}%")


def moves(subject: str) -> Words:
    def words(value: int) -> str:
        if not value:
            return f"{subject} repeats a pitch"
        return f"{subject} {'rises' if value > 0 else 'falls'} {interval(value)}"

    return words


def leaps(subject: str) -> Words:
    return lambda value: f"{subject} moves by {interval(max(value, 0))}"


def falls_on(subject: str) -> Words:
    return lambda value: f"{subject} is on {_BEATS[min(abs(value), len(_BEATS) - 1)]}"


def above_final(subject: str) -> Words:
    def words(value: int) -> str:
        if not value:
            return f"{subject} is the tune's final, in some octave"
        return f"{subject} is {interval(value)} above the tune's final, in some octave"

    return words


def rests(subject: str) -> Words:
    lasting = counted(f"{subject} has a rest of {{}} after it", "usual note", 2)
    return lambda value: lasting(value) if value > 0 else f"{subject} has no rest after it"
