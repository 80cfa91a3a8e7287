"""The preconditioners of the library's catalogue."""

from typing import Any, Protocol

from . import _core
from ._operands import Place, common_scalar, entries_of, hints_at, shape_of, split_hints
from ._operators import Operator
from ._options import options, settings

PREFIXES = {"ams": ["amg"], "chebyshev-polynomial": ["polynomial"], "schur": ["schur", "fields"]}


class Preconditioner(Operator):
    """An approximate inverse of A, by its name, such as "amg". It takes options and hints as `solve` does."""

    def __init__(self, A: Any, name: str, *, device: Any = None, **options: Any) -> None:
        self._hints, rest = split_hints(options)
        name = name.replace("_", "-")
        self._settings = settings({**rest, "preconditioner": name}, *PREFIXES.get(name, [name]))
        super().__init__(entries_of(A), Place(device, A=A, **self._hints), common_scalar(A=A), shape_of(A, "A"))

    def _kept_operands(self) -> dict[str, Any]:
        return self._hints

    def _make(self, place: Place, a: _core.Matrix | None) -> _core.Operator:
        assert a and self._matrix
        hints = hints_at(place, self._hints, self.dtype, self._matrix.index)
        return _core.preconditioner(place.instance, a, hints, self._settings)


class Maker(Protocol):
    def __call__(self, A: Any, *, device: Any = None, **options: Any) -> Preconditioner: ...


def _maker(name: str) -> Maker:
    def make(A: Any, *, device: Any = None, **options: Any) -> Preconditioner:
        return Preconditioner(A, name, device=device, **options)

    summary = next(method.help for method in _core.preconditioners() if method.name == name)
    make.__name__ = make.__qualname__ = name.replace("-", "_")
    make.__doc__ = f"{summary}, as a `Preconditioner` for A.\n\n{options(name)}".strip()
    return make


amg = _maker("amg")
ams = _maker("ams")
block_jacobi = _maker("block-jacobi")
chebyshev_polynomial = _maker("chebyshev-polynomial")
fields = _maker("fields")
forward_gauss_seidel = _maker("forward-gauss-seidel")
gauss_seidel = _maker("gauss-seidel")
ic = _maker("ic")
ilu = _maker("ilu")
ilut = _maker("ilut")
jacobi = _maker("jacobi")
l1_jacobi = _maker("l1-jacobi")
schur = _maker("schur")
sor = _maker("sor")
ssor = _maker("ssor")
two_stage_gauss_seidel = _maker("two-stage-gauss-seidel")
