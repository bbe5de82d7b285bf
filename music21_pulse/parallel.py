"""Spreading independent jobs over joblib's workers, with a progress bar."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from typing import Literal, TypeVar

from music21_pulse.errors import SettingError

Item = TypeVar("Item")
Result = TypeVar("Result")


def progress(items: Iterable[Item], description: str, total: int) -> Iterable[Item]:
    """Show a bar on standard error, if that is a terminal and the work takes over a second."""
    if total < 2 or sys.stderr is None or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, desc=description, total=total, delay=1, leave=False)


def spread(
    job: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    n_jobs: int | None,
    description: str,
    prefer: Literal["processes", "threads"] = "processes",
) -> list[Result]:
    """Return ``job(item)`` for each item, in order.

    ``n_jobs`` is joblib's: -1 uses every core, and None means one worker unless an enclosing
    ``joblib.parallel_config`` says otherwise. Prefer threads for jobs that run in the kernels.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise SettingError(f"n_jobs is {n_jobs!r}; give a number of workers, or -1 for every core")
    results: Iterable[Result] = map(job, items)
    if len(items) > 1 and n_jobs != 1:
        from joblib import Parallel, delayed

        parallel = Parallel(n_jobs=n_jobs, prefer=prefer, return_as="generator")
        results = parallel(delayed(job)(item) for item in items)
    return list(progress(results, description, len(items)))
