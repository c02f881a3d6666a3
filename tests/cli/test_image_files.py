"""NIfTI and NRRD in all their forms, and the ways in which they break."""

import bz2
import gzip
import resource
import shutil

import nibabel as nib
import nrrd
import numpy as np
import pytest
from phantoms import (
    LAS,
    OBLIQUE,
    TENSOR,
    TURN,
    affine_of,
    assert_gives_the_phantom,
    gradient_keys,
    load,
    nrrd_fields,
    peer,
    save_nrrd,
    save_scan,
    signals,
    table,
)

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]
DIRECTIONS, B_VALUES = table()
SAMPLES = signals(DIRECTIONS, B_VALUES)


def assert_reads_the_phantom(tracta, scan, affine=OBLIQUE):
    assert_gives_the_phantom(tracta, scan)
    s0 = nib.load(tracta.folder / "fitted/s0.nii")
    np.testing.assert_allclose(s0.get_fdata(), SAMPLES[..., 0], rtol=1e-5)
    np.testing.assert_allclose(s0.affine, affine, atol=1e-4)


@pytest.mark.parametrize("order", "<>")
def test_every_type_in_both_byte_orders(tracta, tmp_path, order):
    for index, code in enumerate(TYPES):
        values = np.arange(48).reshape(4, 3, 2, 2).astype(order + code)
        limits = np.iinfo(code) if code[0] != "f" else np.finfo("f4")
        values[1, 1, 1] = limits.min, limits.max
        expected = [float(limits.min), float(limits.max)]
        kind = (nib.Nifti1Image, nib.Nifti2Image)[index % 2]
        name = ("a.nii", "a.nii.gz", "a.nii")[index % 3]
        nib.save(kind(values, LAS, kind.header_class(endianness=order), dtype=values.dtype), tmp_path / name)
        assert tracta.json("info", name)["range"] == expected, code
        fields, payload = nrrd_fields(values, axis=index % 4)
        fields["encoding"] = ("raw", "gzip", "raw")[index % 3]
        assert tracta.json("info", save_nrrd(tmp_path / "a.nrrd", fields, payload))["range"] == expected, code


@pytest.mark.parametrize("axis", range(4))
def test_nrrd_with_its_gradient_axis_anywhere_and_a_turned_frame(tracta, tmp_path, axis):
    space = ("left-posterior-superior", "left-anterior-superior")[axis % 2]
    in_space = DIRECTIONS * (-1, 1 if axis % 2 else -1, 1)
    fields, payload = nrrd_fields(SAMPLES.astype(">f8"), axis=axis, space=space, frame=TURN)
    assert_reads_the_phantom(
        tracta, save_nrrd(tmp_path / "a.nrrd", fields, payload, gradient_keys(in_space @ TURN))
    )


def test_nrrd_encodings_skips_and_detached_files(tracta, tmp_path):
    fields, payload = nrrd_fields(SAMPLES.astype("f4"))
    keys = gradient_keys(DIRECTIONS)
    text = " ".join(f"{value:.9g}" for value in np.frombuffer(payload, "f4")).encode()
    for extra, stored in (
        ({"encoding": "ASCII"}, text),
        ({"encoding": "hex"}, payload.hex("\n", 35).encode()),
        ({"encoding": "bz2"}, bz2.compress(payload)),
        ({"byte skip": -1}, b"abc" + payload),
        ({"byteskip": -1, "encoding": "gz"}, gzip.compress(b"abc" + payload)),
        ({"line skip": 2, "byte skip": 3, "encoding": "gzip"}, b"x\ny\n" + gzip.compress(b"abc" + payload)),
        ({"lineskip": 1, "byte skip": 1}, b"x\r\n!" + payload),
    ):
        (tmp_path / "my data.raw").write_bytes(stored)
        header = save_nrrd(
            tmp_path / "a.nhdr", fields | extra | {"data file": "my data.raw"}, keys=keys, line_end="\r\n"
        )
        assert_reads_the_phantom(tracta, header)

    (tmp_path / "parts").mkdir()
    names = [f"parts/v{70 - 2 * k:03}.raw" for k in range(31)]
    for name, part in zip(names, np.frombuffer(payload, "u1").reshape(31, -1), strict=True):
        (tmp_path / name).write_bytes(b"!!" + part.tobytes())
    for files in ("parts/v%03d.raw 70 10 -2", "\n".join(["LIST", *names])):
        assert_reads_the_phantom(
            tracta, save_nrrd(tmp_path / "a.nhdr", fields | {"byte skip": 2, "data file": files}, keys=keys)
        )


@pytest.mark.parametrize("length", [1, 2])
def test_nrrd_shells_come_from_vector_lengths(tracta, tmp_path, length):
    directions, b_values = table(b=[1000, 3000] * 15)
    fields, payload = nrrd_fields(signals(directions, b_values))
    keys = gradient_keys(length * directions * np.sqrt(b_values / 3000)[:, None], 3000)
    scan = save_nrrd(tmp_path / "a.nrrd", fields, payload, keys)
    assert tracta.json("info", scan)["shells"] == [
        {"b": b, "volumes": n} for b, n in ((0, 1), (1000, 15), (3000, 15))
    ]
    assert_reads_the_phantom(tracta, scan)


def test_nrrd_b_matrices_keep_their_cross_terms(tracta, tmp_path):
    matrices = np.einsum("k,ki,kj->kij", B_VALUES, DIRECTIONS, DIRECTIONS) + np.diag([3, 9, 20])
    fields, payload = nrrd_fields(
        SAMPLES[..., :1] * np.exp(-np.einsum("kij,ij->k", matrices, TENSOR)), frame=TURN
    )
    keys = [f"DWMRI_b-value:={np.linalg.norm(matrices, axis=(1, 2)).max()}"]
    for k, matrix in enumerate(TURN.T @ matrices @ TURN):
        keys.append(f"DWMRI_B-matrix_{k:04}:=" + " ".join(map(str, matrix[np.triu_indices(3)] / 500)))
    assert_reads_the_phantom(tracta, save_nrrd(tmp_path / "a.nrrd", fields, payload, keys))


def test_nifti_geometry_scaling_and_pairs(tracta, tmp_path):
    save_scan(tmp_path, OBLIQUE)
    image = nib.Nifti1Image(SAMPLES, OBLIQUE, dtype="i4")
    image.set_qform(OBLIQUE, 1)
    image.set_sform(LAS, 0)
    nib.save(nib.Nifti1Image(SAMPLES, None, image.header), tmp_path / "dwi.nii.gz")
    assert nib.load(tmp_path / "dwi.nii.gz").dataobj.slope != 1
    # An uncompressed file of the same name must not be read in its place.
    (tmp_path / "dwi.nii").write_bytes(b"stale")
    assert_reads_the_phantom(tracta, "dwi.nii.gz")

    shifted = affine_of(OBLIQUE[:3, :3], OBLIQUE[:3, 3] + 10)
    image.set_sform(shifted, 2)
    nib.save(nib.Nifti1Pair(SAMPLES, None, image.header), tmp_path / "dwi.hdr")
    assert_reads_the_phantom(tracta, "dwi.hdr", shifted)
    assert "sform and qform disagree" in tracta("info", "dwi.hdr").stderr

    nib.save(nib.Nifti1Image(SAMPLES, None), tmp_path / "bare.nii")
    assert "no sform or qform" in tracta("info", "bare.nii").stderr


def test_every_real_image_opens_as_other_readers_see_it(tracta, data):
    paths = [path for pattern in ("*.nii*", "*.nrrd", "*.nhdr") for path in data.rglob(pattern)]
    assert len(paths) > 45
    for path in paths:
        info = tracta.json("info", path)
        if ".nii" in path.name:
            values = load(path)
            np.testing.assert_allclose(info["affine"], nib.load(path).affine, atol=1e-5)
            assert info["size"] == list(values.shape[:3])
        else:
            peer(tracta.folder, "teem-unu", "save", "-f", "nrrd", "-e", "raw", "-i", path, "-o", "plain.nhdr")
            header = (tracta.folder / "plain.nhdr").read_text().splitlines()
            fields = nrrd.read_header(line for line in header if ":=" not in line)
            values = nrrd.read_data(fields, filename=str(tracta.folder / "plain.nhdr"))
        assert np.prod(info["size"]) * info["volumes"] == values.size, path
        np.testing.assert_allclose(info["range"], [np.nanmin(values), np.nanmax(values)], err_msg=str(path))


def test_info_shows_shells_and_geometry(tracta, data):
    text = tracta("info", data / "siemens-sagittal/dwi.nii.gz").stdout
    for fact in ("82 x 82 x 48", "uint16", "PSL", "1 at b=0, 20 at b=2000"):
        assert fact in text
    assert "1 at b=0, 64 at b=994" in tracta("info", data / "dipy-crops/small_64D.bval").stdout


def refusal(tracta, path, **options):
    """The message for a scan that cannot be read, which must name it and leave nothing behind."""
    message = tracta.error("dti", "fit", path.name, "-o", "out", **options)
    assert f"{path.name}: " in message
    assert not (tracta.folder / "out").exists()
    return message


def test_files_that_are_cut_short_or_damaged(tracta, tmp_path):
    whole = save_scan(tmp_path).read_bytes()
    packed = gzip.compress(whole)
    attached = save_nrrd(tmp_path / "dwi.nrrd", *nrrd_fields(SAMPLES), gradient_keys(DIRECTIONS)).read_bytes()
    for name, content, cause in (
        ("dwi.nii", b"", "empty"),
        ("dwi.nii", whole[:200], "cut short"),
        ("dwi.nii", whole[:-1], "cut short"),
        ("dwi.nii", b"mrtrix tracks\n" * 99, "not an image in any of the formats"),
        ("dwi.nii.gz", packed[:-400], "cut short"),
        ("dwi.nii.gz", packed[:-4], "cut short"),
        ("dwi.nii.gz", gzip.compress(whole[:-8]), "cut short"),
        ("dwi.nii.gz", packed[:-8] + b"\0\0\0\0" + packed[-4:], "damaged"),
        ("dwi.nrrd", attached[:-1], "cut short"),
        ("dwi.nrrd", attached.replace(b"type: double", b"type: " + b"x" * 5000), "numeric type"),
        ("dwi.nrrd", attached.replace(b"endian: little\n", b""), "no 'endian'"),
        ("dwi.nrrd", attached.replace(b"sizes: 4 3", b"sizes: -4 3"), "0 or less"),
        ("dwi.nrrd", attached.replace(b"gradient_0030", b"comment"), "30 gradients for 31 volumes"),
        ("dwi.nrrd", attached.replace(b"gradient_0007", b"comment"), "volume 8 where 7 is next"),
        ("dwi.nrrd", attached.replace(b"DWMRI_b-value", b"comment"), "no DWMRI_b-value"),
        ("dwi.nrrd", attached.replace(b"encoding", b"data file: %s%n 1 2 1\nencoding"), "one %d"),
    ):
        (tmp_path / name).write_bytes(content)
        assert cause in refusal(tracta, tmp_path / name), cause
    assert "No such file" in refusal(tracta, tmp_path / "absent.nii")
    nib.save(nib.Nifti1Image(SAMPLES.astype("c8"), LAS), tmp_path / "dwi.nii")
    assert "COMPLEX64" in refusal(tracta, tmp_path / "dwi.nii")


def test_a_detached_header_names_its_missing_data(tracta, tmp_path, data):
    shutil.copy(data / "toshiba-5-tilts/all20.nhdr", tmp_path)
    assert "all20.raw.gz: cannot open it" in tracta.error("info", "all20.nhdr")


@pytest.mark.release_only
def test_a_header_that_claims_terabytes_is_refused_under_a_memory_cap(tracta, tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    whole = save_scan(tmp_path).read_bytes()
    for shape, cause in (
        ((30000,) * 3, "past the limits"),
        ((1000,) * 3 + (2000,), "past the limit of"),
        ((500,) * 3 + (31,), "cut short"),
    ):
        header = nib.Nifti1Header(whole[:348])
        header.set_data_shape(shape)
        for name, pack in (("dwi.nii", bytes), ("dwi.nii.gz", gzip.compress)):
            (tmp_path / name).write_bytes(pack(header.binaryblock + whole[348:]))
            assert cause in refusal(tracta, tmp_path / name, preexec_fn=cap)
    fields, payload = nrrd_fields(SAMPLES)
    scan = save_nrrd(tmp_path / "dwi.nrrd", fields | {"sizes": f"{2**40} {2**40} {2**48} 31"}, payload)
    assert "past the limits" in refusal(tracta, scan, preexec_fn=cap)
