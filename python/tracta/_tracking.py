"""What the trackers on tensors and on FODs share."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FilePath, execution, is_path, numbers, option_texts
from ._errors import UsageError
from ._fibres import Fibres
from ._volumes import ImageLike, Space, region_list

_Call = TypeVar("_Call", bound=Callable[..., Any])


class SharedTrackOptions(TypedDict, total=False):
    seed_mask: ImageLike | None
    seed_points: ArrayLike | FilePath | None
    include: Sequence[ImageLike]
    exclude: Sequence[ImageLike]
    seeds: int | None
    select: int | None
    rng_seed: int
    step: float | None
    min_length: float | None
    max_length: float | None


def with_help(options: Mapping[str, str], indent: int) -> Callable[[_Call], _Call]:
    """Ends a docstring with the library's own help for those options."""

    def add_help(call: _Call) -> _Call:
        lines = (f"\n{' ' * indent}{name}: {text.replace('--', '')}." for name, text in options.items())
        call.__doc__ = (call.__doc__ or "").rstrip() + "".join(lines)
        return call

    return add_help


def track_request(
    space: Space, options: SharedTrackOptions, settings: _native.Execution, *, on_fods: bool
) -> _native.TrackRequest:
    rest: dict[str, Any] = dict(options)
    seed_mask, seed_points = rest.pop("seed_mask", None), rest.pop("seed_points", None)
    include, exclude = (
        [space.region(name, region, settings) for region in region_list(rest.pop(name, None))]
        for name in ("include", "exclude")
    )
    if np.ndim(rest.get("seeds", 0)):
        raise UsageError("seeds is how many to try. Give points as seed_points.")
    return _native.TrackRequest(
        None if seed_mask is None else space.region("seed_mask", seed_mask, settings),
        seed_points if is_path(seed_points) else None,
        _seed_rows(None if is_path(seed_points) else seed_points),
        include,
        exclude,
        option_texts(rest),
        on_fods,
    )


def tracked_fibres(
    arrays: "_native.FibreArrays", properties: "_native.Properties", space: Space, summary: dict[str, Any]
) -> Fibres:
    return Fibres(
        *arrays, space.grid, properties, summary["tracking"]["seeds"], summary["tracking"]["device"]
    )


def track_with(
    tracker: _native.Tracker, space: Space, options: SharedTrackOptions, threads: int | None, *, on_fods: bool
) -> Fibres:
    settings = execution("cpu", threads)
    request = track_request(space, options, settings, on_fods=on_fods)
    fibres, properties, summary = tracker.track(
        request, "fod" if on_fods else "tensor", space.is_placed, settings
    )
    return tracked_fibres(fibres, properties, space, json.loads(summary))


def _seed_rows(seed_points: ArrayLike | None) -> NDArray[np.float32]:
    if seed_points is None:
        return np.empty((0, 3), np.float32)
    rows = np.ascontiguousarray(np.atleast_2d(numbers("seed_points", seed_points)), np.float32)
    if rows.shape[1:] != (3,) or rows.size == 0 or not np.isfinite(rows).all():
        raise UsageError("seed_points needs one or more rows of finite x, y and z.")
    return rows
