"""`dwi kurtosis`, against MRtrix3, DIPY and a signal in closed form."""

import shutil

import numpy as np
import pytest
from guides import run_guide
from phantoms import AXIS, OBLIQUE, TENSOR, as_matrices, load, peer, save_scan, table

MAPS = ["mk", "ak", "rk", "kfa", "fa", "md", "tensor", "kurtosis"]
# DIPY has 2223 before 1333.
DIPY_ORDER = [0, 1, 2, 3, 4, 5, 7, 6, 8, 9, 10, 11, 12, 13, 14]


@pytest.fixture
def two_shells(data):
    return data.parent / "pipeline/mdt-two-shell-slices"


def save_shells(folder, b_values, count=20):
    """An oblique grid, with a kurtosis of 0.6 in every direction. Shells past 3000 hold a noise floor."""
    directions, _ = table(count)
    directions = np.vstack([directions[:1], *[directions[1:]] * len(b_values)])
    b = np.r_[0, np.repeat(b_values, count)]
    decay = b * np.einsum("ki,ij,kj->k", directions, TENSOR, directions)
    signal = np.where(b > 3100, 30, 1000 * np.exp(0.6 * decay**2 / 6 - decay))
    return save_scan(folder, OBLIQUE, (directions, b), np.tile(signal, (20, 6, 5, 1)))


def test_tensors_match_mrtrix_and_maps_match_dipy(tracta, tmp_path, two_shells):
    from dipy.reconst import dki

    scan, mask = two_shells / "dwi.nii.gz", two_shells / "mask.nii.gz"
    tracta("dwi", "kurtosis", scan, "-o", "out", "--mask", mask, "--format", "nii")
    gradients = ["-fslgrad", two_shells / "dwi.bvec", two_shells / "dwi.bval"]
    peer(tmp_path, "dwi2tensor", scan, "d.nii", "-dkt", "w.nii", "-mask", mask, *gradients, "-nthreads", 0)
    peer(tmp_path, "tensor2metric", "d.nii", "-fa", "fa.nii", "-adc", "md.nii")
    # MRtrix3 raises smaller samples, and Tracta does not.
    samples = load(scan)
    usable = (load(mask) > 0) & (samples.min(-1) > 1e-6 * samples.max(-1))
    ours = {name: load(tmp_path / f"out/{name}.nii")[usable] for name in MAPS}
    for name, file in (("tensor", "d.nii"), ("kurtosis", "w.nii")):
        theirs = load(tmp_path / file)[usable]
        assert (np.abs(ours[name] - theirs).max(-1) < 1e-3 * np.abs(theirs).max(-1)).all()

    values, vectors = np.linalg.eigh(as_matrices(load(tmp_path / "d.nii")[usable]))
    positive = values[:, 0] > 0
    for name, tolerance in (("fa", 1e-4), ("md", 1e-7)):
        assert np.abs(ours[name] - load(tmp_path / f"{name}.nii")[usable])[positive].max() < tolerance
    terms = load(tmp_path / "w.nii")[usable][:, DIPY_ORDER]
    parameters = np.hstack([values[:, ::-1], vectors[..., ::-1].reshape(-1, 9), terms])
    # DIPY's MK and RK lose digits where two eigenvalues are close.
    apart = (np.diff(values) > 0.15 * values[:, 1:]).all(-1)
    for name, theirs in {
        "mk": dki.mean_kurtosis(parameters, max_kurtosis=10),
        "ak": dki.axial_kurtosis(parameters),
        "rk": dki.radial_kurtosis(parameters),
        "kfa": dki.kurtosis_fractional_anisotropy(parameters),
    }.items():
        errors = np.abs(ours[name] - theirs)
        assert np.percentile(errors[apart], 99.5) < 1e-3 and errors.max() < 0.02, name


def test_high_shells_are_left_out_and_threads_change_no_byte(tracta, tmp_path):
    words = ["dwi", "kurtosis", save_shells(tmp_path, [1000, 2500, 6000]), "--mask", "none"]
    fit = tracta.json(*words, "-o", "one", "--threads", 1)["fit"]
    assert (fit["shells"], fit["shells_left_out"], fit["voxels_fitted"]) == ([0, 1000, 2500], [6000], 600)
    for name in ("mk", "ak", "rk"):
        np.testing.assert_allclose(load(tmp_path / f"one/{name}.nii.gz"), 0.6, atol=1e-3)
    assert np.abs(as_matrices(load(tmp_path / "one/tensor.nii.gz")) - TENSOR).max() < 1e-7
    # W1111 is the kurtosis along x, times the square of the diffusivity there over MD.
    along_x = 0.6 * ((0.3 + 1.4 * AXIS[0] ** 2) / (2.3 / 3)) ** 2
    np.testing.assert_allclose(load(tmp_path / "one/kurtosis.nii.gz")[..., 0], along_x, atol=1e-3)
    tracta(*words, "-o", "three", "--threads", 3)
    for name in MAPS:
        assert (tmp_path / f"one/{name}.nii.gz").read_bytes() == (
            tmp_path / f"three/{name}.nii.gz"
        ).read_bytes()
    assert tracta.json(*words, "-o", "all", "--bmax", "inf")["fit"]["volumes_used"] == 61


@pytest.mark.parametrize(
    ("b_values", "count", "options", "cause"),
    [
        ([1000], 30, [], "it has one shell, at b=1000"),
        ([1000, 2000], 12, [], "12 distinct directions, and kurtosis needs 15"),
        ([1000, 2000], 20, ["--bmax", 1500], "Raise --bmax"),
        ([1000, 5000], 20, [], "up to b=3000: it has one shell"),
    ],
)
def test_a_table_without_kurtosis_is_refused_before_the_samples_are_read(
    tracta, tmp_path, b_values, count, options, cause
):
    scan = save_shells(tmp_path, b_values, count)
    packed = tmp_path / "dwi.nii.gz"
    peer(tmp_path, "gzip", scan)
    packed.write_bytes(packed.read_bytes()[:-100])
    message = tracta.error("dwi", "kurtosis", packed, "-o", "out", *options)
    assert cause in message and "dwi.bvec" in message
    assert not (tmp_path / "out").exists()


def test_its_folder_is_its_own_and_its_tensor_opens_again(tracta, tmp_path):
    scan = save_shells(tmp_path, [500, 1000])
    words = ["dwi", "kurtosis", scan, "--mask", "none", "--force", "-o"]
    assert "will be noisy" in tracta(*words, "out", "--format", "nrrd").stderr
    assert "3D-symmetric-matrix" in (tmp_path / "out/tensor.nrrd").read_text("latin1")
    assert tracta.json("dti", "track", "out/tensor.nrrd", "-o", "t.tck")["tracking"]["fibres"] > 0
    assert "holds kurtosis maps" in tracta.error("dti", "fit", scan, "-o", "out", "--force")
    tracta("dti", "fit", scan, "-o", "tensors", "--mask", "none")
    assert "holds the maps of a scan" in tracta.error(*words, "tensors")


def test_the_guide(tmp_path, two_shells):
    for name in ("dwi.nii.gz", "dwi.bval", "dwi.bvec", "mask.nii.gz"):
        shutil.copy(two_shells / name, tmp_path)
    run_guide("kurtosis.md", tmp_path)
    white = load(tmp_path / "kurtosis/fa.nii.gz") > 0.4
    assert 0.8 < np.median(load(tmp_path / "kurtosis/mk.nii.gz")[white]) < 1.2
