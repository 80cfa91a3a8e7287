"""The preconditioners that need to know more than the matrix."""

import libkernels as lk
import numpy as np
import pytest
import scipy.sparse as sp
from problems import assert_solves, poisson, random


def iterations(kind, a, **options):
    solver, b = lk.Solver(kind.matrix(a), device=kind.device, **options), random(a.shape[0])
    assert_solves(a, kind.back(solver.solve(kind.array(b))), b)
    return solver.result.iterations


def grid(side):
    """The nodes' coordinates, and the differences along a line of them."""
    return np.indices((side, side)).reshape(2, -1).T, sp.eye(side - 1, side, k=1) - sp.eye(side - 1, side)


def test_ams_takes_a_gradient_and_coordinates(kind):
    (nodes, step), line, cells = grid(40), sp.identity(40), sp.identity(39)
    gradient = sp.vstack([sp.kron(step, line), sp.kron(line, step)])
    curl = sp.hstack([-sp.kron(cells, step), sp.kron(step, cells)])
    a = (curl.T @ curl + sp.identity(curl.shape[1]) / 100).sorted_indices()
    m = lk.ams(kind.matrix(a), gradient=kind.matrix(gradient), coordinates=kind.array(nodes), device=kind.device)
    assert iterations(kind, a, M=m, solver="cg") < 30
    with pytest.raises(ValueError, match="needs the discrete gradient"):
        lk.ams(kind.matrix(a), device=kind.device)


def test_coordinates_give_multigrid_the_rigid_body_modes(kind):
    nodes, step = grid(40)
    line, first, second = sp.identity(40), sp.eye(39, 40), sp.eye(39, 40, k=1)
    diagonal = sp.kron(second, second) - sp.kron(first, first)
    bars = ((1, 0), sp.kron(step, line)), ((0, 1), sp.kron(line, step)), ((1, 1), diagonal)
    stretch = sp.vstack([sp.kron(difference, np.array([along])) for along, difference in bars])
    truss = (stretch.T @ stretch + sp.diags(np.repeat(nodes[:, 0] == 0, 2).astype(float))).sorted_indices()
    with_modes = iterations(kind, truss, preconditioner="amg", coordinates=kind.array(nodes))
    assert with_modes < 0.8 * iterations(kind, truss, preconditioner="amg", block_size=2)
    with pytest.raises(ValueError, match="the coordinates are 1599 x 2"):
        lk.amg(kind.matrix(truss), coordinates=kind.array(nodes[1:]), device=kind.device)


def test_schur_finds_the_blocks_of_a_saddle_point(kind):
    coupling = sp.eye(100, 1600)
    saddle = sp.bmat([[poisson(40), coupling.T], [coupling, None]])
    assert iterations(kind, saddle, M=lk.schur(kind.matrix(saddle), device=kind.device), restart=100) < 60


def test_fields_inverts_a_triangle_of_blocks(kind):
    a, exact = sp.kron(poisson(10), np.array([[1, 0], [3, 2]])), {"preconditioner": "direct"}
    fields = kind.array(np.arange(200) % 2)
    m = lk.fields(kind.matrix(a), fields=fields, form="lower", field0=exact, field1=exact, device=kind.device)
    assert iterations(kind, a, M=m) == 1


def test_the_form_of_blocks_is_spelled_as_any_option():
    saddle, x = sp.bmat([[poisson(4), sp.eye(16, 3)], [sp.eye(3, 16), None]]), random(19)
    wanted = lk.schur(saddle, fields_form="lower") @ x
    assert not np.allclose(lk.schur(saddle) @ x, wanted)
    for spelling in ({"form": "lower"}, {"fields": {"form": "lower"}}):
        np.testing.assert_array_equal(lk.schur(saddle, **spelling) @ x, wanted)
