"""The library's operators as `LinearOperator`s, and other libraries' operators as its own."""

import functools
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

import numpy as np

from . import _core
from ._homes import Dtype, Home, home_of, scalar_for
from ._operands import Matrix, Place, as_array, columns, common_scalar, converted, entries_of, is_operator, shape_of

Trans = Literal["N", "T", "H"]
Self = TypeVar("Self", bound="Operator")

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator

    Base = LinearOperator[Any]
else:
    Base = object


@functools.cache
def _with_base(own: type, base: type) -> type:
    return type(own.__name__, (own, base), {"__module__": "libkernels", "__doc__": own.__doc__})


class Operator(Base):
    """A plan, a preconditioner or a solver. It is a `LinearOperator` of SciPy or of CuPy, as its matrix is theirs.

    It holds a snapshot of the matrix's values. Calls from several threads take turns.
    """

    __array_ufunc__ = None
    #: Our own operators that it is made of, and whose updates it follows.
    _parts: "tuple[Operator, ...]" = ()

    def __new__(cls: type[Self], A: Any, *arguments: Any, **options: Any) -> Self:
        base = home_of(A, "A").operator_class()
        made: Self = object.__new__(cls if issubclass(cls, base) else _with_base(cast(type, cls), base))
        return made

    def __init__(self, A: Any, place: Place, dtype: Dtype, shape: tuple[int, int], is_kept: bool = True) -> None:
        cast(Any, super()).__init__(dtype, shape)
        #: Where it runs: "cpu", or "cuda:0" and so on.
        self.device = place.device
        self._home = home_of(A, "A")
        self._lock = threading.RLock()
        self._updates = 0
        self._matrix = None if is_operator(A) else Matrix.of(A, "A", dtype, is_kept=is_kept)
        self._modes: dict[str, _core.Operator] = {}
        self._set_up(place)

    def _make(self, place: Place, a: _core.Matrix | None) -> _core.Operator:
        raise NotImplementedError

    def _set_up(self, place: Place) -> None:
        self._modes.clear()
        self._arrays = self._matrix.at(place) if self._matrix else None
        with in_turn(self):
            self._modes["N"] = self._make(place, self._arrays)
            self._set_up_for = self._version()
        place.instance.fence()  # so that any stream may use it

    def _version(self) -> int:
        return sum(part._updates for part in parts_of(self))

    def _in_mode(self, place: Place, trans: str) -> _core.Operator:
        if trans not in ("N", "T", "H"):
            raise ValueError(f'trans is {trans!r}; it may be "N", "T" or "H"')
        if self._parts and self._set_up_for != self._version():
            self._set_up(place)
        if not self._modes:
            raise ValueError("the last update_values failed, so there is nothing to apply")
        trans = "T" if trans == "H" and self.dtype.kind != "c" else trans
        if trans not in self._modes:
            self._modes[trans] = self._modes["N"].in_mode(place.instance, _core.Mode[trans])
        return self._modes[trans]

    def _run(self, x: Any, name: str, trans: str, work: Callable[..., Any], guess: Any = None) -> Any:
        """Calls work(operator, instance, x, y) and returns y; for the two parts of a complex x, twice."""
        rows, cols = self.shape if trans == "N" else self.shape[::-1]
        x, home = columns(x, name, cols), home_of(x, name)
        shape = (rows, *x.shape[1:])
        if guess is not None:
            guess = columns(guess, "x0", rows)
            if tuple(guess.shape) != shape:
                raise ValueError(f"x0 has the shape {tuple(guess.shape)}, but the solution has {shape}")
        if scalar_for(home.dtype(x), name).kind == "c" and self.dtype.kind != "c":
            with home.current():
                real = self._run(x.real, name, trans, work, None if guess is None else guess.real)
                return real + 1j * self._run(x.imag, name, trans, work, None if guess is None else (guess + 0j).imag)
        place = Place(self.device, **{name: x}, x0=guess)
        y = home.zeros(shape, self.dtype)
        own_y = place.take(y)
        if guess is not None:
            place.instance.copy(place.take(converted(guess, "x0", self.dtype)), own_y)
        work(self._in_mode(place, trans), place.instance, place.take(converted(x, name, self.dtype)), own_y)
        if place.gpu != home.gpu:
            place.instance.copy(own_y, home.share(y))
        return y

    def apply(self, x: Any, trans: Trans = "N") -> Any:
        """The operator, its transpose ("T") or its adjoint ("H") times a vector or a matrix, as x's kind of array."""
        if "sparse" in f"{type(x).__module__} {getattr(x, 'layout', '')}":
            raise TypeError("x is sparse; use spgemm for a sparse product, or make x dense")
        with in_turn(self):
            return self._run(x, "x", trans, _core.Operator.apply)

    def update_values(self, A: Any) -> None:
        """Takes a new matrix of the same shape. If the pattern is the same too, the set-up is reused."""
        with in_turn(self):
            if self._matrix is None:
                raise TypeError("this solver was made from an operator, which has no values")
            if shape_of(A, "A") != self._matrix.shape:
                raise ValueError(f"A has the shape {shape_of(A, 'A')}, but the first matrix had {self._matrix.shape}")
            place = Place(self.device, A=A, **self._kept_operands())
            new = Matrix.of(A, "A", self.dtype, self._matrix.index, is_kept=True)
            self._updates += 1
            plain = self._modes.get("N")
            if plain and self._arrays and not self._parts and new.has_pattern_of(self._matrix):
                self._modes.clear()
                place.instance.copy(new.home.share(new.values), self._arrays.values)
                plain.update_values(place.instance)
                place.instance.fence()
                self._modes["N"] = plain
            else:
                self._matrix = new
                self._set_up(place)

    def _kept_operands(self) -> dict[str, Any]:
        return {}

    def describe(self) -> str:
        """Lines for people, on what the library has chosen."""
        with in_turn(self):
            return self._in_mode(Place(self.device), "N").describe()

    def __matmul__(self, x: Any) -> Any:
        return super().__matmul__(x) if is_operator(x) else self.apply(x)

    def _matmat(self, x: Any) -> Any:
        return self.apply(x)

    def _rmatmat(self, x: Any) -> Any:
        return self.apply(x, "H")

    _matvec, _rmatvec = _matmat, _rmatmat

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} cannot be pickled or copied; make another from the matrix")


class Plan(Operator):
    """A matrix that is inspected and repacked once, for many fast products `plan @ x`.

    With `float_values`, it holds the values in single precision; vectors and sums keep their type.
    """

    def __init__(self, A: Any, *, device: Any = None, float_values: bool = False) -> None:
        self._float_values = float_values
        super().__init__(entries_of(A), Place(device, A=A), common_scalar(A=A), shape_of(A, "A"))

    def _make(self, place: Place, a: _core.Matrix | None) -> _core.Operator:
        assert a
        return _core.plan(place.instance, a, bool(self._float_values))


@contextmanager
def in_turn(*operators: Any) -> Iterator[None]:
    """Keeps other threads from those that are ours, and from their parts. One order of locks rules out a deadlock."""
    with ExitStack() as held:
        for part in sorted(parts_of(*operators), key=id):
            held.enter_context(part._lock)
        yield


def parts_of(*operators: Any) -> list[Operator]:
    return [part for own in operators if isinstance(own, Operator) for part in (own, *own._parts)]


def as_own(a: Any, name: str, place: Place, dtype: Dtype, callbacks: list[Any]) -> _core.Operator:
    """A matrix or anybody's operator, in that place and type.

    The caller keeps `callbacks` alive, since the collector cannot see what C++ holds.
    """
    if not is_operator(a):
        return _core.plan(place.instance, Matrix.of(a, name, dtype, is_kept=True).at(place), False)
    if isinstance(a, Operator) and (a.device, a.dtype) == (place.device, dtype):
        return a._in_mode(place, "N")
    home, device = home_of(a, name), place.device

    def apply(instance: _core.Instance, mode: _core.Mode, x: _core.Array, y: _core.Array) -> None:
        # The operator gets a copy, which it may keep or change. It may run on another stream than the solver.
        instance.fence()
        there = Place(device, **{name: a})
        vector = there.give(x, home, dtype, is_vector=True)
        is_conjugated = dtype.kind == "c" and mode in (_core.Mode.T, _core.Mode.C)
        product = a.matvec if mode in (_core.Mode.N, _core.Mode.C) else a.rmatvec
        with home.current():
            image = product(vector.conj()).conj() if is_conjugated else product(vector)
        image = columns(as_array(image, name).reshape(-1), f"a product with {name}", y.shape[0])
        there.instance.copy(there.take(converted(image, f"a product with {name}", dtype)), y)
        there.instance.fence()

    callbacks.append(apply)
    return _core.callback(place.instance, Home().share(np.zeros(1, dtype)), *shape_of(a, name), weakref.proxy(apply))
