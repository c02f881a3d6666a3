"""`tracta.register` and `tracta.warp`, against the commands."""

import nibabel as nib
import numpy as np
import pytest
import tracta
from conftest import Tracta
from warps import angles, brain, centred, depth, read_field, rigid, times, world_points

GRID = centred((26, 32, 24), [6, 6, 6])
TURN = rigid([0, 0, 25], [20, -5, 0])
VALUES = np.float32(brain(world_points(GRID)))
INSIDE = depth(world_points(GRID)) > 0.2


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """With its folder. The moving image is the fixed one under TURN."""
    folder = tmp_path_factory.mktemp("registered") / "out"
    fixed = nib.Nifti1Image(VALUES, GRID[1])
    return tracta.register(VALUES, fixed, moving_affine=TURN @ GRID[1], type="rigid", output=folder), folder


def test_it_gives_what_the_command_writes(found, tmp_path):
    registration, folder = found
    assert np.allclose(registration.matrix @ TURN, np.eye(4), atol=0.1)
    assert (
        np.allclose(registration.fixed_affine, GRID[1])
        and repr(registration) == "<Registration: rigid, good>"
    )
    assert np.array_equal(registration.moved, nib.load(folder / "moved.nii.gz").dataobj)
    for inverse, name in ((False, "warp"), (True, "inverse_warp")):
        assert np.array_equal(
            registration.displacements(inverse=inverse), read_field(folder / f"{name}.nii.gz")[0]
        )
    nib.save(nib.Nifti1Image(VALUES, TURN @ GRID[1]), tmp_path / "moving.nii")
    Tracta(tmp_path)("warp", "moving.nii", "--transform", folder, "-o", "moved.nii")
    assert np.array_equal(
        tracta.warp(tmp_path / "moving.nii", folder), nib.load(tmp_path / "moved.nii").dataobj
    )


def test_labels_vectors_and_tensors(found):
    labels = np.uint16(1000 * VALUES)
    for transform in found:
        carried = tracta.warp(nib.Nifti1Image(labels, GRID[1]), transform, inverse=True, labels=True)
        assert carried.dtype == np.uint16 and np.array_equal(carried, labels)
    vectors = tracta.warp(np.broadcast_to(TURN[:3, 1], (*GRID[0], 3)), found[0])
    assert angles(vectors[INSIDE], np.array([0, 1, 0])).max() < 0.2
    # FSL's axes turn with the grid, so its tensors stay as they are.
    tensors = np.broadcast_to([1.7, 0.1, -0.2, 0.5, 0, 0.3], (*GRID[0], 6))
    assert np.allclose(
        tracta.warp(tensors, found[0], tensor_layout="fsl")[INSIDE], tensors[INSIDE], atol=0.01
    )


def test_fibres_are_new_and_keep_their_data(found):
    points = np.float32(np.random.default_rng(0).uniform(-40, 40, (30, 3)))
    fibres = tracta.tracts.Fibres(points.copy(), np.array([0, 10, 30]))
    fibres.fibre_data["weight"] = np.array([1.0, 2.0])
    for transform in found:
        carried = tracta.warp(fibres, transform, inverse=True)
        assert np.allclose(carried.points, times(TURN, points), atol=0.2) and len(carried[1]) == 20
        assert list(carried.fibre_data) == ["weight"] and np.array_equal(fibres.points, points)


def test_mistakes_are_named_in_pythons_words(found):
    with pytest.raises(tracta.UsageError, match="fixed_affine"):
        tracta.register(VALUES, VALUES, moving_affine=GRID[1])
    with pytest.raises(tracta.UsageError, match="rigid"):
        tracta.register(VALUES, VALUES, moving_affine=GRID[1], fixed_affine=GRID[1], type="syn")
    with pytest.raises(tracta.UsageError, match="has the shape"):
        tracta.warp(VALUES[1:], found[0])
    with pytest.raises(tracta.Error, match="holds="):
        tracta.warp(np.stack([VALUES] * 3, -1), found[0])
    noise = np.random.default_rng(0).random(GRID[0])
    with pytest.raises(tracta.Error, match="keep_failed=True"):
        tracta.register(noise, VALUES, moving_affine=GRID[1], fixed_affine=GRID[1], type="affine")
