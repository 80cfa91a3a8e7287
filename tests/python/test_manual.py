import re
import runpy
from pathlib import Path

import libkernels as lk
import numpy as np
import pytest
from problems import poisson, random

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/python.md").read_text()


@pytest.mark.parametrize("block", re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL), ids=lambda block: block[:40])
def test_a_block_of_the_manual_runs(block):
    if re.search("cuda|cupy", block) and not lk.has_gpu():
        pytest.skip("there is no GPU")
    for library in re.findall("^import (cupy|torch)", block, re.MULTILINE):
        pytest.importorskip(library)
    a = poisson(40)
    exec(block, {"lk": lk, "A": a, "K": a, "mass": abs(a) + a, "b": random(1600), "new_A": 2 * a, "np": np})


def test_the_example_finds_a_known_eigenvalue(tmp_path, monkeypatch):
    pytest.importorskip("skfem")
    pytest.importorskip("matplotlib").use("agg")
    monkeypatch.chdir(tmp_path)
    found = runpy.run_path(str(ROOT / "examples/membrane.py"))
    assert found["eigenvalues"][2] == pytest.approx(2 * np.pi**2, rel=1e-3)
    assert (tmp_path / "membrane.png").read_bytes().startswith(b"\x89PNG")
