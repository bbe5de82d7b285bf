from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

END: int
SHARD_NOTES: int
BY_VALUE: int
BY_THRESHOLD: int
INSTRUCTIONS: str

class Shard:
    n: int
    observed: NDArray[np.int8]
    ranges: NDArray[np.int8]
    odds: NDArray[np.float32]
    def __init__(
        self,
        targets: NDArray[np.int8],
        contexts: NDArray[np.int8],
        open_lanes: NDArray[np.uint32],
        observed: NDArray[np.int8],
        offsets: NDArray[np.float32],
        start: int,
        stop: int,
    ) -> None: ...
    def set_scores(self, scores: NDArray[np.float32]) -> None: ...
    def use(self, clauses: NDArray[np.int32], former: NDArray[np.int64]) -> None: ...
    def hits(self, feature: NDArray[np.int32]) -> NDArray[np.uint32]: ...
    def survey(self, features: NDArray[np.int32]) -> NDArray[np.uint64]: ...

class Descent:
    threads: int
    expected: NDArray[np.float64]
    def __init__(
        self,
        shards: Sequence[Shard],
        features: NDArray[np.int32],
        wanted: NDArray[np.float64],
        l1: NDArray[np.float64],
        l2: NDArray[np.float64],
        weights: NDArray[np.float64],
        violations: NDArray[np.float64],
        threads: int,
    ) -> None: ...
    def assist(self, thread: int) -> None: ...
    def dismiss(self) -> None: ...
    def sweep(
        self, order: NDArray[np.int64], tolerance: float, goals: NDArray[np.float64] | None = None
    ) -> None: ...

class AdaGrad:
    def __init__(
        self,
        starts: NDArray[np.int64],
        features: NDArray[np.int32],
        masks: NDArray[np.uint32],
        observed: NDArray[np.int8],
        n_features: int,
    ) -> None: ...
    def add_scores(self, weights: NDArray[np.float64], scores: NDArray[np.float32]) -> None: ...
    def visit(
        self,
        notes: NDArray[np.int64],
        offsets: NDArray[np.float32],
        l1: NDArray[np.float64],
        l2: NDArray[np.float64],
        rate: float,
        weights: NDArray[np.float64],
    ) -> None: ...

class Residuals:
    def __init__(self, shard: Shard, columns: NDArray[np.int32], sample_below: float) -> None: ...

class Screen:
    def __init__(
        self,
        residuals: Sequence[Residuals],
        columns: NDArray[np.int32],
        ranges: NDArray[np.int8],
        tests: NDArray[np.uint8],
        noise: float,
        l2: float,
        least_gain: float,
    ) -> None: ...
    def children(
        self, features: NDArray[np.int32], parents: NDArray[np.int64], l1: NDArray[np.float32]
    ) -> NDArray[np.void]: ...

class WeightedFeatures:
    def __init__(
        self,
        conditions: NDArray[np.int32],
        pairs: NDArray[np.int32],
        groups: NDArray[np.int32],
        contexts: NDArray[np.int32],
        weights: NDArray[np.float32],
    ) -> None: ...
    def add_scores(
        self,
        targets: NDArray[np.int8],
        contexts: NDArray[np.int8],
        open_lanes: NDArray[np.uint32],
        scores: NDArray[np.float32],
    ) -> None: ...

def softmax(scores: NDArray[np.float32]) -> None: ...
def occurrences(
    targets: NDArray[np.int8],
    contexts: NDArray[np.int8],
    observed: NDArray[np.int8],
    conditions: NDArray[np.int32],
    features: NDArray[np.int32],
) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...
