"""Pieces of sequences, each decoded from the column before it and the state after it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hmmbook.numeric import viterbi_kernel
from hmmbook.numeric.evidence import Evidence
from hmmbook.numeric.groups import Groups
from hmmbook.numeric.network import Network
from hmmbook.numeric.tables import LogTable
from hmmbook.numeric.threads import run_together, worth_splitting
from hmmbook.parameters.arrays import Floats, Ints

_NO_TABLE = LogTable(np.empty((0, 0)), np.empty(0))


class Pieces:
    """Each sequence of `evidence` is a piece. The arrays are those of `viterbi_kernel.decode`."""

    def __init__(
        self, network: Network, evidence: Evidence, arriving: Floats | None = None
    ) -> None:
        """With no `arriving` columns, the pieces are whole sequences."""
        self.network, self.evidence, self.table = network, evidence, _NO_TABLE
        self.arriving = network.log_first[None] if arriving is None else arriving
        self.leaving = _NO_TABLE.relative if arriving is None else np.empty_like(arriving)
        count = len(evidence.bounds) - 1
        self.following, self.path = (
            np.full(count, evidence.count),
            np.empty(len(evidence), np.int64),
        )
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
        bounds = self.evidence.bounds
        if len(chosen) == 1:
            s = int(chosen[0])
            self._run_block(s, bounds[s : s + 2] - bounds[s])
            return
        firsts, stops = bounds[chosen], bounds[chosen + 1]
        part = self.excerpts(firsts, stops, self.arriving[chosen], self.following[chosen])
        self.following[chosen], self.leaving[chosen] = part.following, part.leaving
        self.totals[chosen], self.ties[chosen] = part.totals, part.ties
        for first, stop, row in zip(firsts, stops, part.evidence.bounds[:-1], strict=True):
            self.path[first:stop] = part.path[row : row + stop - first]

    def excerpts(
        self, firsts: Ints, stops: Ints, arriving: Floats, following: Ints | int
    ) -> "Pieces":
        """Return these stretches of rows, decoded apart from the pieces."""
        stretches = map(slice, firsts.tolist(), stops.tolist())
        data = np.concatenate([self.evidence.data[rows] for rows in stretches])
        bounds = np.concatenate([[0], (stops - firsts).cumsum()])
        part = Pieces(self.network, replace(self.evidence, data=data, bounds=bounds), arriving)
        part.following[:] = following
        part.run()
        return part

    def _job(self, part: Evidence, earlier: int) -> Iterator[None]:
        for block in part.blocks(whole=True):
            self._run_block(earlier + block.sequence, block.bounds)
            yield

    def _run_block(self, s: int, bounds: Ints) -> None:
        """Decode some pieces from s on, whose rows are `bounds` counted from its first."""
        groups, first = Groups.of(bounds), int(self.evidence.bounds[s])
        lookup, codes = self.evidence.rows(first, first + int(bounds[-1]))
        viterbi_kernel.decode.sized(self.evidence.count, len(self.path), lanes=groups.lanes)(
            *self.network.for_decoding,
            *(lookup.logs, codes, bounds, groups.order),
            *(self.arriving[min(s, len(self.arriving) - 1) :], self.following[s:]),
            *(self.leaving[s:], self.path[first:], self.totals[s:], self.ties[s:]),
            *(self.table.relative[first:], self.table.offsets[first:]),
        )
