"""Named bundles in real heads, with the real atlas: repeatability, anatomy, and that none is invented."""

import json
import shutil

import nibabel as nib
import numpy as np
import pytest
from conftest import Tracta
from datasets import rows_of
from guides import run_guide, run_python_of
from scipy.spatial import KDTree
from test_bundles import fibres_of

TILTS = ["ortho", "sag30", "ax30", "cor20", "all20"]


def bundles_of(tracta, scan, atlas, *options, folder="fit", names=()):
    """The summary, and the rows by their names."""
    tracta("dti", "fit", scan, "-o", folder, "--format", "nii", *options)
    summary = tracta.json(
        "dwi", "bundles", folder, "--atlas", atlas, *(["--bundles", *names] if names else [])
    )
    return summary, {row["bundle"]: row for row in rows_of(tracta.folder / folder / "bundles.csv")}


@pytest.fixture
def spoiled(tracta, data):
    """Writes the first Toshiba scan, changed."""

    def write(values=lambda samples, world: samples, turn=(1, 1, 1), flip=(1, 1, 1)):
        source = data / "toshiba-5-tilts/ortho"
        image = nib.load(source.with_suffix(".nii.gz"))
        world = nib.affines.apply_affine(image.affine, np.moveaxis(np.indices(image.shape[:3]), 0, -1))
        changed = nib.Nifti1Image(
            values(np.asarray(image.dataobj), world), np.diag([*turn, 1]) @ image.affine
        )
        nib.save(changed, tracta.folder / "dwi.nii")
        shutil.copyfile(source.with_suffix(".bval"), tracta.folder / "dwi.bval")
        np.savetxt(tracta.folder / "dwi.bvec", np.loadtxt(source.with_suffix(".bvec")) * np.c_[list(flip)])
        return "dwi.nii"

    return write


def test_five_tilts_of_one_head_agree(tracta, data, atlas):
    tables = [
        bundles_of(tracta, data / f"toshiba-5-tilts/{tilt}.nii.gz", atlas, folder=tilt)[1] for tilt in TILTS
    ]
    assert all(len(table) == 19 for table in tables)
    always = [name for name in tables[0] if all(table[name]["status"] == "found" for table in tables)]
    assert len(always) >= 16
    assert {"CorticospinalTractL", "CorticospinalTractR", "ArcuateFasciculusL"} <= set(always)
    fa = np.float64([[table[name]["fa"] for name in always] for table in tables])
    variation = fa.std(0, ddof=1) / fa.mean(0)
    assert np.median(variation) <= 0.035 and variation.max() <= 0.075

    # A profile is more like that of another scan than like its reverse.
    profiles = [
        [
            float(row["mean"] or "nan")
            for row in rows_of(tracta.folder / tilt / "profiles.csv")
            if (row["bundle"], row["map"]) == ("CorticospinalTractR", "fa")
        ]
        for tilt in TILTS
    ]
    for profile in np.array(profiles[1:]):
        assert np.nanmean(abs(profile - profiles[0])) < np.nanmean(abs(profile[::-1] - profiles[0])) / 1.5


def test_each_bundle_of_another_head_lies_where_anatomy_has_it(tmp_path, data, atlas, data_home):
    for name in ("dwi.nii.gz", "dwi.bval", "dwi.bvec"):
        (tmp_path / name).symlink_to(data / "siemens-sagittal" / name)
    (data_home / "tracta").mkdir()
    (data_home / "tracta/atlas").symlink_to(atlas)
    tracta = Tracta(tmp_path)
    summary, rows = bundles_of(tracta, "dwi.nii.gz", atlas)
    assert len(summary["bundles"]["found"]) == 19 and summary["registration"]["atlas_angle_deg"] < 21

    # The head's own axes, since it lies askew: from the forceps and the middle of the callosal body.
    courses = {
        name: np.mean(
            [fibre[[0, len(fibre) // 2, -1]] for fibre in fibres_of(tmp_path / f"fit/bundles/{name}.tck")], 0
        )
        for name in rows
    }
    splenium, body, genu = (
        courses[f"CorpusCallosum_{part}"][1] for part in ("ForcepsMajor", "Body", "ForcepsMinor")
    )
    front = (genu - splenium) / np.linalg.norm(genu - splenium)
    right = np.cross(front, body - splenium)
    right /= np.linalg.norm(right)
    origin, axes = (genu + splenium) / 2, np.array([right, front, np.cross(right, front)])
    assert np.diag(axes).min() > 0.9
    for name, course in courses.items():
        (x0, y0, z0), (x1, _, z1), (x2, y2, z2) = (course - origin) @ axes.T
        if name.startswith("Corpus"):
            assert x0 < 0 < x2 and x2 - x0 > 10, name
            continue
        assert (x1 > 0) == name.endswith("R"), name
        assert {
            "ArcuateFasciculus": abs(x1) > 25 and z1 > z0 + 15 and y2 > 0,
            "Cingulum": abs(x1) < 15 and z1 > 10 and y2 - y0 > 50,
            "CorticospinalTract": z0 < -40 and z2 > 40 and abs(x0) < 12,
            "InferiorFrontoOccipitalFasciculus": y0 < -50 and y2 > 40 and z1 < -5,
            "InferiorLongitudinalFasciculus": y0 < -45 and z2 < -25 and abs(x2) > 30,
            "OpticRadiation": y0 < -60 and -30 < y2 < 0 and abs(x2) < abs(x1) - 8,
            "SuperiorLongitudinalFasciculus": abs(x1) > 25 and z1 > 10 and y2 - y0 > 25,
            "UncinateFasciculus": z0 < -30 and y2 > 40,
        }[name[:-1]], (name, (course - origin) @ axes.T)

    run_guide("bundles.md", tmp_path)
    assert len(rows_of(tmp_path / "results/bundles.csv")) == 106
    assert (
        json.loads((tmp_path / "results/quality.json").read_text())["checks"]["bundles_found_percent"][
            "status"
        ]
        == "usable"
    )
    run_python_of("bundles.md", tmp_path)
    assert len(fibres_of(tmp_path / "arcuate.trk")) == int(rows["ArcuateFasciculusL"]["fibres"])


def test_gradients_left_flipped_give_no_bundle_but_the_atlass_fa(tracta, spoiled, atlas):
    summary, rows = bundles_of(tracta, spoiled(flip=(-1, 1, 1)), atlas, "--no-fix-gradients")
    assert len(summary["bundles"]["missing"]) == 19
    assert "flipped or swapped" in summary["warnings"][0]
    assert all(0.2 < float(row["atlas_fa"]) < 0.6 and row["fa"] == "" for row in rows.values())


@pytest.mark.parametrize("turn", [(-1, 1, -1), (0.4, 0.4, 0.4)], ids=["upside down", "an animal's size"])
def test_a_head_that_cannot_be_the_atlass_fails_to_register(tracta, spoiled, atlas, turn):
    summary, rows = bundles_of(tracta, spoiled(turn=turn), atlas)
    assert "The registration failed" in summary["warnings"][0]
    assert {(row["status"], row["atlas_fa"]) for row in rows.values()} == {("missing", "")}


def test_a_phantom_fails_to_register(tracta, data, atlas):
    summary, _ = bundles_of(tracta, data.parent / "pipeline/isbi2013/dwi.nii.gz", atlas)
    assert not summary["registration"]["is_registered"] and len(summary["bundles"]["missing"]) == 19


@pytest.mark.parametrize("name", ["SuperiorLongitudinalFasciculusL", "UncinateFasciculusL"])
def test_noise_in_a_bundles_place_is_no_bundle(tracta, spoiled, atlas, name):
    bundles_of(tracta, spoiled(), atlas, folder="whole", names=[name])
    course = KDTree(np.concatenate(fibres_of(tracta.folder / f"whole/bundles/{name}.tck")))

    def without_directions(samples, world):
        samples, near = np.float32(samples), course.query(world, distance_upper_bound=5)[0] < 5
        noise = np.random.default_rng(0).normal(0, np.median(samples[near, 0]) / 20, (2, near.sum(), 12))
        samples[near, 1:] = np.hypot(samples[near, 1:].mean(1, keepdims=True) + noise[0], noise[1])
        return samples

    _, rows = bundles_of(tracta, spoiled(without_directions), atlas, names=[name])
    assert rows[name]["status"] == "missing"


@pytest.mark.parametrize("mask", ["auto", "whole/mask.nii"])
def test_a_bundle_whose_region_is_zeroed_is_missing(tracta, spoiled, atlas, mask):
    names = ["CorticospinalTractL", "CorticospinalTractR"]
    bundles_of(tracta, spoiled(), atlas, folder="whole", names=names)
    middles = [fibre[len(fibre) // 2] for fibre in fibres_of(tracta.folder / f"whole/bundles/{names[0]}.tck")]
    scan = spoiled(
        lambda samples, world: (
            samples * (np.linalg.norm(world - np.median(middles, 0), axis=-1) > 15)[..., None]
        )
    )
    _, rows = bundles_of(tracta, scan, atlas, "--mask", mask, names=names)
    assert [rows[name]["status"] for name in names] == ["missing", "found"]
    assert float(rows[names[0]]["atlas_fa"]) > 0
