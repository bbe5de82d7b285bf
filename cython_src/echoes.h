/* The memories' loops over earlier moments, compiled for plain C and for AVX2.
 *
 * Neither form fuses a multiplication with an addition, so both give the same bits. `n` is a
 * multiple of eight. encoding/state/echoes.pxi and recall.pxi say what the arrays mean.
 */
#ifndef PULSE_ECHOES_H
#define PULSE_ECHOES_H

#include "lanes.h"

#define ECHO_WINDOW 256

static inline float vote_of(float logarithm) {
    return lanes_exp(LARGER(-60.f, logarithm < 60.f ? logarithm : 60.f));
}

#define ECHO_LOOPS(ISA, ATTRIBUTE)                                                                \
    ATTRIBUTE static void echo_compare_##ISA(const float *__restrict past, float present, int n,  \
                                             float *__restrict run, float *__restrict lately,     \
                                             float *__restrict all_along) {                       \
        for (int back = 0; back < (n & ~7); back++) {                                             \
            float same = past[back] == present;                                                   \
            run[back] = (run[back] + 1) * same;                                                   \
            same += 1e-12f; /* Keeps decayed values from turning subnormal, which is slow. */     \
            lately[back] = 0.7f * lately[back] + same;                                            \
            all_along[back] = 0.95f * all_along[back] + same;                                     \
        }                                                                                         \
    }                                                                                             \
    ATTRIBUTE static void echo_votes_##ISA(const float *run, const float *lately,                 \
                                           const float *all_along, const float *weights,          \
                                           int n_cues, int n, float *__restrict votes) {          \
        for (int cue = 0; cue < n_cues; cue++) {                                                  \
            float a = weights[3 * cue], b = weights[3 * cue + 1], c = weights[3 * cue + 2];       \
            for (int back = 0, at = cue * ECHO_WINDOW; back < (n & ~7); back++, at++)             \
                votes[back] += (run[at] > 0 ? a : 0) + b * lately[at] + c * all_along[at];        \
        }                                                                                         \
        for (int back = 0; back < (n & ~7); back++) votes[back] = vote_of(votes[back]);           \
    }                                                                                             \
    ATTRIBUTE static void recall_votes_##ISA(const float *evidence, int stride,                   \
                                             const float *weights, int n_rows, int n,             \
                                             float *__restrict votes) {                           \
        for (int row = 0; row < n_rows; row++, evidence += stride)                                \
            for (int k = 0; k < (n & ~7); k++) votes[k] += weights[row] * evidence[k];            \
        for (int k = 0; k < (n & ~7); k++) votes[k] = vote_of(votes[k]);                          \
    }

ECHO_LOOPS(plain, )

#ifdef AVX2
ECHO_LOOPS(avx2, UNFUSED)
#endif

#define echo_compare UNFUSED_CHOOSE(echo_compare)
#define echo_votes UNFUSED_CHOOSE(echo_votes)
#define recall_votes UNFUSED_CHOOSE(recall_votes)

#endif
