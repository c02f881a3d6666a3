"""The files, options and refusals of `dwi clean`, on a small made-up head."""

import json
import subprocess

import nibabel as nib
import numpy as np
import pytest
from heads import Scan, clean, cleaned, correlation, image, motion_rows, quality, rms, small_head
from phantoms import degrees_between, peer, save

READOUT = 0.04
SIDE_FILES = {"dwi.bval", "dwi.bvec", "dwi.json", "tracta.json"}
slow = pytest.mark.release_only


@pytest.fixture(scope="module")
def head():
    return small_head()


def field_of(scan):
    """In Hz, of up to 1.6 voxels."""
    i, j, k = np.indices(scan.samples.shape[:3]) - np.divide(scan.samples.shape[:3], 2)[:, None, None, None]
    return 40 * np.exp(-((i - 3) ** 2 + (j + 2) ** 2 + (k - 2) ** 2) / 80)


def write_pair(folder, head, axis=1, sign=-1, volumes=slice(None)):
    """With sidecars, and a reversed series that is brighter."""
    for name, way, scan in (("ap", sign, head), ("pa", -sign, head.volumes(volumes).scaled(..., 1.3))):
        direction = "ijk"[axis] + ("-" if way < 0 else "")
        distorted = scan.distorted(way * READOUT * field_of(head), axis).with_noise(10, way + 1)
        distorted.write(folder / name, PhaseEncodingDirection=direction, TotalReadoutTime=READOUT)


def names_in(folder):
    return {path.name for path in folder.iterdir()}


def test_threads_change_no_byte(tracta, head):
    write_pair(tracta.folder, head.volumes(slice(13)).scaled(np.s_[:, :, 12, 4], 0.4), volumes=[0])
    # A sanitizer watches the threads, and leaves the comparison to the release build.
    for threads in (3,) if tracta.sanitized else (1, 3):
        summary = clean(tracta, "ap.nii", "--reverse", "pa.nii", "--threads", threads, output=str(threads))
        assert all(step["ran"] for step in summary["steps"].values())
    for name in () if tracta.sanitized else names_in(tracta.folder / "1") - {"report.html", "tracta.json"}:
        assert (tracta.folder / "1" / name).read_bytes() == (tracta.folder / "3" / name).read_bytes(), name


def test_every_step_writes_its_files(tracta, head):
    write_pair(tracta.folder, head.scaled(np.s_[:, :, 12, 4], 0.4))
    summary = tracta.json("dwi", "clean", "ap.nii", "--reverse", "pa.nii", "-o", "clean")
    assert all(step["ran"] for step in summary["steps"].values())
    images = {f"{name}.nii.gz" for name in ("dwi", "mask", "noise", "field_hz", "bias")}
    assert names_in(tracta.folder / "clean") == SIDE_FILES | images | {
        "motion.csv",
        "quality.json",
        "report.html",
    }

    result = nib.load(tracta.folder / "clean/dwi.nii.gz")
    assert (result.shape, result.get_data_dtype()) == ((30, 36, 26, 26), np.float32)
    np.testing.assert_array_equal(result.affine, head.affine)
    assert (
        (tracta.folder / "clean/motion.csv")
        .read_text()
        .startswith("volume,b,displacement_mm,outlier_slices,")
    )
    assert [row["volume"] for row in motion_rows(tracta) if row["outlier_slices"]] == [4, 17]
    sidecar = json.loads((tracta.folder / "clean/dwi.json").read_text())
    assert sidecar["DistortionCorrected"] and "PhaseEncodingDirection" not in sidecar

    report = (tracta.folder / "clean/report.html").read_text()
    for title in ("All steps", "Denoising", "Unringing", "Distortion", "Motion and eddy currents", "Bias"):
        assert f'<img alt="{title}"' in report
    for words in (
        'aria-label="Motion"',
        'aria-label="Outlier slices"',
        "(Kellner et al., 2016)",
        "not diagnosis",
    ):
        assert words in report


@slow
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_distortion_is_undone_along_every_axis_and_sign(tracta, head, axis, sign):
    write_pair(tracta.folder, head, axis, sign, [0])
    clean(tracta, "ap.nii", "--reverse", "pa.nii", "--only", "distortion")
    brain, ours = head.samples[..., 0] > 500, cleaned(tracta).samples
    assert np.median(np.abs(image(tracta, "field_hz") - field_of(head))[brain]) < 1.5
    before = Scan.read(tracta.folder / "ap", ".nii").samples
    assert rms((ours - head.samples)[brain]) < 0.3 * rms((before - head.samples)[brain])


@slow
def test_the_options_stand_for_sidecars_and_the_field_needs_a_readout(tracta, head):
    write_pair(tracta.folder, head, volumes=[0])
    words = ("ap.nii", "--reverse", "pa.nii", "--only", "distortion")
    clean(tracta, *words, output="stated")
    for name in ("ap.json", "pa.json", "pa.bval", "pa.bvec"):
        (tracta.folder / name).unlink()
    assert "--phase-encode" in tracta.error("dwi", "clean", *words, "-o", "none")
    for direction in ("j-", "ap"):
        clean(tracta, *words, "--phase-encode", direction, "--readout", READOUT)
        np.testing.assert_array_equal(image(tracta, "field_hz"), image(tracta, "field_hz", "stated"))
    assert "readout time" in clean(tracta, *words, "--phase-encode", "j-")["steps"]["distortion"]["account"]
    assert not (tracta.folder / "clean/field_hz.nii").exists()
    np.testing.assert_allclose(cleaned(tracta).samples, cleaned(tracta, "stated").samples, atol=1)


@slow
def test_a_mif_that_holds_both_polarities_needs_no_reversed_series(tracta, head):
    write_pair(tracta.folder, head)
    for name in ("ap", "pa"):
        tracta("dwi", "convert", f"{name}.nii", "-o", f"{name}.mif")
    peer(tracta.folder, "mrcat", "ap.mif", "pa.mif", "both.mif", "-quiet")
    assert "differ" in tracta.error("dwi", "clean", "both.mif", "-o", "no", "--phase-encode", "AP")
    clean(tracta, "both.mif", output="joined")
    clean(tracta, "ap.nii", "--reverse", "pa.nii")
    assert rms(cleaned(tracta, "joined").samples - cleaned(tracta).samples) < 1
    assert (
        "cannot be aligned" in clean(tracta, "both.mif", "--skip", "distortion")["steps"]["motion"]["reason"]
    )


@slow
@pytest.mark.parametrize(
    ("name", "order", "check"), [("PA", -1, "polarity_correlation"), ("AP", 1, "distortion_mm")]
)
def test_a_reversed_series_that_is_mirrored_or_not_reversed_is_told(tracta, data, name, order, check):
    folder = data.parent / "pipeline/siemens-xa30-ap-pa/bids/sub-01/dwi"
    wrong = Scan.read(folder / f"sub-01_dir-{name}_dwi").volumes([0]).with_noise(4)
    wrong.having(wrong.samples[::order]).write(tracta.folder / "wrong")
    clean(tracta, folder / "sub-01_dir-AP_dwi.nii.gz", "--reverse", "wrong.nii")
    assert quality(tracta)["checks"][check]["status"] == "care"


@slow
@pytest.mark.parametrize("masked", ["AP", "PA"])
def test_a_pair_of_which_one_is_skull_stripped_gives_no_field(tracta, data, masked):
    folder = data.parent / "pipeline/siemens-xa30-ap-pa/bids/sub-01/dwi"
    tracta("dti", "fit", folder / f"sub-01_dir-{masked}_dwi.nii.gz", "-o", "fit", "--maps", "mask")
    outside = nib.load(tracta.folder / "fit/mask.nii.gz").get_fdata() == 0
    for name, direction in (("AP", "j-"), ("PA", "j")):
        scan = Scan.read(folder / f"sub-01_dir-{name}_dwi")
        (scan.scaled(outside, 0) if name == masked else scan).write(
            tracta.folder / name, PhaseEncodingDirection=direction, TotalReadoutTime=READOUT
        )
        tracta("dwi", "convert", f"{name}.nii", "-o", f"{name}.mif")
    assert "cut to a mask" in tracta.error("dwi", "clean", "AP.nii", "--reverse", "PA.nii", "-o", "none")
    peer(tracta.folder, "mrcat", "AP.mif", "PA.mif", "both.mif", "-quiet")
    assert "cut to a mask" in clean(tracta, "both.mif")["steps"]["distortion"]["reason"]


@pytest.mark.parametrize(
    ("step", "files"),
    [
        ("denoise", {"noise.nii"}),
        ("unring", set()),
        ("motion", {"mask.nii", "motion.csv"}),
        ("bias", {"bias.nii"}),
    ],
)
@slow
def test_one_step_writes_its_own_files_and_the_reference_agrees(tracta, head, step, files):
    motions = np.random.default_rng(0).normal(0, 1, (13, 2, 3)) * (np.arange(13) > 0)[:, None, None]
    scan = head.moved(motions)[0].with_noise(20).volumes(slice(2) if step == "unring" else slice(None))
    clean(tracta, scan, "--only", step.upper())
    assert names_in(tracta.folder / "clean") == SIDE_FILES | {"dwi.nii"} | files
    clean(tracta, scan, "--only", step, "--device", "reference", output="reference")
    ours = cleaned(tracta).samples
    assert rms(ours - cleaned(tracta, "reference").samples) < 0.03 * rms(ours - scan.samples)


@slow
def test_the_slice_axis_comes_from_the_sidecar_or_the_option(tracta, head):
    scan = head.volumes([0, 1]).with_noise(20)
    clean(tracta, scan, "--only", "unring", output="upright")
    expected = cleaned(tracta, "upright").transposed((2, 0, 1)).samples
    clean(tracta, scan.transposed((2, 0, 1)), "--only", "unring", "--slice-axis", "i")
    np.testing.assert_array_equal(cleaned(tracta).samples, expected)
    clean(
        tracta,
        scan.transposed((2, 0, 1)).write(tracta.folder / "stated", SliceEncodingDirection="i"),
        "--only",
        "unring",
    )
    np.testing.assert_array_equal(cleaned(tracta).samples, expected)


@pytest.mark.parametrize("times", [True, False])
@pytest.mark.parametrize(("strides", "axis"), [("-3,-1,2,4", "j"), ("2,3,-1,4", "i")])
def test_a_mif_s_strides_do_not_hide_its_slices(tracta, head, strides, axis, times):
    scan = head.having(head.samples[:, :30, :20])
    scan.write(tracta.folder / "scan", **({"SliceTiming": list(range(20))} if times else {"EchoTime": 0.1}))
    imports = ("-fslgrad", "scan.bvec", "scan.bval", "-json_import", "scan.json")
    peer(tracta.folder, "mrconvert", "scan.nii", "scan.mif", "-strides", strides, *imports, "-quiet")
    sidecar = tracta.json("dwi", "convert", "scan.mif", "-o", "out.nii")["scan"]["sidecar"]
    assert sidecar["SliceEncodingDirection"] == axis + ("-" if times and "-1,4" in strides else "")


@slow
def test_a_cleaned_scan_is_not_cleaned_twice(tracta, head):
    clean(tracta, head.with_noise(20), "--skip", "bias", output="once")
    steps = clean(tracta, "once/dwi.nii")["steps"]
    assert [name for name, step in steps.items() if step["ran"]] == ["bias"]
    assert "already" in steps["motion"]["reason"]


@slow
def test_a_flipped_table_is_mended_before_it_is_turned(tracta, data):
    scan = Scan.read(data / "toshiba-5-tilts/ortho")
    moved = scan.moved([np.array([(0, 0, 0), (0, 0, 8 * (volume > 6))], float) for volume in range(13)])[0]
    summary = clean(
        tracta, Scan(moved.samples, moved.affine, moved.b, moved.directions * (1, -1, 1)), "--only", "motion"
    )
    assert "flipped" in summary["warnings"][0]
    assert degrees_between(cleaned(tracta).directions[1:], scan.directions[1:]).max() < 1.5


def test_samples_without_a_value_padding_and_a_trace_volume_spoil_nothing(tracta, head):
    scan = head.with_noise(20).volumes([*range(13), 1]).scaled(np.s_[:, :, -2:], 0)
    scan.directions[13] = 0
    scan.samples[15, 18, 13, 3], scan.samples[16, 18, 13, 0] = np.nan, np.inf
    warnings = " ".join(clean(tracta, scan)["warnings"])
    assert "2 samples" in warnings and "zero vector" in warnings
    ours = cleaned(tracta)
    assert np.isfinite(ours.samples).all() and not ours.samples[:, :, -2:].any()
    assert correlation(ours.samples[..., :13] * image(tracta, "bias")[..., None], head.samples) > 0.99
    assert (tracta.folder / "clean/motion.csv").read_text().splitlines()[-1] == "13,1000" + "," * 13


@pytest.mark.parametrize("shape", [(1, 1, 1), (12, 1, 14), (3, 4, 5), (14, 13, 12)])
def test_scraps_of_a_scan_are_cleaned_as_far_as_they_allow(tracta, head, shape):
    part = head.with_noise(20).samples[10:, 12:, 8:][: shape[0], : shape[1], : shape[2]]
    save(tracta.folder / "reversed.nii", part[..., 0], head.affine)
    steps = clean(tracta, head.having(part), "--reverse", "reversed.nii", "--phase-encode", "j")["steps"]
    assert not steps["motion"]["ran"]
    assert rms(cleaned(tracta).samples - part) < 0.1 * rms(part)


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--only", "eddy"], 2, "denoise"),
        (["--only", ","], 2, "no step"),
        (["--only", "bias", "--skip", "bias"], 2, "not both"),
        (["--phase-encode", "AL"], 2, "AP"),
        (["--readout", "47"], 2, "--readout"),
        (["--slice-axis", "j"], 2, "within the slices"),
        (["--reverse", "pa.nii", "--skip", "distortion"], 2, "--reverse"),
        (["--reverse", "ap.nii"], 1, "not the opposite"),
        (["--reverse", "ap.nii", "--phase-encode", "j-"], 1, "same phase encoding"),
        (["--reverse", "corrected.nii"], 1, "corrected already"),
        (["--reverse", "weighted.nii"], 1, "no unweighted volume"),
        (["--reverse", "small.nii"], 1, "do not lie where"),
    ],
)
def test_a_mistake_is_refused_and_leaves_nothing(tracta, head, options, status, words):
    head.write(tracta.folder / "ap", PhaseEncodingDirection="j-")
    head.volumes([0]).write(tracta.folder / "pa", PhaseEncodingDirection="j")
    head.volumes([1]).write(tracta.folder / "weighted")
    head.volumes([0]).write(tracta.folder / "corrected", DistortionCorrected=True)
    save(tracta.folder / "small.nii", head.samples[1:, ..., 0], head.affine)
    assert words in tracta.error("dwi", "clean", "ap.nii", "-o", "out", *options, status=status)
    assert not (tracta.folder / "out").exists()


def test_too_many_volumes_are_refused(tracta, head):
    scan = head.having(head.samples[14:16, 17:19, 12:14]).volumes(np.arange(2049) % 13)
    assert "limit of 2,048" in tracta.error("dwi", "clean", scan.write(tracta.folder / "long"), "-o", "out")


@slow
def test_a_cleaned_scan_and_maps_never_replace_each_other(tracta, head):
    clean(tracta, head.with_noise(20))
    tracta("dti", "fit", "clean/dwi.nii", "-o", "maps")
    assert "holds a cleaned scan" in tracta.error("dti", "fit", "clean/dwi.nii", "-o", "clean", "--force")
    assert "holds the maps" in tracta.error("dwi", "clean", "scan.nii", "-o", "maps", "--force")
    before = (tracta.folder / "clean/dwi.nii").read_bytes()
    tracta.error("dwi", "clean", "clean/dwi.nii", "-o", "clean", "--format", "nii", "--force")
    assert (tracta.folder / "clean/dwi.nii").read_bytes() == before
    clean(tracta, "scan.nii", "--only", "unring")
    assert names_in(tracta.folder / "clean") == SIDE_FILES | {"dwi.nii"}


def test_memory_stays_under_three_times_the_scan(tracta, data):
    scan = Scan.read(data / "siemens-sagittal/dwi")
    command = tracta.command("dwi", "clean", scan.write(tracta.folder / "scan"), "-o", "out", "--threads", 2)
    timed = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *command], cwd=tracta.folder, capture_output=True, check=True
    )
    assert 1024 * int(timed.stderr.split()[-1]) < 3 * scan.samples.nbytes
