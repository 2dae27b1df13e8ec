"""Gaussian emissions, in one or several dimensions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import sympy

from hmmbook.compiling.words import LANES, filling_lanes
from hmmbook.parameters import covariances, gaussian_kernels
from hmmbook.parameters.arrays import Flags, Floats, Ints, has_holes, packed
from hmmbook.parameters.entries import exact
from hmmbook.parameters.errors import HMMError
from hmmbook.parameters.families import Family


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
        if self._correlated:
            sound = covariances.are_positive_definite(self.covariances)
        else:
            sound = self._spreads.min(axis=1) > 0
        if not sound[state := sound.argmin()]:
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
        full = self.covariances.ndim == 3
        return self.covariances if full else covariances.as_matrices(self._spreads, self.dimensions)

    @property
    def _centres(self) -> Floats:
        return self.means.reshape(len(self.means), -1)

    @property
    def _correlated(self) -> bool:
        return self.covariances.ndim == 3 and self.dimensions > 1

    @property
    def _entries(self) -> tuple[Ints, Ints]:
        return covariances.entries(self.dimensions, self._correlated)

    @property
    def _spreads(self) -> Floats:
        if self._correlated:
            return self.covariances[:, *self._entries]
        variances = self.covariances.reshape(len(self.means), -1)
        return variances.repeat(self.dimensions // variances.shape[1], axis=1)

    @cached_property
    def _for_kernel(self) -> tuple[Floats, Floats, Floats]:
        size = self.dimensions
        whitening = packed(covariances.inverse_roots(self._spreads, size) * math.sqrt(0.5))
        peaks = np.log(whitening[:, :size] / math.sqrt(math.pi)).sum(axis=1)
        return self._centres.copy(), whitening, peaks

    def log_likelihood(self, values: Floats) -> Floats:
        if (logs := self._without_holes(values)) is not None:
            return logs
        points = values.reshape(len(values), -1).T
        return self._marginal_log_likelihood(points, np.isnan(points))

    def checked_log_likelihood(self, values: Floats) -> Floats:
        # The kernel notices holes and makes no NaN, so neither needs a pass of its own.
        own = type(self).log_likelihood is Gaussian.log_likelihood
        logs = self._without_holes(values) if own else None
        return super().checked_log_likelihood(values) if logs is None else logs

    def _without_holes(self, values: Floats) -> Floats | None:
        size, (centres, whitening, peaks) = self.dimensions, self._for_kernel
        points = packed(filling_lanes(values.reshape(len(values), size)))
        logs = np.empty((len(points), len(peaks)))
        run = gaussian_kernels.log_densities.for_rows(size, len(points), 8 * whitening.size)
        return logs[: len(values)] if run(points, centres, whitening, peaks, logs) else None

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
        if self._correlated:
            for axis, roots in enumerate(np.linalg.cholesky(self.matrices).transpose(2, 0, 1)):
                draws += roots.take(states, axis=0) * noise[:, axis : axis + 1]
        else:
            draws += np.sqrt(self._spreads).take(states, axis=0) * noise
        return draws[:, 0] if self.means.ndim == 1 else draws

    def fit(self, values: Floats, weights: Floats) -> Self:
        points, count = packed(values.reshape(len(values), -1)), len(values)
        if (points.shape[1], weights.shape) != (self.dimensions, (count, len(self))):
            raise HMMError(
                f"Gaussian.fit: values has shape {values.shape} and weights {weights.shape}. Give "
                f"({count}, {self.dimensions}) and ({count}, {len(self)})."
            )
        estimate = self._moments_with_holes if has_holes(values) else self._moments
        means, spreads = estimate(points, weights)
        return self._with(means, covariances.floored(spreads, values))

    def _with(self, means: Floats, spreads: Floats) -> Self:
        """Return a family of the same form."""
        if self._correlated:
            spreads = covariances.as_matrices(spreads, self.dimensions)
        elif self.covariances.size < spreads.size:
            spreads = spreads.mean(axis=1)
        return type(self)(means.reshape(self.means.shape), spreads.reshape(self.covariances.shape))

    def _moments(self, points: Floats, weights: Floats) -> tuple[Floats, Floats]:
        size, (rows, columns), centres = self.dimensions, self._entries, self._centres.copy()
        run = gaussian_kernels.moments.sized(size, weights.size, lanes=LANES)
        sums = np.empty((len(centres), 1 + size + len(rows)))
        for _ in range(2):
            run(points, packed(weights), centres, sums)
            averages = sums[:, 1:] / sums[:, :1]
            shifts, products = averages[:, :size], averages[:, size:]
            centres = centres + shifts
            spreads = products - shifts.take(rows, axis=1) * shifts.take(columns, axis=1)
            if (spreads > 1e-3 * products)[:, :size].all():  # else digits were lost: go again
                break
        return centres, spreads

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
        return means, matrices[:, *self._entries]

    def keeping(self, old: Self, held: Mapping[str, Flags]) -> Self:
        # The best covariance about a held mean includes that mean's distance from the data's.
        gaps = (self._centres - old._centres) * held["means"][:, None]
        rows, columns = self._entries
        wider = self._with(self.means, self._spreads + gaps[:, rows] * gaps[:, columns])
        return Family.keeping(wider, old, held)

    def collapsed(self, values: Floats) -> Flags:
        return covariances.on_the_floor(self._spreads, values)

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
