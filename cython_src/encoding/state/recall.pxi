# Memory with no horizon, in linear time.
#
# A moment has some cues. An index chains together the moments at which one cue has had the same
# last few values, so the latest of them are found at once, however long ago they were. Each moment
# that is found votes for what came next, by how much its last SPAN cues resemble the present ones.

cpdef enum:
    SPAN = 16
    FOUND_PER_INDEX = 12
    FAR = 256  # Notes. Past this, distance no longer weakens a vote.

cdef enum:
    MAX_INDEXES = 8
    MAX_CUES = 8
    MAX_KINDS = 3
    MAX_FOUND = MAX_INDEXES * FOUND_PER_INDEX

cdef extern from "echoes.h" nogil:
    # Add the weighted rows of evidence to each vote's logarithm, and take the exponential.
    void recall_votes(
        const float* evidence, int stride, const float* weights, int n_rows, int n, float* votes)

cdef uint16_t[SPAN] AGE_BITS  # Bit 0 stands for the newest of SPAN cues, which is stored last.
AGE_BITS[:] = [1 << (SPAN - 1 - k) for k in range(SPAN)]
cdef float[SPAN + 1] LOG_RUN
LOG_RUN[:] = np.log1p(np.arange(SPAN + 1)).tolist()


cdef inline uint16_t agreement(const uint16_t* then, const uint16_t* now) noexcept nogil:
    """Return a bit for each of SPAN cues that is the same in both."""
    cdef uint16_t bits = 0
    cdef int k
    for k in range(SPAN):
        bits += AGE_BITS[k] & -<uint16_t>(then[k] == now[k])
    return bits


@cython.final
cdef class Recall:
    """Every moment heard so far.

    ``indexes`` has a row (cue, order) for each index. Cues and outcomes are numbers from 1 to
    65,535, or 0 if unknown. A moment has ``n_kinds`` descriptions of its outcome, such as the
    pitch and the interval. ``fading`` is the nats by which a vote falls with each note.
    """

    cdef int n_cues, n_kinds, n_indexes
    cdef int[MAX_INDEXES] index_cue, index_order
    cdef float fading
    cdef Py_ssize_t now, piece_start  # Moments are stored from SPAN on, after unknown ones.
    cdef uint16_t[:, ::1] cues, outcomes
    cdef int32_t[:, ::1] earlier  # By moment and index: the one before with the same context, or 0.
    cdef int32_t[::1] latest  # A hash table of contexts: moment * MAX_INDEXES + index, or 0.
    cdef uint64_t table_mask
    cdef int n_found
    cdef int32_t[MAX_FOUND] found
    cdef uint8_t[MAX_CUES][MAX_FOUND] runs  # For how many notes each cue has matched.
    cdef float[2 * MAX_CUES + 2][MAX_FOUND] evidence

    def __init__(self, int n_cues, int n_kinds, indexes, float fading):
        assert n_cues <= MAX_CUES and n_kinds <= MAX_KINDS and len(indexes) <= MAX_INDEXES
        self.n_cues, self.n_kinds, self.n_indexes = n_cues, n_kinds, len(indexes)
        for number, (cue, order) in enumerate(indexes):
            self.index_cue[number], self.index_order[number] = cue, order
        self.fading, self.now = fading, SPAN
        self.cues = np.zeros((n_cues, SPAN), np.uint16)
        self.outcomes = np.zeros((n_kinds, SPAN), np.uint16)
        self.earlier = np.zeros((SPAN, len(indexes)), np.int32)
        self.latest = np.zeros(1, np.int32)

    cdef int reserve(self, Py_ssize_t moments) except -1:
        """Make room for this many more moments."""
        cdef Py_ssize_t needed = self.now + moments + 1, room = self.cues.shape[1]
        if needed <= room:
            return 0
        room = max(needed, 3 * room // 2)
        if room * MAX_INDEXES >= 2**31:
            raise MemoryError("too many notes to carry over")
        self.cues, self.outcomes = _widened(self.cues, room), _widened(self.outcomes, room)
        earlier = np.zeros((room, self.n_indexes), np.int32)
        earlier[: self.earlier.shape[0]] = self.earlier
        self.earlier = earlier
        self.latest = np.zeros(self.table_size(room), np.int32)
        self.table_mask = 0
        return 0

    cdef Py_ssize_t table_size(self, Py_ssize_t moments) noexcept nogil:
        cdef Py_ssize_t size = 64
        while 2 * size < 3 * moments * self.n_indexes:
            size *= 2
        return size

    cdef void begin(self, bint carry_over) noexcept nogil:
        """Start a piece."""
        if not carry_over:
            self.now, self.table_mask = SPAN, 0
        self.piece_start = self.now

    cdef void expect(self, Py_ssize_t moments) noexcept nogil:
        """Size the table for this many more moments, for which there must be room."""
        cdef Py_ssize_t moment, size = self.table_size(self.now + moments + 1)
        if <uint64_t>size > self.table_mask + 1:
            self.table_mask = size - 1
            memset(&self.latest[0], 0, size * sizeof(int32_t))
            for moment in range(SPAN, self.now):
                self.link(moment)

    cdef void link(self, Py_ssize_t moment) noexcept nogil:
        """Chain a moment, in each index, to the latest with the same context."""
        cdef int index, order, k, entry
        cdef const uint16_t* context
        cdef uint64_t slot
        cdef bint known
        for index in range(self.n_indexes):
            order = self.index_order[index]
            context = &self.cues[self.index_cue[index], moment + 1 - order]
            slot, known = index + 1, True
            for k in range(order):
                slot = (slot + context[k]) * <uint64_t>0x9E3779B97F4A7C15ULL
                known &= context[k] != 0
            if not known:
                self.earlier[moment, index] = 0
                continue
            slot = (slot >> 32) & self.table_mask
            while True:
                entry = self.latest[slot]
                if entry == 0 or entry % MAX_INDEXES == index and not memcmp(
                    context, context + (entry // MAX_INDEXES - moment), order * sizeof(uint16_t)
                ):
                    break
                slot = (slot + 1) & self.table_mask
            self.earlier[moment, index] = entry // MAX_INDEXES
            self.latest[slot] = moment * MAX_INDEXES + index

    cdef void ask(self, const uint16_t* cues) noexcept nogil:
        """Add a moment, whose outcome is not yet known, and find earlier ones like it."""
        cdef int cue
        for cue in range(self.n_cues):
            self.cues[cue, self.now] = cues[cue]
        self.link(self.now)
        self.gather(self.now)
        self.weigh(self.now)
        self.now += 1

    cdef void tell(self, int kind, int outcome) noexcept nogil:
        """Give the outcome of the latest moment."""
        self.outcomes[kind, self.now - 1] = outcome

    cdef void gather(self, Py_ssize_t present) noexcept nogil:
        """List the latest moments in each of the present one's chains, each once."""
        cdef int index, k, moment, listed, n = 0
        cdef int oldest = <int>max(present - FORGOTTEN / self.fading, 0) if self.fading else 0
        cdef int twice
        for index in range(self.n_indexes):
            moment, listed = self.earlier[present, index], n
            for _ in range(FOUND_PER_INDEX):
                if moment <= oldest:
                    break
                twice = 0
                for k in range(listed):
                    twice |= self.found[k] == moment
                self.found[n] = moment
                n += not twice
                moment = self.earlier[moment, index]
        self.n_found = n

    cdef void weigh(self, Py_ssize_t present) noexcept nogil:
        """Measure each moment that was found: for each cue, how long it has matched and how often
        in the last SPAN notes; then the distance back, and whether it was in another piece."""
        cdef int cue, k, run, last = 2 * self.n_cues
        cdef uint16_t[SPAN] unknown, now
        cdef uint16_t known, same
        cdef const uint16_t* text
        memset(unknown, 0, sizeof(unknown))
        for cue in range(self.n_cues):
            text = &self.cues[cue, 0]
            memcpy(now, text + present + 1 - SPAN, sizeof(now))
            known = ~agreement(unknown, now)
            for k in range(self.n_found):
                same = agreement(text + self.found[k] + 1 - SPAN, now) & known if known else 0
                run = lowest_bit(~<uint64_t>same)
                self.runs[cue][k] = run
                self.evidence[2 * cue][k] = LOG_RUN[run]
                self.evidence[2 * cue + 1][k] = count_bits(same) * (<float>1 / SPAN)
        for k in range(self.n_found):
            self.evidence[last][k] = LOG_DISTANCE[min(present - self.found[k], FAR) - 1]
            self.evidence[last + 1][k] = self.found[k] < self.piece_start

    cdef float ballots(self, const float* weights, int kind, float* each) noexcept nogil:
        """Give each moment that was found its vote, and return their total.

        ``weights`` has one entry per row of evidence, then a constant. ``each`` has room for
        MAX_FOUND votes.
        """
        cdef int k, n = self.n_found, n_padded = (n + 7) & ~7, n_rows = 2 * self.n_cues + 2
        cdef float total = 0
        for k in range(n_padded):
            each[k] = weights[n_rows] - self.fading * <int>(self.now - 1 - self.found[k])
        recall_votes(self.evidence[0], MAX_FOUND, weights, n_rows, n_padded, each)
        for k in range(n):
            if not self.outcomes[kind, self.found[k]]:
                each[k] = 0
            total += each[k]
        return total

    cdef void count(self, int index, int kind, float* counts) noexcept nogil:
        """Count the pitches that followed the latest moments in one index."""
        cdef int outcome, moment = self.earlier[self.now - 1, index]
        memset(counts, 0, PITCHES * sizeof(float))
        for _ in range(FOUND_PER_INDEX):
            if not moment:
                break
            outcome = self.outcomes[kind, moment] - 1
            if outcome >= 0 and self.fading:
                counts[outcome] += lanes_exp(max(-self.fading * (self.now - 1 - moment), -60))
            elif outcome >= 0:
                counts[outcome] += 1
            moment = self.earlier[moment, index]

    cdef void vote(self, const float* weights, int kind, int cue, Votes* votes) noexcept nogil:
        """Tally outcomes that are 1 more than an index into ``votes``, with one vote abstaining.
        The longest matches are those of ``cue``."""
        cdef float[MAX_FOUND] each
        cdef int k, outcome
        memset(votes, 0, sizeof(Votes))
        votes.total = self.ballots(weights, kind, each)
        cdef float scale = 1 / (votes.total + 1)
        for k in range(self.n_found):
            outcome = self.outcomes[kind, self.found[k]] - 1
            if outcome >= 0:
                votes.shares[outcome] += each[k] * scale
                votes.longest[outcome] = max(votes.longest[outcome], self.runs[cue][k])
                votes.best = max(votes.best, self.runs[cue][k])


def _widened(table, Py_ssize_t columns):
    wider = np.zeros((table.shape[0], columns), np.uint16)
    wider[:, : table.shape[1]] = table
    return wider
