"""The inner loops of Gaussians with diagonal covariance. States run along the last axis."""

from typing import Any

from hmmbook.compiling import Kernel, scratch


@Kernel
def log_densities(
    states: Any, points: Any, centres: Any, scales: Any, peaks: Any, out: Any
) -> None:
    """out[t, j] = peaks[j] - Σ_d ((points[t, d] - centres[d, j]) · scales[d, j])²."""
    n, total = len(states), scratch(states)
    for t in range(len(points)):
        for j in range(n):
            total[j] = peaks[j]
        for d in range(points.shape[1]):
            x = points[t, d]
            for j in range(n):
                gap = (x - centres[d, j]) * scales[d, j]
                total[j] -= gap * gap
        for j in range(n):
            out[t, j] = total[j]


@Kernel
def moments(states: Any, points: Any, weights: Any, centres: Any, sums: Any) -> None:
    """sums[k, d, j] += Σ_t weights[t, j] · (points[t, d] - centres[d, j])^k, for k = 0, 1, 2."""
    n = len(states)
    mass, first, second, centre = scratch(states), scratch(states), scratch(states), scratch(states)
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
