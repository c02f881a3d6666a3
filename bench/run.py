"""The whole job on the Siemens scan beside MRtrix3's part of it, and then its registration and bundles."""

from dataclasses import replace
from pathlib import Path

from bench import run_bundles, run_registration
from bench.clean import ONE_THREAD, unpacked
from bench.harness import Bench, format_seconds, print_table, verdict

SEEDS = 100_000


def installed_atlas(bench: Bench, upstream: Path) -> Path:
    folder = bench.folder / "atlas"
    bench.call(bench.executable, "atlas", "install", "--from", upstream, "-o", folder, "--force")
    return folder


def mrtrix_chain(scan: Path) -> list[list[object]]:
    table = ["-fslgrad", scan.with_suffix(".bvec"), scan.with_suffix(".bval")]
    mask = ["-mask", "mask.mif"]
    steps: list[list[object]] = [
        ["dwidenoise", scan, "denoised.mif"],
        ["mrdegibbs", "denoised.mif", "dwi.mif", "-axes", "1,2"],
        ["dwi2mask", "dwi.mif", *table, "mask.mif"],
        ["dwi2tensor", "dwi.mif", *table, *mask, "tensor.mif"],
        ["tensor2metric", "tensor.mif", *mask, "-fa", "fa.mif", "-adc", "md.mif", "-vector", "v1.mif"],
        ["dwi2response", "dhollander", "dwi.mif", *table, *mask, "wm.txt", "gm.txt", "csf.txt"],
        ["dwi2fod", "csd", "dwi.mif", *table, *mask, "shell.txt", "fod.mif"],
        ["tckgen", "fod.mif", *mask, "-seed_image", "mask.mif", "-seeds", SEEDS, "-select", 0, "tracks.tck"],
        ["tcksift2", "tracks.tck", "fod.mif", "weights.txt"],
    ]
    steps = [[*step, *ONE_THREAD] for step in steps]
    # CSD takes the response without its row for b=0.
    return [*steps[:6], ["sed", "-n", "$w shell.txt", "wm.txt"], *steps[6:]]


def run(bench: Bench) -> None:
    source, upstream = bench.real_data("diffusion/siemens-sagittal"), bench.real_data("atlas/upstream")
    if not source or not upstream:
        return
    scan = unpacked(source / "dwi", bench.folder / "dwi.nii")
    words = ["run", scan, "-o", "results", "--atlas", installed_atlas(bench, upstream), "--seeds", SEEDS]
    ours, on_two = bench.tracta(*words), bench.tracta(*words, threads=2)
    peer = replace(bench, quick=True).measure(*mrtrix_chain(scan))
    # The target is for AVX-512.
    target = 20 if "avx512f" in Path("/proc/cpuinfo").read_text() else 10
    print_table(
        f"All of `run` on the Siemens scan, {SEEDS:,} seeds",
        ["One thread", "Two threads", "Memory", "MRtrix3's part of it, one thread", "Ratio"],
        [
            [
                ours,
                on_two,
                f"{ours.peak_bytes / 2**20:.0f} MiB",
                format_seconds(peer.median),
                verdict(peer.median / ours.median, target),
            ]
        ],
    )
    print(f"\nIts stages: {ours.stages}.")
    run_registration.run(bench)
    run_bundles.run(bench)
