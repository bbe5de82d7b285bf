import numpy as np
from numpy.typing import NDArray

def played_notes(
    starts: NDArray[np.int64], waits: NDArray[np.float64], is_common: NDArray[np.int8]
) -> NDArray[np.int8]: ...

class Rhythms:
    def __init__(
        self,
        beats: NDArray[np.float64],
        tick: NDArray[np.int32],
        bar: NDArray[np.int32],
        strength: NDArray[np.float64],
        next_place: NDArray[np.int32],
        next_value: NDArray[np.float32],
        next_anywhere: NDArray[np.float32],
        openings: NDArray[np.float32],
    ) -> None: ...

class Follower:
    def __init__(self, rhythms: Rhythms) -> None: ...
    def follow(
        self, is_played: NDArray[np.int8], played: NDArray[np.float64], times: NDArray[np.float64]
    ) -> None: ...
