"""Likelihoods, the forward and backward tables, and posteriors.

Large jobs run as two halves side by side: two groups of sequences or, for one long sequence, a
sweep from each end that meet at the middle row.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hmmbook.numeric import smooth_kernel, sweep_kernel
from hmmbook.numeric.evidence import Block, Evidence, Lookup
from hmmbook.numeric.groups import Groups
from hmmbook.numeric.network import Network, sum_network
from hmmbook.numeric.tables import LogTable, normalised
from hmmbook.numeric.threads import run_together, worth_splitting
from hmmbook.parameters import limits
from hmmbook.parameters.arrays import Floats, log, log_sum
from hmmbook.parameters.observations import Observations

_NO_VECTOR, _NO_TABLE, _NO_BREAKS = np.empty(0), np.empty((0, 0)), np.empty(0, dtype=np.int64)


class _Swept(NamedTuple):
    block: Block
    groups: Groups
    breaks: Any
    gauges: Floats
    rows: tuple[Lookup, Any] | None
    """The block's lookup and codes, where they are still at hand."""


class _Pass:
    """A sweep over some evidence, and the way back over the table that it wrote."""

    def __init__(
        self, network: Network, evidence: Evidence, totals: Floats, table: Floats = _NO_TABLE
    ) -> None:
        self.network, self.evidence, self.totals, self.table = network, evidence, totals, table
        self.carry, self.counts = _NO_TABLE, _NO_VECTOR
        self._waiting: list[_Swept] = []

    def sweep(self, open_ended: bool = False, offsets: Floats = _NO_VECTOR) -> Iterator[_Swept]:
        """Add to `totals` block by block. If `open_ended`, leave the next column in `carry`."""
        network, n = self.network, self.evidence.count
        for block in self.evidence.blocks(open_ended):
            rows = slice(block.first, block.stop)
            groups = Groups.of(block.bounds, len(network.for_sweep[0]))
            lookup, codes = self.evidence.rows(block.first, block.stop)
            first = self.carry[0] if block.continued else network.log_first
            self.carry = np.empty((1, n)) if block.continues else _NO_TABLE
            breaks, gauges = _NO_BREAKS, _NO_TABLE
            if len(self.table):
                breaks = np.empty(groups.steps, dtype=np.int64)
                gauges = np.empty((groups.steps * groups.lanes, n))
            totals = self.totals[block.sequence :]
            earlier = totals[0] if len(offsets) else 0
            glides = sweep_kernel.sweep.sized(n, len(self.evidence), lanes=groups.lanes)(
                *network.for_sweep,
                *(first, network.log_last, *lookup.for_sums, codes, block.bounds, groups.order),
                *(totals, self.carry, self.table[rows], offsets[rows], breaks, gauges),
            )
            if len(offsets):
                offsets[rows] += earlier
            breaks, gauges = breaks[:glides], gauges[: glides * groups.lanes]
            yield _Swept(block, groups, breaks, gauges, (lookup, codes))

    def smooth(self, open_ended: bool = False) -> Iterator[None]:
        """Sweep, and go back over each sequence as it ends, while it is still in the cache."""
        for swept in self.sweep(open_ended):
            if swept.block.continues:
                breaks, gauges = swept.breaks.copy(), swept.gauges.copy()
                self._waiting.append(swept._replace(breaks=breaks, gauges=gauges, rows=None))
            else:
                self._waiting.append(swept)
                yield from self.go_back(_NO_VECTOR)
            yield

    def go_back(self, after: Floats) -> Iterator[None]:
        """Turn the waiting blocks into posteriors, given the posterior `after` them, if any."""
        n, steps = self.evidence.count, len(self.evidence)
        while self._waiting:
            block, groups, breaks, gauges, rows = self._waiting.pop()
            lookup, codes = rows or self.evidence.rows(block.first, block.stop)
            table = self.table[block.first : block.stop]
            smooth_kernel.smooth.sized(n, steps, lanes=groups.lanes)(
                *self.network.for_smoothing,
                *(self.network.log_last, *lookup.for_sums, codes, block.bounds, groups.order),
                *(after, table, breaks, gauges, self.counts),
            )
            after = table[0] if block.continued else after
            yield


def _passes(observations: Observations, totals: Floats, table: Floats) -> list[_Pass]:
    network, evidence = observations.parameters.derived(sum_network), Evidence.of(observations)
    if not worth_splitting(len(evidence), evidence.count):
        return [_Pass(network, evidence, totals, table)]
    if len(totals) > 1:
        left, right = evidence.halves()
        cut = len(left.bounds) - 1
        return [
            _Pass(network, left, totals[:cut], table[: len(left)]),
            _Pass(network, right, totals[cut:], table[len(left) :]),
        ]
    middle = len(evidence) // 2
    return [
        _Pass(network, evidence.stretch(slice(middle)), totals, table[:middle]),
        _Pass(
            network.reversed,
            evidence.stretch(slice(None, middle, -1)),
            np.zeros(1),
            table[middle + 1 :],
        ),
    ]


def _meet(observations: Observations, left: _Pass, right: _Pass) -> Floats:
    """Complete the total from the two open-ended sweeps; return the middle row's log posterior."""
    emissions = observations.log_emissions([len(left.evidence)])[0]
    top = max(emissions.max(), -1e308)
    joint = left.carry[0] + right.carry[0] + (emissions - top)
    left.totals += right.totals + log_sum(joint) + top
    return normalised(joint)


def starting_totals(network: Network, observations: Observations) -> Floats:
    """Return 0 for each sequence, or for an empty one its whole log-probability."""
    bounds = observations.bounds
    if observations.parameters.end is None:
        return np.zeros(len(bounds) - 1)
    return np.where(bounds[1:] > bounds[:-1], 0, network.log_empty)


def log_likelihoods(observations: Observations) -> Floats:
    """Return log P(O) for each sequence, keeping no table."""
    totals = starting_totals(observations.parameters.derived(sum_network), observations)
    passes = _passes(observations, totals, _NO_TABLE) if len(observations) else []
    meeting = len(passes) > len(totals)
    run_together(*(part.sweep(open_ended=meeting) for part in passes))
    if meeting:
        _meet(observations, *passes)
    return totals


def empty_table(observations: Observations) -> Floats:
    count = len(observations.parameters.states)
    limits.TABLE_CELLS.check(len(observations) * count, "The table")
    return np.empty((len(observations), count))


def _log_table(observations: Observations, backward: bool) -> LogTable:
    """Return the swept columns: β is the reversed sweep's, and α is the sweep's once it emits."""
    network, order = (
        observations.parameters.derived(sum_network),
        slice(None, None, 1 - 2 * backward),
    )
    table, offsets = empty_table(observations), np.empty(len(observations))
    evidence = Evidence.of(observations).stretch(order)
    sweep = _Pass(network.reversed if backward else network, evidence, np.zeros(1), table).sweep
    for block, _, breaks, gauges, (lookup, codes) in sweep(offsets=offsets):  # type: ignore[misc]
        rows = slice(block.first, block.stop)
        table[rows] = log(table[rows])
        if gauges.any():
            table[rows] += np.repeat(gauges, np.diff(breaks, append=len(codes)), axis=0)
        if not backward:
            shifts = lookup.for_sums[2].take(codes) if lookup.unbounded else np.zeros(1)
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
    passes = _passes(observations, totals, table)
    for part in passes if count_moves else ():
        part.counts = np.zeros(len(network.edges[0]))
    meeting = len(passes) > len(totals) > 0
    run_together(*(part.smooth(open_ended=meeting) for part in passes))
    if meeting:
        left, right = passes
        middle = table[len(left.evidence)] = np.exp(_meet(observations, left, right))
        run_together(left.go_back(middle), _back_and_turned(right, middle))
    moves = np.zeros(network.log_moves.shape) if count_moves else _NO_TABLE
    for part in passes if count_moves else ():
        (moves if part.network is network else moves.T)[part.network.edges[:2]] += part.counts
    return Smoothed(totals, table, moves)


def _back_and_turned(reversed_pass: _Pass, after: Floats) -> Iterator[None]:
    yield from reversed_pass.go_back(after)
    table = reversed_pass.table
    smooth_kernel.turn_over.sized(table.shape[1], len(table))(table)
