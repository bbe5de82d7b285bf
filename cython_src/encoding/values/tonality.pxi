# Each candidate in the scale and key heard so far.


cdef inline void degree_in(const Moment* m, int origin, int key, int8_t* out) noexcept nogil:
    """Write degrees in a key whose tonic counts from the pitch ``origin``; 12 more in minor."""
    class_from(m, origin + key, key // OCTAVE * OCTAVE, out)


cdef void pitch_class_value(const Moment* m, int _, int8_t* out) noexcept nogil:
    copied(m, m.pitch_class, out)

per_candidate("pitch_class", pitch_class_value)


cdef void class_from_first(const Moment* m, int _, int8_t* out) noexcept nogil:
    class_from(m, m.notes.pitch[0], 0, out)

per_candidate("class_from_first", class_from_first)


cdef void degree(const Moment* m, int _, int8_t* out) noexcept nogil:
    class_from(m, m.notes.pitch[0] + best_key(m.past.key_fits), 0, out)

per_candidate("degree", degree)


cdef void key_degree(const Moment* m, int _, int8_t* out) noexcept nogil:
    degree_in(m, m.notes.pitch[0], best_key(m.past.key_fits), out)

per_candidate("key_degree", key_degree)


cdef void timed_degree(const Moment* m, int _, int8_t* out) noexcept nogil:
    degree_in(m, m.notes.pitch[0], m.past.timed_key, out)

per_candidate("timed_degree", timed_degree)


cdef int8_t[2][SMALL_TABLE] FIFTHS  # By interval: fifths on the circle, without and with sign.
for _fifths in range(-6, 6):
    FIFTHS[0][7 * (_fifths + 12) % 12], FIFTHS[1][7 * (_fifths + 12) % 12] = abs(_fifths), _fifths


cdef void fifths_from(const Moment* m, int centre, bint with_sign, int8_t* out) noexcept nogil:
    cdef int8_t[LANES] above
    class_from(m, centre, 0, above)
    look_up(m, FIFTHS[with_sign], SMALL_TABLE, above, out)


cdef void fifths(const Moment* m, int with_sign, int8_t* out) noexcept nogil:
    fifths_from(m, m.notes.pitch[0] + m.past.centre, with_sign, out)

per_candidate("fifths", fifths, True)
per_candidate("remoteness", fifths, False)


cdef void class_heard(const Moment* m, int _, int8_t* out) noexcept nogil:
    by_class(m, m.past.class_grade, out)

per_candidate("class_heard", class_heard)


cdef void own_step(const Moment* m, int _, int8_t* out) noexcept nogil:
    """The move in steps of the pitch classes heard so far, and the candidate's, up to six."""
    cdef int8_t[2 * SMALL_TABLE] values  # By interval, from an octave down.
    cdef uint8_t[LANES] places
    cdef const int* count = &m.past.class_count[0]
    cdef int k, up = 1, down = -1
    values[OCTAVE], values[2 * OCTAVE + 1] = 0, UNDEFINED
    for k in range(1, OCTAVE + 1):
        values[OCTAVE + k], values[OCTAVE - k] = min(up, 6), max(down, -6)
        up += count[CLASS[m.previous + k]] > 0
        down -= count[CLASS[m.previous + OCTAVE - k]] > 0
    for k in range(LANES):
        places[k] = min(<uint8_t>(m.interval[k] + OCTAVE), <uint8_t>(2 * OCTAVE + 1))
    look_up(m, values, 2 * SMALL_TABLE, places, out)

per_candidate("own_step", own_step)


cdef void clash(const Moment* m, int _, int8_t* out) noexcept nogil:
    cdef int8_t[SMALL_TABLE] values
    cdef const int* count = &m.past.class_count[0]
    cdef int k
    for k in range(OCTAVE):
        values[k] = 0 if count[k] else count_grade(count[CLASS[k + 1]] + count[CLASS[k + 11]])
    by_class(m, values, out)

per_candidate("clash", clash)


cdef void recent_degree(const Moment* m, int _, int8_t* out) noexcept nogil:
    degree_in(m, m.notes.pitch[0], m.past.recent_key, out)

per_candidate("recent_degree", recent_degree)


cdef void by_inflection(const Moment* m, const int* last, int8_t* out) noexcept nogil:
    """Given when each class last sounded: 1 if the one below has since, plus 2 for the one above."""
    cdef int8_t[SMALL_TABLE] values
    cdef int k
    for k in range(OCTAVE):
        values[k] = (last[CLASS[k + 11]] > last[k]) + 2 * (last[CLASS[k + 1]] > last[k])
    by_class(m, values, out)


cdef void own_inflection(const Moment* m, int _, int8_t* out) noexcept nogil:
    by_inflection(m, m.past.class_time, out)

per_candidate("own_inflection", own_inflection)


cdef void class_ago(const Moment* m, int _, int8_t* out) noexcept nogil:
    cdef int8_t[SMALL_TABLE] values
    cdef int k, time
    for k in range(OCTAVE):
        time = m.past.class_time[k]
        values[k] = count_grade(m.i + 1 - time) if time else UNDEFINED
    by_class(m, values, out)

per_candidate("class_ago", class_ago)


cdef void outline(const Moment* m, int _, int8_t* out) noexcept nogil:
    """The kind of chord that each candidate makes with the last three notes."""
    cdef int8_t[SMALL_TABLE] values
    cdef int k, classes = 0
    for k in range(1, min(m.i, 3) + 1):
        classes |= 1 << CLASS[m.notes.pitch[m.i - k]]
    for k in range(OCTAVE):
        values[k] = CHORD_TYPE[classes | 1 << k]
    by_class(m, values, out)

per_candidate("outline", outline)
