# Bars, followed note by note. The length of a bar is inferred from the bar lines heard so far, so
# nothing depends on later notes or on a time signature.

cdef enum:
    TWELFTHS = 12  # Places are counted in twelfths of a quarter note.
    LOOK_BACK = 256  # Notes, when searching earlier bars.

cdef double SLACK = 0.12  # Quarter notes by which a played note may miss its place.

cdef struct Metre:
    Py_ssize_t note  # The latest whose onset is known.
    int place  # Its place in the bar, or UNDEFINED.
    int bar  # 0 is the first bar that is not a pickup.
    double bar_start, bar_length, former_length  # NaN until known.
    double furthest  # The latest position at which a note has begun in this bar.


cdef inline int twelfths(double quarters) noexcept nogil:
    """Keep a notated time, and move a played one to the nearest sixteenth note."""
    if not 0 <= quarters < 1e6:
        return UNDEFINED
    cdef int exact = <int>(quarters * TWELFTHS + 0.5)
    return exact if fabs(quarters * TWELFTHS - exact) < 0.04 else 3 * <int>(quarters * 4 + 0.5)


cdef inline int ratio_class(double longer, double shorter) noexcept nogil:
    """Return three times the base-2 logarithm of a ratio, rounded: 2 is 3:2, 3 is 2:1, 5 is 3:1."""
    return clip(<int>floor(3 * log2(longer / shorter) + 0.5), 9)


cdef void clear_metre(Metre* metre) noexcept nogil:
    metre[0] = Metre(0, UNDEFINED, 0, NAN, NAN, NAN, 0)


cdef int whole_bars(const Metre* metre, double passed) noexcept nogil:
    """Count the bars of the present length between two bar lines, or return 0 if it has changed.

    Several pass at once under a long note or rest. But it was one longer bar if a note began past
    the old length, or if the length before a short bar has come back.
    """
    cdef double bars = floor(passed / metre.bar_length + 0.5)
    if not (bars >= 1 and fabs(passed - bars * metre.bar_length) < 3 * SLACK):
        return 0
    if bars > 1 and (
        metre.furthest > metre.bar_length - SLACK or fabs(passed - metre.former_length) < SLACK
    ):
        return 0
    return <int>min(bars, 64)


cdef void follow_bars(Metre* metre, const Notes* notes, Py_ssize_t i) noexcept nogil:
    """Move on to note i. This reads its onset and metrical place, never its duration."""
    cdef double start = notes.onset[i] - notes.position[i], passed = start - metre.bar_start
    cdef int bars
    metre.note, metre.place = i, twelfths(notes.position[i])
    if isnan(start):
        return
    if isnan(metre.bar_start):
        metre.bar_start, metre.bar = start, -(notes.position[i] > SLACK)
    elif passed > 3 * SLACK:
        bars = whole_bars(metre, passed)
        metre.bar += max(bars, 1)
        metre.bar_start = start
        if bars:
            metre.former_length = NAN
        else:
            # A first length may span several bars, under a long opening note.
            metre.former_length = metre.bar_length if metre.bar > 2 else NAN
            metre.bar_length = twelfths(min(passed, 1000)) / <double>TWELFTHS
    metre.furthest = notes.position[i]


cdef inline bint counts_bars(const Metre* metre) noexcept nogil:
    return metre.place != UNDEFINED and not isnan(metre.bar_start)


cdef Py_ssize_t note_bars_back(const Metre* metre, const Notes* notes, int bars) noexcept nogil:
    """Find the note that had last begun so many bars before the latest onset, or -1."""
    cdef Py_ssize_t note = metre.note - 1, oldest = max(0, metre.note - LOOK_BACK)
    cdef double time = notes.onset[metre.note] - bars * metre.bar_length + SLACK
    if isnan(time):
        return -1
    while note - 8 >= oldest and notes.onset[note - 8] > time:
        note -= 8
    while note >= oldest and notes.onset[note] > time:
        note -= 1
    return note if note >= oldest and notes.onset[note] <= time else -1
