"""The numeric witness: floats at any length, with numba kernels for the inner loops."""
