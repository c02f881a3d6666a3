"""`demo`, `dti fit`, `dti track`, `dti run` and `flow`, as a user runs them."""

import nibabel as nib
import numpy as np
import pytest
from device_jobs import SCAN, write_inputs
from phantoms import (
    LAS,
    OBLIQUE,
    affine_of,
    gradient_keys,
    load,
    nrrd_fields,
    save,
    save_nrrd,
    save_scan,
    signals,
    table,
)

DEFAULT_MAPS = ["fa", "md", "ad", "rd", "ra", "vr", "v1", "rgb", "s0", "tensor", "mask"]


def fibres_in(path):
    return nib.streamlines.load(path).streamlines


@pytest.mark.release_only
def test_demo_comes_close_to_its_truth(tracta, tmp_path):
    summary = tracta.json("demo")
    folder, truth = tmp_path / "tracta-demo", summary["truth"]
    assert summary["gradient_check"]["verdict"] == "right"
    assert truth["mean_fa"] == pytest.approx(0.799, abs=0.01)
    assert 0.1 < truth["mean_direction_error_deg"] < 3
    assert 0.01 < truth["mean_path_error_mm"] < 0.5
    assert truth["fibres_in_bundles"] > 0.99 * len(fibres_in(folder / "tracks.tck")) > 10_000
    # The phantom's own files give the same fibres again.
    tracta("dti", "track", folder / "dwi.nii.gz", "-o", "again.tck")
    assert fibres_in(tmp_path / "again.tck").total_nb_rows == pytest.approx(
        summary["tracking"]["points"], 1e-3
    )


def test_run_equals_fit_then_track_on_any_number_of_threads(tracta, tmp_path, data):
    scan = data / "siemens-sagittal/dwi.nii.gz"
    summary = tracta.json("dti", "run", scan, "-o", "run", "--seeds", 3000, "--threads", 1)
    tracta("dti", "fit", scan, "-o", "fit", "--threads", 5)
    assert sorted(path.name for path in (tmp_path / "fit").iterdir()) == sorted(
        ["tracta.json", *(f"{name}.nii.gz" for name in DEFAULT_MAPS)]
    )
    for path in (tmp_path / "fit").glob("*.nii.gz"):
        assert path.read_bytes() == (tmp_path / "run" / path.name).read_bytes()
        assert not load(path)[load(tmp_path / "fit/mask.nii.gz") == 0].any()
    tracta("dti", "track", scan, "-o", "t.tck", "--seeds", 3000, "--threads", 3)
    assert (tmp_path / "t.tck").read_bytes() == (tmp_path / "run/tracks.tck").read_bytes()

    fibres = fibres_in(tmp_path / "t.tck")
    assert len(fibres) == summary["tracking"]["fibres"] > 1000
    lengths = [np.linalg.norm(np.diff(fibre, axis=0), axis=1).sum() for fibre in fibres]
    assert min(lengths) >= 10 and max(lengths) <= 300
    assert np.mean(lengths) == pytest.approx(summary["tracking"]["mean_length_mm"], 1e-4)
    assert summary["tracking"]["step_mm"] == pytest.approx(1.35)


def test_fit_counts_the_voxels_that_it_cannot_fit(tracta, tmp_path):
    samples = signals(*table())
    samples[0, 0, 0] = 0
    samples[1, 0, 0, 5:] = np.nan
    fit = tracta.json("dti", "fit", save_scan(tmp_path, samples=samples), "-o", ".", "--mask", "none")["fit"]
    assert (fit["voxels_fitted"], fit["voxels_unfit"]) == (22, 2)
    fa = load(tmp_path / "fa.nii.gz").ravel("F")
    np.testing.assert_allclose(fa, [0, 0] + [0.799022] * 22, atol=1e-5)


def test_a_mask_in_another_axis_order_and_size_is_matched_in_world_space(tracta, tmp_path):
    scan = save_scan(tmp_path, OBLIQUE)
    inside = np.random.default_rng(2).random((4, 3, 2)) < 0.5
    finer = nib.Nifti1Image(
        inside.repeat(2, 0).astype("u1"), OBLIQUE @ affine_of(np.diag([0.5, 1, 1]), (-0.25, 0, 0))
    )
    nib.save(finer.as_reoriented([[2, -1], [0, 1], [1, -1]]), tmp_path / "other.nii")
    tracta("dti", "fit", scan, "-o", ".", "--mask", "other.nii")
    assert np.array_equal(load(tmp_path / "fa.nii.gz") > 0, inside)
    assert np.array_equal(load(tmp_path / "mask.nii.gz"), inside)
    save(tmp_path / "far.nii", inside, affine_of(np.eye(3), (500, 0, 0)))
    assert "far.nii: this mask has no voxel within" in tracta.error(
        "dti", "fit", scan, "-o", "x", "--mask", "far.nii"
    )


@pytest.fixture
def rows(tmp_path):
    """Tensors along x from -20.5 to 20.5, and labels 1 to 9 for y from -4 to 4."""
    affine = affine_of(np.eye(3), (-20, -4, -4))
    save(tmp_path / "tensor.nii", np.broadcast_to([1.7e-3, 3e-4, 3e-4, 0, 0, 0], (41, 9, 9, 6)), affine)
    save(tmp_path / "labels.nii", np.broadcast_to(np.arange(1, 10)[:, None], (41, 9, 9)), affine, "i2")
    return ["dti", "track", "tensor.nii", "-o", "t.tck", "--force"]


def test_track_takes_every_kind_of_region(tracta, tmp_path, rows):
    def ys(*options):
        tracta(*rows, "--seeds", 400, *options)
        return {round(float(fibre[0, 1])) for fibre in fibres_in(tmp_path / "t.tck")}

    assert ys("--seed-mask", "labels.nii:2") == {-3}
    assert ys("--seed-mask", "-10,-2,0,1.4") == {-3, -2, -1}
    assert ys("--seed-mask", "box:-5,1.6,-1,-9,3.4,1") == {2, 3}
    assert ys("--seed-mask", "plane:y=-4") == {-4}
    assert ys("--seed-mask", "labels.nii", "--include", "plane:x=-15", "--include", "labels.nii:9") == {4}
    assert ys("--exclude", "box:-9,-2.5,-9,9,9,9", "--exclude", "labels.nii:1") == {-3}
    assert ys("--mask", "labels.nii:5") == {0}


def test_track_selects_and_takes_points(tracta, tmp_path, rows):
    selected = tracta.json(*rows, "--select", 7, "--include", "labels.nii:3")["tracking"]
    assert selected["fibres"] == len(fibres_in(tmp_path / "t.tck")) == 7 < selected["seeds"]
    none = tracta.json(*rows, "--select", 2, "--include", "0,50,0,1")
    assert none["tracking"]["seeds"] == 2000 and "no fibre" in none["warnings"][-1]
    assert len(fibres_in(tmp_path / "t.tck")) == 0
    assert "only 5 of the 9" in tracta(*rows, "--select", 9, "--seeds", 5).stderr

    (tmp_path / "seeds.csv").write_text("x,y,z\n-3,1,2\n0,99,0\n4,-1,-2\n")
    tracta(*rows, "--seed-points", "seeds.csv", "--step", 2, "--max-length", 12, "--integrator", "euler")
    expected = [[(x + step, y, z) for step in range(-6, 7, 2)] for x, y, z in ((-3, 1, 2), (4, -1, -2))]
    np.testing.assert_allclose(list(fibres_in(tmp_path / "t.tck")), expected, atol=1e-5)


def test_an_empty_seed_region_is_refused(tracta, tmp_path, rows):
    save(tmp_path / "empty.nii", np.zeros((3, 3, 3)))
    (tmp_path / "far.txt").write_text("0 99 0\n")
    (tmp_path / "t.tck").write_text("old")
    for option, region in (
        ("mask", "empty.nii"),
        ("mask", "labels.nii:77"),
        ("mask", "0,99,0,5"),
        ("points", "far.txt"),
    ):
        assert f"{region}: the seed region is empty" in tracta.error(*rows, f"--seed-{option}", region)
    assert (tmp_path / "t.tck").read_text() == "old"


def test_flow_turns_a_rotation_from_nifti_and_from_lps_nrrd(tracta, tmp_path):
    affine = LAS @ affine_of(np.eye(3), (-8, -8, -1))
    x, y, _ = np.moveaxis(
        nib.affines.apply_affine(affine, np.moveaxis(np.indices((17, 17, 3)), 0, -1)), -1, 0
    )
    field = np.stack([-y, x, 0 * x], -1)
    save(tmp_path / "field.nii", field, affine)
    save_nrrd(
        tmp_path / "field.nrrd", *nrrd_fields(field * (-1, -1, 1), affine, 0, "left-posterior-superior")
    )
    (tmp_path / "seeds.txt").write_text("-10 0 1\n")
    time = np.arange(-20, 21) * 0.1
    for name in ("field.nii", "field.nrrd"):
        tracta(
            "flow",
            name,
            "-o",
            "f.tck",
            "--seed-points",
            "seeds.txt",
            "--step",
            0.1,
            "--steps",
            20,
            "--both",
            "--force",
        )
        (line,) = fibres_in(tmp_path / "f.tck")
        np.testing.assert_allclose(
            line, np.c_[-10 * np.cos(time), -10 * np.sin(time), 1 + 0 * time], atol=1e-4
        )
    scan = save_nrrd(tmp_path / "dwi.nrrd", *nrrd_fields(signals(*table())), gradient_keys(table()[0]))
    assert "vector field has 3" in tracta.error(
        "flow", scan, "-o", "g.tck", "--seed-points", "seeds.txt", "--step", 1, "--steps", 1
    )


@pytest.mark.parametrize("device", ["cpu", "opencl"])
@pytest.mark.parametrize("seeding", [["--seeds", 301], ["--seed-points", "seeds.txt"], ["--seeds", 2]])
def test_merged_shards_equal_the_whole_run(tracta, tmp_path, device, seeding):
    write_inputs(tmp_path)
    track = ["dti", "track", *SCAN, *seeding, "--max-length", 40, "--device", device]
    whole = tracta.json(*track, "-o", "whole.tck")["tracking"]
    seeds = [
        tracta.json(*track, "-o", f"{i}.tck", "--shard", f"{i}/3")["tracking"]["seeds"] for i in (1, 2, 3)
    ]
    assert sum(seeds) == whole["seeds"] and max(seeds) - min(seeds) <= 1 and whole["fibres"] > 0
    tracta("tracts", "merge", "1.tck", "2.tck", "3.tck", "-o", "merged.tck")
    assert (tmp_path / "merged.tck").read_bytes() == (tmp_path / "whole.tck").read_bytes()
