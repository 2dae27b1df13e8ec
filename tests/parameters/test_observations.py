import numpy as np
import pandas as pd
import pytest
from Bio.Seq import Seq

import hmmbook as hb
from tests.support import PAPER, M, data_file

DNA = hb.HMM(
    states=["AT", "GC"],
    alphabet="ACGT",
    start=[0.5, 0.5],
    transitions=[[0.999, 0.001], [0.001, 0.999]],
    emissions=[[0.3, 0.2, 0.2, 0.3], [0.2, 0.3, 0.3, 0.2]],
    missing="N",
)
DIE = hb.examples.casino().model


@pytest.mark.parametrize(
    "given",
    [
        "acnT",
        "A C, N\nT",
        Seq("ACNt"),
        ("A", "c", None, "T"),
        iter(["A", "C", float("nan"), "T"]),
        np.array(list("ACNT")),
        pd.Series(["A", "C", pd.NA, "T"], dtype="string"),
        pd.Series(["A", "C", None, "T"], dtype="category"),
    ],
    ids=lambda given: type(given).__name__,
)
def test_every_form_of_sequence(given):
    assert DNA.forward(given).observations == ["A", "C", None, "T"]


def test_words_and_integers_are_labels():
    assert PAPER.model.forward("CE, az ap").observations == ["ce", "az", "ap"]
    for given in (
        "616",
        np.array([6, 1, 6], dtype=np.uint8),
        np.array([[6.0], [1], [6]]),
        ["6", 1, 6],
    ):
        assert DIE.forward(given).observations == [6, 1, 6]
    assert DIE.forward(np.tile([6, 1], 50)).observations == [6, 1] * 50


def test_case_counts_where_the_alphabet_tells_it_apart():
    assert M.replace(alphabet="aA").forward("Aa").observations == ["A", "a"]


def test_a_result_keeps_its_own_copy_of_the_sequence():
    given = np.array([0, 1, 0], dtype=np.int32)
    forward = M.forward(given)
    given[:] = 1
    assert forward.likelihood == pytest.approx(0.10893)


@pytest.mark.parametrize(
    ("model", "given", "message"),
    [
        (M, [0, -1, 1], "at time 2, -1 is not in the alphabet"),
        (M, np.array([0, -1, 1] * 9), "at time 2, -1"),
        (M, [0, 0.5], "at time 2, 0.5"),
        (PAPER.model, [2, 4], "label here, not a position"),
        (DNA, "ACXT", "at time 3, 'X'"),
        (DNA, "AC雨", "at time 3, '雨'"),
        (M, np.array([[0, 1], [1, 0]]), "log_likelihoods"),
        (M, [[0, 1], [1]], "log_likelihoods"),
        (M, [], "empty"),
        (M, 3, "not a sequence"),
        (M, {0, 1}, "not a sequence"),
        (M.replace(emissions=[None, [1, 0]]), [hb.NULL], "never observed"),
    ],
)
def test_bad_sequences_are_refused_by_place(model, given, message):
    with pytest.raises(hb.HMMError, match=message):
        model.forward(given)


def test_several_sequences_are_never_joined():
    expected = [M.log_likelihood([0, 1]), M.log_likelihood([1, 1])]
    for given in (np.array([[0, 1], [1, 1]]), ["01", "1 1"], [[0, 1], np.array([1, 1])]):
        assert M.log_likelihoods(given).tolist() == expected
    assert M.log_likelihoods([]).shape == (0,)
    with pytest.raises(hb.HMMError, match="sequence 2: observations: at time 1, 7"):
        M.log_likelihoods([[0], [7, 0]])
    with pytest.raises(hb.HMMError, match="one sequence"):
        M.log_likelihoods([0, 1])


def test_a_series_index_carries_over():
    viterbi = M.viterbi(pd.Series([0, 0, 1, 1], index=pd.Index(range(1871, 1875), name="year")))
    assert viterbi.to_frame().index.tolist() == [1871, 1872, 1873, 1874]
    assert viterbi.segments().to_numpy().tolist() == [[0, 1871, 1872, 2], [1, 1873, 1874, 2]]
    assert viterbi.plot("segments").axes[-1].lines[0].get_xdata()[0] == 1871


@pytest.mark.parametrize(
    ("name", "length"), [("lambda_virus.fa", 48_502), ("panTro5_chr1_fragment.fa", 71_700)]
)
def test_genomes_decode_as_they_are(name, length):
    bases = data_file(name).read_text().partition("\n")[2]
    viterbi = DNA.viterbi(bases)
    assert viterbi.segments()["length"].sum() == length
    assert viterbi.log_probability == pytest.approx(viterbi.scored.log_probability)


def test_measurements_are_never_changed_and_may_be_changed_afterwards():
    model = hb.HMM(
        start=[0.5, 0.5],
        transitions=[[0.5, 0.5]] * 2,
        emissions=hb.Gaussian([0, 9], [1, 1]),
        missing=[-1],
    )
    data = np.array([0.5, -1, 9.5, 0.0])
    model.log_likelihood(data)
    assert data[1] == -1
    model = model.replace(missing=())
    viterbi, step = model.viterbi(data), hb.em_step(model, data[None])
    data[:] = 9
    assert viterbi.path == [0, 0, 1, 0]
    assert step.model.emissions.means == pytest.approx([-0.5 / 3, 9.5])


@pytest.mark.parametrize("length", [1, 2, 4_096, 4_097, 9_000])
def test_a_list_of_labels_of_any_length(length):
    labels = [f"w{k}" for k in range(300)]
    model = hb.HMM(
        alphabet=labels, start=[1], transitions=[[1]], emissions=[range(1, 301)], rows="normalize"
    )
    codes = np.random.default_rng(length).integers(0, 300, length)
    expected = np.log((codes + 1) / 45_150).sum()
    assert model.log_likelihood([labels[k] for k in codes]) == pytest.approx(expected)
    assert model.log_likelihood([*(labels[k].upper() for k in codes), None]) == pytest.approx(
        expected
    )
