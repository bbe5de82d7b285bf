from libc.stdint cimport int8_t, uint16_t, uint32_t, uint64_t

cdef extern from "lanes.h" nogil:
    enum:
        LANES
        WORD
    int lanes_init()
    int lowest_bit(uint64_t bits)
    uint64_t lanes_mixed(uint64_t value)
    float lanes_exp(float x)
    uint32_t lanes_within "within_plain"(const int8_t* values, int low, int high)  # As a mask.
    void prefetch "PREFETCH"(const void* address)

    # Bitsets of notes.
    # With one value per note, set the bits of the notes whose value is in [low, high].
    void lanes_select(const int8_t* values, int low, int high, size_t words, uint64_t* bits)
    # List the notes, and count them. The list needs room for a WORD more.
    size_t lanes_rows(const uint64_t* bits, size_t words, uint32_t* rows)
    # With one value per note, multiply those of the notes in the set.
    void lanes_scale_notes(float* values, const uint64_t* bits, size_t words, float factor)
    # The mean and variance of how many of the notes fall inside. Of a note's total odds, the part
    # that is inside is first multiplied by the note's factor.
    void lanes_moments(
        const float* inside, const float* factors, const float* totals, const uint64_t* bits,
        size_t words, float* moments)
    # Bring the totals up to date with those factors, and reset the factors to 1.
    void lanes_settle(const float* inside, float* factors, float* totals, size_t n)

    # Lists of n rows, each with a mask. A table has LANES floats per row.
    # Mask the lanes whose value is in [low, high]. A row's values are one of the patterns.
    void lanes_test(
        const int8_t* patterns, size_t n_patterns, const uint16_t* pattern_of, int low, int high,
        const uint32_t* rows, size_t n, uint32_t* masks)
    void lanes_narrow(uint32_t* masks, const uint32_t* others, size_t n)
    bint lanes_one_lane(const uint32_t* masks, size_t n)  # Whether no mask has more.
    uint64_t lanes_fingerprint(const uint32_t* rows, const uint32_t* masks, size_t n)
    void lanes_sums(
        const float* table, const uint32_t* rows, const uint32_t* masks, size_t n, float* sums)
    # Multiply each row's masked lanes by factors[row].
    void lanes_scale_rows(
        float* table, const uint32_t* rows, const uint32_t* masks, size_t n, const float* factors)

    # Whole rows of a table.
    void lanes_add(float* row, uint32_t mask, float weight)
    void lanes_normalise(float* table, size_t n)
    void lanes_softmax(float* table, size_t n)

    # Of one WORD of masks, the notes with any lane.
    uint64_t lanes_nonzero(const uint32_t* masks)

cdef enum:
    UNDEFINED = -128  # A viewpoint's value where it has none. No condition matches it.
