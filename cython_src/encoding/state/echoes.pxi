# Memory for the recent past: how the present moment resembles each of the last WINDOW notes.
#
# A cue is one known fact about a moment, such as the pitch before it or its place in the bar.
# Everything is stored by distance back, so a match that goes on stays at the same index.

cpdef enum:
    WINDOW = 256

cdef enum Cue:
    LAST_PITCH, LAST_STEP, LAST_CONTOUR, LAST_GAP, PLACE, PLACE_IN_2_BARS, PLACE_IN_4_BARS, N_CUES

cpdef enum:
    # Resemblance weighs each cue three ways (now, lately, all along), then the distance back and
    # being the opening note, and ends with a constant.
    ECHO_WEIGHTS = 3 * N_CUES + 3

cdef enum:
    MAX_RUN = 16

cdef extern from "echoes.h" nogil:
    int lanes_init()
    # Update one cue's three measures: its run of matches, and their sums fading by 0.7 and 0.95.
    void echo_compare(
        const float* past, float present, int n, float* run, float* lately, float* all_along)
    # Add the weighted measures of all cues to each vote's logarithm, and take the exponential.
    void echo_votes(
        const float* run, const float* lately, const float* all_along, const float* weights,
        int n_cues, int n, float* votes)

lanes_init()

cdef float FAINT = 0.05  # A vote.
cdef float[WINDOW] LOG_DISTANCE
LOG_DISTANCE[:] = np.log(np.arange(1, WINDOW + 1)).tolist()

cdef struct Echoes:
    int heard  # Notes of this piece so far.
    int reach  # How many notes are remembered.
    int newest  # Where the doubled rings hold the last note. They fill backwards.
    int n_cues  # The cues of rhythm count from the first note that has one.
    float fading  # Nats by which a vote falls with each note of distance.
    float[N_CUES] present
    float[N_CUES][2 * WINDOW] cues  # NaN where unknown, which matches nothing.
    int16_t[2][2 * WINDOW] outcomes  # Two descriptions of what came, or -1.
    float[N_CUES][WINDOW] run, lately, all_along

cdef struct Votes:
    # What memory expects, for one description of the outcome.
    float[OUTCOMES] shares
    int8_t[OUTCOMES] longest  # The longest exact match that led to each outcome.
    int best  # The longest of all.
    float total
    int likest  # What followed the moment with the greatest vote, or -1 if that is faint.


cdef inline int padded(const Echoes* echoes) noexcept nogil:
    return (echoes.reach + 7) & ~7


cdef void clear_matches(Echoes* echoes, int start, int stop) noexcept nogil:
    cdef int cue, back
    for cue in range(N_CUES):
        for back in range(start, stop):
            echoes.run[cue][back] = echoes.lately[cue][back] = echoes.all_along[cue][back] = 0


cdef void begin_echoes(Echoes* echoes, bint carry_over) noexcept nogil:
    echoes.heard, echoes.n_cues = 0, LAST_GAP
    if not carry_over:
        echoes.reach = echoes.newest = 0
    clear_matches(echoes, 0, padded(echoes))


cdef void set_pitch_cues(float* cues, const Notes* notes, Py_ssize_t i) noexcept nogil:
    """Set the cues that come from the pitches before note i."""
    cues[<int>LAST_PITCH] = notes.pitch[i - 1] if i > 0 else NAN
    cues[<int>LAST_STEP] = steps(notes.pitch[i - 1] - notes.pitch[i - 2]) if i > 1 else NAN
    cues[<int>LAST_CONTOUR] = sign(notes.pitch[i - 1] - notes.pitch[i - 2]) if i > 1 else NAN


cdef void set_rhythm_cues(float* cues, const Notes* notes, const Metre* metre) noexcept nogil:
    """Set the cues that come from the latest onset."""
    cdef bint in_bars = counts_bars(metre)
    cues[<int>LAST_GAP] = notes.gap[metre.note] if notes.gap[metre.note] >= 0 else NAN
    cues[<int>PLACE] = metre.place if metre.place != UNDEFINED else NAN
    cues[<int>PLACE_IN_2_BARS] = 2 * metre.place + (metre.bar & 1) if in_bars else NAN
    cues[<int>PLACE_IN_4_BARS] = 4 * metre.place + (metre.bar & 3) if in_bars else NAN


cdef void compare(Echoes* echoes) noexcept nogil:
    """Match the present cues against those at each distance."""
    for cue in range(echoes.n_cues):
        echo_compare(
            &echoes.cues[cue][echoes.newest], echoes.present[cue], padded(echoes),
            echoes.run[cue], echoes.lately[cue], echoes.all_along[cue],
        )


cdef void remember(Echoes* echoes, int outcome, int other_outcome) noexcept nogil:
    """Keep the present moment, with two descriptions of what came."""
    cdef int cue, newest = (echoes.newest - 1) & (WINDOW - 1)
    for cue in range(N_CUES):
        echoes.cues[cue][newest] = echoes.cues[cue][newest + WINDOW] = echoes.present[cue]
    echoes.outcomes[0][newest] = echoes.outcomes[0][newest + WINDOW] = outcome
    echoes.outcomes[1][newest] = echoes.outcomes[1][newest + WINDOW] = other_outcome
    if echoes.reach < WINDOW:
        # Loops run on to a multiple of eight, so the entries past the reach may hold old matches.
        clear_matches(echoes, echoes.reach, min(echoes.reach + (1 if echoes.reach % 8 else 8), WINDOW))
        echoes.reach += 1
    echoes.newest = newest
    echoes.heard += 1


cdef void find_runs(const Echoes* echoes, int cue, int kind, Votes* votes) noexcept nogil:
    """For each outcome of one kind, find the longest exact match of a cue that led to it."""
    cdef const int16_t* outcomes = &echoes.outcomes[kind][echoes.newest]
    cdef int back, outcome, run, best = 0, reach = echoes.reach
    if echoes.fading:
        reach = <int>min(reach, FORGOTTEN / echoes.fading)
    memset(votes.longest, 0, OUTCOMES)
    for back in range(reach):
        outcome = outcomes[back] & (OUTCOMES - 1)
        run = min(<int>echoes.run[cue][back], MAX_RUN) if outcomes[back] >= 0 else 0
        if run > votes.longest[outcome]:
            votes.longest[outcome] = run
            best = max(best, run)
    votes.best = best


cdef void vote(const Echoes* echoes, const float* weights, int kind, Votes* votes) noexcept nogil:
    """Let each remembered note vote for its outcome, by how its moment resembles this one.

    One vote abstains, so weak resemblances give small shares.
    """
    cdef float[WINDOW] each
    cdef const int16_t* outcomes = &echoes.outcomes[kind][echoes.newest]
    cdef int back, k, n = padded(echoes)
    cdef float distance = weights[3 * N_CUES], constant = weights[3 * N_CUES + 2]
    cdef float fading = echoes.fading
    cdef float[8] sums
    for back in range(n):
        each[back] = distance * LOG_DISTANCE[back] + constant - fading * back
    if 0 < echoes.heard <= WINDOW:
        each[echoes.heard - 1] += weights[3 * N_CUES + 1]
    echo_votes(echoes.run[0], echoes.lately[0], echoes.all_along[0], weights, echoes.n_cues, n, each)
    for back in range(n):
        each[back] *= (outcomes[back] >= 0) & (back < echoes.reach)
    memset(sums, 0, sizeof(sums))
    for back in range(0, n, 8):
        for k in range(8):
            sums[k] += each[back + k]
    votes.total = 0
    for k in range(8):
        votes.total += sums[k]
    memset(votes.shares, 0, sizeof(votes.shares))
    cdef float scale = 1 / (votes.total + 1), greatest = FAINT
    votes.likest = -1
    for back in range(echoes.reach):
        votes.shares[outcomes[back] & (OUTCOMES - 1)] += each[back] * scale
        if each[back] > greatest:
            greatest, votes.likest = each[back], outcomes[back]
