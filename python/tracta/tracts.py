"""Load, save, filter, weigh and measure fibres (streamlines), as the `tracta tracts` commands do.

Wherever fibres are taken they may be `Fibres`, the path of a file, or any sequence of arrays of x, y and z,
such as nibabel's streamlines. Coordinates are world RAS millimetres.

A map or a reference is the path of an image, a nibabel image, or an array with `affine`. A region is any of
those, or the command line's text, such as "12,-20,8,5", "plane:x=0" or "atlas.nii.gz:17".

Weights are what `weigh` returns, an array with a number for each fibre, or the path of a text file of them.
To have them follow a selection, put them in the fibres' `fibre_data`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FilePath, execution, is_path, numbers, option_texts, whole
from ._errors import Error, UsageError
from ._fibres import Fibres, FibresLike, joined, native_fibres
from ._volumes import ImageLike, Maps, files_behind, fitted_volume, placed_region, placed_volume, region_list
from ._weights import Weighting, WeightsLike, native_weights

__all__ = [
    "Fibres",
    "Profile",
    "Weighting",
    "connectome",
    "density",
    "filter",
    "lengths",
    "load",
    "profile",
    "save",
    "stats",
    "weigh",
]

_DIRECTIONS = ("left to right", "back to front", "bottom to top")


def load(
    path: FilePath,
    *,
    vtk_space: Literal["ras", "lps"] | None = None,
    reference: Maps | ImageLike | None = None,
) -> Fibres:
    """Reads .tck, .trk, .trx, .vtk, .vtp or .dat, with the data on its points and fibres.

    `vtk_space` gives the axes of a .vtk or .vtp that does not state them, and `reference` the scan of
    a .trk that has no matrix.
    """
    settings = execution("cpu", None)
    scan = None if reference is None else _grid(reference, None, settings)
    arrays, grid, properties, fields = _native.load_fibres(path, vtk_space, scan, settings)
    fibres = Fibres(*arrays, grid, properties)
    for name, stored, on_points, is_group, width, values in fields:
        data = fibres.point_data if on_points else fibres.fibre_data
        while name in data:
            name += "_"
        data[name] = values.reshape((-1, width) if width > 1 else -1).astype(bool if is_group else stored)
    return fibres


def save(
    fibres: FibresLike | FilePath,
    path: FilePath,
    *,
    reference: Maps | ImageLike | None = None,
    affine: ArrayLike | None = None,
    force: bool = False,
) -> None:
    """Writes the format that the name ends in, with as much of the fibres' data as that can hold.

    Args:
        reference: The image whose grid a .trk or .trx records; by default the one that the fibres came from.
        force: Replaces a file that exists.
    """
    fibres, settings = _fibres(fibres), execution("cpu", None)
    grid = fibres._grid
    if reference is not None:
        image = _grid(reference, affine, settings)
        grid = image.shape, image.affine
    fields = [
        *(_field(name, data, True, len(fibres.points)) for name, data in fibres.point_data.items()),
        *(_field(name, data, False, len(fibres)) for name, data in fibres.fibre_data.items()),
    ]
    native_fibres(fibres).save(grid, fibres._properties, fields, path, force, settings)


def filter(
    fibres: FibresLike | FilePath,
    *,
    include: Sequence[ImageLike] = (),
    exclude: Sequence[ImageLike] = (),
    min_length: float | None = None,
    max_length: float | None = None,
    affine: ArrayLike | None = None,
    threads: int | None = None,
) -> Fibres:
    """The fibres of the right length, in millimetres, that touch all of `include` and none of `exclude`."""
    fibres, settings = _fibres(fibres), execution("cpu", threads)
    wanted, unwanted = (
        [placed_region(name, region, affine, settings) for region in region_list(regions)]
        for name, regions in (("include", include), ("exclude", exclude))
    )
    limits = option_texts({"min_length": min_length, "max_length": max_length})
    return fibres[native_fibres(fibres).kept(wanted, unwanted, limits, settings).view(bool)]


def lengths(fibres: FibresLike | FilePath, *, threads: int | None = None) -> NDArray[np.float64]:
    """Each fibre's length in millimetres."""
    return native_fibres(_fibres(fibres)).lengths(execution("cpu", threads))


def stats(
    fibres: FibresLike | FilePath,
    maps: Maps | Mapping[str, ImageLike] | None = None,
    *,
    weights: WeightsLike | None = None,
    affine: ArrayLike | None = None,
    threads: int | None = None,
) -> dict[str, float]:
    """A row of `tracta tracts stats`: `fibres`, `mean_length_mm`, and `NAME_mean` and `NAME_sd` of each map.

    `maps` has images by name. Of what `dti.fit` gives, every map of one number a voxel is measured.
    With fibres from a path, {folder} in a map's path is their folder, and another subject's map is refused.
    With `weights`, the means and deviations are weighted, and `weight` is their sum.
    """
    settings = execution("cpu", threads)
    volumes = _named_volumes(fibres, maps or {}, affine, settings)
    fibres = _fibres(fibres)
    mean_length, weight, moments = native_fibres(fibres).statistics(
        list(volumes.values()), native_weights(weights, settings), settings
    )
    row = {"fibres": len(fibres), "mean_length_mm": mean_length}
    for name, (_, mean, sd) in zip(volumes, moments.tolist(), strict=True):
        row |= {f"{name}_mean": mean, f"{name}_sd": sd}
    return row if weights is None else row | {"weight": weight}


@dataclass(frozen=True, eq=False)
class Profile:
    """Maps along a bundle."""

    mean: dict[str, NDArray[np.float64]]
    """For each map, the mean over the fibres at each node."""
    sd: dict[str, NDArray[np.float64]]
    direction: str
    """In which the nodes run, such as "left to right"."""


def profile(
    fibres: FibresLike | FilePath,
    maps: Maps | Mapping[str, ImageLike],
    *,
    nodes: int = 100,
    weights: WeightsLike | None = None,
    affine: ArrayLike | None = None,
    threads: int | None = None,
) -> Profile:
    """Turns all fibres the same way, and samples the maps at `nodes` evenly spaced places on each."""
    settings = execution("cpu", threads)
    volumes = _named_volumes(fibres, maps, affine, settings)
    count, axis, tables = native_fibres(_fibres(fibres)).profile(
        list(volumes.values()), whole("nodes", nodes, 2, 10_000), native_weights(weights, settings), settings
    )
    if count == 0:
        raise Error("there is no fibre of any length. Select the bundle with wider regions.")
    result = Profile({}, {}, _DIRECTIONS[axis])
    for name, table in zip(volumes, tables, strict=True):
        result.mean[name], result.sd[name] = table[:, 1], table[:, 2]
    return result


def density(
    fibres: FibresLike | FilePath,
    reference: Maps | ImageLike,
    *,
    weights: WeightsLike | None = None,
    affine: ArrayLike | None = None,
    threads: int | None = None,
) -> NDArray[np.float32]:
    """How many fibres pass through each voxel of the reference's grid, or the sum of their weights."""
    settings = execution("cpu", threads)
    return native_fibres(_fibres(fibres)).density(
        _grid(reference, affine, settings), native_weights(weights, settings), settings
    )


def weigh(
    fibres: FibresLike | FilePath,
    fod: Maps | ImageLike,
    *,
    affine: ArrayLike | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> Weighting:
    """SIFT2 weights, under which a whole brain's fibres match the fibre density of its FODs.

    `fod` is an image of MRtrix3's spherical harmonics, or what `dwi.fod` gives.
    """
    settings = execution(device, threads)
    if isinstance(fod, Maps) and "fod" not in fod:
        raise UsageError("these maps hold no FODs. Give what dwi.fod() returns.")
    image = (
        fitted_volume(fod, "fod", settings)
        if isinstance(fod, Maps)
        else placed_volume("fod", fod, affine, settings)
    )
    return Weighting(*_native.weigh_fibres(native_fibres(_fibres(fibres)), image, settings))


def connectome(
    fibres: FibresLike | FilePath,
    labels: ImageLike,
    *,
    weights: WeightsLike | None = None,
    affine: ArrayLike | None = None,
    threads: int | None = None,
) -> NDArray[np.float64]:
    """The symmetric matrix of the fibres, or of their weights, between labels. Row i is that of label i + 1.

    Each end of a fibre takes the nearest label within 4 mm.
    """
    settings = execution("cpu", threads)
    image = placed_volume("labels", labels, affine, settings)
    size, connections = _native.connect_fibres(
        native_fibres(_fibres(fibres)), image, native_weights(weights, settings), settings
    )
    low, high = connections[:, :2].T.astype(np.intp) - 1
    matrix = np.zeros((size, size))
    matrix[low, high] = matrix[high, low] = connections[:, 2]
    return matrix


def _fibres(fibres: FibresLike | FilePath) -> Fibres:
    if isinstance(fibres, Fibres):
        return fibres
    return load(fibres) if is_path(fibres) else joined(fibres)  # type: ignore[arg-type]


def _grid(
    reference: Maps | ImageLike, affine: ArrayLike | None, settings: _native.Execution
) -> _native.Volume:
    if isinstance(reference, Maps):
        return fitted_volume(reference, next(iter(reference)), settings)
    return placed_volume("reference", reference, affine, settings)


def _named_volumes(
    fibres: FibresLike | FilePath,
    maps: Maps | Mapping[str, ImageLike],
    affine: ArrayLike | None,
    settings: _native.Execution,
) -> dict[str, _native.Volume]:
    if not isinstance(maps, Mapping):
        raise UsageError("maps takes images by name, such as {'fa': 'fa.nii.gz'}.")
    if isinstance(maps, Maps):
        return {
            name: fitted_volume(maps, name, settings)
            for name in maps
            if maps[name].ndim == 3 and name != "mask"
        }
    if is_path(fibres):
        for file in files_behind(list(maps.values())):
            _native.map_for_fibres(fibres, file)
        maps = {
            name: _native.map_for_fibres(fibres, map) if is_path(map) else map for name, map in maps.items()
        }
    return {name: placed_volume(name, image, affine, settings) for name, image in maps.items()}


def _field(name: str, data: Any, on_points: bool, rows: int) -> tuple[str, str, bool, bool, NDArray[Any]]:
    values = numbers(name, data)
    if values.ndim not in (1, 2) or len(values) != rows or 0 in values.shape[1:]:
        raise UsageError(
            f"the data {name!r} need a value or a row for each {'point' if on_points else 'fibre'}."
        )
    is_group = not on_points and values.ndim == 1 and np.asarray(data).dtype == bool
    table = np.ascontiguousarray(values if values.ndim == 2 else values[:, None], np.float64)
    return name, values.dtype.name, on_points, is_group, table
