"""`dwi convert`, and the sidecars that it reads and writes."""

import json

import nibabel as nib
import nrrd
import numpy as np
import pytest
from phantoms import (
    OBLIQUE,
    TENSOR,
    assert_gives_the_phantom,
    load,
    nrrd_fields,
    peer,
    save_nrrd,
    save_scan,
    signals,
    table,
)


def converted_sidecar(tracta, scan="dwi.nii"):
    tracta("dwi", "convert", scan, "-o", "out/a.nii", "--force")
    return json.loads((tracta.folder / "out/a.json").read_text())


@pytest.mark.parametrize("name", ["a.nii.gz", "a.mif", "a.nrrd"])
def test_scaled_integers_gradients_and_keys_come_back_exactly(tracta, tmp_path, name):
    gradients = table(b=[1000, 2000] * 15)
    save_scan(tmp_path, OBLIQUE, gradients)
    image = nib.Nifti1Image(signals(*gradients), OBLIQUE)
    image.set_data_dtype(np.int16)
    image.header["descrip"] = "Jane Doe"
    nib.save(image, tmp_path / "dwi.nii")
    assert nib.load(tmp_path / "dwi.nii").dataobj.slope != 1
    kept = {
        "PhaseEncodingDirection": "j-",
        "TotalReadoutTime": 0.05,
        "DistortionCorrected": True,
        "TractaCleaning": ["denoise", "motion"],
    }
    private = {"PatientName": "Jane Doe", "SeriesDescription": "Doe", "SAR": 0.2, "AcquisitionTime": "12:00"}
    (tmp_path / "dwi.json").write_text(json.dumps(kept | private))

    outputs = tracta.json("dwi", "convert", "dwi.nii", "-o", name)["outputs"]
    assert outputs == ([name, "a.bval", "a.bvec", "a.json"] if "nii" in name else [name])
    assert converted_sidecar(tracta, name) == kept
    assert np.array_equal(load(tmp_path / "out/a.nii"), load(tmp_path / "dwi.nii"))
    np.testing.assert_allclose(nib.load(tmp_path / "out/a.nii").affine, OBLIQUE, atol=1e-6)
    for suffix in ("bval", "bvec"):
        ours, given = (np.loadtxt(tmp_path / f"{stem}.{suffix}") for stem in ("out/a", "dwi"))
        np.testing.assert_allclose(ours, given, atol=1e-6)
    assert not any(b"Doe" in (tmp_path / file).read_bytes() for file in [*outputs, "out/a.nii"])


def test_teem_fits_the_nrrd(tracta, tmp_path):
    save_scan(tmp_path, OBLIQUE, table(b=[1000, 2000] * 15))
    tracta("dwi", "convert", "dwi.nii", "-o", "a.nrrd")
    estimate = ["teem-tend", "estim", "-B", "kvp", "-knownB0", "false", "-t", 0]
    peer(tmp_path, *estimate, "-i", "a.nrrd", "-o", "tensor.nrrd")
    tensor = nrrd.read(str(tmp_path / "tensor.nrrd"))[0][1:, 1, 1, 1]
    np.testing.assert_allclose(tensor, TENSOR[np.triu_indices(3)], atol=1e-8)


def test_what_a_format_cannot_hold_is_said(tracta, tmp_path):
    directions, b_values = table()
    matrices = np.einsum("k,ki,kj->kij", b_values, directions, directions) + [
        [0, 0, 0],
        [0, 0, 9],
        [0, 9, 20],
    ]
    largest = np.linalg.norm(matrices, axis=(1, 2)).max()
    rows = (" ".join(map(str, matrix[np.triu_indices(3)] / largest)) for matrix in matrices)
    keys = [f"DWMRI_b-value:={largest}", *(f"DWMRI_B-matrix_{k:04}:={row}" for k, row in enumerate(rows))]
    samples = np.ones((2, 2, 2, 1)) * 1000 * np.exp(-np.einsum("kij,ij->k", matrices, TENSOR))
    save_nrrd(tmp_path / "full.nrrd", *nrrd_fields(samples), keys)
    assert "warning" not in tracta("dwi", "convert", "full.nrrd", "-o", "again.nrrd").stderr
    assert_gives_the_phantom(tracta, "again.nrrd")
    assert "only NRRD holds whole B-matrices" in tracta("dwi", "convert", "full.nrrd", "-o", "a.mif").stderr

    directions[5] = 0
    save_scan(tmp_path, gradients=(directions, b_values))
    assert "have no direction" in tracta.error("dwi", "convert", "dwi.nii", "-o", "b.nrrd")
    assert "is also an input" in tracta.error("dwi", "convert", "dwi.nii", "-o", "dwi.nii.gz", "--force")
    assert "gives no image format" in tracta.error("dwi", "convert", "dwi.nii", "-o", "b.mih", status=2)
    assert "not DICOM" in tracta.error("dwi", "convert", "dwi.nii", "-o", "b.nii", "--series", 3, status=2)
    assert not list(tmp_path.glob("b.*"))


def test_sidecars_are_merged_from_the_root_down(tracta, tmp_path):
    folder = tmp_path / "sub-01/ses-a/dwi"
    folder.mkdir(parents=True)
    save_scan(tmp_path)
    scan = (tmp_path / "dwi.nii").rename(folder / "sub-01_ses-a_dir-AP_dwi.nii")
    sidecars = {
        "dataset_description.json": {},
        "dwi.json": {"EchoTime": 1, "FlipAngle": 1, "RepetitionTime": 1, "PhaseEncodingDirection": "i"},
        "dir-AP_dwi.json": {"PhaseEncodingDirection": "j-"},
        "dir-PA_dwi.json": {"PhaseEncodingDirection": "j"},
        "dir-AP_epi.json": {"InversionTime": 9},
        "sub-01/sub-01_dwi.json": {"FlipAngle": 2, "RepetitionTime": 2},
        "sub-01/ses-a/dwi/sub-01_ses-a_dir-AP_dwi.json": {"RepetitionTime": 3},
        # That of another scan.
        "sub-01/ses-a/dwi/sub-01_ses-a_dwi.json": {"EchoTime": 9},
    }
    (folder / "sub-01_ses-a_dwi.nii").symlink_to(scan)
    for name, keys in sidecars.items():
        (tmp_path / name).write_text(json.dumps(keys))
    expected = {"EchoTime": 1, "FlipAngle": 2, "RepetitionTime": 3, "PhaseEncodingDirection": "j-"}
    assert converted_sidecar(tracta, scan) == expected
    (tmp_path / "ses-a_dwi.json").write_text("{}")
    assert "could be its sidecar" in tracta.error("dwi", "convert", scan, "-o", "b.nii")


def test_a_sidecar_is_read_as_people_save_it_and_a_broken_one_stops_only_what_needs_it(tracta, tmp_path):
    save_scan(tmp_path)
    sidecar = tmp_path / "dwi.json"
    sidecar.write_bytes(
        b'\xef\xbb\xbf{\r\n"phaseencodingdirection": "J-",\r\n"TotalReadoutTime": "0.05", "EchoTime": null,'
        b'"InstitutionName": "H\xf4pital"}\r\n'
    )
    assert converted_sidecar(tracta) == {"PhaseEncodingDirection": "j-", "TotalReadoutTime": 0.05}
    faults = {
        b'{\n"PatientName": "Doe\n}': "dwi.json: it is not valid JSON at line 2",
        b"": "not valid JSON",
        b"[1]": "not a JSON object",
        "{}".encode("utf-16"): "UTF-16",
        b'{"PhaseEncodingDirection": "AP"}': "dwi.json: its PhaseEncodingDirection is 'AP'",
        b'{"TotalReadoutTime": 47.5}': "seconds",
    }
    for text, cause in faults.items():
        sidecar.write_bytes(text)
        message = tracta.error("dwi", "convert", "dwi.nii", "-o", "b.nii")
        assert cause in message and "Doe" not in message
    assert_gives_the_phantom(tracta, "dwi.nii")
