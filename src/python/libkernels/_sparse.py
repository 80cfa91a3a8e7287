"""Products of sparse matrices, and orderings. Each runs where its data is, or on `device`."""

from typing import Any

from . import _core
from ._operands import Place, common_scalar, together


def _product(device: Any, is_triple: bool, **operands: Any) -> Any:
    place, dtype = Place(device, **operands), common_scalar(**operands)
    first, second = together(dtype, **operands)
    made = _core.multiply(place.instance, first.at(place), second.at(place), is_triple)
    offsets, columns = (place.give(x, first.home, first.index, is_vector=True) for x in (made.offsets, made.columns))
    values = place.give(made.values, first.home, dtype, is_vector=True)
    return first.home.sparse_like(next(iter(operands.values())), (offsets, columns, values), (made.rows, made.cols))


def spgemm(A: Any, B: Any, *, device: Any = None) -> Any:
    """A·B, as a CSR matrix of A's library, with sorted rows. Entries that cancel stay, as zeros."""
    return _product(device, False, A=A, B=B)


def triple_product(P: Any, A: Any, *, device: Any = None) -> Any:
    """The Galerkin product Pᴴ·A·P, as a CSR matrix of P's library."""
    return _product(device, True, P=P, A=A)


def _on_graph(A: Any, device: Any, call: str) -> Any:
    place, (a,) = Place(device, A=A), together(common_scalar(A=A), A=A)
    return place.give(_core.run_on_graph(place.instance, a.at(place), call), a.home, a.index, is_vector=True)


def reverse_cuthill_mckee(A: Any, *, device: Any = None) -> Any:
    """An order p in which `A[p][:, p]` has a small bandwidth."""
    return _on_graph(A, device, "reverse_cuthill_mckee")


def nested_dissection(A: Any, *, device: Any = None) -> Any:
    """An order p in which the factors of a mesh's `A[p][:, p]` have little fill."""
    return _on_graph(A, device, "nested_dissection")


def minimum_degree(A: Any, *, device: Any = None) -> Any:
    """An order p with little fill, for small or irregular graphs such as those of circuits."""
    return _on_graph(A, device, "minimum_degree")


def color_graph(A: Any, *, device: Any = None) -> Any:
    """A colour from 0 for each row. Rows i and j get different ones if (i, j) or (j, i) is stored."""
    return _on_graph(A, device, "color_graph")
