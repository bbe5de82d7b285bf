"""What a model expects where it has counted nothing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

MIDDLE_OF_STAFF = 69
_HALVING_SEMITONES = 4


def uninformed(
    allowed: NDArray[np.bool_], centres: Sequence[int], *, flat: bool
) -> NDArray[np.float64]:
    """Return a distribution per centre, falling with distance from it unless ``flat``."""
    distance = np.abs(np.array(centres)[:, None] - np.arange(len(allowed)))
    weights = allowed * np.exp2(distance * (0 if flat else -1 / _HALVING_SEMITONES))
    return weights / weights.sum(axis=1, keepdims=True)
