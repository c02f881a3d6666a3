"""What python/native binds. It is private: the other modules check and convert every argument."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import FilePath

version: str

class Execution:
    def __init__(self, device: str, threads: int, /) -> None: ...

class Volume:
    @staticmethod
    def of_array(
        array: NDArray[Any],
        affine: Sequence[Sequence[float]],
        slope: float,
        intercept: float,
        name: str,
        execution: Execution,
        /,
    ) -> Volume: ...
    @staticmethod
    def of_file(path: FilePath, execution: Execution, /) -> Volume: ...
    @property
    def affine(self) -> list[list[float]]: ...
    @property
    def shape(self) -> list[int]: ...

class Gradients:
    @staticmethod
    def of_files(scan: Volume, files: Sequence[FilePath], execution: Execution, /) -> Gradients: ...
    @staticmethod
    def of_arrays(
        scan: Volume,
        b_values: Sequence[float],
        vectors: Sequence[Sequence[float]],
        axes: str,
        execution: Execution,
        /,
    ) -> Gradients: ...

class Region:
    @staticmethod
    def of_text(text: FilePath, execution: Execution, /) -> Region: ...
    @staticmethod
    def of_volume(volume: Volume, execution: Execution, /) -> Region: ...

def fit(
    scan: Volume,
    gradients: Gradients,
    mask: Region | None,
    finds_brain: bool,
    method: str,
    maps: Sequence[str],
    max_b: float,
    execution: Execution,
    /,
) -> tuple[dict[str, NDArray[Any]], int, str]: ...

class Tracker:
    @staticmethod
    def of_tensors(
        tensors: Volume, layout: str | None, mask: Region | None, masks_zeros: bool, execution: Execution, /
    ) -> Tracker: ...
    def track(
        self,
        seed_region: Region | None,
        seed_points: NDArray[np.float32],
        seeds_select_rng: tuple[int, int, int],
        include: Sequence[Region],
        exclude: Sequence[Region],
        integrator: str,
        step_angle_fa_min_max: tuple[float, float, float, float, float],
        execution: Execution,
        /,
    ) -> tuple[NDArray[np.float32], NDArray[np.int64], int, str]: ...

def histogram_of_file(path: FilePath, channels: str, execution: Execution, /) -> NDArray[np.uint64]: ...
def histogram_of_array(
    pixels: NDArray[Any], channels: str, execution: Execution, /
) -> NDArray[np.uint64]: ...
def describe_arrays(frames: Sequence[NDArray[np.uint8]], execution: Execution, /) -> NDArray[np.uint8]: ...
def describe_file(video: FilePath, execution: Execution, /) -> NDArray[np.uint8]: ...
def barriers_json(
    zones: NDArray[np.uint8],
    times: NDArray[np.float64],
    ranges: Mapping[str, tuple[int, int]],
    corrections: Mapping[str, int | None],
    /,
) -> str: ...

class Classifier:
    @staticmethod
    def of_file(model: FilePath, execution: Execution, /) -> Classifier: ...
    def score(self, descriptors: NDArray[np.uint8], execution: Execution, /) -> NDArray[np.float32]: ...
    def score_file(
        self, video: FilePath, fps: float | None, timestamps: FilePath | None, execution: Execution, /
    ) -> tuple[NDArray[np.float32], NDArray[np.float64]]: ...

def build_index(
    reference: FilePath, index: FilePath, kind: str, memory: int, force: bool, execution: Execution, /
) -> None: ...

class SearchOptions:
    def __init__(
        self,
        mismatches: int,
        strand: str,
        pam: str,
        best: bool,
        max_hits: int,
        drop_over: int,
        count: bool,
        /,
    ) -> None: ...

class Index:
    @staticmethod
    def of_file(path: FilePath, /) -> Index: ...
    def contigs(self) -> list[tuple[str, int]]: ...
    def search(
        self, reads: tuple[str, ...], options: SearchOptions, execution: Execution, /
    ) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
    def search_into(
        self,
        reads: FilePath,
        output: FilePath,
        unmapped: FilePath | None,
        options: SearchOptions,
        force: bool,
        execution: Execution,
        /,
    ) -> dict[str, int]: ...
