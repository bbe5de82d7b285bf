# Each candidate in the chord and the key of all the parts.


cdef inline bint alone(const Moment* m, int8_t* out) noexcept nogil:
    """If nothing is known of other parts, leave the candidates undefined and return True."""
    if not m.around.known:
        undefined(m, out)
    return not m.around.known


cdef inline void class_over(const Moment* m, int pitch, int plus, int8_t* out) noexcept nogil:
    if m.around.known and pitch >= 0:
        class_from(m, pitch, plus, out)
    else:
        undefined(m, out)


cdef void above_bass(const Moment* m, int _, int8_t* out) noexcept nogil:
    class_over(m, m.around.bass, 0, out)

per_candidate("above_bass", above_bass)


cdef void chord_role(const Moment* m, int _, int8_t* out) noexcept nogil:
    cdef int8_t[SMALL_TABLE] values
    cdef int k, classes
    if not m.around.known or not m.around.classes:
        undefined(m, out)
        return
    for k in range(OCTAVE):
        classes = counted_from(m.around.classes, k)
        values[k] = -CHORD_ROLE[classes] if classes & 1 else CHORD_ROLE[classes | 1]
    by_class(m, values, out)

per_candidate("chord_role", chord_role)


cdef inline const Chord* earlier_chord(const Moment* m, int which) noexcept nogil:
    if which == 0:
        return &m.texture.before
    return &m.texture.clear if which == 1 else &m.texture.on_beat


cdef void over_chord(const Moment* m, int which, int8_t* out) noexcept nogil:
    cdef const Chord* chord = earlier_chord(m, which)
    if m.around.known and 0 < chord.type <= 20:
        class_from(m, chord.root, OCTAVE * (chord.type - 1) - 120, out)
    else:
        undefined(m, out)

per_candidate("over_chord_before", over_chord, 0)
per_candidate("over_clear_chord", over_chord, 1)


cdef void in_chord(const Moment* m, int which, int8_t* out) noexcept nogil:
    cdef int8_t[SMALL_TABLE] values
    cdef const Chord* chord = earlier_chord(m, which)
    cdef int k
    if not alone(m, out):
        for k in range(OCTAVE):
            values[k] = (chord.classes >> k) & 1 if chord.bass >= 0 else UNDEFINED
        by_class(m, values, out)

per_candidate("in_chord_before", in_chord, 0)
per_candidate("in_beat_chord", in_chord, 2)


cdef inline int implied_chord(int classes) noexcept nogil:
    """Return 0 to 3 for a major, minor, diminished or dominant-seventh harmony, or else -1."""
    cdef int kind = CHORD_TYPE[classes]
    if kind == 1 or kind == 8 or kind == 12:
        return 0
    if kind == 2 or kind == 5 or kind == 13:
        return 1
    if kind == 3 or kind == 6:
        return 2
    return 3 if kind == 4 or kind == 10 else -1


cdef void makes_chord(const Moment* m, int in_key, int8_t* out) noexcept nogil:
    """The harmony that each candidate completes, with its root above the tonic or the last root."""
    cdef int8_t[SMALL_TABLE] values
    cdef int k, classes, kind
    if not m.around.known or not (in_key or m.texture.clear.bass >= 0):
        undefined(m, out)
        return
    cdef int origin = m.texture.origin + m.around.overall_key if in_key else m.texture.clear.root
    cdef int plus = 48 * (m.around.overall_key // OCTAVE) if in_key else 0
    for k in range(OCTAVE):
        classes = counted_from(m.around.classes | 1 << k, origin)
        kind = implied_chord(classes)
        values[k] = plus + OCTAVE * kind + CHORD_ROOT[classes] if kind >= 0 else UNDEFINED
    by_class(m, values, out)

per_candidate("root_move", makes_chord, False)
per_candidate("chord_degree", makes_chord, True)


cdef void doubling(const Moment* m, int _, int8_t* out) noexcept nogil:
    cdef int8_t[SMALL_TABLE] values
    if not alone(m, out):
        for k in range(OCTAVE):
            values[k] = min(m.around.class_count[k], 3)
        by_class(m, values, out)

per_candidate("doubling", doubling)


cdef void clashes(const Moment* m, int intervals, int8_t* out) noexcept nogil:
    """Count the sounding classes at the intervals whose bits are set."""
    cdef int8_t[SMALL_TABLE] values
    cdef int k
    if not alone(m, out):
        for k in range(OCTAVE):
            values[k] = min(count_bits(counted_from(m.around.classes, k) & intervals), 3)
        by_class(m, values, out)

per_candidate("dissonances", clashes, 0b110001000110)
per_candidate("semitone_clashes", clashes, 0b100000000010)


cdef void texture_degree(const Moment* m, int local, int8_t* out) noexcept nogil:
    if not alone(m, out):
        degree_in(m, m.texture.origin, m.around.local_key if local else m.around.overall_key, out)

per_candidate("local_degree", texture_degree, True)
per_candidate("overall_degree", texture_degree, False)


cdef void local_fifths(const Moment* m, int _, int8_t* out) noexcept nogil:
    if not alone(m, out):
        fifths_from(m, m.texture.origin + central_class(m.texture.fifths_x, m.texture.fifths_y), True, out)

per_candidate("local_fifths", local_fifths)


cdef void class_recency(const Moment* m, int _, int8_t* out) noexcept nogil:
    cdef int8_t[SMALL_TABLE] values
    cdef int k, last
    if not alone(m, out):
        for k in range(OCTAVE):
            last = m.texture.class_onset[k]
            values[k] = count_grade(m.texture.onsets + (not m.texture.is_open) - last) if last else 11
        by_class(m, values, out)

per_candidate("class_recency", class_recency)


cdef void inflection(const Moment* m, int _, int8_t* out) noexcept nogil:
    if not alone(m, out):
        by_inflection(m, m.texture.class_onset, out)

per_candidate("inflection", inflection)


cdef void harmony_repeat(const Moment* m, int kind, int8_t* out) noexcept nogil:
    cdef const Votes* votes = &m.in_harmony[kind != AS_SYMBOL]
    if not alone(m, out):
        for lane in range(m.n_candidates):
            out[lane] = votes.longest[m.outcome[kind][lane]]

per_candidate("harmony_repeat", harmony_repeat, AS_SYMBOL)
per_candidate("harmony_sequence", harmony_repeat, AS_INTERVAL)


cdef int sounding_chord(const Moment* m, int _) noexcept nogil:
    if not m.around.known or m.around.bass < 0:
        return UNDEFINED
    return CHORD_ROLE[counted_from(m.around.classes, m.around.bass)]

per_note("sounding_chord", sounding_chord)


cdef int previous_role(const Moment* m, int _) noexcept nogil:
    if not m.around.known or not m.i:
        return UNDEFINED
    return CHORD_ROLE[counted_from(m.texture.before.classes, m.previous) | 1]

per_note("previous_role", previous_role)


cdef int bass_degree(const Moment* m, int _) noexcept nogil:
    if not m.around.known or m.around.bass < 0:
        return UNDEFINED
    cdef int key = m.around.overall_key
    return class_above(m.around.bass, m.texture.origin + key) + key // OCTAVE * OCTAVE

per_note("bass_degree", bass_degree)


cdef int bass_over_root(const Moment* m, int _) noexcept nogil:
    if not m.around.known or m.around.bass < 0 or m.texture.clear.bass < 0:
        return UNDEFINED
    return class_above(m.around.bass, m.texture.clear.root)

per_note("bass_over_root", bass_over_root)
