"""A known warp of a real FA map beside mrregister and Greedy, the fit to the template, and a 1 mm head."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import nibabel as nib
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from bench.clean import ALONE, ONE_THREAD
from bench.harness import Bench, format_seconds, print_table, verdict
from bench.scans import open_nifti

Floats = NDArray[np.float64]

XA30 = "pipeline/siemens-xa30-ap-pa/bids/sub-01"
SCANS = {
    "Toshiba, five tilts": [
        f"diffusion/toshiba-5-tilts/{name}" for name in ("ortho", "ax30", "cor20", "sag30", "all20")
    ],
    "Siemens": ["diffusion/siemens-sagittal/dwi"],
    "XA30, AP and PA": [f"{XA30}/dwi/sub-01_dir-{name}_dwi" for name in ("AP", "PA")],
}

# It prints its own time, so that Python's start does not count against it.
GREEDY = """
import sys, time
from picsl_greedy import Greedy3D
moving, fixed = sys.argv[1:]
greedy, pair = Greedy3D(), f"-threads 1 -V 0 -i {fixed} {moving} -m NCC 2x2x2 -n 60x40x10"
start = time.perf_counter()
greedy.execute(f"{pair} -a -ia-image-centers -o affine.mat")
greedy.execute(f"{pair} -it affine.mat -o deformation.nii")
print("seconds", time.perf_counter() - start, flush=True)
greedy.execute(f"-threads 1 -V 0 -rf {fixed} -r deformation.nii affine.mat -rc warp.nii")
"""
ANTS_APPLY = """
import sys, ants
moving, moved = map(ants.image_read, sys.argv[1:3])
print(abs(ants.apply_transforms(moved, moving, [sys.argv[3]]).numpy() - moved.numpy()).max())
"""


def values_of(path: Path) -> Floats:
    return np.array(open_nifti(path).dataobj, float).squeeze()


def itk_field(path: Path) -> Floats:
    return values_of(path) * [-1, -1, 1]


def sampled(values: Floats, affine: Floats, points: Floats) -> Floats:
    voxels = np.moveaxis(nib.affines.apply_affine(np.linalg.inv(affine), points), -1, 0)
    return np.asarray(ndimage.map_coordinates(values, voxels, order=1, mode="nearest"))


def fit(bench: Bench, scan: Path) -> Path:
    maps = bench.folder / "registered-maps"
    bench.call(
        bench.executable, "dti", "fit", scan, "-o", maps, "--maps", "fa,v1", "--format", "nii", "--force"
    )
    return maps


def compare_known_warp(bench: Bench, moving: Path) -> None:
    affine, fa = open_nifti(moving).affine, values_of(moving)
    points = nib.affines.apply_affine(affine, np.moveaxis(np.indices(fa.shape), 0, -1))
    truth = 4 * np.sin(2 * np.pi * points[..., [1, 2, 0]] / 80)
    fixed = bench.folder / "swayed-fa.nii"
    nib.save(nib.Nifti1Image(np.float32(sampled(fa, affine, points + truth)), affine), fixed)
    brain = values_of(fixed) > 0.05

    def quality(field: Floats) -> list[str]:
        slopes = np.stack([np.gradient(field, axis=axis) for axis in range(3)], -1) @ np.linalg.inv(
            affine[:3, :3]
        )
        error = np.linalg.norm(field - truth, axis=-1)[brain].mean()
        return [f"{error:.2f} mm", f"{np.linalg.det(slopes + np.eye(3))[brain].min():.2f}"]

    ours = bench.tracta("register", moving, fixed, "-o", "found", "--format", "nii")
    found = bench.out / "found"
    field, inverse = itk_field(found / "warp.nii"), itk_field(found / "inverse_warp.nii")
    back = np.stack([sampled(inverse[..., axis], affine, (points + field)[brain]) for axis in range(3)], -1)
    misses = np.linalg.norm(field[brain] + back, axis=-1)
    notes = [
        f"Its stages: {ours.stages}.",
        f"The inverse returns within {misses.mean():.3f} mm on average, "
        f"and {np.percentile(misses, 99):.3f} mm at the 99th percentile.",
    ]
    python = Path(os.environ.get("TRACTA_CLEAN_PEERS", sys.prefix)) / "bin/python"

    def has(module: str) -> bool:
        return "None" not in bench.call(
            python, "-c", f"import importlib.util as u; print(u.find_spec('{module}') and 1)"
        )

    if has("ants"):
        apart = float(bench.call(python, "-c", ANTS_APPLY, moving, found / "moved.nii", found / "warp.nii"))
        notes.append(f"ANTs applies the field, and differs from `moved` by at most {apart:.1g}.")
    rows = [["Tracta", ours, "", *quality(field)]]

    # The targets are for AVX-512.
    share = 1 if "avx512f" in Path("/proc/cpuinfo").read_text() else 0.5
    words = ["mrregister", moving, fixed, "-type", "affine_nonlinear", "-nl_warp", "there.nii", "back.nii"]
    peer = replace(bench, quick=True).measure([*words, "-transformed", "moved.nii", *ONE_THREAD])
    ratio = verdict(peer.median / ours.median, 12 * share)
    rows.append(
        [
            "mrregister",
            format_seconds(peer.median),
            ratio,
            *quality(values_of(bench.out / "there.nii") - points),
        ]
    )
    if has("picsl_greedy"):
        seconds = float(
            bench.call(*ALONE, python, "-c", GREEDY, moving, fixed).split("seconds")[-1].split()[0]
        )
        ratio = verdict(seconds / ours.median, 4 * share)
        rows.append(["Greedy", format_seconds(seconds), ratio, *quality(itk_field(bench.out / "warp.nii"))])
    else:
        notes.append("Greedy is left out, since picsl_greedy is not installed.")
    print_table(
        "Affine and warp, FA to FA, under a known warp of up to 6.9 mm, one thread",
        ["Program", "Time", "Ratio", "Mean error", "Least Jacobian"],
        rows,
    )
    print("\n" + " ".join(notes))


def angle_to_template(bench: Bench, scan: Path, template: Path) -> float:
    maps, program = fit(bench, scan), bench.executable
    bench.call(
        program,
        "register",
        maps / "fa.nii",
        template / "qa.nii.gz",
        "-o",
        "fitted",
        "--format",
        "nii",
        "--force",
    )
    bench.call(program, "warp", maps / "v1.nii", "--transform", "fitted", "-o", "v1.nii", "--force")
    found, expected = values_of(bench.out / "v1.nii"), values_of(template / "peaks.nii.gz")[..., :3]
    white = (values_of(bench.out / "fitted/moved.nii") > 0.4) & found.any(-1) & expected.any(-1)
    cosines = np.abs((found * expected).sum(-1))[white] / np.linalg.norm(expected[white], axis=-1)
    return float(np.degrees(np.arccos(np.median(cosines))))


def compare_directions(bench: Bench, data: Path) -> None:
    rows = []
    for name, stems in SCANS.items():
        raw, cleaned = [], []
        for stem in stems[:1] if bench.quick else stems:
            scan, template = data / f"{stem}.nii.gz", data / "atlas/decoded"
            raw.append(angle_to_template(bench, scan, template))
            bench.call(bench.executable, "dwi", "clean", scan, "-o", "clean", "--format", "nii", "--force")
            cleaned.append(angle_to_template(bench, bench.out / "clean/dwi.nii", template))
        rows.append([name, *(", ".join(f"{angle:.1f}°" for angle in angles) for angles in (raw, cleaned))])
    print_table(
        "V1's median angle to the template's direction, where FA is above 0.4",
        ["Scan", "Raw", "Cleaned"],
        rows,
    )


def time_large_heads(bench: Bench, data: Path) -> None:
    t1 = open_nifti(data / XA30 / "anat/sub-01_T1w.nii.gz")
    values = np.pad(
        ndimage.zoom(t1.get_fdata(dtype=np.float32), 2, order=1, grid_mode=True, mode="nearest"),
        [(32, 32), (0, 0), (0, 0)],
    )
    affine = t1.affine @ nib.affines.from_matvec(np.eye(3) / 2, [-16.25, -0.25, -0.25])
    fine, other = bench.folder / "t1-1mm.nii", bench.folder / "t1-1mm-turned.nii"
    nib.save(nib.Nifti1Image(np.int16(values), affine), fine)
    nib.save(
        nib.Nifti1Image(np.int16(ndimage.rotate(values, 8, (1, 2), reshape=False, order=1)), affine), other
    )
    scan, rows = data / XA30 / "dwi/sub-01_dir-AP_dwi.nii.gz", []
    for name, moving, kind in (
        ("b=0 to T1, rigid", scan, "rigid"),
        ("b=0 to T1, warp", scan, "warp"),
        ("T1 to T1, warp", other, "warp"),
    ):
        timing = replace(bench, quick=True).tracta("register", moving, fine, "-o", "found", "--type", kind)
        rows.append(
            [name, format_seconds(timing.median), timing.stages, f"{timing.peak_bytes / 2**20:.0f} MiB"]
        )
    print_table("With a T1 of 256³ voxels, one thread", ["Work", "Time", "Stages", "Memory"], rows)


def run(bench: Bench) -> None:
    diffusion = bench.real_data("diffusion")
    if diffusion is None or not bench.real_data("pipeline") or not bench.real_data("atlas/decoded"):
        return
    compare_known_warp(bench, fit(bench, diffusion / "siemens-sagittal/dwi.nii.gz") / "fa.nii")
    compare_directions(bench, diffusion.parent)
    time_large_heads(bench, diffusion.parent)
