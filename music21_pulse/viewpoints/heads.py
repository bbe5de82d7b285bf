"""How memory weighs the resemblance of an earlier moment to the present one.

Each remembered note votes for what happened at it, with a vote of ``exp(resemblance)``. A head
is one way of measuring resemblance. For each cue it has three weights: for matching now, for
having matched lately (decay 0.7 a note) and for having matched all along (0.95). Two more follow,
for the logarithm of the distance back and for being the opening note.

The weights were chosen on Essen folk songs outside the benchmark, and are part of the meaning of
the echo viewpoints: saved models depend on them.
"""

import numpy as np

_NO_RHYTHM = [0.0] * 12

# fmt: off
#     last pitch        last step         last contour
#     last gap          place in the bar  place in 2 bars   place in 4 bars   distance, opening
_PITCH_HEAD = [
    0.7, 1.0, 0.26,     0.4, 1.4, 0.27,   -0.6, -0.6, -0.15,
    *_NO_RHYTHM,                                                              0.6, 1.7,
]
_SHAPE_HEAD = [
    -1.2, 0.7, 0.11,    0.8, 1.9, 0.28,   -0.6, 0.6, 0.02,
    *_NO_RHYTHM,                                                              0.7, 0.0,
]
_PITCH_HEAD_IN_RHYTHM = [
    0.6, 0.9, 0.23,     0.4, 0.8, 0.23,   -0.5, -0.6, -0.13,
    0.5, -0.2, -0.02,   0.9, 0.3, -0.06,  1.1, 0.0, -0.04,  1.3, 0.2, -0.02,  -0.3, 2.3,
]
_SHAPE_HEAD_IN_RHYTHM = [
    -0.6, 0.4, 0.06,    1.3, 1.1, 0.14,   0.0, 0.0, -0.06,
    2.5, 0.5, -0.02,    1.4, 0.7, -0.05,  0.7, 0.2, -0.07,  0.5, 0.2, 0.01,   -0.6, 0.0,
]
_TIMING_HEAD = [
    0.4, 0.4, 0.05,     0.0, 0.7, 0.16,   0.2, 0.0, -0.14,
    0.5, 0.1, 0.05,     3.1, 0.2, -0.05,  1.2, -0.1, 0.04,  0.6, 0.2, -0.01,  -0.5, 0.0,
]
# fmt: on

#: By target, in the order that the encoding kernel expects.
HEADS = {
    "pitch": np.array(
        [_PITCH_HEAD, _SHAPE_HEAD, _PITCH_HEAD_IN_RHYTHM, _SHAPE_HEAD_IN_RHYTHM], np.float32
    ),
    "timing": np.array([_TIMING_HEAD], np.float32),
}
