"""Capsule endoscopy: descriptors of frames, their scores for four zones, and the barriers between the zones.

The zones are 1 oesophagus, 2 stomach, 3 small bowel and 4 colon. Frames count from 0. A video is the path
of a video file or of a folder of frames. `tracta capsule train` and `import` make models.
"""

import json
import os
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FilePath, execution, numbers, pixel_numbers, small_whole_numbers, whole
from ._errors import UsageError

__all__ = ["Classifier", "barriers", "describe"]

_BINS = 256
_BATCH_FRAMES = 512


def _pixels(frame: ArrayLike) -> NDArray[np.uint8]:
    pixels = small_whole_numbers("a frame", pixel_numbers("a frame", frame), 255)
    if pixels.ndim != 3 or pixels.shape[2] not in (3, 4) or pixels.size == 0:
        raise UsageError(
            f"a frame needs the shape (rows, columns, 3 or 4), not {pixels.shape}. Give one frame as [frame]."
        )
    return np.ascontiguousarray(pixels)


def describe(
    frames: FilePath | Iterable[ArrayLike], *, device: str = "auto", threads: int | None = None
) -> NDArray[np.uint8]:
    """A row of 256 levels, from 0 to 15, for each frame, as `tracta capsule features` gives them.

    Args:
        frames: A video, or frames of R, G and B from 0 to 255, in that order, on their last axis.
            A video's damaged or dropped frame gets a row of zeros, which no picture has.
    """
    settings = execution(device, threads)
    if isinstance(frames, str | os.PathLike):
        return _native.describe_file(frames, settings)
    remaining = map(_pixels, frames)
    if not isinstance(frames, np.ndarray | list | tuple):
        # An iterator may fill one buffer again and again.
        remaining = map(np.copy, remaining)
    rows = [np.empty((0, _BINS), np.uint8)]
    while batch := list(islice(remaining, _BATCH_FRAMES)):
        rows.append(_native.describe_arrays(batch, settings))
    return np.concatenate(rows)


class Classifier:
    """A model file, made ready to score. It stays on its device between calls."""

    def __init__(self, model: FilePath, *, device: str = "auto", threads: int | None = None) -> None:
        self._settings = execution(device, threads)
        self._classifier = _native.Classifier.of_file(model, self._settings)

    def score(self, descriptors: ArrayLike) -> NDArray[np.float32]:
        """The four decision values for each row that `describe` gave. A row of zeros gets NaN."""
        levels = small_whole_numbers("descriptors", descriptors, 15)
        if levels.ndim != 2 or levels.shape[1] != _BINS:
            raise UsageError(f"descriptors needs rows of {_BINS} levels, not the shape {levels.shape}.")
        scores = self._classifier.score(np.ascontiguousarray(levels), self._settings)
        scores[~levels.any(axis=1)] = np.nan
        return scores

    def score_video(
        self, video: FilePath, *, fps: float | None = None, timestamps: FilePath | None = None
    ) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
        """Each frame's four decision values, and its time in seconds: the two arguments of `barriers`.

        A damaged or dropped frame has NaN for scores, and an unknown time is NaN. `fps`, or a file of
        `timestamps`, replaces the video's own times.
        """
        return self._classifier.score_file(video, fps, timestamps, self._settings)


def barriers(
    scores: ArrayLike,
    times: ArrayLike | None = None,
    *,
    ranges: Mapping[str, tuple[int, int]] | None = None,
    corrections: Mapping[str, int | None] | None = None,
) -> dict[str, Any]:
    """Finds where the stomach, the small bowel and the colon begin. Returns what segments.json holds.

    Args:
        scores: For each frame, four scores from any classifier, or its zone. NaN, or the zone 0, is unknown.
        times: Each frame's time in seconds.
        ranges: By zone, such as "colon", the first and the last frame at which it may begin.
        corrections: By zone, its first frame, or None where it is not in the exam.
    """
    values = numbers("scores", scores)
    if values.ndim == 2 and values.shape[1] == 4:
        values = np.where(np.isnan(values).any(axis=1), 0, values.argmax(axis=1) + 1)
    if values.ndim != 1 or values.size == 0:
        raise UsageError(
            f"scores needs a zone or a row of four scores a frame, not the shape {values.shape}."
        )
    zones = small_whole_numbers("scores, with a zone a frame,", np.where(np.isnan(values), 0, values), 4)
    seconds = np.empty(0) if times is None else np.ascontiguousarray(numbers("times", times), float)
    if times is not None and seconds.shape != zones.shape:
        raise UsageError(f"times has the shape {seconds.shape}, for {len(zones)} frames. Give one a frame.")
    if np.isinf(seconds).any() or (np.diff(seconds[~np.isnan(seconds)]) < 0).any():
        raise UsageError("times must be finite and may not fall. Give NaN for one that is unknown.")
    text = _native.barriers_json(
        zones,
        seconds,
        {
            str(zone): (whole("ranges", first), whole("ranges", last))
            for zone, (first, last) in (ranges or {}).items()
        },
        {
            str(zone): None if frame is None else whole("corrections", frame)
            for zone, frame in (corrections or {}).items()
        },
    )
    segments: dict[str, Any] = json.loads(text)
    return segments
