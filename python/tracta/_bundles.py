"""Named bundles, which `tracta.dwi` offers."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FilePath, execution, is_path, option_texts, shown
from ._errors import UsageError
from ._fibres import Fibres
from ._volumes import ImageLike, Maps, fitted_volume, has_affine, volume

_TENSOR_MAPS = ("fa", "md", "ad", "rd")
_KURTOSIS_MAPS = ("mk", "ak", "rk")
_USED_MAPS = (*_TENSOR_MAPS, *_KURTOSIS_MAPS, "v1", "tensor", "mask", "fod")


@dataclass(frozen=True, eq=False)
class Bundle:
    """One named bundle of a scan. Only a found one has measures."""

    name: str
    status: Literal["found", "sparse", "missing"]
    note: str
    """Why it was not found, or how much of it the scan holds. Mostly empty."""
    mean_length_mm: float
    volume_ml: float
    atlas_fa: float
    """The mean FA along the atlas's own fibres, carried into the scan. NaN if the registration failed."""
    means: dict[str, float]
    """Of each map, over all points of the fibres."""
    fibres: Fibres
    profiles: dict[str, NDArray[np.float64]] = field(repr=False)
    """For each map, 100 rows of its mean and its standard deviation. NaN where the scan cuts it off."""


class Bundles(Mapping[str, Bundle]):
    """What `bundles` gives: each bundle that was asked for, by its name."""

    __module__ = "tracta.dwi"

    is_registered: bool
    """False if the registration to the atlas failed. Every bundle is then missing."""
    table: list[dict[str, Any]]
    """The rows of bundles.csv, which `pandas.DataFrame` takes as they are."""
    labels: NDArray[np.int64] | None
    """The atlas's labels on the maps' grid, for `tracts.connectome`."""
    label_names: dict[int, str]
    summary: dict[str, Any]
    """What the command's `--json` gives of the registration and the bundles."""

    def __init__(
        self,
        found: Sequence[Bundle],
        maps: Sequence[str],
        labels: NDArray[Any] | None,
        label_names: dict[int, str],
        summary: dict[str, Any],
    ) -> None:
        self._bundles = {bundle.name: bundle for bundle in found}
        self.table = [_row(bundle, maps) for bundle in found]
        self.labels = None if labels is None else np.nan_to_num(labels).round().astype(np.int64)
        self.label_names, self.summary = label_names, summary
        self.is_registered = summary["registration"]["is_registered"]

    def __getitem__(self, name: str) -> Bundle:
        return self._bundles[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._bundles)

    def __len__(self) -> int:
        return len(self._bundles)

    def __repr__(self) -> str:
        return f"<Bundles: {len(self.summary['bundles']['found'])} of {len(self)} found>"


def bundles(
    maps: Maps | Mapping[str, ImageLike] | FilePath,
    *,
    atlas: FilePath | None = None,
    bundles: str | Sequence[str] | None = None,
    affine: ArrayLike | None = None,
    kurtosis: Maps | None = None,
    fod: Maps | None = None,
    algorithm: Literal["tensor", "deterministic", "probabilistic"] = "tensor",
    seeds: int | None = None,
    write: bool = False,
    force: bool = False,
    device: str = "auto",
    threads: int | None = None,
) -> Bundles:
    """Finds named bundles with an atlas, and measures them, as `tracta dwi bundles` does.

    Args:
        maps: What `dti.fit` gave, or a folder of results, or a dictionary of arrays, nibabel images or paths.
            It has fa, md, ad, rd, v1 and tensor, and may have mask, fod, and mk, ak and rk.
        atlas: Its folder; by default the one that `tracta atlas install` wrote.
        bundles: Names in any letter case, or "all"; by default the major bundles.
        affine: Of a dictionary's arrays.
        kurtosis: What `kurtosis` gave, to measure MK, AK and RK too.
        fod: What `fod` gave, for an algorithm other than "tensor".
        seeds: For each bundle.
        write: Adds the command's files to the folder of results.
        force: Replaces the bundles in that folder.
    """
    settings = execution(device, threads)
    names = [] if bundles is None else [bundles] if isinstance(bundles, str) else list(map(str, bundles))
    if bundles is not None and not names:
        raise UsageError("bundles names no bundle. Leave it out for the major ones.")
    options = option_texts({"algorithm": algorithm, "seeds": seeds})
    folder, volumes, call = None, {}, ""
    if is_path(maps):
        if not (affine is None and kurtosis is None and fod is None):
            raise UsageError("a folder of results has its own affine, kurtosis and FODs. Give none of them.")
        words = [shown(maps), f"atlas={shown(atlas)}", *(f"{name}={text}" for name, text in options.items())]
        folder, call = maps, f"tracta.dwi.bundles({', '.join(words)})" if write else ""
    elif write:
        raise UsageError("write needs a folder of results as maps. `tracts.save` writes a bundle's fibres.")
    else:
        volumes = _volumes(maps, _USED_MAPS, affine, settings)
        volumes |= _volumes(kurtosis or {}, _KURTOSIS_MAPS, None, settings)
        volumes |= _volumes(fod or {}, ["fod"], None, settings)
    records, measured, labels, label_names, summary, grid = _native.find_bundles(
        folder, volumes, atlas, names, options, call, bool(force), settings
    )
    found = [
        Bundle(
            *record[:7], Fibres(*record[7], grid), {name: np.array(rows) for name, rows in record[8].items()}
        )
        for record in records
    ]
    return Bundles(found, measured, labels, label_names, json.loads(summary))


def _volumes(
    maps: object, names: Sequence[str], affine: ArrayLike | None, settings: _native.Execution
) -> dict[str, _native.Volume]:
    if not isinstance(maps, Mapping):
        raise UsageError(
            f"maps are given by their names, as `dti.fit` gives them, not as a {type(maps).__name__}."
        )
    names = [name for name in names if name in maps]
    if isinstance(maps, Maps):
        if affine is not None:
            raise UsageError("do not pass affine with the result of fit(): it has one.")
        if not maps._is_in_world:
            raise UsageError("these maps were fitted without an affine, so no atlas can be placed on them.")
        return {name: fitted_volume(maps, name, settings) for name in names}
    if not all(has_affine(maps[name], affine) for name in names):
        raise UsageError("an array has no place in the world. Give affine too.")
    return {
        name: volume(name, maps[name], None if has_affine(maps[name], None) else affine, settings)
        for name in names
    }


def _row(bundle: Bundle, maps: Sequence[str]) -> dict[str, Any]:
    means = {name: bundle.means.get(name, math.nan) for name in maps}
    return {
        "bundle": bundle.name,
        "status": bundle.status,
        "fibres": len(bundle.fibres),
        "mean_length_mm": bundle.mean_length_mm,
        "volume_ml": bundle.volume_ml,
        **{name: means.pop(name) for name in _TENSOR_MAPS},
        "atlas_fa": bundle.atlas_fa,
        **means,
    }
