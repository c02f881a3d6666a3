"""Diffusion scans as they leave the scanner, their crossing fibres and their named bundles.

A scan is a path to NIfTI, NRRD or MRtrix's .mif, a folder of DICOM or an enhanced DICOM file, a nibabel
image, or an array with its volumes on the last axis.
"""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FilePath, execution, option_texts
from ._bundles import Bundle, Bundles, bundles
from ._errors import UsageError
from ._fod import Fods, fod, peaks
from ._fod_tracking import Tracker, TrackOptions, track
from ._kurtosis import kurtosis
from ._scans import PhaseEncoding, Scan, name_list, open_for_cleaning
from ._volumes import BvecAxes, GradientsLike, ImageLike, files_behind, has_affine, open_scan

__all__ = [
    "Bundle",
    "Bundles",
    "Cleaned",
    "Fods",
    "PhaseEncoding",
    "Scan",
    "TrackOptions",
    "Tracker",
    "bundles",
    "clean",
    "convert",
    "fod",
    "kurtosis",
    "load",
    "peaks",
    "track",
]

Step: TypeAlias = Literal["denoise", "unring", "distortion", "motion", "bias"]


@dataclass(frozen=True, eq=False)
class Cleaned:
    """What `clean` gives. The images are on the scan's grid, and None where their step did not run."""

    scan: Scan
    """With its gradients turned, and the volumes of a whole reversed series after its own."""
    verdict: Literal["usable", "care", "unusable"] | None
    """None with `only`, as `quality` and `report` are."""
    quality: dict[str, Any] | None = field(repr=False)
    """What quality.json holds."""
    report: str | None = field(repr=False)
    """The text of report.html."""
    motion: list[dict[str, float]] = field(repr=False)
    """The rows of motion.csv, which `pandas.DataFrame` takes as they are."""
    summary: dict[str, Any] = field(repr=False)
    """What the command's `--json` gives. `summary["steps"]` says what each step did, or why not."""
    mask: NDArray[np.bool_] | None = field(repr=False, default=None)
    noise: NDArray[np.float32] | None = field(repr=False, default=None)
    field_hz: NDArray[np.float32] | None = field(repr=False, default=None)
    bias: NDArray[np.float32] | None = field(repr=False, default=None)


def load(path: FilePath, gradients: GradientsLike | None = None, *, series: int | None = None) -> Scan:
    """Reads a scan with its gradient table and its sidecars.

    Args:
        gradients: As in `dti.fit`, in place of the scan's own.
        series: The number of a DICOM series, where there are several.
    """
    settings = execution("cpu", None)
    volume, table = open_scan(path, gradients, None, None, series, settings)
    return _scan(_native.scan_arrays(volume, table, settings), volume)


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


def clean(
    dwi: ImageLike | Scan,
    gradients: GradientsLike | None = None,
    *,
    output: FilePath | None = None,
    force: bool = False,
    affine: ArrayLike | None = None,
    bvec_axes: BvecAxes | None = None,
    series: int | None = None,
    only: Step | Sequence[Step] | None = None,
    skip: Step | Sequence[Step] | None = None,
    reverse: ImageLike | Scan | None = "auto",
    phase_encode: str | None = None,
    readout: float | None = None,
    slice_axis: int | None = None,
    mask: ImageLike = "auto",
    fix_gradients: bool = True,
    format: Literal["nii.gz", "nii", "nrrd", "mif", "mif.gz"] = "nii.gz",
    device: str = "auto",
    threads: int | None = None,
) -> Cleaned:
    """Removes noise, ringing, distortion, motion, dropout and bias, as `tracta dwi clean` does.

    Args:
        gradients: As in `dti.fit`, with `bvec_axes`. A path and a `Scan` bring their own.
        output: A folder that gets the same files as the command's. Without it nothing is written.
        force: Replaces the results in that folder.
        affine: Of an array, which needs one, since the steps go by millimetres.
        series: The number of a DICOM series, where there are several.
        only: Does only these steps, and gives no verdict.
        skip: Does all but these.
        reverse: The opposite phase encoding: a path, a `Scan`, or b=0 volumes as an image or an array on the
            scan's grid. "auto" looks for the one that belongs to a path, and None takes none.
        phase_encode: Such as "j-" or "AP", in place of the scan's own.
        readout: The total readout time in seconds, in place of the scan's own.
        slice_axis: The array's axis across the acquired slices, in place of the scan's own.
        mask: The brain in the first b=0 volume. Every voxel is cleaned whatever it is.
        format: Of the images' files.
    """
    settings = execution(device, threads)
    scan = open_for_cleaning(dwi, gradients, affine, bvec_axes, series, reverse, mask, settings)
    given = {"phase_encode": phase_encode, "readout": readout, "slice_axis": slice_axis}
    lists = {name: name_list(steps) for name, steps in (("only", only), ("skip", skip)) if steps is not None}
    options = option_texts(given) | lists
    words = [scan.shown, *(f"{name}={text}" for name, text in options.items())]
    options |= {"format": str(format), "gradients": "mend" if fix_gradients else "keep"}
    arrays, images, motion, report, quality, summary = _native.clean_scan(
        scan.given,
        scan.reverse_path,
        scan.reverse,
        scan.mask,
        scan.with_options(options),
        output,
        bool(force),
        scan.inputs,
        f"tracta.dwi.clean({', '.join(words)})",
        settings,
    )
    figures = json.loads(quality) if quality else None
    rows = [
        {name: float(text or "nan") for name, text in row.items()}
        for row in csv.DictReader(motion.splitlines())
    ]
    verdict = figures["verdict"] if figures else None
    return Cleaned(
        _scan(arrays, scan.volume), verdict, figures, report or None, rows, json.loads(summary), **images
    )


def _scan(arrays: "_native.ScanArrays", volume: _native.Volume) -> Scan:
    data, b_values, vectors, encodings, slice_axis, is_interpolated, sidecar = arrays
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
