"""Images, regions and gradient tables in every form that `tracta.dti` and `tracta.tracts` take."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Protocol, TypeAlias, cast, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FilePath, is_path, numbers, whole
from ._errors import UsageError

# By NIfTI's code for the unit of space.
_MILLIMETRES = {1: 1e3, 3: 1e-3}
_NIFTI_SYMMETRIC_MATRIX = 1005


@runtime_checkable
class SpatialImage(Protocol):
    """A nibabel image."""

    @property
    def dataobj(self) -> Any: ...
    @property
    def affine(self) -> Any: ...
    @property
    def header(self) -> Any: ...


@runtime_checkable
class GradientTable(Protocol):
    """One of DIPY's."""

    @property
    def bvals(self) -> Any: ...
    @property
    def bvecs(self) -> Any: ...


BvecAxes: TypeAlias = Literal["fsl", "voxel", "world"]
ImageLike: TypeAlias = FilePath | SpatialImage | ArrayLike
GradientsLike: TypeAlias = GradientTable | tuple[ArrayLike, ArrayLike] | tuple[FilePath, FilePath] | FilePath


def _nifti_field(image: object, name: str) -> int | None:
    is_nifti = isinstance(image, SpatialImage) and hasattr(image.header, "get_xyzt_units")
    return int(cast(SpatialImage, image).header[name]) if is_nifti else None


def has_affine(image: ImageLike, affine: ArrayLike | None) -> bool:
    return affine is not None or is_path(image) or isinstance(image, SpatialImage)


def is_symmetric_matrix(image: ImageLike) -> bool:
    return _nifti_field(image, "intent_code") == _NIFTI_SYMMETRIC_MATRIX


def _in_millimetres(given: ArrayLike, image: SpatialImage) -> NDArray[np.float64]:
    affine = np.array(given, float)
    affine[:3] *= _MILLIMETRES.get((_nifti_field(image, "xyzt_units") or 0) & 7, 1)
    return affine


def _stored_samples(image: SpatialImage) -> tuple[ArrayLike, float, float]:
    """With their slope and intercept, since nibabel would scale them into a copy in doubles."""
    proxy = image.dataobj
    if hasattr(proxy, "get_unscaled") and hasattr(proxy, "slope"):
        samples = proxy.get_unscaled()
        if isinstance(samples, np.memmap) and samples.flags.f_contiguous:
            # A mapping would show what is written into the file meanwhile, and end Python if that is cut.
            read = np.fromfile(str(samples.filename), samples.dtype, samples.size, offset=samples.offset)
            samples = read.reshape(samples.shape, order="F")
        return samples, float(proxy.slope), float(proxy.inter)
    return proxy, 1, 0


def volume(
    name: str, image: ImageLike, affine: ArrayLike | None, execution: _native.Execution
) -> _native.Volume:
    if affine is not None and (is_path(image) or isinstance(image, SpatialImage)):
        raise UsageError(f"{name} has an affine of its own. Give affine only with an array.")
    if is_path(image):
        return _native.Volume.of_file(image, execution)
    samples: Any = image
    slope, intercept = 1.0, 0.0
    if isinstance(image, SpatialImage):
        affine = _in_millimetres(
            image.header.get_best_affine() if image.affine is None else image.affine, image
        )
        samples, slope, intercept = _stored_samples(image)
    array = numbers(name, samples)
    if array.ndim == 5 and array.shape[3] == 1:
        # NIfTI keeps the fourth axis for time.
        array = array[:, :, :, 0]
    if array.ndim not in (3, 4) or array.size == 0:
        raise UsageError(f"{name} needs three axes of space and at most one of volumes, not {array.shape}.")
    matrix = np.eye(4) if affine is None else numbers("affine", affine)
    if matrix.shape != (4, 4) or not np.isfinite(matrix).all() or not np.allclose(matrix[3], [0, 0, 0, 1]):
        raise UsageError("an affine is a finite 4 by 4 matrix whose last row is 0, 0, 0, 1.")
    volumes = array if array.ndim == 4 else array[..., None]
    opened = _native.Volume.of_array(volumes, matrix[:3].tolist(), slope, intercept, name, execution)
    sform_code, qform_code = _nifti_field(image, "sform_code"), _nifti_field(image, "qform_code")
    if isinstance(image, SpatialImage) and sform_code is not None and qform_code is not None:
        qform = _in_millimetres(image.header.get_qform() if qform_code else matrix, image)
        differs = sform_code and qform_code and not np.allclose(qform, matrix, atol=1e-4)
        opened.set_space(sform_code, qform_code, qform[:3].tolist() if differs else None, execution)
    return opened


def placed_volume(
    name: str, image: ImageLike, affine: ArrayLike | None, execution: _native.Execution
) -> _native.Volume:
    """For a call whose `affine` serves those of its images that are arrays, which then need it."""
    if not has_affine(image, affine):
        raise UsageError(f"{name} is an array, so it has no place in the world. Give affine too.")
    return volume(name, image, None if has_affine(image, None) else affine, execution)


def placed_region(
    name: str, region: ImageLike, affine: ArrayLike | None, execution: _native.Execution
) -> _native.Region:
    if is_path(region):
        return _native.Region.of_text(region)
    return _native.Region.of_volume(placed_volume(name, region, affine, execution))


def files_behind(images: list[Any]) -> list[str]:
    """Those from which nibabel loaded any of the images."""
    holders = (holder for image in images for holder in getattr(image, "file_map", {}).values())
    return [os.fspath(holder.filename) for holder in holders if holder.filename]


def region_list(regions: Any) -> list[ImageLike]:
    """From none, one or several."""
    if regions is None:
        return []
    return [regions] if is_path(regions) or isinstance(regions, SpatialImage | np.ndarray) else list(regions)


class Space:
    """The grid on which a bare array lies."""

    def __init__(self, of: _native.Volume, is_in_world: bool) -> None:
        self.is_in_world, self.is_placed, self.is_dicom = is_in_world, of.is_placed, of.is_dicom
        self.grid = of.shape, of.affine
        self.shape = tuple(of.shape)
        self.affine: NDArray[np.float64] = np.array([*of.affine, [0, 0, 0, 1]], float)

    def region(self, name: str, region: ImageLike, execution: _native.Execution) -> _native.Region:
        is_file = is_path(region) and any(map(os.path.isfile, (region, str(region).rpartition(":")[0])))
        if (is_file or isinstance(region, SpatialImage)) and not self.is_in_world:
            raise UsageError(
                f"{name} has an affine, and the image has none. Give affine too, or {name} as an array."
            )
        if has_affine(region, None):
            return placed_region(name, region, None, execution)
        if (shape := numbers(name, region).shape) != self.shape:
            raise UsageError(
                f"{name} has the shape {shape}, and the image {self.shape}. "
                "Give a region on another grid as a nibabel image, and a sphere as 'X,Y,Z,R'."
            )
        on_grid = volume(name, region, self.affine, execution)
        on_grid.is_placed = self.is_placed
        return _native.Region.of_volume(on_grid)

    def mask(self, mask: ImageLike | None, execution: _native.Execution) -> _native.Region:
        return self.region("mask", "none" if mask is None else mask, execution)


class Maps(Mapping[str, NDArray[Any]]):
    """What `fit` gives: float32 arrays by name, on the scan's grid and 0 outside the mask.

    `tensor` holds xx, yy, zz, xy, xz and yz on its last axis. Diffusivities are in mm²/s.
    `mask` is bool, so that it can index the others; nibabel saves it after `astype("uint8")`.
    """

    __module__ = "tracta.dti"

    affine: NDArray[np.float64]
    """From voxel indices to world RAS millimetres."""
    voxels_unfit: int
    """Voxels of the mask with too few usable samples. They hold 0."""
    device: str
    """The device that did the work."""
    summary: dict[str, Any]
    """What the command's `--json` gives, such as the shells that were used and the gradient check."""

    # Mapping would compare the arrays as if each were one value.
    __eq__ = object.__eq__

    def __init__(
        self, maps: dict[str, NDArray[Any]], space: Space, summary: dict[str, Any], step: str = "fit"
    ) -> None:
        self._maps, self._is_in_world, self._is_placed = maps, space.is_in_world, space.is_placed
        self.affine, self.summary = space.affine, summary
        self.voxels_unfit, self.device = (
            summary[step].get("voxels_unfit", 0),
            summary[step].get("device", "cpu"),
        )

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._maps[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._maps)

    def __len__(self) -> int:
        return len(self._maps)

    def __repr__(self) -> str:
        return f"<Maps: {', '.join(self)}>"


def fitted_volume(maps: Maps, name: str, execution: _native.Execution) -> _native.Volume:
    """It says where it lies if its scan did."""
    opened = volume(name, maps[name], maps.affine, execution)
    opened.is_placed = maps._is_placed
    return opened


def _table_arrays(gradients: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    if isinstance(gradients, GradientTable):
        gradients = gradients.bvals, gradients.bvecs
    if not isinstance(gradients, tuple | list) or len(gradients) != 2:
        raise UsageError(
            "gradients takes a DIPY table, (bvals, bvecs) as arrays or files, or an MRtrix file."
        )
    b_values, vectors = numbers("bvals", gradients[0]).ravel(), numbers("bvecs", gradients[1])
    if vectors.ndim != 2 or 3 not in vectors.shape:
        raise UsageError(f"bvecs needs three rows or three columns, not the shape {vectors.shape}.")
    return b_values, vectors if vectors.shape[1] == 3 else vectors.T


def gradient_table(gradients: GradientsLike | None, axes: str | None, is_in_world: bool) -> _native.Gradients:
    files: Any = [] if gradients is None else [gradients] if is_path(gradients) else gradients
    if gradients is None or (
        isinstance(files, tuple | list) and len(files) in (1, 2) and all(map(is_path, files))
    ):
        if axes is not None:
            raise UsageError("a gradient file has the axes of its format. Give bvec_axes only with numbers.")
        if not is_in_world:
            raise UsageError("a gradient file's axes depend on the scan's affine. Give affine too.")
        return _native.Gradients.of_files([os.fspath(file) for file in files])
    if axes in ("fsl", "world") and not is_in_world:
        raise UsageError(f"the axes '{axes}' depend on the scan's affine. Give affine too.")
    axes = axes or ("fsl" if is_in_world else "voxel")
    b_values, vectors = _table_arrays(gradients)
    return _native.Gradients.of_arrays(b_values.tolist(), vectors.tolist(), axes)


def open_scan(
    dwi: ImageLike,
    gradients: GradientsLike | None,
    affine: ArrayLike | None,
    bvec_axes: BvecAxes | None,
    series: int | None,
    execution: _native.Execution,
) -> tuple[_native.Volume, _native.Gradients]:
    """A path may also lead to DICOM, of which `series` chooses one."""
    if gradients is None and not is_path(dwi):
        raise UsageError("a scan in memory has no gradient table. Give gradients, or the scan's path.")
    if series is not None and not is_path(dwi):
        raise UsageError("a scan in memory has no series. Give series only with the path of DICOM.")
    if is_path(dwi) and affine is None:
        scan = _native.Volume.of_scan(dwi, None if series is None else whole("series", series), execution)
    else:
        scan = volume("dwi", dwi, affine, execution)
    return scan, gradient_table(gradients, bvec_axes, has_affine(dwi, affine))
