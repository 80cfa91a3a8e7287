"""Hermitian eigenproblems."""

import operator
from typing import Any, Literal

import numpy as np

from . import _core
from ._errors import ConvergenceError
from ._homes import Home, home_of
from ._operands import Place, common_scalar, hints_at, is_operator, split_hints, together
from ._operators import as_own, in_turn
from ._options import settings
from ._progress import ProgressOption, Reporter


def _wanted(k: int, sigma: float | None, which: str | None) -> _core.Wanted:
    if sigma is not None and which not in (None, "LM"):
        raise ValueError(f'which is {which!r}, but with sigma it may only be "LM": the pairs nearest to sigma')
    if sigma is not None or which == "SM":
        return _core.Wanted(_core.Part.near, operator.index(k), float(sigma or 0))
    if which not in (None, "SA", "LA"):
        raise ValueError(f'which is {which!r}; it may be "SA" (the lowest), "LA" (the highest) or "SM" (nearest to 0)')
    return _core.Wanted(_core.Part.highest if which == "LA" else _core.Part.lowest, operator.index(k), 0)


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: float | None = None,
    which: Literal["SA", "LA", "SM", "LM"] | None = None,
    v0: Any = None,
    *,
    constraints: Any = None,
    preconditioner: Any = None,
    device: Any = None,
    progress: ProgressOption = False,
    **options: Any,
) -> tuple[Any, Any]:
    """k eigenvalues of A·v = w·M·v in rising order, and their vectors as columns, in A's kind of array.

    Unlike SciPy's, it finds the lowest by default.

    Args:
        A: a Hermitian matrix or operator.
        M: a positive semidefinite one; by default the identity.
        sigma: asks for the pairs nearest to it, from factors of A - sigma·M.
        which: "SA" for the lowest, "LA" for the highest, and "SM" for those nearest to 0.
        v0: a first guess, of any number of columns.
        constraints: columns to which the vectors must be orthogonal in M.
        preconditioner: a name, or a definite operator near A's inverse.
        device, progress, **options: as for `solve`. With `solver="direct"`, it proves that no pair was missed.

    Raises:
        ConvergenceError: with a hint and the best pairs.
    """
    wanted = _wanted(k, sigma, which)
    hints, rest = split_hints(options)
    hints |= {name: x for name, x in (("v0", v0), ("constraints", constraints)) if x is not None}
    if preconditioner is None or isinstance(preconditioner, str):
        rest["preconditioner"], preconditioner = preconditioner, None
    place = Place(device, A=A, M=M, preconditioner=preconditioner, **hints)
    dtype = common_scalar(A=A, M=M)
    reporter = Reporter(progress)
    callbacks: list[Any] = []
    pencil = {"A": A} if M is None else {"A": A, "M": M}

    def search(index: np.dtype[Any]) -> _core.Search:
        own = None if preconditioner is None else as_own(preconditioner, "preconditioner", place, dtype, callbacks)
        return _core.Search(wanted, hints_at(place, hints, dtype, index), own, settings(rest), reporter.report)

    with reporter, in_turn(A, M, preconditioner):
        if any(map(is_operator, pencil.values())):
            operators = [as_own(a, name, place, dtype, callbacks) for name, a in pencil.items()]
            found = search(np.dtype(np.int32)).of_operators(
                place.instance, operators[0], None if M is None else operators[1]
            )
        else:
            matrices = together(dtype, **pencil)
            arrays = [a.at(place) for a in matrices]
            found = search(matrices[0].index).of_matrices(place.instance, arrays[0], None if M is None else arrays[1])
    home, real = home_of(A, "A"), np.finfo(dtype).dtype
    values = place.give(Home().share(np.array(found.values, real)), home, real, is_vector=True)
    vectors = place.give(found.vectors, home, dtype)
    if found.status != "converged":
        raise ConvergenceError(
            f"the search ended as {found.status}: {found.hint}", found.status, found.hint, vectors, values
        )
    return values, vectors
