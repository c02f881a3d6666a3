"""Diffusion kurtosis, which `tracta.dwi` offers."""

import json

from numpy.typing import ArrayLike

from . import _native
from ._arguments import execution, option_texts
from ._volumes import BvecAxes, GradientsLike, ImageLike, Maps, Space, has_affine, open_scan


def kurtosis(
    dwi: ImageLike,
    gradients: GradientsLike | None = None,
    *,
    affine: ArrayLike | None = None,
    bvec_axes: BvecAxes | None = None,
    series: int | None = None,
    mask: ImageLike | None = "auto",
    bmax: float | None = None,
    fix_gradients: bool = True,
    device: str = "auto",
    threads: int | None = None,
) -> Maps:
    """Fits diffusion kurtosis to a scan of two or more shells, as `tracta dwi kurtosis` does.

    It gives mk, ak, rk, kfa, fa, md, tensor and kurtosis, the last two in MRtrix3's layouts and in world
    axes. The arguments are those of `tracta.dti.fit`, but for this one:

    Args:
        bmax: Leaves out the volumes with a higher b, in s/mm²; inf takes all. By default the shells up to
            3000 are used.
    """
    settings = execution(device, threads)
    scan, table = open_scan(dwi, gradients, affine, bvec_axes, series, settings)
    space = Space(scan, has_affine(dwi, affine))
    arrays, summary = _native.kurtosis(
        scan, table, space.mask(mask, settings), option_texts({"bmax": bmax}), bool(fix_gradients), settings
    )
    return Maps(arrays, space, json.loads(summary))
