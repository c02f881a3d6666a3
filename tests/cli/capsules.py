"""A generated capsule exam, and the descriptor and LIBSVM's decision value written again in NumPy."""

import io
import subprocess

import numpy as np
from PIL import Image

ZONE_COLOURS = {1: (210, 160, 170), 2: (200, 90, 60), 3: (170, 150, 50), 4: (80, 110, 50)}
KEYS = ["oesophagus", "stomach", "small_bowel", "colon"]


def jpeg_frame(zone, random, size=48):
    """Smooth blotches about the zone's colour."""
    coarse = np.array(ZONE_COLOURS[zone]) * random.uniform(0.6, 1.1, (4, 4, 1)) + random.normal(
        0, 9, (4, 4, 3)
    )
    picture = Image.fromarray(coarse.clip(0, 255).astype(np.uint8)).resize((size, size), Image.BICUBIC)
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=90)
    return file.getvalue()


def write_exam(folder, zones, seed):
    folder.mkdir()
    random = np.random.default_rng(seed)
    for frame, zone in enumerate(zones):
        (folder / f"{frame}.jpg").write_bytes(jpeg_frame(zone, random))
    return folder


def join_as_avi(folder, path):
    """With the JPEGs' own bytes, at 2 frames a second."""
    words = ["ffmpeg", "-v", "error", "-framerate", "2", "-i", folder / "%d.jpg", "-c", "copy", path]
    subprocess.run(words, check=True)
    return path


def descriptor_of(path):
    rgb = np.asarray(Image.open(path).convert("RGB")).reshape(-1, 3).astype(int)
    red, green, blue = rgb.T
    value, span = rgb.max(axis=1), np.ptp(rgb, axis=1)
    turn = np.select(
        [(red == value) & (green > blue), red == value, green == value],
        [green - blue, 6 * span + green - blue, 2 * span + blue - red],
        4 * span + red - green,
    )
    hue = 255 * turn // np.maximum(6 * span, 1)
    saturation = 255 * span // np.maximum(value, 1)
    counts = np.bincount(64 * (value >> 6) + 16 * (saturation >> 6) + (hue >> 4), minlength=256)
    share = np.floor(2047 * counts / len(rgb) + 0.49999)
    return np.minimum(np.round(15 * (share / 818.8) ** 0.4), 15).astype(int)


def features_of(tracta, video, *options):
    tracta("capsule", "features", video, "-o", "features.csv", "--force", *options)
    return np.genfromtxt(tracta.folder / "features.csv", delimiter=",", skip_header=1, ndmin=2)[:, 1:]


def scores_of(tracta, video, model, *options):
    tracta("capsule", "segment", video, "--model", model, "-o", "scored", "--force", *options)
    return np.genfromtxt(tracta.folder / "scored/frames.csv", delimiter=",", skip_header=1, ndmin=2)[:, 3:7]


def write_problem(path, labels, features):
    rows = (" ".join(f"{k + 1}:{row[k]:.17g}" for k in np.flatnonzero(row)) for row in features)
    path.write_text("".join(f"{label} {row}\n" for label, row in zip(labels, rows, strict=True)))


def svm_train(path, labels, features, options):
    write_problem(path.with_suffix(".train"), labels, features)
    subprocess.run(["svm-train", "-q", *options.split(), path.with_suffix(".train"), path], check=True)
    return path


def libsvm_decisions(model, features):
    """By svm-predict, which prints decision values only for a regression, so it is told that this is one."""
    lines = model.read_text().splitlines(keepends=True)
    first_label = next(line for line in lines if line.startswith("label")).split()[1]
    kept = (line for line in lines[1:] if not line.startswith(("label", "nr_sv", "prob")))
    regression, frames, out = (model.with_suffix(suffix) for suffix in (".svr", ".frames", ".out"))
    regression.write_text("svm_type epsilon_svr\n" + "".join(kept))
    write_problem(frames, [0] * len(features), features)
    subprocess.run(["svm-predict", "-q", frames, regression, out], check=True)
    return np.loadtxt(out) * (1 if first_label == "1" else -1)
