# Scoring notes with fixed weights.
#
# Training visits one group at a time. Here all features are known, so a block of notes is scored at
# a time, in the cache: each condition is tested once, and features that ask the same of the
# candidate pool their weights before any lane is touched.

cdef extern from "scoring.h" nogil:
    enum:
        BLOCK
        BLOCK_WORDS
    # Mask the open lanes of n notes whose value is in [low, high], and set the bits of the notes
    # that have any. Return whether none has more than one.
    bint find_masks(
        const int8_t* values, int low, int high, const uint32_t* open, size_t n, uint32_t* masks,
        uint64_t* notes)
    # Write the lanes that are in both masks, and the notes that have any.
    void join_masks(
        const uint32_t* a, const uint32_t* b, size_t words, uint32_t* both, uint64_t* notes)
    # Add the weights of n features to the masked lanes of the possible notes, each where its
    # context, a row of ``notes``, holds.
    void add_group(
        float* table, const uint32_t* masks, bint one_lane, const uint64_t* possible,
        const uint64_t* notes, const int32_t* contexts, const float* weights, int n, size_t words)

cdef struct Tested:
    # Where each test holds in a block.
    size_t words
    uint64_t* notes  # (tests, BLOCK_WORDS)
    uint32_t* masks  # (conditions on the candidate, words * WORD)
    uint8_t* one_lane  # Per condition on the candidate: whether no mask has more.
    uint32_t* joined  # (2, BLOCK): room for the masks of several conditions together.

_THIS_THREAD = threading.local()


cdef scratch(size_t size):
    """Return bytes that a thread keeps between calls, as fresh pages are slow to touch."""
    if len(getattr(_THIS_THREAD, "memory", ())) < size:
        _THIS_THREAD.memory = aligned(size, np.uint8)
    return _THIS_THREAD.memory


def softmax(float[:, ::1] scores):
    """Turn each row of scores (notes, LANES) into probabilities, in place."""
    if scores.shape[1] != LANES:
        raise ValueError(f"expected {LANES} lanes, not {scores.shape[1]}")
    with nogil:
        lanes_softmax(&scores[0, 0], scores.shape[0])


@cython.final
cdef class WeightedFeatures:
    """Weighted features, grouped by their conditions on the candidate.

    Tests are numbered: the ``conditions``, which are ascending codes; one that always holds; then
    the ``pairs``, each of two earlier tests of the context. ``groups`` has, for each in turn, the
    number of its conditions on the candidate, those conditions, and the number of its features.
    ``contexts`` and ``weights`` give each feature's test and weight, in the same order.
    """

    cdef const int32_t[::1] conditions, groups, contexts
    cdef const int32_t[:, ::1] pairs
    cdef const float[::1] weights

    def __init__(self, conditions, pairs, groups, contexts, weights):
        self.conditions, self.pairs, self.groups = conditions, pairs, groups
        self.contexts, self.weights = contexts, weights

    def __reduce__(self):
        tests = self.conditions.base, self.pairs.base
        return WeightedFeatures, (*tests, self.groups.base, self.contexts.base, self.weights.base)

    def add_scores(
        self,
        const int8_t[:, :, ::1] targets,
        const int8_t[:, ::1] contexts,
        const uint32_t[::1] open_lanes,
        float[:, ::1] scores,
    ):
        """Add each weight to the candidates of which its feature is true."""
        cdef size_t row, n = scores.shape[0], words = min(words_for(n), BLOCK_WORDS)
        check_shapes(targets, contexts, n)
        if <size_t>open_lanes.shape[0] != n or scores.shape[1] != LANES:
            raise ValueError("the encoded notes disagree in shape")
        cdef size_t on_candidate = self.conditions.base.searchsorted(targets.shape[0] << 16)
        cdef size_t tests = len(self.conditions) + 1 + len(self.pairs)
        cdef size_t n_masks = on_candidate * WORD * words
        cdef uint8_t[::1] memory = scratch(
            4 * (2 * BLOCK + n_masks) + 8 * BLOCK_WORDS * tests + on_candidate)
        cdef Tested tested
        tested.joined = <uint32_t*>&memory[0]
        tested.masks = tested.joined + 2 * BLOCK
        tested.notes = <uint64_t*>(tested.masks + n_masks)
        tested.one_lane = <uint8_t*>(tested.notes + BLOCK_WORDS * tests)
        with nogil:
            row = 0
            while row < n:
                self.test(targets, contexts, &open_lanes[0], row, min(n - row, BLOCK), &tested)
                self.add_groups(&tested, &scores[row, 0])
                row += BLOCK

    cdef void test(
        self, const int8_t[:, :, ::1] targets, const int8_t[:, ::1] contexts,
        const uint32_t* open_lanes, size_t row, size_t n, Tested* tested,
    ) noexcept nogil:
        """Make every test on the n notes from ``row``."""
        cdef Py_ssize_t c, column, n_targets = targets.shape[0]
        cdef uint64_t* notes
        cdef const uint64_t* first
        cdef const uint64_t* second
        cdef int low, high, w
        tested.words = words_for(n)
        for c in range(self.conditions.shape[0]):
            column, notes = column_of(self.conditions[c]), tested.notes + BLOCK_WORDS * c
            low, high = low_of(self.conditions[c]), high_of(self.conditions[c])
            if column < n_targets:
                tested.one_lane[c] = find_masks(
                    &targets[column, row, 0], low, high, open_lanes + row, n,
                    tested.masks + WORD * tested.words * c, notes,
                )
            else:
                lanes_select(&contexts[column - n_targets, row], low, high, tested.words, notes)
        notes = tested.notes + BLOCK_WORDS * self.conditions.shape[0]
        memset(notes, 255, BLOCK_WORDS * sizeof(uint64_t))
        for c in range(self.pairs.shape[0]):
            notes += BLOCK_WORDS
            first = tested.notes + BLOCK_WORDS * self.pairs[c, 0]
            second = tested.notes + BLOCK_WORDS * self.pairs[c, 1]
            for w in range(BLOCK_WORDS):
                notes[w] = first[w] & second[w]

    cdef void add_groups(self, const Tested* tested, float* scores) noexcept nogil:
        """Score one block."""
        cdef const int32_t* group = &self.groups[0]
        cdef const int32_t* end = group + self.groups.shape[0]
        cdef const uint32_t* masks
        cdef uint64_t[BLOCK_WORDS] possible
        cdef size_t feature = 0, words = tested.words, stride = WORD * words
        cdef uint32_t* joined
        cdef int k, n_features
        cdef bint one_lane
        while group < end:
            masks, one_lane = tested.masks + stride * group[1], tested.one_lane[group[1]]
            memcpy(possible, tested.notes + BLOCK_WORDS * group[1], sizeof(possible))
            for k in range(2, group[0] + 1):
                joined = tested.joined + BLOCK * (k & 1)
                join_masks(masks, tested.masks + stride * group[k], words, joined, possible)
                masks = joined
                one_lane |= tested.one_lane[group[k]]
            n_features = group[group[0] + 1]
            add_group(
                scores, masks, one_lane, possible, tested.notes, &self.contexts[feature],
                &self.weights[feature], n_features, words,
            )
            group += group[0] + 2
            feature += n_features
