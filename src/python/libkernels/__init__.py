"""Sparse solvers, multigrid and eigensolvers for SciPy, CuPy and PyTorch, on NVIDIA GPUs and CPUs.

    x = libkernels.solve(A, b)                 # chooses a method, and returns b's kind of array
    x = libkernels.solve(A, b, device="cuda")  # a SciPy system, on the GPU

`libkernels.torch.solve` is differentiable, and `print(libkernels.options())` lists every option.
"""

from . import _core
from ._core import FactorInfo, SolveResult
from ._eigen import eigsh
from ._errors import ConvergenceError, DeviceError, SingularError
from ._operators import Operator, Plan
from ._options import options
from ._preconditioners import (
    Preconditioner,
    amg,
    ams,
    block_jacobi,
    chebyshev_polynomial,
    fields,
    forward_gauss_seidel,
    gauss_seidel,
    ic,
    ilu,
    ilut,
    jacobi,
    l1_jacobi,
    schur,
    sor,
    ssor,
    two_stage_gauss_seidel,
)
from ._progress import Progress
from ._solvers import Solver, factorize, lsmr, solve
from ._sparse import color_graph, minimum_degree, nested_dissection, reverse_cuthill_mckee, spgemm, triple_product

__version__ = _core.version()
# fmt: off
__all__ = [
    "ConvergenceError", "DeviceError", "FactorInfo", "Operator", "Plan", "Preconditioner", "Progress", "SingularError",
    "SolveResult", "Solver", "amg", "ams", "block_jacobi", "chebyshev_polynomial", "color_graph", "eigsh", "factorize",
    "fields", "forward_gauss_seidel", "gauss_seidel", "has_gpu", "ic", "ilu", "ilut", "jacobi", "l1_jacobi", "lsmr",
    "minimum_degree", "nested_dissection", "options", "reverse_cuthill_mckee", "schur", "solve", "sor", "spgemm",
    "ssor", "triple_product", "two_stage_gauss_seidel",
]
# fmt: on


def has_gpu() -> bool:
    """Whether `device="cuda"` works here. If not, using it raises a `DeviceError` with the reason."""
    return not _core.no_gpu_reason()
