"""Selecting, mapping and measuring a million fibres, beside MRtrix3."""

import nibabel as nib
import numpy as np

from bench.harness import Bench, Command, print_table, verdict
from bench.scans import make_scan

ONE_THREAD = ["-nthreads", 0, "-quiet"]


def run(bench: Bench) -> None:
    scan = make_scan(bench.folder / "dwi.nii", (128, 128, 60, 33))
    fit = bench.folder / "fit"
    bench.call(bench.executable, "dti", "fit", scan.path, "-o", fit, "--mask", scan.mask, "--format", "nii")
    few, many = bench.folder / "few.tck", bench.folder / "many.tck"
    for fibres, count in ((few, 100_000), (many, 1_000_000)):
        bench.call(bench.executable, "dti", "track", fit / "tensor.nii", "-o", fibres, "--select", count)

    # A slab two voxels thick. Most fibres miss it, and so have every point tested.
    fa, region = fit / "fa.nii", bench.folder / "region.nii"
    slab = np.zeros(scan.shape[:3], np.uint8)
    slab[:, 63:65] = 1
    nib.save(nib.Nifti1Image(slab, nib.Nifti1Image.from_filename(fa).affine), region)

    jobs: list[tuple[str, Command, Command, float]] = [
        (
            "filter",
            ["--include", region, "-o", "kept.tck"],
            ["tckedit", many, "kept.tck", "-include", region],
            3,
        ),
        # Both follow each step through the voxels.
        (
            "density",
            ["--reference", fa, "-o", "map.nii"],
            ["tckmap", many, "map.nii", "-template", fa, "-precise"],
            8,
        ),
        # Both count at the points alone, which is tckmap's fastest.
        (
            "density",
            ["--reference", fa, "-o", "map.nii", "--upsample", 1],
            ["tckmap", many, "map.nii", "-template", fa, "-upsample", 1],
            8,
        ),
        # A mean for each fibre, which spares tcksample printing every sample.
        (
            "stats",
            ["--map", f"fa={fa}", "-o", "stats.csv"],
            ["tcksample", many, fa, "means.txt", "-stat_tck", "mean"],
            4,
        ),
    ]
    times, memories = [], []
    for name, options, peer_command, target in jobs:
        ours = bench.tracta("tracts", name, many, *options)
        smaller = bench.tracta("tracts", name, few, *options)
        peer = bench.measure([*peer_command, *ONE_THREAD])
        work = f"{name} --upsample 1" if "--upsample" in options else name
        times.append([work, ours, peer_command[0], peer, verdict(peer.median / ours.median, target)])
        memories.append([work, *(f"{timing.peak_bytes / 2**20:.1f} MiB" for timing in (smaller, ours))])

    title = f"A million fibres in {many.stat().st_size / 1e6:.0f} MB of .tck, one thread"
    print_table(title, ["Work", "Tracta", "Peer", "Its time", "Ratio"], times)
    print_table("Peak memory", ["Work", "100,000 fibres", "1,000,000 fibres"], memories)
