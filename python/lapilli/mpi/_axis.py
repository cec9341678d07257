"""Local and global indices."""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Axis:
    """`size` indices, dealt in blocks to `ranks` rows (or columns) of a grid, from row `first` on.

    All are counted from 0. The methods take an index or an array of them.
    """

    __module__ = "lapilli.mpi"

    size: int
    block: int
    ranks: int
    first: int = 0

    def __post_init__(self) -> None:
        size, block, ranks, first = map(operator.index, self._fields())
        if not (0 <= size < 2**31 and 0 < block < 2**31 and 0 <= first < ranks):
            raise ValueError(
                f"{self} needs 0 <= size < 2**31, 0 < block < 2**31 and 0 <= first < ranks"
            )

    def _fields(self) -> tuple[int, int, int, int]:
        return self.size, self.block, self.ranks, self.first

    def indices(self, rank: int) -> NDArray[np.intp]:
        """The global index of each local one, on a row (or column) of the grid."""
        if not 0 <= rank < self.ranks:
            raise IndexError(f"rank is {rank}; it must be from 0 to {self.ranks - 1}")
        size, block, ranks, first = map(int, self._fields())
        starts = np.arange((rank - first) % ranks * block, size, ranks * block)
        indices = (starts[:, None] + np.arange(min(block, size))).ravel()
        return indices[: np.searchsorted(indices, size)]

    def owner(self, index: ArrayLike) -> Any:
        """The row (or column) of the grid that has a global index."""
        return (self._checked(index) // self.block + self.first) % self.ranks

    def to_local(self, index: ArrayLike) -> Any:
        """Where a global index lies on its owner."""
        blocks, within = divmod(self._checked(index), self.block)
        return blocks // self.ranks * self.block + within

    def _checked(self, index: ArrayLike) -> NDArray[np.int64]:
        indices = np.asarray(index).astype(np.int64, casting="same_kind")
        if ((indices < 0) | (indices >= self.size)).any():
            raise IndexError(f"an index must be from 0 to {self.size - 1}")
        return indices
