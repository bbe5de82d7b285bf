"""Dealing groups of pieces into folds or a test set, and finding a piece's fold again."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from music21_pulse.classification.copies import Catalogue, fingerprint
from music21_pulse.melody import Melody
from music21_pulse.models.storage import State


def deal(
    groups: NDArray[np.int64], labels: NDArray[np.int64], folds: int, seed: int
) -> NDArray[np.int64]:
    """Give each piece a fold, keeping groups whole and spreading each label evenly.

    Labels count from 0. A label that has two groups gets at least two folds, unless those
    groups also hold other labels.
    """
    members = np.zeros((groups.max() + 1, labels.max() + 1), dtype=np.int64)
    np.add.at(members, (groups, labels), 1)
    order = np.random.default_rng(seed).permutation(len(members))
    order = order[np.argsort(-members[order].sum(axis=1), kind="stable")]
    shares = members / np.maximum(members.sum(axis=0), 1)
    filled = np.zeros((folds, members.shape[1]))
    sizes = np.zeros(folds)
    chosen = np.empty(len(members), dtype=np.int64)
    for group in order:
        fold = chosen[group] = np.lexsort((sizes, (filled @ shares[group]).round(12)))[0]
        filled[fold] += shares[group]
        sizes[fold] += members[group].sum()
    return chosen[groups]


def hold_out(
    groups: NDArray[np.int64], labels: NDArray[np.str_], share: float, seed: int
) -> NDArray[np.bool_]:
    """Choose about a share of each label's pieces, in whole groups, but never all of them."""
    rank = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    held = np.zeros(len(groups), dtype=np.bool_)
    for label in np.unique(labels):
        ranks, sizes = np.unique(rank[labels == label], return_counts=True)
        wanted = round(share * sizes.sum())
        if wanted and len(ranks) > 1:
            last = np.abs(sizes.cumsum()[:-1] - wanted).argmin()
            held |= np.isin(rank, ranks[: last + 1])
    return held


class Folds:
    """The fold of each training piece, found again from its notes or its work.

    Parameters
    ----------
    catalogue, numbers
        Each piece's fingerprint, and its fold from 0.
    groups
        A number for each piece, which its copies and the rest of its work share.
    works
        The fold of each work, by name.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        numbers: NDArray[np.int64],
        groups: NDArray[np.int64] | None = None,
        works: Mapping[str, int] | None = None,
    ) -> None:
        if numbers.shape != (len(catalogue.fingerprints),) or numbers.min() < 0:
            raise ValueError("each training piece needs one fold")
        self.catalogue = catalogue
        self.numbers = numbers
        self.groups = catalogue.families() if groups is None else groups
        self.works = dict(works or {})
        self.count = int(numbers.max()) + 1

    def of(self, melodies: Sequence[Melody], work: str = "") -> int:
        """Return the fold of a training piece, a copy of one, or another movement of its work.

        Any other piece gets ``count``.
        """
        closest = self.catalogue.closest(fingerprint(melodies))
        if closest is not None:
            return int(self.numbers[closest])
        return self.works.get(work, self.works.get(melodies[0].work, self.count))

    def state(self) -> State:
        """Return plain data for saving."""
        return {
            "fingerprints": self.catalogue.fingerprints,
            "numbers": self.numbers,
            "groups": self.groups,
            "works": list(self.works.items()),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Rebuild what ``state`` described. Format 1 has neither groups nor works."""
        catalogue = Catalogue([np.array(runs, dtype=np.int64) for runs in state["fingerprints"]])
        groups = np.array(state["groups"], dtype=np.int64) if "groups" in state else None
        works = {name: int(fold) for name, fold in state.get("works", ())}
        return cls(catalogue, np.array(state["numbers"], dtype=np.int64), groups, works)
