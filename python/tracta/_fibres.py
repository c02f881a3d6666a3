"""Fibres in memory, as `tracta.dti` and `tracta.tracts` give them."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import numbers
from ._errors import UsageError


class Fibres(Sequence[NDArray[np.float32]]):
    """A sequence of fibres, each a view of some rows of `points`.

    An array of booleans, one a fibre, or of indices gives new `Fibres`, with their share of the data.
    `nibabel.streamlines.Tractogram(fibres, affine_to_rasmm=numpy.eye(4))` takes it as it is.
    """

    __module__ = "tracta.tracts"

    points: NDArray[np.float32]
    """Every fibre's points, end to end, in world RAS millimetres."""
    offsets: NDArray[np.int64]
    """Fibre i is `points[offsets[i]:offsets[i + 1]]`."""
    point_data: dict[str, NDArray[Any]]
    """Arrays with a value, or a row, for each point."""
    fibre_data: dict[str, NDArray[Any]]
    """The same for each fibre. An array of booleans is a group, as .trx files have them."""
    seeds: int
    """How many the tracker tried; 0 for the fibres of a file."""
    device: str
    """The device that tracked them."""

    def __init__(
        self,
        points: NDArray[np.float32],
        offsets: NDArray[np.int64],
        grid: "_native.Grid | None" = None,
        properties: "_native.Properties | None" = None,
        seeds: int = 0,
        device: str = "",
    ) -> None:
        self.points, self.offsets, self.seeds, self.device = points, offsets, seeds, device
        self.point_data, self.fibre_data = {}, {}
        self._grid, self._properties = grid, properties or []

    @overload
    def __getitem__(self, index: int) -> NDArray[np.float32]: ...
    @overload
    def __getitem__(self, index: slice) -> list[NDArray[np.float32]]: ...
    @overload
    def __getitem__(self, index: NDArray[Any] | Sequence[int]) -> "Fibres": ...
    def __getitem__(
        self, index: int | slice | NDArray[Any] | Sequence[int]
    ) -> "NDArray[np.float32] | list[NDArray[np.float32]] | Fibres":
        if isinstance(index, slice):
            return [self[fibre] for fibre in range(len(self))[index]]
        if isinstance(index, SupportsIndex) and not np.ndim(index):
            chosen = range(len(self))[index]
            return self.points[self.offsets[chosen] : self.offsets[chosen + 1]]
        return self._subset(np.asarray(index))

    def _subset(self, index: NDArray[Any]) -> "Fibres":
        if index.ndim != 1:
            raise IndexError("fibres take an array of one axis as an index.")
        chosen = np.arange(len(self))[index if index.size or index.dtype == bool else []]
        sizes = np.diff(self.offsets)[chosen]
        subset = copy.copy(self)
        subset.offsets = np.concatenate([[0], np.cumsum(sizes)])
        rows = np.repeat(self.offsets[chosen] - subset.offsets[:-1], sizes) + np.arange(subset.offsets[-1])
        subset.points = self.points[rows]
        subset.point_data = {name: np.asarray(data)[rows] for name, data in self.point_data.items()}
        subset.fibre_data = {name: np.asarray(data)[chosen] for name, data in self.fibre_data.items()}
        return subset

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<Fibres: {len(self):,} of {len(self.points):,} points>"


FibresLike: TypeAlias = Fibres | Iterable[ArrayLike]


def joined(fibres: Iterable[ArrayLike]) -> Fibres:
    """From one array of rows x, y and z for each fibre, as nibabel and DIPY have them."""
    if hasattr(fibres, "streamlines"):
        raise UsageError(
            "a tractogram may be in any space. Give its streamlines in world RAS millimetres, "
            "as DIPY's to_rasmm() or nibabel's to_world() leaves them."
        )
    arrays = [numbers("a fibre", fibre) for fibre in fibres]
    if any(array.ndim != 2 or array.shape[1] != 3 for array in arrays):
        raise UsageError("each fibre needs rows of x, y and z.")
    points = np.concatenate([np.empty((0, 3), np.float32), *arrays], dtype=np.float32)
    return Fibres(points, np.cumsum([0, *map(len, arrays)], dtype=np.int64))


def native_fibres(fibres: Fibres) -> _native.Fibres:
    points = np.ascontiguousarray(numbers("points", fibres.points), np.float32)
    if points.shape[1:] != (3,) or not np.isfinite([points.min(initial=0), points.max(initial=0)]).all():
        raise UsageError("the fibres' points must be rows of finite x, y and z.")
    return _native.Fibres(points, np.ascontiguousarray(fibres.offsets, np.int64))
