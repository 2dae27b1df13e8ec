"""The inner loops of Gaussians."""

from typing import Any

from hmmbook.compiling.kernel import Kernel, RowKernel
from hmmbook.compiling.words import every, lane_numbers, scratch, smaller


@RowKernel
def log_densities(
    axes: Any, lanes: Any, points: Any, centres: Any, roots: Any, peaks: Any, out: Any
) -> bool:
    """out[t, j] = peaks[j] - |W_j (points[t] - centres[j])|². Return whether no point has a NaN.

    roots[j] holds the diagonal of the triangular W_j and then, if it has one, the rest by rows.
    """
    size, lane, whole = len(axes), lane_numbers(lanes), True
    point, gaps = scratch(axes, lane), scratch(axes, lane)
    for t in range(0, len(points), len(lanes)):
        row = smaller(t + lane, len(points) - 1)
        for d in range(size):
            point[d] = points[row, d]
            whole &= point[d] == point[d]
        for j in range(len(peaks)):
            total, place = peaks[j], size
            for d in range(size):
                gaps[d] = point[d] - centres[j, d]
                white = gaps[d] * roots[j, d]
                if roots.shape[1] > size:
                    for e in range(d):
                        white += gaps[e] * roots[j, place + e]
                    place += d
                total -= white * white
            out[row, j] = total
    return every(whole)


@Kernel
def moments(states: Any, points: Any, weights: Any, centres: Any, sums: Any) -> None:
    """sums[k, d, j] += Σ_t weights[t, j] · (points[t, d] - centres[d, j])^k, for k = 0, 1, 2."""
    n = len(states)
    mass, first, second, centre = (
        scratch(states, 0),
        scratch(states, 0),
        scratch(states, 0),
        scratch(states, 0),
    )
    for begin in range(0, len(points), 512):  # rows that stay in the cache across dimensions
        rows, shares = points[begin : begin + 512], weights[begin : begin + 512]
        for d in range(points.shape[1]):
            for j in range(n):
                mass[j], first[j], second[j], centre[j] = 0.0, 0.0, 0.0, centres[d, j]
            for t in range(len(rows)):
                x = rows[t, d]
                for j in range(n):
                    gap = x - centre[j]
                    mass[j] += shares[t, j]
                    first[j] += shares[t, j] * gap
                    second[j] += shares[t, j] * gap * gap
            for j in range(n):
                sums[0, d, j] += mass[j]
                sums[1, d, j] += first[j]
                sums[2, d, j] += second[j]
