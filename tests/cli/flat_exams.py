"""Small exams of flat frames, a colour a zone, and a model that knows those colours."""

import csv
import json

from PIL import Image

COLOURS = {1: (230, 200, 200), 2: (220, 40, 30), 3: (170, 160, 20), 4: (20, 100, 30)}
# 64 (V >> 6) + 16 (S >> 6) + (H >> 4). The first is reddish with G = B, which gives H = 255.
BINS = {1: 207, 2: 240, 3: 178, 4: 117}
WORKED_EXAMPLE = [int(digit) for digit in "11111222321233333434444444"]
RESULT_FILES = ["frames.csv", "report.html", "segments.json", "source.json"]


def write_frames(folder, zones):
    """Zone 0 gives a damaged frame."""
    folder.mkdir()
    for frame, zone in enumerate(zones):
        if zone:
            Image.new("RGB", (16, 16), COLOURS[zone]).save(folder / f"{frame}.png")
        else:
            (folder / f"{frame}.png").write_bytes(b"\x89PNG and no more")
    return folder


def write_model(tracta, name="colours.model"):
    header = (
        "svm_type c_svc\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0.3\nlabel 1 -1\nnr_sv 1 0\nSV\n"
    )
    for zone, colour_bin in BINS.items():
        (tracta.folder / f"{zone}.svm").write_text(f"{header}1.1 {colour_bin + 1}:1\n")
    tracta("capsule", "import", *(f"{zone}.svm" for zone in BINS), "-o", name)
    return tracta.folder / name


def first_frames(segments, key="first_frame"):
    return [segments[key][zone] for zone in ("stomach", "small_bowel", "colon")]


def segments_in(folder):
    return json.loads((folder / "segments.json").read_text())


def column_of(folder, name):
    return [row[name] for row in csv.DictReader((folder / "frames.csv").read_text().splitlines())]


def files_of(folder):
    """But for the record, which names the command."""
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "tracta.json"}
