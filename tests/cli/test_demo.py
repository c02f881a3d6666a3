"""The nodding head of `demo`, its atlas and its score, and scripts/demo."""

import csv
import json
import shutil
import subprocess

import nibabel as nib
import numpy as np
import pytest
from conftest import ROOT, Tracta
from guides import blocks_of
from scipy.ndimage import map_coordinates

pytestmark = pytest.mark.release_only

FIBRES_A_BUNDLE = 60


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The guide's demo, where the user's own atlas is broken. Gives its folder and its summary."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / "tracta/atlas/bundles").mkdir(parents=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(folder))
        summary = Tracta(folder).json(*blocks_of("demo.md", "sh")[0].split()[1:])
    return folder / "tracta-demo", summary


def fibres_in(path):
    return nib.streamlines.load(path).streamlines


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def in_voxels(image, points):
    return nib.affines.apply_affine(np.linalg.inv(image.affine), points).T


def test_the_demo_passes_every_check_and_comes_close_to_its_truth(demo):
    folder, summary = demo
    truth = summary["truth"]
    assert summary["gradient_check"]["verdict"] == "right" and summary["warnings"] == []
    assert json.loads((folder / "quality.json").read_text())["verdict"] == "usable"
    assert truth["bundles_found"] == 9
    assert min(bundle["overlap"] for bundle in truth["bundles"].values()) > 0.55
    assert 0.005 < truth["mean_voxel_fa_error"] < 0.05 and truth["mean_bundle_fa_error"] < 0.1
    assert truth["largest_motion_mm"] > 2 and 0.01 < truth["mean_motion_error_mm"] < 0.5


def test_the_score_is_of_the_files_that_were_written(demo):
    folder, summary = demo
    fa, truth = nib.load(folder / "fa.nii.gz"), fibres_in(folder / "truth.tck")
    rows = {row["bundle"]: row for row in rows_of(folder / "bundles.csv")}

    def voxels_of(fibres):
        return set(map(tuple, np.rint(in_voxels(fa, fibres.get_data())).T))

    for index, (name, score) in enumerate(summary["truth"]["bundles"].items()):
        own = truth[index * FIBRES_A_BUNDLE : (index + 1) * FIBRES_A_BUNDLE]
        found, true = voxels_of(fibres_in(folder / f"bundles/{name}.tck")), voxels_of(own)
        assert score["overlap"] == pytest.approx(2 * len(found & true) / (len(found) + len(true)), abs=0.08)
        assert score["fa"] == pytest.approx(float(rows[name]["fa"]), abs=1e-3)
        along_truth = map_coordinates(fa.get_fdata(), in_voxels(fa, own.get_data()), order=1).mean()
        # Coarse voxels blur a bundle into the grey matter.
        assert 0 < score["true_fa"] - along_truth < 0.1
        # The atlas's fibres are the true ones, as far as the registration has undone the warp.
        assert float(rows[name]["atlas_fa"]) == pytest.approx(along_truth, abs=0.02)


def test_the_connectome_joins_the_ends_of_each_bundle(demo):
    connectome = np.loadtxt(demo[0] / "connectome.csv", delimiter=",")
    assert connectome.shape == (18, 18)
    assert connectome.diagonal(1)[::2].min() > 2 * connectome[np.triu_indices(18, 2)].mean()


def test_the_atlas_differs_from_the_head_by_more_than_an_affine(phantom):
    bundles = sorted((phantom / "atlas/bundles").iterdir())
    in_atlas = np.concatenate([fibres_in(path).get_data() for path in bundles])
    in_head = fibres_in(phantom / "truth.tck").get_data()
    assert np.linalg.norm(in_atlas - in_head, axis=1).mean() > 20
    design = np.c_[in_atlas, np.ones(len(in_atlas))]
    left = np.linalg.norm(design @ np.linalg.lstsq(design, in_head)[0] - in_head, axis=1)
    assert left.mean() > 1.5 and 4 < left.max() < 10


def test_the_phantom_alone_is_the_demos_and_the_seed_picks_its_noise(tracta, tmp_path, demo, phantom):
    for name in ("dwi.nii.gz", "dwi.bvec", "atlas/template.nii.gz"):
        assert (phantom / name).read_bytes() == (demo[0] / name).read_bytes()
    shutil.copytree(phantom, tmp_path / "other")
    tracta("demo", "--pipeline", "none", "--rng-seed", 1, "-o", "other", "--force")
    first, other = (
        nib.load(folder / "dwi.nii.gz").dataobj[..., 0] for folder in (phantom, tmp_path / "other")
    )
    tissue = first > 500
    assert np.std(first[tissue] - other[tissue]) / np.sqrt(2) == pytest.approx(800 / 25, rel=0.03)


def test_the_demo_never_replaces_a_real_atlas(tracta, tmp_path):
    (tmp_path / "atlas").mkdir()
    (tmp_path / "atlas/template.nii.gz").write_text("real")
    assert "not the phantom's" in tracta.error("demo", "--pipeline", "run", "-o", ".", "--force")
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["real"]


def test_an_option_of_the_tensors_is_not_ignored(tracta):
    assert "--pipeline dti" in tracta.error("demo", "--pipeline", "run", "--method", "ols", status=2)


@pytest.mark.parametrize(
    ("given", "called"),
    [
        ("", "demo --pipeline run -o tracta-demo-2"),
        ("--pipeline dti -o mine", "demo --pipeline dti -o mine"),
        ("study --seeds 5", "run study --seeds 5 -o tracta-out"),
    ],
)
def test_the_script_chooses_the_command_and_a_new_folder(tmp_path, given, called):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "scripts/build").write_text("#!/bin/sh\n")
    (tmp_path / "build/bin").mkdir(parents=True)
    (tmp_path / "build/bin/tracta").symlink_to("/bin/echo")
    (tmp_path / "tracta-demo").mkdir()
    assert (
        subprocess.check_output(["scripts/demo", *given.split()], cwd=tmp_path, text=True).strip() == called
    )
