"""Registration, which `tracta.register` and `tracta.warp` offer."""

import copy
import json
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FilePath, execution, is_path, numbers, shown
from ._errors import UsageError
from ._fibres import Fibres, native_fibres
from ._volumes import ImageLike, files_behind, has_affine, is_symmetric_matrix, volume

Contents = Literal["auto", "scalars", "vectors", "fsl-vectors", "tensors"]


def _matrix(grid: "_native.Grid") -> NDArray[np.float64]:
    return np.array([*grid[1], [0, 0, 0, 1]], float)


class Registration:
    """What `register` gives, and `warp` takes. Coordinates are world RAS millimetres."""

    moved: NDArray[np.float32]
    """The moving image on the fixed grid."""
    moving_affine: NDArray[np.float64]
    """From the moving image's voxel indices to its world."""
    fixed_affine: NDArray[np.float64]
    """The same for the fixed image, and so for `moved`."""
    matrix: NDArray[np.float64]
    """The rigid or affine part, from the moving world to the fixed one."""
    summary: dict[str, Any]
    """What the command's `--json` gives, such as the verdict on the match and its score."""

    def __init__(
        self, transform: _native.Transform, moved: NDArray[np.float32], summary: dict[str, Any]
    ) -> None:
        self._transform, self.moved, self.summary = transform, moved, summary
        self.moving_affine, self.fixed_affine = _matrix(transform.moving), _matrix(transform.fixed)
        self.matrix = np.array(summary["registration"]["moving_to_fixed"], float)

    def displacements(self, *, inverse: bool = False, threads: int | None = None) -> NDArray[np.float32]:
        """For each fixed voxel, the x, y and z that lead from it to its place in the moving image.

        With `inverse`, the same from each moving voxel. The files hold these with x and y negated, for ITK.
        """
        return (self._transform.inverted() if inverse else self._transform).field(execution("cpu", threads))

    def __repr__(self) -> str:
        found = self.summary["registration"]
        return f"<Registration: {found['type']}, {found['verdict']}>"


def register(
    moving: ImageLike,
    fixed: ImageLike,
    *,
    type: Literal["rigid", "affine", "warp"] = "warp",
    moving_affine: ArrayLike | None = None,
    fixed_affine: ArrayLike | None = None,
    keep_failed: bool = False,
    output: FilePath | None = None,
    format: str = "nii.gz",
    force: bool = False,
    device: str = "auto",
    threads: int | None = None,
) -> Registration:
    """Aligns one image of a head with another, of the same contrast or not, as `tracta register` does.

    Args:
        moving: A path, a nibabel image, or an array with `moving_affine`.
        fixed: The same, with `fixed_affine`.
        type: "warp" is an affine transform, then a smooth and invertible deformation.
        keep_failed: Warns of a registration that has plainly failed, which otherwise raises `Error`.
        output: A folder for the command's files, which `warp` and ANTs can apply later.
        format: Of those files.
        force: Replaces them.
    """
    settings = execution(device, threads)
    opened = []
    for name, image, affine in (("moving", moving, moving_affine), ("fixed", fixed, fixed_affine)):
        if not has_affine(image, affine):
            raise UsageError(f"{name} is an array, so it has no place in the world. Give {name}_affine too.")
        opened.append(volume(name, image, affine, settings))
    call = f"tracta.register({shown(moving)}, {shown(fixed)}, type={type!r})"
    inputs = files_behind([moving, fixed])
    transform, moved, summary = _native.register(
        opened[0],
        opened[1],
        str(type),
        bool(keep_failed),
        output,
        str(format),
        call,
        inputs,
        bool(force),
        settings,
    )
    return Registration(transform, moved, json.loads(summary))


def _carried_fibres(fibres: Fibres, transform: _native.Transform, settings: _native.Execution) -> Fibres:
    native_fibres(fibres)  # Refuses points that are not finite.
    if tensors := [name for name, data in fibres.point_data.items() if np.shape(data)[1:] in ((9,), (3, 3))]:
        raise UsageError(f"tensors on fibres are not turned. Remove {tensors[0]!r} from point_data.")
    carried = copy.copy(fibres)
    carried.points = transform.carry_points(np.ascontiguousarray(fibres.points, np.float32), settings)
    carried.point_data, carried.fibre_data = dict(fibres.point_data), dict(fibres.fibre_data)
    carried._grid = transform.fixed
    return carried


@overload
def warp(
    source: Fibres,
    transform: Registration | FilePath,
    *,
    inverse: bool = ...,
    device: str = ...,
    threads: int | None = ...,
) -> Fibres: ...
@overload
def warp(
    source: ImageLike,
    transform: Registration | FilePath,
    *,
    inverse: bool = ...,
    labels: bool = ...,
    holds: Contents = ...,
    tensor_layout: str | None = ...,
    affine: ArrayLike | None = ...,
    device: str = ...,
    threads: int | None = ...,
) -> NDArray[Any]: ...
def warp(
    source: ImageLike | Fibres,
    transform: Registration | FilePath,
    *,
    inverse: bool = False,
    labels: bool = False,
    holds: Contents = "auto",
    tensor_layout: str | None = None,
    affine: ArrayLike | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> NDArray[Any] | Fibres:
    """Carries an image or fibres from the moving image's space to the fixed one's, as `tracta warp` does.

    An image comes back as an array on the fixed grid, and `tracta.tracts.Fibres` as new ones.

    Args:
        source: Fibres, or an image as a path, a nibabel image or an array.
        transform: What `register` gave, or the folder that it wrote.
        inverse: Carries it from the fixed space to the moving one.
        labels: Takes each value from the nearest voxel, and keeps its type.
        holds: What the volumes are. Vectors and tensors are turned, and "auto" refuses one in doubt.
        tensor_layout: The order and axes of tensors, given and returned. By default "mrtrix".
        affine: Of an array. Without it the array lies on the grid from which it is carried.
    """
    settings = execution(device, threads)
    if isinstance(transform, Registration):
        native = transform._transform.inverted() if inverse else transform._transform
    elif is_path(transform):
        native = _native.Transform.of_folder(transform, bool(inverse), isinstance(source, Fibres), settings)
    else:
        raise UsageError("transform takes what register() gave, or the folder that it wrote.")
    if isinstance(source, Fibres):
        if labels or holds != "auto" or tensor_layout is not None or affine is not None:
            raise UsageError("labels, holds, tensor_layout and affine are only for images. Leave them out.")
        return _carried_fibres(source, native, settings)
    if not has_affine(source, affine):
        shape, own = tuple(native.moving[0]), numbers("source", source).shape
        if own[:3] != shape:
            raise UsageError(
                f"source has the shape {own}, and the grid from which it would be carried {shape}. "
                "Check inverse, or give affine; fibres must be tracta.tracts.Fibres."
            )
        affine = _matrix(native.moving)
    opened = volume("source", source, affine, settings)
    return native.carry_volume(
        opened, bool(labels), str(holds), tensor_layout, is_symmetric_matrix(source), settings
    )
