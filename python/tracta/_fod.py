"""Spherical deconvolution, which `tracta.dwi` offers."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FilePath, execution, is_path, numbers, option_texts
from ._errors import UsageError
from ._volumes import BvecAxes, GradientsLike, ImageLike, Maps, Space, has_affine, open_scan, volume

Responses: TypeAlias = FilePath | Sequence[FilePath] | Sequence[ArrayLike] | Mapping[str, ArrayLike]

_TISSUES = ("wm", "gm", "csf")


class Fods(Maps):
    """What `fod` gives: arrays by name, on the scan's grid and 0 outside the mask.

    `fod` holds MRtrix3's 45 spherical harmonics on its last axis, and `peaks` three vectors, in world axes.
    """

    __module__ = "tracta.dwi"

    responses: dict[str, NDArray[np.float64]]
    """By tissue, with a row for each shell that was deconvolved. `fod` takes them back as they are."""

    def __init__(self, maps: dict[str, NDArray[Any]], space: Space, summary: dict[str, Any]) -> None:
        super().__init__(maps, space, summary, "fod")
        self.responses = {name: _padded(rows) for name, rows in summary["fod"]["responses"].items()}


def fod(
    dwi: ImageLike,
    gradients: GradientsLike | None = None,
    *,
    affine: ArrayLike | None = None,
    bvec_axes: BvecAxes | None = None,
    series: int | None = None,
    mask: ImageLike | None = "auto",
    method: Literal["auto", "csd", "msmt"] = "auto",
    response: Responses | None = None,
    directions: FilePath | ArrayLike | None = None,
    maps: Sequence[str] | None = None,
    fix_gradients: bool = True,
    device: str = "auto",
    threads: int | None = None,
) -> Fods:
    """Finds the fibre orientation distribution in every voxel of the mask, as `tracta dwi fod` does.

    The arguments are those of `tracta.dti.fit`, but for these:

    Args:
        method: "auto" is "msmt" for two or more shells, and else "csd".
        response: MRtrix3's files, or arrays with a row for each shell: a list of white matter's and then grey
            matter's and CSF's, or a dictionary by "wm", "gm" and "csf". By default they are estimated.
        directions: Where an FOD may not be negative: a file, or rows of unit vectors in world axes.
        maps: Some of fod, peaks, gm, csf and mask; by default, all that the method gives. ["responses"]
            stops after the responses.
    """
    settings = execution(device, threads)
    scan, table = open_scan(dwi, gradients, affine, bvec_axes, series, settings)
    space = Space(scan, has_affine(dwi, affine))
    given = _response_list(response)
    are_files = all(map(is_path, given))
    arrays, summary = _native.fod_maps(
        scan,
        table,
        space.mask(mask, settings),
        option_texts({"method": method}),
        given if are_files else [],
        [] if are_files else [_rows("response", one) for one in given],
        directions if is_path(directions) else None,
        [] if directions is None or is_path(directions) else _rows("directions", directions, 3),
        maps if maps is None or isinstance(maps, str) else ",".join(maps),
        bool(fix_gradients),
        settings,
    )
    return Fods(arrays, space, json.loads(summary))


def peaks(fod: Maps | ImageLike, *, device: str = "auto", threads: int | None = None) -> NDArray[np.float32]:
    """The three largest maxima of each FOD, as nine numbers on the last axis.

    They are vectors in the harmonics' axes, whose lengths are their amplitudes. The longest is first, and
    those that are missing are 0.

    Args:
        fod: What `fod` gave, or an image of MRtrix3's spherical harmonics, up to degree 16.
    """
    settings = execution(device, threads)
    if isinstance(fod, Maps) and "fod" not in fod:
        raise UsageError("these maps lack the FOD. Give the result of fod(), with 'fod' among its maps.")
    return _native.fod_peaks(
        volume("fod", fod["fod"] if isinstance(fod, Maps) else fod, None, settings), settings
    )


def _padded(rows: list[list[float]]) -> NDArray[np.float64]:
    width = max(map(len, rows))
    return np.array([row + [0.0] * (width - len(row)) for row in rows])


def _response_list(response: Responses | None) -> list[Any]:
    if isinstance(response, Mapping):
        if "wm" not in response or not set(response) <= set(_TISSUES):
            raise UsageError("a dictionary of responses needs the key 'wm', and may have 'gm' and 'csf'.")
        return [response[tissue] for tissue in _TISSUES if tissue in response]
    if response is None:
        return []
    if is_path(response) or isinstance(response, np.ndarray):
        return [response]
    listed: list[Any] = list(response)  # type: ignore[arg-type]
    # The rows of one response. Several tissues come with several shells, so their first has two axes.
    return [listed] if listed and np.ndim(listed[0]) < 2 and not any(map(is_path, listed)) else listed


def _rows(name: str, value: Any, columns: int | None = None) -> list[list[float]]:
    array = numbers(name, value).astype(float)
    if array.ndim == 1 and columns is None:
        # As `numpy.loadtxt` gives a file of one row or one column. Only a fibre's terms alternate in sign.
        array = array[None] if array.size > 1 and array[1] < -0.05 * array[0] else array[:, None]
    if array.ndim != 2 or array.size == 0 or columns not in (None, array.shape[1]):
        wanted = (
            f"rows of {columns} numbers" if columns else "an array for each tissue, with a row for each shell"
        )
        raise UsageError(f"{name} needs {wanted}, not the shape {array.shape}.")
    rows: list[list[float]] = array.tolist()
    return rows
