/* The loops that score a block of notes with fixed weights, for each set of instructions.
 *
 * engine/scoring.pxi says what the three that it calls do. add_group has two steps. pool_weights
 * sums the features' weights note by note, and keeps in `hits` the notes that have any. add_to_rows
 * then adds each listed note's weight to its lanes; a `stride` of 0 gives all the same weight.
 */
#ifndef PULSE_SCORING_H
#define PULSE_SCORING_H

#include "lanes.h"

#define BLOCK_WORDS 4
#define BLOCK (BLOCK_WORDS * WORD)

static inline void store_two(uint32_t *masks, uint64_t two) {
#if defined(__x86_64__)
    memcpy(masks, &two, sizeof two);
#else
    masks[0] = (uint32_t)two, masks[1] = (uint32_t)(two >> LANES);
#endif
}

#define SCORING_LOOPS(ISA, ATTRIBUTE)                                                             \
    ATTRIBUTE static int find_masks_##ISA(const int8_t *values, int low, int high,                \
                                          const uint32_t *open, size_t n, uint32_t *masks,        \
                                          uint64_t *notes) {                                      \
        UNROLLED for (size_t i = 0; i < n / 2; i++) {                                             \
            uint64_t two = within_64_##ISA(values + 2 * LANES * i, low, high);                    \
            store_two(masks + 2 * i, two);                                                        \
        }                                                                                         \
        if (n % 2) masks[n - 1] = within_##ISA(values + LANES * (n - 1), low, high);              \
        narrow_##ISA(masks, open, n);                                                             \
        for (size_t i = n; i % WORD; i++) masks[i] = 0;                                           \
        for (size_t w = 0; w < BLOCK_WORDS; w++)                                                  \
            notes[w] = WORD * w < n ? nonzero_##ISA(masks + WORD * w) : 0;                        \
        return one_lane_##ISA(masks, n);                                                          \
    }                                                                                             \
    ATTRIBUTE static void join_masks_##ISA(const uint32_t *__restrict a,                          \
                                           const uint32_t *__restrict b, size_t words,            \
                                           uint32_t *__restrict both, uint64_t *notes) {          \
        for (size_t w = 0; w < words; w++, a += WORD, b += WORD, both += WORD) {                  \
            for (int i = 0; i < WORD; i++) both[i] = a[i] & b[i];                                 \
            notes[w] = nonzero_##ISA(both);                                                       \
        }                                                                                         \
    }                                                                                             \
    ATTRIBUTE static void pool_weights_##ISA(const uint64_t *notes, const int32_t *contexts,      \
                                             const float *weights, int n, size_t words,           \
                                             float *pooled, uint64_t *hits) {                     \
        for (size_t w = 0; w < words; w++) {                                                      \
            float sums[WORD] = {0};                                                               \
            uint64_t any = 0;                                                                     \
            for (int f = 0; f < n; f++) {                                                         \
                const uint64_t *word = notes + BLOCK_WORDS * contexts[f] + w;                     \
                add_word_##ISA(sums, word, weights[f]);                                           \
                any |= *word;                                                                     \
            }                                                                                     \
            memcpy(pooled + WORD * w, sums, sizeof sums);                                         \
            hits[w] &= any;                                                                       \
        }                                                                                         \
    }                                                                                             \
    ATTRIBUTE static inline void add_to_rows_##ISA(float *table, const uint32_t *rows, size_t n,  \
                                                   const uint32_t *masks, int one_lane,           \
                                                   const float *weights, size_t stride) {         \
        if (one_lane)                                                                             \
            for (size_t i = 0; i < n; i++) {                                                      \
                size_t row = rows[i];                                                             \
                table[LANES * row + lowest_bit(masks[row])] += weights[stride * row];             \
            }                                                                                     \
        else                                                                                      \
            for (size_t i = 0; i < n; i++) {                                                      \
                size_t row = rows[i];                                                             \
                add_row_##ISA(table + LANES * row, masks + row, weights[stride * row]);           \
            }                                                                                     \
    }                                                                                             \
    ATTRIBUTE static void add_group_##ISA(float *table, const uint32_t *masks, int one_lane,      \
                                          const uint64_t *possible, const uint64_t *notes,        \
                                          const int32_t *contexts, const float *weights, int n,   \
                                          size_t words) {                                         \
        ALIGNED float pooled[BLOCK];                                                              \
        uint32_t rows[BLOCK + WORD];                                                              \
        uint64_t hits[BLOCK_WORDS];                                                               \
        memcpy(hits, possible, sizeof hits);                                                      \
        if (n == 1) {                                                                             \
            float weight = *weights;                                                              \
            for (int w = 0; w < BLOCK_WORDS; w++) hits[w] &= notes[BLOCK_WORDS * *contexts + w];  \
            size_t n_rows = rows_##ISA(hits, words, rows);                                        \
            add_to_rows_##ISA(table, rows, n_rows, masks, one_lane, &weight, 0);                  \
        } else {                                                                                  \
            pool_weights_##ISA(notes, contexts, weights, n, words, pooled, hits);                 \
            size_t n_rows = rows_##ISA(hits, words, rows);                                        \
            add_to_rows_##ISA(table, rows, n_rows, masks, one_lane, pooled, 1);                   \
        }                                                                                         \
    }

/* Adding a weight under a mask in memory: to the lanes of a row, and to the notes of a word. */
static inline void add_row_plain(float *row, const uint32_t *mask, float weight) {
    add_plain(row, *mask, weight);
}

static inline void add_word_plain(float *sums, const uint64_t *word, float weight) {
    add_plain(sums, (uint32_t)*word, weight);
    add_plain(sums + LANES, (uint32_t)(*word >> LANES), weight);
}

SCORING_LOOPS(plain, )

#ifdef AVX2
#define add_row_avx2(row, mask, weight) add_by_bytes(row, (const uint8_t *)(mask), 4, weight)
#define add_word_avx2(sums, word, weight) add_by_bytes(sums, (const uint8_t *)(word), 8, weight)
SCORING_LOOPS(avx2, AVX2)

typedef uint16_t __attribute__((may_alias)) Quarter;

/* Each 16 bits of a mask go straight from memory to a mask register. */
AVX512 static inline void add_masked(float *values, const Quarter *masks, int n, float weight) {
    for (int k = 0; k < n; k++, values += 16) {
        __mmask16 mask;
        __asm__("kmovw %1, %0" : "=Yk"(mask) : "m"(masks[k]));
        _mm512_storeu_ps(values, _mm512_mask_add_ps(WIDE(values), mask, WIDE(values),
                                                    _mm512_set1_ps(weight)));
    }
}
#define add_row_avx512(row, mask, weight) add_masked(row, (const Quarter *)(mask), 2, weight)
#define add_word_avx512(sums, word, weight) add_masked(sums, (const Quarter *)(word), 4, weight)
SCORING_LOOPS(avx512, AVX512)
#endif

#define find_masks LANES_CHOOSE(find_masks)
#define join_masks LANES_CHOOSE(join_masks)
#define add_group LANES_CHOOSE(add_group)

#endif
