"""Recognising copies of a piece by its notes.

A piece's fingerprint is the set of its runs of 12 intervals, so key, octave, rhythm and file
format do not matter. Two pieces are copies if they have the same runs, or if they share at least
8 runs that make up half of the shorter piece, as an excerpt or a lightly edited copy does.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from music21_pulse.melody import Melody

RUN = 12
MIN_SHARED = 8

# Saved trainers hold these hashes, so the constants can never change.
_MULTIPLIER = 0x9E3779B97F4A7C15
_POWERS = np.array([pow(_MULTIPLIER, i + 1, 2**64) for i in range(RUN)], dtype=np.uint64)
_DROPPED_BITS = np.uint64(16)


def fingerprint(melodies: Sequence[Melody]) -> NDArray[np.int64]:
    """Return the sorted 48-bit hashes of a piece's runs. A shorter melody is a single run.

    >>> tune = Melody([60, 62, 64, 60])
    >>> bool(fingerprint([tune]) == fingerprint([tune.replace(pitch=tune.pitch + 5)]))
    True
    """
    return run_hashes([np.diff(melody.pitch) + 128 for melody in melodies])


def run_hashes(lines: Sequence[NDArray[np.int64]]) -> NDArray[np.int64]:
    """Return the sorted hashes of the runs in some lines of positive numbers."""
    runs = []
    for line in lines:
        steps = line.astype(np.uint64)
        padded = np.concatenate([steps, np.zeros(max(RUN - len(steps), 0), dtype=np.uint64)])
        runs.append(np.correlate(padded, _POWERS) >> _DROPPED_BITS)
    return np.unique(np.concatenate(runs)).astype(np.int64)


class Catalogue:
    """The fingerprints of some pieces, indexed by run."""

    def __init__(self, fingerprints: Sequence[NDArray[np.int64]]) -> None:
        self.fingerprints = list(fingerprints)
        self._sizes = np.array([len(runs) for runs in fingerprints])
        runs = np.concatenate(fingerprints)
        order = runs.argsort(kind="stable")
        self._runs = runs[order]
        self._owners = np.repeat(np.arange(len(fingerprints)), self._sizes)[order]
        self._first_with: dict[bytes, int] = {}
        for position, runs in enumerate(fingerprints):
            self._first_with.setdefault(runs.tobytes(), position)

    def copies(self, runs: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the positions of a fingerprint's copies, the closest first."""
        return self._copies_among(self._owners[_matches(self._runs, runs)], len(runs))

    def closest(self, runs: NDArray[np.int64]) -> int | None:
        """Return the position of a fingerprint's closest copy, if it has any."""
        same = self._first_with.get(runs.tobytes())
        return next(iter(self.copies(runs).tolist()), None) if same is None else same

    def _copies_among(self, owners: NDArray[np.int64], size: int) -> NDArray[np.int64]:
        """Pick a fingerprint's copies, given its size and the owner of each run that it shares."""
        pieces, shared = np.unique(owners, return_counts=True)
        smaller = np.minimum(self._sizes[pieces], size)
        larger = np.maximum(self._sizes[pieces], size)
        is_copy = shared >= np.maximum(smaller / 2, np.minimum(MIN_SHARED, larger))
        return pieces[is_copy][np.argsort(-(shared / larger)[is_copy], kind="stable")]

    def families(self) -> NDArray[np.int64]:
        """Number the pieces so that copies, and copies of copies, share a number.

        Each family is found by a search outwards from its first piece. Pieces that have a family
        leave the index, so that many copies of a piece are not all compared with each other.
        """
        families = np.full(len(self.fingerprints), -1)
        runs, owners = self._runs, self._owners
        count = wasted = 0
        for first in range(len(families)):
            if families[first] >= 0:
                continue
            families[first] = count
            waiting = [first]
            while waiting:
                own = self.fingerprints[waiting.pop()]
                sharers = owners[_matches(runs, own)]
                free = sharers[families[sharers] < 0]
                if len(free):
                    found = self._copies_among(free, len(own))
                    families[found] = count
                    waiting += found.tolist()
                wasted += len(sharers) - len(free)
                if wasted > len(runs):  # Tidying now costs no more than has been wasted.
                    kept = families[owners] < 0
                    runs, owners, wasted = runs[kept], owners[kept], 0
            count += 1
        return families


def _matches(index: NDArray[np.int64], runs: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return every position in a sorted index that holds one of the runs."""
    first = index.searchsorted(runs, "left")
    counts = index.searchsorted(runs, "right") - first
    return np.repeat(first - counts.cumsum() + counts, counts) + np.arange(counts.sum())
