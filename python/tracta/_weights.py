"""Fibres' weights, as `tracta.tracts` gives and takes them."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arguments import FilePath, is_path, numbers
from ._errors import UsageError


@dataclass(frozen=True, eq=False)
class Weighting:
    """What SIFT2 found. NumPy takes it as the array of its weights."""

    __module__ = "tracta.tracts"

    weights: NDArray[np.float64]
    """One for each fibre."""
    mu: float
    """The FODs' integral for each millimetre of fibre. Weights times mu can be compared between subjects."""
    misfit: float
    """The squared gaps between the FODs and the weighted fibres, as a share of those without weights."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.weights, dtype) if copy else np.asarray(self.weights, dtype)

    def __len__(self) -> int:
        return len(self.weights)


WeightsLike: TypeAlias = Weighting | ArrayLike | FilePath


def native_weights(weights: WeightsLike | None, settings: _native.Execution) -> "_native.Weights | None":
    if weights is None:
        return None
    if is_path(weights):
        return _native.Weights.from_file(weights, settings)
    values = numbers("weights", weights)
    # nibabel keeps a number for each fibre as a column.
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        raise UsageError("weights takes one number for each fibre.")
    return _native.Weights.from_array(np.ascontiguousarray(values.reshape(-1), np.float64))
