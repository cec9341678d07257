"""The C extension for MPI. The comments in lapilli_mpi.h are the reference for what these do."""

def create_grid(
    fortran_communicator: int,
    rows: int,
    cols: int,
    order: str,
    device: str | None,
    cuda_aware: bool,
    panel_width: int,
    memory_limit: int,
    /,
) -> tuple[int, tuple[int, int], tuple[int, int], str]:
    """Gives the grid's address and shape, and this rank's place and device."""

def destroy_grid(grid: int, /) -> None: ...
def run(
    routine: str,
    grid: int,
    letters: str,
    pivots: int,
    alpha: complex,
    beta: complex,
    /,
    *matrices: tuple[object, ...],
) -> int:
    """Gives `info`.

    A matrix is its part's address, LAPACK's letter, shape, strides and conjugation, and two axes.
    """
