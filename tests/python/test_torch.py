import weakref

import libkernels as lk
import numpy as np
import pytest
import scipy.sparse as sp
from problems import assert_solves, convection, poisson, random

torch = pytest.importorskip("torch")
solve = pytest.importorskip("libkernels.torch").solve


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not lk.has_gpu():
        pytest.skip("there is no GPU")
    return request.param


def leaf(x, device):
    return torch.tensor(x, device=device, requires_grad=True)


def builder(a, layout, device):
    """A function from a's values to a tensor."""
    coo = a.tocoo()
    places = torch.tensor(np.array([coo.row, coo.col]), device=device)
    pattern = [torch.tensor(part, device=device) for part in (a.indptr, a.indices)]
    return {
        "coo": lambda values: torch.sparse_coo_tensor(places, values, a.shape, check_invariants=True),
        "csr": lambda values: torch.sparse_csr_tensor(*pattern, values, a.shape, check_invariants=True),
        "dense": lambda values: values.new_zeros(a.shape).index_put(tuple(places.long()), values),
    }[layout]


@pytest.mark.parametrize("layout", ["coo", "csr", "dense"])
@pytest.mark.parametrize("types", [(float, float), (complex, complex), (float, complex), (complex, float)])
@pytest.mark.parametrize("shape", [(4,), (4, 2)])
def test_gradcheck(device, layout, types, shape):
    if layout == "csr" and types[0] is complex:
        pytest.skip("PyTorch cannot differentiate the making of a complex CSR tensor")
    a = convection(2, types[0])
    build, inputs = builder(a, layout, device), (leaf(a.data, device), leaf(random(shape, types[1]), device))
    assert torch.autograd.gradcheck(lambda values, b: solve(build(values), b), inputs)


@pytest.mark.parametrize("scalar", [float, complex])
def test_second_derivatives(device, scalar):
    a = convection(2, scalar)
    inputs = leaf(a.toarray(), device), leaf(random(4, scalar), device)
    assert torch.autograd.gradgradcheck(solve, inputs)


def test_an_iterative_solve_has_the_gradient_of_a_dense_one(device):
    a, weights = convection(36), torch.tensor(random(1296, seed=2), device=device)
    gradients = []
    for layout, method in (("coo", solve), ("dense", torch.linalg.solve)):
        inputs = leaf(a.data, device), leaf(random(1296), device)
        loss = weights @ method(builder(a, layout, device)(inputs[0]), inputs[1])
        gradients.append(torch.autograd.grad(loss, inputs))
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=0)


def test_the_backward_pass_does_not_factor_again(device):
    a, steps = convection(36), []
    matrix = builder(a, "coo", device)(leaf(a.data, device))
    x = solve(matrix, leaf(random(1296), device), solver="direct", progress=lambda now: steps.append(now.step))
    assert "factoring" in steps
    steps.clear()
    x.sum().backward()
    assert set(steps) <= {"solving"}


def test_a_constant_matrix_or_solver(device):
    a = convection(6)
    solver = lk.Solver(a, device=device)
    for constant in (a, solver):
        b = leaf(random(36), device)
        solve(constant, b).sum().backward()
        assert_solves(a.T, b.grad.cpu().numpy(), np.ones(36))
    x = solve(solver, b)
    solver.update_values(2 * a)
    with pytest.raises(RuntimeError, match="update_values since the forward pass"):
        x.sum().backward()


def test_tensors_of_odd_kinds(device):
    a, b = convection(3, complex), random(9, complex)
    matrix = torch.tensor(a.toarray(), device=device)
    for given in (
        matrix.to_sparse_coo(),
        matrix.to_sparse_csc(),
        matrix.to_sparse_bsr((3, 3)),
        matrix.conj().resolve_conj().conj(),
    ):
        x = lk.solve(given, torch.tensor(b.conj(), device=device).conj())
        assert_solves(a, x.cpu().numpy(), b)
    half = torch.ones(2, dtype=torch.bfloat16, device=device)
    assert lk.solve(torch.diag(2 * half), half).tolist() == [0.5, 0.5]
    with pytest.raises(ValueError, match="b requires a gradient: use libkernels.torch.solve"):
        lk.solve(matrix, leaf(b, device))
    with pytest.raises(ValueError, match="device meta"):
        lk.solve(matrix, torch.ones(9, device="meta"))


def test_a_kept_loss_does_not_keep_the_set_up(device):
    def progress(now):
        pass

    loss = solve(convection(6), leaf(random(36), device), progress=progress).sum()
    progress = weakref.ref(progress)
    loss.backward(retain_graph=True)
    assert progress()
    loss.backward()
    assert not progress()


@pytest.mark.parametrize("method", ["auto", "direct"])
def test_a_neumann_problem_has_a_gradient(device, method):
    a = poisson(36) - sp.diags(poisson(36).sum(axis=1))
    b, weights = leaf(random(1296), device), random(1296, seed=2)
    (solve(a, b, null_space=np.ones(1296), solver=method) @ torch.tensor(weights, device=device)).backward()
    assert_solves(a, b.grad.cpu().numpy(), weights - weights.mean())
