from libc.stdint cimport int8_t, uint32_t, uint64_t

cdef extern from "lanes.h" nogil:
    enum: LANES
    bint lanes_init()
    int lowest_bit(uint64_t bits)
    float lanes_exp(float x)
    # One value per note: set the bits of the notes whose value is in [low, high].
    void lanes_select(const int8_t* values, int low, int high, size_t words, uint64_t* bits)
    # One value per lane: set the bits of the notes with any such lane.
    void lanes_select_any(const int8_t* values, int low, int high, size_t n, uint64_t* bits)
    # Clear the lanes outside [low, high], drop the rows left empty, and count the rest.
    size_t lanes_narrow(
        const int8_t* values, int low, int high, uint32_t* rows, uint32_t* masks, size_t n)
    void lanes_sums(
        const float* table, const uint32_t* rows, const uint32_t* masks, size_t n, float* sums)
    # A feature's expected count and its variance. Also leaves its odds at each hit in sums.
    void lanes_moments(
        const float* odds, const float* totals, const uint32_t* rows, const uint32_t* masks,
        size_t n, float* sums, double* moments)
    void lanes_grow(
        float* table, const uint32_t* rows, const uint32_t* masks, size_t n, float change)
    void lanes_add(
        float* table, const uint32_t* rows, const uint32_t* masks, size_t n, float weight)
    # These three work on a word of 64 notes. The first two return the notes with any lane left.
    uint64_t lanes_masks(
        const int8_t* values, int low, int high, const uint32_t* open, size_t n, uint32_t* masks)
    uint64_t lanes_join(const uint32_t* a, const uint32_t* b, uint32_t* both)
    # Add to each row's masked lanes the weights whose words hold that row.
    void lanes_add_pooled(
        float* table, uint64_t rows, const uint32_t* masks, const uint64_t* words,
        const float* weights, int n, float factor)

cdef enum:
    UNDEFINED = -128  # A viewpoint's value where it has none. No condition matches it.
