"""Exact histograms of flat pictures."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FilePath, execution, is_path, pixel_numbers, small_whole_numbers
from ._errors import UsageError

__all__ = ["histogram"]


def _in_rows(image: object) -> NDArray[Any]:
    """With no gap within a row. Counts do not depend on the pixels' order, so the axes may swap and turn."""
    pixels = pixel_numbers("image", image)
    if pixels.dtype != np.uint16:
        pixels = small_whole_numbers("an image that is not uint16", pixels, 255)
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4 or pixels.size == 0:
        raise UsageError(
            f"image needs the shape (rows, columns) or (rows, columns, 1 to 4), not {pixels.shape}."
        )
    if abs(pixels.strides[0]) < abs(pixels.strides[1]):
        pixels = pixels.swapaxes(0, 1)
    if pixels.strides[1] < 0:
        pixels = pixels[:, ::-1]
    is_packed = pixels[0].flags.c_contiguous and abs(pixels.strides[0]) >= pixels[0].nbytes
    return pixels if is_packed else pixels.copy()


def histogram(
    image: FilePath | ArrayLike,
    *,
    channels: Literal["grey", "rgb"] = "grey",
    device: str = "auto",
    threads: int | None = None,
) -> NDArray[np.uint64]:
    """The pixels at each of 256 levels, as `tracta hist` counts them. With "rgb", a column for each colour.

    Grey is (19595 R + 38470 G + 7471 B + 32768) >> 16.

    Args:
        image: A BMP, PNG, JPEG, TIFF or PGM file, or an array of grey or of R, G and B, with or without
            alpha, on its last axis. OpenCV's are in the order B, G, R: give `image[..., 2::-1]`.
            A uint16 sample counts by its high byte. Any other type must hold whole numbers from 0 to 255.
    """
    settings = execution(device, threads)
    if is_path(image):
        counts = _native.histogram_of_file(image, channels, settings)
    else:
        counts = _native.histogram_of_array(_in_rows(image), channels, settings)
    return counts[0] if len(counts) == 1 else counts.T
