"""The ``parts`` setting: which parts of a score a name, a number or ``"melody"`` stands for."""

import re
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from music21_pulse.errors import ReadError, SettingError
from music21_pulse.reading.notation import Part

#: ``"melody"``, ``"top"``, ``"all"``, a part's name, its number from 1 at the top, or a list.
type Parts = str | int | Sequence[str | int]


def check_parts(parts: Any) -> str | int | tuple[str | int, ...]:
    """Return a ``parts`` setting in a form that can be hashed and saved, or raise ``SettingError``.

    Digits in a string are a number, so the words of a command line can be passed as they are.

    >>> check_parts(["Viola", "4"]), check_parts(["all"])
    (('Viola', 4), 'all')
    """
    listed = list(parts) if isinstance(parts, list | tuple | range | np.ndarray) else [parts]
    choices = tuple(dict.fromkeys(map(_choice, listed)))
    if not choices or None in choices:
        raise SettingError(
            f"parts is {parts!r}; it must be 'melody', 'top', 'all', a part's name, "
            "its number from 1 at the top, or a list of names and numbers"
        )
    valid = tuple(choice for choice in choices if choice is not None)
    return valid[0] if len(valid) == 1 else valid


def _choice(given: Any) -> str | int | None:
    if isinstance(given, str):
        if not given.strip().isdecimal():
            return str(given).strip() or None
        given = int(given)
    is_number = isinstance(given, Integral) and not isinstance(given, bool)
    return int(given) if is_number and int(given) >= 1 else None


def numbers_of(choice: str | int, parts: list[Part]) -> list[int]:
    """Return the numbers of the parts with notes that ``"all"``, a name or a number picks."""
    numbers = range(1, len(parts) + 1)
    if choice == "all":
        return [number for number in numbers if parts[number - 1].notes]
    if isinstance(choice, int):
        found = [choice] if choice in numbers else []
    else:
        names = [_words(part.name) for part in parts]
        wanted = _words(choice)
        found = [number for number in numbers if names[number - 1] == wanted] or [
            number for number in numbers if wanted in names[number - 1]
        ]
    if not found:
        raise ReadError(f"it has no part {choice!r}; its parts are {_listing(parts)}")
    if sounding := [number for number in found if parts[number - 1].notes]:
        return sounding
    raise ReadError(f"part {choice!r} has no pitched notes; its parts are {_listing(parts)}")


def _words(name: str) -> str:
    """Put a name in a form in which one is found in another only as whole words."""
    words = re.findall(r"[^\W_]+", name.casefold())
    return f" {' '.join(words) or name} "


def _listing(parts: list[Part]) -> str:
    return ", ".join(f"{n} {part.name or '(no name)'}" for n, part in enumerate(parts, 1))
