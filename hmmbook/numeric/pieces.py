"""Pieces of sequences, each decoded from the column before it and the state after it."""

from typing import NamedTuple

import numpy as np

from hmmbook.numeric import viterbi_kernel
from hmmbook.numeric.blocks import Block, block_of, shares
from hmmbook.numeric.evidence import Evidence
from hmmbook.numeric.network import Network
from hmmbook.numeric.tables import LogTable
from hmmbook.numeric.threads import run_together
from hmmbook.parameters.arrays import Floats, Ints

_NO_TABLE = LogTable(np.empty((0, 0)), np.empty(0))


class Ends(NamedTuple):
    """Piece s starts from the column `arriving[entries[s]]`, and writes `leaving[exits[s]]`."""

    arriving: Floats
    leaving: Floats
    entries: Ints
    exits: Ints


class Pieces:
    """Piece s is rows `bounds[s]` to `bounds[s + 1]`. The arrays are `viterbi_kernel.decode`'s."""

    def __init__(self, network: Network, evidence: Evidence, bounds: Ints, ends: Ends) -> None:
        self.network, self.evidence, self.bounds, self.ends = network, evidence, bounds, ends
        count, self.table = len(ends.entries), _NO_TABLE
        self.path = np.empty(len(evidence.data), dtype=np.int64)
        self.totals, self.ties = np.zeros(count), np.zeros(count, dtype=np.int64)
        self.following = np.full(count, len(network))

    def run(self) -> None:
        """Decode every piece."""
        planned = shares(self.bounds, len(self.network), whole=True)
        run_together([map(self._run_block, blocks) for blocks in planned])

    def run_some(self, chosen: Ints) -> None:
        """Decode the chosen pieces, and leave the others as they are."""
        bounds, ends = self.bounds, self.ends
        if len(chosen) == 1:
            s = int(chosen[0])
            self._run_block(block_of(bounds, s, s + 1))
            return
        firsts, stops = bounds[chosen], bounds[chosen + 1]
        ends = ends._replace(entries=ends.entries[chosen], exits=ends.exits[chosen])
        part = self.excerpts(firsts, stops, ends, self.following[chosen])
        self.following[chosen] = part.following
        self.totals[chosen], self.ties[chosen] = part.totals, part.ties
        for first, stop, row in zip(firsts, stops, part.bounds[:-1], strict=True):
            self.path[first:stop] = part.path[row : row + stop - first]

    def excerpts(self, firsts: Ints, stops: Ints, ends: Ends, following: Ints | int) -> "Pieces":
        """Return these stretches of rows, decoded apart from the pieces."""
        stretches = map(slice, firsts.tolist(), stops.tolist())
        data = np.concatenate([self.evidence.data[rows] for rows in stretches])
        bounds = np.concatenate([[0], (stops - firsts).cumsum()])
        part = Pieces(self.network, Evidence(self.evidence.source, data), bounds, ends)
        part.following[:] = following
        part.run()
        return part

    def _run_block(self, block: Block) -> None:
        (rows, s, bounds, groups, _, _), ends = block, self.ends
        lookup, codes = self.evidence.at(rows)
        viterbi_kernel.decode.sized(len(self.network), len(self.path), lanes=groups.lanes)(
            *self.network.for_decoding,
            *(lookup.logs, codes, bounds, groups.order),
            *(ends.arriving, ends.leaving, ends.entries[s:], ends.exits[s:], self.following[s:]),
            *(self.path[rows], self.totals[s:], self.ties[s:]),
            *(self.table.relative[rows], self.table.offsets[rows]),
        )
