"""How a job is cut up: into blocks, between threads, and into pieces."""

import numpy as np
import pytest

import hmmbook as hb
from hmmbook.numeric import blocks
from hmmbook.numeric.network import max_network


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("seed", range(60))
def test_blocks_cover_every_row_once_and_stay_small(seed, whole):
    rng = np.random.default_rng(seed)
    states, count = int(rng.choice([2, 9, 300])), int(rng.choice([1, 2, 8, 9, 16, 17, 3_000]))
    lengths = rng.choice([0, 1, 30, 2_000, 90_000], count, p=rng.dirichlet(np.ones(5) / 2))
    lengths[rng.integers(count)] *= 1 + 20 * (seed % 3 == 0)
    bounds, row = np.append(0, lengths.cumsum()), 0
    for share in blocks.shares(bounds, states, whole):
        assert not share or not (share[0].continued or share[-1].continues)
        for block in share:
            ends = block.rows.start + block.bounds
            assert ends[0] == row < ends[-1] == block.rows.stop
            own = bounds[block.sequence :][: len(ends)]
            assert (block.continued, block.continues) == (own[0] < ends[0], own[-1] > ends[-1])
            assert own[1:-1].tolist() == ends[1:-1].tolist()
            assert sorted(block.groups.order) == np.flatnonzero(np.diff(ends)).tolist()
            assert block.bounds[-1] <= blocks.MOST_ROWS or (whole and len(ends) == 2)
            assert not (whole and block.continues)
            row = block.rows.stop
    assert row == lengths.sum()


@pytest.mark.parametrize(
    ("moves", "forgets"),
    [
        ([[1, 1], [1, 1]], True),
        ([[0, 1, 0], [0, 0, 1], [1, 1, 0]], True),
        (np.eye(30) + np.roll(np.eye(30), 1, axis=1), True),
        ([[1, 1], [0, 1]], False),
        (np.roll(np.eye(3), 1, axis=1), False),
        (np.kron(np.eye(2), np.ones((2, 2))), False),
    ],
)
def test_nothing_is_guessed_where_paths_cannot_forget(moves, forgets):
    even = np.ones(len(moves))
    model = hb.HMM(start=even, transitions=moves, emissions=even[:, None], rows="normalize")
    assert model.parameters.derived(max_network).may_forget == forgets
