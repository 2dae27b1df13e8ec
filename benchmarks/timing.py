"""How every benchmark times a call."""

import time


def warmed(call):
    """Return the answer, after enough calls for a small job to leave plain Python."""
    deadline = time.perf_counter() + 0.4
    while time.perf_counter() < deadline:
        call()
    return call()


def seconds(call, budget=0.6):
    """Return the fastest of several runs. Warm the call up first."""
    best, deadline = float("inf"), time.perf_counter() + budget
    for run in range(25):
        began = time.perf_counter()
        call()
        best = min(best, time.perf_counter() - began)
        if time.perf_counter() > deadline and (run >= 2 or best > budget):
            break
    return best
