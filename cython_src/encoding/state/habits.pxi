# The habits of a melody: which moves it has made, and what it has done at each place in the bar.

cdef enum:
    PLACES = 128
    LONGEST_NOTE = 4
    MOST_COUNTED = 47  # No count has a higher grade.
    WIDEST_STEP = 15  # Wider moves count as this one.

cdef struct Habits:
    int[PITCHES] sizes  # Of the moves, in semitones.
    double[OCTAVE] class_lengths  # In quarter notes. No note counts for more than LONGEST_NOTE.
    double length  # Their sum.
    # These counts stop at MOST_COUNTED.
    int8_t[PITCHES][PITCHES] sources  # By the pitch that was reached, and the one that was left.
    int8_t[PLACES][PITCHES] pitches_in_place
    int8_t[PLACES][2 * WIDEST_STEP + 2] steps_in_place


cdef inline void count_up(int8_t* count) noexcept nogil:
    count[0] += count[0] < MOST_COUNTED


cdef inline bint is_counted(int place) noexcept nogil:
    return 0 <= place < PLACES


cdef void add_to_habits(Habits* habits, const Notes* notes, Py_ssize_t i) noexcept nogil:
    """Add note i, once the next onset is known."""
    cdef int pitch = notes.pitch[i], place = twelfths(notes.position[i])
    cdef int move = pitch - notes.pitch[i - 1] if i else 0
    cdef double length = min(length_of(notes, i), LONGEST_NOTE)
    habits.class_lengths[CLASS[pitch]] += length
    habits.length += length
    if is_counted(place):
        count_up(&habits.pitches_in_place[place][pitch])
    if i:
        habits.sizes[abs(move)] += 1
        count_up(&habits.sources[pitch][pitch - move])
        if is_counted(place):
            count_up(&habits.steps_in_place[place][WIDEST_STEP + clip(steps(move), WIDEST_STEP)])
