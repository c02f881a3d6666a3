"""Segmenting a capsule exam, beside LIBSVM's svm-predict."""

from pathlib import Path

import numpy as np
import numpy.typing as npt

from bench.harness import Bench, Timing, format_seconds, print_table, verdict

VECTORS = [830, 8441, 17_481, 13_816]
FRAMES = 20_000
PEER_FRAMES = 2000
LONG_EXAM = 58_467
MEMORY_TARGET = 300 * 2**20

Levels = npt.NDArray[np.int64]


def make_video(bench: Bench, name: str, source: Path, frames: int) -> Path:
    """The source's JPEGs, over and over. Tracta keeps nothing from one frame for the next."""
    path = bench.folder / name
    looped = ["-stream_loop", -1, "-i", source, "-c", "copy", "-frames:v", frames]
    bench.call("ffmpeg", "-v", "error", "-y", *looped, path)
    return path


def sparse_rows(levels: Levels) -> list[str]:
    texts = [f"{level / 15:.8g}" for level in range(16)]
    return [" ".join(f"{k + 1}:{texts[row[k]]}" for k in np.flatnonzero(row)) for row in levels]


def write_classifier(path: Path, kernel: str, vectors: int, real: Levels) -> Path:
    """Its vectors are real descriptors, with each level that is not zero moved by up to 2."""
    random = np.random.default_rng(vectors)
    levels = real[random.integers(len(real), size=vectors)]
    levels = np.where(levels > 0, np.clip(levels + random.integers(-2, 3, levels.shape), 1, 15), 0)
    positive = vectors // 2
    coefficients = random.uniform(0, 1, vectors) * np.where(np.arange(vectors) < positive, 1, -1)
    header = f"svm_type c_svc\nkernel_type {kernel}\nnr_class 2\ntotal_sv {vectors}\nrho 0.5\nlabel 1 -1\n"
    rows = (f"{c:.17g} {row} \n" for c, row in zip(coefficients, sparse_rows(levels), strict=True))
    path.write_text(f"{header}nr_sv {positive} {vectors - positive}\nSV\n{''.join(rows)}")
    return path


def time_peer(bench: Bench, classifiers: list[Path], real: Levels) -> tuple[Timing, Timing]:
    """On PEER_FRAMES frames, and on none, which is the time to load the models. The first's labels stay."""
    frames = bench.folder / "frames.txt"
    commands = [["svm-predict", "-q", frames, path, f"{path.stem}.labels"] for path in classifiers]
    frames.write_text("")
    loading = bench.measure(*commands)
    frames.write_text("".join(f"0 {row}\n" for row in sparse_rows(np.resize(real, (PEER_FRAMES, 256)))))
    return bench.measure(*commands), loading


def segment(bench: Bench, video: Path, model: Path, threads: int = 1) -> Timing:
    return bench.tracta("capsule", "segment", video, "--model", model, "-o", "exam", threads=threads)


def run(bench: Bench) -> None:
    kvasir = bench.real_data("capsule/kvasir-capsule-keyframes")
    if kvasir is None:
        return
    parts, source = bench.folder / "parts.txt", bench.folder / "source.avi"
    parts.write_text("".join(f"file '{path}'\n" for path in sorted(kvasir.glob("*_256.avi"))))
    bench.call("ffmpeg", "-v", "error", "-f", "concat", "-safe", 0, "-i", parts, "-c", "copy", source)
    table = bench.call(bench.executable, "capsule", "features", source).splitlines()[1:]
    real = np.array([row.split(",")[1:] for row in table if not row.endswith(",")], np.int64)
    if len(real) != len(table):
        raise SystemExit(f"{source} has damaged frames")

    models = {}
    for name, kernel in (("rbf", "rbf\ngamma 0.5"), ("cubic", "polynomial\ndegree 3\ngamma 1\ncoef0 1")):
        classifiers = [write_classifier(bench.folder / f"{n}.svm", kernel, n, real) for n in VECTORS]
        models[name] = bench.folder / f"{name}.model"
        bench.call(bench.executable, "capsule", "import", *classifiers, "-o", models[name])

    sample, loading = time_peer(bench, classifiers, real)
    labels = np.column_stack([np.loadtxt(bench.out / f"{path.stem}.labels") for path in classifiers])
    peer = (sample.median - loading.median) * FRAMES / PEER_FRAMES
    video = make_video(bench, "exam.avi", source, FRAMES)
    ours = segment(bench, video, models["cubic"])
    scores = np.loadtxt(bench.out / "exam/frames.csv", delimiter=",", skiprows=1, usecols=range(3, 7))
    if not np.array_equal(np.sign(scores[:PEER_FRAMES]), labels):
        raise SystemExit("Tracta and svm-predict disagree")

    print_table(
        f"{FRAMES:,} real frames of 256×256 in MJPEG, and {sum(VECTORS):,} vectors of "
        f"{np.count_nonzero(real) / len(real):.0f} bins each, one thread",
        ["Work", "Time", "Note"],
        [
            ["segment, cubic", ours, ours.stages],
            [
                "svm-predict, cubic, without loading",
                format_seconds(peer),
                f"from {sample} on {PEER_FRAMES:,} frames, less {format_seconds(loading.median)} on none",
            ],
            ["Ratio", verdict(peer / ours.median, 8), ""],
            ["features", bench.tracta("capsule", "features", video, "-o", "features.csv"), "no scores"],
            ["segment, RBF", segment(bench, video, models["rbf"]), "the sum over the vectors"],
        ],
    )

    # Small frames stand in for ten times the exam, which would otherwise fill gigabytes.
    small = bench.folder / "small.avi"
    bench.call("ffmpeg", "-v", "error", "-i", source, "-s", "32x32", "-c:v", "mjpeg", small)
    once = Bench(bench.folder, quick=True)
    exam, few, many = (
        segment(once, make_video(bench, "exam.avi", frames, count), models["cubic"], threads=16)
        for frames, count in ((source, LONG_EXAM), (small, LONG_EXAM), (small, 10 * LONG_EXAM))
    )
    growth = (many.peak_bytes - few.peak_bytes) / (9 * LONG_EXAM)
    notes = [
        f"target under 300{'' if exam.peak_bytes < MEMORY_TARGET else ': MISSED'}",
        "",
        f"{growth:.0f} bytes a frame more",
    ]
    names = [f"{LONG_EXAM:,} of 256×256", f"{LONG_EXAM:,} of 32×32", f"{10 * LONG_EXAM:,} of 32×32"]
    rows = zip(
        names, (f"{timing.peak_bytes / 2**20:.0f} MiB" for timing in (exam, few, many)), notes, strict=True
    )
    print_table("Peak memory of segment, 16 threads", ["Frames", "Memory", "Note"], list(rows))
