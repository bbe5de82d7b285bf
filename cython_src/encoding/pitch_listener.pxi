# Listening for the next pitch.

cdef enum RecallCue:
    CUE_PITCH, CUE_STEP, CUE_INTERVAL, CUE_GAP, CUE_PLACE, N_RECALL_CUES

cpdef enum:
    RECALL_WEIGHTS = 2 * N_RECALL_CUES + 3

#: The (cue, order) of each index through which moments are recalled.
PITCH_INDEXES = [(CUE_PITCH, 1), (CUE_PITCH, 2), (CUE_PITCH, 10), (CUE_STEP, 3), (CUE_STEP, 8)]


cdef void set_recall_cues(
    uint16_t* cues, const Notes* notes, Py_ssize_t i, const Metre* metre
) noexcept nogil:
    """Describe the pitches before note i, and the latest onset."""
    cdef int interval = notes.pitch[i - 1] - notes.pitch[i - 2] if i > 1 else 0
    cues[<int>CUE_PITCH] = 1 + notes.pitch[i - 1] if i else 0
    cues[<int>CUE_STEP] = NO_MOVE + steps(interval) if i > 1 else 0
    cues[<int>CUE_INTERVAL] = NO_MOVE + interval if i > 1 else 0
    cues[<int>CUE_GAP] = 1 + notes.gap[metre.note]
    cues[<int>CUE_PLACE] = 1 + min(metre.place, 60000) if metre.place != UNDEFINED else 0


cdef class RememberingListener(Listener):
    """A listener with memories, which it keeps only if it is given their weights.

    ``echo`` is (sets, ECHO_WEIGHTS) and ``recall`` is (sets, RECALL_WEIGHTS). ``fading`` is the
    nats by which a memory's vote falls with each note.
    """

    cdef Echoes echoes
    cdef Recall recall
    cdef const float[:, ::1] echo_weights, recall_weights
    cdef bint has_echoes, has_begun

    cdef int set_memories(
        self, echo, echo_sets, recall, recall_sets, n_kinds, indexes, float fading
    ) except -1:
        if echo is not None:
            self.echo_weights = echo.reshape(echo_sets, ECHO_WEIGHTS)
            self.has_echoes, self.echoes.fading = True, fading
        if recall is not None:
            self.recall_weights = recall.reshape(recall_sets, RECALL_WEIGHTS)
            self.recall = Recall(N_RECALL_CUES, n_kinds, indexes, fading)
        return 0

    cdef int reserve(self, Py_ssize_t notes) except -1:
        return 0 if self.recall is None else self.recall.reserve(notes)

    cdef void expect(self, Py_ssize_t notes) noexcept nogil:
        if self.recall is not None:
            self.recall.expect(notes)

    cdef void begin(self, bint carry_over) noexcept nogil:
        self.moment.pieces_before = self.moment.pieces_before + 1 if carry_over and self.has_begun else 0
        self.has_begun = True
        clear_past(&self.moment.past)
        clear_metre(&self.moment.metre)
        begin_echoes(&self.echoes, carry_over)
        if self.recall is not None:
            self.recall.begin(carry_over)


cdef class PitchListener(RememberingListener):
    """``allowed`` has an entry per MIDI pitch. Each memory has a set of weights for each kind of
    outcome without rhythm, then the same with it."""

    cdef const uint8_t[::1] allowed
    cdef bint finds_runs
    cdef Shortlist[PITCHES] usual  # By previous pitch, if nothing is favoured.

    def __init__(
        self, candidate_columns, context_columns, gap_values, allowed, echo, recall, float fading
    ):
        super().__init__("pitch", candidate_columns, context_columns, gap_values)
        self.set_memories(echo, 4, recall, 6, 3, PITCH_INDEXES, fading)
        self.allowed, self.needs_no_past = allowed.reshape(PITCHES), pitch_value
        self.finds_runs = self.uses(repeat, best_repeat) or self.uses(repeat_shortfall, best_repeat)

    cdef void begin(self, bint carry_over) noexcept nogil:
        RememberingListener.begin(self, carry_over)
        memset(&self.moment.habits, 0, sizeof(Habits))

    cdef int offer(self, int8_t* candidates, float* offsets) noexcept nogil:
        cdef Moment* m = &self.moment
        m.previous = m.notes.pitch[max(m.i - 1, 0)]
        if m.i:
            add_to_past(&m.past, &m.notes, m.i - 1)
            add_to_habits(&m.habits, &m.notes, m.i - 1)
        follow_bars(&m.metre, &m.notes, m.i)
        if known(m, 0):
            self.echoes.n_cues = N_CUES
        if self.has_echoes:
            self.consult_echoes()
        if self.recall is not None:
            self.consult_recall()
        cdef Shortlist special
        cdef const Shortlist* chosen = self.choose_candidates(&special)
        memcpy(candidates, chosen.candidates, LANES)
        memcpy(offsets, chosen.offsets, LANES * sizeof(float))
        m.n_candidates = LANES
        self.set_candidates(candidates)
        cdef const int8_t* found = <const int8_t*>memchr(candidates, m.notes.pitch[m.i], OTHERS)
        return found - candidates if found else OTHERS

    cdef const Shortlist* choose_candidates(self, Shortlist* special) noexcept nogil:
        """Return the usual shortlist, or ``special`` if pitches beyond an octave are favoured."""
        cdef const Moment* m = &self.moment
        cdef int[MAX_FOUND + PITCHES] favoured
        cdef int n_favoured = 0 if self.recall is None else self.list_recalled_leaps(favoured)
        cdef Shortlist* usual = &self.usual[m.previous]
        cdef int furthest = max(m.past.highest - m.previous, m.previous - m.past.lowest)
        if n_favoured or (m.i and furthest > OCTAVE):
            memcpy(favoured + n_favoured, m.past.recent, m.past.distinct * sizeof(int))
            shortlist(m.previous, favoured, n_favoured + m.past.distinct, &self.allowed[0], special)
            return special
        if not usual.is_made:
            shortlist(m.previous, NULL, 0, &self.allowed[0], usual)
        return usual

    cdef void set_candidates(self, const int8_t* pitches) noexcept nogil:
        """Describe a pitch, or -1, for each lane."""
        cdef Moment* m = &self.moment
        cdef int8_t[LANES] candidate, interval
        cdef int8_t previous = m.previous
        cdef uint8_t[LANES] moves
        cdef int lane
        for lane in range(LANES):
            candidate[lane] = max(pitches[lane], <int8_t>0)
            interval[lane] = candidate[lane] - previous
            moves[lane] = NO_MOVE + interval[lane]
        look_up(m, <const int8_t*>CLASS, PITCHES, candidate, m.pitch_class)
        look_up(m, STEPS, OUTCOMES, moves, m.step)
        memcpy(m.candidate, candidate, LANES)
        memcpy(m.interval, interval, LANES)
        memcpy(m.outcome[<int>AS_SYMBOL], candidate, LANES)
        memcpy(m.outcome[<int>AS_INTERVAL], moves, LANES)
        for lane in range(LANES):
            m.outcome[<int>AS_STEP][lane] = NO_MOVE + m.step[lane]

    cdef void consult_echoes(self) noexcept nogil:
        cdef Moment* m = &self.moment
        cdef int kind, first_set = 2 * (self.echoes.n_cues == N_CUES)
        set_pitch_cues(self.echoes.present, &m.notes, m.i)
        set_rhythm_cues(self.echoes.present, &m.notes, &m.metre)
        if m.i:
            compare(&self.echoes)
            for kind in range(2):  # The first two cues are those of the two kinds of outcome.
                if self.finds_runs:
                    find_runs(&self.echoes, kind, kind, &m.echo[kind])
                vote(&self.echoes, &self.echo_weights[first_set + kind, 0], kind, &m.echo[kind])

    cdef void consult_recall(self) noexcept nogil:
        cdef Moment* m = &self.moment
        cdef uint16_t[<int>N_RECALL_CUES] cues
        cdef int kind, first_set = 3 * (self.echoes.n_cues == N_CUES)
        set_recall_cues(cues, &m.notes, m.i, &m.metre)
        self.recall.ask(cues)
        for kind in range(3):  # The first three cues are those of the three kinds of outcome.
            self.recall.vote(&self.recall_weights[first_set + kind, 0], kind, kind, &m.recalled[kind])
        for index in range(2):
            self.recall.count(index, AS_SYMBOL, m.followed[index])

    cdef int list_recalled_leaps(self, int* pitches) noexcept nogil:
        """List the pitches over an octave away that memory suggests, at pitch or transposed."""
        cdef const Moment* m = &self.moment
        cdef int k, interval, pitch, moment, n = 0
        for k in range(self.recall.n_found):
            moment = self.recall.found[k]
            interval = self.recall.outcomes[<int>AS_INTERVAL, moment] - 1 - NO_MOVE
            pitch = m.previous + interval
            if abs(interval) > OCTAVE and 0 <= pitch < PITCHES and (
                m.recalled[<int>AS_INTERVAL].shares[NO_MOVE + interval] > 0.05
                or m.recalled[<int>AS_SYMBOL].shares[pitch] > 0.05
            ):
                pitches[n] = pitch
                n += 1
        return n

    cdef bint reveal(self) noexcept nogil:
        cdef int8_t[LANES] pitches
        memset(pitches, self.moment.notes.pitch[self.moment.i], LANES)
        self.moment.n_candidates = 1
        self.set_candidates(pitches)
        return self.moment.i > 0

    cdef void take_in(self) noexcept nogil:
        cdef const Moment* m = &self.moment
        cdef int kind
        if self.has_echoes:
            remember(&self.echoes, m.candidate[0], m.outcome[<int>AS_STEP][0] if m.i else -1)
        if self.recall is not None:
            for kind in range(3):
                self.recall.tell(kind, 1 + m.outcome[kind][0] if m.i else 0)
