import importlib.metadata
import subprocess
import sys

import libkernels as lk


def output_of(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, check=True, capture_output=True, text=True)


def test_it_runs_anywhere_imports_no_framework_and_exits_quietly(tmp_path):
    code = """
import sys, libkernels as lk
solver = lk.Solver([[2.0]], M=lk.jacobi([[2.0]]), progress=lambda now: solver)
print(solver.solve([4]), {"torch", "cupy"} & set(sys.modules))
"""
    done = output_of(code, tmp_path)
    assert (done.stdout, done.stderr) == ("[2.] set()\n", "")


def test_it_loads_the_interpreters_own_runtime(tmp_path):
    code = "import {}, scipy.sparse; print({{x for x in open('/proc/self/maps').read().split() if '/libstdc++.' in x}})"
    assert output_of(code.format("libkernels"), tmp_path).stdout == output_of(code.format("numpy"), tmp_path).stdout


def test_the_wheel_has_its_library_its_stubs_and_docstrings():
    names = {file.name for file in importlib.metadata.files("libkernels")}
    assert {"libkernels.so.1", "_core.pyi", "py.typed"} <= names
    assert lk.__version__ == importlib.metadata.version("libkernels")
    assert all(getattr(lk, name).__doc__ for name in lk.__all__)
