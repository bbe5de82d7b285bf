import numpy as np
from numpy.typing import NDArray

MAX_ORDER: int

class Tree:
    def __init__(
        self, symbol: NDArray[np.int8], reach: NDArray[np.uint8], learn: bool = True
    ) -> None: ...

def predict(
    corpus: Tree | None,
    symbol: NDArray[np.int8],
    reach: NDArray[np.uint8],
    starts: NDArray[np.int64],
    fallback: NDArray[np.float64],
    n_allowed: int,
    escape_x: bool,
    update_exclusion: bool,
    out: NDArray[np.float64],
) -> None: ...
