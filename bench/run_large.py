"""The time and memory of `run` on a scan of the Human Connectome Project's size, and on many subjects."""

import os
from dataclasses import replace
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.processing import resample_from_to

from bench.clean import opened
from bench.harness import Bench, Timing, format_seconds, print_table
from bench.run import installed_atlas
from bench.scans import spiral_directions

SHAPE, VOXEL_MM = (145, 174, 145), 1.25
UNWEIGHTED, SHELLS, DIRECTIONS = 18, (1000, 2000, 3000), 90


def make_large_head(bench: Bench, source: Path, path: Path) -> None:
    """A real head's tensors on a finer grid, with Rician noise, so that the atlas finds its bundles."""
    bench.call(bench.executable, "dti", "fit", source, "-o", "maps", "--maps", "tensor,s0", "--force")
    s0, tensor = (opened(bench.out / f"maps/{name}.nii.gz") for name in ("s0", "tensor"))
    centre = nib.affines.apply_affine(s0.affine, np.argwhere(s0.get_fdata() > 0).mean(0))
    linear = np.diag([-VOXEL_MM, VOXEL_MM, VOXEL_MM])
    affine = nib.affines.from_matvec(linear, centre - linear @ np.subtract(SHAPE, 1) / 2)

    def finer(image: nib.Nifti1Image) -> np.ndarray:
        return np.asarray(resample_from_to(image, (SHAPE, affine), order=1).get_fdata(), np.float32)

    unweighted = finer(s0)
    head = unweighted > 0
    terms = np.stack([finer(tensor.slicer[..., term])[head] for term in range(6)], -1)
    sigma = np.median(unweighted[head]) / 30
    directions = np.vstack([np.zeros((UNWEIGHTED, 3)), spiral_directions(len(SHELLS) * DIRECTIONS)])
    b_values = np.array([0] * UNWEIGHTED + list(SHELLS) * DIRECTIONS)
    random = np.random.default_rng(0)
    samples = np.empty((*SHAPE, len(b_values)), np.int16, order="F")
    signal = np.zeros(SHAPE, np.float32)
    for volume, ((x, y, z), b) in enumerate(zip(directions, b_values, strict=True)):
        diffusivity = terms @ np.array([x * x, y * y, z * z, 2 * x * y, 2 * x * z, 2 * y * z], np.float32)
        signal[head] = unweighted[head] * np.exp(-b * np.maximum(diffusivity, 0))
        real, imaginary = random.standard_normal((2, *SHAPE), np.float32)
        samples[..., volume] = np.minimum(30 * np.hypot(signal / sigma + real, imaginary), 32767)
    nib.save(nib.Nifti1Image(samples, affine), path)
    np.savetxt(path.with_suffix(".bval"), b_values[None], "%d")
    np.savetxt(path.with_suffix(".bvec"), (directions * (-1, 1, 1)).T, "%.8f")


def link_subjects(tilts: Path, folder: Path, count: int) -> Path:
    scans = sorted(tilts.glob("*.nii.gz"))
    for subject in range(count):
        place = folder / f"sub-{subject:03}/dwi"
        place.mkdir(parents=True)
        stem = scans[subject % len(scans)].name.removesuffix(".nii.gz")
        for suffix in (".nii.gz", ".bval", ".bvec"):
            (place / f"sub-{subject:03}_dwi{suffix}").symlink_to(tilts / f"{stem}{suffix}")
    return folder


def run(bench: Bench) -> None:
    diffusion, upstream = bench.real_data("diffusion"), bench.real_data("atlas/upstream")
    if not diffusion or not upstream:
        return
    once, cores = replace(bench, quick=True), len(os.sched_getaffinity(0))
    options = ["-o", "results", "--atlas", installed_atlas(bench, upstream)]

    def row(work: str, timing: Timing) -> list[object]:
        return [work, format_seconds(timing.median), f"{timing.peak_bytes / 2**30:.2f} GiB"]

    scan = bench.folder / "large.nii"
    make_large_head(bench, diffusion / "siemens-sagittal/dwi.nii.gz", scan)
    large = once.tracta("run", scan, *options, threads=cores)
    found = (bench.out / "results/bundles.csv").read_text().count(",found,")
    rows = [row(f"145×174×145×288, in which it found {found} bundles", large)]
    for count in (10, 100):
        study = link_subjects(diffusion / "toshiba-5-tilts", bench.folder / f"study-{count}", count)
        rows.append(row(f"{count} Toshiba scans", once.tracta("run", study, *options, threads=cores)))
    print_table(f"`run` with its defaults, {cores} threads", ["Input", "Time", "Memory"], rows)
    print(f"\nThe large scan's stages: {large.stages}.")
