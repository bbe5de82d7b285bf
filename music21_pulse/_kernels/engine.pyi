import numpy as np
from numpy.typing import NDArray

MAX_CONDITIONS: int
BY_VALUE: int
BY_THRESHOLD: int
USES_AVX2: bool

class Matcher:
    def __init__(
        self,
        targets: NDArray[np.int8],
        contexts: NDArray[np.int8],
        open_lanes: NDArray[np.uint32],
        observed: NDArray[np.int8],
        budget: int,
    ) -> None: ...
    def use(
        self,
        conditions: NDArray[np.int32],
        starts: NDArray[np.int32],
        members: NDArray[np.int32],
        survivors: NDArray[np.int64] | None = None,
    ) -> None: ...
    def add_scores(self, weights: NDArray[np.float64], scores: NDArray[np.float32]) -> None: ...
    def lanes_at(self, row: int) -> NDArray[np.uint32]: ...
    def occurrences(self) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...
    def fingerprints(self, first: int) -> NDArray[np.uint64]: ...
    def supports(self) -> NDArray[np.int64]: ...

class Scorer:
    def __init__(
        self,
        conditions: NDArray[np.int32],
        program: NDArray[np.int32],
        weights: NDArray[np.float32],
    ) -> None: ...
    def add_scores(
        self,
        targets: NDArray[np.int8],
        contexts: NDArray[np.int8],
        open_lanes: NDArray[np.uint32],
        factor: float,
        scores: NDArray[np.float32],
    ) -> None: ...

class AdaGrad:
    def __init__(self, matcher: Matcher) -> None: ...
    def visit(
        self,
        notes: NDArray[np.int64],
        offsets: NDArray[np.float32],
        l1: NDArray[np.float64],
        l2: NDArray[np.float64],
        rate: float,
        weights: NDArray[np.float64],
    ) -> None: ...

class Screen:
    def __init__(
        self,
        matcher: Matcher,
        probabilities: NDArray[np.float32],
        columns: NDArray[np.int32],
        grain: float,
    ) -> None: ...
    def children(
        self,
        parents: NDArray[np.int64],
        penalties: NDArray[np.float32],
        tests: NDArray[np.uint8],
        noise: float,
        l2: float,
        least_gain: float,
    ) -> NDArray[np.void]: ...

def softmax(scores: NDArray[np.float32]) -> None: ...
def normalise(odds: NDArray[np.float32], totals: NDArray[np.float32]) -> None: ...
def descend(
    matcher: Matcher,
    order: NDArray[np.int64],
    l1: NDArray[np.float64],
    l2: NDArray[np.float64],
    tolerance: float,
    weights: NDArray[np.float64],
    violations: NDArray[np.float64],
    odds: NDArray[np.float32],
    totals: NDArray[np.float32],
) -> None: ...
