"""Checks users' arrays and matrices, and brings them to the type and the device of a call."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._homes import Dtype, Home, gpu_instance, home_of, scalar_for


def is_operator(a: Any) -> bool:
    return hasattr(a, "matvec")


def entries_of(a: Any, name: str = "A") -> Any:
    if is_operator(a):
        raise TypeError(f"{name} is an operator, but its entries are needed")
    return a


def as_array(x: Any, name: str) -> Any:
    """Anything with a shape stays as it is."""
    if not hasattr(x, "dtype") and (callable(x) or hasattr(x, "shape")):
        raise TypeError(f"{name} is a {type(x).__name__}; wrap it in a LinearOperator")
    if isinstance(x, str):
        raise TypeError(f"{name} is the text {x!r}; a method is named as in preconditioner='amg'")
    return x if hasattr(x, "shape") else np.asarray(x)


def common_scalar(**operands: Any) -> Dtype:
    """Integers give way to the others, and None is left out."""
    found = {name: home_of(x, name).dtype(as_array(x, name)) for name, x in operands.items() if x is not None}
    scalars = [scalar_for(dtype, name) for name, dtype in found.items() if dtype.kind not in "biu"]
    return np.result_type(*scalars or [np.dtype(np.float64)])


def shape_of(a: Any, name: str) -> tuple[int, int]:
    shape = as_array(a, name).shape
    if len(shape) != 2:
        raise ValueError(f"{name} has the shape {tuple(shape)}, but a matrix has two dimensions")
    return int(shape[0]), int(shape[1])


def converted(x: Any, name: str, dtype: Dtype) -> Any:
    home = home_of(x, name)
    given = home.dtype(x)
    if dtype.kind == "i" and given.kind not in "iu":
        raise TypeError(f"{name} has the dtype {given}, but must hold integers")
    if scalar_for(given, name).kind == "c" and dtype.kind != "c":
        raise TypeError(f"{name} has the dtype {given}, but the matrix is real")
    return home.packed(x, dtype)


class Place:
    """Where one call runs. Data on the CPU is copied there, and data on a GPU must be there."""

    def __init__(self, device: Any, **operands: Any) -> None:
        homes = {name: home_of(x, name) for name, x in operands.items() if x is not None}
        on_gpu = [(name, home) for name, home in homes.items() if home.gpu is not None]
        named = re.fullmatch(r"cpu|cuda(?::(\d{1,4}))?", str(device))
        if device is not None and not named:
            raise ValueError(f'device is {device!r}; it may be "cpu", "cuda", or with a number "cuda:0"')
        for name, home in on_gpu:
            if home != on_gpu[0][1]:
                raise ValueError(f"{on_gpu[0][0]} is from {on_gpu[0][1]}, but {name} is from {home}")
            if named and named[0] not in ("cuda", f"cuda:{home.gpu}"):
                raise ValueError(f"{name} is from {home}, but the matrix is to be used on {named[0]}")
        if on_gpu:
            self.gpu = on_gpu[0][1].gpu
        else:
            self.gpu = int(named[1] or 0) if named and named[0] != "cpu" else None
        self.device = "cpu" if self.gpu is None else f"cuda:{self.gpu}"
        stream, owner = on_gpu[0][1].stream() if on_gpu else (None, None)
        self.instance = _core.Instance() if self.gpu is None else gpu_instance(self.gpu, stream, owner)

    def take(self, x: Any) -> _core.Array:
        return self.instance.staged(home_of(x, "x").share(x))

    def give(self, x: _core.Array, home: Home, dtype: Dtype, is_vector: bool = False) -> Any:
        """A copy of x."""
        made = home.zeros(tuple(x.shape[: 1 if is_vector else 2]), dtype)
        self.instance.copy(x, home.share(made))
        return made


def columns(x: Any, name: str, rows: int | None = None) -> Any:
    """A dense vector or matrix, of x's own kind."""
    x = home_of(x, name).dense(as_array(x, name), name)
    if x.ndim not in (1, 2) or rows not in (None, x.shape[0]):
        wanted = "a vector or a matrix" if rows is None else f"({rows},) or ({rows}, k)"
        raise ValueError(f"{name} has the shape {tuple(x.shape)}, but must be {wanted}")
    return x


@dataclass
class Matrix:
    """The CSR arrays of a matrix, in its own library."""

    home: Home
    shape: tuple[int, int]
    offsets: Any
    columns: Any
    values: Any

    @classmethod
    def of(cls, a: Any, name: str, dtype: Dtype, index: Dtype | None = None, is_kept: bool = False) -> "Matrix":
        """One that `is_kept` has values of its own, so that neither side's changes reach the other."""
        a, home, shape = as_array(entries_of(a, name), name), home_of(a, name), shape_of(a, name)
        with home.current():
            offsets, indices, values = home.csr(a, name, is_canonical=is_kept)
            index = index or np.result_type(home.dtype(offsets), home.dtype(indices), np.int32)
            if max(*shape, len(values)) > np.iinfo(index).max:
                raise OverflowError(f"{name} is too large for indices of {index}")
            pattern = [converted(part, name, index) for part in (offsets, indices)]
            own = converted(values, name, dtype)
            if is_kept:
                pattern = [home.copy(part) if home.rewrites_indices else part for part in pattern]
                own = home.copy(own)
        return cls(home, shape, pattern[0], pattern[1], own)

    @property
    def index(self) -> Dtype:
        return self.home.dtype(self.offsets)

    def has_pattern_of(self, other: "Matrix") -> bool:
        pairs = (self.offsets, other.offsets), (self.columns, other.columns)
        with self.home.current():
            return self.home == other.home and all(len(a) == len(b) and bool((a == b).all()) for a, b in pairs)

    def at(self, place: Place) -> _core.Matrix:
        return _core.Matrix(*self.shape, *map(place.take, (self.offsets, self.columns, self.values)))


def together(dtype: Dtype, **given: Any) -> list[Matrix]:
    """Matrices with one scalar, and the widest of their index types."""
    matrices = {name: Matrix.of(a, name, dtype) for name, a in given.items()}
    index = np.result_type(*(a.index for a in matrices.values()))
    for name, a in matrices.items():
        a.offsets, a.columns = converted(a.offsets, name, index), converted(a.columns, name, index)
    return list(matrices.values())


HINTS = ("coordinates", "near_null_space", "null_space", "fields", "gradient", "schur_matrix")


def split_hints(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords that are arrays, and the rest. `fields` also names a group of options."""
    rest = {
        name: x for name, x in options.items() if name not in HINTS or (name == "fields" and isinstance(x, Mapping))
    }
    return {name: x for name, x in options.items() if name not in rest and x is not None}, rest


def hints_at(place: Place, hints: Mapping[str, Any], dtype: Dtype, index: Dtype) -> _core.Hints:
    arrays, matrices = {}, {}
    for name, x in hints.items():
        if name in ("gradient", "schur_matrix"):
            matrices[name] = Matrix.of(x, name, dtype, index, is_kept=True).at(place)
        else:
            x = columns(x, name)
            if name == "fields" and x.ndim != 1:
                raise ValueError(f"fields has the shape {tuple(x.shape)}, but must be a vector")
            wanted = {"fields": index, "coordinates": np.finfo(dtype).dtype}.get(name, dtype)
            arrays[name] = place.take(converted(x, name, wanted))
    return _core.Hints(arrays, matrices)
