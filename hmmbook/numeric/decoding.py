"""Best paths and the Viterbi table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hmmbook.numeric import max_kernels
from hmmbook.numeric.evidence import Block, Evidence, shift_totals
from hmmbook.numeric.network import max_network
from hmmbook.numeric.sums import empty_table, starting_totals
from hmmbook.numeric.tables import LogTable
from hmmbook.parameters.arrays import Flags, Floats, Ints
from hmmbook.parameters.observations import Observations

_NO_OFFSETS = np.empty(0)


@dataclass(frozen=True, eq=False)
class Decoded:
    """The best paths end to end; for each sequence, its log-probability and whether it is tied."""

    indices: Ints
    totals: Floats
    tied: Flags


class _Decoder:
    """Decodes in memory that does not grow with the length.

    A long sequence is decoded block by block, each traced back from a little past its end. That
    guess nearly always meets the true path; a block where it did not is decoded again.
    """

    def __init__(self, observations: Observations, table: LogTable | None = None) -> None:
        self._network = observations.parameters.derived(max_network)
        self._evidence, self._table = Evidence(observations), table
        self._run = max_kernels.decode.sized(len(self._network), len(observations))
        self._bounds = observations.bounds
        self._indices = np.empty(len(observations), dtype=np.int64)
        self._totals = starting_totals(self._network, observations)
        self._tied = np.zeros(len(self._totals), dtype=bool)

    def decode(self) -> Decoded:
        network, pieces = self._network, []
        arriving = network.log_first
        for block in self._evidence.blocks(len(network)):
            if block.continues:
                following, tied = self._guess(block, arriving)
                pieces.append((block, arriving, self._indices[block.stop], tied))
                arriving = following
                continue
            _, found, ties = self._trace(block, block.stop, arriving, network.log_last)
            numbers = slice(block.sequence, block.sequence + len(found))
            self._totals[numbers] += found
            self._tied[numbers] = ties < block.stop - block.first
            while pieces:
                self._settle(*pieces.pop())
            arriving = network.log_first
        return Decoded(self._indices, self._totals, self._tied)

    def _trace(self, block: Block, stop: int, first: Floats, last: Floats) -> tuple[Any, ...]:
        """Decode from the block's first row to `stop`; return columns, totals and ties."""
        size, rows = stop - block.first, slice(block.first, stop)
        lookup, codes = self._evidence.rows(block.first, stop)
        bounds = block.bounds if stop == block.stop else np.array((0, size))
        columns = np.empty((size, len(first)))
        offsets = np.empty(size) if block.continues or self._table else _NO_OFFSETS
        found, ties = np.empty(len(bounds) - 1), np.empty(len(bounds) - 1, dtype=np.int64)
        self._run(
            *self._network.for_decoding,
            *(first, last, lookup.logs, codes, bounds, columns, offsets),
            *(self._indices[rows], found, ties),
        )
        if block.continues:
            found[0] = offsets[block.stop - block.first - 1]
        if lookup.shifts is not None:
            found += shift_totals(lookup, codes, block.bounds)
        if self._table and block.stop > block.first:
            shifts = 0 if lookup.shifts is None else np.cumsum(lookup.shifts.take(codes))
            self._table.relative[rows] = columns
            self._table.offsets[rows] = offsets + shifts + self._totals[0]
        return columns, found, ties

    def _guess(self, block: Block, arriving: Floats) -> tuple[Floats, bool]:
        size = block.stop - block.first
        stop = min(block.stop + min(size // 16 + 1, 512), int(self._bounds[block.sequence + 1]))
        columns, found, ties = self._trace(block, stop, arriving, np.zeros(len(arriving)))
        self._totals[block.sequence] += found[0]
        return (columns[size - 1, :, None] + self._network.log_moves).max(axis=0), ties[0] < size

    def _settle(self, block: Block, arriving: Floats, guess: int, tied: bool) -> None:
        truth = self._indices[block.stop]
        if truth != guess and self._table is None:
            only = np.where(np.arange(len(arriving)) == truth, 0, -np.inf)
            *_, ties = self._trace(block, block.stop + 1, arriving, only)
            tied = ties[0] < block.stop - block.first
        self._tied[block.sequence] |= tied


def decode(observations: Observations) -> Decoded:
    """Return each sequence's best path. Among equals, the earliest state wins at every choice."""
    return _Decoder(observations).decode()


def viterbi_table(observations: Observations) -> LogTable:
    """δ_t(j) = the probability of the best way to emit o_1 .. o_t and be in state j."""
    table = LogTable(empty_table(observations), np.empty(len(observations)))
    _Decoder(observations, table).decode()
    return table
