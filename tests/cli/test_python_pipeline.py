"""`dti.run`, `dti.check` and `dti.stats` from Python, against the commands and NumPy."""

import csv
import pickle
import shutil

import nibabel as nib
import numpy as np
import pytest
from phantoms import LAS, save, save_scan, signals, table
from tracta import DataWarning, Error, UsageError, dti, tracts


@pytest.fixture
def ortho(data):
    return data / "toshiba-5-tilts/ortho.nii.gz"


def test_run_writes_the_commands_files_and_returns_them(tracta, ortho, tmp_path):
    summary = tracta.json("dti", "run", ortho, "-o", "a", "--seeds", 2000, "--method", "wls", "--angle", 30)
    result = dti.run(ortho, output=tmp_path / "b", seeds=2000, method="wls", angle=30)

    names = sorted(path.name for path in (tmp_path / "a").iterdir())
    assert names == sorted(path.name for path in (tmp_path / "b").iterdir())
    for name in names:
        if name.endswith((".nii.gz", ".tck")):
            assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes(), name
    assert all(
        result.summary[step] == summary[step] for step in ("fit", "gradient_check", "tracking", "report")
    )
    assert np.array_equal(result.maps["fa"], nib.load(tmp_path / "a/fa.nii.gz").get_fdata())
    assert np.array_equal(
        result.fibres.points, nib.streamlines.load(tmp_path / "a/tracks.tck").streamlines.get_data()
    )
    assert result.verdict == summary["report"]["verdict"] == "good"
    assert result.report == (tmp_path / "b/report.html").read_text()
    assert "angle=30" in result.report and result.report.count("<img") == 8
    assert len(pickle.loads(pickle.dumps(result)).fibres) == summary["tracking"]["fibres"]

    with pytest.raises(Error, match="--force"):
        dti.run(ortho, output=tmp_path / "b")
    assert len(dti.run(ortho, output=tmp_path / "b", force=True, select=7).fibres) == 7


def test_run_on_arrays_writes_nothing_and_reports_its_warnings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    directions, b_values = table()
    image = nib.Nifti1Image(signals(directions, b_values, shape=(12, 12, 12)), None)
    with pytest.warns(match="Left and right"):
        result = dti.run(image, (b_values, directions), seeds=50, min_length=1, maps=["md"])
    assert list(result.maps) == ["md"] and len(result.fibres) > 0
    assert "Left and right" in result.report and list(tmp_path.iterdir()) == []


def test_run_never_replaces_its_input(ortho, tmp_path):
    scan = shutil.copy(ortho, tmp_path / "fa.nii.gz")
    files = ortho.with_name("ortho.bval"), ortho.with_name("ortho.bvec")
    with pytest.raises(Error, match="also an input"):
        dti.run(scan, files, output=tmp_path, force=True)
    assert scan.read_bytes() == ortho.read_bytes()


def test_check_gives_back_the_scanners_table(ortho):
    b_values, vectors = np.loadtxt(ortho.with_name("ortho.bval")), np.loadtxt(ortho.with_name("ortho.bvec")).T
    right, wrong = dti.check(ortho), dti.check(nib.load(ortho), (b_values, vectors[:, [1, 0, 2]]))
    assert (right.verdict, right.axes, wrong.verdict, wrong.axes) == ("right", "x y z", "wrong", "y x z")
    assert len(wrong.ranking) == 24 and next(iter(wrong.ranking)) == "y x z" and "swapped" in wrong.message
    for found in (right, wrong):
        np.testing.assert_allclose(found.bvecs, vectors, atol=1e-4)
        np.testing.assert_allclose(found.bvals, b_values)


def test_stats_equal_numpy_and_the_command(tracta, tmp_path):
    scan = save_scan(tmp_path, shape=(6, 5, 4))
    labels = np.random.default_rng(1).integers(0, 4, (6, 5, 4))
    maps = dti.fit(scan, maps=["fa", "s0"])
    rows = dti.stats(maps, rois={"low": labels < 2}, labels=labels)
    assert [(row["region"], row["map"]) for row in rows] == [
        (r, m) for r in ("low", "1", "2", "3") for m in maps
    ]
    for row in rows:
        values = maps[row["map"]][labels < 2 if row["region"] == "low" else labels == int(row["region"])]
        expected = [values.size, values.mean(dtype=float), values.std(ddof=1, dtype=float), np.median(values)]
        np.testing.assert_allclose([row[key] for key in ("n", "mean", "sd", "median")], expected, 1e-6, 1e-7)

    for name in ("s1", "s2"):
        tracta("dti", "fit", scan, "-o", name, "--maps", "fa,s0")
        save(tmp_path / f"{name}.nii", labels == int(name[1]), LAS)
    printed = tracta("dti", "stats", "s1", "s2", "--labels", "{subject}.nii").stdout
    rows = dti.stats([tmp_path / "s1", tmp_path / "s2"], labels=f"{tmp_path}/{{subject}}.nii")
    for row, expected in zip(rows, csv.DictReader(printed.splitlines()), strict=True):
        assert (row["subject"], row["map"], str(row["n"])) == (
            expected["subject"],
            expected["map"],
            expected["n"],
        )
        assert row["mean"] == pytest.approx(float(expected["mean"]), 1e-7)
    assert dti.stats({"x": maps, "y": tmp_path / "s1"})[::3][1]["subject"] == "y"
    with pytest.raises(UsageError, match="affine"):
        dti.stats(tmp_path / "s1", labels=labels)


def test_every_front_end_has_the_same_options_and_bounds(tracta, tmp_path):
    scan = save_scan(tmp_path, shape=(8, 8, 8))
    tracker = dti.Tracker(dti.fit(scan))
    for name in dti.TrackOptions.__annotations__:
        assert f"{name}:" in tracker.track.__doc__
        assert f"--{name.replace('_', '-')} " in tracta("dti", "track", "--help").stdout
    with pytest.raises(UsageError) as raised:
        tracker.track(angle=181)
    refusal = tracta.error("dti", "track", scan, "-o", "f.tck", "--angle", 181, status=2)
    assert refusal == f"tracta: error: --{raised.value}\n"
    assert len(tracker.track(angle=np.float32(180), seeds=np.int64(5), min_length=0, step=None)) == 5
    with pytest.raises(TypeError, match="fa_threshold"):
        tracker.track(fa_threshold=0.2)


def test_fit_has_the_commands_defaults(ortho):
    b_values, vectors = np.loadtxt(ortho.with_name("ortho.bval")), np.loadtxt(ortho.with_name("ortho.bvec"))
    image, flipped = nib.load(ortho), (b_values, vectors * [[1], [-1], [1]])
    with pytest.warns(DataWarning, match="flipped or swapped"):
        mended = dti.fit(image, flipped, maps=["v1", "fa"])
    kept, right = dti.fit(image, flipped, fix_gradients=False), dti.fit(ortho)
    cosines = [abs((maps["v1"] * right["v1"]).sum(-1))[right["fa"] > 0.3] for maps in (mended, kept)]
    assert cosines[0].min() > 0.999 and np.median(cosines[1]) < 0.9

    directions, b_values = table(60, np.tile([1000, 3000], 30))
    scan = signals(directions, b_values)
    assert dti.fit(scan, (b_values, directions)).summary["fit"]["shells"] == [0, 1000]
    assert dti.fit(scan, (b_values, directions), bmax=np.inf).summary["fit"]["shells"] == [0, 1000, 3000]


def test_run_never_replaces_the_file_behind_an_image(tmp_path):
    scan, mask = save_scan(tmp_path), tmp_path / "out/mask.nii.gz"
    options = {"output": mask.parent, "min_length": 1, "force": True}
    dti.run(scan, **options)
    with pytest.raises(Error, match="also an input"):
        dti.run(scan, mask=nib.load(mask), **options)


@pytest.mark.filterwarnings("ignore::tracta.DataWarning")
def test_an_image_without_a_place_takes_arrays_and_its_like_as_regions(tmp_path):
    scan = save_scan(tmp_path)
    inside = np.ones(nib.load(scan).shape[:3])
    nowhere = save(tmp_path / "nowhere.nii", inside, None)
    with pytest.raises(Error, match="does not say where"):
        dti.Tracker(dti.fit(scan)).track(exclude=[nowhere])
    save(scan, nib.load(scan).get_fdata(), None)
    maps = dti.fit(scan, mask=inside)
    fibres = dti.Tracker(maps).track(seed_mask=inside, include=[nowhere], min_length=1)
    assert tracts.stats(fibres, maps)["fa_mean"] == pytest.approx(maps["fa"].mean(), 1e-4)
    with pytest.raises(Error, match="does not say where"):
        tracts.stats([fibre - 50 for fibre in fibres], maps)
