"""A simulated student, who rounds at each step and may make one slip."""

import numpy as np

import hmmbook as hb

SLIPS = {
    "forward": [
        "transposed",
        "swapped_operator",
        "no_emission",
        "wrong_symbol",
        "no_start",
        "dropped_term",
        "decimal_point",
        "rounded_parameters",
    ],
    "viterbi": [
        "transposed",
        "swapped_operator",
        "no_emission",
        "wrong_symbol",
        "no_start",
        "greedy_predecessor",
        "decimal_point",
    ],
    "backward": [
        "transposed",
        "swapped_operator",
        "no_emission",
        "wrong_symbol",
        "no_end",
        "dropped_term",
        "decimal_point",
    ],
}


def exercise(rng, end=False):
    def rows(count, size):
        return (rng.multinomial(100 - 5 * size, rng.dirichlet(np.ones(size), count)) + 5) / 100

    moves = rows(3, 3 + end)
    model = hb.HMM(
        start=rows(1, 3)[0],
        transitions=moves[:, :3],
        end=moves[:, 3] if end else None,
        emissions=rows(3, 3),
    )
    return model, rng.integers(0, 3, rng.integers(3, 6)).tolist()


def written(value, digits):
    return f"{value:.{digits - 1}e}"


def work(model, observations, kind, digits, slip=None, at=None, round_inside=False):
    """Return the table as text. `slip` is made in the cell `at` (row, state)."""
    length, backward = len(observations), kind == "backward"
    table = [[None] * 3 for _ in observations]
    inner = np.vectorize(lambda x: float(written(x, digits))) if round_inside else np.asarray
    for row in range(length)[:: -1 if backward else 1]:
        for j in range(3):
            made = slip if at == (row, j) else None
            start, moves, emissions = model.start, model.transitions, model.emissions
            if made == "rounded_parameters":
                start, moves, emissions = (
                    np.floor(t * 10 + 0.5 + 1e-9) / 10 for t in (start, moves, emissions)
                )
            moves = moves.T if made == "transposed" else moves
            symbol = (observations[min(row + backward, length - 1)] + (made == "wrong_symbol")) % 3
            emit = np.ones(3) if made == "no_emission" else emissions[:, symbol]
            if backward and row == length - 1:
                value = 1 if made == "no_end" or model.end is None else model.end[j]
            elif row == 0 and not backward:
                value = (1 if made == "no_start" else start[j]) * emit[j]
            else:
                before = np.array(table[row + 1 if backward else row - 1], dtype=float)
                terms = inner(moves[j] * emit * before if backward else before * moves[:, j])
                terms = terms[1:] if made == "dropped_term" else terms
                value = (
                    terms.max()
                    if (kind == "viterbi") != (made == "swapped_operator")
                    else terms.sum()
                )
                value = terms[before.argmax()] if made == "greedy_predecessor" else value
                value = inner(value) * (1 if backward else emit[j])
            table[row][j] = written(value * (10 if made == "decimal_point" else 1), digits)
    return table


def planted_slips(count, seed):
    """Yield (result, table, cell, slip). The slip moves the cell by over 3 in its last digit."""
    rng = np.random.default_rng(seed)
    while count:
        kind, digits = str(rng.choice(list(SLIPS))), int(rng.integers(2, 5))
        model, observations = exercise(rng, end=kind == "backward")
        slip, at = (
            str(rng.choice(SLIPS[kind])),
            (int(rng.integers(len(observations))), int(rng.integers(3))),
        )
        result, table = (
            getattr(model, kind)(observations),
            work(model, observations, kind, digits, slip, at),
        )
        text, honest = table[at[0]][at[1]], work(model, observations, kind, digits)[at[0]][at[1]]
        unit = 10.0 ** (int(max(text, honest, key=float).partition("e")[2]) - digits + 1)
        if (
            float(text)
            and min(abs(float(text) - x) for x in (float(honest), result.values[at])) > 3 * unit
        ):
            count -= 1
            yield result, table, (at[0] + 1, at[1]), slip
