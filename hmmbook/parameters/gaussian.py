"""Gaussian emissions, in one or several dimensions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import numpy as np
import sympy

from hmmbook.compiling.words import LANES, filling_lanes
from hmmbook.parameters import gaussian_kernels
from hmmbook.parameters.arrays import Flags, Floats, Ints, has_holes, packed
from hmmbook.parameters.entries import exact
from hmmbook.parameters.errors import HMMError
from hmmbook.parameters.families import Family

# A fitted variance stays above this share of the data's own, so no state collapses onto a point.
_LEAST_VARIANCE = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Gaussian(Family):
    """Normal densities.

    `means` has shape (N,) or (N, D). `covariances` has shape (N,) for one variance per state,
    (N, D) for diagonals or (N, D, D) for full matrices.
    """

    means: Any
    covariances: Any
    proven: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        count, size = len(self), self.dimensions
        shapes = [(count,), (count, size), (count, size, size)]
        if self.means.ndim > 2 or self.covariances.shape not in shapes:
            raise HMMError(
                f"Gaussian: means has shape {self.means.shape} and covariances "
                f"{self.covariances.shape}. Give means as (N,) or (N, D), and covariances as "
                "(N,) variances, (N, D) diagonals or (N, D, D) matrices."
            )
        for state in np.flatnonzero(~_are_positive_definite(self.matrices))[:1]:
            raise HMMError(
                f"Gaussian covariances: number {state + 1} of {count}, "
                f"{self.covariances[state].tolist()}, is not positive definite. A variance "
                "must be positive, and a matrix symmetric with positive eigenvalues."
            )

    @property
    def dimensions(self) -> int:
        return int(self.means.size // len(self.means))

    @property
    def numbers_per_state(self) -> dict[str, int]:
        size = self.dimensions
        forms = 1, size, size * (size + 1) // 2
        return {"means": size, "covariances": forms[self.covariances.ndim - 1]}

    @cached_property
    def matrices(self) -> Floats:
        """The covariances as full matrices, shape (N, D, D)."""
        if self.covariances.ndim == 3:
            return self.covariances
        return self.covariances.reshape(len(self), -1, 1) * np.eye(self.dimensions)

    @cached_property
    def _centres(self) -> Floats:
        return self.means.reshape(len(self), -1)

    @cached_property
    def _roots(self) -> Floats:
        return np.asarray(np.linalg.cholesky(self.matrices), dtype=float)

    @property
    def _entries(self) -> Ints:
        return _entries(self.dimensions, self.covariances.ndim == 3)

    @cached_property
    def _for_kernel(self) -> tuple[Floats, Floats, Floats]:
        whitening = packed(np.linalg.inv(self._roots)[:, *self._entries] * math.sqrt(0.5))
        peaks = np.log(whitening[:, : self.dimensions] / math.sqrt(math.pi)).sum(axis=1)
        return self._centres.copy(), whitening, peaks

    def log_likelihood(self, values: Floats) -> Floats:
        size, (centres, whitening, peaks) = self.dimensions, self._for_kernel
        given = values.reshape(len(values), size)
        points = packed(filling_lanes(given))
        logs = np.empty((len(points), len(peaks)))
        run = gaussian_kernels.log_densities.for_rows(size, len(points), 8 * whitening.size)
        if run(points, centres, whitening, peaks, logs):
            return logs[: len(given)]
        return self._marginal_log_likelihood(given.T, np.isnan(given.T))

    def _marginal_log_likelihood(self, points: Floats, holes: Any) -> Floats:
        """Integrate out the coordinates that are missing."""
        logs = np.zeros((points.shape[1], len(self)))
        for seen, rows in _patterns(holes.T):
            part = Gaussian(self._centres[:, seen], self.matrices[:, seen][:, :, seen])
            logs[rows] = part.log_likelihood(points[seen][:, rows].T)
        return logs

    def sample(self, states: Ints, random: np.random.Generator) -> Any:
        noise = random.standard_normal((len(states), self.dimensions))
        draws = self._centres.take(states, axis=0)
        for axis in range(self.dimensions):
            draws += self._roots[:, :, axis].take(states, axis=0) * noise[:, axis : axis + 1]
        return draws[:, 0] if self.means.ndim == 1 else draws

    def fit(self, values: Floats, weights: Floats) -> Self:
        points = packed(values.reshape(len(values), -1))
        estimate = self._moments_with_holes if has_holes(points) else self._moments
        means, matrices = estimate(points, weights)
        covariances = self._in_own_form(_floored(matrices, _scales(values)))
        return type(self)(means.reshape(self.means.shape), covariances)

    def _moments(self, points: Floats, weights: Floats) -> tuple[Floats, Floats]:
        size, (rows, columns), centres = self.dimensions, self._entries, self._centres.copy()
        run = gaussian_kernels.moments.sized(size, weights.size, lanes=LANES)
        sums, matrices = (
            np.empty((len(centres), 1 + size + len(rows))),
            np.zeros(self.matrices.shape),
        )
        for _ in range(2):
            run(points, packed(weights), centres, sums)
            shifts, products = (
                sums[:, 1 : 1 + size] / sums[:, :1],
                sums[:, 1 + size :] / sums[:, :1],
            )
            centres, spreads = centres + shifts, products - shifts[:, rows] * shifts[:, columns]
            if (spreads > 1e-3 * products)[:, :size].all():  # else digits were lost: go again
                break
        matrices[:, rows, columns] = matrices[:, columns, rows] = spreads
        return centres, matrices

    def _moments_with_holes(self, points: Floats, weights: Floats) -> tuple[Floats, Floats]:
        points = np.ascontiguousarray(points.T)
        holes = np.isnan(points)
        means, matrices = np.empty_like(self._centres), np.zeros(self.matrices.shape)
        for state, weight in enumerate(np.ascontiguousarray(weights.T)):
            total = weight.sum()
            filled, matrices[state] = self._filled(state, points, holes, weight / total)
            # einsum, unlike a threaded BLAS sum, gives the same bits in every worker.
            means[state] = np.einsum("dt,t->d", filled, weight) / total
            gaps = filled - means[state][:, None]
            matrices[state] += (gaps * weight) @ gaps.T / total
        return means, matrices

    def keeping(self, old: Self, held: Mapping[str, Flags]) -> Self:
        # The best covariance about a held mean includes that mean's distance from the data's.
        gaps = (self._centres - old._centres) * held["means"][:, None]
        wider = self._in_own_form(self.matrices + gaps[:, :, None] * gaps[:, None, :])
        return Family.keeping(type(self)(self.means, wider), old, held)

    def collapsed(self, values: Floats) -> Flags:
        scales = _scales(values)
        return (
            np.linalg.eigvalsh(self.matrices / np.outer(scales, scales))[:, 0] < 2 * _LEAST_VARIANCE
        )

    def _filled(self, state: int, points: Floats, holes: Any, share: Floats) -> tuple[Floats, Any]:
        """Return the points with expected values in the holes, and the covariance they add."""
        filled, matrix, centre = points.copy(), self.matrices[state], self._centres[state]
        doubt = np.zeros_like(matrix)
        for seen, rows in _patterns(holes.T):
            gain = np.linalg.solve(matrix[np.ix_(seen, seen)], matrix[seen]).T
            guess = centre[:, None] + gain @ (points[np.ix_(seen, rows)] - centre[seen, None])
            filled[np.ix_(~seen, rows)] = guess[~seen]
            doubt += share[rows].sum() * (matrix - gain @ matrix[seen])
        return filled, doubt

    def _in_own_form(self, matrices: Floats) -> Floats:
        diagonals = np.diagonal(matrices, axis1=1, axis2=2)
        return (diagonals.mean(axis=1), diagonals, matrices)[self.covariances.ndim - 1]

    def exact(self, state: int, value: Any) -> sympy.Expr:
        point = np.reshape(value, -1)
        seen = np.flatnonzero(~np.isnan(point))
        centre, matrix = self._centres[state], self.matrices[state]
        gap = sympy.Matrix([exact(float(point[d])) - exact(float(centre[d])) for d in seen])
        spread = sympy.Matrix([[exact(float(matrix[d, e])) for e in seen] for d in seen])
        distance = (gap.T * spread.solve(gap))[0]
        return sympy.exp(-distance / 2) / sympy.sqrt((2 * sympy.pi) ** len(seen) * spread.det())


@cache
def _entries(size: int, correlated: bool) -> Ints:
    """Return the rows and the columns of a matrix's entries, in the kernels' order."""
    return np.hstack([np.diag_indices(size), np.tril_indices(size * correlated, -1)])


def _scales(values: Floats) -> Floats:
    """Return each coordinate's typical step or deviation, whichever is less.

    They are medians, so that neither an outlier nor a far-off state can move them.
    """

    def typical(gaps: Floats) -> float:
        sizes = np.sort(np.abs(gaps[np.abs(gaps) > 0]))
        return float(sizes[len(sizes) // 2]) if len(sizes) else np.inf

    points, stride, scales = values.reshape(len(values), -1), len(values) // 1_000 + 1, []
    for column in points.T:
        ordered = np.sort(column[::stride][~np.isnan(column[::stride])])
        centre = ordered[len(ordered) // 2] if len(ordered) else 0
        scale = min(typical(ordered - centre), typical(column[1::stride] - column[:-1:stride]))
        scales.append(scale if scale < np.inf else abs(centre) or 1)
    return np.maximum(scales, 1e-140)


def _floored(matrices: Floats, scales: Floats) -> Floats:
    units = np.outer(scales, scales)
    sizes, axes = np.linalg.eigh(matrices / units)
    # The second bound keeps a matrix that an outlier has stretched invertible in floats.
    least = np.maximum(_LEAST_VARIANCE, 1e-13 * sizes[:, -1:])
    raised = matrices + axes * np.maximum(least - sizes, 0)[:, None, :] @ axes.mT * units
    return (raised + raised.mT) / 2


def _patterns(holes: Any) -> list[tuple[Any, Ints]]:
    """Group rows by which coordinates were seen, leaving out rows with none."""
    kinds, which = np.unique(holes, axis=0, return_inverse=True)
    return [(~kind, np.flatnonzero(which == n)) for n, kind in enumerate(kinds) if not kind.all()]


def _are_positive_definite(matrices: Floats) -> Flags:
    diagonals = np.diagonal(matrices, axis1=1, axis2=2)
    scales = np.sqrt(np.where(diagonals > 0, diagonals, 1))
    unitless = matrices / scales[:, :, None] / scales[:, None, :]
    symmetric = np.abs(unitless - unitless.mT).max(axis=(1, 2)) < 1e-6
    return symmetric & (np.linalg.eigvalsh(unitless)[:, 0] > 1e-15)
