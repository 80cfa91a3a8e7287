#!/usr/bin/env python3
"""Times libkernels.solve beside SciPy's spsolve and PyAMG, or CuPy's cg, from the matrix to x, and prints JSON."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import libkernels as lk
import numpy as np
import pyamg
import scipy.io
import scipy.sparse.linalg

TOLERANCE = 1e-8
MOST_ITERATIONS = 20_000
Way = tuple[str, int, Callable[[], Any]]


def host_ways(a: Any, b: Any) -> Iterator[Way]:
    """Each with its name and its repeats."""
    yield "libkernels on the CPU", 3, lambda: lk.solve(a, b)
    for name, make in (("aggregation", pyamg.smoothed_aggregation_solver), ("classical", pyamg.ruge_stuben_solver)):

        def by_pyamg(make: Any = make) -> Any:
            m = make(a).aspreconditioner()
            return scipy.sparse.linalg.cg(a, b, rtol=TOLERANCE, maxiter=MOST_ITERATIONS, M=m)[0]

        yield f"PyAMG {name}", 1, by_pyamg
    yield "spsolve", 1, lambda: scipy.sparse.linalg.spsolve(a, b)


def gpu_ways(a: Any, b: Any) -> Iterator[Way]:
    import cupy
    import cupyx.scipy.sparse as sparse
    from cupyx.scipy.sparse.linalg import cg

    own_a, own_b = sparse.csr_matrix(a), cupy.array(b)

    def by_cupy(m: Any) -> Any:
        x = cg(own_a, own_b, rtol=TOLERANCE, maxiter=MOST_ITERATIONS, M=m)[0]
        cupy.cuda.get_current_stream().synchronize()
        return x

    yield "libkernels from CuPy", 5, lambda: lk.solve(own_a, own_b)
    yield "libkernels from SciPy, on the GPU", 5, lambda: lk.solve(a, b, device="cuda")
    yield "CuPy cg with Jacobi", 3, lambda: by_cupy(sparse.diags(1 / own_a.diagonal(), format="csr"))
    yield "CuPy cg with our amg", 3, lambda: by_cupy(lk.amg(own_a))


def measure(a: Any, b: Any, way: Way) -> dict[str, Any]:
    name, repeats, run = way
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        x = run()
        times.append(1e3 * (time.perf_counter() - start))
    residual = np.linalg.norm(b - a @ (x.get() if hasattr(x, "get") else x)) / np.linalg.norm(b)
    print(f"{name}: {min(times):.1f} ms, residual {residual:.1e}", file=sys.stderr)
    return {"way": name, "ms": min(times), "residual": float(residual)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="written by perf/applications/make.py")
    parser.add_argument("names", nargs="+", help="of definite systems")
    parser.add_argument("--gpu", metavar="KERNELS_TIME_SOLVE", help="that program; time the ways for a GPU")
    given = parser.parse_args()
    rows = []
    for name in given.names:
        files = [given.folder / f"{name}{suffix}.mtx" for suffix in ("", ".b")]
        a, b = scipy.sparse.csr_matrix(scipy.io.mmread(files[0])), scipy.io.mmread(files[1]).ravel()
        if given.gpu:
            found = [{"way": "libkernels from C++", "ms": float(subprocess.check_output([given.gpu, *files]))}]
            found += [measure(a, b, way) for way in gpu_ways(a, b)]
        else:
            found = [measure(a, b, way) for way in host_ways(a, b)]
        rows += [{"case": name, "rows": len(b), **row} for row in found]
    versions = {module.__name__: module.__version__ for module in (lk, scipy, pyamg)}
    print(json.dumps({"versions": versions, "rows": rows}, indent=2))


if __name__ == "__main__":
    main()
