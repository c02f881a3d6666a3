"""Crossing fibres: responses, deconvolution and peaks beside MRtrix3, and then all that builds on them."""

from dataclasses import replace
from pathlib import Path

import nibabel as nib
import numpy as np
from numpy.typing import NDArray

from bench import fod_connectome, fod_kurtosis, fod_tracking
from bench.dti import ONE_THREAD
from bench.harness import Bench, Timing, format_seconds, print_table, verdict
from bench.scans import open_nifti

TISSUES = ("wm", "gm", "csf")


class Case:
    """A real scan, unpacked for both programs."""

    def __init__(self, bench: Bench, source: Path, mask: str) -> None:
        self.bench, self.mask = bench, source / mask
        self.scan = bench.folder / f"{source.name}.nii"
        nib.save(open_nifti(source / "dwi.nii.gz"), self.scan)
        self.table = source / "dwi.bvec", source / "dwi.bval"

    def tracta(self, *options: object) -> Timing:
        """With the check of the gradient table, which the peer does not make."""
        inputs = [self.scan, "--mask", self.mask, "--bvec", self.table[0], "--bval", self.table[1]]
        return self.bench.tracta("dwi", "fod", *inputs, "-o", ".", "--format", "nii", *options)

    def mrtrix(self, program: str, algorithm: str, *words: object) -> Timing:
        options = ["-mask", self.mask, "-fslgrad", *self.table, *ONE_THREAD]
        return replace(self.bench, quick=True).measure([program, algorithm, self.scan, *words, *options])

    def values(self, name: str) -> NDArray[np.float64]:
        return np.asarray(open_nifti(self.bench.out / name).dataobj, float)[
            open_nifti(self.mask).get_fdata() > 0
        ]

    def keep(self, name: str) -> Path:
        return (self.bench.out / name).replace(self.bench.folder / name)


def row(work: str, ours: Timing, peer: Timing, target: float, agreement: str) -> list[object]:
    return [work, ours, ours.stages, peer, verdict(peer.median / ours.median, target), agreement]


def compare_responses(case: Case) -> list[object]:
    ours = case.tracta("--maps", "responses")
    found = np.loadtxt(case.bench.out / "response_wm.txt")
    peer = case.mrtrix("dwi2response", "dhollander", *TISSUES)
    error = np.abs(found / np.loadtxt(case.bench.out / "wm")[-1] - 1)[:3].max()
    return row("Response", ours, peer, 20, f"within {error:.1%} up to l=4")


def compare_fods(case: Case, method: str, directions: Path, target: float, tolerance: float) -> list[object]:
    case.tracta("--maps", "responses")
    tissues = TISSUES if method == "msmt_csd" else TISSUES[:1]
    responses = [case.keep(f"response_{tissue}.txt") for tissue in tissues]
    ours = case.tracta("--maps", "fod", "--directions", directions, "--response", *responses)
    found = case.values("fod.nii")
    pairs = [word for path, name in zip(responses, tissues, strict=True) for word in (path, f"{name}.nii")]
    peer = case.mrtrix("dwi2fod", method, *pairs, "-directions", directions)
    errors = np.abs(found - case.values("wm.nii")).max(-1)
    agreement = (
        f"{np.mean(errors < tolerance):.3%} within {tolerance:g}, and half within {np.median(errors):.0e}"
    )
    return row(f"{method}, {len(errors):,} voxels", ours, peer, target, agreement)


def compare_peaks(case: Case) -> list[object]:
    ours = case.tracta()
    found = case.values("peaks.nii").reshape(-1, 3)
    words = ["sh2peaks", case.keep("fod.nii"), "peaks.nii", "-mask", case.mask, *ONE_THREAD]
    peer = replace(case.bench, quick=True).measure(words)
    theirs = case.values("peaks.nii").reshape(-1, 3)
    high = np.linalg.norm(theirs, axis=1) > 0.1
    along = np.abs((found * theirs).sum(1))
    close = np.linalg.norm(np.cross(found, theirs), axis=1) < np.tan(np.radians(1)) * along
    stage = float(np.median([run["seconds"]["peaks"] for run in ours.summaries]))
    agreement = f"{close[high].mean():.1%} of those above 0.1 within 1°"
    return [
        "Peaks, as a stage",
        format_seconds(stage),
        f"of {ours}: {ours.stages}",
        peer,
        f"{peer.median / stage:.0f} times",
        agreement,
    ]


def run(bench: Bench) -> None:
    one, two = bench.real_data("diffusion/siemens-sagittal"), bench.real_data("pipeline/mdt-two-shell-slices")
    if one is not None and two is not None:
        directions = bench.folder / "directions.txt"
        bench.call("dirgen", 300, directions, "-restarts", 1, "-niter", 200, "-quiet")
        siemens, two_shells = Case(bench, one, "ref/mask.nii.gz"), Case(bench, two, "mask.nii.gz")
        rows = [
            compare_responses(siemens),
            compare_fods(siemens, "csd", directions, 15, 1e-4),
            compare_fods(two_shells, "msmt_csd", directions, 40, 3e-3),
            compare_peaks(siemens),
        ]
        print_table("FODs, one thread", ["Work", "Tracta", "Stages", "MRtrix3", "Ratio", "Agreement"], rows)
    for part in (fod_tracking, fod_connectome, fod_kurtosis):
        part.run(bench)
