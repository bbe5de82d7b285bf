"""Melodies to viewpoint values, in one causal pass.

``state/`` keeps track of what has been heard. ``values/`` has a function for each built-in
viewpoint, which reads that state and changes nothing; music21_pulse.viewpoints declares it under
the same name. The listeners walk through the notes, and call the functions that a model uses.
"""

cimport cython
from libc.math cimport INFINITY, M_LN2, NAN, exp2, fabs, floor, isnan, log, log2, logf
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport abs
from libc.string cimport memchr, memcmp, memcpy, memmove, memset

from lanes cimport LANES, UNDEFINED, lanes_exp, lanes_within, lowest_bit

import numpy as np

include "state/scales.pxi"
include "state/notes.pxi"
include "state/keys.pxi"
include "state/metre.pxi"
include "state/past.pxi"
include "state/habits.pxi"
include "state/echoes.pxi"
include "state/recall.pxi"
include "state/chords.pxi"
include "state/texture.pxi"
include "moment.pxi"

include "values/contour.pxi"
include "values/tonality.pxi"
include "values/memory.pxi"
include "values/metre.pxi"
include "values/habits.pxi"
include "values/harmony.pxi"
include "values/counterpoint.pxi"
include "values/timing.pxi"

include "shortlist.pxi"
include "listener.pxi"
include "pitch_listener.pxi"
include "polyphonic_listener.pxi"
include "timing_listener.pxi"


def address(const uint8_t[::1] memory):
    return <size_t>&memory[0]
