"""MRtrix's image formats, with MRtrix3 as the judge."""

import gzip
import json

import nibabel as nib
import numpy as np
import pytest
from phantoms import (
    OBLIQUE,
    TENSOR,
    affine_of,
    as_matrices,
    assert_gives_the_phantom,
    fsl_axes,
    load,
    peer,
    save,
    save_scan,
    table,
)
from scipy.spatial.transform import Rotation

TILT = Rotation.from_rotvec([0.1, -0.2, 0.15]).as_matrix()
# Its voxel axes point to the back, up and left.
SAGITTAL = affine_of(TILT @ [[0, 0, -3], [-2, 0, 0], [0, 2.5, 0]])


def in_world(path):
    image = nib.as_closest_canonical(nib.load(path))
    return image.get_fdata(), image.affine


def assert_same_in_world(a, b):
    for ours, theirs in zip(in_world(a), in_world(b), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-4)


def mrinfo_table(folder, file, option):
    return np.loadtxt(peer(folder, "mrinfo", file, option).splitlines(), ndmin=2)


def world_direction(path, key):
    """The world axis nearest to the one that a key of the image's sidecar names, as a vector."""
    name = json.loads(path.with_suffix(".json").read_text())[key]
    step = nib.load(path).affine[:3, "ijk".index(name[0])] * (-1 if "-" in name else 1)
    return list(np.round(step / np.linalg.norm(step)))


@pytest.mark.parametrize(
    ("name", "strides", "datatype"),
    [
        ("a.mif", "1,2,3,4", "float32le"),
        ("a.mif.gz", "-3,2,-4,1", "float64be"),
        ("a.mih", "4,-1,3,-2", "uint16be"),
        ("a.mif", "-2,-1,4,3", "int32le"),
    ],
)
def test_what_mrtrix_writes_is_read_in_its_stored_order(tracta, tmp_path, name, strides, datatype):
    save_scan(tmp_path, SAGITTAL, shape=(5, 4, 3))
    keys = ["-set_property", "PhaseEncodingDirection", "j-", "-set_property", "SliceEncodingDirection", "i"]
    options = ["-fslgrad", "dwi.bvec", "dwi.bval", "-strides", strides, "-datatype", datatype, *keys]
    peer(tmp_path, "mrconvert", "dwi.nii", name, *options, *["-scaling", "-3,0.03"] * ("int" in datatype))
    peer(tmp_path, "mrconvert", name, "theirs.nii", "-strides", "1,2,3,4", "-datatype", "float64")
    tracta("dwi", "convert", name, "-o", "ours.nii")
    assert_same_in_world(tmp_path / "ours.nii", tmp_path / "theirs.nii")

    ours = nib.load(tmp_path / "ours.nii")
    spatial = sorted(enumerate(map(int, strides.split(",")[:3])), key=lambda axis: abs(axis[1]))
    assert nib.aff2axcodes(ours.affine) == tuple(("RAS" if s > 0 else "LPI")[axis] for axis, s in spatial)
    assert world_direction(tmp_path / "ours.nii", "PhaseEncodingDirection")[1] == -1
    assert world_direction(tmp_path / "ours.nii", "SliceEncodingDirection")[0] == 1
    vectors = np.loadtxt(tmp_path / "ours.bvec").T @ fsl_axes(ours.affine).T
    np.testing.assert_allclose(vectors, mrinfo_table(tmp_path, name, "-dwgrad")[:, :3], atol=1e-5)
    assert_gives_the_phantom(tracta, name, tolerance=2e-7)


@pytest.mark.parametrize("name", ["a.mif", "a.mif.gz"])
def test_mrtrix_agrees_with_what_is_written(tracta, tmp_path, name):
    save_scan(tmp_path, SAGITTAL, shape=(5, 4, 3))
    sidecar = {"PhaseEncodingDirection": "i", "TotalReadoutTime": 0.05, "SliceTiming": [0, 2, 1]}
    (tmp_path / "dwi.json").write_text(json.dumps(sidecar))
    tracta("dwi", "convert", "dwi.nii", "-o", name)
    peer(tmp_path, "mrconvert", name, "theirs.nii")
    assert_same_in_world(tmp_path / "dwi.nii", tmp_path / "theirs.nii")
    np.testing.assert_allclose(mrinfo_table(tmp_path, name, "-dwgrad"), np.c_[table()], atol=1e-5)
    assert mrinfo_table(tmp_path, name, "-petable").tolist() == [[0, -1, 0, 0.05]] * 31
    assert peer(tmp_path, "mrinfo", name, "-property", "SliceEncodingDirection").strip() == "i-"

    tracta("dwi", "convert", name, "-o", "back.nii")
    assert np.array_equal(load(tmp_path / "back.nii"), load(tmp_path / "dwi.nii"))
    assert json.loads((tmp_path / "back.json").read_text()) == {**sidecar, "SliceEncodingDirection": "k"}


def test_differing_phase_encodings_survive_only_in_mif(tracta, tmp_path):
    save_scan(tmp_path, OBLIQUE)
    scheme = [[0, -1, 0, 0.05]] * 20 + [[0, 1, 0, 0.05]] * 10 + [[1, 0, 0, 0.03]]
    lines = "\n".join(",".join(map(str, row)) for row in scheme)
    options = ["-fslgrad", "dwi.bvec", "dwi.bval", "-strides", "-3,-1,2,4"]
    peer(tmp_path, "mrconvert", "dwi.nii", "a.mif", *options, "-set_property", "pe_scheme", lines)
    assert "warning" not in tracta("dwi", "convert", "a.mif", "-o", "b.mif").stderr
    assert mrinfo_table(tmp_path, "b.mif", "-petable").tolist() == scheme
    for name in ("c.nii", "d.nrrd"):
        assert "differ in their phase encoding" in tracta("dwi", "convert", "a.mif", "-o", name).stderr
    assert json.loads((tmp_path / "c.json").read_text()) == {}


def test_maps_are_written_as_mif_and_masks_and_tensors_read(tracta, tmp_path):
    save_scan(tmp_path, OBLIQUE, shape=(7, 5, 3))
    inside = np.random.default_rng(1).random((7, 5, 3)) < 0.7
    save(tmp_path / "mask.nii", inside, OBLIQUE)
    for name in ("mask.mif", "mask.mif.gz"):
        # A mask often keeps a table that no longer fits it.
        stale = ["-set_property", "dw_scheme", "0,0,0,0\n1,0,0,1000"]
        peer(tmp_path, "mrconvert", "mask.nii", name, "-datatype", "bit", "-strides", "2,-3,1", *stale)
        fit = ["dti", "fit", "dwi.nii", "--mask", name, "--no-fix-gradients", "--format", "mif.gz"]
        tracta(*fit, "-o", "fit", "--force")
        peer(tmp_path, "mrconvert", "fit/tensor.mif.gz", "tensor.nii", "-strides", "dwi.nii", "-force")
        expected = inside[..., None, None] * TENSOR
        np.testing.assert_allclose(as_matrices(load(tmp_path / "tensor.nii")), expected, atol=2e-8)
    track = ["--seeds", 50, "--min-length", 1]
    counts = [
        tracta.json("dti", "track", tensor, "-o", "t.tck", "--force", *track)["tracking"]["fibres"]
        for tensor in ("tensor.nii", "fit/tensor.mif.gz")
    ]
    assert counts[0] == counts[1] > 0


HEADER = """mrtrix image
dim: 2,1,1,2
vox: 2,2,2,1
layout: +0,+1,+2,+3
datatype: UInt8
transform: 1,0,0,0
transform: 0,1,0,0
transform: 0,0,1,0
dw_scheme: 0,0,0,0
dw_scheme: 1,0,0,1000
file: first part.dat 1
file: second.dat 1
"""


def test_a_header_is_read_as_an_editor_saves_it(tracta, tmp_path):
    (tmp_path / "first part.dat").write_bytes(b"-\1\2")
    (tmp_path / "second.dat").write_bytes(b"-\3\4")
    text = "\ufeff" + HEADER.replace("datatype: UInt8", "DataType:\tuint8 # bytes\n").replace(",", ", ")
    (tmp_path / "a.mih").write_bytes(text.replace("\n", "\r\n").encode())
    tracta("dwi", "convert", "a.mih", "-o", "a.nii")
    assert load(tmp_path / "a.nii")[:, 0, 0].tolist() == [[1, 3], [2, 4]]


def test_a_faulty_header_is_refused_with_its_cause(tracta, tmp_path):
    whole = HEADER.partition("file:")[0] + "file: . 300\nEND\n"
    faults = {
        ("dim: 2,1,1,2", "dim: 2,1,1,3"): "cut short",
        ("dim: 2,1,1,2", "dim: 2,0,1,2"): "0 or less",
        ("dim: 2,1,1,2", "dim: 30000,30000,30000,2"): "past the limits",
        ("+2,+3", "+2,+2"): "'layout'",
        ("vox: 2,2", "vox: 2,-2"): "'vox'",
        ("UInt8", "CFloat32LE"): "real numbers",
        ("transform: 0,0,1,0\n", ""): "three rows",
        ("0,0,1,0", "0,1,0,0"): "parallel",
        ("dw_scheme: 0,0,0,0\n", ""): "for each of its 2 volumes",
        ("file:", "pe_scheme: 0,1,0,50\npe_scheme: 0,1,0,50\nfile:"): "in seconds",
        ("file: . 300", "file: . 100"): "before its samples begin",
        ("file: . 300", "file: gone.dat"): "gone.dat",
        ("file: . 300\n", ""): "no 'file'",
    }
    for (old, new), cause in faults.items():
        (tmp_path / "a.mif").write_bytes(whole.replace(old, new).encode().ljust(304, b"\0"))
        assert cause in tracta.error("dwi", "convert", "a.mif", "-o", "out/a.nii"), new
    (tmp_path / "a.mif.gz").write_bytes(gzip.compress(whole.encode().ljust(303, b"\0")))
    assert "cut short" in tracta.error("dwi", "convert", "a.mif.gz", "-o", "out/a.nii")
    assert not (tmp_path / "out").exists()
