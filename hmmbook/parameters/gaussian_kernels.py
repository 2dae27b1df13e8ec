"""The inner loops of Gaussians, with rows of data in the lanes.

A triangular or symmetric matrix is its diagonal and then, unless it is all 0, the rest by rows.
"""

from typing import Any

from hmmbook.compiling.kernel import Kernel, RowKernel
from hmmbook.compiling.words import (
    choose,
    every,
    lane_numbers,
    lane_sum,
    room,
    row_of,
    rows_from,
    scratch,
    set_row,
    smaller,
    zeros,
)


@RowKernel
def log_densities(
    axes: Any, lanes: Any, points: Any, centres: Any, roots: Any, peaks: Any, out: Any
) -> bool:
    """out[t, j] = peaks[j] - |roots[j] (points[t] - centres[j])|². Say whether none is NaN."""
    size, lane, whole = len(axes), lane_numbers(lanes), True
    spare, gaps, logs = scratch(axes, lane), scratch(axes, lane), room((len(peaks),), lane)
    for t in range(0, len(points), len(lanes)):
        row = rows_from(t, lanes, points)
        point = row_of(points, row, size, spare)
        for d in range(size):
            whole &= point[d] == point[d]
        for j in range(len(peaks)):
            total = peaks[j]
            for d in range(size):
                gaps[d] = point[d] - centres[j, d]
                white = gaps[d] * roots[j, d]
                for e in range(d if roots.shape[1] > size else 0):
                    white += gaps[e] * roots[j, size + d * (d - 1) // 2 + e]
                total -= white * white
            logs[j] = total
        set_row(out, row, len(peaks), logs)
    return every(whole)


@Kernel
def moments(axes: Any, lanes: Any, points: Any, weights: Any, centres: Any, out: Any) -> None:
    """out[j] = Σ_t weights[t, j] times 1, each gap from centres[j], and the gaps' products."""
    size, lane, (count, width) = len(axes), lane_numbers(lanes), out.shape
    line = room((count,), lane)
    spare, gaps, sums = scratch(axes, lane), scratch(axes, lane), zeros(count * width, lane)
    for t in range(0, len(points), len(lanes)):
        row = smaller(t + lane, len(points) - 1)
        point, shares = row_of(points, row, size, spare), row_of(weights, row, count, line)
        for j in range(count):
            weight, own = choose(t + lane < len(points), shares[j], 0.0), sums[j * width :]
            own[0] += weight
            for d in range(size):
                gaps[d] = point[d] - centres[j, d]
                share = weight * gaps[d]
                own[1 + d] += share
                own[1 + size + d] += share * gaps[d]
                for e in range(d if width > 1 + 2 * size else 0):
                    own[1 + 2 * size + d * (d - 1) // 2 + e] += share * gaps[e]
    for j in range(count):
        for k in range(width):
            out[j, k] = lane_sum(sums[j * width + k])
