"""Tractography on fibre orientation distributions."""

from typing import Literal, Unpack

from numpy.typing import ArrayLike

from . import _native
from ._arguments import execution
from ._errors import UsageError
from ._fibres import Fibres
from ._tracking import SharedTrackOptions, track_with, with_help
from ._volumes import ImageLike, Maps, Space, fitted_volume, has_affine, volume


class TrackOptions(SharedTrackOptions, total=False):
    """The keywords of `Tracker.track`, whose help describes them, and of `track`."""

    algorithm: Literal["probabilistic", "deterministic"]
    angle: float | None
    cutoff: float
    power: float


class Tracker:
    """Follows FODs by either algorithm, and keeps them ready between calls.

    Args:
        fod: What `fod` gave, or an image of MRtrix3's spherical harmonics in world axes, up to degree 16.
        affine: Of an array.
        mask: Fibres stay inside it. "auto" is where the FOD is not zero, and None the whole grid.
    """

    __module__ = "tracta.dwi"

    def __init__(
        self,
        fod: Maps | ImageLike,
        *,
        affine: ArrayLike | None = None,
        mask: ImageLike | None = "auto",
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        settings = execution(device, threads)
        if not isinstance(fod, Maps):
            fods, is_in_world = volume("fod", fod, affine, settings), has_affine(fod, affine)
        elif "fod" not in fod:
            raise UsageError("these maps lack the FOD. Give the result of fod(), with 'fod' among its maps.")
        elif affine is not None:
            raise UsageError("do not pass affine with the result of fod(): it has one.")
        else:
            fods, is_in_world = fitted_volume(fod, "fod", settings), fod._is_in_world
        self._threads = threads
        self._space = Space(fods, is_in_world)
        self._tracker = _native.fod_tracker(fods, self._space.mask(mask, settings), settings)

    @with_help(_native.fod_track_help, 12)
    def track(self, *, threads: int | None = None, **options: Unpack[TrackOptions]) -> Fibres:
        """Grows a fibre both ways from each seed, as `tracta dwi track` does.

        Lengths are in millimetres, and the angle is in degrees.

        Args:
            seed_mask: The region in which seeds fall; by default the tracker's mask.
            seed_points: Seeds instead as rows of x, y and z, or a file of them.
            include: Regions that a fibre must all touch.
            exclude: Regions that it must not touch.
        """
        threads = self._threads if threads is None else threads
        return track_with(self._tracker, self._space, options, threads, on_fods=True)


def track(
    fod: Maps | ImageLike,
    *,
    affine: ArrayLike | None = None,
    mask: ImageLike | None = "auto",
    device: str = "auto",
    threads: int | None = None,
    **options: Unpack[TrackOptions],
) -> Fibres:
    """Tracks once, as `tracta dwi track` does. It takes the arguments of `Tracker` and of `Tracker.track`.

    For a scan, give it the result of `fod`.
    """
    return Tracker(fod, affine=affine, mask=mask, device=device, threads=threads).track(**options)
