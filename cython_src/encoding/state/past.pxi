# A summary of the melody's notes before the present one.

cdef struct Past:
    int[PITCHES] count, last_time
    int[OCTAVE] class_count, class_time  # A time is 1 more than the number of the latest such note.
    int8_t[PITCHES] grade  # Of the count.
    int8_t[SMALL_TABLE] class_grade
    int[PITCHES] recent  # Distinct pitches, the latest first.
    int distinct, lowest, highest, direction_run
    double total  # Of the heights above the first note.
    double fifths_x, fifths_y  # The sum of the notes' places on the circle of fifths.
    double[KEYS] key_fits, timed_key_fits, recent_key_fits
    int timed_key, recent_key  # The best of those fits.
    int centre  # The pitch class nearest to that sum, above the first note.
    int on_downbeat, on_beat, long_note, turn  # The latest such pitches, or -1.
    int first_downbeat  # Its pitch, or -1.
    int heading  # The direction of the last rise or fall.
    Py_ssize_t after_long_note  # The number of the note that followed the long one.


cdef void clear_past(Past* past) noexcept nogil:
    memset(past, 0, sizeof(Past))
    past.on_downbeat = past.on_beat = past.long_note = past.turn = past.first_downbeat = -1


cdef void add_to_past(Past* past, const Notes* notes, Py_ssize_t i) noexcept nogil:
    """Add note i. This waits until the next onset is known, which says how long the note was."""
    cdef int place = 0, pitch = notes.pitch[i], pitch_class = class_above(pitch, notes.pitch[0])
    cdef int direction = sign(pitch - notes.pitch[i - 1]) if i else 0
    cdef double length = length_of(notes, i)
    cdef double accent = 1.5 if notes.strength[i] >= 0.5 else 1

    while place < past.distinct and past.recent[place] != pitch:
        place += 1
    past.distinct += place == past.distinct
    memmove(&past.recent[1], &past.recent[0], place * sizeof(int))
    past.recent[0] = pitch
    past.count[pitch] += 1
    past.class_count[CLASS[pitch]] += 1
    past.grade[pitch] = count_grade(past.count[pitch])
    past.class_grade[CLASS[pitch]] = count_grade(past.class_count[CLASS[pitch]])
    past.last_time[pitch], past.class_time[CLASS[pitch]] = i, i + 1

    past.lowest = min(past.lowest, pitch) if i else pitch
    past.highest = max(past.highest, pitch)
    past.total += pitch - notes.pitch[0]
    if sign(past.direction_run) != direction:
        past.direction_run = 0
    past.direction_run += direction
    if direction * past.heading < 0:
        past.turn = notes.pitch[i - 1]
    past.heading = direction or past.heading

    past.fifths_x += FIFTHS_X[pitch_class]
    past.fifths_y += FIFTHS_Y[pitch_class]
    add_to_keys(past.key_fits, pitch_class, 1)
    add_to_keys(past.timed_key_fits, pitch_class, min(length, 2) * accent)
    for key in range(KEYS):
        past.recent_key_fits[key] *= 0.88
    add_to_keys(past.recent_key_fits, pitch_class, 1)
    past.timed_key, past.recent_key = best_key(past.timed_key_fits), best_key(past.recent_key_fits)
    past.centre = central_class(past.fifths_x, past.fifths_y)

    if notes.position[i] < SLACK:
        past.on_downbeat = pitch
        if past.first_downbeat < 0:
            past.first_downbeat = pitch
    if twelfths(notes.position[i]) % TWELFTHS == 0:
        past.on_beat = pitch
    if notes.gap[i] >= 0 and length >= 1.99 * notes.gap_values[notes.gap[i]] and length > 0.99:
        past.long_note, past.after_long_note = pitch, i + 1
