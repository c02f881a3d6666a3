"""A scan with its acquisition, and the inputs that `dwi.clean` and `run` share."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FilePath, is_path, shown
from ._errors import UsageError
from ._volumes import (
    BvecAxes,
    GradientsLike,
    ImageLike,
    Space,
    files_behind,
    gradient_table,
    has_affine,
    open_scan,
)
from ._volumes import volume as open_volume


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

    __module__ = "tracta.dwi"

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


@dataclass(frozen=True)
class OpenedScan:
    volume: _native.Volume
    given: _native.GivenScan
    reverse_path: FilePath | None
    reverse: _native.GivenScan | None
    finds_reverse: bool
    mask: _native.Region
    own_slice_axis: int | None
    inputs: list[str]
    shown: str
    """How a report names it."""

    def with_options(self, options: dict[str, str]) -> dict[str, str]:
        has_own = self.own_slice_axis is not None and "phase_encode" not in options
        own = {"slice_axis": str(self.own_slice_axis)} if has_own else {}
        return own | options | {"reverse": "auto" if self.finds_reverse else "given"}


def open_for_cleaning(
    dwi: ImageLike | Scan,
    gradients: GradientsLike | None,
    affine: ArrayLike | None,
    bvec_axes: BvecAxes | None,
    series: int | None,
    reverse: ImageLike | Scan | None,
    mask: ImageLike,
    settings: _native.Execution,
    pairs: bool = False,
) -> OpenedScan:
    """With `pairs`, a folder of DICOM may hold two series with opposite phase encodings."""
    source, acquisition, slice_axis = dwi, None, None
    if isinstance(source, Scan):
        acquisition, affine = _acquisition(source), source.affine if affine is None else affine
        gradients = (source.bvals, source.bvecs) if gradients is None else gradients
        slice_axis, source = source.slice_axis, source.data
    if not has_affine(source, affine):
        raise UsageError("dwi is an array, so its voxels have no size. Give affine too.")
    if pairs and is_path(source) and series is None and affine is None:
        opened, table = _native.volume_of_pair(source, settings), gradient_table(gradients, bvec_axes, True)
    else:
        opened, table = open_scan(source, gradients, affine, bvec_axes, series, settings)
    space = Space(opened, True)
    is_automatic = isinstance(reverse, str) and reverse == "auto"
    return OpenedScan(
        opened,
        _native.GivenScan(opened, table, acquisition),
        reverse if is_path(reverse) and not is_automatic else None,
        None if reverse is None or is_path(reverse) else _reversed_scan(reverse, space, settings),
        is_automatic,
        space.mask(mask, settings),
        slice_axis,
        files_behind([dwi, reverse, mask]),
        shown("DICOM" if space.is_dicom else dwi),
    )


def name_list(names: str | Sequence[str]) -> str:
    return names if isinstance(names, str) else ",".join(map(str, names))


def _acquisition(scan: Scan) -> "_native.Acquisition":
    return list(scan.phase_encodings), bool(scan.is_interpolated), json.dumps(scan.sidecar)


def _reversed_scan(reverse: ImageLike | Scan, space: Space, settings: _native.Execution) -> _native.GivenScan:
    if isinstance(reverse, Scan):
        opened, table = open_scan(reverse.data, reverse, reverse.affine, None, None, settings)
        return _native.GivenScan(opened, table, _acquisition(reverse))
    affine = None if has_affine(reverse, None) else space.affine
    return _native.GivenScan(open_volume("reverse", reverse, affine, settings), None, None)
