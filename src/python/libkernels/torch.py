"""A sparse solve that PyTorch can differentiate."""

from dataclasses import dataclass
from typing import Any

import torch

from ._operands import common_scalar
from ._solvers import Solver

__all__ = ["solve"]


@dataclass
class _System:
    solver: Solver
    version: int
    #: The row and the column of each value that needs a gradient.
    rows: torch.Tensor | None = None
    cols: torch.Tensor | None = None


class _Solve(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, values: torch.Tensor | None, b: torch.Tensor, system: _System, is_adjoint: bool
    ) -> torch.Tensor:
        if system.solver._version() != system.version:
            raise RuntimeError("the solver has had update_values since the forward pass, so its matrix is gone")
        x: torch.Tensor = system.solver.solve(b, trans="H" if is_adjoint else "N")
        ctx.system, ctx.is_adjoint, ctx.is_b_complex = system, is_adjoint, b.is_complex()
        ctx.save_for_backward(values, x)
        return x

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        values, x = ctx.saved_tensors
        adjoint = _apply(values, gradient, ctx.system, not ctx.is_adjoint)
        of_values = None
        if ctx.needs_input_grad[0]:
            left, right = (x, adjoint) if ctx.is_adjoint else (adjoint, x)
            terms = -left[ctx.system.rows] * right[ctx.system.cols].conj()
            of_values = terms.sum(1) if terms.ndim == 2 else terms
            of_values = of_values if values.is_complex() else of_values.real
        if not torch._C._autograd._get_current_graph_task_keep_graph():
            ctx.system = None  # as PyTorch frees the saved tensors, or a loss that is kept would keep the set-up
        return of_values, adjoint if ctx.is_b_complex else adjoint.real, None, None


def _apply(values: torch.Tensor | None, b: torch.Tensor, system: _System, is_adjoint: bool) -> torch.Tensor:
    x: torch.Tensor = _Solve.apply(values, b, system, is_adjoint)  # type: ignore[no-untyped-call]
    return x


def _entries(a: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The rows, the columns, and the values through which a gradient reaches A."""
    places = torch.arange(a.shape[0], device=a.device)
    if a.layout == torch.strided:
        return places.repeat_interleave(len(places)), places.repeat(len(places)), a.reshape(-1)
    if a.layout == torch.sparse_csr:
        return places.repeat_interleave(a.crow_indices().diff()), a.col_indices(), a.values()
    if a.layout != torch.sparse_coo:
        raise TypeError(f"A has the layout {a.layout}, but its gradient needs COO, CSR or a dense tensor")
    a = a.coalesce()
    return a.indices()[0], a.indices()[1], a.values()


def solve(A: Any, b: torch.Tensor, **options: Any) -> torch.Tensor:
    """x with A·x = b, differentiable in b and in A's stored entries, to any order.

    The backward pass solves with A's adjoint, and shares the preconditioner or the factors of the forward pass.

    Args:
        A: a square COO, CSR or dense tensor. One that needs no gradient may also be any matrix that `libkernels.solve`
            takes, or a `Solver`, whose set-up then serves many calls.
        b: a vector, or a matrix of right-hand sides.
        **options: those of `libkernels.Solver`. The gradient is as accurate as the tolerance.
    """
    if not isinstance(b, torch.Tensor):
        raise TypeError(f"b is a {type(b).__name__}, not a tensor")
    if isinstance(A, Solver):
        if options:
            raise TypeError(f"{next(iter(options))} must be given when the Solver is made")
        solver = A
    else:
        precision = common_scalar(A=A, b=b.real if b.is_complex() else b)
        constant = A.astype(precision) if hasattr(A, "astype") and A.dtype != precision else A
        if isinstance(A, torch.Tensor):
            constant = A.detach().to(getattr(torch, precision.name))
        solver = Solver(constant, **{"device": b.device if b.is_cuda else None, **options})
    if solver.shape[0] != solver.shape[1]:
        raise ValueError(f"A has the shape {solver.shape[::-1]}, but must be square")
    system, values = _System(solver, solver._version()), None
    if isinstance(A, torch.Tensor) and A.requires_grad:
        if A.device != b.device:
            raise ValueError(f"A is on {A.device}, but b is on {b.device}")
        system.rows, system.cols, values = _entries(A)
    return _apply(values, b, system, False)
