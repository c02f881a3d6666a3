"""BIDS datasets of a small made-up head."""

import csv
import json
import os
import shutil

from heads import small_head

QUICK = ("--seeds", 300, "--skip", "denoise,unring,motion,bias")
QUICK_SETTING = "run_options=" + " ".join(map(str, QUICK))


def write_series(folder, name, scan=None, **sidecar):
    """`name` is such as "sub-01_ses-a_run-1_dwi", or ends in _epi."""
    levels = [part for part in name.split("_") if part.startswith(("sub-", "ses-"))]
    place = folder.joinpath(*levels, "fmap" if name.endswith("_epi") else "dwi")
    place.mkdir(parents=True, exist_ok=True)
    return (scan or small_head().with_noise(10)).write(place / name, **sidecar)


def write_dataset(folder, *names, title="A study"):
    folder.mkdir(exist_ok=True)
    (folder / "dataset_description.json").write_text(json.dumps({"Name": title, "BIDSVersion": "1.9.0"}))
    head = small_head()
    for seed, name in enumerate(names):
        write_series(folder, name, head.with_noise(10, seed))
    return folder


def write_phantoms(tracta):
    """Three scans of the demo's head, whose atlas names its bundles. Returns the workflow's settings."""
    study = write_dataset(tracta.folder / "my study")
    for seed, place in enumerate(("sub-007/ses-a", "sub-007/ses-b", "sub-2")):
        tracta("demo", "--pipeline", "none", "--rng-seed", seed, "-o", "phantom", "--force")
        (study / place / "dwi").mkdir(parents=True)
        for name in ("dwi.nii.gz", "dwi.bval", "dwi.bvec"):
            copy = study / place / "dwi" / f"{place.replace('/', '_')}_{name}"
            shutil.copyfile(tracta.folder / "phantom" / name, copy)
    return ["bids=my study", "atlas=phantom/atlas", QUICK_SETTING]


def rows_of(path):
    with open(path, newline="") as table:
        return list(csv.DictReader(table))


def scans_in(table):
    return [(row["subject"], row["session"]) for row in rows_of(table)]


def statuses(summary):
    return {scan["folder"]: scan["status"] for scan in summary["scans"]}


def files_in(folder, but=()):
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and path.name not in but)
    return {os.fspath(path.relative_to(folder)): path.read_bytes() for path in paths}
