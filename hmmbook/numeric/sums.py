"""Likelihoods, the forward and backward tables, and posteriors.

Large jobs run as two halves side by side: two groups of sequences or, for one long sequence, a
sweep from each end that meet at the middle row.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hmmbook.numeric import smooth_kernel, sweep_kernel
from hmmbook.numeric.blocks import Block, parts_of, shares
from hmmbook.numeric.evidence import Evidence, Lookup
from hmmbook.numeric.network import Network, sum_network
from hmmbook.numeric.tables import LogTable, normalised
from hmmbook.numeric.threads import first_share, run_together, worth_splitting
from hmmbook.parameters import limits
from hmmbook.parameters.arrays import Floats, log, log_sum
from hmmbook.parameters.observations import Observations

_NO_VECTOR, _NO_TABLE, _NO_BREAKS = np.empty(0), np.empty((0, 0)), np.empty(0, dtype=np.int64)


class _Swept(NamedTuple):
    block: Block
    breaks: Any
    gauges: Floats
    rows: tuple[Lookup, Any] | None
    """The block's lookup and codes, where they are still at hand."""


class _Pass:
    """A sweep over some blocks, and the way back over the table that it wrote."""

    def __init__(
        self,
        network: Network,
        evidence: Evidence,
        blocks: list[Block],
        totals: Floats,
        table: Floats,
    ) -> None:
        self.network, self.evidence, self.blocks = network, evidence, blocks
        self.totals, self.table, self.carry, self.counts = totals, table, _NO_TABLE, _NO_VECTOR
        self._waiting: list[_Swept] = []

    def sweep(self, offsets: Floats = _NO_VECTOR) -> Iterator[_Swept]:
        """Add to `totals` block by block. If the last continues, `carry` gets its next column."""
        network, n, steps = self.network, len(self.network), len(self.evidence.data)
        for block in self.blocks:
            rows, sequence, bounds, groups, continued, continues = block
            lookup, codes = self.evidence.at(rows)
            first = self.carry[0] if continued else network.log_first
            self.carry = np.empty((1, n)) if continues else _NO_TABLE
            breaks, gauges = _NO_BREAKS, _NO_TABLE
            if len(self.table):
                breaks = np.empty(groups.steps, dtype=np.int64)
                gauges = np.empty((groups.steps * groups.lanes, n))
            totals = self.totals[sequence:]
            earlier = totals[0] if len(offsets) else 0
            glides = sweep_kernel.sweep.sized(n, steps, lanes=groups.lanes)(
                *network.for_sweep,
                *(first, network.log_last, *lookup.for_sums, codes, bounds, groups.order),
                *(totals, self.carry, self.table[rows], offsets[rows], breaks, gauges),
            )
            if len(offsets):
                offsets[rows] += earlier
            yield _Swept(block, breaks[:glides], gauges[: glides * groups.lanes], (lookup, codes))

    def smooth(self) -> Iterator[None]:
        """Sweep, and go back over each sequence as it ends, while it is still in the cache."""
        for swept in self.sweep():
            if swept.block.continues:
                at_hand = swept.rows if swept.block is self.blocks[-1] else None
                self._waiting.append(
                    _Swept(swept.block, swept.breaks.copy(), swept.gauges.copy(), at_hand)
                )
            else:
                self._waiting.append(swept)
                yield from self.go_back(_NO_VECTOR)
            yield

    def go_back(self, after: Floats) -> Iterator[None]:
        """Turn the waiting blocks into posteriors, given the posterior `after` them, if any."""
        network, steps = self.network, len(self.evidence.data)
        while self._waiting:
            (rows, _, bounds, groups, continued, _), breaks, gauges, at_hand = self._waiting.pop()
            (lookup, codes), table = at_hand or self.evidence.at(rows), self.table[rows]
            smooth_kernel.smooth.sized(len(network), steps, lanes=groups.lanes)(
                *network.for_smoothing,
                *(network.log_last, *lookup.for_sums, codes, bounds, groups.order),
                *(after, table, breaks, gauges, self.counts),
            )
            after = table[0] if continued else after
            yield


def _one_way(
    network: Network, evidence: Evidence, rows: slice, table: Floats, open_ended: bool
) -> _Pass:
    """Return a pass over some rows of one sequence, forwards or backwards."""
    data = evidence.data[rows]
    blocks = parts_of(0, len(data), 0, len(network), open_ended)
    return _Pass(network, Evidence(evidence.source, data), blocks, np.zeros(1), table)


def _passes(
    observations: Observations, network: Network, totals: Floats, table: Floats
) -> list[_Pass]:
    evidence, steps, n = Evidence.of(observations), len(observations), len(network)
    if len(totals) > 1 or not worth_splitting(steps, n):
        planned = shares(observations.bounds, n, floats_per_lane=len(network.for_sweep[0]))
        return [_Pass(network, evidence, blocks, totals, table) for blocks in planned]
    middle = first_share(steps, n)
    return [
        _one_way(network, evidence, slice(middle), table[:middle], open_ended=True),
        _one_way(
            network.reversed,
            evidence,
            slice(None, middle, -1),
            table[middle + 1 :],
            open_ended=True,
        ),
    ]


def _meet(observations: Observations, totals: Floats, left: _Pass, right: _Pass) -> Floats:
    """Write the total from the two open-ended sweeps; return the middle row's log posterior."""
    emissions = observations.log_emissions([len(left.evidence.data)])[0]
    top = max(emissions.max(), -1e308)
    joint = left.carry[0] + right.carry[0] + (emissions - top)
    totals[:] = left.totals + (right.totals + log_sum(joint) + top)
    return normalised(joint)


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
    passes = _passes(observations, network, totals, _NO_TABLE)
    run_together([part.sweep() for part in passes])
    if len(passes) > len(totals) > 0:
        _meet(observations, totals, *passes)
    return totals


def empty_table(observations: Observations) -> Floats:
    count = len(observations.parameters.states)
    limits.TABLE_CELLS.check(len(observations) * count, "The table")
    return np.empty((len(observations), count))


def _log_table(observations: Observations, backward: bool) -> LogTable:
    """Return the swept columns: β is the reversed sweep's, and α is the sweep's once it emits."""
    network = observations.parameters.derived(sum_network)
    network, order = (
        (network.reversed, slice(None, None, -1)) if backward else (network, slice(None))
    )
    table, offsets = empty_table(observations), np.empty(len(observations))
    sweep = _one_way(network, Evidence.of(observations), order, table, open_ended=False).sweep
    for (rows, *_), breaks, gauges, (lookup, codes) in sweep(offsets):  # type: ignore[misc]
        table[rows] = log(table[rows])
        if gauges.any():
            table[rows] += np.repeat(gauges, np.diff(breaks, append=len(codes)), axis=0)
        if not backward:
            shifts = lookup.for_sums[2]
            shifts = shifts.take(codes) if len(shifts) else np.zeros(1)
            table[rows] += lookup.logs.take(codes, axis=0) - shifts[:, None]
            offsets[rows] += shifts
    return LogTable(table[order], offsets[order])


def forward_table(observations: Observations) -> LogTable:
    """α_t(j) = P(o_1 .. o_t, state j at t)."""
    return _log_table(observations, backward=False)


def backward_table(observations: Observations) -> LogTable:
    """β_t(i) = P(o_t+1 .. o_T, and the end if there is one | state i at t)."""
    return _log_table(observations, backward=True)


@dataclass(frozen=True, eq=False)
class Smoothed:
    """Posteriors of every row. They mean nothing for a sequence whose total is -inf."""

    totals: Floats
    posteriors: Floats
    moves: Floats
    """If asked for, the expected count of each move, shape (N, N)."""


def smooth(observations: Observations, count_moves: bool = False) -> Smoothed:
    """γ_t(j) = P(state j at t | O), by a sweep forward and a pass back over the same table."""
    network = observations.parameters.derived(sum_network)
    table, totals = empty_table(observations), starting_totals(network, observations)
    passes = _passes(observations, network, totals, table)
    for part in passes if count_moves else ():
        part.counts = np.zeros(len(network.edges[0]))
    run_together([part.smooth() for part in passes])
    if len(passes) > len(totals) > 0:
        left, right = passes
        middle = table[len(left.table)] = np.exp(_meet(observations, totals, left, right))
        run_together([left.go_back(middle), _back_and_turned(right, middle)])
    moves = np.zeros(network.log_moves.shape) if count_moves else _NO_TABLE
    for part in passes if count_moves else ():
        (moves if part.network is network else moves.T)[part.network.edges[:2]] += part.counts
    return Smoothed(totals, table, moves)


def _back_and_turned(reversed_pass: _Pass, after: Floats) -> Iterator[None]:
    yield from reversed_pass.go_back(after)
    table = reversed_pass.table
    smooth_kernel.turn_over.sized(table.shape[1], len(table))(table)
