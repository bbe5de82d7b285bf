# The melody being heard.

cdef struct Notes:
    # Each points at the melody's first note. Times are in quarter notes, and NaN if unknown.
    const int64_t* pitch
    const int64_t* gap  # The timing symbol of the time since the onset before, or -1.
    const double* onset
    const double* duration
    const double* position  # In the bar.
    const double* strength
    const double* gap_values  # Quarter notes, by timing symbol.


cdef inline double length_of(const Notes* notes, Py_ssize_t i) noexcept nogil:
    """Return the quarter notes from note i to the next, or 1 if they are unknown."""
    return notes.gap_values[notes.gap[i + 1]] if notes.gap[i + 1] >= 0 else 1
