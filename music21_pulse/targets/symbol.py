"""The next of any labels. A symbol is a position in the vocabulary; the last is "any other"."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, repeat
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from music21_pulse import sequences
from music21_pulse.errors import MelodyError, ReadError, SettingError, WriteError
from music21_pulse.reading import Parts, Unreadable
from music21_pulse.reading.chords import with_distinct_ids
from music21_pulse.targets.label_listener import MAX_LABELS, LabelListener, Style
from music21_pulse.targets.listening import Listener, Request
from music21_pulse.targets.shortlists import ShortlistTarget
from music21_pulse.targets.target import Fields, Floats, Target, entropy

UNSEEN = "(unseen)"


class SymbolTarget(ShortlistTarget):
    """``alphabet`` lists the labels that can occur. By default any can."""

    name, event, material = "symbol", "label", "labels"
    style: Style
    baseline = "before any feature, labels that often came here in training are likelier"

    def __init__(self, alphabet: Iterable[Any] | None = None) -> None:
        if isinstance(alphabet, Mapping):
            self._know(map(_label, alphabet["labels"]), bool(alphabet["closed"]))
            text, lengths = (np.array(alphabet[name], np.int64) for name in ("text", "lengths"))
            if text.shape != (lengths.sum(),) or ((text < 0) | (text >= len(self.numbers))).any():
                raise ValueError("the labels that the model has counted are out of range")
            self.style = replace(self.style, text=text, lengths=lengths)
        elif alphabet is None:
            self._know((), closed=False)
        else:
            listed = sorted(alphabet, key=repr) if isinstance(alphabet, set) else alphabet
            self._know(sequences.Sequence(listed, id="alphabet").labels, closed=True)
        if not self.allowed.any():
            raise SettingError("alphabet is empty; it must list the labels that can occur")

    def _know(self, labels: Iterable[Hashable], closed: bool) -> None:
        #: The label of each symbol but the last.
        self.vocabulary = tuple(dict.fromkeys(labels))
        if (size := len(self.vocabulary)) > MAX_LABELS:
            raise MelodyError(f"there are {size:,} distinct labels; the limit is {MAX_LABELS:,}")
        self.numbers = {label: number for number, label in enumerate(self.vocabulary)}
        self.closed, self.allowed = closed, np.append(np.ones(size, np.bool_), not closed)
        self.style = Style(size, closed, np.zeros(0, np.int64), np.zeros(0, np.int64))
        self.labels = (*map(str, self.vocabulary), UNSEEN)
        if len(set(self.labels)) <= size:
            self.labels = (*map(repr, self.vocabulary), UNSEEN)

    @property
    def alphabet(self) -> Any:
        if not self.vocabulary:
            return None
        counted = {"text": self.style.text.tolist(), "lengths": self.style.lengths.tolist()}
        return {"labels": list(map(_saved, self.vocabulary)), "closed": self.closed} | counted

    def fitted_to(self, pieces: Sequence[sequences.Sequence]) -> Self:
        """Number the labels, the commonest first."""
        fitted = type(self)()
        counts = Counter(chain.from_iterable(piece.labels for piece in pieces))
        common = [label for label, _ in counts.most_common()]
        fitted._know(self.vocabulary if self.closed else common, self.closed)
        return fitted

    def prepared(
        self, pieces: Sequence[sequences.Sequence], inputs: frozenset[str], base: Target | None
    ) -> Self:
        """Count the labels too. Those of a base keep their numbers, and their counts."""
        fitted, known = (
            self.fitted_to(pieces),
            base if isinstance(base, SymbolTarget) else type(self)(),
        )
        if self.closed and (missing := known.numbers.keys() - self.numbers.keys()):
            raise SettingError(f"alphabet lacks {missing.pop()!r:.40}, which the base model knows")
        fitted._know((*known.vocabulary, *fitted.vocabulary), self.closed)
        text = np.append(known.style.text, fitted.symbols(pieces))
        lengths = np.append(known.style.lengths, [len(piece) for piece in pieces])
        fitted.style = replace(
            fitted.style, text=text, lengths=lengths, inherited=len(known.style.text)
        )
        return fitted

    def read(self, source: Any, parts: Parts = "melody", n_jobs: int | None = None) -> list[Any]:
        return with_distinct_ids(list(_sequences_in(source)), "sequence")

    def symbols(self, pieces: Sequence[sequences.Sequence]) -> NDArray[np.int64]:
        labels = chain.from_iterable(piece.labels for piece in pieces)
        return np.fromiter(map(self.numbers.get, labels, repeat(len(self.numbers))), np.int64)

    def spell(self, piece: sequences.Sequence, position: int) -> str:
        return f"{piece.labels[position]!r:.40}"

    def extended(self, piece: sequences.Sequence, **when: float | None) -> sequences.Sequence:
        return piece.followed_by(next(iter(self.vocabulary), None), **when)

    def fields(self, pieces: Sequence[sequences.Sequence]) -> tuple[Fields, Fields]:
        before, after = super().fields(pieces)
        labels = np.fromiter(chain.from_iterable(piece.labels for piece in pieces), object)
        return {"label": labels} | before, after

    def worded(self, viewpoint: Any) -> Any:
        if viewpoint.name != "label_name":
            return viewpoint

        def name(number: int) -> str:
            return f"{self.vocabulary[number]!r}"

        return replace(viewpoint, words=lambda low, _: f"is {name(low)}", noun=name)

    def listener(self, request: Request) -> Listener:
        return LabelListener(request, self.style)

    def smoothed(self, counts: NDArray[np.int64]) -> Floats:
        return self._overall if len(self.style.text) else super().smoothed(counts)

    @property
    def _overall(self) -> Floats:
        return self.style.followers.overall

    def prior_of(self, encoded: Any, symbols: NDArray[np.integer[Any]] | None) -> Floats:
        """The last symbol stands here for the unseen labels that were heard, but are not listed."""
        strangers, weight = encoded.prior.T.astype(np.float64) * (not self.closed)
        if symbols is None:
            rows = np.tile(self._overall, (len(encoded), 1))
            rows[:, -1] = strangers * weight
            return rows
        unseen = len(self.vocabulary)
        known = self._overall.take(symbols, mode="clip") * (symbols < unseen)
        return known + weight[:, None] * (symbols == unseen)

    def prior_sums(self, encoded: Any) -> tuple[Floats, Floats]:
        strangers, weight = encoded.prior.T.astype(np.float64)
        known = self._overall[None, :-1]
        return known.sum() + strangers * weight, -entropy(known) - strangers * entropy(
            weight[:, None]
        )


def _sequences_in(source: Any) -> Iterator[sequences.Sequence | Unreadable]:
    if isinstance(source, sequences.Sequence | Unreadable):
        yield source
    elif isinstance(source, Iterable) and not isinstance(source, str | bytes | Mapping):
        for member in source:
            yield from _sequences_in(member)
    else:
        raise ReadError(
            f"cannot read {source!r:.60}: a symbol model takes a Sequence, such as "
            "pulse.Sequence(['la', 'ti', 'la']), or a list of them"
        )


def _saved(label: Hashable) -> Any:
    """Return a label as JSON values. A list stands for a tuple."""
    if isinstance(label, tuple):
        return list(map(_saved, label))
    if isinstance(label, frozenset):
        return {"set": sorted(map(_saved, label), key=repr)}
    is_plain = label is None or isinstance(label, str | int | float)
    return label if is_plain and label not in (np.inf, -np.inf) else _Unsavable(label)


def _label(saved: Any) -> Hashable:
    if isinstance(saved, list):
        return tuple(map(_label, saved))
    if isinstance(saved, dict):
        return frozenset(map(_label, saved["set"]))
    return saved.label if isinstance(saved, _Unsavable) else saved


class _Unsavable:
    """A label that JSON cannot hold. It works until the file's writer tries to convert it."""

    def __init__(self, label: Hashable) -> None:
        self.label = label

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise WriteError(
            f"the label {self.label!r:.40} cannot be saved; use strings, numbers or tuples of them"
        )
