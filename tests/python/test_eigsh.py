import libkernels as lk
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from problems import convection, poisson

MASS = sp.csr_array(sp.diags(np.linspace(1, 2, 144)))


@pytest.mark.parametrize("wanted", [{}, {"which": "LA"}, {"sigma": 1.3}, {"solver": "direct"}])
def test_pairs_agree_with_lapack(kind, dtype, wanted):
    k = convection(12, dtype)
    k = k + k.conj().T
    w, v = map(kind.back, lk.eigsh(kind.matrix(k), 4, kind.matrix(MASS.astype(dtype)), device=kind.device, **wanted))
    every = scipy.linalg.eigh(k.toarray().astype(complex), MASS.toarray(), eigvals_only=True)
    expected = every[np.argsort(abs(every - wanted.get("sigma", 99 if "which" in wanted else -99)))[:4]]
    tolerance = 1e-3 if np.finfo(dtype).bits == 32 else 1e-7
    assert (w.dtype, v.dtype) == (np.finfo(dtype).dtype, dtype)
    np.testing.assert_allclose(w, np.sort(expected), rtol=tolerance)
    np.testing.assert_allclose(k @ v, MASS @ v * w, atol=10 * tolerance)


def test_operators_constraints_and_a_guess(kind):
    k = poisson(12)
    every, vectors = scipy.linalg.eigh(k.toarray(), MASS.toarray())
    w, _ = lk.eigsh(sla.aslinearoperator(k), 3, MASS, preconditioner=lk.amg(k, device=kind.device), device=kind.device)
    np.testing.assert_allclose(w, every[:3])
    w, _ = lk.eigsh(
        kind.matrix(k),
        2,
        kind.matrix(MASS),
        v0=kind.array(vectors[:, 3]),
        constraints=kind.array(vectors[:, :3]),
        preconditioner="ic",
        device=kind.device,
    )
    np.testing.assert_allclose(kind.back(w), every[3:5])


def test_failures():
    with pytest.raises(lk.ConvergenceError, match="iteration_limit") as caught:
        lk.eigsh(poisson(40), 3, max_iterations=1)
    assert caught.value.x.shape == (1600, 3) and np.all(caught.value.eigenvalues > 0)
    with pytest.raises(ValueError, match="not symmetric"):
        lk.eigsh(convection(6))
    with pytest.raises(ValueError, match="which is 'LM'"):
        lk.eigsh(poisson(6), which="LM")
    assert lk.eigsh(poisson(6), 0)[1].shape == (36, 0)
