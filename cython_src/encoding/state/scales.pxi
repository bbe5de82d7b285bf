# Units, and the coarse scales on which viewpoints report counts and shares.

cdef enum:
    PITCHES = 128
    OCTAVE = 12
    OTHERS = LANES - 1  # The lane for every candidate without a lane of its own.
    NO_MOVE = 128  # Added to an interval or a step, so that it can index an array.
    OUTCOMES = 256
    SMALL_TABLE = 16  # A table for look_up has a multiple of this many entries.

cdef float FORGOTTEN = 3.5  # Nats of fading, about five half-lives, past which a match is not found.

cdef uint8_t[256] CLASS  # The pitch class of a pitch.
CLASS[:] = [pitch % 12 for pitch in range(256)]

cdef int8_t[OUTCOMES] STEPS  # Scale steps, by semitones plus NO_MOVE.
STEPS[:] = [int(np.sign(d)) * ((7 * abs(d) + 6) // 12) for d in range(-128, 128)]

cdef uint8_t[256] BITS_SET
BITS_SET[:] = [bin(byte).count("1") for byte in range(256)]


cdef inline int clip(int value, int limit) noexcept nogil:
    return max(-limit, min(value, limit))


cdef inline int sign(int x) noexcept nogil:
    return (x > 0) - (x < 0)


cdef inline int steps(int semitones) noexcept nogil:
    return STEPS[semitones + NO_MOVE]


cdef inline int class_above(int pitch, int other) noexcept nogil:
    """Return the interval from ``other`` up to ``pitch``, less any octaves."""
    return CLASS[pitch + OCTAVE - CLASS[other]]


cdef inline int count_bits(uint16_t bits) noexcept nogil:
    return BITS_SET[bits & 255] + BITS_SET[bits >> 8]


cdef inline int half_bits(float x) noexcept nogil:
    """Return about twice the base-2 logarithm of a positive number, rounded down."""
    cdef int32_t bits
    memcpy(&bits, &x, 4)
    return (bits >> 22) - 254


cdef inline int count_grade(int count) noexcept nogil:
    """Grade a count: 0, 1, 2, 3, then 4 from four, 5 from six, 6 from eight, 7 from twelve..."""
    return count if count < 2 else min(half_bits(count), 10)


cdef inline int share_grade(float share, int top) noexcept nogil:
    """Grade a share of the votes from 0 to ``top``: a grade per doubling of the odds, with 9 for
    odds of 3 to 2."""
    cdef int level = half_bits(share / (<float>1.001 - share) + <float>1e-9)
    return max(0, min(top, (level + 17) >> 1))


cdef inline int total_grade(float votes) noexcept nogil:
    """Grade a total of votes from 0 to 20: a grade per doubling, with 8 for one vote."""
    return max(0, min(20, (half_bits(votes + <float>1e-9) >> 1) + 8))
