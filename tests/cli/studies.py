"""A small study of every kind that the workflow runs, and a way to run it."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from conftest import ROOT, Tracta
from phantoms import save_scan, signals, table
from PIL import Image

# What a shell, Snakemake, Slurm or a spreadsheet would take for syntax.
AWKWARD = """=O'Neil "b" $(touch hacked) {x} 5%j; é"""
SETTINGS = ["dti_options=--seeds 500 --mask none --min-length 2", "search_options=--mismatches 1", "shards=2"]
FRAMES = 40


def write_sheet(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_scan(folder, diffusivity):
    folder.mkdir()
    return save_scan(folder, samples=signals(*table(), np.diag([diffusivity, 3e-4, 3e-4]), (8, 6, 4)))


def write_exam(folder):
    """Ten frames of each of four colours."""
    folder.mkdir()
    colours = [(220, 200, 200), (220, 90, 70), (200, 160, 40), (70, 110, 30)]
    random = np.random.default_rng(0)
    for frame in range(FRAMES):
        pixels = np.clip(colours[frame // 10] + random.normal(0, 15, (32, 32, 3)), 0, 255)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{frame}.jpg")
    ranges = [[folder.name, first, first + 9, first // 10 + 1] for first in range(0, FRAMES, 10)]
    write_sheet(folder.parent / "manifest.csv", [["video", "first_frame", "last_frame", "zone"], *ranges])


def write_reads(reference, reads):
    genome = "".join(np.random.default_rng(0).choice(list("ACGT"), 5000))
    reference.write_text(f">chr1\n{genome}\n")
    reads.write_text("".join(f">read{start}\n{genome[start : start + 40]}\n" for start in range(0, 4900, 70)))


def write_study(tracta):
    """Returns its settings."""
    folder = tracta.folder
    write_scan(folder / "a", 1.7e-3)
    write_scan(folder / AWKWARD, 1.1e-3)
    write_sheet(
        folder / "scans.csv", [["subject", "dwi"], ["007", "a/dwi.nii"], [AWKWARD, f"{AWKWARD}/dwi.nii"]]
    )
    write_exam(folder / "exam's {frames}")
    tracta("capsule", "train", "manifest.csv", "-o", "zones.model")
    write_sheet(folder / "exams.csv", [["exam", "video", "fps"], ["first exam", "exam's {frames}", "0,5"]])
    write_reads(folder / "genome.fa", folder / "my reads.fa")
    write_sheet(folder / "reads.csv", [["sample", "reads"], ["s1", "my reads.fa"]])
    sheets = [f"{kind}={kind}.csv" for kind in ("scans", "exams", "reads")]
    return [*sheets, "model=zones.model", "reference=genome.fa", *SETTINGS]


def start_workflow(folder, settings, *options):
    tools = Path(sys.executable).parent
    return subprocess.Popen(
        [
            tools / "snakemake",
            "--snakefile",
            ROOT / "workflow/Snakefile",
            *options,
            "--config",
            f"tracta={Tracta.path}",
            *settings,
        ],
        cwd=folder,
        env={**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish_workflow(process, status=0):
    printed, _ = process.communicate(timeout=900)
    assert process.returncode == status, printed
    return printed


def run_workflow(folder, settings, *options, status=0):
    return finish_workflow(start_workflow(folder, settings, *options), status)


def results_in(folder):
    return {
        path.relative_to(folder): path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part == "logs" or part[0] == "." for part in path.parts[len(folder.parts) :])
    }


def assert_same_results(folder, other):
    ours, theirs = results_in(folder), results_in(other)
    assert ours.keys() == theirs.keys() and len(ours) > 30
    # A report holds its run's command line and times, and the record beside it its checksum.
    for name in (name for name in ours if name.suffix != ".html" and name.name != "tracta.json"):
        assert ours[name].read_bytes() == theirs[name].read_bytes(), name
