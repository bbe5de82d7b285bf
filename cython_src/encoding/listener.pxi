# The walk through the notes, whatever is predicted.

cpdef enum:
    MAX_LAG = 12

cdef enum:
    HISTORY = 16  # A ring of notes, longer than MAX_LAG.

cdef Texture NO_TEXTURE  # For a listener that does not hear other parts.

FUNCTION = np.dtype((np.void, sizeof(Function)))


cdef inline uint32_t lanes_with_a_score(const float* offsets) noexcept nogil:
    cdef int8_t[LANES] is_open
    for lane in range(LANES):
        is_open[lane] = offsets[lane] > -INFINITY
    return lanes_within(is_open, 1, 1)


cdef class Listener:
    """The running state of an encoder: it has heard some notes, and can hear more.

    A note is taken in only when the next one is reached, so the last note of a call may still
    change. Subclasses supply the four steps, from ``begin`` to ``take_in``.

    Parameters
    ----------
    target
        Chooses among functions of the same name.
    candidate_columns
        (name, value in the last lane) of each viewpoint that is wanted for every candidate.
    context_columns
        (name, lag) of each value that is wanted once per note.
    gap_values
        The quarter notes that each of the 31 timing symbols stands for.
    """

    cdef Moment moment
    cdef const double[::1] gap_values
    cdef int n_candidate_columns, n_context_columns, n_kept
    cdef object storage
    cdef Function* functions  # Candidate columns, then context columns, then the kept viewpoints.
    cdef const int8_t[::1] elsewhere
    cdef const int32_t[:, ::1] sources  # Of each context column: (lag, kept viewpoint).
    cdef int8_t[:, ::1] history  # (HISTORY, kept viewpoints): their values at recent notes.

    cdef const int64_t[::1] starts, pitch, gap
    cdef const double[::1] onset, duration, position, strength
    cdef const uint8_t[::1] carries
    cdef Py_ssize_t piece, row  # Of the next note.
    cdef bint waiting  # The latest note has been predicted, but not taken in.
    cdef PerCandidate needs_no_past  # The one viewpoint that even a first note has, if any.

    def __init__(self, target, candidate_columns, context_columns, const double[::1] gap_values):
        cdef int k, before, after
        kept = list(dict.fromkeys(name for name, lag in context_columns if lag))
        names = [name for name, _ in (*candidate_columns, *context_columns)] + kept
        self.n_candidate_columns = len(candidate_columns)
        self.n_context_columns, self.n_kept = len(context_columns), len(kept)
        self.storage = np.empty(len(names) + 1, FUNCTION)
        self.functions = <Function*><size_t>self.storage.ctypes.data
        for k, name in enumerate(names):
            self.functions[k] = function_named(target, name)
        sources = [(lag, kept.index(name) if lag else 0) for name, lag in context_columns]
        if (
            any(self.functions[k].per_candidate == NULL for k in range(self.n_candidate_columns))
            or any(not 0 <= lag <= MAX_LAG for lag, _ in sources)
            or any(
                self.functions[self.n_candidate_columns + k].per_note == NULL
                for k in range(self.n_context_columns) if not sources[k][0]
            )
            or gap_values.shape[0] != OTHERS
        ):
            raise ValueError(f"a {target} listener cannot give these columns")
        self.sources = np.array(sources, np.int32).reshape(-1, 2)
        self.elsewhere = np.array([value for _, value in candidate_columns], np.int8)
        self.history = np.empty((HISTORY, self.n_kept + 1), np.int8)
        self.gap_values, self.moment.texture = gap_values, &NO_TEXTURE
        for before in range(OTHERS):
            self.moment.wait_twelfths[before] = <int>(gap_values[before] * TWELFTHS + 0.5)
            for after in range(OTHERS):
                self.moment.ratios[before][after] = ratio_class(gap_values[after], gap_values[before])

    cdef bint uses(self, PerCandidate per_candidate, PerNote per_note):
        """Whether any column needs either function."""
        return any([
            self.functions[k].per_candidate == per_candidate or self.functions[k].per_note == per_note
            for k in range(self.storage.shape[0] - 1)
        ])

    def load(self, starts, carries, pitch, gap, times, bint resume=False):
        """Set the melodies that ``encode`` will walk through.

        ``starts`` has each melody's first row, then the number of rows. ``carries`` says of each
        whether memory carries over into it. ``pitch`` and ``gap``, the timing symbol or -1, have
        an entry per row, as have the four ``times``: onset, duration, bar position and beat
        strength. With ``resume``, they hold the one melody of the last call, grown longer.
        """
        if self.waiting and not resume:
            self.finish_note()
        self.starts, self.carries, self.pitch, self.gap = starts, carries, pitch, gap
        self.onset, self.duration, self.position, self.strength = times
        sizes = {starts[len(starts) - 1], len(pitch), len(gap), *map(len, times)}
        if len(sizes) > 1 or len(carries) != len(starts) - 1 or (resume and self.row > len(pitch)):
            raise ValueError("the melodies' arrays disagree in shape")
        self.reserve(len(pitch) if carries.any() or resume else np.diff(starts).max(initial=0))
        self.piece = 0
        if not resume:
            self.row = 0
        elif self.row:
            self.point_at_piece()

    def encode(
        self,
        int8_t[:, :, ::1] targets,
        int8_t[:, ::1] contexts,
        int8_t[:, ::1] candidates,
        float[:, ::1] offsets,
        uint32_t[::1] open_lanes,
        int8_t[::1] observed,
    ):
        """Fill in these arrays, which are those of ``Encoded``, for as many more notes as fit."""
        cdef Py_ssize_t k, n = observed.shape[0]
        if self.row + n > self.pitch.shape[0]:
            raise ValueError("there are fewer notes than that")
        with nogil:
            for k in range(n):
                if self.waiting:
                    self.finish_note()
                self.next_note()
                observed[k] = self.offer(&candidates[k, 0], &offsets[k, 0])
                self.describe_candidates(&targets[0, k, 0], targets.strides[0])
                self.describe_context(&contexts[0, k], contexts.strides[0])
                if self.moment.i == 0:  # A first note has no context, so no feature may match it.
                    observed[k], open_lanes[k] = -1, 0
                else:
                    open_lanes[k] = lanes_with_a_score(&offsets[k, 0])

    cdef void point_at_piece(self) noexcept nogil:
        cdef Py_ssize_t first = self.starts[self.piece]
        self.moment.notes = Notes(
            &self.pitch[first], &self.gap[first], &self.onset[first], &self.duration[first],
            &self.position[first], &self.strength[first], &self.gap_values[0],
        )
        if self.row == first:
            self.begin(self.carries[self.piece])
        self.expect(self.starts[self.piece + 1] - self.row)

    cdef void next_note(self) noexcept nogil:
        while self.row == self.starts[self.piece + 1]:
            self.piece += 1
        self.moment.i = self.row - self.starts[self.piece]
        if self.moment.i == 0:
            self.point_at_piece()
        self.row += 1
        self.waiting = True

    cdef void describe_candidates(self, int8_t* out, Py_ssize_t stride) noexcept nogil:
        cdef int k
        for k in range(self.n_candidate_columns):
            if self.moment.i or self.functions[k].per_candidate == self.needs_no_past:
                self.functions[k].per_candidate(&self.moment, self.functions[k].option, out)
                out[OTHERS] = self.elsewhere[k]
            else:
                memset(out, UNDEFINED, LANES)
            out += stride

    cdef void describe_context(self, int8_t* out, Py_ssize_t stride) noexcept nogil:
        cdef const Function* functions = self.functions + self.n_candidate_columns
        cdef Py_ssize_t i = self.moment.i
        cdef int k, lag
        for k in range(self.n_context_columns):
            lag = self.sources[k, 0]
            if lag == 0:
                out[k * stride] = functions[k].per_note(&self.moment, functions[k].option)
            elif lag <= i:
                out[k * stride] = self.history[(i - lag) % HISTORY, self.sources[k, 1]]

    cdef void finish_note(self) noexcept nogil:
        """Take in the latest note, and keep its values for the notes that follow."""
        cdef const Function* kept = self.functions + self.n_candidate_columns + self.n_context_columns
        cdef int8_t* values = &self.history[self.moment.i % HISTORY, 0]
        cdef int k
        cdef bint described = self.reveal()
        for k in range(self.n_kept):
            values[k] = UNDEFINED
            if kept[k].per_candidate and (described or kept[k].per_candidate == self.needs_no_past):
                kept[k].per_candidate(&self.moment, kept[k].option, values + k)
        self.take_in()
        for k in range(self.n_kept):
            if kept[k].per_note:
                values[k] = kept[k].per_note(&self.moment, kept[k].option)
        self.waiting = False

    cdef int reserve(self, Py_ssize_t notes) except -1:
        """Allocate for this many more notes in memory."""
        return 0

    cdef void expect(self, Py_ssize_t notes) noexcept nogil:
        """Learn how many notes of this piece are to come, which must not change any value."""

    cdef void begin(self, bint carry_over) noexcept nogil:
        """Start a piece."""

    cdef int offer(self, int8_t* candidates, float* offsets) noexcept nogil:
        """Bring the moment up to its note, write each lane's symbol and prior score, and return
        the lane that occurred."""
        return -1

    cdef bint reveal(self) noexcept nogil:
        """Make the note that occurred the only candidate. Return whether it has any values."""
        return False

    cdef void take_in(self) noexcept nogil:
        """Hear the note."""
