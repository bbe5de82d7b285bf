# All that a viewpoint may look at, and the table of the viewpoints' functions.

cdef extern from "tables.h" nogil:
    void look_up_lanes(const int8_t* table, int size, const uint8_t* indexes, int8_t* out)

cdef enum Outcome:
    # Memory's descriptions of a note. A timing model has the first alone, for its wait.
    AS_SYMBOL, AS_STEP, AS_INTERVAL

cdef struct Moment:
    Notes notes
    Py_ssize_t i  # The note being predicted. Its own pitch and duration must not be read.
    int previous  # The pitch before it.

    # What it might be: pitches or timing symbols. For pitches, also what follows from each.
    int n_candidates
    int8_t[LANES] candidate, pitch_class, interval, step
    uint8_t[3][LANES] outcome  # By Outcome: the candidate's place among a memory's Votes.

    Past past
    Habits habits
    Metre metre
    int pieces_before  # From which memory has carried over.
    Votes[2] echo  # By Outcome.
    Votes[3] recalled
    float[2][PITCHES] followed  # How often each pitch has followed the last one, and the last two.

    const Texture* texture
    Around around
    Votes[2] in_harmony  # Of pitches, and of intervals.

    # For timing.
    int[LANES] wait_twelfths, waits_heard
    int[PLACES] landings_heard
    int8_t[LANES][LANES] ratios  # The ratio_class of each timing symbol to each one before.

# A viewpoint writes a value for each candidate, or returns one for the note. ``option`` lets one
# function serve several, such as the intervals from one, two and four bars back.
ctypedef void (*PerCandidate)(const Moment* m, int option, int8_t* out) noexcept nogil
ctypedef int (*PerNote)(const Moment* m, int option) noexcept nogil

cdef struct Function:
    PerCandidate per_candidate  # One of these two is NULL.
    PerNote per_note
    int option

#: Each viewpoint's function, by name: whether it has a value per candidate, its address and its
#: option. "target:name" takes the place of "name" for one target.
FUNCTIONS = {}


cdef per_candidate(name, PerCandidate function, int option=0):
    FUNCTIONS[name] = True, <size_t>function, option


cdef per_note(name, PerNote function, int option=0):
    FUNCTIONS[name] = False, <size_t>function, option


cdef Function function_named(target, name) except *:
    tests_candidate, address, option = FUNCTIONS.get(f"{target}:{name}") or FUNCTIONS[name]
    if tests_candidate:
        return Function(<PerCandidate><size_t>address, NULL, option)
    return Function(NULL, <PerNote><size_t>address, option)


cdef inline void undefined(const Moment* m, int8_t* out) noexcept nogil:
    if m.n_candidates == 1:
        out[0] = UNDEFINED
    else:
        memset(out, UNDEFINED, LANES)


cdef inline void interval_from(const Moment* m, int pitch, int limit, int8_t* out) noexcept nogil:
    """Write each candidate's interval from a pitch, if there is one and it is within the limit."""
    cdef int lane
    cdef int8_t interval, reach = limit if pitch >= 0 else -1
    for lane in range(m.n_candidates):
        interval = m.candidate[lane] - pitch
        out[lane] = interval if -reach <= interval <= reach else UNDEFINED


cdef inline void step_against(const Moment* m, int step, int8_t* out) noexcept nogil:
    """Write by how many scale steps each candidate's move passes another, if it is within two."""
    cdef int lane
    cdef int8_t difference
    for lane in range(m.n_candidates):
        difference = m.step[lane] - step
        out[lane] = difference if -2 <= difference <= 2 else UNDEFINED


cdef inline void clipped_from(
    const Moment* m, int pitch, int low, int high, int8_t* out
) noexcept nogil:
    """Write each candidate's interval from a pitch, if there is one, held within bounds."""
    cdef int lane
    cdef int8_t interval
    for lane in range(m.n_candidates):
        interval = m.candidate[lane] - pitch
        out[lane] = max(<int8_t>low, min(interval, <int8_t>high)) if pitch >= 0 else UNDEFINED


cdef inline void class_from(const Moment* m, int pitch, int plus, int8_t* out) noexcept nogil:
    """Write each candidate's interval above a pitch class, with a number added."""
    cdef int lane
    cdef int8_t interval, origin = CLASS[pitch]
    for lane in range(m.n_candidates):
        interval = m.pitch_class[lane] - origin
        out[lane] = interval + (OCTAVE if interval < 0 else 0) + plus


cdef inline void look_up(
    const Moment* m, const int8_t* table, int size, const void* indexes, int8_t* out
) noexcept nogil:
    """Give each candidate its entry in a table. There is a byte of ``indexes`` for every lane."""
    if m.n_candidates == 1:
        out[0] = table[(<const uint8_t*>indexes)[0]]
    else:
        look_up_lanes(table, size, <const uint8_t*>indexes, out)


cdef inline void by_class(const Moment* m, const int8_t* values, int8_t* out) noexcept nogil:
    """Give each candidate the value of its pitch class, from a SMALL_TABLE."""
    look_up(m, values, SMALL_TABLE, m.pitch_class, out)


cdef inline void by_pitch(const Moment* m, const int8_t* values, int8_t* out) noexcept nogil:
    look_up(m, values, PITCHES, m.candidate, out)


cdef inline void copied(const Moment* m, const int8_t* values, int8_t* out) noexcept nogil:
    if m.n_candidates == 1:
        out[0] = values[0]
    else:
        memcpy(out, values, LANES)
