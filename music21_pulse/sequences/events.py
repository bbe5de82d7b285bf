"""What progressions and sequences share: events in order, which may have times."""

from collections.abc import Iterable, Mapping, Set
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from music21_pulse.errors import MelodyError
from music21_pulse.melody import MAX_NOTES, TIME_FIELDS, Melody


class Events:
    """A subclass names its contents, and checks each item in ``_checked``."""

    event: ClassVar[str]  #: What one item is called.
    contents: ClassVar[str]  #: The name of the first argument.

    def __init__(self, items: Iterable[Any], id: str, work: str, **times: ArrayLike | None) -> None:
        self.id, self.work = str(id), str(work)
        if isinstance(items, str | bytes | Mapping | Set) or not isinstance(items, Iterable):
            raise MelodyError(f"{self.label}: {self.contents} must be a list, not {items!r:.40}")
        listed = list(items)
        if len(listed) > MAX_NOTES:
            raise MelodyError(
                f"{self.label}: {len(listed):,} {self.contents}; the limit is {MAX_NOTES:,}"
            )
        self._items = tuple(map(self._checked, listed, range(len(listed)), strict=True))
        try:  # Times follow the same rules as a melody's.
            timed = Melody(np.zeros(len(listed)), **times)  # type: ignore[arg-type]
        except MelodyError as error:
            reason = (
                str(error).removeprefix("the melody").replace("pitch has", f"{self.contents} has")
            )
            raise MelodyError(self.label + reason.replace(" note", f" {self.event}")) from None
        self.onset, self.duration, self.seconds = timed.onset, timed.duration, timed.seconds
        self.bar_position, self.beat_strength = timed.bar_position, timed.beat_strength
        self.measure = timed.measure

    def _checked(self, item: Any, position: int) -> Any:
        raise NotImplementedError

    def _shown(self, position: int) -> str:
        raise NotImplementedError

    @property
    def label(self) -> str:
        """What messages call this piece."""
        return self.id or f"the {type(self).__name__.lower()}"

    def replace(self, **changes: Any) -> Self:
        """Return a copy with the given fields changed."""
        fields = {name: getattr(self, name) for name in (self.contents, "id", "work", *TIME_FIELDS)}
        return type(self)(**fields | changes)

    def followed_by(self, item: Any, **when: float | None) -> Self:
        """Return a copy with one more event. The keywords give its times."""
        times = {
            name: np.append(getattr(self, name), np.array(when.get(name), float))
            for name in TIME_FIELDS
        }
        return self.replace(**{self.contents: (*self._items, item)}, **times)

    def __getitem__(self, events: slice) -> Self:
        """Return an excerpt, as in ``piece[:8]``."""
        if not isinstance(events, slice):
            kind = type(self).__name__
            raise TypeError(f"a {kind} takes a slice; for one {self.event}, index .{self.contents}")
        fields = (self.contents, *TIME_FIELDS)
        return self.replace(**{name: getattr(self, name)[events] for name in fields})

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        opening = " ".join(map(self._shown, range(min(len(self), 6)))) + " ..." * (len(self) > 6)
        size = f"{len(self)} {self.event if len(self) == 1 else self.contents}"
        name = f" {self.id!r}" if self.id else ""
        return f"<{type(self).__name__}{name}, {size}: {opening}>"
