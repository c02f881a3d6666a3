"""Tensor maps and fibres from a diffusion scan.

An image is a path to NIfTI, NRRD or .mif, a nibabel image, or an array whose first three axes are space.
A scan may also be DICOM, as a folder or an enhanced file.
Coordinates are world RAS millimetres, and vectors and tensors are in world axes. An array without an
`affine` has voxels of 1 mm, and its own axes as the world's.

A region is an image, matched in world space; an array on the grid at hand; or the command line's text,
such as "12,-20,8,5", "plane:x=0" or "atlas.nii.gz:17".
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FilePath, execution, is_path, option_texts, shown
from ._errors import UsageError
from ._fibres import Fibres
from ._tracking import SharedTrackOptions, track_request, track_with, tracked_fibres, with_help
from ._volumes import (
    BvecAxes,
    GradientsLike,
    ImageLike,
    Maps,
    Space,
    files_behind,
    fitted_volume,
    has_affine,
    is_symmetric_matrix,
    open_scan,
    placed_region,
    region_list,
    volume,
)

__all__ = ["Check", "Fibres", "Maps", "Run", "TrackOptions", "Tracker", "check", "fit", "run", "stats"]

Method: TypeAlias = Literal["ols", "wls", "iwls"]
TensorLayout: TypeAlias = Literal["mrtrix", "fsl", "dipy", "ants", "symmatrix"]


class TrackOptions(SharedTrackOptions, total=False):
    """The keywords of `Tracker.track`, whose help describes them, and of `run`."""

    integrator: Literal["euler", "rk2", "rk4"]
    angle: float
    fa_stop: float


@with_help(_native.fit_help, 8)
def fit(
    dwi: ImageLike,
    gradients: GradientsLike | None = None,
    *,
    affine: ArrayLike | None = None,
    bvec_axes: BvecAxes | None = None,
    series: int | None = None,
    mask: ImageLike | None = "auto",
    method: Method | None = None,
    bmax: float | None = None,
    fix_gradients: bool = True,
    maps: Sequence[str] = _native.default_maps,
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
        series: The number of a DICOM series, where there are several.
        mask: "auto" finds the brain, None takes every voxel, and anything else is a region.
        fix_gradients: Mends a table that is clearly flipped or swapped, with a warning. False skips this.
        maps: Beside the defaults there are trace, l1, l2, l3, v2, v3, cl, cp, cs, mode and residual.
    """
    settings = execution(device, threads)
    request, space = _fit_request(
        dwi, gradients, affine, bvec_axes, series, mask, method, bmax, fix_gradients, settings
    )
    arrays, summary = request.fit(_map_list(maps), settings)
    return Maps(arrays, space, json.loads(summary))


@dataclass(frozen=True, eq=False)
class Check:
    """What `check` gives."""

    verdict: Literal["right", "wrong", "unclear"]
    message: str
    axes: str
    """Those of the table to use, in terms of the given one's, such as "x -y z"."""
    ranking: dict[str, float] = field(repr=False)
    """The fibres' mean length in millimetres for each flip and swap, longest first."""
    bvals: NDArray[np.float64] = field(repr=False)
    bvecs: NDArray[np.float64] = field(repr=False)
    """The table to use, a row a volume: in the axes of the numbers that were given, or else of a .bvec."""


def check(
    dwi: ImageLike,
    gradients: GradientsLike | None = None,
    *,
    affine: ArrayLike | None = None,
    bvec_axes: BvecAxes | None = None,
    series: int | None = None,
    mask: ImageLike | None = "auto",
    method: Method | None = None,
    bmax: float | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> Check:
    """Finds a flipped or swapped gradient table, as `tracta dti check` does. The arguments are `fit`'s."""
    settings = execution(device, threads)
    request, _ = _fit_request(dwi, gradients, affine, bvec_axes, series, mask, method, bmax, False, settings)
    summary, message, b_values, vectors = request.check(settings)
    found = json.loads(summary)["gradient_check"]
    ranking = {variant["axes"]: variant["mean_length_mm"] for variant in found["ranking"]}
    return Check(found["verdict"], message, found["best"], ranking, np.array(b_values), np.array(vectors))


@dataclass(frozen=True, eq=False)
class Run:
    """What `run` gives."""

    maps: Maps
    fibres: Fibres
    verdict: Literal["good", "unknown", "caution", "problem"]
    """The gravest of the report's checks, which `summary["report"]["checks"]` lists."""
    report: str = field(repr=False)
    """The text of report.html."""
    summary: dict[str, Any] = field(repr=False)
    """What the command's `--json` gives of each step."""
    quality: dict[str, Any] = field(repr=False)
    """What quality.json holds."""


def run(
    dwi: ImageLike,
    gradients: GradientsLike | None = None,
    *,
    output: FilePath | None = None,
    force: bool = False,
    affine: ArrayLike | None = None,
    bvec_axes: BvecAxes | None = None,
    series: int | None = None,
    mask: ImageLike | None = "auto",
    method: Method | None = None,
    bmax: float | None = None,
    fix_gradients: bool = True,
    maps: Sequence[str] = _native.default_maps,
    format: Literal["nii.gz", "nii", "nrrd", "mif", "mif.gz"] = "nii.gz",
    tensor_layout: TensorLayout | None = None,
    device: str = "auto",
    threads: int | None = None,
    **tracking: Unpack[TrackOptions],
) -> Run:
    """From a scan to its mask, gradient check, maps, fibres and report, as `tracta dti run` does.

    It takes the arguments of `fit` and of `Tracker.track`, and these:

    Args:
        output: A folder that gets the same files as the command's. Without it nothing is written.
        force: Replaces the results in that folder.
        format: Of the maps' files.
        tensor_layout: Of the tensor's file.
    """
    settings = execution(device, threads)
    request, space = _fit_request(
        dwi, gradients, affine, bvec_axes, series, mask, method, bmax, fix_gradients, settings
    )
    given = {
        "bvec_axes": bvec_axes,
        "series": series,
        "mask": mask,
        "method": method,
        "bmax": bmax,
        **tracking,
    }
    keywords = (
        f"{name}={shown(value)}" for name, value in given.items() if value is not None or name == "mask"
    )
    # A DICOM folder is often named after the patient.
    scan = shown("DICOM" if space.is_dicom else dwi)
    call = f"tracta.dti.run({', '.join([scan, shown(gradients), *keywords])})"
    regions = [*region_list(tracking.get("include")), *region_list(tracking.get("exclude"))]
    arrays, fibres, properties, report, quality, text = request.run(
        track_request(space, tracking, settings, on_fods=False),
        _map_list(maps),
        output,
        format,
        tensor_layout,
        force,
        files_behind([dwi, mask, tracking.get("seed_mask"), *regions]),
        call,
        settings,
    )
    summary = json.loads(text)
    tracked = tracked_fibres(fibres, properties, space, summary)
    verdict = summary["report"]["verdict"]
    return Run(Maps(arrays, space, summary), tracked, verdict, report, summary, json.loads(quality))


def stats(
    subjects: Maps | FilePath | Iterable[FilePath] | Mapping[str, Maps | FilePath],
    *,
    rois: Mapping[str, ImageLike] | None = None,
    labels: ImageLike | None = None,
    label_table: FilePath | None = None,
    affine: ArrayLike | None = None,
    threads: int | None = None,
) -> list[dict[str, Any]]:
    """The rows of `tracta dti stats`, which `pandas.DataFrame` takes as they are.

    Each has `subject`, `region`, `map`, `n`, `mean`, `sd` and `median`. A value that does not exist is NaN.

    Args:
        subjects: Folders of maps, each named as the command names it; or folders and results of `fit` by
            name; or one such result, whose subject is "scan".
        rois: Regions by name. With neither them nor `labels`, the one region is the fit's mask.
        labels: An image whose every label is a region. In its path, and in a region's, {subject} stands
            for the subject's name.
        label_table: A file with the labels' names.
        affine: Of regions and labels that are arrays; by default that of a single result of `fit`.
    """
    settings = execution("cpu", threads)
    if isinstance(subjects, Maps) and affine is None:
        affine = subjects.affine
    named = _named_subjects(subjects)
    tables = _native.region_statistics(
        [
            (str(name), None, {map: volume(map, array, one.affine, settings) for map, array in one.items()})
            if isinstance(one, Maps)
            else (str(name), one, {})
            for name, one in named.items()
        ],
        [(name, placed_region(name, region, affine, settings)) for name, region in (rois or {}).items()],
        None if labels is None else placed_region("labels", labels, affine, settings),
        label_table,
        settings,
    )
    return [
        {
            "subject": subject,
            "region": region,
            "map": map,
            "n": int(n),
            "mean": mean,
            "sd": sd,
            "median": median,
        }
        for subject, (regions, maps, values) in zip(named, tables, strict=True)
        for (region, map), (n, mean, sd, median) in zip(product(regions, maps), values.tolist(), strict=True)
    ]


class Tracker:
    """Follows the principal direction of a tensor field, which stays on its device between calls.

    Args:
        tensor: What `fit` gave, or an image of six volumes.
        affine: Of an array.
        tensor_layout: The order and axes of the six, as `--tensor-layout` takes them. By default "mrtrix",
            which `fit` gives, or what a file says. "fsl" and "dipy" are in the axes of a .bvec and
            "ants" in those of the voxels, so they need an affine.
        mask: Fibres stay inside it. "auto" is where the tensor is not zero, and None the whole grid.
    """

    def __init__(
        self,
        tensor: Maps | ImageLike,
        *,
        affine: ArrayLike | None = None,
        tensor_layout: TensorLayout | None = None,
        mask: ImageLike | None = "auto",
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        is_in_world = tensor._is_in_world if isinstance(tensor, Maps) else has_affine(tensor, affine)
        if isinstance(tensor, Maps):
            if "tensor" not in tensor:
                raise UsageError("these maps lack the tensor. Fit with 'tensor' among the maps.")
            if affine is not None or tensor_layout is not None:
                raise UsageError("do not pass affine or tensor_layout with the result of fit(): it has both.")
        elif tensor_layout is None and is_symmetric_matrix(tensor):
            raise UsageError(
                "this image is marked as a symmetric matrix, which names no axes. "
                "Give tensor_layout: 'dipy' or 'ants' by its writer, or 'symmatrix' for world axes."
            )
        if str(tensor_layout).lower() in ("fsl", "dipy", "ants") and not is_in_world:
            raise UsageError(
                f"the axes of the layout '{tensor_layout}' depend on the affine. Give affine too."
            )
        settings = execution(device, threads)
        tensors = (
            fitted_volume(tensor, "tensor", settings)
            if isinstance(tensor, Maps)
            else volume("tensor", tensor, affine, settings)
        )
        self._threads = threads
        self._space = Space(tensors, is_in_world)
        self._tracker = _native.Tracker.of_tensors(
            tensors, tensor_layout, self._space.mask(mask, settings), settings
        )

    @with_help(_native.track_help, 12)
    def track(self, *, threads: int | None = None, **options: Unpack[TrackOptions]) -> Fibres:
        """Grows a fibre both ways from each seed, as `tracta dti track` does.

        Lengths are in millimetres, and the angle is in degrees.

        Args:
            seed_mask: The region in which seeds fall; by default the tracker's mask.
            seed_points: Seeds instead as rows of x, y and z, or a file of them.
            include: Regions that a fibre must all touch.
            exclude: Regions that it must not touch.
        """
        threads = self._threads if threads is None else threads
        return track_with(self._tracker, self._space, options, threads, on_fods=False)


def _fit_request(
    dwi: ImageLike,
    gradients: GradientsLike | None,
    affine: ArrayLike | None,
    bvec_axes: BvecAxes | None,
    series: int | None,
    mask: ImageLike | None,
    method: Method | None,
    bmax: float | None,
    fix_gradients: bool,
    settings: _native.Execution,
) -> tuple[_native.FitRequest, Space]:
    scan, table = open_scan(dwi, gradients, affine, bvec_axes, series, settings)
    space = Space(scan, has_affine(dwi, affine))
    options = option_texts({"method": method, "bmax": bmax})
    return _native.FitRequest(scan, table, space.mask(mask, settings), options, bool(fix_gradients)), space


def _named_subjects(subjects: Any) -> Mapping[str, Maps | FilePath]:
    if isinstance(subjects, Maps):
        return {"scan": subjects}
    if isinstance(subjects, Mapping):
        return subjects
    folders = [subjects] if is_path(subjects) else list(subjects)
    if not all(map(is_path, folders)):
        raise UsageError("give the results of fit() by name, as in {'s01': maps}.")
    return dict(zip(map(str, _native.subject_names(folders)), folders, strict=True))


def _map_list(maps: Sequence[str]) -> str:
    return maps if isinstance(maps, str) else ",".join(maps)
