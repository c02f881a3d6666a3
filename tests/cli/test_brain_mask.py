"""The automatic mask on real heads, against landmarks, other masks and itself under a coil's bias."""

import nibabel as nib
import numpy as np
import pytest
from phantoms import load, save
from scipy import ndimage

pytestmark = pytest.mark.release_only

# Model-labelled on the b=0 images, in world mm. First thalamus, midbrain, pons and cerebellum, and then
# the eyes and, where the scan has one, the neck.
TOSHIBA = [(1, 22, 15), (2, 15, 0), (2, 15, -17), (2, -22, -12)], [(-30, 87, -21), (33, 87, -20)]
XA30_BRAIN = [(-1, 5, 26), (-2, 2, 5), (-2, -3, -14), (-2, -30, -12)]
XA30 = "../pipeline/siemens-xa30-ap-pa/bids/sub-01/dwi/sub-01_dir-{}_dwi"
LANDMARKS = {
    "siemens-sagittal/dwi": (
        [(-4, 0, -28), (-6, -12, -50), (-4, -10, -75), (0, -45, -80)],
        [(-50, 66, -64), (12, 79, -53), (0, -60, -120), (-30, -20, -125), (30, -20, -125)],
    ),
    **{f"toshiba-5-tilts/{tilt}": TOSHIBA for tilt in ("ortho", "sag30", "ax30", "cor20", "all20")},
    "philips-nhdr/WIP_dti_ax_601": (
        [(4, 8, 30), (4, 8, 12), (4, 5, -5), (4, -25, 0)],
        [(-28, 76, 9), (32, 76, 9)],
    ),
    "../pipeline/philips-32dir/dwi": (
        [(3, -10, 10), (3, -12, -8), (3, -12, -27), (3, -45, -30)],
        [(32, 57, -17), (-27, 59, -14), (35, -25, -68), (-30, -25, -68), (3, -65, -68)],
    ),
    XA30.format("AP"): (XA30_BRAIN, [(33, 79, -2), (-24, 85, 4)]),
    XA30.format("PA"): (XA30_BRAIN, [(-24, 70, -2), (33, 64, -5)]),
}


def mask_of(tracta, scan, *options):
    tracta("dti", "fit", scan, "-o", "out", "--maps", "mask", "--format", "nii", "--force", *options)
    return load(tracta.folder / "out/mask.nii") > 0


def mask_of_copy(tracta, name, samples, affine):
    """Of these samples, with as much of the named scan's table as they have volumes."""
    for extension in ("bval", "bvec"):
        table = np.loadtxt(f"{name}.{extension}", ndmin=2)
        np.savetxt(tracta.folder / f"copy.{extension}", table[:, : samples.shape[3]])
    return mask_of(tracta, save(tracta.folder / "copy.nii", samples, affine))


def assert_holds_the_landmarks(mask, affine, name):
    around = np.argwhere(np.ones((9, 9, 9))) - 4
    for points, inside, radius_mm in zip(LANDMARKS[name], (True, False), (7, 5), strict=True):
        for point in points:
            voxels = around + nib.affines.apply_affine(np.linalg.inv(affine), point).round().astype(int)
            near = np.linalg.norm(nib.affines.apply_affine(affine, voxels) - point, axis=1) < radius_mm
            voxels = voxels[near & ((voxels >= 0) & (voxels < mask.shape)).all(1)]
            assert len(voxels) > 5 and (mask[tuple(voxels.T)] == inside).all(), point


def biases(brain):
    """Threefold across the brain: a bright rim, a bright centre, and a bright top."""
    axes = [(i - i[brain].mean()) / (np.ptp(i[brain]) / 2) for i in np.indices(brain.shape, "f4")]
    rim = 1 + 2 * sum(axis**2 for axis in axes).clip(0, 1.3)
    return rim, 1 / rim, 2 + axes[2].clip(-1, 1)


def dice(a, b):
    return 2 * (a & b).sum() / (a.sum() + b.sum())


@pytest.mark.parametrize("name", LANDMARKS)
def test_the_deep_brain_is_in_and_eyes_and_neck_are_out_under_any_bias(tracta, data, name):
    image = nib.load(data / f"{name}.nii.gz")
    assert_holds_the_landmarks(mask_of(tracta, data / f"{name}.nii.gz"), image.affine, name)
    samples = image.dataobj[..., :13].astype("f4")
    plain = mask_of_copy(tracta, data / name, samples, image.affine)
    for bias in biases(plain):
        biased = mask_of_copy(tracta, data / name, samples * bias[..., None], image.affine)
        assert_holds_the_landmarks(biased, image.affine, name)
        assert dice(biased, plain) > 0.99
        assert biased[ndimage.binary_erosion(plain, iterations=3)].mean() > 0.9995


@pytest.mark.parametrize(
    ("name", "other", "rim_voxels"),
    [
        (XA30.format("AP"), "siemens-xa30-ap-pa/ref/brain", 3),  # It is of the undistorted head.
        (XA30.format("PA"), "siemens-xa30-ap-pa/ref/brain", 3),
        ("../pipeline/mdt-two-shell-slices/dwi", "mdt-two-shell-slices/mask", 2),
        ("../pipeline/isbi2013/dwi", "isbi2013/mask", 1),
    ],
)
def test_it_agrees_with_the_mask_that_comes_with_a_scan(tracta, data, name, other, rim_voxels):
    ours, theirs = mask_of(tracta, data / f"{name}.nii.gz"), load(data / f"../pipeline/{other}.nii.gz") > 0
    inner = ndimage.binary_erosion(theirs, np.ones((3, 3, 1)), iterations=rim_voxels)
    assert ours[inner].mean() > 0.995
    assert dice(ours, theirs) > 0.93


def test_a_mouse_sized_head_has_the_same_mask(tracta, data):
    name = data / "toshiba-5-tilts/all20"
    image = nib.load(f"{name}.nii.gz")
    small = mask_of_copy(tracta, name, image.get_fdata(), np.diag([0.07, 0.07, 0.07, 1]) @ image.affine)
    np.testing.assert_array_equal(small, mask_of(tracta, f"{name}.nii.gz"))


def test_noise_neither_hides_the_deep_brain_nor_joins_it(tracta, data):
    name = "siemens-sagittal/dwi"
    image = nib.load(data / f"{name}.nii.gz")
    samples, plain = image.get_fdata(), mask_of(tracta, data / f"{name}.nii.gz")
    noise = np.random.default_rng(1).normal(0, np.median(samples[plain, 0]) / 10, (2, *samples.shape))
    noisy = mask_of_copy(tracta, data / name, np.hypot(samples + noise[0], noise[1]), image.affine)
    assert_holds_the_landmarks(noisy, image.affine, name)
    assert dice(noisy, plain) > 0.97


def test_a_low_slab_keeps_the_temporal_lobes_that_it_cuts_off(tracta, data):
    name = data / "toshiba-5-tilts/ortho"
    slab = nib.load(f"{name}.nii.gz").slicer[:, :, 3:6]
    inner = ndimage.binary_erosion(mask_of(tracta, f"{name}.nii.gz")[:, :, 3:6], np.ones((3, 3, 1)))
    assert mask_of_copy(tracta, name, slab.get_fdata(), slab.affine)[inner].mean() > 0.99


@pytest.mark.parametrize(
    "name", ["dipy-crops/small_64D.nii", "dipy-crops/small_101D.nii.gz", "ukf-synthetic/two_tensor.nhdr"]
)
def test_a_crop_is_kept_whole(tracta, data, name):
    assert mask_of(tracta, data / name).all()


@pytest.mark.parametrize("name", ["toshiba-5-tilts/ortho", "philips-nhdr/WIP_dti_ax_601"])
def test_a_bright_lesion_at_the_surface_is_kept(tracta, data, name):
    image = nib.load(data / f"{name}.nii.gz")
    samples, b_values = image.dataobj[..., :13].astype("f4"), np.loadtxt(data / f"{name}.bval")[:13]
    plain = mask_of_copy(tracta, data / name, samples, image.affine)
    voxels = np.argwhere(plain)
    offsets_mm = (voxels - voxels.mean(0)) * image.header.get_zooms()[:3]
    lesion = tuple(voxels[np.linalg.norm(offsets_mm - (45, 0, 10), axis=1) < 25].T)
    samples[lesion] = 2 * np.median(samples[plain, 0]) * np.exp(-2.2e-3 * b_values)
    mask = mask_of_copy(tracta, data / name, samples, image.affine)
    assert mask[lesion].mean() > 0.98
    assert_holds_the_landmarks(mask, image.affine, name)
