import gc
import importlib
import weakref

import libkernels as lk
import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from problems import assert_solves, convection, poisson, random


@pytest.fixture
def linalg(kind):
    if kind.library == "torch":
        pytest.skip("PyTorch has no LinearOperator")
    return sla if kind.library == "numpy" else importlib.import_module("cupyx.scipy.sparse.linalg")


def test_a_plan_multiplies_in_every_mode(kind, dtype):
    a = convection(6, dtype)[:30]
    plan = lk.Plan(kind.matrix(a), device=kind.device)
    gc.collect()
    for factor in (1, 2):
        for trans, matrix in (("N", a), ("T", a.T), ("H", a.conj().T)):
            x = random((matrix.shape[1], 3), dtype)
            np.testing.assert_allclose(kind.back(plan.apply(kind.array(x), trans)), factor * matrix @ x, atol=1e-5)
        plan.update_values(kind.matrix(2 * a))
    x = random(36, dtype)
    np.testing.assert_allclose(kind.back(plan @ kind.array(x)), 2 * a @ x, atol=1e-5)


def test_ours_serve_their_solvers(kind, linalg):
    a, b = poisson(40), random(1600)
    plan, m = lk.Plan(kind.matrix(a), device=kind.device), lk.amg(kind.matrix(a), device=kind.device)
    assert isinstance(m, linalg.LinearOperator) and isinstance(m, lk.Preconditioner)
    x, failure = linalg.cg(plan, kind.array(b), M=m, maxiter=20)
    assert failure == 0
    assert_solves(a, kind.back(x), b, 1e-5)
    inverse = lk.factorize(kind.matrix(convection(40)), device=kind.device)
    np.testing.assert_allclose(kind.back((plan @ inverse.T) @ kind.array(convection(40).T @ b)), a @ b, atol=1e-10)


@pytest.mark.parametrize("trans", ["N", "T", "H"])
def test_theirs_serve_our_solvers(kind, linalg, dtype, trans):
    a, b = convection(6, dtype), random(36, dtype)
    theirs = [linalg.aslinearoperator(kind.matrix(x)) for x in (a, sp.csr_array(np.linalg.inv(a.toarray())))]
    solver = lk.Solver(theirs[0], M=theirs[1], device=kind.device)
    del theirs
    x = kind.back(solver.solve(kind.array(b), trans=trans))
    assert_solves({"N": a, "T": a.T, "H": a.conj().T}[trans], x, b)
    assert solver.result.iterations <= 2


def test_ours_serve_our_solvers(kind):
    a, b = poisson(40), random(1600)
    own = kind.matrix(a)
    for m in (lk.amg(own, device=kind.device), lk.amg(kind.matrix(a.astype(np.float32)), device=kind.device)):
        solver = lk.Solver(own, M=m, solver="fgmres")
        assert solver.device == m.device
        m.update_values(kind.matrix(a + sp.eye(1600, k=7) / 99))
        del m
        gc.collect()
        assert_solves(a, kind.back(solver.solve(kind.array(b))), b)
        assert solver.result.iterations < 20


def test_an_operator_that_fails_or_keeps_its_input():
    a, b, seen = poisson(6), random(36), []

    def multiply(x):
        seen.append((x, x.copy()))
        if len(seen) == 5:
            raise KeyError("mine")
        return a @ x

    solver = lk.Solver(sla.LinearOperator(a.shape, multiply, dtype=float))
    with pytest.raises(KeyError, match="mine"):
        solver.solve(b)
    assert_solves(a, solver.solve(b), b)
    assert all(np.array_equal(kept, copy) for kept, copy in seen)
    with pytest.raises(TypeError, match="a product with A has the dtype complex128"):
        lk.solve(sla.LinearOperator(a.shape, lambda x: 1j * x, dtype=float), b)


NAMES = [method.name.replace("-", "_") for method in lk._core.preconditioners()]


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"direct", "solver", "ams", "fields", "schur"}))
def test_each_preconditioner_saves_iterations(kind, name):
    weights = sp.diags(np.linspace(1, 8, 400))
    a, b = kind.matrix(sp.csr_array(weights @ poisson(20) @ weights)), kind.array(random(400))
    iterations = []
    for m in (None, getattr(lk, name)(a, device=kind.device)):
        solver = lk.Solver(
            a, M=m, solver="gmres", restart=400, device=kind.device, preconditioner="none" if m is None else None
        )
        solver.solve(b)
        iterations.append(solver.result.iterations)
    assert iterations[1] < 0.8 * iterations[0]


def test_the_catalogue_is_all_there():
    assert set(NAMES) - {"direct", "solver"} <= set(lk.__all__)
    assert "amg_cycle=v" in lk.options() and "fill_level" in lk.ilu.__doc__ and "fill_level" not in lk.amg.__doc__


def test_the_spellings_of_an_option_agree():
    a, b = poisson(40), random(1600)
    spellings = {"cycle": "w"}, {"amg_cycle": "W"}, {"amg": {"cycle": "w"}}, {"amg.cycle": "w"}
    first, *others = (lk.amg(a, **options) @ b for options in spellings)
    assert all(np.array_equal(first, other) for other in others)
    assert not np.allclose(first, lk.amg(a) @ b)


def test_a_singular_diagonal_names_its_row_and_an_update_mends_it(kind):
    good, bad = (sp.csr_array((np.array([1.0, middle, 2.0]), np.arange(3), np.arange(4))) for middle in (4, 0))
    m, ones = lk.jacobi(kind.matrix(good), device=kind.device), kind.array(np.ones(3))
    with pytest.raises(lk.SingularError) as caught:
        m.update_values(kind.matrix(bad))
    assert caught.value.row == 1
    with pytest.raises(ValueError, match="update_values failed"):
        m.apply(ones)
    m.update_values(kind.matrix(good))
    assert kind.back(m @ ones).tolist() == [1, 0.25, 0.5]


def test_sparse_products(kind, dtype):
    a, p = convection(6, dtype), convection(6, dtype)[:, ::3]
    product = lk.spgemm(kind.matrix(a), kind.matrix(p), device=kind.device)
    np.testing.assert_allclose(kind.back(product), (a @ p).toarray(), atol=1e-4)
    product = lk.triple_product(kind.matrix(p), kind.matrix(a), device=kind.device)
    np.testing.assert_allclose(kind.back(product), (p.conj().T @ a @ p).toarray(), atol=1e-4)


def test_a_product_keeps_the_meaning_of_the_star():
    a = poisson(3)
    wide = sp.csr_array((a.data, a.indices.astype(np.int64), a.indptr.astype(np.int64)))
    assert type(lk.spgemm(a, wide)) is sp.csr_array and type(lk.spgemm(sp.csc_matrix(a), a)) is sp.csr_matrix
    assert lk.spgemm(0 * sp.csr_array((9, 9)), a).nnz == 0


def test_orderings(kind):
    shuffle = np.random.default_rng(1).permutation(900)
    a = poisson(30)[shuffle][:, shuffle]
    a.sort_indices()

    def permuted(ordering):
        order = kind.back(ordering(kind.matrix(a), device=kind.device))
        assert sorted(order) == list(range(900))
        return sp.csc_matrix(a[order][:, order])

    def fill(matrix):
        return sla.splu(sp.csc_matrix(matrix), permc_spec="NATURAL").nnz

    assert np.abs(np.subtract(*permuted(lk.reverse_cuthill_mckee).nonzero())).max() <= 31
    assert max(fill(permuted(lk.nested_dissection)), fill(permuted(lk.minimum_degree))) < fill(a) / 3
    colors, (rows, cols) = kind.back(lk.color_graph(kind.matrix(a), device=kind.device)), sp.triu(a, 1).nonzero()
    assert np.all(colors[rows] != colors[cols]) and colors.max() < 6


def test_a_solver_follows_its_operators(kind):
    a, b = convection(6), random(36)
    plan = lk.Plan(kind.matrix(a), device=kind.device)
    solver = lk.Solver(plan, M=lk.Solver(plan, tolerance=0.1))
    for new in (a, 2 * a, a + sp.eye(36, k=7)):
        plan.update_values(kind.matrix(new))
        assert_solves(new, kind.back(solver.solve(kind.array(b))), b)
        assert_solves(new.T, kind.back(solver.solve(kind.array(b), trans="T")), b)


def test_an_owner_whose_methods_are_callbacks_is_collected():
    class Model:
        def __init__(self):
            product = sla.LinearOperator((36, 36), self.multiply, dtype=float)
            self.solvers = lk.Solver(product, M=product), lk.factorize(poisson(6), progress=self.multiply)

        def multiply(self, x):
            return x

    model = Model()
    gc.collect()
    assert_solves(sp.identity(36), model.solvers[0].solve(random(36)), random(36))
    model = weakref.ref(model)
    gc.collect()
    assert model() is None
