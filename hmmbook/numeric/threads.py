"""Two halves of one job on two cores. Compiled kernels release the GIL."""

import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any

# Below about half a millisecond of work, starting a thread costs more than it saves.
_LEAST_WORK = 4_000_000


def worth_splitting(steps: int, states: int) -> bool:
    """The answer depends on the sizes alone, so results are the same on any number of cores."""
    return steps >= 64 and steps * (states * (states + 8) + 40) >= _LEAST_WORK


def run_together(*jobs: Iterable[Any]) -> None:
    """Exhaust one job or two. Each yields between blocks, where an interrupt can stop it."""
    if len(jobs) < 2:
        for _ in chain(*jobs):
            pass
        return
    stopping = threading.Event()

    def exhaust(job: Iterable[Any]) -> None:
        for _ in job:
            if stopping.is_set():
                return

    with ThreadPoolExecutor(1) as pool:
        try:
            second = pool.submit(exhaust, jobs[1])
            exhaust(jobs[0])
            second.result()
        finally:
            stopping.set()
