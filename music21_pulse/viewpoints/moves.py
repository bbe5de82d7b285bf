"""A set of melodic moves in words: "moves by step or repeats"."""

from collections.abc import Callable, Collection
from itertools import groupby

from music21_pulse.viewpoints import words as w

#: Moves are given in semitones, up to this size, which stands for all larger ones too.
WIDEST = 37
ALL_MOVES = range(-WIDEST, WIDEST + 1)

_SIZES = {
    (1, WIDEST): "",
    (1, 2): "a step",
    (3, WIDEST): "a leap",
    (3, 4): "a third",
    (6, 7): "a fifth or tritone",
    (8, 9): "a sixth",
    (10, 11): "a seventh",
    (13, WIDEST): "over an octave",
}


def scale_steps(semitones: int) -> int:
    """Return the usual number of scale steps in an interval, with 8 for over an octave."""
    return min((7 * abs(semitones) + 6) // 12, 8) * (1 if semitones > 0 else -1)


def words(of_move: Callable[[int], int]) -> w.Words:
    """Return the words of a viewpoint that depends on the move alone."""
    return lambda low, high: verb(matching(of_move, low, high))


def matching(of_move: Callable[[int], int], low: int | None, high: int | None) -> set[int]:
    """Return the moves whose value is in a range."""
    return {
        move
        for move in ALL_MOVES
        if (low is None or low <= of_move(move)) and (high is None or of_move(move) <= high)
    }


def verb(moves: Collection[int]) -> str:
    """Say what a note does.

    >>> verb(range(-2, 3)), verb(range(-3, WIDEST + 1)), verb([5])
    ('moves by step or repeats', 'rises, falls up to a minor third or repeats', 'rises a fourth')
    """
    phrases = []
    for direction, size in _parts(moves):
        if size in ("a step", "a leap"):
            size = "by" + size[1:]
        elif size and not direction:
            size = f"by {size}"
        phrases.append(f"{('moves', 'rises', 'falls')[direction]} {size}".strip())
    return w.either(phrases + ["repeats"] * (0 in moves) or ["leaps over three octaves"])


def noun(moves: Collection[int]) -> str:
    """Name what a note did.

    >>> noun([5]), noun(range(-WIDEST, -4)), noun([-2, -1, 1, 2])
    ('a rising fourth', 'a fall of a fourth or more', 'a step')
    """
    phrases = []
    for direction, size in _parts(moves):
        kind = ("a move", "a rise", "a fall")[direction]
        if size.startswith(("a ", "an ")) and not size.endswith("or more") and " to " not in size:
            adjective = ("", "rising ", "falling ")[direction]
            phrases.append(w.article(adjective + size.partition(" ")[2]))
        else:
            phrases.append(f"{kind} of {size}" if size else kind)
    return w.either(phrases + ["a repeated note"] * (0 in moves) or ["a leap over three octaves"])


def _parts(moves: Collection[int]) -> list[tuple[int, str]]:
    """Return (direction, size) for each run of moves. Direction 0 is either way."""
    up, down = (_runs([sign * move for move in moves if sign * move > 0]) for sign in (1, -1))
    parts = [(0, run) for run in up if run in down]
    parts += [(1, run) for run in up if run not in down]
    parts += [(-1, run) for run in down if run not in up]
    parts.sort(key=lambda part: part[1] != (1, WIDEST))
    return [(direction, _size(*run)) for direction, run in parts]


def _runs(sizes: list[int]) -> list[tuple[int, int]]:
    groups = groupby(enumerate(sorted(sizes)), lambda pair: pair[1] - pair[0])
    return [(run[0], run[-1]) for run in ([size for _, size in group] for _, group in groups)]


def _size(least: int, most: int) -> str:
    if (least, most) in _SIZES:
        return _SIZES[least, most]
    if least == most:
        return w.interval(least)
    if most == WIDEST:
        return f"{w.interval(least)} or more"
    if least == 1:
        return f"up to {w.interval(most)}"
    return f"{w.interval(least)} {'or' if most == least + 1 else 'to'} {w.interval(most)}"
