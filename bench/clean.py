"""The steps of cleaning, beside MRtrix3, DIPY, PyHySCO and ANTs."""

import os
import shutil
import statistics
import sys
from dataclasses import replace
from pathlib import Path

import nibabel as nib
import numpy as np

from bench.harness import Bench, Timing, print_table, verdict

ONE_THREAD = ["-nthreads", 0, "-quiet"]
ALONE = [
    "env",
    "OMP_NUM_THREADS=1",
    "OPENBLAS_NUM_THREADS=1",
    "MKL_NUM_THREADS=1",
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS=1",
]

DIPY_MOTION = """
import sys, nibabel as nib
from dipy.align import motion_correction
from dipy.core.gradients import gradient_table
stem = sys.argv[1].removesuffix(".nii")
table = gradient_table(stem + ".bval", bvecs=stem + ".bvec")
nib.save(motion_correction(nib.load(sys.argv[1]), table)[0], "moved.nii")
"""

# As `dwibiascorrect ants` calls N4.
ANTS_BIAS = """
import sys, ants
image, mask = (ants.image_read(name) for name in sys.argv[1:])
ants.image_write(ants.n4_bias_field_correction(
    image, mask=mask * 0 + 1, weight_mask=mask, shrink_factor=4, convergence={"iters": [1000], "tol": 0},
    spline_param=100, return_bias_field=True, rescale_intensities=False), "theirs.nii")
"""


def opened(path: Path | str) -> nib.Nifti1Image:
    return nib.Nifti1Image.from_filename(path)


def unpacked(stem: Path, to: Path, volumes: slice = slice(None), planes: slice = slice(None)) -> Path:
    """As a plain NIfTI file, with its table and any sidecar."""
    image = opened(f"{stem}.nii.gz")
    nib.save(image.slicer[:, :, planes, volumes], to)
    for suffix in (".bval", ".bvec"):
        np.savetxt(to.with_suffix(suffix), np.loadtxt(f"{stem}{suffix}", ndmin=2)[:, volumes], "%.8g")
    if Path(f"{stem}.json").exists():
        shutil.copy(f"{stem}.json", to.with_suffix(".json"))
    return to


def values(path: Path) -> np.ndarray:
    return np.asarray(opened(path).get_fdata()).squeeze()


def clean(bench: Bench, scan: Path, *options: object, threads: int = 1, device: str = "cpu") -> Timing:
    return bench.tracta(
        "dwi", "clean", scan, "-o", "clean", "--format", "nii", *options, threads=threads, device=device
    )


def compare_steps(bench: Bench, scan: Path, pipeline: Path, peers: Path) -> None:
    # The targets are for AVX-512.
    share = 1 if "avx512f" in Path("/proc/cpuinfo").read_text() else 0.5
    rows: list[list[object]] = []

    def compare(work: str, ours: Timing, name: str, peer: Timing, target: float) -> None:
        rows.append([work, ours, name, peer, verdict(peer.median / ours.median, share * target)])

    once = replace(bench, quick=True)
    dwidenoise = bench.measure(["dwidenoise", scan, "denoised.nii", *ONE_THREAD])
    compare("Denoising, 21 volumes", clean(bench, scan, "--only", "denoise"), "dwidenoise", dwidenoise, 12)
    many = unpacked(pipeline / "isbi2013/dwi", bench.folder / "many.nii", planes=slice(12, 44))
    noisy = np.hypot(*np.random.default_rng(0).normal([values(many), 0 * values(many)], 30))
    nib.save(nib.Nifti1Image(np.rint(noisy).astype(np.int16), opened(many).affine), many)
    peer = once.measure(["dwidenoise", many, "denoised.nii", *ONE_THREAD])
    compare("Denoising, 97 volumes", clean(bench, many, "--only", "denoise"), "dwidenoise", peer, 60)
    peer = bench.measure(["mrdegibbs", scan, "unrung.nii", "-axes", "1,2", *ONE_THREAD])
    compare("Unringing", clean(bench, scan, "--only", "unring"), "mrdegibbs", peer, 30)
    peer = once.measure([*ALONE, sys.executable, "-c", DIPY_MOTION, scan])
    compare("Motion and eddy currents", clean(bench, scan, "--only", "motion"), "DIPY", peer, 50)

    series = pipeline / "siemens-xa30-ap-pa/bids/sub-01/dwi"
    pair = [
        unpacked(series / f"sub-01_dir-{way}_dwi", bench.folder / f"{way}.nii", slice(1))
        for way in ("AP", "PA")
    ]
    for path in pair:
        nib.save(opened(path).slicer[..., 0], path.with_name(f"b0-{path.name}.gz"))
    peer = bench.measure(
        [
            *ALONE,
            peers / "bin/pyhysco",
            *(path.with_name(f"b0-{path.name}.gz") for path in pair),
            2,
            "--correction",
            "jac",
        ]
    )
    compare(
        "Distortion, the b=0 pair",
        clean(bench, pair[0], "--reverse", pair[1], "--only", "distortion"),
        "PyHySCO",
        peer,
        3,
    )
    whole = clean(bench, scan)
    compare("All of `dwi clean`", whole, "dwidenoise", dwidenoise, 2)
    print_table(
        "Cleaning the Siemens scan, one thread", ["Work", "Tracta", "Peer", "Its time", "Ratio"], rows
    )
    print(f"\nIts stages: {whole.stages}.")


def compare_threads_and_memory(bench: Bench, scan: Path) -> None:
    # In turns, since the machine's speed drifts.
    once = replace(bench, quick=True)
    turns = [(clean(once, scan), clean(once, scan, threads=2)) for _ in range(1 if bench.quick else 9)]
    ratio = statistics.median(one.median / two.median for one, two in turns)
    share = max(two.peak_bytes for _, two in turns) / (4 * values(scan).size)
    print(f"\nTwo threads: {verdict(ratio, 1.7)}, in {turns[-1][1].stages}.")
    print(f"Peak memory: {share:.2f} times the scan as floats (limit 3).")


def compare_bias(bench: Bench, scans: dict[str, Path], peers: Path) -> None:
    rows = []
    for name, scan in scans.items():
        bench.call(
            bench.executable,
            "dti",
            "fit",
            scan,
            "-o",
            bench.folder / name,
            "--maps",
            "mask",
            "--format",
            "nii",
        )
        mask, b0 = bench.folder / name / "mask.nii", bench.folder / name / "b0.nii"
        nib.save(opened(scan).slicer[..., 0], b0)
        ours = clean(bench, scan, "--only", "bias")
        field, brain = values(bench.out / "clean/bias.nii"), values(mask) > 0
        peer = replace(bench, quick=True).measure([*ALONE, peers / "bin/python", "-c", ANTS_BIAS, b0, mask])
        ratios = (field / values(bench.out / "theirs.nii"))[brain]
        differences = 100 * np.abs(ratios / np.median(ratios) - 1)
        rows.append([name, ours, peer, f"{np.median(differences):.2f}%", f"{differences.max():.2f}%"])
    print_table("Bias field", ["Scan", "Tracta", "ANTs's N4", "Median difference", "Largest"], rows)


def run(bench: Bench) -> None:
    diffusion, pipeline = bench.real_data("diffusion"), bench.real_data("pipeline")
    if diffusion is None or pipeline is None:
        return
    peers = Path(os.environ["TRACTA_CLEAN_PEERS"])
    scan = unpacked(diffusion / "siemens-sagittal/dwi", bench.folder / "siemens.nii")
    compare_steps(bench, scan, pipeline, peers)
    compare_threads_and_memory(bench, scan)
    others = {
        "Toshiba": diffusion / "toshiba-5-tilts/ortho.nii.gz",
        "Philips": pipeline / "philips-32dir/dwi.nii.gz",
    }
    compare_bias(bench, {"Siemens": scan} | others, peers)
