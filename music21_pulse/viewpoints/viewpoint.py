"""What a viewpoint is, and the register that finds one by name."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels.encoding import Slot
from music21_pulse.errors import SettingError
from music21_pulse.viewpoints.words import Words

#: Values run from -LIMIT to LIMIT. UNDEFINED matches no condition.
LIMIT = 127
UNDEFINED = -128

Function = Callable[[NDArray[np.int64], int], int | None]

_REGISTER: dict[str, Viewpoint] = {}


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """One fact about a note, as a small integer.

    ``words`` finishes the sentence "the note ..." for a value, and ``noun`` names such a note.
    Features may test single values if ``by_value``, and thresholds if there are ``sides``, the
    words for "or less" and "or more". Where values start at zero, ``none`` words "zero or less".
    Built-in viewpoints are computed by the encoding kernel, in the slot of the same name; a user's
    has a ``function``.
    """

    name: str
    words: Words = field(repr=False)
    by_value: bool = field(default=True, repr=False)
    sides: tuple[str, str] | None = field(default=None, repr=False)
    noun: Words | None = field(default=None, repr=False)
    none: str | None = field(default=None, repr=False)
    function: Function | None = field(default=None, repr=False)

    @property
    def slot(self) -> int:
        return Slot[self.name.upper()]

    @property
    def tests_candidate(self) -> bool:
        """Whether the value depends on what is predicted, not only on what is known."""
        return self.function is not None or self.slot < Slot.N_LANE_SLOTS

    def __reduce_ex__(self, protocol: Any) -> Any:
        return super().__reduce_ex__(protocol) if self.function else (find, (self.name,))


def register(viewpoint: Viewpoint) -> Viewpoint:
    _REGISTER[viewpoint.name] = viewpoint
    return viewpoint


def find(name: str) -> Viewpoint:
    """Return a built-in or declared viewpoint."""
    if name not in _REGISTER:
        raise SettingError(
            f"there is no viewpoint named {name!r}; if it is your own, call "
            "pulse.declare_viewpoint for it first"
        )
    return _REGISTER[name]


def declare_viewpoint(
    name: str, function: Function, words: str | None = None, *, ordered: bool = False
) -> Viewpoint:
    """Declare a viewpoint of your own, for ``Pulse(viewpoints=[...])``.

    ``function(past, candidate)`` takes the pitches heard so far (at least one) and a candidate
    pitch. It returns a whole number from -127 to 127, or None where it is undefined. ``words``
    finishes the sentence "the note ...", with ``{}`` for the value. If ``ordered``, features may
    test thresholds as well as single values.

    >>> declare_viewpoint("from_lowest", lambda past, pitch: pitch - past.min())
    Viewpoint(name='from_lowest')
    """
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise SettingError(f"the viewpoint name {name!r} must be letters, digits and underscores")
    if name.upper() in Slot.__members__:
        raise SettingError(f"{name!r} is the name of a built-in viewpoint; choose another")
    if not callable(function):
        raise SettingError(f"the function of viewpoint {name!r} is {function!r}, not a function")
    phrase = (words or f"has {name} {{}}").format
    sides = ("or less", "or more") if ordered else None
    return register(Viewpoint(name, phrase, sides=sides, function=function))
