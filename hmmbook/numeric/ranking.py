"""The k best paths, as detours from the best one.

Read backwards, any path follows the backpointers except for a few detours, and each detour has a
known cost in the Viterbi table. So paths come off a heap in order, none enumerated.
"""

import heapq
from collections.abc import Iterator
from typing import Any

import numpy as np

from hmmbook.numeric.network import Network
from hmmbook.parameters.arrays import TIE, Floats, Ints, first_best

_NO_MORE_DETOURS = (1,)


def best_paths(network: Network, columns: Floats, best: Ints, count: int) -> list[Ints]:
    """Return up to `count` possible paths, best first; ties go by the reversed path."""
    paths = [best]
    heap: list[tuple[Any, ...]] = []

    def offer(detours: Iterator[tuple[Any, ...]]) -> None:
        if detour := next(detours, None):
            heapq.heappush(heap, (*detour, detours))

    offer(_detours(network, columns, best, len(best), 0.0, (), count))
    while heap and len(paths) < count:
        _, order, loss, parent, row, state, siblings = heapq.heappop(heap)
        offer(siblings)
        path = _rejoined(network, columns, parent, row, state)
        paths.append(path)
        offer(_detours(network, columns, path, row, loss, order[:-1], count - len(paths)))
    return paths


def _detours(
    network: Network,
    columns: Floats,
    path: Ints,
    before: int,
    loss: float,
    order: tuple[Any, ...],
    count: int,
) -> Iterator[tuple[Any, ...]]:
    """Return the `count` cheapest ways to leave `path` in a row before `before`, in order."""
    onward = network.reversed.log_moves[path[1 : before + 1]]
    if before == len(path):
        onward = np.vstack([onward, network.log_last])[:before]
    scores = columns[:before] + onward
    taken = np.arange(before), path[:before]
    losses = loss + scores[taken][:, None] - scores
    losses[taken] = np.inf
    cutoff = np.partition(losses.ravel(), count)[count] if losses.size > count else np.inf
    rows, states = np.nonzero((losses <= cutoff + 10 * TIE) & (losses < np.inf))
    rounded = np.round(losses[rows, states] / (10 * TIE))
    # An earlier state sorts before the path that it leaves, and a later one after it.
    sides = np.where(states < path[rows], 0, 2)
    places = np.where(sides == 0, -rows, rows)
    chosen = np.lexsort((states, places, sides, rounded))[:count]
    found = (array[chosen].tolist() for array in (rounded, sides, places, rows, states))
    costs = losses[rows[chosen], states[chosen]].tolist()
    return (
        (key, (*order, (side, place, state), _NO_MORE_DETOURS), cost, path, row, state)
        for cost, key, side, place, row, state in zip(costs, *found, strict=True)
    )


def _rejoined(network: Network, columns: Floats, parent: Ints, row: int, state: int) -> Ints:
    """Return `parent` with `state` at `row`, and the best way to get there."""
    path = parent.copy()
    while row >= 0 and state != parent[row]:
        path[row] = state
        row -= 1
        state = int(first_best(columns[row] + network.reversed.log_moves[state]))
    return path
