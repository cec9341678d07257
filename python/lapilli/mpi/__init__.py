"""One matrix on many MPI ranks, in ScaLAPACK's two-dimensional block-cyclic layout.

    with lapilli.mpi.Grid(MPI.COMM_WORLD) as grid:
        a, b = grid.load("a.npy"), grid.load("b.npy")
        lapilli.mpi.posv(a, b)  # b is now the solution

The routines have LAPACK's names, and work in place. They are collective: all ranks call them with
the same arguments, but for their own parts, and all then return or raise alike.
"""

from ._axis import Axis
from ._grid import Grid, Matrix
from ._routines import gemm, gesv, getrf, getrs, posv, potrf, potrs

__all__ = ["Axis", "Grid", "Matrix", "gemm", "gesv", "getrf", "getrs", "posv", "potrf", "potrs"]
