"""Likelihoods, the forward and backward tables, and posteriors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hmmbook.numeric import sum_kernels
from hmmbook.numeric.evidence import Block, Evidence, Lookup, shift_totals
from hmmbook.numeric.network import Network, sum_network
from hmmbook.numeric.tables import LogTable
from hmmbook.parameters import limits
from hmmbook.parameters.arrays import Floats, log
from hmmbook.parameters.observations import Observations, single

_NO_VECTOR, _NO_TABLE, _NO_BREAKS = np.empty(0), np.empty((0, 0)), np.empty(0, dtype=np.int64)


class _Swept(NamedTuple):
    block: Block
    lookup: Lookup
    codes: Any
    breaks: Any
    gauges: Floats
    earlier: float
    """The total of the sequence's earlier blocks."""


def _sweep(
    network: Network,
    evidence: Evidence,
    totals: Floats,
    table: Floats = _NO_TABLE,
    offsets: Floats = _NO_VECTOR,
) -> Iterator[_Swept]:
    """Sweep block by block, adding to `totals`, and yield each block when it is done."""
    n, carry = len(network), _NO_VECTOR
    run = sum_kernels.sweep.sized(n, len(evidence.observations))
    for block in evidence.blocks(n):
        rows, size = slice(block.first, block.stop), block.stop - block.first
        lookup, codes = evidence.rows(block.first, block.stop)
        first = carry if block.continued else network.log_first
        carry = np.empty(n) if block.continues else _NO_VECTOR
        found = np.empty(len(block.bounds) - 1)
        breaks, gauges = _NO_BREAKS, _NO_TABLE
        if len(table):
            breaks, gauges = np.empty(size, dtype=np.int64), np.empty((size, n))
        glides = run(
            *network.for_sweep,
            *(first, network.log_last, lookup.logs, lookup.weights, codes, block.bounds),
            *(found, carry, table[rows], offsets[rows], breaks, gauges),
        )
        earlier = totals[block.sequence]
        if lookup.shifts is not None:
            found += shift_totals(lookup, codes, block.bounds)
        totals[block.sequence : block.sequence + len(found)] += found
        yield _Swept(block, lookup, codes, breaks[:glides].copy(), gauges[:glides].copy(), earlier)


def starting_totals(network: Network, observations: Observations) -> Floats:
    """Return 0 for each sequence, or for an empty one its whole log-probability."""
    bounds = observations.bounds
    if observations.parameters.end is None:
        return np.zeros(len(bounds) - 1)
    return np.where(bounds[1:] > bounds[:-1], 0, network.log_empty)


def log_likelihoods(observations: Observations) -> Floats:
    """Return log P(O) for each sequence, keeping no table."""
    network = observations.parameters.derived(sum_network)
    totals = starting_totals(network, observations)
    if len(observations):
        for _ in _sweep(network, Evidence(observations), totals):
            pass
    return totals


def empty_table(observations: Observations) -> Floats:
    count = len(observations.parameters.states)
    limits.TABLE_CELLS.check(len(observations) * count, "The table")
    return np.empty((len(observations), count))


def _log_table(network: Network, observations: Observations, emitted: bool) -> LogTable:
    """Return the swept columns of one sequence, before or after each step's emission."""
    table, offsets = empty_table(observations), np.empty(len(observations))
    for swept in _sweep(network, Evidence(observations), np.zeros(1), table, offsets):
        block, lookup = swept.block, swept.lookup
        rows = slice(block.first, block.stop)
        table[rows] = log(table[rows])
        if swept.gauges.any():
            lengths = np.diff(swept.breaks, append=len(swept.codes))
            table[rows] += np.repeat(swept.gauges, lengths, axis=0)
        if emitted:
            table[rows] += lookup.logs.take(swept.codes, axis=0)
        offsets[rows] += swept.earlier
        if lookup.shifts is not None:
            sums = np.cumsum(lookup.shifts.take(swept.codes))
            offsets[rows] += sums if emitted else np.append(0, sums[:-1])
    return LogTable(table, offsets)


def forward_table(observations: Observations) -> LogTable:
    """α_t(j) = P(o_1 .. o_t, state j at t)."""
    return _log_table(observations.parameters.derived(sum_network), observations, emitted=True)


def backward_table(observations: Observations) -> LogTable:
    """β_t(i) = P(o_t+1 .. o_T, and the end if there is one | state i at t)."""
    parameters = observations.parameters
    backwards = single(parameters, observations.data[::-1].copy())
    table = _log_table(parameters.derived(sum_network).reversed, backwards, emitted=False)
    return LogTable(table.relative[::-1], table.offsets[::-1])


@dataclass(frozen=True, eq=False)
class Smoothed:
    """Posteriors of every row. They mean nothing for a sequence whose total is -inf."""

    totals: Floats
    posteriors: Floats
    moves: Floats
    """If asked for, the expected count of each of the network's edges."""
    evidence: Evidence


def smooth(observations: Observations, count_moves: bool = False) -> Smoothed:
    """γ_t(j) = P(state j at t | O), by a sweep forward and a pass back over the same table."""
    network, evidence = observations.parameters.derived(sum_network), Evidence(observations)
    table, totals = empty_table(observations), starting_totals(network, observations)
    counts = np.zeros(len(network.edges[0])) if count_moves else _NO_VECTOR
    run = sum_kernels.smooth.sized(len(network), len(observations))
    waiting = []
    for swept in _sweep(network, evidence, totals, table):
        waiting.append((swept.block, swept.breaks, swept.gauges))
        while waiting and not swept.block.continues:
            block, breaks, gauges = waiting.pop()
            lookup, codes = evidence.rows(block.first, block.stop)
            after = table[block.stop] if block.continues else _NO_VECTOR
            run(
                *network.for_smoothing,
                *(network.log_last, lookup.logs, lookup.weights, codes, block.bounds, after),
                *(table[block.first : block.stop], breaks, gauges, counts),
            )
    return Smoothed(totals, table, counts, evidence)
