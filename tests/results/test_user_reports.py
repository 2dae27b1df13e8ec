"""Faults that people have reported in other libraries."""

import numpy as np
import pytest

import hmmbook as hb
from tests.support import PAPER, M


def test_the_likelihood_and_the_paths_probability_are_labelled_apart():
    shown = repr(M.viterbi([0, 1, 0]))
    assert "P(O, path) = 0.046656" in shown
    assert "P(O) = 0.10893, so P(path | O) = 0.428312" in shown


def test_posterior_decoding_scores_its_own_path():
    assert M.posterior([0, 1, 0]).log_probability == pytest.approx(np.log(0.046656))


def test_an_impossible_posterior_path_says_so():
    model = hb.HMM(
        start=[0.4, 0.3, 0.3], transitions=[[1, 0, 0], [0, 1, 0], [0, 1, 0]], emissions=[[1]] * 3
    )
    posterior = model.posterior([0, 0])
    assert (posterior.path, posterior.probability) == ([0, 1], 0)
    assert "not a possible path" in repr(posterior)


def test_an_impossible_sequence_names_the_dead_time_and_the_zero():
    model = hb.HMM(states="AB", start=[1, 0], transitions=np.eye(2), emissions=np.eye(2))
    assert model.log_likelihood([0, 0, 1, 0]) == -np.inf
    for ask in (lambda o: model.viterbi(o).path, lambda o: model.posterior(o).values):
        with pytest.raises(hb.HMMError, match="time 3, because only 'B' can emit 1.*from 'A' is 0"):
            ask([0, 0, 1, 0])
    assert "time 3" in repr(model.viterbi([0, 0, 1]))
    with pytest.raises(hb.HMMError, match="end probability is 0"):
        _ = hb.examples.splice_site().model.viterbi("AG").path


def test_a_missing_symbol_is_summed_over():
    assert M.log_likelihood([0, None, 1]) == pytest.approx(-1.443, abs=5e-4)


def test_sixteen_tied_paths_are_listed():
    model = hb.HMM(start=[0.5] * 2, transitions=[[0.5] * 2] * 2, emissions=[[1]] * 2)
    assert model.viterbi([0] * 4).tied
    assert len({tuple(path.path) for path in model.best_paths([0] * 4, 99)}) == 16


def test_filtered_and_smoothed_are_both_offered():
    posterior = M.posterior([0, 1, 1])
    assert (round(posterior.filtered[0, 0], 3), round(posterior.smoothed[0, 0], 3)) == (
        0.871,
        0.791,
    )


def test_why_not_my_path():
    # N starts ahead, 0.099 to 0.0875, and is behind from 0.004455 to 0.0091875 on.
    assert PAPER.model.compare_paths(PAPER.observations, "NSDSS").behind_from == 2
    assert PAPER.model.compare_paths(PAPER.observations, "NNNNN").behind_from == 4
    assert PAPER.model.compare_paths(PAPER.observations, "SSSSS").behind_from is None


def test_raw_scaled_and_log_views():
    forward = M.forward([0, 1])
    assert forward.to_frame().loc[1].tolist() == pytest.approx([0.54, 0.08])
    assert forward.to_frame("scaled").loc[1].tolist() == pytest.approx([0.54 / 0.62, 0.08 / 0.62])
    assert forward.to_frame("log2").loc[1, 0] == pytest.approx(np.log2(0.54))


def test_the_next_symbol_is_a_ratio_of_likelihoods():
    model = hb.examples.ice_cream_diary().model
    assert sum(model.forward([2, 3]).next_symbol().values()) == pytest.approx(1)
    assert model.forward([2, 3]).next_symbol()[hb.END] == pytest.approx(0.1)
    assert M.forward([0, 1]).next_symbol()[0] == pytest.approx(
        0.10893 / M.forward([0, 1]).likelihood
    )
