import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score

import hmmbook as hb
from tests.learning.corpora import language_pieces, tagged_sentences, tagging_accuracy
from tests.support import M

SOURCES = {
    "sticky": M.replace(transitions=[[0.95, 0.05], [0.05, 0.95]]),
    "jumpy": M.replace(transitions=[[0.05, 0.95], [0.95, 0.05]]),
}
LABELS = ["sticky"] * 12 + ["jumpy"] * 8
SEQUENCES = [SOURCES[label].sample(40 + n, n).observations for n, label in enumerate(LABELS)]


def test_counts_without_smoothing_are_relative_frequencies():
    model = hb.fit_supervised(["xxy", "y"], ["AAB", "A"], smoothing=0, end=True)
    assert model == hb.HMM(
        states="AB",
        alphabet="xy",
        start=[1, 0],
        transitions=[["1/3", "1/3"], [0, 0]],
        end=["1/3", 1],
        emissions=[["2/3", "1/3"], [0, 1]],
    )


def test_an_unseen_word_harms_no_tag_around_it():
    sentences = ["the dog sees a cat", "a cat likes the bird", "the cat sees the dog"]
    tagger = hb.fit_supervised(sentences, ["D N V D N"] * 3)
    assert tagger.viterbi("the wombat sees a dog").path == list("DNVDN")
    assert tagger.replace() == tagger


def test_supervised_measurements():
    model = hb.fit_supervised([[0.5, 1.5, 9.0, 11.0]], [list("aabb")])
    assert model.emissions == hb.Gaussian([1, 10], [0.25, 1])


def test_a_large_alphabet():
    words = [f"w{n}" for n in range(50_000)]
    model = hb.fit_supervised([words], [[n % 10 % 3 for n in range(50_000)]])
    assert model.viterbi(words[:4]).path == [0, 1, 2, 0]


def test_tagging_real_english():
    training, held_out = tagged_sentences()
    assert tagging_accuracy(hb.fit_supervised(*training), *held_out) >= 0.87


def test_telling_real_languages_apart():
    training, held_out = language_pieces()
    assert hb.Classifier(n_states=8).fit(*training).score(*held_out) >= 0.982


def test_probabilities_follow_bayes_rule():
    classifier = hb.Classifier(2).fit(SEQUENCES, LABELS)
    assert classifier.classes_.tolist() == ["jumpy", "sticky"]
    joint = [
        prior * classifier.models_[c].forward([0, 0, 1]).likelihood
        for c, prior in (("jumpy", 0.4), ("sticky", 0.6))
    ]
    np.testing.assert_allclose(
        classifier.predict_proba([[0, 0, 1]])[0], np.divide(joint, sum(joint))
    )
    assert classifier.confusion_matrix(SEQUENCES, LABELS).to_numpy().tolist() == [[8, 0], [0, 12]]
    decision = classifier.explain([0, 0, 0, 0])
    first_two = [classifier.models_[c].log_likelihood([0, 0]) for c in ("sticky", "jumpy")]
    assert (decision.label, decision.log_ratios[1]) == (
        "sticky",
        pytest.approx(np.subtract(*first_two)),
    )
    assert "against jumpy" in repr(decision)
    assert len(decision.plot().axes[0].lines) == 1


def test_it_works_in_scikit_learn():
    assert cross_val_score(hb.Classifier(2, iterations=20), SEQUENCES, LABELS, cv=2).mean() > 0.9
    search = GridSearchCV(hb.Classifier(iterations=20), {"n_states": [1, 2]}, cv=2)
    assert search.fit(SEQUENCES, LABELS).best_params_ == {"n_states": 2}


def test_unseen_symbols_and_impossible_sequences():
    classifier = hb.Classifier(1, smoothing=0).fit(["aaa", "bbb"], [1, 2])
    assert classifier.predict(["azz", "zb"]).tolist() == [1, 2]
    with pytest.raises(hb.HMMError, match="sequence 2: impossible under every class"):
        classifier.predict(["a", "ab"])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (
            lambda: hb.fit_supervised([[0, 1], [0, 1]], [["A", "B"], ["A"]]),
            "sequence 2 has 2 observations but 1",
        ),
        (lambda: hb.fit_supervised([[0, 1]] * 2, [["A", "B"]] * 3), "2 sequences but 3 paths"),
        (lambda: hb.Classifier().fit(SEQUENCES, LABELS[1:]), "20 sequences and 19 labels"),
        (lambda: hb.Classifier().predict(SEQUENCES), "not fitted"),
    ],
)
def test_bad_input(ask, message):
    with pytest.raises(hb.HMMError, match=message):
        ask()


def test_a_comma_can_be_a_word():
    assert hb.fit_supervised(["yes , sir"], ["UH , NN"]).viterbi("yes , sir").path == [
        "UH",
        ",",
        "NN",
    ]


def test_a_column_of_texts():
    texts = pd.DataFrame({"text": ["aab", "bba"]})
    assert hb.Classifier(1).fit(texts, [1, 2]).predict(texts).tolist() == [1, 2]
