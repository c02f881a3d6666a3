"""What python/native binds. It is private: the other modules check and convert every argument."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arguments import FilePath

version: str
default_maps: str
fit_help: dict[str, str]
track_help: dict[str, str]
fod_track_help: dict[str, str]

FibreArrays: TypeAlias = tuple[NDArray[np.float32], NDArray[np.int64]]
# A shape, and the top three rows of an affine.
Grid: TypeAlias = tuple[list[int], list[list[float]]]
Properties: TypeAlias = list[tuple[bytes, bytes]]
_Arrays: TypeAlias = dict[str, NDArray[Any]]

class Execution:
    def __init__(self, device: str, threads: int, /) -> None: ...

class Volume:
    is_placed: bool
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
    @staticmethod
    def of_scan(path: FilePath, series: int | None, execution: Execution, /) -> Volume: ...
    @property
    def is_dicom(self) -> bool: ...
    def set_space(
        self,
        sform_code: int,
        qform_code: int,
        qform: Sequence[Sequence[float]] | None,
        execution: Execution,
        /,
    ) -> None: ...
    @property
    def affine(self) -> list[list[float]]: ...
    @property
    def shape(self) -> list[int]: ...

class Gradients:
    @staticmethod
    def of_files(files: Sequence[FilePath], /) -> Gradients: ...
    @staticmethod
    def of_arrays(
        b_values: Sequence[float], vectors: Sequence[Sequence[float]], axes: str, /
    ) -> Gradients: ...

ScanArrays = tuple[
    NDArray[np.float32], list[float], list[list[float]], list[tuple[int, int, float]], int, bool, str
]
Acquisition = tuple[list[tuple[int, int, float]], bool, str]

class GivenScan:
    def __init__(
        self, scan: Volume, gradients: Gradients | None, acquisition: Acquisition | None, /
    ) -> None: ...

def scan_arrays(scan: Volume, gradients: Gradients, execution: Execution, /) -> ScanArrays: ...
def clean_scan(
    scan: GivenScan,
    reverse_path: FilePath | None,
    reverse: GivenScan | None,
    mask: Region,
    options: dict[str, str],
    output: FilePath | None,
    force: bool,
    inputs: list[str],
    call: str,
    execution: Execution,
    /,
) -> tuple[ScanArrays, dict[str, NDArray[Any]], str, str, str, str]: ...
def convert_scan(
    scan: Volume,
    gradients: Gradients,
    output: FilePath,
    force: bool,
    inputs: list[str],
    execution: Execution,
    /,
) -> list[Path]: ...

class Region:
    @staticmethod
    def of_text(text: FilePath, /) -> Region: ...
    @staticmethod
    def of_volume(volume: Volume, /) -> Region: ...

class TrackRequest:
    def __init__(
        self,
        seed_region: Region | None,
        seed_file: FilePath | None,
        seed_points: NDArray[np.float32],
        include: Sequence[Region],
        exclude: Sequence[Region],
        options: Mapping[str, str],
        on_fods: bool,
        /,
    ) -> None: ...

# Summaries are JSON.
class FitRequest:
    def __init__(
        self,
        scan: Volume,
        gradients: Gradients,
        mask: Region,
        options: Mapping[str, str],
        fix_gradients: bool,
        /,
    ) -> None: ...
    def fit(self, maps: str, execution: Execution, /) -> tuple[_Arrays, str]: ...
    def check(self, execution: Execution, /) -> tuple[str, str, list[float], list[list[float]]]: ...
    def run(
        self,
        tracking: TrackRequest,
        maps: str,
        folder: FilePath | None,
        format: str,
        layout: str | None,
        force: bool,
        inputs: list[str],
        call: str,
        execution: Execution,
        /,
    ) -> tuple[_Arrays, FibreArrays, Properties, str, str, str]: ...

class Tracker:
    @staticmethod
    def of_tensors(tensors: Volume, layout: str | None, mask: Region, execution: Execution, /) -> Tracker: ...
    def track(
        self, request: TrackRequest, name: str, is_placed: bool, execution: Execution, /
    ) -> tuple[FibreArrays, Properties, str]: ...

def fod_tracker(fods: Volume, mask: Region, execution: Execution, /) -> Tracker: ...
def fod_maps(
    scan: Volume,
    gradients: Gradients,
    mask: Region,
    options: Mapping[str, str],
    response_files: Sequence[FilePath],
    responses: Sequence[list[list[float]]],
    directions_file: FilePath | None,
    directions: list[list[float]],
    maps: str | None,
    fix_gradients: bool,
    execution: Execution,
    /,
) -> tuple[_Arrays, str]: ...
def fod_peaks(fods: Volume, execution: Execution, /) -> NDArray[np.float32]: ...
def kurtosis(
    scan: Volume,
    gradients: Gradients,
    mask: Region,
    options: Mapping[str, str],
    fix_gradients: bool,
    execution: Execution,
    /,
) -> tuple[_Arrays, str]: ...
def subject_names(folders: Sequence[FilePath], /) -> list[Path]: ...
def region_statistics(
    subjects: Sequence[tuple[str, FilePath | None, Mapping[str, Volume]]],
    rois: Sequence[tuple[str, Region]],
    labels: Region | None,
    label_table: FilePath | None,
    execution: Execution,
    /,
) -> list[tuple[list[str], list[str], NDArray[np.float64]]]: ...
def map_for_fibres(fibres: FilePath, map: FilePath, /) -> FilePath: ...
def load_fibres(
    path: FilePath, vtk_space: str | None, reference: Volume | None, execution: Execution, /
) -> tuple[
    FibreArrays,
    Grid | None,
    Properties,
    list[tuple[str, str, bool, bool, int, NDArray[np.float64]]],
]: ...

class Weights:
    @staticmethod
    def from_array(values: NDArray[np.float64], /) -> Weights: ...
    @staticmethod
    def from_file(path: FilePath, execution: Execution, /) -> Weights: ...

class Fibres:
    def __init__(self, points: NDArray[np.float32], offsets: NDArray[np.int64], /) -> None: ...
    def save(
        self,
        grid: Grid | None,
        properties: Properties,
        fields: Sequence[tuple[str, str, bool, bool, NDArray[np.float64]]],
        path: FilePath,
        force: bool,
        execution: Execution,
        /,
    ) -> None: ...
    def lengths(self, execution: Execution, /) -> NDArray[np.float64]: ...
    def kept(
        self,
        include: Sequence[Region],
        exclude: Sequence[Region],
        lengths: Mapping[str, str],
        execution: Execution,
        /,
    ) -> NDArray[np.uint8]: ...
    def statistics(
        self, maps: Sequence[Volume], weights: Weights | None, execution: Execution, /
    ) -> tuple[float, float, NDArray[np.float64]]: ...
    def profile(
        self, maps: Sequence[Volume], nodes: int, weights: Weights | None, execution: Execution, /
    ) -> tuple[int, int, list[NDArray[np.float64]]]: ...
    def density(
        self, reference: Volume, weights: Weights | None, execution: Execution, /
    ) -> NDArray[np.float32]: ...

def weigh_fibres(
    fibres: Fibres, fod: Volume, execution: Execution, /
) -> tuple[NDArray[np.float64], float, float]: ...
def connect_fibres(
    fibres: Fibres, labels: Volume, weights: Weights | None, execution: Execution, /
) -> tuple[int, NDArray[np.float64]]: ...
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
        self, numbers: Mapping[str, str], strand: str, pam: str, best: bool, count: bool, /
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

class Transform:
    @staticmethod
    def of_folder(
        folder: FilePath, inverse: bool, for_fibres: bool, execution: Execution, /
    ) -> Transform: ...
    @property
    def moving(self) -> Grid: ...
    @property
    def fixed(self) -> Grid: ...
    def inverted(self) -> Transform: ...
    def field(self, execution: Execution, /) -> NDArray[np.float32]: ...
    def carry_volume(
        self,
        volume: Volume,
        labels: bool,
        holds: str,
        layout: str | None,
        is_symmetric_matrix: bool,
        execution: Execution,
        /,
    ) -> NDArray[Any]: ...
    def carry_points(self, points: NDArray[np.float32], execution: Execution, /) -> NDArray[np.float32]: ...

def register(
    moving: Volume,
    fixed: Volume,
    type: str,
    keep_failed: bool,
    output: FilePath | None,
    format: str,
    call: str,
    inputs: list[str],
    force: bool,
    execution: Execution,
    /,
) -> tuple[Transform, NDArray[np.float32], str]: ...
def atlas_terms() -> str: ...
def install_atlas(
    folder: FilePath | None, source: FilePath | None, force: bool, execution: Execution, /
) -> str: ...

_BundleRecord: TypeAlias = tuple[
    str, Any, str, float, float, float, dict[str, float], FibreArrays, dict[str, list[list[float]]]
]

def find_bundles(
    folder: FilePath | None,
    maps: Mapping[str, Volume],
    atlas: FilePath | None,
    names: Sequence[str],
    options: Mapping[str, str],
    call: str,
    force: bool,
    execution: Execution,
    /,
) -> tuple[list[_BundleRecord], list[str], NDArray[np.float32] | None, dict[int, str], str, Grid]: ...

_Rows: TypeAlias = list[dict[str, Any]]

def cohort(
    folders: Sequence[FilePath],
    output: FilePath,
    keep_unusable: bool,
    force: bool,
    call: str,
    execution: Execution,
    /,
) -> tuple[_Rows, _Rows, _Rows, str]: ...
def is_study(path: FilePath, /) -> bool: ...
def volume_of_pair(path: FilePath, execution: Execution, /) -> Volume: ...
def run_scan(
    scan: GivenScan,
    reverse_path: FilePath | None,
    reverse: GivenScan | None,
    mask: Region,
    options: Mapping[str, str],
    atlas: FilePath | None,
    bundles: Sequence[str],
    output: FilePath,
    force: bool,
    inputs: list[str],
    call: str,
    execution: Execution,
    /,
) -> str: ...
def run_dataset(
    dataset: FilePath,
    options: Mapping[str, str],
    atlas: FilePath | None,
    bundles: Sequence[str],
    subjects: Sequence[str],
    output: FilePath,
    force: bool,
    call: str,
    execution: Execution,
    /,
) -> tuple[str, str]: ...
