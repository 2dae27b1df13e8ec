"""Best paths and the Viterbi table, in memory that does not grow with the length.

A long sequence is cut into pieces, which are decoded side by side. At each seam, a short window
gives a guess at the column that crosses it and at the state after it: paths soon forget where they
began. Every guess is then compared with what the next-door piece found, and whatever rested on a
wrong one is decoded again. Where paths do not forget, the pieces are taken one after another.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hmmbook.compiling.words import LANES
from hmmbook.numeric import viterbi_kernel
from hmmbook.numeric.evidence import Evidence
from hmmbook.numeric.groups import Groups
from hmmbook.numeric.network import Network, max_network
from hmmbook.numeric.sums import empty_table, starting_totals
from hmmbook.numeric.tables import LogTable
from hmmbook.numeric.threads import run_together, worth_splitting
from hmmbook.parameters.arrays import TIE, Flags, Floats, Ints
from hmmbook.parameters.observations import Observations

_SHORTEST_PIECE, _LONGEST_PIECE, _WINDOWS_PER_PIECE = 256, 2_048, 24
_NO_TABLE = LogTable(np.empty((0, 0)), np.empty(0))


@dataclass(frozen=True, eq=False)
class Decoded:
    """The best paths end to end; for each sequence, its log-probability and whether it is tied."""

    indices: Ints
    totals: Floats
    tied: Flags


class _Pieces:
    """Sequences, cut so that none is longer than `size`. Piece s + 1 continues each s in `seams`."""

    def __init__(
        self, network: Network, evidence: Evidence, size: int, table: LogTable = _NO_TABLE
    ) -> None:
        self.network, self.evidence, self.table = network, evidence, table
        self.arriving, self.leaving = network.log_first[None], _NO_TABLE.relative
        self.heads: Any = None
        self.seams: Any = ()
        if len(evidence) > size and (lengths := np.diff(evidence.bounds)).max() > size:
            self._cut(lengths, np.maximum(-(-lengths // size), 1))
        count = len(self.evidence.bounds) - 1
        self.following, self.path = np.full(count, len(network)), np.empty(len(evidence), np.int64)
        self.totals, self.ties = np.zeros(count), np.zeros(count, dtype=np.int64)

    def _cut(self, lengths: Ints, parts: Ints) -> None:
        owners, self.heads = np.repeat(np.arange(len(parts)), parts), parts.cumsum() - parts
        places = np.arange(len(owners)) - self.heads[owners]
        firsts = self.evidence.bounds[owners] + places * lengths[owners] // parts[owners]
        self.evidence = replace(self.evidence, bounds=np.append(firsts, len(self.evidence)))
        self.seams = places.nonzero()[0] - 1
        self.arriving = self.arriving.repeat(len(owners), axis=0)
        self.leaving = np.empty_like(self.arriving)

    def in_order(self) -> None:
        """Decode with no guess at a column."""
        if not len(self.seams):
            return self.run()
        self.following[self.seams] = viterbi_kernel.UNKNOWN
        self.run(self._flagged(self.heads))
        for s in self.seams.tolist():
            self.arriving[s + 1] = self.leaving[s]
            self._run_one(s + 1)
        for s in self.seams[::-1].tolist():
            if self.following[s] != (state := self.path[self.evidence.bounds[s + 1]]):
                self.following[s] = state
                self._run_one(s)
        return None

    def side_by_side(self) -> bool:
        """Decode from guesses, and correct them for as long as that halves the wrong ones."""
        seams, chosen, tolerated = self.seams, None, len(self.seams)
        if not len(seams):
            self.run()
            return True
        rows = self.evidence.bounds[seams + 1]
        self._guess(rows)
        while True:
            self.run(chosen)
            columns, states, guesses = (
                self.leaving[seams],
                self.path[rows],
                self.arriving[seams + 1],
            )
            apart = (columns > guesses + TIE / 10) | (columns < guesses - TIE / 10)
            stale, misled = apart.any(axis=1), states != self.following[seams]
            wrong = int(np.count_nonzero(stale | misled))
            if not wrong or wrong > tolerated:
                return not wrong
            self.arriving[seams[stale] + 1], self.following[seams] = columns[stale], states
            chosen, tolerated = (
                self._flagged(np.append(seams[stale] + 1, seams[misled])),
                wrong // 2 + 1,
            )
            tolerated = min(tolerated, wrong - 1)

    def _guess(self, rows: Ints) -> None:
        """Decode two windows for each seam: one up to it, and one across it."""
        margin = int((rows - self.evidence.bounds[self.seams]).min()) // _WINDOWS_PER_PIECE + 8
        reach = rows[:, None] + np.arange(-margin, margin)
        data = self.evidence.data.take(np.append(reach, reach[:, :margin]), axis=0)
        marks = np.arange(3 * len(rows) + 1) * margin
        bounds = np.append(marks[: 2 * len(rows) : 2], marks[2 * len(rows) :])
        windows = _Pieces(self.network, replace(self.evidence, data=data, bounds=bounds), len(data))
        windows.arriving = np.zeros((1, len(self.network)))
        windows.leaving = np.empty((2 * len(rows), len(self.network)))
        windows.following[:] = viterbi_kernel.UNKNOWN
        windows.run()
        self.following[self.seams] = windows.path[margin : reach.size : 2 * margin]
        self.arriving[self.seams + 1] = windows.leaving[len(rows) :]

    def _flagged(self, pieces: Ints) -> Flags:
        return np.bincount(pieces, minlength=len(self.totals)) > 0

    def run(self, chosen: Flags | None = None) -> None:
        """Decode the chosen pieces, or all."""
        evidence = self.evidence
        if len(self.totals) > 1 and worth_splitting(len(evidence), evidence.count):
            left, right = evidence.halves()
            jobs = self._job(left, 0, chosen), self._job(right, len(left.bounds) - 1, chosen)
            run_together(*jobs)
        else:
            run_together(self._job(evidence, 0, chosen))

    def _job(self, part: Evidence, earlier: int, chosen: Flags | None) -> Iterator[None]:
        for block in part.blocks(whole=True):
            s = earlier + block.sequence
            own = None if chosen is None else chosen[s : s + len(block.bounds) - 1]
            self._run_block(s, block.bounds, own)
            yield

    def _run_one(self, s: int) -> None:
        self._run_block(s, self.evidence.bounds[s : s + 2] - self.evidence.bounds[s], None)

    def _run_block(self, s: int, bounds: Ints, chosen: Flags | None) -> None:
        """Decode among the pieces from s on, whose rows are `bounds` counted from its first."""
        groups, first = Groups.of(bounds, chosen), self.evidence.bounds[s]
        if not len(groups.order):
            return
        lookup, codes = self.evidence.rows(first, first + bounds[-1])
        viterbi_kernel.decode.sized(len(self.network), len(self.evidence), lanes=groups.lanes)(
            *self.network.for_decoding,
            *(lookup.logs, codes, bounds, groups.order),
            self.arriving[min(s, len(self.arriving) - 1) :],
            *(
                self.following[s:],
                self.leaving[s:],
                self.path[first:],
                self.totals[s:],
                self.ties[s:],
            ),
            *(self.table.relative[first:], self.table.offsets[first:]),
        )

    def by_sequence(self, values: Any) -> Any:
        return values if self.heads is None else np.add.reduceat(values, self.heads)


def _piece_size(evidence: Evidence) -> int:
    """Return a length that fills every lane on both threads, and whose table stays small."""
    shares = LANES * (1 + worth_splitting(len(evidence), evidence.count))
    longest = min(_LONGEST_PIECE, (1 << 18) // evidence.count)
    rounds = -(-len(evidence) // (shares * longest))
    return -(-len(evidence) // (shares * rounds))


def decode(observations: Observations) -> Decoded:
    """Return each sequence's best path. Among equals, the earliest state wins at every choice."""
    network, evidence = observations.parameters.derived(max_network), Evidence.of(observations)
    pieces = None
    if len(evidence) >= LANES * _SHORTEST_PIECE and network.goes_back:
        pieces = _Pieces(network, evidence, max(_piece_size(evidence), _SHORTEST_PIECE))
    if pieces is None or not pieces.side_by_side():
        pieces = _Pieces(network, evidence, evidence.block_rows())
        pieces.in_order()
    totals = starting_totals(network, observations) + pieces.by_sequence(pieces.totals)
    return Decoded(pieces.path, totals, pieces.by_sequence(pieces.ties) > 0)


def viterbi_table(observations: Observations) -> LogTable:
    """δ_t(j) = the probability of the best way to emit o_1 .. o_t and be in state j."""
    network, evidence = observations.parameters.derived(max_network), Evidence.of(observations)
    table = LogTable(empty_table(observations), np.empty(len(observations)))
    pieces = _Pieces(network, evidence, evidence.block_rows(), table)
    pieces.in_order()
    if len(pieces.seams):
        rows = pieces.evidence.bounds
        table.offsets[rows[1] :] += pieces.totals[:-1].cumsum().repeat(np.diff(rows[1:]))
    return table
