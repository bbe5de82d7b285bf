# What memory says of each candidate.


cdef inline void longest_matches(
    const Moment* m, const Votes* votes, int kind, int8_t* out
) noexcept nogil:
    look_up(m, votes.longest, OUTCOMES, m.outcome[kind], out)


cdef void times_heard(const Moment* m, int _, int8_t* out) noexcept nogil:
    by_pitch(m, m.past.grade, out)

per_candidate("times_heard", times_heard)


cdef void recency(const Moment* m, int _, int8_t* out) noexcept nogil:
    cdef int8_t[PITCHES] values
    cdef int k, pitch
    memset(values, UNDEFINED, PITCHES)
    for k in range(m.past.distinct):
        pitch = m.past.recent[k]
        values[pitch] = count_grade(m.i - m.past.last_time[pitch])
    by_pitch(m, values, out)

per_candidate("recency", recency)


cdef void repeat(const Moment* m, int kind, int8_t* out) noexcept nogil:
    longest_matches(m, &m.echo[kind], kind, out)

per_candidate("repeat", repeat, AS_SYMBOL)
per_candidate("rhythm_repeat", repeat, AS_SYMBOL)
per_candidate("sequence", repeat, AS_STEP)


cdef void repeat_shortfall(const Moment* m, int _, int8_t* out) noexcept nogil:
    cdef const Votes* votes = &m.echo[<int>AS_SYMBOL]
    cdef int lane, run
    for lane in range(m.n_candidates):
        run = votes.longest[m.candidate[lane]]
        out[lane] = min(votes.best - run, 4) if run else UNDEFINED

per_candidate("repeat_shortfall", repeat_shortfall)


cdef int best_repeat(const Moment* m, int kind) noexcept nogil:
    return m.echo[kind].best if m.i else UNDEFINED

per_note("best_repeat", best_repeat, AS_SYMBOL)
per_note("best_rhythm_repeat", best_repeat, AS_SYMBOL)
per_note("best_sequence", best_repeat, AS_STEP)


cdef inline void graded_shares(
    const Moment* m, const Votes* votes, int kind, int top, int8_t* out
) noexcept nogil:
    cdef float[LANES] shares
    cdef int8_t[LANES] grades
    cdef int lane
    if m.n_candidates == 1:
        out[0] = share_grade(votes.shares[m.outcome[kind][0]], top)
        return
    for lane in range(LANES):  # A fixed length, and arrays of its own, let this be vectorised.
        shares[lane] = votes.shares[m.outcome[kind][lane]]
    for lane in range(LANES):
        grades[lane] = share_grade(shares[lane], top)
    memcpy(out, grades, LANES)


cdef void echo(const Moment* m, int kind, int8_t* out) noexcept nogil:
    graded_shares(m, &m.echo[kind], kind, 15, out)

per_candidate("echo", echo, AS_SYMBOL)
per_candidate("rhythm_echo", echo, AS_SYMBOL)
per_candidate("shape_echo", echo, AS_STEP)


cdef void from_echo(const Moment* m, int _, int8_t* out) noexcept nogil:
    interval_from(m, m.echo[<int>AS_SYMBOL].likest, 5, out)

per_candidate("from_echo", from_echo)


cdef void step_against_echo(const Moment* m, int _, int8_t* out) noexcept nogil:
    if m.echo[<int>AS_STEP].likest >= 0:
        step_against(m, m.echo[<int>AS_STEP].likest - NO_MOVE, out)
    else:
        undefined(m, out)

per_candidate("step_against_echo", step_against_echo)


cdef int familiarity(const Moment* m, int kind) noexcept nogil:
    return total_grade(m.echo[kind].total) if m.i else UNDEFINED

per_note("familiarity", familiarity, AS_SYMBOL)
per_note("shape_familiarity", familiarity, AS_STEP)


cdef void recalled(const Moment* m, int kind, int8_t* out) noexcept nogil:
    graded_shares(m, &m.recalled[kind], kind, 18, out)

per_candidate("recall", recalled, AS_SYMBOL)
per_candidate("rhythm_recall", recalled, AS_SYMBOL)
per_candidate("shape_recall", recalled, AS_STEP)
per_candidate("interval_recall", recalled, AS_INTERVAL)


cdef void recalled_run(const Moment* m, int kind, int8_t* out) noexcept nogil:
    longest_matches(m, &m.recalled[kind], kind, out)

per_candidate("far_repeat", recalled_run, AS_SYMBOL)
per_candidate("far_sequence", recalled_run, AS_STEP)


cdef void followed(const Moment* m, int index, int8_t* out) noexcept nogil:
    for lane in range(m.n_candidates):
        out[lane] = <int>(m.followed[index][m.candidate[lane]] + <float>0.5)

per_candidate("followed_pitch", followed, 0)
per_candidate("followed_pair", followed, 1)


cdef int longest_recall(const Moment* m, int kind) noexcept nogil:
    return m.recalled[kind].best if m.i else UNDEFINED

per_note("longest_recall", longest_recall, AS_SYMBOL)
per_note("longest_interval_recall", longest_recall, AS_INTERVAL)


cdef int remembered(const Moment* m, int _) noexcept nogil:
    return min(count_grade(m.pieces_before), 6)

per_note("pieces_heard", remembered)


cdef void known_leap(const Moment* m, int _, int8_t* out) noexcept nogil:
    cdef int8_t[LANES] at_pitch, transposed
    cdef uint8_t size
    cdef int lane
    longest_matches(m, &m.recalled[<int>AS_SYMBOL], AS_SYMBOL, at_pitch)
    longest_matches(m, &m.recalled[<int>AS_INTERVAL], AS_INTERVAL, transposed)
    for lane in range(m.n_candidates):
        size = abs(m.interval[lane])
        out[lane] = min(size // 6, 16) * ((at_pitch[lane] > 0) | (transposed[lane] > 2))

per_candidate("known_leap", known_leap)
