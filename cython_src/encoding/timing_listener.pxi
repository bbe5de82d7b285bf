# Listening for the next onset. Row i predicts the time from onset i - 1 to onset i, so it sees
# note i - 1 only as far as its pitch and onset: its duration would give the answer away.

cdef extern from "tables.h" nogil:
    void row_product(const double* row, int n, const double* matrix, double* out)

TIMING_INDEXES = [(CUE_GAP, 2), (CUE_GAP, 12), (CUE_STEP, 6)]


@cython.final
cdef class TimingListener(RememberingListener):
    """Each memory has one set of weights."""

    def __init__(self, candidate_columns, context_columns, gap_values, echo, recall, float fading):
        super().__init__("timing", candidate_columns, context_columns, gap_values)
        self.set_memories(echo, 1, recall, 1, 1, TIMING_INDEXES, fading)

    cdef void begin(self, bint carry_over) noexcept nogil:
        RememberingListener.begin(self, carry_over)
        self.echoes.n_cues = N_CUES
        memset(self.moment.waits_heard, 0, sizeof(self.moment.waits_heard))
        memset(self.moment.landings_heard, 0, sizeof(self.moment.landings_heard))

    cdef int offer(self, int8_t* candidates, float* offsets) noexcept nogil:
        cdef Moment* m = &self.moment
        cdef Votes* echo = &m.echo[<int>AS_SYMBOL]
        cdef uint16_t[<int>N_RECALL_CUES] cues
        cdef int lane
        m.n_candidates = OTHERS
        for lane in range(OTHERS):
            m.candidate[lane] = m.outcome[<int>AS_SYMBOL][lane] = candidates[lane] = lane
            offsets[lane] = 0
        candidates[OTHERS], offsets[OTHERS] = -1, -INFINITY
        if self.has_echoes:
            set_pitch_cues(self.echoes.present, &m.notes, m.i)
            set_rhythm_cues(self.echoes.present, &m.notes, &m.metre)
            if m.i:
                compare(&self.echoes)
                find_runs(&self.echoes, LAST_GAP, AS_SYMBOL, echo)
                vote(&self.echoes, &self.echo_weights[0, 0], AS_SYMBOL, echo)
        if self.recall is not None:
            set_recall_cues(cues, &m.notes, m.i, &m.metre)
            self.recall.ask(cues)
            self.recall.vote(&self.recall_weights[0, 0], AS_SYMBOL, CUE_GAP, &m.recalled[0])
        return m.notes.gap[m.i]

    cdef bint reveal(self) noexcept nogil:
        cdef Moment* m = &self.moment
        m.n_candidates = 1
        m.candidate[0] = m.outcome[<int>AS_SYMBOL][0] = m.notes.gap[m.i]
        return m.candidate[0] >= 0

    cdef void take_in(self) noexcept nogil:
        cdef Moment* m = &self.moment
        cdef int wait = m.notes.gap[m.i]
        if self.has_echoes:
            remember(&self.echoes, wait, -1)
        if self.recall is not None:
            self.recall.tell(AS_SYMBOL, 1 + wait)
        if wait >= 0:
            m.waits_heard[wait] += 1
        follow_bars(&m.metre, &m.notes, m.i)
        if m.metre.place != UNDEFINED:
            m.landings_heard[min(m.metre.place, PLACES - 1)] += 1
        add_to_keys(m.past.key_fits, class_above(m.notes.pitch[m.i], m.notes.pitch[0]), 1)


def multiply(const double[:, ::1] rows, const double[:, ::1] matrix, double[:, ::1] out):
    """Write ``rows @ matrix`` for rows over the timing symbols, each row on its own."""
    cdef double[LANES][LANES] padded
    cdef Py_ssize_t i
    cdef int j
    if {rows.shape[1], out.shape[1], matrix.shape[0], matrix.shape[1]} != {OTHERS} or len(rows) != len(out):
        raise ValueError("expected a column for each timing symbol")
    with nogil:
        memset(padded, 0, sizeof(padded))
        for j in range(OTHERS):
            memcpy(padded[j], &matrix[j, 0], OTHERS * sizeof(double))
        for i in range(rows.shape[0]):
            row_product(&rows[i, 0], OTHERS, padded[0], &out[i, 0])
