"""`tracta register`, on textured phantoms under known transforms and on real heads."""

import nibabel as nib
import numpy as np
import pytest
from conftest import Tracta, made_once
from guides import run_guide, run_python_of
from warps import (
    angles,
    brain,
    centred,
    depth,
    distances,
    grid_of,
    jacobians,
    places_of,
    read_field,
    rigid,
    round_trip_errors,
    sampled,
    save_image,
    sway,
    texture,
    times,
    world_points,
)

VOXEL_MM = 4.5
FIXED = centred((34, 42, 32), [-VOXEL_MM, VOXEL_MM, VOXEL_MM])
MOVING = centred((38, 44, 28), [4.5, 4.5, 5.5], rigid([8, -5, 12]))
TINY = centred((20, 24, 18), [7.5, 7.5, 7.5])
POINTS = world_points(FIXED)
INSIDE = depth(POINTS) > 0.05
XA30 = "pipeline/siemens-xa30-ap-pa"


def register(tracta, moving, fixed, *options, output="out"):
    summary = tracta.json("register", moving, fixed, "-o", output, "--format", "nii", *options)
    assert summary["registration"]["verdict"] == "good" and not summary["warnings"]
    return tracta.folder / output


def save_on(path, grid, function):
    return save_image(path, function(world_points(grid)), grid[1])


@pytest.fixture(scope="module")
def swayed(tmp_path_factory):
    tracta = Tracta(tmp_path_factory.mktemp("swayed"))
    save_on(tracta.folder / "moving.nii", MOVING, brain)
    save_on(tracta.folder / "fixed.nii", FIXED, lambda points: brain(points + sway(points)))
    return register(tracta, "moving.nii", "fixed.nii", "--threads", 1)


@pytest.fixture
def tiny(tmp_path):
    save_on(tmp_path / "fixed.nii", TINY, lambda points: brain(points + sway(points, 2)))
    return save_on(tmp_path / "moving.nii", TINY, brain), tmp_path / "fixed.nii"


@pytest.mark.release_only
def test_a_known_warp_is_found_with_its_inverse(swayed):
    assert distances(places_of(swayed / "warp.nii"), POINTS + sway(POINTS))[INSIDE].mean() < VOXEL_MM / 4
    assert round_trip_errors(swayed, INSIDE).mean() < 0.1
    for name in ("warp", "inverse_warp"):
        assert np.linalg.det(jacobians(swayed / f"{name}.nii")).min() > 0.3


@pytest.mark.release_only
def test_the_moved_image_is_what_the_field_gives(swayed):
    moving, moved = nib.load(swayed.parent / "moving.nii"), nib.load(swayed / "moved.nii")
    assert np.allclose(moved.affine, FIXED[1]) and np.allclose(
        read_field(swayed / "inverse_warp.nii")[1], MOVING[1]
    )
    expected = sampled(moving.get_fdata(), moving.affine, places_of(swayed / "warp.nii"))
    assert np.abs(moved.get_fdata() - expected).max() < 1e-4


@pytest.mark.release_only
def test_the_reference_backend_agrees(tracta, tiny):
    fast, plain = (register(tracta, *tiny, "--device", name, output=name) for name in ("cpu", "reference"))
    inside = depth(world_points(TINY)) > 0
    assert distances(places_of(fast / "warp.nii"), places_of(plain / "warp.nii"))[inside].mean() < 0.2


def test_threads_change_no_byte(tracta, tiny):
    one, three = (register(tracta, *tiny, "--threads", count, output=f"on-{count}") for count in (1, 3))
    for name in ("moved.nii", "warp.nii", "inverse_warp.nii"):
        assert (one / name).read_bytes() == (three / name).read_bytes()


@pytest.mark.release_only
@pytest.mark.parametrize(("seed", "kind"), list(enumerate(["rigid", "rigid", "affine", "affine"])))
def test_any_origin_and_a_turn_of_30_degrees(tracta, tmp_path, seed, kind):
    random = np.random.default_rng(seed)
    axis = random.normal(size=3)
    far = rigid([0, 0, 0], random.uniform(-3000, 3000, 3))
    truth = far @ rigid(30 * axis / np.linalg.norm(axis))
    if kind == "affine":
        truth[:3, :3] @= np.eye(3) + random.uniform(-0.06, 0.06, (3, 3))
    grid = centred((44, 44, 44), [4, 4, 4], far)
    save_on(tmp_path / "moving.nii", grid, lambda points: 700 * brain(times(np.linalg.inv(truth), points)))
    out = register(tracta, "moving.nii", save_on(tmp_path / "fixed.nii", FIXED, brain), "--type", kind)
    assert distances(places_of(out / "warp.nii"), times(truth, POINTS))[INSIDE].mean() < 0.3
    assert round_trip_errors(out, INSIDE).max() < 0.01
    linear = jacobians(out / "warp.nii")[5, 5, 5]
    assert np.allclose(linear @ linear.T, np.eye(3), atol=1e-3) == (kind == "rigid")


@pytest.mark.release_only
def test_a_rigid_transform_lays_a_small_head_in_a_large_one(tracta, tmp_path):
    turn = rigid([15, 0, 0], [10, 20, 0])
    save_on(
        tmp_path / "moving.nii",
        (FIXED[0], turn @ np.diag([0.7, 0.7, 0.7, 1]) @ FIXED[1]),
        lambda _: brain(POINTS),
    )
    found = tracta.json(
        "register",
        "moving.nii",
        save_on(tmp_path / "fixed.nii", FIXED, brain),
        "-o",
        "out",
        "--type",
        "rigid",
    )
    left = np.array(found["registration"]["moving_to_fixed"]) @ turn
    assert np.allclose(left[:3, :3], np.eye(3), atol=0.01) and np.abs(left[:3, 3]).max() < 1


@pytest.mark.release_only
@pytest.mark.parametrize("kind", ["affine", "warp"])
def test_a_brain_does_not_swell_to_fit_a_scalp(tracta, tmp_path, kind):
    def head(points):
        inner = np.clip(15 * depth(points), 0, 1) * (1 - 0.25 * texture(points)).clip(0.2)
        scalp = 2 * np.exp(-(((depth(points) + 0.15) / 0.06) ** 2))
        neck = (points[..., 2] < -60) & (np.hypot(points[..., 0], points[..., 1] + 15) < 45)
        return (inner + scalp + neck) * (1 + points[..., 1] / 250)

    whole = centred((38, 46, 54), [4, 4, 4], rigid([0, 0, 0], [0, 0, -35]))
    moved = rigid([10, 0, -10], [30, 0, 50])
    save_on(tmp_path / "brain.nii", (FIXED[0], moved @ FIXED[1]), lambda _: brain(POINTS))
    out = register(tracta, "brain.nii", save_on(tmp_path / "head.nii", whole, head), "--type", kind)
    assert distances(places_of(out / "inverse_warp.nii"), POINTS)[INSIDE].mean() < VOXEL_MM / 3


@pytest.mark.release_only
def test_wild_values_and_bare_masks_are_registered(tracta, tmp_path):
    turn = rigid([0, 12, 5], [8, 0, 0])
    wild = np.where(depth(POINTS) > -0.05, brain(POINTS), np.nan)
    wild[10, 20, 16], wild[20, 20, 16] = 1e30, -np.inf
    shape = np.clip(15 * depth(POINTS) + 5 * np.sin(POINTS / 20).prod(-1), 0, 1)
    for name, moving, fixed in (("wild", wild, brain(POINTS) - 1000), ("mask", shape, shape)):
        pair = (
            save_image(tmp_path / "a.nii", moving, turn @ FIXED[1]),
            save_image(tmp_path / "b.nii", fixed, FIXED[1]),
        )
        out = register(tracta, *pair, "--type", "rigid", output=name)
        assert distances(places_of(out / "warp.nii"), times(turn, POINTS))[INSIDE].mean() < 0.4


@pytest.mark.release_only
def test_a_failure_is_told_and_writes_nothing(tracta, tmp_path):
    words = ["register", save_on(tmp_path / "other.nii", FIXED, lambda points: brain(points, 5))]
    noise = np.random.default_rng(0).uniform(0.5, 1.5, FIXED[0]) * (depth(POINTS) > 0)
    words += [save_image(tmp_path / "fixed.nii", noise, FIXED[1]), "-o", "out"]
    message = tracta.error(*words)
    assert (
        "other.nii: its registration to" in message and "has failed" in message and "--keep-failed" in message
    )
    assert not list(tmp_path.glob("out/*"))
    kept = tracta.json(*words, "--keep-failed")
    assert kept["registration"]["verdict"] == "failed" and "has failed" in kept["warnings"][0]
    assert np.linalg.det(jacobians(tmp_path / "out/warp.nii.gz")).min() > 0


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.zeros((8, 8, 8)), "blank"),
        (np.full((8, 8, 8), np.nan), "blank"),
        (np.arange(64).reshape(8, 8, 1), "too thin"),
        (np.ones((8, 8, 8, 2)), "2 volumes"),
    ],
)
def test_unusable_images_are_named(tracta, tmp_path, tiny, values, cause):
    save_image(tmp_path / "bad.nii", values, np.eye(4))
    message = tracta.error("register", tiny[0], "bad.nii", "-o", "out")
    assert "bad.nii" in message and cause in message


@pytest.mark.release_only
def test_every_format_gives_a_folder_that_warp_takes(tracta, tmp_path, tiny):
    for suffix, field in (("nrrd", "warp.nrrd"), ("mif", "warp.nii.gz"), ("nii", "warp.nii")):
        tracta("register", *tiny, "-o", "out", "--format", suffix, "--force")
        assert [path.name for path in tmp_path.glob("out/warp*")] == [field]
        tracta("warp", tiny[0], "--transform", "out", "-o", f"by-{suffix}.nii")
    for suffix in ("nrrd", "mif", "nii"):
        assert np.allclose(
            nib.load(tmp_path / f"by-{suffix}.nii").dataobj,
            nib.load(tmp_path / "out/moved.nii").dataobj,
            atol=1e-4,
        )


def fitted(tmp_path_factory, scan):
    name = f"fa-and-v1-of-{scan.parent.name}-{scan.name}"
    return made_once(tmp_path_factory, name, "dti", "fit", scan, "--maps", "fa,v1,mask", "--format", "nii")


def test_a_known_warp_of_a_real_fa_map(tracta, tmp_path, tmp_path_factory, data):
    fa = nib.load(fitted(tmp_path_factory, data / "siemens-sagittal/dwi.nii.gz") / "fa.nii")
    points = world_points(grid_of(fa))
    truth = points + sway(points, wavelength=80)
    fixed = sampled(fa.get_fdata(), fa.affine, truth)
    out = register(tracta, fa.get_filename(), save_image(tmp_path / "fixed.nii", fixed, fa.affine))
    inside = fixed > 0.05
    assert distances(places_of(out / "warp.nii"), truth)[inside].mean() < 0.3
    assert np.linalg.det(jacobians(out / "warp.nii")).min() > 0
    assert round_trip_errors(out, inside).mean() < 0.1


@pytest.mark.parametrize(
    "scan",
    [
        "diffusion/toshiba-5-tilts/sag30.nii.gz",
        "diffusion/siemens-sagittal/dwi.nii.gz",
        f"{XA30}/bids/sub-01/dwi/sub-01_dir-AP_dwi.nii.gz",
    ],
)
def test_v1_follows_the_template(tracta, tmp_path, tmp_path_factory, data, scan):
    maps, template = fitted(tmp_path_factory, data.parent / scan), data.parent / "atlas/decoded"
    out = register(tracta, maps / "fa.nii", template / "qa.nii.gz")
    tracta("warp", maps / "v1.nii", "--transform", out, "-o", "v1.nii")
    found, expected = (
        nib.load(tmp_path / "v1.nii").get_fdata(),
        nib.load(template / "peaks.nii.gz").dataobj[..., :3],
    )
    white = (nib.load(out / "moved.nii").get_fdata() > 0.4) & expected.any(-1) & found.any(-1)
    assert white.sum() > 15_000 and np.median(angles(found[white], expected[white])) < 16


def test_a_b0_image_and_a_t1_either_way_round(tracta, data):
    """The field map tells where the scan's voxels truly lie, since the head hardly moved before the T1."""
    folder = data.parent / XA30
    scan, t1 = (
        folder / "bids/sub-01/dwi/sub-01_dir-AP_dwi.nii.gz",
        folder / "bids/sub-01/anat/sub-01_T1w.nii.gz",
    )
    hertz = nib.load(folder / "ref/field_hz.nii.gz")
    inside = np.all(
        [nib.load(folder / f"ref/{name}.nii.gz").get_fdata() > 0 for name in ("brain", "field_mask")], 0
    )
    truly = world_points(grid_of(hertz))[inside]
    seen = truly - 0.0475693 * hertz.get_fdata()[inside][:, None] * hertz.affine[:3, 1]
    for pair, name in (((scan, t1), "inverse_warp"), ((t1, scan), "warp")):
        field = read_field(register(tracta, *pair, output=name) / f"{name}.nii")
        assert distances(seen + sampled(*field, seen), truly).mean() < min(1.8, distances(seen, truly).mean())


def test_a_brain_that_faces_backwards_fails(tracta, tmp_path, tmp_path_factory, data):
    fa = nib.load(fitted(tmp_path_factory, data / "siemens-sagittal/dwi.nii.gz") / "fa.nii")
    save_image(tmp_path / "backwards.nii", fa.dataobj, rigid([0, 0, 180]) @ fa.affine)
    assert "has failed" in tracta.error(
        "register", "backwards.nii", fa.get_filename(), "-o", "out", "--type", "affine"
    )


def test_the_guide(tmp_path, data):
    subject = data.parent / XA30 / "bids/sub-01"
    for suffix in ("nii.gz", "bval", "bvec"):
        (tmp_path / f"dwi.{suffix}").symlink_to(subject / f"dwi/sub-01_dir-AP_dwi.{suffix}")
    (tmp_path / "T1w.nii.gz").symlink_to(subject / "anat/sub-01_T1w.nii.gz")
    (tmp_path / "template.nii.gz").symlink_to(data.parent / "atlas/decoded/qa.nii.gz")
    t1 = nib.load(tmp_path / "T1w.nii.gz")
    sides = np.where(world_points(grid_of(t1))[..., 0] < 0, 1002, 2002)
    save_image(tmp_path / "aparc+aseg.nii.gz", sides, t1.affine, np.int32)
    run_guide("registration.md", tmp_path)
    assert {1002, 2002} <= set(np.unique(nib.load(tmp_path / "labels.nii.gz").dataobj)) <= {0, 1002, 2002}
    run_python_of("registration.md", tmp_path)
    assert np.array_equal(
        *(nib.load(tmp_path / name).dataobj for name in ("labels.nii.gz", "labels-from-python.nii.gz"))
    )
