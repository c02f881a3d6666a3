"""Each step of `dwi clean` on real scans and the phantom, against known damage and MRtrix3."""

import nibabel as nib
import numpy as np
import pytest
from heads import (
    Scan,
    brain_points,
    clean,
    cleaned,
    correlation,
    fa_of,
    found_transforms,
    image,
    motion_rows,
    outliers_shown,
    quality,
    rms,
)
from phantoms import degrees_between, load, peer
from scipy import ndimage

ORTHO = "diffusion/toshiba-5-tilts/ortho"
SIEMENS = "diffusion/siemens-sagittal/dwi"
PHANTOM = "pipeline/isbi2013/dwi"
XA30 = "pipeline/siemens-xa30-ap-pa"
AP = f"{XA30}/bids/sub-01/dwi/sub-01_dir-AP_dwi"


@pytest.fixture
def read(data):
    return lambda name: Scan.read(data.parent / name)


def by_dwidenoise(tracta, scan):
    peer(tracta.folder, "dwidenoise", scan.write(tracta.folder / "scan"), "theirs.nii", "-quiet")
    return load(tracta.folder / "theirs.nii")


@pytest.mark.parametrize(
    ("volumes", "crop"), [(13, np.s_[4:34, 12:42, 20:34]), (97, np.s_[14:32, 18:36, 22:32])]
)
def test_denoising_beats_dwidenoise_on_the_phantom_and_finds_sigma(tracta, read, volumes, crop):
    truth = read(PHANTOM).volumes(slice(volumes))
    truth = truth.having(truth.samples[crop])
    noisy, brain = truth.with_noise(30), truth.samples[..., 0] > 500
    clean(tracta, noisy, "--only", "denoise")
    ours, theirs = cleaned(tracta).samples, by_dwidenoise(tracta, noisy)
    assert rms((ours - truth.samples)[brain]) < 0.9 * rms((theirs - truth.samples)[brain])
    assert np.median(image(tracta, "noise")[brain]) == pytest.approx(30, rel=0.05)


@pytest.mark.parametrize("name", [ORTHO, SIEMENS, AP])
def test_denoising_removes_about_what_dwidenoise_does_and_no_anatomy(tracta, read, name):
    scan = read(name)
    scan = scan.having(scan.samples[18:48, 18:48, 14:28]).scaled(np.s_[:3], 0)
    clean(tracta, scan, "--only", "denoise")
    ours = cleaned(tracta).samples
    assert np.isfinite(ours).all() and not ours[:3].any()
    removed = (scan.samples - ours)[5:]
    theirs = (scan.samples - by_dwidenoise(tracta, scan))[5:]
    assert 0.4 < rms(removed) / rms(theirs) < 1.5
    for anatomy in (ours[5:, ..., 0], ours[5:, ..., 1:].mean(-1)):
        assert max(abs(correlation(removed[..., volume], anatomy)) for volume in range(len(scan.b))) < 0.1
        assert abs(correlation(removed[..., 1:].mean(-1), anatomy)) < 0.1


@pytest.mark.parametrize(
    ("name", "crop", "axes"), [(SIEMENS, np.s_[:, :, 20:26], "1,2"), (ORTHO, np.s_[:61, 3:, 20:26], "0,1")]
)
def test_unringing_is_mrdegibbs_in_the_acquired_slices(tracta, read, name, crop, axes):
    scan = read(name).volumes([0, 1])
    scan = scan.having(scan.samples[crop])
    clean(tracta, scan, "--only", "unring")
    peer(
        tracta.folder, "mrdegibbs", "scan.nii", "theirs.nii", "-axes", axes, "-datatype", "float32", "-quiet"
    )
    theirs = load(tracta.folder / "theirs.nii")
    assert np.quantile(np.abs(cleaned(tracta).samples - theirs), 0.999) < 1e-3 * rms(scan.samples - theirs)


def motions_of(kind, count, random):
    def one(share):
        shift, turn = (v / np.linalg.norm(v) for v in random.normal(size=(2, 3)))
        return 6 * share * shift, 5 * share * turn

    step, still = one(1), one(0)
    if kind == "jitter":
        return [still, *(one(random.uniform()) for _ in range(count - 1))]
    return [step if volume >= (count // 2 if kind == "step" else 1) else still for volume in range(count)]


@pytest.mark.parametrize(
    ("name", "kind"), [(ORTHO, "jitter"), (ORTHO, "step"), (ORTHO, "b0"), (PHANTOM, "step")]
)
def test_known_motion_and_eddy_currents_are_undone(tracta, read, name, kind):
    scan, random = read(name), np.random.default_rng(1)
    if name == PHANTOM:
        scan = scan.volumes([0, *range(1, 33, 2), *range(33, 97, 3)])
        scan = scan.having(np.pad(scan.samples, [(3, 3)] * 3 + [(0, 0)]))
    eddy_terms = np.sqrt(scan.b / scan.b.max())[:, None] * scan.directions @ random.normal(0, 0.015, (3, 3))
    moved, truth = scan.moved(motions_of(kind, len(scan.b), random), eddy_terms)
    if name == PHANTOM:
        scan, moved = scan.with_noise(30, 1), moved.with_noise(30, 2)
    clean(tracta, scan, output="still")
    clean(tracta, moved)
    # A real head had moved a little already.
    truth = truth if name == PHANTOM else truth @ found_transforms(tracta, "still")

    points = np.c_[brain_points(tracta, "still"), np.ones(len(brain_points(tracta, "still")))]
    errors = ((found_transforms(tracta) - truth) @ points.T)[1:, :3]
    assert np.linalg.norm(errors - errors.mean(0), axis=1).mean() < 0.3
    assert np.linalg.norm(errors, axis=1).mean(1).max() < 1
    displacements = np.linalg.norm((truth - np.eye(4)) @ points.T, axis=1).mean(1)
    np.testing.assert_allclose(
        [row["displacement_mm"] for row in motion_rows(tracta)], displacements, atol=0.7
    )
    ours, still = cleaned(tracta), cleaned(tracta, "still")
    assert degrees_between(ours.directions[1:], still.directions[1:]).max() < 1
    brain = image(tracta, "mask", "still") > 0
    assert correlation(fa_of(tracta, ours)[brain], fa_of(tracta, still)[brain]) > 0.93


@pytest.mark.parametrize("name", [ORTHO, SIEMENS])
def test_dropouts_are_found_and_replaced(tracta, read, name):
    scan, random = read(name), np.random.default_rng(2)
    steps = ("--skip", "denoise,unring,bias")
    clean(tracta, scan, *steps, output="sound")
    truth = {
        (int(random.integers(1, len(scan.b))), int(random.integers(6, 33))) for _ in range(2 * len(scan.b))
    }
    for volume, index in truth:
        scan.samples[:, :, index, volume] *= random.uniform(0.1, 0.75)
    clean(tracta, scan, *steps)
    found = outliers_shown(tracta)
    assert len(found & truth) >= 0.95 * len(truth)
    assert len(found - truth) <= 0.002 * scan.samples.shape[2] * len(scan.b)
    assert sum(row["outlier_slices"] for row in motion_rows(tracta)) == len(found)
    brain, ours, sound = image(tracta, "mask") > 0, cleaned(tracta).samples, cleaned(tracta, "sound").samples
    for volume, index in found & truth:
        mended, expected = (each[:, :, index, volume][brain[:, :, index]].mean() for each in (ours, sound))
        assert mended == pytest.approx(expected, rel=0.12)


def with_second_b0(scan):
    two = scan.volumes([*range(13), 0])
    two.samples[..., 13] *= np.random.default_rng(0).normal(1, 0.01, scan.samples.shape[:3])
    return two


@pytest.mark.parametrize(
    ("slices", "volume", "factor"),
    [
        (np.s_[::2], 5, 0.3),
        (np.s_[15:25], 5, 0.2),
        (np.s_[:], 5, 0),
        (np.s_[::2], 13, 0.7),
        (np.s_[:], 13, 0.75),
        (np.s_[22:], 0, 0),
    ],
)
def test_a_volume_that_lost_many_slices_spoils_no_other(tracta, read, slices, volume, factor):
    scan = with_second_b0(read(ORTHO))
    clean(tracta, scan, "--only", "motion", output="sound")
    clean(tracta, scan.scaled(np.s_[:, :, slices, volume], factor), "--only", "motion")
    rows = motion_rows(tracta)
    assert [row["volume"] for row in rows if row["outlier_slices"]] == [volume]
    assert max(row["displacement_mm"] for row in rows) < 1.5
    brain = image(tracta, "mask") * image(tracta, "mask", "sound") > 0
    np.testing.assert_allclose(
        cleaned(tracta).samples[brain].mean(0), cleaned(tracta, "sound").samples[brain].mean(0), rtol=0.03
    )


def test_a_step_along_the_phase_axis_is_the_head_s_motion(tracta, read):
    step = [np.array([(0, -4 * (volume > 6), 0), (0, 0, 0)], float) for volume in range(13)]
    clean(tracta, read(ORTHO).moved(step)[0], "--only", "motion")
    motion = [row["head_motion_mm"] for row in motion_rows(tracta)]
    assert max(motion[:7]) < 1.5 and min(motion[7:]) > 2.5


def test_a_dark_slice_in_the_pair_changes_neither_the_field_nor_the_other_volumes(tracta, read, data):
    options = (
        "--phase-encode",
        "j-",
        "--readout",
        0.0475693,
        "--skip",
        "bias",
        "--reverse",
        data.parent / f"{AP.replace('AP', 'PA')}.nii.gz",
    )
    clean(tracta, read(AP), *options, output="sound")
    clean(tracta, read(AP).scaled(np.s_[:, :, [7, 20, 33], 0], 0.5), *options)
    brain = image(tracta, "mask", "sound") > 0
    assert np.median(np.abs(image(tracta, "field_hz") - image(tracta, "field_hz", "sound"))[brain]) < 1
    ours, sound = (cleaned(tracta, name).samples[brain, 1:] for name in ("clean", "sound"))
    np.testing.assert_allclose(ours.mean(0), sound.mean(0), rtol=0.01)
    assert rms(ours - sound) < 0.035 * rms(sound)


def test_the_only_b0_has_its_dark_slices_scaled_up(tracta, read):
    scan = read(ORTHO)
    clean(tracta, scan.scaled(np.s_[:, :, 18:21, 0], 0.5), "--only", "motion")
    np.testing.assert_allclose(cleaned(tracta).samples[..., 0], scan.samples[..., 0], rtol=0.08)
    assert motion_rows(tracta)[0]["outlier_slices"] == 3


def test_the_field_of_the_xa30_pair_is_the_measured_one(tracta, data):
    folder = data.parent / XA30
    clean(tracta, data.parent / f"{AP}.nii.gz")
    brain = load(folder / "ref/brain.nii.gz") > 0
    known = brain & (load(folder / "ref/field_mask.nii.gz") > 0)
    ours, measured = image(tracta, "field_hz")[known], load(folder / "ref/field_hz.nii.gz")[known]
    assert correlation(ours, measured) > 0.92 and np.median(np.abs(ours - measured)) < 3.5
    both = cleaned(tracta)
    ap, pa = both.volumes(slice(21)), both.volumes(slice(21, 42))
    assert correlation(ap.samples[brain, 0], pa.samples[brain, 0]) > 0.95
    assert correlation(fa_of(tracta, ap)[brain], fa_of(tracta, pa)[brain]) > 0.85
    assert quality(tracta)["verdict"] == "usable"


def test_motion_between_the_pair_leaves_the_field_as_it_is(tracta, read, data):
    folder = data.parent / XA30
    ap = read(AP).volumes([0]).write(tracta.folder / "ap")
    pa = read(AP.replace("AP", "PA")).volumes([0])
    options = ("--only", "distortion", "--phase-encode", "j-", "--readout", 0.0475693, "--reverse", "pa.nii")
    fields = []
    for motion in (((0, 0, 0), (0, 0, 0)), ((3, 0, 2), (1.5, -2, 2)), ((8, 0, 8), (10, 0, 5))):
        pa.moved([np.array(motion, float)])[0].write(tracta.folder / "pa")
        clean(tracta, ap, *options)
        fields.append(image(tracta, "field_hz")[load(folder / "ref/brain.nii.gz") > 0])
    assert correlation(fields[0], fields[1]) > 0.97 and np.median(np.abs(fields[0] - fields[1])) < 3
    assert correlation(fields[0], fields[2]) > 0.9


def test_a_known_bias_is_taken_out(tracta, read):
    scan = read(PHANTOM).volumes(slice(13)).with_noise(10)
    x, y, z = np.indices(scan.samples.shape[:3]) / 27 - 1
    bias = np.exp(0.25 * x - 0.15 * z + 0.2 * y**2)
    clean(tracta, scan.having(scan.samples * bias[..., None]), "--only", "bias")
    brain, field = scan.samples[..., 0] > 900, image(tracta, "bias")
    ratio = (field / bias)[brain]
    assert np.median(np.abs(ratio / np.median(ratio) - 1)) < 0.02
    ours = cleaned(tracta).samples
    np.testing.assert_allclose(ours, scan.samples * (bias / field)[..., None], rtol=1e-4)
    assert ours[brain, 0].sum() == pytest.approx((scan.samples[..., 0] * bias)[brain].sum(), rel=0.005)


def tensor_residual(scan, brain):
    """After a blur, so that resampling gains nothing by its own."""
    signal = ndimage.gaussian_filter(scan.samples, (0.8, 0.8, 0.8, 0))[brain]
    g = scan.directions
    design = np.c_[np.ones(len(g)), scan.b[:, None] * g[:, [0, 1, 2, 0, 0, 1]] * g[:, [0, 1, 2, 1, 2, 2]]]
    return rms(
        signal - np.exp(np.log(np.maximum(signal, signal.mean() / 100)) @ (design @ np.linalg.pinv(design)).T)
    )


HEADS = [ORTHO, SIEMENS, AP, "diffusion/philips-nhdr/WIP_dti_ax_601", "pipeline/philips-32dir/dwi"]
HEADS += [ORTHO.replace("ortho", tilt) for tilt in ("sag30", "ax30", "cor20", "all20")]


@pytest.mark.parametrize("name", HEADS)
def test_cleaning_lowers_the_tensor_residual_of_every_head(tracta, read, data, name):
    clean(tracta, data.parent / f"{name}.nii.gz", "--reverse", "none", "--skip", "bias")
    brain = image(tracta, "mask") > 0
    assert tensor_residual(cleaned(tracta), brain) < 0.97 * tensor_residual(read(name), brain)
    if "toshiba" in name:
        # The fluid round the brain makes a plain match by mutual information find up to 4 mm here.
        assert max(row["displacement_mm"] for row in motion_rows(tracta)) < 1.5


def test_the_noiseless_phantom_comes_out_as_it_went_in(tracta, read):
    scan = read(PHANTOM).volumes(slice(33))
    clean(tracta, scan)
    brain = scan.samples[..., 0] > 900
    assert max(row["displacement_mm"] for row in motion_rows(tracta)) < 0.5
    assert not outliers_shown(tracta)
    assert correlation(fa_of(tracta, cleaned(tracta))[brain], fa_of(tracta, scan)[brain]) > 0.99


@pytest.mark.parametrize(
    ("name", "reasons"),
    [
        ("dicom-siemens-mosaic/dicom", {"denoise": "eight volumes", "distortion": "no other diffusion"}),
        ("dicom-philips-classic/dicom", {"distortion": "does not state", "motion": "slab", "bias": "thin"}),
        (
            "mdt-two-shell-slices/dwi.nii.gz",
            {"distortion": "does not state", "motion": "slab", "bias": "thin"},
        ),
        ("philips-32dir/dwi.nii.gz", {"unring": "interpolated", "distortion": "does not state"}),
    ],
)
def test_a_step_that_the_scan_does_not_allow_is_left_out_with_its_reason(tracta, data, name, reasons):
    steps = clean(tracta, data.parent / "pipeline" / name)["steps"]
    left_out = {step: outcome["reason"] for step, outcome in steps.items() if not outcome["ran"]}
    assert left_out.keys() == reasons.keys()
    assert all(reasons[step] in left_out[step] for step in reasons), left_out
    assert np.isfinite(nib.load(tracta.folder / "clean/dwi.nii").dataobj).all()
    assert (quality(tracta)["checks"]["largest_motion_mm"]["status"] == "unchecked") == ("motion" in reasons)
