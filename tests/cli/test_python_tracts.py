"""`tracta.tracts`, against NumPy, SciPy, nibabel and the commands."""

import csv

import nibabel as nib
import numpy as np
import pytest
from phantoms import OBLIQUE, save
from scipy import ndimage
from tracta import DataWarning, Error, UsageError, dti, tracts

SHAPE = (30, 30, 30)
CENTRE = nib.affines.apply_affine(OBLIQUE, [15, 15, 15])


@pytest.fixture
def lines():
    """Random walks within the image, more than fill one batch."""
    random = np.random.default_rng(3)
    walks = (np.cumsum(random.normal(0, 0.2, (size, 3)), 0) for size in random.integers(2, 90, 600))
    return [(CENTRE + random.uniform(-4, 4, 3) + walk).astype(np.float32) for walk in walks]


@pytest.fixture
def fibres(lines, tmp_path):
    nib.streamlines.save(nib.streamlines.Tractogram(lines, affine_to_rasmm=np.eye(4)), tmp_path / "in.tck")
    return tracts.load(tmp_path / "in.tck")


def assert_same(fibres, lines, **tolerance):
    assert [len(fibre) for fibre in fibres] == [len(line) for line in lines]
    np.testing.assert_allclose(fibres.points, np.concatenate([np.empty((0, 3)), *lines]), **tolerance)


def length_of(line):
    return np.linalg.norm(np.diff(line.astype(float), axis=0), axis=1).sum()


def test_fibres_take_booleans_and_indices(fibres, lines):
    assert isinstance(fibres, dti.Fibres)
    assert_same(fibres, lines)
    fibres.fibre_data["number"], fibres.point_data["x"] = np.arange(len(lines)), fibres.points[:, 0]
    chosen = np.random.default_rng(1).random(len(lines)) < 0.3
    for index in (chosen, list(chosen), chosen & False, [5, -1, 5], np.array([2]), []):
        numbers, subset = np.arange(len(lines))[index], fibres[index]
        assert_same(subset, [lines[number] for number in numbers])
        assert np.array_equal(subset.fibre_data["number"], numbers)
        assert np.array_equal(subset.point_data["x"], subset.points[:, 0])
    assert np.array_equal(fibres[np.int64(-1)], lines[-1]) and len(fibres[2:4]) == 2
    for wrong in (chosen[1:], [len(lines)], [0.5], [[0]], len(lines)):
        with pytest.raises(IndexError):
            fibres[wrong]


@pytest.mark.parametrize("suffix", ["trk", "trx", "vtk", "vtp"])
def test_data_and_the_grid_survive_a_file(fibres, lines, tmp_path, suffix):
    fibres.point_data["colour"] = fibres.points[:, ::-1]
    fibres.fibre_data["weight"] = np.arange(len(fibres), dtype=np.float32)
    path = tmp_path / f"out.{suffix}"
    tracts.save(fibres, path, reference=np.zeros(SHAPE), affine=OBLIQUE)
    back = tracts.load(path)
    assert_same(back, lines, atol=1e-4)
    assert np.array_equal(back.point_data["colour"], fibres.point_data["colour"])
    assert np.array_equal(back.fibre_data["weight"], fibres.fibre_data["weight"])
    with pytest.raises(Error, match="exists"):
        tracts.save(fibres, path, reference=np.zeros(SHAPE), affine=OBLIQUE)
    if suffix == "trk":
        tracts.save(back[[3]], path, force=True)
        peer = nib.streamlines.load(path)
        np.testing.assert_allclose(peer.affine, OBLIQUE, atol=1e-5)
        np.testing.assert_allclose(peer.streamlines[0], lines[3], atol=1e-4)
        assert peer.tractogram.data_per_streamline["weight"] == 3


def test_groups_survive_and_lost_data_draw_a_warning(fibres, tmp_path):
    fibres.fibre_data["odd"] = np.arange(len(fibres)) % 2 == 1
    tracts.save(fibres, tmp_path / "a.trx", reference=np.zeros(SHAPE), affine=OBLIQUE)
    group = tracts.load(tmp_path / "a.trx").fibre_data["odd"]
    assert group.dtype == bool and np.array_equal(group, fibres.fibre_data["odd"])
    with pytest.warns(DataWarning, match="odd"):
        tracts.save(fibres, tmp_path / "a.tck")


def test_filter_and_lengths_equal_brute_force(fibres, lines):
    np.testing.assert_allclose(tracts.lengths(lines), [length_of(line) for line in lines], 1e-5)
    half = np.zeros(SHAPE)
    half[17:] = 1
    to_voxel = np.linalg.inv(OBLIQUE)
    expected = [
        line
        for line in lines
        if np.linalg.norm(line - CENTRE, axis=1).min() <= 4
        and nib.affines.apply_affine(to_voxel, line)[:, 0].max() < 16.5
        and 5 <= length_of(line) <= 20
    ]
    sphere = "{},{},{},4".format(*CENTRE)
    kept = tracts.filter(fibres, include=sphere, exclude=[half], affine=OBLIQUE, min_length=5, max_length=20)
    assert 20 < len(expected) < 500
    assert_same(kept, expected)


def test_measures_equal_scipy_and_the_commands(tracta, fibres, lines, tmp_path):
    values = np.random.default_rng(2).random(SHAPE)
    image = save(tmp_path / "map.nii", values, OBLIQUE)
    voxels = nib.affines.apply_affine(np.linalg.inv(OBLIQUE), fibres.points)
    sampled = ndimage.map_coordinates(values, voxels.T, order=1)
    expected = [len(lines), np.mean([length_of(line) for line in lines]), sampled.mean(), sampled.std(ddof=1)]
    for given in (image, nib.load(image), values):
        row = tracts.stats(tmp_path / "in.tck", {"m": given}, affine=OBLIQUE)
        assert list(row) == ["fibres", "mean_length_mm", "m_mean", "m_sd"]
        np.testing.assert_allclose(list(row.values()), expected, 1e-4)

    printed = tracta("tracts", "profile", "in.tck", "--map", "m=map.nii", "--nodes", 7).stdout
    profile = tracts.profile(fibres, {"m": image}, nodes=7)
    rows = list(csv.DictReader(printed.splitlines()))
    np.testing.assert_allclose(profile.mean["m"], [float(row["mean"]) for row in rows], 1e-6)
    np.testing.assert_allclose(profile.sd["m"], [float(row["sd"]) for row in rows], 1e-6)
    tracta("tracts", "density", "in.tck", "--reference", image, "-o", "density.nii")
    assert np.array_equal(tracts.density(fibres, image), nib.load(tmp_path / "density.nii").get_fdata())
    with pytest.warns(DataWarning, match="outside the map"):
        tracts.stats([[CENTRE, CENTRE + 900], [CENTRE, CENTRE + 1]], {"m": image})


def test_bad_fibres_are_refused(fibres, tmp_path):
    for wrong in ([[0, 0, 0]], [[[0, 0]]], [[[0, 0, np.nan]]]):
        with pytest.raises(UsageError):
            tracts.lengths(wrong)
    with pytest.raises(UsageError, match="affine"):
        tracts.density(fibres, np.zeros(SHAPE))
    fibres.fibre_data["short"] = np.zeros(3)
    with pytest.raises(UsageError, match="each fibre"):
        tracts.save(fibres, tmp_path / "a.trx")
    fibres.offsets = fibres.offsets + 1
    with pytest.raises(UsageError, match="offsets"):
        tracts.lengths(fibres)
    assert not (tmp_path / "a.trx").exists() and len(tracts.lengths([])) == 0


def test_another_subject_s_map_is_refused(fibres, tmp_path):
    for number in (1, 2):
        (tmp_path / f"s{number}").mkdir()
        tracts.save(fibres, tmp_path / f"s{number}/x.tck")
        save(tmp_path / f"s{number}/fa.nii", np.full(SHAPE, number), OBLIQUE)
    assert tracts.stats(tmp_path / "s2/x.tck", {"fa": "{folder}/fa.nii"})["fa_mean"] == pytest.approx(2)
    with pytest.raises(Error, match="another subject"):
        tracts.profile(tmp_path / "s2/x.tck", {"fa": tmp_path / "s1/fa.nii"})
    with pytest.raises(Error, match="another subject"):
        tracts.stats(tmp_path / "s2/x.tck", {"fa": nib.load(tmp_path / "s1/fa.nii")})


def test_a_tractogram_is_refused_with_its_cure(lines):
    with pytest.raises(UsageError, match="to_rasmm"):
        tracts.lengths(nib.streamlines.Tractogram(lines))
