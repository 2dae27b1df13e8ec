"""Best paths, which keep a few columns for each piece of a sequence, and the Viterbi table.

A long sequence is cut into pieces, which are decoded side by side. At each seam, short windows
give a guess at the column that crosses it and at the state after it: paths soon forget where they
began. Every guess is then compared with what the neighbouring piece found, and whatever rested on
a wrong one is decoded again. Where paths do not forget, the pieces are taken one after another.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hmmbook.compiling.words import LANES
from hmmbook.numeric.blocks import block_rows
from hmmbook.numeric.evidence import Evidence
from hmmbook.numeric.network import Network, max_network
from hmmbook.numeric.pieces import Ends, Pieces
from hmmbook.numeric.sums import empty_table, starting_totals
from hmmbook.numeric.tables import LogTable
from hmmbook.numeric.threads import work, worth_splitting
from hmmbook.numeric.viterbi_kernel import UNKNOWN
from hmmbook.parameters.arrays import TIE, Floats, Ints
from hmmbook.parameters.observations import Observations

_SHORTEST_PIECE, _LONGEST_PIECE, _WINDOWS_PER_PIECE = 256, 2_048, 24
_WORK_WORTH_GUESSING, _MOST_STATES_GUESSED = 700_000, 512


class Decoded(NamedTuple):
    """The best paths end to end; for each sequence, its log-probability and its tied choices."""

    indices: Ints
    totals: Floats
    ties: Ints


class _Decoder:
    """Sequences in pieces of at most `size` rows.

    Seam k joins piece `seams[k]` to the next, and has row k + 1 of the columns. Row 0 serves the
    two ends of every sequence.
    """

    def __init__(self, network: Network, evidence: Evidence, bounds: Ints, size: int) -> None:
        self.seams: Any = ()
        first = network.log_first[None]
        if len(evidence.data) <= size or (lengths := bounds[1:] - bounds[:-1]).max() <= size:
            row_0 = np.zeros(len(bounds) - 1, dtype=np.int64)
            self.pieces = Pieces(network, evidence, bounds, Ends(first, first[:0], row_0, row_0))
            return
        parts = np.maximum(-(-lengths // size), 1)
        owners, self._heads = np.arange(len(parts)).repeat(parts), parts.cumsum() - parts
        places = np.arange(len(owners)) - self._heads[owners]
        firsts = bounds[owners] + places * lengths[owners] // parts[owners]
        self.seams, rows = places.nonzero()[0] - 1, np.zeros(len(owners) + 1, dtype=np.int64)
        rows[self.seams + 1] = np.arange(1, len(self.seams) + 1)
        arriving = first.repeat(len(self.seams) + 1, axis=0)
        ends = Ends(arriving, np.empty_like(arriving), rows[:-1], rows[1:])
        self.pieces = Pieces(network, evidence, np.append(firsts, bounds[-1]), ends)

    def in_order(self) -> None:
        """Decode with no guess at a column."""
        pieces = self.pieces
        if not len(self.seams):
            pieces.run()
            return
        pieces.following[self.seams] = UNKNOWN
        pieces.run_some(self._heads)
        for row, s in enumerate(self.seams[:, None], start=1):
            pieces.ends.arriving[row] = pieces.ends.leaving[row]
            pieces.run_some(s + 1)
        for s in self.seams[::-1, None]:
            state = pieces.path[pieces.bounds[s + 1]]
            if pieces.following[s] != state:
                pieces.following[s] = state
                pieces.run_some(s)

    def side_by_side(self) -> bool:
        """Decode from guesses, and say whether correcting them came to an end soon enough."""
        pieces, seams, tolerated = self.pieces, self.seams, len(self.seams)
        if not tolerated:
            pieces.run()
            return True
        rows = pieces.bounds[seams + 1]
        guessed, found = pieces.ends.arriving[1:], pieces.ends.leaving[1:]
        guessed[:], pieces.following[seams] = self._guesses(rows)
        pieces.run()
        while True:
            stale = ((found > guessed + TIE / 10) | (found < guessed - TIE / 10)).any(axis=1)
            misled = pieces.path[rows] != pieces.following[seams]
            wrong = int(np.count_nonzero(stale | misled))
            if not 0 < wrong <= tolerated:
                return not wrong
            guessed[stale], pieces.following[seams] = found[stale], pieces.path[rows]
            pieces.run_some(np.union1d(seams[stale] + 1, seams[misled]))
            tolerated = min(tolerated - 1, max(wrong * 3 // 4, 3))

    def _guesses(self, rows: Ints) -> tuple[Floats, Ints]:
        """Return each seam's column, from a window up to it, and state, from one across it."""
        count, n = len(rows), len(self.pieces.network)
        margin = int((rows - self.pieces.bounds[self.seams]).min()) // _WINDOWS_PER_PIECE + 8
        firsts, stops = np.concatenate([rows, rows]) - margin, np.concatenate([rows + margin, rows])
        anywhere, columns = np.zeros((1, n)), np.empty((count + 1, n))
        exits = np.maximum(np.arange(1 - count, count + 1), 0)
        ends = Ends(anywhere, columns, np.zeros_like(exits), exits)
        path = self.pieces.excerpts(firsts, stops, ends, UNKNOWN).path
        return columns[1:], path[margin : 2 * margin * count : 2 * margin]

    def by_sequence(self, values: Any) -> Any:
        return np.add.reduceat(values, self._heads) if len(self.seams) else values


def _piece_size(steps: int, states: int) -> int:
    """Return a length that fills every lane on both threads, and whose table stays small."""
    lanes = LANES * (1 + worth_splitting(steps, states))
    rounds = math.ceil(steps / (lanes * min(_LONGEST_PIECE, (1 << 18) // states)))
    return max(math.ceil(steps / (lanes * rounds)), _SHORTEST_PIECE)


def _solved(network: Network, evidence: Evidence, bounds: Ints) -> _Decoder:
    steps, count = len(evidence.data), len(network)
    long = steps >= 4 * _SHORTEST_PIECE and work(steps, count) >= _WORK_WORTH_GUESSING
    if long and count <= _MOST_STATES_GUESSED and network.may_forget:
        decoder = _Decoder(network, evidence, bounds, _piece_size(steps, count))
        if decoder.side_by_side():
            return decoder
    decoder = _Decoder(network, evidence, bounds, block_rows(count))
    decoder.in_order()
    return decoder


def decode(observations: Observations) -> Decoded:
    """Return each sequence's best path. Among equals, the earliest state wins at every choice."""
    network = observations.parameters.derived(max_network)
    decoder = _solved(network, Evidence.of(observations), observations.bounds)
    totals = starting_totals(network, observations) + decoder.by_sequence(decoder.pieces.totals)
    return Decoded(decoder.pieces.path, totals, decoder.by_sequence(decoder.pieces.ties))


def viterbi_table(observations: Observations) -> LogTable:
    """δ_t(j) = the probability of the best way to emit o_1 .. o_t and be in state j."""
    network, evidence = observations.parameters.derived(max_network), Evidence.of(observations)
    decoder = _Decoder(network, evidence, observations.bounds, block_rows(len(network)))
    table = decoder.pieces.table = LogTable(empty_table(observations), np.empty(len(observations)))
    decoder.in_order()
    rows, totals = decoder.pieces.bounds, decoder.pieces.totals
    table.offsets[rows[1] :] += totals[:-1].cumsum().repeat(rows[2:] - rows[1:-1])
    return table
