# Rewriting the times of played notes, by the file's beat if they keep to it and by ear if not.

cdef enum:
    CATCH_UP = 16  # Notes that are heard again when notated music turns out to be played.

cdef double CLICK_BONUS = 0.15  # Nats a note, lest a rare rhythm be put down to free playing.
cdef double MOST_LEAD = 15  # Nats, so that the verdict can change.
cdef double TRUST_NEEDED = 0.5  # Below it, a note is given no place in the bar.


@cython.final
cdef class Follower:
    """Rewrites the times of played notes as a listener would notate them."""

    cdef Rhythms rhythms
    cdef Ear free, click
    cdef const double[::1] played
    cdef double[::1] value, measured, other, other_share, onset, duration, position, strength

    cdef double click_lead  # The log odds that there is a click.
    cdef Py_ssize_t heard  # The latest note that the ears have heard.
    cdef double shift  # From the file's onsets to those written, where the file's beat is kept.
    cdef double bar_start  # Of the latest bar written.

    def __init__(self, Rhythms rhythms):
        self.rhythms, self.free, self.click = rhythms, Ear(rhythms, False), Ear(rhythms, True)

    def follow(self, const int8_t[::1] is_played, const double[::1] played, double[:, ::1] times):
        """Rewrite the ``times`` of a melody whose onsets are ``played``.

        The rows are the fields of ``Heard``, and come with the file's own values. ``is_played``
        comes from ``played_notes``.
        """
        if not 0 < is_played.shape[0] == played.shape[0] == times.shape[1]:
            raise ValueError("the melody's arrays are empty, or disagree in shape")
        self.played = played
        self.value, self.measured, self.other, self.other_share = np.asarray(times[:4])
        self.onset, self.duration, self.position, self.strength = np.asarray(times[4:])
        with nogil:
            self.rewrite(is_played)

    cdef void rewrite(self, const int8_t[::1] is_played) noexcept nogil:
        cdef Py_ssize_t i
        cdef double wait
        self.shift = 0
        self.bar_start = self.onset[0] - self.position[0]
        self.start_after(0)
        for i in range(1, is_played.shape[0]):
            wait = self.value[i]
            if isnan(wait):
                self.start_after(i)
                self.keep_file_beat(i)
                continue
            if is_played[i]:
                self.hear_up_to(i)
                self.write_played(i)
            else:
                self.keep_file_beat(i)
            if wait > 0:  # The note before sounds for the same share of the wait.
                self.duration[i - 1] *= (self.onset[i] - self.onset[i - 1]) / wait

    cdef void start_after(self, Py_ssize_t i) noexcept nogil:
        self.free.clear()
        self.click.clear()
        self.heard, self.click_lead = i, 0

    cdef void hear_up_to(self, Py_ssize_t last) noexcept nogil:
        cdef double on_click, freely
        if last - self.heard > CATCH_UP:
            self.start_after(last - CATCH_UP)
        while self.heard < last:
            on_click = self.click.hear(self.played[self.heard], self.played[self.heard + 1])
            freely = self.free.hear(self.played[self.heard], self.played[self.heard + 1])
            self.click_lead += log((on_click + 1e-4) / (freely + 1e-4)) + CLICK_BONUS
            self.click_lead = min(max(self.click_lead, -MOST_LEAD), MOST_LEAD)
            self.heard += 1

    cdef void write_played(self, Py_ssize_t i) noexcept nogil:
        if self.click_lead < 0 and self.free.n_readings:
            self.write_wait(i, self.free)
            self.write_place(i, &self.free.chosen)
            return
        self.keep_file_beat(i)
        if self.click.n_readings:
            self.write_wait(i, self.click)

    cdef void write_wait(self, Py_ssize_t i, Ear ear) noexcept nogil:
        self.value[i] = self.rhythms.beats[ear.chosen.value]
        self.measured[i] = ear.measured(ear.chosen.value)
        self.other[i], self.other_share[i] = ear.measured(ear.other), ear.other_share

    cdef void write_place(self, Py_ssize_t i, const Reading* reading) noexcept nogil:
        """Models count bars by the bar lines that pass. So when the reading changes, the onset
        moves to keep those a whole number of bars apart."""
        cdef double onset = self.onset[i - 1] + self.value[i]
        cdef double position = self.rhythms.tick[reading.place] / <double>TICKS
        cdef double length = self.rhythms.bar[reading.place] / <double>TICKS
        if self.free.trust_in_bars() < TRUST_NEEDED:
            self.onset[i] = onset + remainder(position - onset, 0.5)
            self.position[i] = self.strength[i] = NAN
            return
        if isnan(self.bar_start):
            self.bar_start = onset - position
        cdef double bars = max(floor((onset - position - self.bar_start) / length + 0.5), 0)
        self.bar_start += bars * length
        self.onset[i], self.position[i] = self.bar_start + position, position
        self.strength[i] = self.rhythms.strength[reading.place]

    cdef void keep_file_beat(self, Py_ssize_t i) noexcept nogil:
        """If the written bars have run ahead of the file's, skip enough to leave them behind."""
        if self.bar_start > self.played[i] + self.shift:
            self.shift += 12 * ceil((self.bar_start - self.played[i] - self.shift) / 12)
        self.onset[i] += self.shift
        if not isnan(self.onset[i] - self.position[i]):
            self.bar_start = self.onset[i] - self.position[i]
