"""All that differs among NumPy with SciPy, CuPy and PyTorch. The last two are imported by the user alone."""

import functools
import importlib
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core

Dtype = np.dtype[Any]


@dataclass(frozen=True)
class Home:
    """A library and a device, where arrays lie. This one is NumPy's."""

    gpu: int | None = None
    library = "numpy"
    sparse_library = "scipy.sparse"
    # SciPy sorts and prunes a matrix in place, also in calls that only seem to read it.
    rewrites_indices = True

    def __str__(self) -> str:
        return f"{self.library} on {'the CPU' if self.gpu is None else f'cuda:{self.gpu}'}"

    @property
    def xp(self) -> Any:
        return sys.modules[self.library]

    @property
    def sparse(self) -> Any:
        return importlib.import_module(self.sparse_library)

    def operator_class(self) -> type:
        found: type = importlib.import_module(f"{self.sparse_library}.linalg").LinearOperator
        return found

    def current(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def stream(self) -> tuple[int, Any]:
        """The current stream's address, and what keeps it alive."""
        return 0, None

    def dense(self, x: Any, name: str) -> Any:
        with self.current():
            return x.toarray() if self.sparse.issparse(x) else self.xp.asarray(x)

    def dtype(self, x: Any) -> Dtype:
        found: Dtype = np.dtype(x.dtype)
        return found

    def packed(self, x: Any, dtype: Dtype) -> Any:
        """x itself if it has that type, and is stored by rows or by columns without gaps."""
        return np.require(x, dtype, ["A", "F" if x.flags.f_contiguous else "C"])

    def copy(self, x: Any) -> Any:
        return x.copy()

    def zeros(self, shape: tuple[int, ...], dtype: Dtype) -> Any:
        with self.current():
            return self.xp.zeros(shape, dtype)

    def share(self, x: Any) -> _core.Array:
        return _core.Array(x)

    def csr(self, a: Any, name: str, is_canonical: bool) -> tuple[Any, Any, Any]:
        """The row offsets, the columns and the values. If `is_canonical`, rows are sorted and merged."""
        if not self.sparse.issparse(a):
            a = self.sparse.csr_matrix(self.packed(a, scalar_for(self.dtype(a), name)))
        a = a.tocsr()
        if (is_canonical or a.dtype.kind in "biu") and not a.has_canonical_format:
            a = a.copy()
            a.sum_duplicates()
        return a.indptr, a.indices[: a.nnz], a.data[: a.nnz]

    def sparse_like(self, like: Any, arrays: tuple[Any, Any, Any], shape: tuple[int, int]) -> Any:
        is_matrix = self.gpu is not None or type(like).__name__.endswith("_matrix")
        return (self.sparse.csr_matrix if is_matrix else self.sparse.csr_array)(arrays[::-1], shape)


class CupyHome(Home):
    library = "cupy"
    sparse_library = "cupyx.scipy.sparse"
    rewrites_indices = False

    def current(self) -> Any:
        return self.xp.cuda.Device(self.gpu)

    def stream(self) -> tuple[int, Any]:
        with self.current():
            stream = self.xp.cuda.get_current_stream()
        # An instance cannot be on the per-thread stream, but CUDA orders the null stream with it.
        return 0 if stream.ptr == self.xp.cuda.Stream.ptds.ptr else stream.ptr, stream

    def packed(self, x: Any, dtype: Dtype) -> Any:
        with self.current():
            return x.astype(dtype, order="F" if x.flags.f_contiguous else "C", copy=False)

    def share(self, x: Any) -> _core.Array:
        return _core.Array(x.__dlpack__(stream=-1))  # it is used on the same stream


class Applicable:
    """Stands for the `LinearOperator` that PyTorch does not have."""

    def __init__(self, dtype: Dtype, shape: tuple[int, int]) -> None:
        self.dtype, self.shape = dtype, shape

    def matvec(self: Any, x: Any) -> Any:
        return self.apply(x)

    def rmatvec(self: Any, x: Any) -> Any:
        return self.apply(x, "H")

    def __matmul__(self, other: Any) -> Any:
        return NotImplemented


class TorchHome(Home):
    library = "torch"
    rewrites_indices = False

    def operator_class(self) -> type:
        return Applicable

    def stream(self) -> tuple[int, Any]:
        return self.xp.cuda.current_stream(self.gpu).cuda_stream, None

    def _constant(self, x: Any, name: str) -> Any:
        if x.requires_grad and self.xp.is_grad_enabled():
            raise ValueError(f"{name} requires a gradient: use libkernels.torch.solve, or pass {name}.detach()")
        return x.detach()

    def dense(self, x: Any, name: str) -> Any:
        return self._constant(x, name).to_dense()

    def dtype(self, x: Any) -> Dtype:
        name = str(x.dtype).removeprefix("torch.")
        return np.dtype({"bfloat16": "float16", "complex32": "complex64"}.get(name, name))

    def packed(self, x: Any, dtype: Dtype) -> Any:
        x = x.resolve_conj().resolve_neg().to(getattr(self.xp, dtype.name))
        return x if x.t().is_contiguous() else x.contiguous()

    def copy(self, x: Any) -> Any:
        return x.clone()

    def zeros(self, shape: tuple[int, ...], dtype: Dtype) -> Any:
        return self.xp.zeros(shape, dtype=getattr(self.xp, dtype.name), device="cpu" if self.gpu is None else self.gpu)

    def share(self, x: Any) -> _core.Array:
        return _core.Array(self.xp.to_dlpack(x))

    def csr(self, a: Any, name: str, is_canonical: bool) -> tuple[Any, Any, Any]:
        a = self._constant(a, name)
        if a.layout != self.xp.sparse_csr:
            a = a.to_sparse_coo().coalesce().to_sparse_csr()
        if a.dense_dim() > 0:
            raise ValueError(f"{name} is a sparse tensor with a dense dimension")
        return a.crow_indices(), a.col_indices(), a.values()

    def sparse_like(self, like: Any, arrays: tuple[Any, Any, Any], shape: tuple[int, int]) -> Any:
        return self.xp.sparse_csr_tensor(*arrays, shape, check_invariants=False)


def home_of(x: Any, name: str) -> Home:
    """Of an array, a matrix or an operator. What is not recognised is left to NumPy."""
    libraries = {base.__module__.partition(".")[0] for base in type(x).__mro__}
    if isinstance(own := getattr(x, "_home", None), Home):
        return own
    if "torch" in libraries and hasattr(x, "device"):
        if x.device.type not in ("cpu", "cuda"):
            raise ValueError(f"{name} is on the device {x.device}, which is neither the CPU nor a CUDA GPU")
        return TorchHome(x.device.index if x.device.type == "cuda" else None)
    if "cupy" in libraries:
        return CupyHome(x.device.id)
    if "cupyx" in libraries:
        return CupyHome(x.data.device.id if hasattr(x, "data") else sys.modules["cupy"].cuda.Device().id)
    return Home()


def scalar_for(dtype: Dtype, name: str) -> Dtype:
    """The least of the four scalars that holds that type. Integers become float64."""
    if dtype.kind not in "biufc" or dtype.itemsize > (16 if dtype.kind == "c" else 8):
        raise TypeError(f"{name} has the dtype {dtype}; convert it to float32, float64, complex64 or complex128")
    return np.dtype(np.float64) if dtype.kind in "biu" else np.result_type(dtype, np.float32)


@functools.lru_cache(maxsize=16)
def gpu_instance(gpu: int, stream: int | None, owner: Any) -> _core.Instance:
    """It is kept for its scratch space."""
    return _core.Instance.on_gpu(gpu, stream, lambda: owner)
