"""`tracta.dwi`, against nibabel and the command."""

import json

import nibabel as nib
import numpy as np
import pytest
from phantoms import LAS, OBLIQUE, TENSOR, as_matrices, load, save_scan, signals, table
from tracta import Error, UsageError, dti, dwi


def test_a_loaded_scan_is_what_nibabel_reads_and_can_be_fitted(tmp_path):
    scan = dwi.load(save_scan(tmp_path, OBLIQUE))
    assert np.array_equal(scan.data, load(tmp_path / "dwi.nii")) and np.allclose(scan.affine, OBLIQUE)
    np.testing.assert_allclose(scan.bvecs.T, np.loadtxt(tmp_path / "dwi.bvec"), atol=1e-6)
    assert (scan.phase_encodings, scan.slice_axis, scan.is_interpolated, scan.sidecar) == ([], 2, False, {})
    scan.data[...] *= 2
    maps = dti.fit(scan.data, scan, affine=scan.affine, mask=None)
    np.testing.assert_allclose(as_matrices(maps["tensor"])[0, 0, 0], TENSOR, atol=2e-8)


@pytest.mark.parametrize(
    ("keys", "encoding", "slice_axis"),
    [
        ({}, (2, 0, 0), 0),
        ({"PhaseEncodingAxis": "j", "EstimatedTotalReadoutTime": 0.03}, (1, 0, 0.03), 0),
        ({"PhaseEncodingDirection": "i-", "SliceEncodingDirection": "j-"}, (0, -1, 0), 1),
        ({"TotalReadoutTime": 0.05, "EffectiveEchoSpacing": 1e-3, "ReconMatrixPE": 11}, (2, 0, 0.05), 0),
        (
            {"EstimatedTotalReadoutTime": 0.03, "EffectiveEchoSpacing": 1e-3, "ReconMatrixPE": 11},
            (2, 0, 0.01),
            0,
        ),
        ({"PhaseEncodingDirection": "i", "EstimatedEffectiveEchoSpacing": 1e-3}, (0, 1, 0.003), 0),
    ],
)
def test_the_sidecar_comes_before_dim_info(tmp_path, keys, encoding, slice_axis):
    save_scan(tmp_path)
    image = nib.Nifti1Image(signals(*table()), LAS)
    image.header.set_dim_info(freq=1, phase=2, slice=0)
    nib.save(image, tmp_path / "dwi.nii")
    (tmp_path / "dwi.json").write_text(json.dumps(keys))
    copies = [dwi.convert(tmp_path / "dwi.nii", tmp_path / name)[0] for name in ("a.nii", "b.mif", "c.nrrd")]
    for scan in map(dwi.load, [tmp_path / "dwi.nii", *copies]):
        assert scan.phase_encodings == [pytest.approx(encoding)] * 31 and scan.slice_axis == slice_axis


@pytest.mark.parametrize(
    ("shape", "measured", "made", "percent", "expected"),
    [
        ((4, 4, 2), 78, 80, 100, False),
        ((4, 4, 2), 110, 128, 100, True),
        ((4, 4, 2), 96, 128, 75, False),
        ((4, 4, 2), 96, 256, 75, True),
        ((4, 3, 2), 72, 96, 75, True),
    ],
)
def test_interpolation_is_told_from_a_narrow_field_of_view(
    tmp_path, shape, measured, made, percent, expected
):
    keys = {"AcquisitionMatrixPE": measured, "ReconMatrixPE": made, "PercentPhaseFOV": percent}
    (tmp_path / "dwi.json").write_text(json.dumps(keys))
    assert dwi.load(save_scan(tmp_path, shape=shape)).is_interpolated == expected
    (tmp_path / "dwi.json").write_text(json.dumps({**keys, "Interpolation2D": 1}))
    assert dwi.load(tmp_path / "dwi.nii").is_interpolated


def test_convert_writes_the_commands_bytes_from_a_path_an_image_or_an_array(tracta, tmp_path):
    path = save_scan(tmp_path)
    tracta("dwi", "convert", path, "-o", "a.mif")
    files, output = (tmp_path / "dwi.bval", tmp_path / "dwi.bvec"), tmp_path / "b.mif"
    for given, affine in ((path, None), (nib.load(path), None), (np.float32(load(path)), LAS)):
        assert dwi.convert(given, output, files, affine=affine, force=True) == [output]
        assert output.read_bytes() == (tmp_path / "a.mif").read_bytes()
    with pytest.raises(Error, match="already exists"):
        dwi.convert(path, output)
    with pytest.raises(Error, match="also an input"):
        dwi.convert(nib.load(path), path, table()[::-1], force=True)
    with pytest.raises(UsageError, match="affine"):
        dwi.convert(load(path), output, files)


def test_dicom_is_taken_and_not_named(tmp_path, data):
    (tmp_path / "Doe").symlink_to(data.parent / "pipeline/dicom-siemens-mosaic/dicom")
    scan = dwi.load(tmp_path / "Doe", series=4)
    assert scan.phase_encodings == [(0, 1, 0.0502189)] * 7 and scan.data.shape == (82, 82, 48, 7)
    with pytest.raises(Error, match="no diffusion series 5"):
        dti.fit(tmp_path / "Doe", series=5)
    result = dti.run(tmp_path / "Doe", output=tmp_path / "out", seeds=100, maps=["fa"], fix_gradients=False)
    record = (tmp_path / "out/tracta.json").read_text()
    assert "run('DICOM'" in record and "Doe" not in record and "Doe'" not in result.report
