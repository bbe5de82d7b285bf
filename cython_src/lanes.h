/* The only vector code in the package.
 *
 * A note has 32 candidates, one per lane, and a mask has one bit per lane. Four primitives
 * exist twice, in plain C and in AVX2. The loops over notes are written once, in LANES_LOOPS,
 * and compiled for both. lanes_init() chooses between them at run time.
 */
#ifndef PULSE_LANES_H
#define PULSE_LANES_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LANES 32

#define AHEAD 24  /* Hits to prefetch ahead: a large corpus does not fit in the cache. */
#define BLOCK 256 /* Hits whose probabilities are worked out together. */

#ifdef _MSC_VER
#define ALIGNED __declspec(align(64))
#define PREFETCH(address)
#include <intrin.h>
static inline int lowest_bit(uint64_t bits) {
    unsigned long index;
    _BitScanForward64(&index, bits);
    return (int)index;
}
#else
#define ALIGNED __attribute__((aligned(64)))
#define PREFETCH(address) __builtin_prefetch(address)
static inline int lowest_bit(uint64_t bits) { return __builtin_ctzll(bits); }
#endif

/* exp(x) for x in [-80, 80], to a relative error under 1e-6. Unlike expf, loops over it vectorise. */
static inline float lanes_exp(float x) {
    int32_t biased = (int32_t)(x * 1.44269504f + 127.5f), bits = biased << 23;
    float k = (float)(biased - 127), power;
    float r = (x - k * 0.693359375f) + k * 2.12194440e-4f; /* x - k ln 2, in two exact parts. */
    memcpy(&power, &bits, sizeof power);
    float tail = 1 / 6.f + r * (1 / 24.f + r * (1 / 120.f + r * (1 / 720.f)));
    return power * (1 + r * (1 + r * (0.5f + r * tail)));
}

/* lanes_bits[byte][j] is bit j of the byte, as a float. */
ALIGNED static float lanes_bits[256][8];
#define MASK_BITS(mask, k) lanes_bits[((mask) >> (8 * (k))) & 255]

/* The lanes whose value lies in [low, high]. */
static inline uint32_t within_plain(const int8_t *values, int low, int high) {
    uint8_t hit[LANES];
    uint32_t mask = 0;
    for (int j = 0; j < LANES; j++) hit[j] = (uint8_t)(values[j] - low) <= (uint8_t)(high - low);
    for (int k = 0; k < 4; k++) {
        const uint8_t *h = hit + 8 * k;
        uint64_t bytes = (uint64_t)h[0] | (uint64_t)h[1] << 8 | (uint64_t)h[2] << 16 |
                         (uint64_t)h[3] << 24 | (uint64_t)h[4] << 32 | (uint64_t)h[5] << 40 |
                         (uint64_t)h[6] << 48 | (uint64_t)h[7] << 56;
        /* The product gathers the low bit of each byte into the top byte. */
        mask |= (uint32_t)((bytes * 0x0102040810204080ULL) >> 56) << (8 * k);
    }
    return mask;
}

/* The sums of the masked lanes of n rows. */
static inline void sums_plain(const float *table, const uint32_t *rows, const uint32_t *masks,
                              size_t n, float *sums) {
    for (size_t i = 0; i < n; i++) {
        float sum[4] = {0, 0, 0, 0};
        for (int k = 0; k < 4; k++) {
            const float *bits = MASK_BITS(masks[i], k);
            const float *part = table + LANES * (size_t)rows[i] + 8 * k;
            for (int j = 0; j < 4; j++) sum[j] += part[j] * bits[j] + part[j + 4] * bits[j + 4];
        }
        sums[i] = (sum[0] + sum[2]) + (sum[1] + sum[3]);
    }
}

/* Multiply the masked lanes by 1 + change. */
static inline void grow_plain(float *__restrict row, uint32_t mask, float change) {
    for (int k = 0; k < 4; k++) {
        const float *bits = MASK_BITS(mask, k);
        for (int j = 0; j < 8; j++) row[8 * k + j] += row[8 * k + j] * change * bits[j];
    }
}

/* Add weight to the masked lanes. */
static inline void add_plain(float *__restrict row, uint32_t mask, float weight) {
    for (int k = 0; k < 4; k++) {
        const float *bits = MASK_BITS(mask, k);
        for (int j = 0; j < 8; j++) row[8 * k + j] += weight * bits[j];
    }
}

#define LANES_LOOPS(ISA, ATTRIBUTE)                                                               \
    ATTRIBUTE static void select_##ISA(const int8_t *values, int low, int high, size_t words,     \
                                       uint64_t *bits) {                                          \
        for (size_t w = 0; w < words; w++, values += 2 * LANES)                                   \
            bits[w] = within_##ISA(values, low, high) |                                           \
                      (uint64_t)within_##ISA(values + LANES, low, high) << LANES;                 \
    }                                                                                             \
    ATTRIBUTE static void select_any_##ISA(const int8_t *values, int low, int high, size_t n,     \
                                           uint64_t *bits) {                                      \
        for (size_t start = 0; start < n; start += 64) {                                          \
            uint64_t word = 0;                                                                    \
            for (size_t i = n - start < 64 ? n : start + 64; i-- > start;)                        \
                word = 2 * word + (within_##ISA(values + LANES * i, low, high) != 0);             \
            bits[start / 64] = word;                                                              \
        }                                                                                         \
    }                                                                                             \
    ATTRIBUTE static size_t narrow_##ISA(const int8_t *values, int low, int high, uint32_t *rows, \
                                         uint32_t *masks, size_t n) {                             \
        size_t kept = 0;                                                                          \
        for (size_t i = 0; i < n; i++) {                                                          \
            uint32_t row = rows[i];                                                               \
            if (i + AHEAD < n) PREFETCH(values + LANES * (size_t)rows[i + AHEAD]);                \
            uint32_t mask = masks[i] & within_##ISA(values + LANES * (size_t)row, low, high);     \
            rows[kept] = row;                                                                     \
            masks[kept] = mask;                                                                   \
            kept += mask != 0;                                                                    \
        }                                                                                         \
        return kept;                                                                              \
    }                                                                                             \
    ATTRIBUTE static void moments_##ISA(const float *odds, const float *totals,                   \
                                        const uint32_t *rows, const uint32_t *masks, size_t n,    \
                                        float *sums, double *moments) {                           \
        moments[0] = moments[1] = 0;                                                              \
        if (masks) sums_##ISA(odds, rows, masks, n, sums);                                        \
        for (size_t start = 0; start < n; start += BLOCK, rows += BLOCK, sums += BLOCK) {         \
            size_t i, size = n - start < BLOCK ? n - start : BLOCK;                               \
            float shares[BLOCK + 8], mean[8] = {0}, variance[8] = {0};                            \
            if (masks) {                                                                          \
                for (i = 0; i < size; i++) shares[i] = totals[rows[i]];                           \
            } else {                                                                              \
                for (i = 0; i < size; i++)                                                        \
                    sums[i] = odds[rows[i]], shares[i] = totals[rows[i] / LANES];                 \
            }                                                                                     \
            for (i = 0; i < size; i++) shares[i] = sums[i] / shares[i];                           \
            for (i = 0; i < 8; i++) shares[size + i] = 0;                                         \
            for (const float *share = shares; share < shares + size; share += 8)                  \
                for (i = 0; i < 8; i++)                                                           \
                    mean[i] += share[i], variance[i] += share[i] * (1 - share[i]);                \
            for (i = 0; i < 8; i++) moments[0] += mean[i], moments[1] += variance[i];             \
        }                                                                                         \
    }                                                                                             \
    ATTRIBUTE static void grow_all_##ISA(float *table, const uint32_t *rows,                      \
                                         const uint32_t *masks, size_t n, float change) {         \
        for (size_t i = 0; i < n; i++)                                                            \
            grow_##ISA(table + LANES * (size_t)rows[i], masks[i], change);                        \
    }                                                                                             \
    ATTRIBUTE static uint64_t nonzero_##ISA(const uint32_t *masks) {                              \
        int8_t any[2 * LANES];                                                                    \
        uint64_t bits;                                                                            \
        for (int i = 0; i < 2 * LANES; i++) any[i] = masks[i] != 0;                               \
        select_##ISA(any, 1, 1, 1, &bits);                                                        \
        return bits;                                                                              \
    }                                                                                             \
    ATTRIBUTE static uint64_t masks_##ISA(const int8_t *values, int low, int high,                \
                                          const uint32_t *open, size_t n, uint32_t *masks) {      \
        for (size_t i = 0; i < n; i++)                                                            \
            masks[i] = open[i] & within_##ISA(values + LANES * i, low, high);                     \
        for (size_t i = n; i < 2 * LANES; i++) masks[i] = 0;                                      \
        return nonzero_##ISA(masks);                                                              \
    }                                                                                             \
    ATTRIBUTE static uint64_t join_##ISA(const uint32_t *a, const uint32_t *b, uint32_t *both) {  \
        for (int i = 0; i < 2 * LANES; i++) both[i] = a[i] & b[i];                                \
        return nonzero_##ISA(both);                                                               \
    }                                                                                             \
    ATTRIBUTE static void add_pooled_##ISA(float *table, uint64_t rows, const uint32_t *masks,    \
                                           const uint64_t *words, const float *weights, int n,    \
                                           float factor) {                                        \
        float pooled[2 * LANES] = {0};                                                            \
        uint32_t several = 0;                                                                     \
        for (int f = 0; f < n; f++) {                                                             \
            add_##ISA(pooled, (uint32_t)words[f], factor * weights[f]);                           \
            add_##ISA(pooled + LANES, (uint32_t)(words[f] >> LANES), factor * weights[f]);        \
        }                                                                                         \
        for (int i = 0; i < 2 * LANES; i++) several |= masks[i] & (masks[i] - 1);                 \
        for (; rows; rows &= rows - 1) {                                                          \
            int i = lowest_bit(rows);                                                             \
            if (several) add_##ISA(table + LANES * i, masks[i], pooled[i]);                       \
            else table[LANES * i + lowest_bit(masks[i])] += pooled[i];                            \
        }                                                                                         \
    }                                                                                             \
    ATTRIBUTE static void add_all_##ISA(float *table, const uint32_t *rows,                       \
                                        const uint32_t *masks, size_t n, float weight) {          \
        for (size_t i = 0; i < n; i++)                                                            \
            add_##ISA(table + LANES * (size_t)rows[i], masks[i], weight);                         \
    }

LANES_LOOPS(plain, )

static int lanes_avx2 = 0;

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>
#define AVX2 __attribute__((target("avx2,fma")))
#define LOAD(address) _mm256_loadu_ps(address)

AVX2 static inline uint32_t within_avx2(const int8_t *values, int low, int high) {
    __m256i above = _mm256_sub_epi8(_mm256_loadu_si256((const __m256i *)values),
                                    _mm256_set1_epi8((char)low));
    __m256i clipped = _mm256_min_epu8(above, _mm256_set1_epi8((char)(high - low)));
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(above, clipped));
}

AVX2 static inline __m256 masked_avx2(const float *table, uint32_t number, uint32_t mask) {
    const float *row = table + LANES * (size_t)number;
    __m256 sum = _mm256_mul_ps(LOAD(row), LOAD(MASK_BITS(mask, 0)));
    for (int k = 1; k < 4; k++)
        sum = _mm256_fmadd_ps(LOAD(row + 8 * k), LOAD(MASK_BITS(mask, k)), sum);
    return sum;
}

AVX2 static inline void sums_avx2(const float *table, const uint32_t *rows, const uint32_t *masks,
                                  size_t n, float *sums) {
    size_t i = 0;
    for (; i + 4 <= n; i += 4) {
        for (size_t k = i + AHEAD; i + AHEAD + 4 <= n && k < i + AHEAD + 4; k++) {
            PREFETCH(table + LANES * (size_t)rows[k]);
            PREFETCH(table + LANES * (size_t)rows[k] + LANES / 2);
        }
        __m256 four = _mm256_hadd_ps(
            _mm256_hadd_ps(masked_avx2(table, rows[i], masks[i]),
                           masked_avx2(table, rows[i + 1], masks[i + 1])),
            _mm256_hadd_ps(masked_avx2(table, rows[i + 2], masks[i + 2]),
                           masked_avx2(table, rows[i + 3], masks[i + 3])));
        _mm_storeu_ps(sums + i,
                      _mm_add_ps(_mm256_castps256_ps128(four), _mm256_extractf128_ps(four, 1)));
    }
    sums_plain(table, rows + i, masks + i, n - i, sums + i);
}

AVX2 static inline void grow_avx2(float *row, uint32_t mask, float change) {
    for (int k = 0; k < 4; k++) {
        __m256 part = LOAD(row + 8 * k);
        __m256 changes = _mm256_mul_ps(_mm256_set1_ps(change), LOAD(MASK_BITS(mask, k)));
        _mm256_storeu_ps(row + 8 * k, _mm256_fmadd_ps(part, changes, part));
    }
}

AVX2 static inline void add_avx2(float *row, uint32_t mask, float weight) {
    for (int k = 0; k < 4; k++)
        _mm256_storeu_ps(row + 8 * k, _mm256_fmadd_ps(_mm256_set1_ps(weight),
                                                      LOAD(MASK_BITS(mask, k)), LOAD(row + 8 * k)));
}

LANES_LOOPS(avx2, AVX2)
#define LANES_HAVE_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define LANES_CHOOSE(name) (lanes_avx2 ? name##_avx2 : name##_plain)
#else
#define LANES_HAVE_AVX2 0
#define LANES_CHOOSE(name) name##_plain
#endif

#define lanes_select LANES_CHOOSE(select)
#define lanes_select_any LANES_CHOOSE(select_any)
#define lanes_narrow LANES_CHOOSE(narrow)
#define lanes_sums LANES_CHOOSE(sums)
#define lanes_moments LANES_CHOOSE(moments)
#define lanes_grow LANES_CHOOSE(grow_all)
#define lanes_masks LANES_CHOOSE(masks)
#define lanes_join LANES_CHOOSE(join)
#define lanes_add_pooled LANES_CHOOSE(add_pooled)
#define lanes_add LANES_CHOOSE(add_all)

/* Each module calls this once, at import. Returns whether AVX2 is in use. */
static inline int lanes_init(void) {
    for (int byte = 0; byte < 256; byte++)
        for (int j = 0; j < 8; j++) lanes_bits[byte][j] = (float)(byte >> j & 1);
    lanes_avx2 = LANES_HAVE_AVX2 && !getenv("MUSIC21_PULSE_PLAIN_C");
    return lanes_avx2;
}

#endif
