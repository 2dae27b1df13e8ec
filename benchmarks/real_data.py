"""Training on real data, and the table checker on simulated homework, under default settings.

Usage: python -m benchmarks.real_data
"""

import numpy as np
import pandas as pd

import hmmbook as hb
from tests.checking.homework import exercise, planted_slips, work
from tests.learning.corpora import language_pieces, tagged_sentences, tagging_accuracy
from tests.support import data_file

SEEDS, TABLES = range(50), 3_000


def training():
    counts = hb.examples.earthquakes().observations
    for states, published in ((2, -341.8787), (3, -328.5275)):
        scores = [
            hb.fit(states, [counts], emissions="poisson", seed=s).log_likelihood for s in SEEDS
        ]
        reached = sum(round(score, 4) == published for score in scores)
        yield (
            f"Earthquakes, {states} Poisson states",
            f"the published {published} from {reached} of {len(SEEDS)} seeds",
        )
    flow = pd.read_csv(data_file("Nile.csv"), index_col="time")["value"]
    fits = [hb.fit(2, [flow], emissions="gaussian", seed=seed) for seed in SEEDS]
    reached = sum(f.model.viterbi(flow).segments()["start"].tolist() == [1871, 1899] for f in fits)
    yield (
        "Nile flow, 2 Gaussian states",
        f"one change, in 1899, from {reached} of {len(SEEDS)} seeds",
    )
    seen, held_out = tagged_sentences()
    accuracy = tagging_accuracy(hb.fit_supervised(*seen), *held_out)
    yield "Parts of speech, lower case, every fifth sentence held out", f"{accuracy:.1%} of words"
    seen, held_out = language_pieces()
    scores = [hb.Classifier(8, random_state=seed).fit(*seen).score(*held_out) for seed in range(10)]
    yield (
        "Language of 40 characters, 6 languages, 8 states, every fourth piece held out",
        f"{scores[0]:.1%}; over 10 seeds, {min(scores):.1%} to {max(scores):.1%}",
    )


def checking():
    rng, alarms = np.random.default_rng(1), 0
    for trial in range(TABLES):
        kind, (model, seen) = ("forward", "viterbi", "backward")[trial % 3], exercise(rng)
        table = work(model, seen, kind, int(rng.integers(2, 5)), round_inside=trial % 4 == 0)
        alarms += not hb.check_table(getattr(model, kind)(seen), table).ok
    yield "Honest tables with a false alarm", f"{alarms} of {TABLES:,}"
    found = named = offered = 0
    for result, table, cell, slip in planted_slips(TABLES, seed=1):
        wrong = hb.check_table(result, table).wrong
        if [(finding.time, finding.state) for finding in wrong] == [cell]:
            found, named = found + 1, named + (slip in wrong[0].causes)
            offered += len(wrong[0].causes)
    yield "Planted slips found at their cell, and no other cell blamed", f"{found:,} of {TABLES:,}"
    yield "Their cause named", f"{named / TABLES:.1%}"
    yield "Causes offered for each", f"{offered / found:.2f}"


if __name__ == "__main__":
    for rows in (checking(), training()):
        print("\n| Task | Result |\n|---|---|")
        for task, result in rows:
            print(f"| {task} | {result} |", flush=True)
