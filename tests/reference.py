"""Slow, plain definitions of the viewpoints and the objective, to test the kernels against."""

import math
from functools import cache

import numpy as np
from hypothesis import strategies as st

from music21_pulse import Melody

MAJOR = [5, 2, 3.5, 2, 4.5, 4, 2, 4.5, 2, 3.5, 1.5, 4]
MINOR = [5, 2, 3.5, 4.5, 2, 4, 2, 4.5, 3.5, 2, 1.5, 4]
WINDOW = 256


@cache
def key(past):
    """Return (tonic, is minor). Ties go to major, then to the first tonic above the first note."""
    counts = np.bincount(np.array(past) % 12, minlength=12)
    keys = [((past[0] + step) % 12, minor) for minor in (0, 1) for step in range(12)]
    if np.ptp(counts) == 0:
        return keys[0]
    fits = [np.corrcoef(counts, np.roll(MINOR if m else MAJOR, t))[0, 1] for t, m in keys]
    return next(k for k, fit in zip(keys, fits, strict=True) if fit > max(fits) - 1e-8)


def sign(x):
    return (x > 0) - (x < 0)


def steps(semitones):
    return sign(semitones) * math.floor(abs(semitones) * 7 / 12 + 0.5)


def longest_run(sequence, outcome):
    """Return the longest suffix that has occurred before, followed by the outcome."""
    best = 0
    for j in range(max(0, len(sequence) - WINDOW), len(sequence)):
        run = 0
        while run < j and sequence[j - 1 - run] == sequence[-1 - run]:
            run += 1
        best = max(best, run * (sequence[j] == outcome))
    return min(best, 16)


def graded(count):
    return sum(count >= start for start in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32))


def near(interval, limit):
    return interval if abs(interval) <= limit else None


def clip(value, limit):
    return max(-limit, min(limit, value))


VIEWPOINTS = {
    "pitch": lambda past, x: x,
    "interval": lambda past, x: x - past[-1],
    "contour": lambda past, x: sign(x - past[-1]),
    "extended_contour": lambda past, x: sign(x - past[-1]) * (2 if abs(x - past[-1]) > 5 else 1),
    "from_first": lambda past, x: x - past[0],
    "from_second": lambda past, x: x - past[1] if len(past) > 1 else None,
    "from_third": lambda past, x: x - past[2] if len(past) > 2 else None,
    "degree": lambda past, x: (x - key(tuple(past))[0]) % 12,
    "key_degree": lambda past, x: (x - key(tuple(past))[0]) % 12 + 12 * key(tuple(past))[1],
    "pitch_class": lambda past, x: x % 12,
    "leap": lambda past, x: min(abs(x - past[-1]), 13),
    "step": lambda past, x: clip(steps(x - past[-1]), 8),
    "class_from_first": lambda past, x: (x - past[0]) % 12,
    "from_2_back": lambda past, x: near(x - past[-2], 5) if len(past) > 1 else None,
    "from_4_back": lambda past, x: near(x - past[-4], 5) if len(past) > 3 else None,
    "from_mean": lambda past, x: clip(x - (2 * sum(past) + len(past)) // (2 * len(past)), 14),
    "above_range": lambda past, x: clip(x - max(past), 6),
    "below_range": lambda past, x: clip(min(past) - x, 6),
    "times_heard": lambda past, x: graded(past.count(x)),
    "class_heard": lambda past, x: graded(sum((p - x) % 12 == 0 for p in past)),
    "recency": lambda past, x: graded(past[::-1].index(x) + 1) if x in past else None,
    "repeat": longest_run,
    "sequence": lambda past, x: longest_run(
        [steps(d) for d in np.diff(past).tolist()], steps(x - past[-1])
    ),
}


def value(name, lag, pitches):
    """Return a viewpoint's value at ``lag`` notes before the last of the pitches."""
    i = len(pitches) - 1 - lag
    if i < (name != "pitch"):
        return None
    return VIEWPOINTS[name](pitches[:i], pitches[i])


def holds(feature, pitches):
    """Whether the feature is true of the last of the pitches."""
    values = [value(name, lag, pitches) for name, lag, _, _ in feature]
    return all(
        v is not None and low <= v <= high
        for v, (_, _, low, high) in zip(values, feature, strict=True)
    )


def design_matrix(features, melodies, alphabet):
    """Return (notes after the first, alphabet, features), and each note's place in the alphabet."""
    cases = [(m.pitch[:i].tolist(), m.pitch[i]) for m in melodies for i in range(1, len(m))]
    matrix = [[[holds(f, [*past, x]) for f in features] for x in alphabet] for past, _ in cases]
    previous = np.array([past[-1] for past, _ in cases])
    distance = np.abs(np.array(alphabet) - previous[:, None])
    prior = -0.05 * distance - 0.2 * np.maximum(distance - 12, 0)
    return np.array(matrix, float), prior, np.array([alphabet.index(x) for _, x in cases])


def loss_and_gradient(weights, matrix, prior, observed):
    scores = prior + matrix @ weights
    logs = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    rows = np.arange(len(observed))
    gradient = np.einsum("nc,ncf->f", np.exp(logs), matrix) - matrix[rows, observed].sum(axis=0)
    return -logs[rows, observed].sum(), gradient


def pitch_lists(low=55, high=72, min_size=1, max_size=30):
    """Generate pitches from a small stock, so that they repeat as a tune's do."""
    stock = st.lists(st.integers(low, high), min_size=1, max_size=6)
    return stock.flatmap(
        lambda pitches: st.lists(st.sampled_from(pitches), min_size=min_size, max_size=max_size)
    )


@st.composite
def melodies(draw, low=55, high=72, min_size=2):
    """Generate a melody with a rhythm and a metre."""
    pitch = draw(pitch_lists(low, high, min_size))
    lengths = st.sampled_from([0.25, 1 / 3, 0.5, 0.97, 1, 1.5, 2, 9])
    gaps = np.array(draw(st.lists(lengths, min_size=len(pitch), max_size=len(pitch))))
    onset = np.cumsum(gaps) - gaps
    position = (onset + draw(st.sampled_from([0, 1]))) % draw(st.sampled_from([2, 3, 4]))
    strength = np.where(position == 0, 1, np.where(position % 1 == 0, 0.5, 0.25))
    return Melody(pitch, onset, gaps * draw(st.sampled_from([0.5, 1])), position, strength)
