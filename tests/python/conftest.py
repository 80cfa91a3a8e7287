"""Each test that takes `kind` runs for SciPy, CuPy and PyTorch, on every device that they have here."""

from dataclasses import dataclass

import libkernels as lk
import numpy as np
import pytest
import scipy.sparse as sp


@dataclass
class Kind:
    """Moves SciPy's and NumPy's data to a library and back. `device` is the keyword for our calls."""

    library: str
    place: str
    device: str | None = None

    def array(self, x):
        x = np.asarray(x)
        if self.library == "torch":
            return self.xp.as_tensor(x.copy(), device=self.place)
        return self.xp.array(x)

    def matrix(self, a):
        if self.library == "numpy":
            return a.copy()
        a = sp.csr_matrix(a)
        if self.library == "cupy":
            return pytest.importorskip("cupyx.scipy.sparse").csr_matrix(a)
        return self.xp.sparse_csr_tensor(
            *map(self.array, (a.indptr, a.indices, a.data)), a.shape, check_invariants=True
        )

    def back(self, x):
        """Also checks that x is of this kind."""
        if self.library == "torch":
            assert x.device.type == self.place
            return x.to_dense().cpu().resolve_conj().numpy()
        assert type(x).__module__.startswith({"numpy": ("numpy", "scipy"), "cupy": ("cupy",)}[self.library])
        x = x.toarray() if hasattr(x, "toarray") else x
        return x.get() if self.library == "cupy" else x

    @property
    def xp(self):
        return pytest.importorskip(self.library)


KINDS = {
    "scipy": Kind("numpy", "cpu"),
    "scipy-cuda": Kind("numpy", "cpu", "cuda"),
    "cupy": Kind("cupy", "cuda"),
    "torch": Kind("torch", "cpu"),
    "torch-cuda": Kind("torch", "cuda"),
}


@pytest.fixture(params=KINDS)
def kind(request):
    chosen = KINDS[request.param]
    if "cuda" in (chosen.place, chosen.device) and not lk.has_gpu():
        pytest.skip("there is no GPU")
    pytest.importorskip(chosen.library)
    return chosen


@pytest.fixture(params=[np.float32, np.float64, np.complex64, np.complex128])
def dtype(request):
    return np.dtype(request.param)
