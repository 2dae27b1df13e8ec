"""Pieces of sequences, each decoded from the column before it and the state after it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hmmbook.numeric import viterbi_kernel
from hmmbook.numeric.evidence import Evidence
from hmmbook.numeric.groups import Groups
from hmmbook.numeric.network import Network
from hmmbook.numeric.tables import LogTable
from hmmbook.numeric.threads import run_together, worth_splitting
from hmmbook.parameters.arrays import Floats, Ints

_NO_TABLE = LogTable(np.empty((0, 0)), np.empty(0))


class Ends(NamedTuple):
    """Piece s starts from the column `arriving[entries[s]]`, and writes `leaving[exits[s]]`."""

    arriving: Floats
    leaving: Floats
    entries: Ints
    exits: Ints


class Pieces:
    """Each sequence of `evidence` is a piece. The arrays are those of `viterbi_kernel.decode`."""

    def __init__(self, network: Network, evidence: Evidence, ends: Ends) -> None:
        self.network, self.evidence, self.ends, self.table = network, evidence, ends, _NO_TABLE
        count = len(ends.entries)
        self.following = np.full(count, evidence.count)
        self.path = np.empty(len(evidence), dtype=np.int64)
        self.totals, self.ties = np.zeros(count), np.zeros(count, dtype=np.int64)

    def run(self) -> None:
        """Decode every piece."""
        evidence = self.evidence
        if len(self.totals) > 1 and worth_splitting(len(evidence), evidence.count):
            left, right = evidence.halves()
            run_together(self._job(left, 0), self._job(right, len(left.bounds) - 1))
        else:
            run_together(self._job(evidence, 0))

    def run_some(self, chosen: Ints) -> None:
        """Decode the chosen pieces, and leave the others as they are."""
        bounds, ends = self.evidence.bounds, self.ends
        if len(chosen) == 1:
            s = int(chosen[0])
            self._run_block(s, bounds[s : s + 2] - bounds[s])
            return
        firsts, stops = bounds[chosen], bounds[chosen + 1]
        ends = ends._replace(entries=ends.entries[chosen], exits=ends.exits[chosen])
        part = self.excerpts(firsts, stops, ends, self.following[chosen])
        self.following[chosen] = part.following
        self.totals[chosen], self.ties[chosen] = part.totals, part.ties
        for first, stop, row in zip(firsts, stops, part.evidence.bounds[:-1], strict=True):
            self.path[first:stop] = part.path[row : row + stop - first]

    def excerpts(self, firsts: Ints, stops: Ints, ends: Ends, following: Ints | int) -> "Pieces":
        """Return these stretches of rows, decoded apart from the pieces."""
        stretches = map(slice, firsts.tolist(), stops.tolist())
        data = np.concatenate([self.evidence.data[rows] for rows in stretches])
        bounds = np.concatenate([[0], (stops - firsts).cumsum()])
        part = Pieces(self.network, replace(self.evidence, data=data, bounds=bounds), ends)
        part.following[:] = following
        part.run()
        return part

    def _job(self, part: Evidence, earlier: int) -> Iterator[None]:
        for block in part.blocks(whole=True):
            self._run_block(earlier + block.sequence, block.bounds)
            yield

    def _run_block(self, s: int, bounds: Ints) -> None:
        """Decode some pieces from s on, whose rows are `bounds` counted from its first."""
        groups, first, ends = Groups.of(bounds), int(self.evidence.bounds[s]), self.ends
        lookup, codes = self.evidence.rows(first, first + int(bounds[-1]))
        viterbi_kernel.decode.sized(self.evidence.count, len(self.path), lanes=groups.lanes)(
            *self.network.for_decoding,
            *(lookup.logs, codes, bounds, groups.order),
            *(ends.arriving, ends.leaving, ends.entries[s:], ends.exits[s:], self.following[s:]),
            *(self.path[first:], self.totals[s:], self.ties[s:]),
            *(self.table.relative[first:], self.table.offsets[first:]),
        )
