"""Diffusion scans as they leave the scanner.

A scan is a path to NIfTI, NRRD or MRtrix's .mif, a folder of DICOM or an enhanced DICOM file, a nibabel
image, or an array with its volumes on the last axis.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FilePath, execution
from ._errors import UsageError
from ._volumes import BvecAxes, GradientsLike, ImageLike, files_behind, has_affine, open_scan

__all__ = ["PhaseEncoding", "Scan", "convert", "load"]


class PhaseEncoding(NamedTuple):
    """The direction in which one volume is distorted."""

    axis: int
    """Of the array: 0, 1 or 2."""
    sign: int
    """1 towards higher indices (BIDS's "j"), -1 towards lower ones ("j-"), and 0 where it is not known."""
    readout_seconds: float
    """BIDS's TotalReadoutTime, or 0 where it is not known."""


@dataclass(frozen=True, eq=False)
class Scan:
    """What `load` gives. `dti.fit(scan.data, scan, affine=scan.affine)` fits it."""

    data: NDArray[np.float32] = field(repr=False)
    """The values, with any scaling applied, and the volumes on the fourth axis."""
    affine: NDArray[np.float64] = field(repr=False)
    """From voxel indices to world RAS millimetres."""
    bvals: NDArray[np.float64] = field(repr=False)
    bvecs: NDArray[np.float64] = field(repr=False)
    """A row a volume, in the axes of a .bvec."""
    phase_encodings: list[PhaseEncoding] = field(repr=False)
    """One for each volume, or none where nothing is known."""
    slice_axis: int
    """The array's axis across the acquired slices."""
    is_interpolated: bool
    """Whether the scanner made more voxels in a slice than it measured."""
    sidecar: dict[str, Any] = field(repr=False)
    """The scanner's settings in BIDS's keys, with nothing that could identify a person."""


def load(path: FilePath, gradients: GradientsLike | None = None, *, series: int | None = None) -> Scan:
    """Reads a scan with its gradient table and its sidecars.

    Args:
        gradients: As in `dti.fit`, in place of the scan's own.
        series: The number of a DICOM series, where there are several.
    """
    settings = execution("cpu", None)
    volume, table = open_scan(path, gradients, None, None, series, settings)
    data, b_values, vectors, encodings, slice_axis, is_interpolated, sidecar = _native.scan_arrays(
        volume, table, settings
    )
    return Scan(
        data if data.ndim == 4 else data[..., None],
        np.array([*volume.affine, [0, 0, 0, 1]], float),
        np.array(b_values),
        np.array(vectors),
        [PhaseEncoding(*encoding) for encoding in encodings],
        slice_axis,
        is_interpolated,
        json.loads(sidecar),
    )


def convert(
    dwi: ImageLike,
    output: FilePath,
    gradients: GradientsLike | None = None,
    *,
    series: int | None = None,
    affine: ArrayLike | None = None,
    bvec_axes: BvecAxes | None = None,
    force: bool = False,
    threads: int | None = None,
) -> list[Path]:
    """Writes a scan as `tracta dwi convert` does, and returns the files.

    Args:
        output: Ends in .nii.gz or .nii, which get a .bval, .bvec and .json, or in .mif, .mif.gz or .nrrd.
        gradients: As in `dti.fit`, with `bvec_axes`. A scan given by its path brings its own.
        series: The number of a DICOM series, where there are several.
        affine: Of an array.
        force: Replaces files that exist.
    """
    if not has_affine(dwi, affine):
        raise UsageError("dwi is an array, so it has no place in the world. Give affine too.")
    settings = execution("cpu", threads)
    volume, table = open_scan(dwi, gradients, affine, bvec_axes, series, settings)
    return _native.convert_scan(volume, table, output, bool(force), files_behind([dwi]), settings)
