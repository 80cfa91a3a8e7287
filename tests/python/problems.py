"""Matrices and checks that the tests share."""

import numpy as np
import scipy.sparse as sp


def poisson(side, dtype=np.float64):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    return sp.csr_array(sp.kronsum(line, line), dtype=dtype)


def convection(side, dtype=np.float64):
    """It is neither symmetric nor Hermitian."""
    a = poisson(side, dtype)
    drift = 0.3 + 0.2j if a.dtype.kind == "c" else 0.3
    return sp.csr_array(a + drift * sp.triu(a, 1) + 0.7 * sp.identity(side * side), dtype=dtype)


def random(shape, dtype=np.float64, seed=1):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *np.atleast_1d(shape)))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def assert_solves(a, x, b, tolerance=None):
    tolerance = tolerance or (1e-4 if np.finfo(x.dtype).bits == 32 else 1e-8)
    residual = b - a @ x.astype(np.complex128)
    assert np.all(np.linalg.norm(residual, axis=0) <= 1.1 * tolerance * np.linalg.norm(b, axis=0))
