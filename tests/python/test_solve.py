import gc
import pickle

import libkernels as lk
import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from problems import assert_solves, convection, poisson, random


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("side", [6, 40])
def test_every_type_is_solved_and_comes_back_as_it_went(kind, dtype, index, side):
    a, b = convection(side, dtype), random(side * side, dtype)
    own = kind.matrix(a)
    if kind.library == "numpy":
        own.indices, own.indptr = own.indices.astype(index), own.indptr.astype(index)
    elif kind.library == "torch":
        pattern = (kind.array(part.astype(index)) for part in (a.indptr, a.indices))
        own = kind.xp.sparse_csr_tensor(*pattern, own.values(), a.shape, check_invariants=True)
    x = kind.back(lk.solve(own, kind.array(b), device=kind.device))
    assert (x.dtype, x.shape) == (dtype, b.shape)
    assert_solves(a, x, b)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
@pytest.mark.parametrize("family", ["array", "matrix"])
def test_scipy_formats(form, family):
    a, b = convection(6), random(36)
    assert_solves(a, lk.solve(getattr(sp, f"{form}_{family}")(a), b), b)


def test_dense_matrices_lists_and_integers(kind):
    a, b = np.array([[2, 1], [0, 4]]), np.array([4, 8])
    x = kind.back(lk.solve(kind.array(a), kind.array(b), device=kind.device))
    assert x.dtype == np.float64 and x == pytest.approx([1, 2])
    assert lk.solve(a.tolist(), b.tolist(), device=kind.device) == pytest.approx([1, 2])


def test_right_sides_in_any_layout(kind):
    a, b = convection(6), random((36, 6))
    own, solver = kind.array(b), lk.Solver(kind.matrix(a), device=kind.device)
    for part in (np.s_[:], np.s_[:, ::2], np.s_[:, 3], np.s_[:, :1], np.s_[:, :0]):
        x = kind.back(solver.solve(own[part]))
        assert x.shape == b[part].shape
        assert_solves(a, x, b[part])
    assert_solves(a, kind.back(solver.solve(kind.array(b.T.copy()).T)), b)
    assert np.array_equal(kind.back(own), b)


def test_numpy_arrays_of_odd_kinds():
    a, b = convection(6), random(36)
    frozen = b.copy()
    frozen.flags.writeable = False
    unaligned = np.frombuffer(b"\0" + b.tobytes(), offset=1)
    for given in (frozen, unaligned, b.astype(">f8"), b[::-1].copy()[::-1]):
        assert_solves(a, lk.solve(a, given), b)
    assert_solves(a, lk.solve(a, np.broadcast_to(1.0, 36)), np.ones(36))
    assert_solves(a, lk.solve(a, sp.csc_array(b[:, None])), b[:, None])
    assert lk.solve(sp.csr_array((0, 0)), np.zeros(0)).shape == (0,)


def test_types_are_promoted_and_nothing_imaginary_is_lost(kind):
    a = convection(6, np.float32)
    for b in (random(36), random(36, np.complex128)):
        x = kind.back(lk.solve(kind.matrix(a), kind.array(b), device=kind.device))
        assert x.dtype == b.dtype
        assert_solves(a, x, b)
    with pytest.raises(TypeError, match="x0 has the dtype complex128, but the matrix is real"):
        lk.solve(kind.matrix(a), kind.array(b.real), kind.array(b), device=kind.device)


def test_a_guess_is_used_and_kept(kind):
    a, b = poisson(40), random(1600)
    solver = lk.Solver(kind.matrix(a), device=kind.device, tolerance=1e-10)
    x = solver.solve(kind.array(b))
    assert solver.result.converged and solver.result.iterations > 3 and "amg" in solver.result.attempts[0]
    solver.solve(kind.array(b), x)
    assert solver.result.iterations == 0
    ones = kind.array(np.ones(1600))
    assert_solves(a, kind.back(solver.solve(kind.array(b), ones)), b, 1e-10)
    assert np.all(kind.back(ones) == 1)


@pytest.mark.parametrize("make", [lk.Solver, lk.factorize])
def test_transposes(kind, dtype, make):
    a, b = convection(40, dtype), random(1600, dtype)
    solver = make(kind.matrix(a), device=kind.device)
    for trans, matrix in (("T", a.T), ("H", a.conj().T), ("N", a)):
        assert_solves(matrix, kind.back(solver.solve(kind.array(b), trans=trans)), b)


@pytest.mark.parametrize("make", [lk.Solver, lk.factorize])
def test_update_values_never_writes_to_a_matrix(kind, make):
    a, b = convection(40), random(1600)
    first = kind.matrix(a)
    solver = make(first, device=kind.device)
    solver.solve(kind.array(b), trans="T")
    for new in (3 * a, a + sp.eye(1600, k=7) / 9, sp.csc_array(a.T)):
        solver.update_values(kind.matrix(new))
        gc.collect()
        assert_solves(new, kind.back(solver.solve(kind.array(b))), b)
        assert_solves(new.T, kind.back(solver.solve(kind.array(b), trans="T")), b)
    assert np.array_equal(kind.back(first), a.toarray())
    with pytest.raises(ValueError, match=r"shape \(36, 36\), but the first matrix had \(1600, 1600\)"):
        solver.update_values(kind.matrix(poisson(6)))


def test_scipy_may_rewrite_a_matrix_after_the_set_up():
    a, b = convection(40), random(1600)
    order = np.random.default_rng(1).permutation(1600)
    a = a[order][:, order]
    a.data[a.data == -1] = 0
    assert not a.has_sorted_indices
    solver, kept = lk.Solver(a), a.copy()
    a.sort_indices()
    sorted_solver = lk.Solver(a)
    a.eliminate_zeros()
    a.data *= 2
    assert_solves(kept, solver.solve(b), b)
    assert_solves(kept, sorted_solver.solve(b), b)


def test_a_failure_raises_with_its_hint_and_its_best_x(kind):
    a, b = poisson(40), random(1600)
    with pytest.raises(lk.ConvergenceError, match="iteration_limit") as caught:
        lk.solve(kind.matrix(a), kind.array(b), device=kind.device, max_iterations=2)
    failure = pickle.loads(pickle.dumps(caught.value))
    assert failure.status == "iteration_limit" and failure.hint and failure.hint in str(failure)
    assert_solves(a, kind.back(failure.x), b, 0.5)
    solver = lk.Solver(kind.matrix(a), device=kind.device, solver="cg", preconditioner="none", max_iterations=3)
    sides = np.column_stack([a @ a @ b, b, a @ b])
    with pytest.raises(lk.ConvergenceError) as caught:
        solver.solve(kind.array(sides))
    residuals = np.linalg.norm(sides - a @ kind.back(caught.value.x), axis=0) / np.linalg.norm(sides, axis=0)
    assert residuals.argmax() == 1 and solver.result.relative_residual == pytest.approx(residuals[1])
    b[3] = np.nan
    with pytest.raises(lk.ConvergenceError, match="non_finite"):
        lk.solve(kind.matrix(a), kind.array(b), device=kind.device)


def test_factors_tell_their_inertia(kind):
    a = poisson(6) - 3.1 * sp.identity(36)
    factors = lk.factorize(kind.matrix(a), device=kind.device, ordering="nested_dissection").factors
    assert (factors.factorization, factors.negative) == ("ldlt", (np.linalg.eigvalsh(a.toarray()) < 0).sum())
    singular = lk.factorize(kind.matrix(sp.diags([1.0, 0, 2])), device=kind.device)
    assert singular.factors.singular_row == 1
    with pytest.raises(lk.ConvergenceError, match="singular"):
        singular.solve(kind.array(np.ones(3)))


@pytest.mark.parametrize("damping", [0, 2])
def test_least_squares(kind, damping):
    a, b = sp.vstack([convection(5), poisson(5)]), random(50)
    expected = np.linalg.solve((a.T @ a).toarray() + damping**2 * np.eye(25), a.T @ b)
    for method in (lk.lsmr, lk.solve):
        x = method(kind.matrix(a), kind.array(b), damping=damping, device=kind.device)
        np.testing.assert_allclose(kind.back(x), expected, atol=1e-6)
    x = lk.lsmr(sla.aslinearoperator(a), b, damping=damping, device=kind.device)
    np.testing.assert_allclose(x, expected, atol=1e-6)


def test_hints_reach_the_library(kind):
    a = poisson(40)
    a = a - sp.diags(a.sum(axis=1))
    b = random(1600)
    x = kind.back(
        lk.solve(kind.matrix(a), kind.array(b), null_space=kind.array(np.ones(1600, int)), device=kind.device)
    )
    assert_solves(a, x, b - b.mean())
    assert abs(x.mean()) < 1e-8

    coupling = sp.eye(100, 1600)
    saddle, fields = sp.bmat([[poisson(40), coupling.T], [coupling, None]]), np.repeat([0, 1], [1600, 100])
    solver = lk.Solver(
        kind.matrix(saddle),
        device=kind.device,
        preconditioner="schur",
        fields=kind.array(fields),
        schur_matrix=kind.matrix(sp.identity(100)),
        field0={"preconditioner": "amg", "amg_cycle": "w"},
    )
    gc.collect()
    solver.update_values(kind.matrix(2 * saddle))
    assert_solves(2 * saddle, kind.back(solver.solve(kind.array(random(1700)))), random(1700))


A, B = poisson(6), random(36)


@pytest.mark.parametrize(
    ("error", "cause", "call"),
    [
        (ValueError, r"b has the shape \(5,\), but must be \(36,\)", lambda: lk.solve(A, B[:5])),
        (ValueError, r"b has the shape \(36, 1, 1\)", lambda: lk.solve(A, B[:, None, None])),
        (ValueError, r"x0 has the shape \(36, 1\)", lambda: lk.solve(A, B, B[:, None])),
        (ValueError, r"A has the shape \(36,\)", lambda: lk.solve(B, B)),
        (TypeError, "b has the dtype float128", lambda: lk.solve(A, B.astype(np.longdouble))),
        (TypeError, "M is the text 'amg'", lambda: lk.solve(A, B, M="amg")),
        (TypeError, "M is a SuperLU; wrap it", lambda: lk.solve(A, B, M=sla.spilu(A.tocsc()))),
        (TypeError, "pass an operator as M", lambda: lk.solve(A, B, preconditioner=lk.amg(A))),
        (TypeError, "only with a matrix as A", lambda: lk.solve(lk.Plan(A), B, preconditioner="amg")),
        (TypeError, "use spgemm", lambda: lk.Plan(A) @ A),
        (ValueError, "device is 0", lambda: lk.solve(A, B, device=0)),
        (TypeError, "M is a function", lambda: lk.solve(A, B, M=lambda x: x)),
        (TypeError, "no option rtol; did you mean tolerance", lambda: lk.solve(A, B, rtol=1e-3)),
        (TypeError, "did you mean cycle", lambda: lk.amg(A, cylce="w")),
        (ValueError, "tolerance", lambda: lk.solve(A, B, tolerance=-1)),
        (ValueError, "bicgstab", lambda: lk.solve(A, B, solver="qmr")),
        (ValueError, "device is 'gpu'", lambda: lk.solve(A, B, device="gpu")),
        (ValueError, "trans is 'X'", lambda: lk.Solver(A).solve(B, trans="X")),
        (ValueError, "no factors", lambda: lk.Solver(A, solver="cg").factors),
        (TypeError, "fields has the dtype float64", lambda: lk.solve(A, B, fields=B)),
        (TypeError, "entries are needed", lambda: lk.amg(sla.aslinearoperator(A))),
        (TypeError, "cannot be pickled", lambda: pickle.dumps(lk.amg(A))),
        (ValueError, "column", lambda: lk.solve(sp.csr_array(([1.0], [9], [0, 1]), (1, 1)), [1.0])),
    ],
)
def test_bad_input_is_refused_by_name(error, cause, call):
    with pytest.raises(error, match=cause):
        call()


@pytest.mark.skipif(lk.has_gpu(), reason="there is a GPU")
def test_a_missing_gpu_is_an_error():
    with pytest.raises(lk.DeviceError, match="CUDA|GPU"):
        lk.solve(A, B, device="cuda")
