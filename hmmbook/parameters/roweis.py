"""Roweis's form of a model: one matrix whose row 0 is the start, and a named end state."""

from typing import Any

import numpy as np

from hmmbook.parameters import layouts
from hmmbook.parameters.errors import HMMError, quoted
from hmmbook.parameters.labels import Labels
from hmmbook.parameters.table import Table


def split_matrix(matrix: Any, emissions: Any, states: Any, end_state: Any) -> dict[str, Any]:
    """Return the arguments of `HMM` that say the same."""
    size = len(layouts.rows_of("T", matrix))
    labels = Labels.read("states", range(1, size) if states is None else states)
    if len(labels) != size - 1:
        raise HMMError(
            f"T has {size} rows, so there are {size - 1} states besides s_0, but {len(labels)} "
            "are named. Name each of them, the end state too, and leave out s_0."
        )
    nodes = Labels(range(size))
    cells = layouts.matrix("T", matrix, nodes, nodes, "states (s_0 included)")
    possible = Table.of(cells, lambda index: f"T[{index[0]}][{index[1]}]").possible
    if possible[:, 0].any():
        raise HMMError(
            f"T[{possible[:, 0].argmax()}][0] is not 0. The start state is never entered again, "
            "so column 0 is all zeros."
        )
    last = None if end_state is None else 1 + labels.position(end_state, "end_state")
    if last is not None and possible[0, last]:
        raise HMMError(
            f"T moves from the start straight to {quoted(end_state)}. To allow an empty run, "
            "put a silent state between them."
        )
    kept = [node for node in range(1, size) if node != last]
    if layouts.is_list(emissions) and len(emissions) != len(kept):
        # Rows for s_0 and the end state may be given; neither outputs anything.
        skipped = {size: 0, size - 1: 1}.get(len(emissions))
        emissions = emissions if skipped is None else [emissions[node - skipped] for node in kept]
    return {
        "states": [labels[node - 1] for node in kept],
        "start": cells[0, kept],
        "transitions": cells[np.ix_(kept, kept)],
        "end": None if last is None else cells[kept, last],
        "emissions": emissions,
    }
