"""Permutation tests and intervals in which a work, not a piece, is one observation."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

SHUFFLES = 1999
#: Held-out scores are evidence unless more than this share of shuffles beat them. Two folds each
#: score the other, which doubles the variance that the shuffles see, so this is a test at about 5%.
EVIDENCE_LEVEL = 0.01
#: The normal quantile of a two-sided 95% interval.
_Z = 1.96
_BATCH_VALUES = 2_000_000


class Units(NamedTuple):
    """The observations of a test: a work's pieces of one class, with their copies, are one."""

    of_piece: NDArray[np.int64]
    labels: NDArray[np.int64]

    @classmethod
    def of(cls, groups: NDArray[np.int64], labels: NDArray[np.int64]) -> Self:
        """Join pieces that share both a group and a label."""
        pairs, of_piece = np.unique(np.column_stack([groups, labels]), axis=0, return_inverse=True)
        return cls(of_piece.ravel(), pairs[:, 1])

    def means(self, values: NDArray[np.floating]) -> NDArray[np.floating]:
        """Average the rows of an array (pieces, columns) within each unit."""
        order, sizes = self.of_piece.argsort(kind="stable"), np.bincount(self.of_piece)
        sums = np.add.reduceat(values[order], sizes.cumsum() - sizes)
        return sums / sizes[:, None].astype(values.dtype)

    def shuffled_labels(self, seed: int, width: int) -> Iterator[NDArray[np.int64]]:
        """Yield all the shuffles, as arrays (shuffles, units) of a size that suits ``width``."""
        generator = np.random.default_rng(seed)
        batch = max(_BATCH_VALUES // max(width, len(self.labels)), 1)
        for done in range(0, SHUFFLES, batch):
            yield generator.permuted(np.tile(self.labels, (min(batch, SHUFFLES - done), 1)), axis=1)


def standardised(values: NDArray[np.floating]) -> NDArray[np.floating]:
    """Centre each column and give it unit length, so that dot products are correlations."""
    centred = values - values.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)


def is_evidence(scores: NDArray[np.float64], units: Units, seed: int) -> bool:
    """Return whether held-out scores favour the true classes more than shuffled ones.

    A handful of works can never reach the level, so they pass if no shuffle does better.
    """
    means, rows = units.means(scores), np.arange(len(units.labels))
    observed = means[rows, units.labels].sum() + 1e-9
    batches = units.shuffled_labels(seed, 1)
    better = sum(np.sum(means[rows, labels].sum(axis=1) > observed) for labels in batches)
    return bool(better <= EVIDENCE_LEVEL * SHUFFLES)


def class_correlations(
    values: NDArray[np.floating], units: Units, seed: int
) -> tuple[NDArray[np.floating], NDArray[np.float64]]:
    """Return how each column of (units, columns) correlates with each class, and the p-values.

    A p-value is the share of shuffles in which *any* column correlates as strongly with *any*
    class (Westfall and Young's maximum statistic), so it allows for the whole search.
    """
    columns = standardised(values.astype(np.float32))
    classes = range(units.labels.max() + 1)

    def correlations(labels: NDArray[np.int64], number: int) -> NDArray[np.floating]:
        return standardised((labels == number).T.astype(np.float32)).T @ columns

    observed = np.vstack([correlations(units.labels[None], number) for number in classes])
    strongest = [
        np.max([correlations(labels, number).max(axis=1) for number in classes], axis=0)
        for labels in units.shuffled_labels(seed, columns.shape[1])
    ]
    weaker = np.sort(np.concatenate(strongest)).searchsorted(observed - 1e-5)
    return observed.T, ((1 + SHUFFLES - weaker) / (1 + SHUFFLES)).T


def share_interval(
    right: NDArray[np.bool_], strata: NDArray[np.int64], groups: NDArray[np.int64]
) -> tuple[float, float, float]:
    """Return the share right, as a mean over strata, and the ends of its 95% interval.

    This is Wilson's interval for the number of independent pieces that would vary as much as
    these works do. If no piece, or every piece, is right, each work counts once.
    """
    sizes = np.bincount(strata)
    weights = 1 / (len(sizes) * sizes[strata])
    by_stratum = np.bincount(strata, right) / sizes
    share = float(by_stratum.mean())
    errors = np.bincount(groups, weights * (right - by_stratum[strata]))
    works = len(np.unique(groups))
    variance = (errors**2).sum() * works / max(works - 1, 1)
    if variance > 1e-12:
        count = min(share * (1 - share) / variance, 1 / (weights**2).sum())
    else:
        count = 1 / (np.bincount(groups, weights) ** 2).sum()
    middle = (share * count + _Z**2 / 2) / (count + _Z**2)
    half = _Z * (share * (1 - share) * count + _Z**2 / 4) ** 0.5 / (count + _Z**2)
    return share, float(np.clip(middle - half, 0, share)), float(np.clip(middle + half, share, 1))
