# When the latest note falls, and each candidate against the notes that rhythm and metre single out.


cdef inline int latest_gap(const Moment* m, int back) noexcept nogil:
    return m.notes.gap[m.metre.note - back] if back <= m.metre.note else -1


cdef int known(const Moment* m, int _) noexcept nogil:
    return (latest_gap(m, 0) >= 0) + 2 * (m.metre.place != UNDEFINED)

per_note("known", known)


cdef int gap_value(const Moment* m, int _) noexcept nogil:
    return latest_gap(m, 0) if latest_gap(m, 0) >= 0 else UNDEFINED

per_note("gap", gap_value)


cdef int gap_ratio(const Moment* m, int _) noexcept nogil:
    cdef int gap = latest_gap(m, 0), before = latest_gap(m, 1)
    return m.ratios[before][gap] if gap >= 0 and before >= 0 else UNDEFINED

per_note("gap_ratio", gap_ratio)


cdef int rest(const Moment* m, int _) noexcept nogil:
    if latest_gap(m, 0) < 0:
        return UNDEFINED
    cdef Py_ssize_t i = m.metre.note
    cdef double length = m.notes.duration[i - 1]
    cdef double silence = m.notes.onset[i] - m.notes.onset[i - 1] - length
    return UNDEFINED if isnan(silence) else silence > max(0.24, 0.24 * length)

per_note("rest", rest)


cdef int weakness(const Moment* m, int _) noexcept nogil:
    cdef double strength = m.notes.strength[m.metre.note]
    return UNDEFINED if isnan(strength) else min(max(-(half_bits(strength) >> 1), 0), 4)

per_note("weakness", weakness)


cdef int bar_place(const Moment* m, int _) noexcept nogil:
    return min(m.metre.place, 127)

per_note("bar_place", bar_place)


cdef int first_place(const Moment* m, int _) noexcept nogil:
    return min(twelfths(m.notes.position[0]), 127)

per_note("first_place", first_place)


cdef int bar_length(const Moment* m, int _) noexcept nogil:
    return UNDEFINED if m.metre.place == UNDEFINED else min(twelfths(m.metre.bar_length), 127)

per_note("bar_length", bar_length)


cdef int bar_left(const Moment* m, int _) noexcept nogil:
    if m.metre.place == UNDEFINED or isnan(m.metre.bar_length):
        return UNDEFINED
    return clip(twelfths(m.metre.bar_length) - m.metre.place, 127)

per_note("bar_left", bar_left)


cdef int bar_number(const Moment* m, int _) noexcept nogil:
    return min(m.metre.bar + 1, 33) if counts_bars(&m.metre) else UNDEFINED

per_note("bar_number", bar_number)


cdef int bar_of_group(const Moment* m, int size) noexcept nogil:
    return (m.metre.bar & (size - 1)) + 1 if counts_bars(&m.metre) else UNDEFINED

per_note("bar_of_2", bar_of_group, 2)
per_note("bar_of_4", bar_of_group, 4)
per_note("bar_of_8", bar_of_group, 8)


cdef int since_long_note(const Moment* m, int _) noexcept nogil:
    return min(m.i - m.past.after_long_note, 12) if latest_gap(m, 0) >= 0 else UNDEFINED

per_note("since_long_note", since_long_note)


cdef void from_bars_back(const Moment* m, int bars, int8_t* out) noexcept nogil:
    cdef Py_ssize_t note = note_bars_back(&m.metre, &m.notes, bars)
    interval_from(m, m.notes.pitch[note] if note >= 0 else -1, 4, out)

per_candidate("from_1_bar_back", from_bars_back, 1)
per_candidate("from_2_bars_back", from_bars_back, 2)
per_candidate("from_4_bars_back", from_bars_back, 4)
per_candidate("from_8_bars_back", from_bars_back, 8)


cdef void step_against_bars_back(const Moment* m, int bars, int8_t* out) noexcept nogil:
    cdef Py_ssize_t note = note_bars_back(&m.metre, &m.notes, bars)
    if note > 0:
        step_against(m, steps(m.notes.pitch[note] - m.notes.pitch[note - 1]), out)
    else:
        undefined(m, out)

per_candidate("step_against_2_bars_back", step_against_bars_back, 2)
per_candidate("step_against_4_bars_back", step_against_bars_back, 4)


cdef void from_downbeat(const Moment* m, int _, int8_t* out) noexcept nogil:
    interval_from(m, m.past.on_downbeat, 5, out)

per_candidate("from_downbeat", from_downbeat)


cdef void from_first_downbeat(const Moment* m, int _, int8_t* out) noexcept nogil:
    interval_from(m, m.past.first_downbeat, OCTAVE, out)

per_candidate("from_first_downbeat", from_first_downbeat)


cdef void from_beat(const Moment* m, int _, int8_t* out) noexcept nogil:
    interval_from(m, m.past.on_beat, 5, out)

per_candidate("from_beat", from_beat)


cdef void from_long_note(const Moment* m, int _, int8_t* out) noexcept nogil:
    interval_from(m, m.past.long_note, 5, out)

per_candidate("from_long_note", from_long_note)
