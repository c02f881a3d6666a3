"""The gradient check on parts of real heads and on damaged ones, whose scanners' tables are right."""

import nibabel as nib
import numpy as np
import pytest
from phantoms import save
from scipy import ndimage

pytestmark = pytest.mark.release_only

HEADS = [
    "siemens-sagittal/dwi",
    "toshiba-5-tilts/cor20",
    "philips-nhdr/WIP_dti_ax_601",
    "../pipeline/siemens-xa30-ap-pa/bids/sub-01/dwi/sub-01_dir-PA_dwi",
]


def read_scan(name):
    image = nib.load(f"{name}.nii.gz")
    return image.get_fdata(dtype="f4"), image.affine, np.loadtxt(f"{name}.bval"), np.loadtxt(f"{name}.bvec")


def check(tracta, samples, affine, b_values, vectors, *options):
    np.savetxt(tracta.folder / "dwi.bval", b_values[None])
    np.savetxt(tracta.folder / "dwi.bvec", vectors)
    scan = save(tracta.folder / "dwi.nii", samples, affine)
    return tracta.json("dti", "check", scan, *options)["gradient_check"]


def damaged(samples, kind, rng):
    samples = samples.copy()
    if kind == "noise":
        noise = rng.normal(0, samples[..., 0].mean() / 4, (2, *samples.shape))
        return np.hypot(samples + noise[0], noise[1])
    for volume in np.moveaxis(samples, 3, 0)[1:]:
        if kind == "motion":
            volume[:] = ndimage.shift(volume, rng.normal(0, 1, 3), order=1)
        if kind == "dropouts":
            volume[:, :, rng.integers(volume.shape[2])] *= 0.2
    return samples


@pytest.mark.parametrize("name", HEADS)
def test_a_right_table_stands_on_slabs_and_crops(tracta, data, name):
    samples, affine, *table = read_scan(data / name)
    rng = np.random.default_rng(HEADS.index(name))
    for kind in ("none", "noise", "motion", "dropouts"):
        scan = damaged(samples, kind, rng)
        for trial, thickness in enumerate((2, 3, 5, 8, 12, 20)):
            box = [slice(None)] * 3
            for axis in rng.permutation(3)[: 1 if thickness < 12 else 3]:
                first = rng.integers(scan.shape[axis] // 4, scan.shape[axis] * 3 // 4) - thickness // 2
                box[axis] = slice(max(first, 0), first + thickness)
            options = ["--mask", "none"] if trial % 3 == 1 else []
            result = check(tracta, scan[tuple(box)], affine, *table, *options)
            assert result["verdict"] != "wrong" and result["best"] == "x y z", (kind, box)
            assert not result["given_is_beaten"], (kind, box)


@pytest.mark.parametrize("name", [*HEADS, "../pipeline/philips-32dir/dwi", "../pipeline/isbi2013/dwi"])
def test_a_swap_is_found_on_every_head(tracta, tmp_path, data, name):
    np.savetxt(tmp_path / "swapped.bvec", np.loadtxt(data / f"{name}.bvec")[[1, 0, 2]])
    result = tracta.json("dti", "check", data / f"{name}.nii.gz", "--bvec", "swapped.bvec")["gradient_check"]
    assert (result["verdict"], result["best"]) == ("wrong", "y x z")


@pytest.mark.parametrize("form", ["slab", "padded slab", "no mask", "mouse", "thick slices", "noise"])
def test_a_flip_is_found_on_a_harder_scan(tracta, data, form):
    samples, affine, b_values, vectors = read_scan(data / "toshiba-5-tilts/ortho")
    scan = {
        "slab": (samples[:, :, 14:22], affine),
        "padded slab": (samples * np.isin(np.arange(40), range(14, 22))[:, None], affine),
        "no mask": (samples, affine),
        "mouse": (samples, np.diag([0.07, 0.07, 0.07, 1]) @ affine),
        "thick slices": (samples[:, :, ::2] + samples[:, :, 1::2], affine @ np.diag([1, 1, 2, 1])),
        "noise": (damaged(samples, form, np.random.default_rng(1)), affine),
    }[form]
    options = ["--mask", "none"] if form == "no mask" else []
    assert check(tracta, *scan, b_values, vectors, *options)["verdict"] == "right"
    result = check(tracta, *scan, b_values, vectors * [[1], [1], [-1]], *options)
    assert (result["verdict"], result["best"]) == ("wrong", "x y -z")


def frame_of(affine):
    """Takes a bvec's axes to the world's."""
    axes = affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0)
    return axes * [-np.sign(np.linalg.det(axes)), 1, 1]


@pytest.mark.parametrize("name", ["philips-nhdr/WIP_dti_ax_601", "toshiba-5-tilts/all20"])
@pytest.mark.parametrize(
    "best",
    [
        "x -y z of the voxel axes",
        "x -y z of the world axes",
        "x y z read in voxel axes",
        "x y z read in world axes",
    ],
)
def test_a_fault_in_the_other_frame_of_an_oblique_scan_is_mended(tracta, tmp_path, data, name, best):
    scan, right = data / f"{name}.nii.gz", np.loadtxt(data / f"{name}.bvec")
    frame, flip = frame_of(nib.load(scan).affine), np.diag([1, -1, 1])
    option, vectors = {
        "x -y z of the voxel axes": ("--grad", frame @ flip @ right),
        "x -y z of the world axes": ("--bvec", frame.T @ flip @ frame @ right),
        "x y z read in voxel axes": ("--grad", right),
        "x y z read in world axes": ("--bvec", frame @ right),
    }[best]
    rows = np.c_[vectors.T, np.loadtxt(data / f"{name}.bval")] if option == "--grad" else vectors
    np.savetxt(tmp_path / "given.txt", rows)
    result = tracta.json("dti", "check", scan, option, "given.txt", "-o", "fixed.bvec")["gradient_check"]
    assert result["verdict"] == "wrong"
    mended = np.loadtxt(tmp_path / "fixed.bvec")
    assert min(abs(mended - right).max(), abs(mended + right).max()) < np.radians(4), result["best"]
    assert result["best"] == best or "all20" not in name


@pytest.mark.parametrize("degrees", [1, 3, 6, 15])
def test_a_small_tilt_spoils_no_verdict(tracta, data, degrees):
    samples, affine, b_values, vectors = read_scan(data / "toshiba-5-tilts/ortho")
    tilt = nib.affines.from_matvec(nib.eulerangles.euler2mat(x=np.radians(degrees)))
    assert check(tracta, samples, tilt @ affine, b_values, vectors)["verdict"] == "right"
    result = check(tracta, samples, tilt @ affine, b_values, vectors * [[1], [-1], [1]])
    assert (result["verdict"], result["best"]) == ("wrong", "x -y z")
