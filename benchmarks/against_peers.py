"""Time the public calls beside the peers, after checking that the answers agree.

Usage: python -m benchmarks.against_peers [text that a case's name must contain ...]
   or: python -m benchmarks.against_peers --drawn FIRST_SEED COUNT
"""

import statistics
import sys
import warnings

import numpy as np

from benchmarks.cases import CASES, drawn
from benchmarks.peers import ITERATIONS, PEERS, ours
from benchmarks.timing import seconds, warmed

CALLS = ("likelihood", "Viterbi", "posterior", "fit", "sample")


def by_sequence(case, found):
    """Return a peer's rows for each sequence, whether they are padded or end to end."""
    if case.sequences > 1 and len(found) == case.sequences:
        return [rows[:length] for rows, length in zip(found, case.lengths, strict=True)]
    return np.split(found, case.lengths.cumsum()[:-1])


def agree(case, call, mine, theirs):
    if call == "sample":
        return True
    if call == "posterior":
        mine, theirs = (np.concatenate(by_sequence(case, found)) for found in (mine, theirs))
    if call == "Viterbi":  # tied paths may differ, so compare their probabilities
        paths = (by_sequence(case, found) for found in (mine, theirs))
        scores = [
            sum(
                case.model.score_path(*pair).log_probability
                for pair in zip(case.data, found, strict=True)
            )
            for found in paths
        ]
        return np.isclose(*scores, rtol=1e-9)
    tolerance = {"likelihood": 0, "posterior": 1e-5, "fit": 1e-3}[call]
    return np.allclose(np.ravel(mine), np.ravel(theirs), rtol=1e-9, atol=tolerance)


def fastest_peer(case, call, mine, peers):
    """Return the time and the name of the fastest peer that gives our answer."""
    times = []
    for name, calls in peers.items():
        if call in calls:
            run, scale = calls[call] if isinstance(calls[call], tuple) else (calls[call], 1)
            try:
                right = agree(case, call, mine, run())
            except ValueError:  # hmmlearn's scaling mode refuses when it underflows
                right = False
            if right:
                times.append((seconds(run, budget=0.3) * scale, name))
            else:
                print(f"{case}, {call}: {name} gives another answer", file=sys.stderr)
    return min(times, default=(None, None))


def peak_rate():
    """Return the multiply-adds a second of a large matrix product, on every core."""
    matrix = np.ones((1_500, 1_500))
    return len(matrix) ** 3 / seconds(lambda: matrix @ matrix)


def main(cases):
    ratios = {call: [] for call in CALLS}
    peak = peak_rate()
    print(f"| States × length | {' | '.join(CALLS)} | of peak |\n|---|{'---|' * len(CALLS)}---|")
    for case in cases:
        mine, peers, cells = ours(case), {name: make(case) for name, make in PEERS.items()}, []
        for call in CALLS:
            answer = warmed(mine[call])
            own = seconds(mine[call])
            if call == "likelihood":
                moves = np.count_nonzero(case.model.transitions) * case.lengths.sum()
                used = moves / own / peak
            theirs, name = fastest_peer(case, call, answer, peers)
            shown = f"{own * 1e3 / (ITERATIONS if call == 'fit' else 1):.3g} ms"
            if theirs:
                ratios[call].append(theirs / own)
            initial = name and (name.split()[-1][0] if name != "librosa" else "r")
            cells.append(f"{theirs / own:.1f}× {initial} ({shown})" if theirs else shown)
        print(f"| {case} | {' | '.join(cells)} | {used:.1%} |", flush=True)
    means = (f"**{statistics.geometric_mean(found):.1f}×**" for found in ratios.values())
    print(f"| Geometric mean | {' | '.join(means)} | |")
    every = [ratio for found in ratios.values() for ratio in found]
    rest = [ratio for call in CALLS[:-1] for ratio in ratios[call]]
    print(
        f"\nGeometric mean {statistics.geometric_mean(every):.1f}×, or "
        f"{statistics.geometric_mean(rest):.1f}× without sampling. {sum(r < 2 for r in every)} of "
        f"{len(every)} are under 2×. The peak is {peak / 1e9:.0f} billion multiply-adds a second."
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if (wanted := sys.argv[1:])[:1] == ["--drawn"]:
        first, count = map(int, wanted[1:])
        main(map(drawn, range(first, first + count)))
    else:
        main(case for case in CASES if any(text in str(case) for text in wanted or [""]))
