"""Start-up, memory, and every other public call on a small and a large input.

Usage: python -m benchmarks.waiting
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import hmmbook as hb
from benchmarks.cases import Case
from benchmarks.timing import seconds

PAPER = hb.examples.antibiotics()
_FIRST_LESSON = (
    "e = hb.examples.antibiotics(); e.model.forward(e.observations).likelihood; "
    "e.model.viterbi(e.observations).path"
)
_LARGE_CALL = "hb.examples.casino().model.viterbi('126' * 300_000).indices"


def in_a_fresh_process(code, cache):
    began = time.perf_counter()
    program = f"import hmmbook as hb; {code}"
    subprocess.run(
        [sys.executable, "-c", program], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True
    )
    return time.perf_counter() - began


def start_up(folder):
    yield (
        "Python, `import hmmbook` and the paper's example, empty cache",
        in_a_fresh_process(_FIRST_LESSON, folder),
    )
    yield (
        "The same with a 900,000-step Viterbi instead, empty cache",
        in_a_fresh_process(_LARGE_CALL, folder),
    )
    yield "The same, compiled code on disk", in_a_fresh_process(_LARGE_CALL, folder)


def memory():
    for length in (1_000_000, 10_000_000):
        model, data = Case(8, 10).model, np.random.default_rng(0).integers(0, 6, length)
        for name, call in (
            ("log_likelihood", model.log_likelihood),
            ("viterbi", lambda o, m=model: m.viterbi(o).indices),
        ):
            call(data)
            took = seconds(lambda call=call, data=data: call(data))
            tracemalloc.start()
            call(data)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            yield f"| `{name}`, 8 × {length:,} | {took * 1e3:.0f} ms | {peak / 1e6:.0f} MB |"


def other_calls(folder):
    """Yield a name, and a description and a call for a small and for a large input."""
    model, seen, path = PAPER.model, PAPER.observations, Path(folder)
    rng = np.random.default_rng(0)
    wide, moves = rng.dirichlet(np.ones(50_000), 17), rng.dirichlet(np.ones(500), 500)
    big, ten = hb.HMM(start=moves[0], transitions=moves, emissions=moves), Case(10, 30)

    def long(length):
        return model.sample(length).observations

    o100, o1k, o10k, o1m = map(long, (100, 1_000, 10_000, 1_000_000))
    free = model.replace(
        transitions=[["p", "(1-p)/2", "(1-p)/2"], [0.2, 0.6, 0.2], ["(1-p)/3", "2*(1-p)/3", "p"]]
    )
    words = [f"w{n}" for n in range(50_000)]
    yield (
        "`HMM(...)`",
        ("500 states", lambda: big.replace()),
        (
            "50,000 symbols",
            lambda: hb.HMM(
                start=wide[0, :17],
                transitions=wide[:, :17],
                emissions=wide,
                alphabet=words,
                rows="normalize",
            ),
        ),
    )
    yield "display of a model", ("3 states", model._repr_html_), ("500 states", big._repr_html_)
    yield (
        "display of Viterbi",
        ("3 × 5", lambda: model.viterbi(seen)._repr_html_()),
        ("3 × 1,000,000", lambda: model.viterbi(o1m)._repr_html_()),
    )
    yield (
        "display of a cell",
        ("3 states", lambda: repr(model.forward(seen).cell(2, "D"))),
        ("500 states", lambda: repr(big.forward([1, 2]).cell(2, 0))),
    )
    yield (
        "`.exact_likelihood`",
        ("3 × 1,000", lambda: model.forward(o1k).exact_likelihood),
        ("3 × 10,000", lambda: model.forward(o10k).exact_likelihood),
    )
    yield (
        "`.expanded`",
        ("3 × 3", lambda: model.forward(seen).cell(3, "D").expanded),
        ("3 × 8", lambda: model.forward(o100).cell(8, "D").expanded),
    )
    yield (
        "`paths`",
        ("3 × 5", lambda: model.paths(seen)[0].probability),
        ("3 × 12", lambda: model.paths(o100[:12])[0].probability),
    )
    yield (
        "`best_paths`, k = 100",
        ("3 × 5", lambda: model.best_paths(seen, 100)),
        ("3 × 10,000", lambda: model.best_paths(o10k, 100)),
    )
    yield (
        "`.segments()`",
        ("3 × 5", lambda: model.viterbi(seen).segments()),
        ("3 × 1,000,000", lambda: model.viterbi(o1m).segments()),
    )
    yield (
        "`.plot()`",
        ("3 × 5", lambda: model.viterbi(seen).plot()._repr_png_()),
        ("3 × 1,000,000", lambda: model.viterbi(o1m).plot("segments")._repr_png_()),
    )
    yield (
        "`prove`",
        ("3 × 5", lambda: hb.prove(model.forward(seen))),
        ("3 × 8", lambda: hb.prove(model.forward(o100[:8]))),
    )
    tables = [
        (r := model.forward(o), r.values * rng.choice([1, 1, 1, 2], r.values.shape))
        for o in (seen, o100)
    ]
    yield (
        "`check_table`, with slips",
        ("3 × 5", lambda: hb.check_table(*tables[0])),
        ("3 × 100", lambda: hb.check_table(*tables[1])),
    )
    yield (
        "`check_path`",
        ("3 × 5", lambda: hb.check_path(model.viterbi(seen), "NSDSS")),
        ("3 × 1,000", lambda: hb.check_path(model.viterbi(o1k), "N" * 1_000)),
    )
    yield (
        "`check_formula`, wrong",
        ("3 states", lambda: hb.check_formula(model.forward(seen).cell(2, "D"), "alpha_1(N)")),
        (
            "10 states",
            lambda: hb.check_formula(ten.model.forward(ten.data[0]).cell(20, 0), "alpha_19(0)"),
        ),
    )
    yield (
        "`check_function`, wrong",
        ("forward", lambda: hb.check_function(lambda *_: 0.5, "forward")),
        ("posterior", lambda: hb.check_function(lambda s, a, b, o: b.T[o], "posterior")),
    )
    yield (
        "`path_regions`",
        ("3 × 5", lambda: hb.path_regions(free, seen, "p")),
        ("3 × 20", lambda: hb.path_regions(free, o100[:20], "p")),
    )
    yield (
        "`derivatives`",
        ("3 × 5", lambda: hb.derivatives(model, seen)),
        ("3 × 1,000,000", lambda: hb.derivatives(model, o1m, log=True)),
    )
    tags = rng.integers(0, 17, 500_000)
    text = [words[n] for n in rng.zipf(1.2, 500_000) % 50_000]
    yield (
        "`fit_supervised`",
        ("1,000 words", lambda: hb.fit_supervised([text[:1_000]], [tags[:1_000]])),
        ("500,000 words", lambda: hb.fit_supervised([text], [tags])),
    )
    yield (
        "`save` and `load`",
        *(
            (name, lambda m=m: (hb.save(m, path / "m.json"), hb.load(path / "m.json")))
            for name, m in (("3 states", model), ("500 states", big))
        ),
    )
    yield (
        "`to_text` and `from_text`",
        *(
            (name, lambda m=m: hb.from_text(hb.to_text(m)))
            for name, m in (("3 states", model), ("100 states", Case(100, 5).model))
        ),
    )
    yield "`exercise`", ("3 × 4", hb.exercise), ("8 × 20", lambda: hb.exercise(states=8, length=20))
    yield (
        "`export`",
        ("3 × 5 as .png", lambda: hb.export(model.viterbi(seen), path / "a.png")),
        ("10 × 30 as .html", lambda: hb.export(ten.model.viterbi(ten.data[0]), path / "a.html")),
    )


def small_calls():
    case = Case(3, 20)
    model, data, peer = (
        case.model,
        case.data[0],
        hb.to_hmmlearn(case.model).set_params(implementation="scaling"),
    )
    for name, mine, theirs in (
        ("log_likelihood", model.log_likelihood, peer.score),
        ("viterbi", lambda o: model.viterbi(o).indices, peer.decode),
        ("posterior", lambda o: model.posterior(o).values, peer.predict_proba),
    ):
        ours, other = (
            seconds(lambda c=c, o=o: [c(o) for _ in range(1_000)], 2)
            for c, o in ((mine, data), (theirs, data[:, None]))
        )
        speed = f"{other / ours:.1f}× hmmlearn's speed"
        yield f"| `{name}`, 3 × 20, in a loop | {ours * 1e3:.0f} µs | {speed} |"


def main():
    with tempfile.TemporaryDirectory() as folder:
        print("| Start-up | Time |\n|---|---|")
        for name, took in start_up(folder):
            print(f"| {name} | {took:.2f} s |")
        print("\n| Call | Time | Memory beyond the input, or speed |\n|---|---|---|")
        print(*memory(), *small_calls(), sep="\n")
        print("\n| Call | Small | Large |\n|---|---|---|")
        for name, *sizes in other_calls(folder):
            cells = [
                f"{size}: {(call(), seconds(call))[1] * 1e3:,.0f} ms".replace(
                    ": 0 ms", ": under 1 ms"
                )
                for size, call in sizes
            ]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
