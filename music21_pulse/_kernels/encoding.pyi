from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

class Slot(IntEnum):
    # Only the members that Python names. There is one more for each viewpoint.
    PITCH = ...
    DISTANT = ...
    N_LANE_SLOTS = ...
    N_SLOTS = ...

class Depth(IntEnum):
    PAPER_PITCHES = ...
    PITCHES_IN_FULL = ...
    TIMINGS = ...

def address(memory: NDArray[np.uint8]) -> int: ...
def ratio_classes(gaps: NDArray[np.float64]) -> NDArray[np.int8]: ...
def encode(
    depth: Depth,
    heads: NDArray[np.float32],
    allowed: NDArray[np.uint8],
    gap_values: NDArray[np.float64],
    ratios: NDArray[np.int8],
    starts: NDArray[np.int64],
    pitch: NDArray[np.int64],
    gap: NDArray[np.int64],
    times: NDArray[np.float64],
    target_slots: NDArray[np.int32],
    targets: NDArray[np.int8],
    history: NDArray[np.int8],
    candidates: NDArray[np.int8],
    offsets: NDArray[np.float32],
    open_lanes: NDArray[np.uint32],
    observed: NDArray[np.int8],
) -> None: ...
def look_back(
    history: NDArray[np.int8],
    starts: NDArray[np.int64],
    columns: NDArray[np.int32],
    contexts: NDArray[np.int8],
) -> None: ...
def spread(
    probabilities: NDArray[np.float32],
    candidates: NDArray[np.int8],
    allowed: NDArray[np.uint8],
    rows: NDArray[np.float64],
    entropy: NDArray[np.float64],
    pitch: NDArray[np.int64],
) -> None: ...
