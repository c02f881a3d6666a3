"""`tracta warp`, through fields that NumPy wrote from known functions."""

import nibabel as nib
import numpy as np
import pytest
from phantoms import as_matrices, fsl_axes, load, table
from warps import angles, centred, rigid, sampled, save_image, times, world_points, write_transform

TURN = rigid([20, -35, 10], [100, -40, 7])
MOVING = centred((19, 14, 12), [2, 2.5, 3], TURN @ rigid([0, 10, 5]))
FIXED = centred((17, 15, 11), [-2, 2, 2])
CORE = np.linalg.norm(world_points(FIXED), axis=-1) < 9


def bent(points, sign):
    """A shear along x that changes with y, so that the other sign undoes it."""
    return points + sign * np.sin(points[..., 1:2] / 8) * [3, 0, 0]


def to_moving(points):
    return times(TURN, bent(points, 1))


def to_fixed(points):
    return bent(times(np.linalg.inv(TURN), points), -1)


def forward_jacobians():
    steps = 1e-4 * np.eye(3)
    there = to_moving(world_points(FIXED))
    return np.stack([(to_fixed(there + step) - to_fixed(there - step)) / 2e-4 for step in steps], -1)


@pytest.fixture
def warp(tracta, tmp_path):
    """Carries values on the moving grid, or a file."""
    write_transform(tmp_path / "transform", MOVING, FIXED, to_moving, to_fixed)

    def carry(source, *options, output="out.nii", status=0):
        if isinstance(source, np.ndarray):
            source = save_image(tmp_path / "in.nii", source, MOVING[1], source.dtype)
        done = tracta(
            "warp", source, "--transform", "transform", "-o", output, "--force", *options, status=status
        )
        carry.said = done.stderr
        return (
            nib.load(tmp_path / output).get_fdata()
            if status == 0 and output.endswith(".nii")
            else done.stderr
        )

    return carry


def random_values(*volumes):
    return np.random.default_rng(1).uniform(1, 2, MOVING[0] + volumes)


def everywhere(values):
    return np.broadcast_to(np.asarray(values, float), MOVING[0] + np.shape(values)).copy()


def test_images_on_any_grid_go_either_way(warp, tmp_path):
    series = random_values(4)
    assert np.allclose(warp(series), sampled(series, MOVING[1], to_moving(world_points(FIXED))), atol=1e-4)
    finer = centred((30, 25, 20), [1, 1, 1], rigid([5, 5, 5]))
    values = np.random.default_rng(2).normal(size=finer[0])
    back = warp(save_image(tmp_path / "finer.nii", values, finer[1]), "--inverse")
    assert np.allclose(back, sampled(values, finer[1], to_fixed(world_points(MOVING))), atol=1e-3)
    assert np.allclose(nib.load(tmp_path / "out.nii").affine, MOVING[1], atol=1e-4)


def test_missing_values_neither_spread_nor_vanish(warp):
    values = np.where(random_values() < 1.3, np.nan, 5)
    nearest = sampled(np.nan_to_num(values, nan=-1), MOVING[1], to_moving(world_points(FIXED)), order=0)
    assert np.allclose(np.nan_to_num(warp(values), nan=-1), nearest)


def test_labels_stay_whole_and_keep_their_type(warp, tmp_path):
    labels = np.int32(2**30 + np.indices(MOVING[0])[0] // 5)
    expected = sampled(labels, MOVING[1], to_moving(world_points(FIXED)), order=0)
    assert np.array_equal(warp(labels, "--labels"), expected) and "warning" not in warp.said
    assert nib.load(tmp_path / "out.nii").get_data_dtype() == np.int32
    assert (warp(labels - 2**30) % 1).any() and "--labels keeps them whole" in warp.said


def test_vectors_turn_as_fibres_do_whatever_their_signs(warp, tmp_path):
    direction = np.array([0.3, -1.2, 1.6])
    vectors = everywhere(direction) * np.sign(random_values(1) - 1.5)
    expected = (forward_jacobians() @ direction)[CORE]
    carried = warp(vectors)[CORE]
    assert angles(carried, expected).max() < 0.5
    assert np.allclose(np.linalg.norm(carried, axis=-1), np.linalg.norm(direction), atol=1e-4)

    stored = save_image(tmp_path / "dti_V1.nii", vectors @ np.linalg.inv(fsl_axes(MOVING[1])).T, MOVING[1])
    assert "fsl-vectors" in warp(stored, status=1)
    assert angles(warp(stored, "--holds", "fsl-vectors")[CORE] @ fsl_axes(FIXED[1]).T, expected).max() < 0.5


def test_each_peak_turns(warp):
    peaks = warp(everywhere([0, -2, 0, 0.6, 0, 0.8, np.nan, np.nan, np.nan]))[CORE]
    assert angles(peaks[:, :3], forward_jacobians()[CORE] @ [0, 1, 0]).max() < 0.5
    assert angles(peaks[:, 3:6], forward_jacobians()[CORE] @ [0.6, 0, 0.8]).max() < 0.5
    assert np.isnan(peaks[:, 6:]).all()


@pytest.mark.parametrize("layout", ["mrtrix", "fsl"])
def test_tensors_keep_their_eigenvalues_and_principal_directions(warp, layout):
    axes = rigid([40, 10, -70])[:3, :3]
    frames = [fsl_axes(grid[1]) if layout == "fsl" else np.eye(3) for grid in (MOVING, FIXED)]
    tensor = frames[0].T @ axes @ np.diag([1.7e-3, 0.6e-3, 0.2e-3]) @ axes.T @ frames[0]
    order = [0, 1, 2, 4, 5, 8] if layout == "fsl" else [0, 4, 8, 1, 2, 5]
    stored = everywhere(tensor.ravel()[order])
    if layout == "fsl":
        assert "--tensor-layout fsl" in warp(stored, status=1)
        carried = warp(stored, "--tensor-layout", "fsl")[..., [0, 3, 5, 1, 2, 4]]
    else:
        carried = warp(stored)
    values, vectors = np.linalg.eigh(frames[1] @ as_matrices(carried[CORE]) @ frames[1].T)
    first, second = (forward_jacobians()[CORE] @ axis for axis in axes.T[:2])
    assert np.allclose(values, [0.2e-3, 0.6e-3, 1.7e-3], atol=1e-8)
    assert angles(vectors[..., 2], first).max() < 0.5
    assert angles(vectors[..., 0], np.cross(first, second)).max() < 0.5


def test_directions_that_would_stay_unturned_are_refused(warp, tmp_path):
    fods = np.concatenate([random_values(1), random_values(44) - 1.5], -1)
    assert "FODs" in warp(fods, status=1) and "FODs" in warp(fods, "--labels", status=1)
    assert "colours" in warp(random_values(3), status=1)
    assert "three volumes for each" in warp(random_values(4), "--holds", "vectors", status=1)
    assert "--labels" in warp(random_values(3), "--labels", "--holds", "vectors", status=2)
    directions, b_values = table(12)
    np.savetxt(tmp_path / "in.bvec", directions.T)
    np.savetxt(tmp_path / "in.bval", b_values[None])
    assert "diffusion scan" in warp(random_values(len(b_values)), status=1)
    assert not (tmp_path / "out.nii").exists()
    assert warp(random_values(len(b_values)), "--holds", "scalars").shape[3] == len(b_values)


def save_fibres(path, fibres, **data):
    header = {"voxel_to_rasmm": MOVING[1], "dimensions": MOVING[0], "voxel_sizes": [2, 2.5, 3]}
    header["voxel_order"] = "".join(nib.aff2axcodes(MOVING[1]))
    tractogram = nib.streamlines.Tractogram(fibres, affine_to_rasmm=np.eye(4), **data)
    nib.streamlines.save(tractogram, path, header=header if path.suffix == ".trk" else None)
    return path


def test_fibres_go_there_and_back_with_their_data_on_threads(warp, tmp_path):
    random = np.random.default_rng(3)
    fibres = [to_moving(random.uniform(-8, 8, (count, 3))) for count in (2, 5000, 1, 40)]
    on_points = {
        name: [random.random((len(fibre), width)) for fibre in fibres]
        for name, width in (("fa", 1), ("tensor", 9))
    }
    said = warp(
        save_fibres(tmp_path / "in.trk", fibres, data_per_point=on_points), "--threads", 3, output="out.trk"
    )
    carried = nib.streamlines.load(tmp_path / "out.trk")
    assert np.allclose(carried.streamlines.get_data(), to_fixed(np.concatenate(fibres)), atol=0.06)
    assert np.allclose(carried.affine, FIXED[1]) and list(carried.tractogram.data_per_point) == ["fa"]
    assert (
        np.allclose(carried.tractogram.data_per_point["fa"][3], on_points["fa"][3]) and "not turned" in said
    )
    warp("out.trk", "--inverse", output="back.tck")
    back = nib.streamlines.load(tmp_path / "back.tck").streamlines
    assert [len(fibre) for fibre in back] == [2, 5000, 1, 40]
    assert np.allclose(back.get_data(), np.concatenate(fibres), atol=0.1)


def test_fibres_that_leave_the_grid_go_on_with_the_affine(tracta, tmp_path):
    write_transform(
        tmp_path / "rigid",
        MOVING,
        FIXED,
        lambda at: times(TURN, at),
        lambda at: times(np.linalg.inv(TURN), at),
    )
    line = np.outer(np.linspace(0, 90, 20), [0.6, 0, 0.8])
    tracta(
        "warp", save_fibres(tmp_path / "in.tck", [times(TURN, line)]), "--transform", "rigid", "-o", "out.tck"
    )
    assert np.allclose(nib.streamlines.load(tmp_path / "out.tck").streamlines[0], line, atol=1e-3)


def test_the_wrong_way_round_is_refused(warp, tmp_path):
    assert "already on the grid" in warp(random_values(), "--inverse", status=1)
    elsewhere = save_image(tmp_path / "far.nii", np.ones((4, 4, 4)), np.eye(4))
    assert "wholly outside" in warp(elsewhere, status=1)
    fibres = save_fibres(tmp_path / "in.tck", [np.eye(3)])
    assert "--inverse" in warp(fibres, output="out.tck", status=1) and not (tmp_path / "out.tck").exists()


def test_bad_transforms_and_options_are_named(warp, tracta, tmp_path):
    source = save_image(tmp_path / "in.nii", random_values(), MOVING[1])
    assert "only for fibres" in warp(source, "--vtk-space", "ras", status=2)
    assert ".nii" in warp(source, output="out.tck", status=2)
    assert "not a folder" in tracta.error(
        "warp", source, "--transform", "transform/warp.nii", "-o", "out.nii"
    )
    field = load(tmp_path / "transform/warp.nii").copy()
    field[3, 3, 3] = np.nan
    save_image(tmp_path / "transform/warp.nii", field, FIXED[1])
    assert "warp.nii: its displacements are not finite" in warp(source, status=1)
    (tmp_path / "transform/inverse_warp.nii").unlink()
    assert "holds no inverse_warp" in warp(source, status=1)
