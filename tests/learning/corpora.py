"""The real tagging and language tasks, split as docs/learning.md says."""

import re

from tests.support import data_file


def tagged_sentences():
    """Return (training, held out), each as (sentences, tags). Every fifth is held out."""
    sentences = []
    for block in (
        data_file("en_pud-ud-test.conllu").read_text(encoding="utf-8").strip().split("\n\n")
    ):
        rows = [line.split("\t") for line in block.splitlines() if re.match(r"\d+\t", line)]
        sentences.append(([row[1].lower() for row in rows], [row[3] for row in rows]))
    return _split(sentences, 5)


def language_pieces():
    """Return (training, held out), each as (40-letter pieces, languages); every fourth is out."""
    pieces = []
    for path in sorted(data_file("udhr").glob("*.txt")):
        text = " ".join(re.findall(r"[^\W\d_]+", path.read_text(encoding="utf-8").lower()))
        pieces += [(text[n : n + 40], path.stem) for n in range(0, len(text) - 39, 40)]
    return _split(pieces, 4)


def _split(pairs, every):
    training = [pair for n, pair in enumerate(pairs, 1) if n % every]
    return [
        list(map(list, zip(*part, strict=True))) for part in (training, pairs[every - 1 :: every])
    ]


def tagging_accuracy(model, sentences, tags):
    found = [tag for sentence in sentences for tag in model.viterbi(sentence).path]
    true = [tag for row in tags for tag in row]
    return sum(a == b for a, b in zip(found, true, strict=True)) / len(true)
