"""What a viewpoint is, and the register that finds one by name."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

from music21_pulse._kernels import encoding
from music21_pulse.errors import SettingError
from music21_pulse.targets.encoded import LIMIT, UNDEFINED
from music21_pulse.viewpoints.words import Words

__all__ = ["CAUSES", "LIMIT", "REGISTER", "UNDEFINED", "Viewpoint", "declare", "find"]

#: The families of viewpoints, which are the kinds of cause that ``explain`` reports. A feature
#: that joins several belongs to the first of them.
CAUSES = (
    *("your own", "repetition", "harmony", "counterpoint", "key"),
    *("metre", "rhythm", "register", "proximity", "succession"),
)

#: Takes a piece and its candidates' symbols (events, k), and returns values of the same shape, or
#: one value per event. NaN is undefined.
Function = Callable[[Any, NDArray[Any]], NDArray[Any]]

REGISTER: dict[str, Viewpoint] = {}


@dataclass(frozen=True, eq=False, repr=False)
class Viewpoint:
    """One fact about a note, as a small integer.

    Parameters
    ----------
    name
        Saved models refer to it, so its meaning can never change. Without a ``function``, the
        values come from the encoding kernel's function of this name.
    words
        Finishes the sentence "the note ..." for a range of values.
    family
        One of ``CAUSES``.
    lags
        For each target that discovers features in it, the numbers of notes back at which it does.
    needs
        The inputs that it reads, such as "rhythm", "texture" or "absolute" pitch, and "memory" for
        the piece. A model uses the viewpoints whose inputs it has.
    memory
        The memory that the listener must keep for it, such as "echo" or "recall".
    tests
        Whether features may ask for single values, for thresholds, or for either.
    bounds
        Its least and greatest values, which the words need not mention.
    elsewhere
        Its value for the candidates that are off the shortlist.
    noun
        Names an earlier note with a value, where that is shorter than "a note that ...".
    of_move
        If it depends only on the semitones from the note before, that function. Conditions on
        such viewpoints are put into words together.
    never_below, settled_by
        Viewpoints whose value this one's cannot be less than, and those whose value decides this
        one's. The words leave out a condition that follows from one on those.
    innate
        (threshold, weight) of features that every model starts from.
    example
        Some notes, and the value at the last. The tests check it.
    function, per_event
        Computes the values in Python; for each candidate, unless ``per_event``.
    """

    name: str
    words: Words
    family: str
    lags: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    needs: Collection[str] = ()
    memory: str | None = None
    tests: Literal["values", "thresholds", "either"] = "values"
    bounds: tuple[int, int] = (-LIMIT, LIMIT)
    elsewhere: int = UNDEFINED
    noun: Callable[[int], str] | None = None
    of_move: Callable[[int], int] | None = None
    never_below: tuple[str, ...] = ()
    settled_by: tuple[str, ...] = ()
    innate: tuple[tuple[int, float], ...] = ()
    example: tuple[str, int] | None = None
    function: Function | None = None
    per_event: bool = False

    @property
    def by_value(self) -> bool:
        return self.tests != "thresholds"

    @property
    def by_threshold(self) -> bool:
        return self.tests != "values"

    @property
    def tests_candidate(self) -> bool:
        """Whether the value depends on what is predicted, not only on what is known."""
        in_kernel = self.function is None and self.name in encoding.FUNCTIONS
        return encoding.FUNCTIONS[self.name][0] if in_kernel else not self.per_event

    def __reduce_ex__(self, protocol: Any) -> Any:
        is_own = self.family == "your own"
        return super().__reduce_ex__(protocol) if is_own else (find, (self.name,))

    def __repr__(self) -> str:
        return f"Viewpoint(name={self.name!r})"


def declare(name: str, words: Words, family: str, **details: Any) -> Viewpoint:
    """Register a viewpoint. The arguments are those of ``Viewpoint``."""
    REGISTER[name] = Viewpoint(name, words, family, **details)
    return REGISTER[name]


def find(name: str) -> Viewpoint:
    """Return a built-in or declared viewpoint."""
    if name not in REGISTER:
        raise SettingError(
            f"there is no viewpoint named {name!r}; if it is your own, call "
            "pulse.declare_viewpoint for it first"
        )
    return REGISTER[name]
