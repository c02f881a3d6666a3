"""The server of `dti view` on FODs: those of an image, and those that it makes from a scan."""

import json
import os
import shutil

import nibabel as nib
import numpy as np
import pytest
from phantoms import degrees_between, save_scan
from viewing import (
    AFFINE,
    SHAPE,
    STRONG,
    WEAK,
    Viewer,
    decode_message,
    read_fibres,
    saved_and_copied,
    write_crossing,
    write_tensor,
)

SEED = {"role": "seed", "sphere": [0, 0, 0, 5]}


def assert_shown_saved_and_copied_agree(tracta, viewer, recipe):
    """Returns the fibres."""
    saved, output = saved_and_copied(tracta, viewer, recipe)
    assert saved == output.read_bytes()
    _, drawn = decode_message(viewer.ask("track", recipe))
    assert len(drawn) >= 10
    np.testing.assert_allclose(np.concatenate(drawn), np.concatenate(read_fibres(output)), atol=0.003)
    return drawn


def glyphs(viewer, shape, voxels):
    reply = viewer.ask(f"glyphs?of={shape}", np.uint32(voxels).tobytes())
    return np.frombuffer(reply, "<f4").reshape(len(voxels), -1)


@pytest.mark.parametrize("masked", [False, True])
def test_an_fod_image_gives_the_fibres_of_its_command(tracta, masked):
    fods = write_crossing(tracta.folder / "it's fod.nii")
    ball = np.linalg.norm(np.indices((9, 9, 9)) - 4, axis=0) < 4
    nib.save(
        nib.Nifti1Image(np.uint8(ball), nib.affines.from_matvec(4 * np.eye(3), [-16] * 3)),
        tracta.folder / "m.nii",
    )
    with Viewer(tracta, fods.name, *(["--mask", "m.nii"] if masked else [])) as viewer:
        scene = json.loads(viewer.ask("scene"))
        assert scene["settings"]["algorithm"] == "probabilistic"
        assert [each["name"] for each in scene["maps"]] == ["Largest peak", "Total AFD"]
        assert b"algorithm" in viewer.ask("track", viewer.recipe(algorithm="tensor"), status=400)
        regions = [SEED, {"role": "exclude", "box": [5, -9, -9, 6, 3, 9]}]
        for algorithm in ("probabilistic", "deterministic"):
            recipe = viewer.recipe(algorithm=algorithm, seeds=60, cutoff=0.12, regions=regions)
            fibres = assert_shown_saved_and_copied_agree(tracta, viewer, recipe)
            assert (np.linalg.norm(np.concatenate(fibres), axis=1).max() < 21) == masked
        chords = np.array([fibre[-1] - fibre[0] for fibre in fibres])
        assert np.minimum(degrees_between(chords, STRONG), degrees_between(chords, WEAK)).max() < 2


@pytest.mark.parametrize("degree", [4, 8, 10])
def test_glyphs_are_the_fods_in_world_axes(tracta, degree):
    from dipy.reconst.shm import real_sh_tournier

    terms = nib.load(write_crossing(tracta.folder / "whole.nii", degree)).get_fdata()[:3, :3, :3]
    terms[1, 0, 0], terms[2, 0, 0, 3] = 0, np.nan
    nib.save(nib.Nifti1Image(np.float32(terms), AFFINE), tracta.folder / "fod.nii")
    with Viewer(tracta, "fod.nii") as viewer:
        peaks, polynomials = (glyphs(viewer, shape, [0, 1, 2]) for shape in ("peaks", "fods"))
        assert np.isfinite(np.frombuffer(viewer.ask("volumes"), "<f4", 2 * 27)).all()
        for wrong in (np.uint32([27]).tobytes(), b"123"):
            assert b"indices of voxels" in viewer.ask("glyphs?of=fods", wrong, status=400)
    assert not peaks[1:].any() and not polynomials[1:].any()
    assert degrees_between(peaks[0, :3], STRONG) < 1 and degrees_between(peaks[0, 3:6], WEAK) < 1
    assert np.linalg.norm(peaks[0, :3]) == pytest.approx(1, abs=0.05)

    directions = np.random.default_rng(0).normal(size=(3, 100))
    x, y, z = directions / np.linalg.norm(directions, axis=0)
    monomials = np.array([x ** (8 - n) * y ** (n - c) * z**c for n in range(9) for c in range(n + 1)])
    harmonics = real_sh_tournier(min(degree, 8), np.arccos(z), np.arctan2(y, x), legacy=False)[0]
    drawn, true = polynomials[0] @ monomials, harmonics @ terms[0, 0, 0, :45]
    np.testing.assert_allclose(drawn / drawn.max(), true / true.max(), atol=1e-4)


@pytest.mark.parametrize("masked", [False, True])
def test_a_scan_with_a_flipped_table_gives_the_fibres_of_each_command(tracta, data, masked):
    scan = data / "siemens-sagittal"
    np.savetxt(tracta.folder / "my flipped.bvec", np.loadtxt(scan / "dwi.bvec") * [[1], [-1], [1]])
    options = ["--bvec", "my flipped.bvec", "--method", "wls", "--bmax", 2500]
    # A slab of the brain keeps the deconvolutions quick.
    brain = nib.load(scan / "ref/mask.nii.gz")
    slab = (brain.get_fdata() > 0) & (abs(np.arange(brain.shape[2]) - 24) < 8)
    nib.save(nib.Nifti1Image(np.uint8(slab), brain.affine), tracta.folder / "slab.nii")
    with Viewer(tracta, scan / "dwi.nii.gz", *options, *(["--mask", "slab.nii"] if masked else [])) as viewer:
        seed = json.loads(viewer.ask("scene"))["seed"]
        regions = [{"role": "seed", "sphere": [*seed["centre"], seed["radius"]]}]
        for algorithm in ("tensor", "probabilistic", *(["deterministic"] if masked else [])):
            recipe = viewer.recipe(algorithm=algorithm, seeds=200, angle=40, regions=regions)
            assert_shown_saved_and_copied_agree(tracta, viewer, recipe)

        # In dense white matter the largest peak is the tensor's direction, which the flip would turn.
        volumes, voxels = viewer.ask("volumes"), slab.size
        dense = np.flatnonzero(np.frombuffer(volumes, "<f4", voxels) > 0.6)
        peaks = glyphs(viewer, "peaks", dense)[:, :3]
    true = nib.load(scan / "ref/mrtrix_iwls_v1.nii.gz").get_fdata().reshape(-1, 3, order="F")[dense]
    assert np.median(degrees_between(peaks, true)) < 5


def test_a_scan_that_cannot_be_deconvolved_still_shows_its_tensors(tracta):
    scan = save_scan(tracta.folder, shape=(4, 4, 4))
    with Viewer(tracta, scan, "--mask", "none") as viewer:
        for _ in range(2):
            assert b"response" in viewer.ask("track", viewer.recipe(algorithm="probabilistic"), status=422)
        assert decode_message(viewer.ask("track", viewer.recipe(seeds=20, min_length=0)))[0]["fibres"] > 0
    assert "response" in tracta.error("dti", "view", scan, "--mask", "none", "--algorithm", "probabilistic")


def test_a_scan_that_has_changed_is_not_deconvolved(tracta):
    scan = save_scan(tracta.folder)
    with Viewer(tracta, scan, "--mask", "none") as viewer:
        os.replace(shutil.copy(tracta.folder / "dwi.bvec", tracta.folder / "new"), tracta.folder / "dwi.bvec")
        message = viewer.ask("glyphs?of=peaks", bytes(4), status=422)
        assert b"dwi.bvec: it has changed since the viewer opened it" in message


def test_options_that_the_input_cannot_use_are_refused(tracta):
    fods, tensor = write_crossing(tracta.folder / "fod.nii"), write_tensor(tracta.folder / "tensor.nii")
    assert "not FODs" in tracta.error("dti", "view", fods, "--bmax", 1000, status=2)
    assert "a tensor image" in tracta.error("dti", "view", fods, "--algorithm", "tensor", status=2)
    assert "an FOD image" in tracta.error("dti", "view", tensor, "--algorithm", "deterministic", status=2)
    for volumes, cause in ((44, "fits no order"), (45, "those of a scan")):
        nib.save(nib.Nifti1Image(np.ones((*SHAPE, volumes), np.int16), AFFINE), tracta.folder / "odd.nii")
        assert cause in tracta.error("dti", "view", "odd.nii")
