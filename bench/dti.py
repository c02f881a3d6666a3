"""The fit, the tracker and the whole study, beside MRtrix3."""

import math
import statistics
from dataclasses import replace
from pathlib import Path

from bench.harness import Bench, Command, Timing, format_seconds, print_table, verdict
from bench.scans import Scan, make_scan

ONE_THREAD = ["-nthreads", 0, "-quiet"]
# fa, md, v1 and tensor, in floats.
OUTPUT_BYTES_PER_VOXEL = 4 * (1 + 1 + 3 + 6)
# Of the gradient check within `dti run`, where the table is right.
MOST_CHECK_SECONDS = 0.015
# The peers of the fit and of the tracker do not check the gradient table.
AS_PEERS = "--no-fix-gradients"
COMPARISON = ["Work", "Tracta", "Stages", "Reference", "MRtrix3", "Ratio"]


def fit_words(scan: Scan, method: str) -> list[object]:
    maps = ["--maps", "fa,md,v1,tensor", "--format", "nii"]
    return ["dti", "fit", scan.path, "-o", "maps", "--mask", "none", "--method", method, *maps, AS_PEERS]


def track_words(scan: Scan, seeds: int) -> list[object]:
    return [
        "dti",
        "track",
        scan.path,
        "-o",
        "t.tck",
        "--mask",
        scan.mask,
        "--seeds",
        seeds,
        "--step",
        0.5,
        AS_PEERS,
    ]


def stopping_rules(step_mm: float) -> list[object]:
    """Tracta's defaults, for tckgen."""
    return ["-step", step_mm, "-angle", 45, "-cutoff", 0.15, "-minlength", 10, "-maxlength", 300]


def points_in(tck: Path) -> int:
    with tck.open("rb") as file:
        lines = file.read(1 << 16).partition(b"\nEND\n")[0].decode().splitlines()
    header = dict(line.split(": ", 1) for line in lines if ": " in line)
    triples = (tck.stat().st_size - int(header["file"].split()[1])) // 12
    return triples - int(header["count"]) - 1


def compare_fits(bench: Bench, scan: Scan) -> dict[str, Timing]:
    rows = []
    timings = {}
    for method, options, target in (("ols", ["-ols", "-iter", 0], 20), ("iwls", [], 15)):
        ours = timings[method] = bench.tracta(*fit_words(scan, method))
        reference = bench.tracta(*fit_words(scan, method), device="reference")
        metrics = ["-fa", "fa.nii", "-adc", "md.nii", "-vector", "v1.nii", "-modulate", "none"]
        peer = bench.measure(
            ["dwi2tensor", scan.path, "tensor.nii", *scan.fslgrad, *options, *ONE_THREAD],
            ["tensor2metric", "tensor.nii", *metrics, *ONE_THREAD],
        )
        rows.append([method, ours, ours.stages, reference, peer, verdict(peer.median / ours.median, target)])
    print_table("Fit of 128×128×60×33, every voxel, one thread", COMPARISON, rows)
    return timings


def compare_tracking(bench: Bench, scan: Scan) -> None:
    seeds = 100_000
    ours = bench.tracta(*track_words(scan, seeds))
    points = points_in(bench.out / "t.tck")
    reference = bench.tracta(*track_words(scan, seeds), device="reference")

    # FACT follows a vector image, whose making is not timed.
    vectors = bench.folder / "vectors.nii"
    bench.call("dwi2tensor", scan.path, "tensor.nii", *scan.fslgrad, "-mask", scan.mask)
    bench.call("tensor2metric", "tensor.nii", "-vector", vectors, "-mask", scan.mask)
    shared = ["t.tck", "-seed_image", scan.mask, "-mask", scan.mask, "-seeds", seeds, "-select", 0]
    # Without the downsampling of RK4's points, so that both write every step.
    shared += ["-downsample", 1, *stopping_rules(0.5), *ONE_THREAD]
    peers: list[tuple[str, Command, float]] = [
        ("Tensor_Det -rk4", [scan.path, "-algorithm", "Tensor_Det", "-rk4", *scan.fslgrad], 80),
        ("FACT", [vectors, "-algorithm", "FACT"], 1),
    ]

    def with_rate(timing: Timing, count: int) -> str:
        return f"{timing}, {count / timing.median / 1e6:.3g} M points/s"

    rows = []
    for name, source, target in peers:
        peer = bench.measure(["tckgen", *source, *shared])
        peer_points = points_in(bench.out / "t.tck")
        ratio = (points / ours.median) / (peer_points / peer.median)
        rows.append(
            [
                name,
                with_rate(ours, points),
                ours.stages,
                reference,
                with_rate(peer, peer_points),
                verdict(ratio, target),
            ]
        )
    print_table("RK4 from the same scan, 100,000 seeds, 0.5 mm steps, one thread", COMPARISON, rows)


def show_threads(bench: Bench, scan: Scan) -> None:
    rows = []
    for name, words in (("iwls", fit_words(scan, "iwls")), ("tracking", track_words(scan, 100_000))):
        # In turns, since a shared machine's speed drifts by more than the margin.
        one, two = Timing(), Timing()
        for _ in range(1 if bench.quick else 15):
            for threads, timing in ((1, one), (2, two)):
                once = replace(bench, quick=True).tracta(*words, threads=threads)
                timing.seconds += once.seconds
                timing.summaries += once.summaries
        rows.append([name, one, two, two.stages, verdict(one.median / two.median, 1.7)])
    print_table("Two threads", ["Work", "One", "Two", "Stages", "Ratio"], rows)


def show_scaling(bench: Bench, scan: Scan, fits: dict[str, Timing]) -> None:
    rows = []
    for seeds in (1_000, 10_000, 100_000, 1_000_000):
        timing = bench.tracta(*track_words(scan, seeds))
        seconds = sorted(run["seconds"]["track"] for run in timing.summaries)[len(timing.summaries) // 2]
        rows.append(
            [f"{seeds:,}", timing, f"{seconds / seeds * 1e6:.2f} µs", f"{timing.peak_bytes >> 20} MiB"]
        )
    print_table("Seeds", ["Seeds", "Whole process", "Tracking, a seed", "Peak memory"], rows)

    large = make_scan(bench.folder / "large.nii", (256, 256, 81, 59))
    rows = []
    for method in fits:
        for sized, timing in ((scan, fits[method]), (large, bench.tracta(*fit_words(large, method)))):
            samples = math.prod(sized.shape)
            data_bytes = 2 * samples + OUTPUT_BYTES_PER_VOXEL * math.prod(sized.shape[:3])
            memory = f"{timing.peak_bytes / data_bytes:.2f} (limit 1.5)"
            rows.append(
                [
                    method,
                    "×".join(map(str, sized.shape)),
                    timing,
                    f"{timing.median / samples * 1e9:.2f} ns",
                    memory,
                ]
            )
    print_table(
        "Size of the scan", ["Method", "Scan", "Time", "A sample", "Peak memory / (input + outputs)"], rows
    )


def compare_study(bench: Bench, siemens: Path) -> None:
    scan = siemens / "dwi.nii.gz"
    table = ["-fslgrad", siemens / "dwi.bvec", siemens / "dwi.bval"]
    mask = ["-mask", "mask.nii.gz"]
    metrics = [word for name in ("fa", "adc", "ad", "rd") for word in (f"-{name}", f"{name}.nii.gz")]
    seeding = ["-seed_image", "mask.nii.gz", "-seeds", 200_000, "-select", 0, "-downsample", 1]
    # MRtrix3 has no RA or VR, so it does a little less.
    maps_and_fibres = bench.measure(
        ["dwi2mask", scan, "mask.nii.gz", *table, *ONE_THREAD],
        ["dwi2tensor", scan, "tensor.nii.gz", "-b0", "s0.nii.gz", *table, *mask, *ONE_THREAD],
        [
            "tensor2metric",
            "tensor.nii.gz",
            *metrics,
            "-vector",
            "v1.nii.gz",
            "-modulate",
            "none",
            *mask,
            *ONE_THREAD,
        ],
        ["mrcalc", "v1.nii.gz", "-abs", "fa.nii.gz", "-mult", "rgb.nii.gz", *ONE_THREAD],
        [
            "tckgen",
            scan,
            "t.tck",
            "-algorithm",
            "Tensor_Det",
            "-rk4",
            *table,
            *mask,
            *seeding,
            *stopping_rules(1.35),
            *ONE_THREAD,
        ],
    )
    gradient_check = bench.measure(["dwigradcheck", scan, *table, *ONE_THREAD])
    both = Timing([a + b for a, b in zip(maps_and_fibres.seconds, gradient_check.seconds, strict=False)])

    run, check = ["dti", "run", scan, "-o", "study"], ["dti", "check", scan]
    ours = {
        words[1]: (bench.tracta(*words), bench.tracta(*words, device="reference")) for words in (run, check)
    }
    rows = []
    for name, work, peer, target in (
        ("run", "dti run; the peer's mask, maps and fibres", maps_and_fibres, 20),
        ("run", "dti run; the same with dwigradcheck", both, 30),
        ("check", "dti check; dwigradcheck", gradient_check, 50),
    ):
        tuned, reference = ours[name]
        rows.append([work, tuned, tuned.stages, reference, peer, verdict(peer.median / tuned.median, target)])
    seconds = statistics.median(summary["seconds"]["check"] for summary in ours["run"][0].summaries)
    limit = f"at most {format_seconds(MOST_CHECK_SECONDS)}{': MISSED' * (seconds > MOST_CHECK_SECONDS)}"
    rows.append(["The gradient check within dti run", format_seconds(seconds), "", "", "", limit])
    print_table("The Siemens scan, gzipped in and out, one thread", COMPARISON, rows)


def run(bench: Bench) -> None:
    scan = make_scan(bench.folder / "dwi.nii", (128, 128, 60, 33))
    fits = compare_fits(bench, scan)
    compare_tracking(bench, scan)
    show_threads(bench, scan)
    show_scaling(bench, scan, fits)
    if siemens := bench.real_data("diffusion/siemens-sagittal"):
        compare_study(bench, siemens)
