# From pitches to lanes, and back.

cdef inline float prior(int interval) noexcept nogil:
    """The score of an interval before any feature. It falls gently, then faster past an octave."""
    return -0.05 * abs(interval) - 0.2 * max(abs(interval) - 12, 0)


# The prior's sum over both tails, relative to the nearest pitch in them.
cdef float LOG_TAIL = np.log(2 / (1 - np.exp(-0.25)))
cdef double[255] LOG_PRIOR, PRIOR_ODDS
LOG_PRIOR[:] = [prior(interval) for interval in range(-127, 128)]
PRIOR_ODDS[:] = np.exp(LOG_PRIOR).tolist()

cdef struct Shortlist:
    int8_t[LANES] candidates  # Pitches, or -1.
    float[LANES] offsets  # Their prior scores.
    bint is_made


cdef void shortlist(
    int previous, const int* favoured, int n_favoured, const uint8_t* allowed, Shortlist* out
) noexcept nogil:
    """Choose the candidates: the octave either side of the previous note, the favoured pitches,
    then the next nearest. The last lane stands for all other allowed pitches."""
    cdef uint8_t[PITCHES] free
    cdef int j, k, pitch, n = 0
    cdef int8_t* candidates = out.candidates
    cdef float* offsets = out.offsets
    out.is_made = True
    memcpy(free, allowed, PITCHES)
    memset(candidates, -1, LANES)
    for k in range(LANES):
        offsets[k] = -INFINITY
    for k in range(2 * PITCHES):
        if k == 2 * OCTAVE + 1:
            for j in range(n_favoured):
                pitch = favoured[j]
                if free[pitch] and n < OTHERS:
                    candidates[n], free[pitch] = pitch, False
                    offsets[n] = LOG_PRIOR[127 + pitch - previous]
                    n += 1
        pitch = previous + (-(k + 1) // 2 if k & 1 else k // 2)
        if 0 <= pitch < PITCHES and free[pitch]:
            if n == OTHERS:
                offsets[OTHERS] = prior(pitch - previous) + LOG_TAIL
                return
            candidates[n], free[pitch] = pitch, False
            offsets[n] = LOG_PRIOR[127 + pitch - previous]
            n += 1


def share_out(
    const float[:, ::1] lanes,
    const int8_t[:, ::1] candidates,
    const uint8_t[::1] allowed,
    const int64_t[::1] previous,
    const int64_t[::1] pitch,
    double[::1] probability,
    double[::1] entropy,
    double[:, ::1] rows=None,
):
    """Give each candidate its lane's probability, and share the last lane's among the other
    allowed pitches by their distance from the previous one.

    ``lanes`` and ``candidates`` are (notes, LANES), ``allowed`` has an entry per MIDI pitch, and
    ``previous`` and ``pitch`` one per note. Writes each note's ``probability``, its ``entropy`` in
    bits and, if given, the whole distribution into ``rows`` (notes, 128).
    """
    cdef Py_ssize_t i
    cdef int lane, symbol, origin
    cdef double total, others, log_odds, scale, p, information
    cdef double[PITCHES] all_odds, all_log_odds  # Sums over the alphabet, by previous pitch.
    cdef bint dense = rows is not None
    with nogil:
        memset(all_odds, 0, sizeof(all_odds))
        for i in range(lanes.shape[0]):
            origin = 127 - previous[i]
            if not all_odds[previous[i]]:
                others = log_odds = 0
                for symbol in range(PITCHES):
                    p = PRIOR_ODDS[origin + symbol] * allowed[symbol]
                    others += p
                    log_odds += p * LOG_PRIOR[origin + symbol]
                all_odds[previous[i]], all_log_odds[previous[i]] = others, log_odds
            others, log_odds = all_odds[previous[i]], all_log_odds[previous[i]]
            total, information, probability[i] = lanes[i, OTHERS], 0, -1
            for lane in range(OTHERS):
                symbol, p = candidates[i, lane], lanes[i, lane]
                if symbol >= 0:
                    others -= PRIOR_ODDS[origin + symbol]
                    log_odds -= PRIOR_ODDS[origin + symbol] * LOG_PRIOR[origin + symbol]
                    total += p
                    information += p * logf(max(<float>p, <float>1e-37))
                    if symbol == pitch[i]:
                        probability[i] = p
            scale = lanes[i, OTHERS] / max(others, 1e-30)
            if scale > 0:
                information += lanes[i, OTHERS] * log(scale) + scale * log_odds
            entropy[i] = max((log(total) - information / total) / M_LN2, 0)
            if probability[i] < 0:
                probability[i] = scale * PRIOR_ODDS[origin + pitch[i]] * allowed[pitch[i]]
            probability[i] /= total
            if dense:
                for symbol in range(PITCHES):
                    rows[i, symbol] = scale * PRIOR_ODDS[origin + symbol] * allowed[symbol] / total
                for lane in range(OTHERS):
                    if candidates[i, lane] >= 0:
                        rows[i, candidates[i, lane]] = lanes[i, lane] / total
