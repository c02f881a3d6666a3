"""Textured heads under known transforms, and ITK's displacement fields read and written with NumPy alone."""

import nibabel as nib
import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

TO_LPS = np.array([-1, -1, 1])


def rigid(degrees, shift=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_rotvec(degrees, degrees=True).as_matrix(), shift
    return matrix


def times(matrix, points):
    return nib.affines.apply_affine(matrix, points)


def centred(shape, sides, placement=None):
    """A grid, as its shape and affine."""
    affine = np.diag([*sides, 1.0])
    affine[:3, 3] = -(np.array(shape) - 1) / 2 * sides
    return shape, affine if placement is None else placement @ affine


def world_points(grid):
    return times(grid[1], np.stack(np.indices(grid[0]), -1))


def grid_of(image):
    return image.shape[:3], image.affine


def depth(points):
    """1 at the centre of the brain, and 0 on its surface."""
    return 1 - np.linalg.norm(points / [60, 75, 55], axis=-1)


def texture(points, seed=0):
    random = np.random.default_rng(seed)
    waves = random.normal(size=(24, 3))
    waves *= (2 * np.pi / random.uniform(22, 70, 24) / np.linalg.norm(waves, axis=1))[:, None]
    return np.cos(points @ waves.T + random.uniform(0, 7, 24)).sum(-1) / np.sqrt(12)


def brain(points, seed=0):
    return np.clip(15 * depth(points), 0, 1) * (1 + 0.3 * texture(points, seed)).clip(0.2)


def sway(points, mm=4, wavelength=110):
    return mm * np.sin(2 * np.pi * points[..., [1, 2, 0]] / wavelength)


def save_image(path, values, affine, dtype=np.float32):
    nib.save(nib.Nifti1Image(np.asarray(values, dtype), affine), path)
    return path


def sampled(values, affine, points, order=1):
    """As ITK samples: an image reaches to the faces of its outermost voxels, and is 0 beyond."""
    voxels = times(np.linalg.inv(affine), points)
    inside = ((voxels >= -0.5) & (voxels < np.array(values.shape[:3]) - 0.5)).all(-1)
    volumes = np.moveaxis(values.reshape(*values.shape[:3], -1), -1, 0)
    places = np.moveaxis(voxels, -1, 0)
    read = [inside * ndimage.map_coordinates(one, places, order=order, mode="nearest") for one in volumes]
    return np.stack(read, -1) if values.ndim > 3 else read[0]


def read_field(path):
    """The displacements in RAS, and their affine."""
    image = nib.load(path)
    assert image.shape[3:] == (1, 3) and image.header["intent_code"] == 1007
    return image.get_fdata()[:, :, :, 0] * TO_LPS, image.affine


def places_of(path):
    """Where a field takes each of its voxels."""
    field, affine = read_field(path)
    return world_points((field.shape[:3], affine)) + field


def write_transform(folder, moving, fixed, to_moving, to_fixed):
    """From two grids and two functions of points."""
    folder.mkdir()
    for name, grid, function in (("warp", fixed, to_moving), ("inverse_warp", moving, to_fixed)):
        points = world_points(grid)
        image = nib.Nifti1Image(np.float32((function(points) - points) * TO_LPS)[:, :, :, None], grid[1])
        image.header.set_intent("vector")
        nib.save(image, folder / f"{name}.nii")
    return folder


def jacobians(path):
    field, affine = read_field(path)
    return np.stack(np.gradient(field, axis=(0, 1, 2)), -1) @ np.linalg.inv(affine[:3, :3]) + np.eye(3)


def distances(a, b):
    return np.linalg.norm(a - b, axis=-1)


def round_trip_errors(folder, where, suffix="nii"):
    field, affine = read_field(folder / f"warp.{suffix}")
    there = places_of(folder / f"warp.{suffix}")[where]
    back = there + sampled(*read_field(folder / f"inverse_warp.{suffix}"), there)
    return distances(back, world_points((field.shape[:3], affine))[where])


def angles(a, b):
    """Between axes, in degrees."""
    cosines = np.abs((a * b).sum(-1)) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)
    return np.degrees(np.arccos(cosines.clip(0, 1)))
