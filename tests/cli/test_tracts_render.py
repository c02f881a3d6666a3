import resource
import subprocess

import nibabel as nib
import numpy as np
import pytest
from pictures import dominated_by, letter_in, pixels

RED, GREEN, BLUE = range(3)
SIZE = 720
# The marks lie in a margin of this many pixels.
MARGIN = 36


def save_fibres(path, fibres):
    nib.streamlines.save(
        nib.streamlines.Tractogram([np.float32(f) for f in fibres], affine_to_rasmm=np.eye(4)), path
    )


def render(tracta, *words, size=SIZE):
    tracta("tracts", "render", *words, "-o", "out.png", "--force", "--size", size)
    return pixels(tracta.folder / "out.png")


def side_of(picture, marked):
    """The letter at the edge towards which the marked pixels lie."""
    height, width = marked.shape
    rows, columns = np.nonzero(marked)
    right, down = columns.mean() / width - 0.5, rows.mean() / height - 0.5
    assert max(abs(right), abs(down)) > 0.2
    if abs(right) > abs(down):
        band = picture[height // 2 - 20 : height // 2 + 20]
        return letter_in(band[:, -MARGIN:] if right > 0 else band[:, :MARGIN])
    band = picture[:, width // 2 - 20 : width // 2 + 20]
    return letter_in(band[-MARGIN:] if down > 0 else band[:MARGIN])


SIDES = {"L": (-1, 0, 0), "R": (1, 0, 0), "P": (0, -1, 0), "A": (0, 1, 0), "I": (0, 0, -1), "S": (0, 0, 1)}
SEEN = [("axial", "LRPA"), ("coronal", "LRIS"), ("sagittal", "PAIS")]


@pytest.mark.parametrize(("view", "side"), [(view, side) for view, sides in SEEN for side in sides])
def test_a_fibre_is_drawn_by_the_letter_of_its_side(tracta, tmp_path, view, side):
    centre = 40 * np.array(SIDES[side])
    save_fibres(tmp_path / "mark.tck", [[centre - 3, centre + 3]])
    save_fibres(tmp_path / "frame.tck", [[[-50, -50, -50], [50, 50, 50]]])
    picture = render(tracta, "mark.tck", "frame.tck", "--view", view, "--colour", "file")[:SIZE]
    assert side_of(picture, dominated_by(picture, RED)) == side


@pytest.mark.parametrize(
    "axes", [np.diag([2, 2, 2]), np.diag([-2, 2, 2]), [[0, 0.4, -2], [-2, 0, 0], [0, 2, 0.4]]]
)
def test_the_background_is_matched_in_world_space(tracta, tmp_path, axes):
    affine = nib.affines.from_matvec(np.array(axes, float), -np.dot(axes, [29.5] * 3))
    world = nib.affines.apply_affine(affine, np.indices((60, 60, 60)).transpose(1, 2, 3, 0))
    image = np.zeros((60, 60, 60, 3), np.float32)
    image[np.linalg.norm(world, axis=-1) < 50] = 0.25
    image[np.linalg.norm(world - [-35, 0, 0], axis=-1) < 10] = [1, 0, 0]
    nib.save(nib.Nifti1Image(image, affine), tmp_path / "rgb.nii")
    save_fibres(tmp_path / "in.tck", [[[-35, -4, 0], [-35, 4, 0]]])
    picture = render(tracta, "in.tck", "--background", "rgb.nii", "--view", "axial")
    ball, fibre = dominated_by(picture, RED), dominated_by(picture, GREEN)
    assert side_of(picture, ball) == "L"
    assert np.argwhere(fibre).mean(axis=0) == pytest.approx(np.argwhere(ball).mean(axis=0), abs=4)


def test_fibres_are_coloured_by_direction_smooth_and_to_scale(tracta, tmp_path):
    save_fibres(tmp_path / "in.tck", [[[-50, 0, -50], [50, 0, -43]], [[0, 0, -30], [0, 0, 50]]])
    picture = render(tracta, "in.tck", "--view", "coronal")
    red, blue = dominated_by(picture, RED), dominated_by(picture, BLUE)
    per_mm = np.ptp(np.nonzero(red)[1]) / 100
    assert np.ptp(np.nonzero(blue)[0]) / per_mm == pytest.approx(80, abs=1)
    assert len(np.unique(picture[red][:, RED])) > 10
    scale_bar = (picture[-MARGIN // 2 :, : SIZE // 3].min(axis=-1) > 150).sum(axis=1).max()
    assert scale_bar / per_mm == pytest.approx(10, abs=0.2)


def test_threads_and_formats_change_no_byte(tracta, tmp_path):
    walks = np.random.default_rng(1).normal(size=(300, 80, 3)).cumsum(axis=1)
    save_fibres(tmp_path / "in.tck", walks)
    tracta("tracts", "convert", "in.tck", "-o", "in.vtp")
    picture = render(tracta, "in.tck", "--threads", 1, size=200)
    assert picture.shape[1] > 2 * picture.shape[0]
    assert dominated_by(picture, GREEN).sum() > 100
    assert np.array_equal(picture, render(tracta, "in.vtp", "--threads", 3, size=200))


@pytest.mark.parametrize(
    "fibre",
    [[[1, 2, 3]], [[-3e38, 0, 0], [3e38, 1, 0]], [[1e9, 0, 0], [1e9, 1e-9, 0]], [[0, 0, 0], [1e-40, 0, 0]]],
)
def test_any_extent_can_be_drawn(tracta, tmp_path, fibre):
    save_fibres(tmp_path / "in.tck", [fibre])
    picture = render(tracta, "in.tck", "--view", "axial", size=300)
    assert picture[25:-25, 25:-25].max() > 30


def test_what_cannot_be_drawn_is_said(tracta, tmp_path):
    save_fibres(tmp_path / "none.tck", [])
    assert "no fibres" in tracta("tracts", "render", "none.tck", "-o", "a.png", "--size", 200).stderr
    save_fibres(tmp_path / "far.tck", [[[90, 0, 0], [99, 0, 0]]])
    nib.save(nib.Nifti1Image(np.ones((4, 4, 4), np.float32), np.eye(4)), tmp_path / "small.nii")
    result = tracta("tracts", "render", "far.tck", "--background", "small.nii", "-o", "b.png", "--size", 200)
    assert "same space" in result.stderr
    assert ".png" in tracta.error("tracts", "render", "far.tck", "-o", "c.jpg", status=2)
    assert "missing.tck" in tracta.error("tracts", "render", "far.tck", "missing.tck", "-o", "c.png")
    assert not (tmp_path / "c.png").exists()


@pytest.mark.release_only
def test_memory_does_not_grow_with_the_fibres(tracta, tmp_path):
    save_fibres(tmp_path / "in.tck", np.random.default_rng(2).normal(size=(5000, 100, 3)).cumsum(axis=1))
    # Forty copies are 240 MB of points.
    words = tracta.command(
        "tracts", "render", *["in.tck"] * 40, "-o", "out.png", "--size", 200, "--view", "axial"
    )
    limit = 120 << 20
    subprocess.run(
        words,
        cwd=tmp_path,
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)),
    )
    assert dominated_by(pixels(tmp_path / "out.png"), RED).any()
