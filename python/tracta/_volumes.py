"""Images, regions and gradient tables in every form that `tracta.dti` takes."""

import os
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FilePath, is_path, numbers
from ._errors import UsageError

_MILLIMETRES = {"meter": 1e3, "micron": 1e-3}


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


ImageLike: TypeAlias = FilePath | SpatialImage | ArrayLike
GradientsLike: TypeAlias = GradientTable | tuple[ArrayLike, ArrayLike] | tuple[FilePath, FilePath] | FilePath


def _affine_in_millimetres(image: SpatialImage) -> NDArray[np.float64]:
    affine = np.array(image.header.get_best_affine() if image.affine is None else image.affine, float)
    if hasattr(image.header, "get_xyzt_units"):
        affine[:3] *= _MILLIMETRES.get(image.header.get_xyzt_units()[0], 1)
    return affine


def _stored_samples(image: SpatialImage) -> tuple[ArrayLike, float, float]:
    """With their slope and intercept, since nibabel would scale them into a copy in doubles."""
    proxy = image.dataobj
    if hasattr(proxy, "get_unscaled") and hasattr(proxy, "slope"):
        return proxy.get_unscaled(), float(proxy.slope), float(proxy.inter)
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
        affine = _affine_in_millimetres(image)
        samples, slope, intercept = _stored_samples(image)
    array = numbers(name, samples)
    if array.ndim not in (3, 4) or array.size == 0:
        raise UsageError(f"{name} needs three axes of space and at most one of volumes, not {array.shape}.")
    matrix = np.eye(4) if affine is None else numbers("affine", affine)
    if matrix.shape != (4, 4) or not np.isfinite(matrix).all() or not np.allclose(matrix[3], [0, 0, 0, 1]):
        raise UsageError("an affine is a finite 4 by 4 matrix whose last row is 0, 0, 0, 1.")
    volumes = array if array.ndim == 4 else array[..., None]
    return _native.Volume.of_array(volumes, matrix[:3].tolist(), slope, intercept, name, execution)


class Space:
    """The grid on which a bare array lies."""

    def __init__(self, of: _native.Volume) -> None:
        self.shape = tuple(of.shape)
        self.affine: NDArray[np.float64] = np.array([*of.affine, [0, 0, 0, 1]], float)

    def region(self, name: str, region: ImageLike, execution: _native.Execution) -> _native.Region:
        if is_path(region):
            return _native.Region.of_text(region, execution)
        if isinstance(region, SpatialImage):
            return _native.Region.of_volume(volume(name, region, None, execution), execution)
        array = numbers(name, region)
        if array.shape != self.shape:
            raise UsageError(
                f"{name} has the shape {array.shape}, and the image {self.shape}. "
                "Give a region on another grid as a nibabel image, and a sphere as 'X,Y,Z,R'."
            )
        return _native.Region.of_volume(volume(name, array, self.affine, execution), execution)

    def mask(
        self, mask: ImageLike | None, execution: _native.Execution
    ) -> tuple[_native.Region | None, bool]:
        """The region that was given, and whether the mask is automatic."""
        word = mask.lower() if isinstance(mask, str) else ""
        if mask is None or word in ("auto", "none"):
            return None, word == "auto"
        return self.region("mask", mask, execution), False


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


def gradient_table(
    scan: _native.Volume,
    gradients: GradientsLike | None,
    frame: str | None,
    has_affine: bool,
    execution: _native.Execution,
) -> _native.Gradients:
    files: Any = [] if gradients is None else [gradients] if is_path(gradients) else gradients
    if isinstance(files, tuple | list) and len(files) <= 2 and all(map(is_path, files)):
        if frame is not None:
            raise UsageError("a gradient file has the frame of its format. Give frame only with numbers.")
        if not has_affine:
            raise UsageError("a gradient file's axes depend on the scan's affine. Give affine too.")
        return _native.Gradients.of_files(scan, [os.fspath(file) for file in files], execution)
    if frame in ("fsl", "world") and not has_affine:
        raise UsageError(f"the axes of the frame '{frame}' depend on the scan's affine. Give affine too.")
    frame = frame or ("fsl" if has_affine else "voxel")
    b_values, vectors = _table_arrays(gradients)
    return _native.Gradients.of_arrays(scan, b_values.tolist(), vectors.tolist(), frame, execution)
