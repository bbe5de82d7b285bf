"""Running independent jobs on joblib's workers, with a progress bar."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Integral
from typing import Literal

from music21_pulse.errors import SettingError

Workers = Literal["processes", "threads"]

#: A worker process takes over a second to import music21, so shorter work is not worth sharing.
SECONDS_WORTH_PROCESSES = 3.0
_TRIAL_SECONDS = 0.3


def progress[Item](items: Iterable[Item], description: str, total: int) -> Iterable[Item]:
    """Show a bar on standard error, if that is a terminal and the work takes over a second."""
    if total < 2 or sys.stderr is None or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, desc=description, total=total, delay=1, leave=False)


def run_jobs[Item, Result](
    job: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    n_jobs: int | None,
    description: str,
    prefer: Workers = "processes",
) -> list[Result]:
    """Return ``job(item)`` for each item, in order.

    ``n_jobs`` is joblib's: None means one worker unless an enclosing ``joblib.parallel_config``
    says otherwise. -1 uses every core, but starts processes only once the work proves long enough
    to repay them. Prefer threads for jobs that run in the kernels.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise SettingError(f"n_jobs is {n_jobs!r}; give a number of workers, or -1 for every core")
    return list(progress(_results(job, items, n_jobs, prefer), description, len(items)))


def _results[Item, Result](
    job: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None, prefer: Workers
) -> Iterator[Result]:
    # Only a program that has imported joblib can have configured it, and the import is slow.
    if len(items) < 2 or n_jobs == 1 or (n_jobs is None and "joblib" not in sys.modules):
        yield from map(job, items)
        return
    from joblib import Parallel, delayed
    from joblib.parallel import LokyBackend, get_active_backend

    backend, _ = get_active_backend(prefer=prefer)
    done = 0
    if n_jobs == -1 and isinstance(backend, LokyBackend):
        start = time.perf_counter()
        while done < len(items) and not _worth_processes(start, done, len(items) - done):
            yield job(items[done])
            done += 1
    if done < len(items):
        form = "generator" if backend.supports_return_generator else "list"
        parallel = Parallel(n_jobs=n_jobs, prefer=prefer, return_as=form)
        yield from parallel(delayed(job)(item) for item in items[done:])


def _worth_processes(start: float, done: int, left: int) -> bool:
    """Judge by the jobs done since ``start``."""
    spent = time.perf_counter() - start
    return left > 1 and spent > _TRIAL_SECONDS and spent * left > SECONDS_WORTH_PROCESSES * done
