"""Checks and conversions that the modules share."""

import operator
import os
from collections.abc import Mapping
from typing import Any, SupportsIndex, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import UsageError

FilePath: TypeAlias = str | os.PathLike[str]

_MAX_THREADS = 1024


def is_path(value: object) -> TypeGuard[FilePath]:
    return isinstance(value, str | os.PathLike)


def whole(name: str, value: SupportsIndex, low: int = 0, high: int = 2**63 - 1) -> int:
    if not hasattr(value, "__index__") or getattr(value, "shape", None):
        raise UsageError(f"{name} takes a whole number, not a {type(value).__name__}.")
    number = operator.index(value)
    if not low <= number <= high:
        raise UsageError(f"{name} takes a whole number from {low} to {high}, not {number}.")
    return number


def whole_or_zero(name: str, value: SupportsIndex | None, high: int = 2**63 - 1) -> int:
    """The library takes 0 for a count that is not given."""
    return 0 if value is None else whole(name, value, 1, high)


def option_texts(options: Mapping[str, object]) -> dict[str, str]:
    """As the library's tables of options take them. None stands for the default."""
    texts = {}
    for name, value in options.items():
        if np.ndim(value):  # type: ignore[arg-type]
            raise UsageError(f"{name} takes one value, not an array.")
        if value is not None:
            texts[name] = str(value.item() if isinstance(value, np.generic | np.ndarray) else value)
    return texts


def execution(device: str, threads: int | None) -> _native.Execution:
    return _native.Execution(str(device), whole_or_zero("threads", threads, _MAX_THREADS))


def numbers(name: str, value: Any) -> NDArray[Any]:
    """The same values, aligned and in a type that the library reads. Copies only where it must."""
    if np.ma.is_masked(value):
        raise UsageError(f"{name} is a masked array. Choose what its masked values are, with filled().")
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise UsageError(f"{name} needs real numbers, not {array.dtype}.")
    if array.dtype.kind == "b":
        return array.view(np.uint8)
    size = min(max(array.itemsize, 4), 8) if array.dtype.kind == "f" else array.itemsize
    array = np.require(array, f"={array.dtype.kind}{size}", "A")
    # NumPy takes an axis of one item as aligned whatever its stride.
    return array.copy("K") if any(stride % size for stride in array.strides) else array


def pixel_numbers(name: str, image: Any) -> NDArray[Any]:
    # A memory map has a mode too.
    if hasattr(image, "getbands") and image.mode not in ("L", "LA", "RGB", "RGBA", "I;16", "I;16B"):
        raise UsageError("this Pillow image does not hold grey or RGB levels. Give image.convert('RGB').")
    return numbers(name, image)


def small_whole_numbers(name: str, value: Any, high: int) -> NDArray[np.uint8]:
    array = numbers(name, value)
    if array.dtype == np.uint8 and high == 255:
        return array
    if array.size and not (
        array.min() >= 0 and array.max() <= high and (array.astype(np.uint8) == array).all()
    ):
        raise UsageError(f"{name} needs whole numbers from 0 to {high}.")
    return array.astype(np.uint8, copy=False)


def shown(value: object) -> str:
    """An argument as a report shows it, without its folder."""
    if is_path(value):
        return repr(os.path.basename(value))
    if isinstance(value, list | tuple) and len(value) <= 8:
        return f"[{', '.join(map(shown, value))}]"
    return (
        str(value)
        if value is None or isinstance(value, int | float | np.generic)
        else f"<{type(value).__name__}>"
    )
