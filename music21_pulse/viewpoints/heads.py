"""How memory weighs the resemblance of an earlier moment to the present one.

Each remembered note votes for what happened at it, with a vote of ``exp(resemblance)``. A head
is one way of measuring resemblance. For each cue it has three weights: for matching now, for
having matched lately (decay 0.7 a note) and for having matched all along (0.95). Three more follow:
for the logarithm of the distance back, for being the opening note, and a constant.

The weights were chosen on Essen folk songs outside the benchmark, and are part of the meaning of
the echo viewpoints: saved models depend on them.
"""

import numpy as np

_NO_RHYTHM = [0.0] * 12

# fmt: off
#     last pitch        last step         last contour
#     last gap          place in the bar  place in 2 bars   place in 4 bars   the last three
_PITCH_HEAD = [
    0.9, 1.1, 0.04,     -0.4, 1.2, 0.03,  0.1, -0.6, 0.13,
    *_NO_RHYTHM,                                                              1.2, 2.6, -10.5,
]
_SHAPE_HEAD = [
    -0.4, 0.2, 0.01,    0.7, 2.0, 0.29,   0.0, 0.4, 0.0,
    *_NO_RHYTHM,                                                              0.4, 0.0, -5.8,
]
_PITCH_HEAD_IN_RHYTHM = [
    1.1, 1.0, 0.05,     0.1, 0.6, 0.02,   -0.2, -0.4, 0.04,
    0.7, -0.3, 0.13,    1.0, 0.2, 0.01,   1.1, -0.2, -0.05, 1.2, 0.1, -0.07,  0.9, 3.3, -11.0,
]
_SHAPE_HEAD_IN_RHYTHM = [
    -0.2, 0.1, -0.01,   1.0, 1.0, 0.14,   0.6, -0.1, -0.07,
    4.0, 0.5, -0.05,    1.1, 0.7, -0.04,  0.4, 0.3, -0.05,  0.2, 0.0, 0.06,   -0.7, 0.0, -8.0,
]
_TIMING_HEAD = [
    0.6, 0.3, 0.02,     0.3, 0.4, 0.15,   0.1, 0.0, -0.1,
    0.6, 0.0, 0.03,     2.8, 0.2, -0.04,  1.2, -0.2, 0.07,  0.4, 0.2, -0.02,  -0.4, 0.0, -3.6,
]
# fmt: on

#: By target, in the order that the encoding kernel expects.
HEADS = {
    "pitch": np.array(
        [_PITCH_HEAD, _SHAPE_HEAD, _PITCH_HEAD_IN_RHYTHM, _SHAPE_HEAD_IN_RHYTHM], np.float32
    ),
    "timing": np.array([_TIMING_HEAD], np.float32),
}
