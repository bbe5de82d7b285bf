# Coordinate descent on the penalised log-likelihood.
#
# Features with the same clause on the candidate form a *group*. To them a note is only two numbers,
# the odds inside that clause and its total. So the lanes are read once when a group is opened, and
# written once when it is closed. Between, a step on a weight changes one factor per note.
#
# Each thread keeps to its own shards. They meet once per step, to add up their counts. Those are in
# fixed point, so the sum does not depend on how the shards are shared out.

cdef extern from "handover.h" nogil:
    void flag_write(long* flag, long value)
    bint flag_swap(long* flag, long before, long after)
    long flag_wait(long* flag, long value)

cdef double MIN_CURVATURE = 1e-4
cdef double LONGEST_STEP = 3
cdef double COUNT_UNIT = 2.0**-30

cdef enum:  # The states of a thread's portion of the work.
    IDLE, POSTED, TAKEN, DISMISSED

cdef struct Move:
    # What each shard does in turn: finish with one feature, and measure the next.
    float factor  # exp(the step on the last feature's weight).
    bint closes  # The last feature ended a group in which some weight moved.
    int group_size  # If the next feature opens a group, how many it has; else 0.
    const int64_t* upcoming  # The numbers of the next features, or NULL at the end.

cdef struct Portion:
    long state
    Move move
    int64_t mean, variance  # Of the next feature's count in this portion's shards.
    char[128] padding  # Keeps the threads off each other's cache lines.

cdef struct OpenGroup:
    # A group in one shard.
    float[SHARD_NOTES] inside  # Per note.
    float[SHARD_NOTES] factors  # Per note, on the odds inside.
    uint32_t[LIST_ROOM] rows  # The hits of all its features.
    uint32_t[LIST_ROOM] masks
    uint64_t[SHARD_WORDS] notes  # Those of the last feature.
    size_t n_hits
    size_t one_lane  # No hit has more than one lane, so none needs vectors.
    void* shard
    char[40] padding  # To a whole number of cache lines.


cdef void open_group(
    OpenGroup* group, Shard shard, const int32_t[:, ::1] features, const Move* move
) noexcept nogil:
    cdef uint64_t[SHARD_WORDS] bits, every
    cdef float[SHARD_NOTES] sums
    cdef const float* odds = &shard.odds[0, 0]
    cdef size_t i, n
    cdef int k
    memset(every, 0, sizeof(every))
    for k in range(move.group_size):
        shard.find_notes(&features[move.upcoming[k], 0], bits)
        for i in range(shard.words):
            every[i] |= bits[i]
    n = group.n_hits = lanes_rows(every, shard.words, group.rows)
    shard.find_lanes(features[move.upcoming[0], 0], group.rows, n, group.masks)
    group.one_lane = lanes_one_lane(group.masks, n)
    if group.one_lane:
        for i in range(n):
            group.inside[group.rows[i]] = odds[LANES * group.rows[i] + lowest_bit(group.masks[i])]
    else:
        lanes_sums(odds, group.rows, group.masks, n, sums)
        for i in range(n):
            group.inside[group.rows[i]] = sums[i]


cdef void close_group(OpenGroup* group, Shard shard) noexcept nogil:
    cdef float* odds = &shard.odds[0, 0]
    cdef size_t i
    if group.one_lane:
        for i in range(group.n_hits):
            odds[LANES * group.rows[i] + lowest_bit(group.masks[i])] *= group.factors[group.rows[i]]
    else:
        lanes_scale_rows(odds, group.rows, group.masks, group.n_hits, group.factors)
    lanes_settle(group.inside, group.factors, &shard.totals[0], shard.n)


@cython.final
cdef class Descent:
    """Improves ``weights`` in place, and keeps the shards' odds up to date.

    ``features`` (features, clauses + 1) lists each one's clauses, then -1. ``wanted``, ``l1``,
    ``l2``, ``weights`` and ``violations`` have a number per feature. A violation is how far a
    weight was from its optimum given the others, in standard errors. ``wanted`` counts the notes
    of which the feature should be true, and ``expected`` is that count under the weights as they
    were at its latest step.
    """

    cdef list shards
    cdef const int32_t[:, ::1] features
    cdef const double[::1] wanted
    cdef readonly double[::1] expected
    cdef const double[::1] l1, l2
    cdef double[::1] weights, violations
    cdef uint8_t[::1] memory
    cdef OpenGroup* groups  # Per shard.
    cdef Portion* portions  # Per thread.
    cdef int n_shards
    cdef readonly int threads

    def __init__(self, shards, features, wanted, l1, l2, weights, violations, int threads):
        cdef Shard shard
        cdef int s, row
        self.shards, self.features, self.wanted = list(shards), features, wanted
        self.l1, self.l2, self.weights, self.violations = l1, l2, weights, violations
        self.expected = np.zeros(len(weights))
        self.n_shards, self.threads = len(shards), max(1, min(threads, len(shards)))
        self.memory = aligned(
            self.n_shards * sizeof(OpenGroup) + self.threads * sizeof(Portion), np.uint8
        )
        self.memory[:] = 0
        self.groups = <OpenGroup*>&self.memory[0]
        self.portions = <Portion*>(self.groups + self.n_shards)
        for s, shard in enumerate(self.shards):
            self.groups[s].shard = <void*>shard
            for row in range(SHARD_NOTES):
                self.groups[s].factors[row] = 1

    def assist(self, int thread):
        """Work for ``sweep`` until ``dismiss``. Threads are numbered from 1, and may come late."""
        cdef Portion* portion = &self.portions[thread]
        with nogil:
            while flag_wait(&portion.state, IDLE) != DISMISSED:
                if flag_swap(&portion.state, POSTED, TAKEN):
                    self.work(thread)
                    flag_write(&portion.state, IDLE)

    def dismiss(self):
        cdef int thread
        for thread in range(self.threads):
            flag_write(&self.portions[thread].state, DISMISSED)

    cdef void work(self, int thread) noexcept nogil:
        """Make the posted move in one thread's shards."""
        cdef Portion* portion = &self.portions[thread]
        cdef Move move = portion.move
        cdef int64_t mean = 0, variance = 0
        cdef float[2] moments
        cdef int s, n = self.n_shards
        for s in range(n * thread // self.threads, n * (thread + 1) // self.threads):
            self.make(&move, &self.groups[s], <Shard>self.groups[s].shard, moments)
            mean += <int64_t>(moments[0] / COUNT_UNIT)
            variance += <int64_t>(moments[1] / COUNT_UNIT)
        portion.mean, portion.variance = mean, variance

    cdef void make(
        self, const Move* move, OpenGroup* group, Shard shard, float* moments
    ) noexcept nogil:
        if move.factor != 1:
            lanes_scale_notes(group.factors, group.notes, shard.words, move.factor)
        if move.closes:
            close_group(group, shard)
        if move.upcoming == NULL:
            shard.normalise()
            moments[0] = moments[1] = 0
            return
        if move.group_size:
            open_group(group, shard, self.features, move)
        shard.find_notes(&self.features[move.upcoming[0], 0], group.notes)
        lanes_moments(
            group.inside, group.factors, &shard.totals[0], group.notes, shard.words, moments
        )

    cdef (double, double) everywhere(self, Move move) noexcept nogil:
        """Make a move in all shards. Return the mean and variance of the next feature's count."""
        cdef int64_t mean = 0, variance = 0
        cdef Portion* portion
        cdef int thread
        for thread in range(self.threads):
            self.portions[thread].move = move
            flag_write(&self.portions[thread].state, POSTED)
        for thread in range(self.threads):
            portion = &self.portions[thread]
            if flag_swap(&portion.state, POSTED, IDLE):  # Our own, or its thread is not running.
                self.work(thread)
            else:
                flag_wait(&portion.state, TAKEN)
            mean += portion.mean
            variance += portion.variance
        return mean * COUNT_UNIT, variance * COUNT_UNIT

    cdef double best_step(
        self, Py_ssize_t f, double mean, double variance, double tolerance
    ) noexcept nogil:
        cdef double weight = self.weights[f]
        cdef double slope = mean - self.wanted[f] + 2 * self.l2[f] * weight
        cdef double curvature = max(variance, 0) + 2 * self.l2[f] + MIN_CURVATURE
        cdef double step = newton_step(weight, slope, curvature, self.l1[f])
        self.violations[f] = fabs(step) * sqrt(curvature)
        if step != -weight and self.violations[f] < tolerance / 2:
            return 0
        return shortened(step, LONGEST_STEP)

    def sweep(self, const int64_t[::1] order, double tolerance, const double[::1] goals=None):
        """Take a proximal Newton step on each weight in ``order``, and leave the odds normalised.

        Weights well within ``tolerance`` stay as they are, unless their optimum is zero. If there
        are ``goals`` (features), the weights step to those instead. It pays to put the features of
        a group side by side.
        """
        cdef Py_ssize_t k, f, group_end = 0, n = order.shape[0]
        cdef Move move = Move(1, False, 0, NULL)
        cdef double mean, variance, step
        cdef bint moved = False
        cdef int clause
        with nogil:
            for k in range(n):
                f = order[k]
                move.upcoming, move.closes, move.group_size = &order[k], False, 0
                if k == group_end:
                    clause = self.features[f, 0]
                    while group_end < n and self.features[order[group_end], 0] == clause:
                        group_end += 1
                    move.closes, move.group_size, moved = moved, group_end - k, False
                mean, variance = self.everywhere(move)
                self.expected[f] = mean
                if goals is None:
                    step = self.best_step(f, mean, variance, tolerance)
                else:
                    step = goals[f] - self.weights[f]
                self.weights[f] += step
                move.factor = exp(step)
                moved |= move.factor != 1
            self.everywhere(Move(move.factor, moved, 0, NULL))
