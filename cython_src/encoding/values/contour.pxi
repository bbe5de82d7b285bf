# Moves, register and the shape of the line.


cdef void pitch_value(const Moment* m, int _, int8_t* out) noexcept nogil:
    copied(m, m.candidate, out)

per_candidate("pitch", pitch_value)


cdef void interval_value(const Moment* m, int _, int8_t* out) noexcept nogil:
    copied(m, m.interval, out)

per_candidate("interval", interval_value)


cdef void contour(const Moment* m, int _, int8_t* out) noexcept nogil:
    clipped_from(m, m.previous, -1, 1, out)

per_candidate("contour", contour)


cdef void extended_contour(const Moment* m, int _, int8_t* out) noexcept nogil:
    for lane in range(m.n_candidates):
        out[lane] = sign(m.interval[lane]) * (1 + (abs(m.interval[lane]) > 5))

per_candidate("extended_contour", extended_contour)


cdef void leap(const Moment* m, int _, int8_t* out) noexcept nogil:
    for lane in range(m.n_candidates):
        out[lane] = min(abs(m.interval[lane]), OCTAVE + 1)

per_candidate("leap", leap)


cdef void step_value(const Moment* m, int _, int8_t* out) noexcept nogil:
    for lane in range(m.n_candidates):
        out[lane] = clip(m.step[lane], 8)

per_candidate("step", step_value)


cdef void distant(const Moment* m, int _, int8_t* out) noexcept nogil:
    memset(out, 0, m.n_candidates)

per_candidate("distant", distant)


cdef void from_opening(const Moment* m, int note, int8_t* out) noexcept nogil:
    interval_from(m, m.notes.pitch[note] if note < m.i else -1, 127, out)

per_candidate("from_first", from_opening, 0)
per_candidate("from_second", from_opening, 1)
per_candidate("from_third", from_opening, 2)


cdef void from_notes_back(const Moment* m, int back, int8_t* out) noexcept nogil:
    interval_from(m, m.notes.pitch[m.i - back] if back <= m.i else -1, 5, out)

per_candidate("from_2_back", from_notes_back, 2)
per_candidate("from_3_back", from_notes_back, 3)
per_candidate("from_4_back", from_notes_back, 4)


cdef void from_before_leap(const Moment* m, int _, int8_t* out) noexcept nogil:
    """The interval from the note that the last leap of a fourth or more left, within 12 notes."""
    cdef Py_ssize_t note = m.i - 2
    while note >= max(m.i - 12, 0) and abs(m.notes.pitch[note + 1] - m.notes.pitch[note]) < 5:
        note -= 1
    interval_from(m, m.notes.pitch[note] if note >= max(m.i - 12, 0) else -1, 4, out)

per_candidate("from_before_leap", from_before_leap)


cdef void from_turn(const Moment* m, int _, int8_t* out) noexcept nogil:
    interval_from(m, m.past.turn, 5, out)

per_candidate("from_turn", from_turn)


cdef void from_mean(const Moment* m, int _, int8_t* out) noexcept nogil:
    clipped_from(m, m.notes.pitch[0] + <int>floor(m.past.total / m.i + 0.5), -14, 14, out)

per_candidate("from_mean", from_mean)


cdef void above_range(const Moment* m, int _, int8_t* out) noexcept nogil:
    clipped_from(m, m.past.highest, -6, 6, out)

per_candidate("above_range", above_range)


cdef void below_range(const Moment* m, int _, int8_t* out) noexcept nogil:
    clipped_from(m, m.past.lowest, -6, 6, out)
    for lane in range(m.n_candidates):
        out[lane] = -out[lane]

per_candidate("below_range", below_range)


cdef int range_so_far(const Moment* m, int _) noexcept nogil:
    return min(m.past.highest - m.past.lowest, 24) if m.i else UNDEFINED

per_note("range", range_so_far)


cdef int direction_run(const Moment* m, int _) noexcept nogil:
    return clip(m.past.direction_run, 4) if m.i else UNDEFINED

per_note("run", direction_run)


cdef int notes_so_far(const Moment* m, int _) noexcept nogil:
    return count_grade(m.i) if m.i < 32 else min(half_bits(m.i), 14)

per_note("position", notes_so_far)
