"""What every target offers. The defaults suit one that has a few symbols per note of a melody."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from music21_pulse.errors import MelodyError, SettingError
from music21_pulse.melody import NOTE_FIELDS, stack, starts
from music21_pulse.reading import Parts, read_pieces
from music21_pulse.settings import check_choice
from music21_pulse.targets.encoded import Encoded
from music21_pulse.targets.listening import EverySymbol, Listener, Request, Resemblance

#: Stands for the symbol of an event that has none.
NO_SYMBOL = -1

#: Each subclass that sets ``name``.
TARGETS: dict[str, type[Target]] = {}

Floats = NDArray[np.float64]
Fields = dict[str, NDArray[Any]]


def target_named(name: str, alphabet: Iterable[Any] | None = None) -> Target:
    """Return the target for a model's settings."""
    check_choice("target", name, TARGETS)
    return TARGETS[name](alphabet)


class Target:
    """What a model predicts at each event of a piece: one of a list of symbols.

    A subclass sets ``name`` and ``labels``, and supplies ``symbols``.
    """

    name: ClassVar[str]
    labels: Sequence[str]  #: Of each symbol, for the columns of a table.

    event: ClassVar[str] = "note"
    #: What a piece must have for there to be anything to learn.
    material: ClassVar[str] = "notes"
    #: The values of ``Pulse(features=...)`` that it takes, and the inputs that each attends to.
    feature_sets: ClassVar[dict[str, frozenset[str]]] = {"full": frozenset({"rhythm"})}
    #: Whether it also takes the paper's notation, and a user's own viewpoints.
    takes_notation: ClassVar[bool] = False
    #: What the prior is, for explanations.
    baseline: ClassVar[str] = "before any feature, all are equally likely"
    #: Whether a lone line leaves much open about it, so that fits need firmer penalties.
    noisy: ClassVar[bool] = False
    #: Whether its pieces are melodies.
    of_melodies: ClassVar[bool] = True
    #: The target whose columns stand beside this one's in the per-note table.
    companion: ClassVar[str | None] = None

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            TARGETS[cls.name] = cls

    def __init__(self, alphabet: Iterable[Any] | None = None) -> None:
        if alphabet is not None:
            raise SettingError(f"alphabet lists pitches, so a {self.name} model cannot take one")
        #: Which symbols can occur.
        self.allowed: NDArray[np.bool_] = np.ones(len(self.labels), np.bool_)

    @property
    def alphabet(self) -> list[Any] | None:
        """The argument that makes this target again, as JSON values."""
        return None

    def fitted_to(self, pieces: Sequence[Any]) -> Self:
        """Return the target for a model of these pieces, if its symbols depend on them."""
        return self

    def prepared(self, pieces: Sequence[Any], inputs: frozenset[str], base: Target | None) -> Self:
        """Return the target for a field, which may also learn its shortlist from these pieces."""
        return self.fitted_to(pieces)

    # Pieces.

    def read(self, source: Any, parts: Parts = "melody", n_jobs: int | None = None) -> list[Any]:
        """Return the pieces in a source, with an ``Unreadable`` in place of each bad one."""
        return read_pieces(source, parts=parts, n_jobs=n_jobs)

    def require_melodies(self, what: str) -> None:
        if not self.of_melodies:
            raise SettingError(f"{what} is for melodies, and a {self.name} model predicts none")

    def symbols(self, pieces: Sequence[Any]) -> NDArray[np.int64]:
        """Return the symbol of every event, end to end, or ``NO_SYMBOL``."""
        raise NotImplementedError

    def extended(self, piece: Any, **when: float | None) -> Any:
        """Return a piece with one more event, of any symbol: no prediction depends on its own."""
        known = when | {"part": piece.part[-1] if len(piece) else None}
        fields = {
            name: np.append(getattr(piece, name), np.array(known.get(name), float))
            for name in NOTE_FIELDS
        }
        return piece.replace(pitch=np.append(piece.pitch, 60), texture=piece.texture, **fields)

    def fields(self, pieces: Sequence[Any]) -> tuple[Fields, Fields]:
        """Return the events' own columns, which stand before and after the scores in a table."""
        before = ("pitch", "onset", "duration", "measure")
        after = ("seconds", "bar_position", "beat_strength", "part", "cents")
        return {f: stack(pieces, f) for f in before}, {f: stack(pieces, f) for f in after}

    def outside_alphabet(self, pieces: Sequence[Any], row: int) -> MelodyError:
        """Return the error for an event, given by its row, that a closed alphabet lacks."""
        first_rows = starts(pieces)
        number = int(first_rows.searchsorted(row, "right")) - 1
        piece, position = pieces[number], int(row - first_rows[number])
        return MelodyError(
            f"{piece.label}: {self.event} {position} is {self.spell(piece, position)}, which is "
            "not in the model's alphabet; add it, or leave alphabet unset"
        )

    def spell(self, piece: Any, position: int) -> str:
        """Name an event's symbol, for a message."""
        return self.labels[self.symbols([piece])[position]]

    def worded(self, viewpoint: Any) -> Any:
        """Return a viewpoint with this target's own names for its values."""
        return viewpoint

    # Candidates and their prior.

    def listener(self, request: Request) -> Listener:
        """Return a listener, which shortlists each event's candidates and gives their prior."""
        return EverySymbol(request, self.allowed)

    def resemblance(self) -> Resemblance:
        """Return the weights of the memories that a new model starts with."""
        return {}

    def opening(self, pieces: Sequence[Any], relative: bool) -> Floats | None:
        """Estimate the distribution of a first event, which has no context for features to test.

        None means that a model can know nothing of it.
        """
        every = self.symbols(pieces)
        first = every[np.unique(starts(pieces))[:-1]]
        counts = np.bincount(every[every != NO_SYMBOL], minlength=len(self.allowed))
        openings = np.bincount(first[first != NO_SYMBOL], minlength=len(counts))
        estimate = openings + 10 * self.smoothed(counts)
        return estimate / estimate.sum()

    def saved_opening(self, opening: Floats | None) -> Any:
        return opening

    def loaded_opening(self, saved: Any) -> Floats | None:
        return None if saved is None else np.array(saved, float)

    def smoothed(self, counts: NDArray[np.int64]) -> Floats:
        """Turn counts of symbols into a distribution that rules out none that is allowed."""
        return 0.8 * counts / counts.sum() + 0.2 * self.allowed / self.allowed.sum()

    # From lanes to symbols.

    def distributions(self, encoded: Encoded, lanes: NDArray[np.float32]) -> Floats:
        """Turn the lanes' probabilities into an array (events, symbols) whose rows sum to 1."""
        rows = lanes[:, : len(self.allowed)].astype(np.float64)
        return rows / rows.sum(axis=1, keepdims=True)

    def scores(self, encoded: Encoded, lanes: NDArray[np.float32]) -> tuple[Floats, Floats]:
        """Return the probability of each event's symbol, and the entropy in bits."""
        rows = self.distributions(encoded, lanes)
        return rows[np.arange(len(rows)), encoded.symbols], entropy(rows)

    # Symbols that are points on a scale, with events that may fall between them.

    def measured(self, pieces: Sequence[Any]) -> Floats | None:
        """Return where each event falls on the scale, or None if the symbols form none."""
        return None

    def blurred(self, rows: Floats) -> Floats:
        """Let each symbol in some distributions pass a little probability to its neighbours."""
        return rows

    def chances(self, rows: Floats, measured: Floats) -> Floats:
        """Return the probability of each event, given its distribution and where it fell."""
        raise NotImplementedError


def entropy(rows: Floats) -> Floats:
    """Return the entropy of each distribution, in bits."""
    return 0.0 - np.einsum("ij,ij->i", rows, np.log2(np.maximum(rows, 1e-300)))


def smoothed_in_order(counts: NDArray[np.int64], allowed: NDArray[np.bool_]) -> Floats:
    """Smooth counts of ordered symbols: an unseen one gets less, the further it is from them."""
    symbols = np.arange(len(counts))
    blurred = 0.75 ** np.abs(symbols[:, None] - symbols) @ counts * allowed
    return 0.8 * counts / counts.sum() + 0.2 * blurred / blurred.sum()
