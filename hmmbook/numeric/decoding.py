"""Best paths and the Viterbi table, in memory that does not grow with the length.

A long sequence is decoded block by block, each traced back from a little past its end, and its
second half starts from a little before the middle. Paths soon forget such guesses. Each guess is
compared with the truth once that is known, and whatever rested on a wrong one is decoded again.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hmmbook.numeric import max_kernels
from hmmbook.numeric.evidence import Block, Evidence
from hmmbook.numeric.network import max_network
from hmmbook.numeric.sums import empty_table, starting_totals
from hmmbook.numeric.tables import LogTable
from hmmbook.numeric.threads import run_together, worth_splitting
from hmmbook.parameters.arrays import TIE, Flags, Floats, Ints
from hmmbook.parameters.observations import Observations

_MOST_ROWS_TO_FORGET = 512


@dataclass(frozen=True, eq=False)
class Decoded:
    """The best paths end to end; for each sequence, its log-probability and whether it is tied."""

    indices: Ints
    totals: Floats
    tied: Flags


class _Piece(NamedTuple):
    """A decoded block, with the columns that enter and leave it."""

    block: Block
    arriving: Floats
    leaving: Floats
    totals: Floats
    tied: Flags
    guess: int
    """The state that it took the next row to be in."""


class _Decoder:
    def __init__(self, observations: Observations, table: LogTable | None = None) -> None:
        self._network = observations.parameters.derived(max_network)
        self._evidence, self._table = Evidence.of(observations), table
        self._run = max_kernels.decode.sized(self._evidence.count, len(observations))
        self._indices = np.empty(len(observations), dtype=np.int64)
        self._totals = starting_totals(self._network, observations)

    def decode(self) -> Decoded:
        evidence, pieces = self._evidence, []
        if self._table is None and worth_splitting(len(evidence), evidence.count):
            pieces = self._in_two_halves(list(evidence.blocks(at_least_two=True)))
        else:
            run_together(self._decoded(evidence.blocks(), self._network.log_first, pieces))
        tied = np.zeros(len(self._totals), dtype=bool)
        for piece in reversed(pieces):
            block = piece.block
            numbers = slice(block.sequence, block.sequence + len(piece.totals))
            self._totals[numbers] += piece.totals
            if block.continues and piece.guess != self._indices[block.stop] and not self._table:
                only = np.where(np.arange(evidence.count) == self._indices[block.stop], 0, -np.inf)
                piece = self._piece(block, piece.arriving, 1, only)
            tied[numbers] |= piece.tied
        return Decoded(self._indices, self._totals, tied)

    def _in_two_halves(self, blocks: list[Block]) -> list[_Piece]:
        cut = min(
            range(1, len(blocks)), key=lambda n: abs(2 * blocks[n].first - len(self._evidence))
        )
        before, guessed = blocks[cut - 1], self._network.log_first
        if before.continues:
            size = self._margin(before)
            lead_in = Block(
                before.stop - size, before.stop, before.sequence, np.array((0, size)), True, True
            )
            guessed = self._piece(lead_in, np.zeros(self._evidence.count), 1).leaving
        left: list[_Piece] = []
        right: list[_Piece] = []
        run_together(
            self._decoded(blocks[:cut], self._network.log_first, left),
            self._decoded(blocks[cut:], guessed, right),
        )
        if before.continues and not np.allclose(left[-1].leaving, guessed, rtol=0, atol=TIE / 10):
            stale = sum(piece.block.sequence == before.sequence for piece in right)
            run_together(self._decoded(blocks[cut : cut + stale], left[-1].leaving, left))
            right = right[stale:]
        return left + right

    def _decoded(
        self, blocks: Iterable[Block], arriving: Floats, pieces: list[_Piece]
    ) -> Iterator[None]:
        earlier = 0.0
        for block in blocks:
            arriving = arriving if block.continued else self._network.log_first
            pieces.append(
                self._piece(block, arriving, self._margin(block) if block.continues else 0)
            )
            arriving = pieces[-1].leaving
            if self._table:
                self._table.offsets[block.first : block.stop] += earlier
                earlier += pieces[-1].totals.sum()
            yield

    @staticmethod
    def _margin(block: Block) -> int:
        return min((block.stop - block.first) // 16 + 1, _MOST_ROWS_TO_FORGET)

    def _piece(
        self, block: Block, arriving: Floats, margin: int, last: Floats | None = None
    ) -> _Piece:
        """Decode a block, tracing back from `margin` rows past its end."""
        size, n = block.stop - block.first, self._evidence.count
        bounds, own = block.bounds, self._indices[block.first : block.stop]
        if margin:
            margin = min(margin, int(self._evidence.bounds[block.sequence + 1]) - block.stop)
            bounds, last = np.array((0, size + margin)), np.zeros(n) if last is None else last
        lookup, codes = self._evidence.rows(block.first, block.stop + margin)
        columns, drops = np.empty((size + margin, n)), np.empty(size + margin)
        path = np.empty(size + margin, dtype=np.int64) if margin else own
        totals, ties = np.empty(len(bounds) - 1), np.empty(len(bounds) - 1, dtype=np.int64)
        self._run(
            *self._network.for_decoding,
            *(arriving, self._network.log_last if last is None else last, lookup.logs, codes),
            *(bounds, columns, drops, path, totals, ties),
        )
        leaving, guess = arriving, 0
        if margin:
            top = max(columns[size].max(), -1e308)
            own[:], guess, leaving = path[:size], path[size], columns[size] - top
            totals[0] = drops[:size].sum() + top if top > -1e308 else -np.inf
        if lookup.shifts is not None:
            totals += lookup.shift_totals(codes, block.bounds)
        if self._table:
            emitted = columns + lookup.logs.take(codes, axis=0) - drops[:, None]
            offsets = np.cumsum(drops + (0 if lookup.shifts is None else lookup.shifts.take(codes)))
            self._table.relative[block.first : block.stop] = emitted[:size]
            self._table.offsets[block.first : block.stop] = offsets[:size]
        return _Piece(block, arriving, leaving, totals, ties < size, guess)


def decode(observations: Observations) -> Decoded:
    """Return each sequence's best path. Among equals, the earliest state wins at every choice."""
    return _Decoder(observations).decode()


def viterbi_table(observations: Observations) -> LogTable:
    """δ_t(j) = the probability of the best way to emit o_1 .. o_t and be in state j."""
    table = LogTable(empty_table(observations), np.empty(len(observations)))
    _Decoder(observations, table).decode()
    return table
