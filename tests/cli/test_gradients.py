"""Gradient tables as people have them, and the check for flips and swaps."""

import itertools

import nibabel as nib
import numpy as np
import pytest
from phantoms import (
    LAS,
    OBLIQUE,
    TENSOR,
    affine_of,
    assert_gives_the_phantom,
    fit_all,
    load,
    save_scan,
    signals,
    table,
)

DIRECTIONS, B_VALUES = table()
SCANS = ["siemens-sagittal/dwi"] + [
    f"toshiba-5-tilts/{tilt}" for tilt in ("all20", "ortho", "sag30", "ax30", "cor20")
]


@pytest.mark.parametrize(
    "affine", [LAS, np.diag([2.0, 2, 2, 1]), OBLIQUE, affine_of([[0, 0, -2], [-2, 0, 0], [0, 2, 0]])]
)
def test_fsl_and_mrtrix_tables_give_one_world_direction(tracta, tmp_path, affine):
    scan = save_scan(tmp_path, affine)
    assert_gives_the_phantom(tracta, scan)
    np.savetxt(tmp_path / "grad.b", np.c_[DIRECTIONS, B_VALUES], header="command_history: mrinfo 1 2 3")
    (tmp_path / "dwi.bvec").write_text("not this one")
    assert_gives_the_phantom(tracta, scan, "--grad", "grad.b")


def test_tables_read_alike_however_they_are_saved(tracta, tmp_path):
    scan = save_scan(tmp_path)
    vectors = np.loadtxt(tmp_path / "dwi.bvec")

    def text(rows, gap=" ", end="\n", form="{:.9f}"):
        return "".join(gap.join(map(form.format, row)) + end for row in rows)

    for bvec, bval in (
        (text(vectors.T, "\t", "\r\n", "{:.9E}") + "\r\n", text(B_VALUES[:, None], end="\r\n")),
        ("\ufeffx,y,z\n" + text(vectors.T, ","), "b-values of scan 7\n\n" + text([B_VALUES], ", ")),
        (text(vectors, ";").replace(".", ","), text([B_VALUES], ";", form="{:.1f}").replace(".", ",")),
        (
            text(vectors, end="\r").replace("\r0.000000000", "\r-nan"),
            text([B_VALUES[:20], B_VALUES[20:]]).strip(),
        ),
        ("Z Y X\n" + text(vectors.T[:, ::-1] * 1.004), text([B_VALUES], form='"{:g}"')),
    ):
        (tmp_path / "dwi.bvec").write_bytes(bvec.encode())
        (tmp_path / "dwi.bval").write_bytes(bval.encode())
        assert_gives_the_phantom(tracta, scan)

    (tmp_path / "dwi.bvec").rename(tmp_path / "dwi.BVECS")
    (tmp_path / "dwi.bval").rename(tmp_path / "elsewhere")
    assert "no .bval file" in tracta.error("dti", "fit", scan, "-o", "out")
    assert_gives_the_phantom(tracta, scan, "--bval", "elsewhere")


def test_vector_lengths_scale_b(tracta, tmp_path):
    directions, b_values = table(b=[500, 2000] * 15)
    stored = (directions * np.sqrt(b_values / 2000)[:, None], np.r_[0, [2000] * 30])
    scan = save_scan(tmp_path, gradients=stored, samples=signals(directions, b_values))
    assert_gives_the_phantom(tracta, scan)
    assert "not of unit length" in tracta("info", scan).stderr
    assert tracta.json("dti", "fit", scan, "-o", "low", "--bmax", 600)["fit"]["volumes_used"] == 16
    assert "Raise --bmax" in tracta.error("dti", "fit", scan, "-o", "none", "--bmax", 400)


@pytest.mark.parametrize("extra", ["trace", "unweighted"])
def test_a_zero_vector_at_high_b_is_dropped_with_a_warning(tracta, tmp_path, extra):
    samples = signals(DIRECTIONS, B_VALUES)
    last = np.exp(np.log(samples[..., 1:]).mean(-1)) if extra == "trace" else samples[..., 0]
    gradients = (np.vstack([DIRECTIONS, np.zeros(3)]), np.r_[B_VALUES, 1000])
    scan = save_scan(tmp_path, gradients=gradients, samples=np.concatenate([samples, last[..., None]], -1))
    assert_gives_the_phantom(tracta, scan)
    (warning,) = tracta.json("dti", "fit", scan, "-o", "out")["warnings"]
    assert "zero vector" in warning and ": 31." in warning


def test_bad_tables_are_refused_by_name_and_cause(tracta, tmp_path):
    samples = signals(DIRECTIONS, B_VALUES)
    with_nan = DIRECTIONS.copy()
    with_nan[5] = np.nan
    flat = DIRECTIONS * (1, 1, 0) / np.maximum(np.linalg.norm(DIRECTIONS[:, :2], axis=1, keepdims=True), 1e-9)
    for gradients, file, cause in (
        ((DIRECTIONS[:-1], B_VALUES), "dwi.bvec", "30 directions, but dwi.nii has 31 volumes"),
        ((DIRECTIONS, np.r_[B_VALUES, 0]), "dwi.bval", "32 b-values"),
        ((DIRECTIONS, -B_VALUES), "dwi.bval", "b-value -1000"),
        ((with_nan, B_VALUES), "dwi.bvec", "volume 5"),
        ((flat, B_VALUES), "dwi.bvec", "one plane"),
        ((DIRECTIONS, B_VALUES / 1000), "dwi.bvec", "s/mm²"),
        ((DIRECTIONS, B_VALUES * 1e6), "dwi.bvec", "s/m²"),
        (table(31)[0][1:], "dwi.bvec", "no b=0"),
    ):
        save_scan(
            tmp_path,
            gradients=gradients if len(gradients) == 2 else (gradients, np.full(31, 1000)),
            samples=samples,
        )
        message = tracta.error("dti", "fit", "dwi.nii", "-o", "out")
        assert f"{file}: " in message and cause in message, message
        assert not (tmp_path / "out").exists()


def test_each_method_equals_an_independent_solver_on_noise(tracta, tmp_path):
    samples = signals(DIRECTIONS, B_VALUES) + np.random.default_rng(0).normal(0, 40, (4, 3, 2, 31))
    samples[0, 0, 0, 3], samples[1, 0, 0, 4], samples[2, 0, 0, 5] = 0, -5, np.nan
    scan = save_scan(tmp_path, samples=samples)
    rows, columns = np.triu_indices(3)
    design = np.c_[
        -B_VALUES[:, None] * DIRECTIONS[:, rows] * DIRECTIONS[:, columns] * (2 - (rows == columns)),
        np.ones(31),
    ]
    for method, reweightings in (("ols", 0), ("wls", 1), ("iwls", 2)):
        ours = fit_all(tracta, scan, "--method", method)
        for voxel in np.ndindex(4, 3, 2):
            usable = samples[voxel] > 0
            a, signal = design[usable], samples[voxel][usable]
            weights = signal if method == "iwls" else np.ones_like(signal)
            for _ in range(reweightings + 1):
                solution = np.linalg.lstsq(a * weights[:, None], np.log(signal) * weights)[0]
                weights = np.exp(a @ solution)
            np.testing.assert_allclose(ours[voxel][rows, columns], solution[:6], rtol=0, atol=5e-9)
        tracta("dti", "fit", scan, "-o", method, "--method", method, "--maps", "residual", "--mask", "none")
        assert load(tmp_path / method / "residual.nii.gz")[voxel] == pytest.approx(
            np.sqrt(np.mean((signal - weights) ** 2)), 1e-4
        )
    assert abs(ours - TENSOR).max() > 1e-5


def flips_and_swaps():
    for order in itertools.permutations(range(3)):
        for signs in ((1, 1, 1), (-1, 1, 1), (1, -1, 1), (1, 1, -1)):
            yield np.diag(signs) @ np.eye(3)[list(order)]


def assert_same_axes(a, b):
    """Reversing all of a table's vectors changes nothing."""
    assert min(abs(a - b).max(), abs(a + b).max()) < 1e-6


@pytest.mark.release_only
@pytest.mark.parametrize("name", SCANS)
def test_check_mends_every_flip_and_swap(tracta, tmp_path, data, name):
    right = np.loadtxt(data / f"{name}.bvec")
    for index, change in enumerate(flips_and_swaps()):
        np.savetxt(tmp_path / "given.bvec", change @ right)
        words = [
            "dti",
            "check",
            data / f"{name}.nii.gz",
            "--bvec",
            "given.bvec",
            "-o",
            "fixed.bvec",
            "--force",
        ]
        check = tracta.json(*words)["gradient_check"]
        assert check["verdict"] == ("wrong" if index else "right")
        assert len({variant["axes"] for variant in check["ranking"] if "axes" not in variant["axes"]}) == 24
        assert_same_axes(np.loadtxt(tmp_path / "fixed.bvec"), right)


def test_check_writes_a_nrrd_table_in_fsl_convention(tracta, tmp_path, data):
    result = tracta("dti", "check", data / "toshiba-5-tilts/all20.nhdr", "-o", "fixed.bvec")
    assert "The gradient table is right" in result.stdout
    for extension in ("bvec", "bval"):
        expected = np.loadtxt(data / f"toshiba-5-tilts/all20.{extension}")
        np.testing.assert_allclose(np.loadtxt(tmp_path / f"fixed.{extension}"), expected, atol=2e-3)


@pytest.mark.parametrize(("tensor", "noise"), [(1e-3 * np.eye(3), 0), (1e-3 * np.eye(3), 130), (TENSOR, 10)])
def test_check_says_when_a_scan_cannot_tell(tracta, tmp_path, tensor, noise):
    samples = signals(DIRECTIONS, B_VALUES, tensor, (1, 1, 1)) + np.random.default_rng(1).normal(
        0, noise, (16, 16, 16, 31)
    )
    scan = save_scan(tmp_path, samples=samples)
    assert "cannot tell" in tracta("dti", "check", scan, "-o", "fixed.bvec").stdout
    np.testing.assert_allclose(
        np.loadtxt(tmp_path / "fixed.bvec"), np.loadtxt(tmp_path / "dwi.bvec"), atol=1e-8
    )


@pytest.mark.parametrize("slices", [slice(28, 33), slice(24, 32)])
def test_check_does_not_call_the_right_table_of_a_slab_wrong(tracta, tmp_path, data, slices):
    name = data / "toshiba-5-tilts/ortho"
    nib.save(nib.load(f"{name}.nii.gz").slicer[:, :, slices], tmp_path / "slab.nii")
    files = ["--bval", f"{name}.bval", "--bvec", f"{name}.bvec"]
    summary = tracta.json("dti", "check", "slab.nii", *files, "-o", "fixed.bvec")
    check = summary["gradient_check"]
    lengths = [variant["mean_length_mm"] for variant in check["ranking"]]
    assert check["verdict"] != "wrong" and lengths == sorted(lengths, reverse=True)
    np.testing.assert_allclose(np.loadtxt(tmp_path / "fixed.bvec"), np.loadtxt(f"{name}.bvec"), atol=1e-6)
    run = tracta.json("dti", "run", "slab.nii", *files, "-o", "out", "--seeds", 100, "--fix-gradients")
    assert not run["gradient_check"]["fixed"]


def test_run_mends_a_flip_unless_it_is_told_not_to(tracta, tmp_path, data):
    scan = data / "toshiba-5-tilts/sag30.nii.gz"
    right = np.loadtxt(data / "toshiba-5-tilts/sag30.bvec")
    np.savetxt(tmp_path / "flipped.bvec", right * [[1], [-1], [1]])
    run = ["dti", "run", scan, "--seeds", 1000, "--maps", "tensor"]
    assert tracta.json(*run, "-o", "right", "--fix-gradients")["warnings"] == []
    tracta(*run, "-o", "kept", "--bvec", "flipped.bvec", "--no-fix-gradients")
    assert "flipped or swapped" in tracta(*run, "-o", "mended", "--bvec", "flipped.bvec").stderr
    truth, kept, mended = (load(tmp_path / name / "tensor.nii.gz") for name in ("right", "kept", "mended"))
    assert np.quantile(abs(mended - truth), 0.9999) < 1e-8
    assert np.quantile(abs(kept - truth), 0.99) > 1e-4
    assert_same_axes(np.loadtxt(tmp_path / "mended/fixed.bvec"), right)
