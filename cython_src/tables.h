/* Looking up a value for every lane, and the product of a row of lanes with a matrix.
 *
 * Plain C and AVX2 give the same bits. encoding/moment.pxi and timing_listener.pxi use them.
 */
#ifndef PULSE_TABLES_H
#define PULSE_TABLES_H

#include "lanes.h"

static inline void look_up_plain(const int8_t *table, int size, const uint8_t *indexes,
                                 int8_t *out) {
    for (int j = 0; j < LANES; j++) out[j] = table[indexes[j]];
}

#define PRODUCT_LOOP(ISA, ATTRIBUTE)                                                              \
    ATTRIBUTE static void row_product_##ISA(const double *row, int n, const double *matrix,       \
                                            double *out) {                                        \
        double sums[LANES] = {0};                                                                 \
        for (int j = 0; j < n; j++)                                                               \
            for (int k = 0; k < LANES; k++) sums[k] += row[j] * matrix[LANES * j + k];            \
        memcpy(out, sums, n * sizeof(double));                                                    \
    }

PRODUCT_LOOP(plain, )

#ifdef AVX2
PRODUCT_LOOP(avx2, UNFUSED)

/* A shuffle looks up 16 entries, and gives zero where the index has its top bit set. */
UNFUSED static void look_up_avx2(const int8_t *table, int size, const uint8_t *indexes,
                                 int8_t *out) {
    __m256i index = _mm256_loadu_si256((const __m256i *)indexes), found = _mm256_setzero_si256();
    for (int first = 0; first < size; first += 16) {
        __m128i entries = _mm_loadu_si128((const __m128i *)(table + first));
        __m256i part = _mm256_broadcastsi128_si256(entries);
        __m256i within = _mm256_adds_epu8(index, _mm256_set1_epi8(0x70));
        found = _mm256_or_si256(found, _mm256_shuffle_epi8(part, within));
        index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
    }
    _mm256_storeu_si256((__m256i *)out, found);
}
#endif

#define look_up_lanes UNFUSED_CHOOSE(look_up)
#define row_product UNFUSED_CHOOSE(row_product)

#endif
