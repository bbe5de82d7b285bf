# Each candidate against the habits of the melody so far.

cdef int8_t[MOST_COUNTED + 1] COUNT_GRADES
COUNT_GRADES[:] = [count_grade(count) for count in range(MOST_COUNTED + 1)]


cdef inline void graded_by_pitch(const Moment* m, const int8_t* counts, int8_t* out) noexcept nogil:
    by_pitch(m, counts, out)
    look_up(m, COUNT_GRADES, MOST_COUNTED + 1, out, out)


cdef void preceded_pitch(const Moment* m, int _, int8_t* out) noexcept nogil:
    graded_by_pitch(m, m.habits.sources[m.previous], out)

per_candidate("preceded_pitch", preceded_pitch)


cdef void pitch_in_place(const Moment* m, int _, int8_t* out) noexcept nogil:
    if is_counted(m.metre.place):
        graded_by_pitch(m, m.habits.pitches_in_place[m.metre.place], out)
    else:
        undefined(m, out)

per_candidate("pitch_in_place", pitch_in_place)


cdef void step_in_place(const Moment* m, int _, int8_t* out) noexcept nogil:
    if not is_counted(m.metre.place):
        undefined(m, out)
        return
    cdef int8_t[LANES] places
    for lane in range(LANES):
        places[lane] = WIDEST_STEP + clip(m.step[lane], WIDEST_STEP)
    look_up(m, m.habits.steps_in_place[m.metre.place], 2 * WIDEST_STEP + 2, places, out)
    look_up(m, COUNT_GRADES, MOST_COUNTED + 1, out, out)

per_candidate("step_in_place", step_in_place)


cdef inline int size_share(const Moment* m, int semitones) noexcept nogil:
    """Return the twentieths of the moves so far that had a size, rounded down."""
    return <int>((20 * m.habits.sizes[semitones] + 0.5) * (1.0 / (m.i - 1)))


cdef void size_heard(const Moment* m, int _, int8_t* out) noexcept nogil:
    cdef int8_t[SMALL_TABLE] shares
    cdef int8_t[LANES] sizes
    cdef int size
    if m.i < 2:
        undefined(m, out)
        return
    for size in range(OCTAVE + 1):
        shares[size] = size_share(m, size)
    shares[OCTAVE + 1] = UNDEFINED
    leap(m, 0, sizes)
    look_up(m, shares, SMALL_TABLE, sizes, out)

per_candidate("size_heard", size_heard)


cdef int share_of_moves(const Moment* m, int semitones) noexcept nogil:
    return size_share(m, semitones) if m.i > 4 else UNDEFINED

per_note("repeat_share", share_of_moves, 0)
per_note("semitone_share", share_of_moves, 1)


cdef void fifths_heard(const Moment* m, int _, int8_t* out) noexcept nogil:
    cdef int8_t[SMALL_TABLE] values
    cdef const double* time = &m.habits.class_lengths[0]
    cdef double scale = 10 / m.habits.length
    cdef int k
    for k in range(OCTAVE):
        values[k] = <int>((time[k] + time[CLASS[k + 5]] + time[CLASS[k + 7]]) * scale + 1e-6)
    by_class(m, values, out)

per_candidate("fifths_heard", fifths_heard)


cdef inline bint has_pace(const Moment* m) noexcept nogil:
    return m.habits.length > 0 and latest_gap(m, 0) >= 0


cdef int pace(const Moment* m, int _) noexcept nogil:
    return ratio_class(m.habits.length, m.i) if has_pace(m) else UNDEFINED

per_note("pace", pace)


cdef int gap_against_pace(const Moment* m, int _) noexcept nogil:
    if not has_pace(m):
        return UNDEFINED
    return ratio_class(m.notes.gap_values[latest_gap(m, 0)], m.habits.length / m.i)

per_note("gap_against_pace", gap_against_pace)
