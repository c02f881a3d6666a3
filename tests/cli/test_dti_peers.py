"""The same answers as MRtrix3, DIPY, Teem and Slicer, on real scans."""

import gzip

import nibabel as nib
import nrrd
import numpy as np
import pytest
from phantoms import (
    OBLIQUE,
    TURN,
    as_matrices,
    degrees_between,
    fit_all,
    fsl_axes,
    load,
    peer,
    save,
    save_scan,
    signals,
    table,
)

SIEMENS = "siemens-sagittal/dwi"
PHILIPS = "philips-nhdr/WIP_dti_ax_601"
MAKERS = [SIEMENS, "toshiba-5-tilts/all20", PHILIPS]


def mrtrix_scan(data, name):
    files = [data / f"{name}.{extension}" for extension in ("nii.gz", "bvec", "bval")]
    return [files[0], "-fslgrad", *files[1:], "-quiet"]


def sampled_brain(tracta, scan):
    """Every fourth slice of the brain, which is also left in brain.nii. It keeps the peers quick."""
    tracta("dti", "fit", scan, "-o", "whole", "--maps", "mask")
    image = nib.load(tracta.folder / "whole/mask.nii.gz")
    brain = (image.get_fdata() > 0) & (np.arange(image.shape[2]) % 4 == 0)
    save(tracta.folder / "brain.nii", brain, image.affine, np.uint8)
    return brain


@pytest.mark.release_only
@pytest.mark.parametrize("name", MAKERS)
def test_maps_match_mrtrix(tracta, tmp_path, data, name):
    scan = data / f"{name}.nii.gz"
    usable = sampled_brain(tracta, scan) & (load(scan) > 0).all(-1)
    # MRtrix 3.0.3 scales b by the squared lengths of these nearly unit vectors, so both get exact ones.
    vectors = np.loadtxt(data / f"{name}.bvec")
    np.savetxt(tmp_path / "unit.bvec", vectors / np.maximum(np.linalg.norm(vectors, axis=0), 1e-9))
    shared = ["-fslgrad", "unit.bvec", data / f"{name}.bval", "-mask", "brain.nii"]
    names = {
        "fa": "fa",
        "md": "adc",
        "ad": "ad",
        "rd": "rd",
        "cl": "cl",
        "cp": "cp",
        "cs": "cs",
        "v1": "vector",
    }
    for method, options, tolerance, degrees in (
        ("ols", ["-ols", "-iter", 0], 1e-4, 0.1),
        ("iwls", [], 1e-3, 1),
    ):
        peer(tmp_path, "dwi2tensor", scan, "dt.nii", *shared, *options, "-force")
        wanted = [word for ours, theirs in names.items() for word in (f"-{theirs}", f"{ours}.nii")]
        peer(
            tmp_path, "tensor2metric", "dt.nii", *wanted, "-modulate", "none", "-mask", "brain.nii", "-force"
        )
        brain = usable.copy()
        brain[usable] = np.linalg.eigvalsh(as_matrices(load(tmp_path / "dt.nii")[usable]))[:, 0] > 0
        assert brain.sum() > 8_000
        theirs = {key: load(tmp_path / f"{key}.nii")[brain] for key in names}

        for device in ("cpu", "reference"):
            choices = [
                "--mask",
                "brain.nii",
                "--method",
                method,
                "--maps",
                ",".join(names),
                "--format",
                "nii",
            ]
            tracta("dti", "fit", scan, "-o", "ours", *choices, "--device", device, "--force")
            ours = {key: load(tmp_path / f"ours/{key}.nii")[brain] for key in names}
            for key in ("fa", "cl", "cp", "cs"):
                assert np.quantile(abs(ours[key] - theirs[key]), 0.999) < tolerance, key
            for key in ("md", "ad", "rd"):
                assert np.quantile(abs(ours[key] / theirs[key] - 1), 0.999) < tolerance, key
            assert np.quantile(degrees_between(ours["v1"], theirs["v1"])[theirs["fa"] > 0.2], 0.999) < degrees


@pytest.mark.release_only
@pytest.mark.parametrize("name", MAKERS)
def test_wls_matches_dipy(tracta, tmp_path, data, name):
    from dipy.core.gradients import gradient_table
    from dipy.reconst.dti import TensorModel

    scan = data / f"{name}.nii.gz"
    tracta(
        "dti",
        "fit",
        scan,
        "-o",
        ".",
        "--method",
        "wls",
        "--maps",
        "fa,md,l3,tensor",
        "--tensor-layout",
        "dipy",
    )
    samples = load(scan)
    brain = sampled_brain(tracta, scan) & (samples > 0).all(-1) & (load(tmp_path / "l3.nii.gz") > 0)
    assert brain.sum() > 8_000
    gradients = gradient_table(np.loadtxt(data / f"{name}.bval"), bvecs=np.loadtxt(data / f"{name}.bvec").T)
    theirs = TensorModel(gradients, fit_method="WLS").fit(samples[brain])
    assert np.quantile(abs(load(tmp_path / "fa.nii.gz")[brain] - theirs.fa), 0.999) < 1e-3
    assert np.quantile(abs(load(tmp_path / "md.nii.gz")[brain] / theirs.md - 1), 0.999) < 1e-3
    assert np.quantile(abs(load(tmp_path / "tensor.nii.gz")[brain] - theirs.lower_triangular()), 0.999) < 1e-7


@pytest.mark.parametrize("name", MAKERS)
def test_nrrd_and_nifti_give_the_same_world(tracta, tmp_path, data, name):
    for form in ("nii.gz", "nhdr"):
        tracta("dti", "fit", data / f"{name}.{form}", "-o", form, "--maps", "fa,v1", "--method", "ols")
    a, b = (nib.load(tmp_path / form / "v1.nii.gz") for form in ("nii.gz", "nhdr"))
    np.testing.assert_allclose(a.affine, b.affine, atol=1e-3)
    anisotropic = load(tmp_path / "nhdr/fa.nii.gz") > 0.2
    assert anisotropic.sum() > 10_000
    assert np.quantile(degrees_between(a.get_fdata(), b.get_fdata())[anisotropic], 0.999) < 0.02


@pytest.mark.parametrize("name", ["dwi_gradients.nrrd", "dwi_bmatrix_bigendian.nrrd", "dwi_nex.nhdr"])
def test_teem_helix_gives_its_true_tensors(tracta, data, name):
    stored, header = nrrd.read(str(data / "teem-helix/tensor_truth.nrrd"))
    frame = header["measurement frame"].T
    truth = frame @ np.moveaxis(stored, 0, -1)[..., [[1, 2, 3], [2, 4, 5], [3, 5, 6]]] @ frame.T
    for method in ("ols", "iwls"):
        assert abs(fit_all(tracta, data / "teem-helix" / name, "--method", method) - truth).max() < 1e-7


def test_slicer_helix_gives_slicers_tensors(tracta, data):
    raw = gzip.decompress((data / "slicer-helix/helix-DTI.raw.gz").read_bytes())
    stored = np.moveaxis(np.frombuffer(raw, "<f4").reshape((9, 64, 32, 16), order="F"), 0, -1)
    # Slicer raises every sample to at least 1.
    samples = nrrd.read(str(data / "slicer-helix/helix-DWI.nhdr"))[0]
    filled = stored.any(-1) & (samples > 1).all(0)
    ours = fit_all(tracta, data / "slicer-helix/helix-DWI.nhdr")
    assert filled.sum() > 500
    assert abs(ours[filled] - stored[filled].reshape(-1, 3, 3)).max() < 1e-7


def test_a_tensor_in_a_measurement_frame_tracks_like_its_scan(tracta, tmp_path, data):
    fibres = []
    for name in ("teem-helix/dwi_nex.nhdr", "teem-helix/tensor_truth.nrrd"):
        tracta(
            "dti",
            "track",
            data / name,
            "-o",
            "t.tck",
            "--mask",
            "none",
            "--seeds",
            300,
            "--fa-stop",
            0.3,
            "--force",
        )
        fibres.append(nib.streamlines.load(tmp_path / "t.tck").streamlines.get_data())
    assert len(fibres[0]) > 200
    np.testing.assert_allclose(*fibres, atol=0.05)


def test_each_layout_is_read_by_the_tool_that_owns_it(tracta, tmp_path):
    from dipy.reconst.dti import from_lower_triangular

    tensor = TURN.T @ np.diag([1.7e-3, 0.6e-3, 0.2e-3]) @ TURN
    scan = save_scan(tmp_path, OBLIQUE, samples=signals(*table(), tensor))
    for layout in ("mrtrix", "fsl", "dipy", "symmatrix"):
        tracta(
            "dti", "fit", scan, "-o", layout, "--tensor-layout", layout, "--mask", "none", "--maps", "tensor"
        )
    in_bvec_axes = fsl_axes(OBLIQUE).T @ tensor @ fsl_axes(OBLIQUE)

    peer(tmp_path, "tensor2metric", "mrtrix/tensor.nii.gz", "-vector", "v.nii", "-quiet")
    assert degrees_between(load(tmp_path / "v.nii"), TURN[0]).max() < 0.01
    assert abs(from_lower_triangular(load(tmp_path / "dipy/tensor.nii.gz")) - in_bvec_axes).max() < 1e-8
    assert abs(load(tmp_path / "fsl/tensor.nii.gz") - in_bvec_axes[np.triu_indices(3)]).max() < 1e-8
    symmatrix = nib.load(tmp_path / "symmatrix/tensor.nii.gz")
    assert symmatrix.shape == (4, 3, 2, 1, 6)
    assert symmatrix.header.get_intent()[:2] == ("symmetric matrix", (3.0,))
    assert abs(symmatrix.get_fdata() - tensor[np.tril_indices(3)]).max() < 1e-8
    np.testing.assert_allclose(symmatrix.get_sform(), OBLIQUE, atol=1e-5)
    np.testing.assert_allclose(symmatrix.get_qform(), OBLIQUE, atol=1e-5)

    tracta("dti", "fit", scan, "-o", ".", "--format", "nrrd", "--mask", "none")
    for name in ("tensor", "s0", "v1", "mask"):
        peer(
            tmp_path,
            "teem-unu",
            "save",
            "-f",
            "nrrd",
            "-e",
            "ascii",
            "-i",
            f"{name}.nrrd",
            "-o",
            f"teem-{name}.nrrd",
        )
    values, header = nrrd.read(str(tmp_path / "teem-tensor.nrrd"))
    assert (header["kinds"][0], header["space"]) == ("3D-symmetric-matrix", "right-anterior-superior")
    assert abs(np.moveaxis(values, 0, -1) - tensor[np.triu_indices(3)]).max() < 1e-8
    np.testing.assert_allclose(header["space directions"][1:].T, OBLIQUE[:3, :3], atol=1e-5)
    np.testing.assert_allclose(header["space origin"], OBLIQUE[:3, 3])
    np.testing.assert_allclose(nrrd.read(str(tmp_path / "teem-s0.nrrd"))[0], load(scan)[..., 0], rtol=1e-5)

    (tmp_path / "seed.txt").write_text(" ".join(map(str, OBLIQUE[:3] @ (1.5, 1, 0.5, 1))))
    inputs = [["tensor.nrrd"], ["symmatrix/tensor.nii.gz"], ["mrtrix/tensor.nii.gz"]]
    for words in inputs + [
        [f"{layout}/tensor.nii.gz", "--tensor-layout", layout] for layout in ("fsl", "dipy")
    ]:
        tracta(
            "dti", "track", *words, "-o", "t.tck", "--seed-points", "seed.txt", "--min-length", 1, "--force"
        )
        (fibre,) = nib.streamlines.load(tmp_path / "t.tck").streamlines
        assert degrees_between(fibre[-1] - fibre[0], TURN[0]) < 0.01


def test_a_tensor_in_an_unnamed_layout_is_refused(tracta, tmp_path, data):
    image = nib.load(data / "siemens-sagittal/ref/mrtrix_ols_tensor.nii.gz")
    for layout, order in (("fsl", [0, 3, 4, 1, 5, 2]), ("dipy", [0, 3, 1, 4, 5, 2])):
        save(tmp_path / "t.nii", image.get_fdata()[..., order], image.affine)
        assert f"--tensor-layout {layout}" in tracta.error("dti", "track", "t.nii", "-o", "t.tck")


@pytest.mark.release_only
def test_fibres_match_tckgen(tracta, tmp_path, data):
    folder = data / "siemens-sagittal"
    mask = folder / "ref/mask.nii.gz"
    rules = ["--mask", mask, "--seeds", 60_000, "--step", 1, "--fa-stop", 0.2, "--min-length", 20]
    tracta("dti", "track", folder / "ref/mrtrix_ols_tensor.nii.gz", "-o", "ours.tck", *rules)
    rules = ["-seed_image", mask, "-mask", mask, "-seeds", 60_000, "-select", 0, "-step", 1, "-cutoff", 0.2]
    rules += ["-minlength", 20, "-maxlength", 300, "-angle", 45, "-downsample", 1]
    peer(
        tmp_path,
        "tckgen",
        *mrtrix_scan(data, SIEMENS),
        "theirs.tck",
        "-algorithm",
        "Tensor_Det",
        "-rk4",
        *rules,
    )

    densities, fibres = [], []
    for name in ("ours", "theirs"):
        peer(tmp_path, "tckmap", f"{name}.tck", f"{name}.nii", "-template", mask, "-upsample", 1, "-quiet")
        densities.append(load(tmp_path / f"{name}.nii")[load(mask) > 0])
        fibres.append(nib.streamlines.load(tmp_path / f"{name}.tck").streamlines)
    correlation, points = np.corrcoef(densities)[0, 1], fibres[0].total_nb_rows / fibres[1].total_nb_rows
    print(f"density correlation {correlation:.3f}, points {points:.3f} of tckgen's")
    assert correlation > 0.93
    assert abs(points - 1) < 0.15
    for fibre in fibres[0]:
        steps = np.diff(fibre.astype(float), axis=0)
        steps /= np.linalg.norm(steps, axis=1, keepdims=True)
        assert np.sum(steps[1:] * steps[:-1], axis=1).min() >= np.cos(np.radians(45))
