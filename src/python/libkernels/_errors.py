"""The exceptions that Python has no name for. Each survives pickling, as from a worker process."""

from typing import Any

from numpy.linalg import LinAlgError


class DeviceError(RuntimeError):
    """There is no usable GPU, or CUDA reported a fault."""


class SingularError(LinAlgError):
    """A diagonal entry or a pivot cannot be inverted. `row` counts from 0."""

    def __init__(self, message: str, row: int = -1) -> None:
        super().__init__(message)
        self.row = row


class ConvergenceError(LinAlgError):
    """A solve or a search for eigenpairs has failed.

    `status` is a word such as "iteration_limit", and `hint` says what to try. `x` is the best solution that was
    found; from `eigsh` it holds the best vectors, and `eigenvalues` their values.
    """

    def __init__(self, message: str, status: str = "", hint: str = "", x: Any = None, eigenvalues: Any = None) -> None:
        super().__init__(message)
        self.status, self.hint, self.x, self.eigenvalues = status, hint, x, eigenvalues
