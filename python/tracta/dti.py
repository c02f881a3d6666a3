"""Tensor maps and fibres from a diffusion scan.

An image is a path to NIfTI or NRRD, a nibabel image, or an array whose first three axes are space.
Coordinates are world RAS millimetres, and vectors and tensors are in world axes. An array without an
`affine` has voxels of 1 mm, and its own axes as the world's.

A region is an image, matched in world space; an array on the grid at hand; or the command line's text,
such as "12,-20,8,5", "plane:x=0" or "atlas.nii.gz:17".
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import execution, is_path, numbers, whole, whole_or_zero
from ._errors import UsageError, warn
from ._volumes import (
    GradientsLike,
    ImageLike,
    Space,
    SpatialImage,
    gradient_table,
    has_affine,
    is_symmetric_matrix,
    volume,
)

__all__ = ["Fibres", "Maps", "Tracker", "fit"]

_DEFAULT_MAPS = ("fa", "md", "ad", "rd", "ra", "vr", "v1", "rgb", "s0", "tensor", "mask")


class Maps(Mapping[str, NDArray[Any]]):
    """What `fit` gives: float32 arrays by name, on the scan's grid and 0 outside the mask.

    `tensor` holds xx, yy, zz, xy, xz and yz on its last axis. Diffusivities are in mm²/s.
    `mask` is bool, so that it can index the others; nibabel saves it after `astype("uint8")`.
    """

    affine: NDArray[np.float64]
    """From voxel indices to world RAS millimetres."""
    voxels_unfit: int
    """Voxels of the mask with too few usable samples. They hold 0."""
    device: str
    """The device that did the work."""

    # Mapping would compare the arrays as if each were one value.
    __eq__ = object.__eq__

    def __init__(self, maps: dict[str, NDArray[Any]], space: Space, voxels_unfit: int, device: str) -> None:
        self._maps, self._is_in_world = maps, space.is_in_world
        self.affine, self.voxels_unfit, self.device = space.affine, voxels_unfit, device

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._maps[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._maps)

    def __len__(self) -> int:
        return len(self._maps)

    def __repr__(self) -> str:
        return f"<Maps: {', '.join(self)}>"


def fit(
    dwi: ImageLike,
    gradients: GradientsLike | None = None,
    *,
    affine: ArrayLike | None = None,
    bvec_axes: Literal["fsl", "voxel", "world"] | None = None,
    mask: ImageLike | None = "auto",
    method: Literal["ols", "wls", "iwls"] = "iwls",
    maps: Sequence[str] = _DEFAULT_MAPS,
    bmax: float | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> Maps:
    """Fits a tensor in every voxel of the mask, as `tracta dti fit` does.

    Args:
        dwi: The scan, with its volumes on the last axis. An array in Fortran order, as nibabel gives it,
            is read in place; any other is copied once.
        gradients: A DIPY table, `(bvals, bvecs)` as arrays or as FSL's files, or an MRtrix file.
            A scan given by its path brings its own.
        affine: Of an array.
        bvec_axes: Of vectors that are given as numbers. "fsl", the default, is right for those read from
            a .bvec: the voxel axes, with the first reversed where the affine's determinant is positive.
            "voxel" is the array's axes, and "world" is RAS. An array without an affine has only its own.
        mask: "auto" finds the brain, None takes every voxel, and anything else is a region.
        method: "wls" weights as DIPY does, and "iwls" as MRtrix3 does.
        maps: Beside the defaults there are trace, l1, l2, l3, v2, v3, cl, cp, cs, mode and residual.
        bmax: Leaves out the volumes with a higher b, in s/mm².
    """
    if gradients is None and not is_path(dwi):
        raise UsageError("a scan in memory has no gradient table. Give gradients, or the scan's path.")
    settings = execution(device, threads)
    scan = volume("dwi", dwi, affine, settings)
    space = Space(scan, has_affine(dwi, affine))
    table = gradient_table(scan, gradients, bvec_axes, space.is_in_world, settings)
    names = maps.replace(",", " ").split() if isinstance(maps, str) else list(maps)
    max_b = math.inf if bmax is None else bmax
    if not max_b > 0:
        raise UsageError(f"bmax takes a number above 0, not {bmax}.")
    arrays, unfit, used = _native.fit(
        scan, table, *space.mask(mask, settings), method, names, max_b, settings
    )
    return Maps(arrays, space, unfit, used)


class Fibres(Sequence[NDArray[np.float32]]):
    """A sequence of fibres, each a view of some rows of `points`.

    `nibabel.streamlines.Tractogram(fibres, affine_to_rasmm=numpy.eye(4))` takes it as it is.
    """

    points: NDArray[np.float32]
    """Every fibre's points, end to end, in world RAS millimetres."""
    offsets: NDArray[np.int64]
    """Fibre i is `points[offsets[i]:offsets[i + 1]]`."""
    seeds: int
    """How many were tried."""
    device: str
    """The device that did the work."""

    def __init__(
        self, points: NDArray[np.float32], offsets: NDArray[np.int64], seeds: int, device: str
    ) -> None:
        self.points, self.offsets, self.seeds, self.device = points, offsets, seeds, device

    @overload
    def __getitem__(self, index: int) -> NDArray[np.float32]: ...
    @overload
    def __getitem__(self, index: slice) -> list[NDArray[np.float32]]: ...
    def __getitem__(self, index: int | slice) -> NDArray[np.float32] | list[NDArray[np.float32]]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[fibre] for fibre in chosen]
        return self.points[self.offsets[chosen] : self.offsets[chosen + 1]]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<Fibres: {len(self):,} of {len(self.points):,} points>"


class Tracker:
    """Follows the principal direction of a tensor field, which stays on its device between calls.

    Args:
        tensor: What `fit` gave, or an image of six volumes.
        affine: Of an array.
        tensor_layout: The order and axes of the six, as `--tensor-layout` takes them. By default "mrtrix",
            which `fit` gives, or what a file says. "fsl" and "dipy" are in the axes of a .bvec, and so
            need an affine.
        mask: Fibres stay inside it. "auto" is where the tensor is not zero, and None the whole grid.
    """

    def __init__(
        self,
        tensor: Maps | ImageLike,
        *,
        affine: ArrayLike | None = None,
        tensor_layout: Literal["mrtrix", "fsl", "dipy", "symmatrix"] | None = None,
        mask: ImageLike | None = "auto",
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        is_in_world = tensor._is_in_world if isinstance(tensor, Maps) else has_affine(tensor, affine)
        if isinstance(tensor, Maps):
            if "tensor" not in tensor:
                raise UsageError("these maps lack the tensor. Fit with 'tensor' among the maps.")
            if affine is not None or tensor_layout is not None:
                raise UsageError("what fit gives has its own affine and layout. Give neither.")
            affine, tensor = tensor.affine, tensor["tensor"]
        elif tensor_layout is None and is_symmetric_matrix(tensor):
            raise UsageError(
                "this image is marked as a symmetric matrix, which names no axes. "
                "Give tensor_layout: 'dipy' if DIPY wrote it, or 'symmatrix' for world axes."
            )
        if str(tensor_layout).lower() in ("fsl", "dipy") and not is_in_world:
            raise UsageError(
                f"the axes of the layout '{tensor_layout}' depend on the affine. Give affine too."
            )
        settings = execution(device, threads)
        tensors = volume("tensor", tensor, affine, settings)
        self._threads = threads
        self._space = Space(tensors, is_in_world)
        self._tracker = _native.Tracker.of_tensors(
            tensors, tensor_layout, *self._space.mask(mask, settings), settings
        )

    def track(
        self,
        *,
        seed_mask: ImageLike | None = None,
        seed_points: ArrayLike | None = None,
        seeds: int | None = None,
        select: int | None = None,
        rng_seed: int = 0,
        include: Sequence[ImageLike] = (),
        exclude: Sequence[ImageLike] = (),
        integrator: Literal["euler", "rk2", "rk4"] = "rk4",
        step: float | None = None,
        angle: float = 45,
        fa_stop: float = 0.15,
        min_length: float = 10,
        max_length: float = 300,
        threads: int | None = None,
    ) -> Fibres:
        """Grows a fibre both ways from each seed, as `tracta dti track` does.

        Args:
            seed_mask: The region in which seeds fall; by default the tracker's mask.
            seed_points: Seeds instead as rows of x, y and z.
            seeds: How many to try; by default 200,000, or 1,000 for each of `select`.
            select: Stops once this many fibres are kept.
            include: Regions that a fibre must all touch.
            exclude: Regions that it must not touch.
            step: In millimetres, like the lengths; by default half the smallest voxel side.
            angle: The sharpest turn between steps, in degrees.
        """
        settings = execution("cpu", self._threads if threads is None else threads)
        if step is not None and not step > 0:
            raise UsageError("the step must be above 0.")
        if seeds is not None and np.ndim(seeds):
            raise UsageError("seeds is how many to try. Give points as seed_points.")
        counts = whole_or_zero("seeds", seeds), whole_or_zero("select", select), whole("rng_seed", rng_seed)
        fibres = Fibres(
            *self._tracker.track(
                None if seed_mask is None else self._space.region("seed_mask", seed_mask, settings),
                _seed_rows(seed_points),
                counts,
                self._regions("include", include, settings),
                self._regions("exclude", exclude, settings),
                integrator,
                (step or 0, angle, fa_stop, min_length, max_length),
                settings,
            )
        )
        if select is not None and len(fibres) < select:
            warn(f"only {len(fibres):,} of the {select:,} fibres were found from {fibres.seeds:,} seeds.")
        return fibres

    def _regions(self, name: str, regions: Any, settings: _native.Execution) -> list[_native.Region]:
        if regions is None:
            return []
        is_single = is_path(regions) or isinstance(regions, SpatialImage | np.ndarray)
        return [
            self._space.region(name, region, settings) for region in ([regions] if is_single else regions)
        ]


def _seed_rows(seed_points: ArrayLike | None) -> NDArray[np.float32]:
    if seed_points is None:
        return np.empty((0, 3), np.float32)
    rows = np.ascontiguousarray(np.atleast_2d(numbers("seed_points", seed_points)), np.float32)
    if rows.shape[1:] != (3,) or rows.size == 0 or not np.isfinite(rows).all():
        raise UsageError("seed_points needs one or more rows of finite x, y and z.")
    return rows
