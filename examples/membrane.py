#!/usr/bin/env python3
"""An L-shaped membrane: its deflection under an even load, and its third mode. It writes membrane.png."""

import libkernels as lk
import matplotlib.pyplot as plt
import numpy as np
import skfem
from skfem.models import laplace, mass, unit_load

mesh = skfem.MeshTri.init_lshaped().refined(7)
basis = skfem.Basis(mesh, skfem.ElementTriP1())
free = basis.complement_dofs(basis.get_dofs())
K, M = (form.assemble(basis)[free][:, free] for form in (laplace, mass))
device = "cuda" if lk.has_gpu() else "cpu"

deflection, mode = np.zeros((2, basis.N))
deflection[free] = lk.solve(K, unit_load.assemble(basis)[free], device=device)
eigenvalues, modes = lk.eigsh(K, k=3, M=M, device=device)
mode[free] = modes[:, 2]
print(f"{len(free)} unknowns on {device}; the third eigenvalue is {eigenvalues[2]:.2f}, and 2π² is {2 * np.pi**2:.2f}")

figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
for panel, values, title in zip(panels, (deflection, mode), ("Deflection", "Third mode"), strict=True):
    figure.colorbar(panel.tricontourf(*mesh.p, mesh.t.T, values, levels=12))
    panel.set(title=title, aspect="equal")
figure.savefig("membrane.png", dpi=80)
