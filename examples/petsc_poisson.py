"""Solves a Poisson problem on a cube with petsc4py. Options choose the matrix type and the solver."""

import sys

import numpy as np
import petsc4py

petsc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402

side = PETSc.Options().getInt("side", 64)
a = PETSc.Mat().create()
a.setSizes(side**3)
a.setFromOptions()
a.setUp()

# This rank's rows of the seven-point stencil. PETSc skips the entries whose column is negative.
rows = np.arange(*a.getOwnershipRange(), dtype=PETSc.IntType)
columns = [rows]
for stride in (1, side, side**2):
    place = rows // stride % side
    columns += [np.where(place > 0, rows - stride, -1), np.where(place < side - 1, rows + stride, -1)]
values = np.repeat([6.0] + [-1.0] * 6, len(rows))
a.setPreallocationCOO(np.tile(rows, 7), np.concatenate(columns))
a.setValuesCOO(values)

x, b = a.createVecs()
b.set(1)
ksp = PETSc.KSP().create()
ksp.setOperators(a)
ksp.setFromOptions()
ksp.solve(b, x)
if ksp.getConvergedReason() < 0:
    sys.exit("the solve did not converge")
PETSc.Sys.Print(f"{ksp.getIterationNumber()} iterations; the greatest value is {x.max()[1]:.4g}")
