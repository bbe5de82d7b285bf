"""The threads of one fit."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Threads:
    """A pool for kernels, which release the GIL. With no pool, the caller does the work."""

    count: int = 1
    pool: ThreadPoolExecutor | None = None

    def map[Item, Result](
        self, job: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        return list((self.pool.map if self.pool else map)(job, items))


@contextmanager
def started(count: int) -> Iterator[Threads]:
    """Give threads that end with the block: one that outlived it could hang a forked process."""
    if count <= 1:
        yield Threads()
    else:
        with ThreadPoolExecutor(count) as pool:
            yield Threads(count, pool)
