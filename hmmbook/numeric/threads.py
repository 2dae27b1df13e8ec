"""Two halves of one job on two cores. Compiled kernels release the GIL."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np

# Below about a quarter of a millisecond of work, waking a thread costs more than it saves.
_LEAST_WORK = 2_500_000
_WORK_WHILE_WAKING = 400_000


def work(steps: int, states: int) -> int:
    """Return a job's cost, in units of roughly a tenth of a nanosecond."""
    return steps * (states * (states + 8) + 40)


def worth_splitting(steps: int, states: int) -> bool:
    """The answer depends on the sizes alone, so results are the same on any number of cores."""
    return steps >= 64 and work(steps, states) >= _LEAST_WORK


def first_share(steps: int, states: int) -> int:
    """Return the caller's steps: over half, as it starts first and should not sleep at the end."""
    return min((steps + _WORK_WHILE_WAKING // work(1, states)) // 2, steps * 2 // 3)


@cache
def _worker(_process: int) -> ThreadPoolExecutor:
    """A forked process inherits no threads, so each has its own."""
    # glibc hands freed memory back at once, to be faulted in again for the next block at more than
    # the cost of the arithmetic, until it has seen an allocation this large come and go.
    np.empty(24 << 20, dtype=np.uint8)
    return ThreadPoolExecutor(1, "hmmbook")


def run_together(jobs: list[Iterable[Any]]) -> None:
    """Exhaust one job or two. Each yields between blocks, where an interrupt can stop it."""
    if len(jobs) < 2:
        for _ in jobs[0]:
            pass
        return
    stopping = False

    def exhaust(job: Iterable[Any]) -> None:
        for _ in job:
            if stopping:
                return

    second = _worker(os.getpid()).submit(exhaust, jobs[1])
    try:
        exhaust(jobs[0])
        if second.cancel():  # the worker is busy with another caller's job
            exhaust(jobs[1])
        else:
            second.result()
    finally:
        stopping = True
