"""Gaussian emissions, in one or several dimensions."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import sympy

from hmmbook.parameters.arrays import Floats, Ints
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
        for state, matrix in enumerate(self.matrices):
            if not _is_positive_definite(matrix):
                raise HMMError(
                    f"Gaussian covariances: number {state + 1} of {count}, "
                    f"{self.covariances[state].tolist()}, is not positive definite. A variance "
                    "must be positive, and a matrix symmetric with positive eigenvalues."
                )

    @property
    def dimensions(self) -> int:
        return int(self.means.size // len(self.means))

    @property
    def free_parameters(self) -> int:
        size = self.dimensions
        per_state = (1, size, size * (size + 1) // 2)[self.covariances.ndim - 1]
        return len(self) * (size + per_state)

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

    @cached_property
    def _whitening(self) -> Floats:
        return np.linalg.inv(self._roots) * math.sqrt(0.5)

    @cached_property
    def _log_peaks(self) -> Floats:
        scales = np.log(np.diagonal(self._roots, axis1=1, axis2=2)).sum(axis=1, keepdims=True)
        return -scales - self.dimensions * math.log(2 * math.pi) / 2

    def log_likelihood(self, values: Floats) -> Floats:
        points = np.ascontiguousarray(values.reshape(len(values), self.dimensions).T)
        if self.dimensions > 1 and (holes := np.isnan(points)).any():
            return self._marginal_log_likelihood(points, holes)
        # Time runs along the last axis, where numpy's loops are fastest.
        gaps = points - self._centres[:, :, None]
        if self.covariances.ndim == 3 and self.dimensions > 1:
            gaps = self._whitening @ gaps
        else:
            gaps *= np.diagonal(self._whitening, axis1=1, axis2=2)[:, :, None]
        distances = np.einsum("ndt,ndt->nt", gaps, gaps)
        return np.subtract(self._log_peaks, distances, out=distances).T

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
        points = np.ascontiguousarray(values.reshape(len(values), -1).T)
        holes = np.isnan(points)
        incomplete = bool(holes.any())
        spread = np.nanvar(points, axis=1) if incomplete else points.var(axis=1)
        scales = np.sqrt(np.where(spread > 0, spread, np.nanmax(points**2, axis=1)))
        scales[scales == 0] = 1
        means, matrices = np.empty_like(self._centres), np.empty(self.matrices.shape)
        for state, weight in enumerate(np.ascontiguousarray(weights.T)):
            share = weight / weight.sum()
            filled, doubt = self._filled(state, points, holes, share) if incomplete else (points, 0)
            means[state] = filled @ share
            gaps = filled - means[state][:, None]
            matrices[state] = (gaps * share) @ gaps.T + doubt
        return type(self)(means.reshape(self.means.shape), self._in_own_form(matrices, scales))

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

    def _in_own_form(self, matrices: Floats, scales: Floats) -> Floats:
        """Return fitted matrices in this family's shape, kept away from zero."""
        diagonals = np.diagonal(matrices, axis1=1, axis2=2)
        least = _LEAST_VARIANCE * scales**2
        if self.covariances.ndim == 1:
            return np.maximum(diagonals.mean(axis=1), least.mean())
        if self.covariances.ndim == 2:
            return np.maximum(diagonals, least)
        units = np.outer(scales, scales)
        sizes, axes = np.linalg.eigh(matrices / units)
        raised = axes * np.maximum(sizes, _LEAST_VARIANCE)[:, None, :] @ axes.mT
        return (raised + raised.mT) / 2 * units

    def exact(self, state: int, value: Any) -> sympy.Expr:
        point = np.reshape(value, -1)
        seen = np.flatnonzero(~np.isnan(point))
        centre, matrix = self._centres[state], self.matrices[state]
        gap = sympy.Matrix([exact(float(point[d])) - exact(float(centre[d])) for d in seen])
        spread = sympy.Matrix([[exact(float(matrix[d, e])) for e in seen] for d in seen])
        distance = (gap.T * spread.solve(gap))[0]
        return sympy.exp(-distance / 2) / sympy.sqrt((2 * sympy.pi) ** len(seen) * spread.det())


def _patterns(holes: Any) -> list[tuple[Any, Ints]]:
    """Group rows by which coordinates were seen, leaving out rows with none."""
    kinds, which = np.unique(holes, axis=0, return_inverse=True)
    return [(~kind, np.flatnonzero(which == n)) for n, kind in enumerate(kinds) if not kind.all()]


def _is_positive_definite(matrix: Floats) -> bool:
    diagonal = np.diagonal(matrix)
    if (diagonal <= 0).any():
        return False
    if len(matrix) == 1:
        return True
    unitless = matrix / np.outer(np.sqrt(diagonal), np.sqrt(diagonal))
    symmetric = np.abs(unitless - unitless.T).max() < 1e-6
    return bool(symmetric and np.linalg.eigvalsh(unitless)[0] > 1e-15)
