"""The sparse conditional random field: matching features, fitting weights, screening children.

The engine knows lanes and column values, not pitches, so it serves every target. Its callers
in music21_pulse.learning check the features' definitions.

Encoded notes come as these arrays. Columns are numbered targets first, then contexts.

    targets     (target columns, notes, LANES) int8: a value per candidate
    contexts    (context columns, notes rounded up to a multiple of 64) int8: a value per note
    open_lanes  (notes) uint32: the lanes that hold real candidates, as bits
    observed    (notes) int8: the lane that occurred, or -1 on a note that is not modelled

A condition is one int32, its *code*: ``column << 16 | low + 128 << 8 | high + 128``. A row of codes
is ascending, so conditions on the candidate come first, and is padded with END.
"""

cimport cython
from libc.math cimport INFINITY, exp, fabs, fabsf, sqrt, sqrtf
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from lanes cimport *
from newton cimport newton_step, shortened

import threading

import numpy as np

cpdef enum:
    END = 0x7FFFFFFF

INSTRUCTIONS = ("plain C", "AVX2", "AVX-512")[lanes_init()]


cdef inline int column_of(int32_t code) noexcept nogil:
    return code >> 16


cdef inline int low_of(int32_t code) noexcept nogil:
    return (code >> 8 & 255) - 128


cdef inline int high_of(int32_t code) noexcept nogil:
    return (code & 255) - 128


cdef inline size_t words_for(size_t notes) noexcept nogil:
    return (notes + WORD - 1) // WORD


cdef check_shapes(const int8_t[:, :, ::1] targets, const int8_t[:, ::1] contexts, size_t notes):
    if (
        (targets.shape[1], targets.shape[2]) != (notes, LANES)
        or <size_t>contexts.shape[1] != WORD * words_for(notes)
    ):
        raise ValueError("the encoded notes disagree in shape")


cdef aligned(size_t length, dtype):
    """Return an empty array that starts on a cache line, so that no vector load straddles two."""
    cdef size_t size = length * np.dtype(dtype).itemsize
    cdef uint8_t[::1] memory = np.empty(size + 64, np.uint8)
    return np.ndarray(length, dtype, memory.base, -<size_t>&memory[0] % 64)


include "shard.pxi"
include "descent.pxi"
include "adagrad.pxi"
include "screening.pxi"
include "scoring.pxi"
include "occurrences.pxi"
