"""Linear systems and least squares."""

from typing import Any

import numpy as np

from . import _core
from ._errors import ConvergenceError
from ._operands import Place, common_scalar, hints_at, is_operator, shape_of, split_hints
from ._operators import Operator, Trans, as_own, in_turn, parts_of
from ._options import settings
from ._progress import ProgressOption, Reporter


class Solver(Operator):
    """Sets up once for many solves with A. It takes the arguments of `solve`, and as an operator it is A's inverse.

    `result` tells how the last solve ended; of several right-hand sides, that with the greatest residual.
    """

    result: _core.SolveResult

    def __init__(
        self, A: Any, *, M: Any = None, device: Any = None, progress: ProgressOption = False, **options: Any
    ) -> None:
        self._start(A, None, M, device, progress, options)

    def _start(self, A: Any, b: Any, M: Any, device: Any, progress: ProgressOption, options: dict[str, Any]) -> None:
        """With b, it is for one solve: it borrows A, and b has a say in the precision and the device."""
        self._hints, rest = split_hints(options)
        chosen = settings(rest, "direct") if rest.get("solver") == "direct" else settings(rest)
        needs_entries = list(self._hints)
        if chosen.get("preconditioner", "auto") not in ("auto", "none") or chosen.get("solver") == "direct":
            needs_entries.append("a named preconditioner, or the direct solver,")
        if needs_entries and (is_operator(A) or M is not None):
            raise TypeError(f"{needs_entries[0]} goes only with a matrix as A, and without M")
        self._parts = tuple(parts_of(A, M))
        if device is None:
            device = next((part.device for part in self._parts if part.device != "cpu"), None)
        place = Place(device, A=A, b=b, M=M, **self._hints)
        dtype = common_scalar(A=A, M=M, b=b)
        if common_scalar(A=A, M=M).kind != "c":
            dtype = np.finfo(dtype).dtype
        self._a, self._m = A if is_operator(A) else None, M
        self._reporter = Reporter(progress)
        self._settings = self._reporter.settings(place.gpu is not None) | chosen
        super().__init__(A, place, dtype, shape_of(A, "A")[::-1], is_kept=b is None)

    def _kept_operands(self) -> dict[str, Any]:
        return {**self._hints, "M": self._m}

    def _make(self, place: Place, a: _core.Matrix | None) -> _core.Operator:
        if a and self._matrix and self._m is None:
            hints = hints_at(place, self._hints, self.dtype, self._matrix.index)
            with self._reporter:
                return _core.matrix_solver(place.instance, a, hints, self._settings, self._reporter.report)
        self._callbacks: list[Any] = []
        own = _core.plan(place.instance, a, False) if a else as_own(self._a, "A", place, self.dtype, self._callbacks)
        m = None if self._m is None else as_own(self._m, "M", place, self.dtype, self._callbacks)
        return _core.operator_solver(place.instance, own, m, self._settings)

    def solve(self, b: Any, x0: Any = None, *, trans: Trans = "N") -> Any:
        """x with A·x = b, or with A's transpose ("T") or adjoint ("H"), which share the set-up.

        b is a vector, or a matrix of right-hand sides. A failure raises `ConvergenceError`.
        """
        results: list[_core.SolveResult] = []

        def work(solver: _core.Operator, where: _core.Instance, b: _core.Array, x: _core.Array) -> None:
            results.extend(solver.solve(where, b, x, self._reporter.report))

        with in_turn(self), self._reporter:
            x = self._run(b, "b", trans, work, x0)
            if not results:
                return x
            worst = self.result = max(results, key=lambda own: (not own.converged, min(np.inf, own.relative_residual)))
        if not worst.converged:
            raise ConvergenceError(f"the solve ended as {str(worst)[1:-1]}: {worst.hint}", worst.status, worst.hint, x)
        return x

    def apply(self, x: Any, trans: Trans = "N") -> Any:
        """The same as `solve`."""
        return self.solve(x, trans=trans)

    def update_values(self, A: Any) -> None:
        """Takes a new matrix of the same shape. If the pattern is the same too, the set-up is reused."""
        with in_turn(self), self._reporter:
            super().update_values(A)

    @property
    def factors(self) -> _core.FactorInfo:
        """The size, the inertia and any singular row of the factors. An iterative solver raises ValueError."""
        with in_turn(self):
            return self._in_mode(Place(self.device), "N").info()


def solve(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    M: Any = None,
    device: Any = None,
    progress: ProgressOption = False,
    **options: Any,
) -> Any:
    """Solves A·x = b to a relative residual of 1e-8 (1e-4 in single precision), and returns b's kind of array.

    With no options, it chooses a method from the matrix, and tries another if that does not pay. If A is not square,
    x is a least-squares solution.

    Args:
        A: a sparse or dense matrix of SciPy, NumPy, CuPy or PyTorch, or a `LinearOperator`.
        b: a vector, or a matrix of right-hand sides.
        x0: a first guess.
        M: a preconditioner that you have made: an operator or a matrix near A's inverse.
        device: "cuda" copies data from the CPU to a GPU. By default, the call runs where the data is.
        progress: True prints to stderr, and a function gets each `Progress`.
        **options: such as `tolerance=1e-10`, `solver="direct"` or `preconditioner="amg"`; `options()` lists them.
            Also the arrays `coordinates`, `near_null_space`, `null_space`, `fields`, `gradient` and `schur_matrix`.

    Raises:
        ConvergenceError: with a hint and the best x, if the recomputed residual misses the tolerance.
    """
    if b is None:
        raise TypeError("b is None")
    solver = Solver.__new__(Solver, A)
    solver._start(A, b, M, device, progress, options)
    return solver.solve(b, x0)


def factorize(A: Any, *, device: Any = None, progress: ProgressOption = False, **options: Any) -> Solver:
    """A `Solver` that holds sparse Cholesky, LDLᴴ or LU factors of A, and refines each solution to rounding."""
    return Solver(A, device=device, progress=progress, solver="direct", **options)


def lsmr(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    damping: float = 0,
    device: Any = None,
    progress: ProgressOption = False,
    **options: Any,
) -> Any:
    """x that minimises |b - A·x|² + (damping·|x|)², by LSMR. An operator needs `rmatvec`."""
    return solve(A, b, x0, device=device, progress=progress, solver="lsmr", damping=damping, **options)
