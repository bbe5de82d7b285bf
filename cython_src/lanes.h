/* The vector code that the kernels share.
 *
 * A note has 32 candidates, one per lane, and a mask has one bit per lane. A set of notes is a
 * bitset, in words of 64, and half a word masks 32 notes in the same way. A few primitives exist
 * in plain C, AVX2 and AVX-512. The loops over notes are written once, in LANES_LOOPS, and compiled
 * for all three. lanes_init() chooses between them at run time. lanes.pxd says what each loop does.
 */
#ifndef PULSE_LANES_H
#define PULSE_LANES_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LANES 32

#define WORD 64  /* Notes in a word of a bitset. */
#define AHEAD 32 /* Rows to prefetch ahead: a large corpus does not fit in the cache. */

#define LOWEST_SCORE -60.f /* Nats below the best lane. Keeps every open lane above zero. */
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

#ifdef _MSC_VER
#define ALIGNED __declspec(align(64))
#define PREFETCH(address)
#define UNROLLED
#include <intrin.h>
static inline int lowest_bit(uint64_t bits) {
    unsigned long index;
    _BitScanForward64(&index, bits);
    return (int)index;
}
#else
#define ALIGNED __attribute__((aligned(64)))
#define PREFETCH(address) __builtin_prefetch(address)
#define UNROLLED _Pragma("GCC unroll 4")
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

/* A hash, of which sums are hashes too. */
static inline uint64_t lanes_mixed(uint64_t value) {
    value *= 0x9E3779B97F4A7C15ULL;
    return (value ^ value >> 29) * (value | 1);
}

/* lanes_bits[byte][j] is bit j of the byte, as a float. */
ALIGNED static float lanes_bits[256][8];
#define MASK_BITS(mask, k) lanes_bits[((mask) >> (8 * (k))) & 255]
/* lanes_places[byte] lists the bits that are set in the byte. */
ALIGNED static uint32_t lanes_places[256][8];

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

/* The same for 64 values. */
#define WITHIN_TWICE(ISA, values, low, high) \
    (within_##ISA(values, low, high) | (uint64_t)within_##ISA((values) + LANES, low, high) << LANES)
#define within_64_plain(values, low, high) WITHIN_TWICE(plain, values, low, high)

/* Which of 32 masks have any lane. */
static inline uint32_t occupied_plain(const uint32_t *masks) {
    int8_t any[LANES];
    for (int j = 0; j < LANES; j++) any[j] = masks[j] != 0;
    return within_plain(any, 1, 1);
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

/* Multiply the masked lanes by factor. */
static inline void scale_plain(float *__restrict row, uint32_t mask, float factor) {
    for (int k = 0; k < 4; k++) {
        const float *bits = MASK_BITS(mask, k);
        for (int j = 0; j < 8; j++) row[8 * k + j] *= factor * bits[j] + (1 - bits[j]);
    }
}

/* Add weight to the masked lanes. */
static inline void add_plain(float *__restrict row, uint32_t mask, float weight) {
    for (int k = 0; k < 4; k++) {
        const float *bits = MASK_BITS(mask, k);
        for (int j = 0; j < 8; j++) row[8 * k + j] += weight * bits[j];
    }
}

/* Write the numbers of a word's notes, counting from first, and return the end of the list. */
static inline uint32_t *list_plain(uint64_t word, uint32_t first, uint32_t *rows) {
    for (; word; word &= word - 1) *rows++ = first + lowest_bit(word);
    return rows;
}

/* For the masked notes of 32, add p to 16 running means and p (1 - p) to 16 variances, where p is
 * the share of a note's odds that is inside, once that part is multiplied by the factor. */
static inline void shares_plain(const float *inside, const float *factors, const float *totals,
                                uint32_t mask, float *__restrict mean, float *__restrict variance) {
    for (int k = 0; k < 4; k++) {
        const float *bits = MASK_BITS(mask, k);
        for (int j = 0; j < 8; j++) {
            float odds = inside[8 * k + j] * factors[8 * k + j];
            float outside = totals[8 * k + j] - inside[8 * k + j];
            float p = bits[j] * odds / (odds + (outside > 0 ? outside : 0));
            mean[k % 2 * 8 + j] += p;
            variance[k % 2 * 8 + j] += p - p * p;
        }
    }
}

#define LANES_LOOPS(ISA, ATTRIBUTE)                                                               \
    ATTRIBUTE static void select_##ISA(const int8_t *values, int low, int high, size_t words,     \
                                       uint64_t *bits) {                                          \
        for (size_t w = 0; w < words; w++) bits[w] = within_64_##ISA(values + WORD * w, low, high);\
    }                                                                                             \
    ATTRIBUTE static size_t rows_##ISA(const uint64_t *bits, size_t words, uint32_t *rows) {      \
        uint32_t *end = rows;                                                                     \
        for (size_t w = 0; w < words; w++) end = list_##ISA(bits[w], WORD * w, end);              \
        return end - rows;                                                                        \
    }                                                                                             \
    ATTRIBUTE static void test_##ISA(const int8_t *patterns, size_t n_patterns,                   \
                                     const uint16_t *pattern_of, int low, int high,               \
                                     const uint32_t *rows, size_t n, uint32_t *masks) {           \
        uint32_t tested[1024];                                                                    \
        if (n_patterns <= 1024 && 2 * n_patterns < n) {                                           \
            for (size_t k = 0; k < n_patterns; k++)                                               \
                tested[k] = within_##ISA(patterns + LANES * k, low, high);                        \
            UNROLLED for (size_t i = 0; i < n; i++) masks[i] = tested[pattern_of[rows[i]]];       \
        } else {                                                                                  \
            UNROLLED for (size_t i = 0; i < n; i++)                                               \
                masks[i] = within_##ISA(patterns + LANES * (size_t)pattern_of[rows[i]], low, high);\
        }                                                                                         \
    }                                                                                             \
    ATTRIBUTE static void narrow_##ISA(uint32_t *__restrict masks, const uint32_t *others,        \
                                       size_t n) {                                                \
        for (size_t i = 0; i < n; i++) masks[i] &= others[i];                                     \
    }                                                                                             \
    ATTRIBUTE static uint64_t fingerprint_##ISA(const uint32_t *rows, const uint32_t *masks,      \
                                                size_t n) {                                       \
        uint64_t total = 0;                                                                       \
        for (size_t i = 0; i < n; i++) total += lanes_mixed((uint64_t)rows[i] << 32 | masks[i]);  \
        return total;                                                                             \
    }                                                                                             \
    ATTRIBUTE static int one_lane_##ISA(const uint32_t *masks, size_t n) {                        \
        uint32_t others = 0;                                                                      \
        for (size_t start = 0; start < n && !others; start += 256)                                \
            for (size_t i = start, end = n - start < 256 ? n : start + 256; i < end; i++)         \
                others |= masks[i] & (masks[i] - 1);                                              \
        return !others;                                                                           \
    }                                                                                             \
    ATTRIBUTE static void moments_##ISA(const float *inside, const float *factors,                \
                                        const float *totals, const uint64_t *bits, size_t words,  \
                                        float *moments) {                                         \
        float mean[16] = {0}, variance[16] = {0};                                                 \
        for (size_t at = 0; at < WORD * words; at += WORD) {                                      \
            uint64_t word = bits[at / WORD];                                                      \
            for (size_t half = at; word && half < at + WORD; half += LANES)                       \
                shares_##ISA(inside + half, factors + half, totals + half,                        \
                             (uint32_t)(word >> (half - at)), mean, variance);                    \
        }                                                                                         \
        moments[0] = moments[1] = 0;                                                              \
        for (int j = 0; j < 16; j++) moments[0] += mean[j], moments[1] += variance[j];            \
    }                                                                                             \
    ATTRIBUTE static void scale_notes_##ISA(float *values, const uint64_t *bits, size_t words,    \
                                            float factor) {                                       \
        for (size_t w = 0; w < words; w++) {                                                      \
            scale_##ISA(values + WORD * w, (uint32_t)bits[w], factor);                            \
            scale_##ISA(values + WORD * w + LANES, (uint32_t)(bits[w] >> LANES), factor);         \
        }                                                                                         \
    }                                                                                             \
    ATTRIBUTE static void scale_rows_##ISA(float *table, const uint32_t *rows,                    \
                                           const uint32_t *masks, size_t n, const float *factors) {\
        for (size_t i = 0; i < n; i++)                                                            \
            scale_##ISA(table + LANES * (size_t)rows[i], masks[i], factors[rows[i]]);             \
    }                                                                                             \
    ATTRIBUTE static void settle_##ISA(const float *__restrict inside, float *__restrict factors, \
                                       float *__restrict totals, size_t n) {                      \
        for (size_t i = 0; i < n; i++) {                                                          \
            float outside = totals[i] - inside[i];                                                \
            float total = (outside > 0 ? outside : 0) + inside[i] * factors[i];                   \
            totals[i] = factors[i] == 1 ? totals[i] : total;                                      \
            factors[i] = 1;                                                                       \
        }                                                                                         \
    }                                                                                             \
    ATTRIBUTE static void normalise_##ISA(float *table, size_t n) {                               \
        for (float *row = table; row < table + LANES * n; row += LANES) {                         \
            float part[8];                                                                        \
            for (int j = 0; j < 8; j++) part[j] = row[j] + row[j + 8] + row[j + 16] + row[j + 24];\
            for (int j = 0; j < 4; j++) part[j] += part[j + 4];                                   \
            float scale = 1 / ((part[0] + part[2]) + (part[1] + part[3]));                        \
            for (int j = 0; j < LANES; j++) row[j] *= scale;                                      \
        }                                                                                         \
    }                                                                                             \
    ATTRIBUTE static void softmax_##ISA(float *table, size_t n) {                                 \
        for (float *row = table; row < table + LANES * n; row += LANES) {                         \
            float top[16];                                                                        \
            for (int j = 0; j < 16; j++) top[j] = LARGER(row[j], row[j + 16]);                    \
            for (int j = 0; j < 8; j++) top[j] = LARGER(top[j], top[j + 8]);                      \
            for (int j = 0; j < 4; j++) top[j] = LARGER(top[j], top[j + 4]);                      \
            float best = LARGER(LARGER(top[0], top[1]), LARGER(top[2], top[3]));                  \
            for (int j = 0; j < LANES; j++) {                                                     \
                float odds = lanes_exp(LARGER(row[j] - best, LOWEST_SCORE));                      \
                row[j] = row[j] == -INFINITY ? 0 : odds;                                          \
            }                                                                                     \
        }                                                                                         \
        normalise_##ISA(table, n);                                                                \
    }                                                                                             \
    ATTRIBUTE static uint64_t nonzero_##ISA(const uint32_t *masks) {                              \
        return (uint64_t)occupied_##ISA(masks + LANES) << LANES | occupied_##ISA(masks);          \
    }

LANES_LOOPS(plain, )

enum { LANES_PLAIN, LANES_AVX2, LANES_AVX512 };
static int lanes_level = LANES_PLAIN;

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

AVX2 static inline uint32_t occupied_avx2(const uint32_t *masks) {
    const __m256i *part = (const __m256i *)masks;
    /* Packing saturates, so a mask stays nonzero as it narrows to a byte. It also interleaves. */
    __m256i low = _mm256_packs_epi32(_mm256_loadu_si256(part), _mm256_loadu_si256(part + 1));
    __m256i high = _mm256_packs_epi32(_mm256_loadu_si256(part + 2), _mm256_loadu_si256(part + 3));
    __m256i in_order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    __m256i bytes = _mm256_permutevar8x32_epi32(_mm256_packs_epi16(low, high), in_order);
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()));
}

/* Eight notes at a time, as a loop over single bits would end where the processor cannot guess. */
AVX2 static inline uint32_t *list_avx2(uint64_t word, uint32_t first, uint32_t *rows) {
    __m256i start = _mm256_set1_epi32((int)first);
    for (int k = 0; word && k < WORD; k += 8) {
        unsigned byte = word >> k & 255;
        __m256i places = _mm256_load_si256((const __m256i *)lanes_places[byte]);
        _mm256_storeu_si256((__m256i *)rows, _mm256_add_epi32(start, places));
        start = _mm256_add_epi32(start, _mm256_set1_epi32(8));
        rows += __builtin_popcount(byte);
    }
    return rows;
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

AVX2 static inline void scale_avx2(float *row, uint32_t mask, float factor) {
    for (int k = 0; k < 4; k++) {
        __m256 bits = LOAD(MASK_BITS(mask, k)), others = _mm256_sub_ps(_mm256_set1_ps(1), bits);
        __m256 factors = _mm256_fmadd_ps(_mm256_set1_ps(factor), bits, others);
        _mm256_storeu_ps(row + 8 * k, _mm256_mul_ps(LOAD(row + 8 * k), factors));
    }
}

/* Each byte of a mask is read from memory, which is quicker than shifting it out of a word. */
AVX2 static inline void add_by_bytes(float *values, const uint8_t *masks, int n, float weight) {
    for (int k = 0; k < n; k++, values += 8) {
        __m256 bits = LOAD(lanes_bits[masks[k]]);
        _mm256_storeu_ps(values, _mm256_fmadd_ps(_mm256_set1_ps(weight), bits, LOAD(values)));
    }
}

AVX2 static inline void add_avx2(float *row, uint32_t mask, float weight) {
    add_by_bytes(row, (const uint8_t *)&mask, 4, weight);
}

AVX2 static inline void shares_avx2(const float *inside, const float *factors, const float *totals,
                                    uint32_t mask, float *mean, float *variance) {
    for (int k = 0; k < 4; k++) {
        __m256 odds = LOAD(inside + 8 * k) * LOAD(factors + 8 * k);
        __m256 outside =
            _mm256_max_ps(LOAD(totals + 8 * k) - LOAD(inside + 8 * k), _mm256_setzero_ps());
        __m256 p = LOAD(MASK_BITS(mask, k)) * odds / (odds + outside);
        _mm256_storeu_ps(mean, LOAD(mean) + p);
        _mm256_storeu_ps(variance, LOAD(variance) + (p - p * p));
    }
}

#define within_64_avx2(values, low, high) WITHIN_TWICE(avx2, values, low, high)
LANES_LOOPS(avx2, AVX2)

#define AVX512 __attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,fma,bmi,popcnt")))
#define WIDE(address) _mm512_loadu_ps(address)

AVX512 static inline uint32_t within_avx512(const int8_t *values, int low, int high) {
    __m256i above = _mm256_sub_epi8(_mm256_loadu_si256((const __m256i *)values),
                                    _mm256_set1_epi8((char)low));
    return _mm256_cmple_epu8_mask(above, _mm256_set1_epi8((char)(high - low)));
}

AVX512 static inline uint64_t within_64_avx512(const int8_t *values, int low, int high) {
    __m512i above = _mm512_sub_epi8(_mm512_loadu_si512(values), _mm512_set1_epi8((char)low));
    return _mm512_cmple_epu8_mask(above, _mm512_set1_epi8((char)(high - low)));
}

AVX512 static inline uint32_t occupied_avx512(const uint32_t *masks) {
    __m512i low = _mm512_loadu_si512(masks), high = _mm512_loadu_si512(masks + 16);
    return _mm512_test_epi32_mask(low, low) | (uint32_t)_mm512_test_epi32_mask(high, high) << 16;
}

/* Sixteen rows at a time: each round of shuffles halves the vectors and doubles the rows in each. */
AVX512 static inline void sums_avx512(const float *table, const uint32_t *rows,
                                      const uint32_t *masks, size_t n, float *sums) {
    size_t i = 0;
    for (; i + 16 <= n; i += 16) {
        __m512 v[16];
        _Pragma("GCC unroll 16") for (int k = 0; k < 16; k++) {
            const float *row = table + LANES * (size_t)rows[i + k];
            __m512 low = _mm512_maskz_mov_ps((__mmask16)masks[i + k], WIDE(row));
            v[k] = _mm512_mask_add_ps(low, (__mmask16)(masks[i + k] >> 16), low, WIDE(row + 16));
        }
        for (int k = 0; k < 8; k++)
            v[k] = _mm512_unpacklo_ps(v[2 * k], v[2 * k + 1]) +
                   _mm512_unpackhi_ps(v[2 * k], v[2 * k + 1]);
        for (int k = 0; k < 4; k++)
            v[k] = _mm512_shuffle_ps(v[2 * k], v[2 * k + 1], 0x44) +
                   _mm512_shuffle_ps(v[2 * k], v[2 * k + 1], 0xEE);
        for (int k = 0; k < 2; k++)
            v[k] = _mm512_shuffle_f32x4(v[2 * k], v[2 * k + 1], 0x88) +
                   _mm512_shuffle_f32x4(v[2 * k], v[2 * k + 1], 0xDD);
        _mm512_storeu_ps(sums + i, _mm512_shuffle_f32x4(v[0], v[1], 0x88) +
                                       _mm512_shuffle_f32x4(v[0], v[1], 0xDD));
    }
    sums_avx2(table, rows + i, masks + i, n - i, sums + i);
}

AVX512 static inline void scale_avx512(float *row, uint32_t mask, float factor) {
    for (int k = 0; k < LANES; k += 16)
        _mm512_storeu_ps(row + k, _mm512_mask_mul_ps(WIDE(row + k), (__mmask16)(mask >> k),
                                                     WIDE(row + k), _mm512_set1_ps(factor)));
}

AVX512 static inline void add_avx512(float *row, uint32_t mask, float weight) {
    for (int k = 0; k < LANES; k += 16)
        _mm512_storeu_ps(row + k, _mm512_mask_add_ps(WIDE(row + k), (__mmask16)(mask >> k),
                                                     WIDE(row + k), _mm512_set1_ps(weight)));
}

/* May write up to 16 numbers past the end of the list. */
AVX512 static inline uint32_t *list_avx512(uint64_t word, uint32_t first, uint32_t *rows) {
    __m512i counting = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    for (int k = 0; k < WORD; k += 16) {
        __mmask16 mask = (__mmask16)(word >> k);
        __m512i numbers = _mm512_add_epi32(counting, _mm512_set1_epi32((int)first + k));
        _mm512_storeu_si512(rows, _mm512_mask_compress_epi32(numbers, mask, numbers));
        rows += __builtin_popcount(mask);
    }
    return rows;
}

AVX512 static inline void shares_avx512(const float *inside, const float *factors,
                                        const float *totals, uint32_t mask, float *mean,
                                        float *variance) {
    __m512 p[2];
    for (int k = 0; k < 2; k++) {
        __m512 odds = WIDE(inside + 16 * k) * WIDE(factors + 16 * k);
        __m512 outside =
            _mm512_max_ps(WIDE(totals + 16 * k) - WIDE(inside + 16 * k), _mm512_setzero_ps());
        p[k] = _mm512_maskz_div_ps((__mmask16)(mask >> 16 * k), odds, odds + outside);
    }
    _mm512_storeu_ps(mean, WIDE(mean) + (p[0] + p[1]));
    _mm512_storeu_ps(variance, WIDE(variance) + ((p[0] - p[0] * p[0]) + (p[1] - p[1] * p[1])));
}

LANES_LOOPS(avx512, AVX512)

static inline int lanes_best_level(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return LANES_PLAIN;
    int wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512dq");
    return wide ? LANES_AVX512 : LANES_AVX2;
}
#define LANES_CHOOSE(name) \
    (lanes_level == LANES_AVX512 ? name##_avx512 : lanes_level ? name##_avx2 : name##_plain)

/* For loops that must round as plain C does, and so may not fuse a product with a sum. */
#define UNFUSED __attribute__((target("avx2")))
#define UNFUSED_CHOOSE(name) (lanes_level ? name##_avx2 : name##_plain)
#else
static inline int lanes_best_level(void) { return LANES_PLAIN; }
#define LANES_CHOOSE(name) name##_plain
#define UNFUSED_CHOOSE(name) name##_plain
#endif

#define lanes_select LANES_CHOOSE(select)
#define lanes_rows LANES_CHOOSE(rows)
#define lanes_test LANES_CHOOSE(test)
#define lanes_fingerprint LANES_CHOOSE(fingerprint)
#define lanes_one_lane LANES_CHOOSE(one_lane)
#define lanes_narrow LANES_CHOOSE(narrow)
#define lanes_sums LANES_CHOOSE(sums)
#define lanes_moments LANES_CHOOSE(moments)
#define lanes_scale_notes LANES_CHOOSE(scale_notes)
#define lanes_scale_rows LANES_CHOOSE(scale_rows)
#define lanes_settle LANES_CHOOSE(settle)
#define lanes_normalise LANES_CHOOSE(normalise)
#define lanes_softmax LANES_CHOOSE(softmax)
#define lanes_nonzero LANES_CHOOSE(nonzero)
#define lanes_add LANES_CHOOSE(add)

/* Each module calls this once, at import. Returns the level of instructions in use. */
static inline int lanes_init(void) {
    for (int byte = 0; byte < 256; byte++) {
        for (int j = 0; j < 8; j++) lanes_bits[byte][j] = (float)(byte >> j & 1);
        list_plain(byte, 0, lanes_places[byte]);
    }
    lanes_level = lanes_best_level();
    if (lanes_level == LANES_AVX512 && getenv("MUSIC21_PULSE_NO_AVX512")) lanes_level = LANES_AVX2;
    if (getenv("MUSIC21_PULSE_PLAIN_C")) lanes_level = LANES_PLAIN;
    return lanes_level;
}

#endif
