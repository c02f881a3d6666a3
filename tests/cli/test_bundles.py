"""`dwi bundles` on the phantom: its figures, its files, a lab's own atlas, and what it refuses."""

import json
import os
import shutil

import nibabel as nib
import numpy as np
import pytest
from conftest import made_once
from datasets import files_in, rows_of
from scipy import ndimage
from test_report import Page

slow = pytest.mark.release_only
HEADER = "bundle,status,fibres,mean_length_mm,volume_ml,fa,md,ad,rd,atlas_fa"
CST = "CorticospinalTractL"


@pytest.fixture(scope="module")
def fitted(tmp_path_factory, phantom):
    words = ["dti", "run", phantom / "dwi.nii.gz", "--seeds", 500]
    return made_once(tmp_path_factory, "dti-run-of-the-phantom", *words)


@pytest.fixture
def results(tracta, fitted):
    return shutil.copytree(fitted, tracta.folder / "results")


@pytest.fixture
def own_atlas(tracta, phantom):
    return shutil.copytree(phantom / "atlas", tracta.folder / "atlas")


def fibres_of(path):
    return nib.streamlines.load(path).streamlines


def save_fibres(fibres, path):
    nib.streamlines.save(nib.streamlines.Tractogram(fibres, affine_to_rasmm=np.eye(4)), path)


def sampled(path, points):
    image = nib.load(path)
    voxels = nib.affines.apply_affine(np.linalg.inv(image.affine), points)
    return ndimage.map_coordinates(image.get_fdata(), voxels.T, order=1, mode="nearest")


def nodes_of(fibre):
    along = np.r_[0, np.linalg.norm(np.diff(fibre, axis=0), axis=1).cumsum()]
    return np.column_stack([np.interp(np.linspace(0, along[-1], 100), along, axis) for axis in fibre.T])


def change_image(path, change=lambda values: values, scale=1):
    image = nib.load(path)
    affine = np.diag([scale, scale, scale, 1]) @ image.affine
    nib.save(nib.Nifti1Image(change(image.get_fdata(dtype=np.float32)), affine), path)


def quality_of(folder):
    return json.loads((folder / "quality.json").read_text())


@slow
def test_the_tables_are_of_the_fibres_that_were_written(tracta, results, phantom):
    summary = tracta.json("dwi", "bundles", results, "--atlas", phantom / "atlas", "--seeds", 300)
    assert (results / "bundles.csv").read_text().startswith(HEADER + "\n")
    rows, profiles = rows_of(results / "bundles.csv"), rows_of(results / "profiles.csv")
    names = sorted(path.stem for path in (phantom / "atlas/bundles").iterdir())
    assert sorted(row["bundle"] for row in rows) == sorted(summary["bundles"]["found"]) == names
    assert len(summary["outputs"]) == len(names) + 4
    for row in rows:
        fibres = fibres_of(results / f"bundles/{row['bundle']}.tck")
        assert int(row["fibres"]) == len(fibres)
        lengths = [np.linalg.norm(np.diff(fibre, axis=0), axis=1).sum() for fibre in fibres]
        assert float(row["mean_length_mm"]) == pytest.approx(np.mean(lengths), rel=1e-4)
        for name in ("fa", "md", "ad", "rd"):
            mean = sampled(results / f"{name}.nii.gz", fibres.get_data()).mean()
            assert float(row[name]) == pytest.approx(mean, rel=1e-4)
        assert float(row["atlas_fa"]) == pytest.approx(float(row["fa"]), rel=0.2)

    fibres = fibres_of(results / f"bundles/{CST}.tck")
    assert all(fibre[0, 2] < fibre[-1, 2] for fibre in fibres)
    values = sampled(results / "fa.nii.gz", np.vstack([nodes_of(fibre) for fibre in fibres])).reshape(-1, 100)
    found = [(row["mean"], row["sd"]) for row in profiles if (row["bundle"], row["map"]) == (CST, "fa")]
    np.testing.assert_allclose(np.float64(found).T, [values.mean(0), values.std(0, ddof=1)], atol=1e-4)
    tracta(
        "tracts",
        "density",
        results / f"bundles/{CST}.tck",
        "--reference",
        results / "fa.nii.gz",
        "-o",
        "n.nii",
    )
    volume = next(float(row["volume_ml"]) for row in rows if row["bundle"] == CST)
    assert volume == pytest.approx(np.count_nonzero(nib.load(tracta.folder / "n.nii").dataobj) * 0.027)


@slow
def test_no_byte_depends_on_cores_or_on_the_other_bundles(tracta, results, phantom):
    words = ["dwi", "bundles", results, "--atlas", phantom / "atlas", "--seeds", 300, "--force"]
    tracta(*words, "--threads", 1)
    first = files_in(results)
    tracta(*words, "--threads", 3)
    assert files_in(results) == first

    fibres, rows = (results / f"bundles/{CST}.tck").read_bytes(), rows_of(results / "bundles.csv")
    tracta(*words, "--bundles", CST.upper())
    assert {path.name: path.read_bytes() for path in (results / "bundles").iterdir()} == {
        f"{CST}.tck": fibres
    }
    assert rows_of(results / "bundles.csv") == [row for row in rows if row["bundle"] == CST]


@slow
def test_the_verdict_and_the_record_follow_the_bundles(tracta, fitted, results, phantom, own_atlas):
    before = quality_of(fitted)
    change_image(own_atlas / "template.nii.gz", scale=3)
    for path in (own_atlas / "bundles").iterdir():
        save_fibres([3 * fibre for fibre in fibres_of(path)], path)
    warning = tracta("dwi", "bundles", results, "--atlas", own_atlas).stderr
    assert "The registration failed" in warning
    assert quality_of(results)["verdict"] == "unusable"
    assert Page(results / "report.html").verdict == "problem"
    assert {tuple(row.values())[1:] for row in rows_of(results / "bundles.csv")} == {
        ("missing", "0", *[""] * 7)
    }
    assert not (results / "bundles").exists()

    words = ["dwi", "bundles", results, "--atlas", phantom / "atlas", "--seeds", 100]
    assert "--force" in tracta.error(*words)
    names = tracta.json(*words, "--force")["bundles"]["found"]
    after, page = quality_of(results), Page(results / "report.html")
    assert (after["verdict"], after["warnings"]) == (before["verdict"], before["warnings"])
    assert after["findings"][:-2] == before["findings"]
    assert after["checks"].keys() - before["checks"].keys() == {
        "atlas_angle_deg",
        "atlas_size_ratio",
        "bundles_cut_short",
        "bundles_found_percent",
    }
    assert page.verdict == Page(fitted / "report.html").verdict
    assert "failed" not in page.text and page.text.count("The atlas on the scan") == 1
    assert page.pictures.keys() >= {*names, *Page(fitted / "report.html").pictures}
    # The tract runs upwards, and so is blue.
    assert (np.int16(page.pictures[CST][..., 2]) - page.pictures[CST][..., 0] > 60).sum() > 200

    # The record owns the new files, so another run takes them away without a word.
    again = tracta.json("dti", "run", phantom / "dwi.nii.gz", "-o", results, "--seeds", 500, "--force")
    assert again["warnings"] == before["warnings"]
    assert files_in(results).keys() == files_in(fitted).keys()


def test_a_labs_atlas_has_its_own_names_which_stay_text(tracta, results, own_atlas):
    odd = '=1+1, "<b>x" é'
    bundles = own_atlas / "bundles"
    fibres = fibres_of(bundles / f"{CST}.tck")
    shutil.rmtree(bundles)
    bundles.mkdir()
    for name in ("labels.nii.gz", "labels.tsv"):
        (own_atlas / name).unlink()
    save_fibres(fibres, bundles / f"{odd}.tck")
    save_fibres([], bundles / "empty.TCK")
    save_fibres(
        [np.float32([[0, 0, 0]]), np.float32([[0, 0, 0], [0, 0, 1], [3e38, 0, 0]])], bundles / "far.tck"
    )
    (bundles / "._junk.tck").write_text("of a Mac")
    (own_atlas / "credit.txt").write_text("\ufeffMade by <i>our lab.\r\n")
    tracta("dwi", "bundles", results, "--atlas", own_atlas, "--seeds", 60, "--threads", 2)
    statuses = {row["bundle"]: row["status"] for row in rows_of(results / "bundles.csv")}
    assert statuses == {f"'{odd}": "found", "empty": "missing", "far": "missing"}
    assert os.listdir(results / "bundles") == [f"{odd}.tck"]
    page = Page(results / "report.html")
    assert odd in page.text and odd in page.pictures and "Made by <i>our lab." in page.text


@slow
def test_few_fibres_are_sparse_and_have_no_measures(tracta, results, phantom):
    tracta("dwi", "bundles", results, "--atlas", phantom / "atlas", "--seeds", 19, "--bundles", CST)
    (row,) = rows_of(results / "bundles.csv")
    assert (row["status"], row["fa"], row["volume_ml"]) == ("sparse", "", "") and float(row["atlas_fa"]) > 0.3
    assert int(row["fibres"]) == len(fibres_of(results / f"bundles/{CST}.tck")) > 0
    assert rows_of(results / "profiles.csv") == []
    assert quality_of(results)["checks"]["bundles_found_percent"]["status"] == "care"


@slow
def test_kurtosis_comes_after_the_other_columns_and_any_layout_is_read(tracta, phantom):
    tracta("dti", "fit", phantom / "dwi.nii.gz", "-o", "fit", "--tensor-layout", "fsl", "--format", "nii")
    for times, name in enumerate(("mk", "ak", "rk"), 2):
        change_image(
            shutil.copy(tracta.folder / "fit/fa.nii", tracta.folder / f"fit/{name}.nii"),
            np.float32(times).__mul__,
        )
    tracta("dwi", "bundles", "fit", "--atlas", phantom / "atlas", "--seeds", 100, "--bundles", CST)
    (row,) = rows_of(tracta.folder / "fit/bundles.csv")
    assert ",".join(row) == HEADER + ",mk,ak,rk"
    assert [float(row[name]) / float(row["fa"]) for name in ("mk", "ak", "rk")] == pytest.approx([2, 3, 4])
    assert len(rows_of(tracta.folder / "fit/profiles.csv")) == 700


def test_a_scan_of_two_slices_fails_to_register(tracta, results, phantom):
    for path in results.glob("*.nii.gz"):
        change_image(path, lambda values: values[:, :, 22:24])
    summary = tracta.json("dwi", "bundles", results, "--atlas", phantom / "atlas")
    assert not summary["registration"]["is_registered"] and summary["verdict"] == "unusable"


MISTAKES = {
    "no atlas": (lambda results, atlas: shutil.rmtree(atlas), "tracta atlas install"),
    "no bundles": (lambda results, atlas: shutil.rmtree(atlas / "bundles"), "has no bundle"),
    "twins": (lambda results, atlas: save_fibres([], atlas / f"bundles/{CST.lower()}.tck"), "two bundles"),
    "other space": (
        lambda results, atlas: save_fibres([np.eye(3) + 500], atlas / "bundles/a.tck"),
        "outside the atlas's template",
    ),
    "blank template": (
        lambda results, atlas: change_image(atlas / "template.nii.gz", lambda values: values * np.nan),
        "no value above 0",
    ),
    "blurred labels": (
        lambda results, atlas: change_image(atlas / "labels.nii.gz", lambda values: values / 3),
        "no label",
    ),
    "no tensor": (lambda results, atlas: (results / "tensor.nii.gz").unlink(), "no map tensor"),
    "another v1": (
        lambda results, atlas: change_image(results / "v1.nii.gz", lambda values: values[..., ::-1]),
        "maps of one fit",
    ),
    "other grid": (
        lambda results, atlas: change_image(results / "md.nii.gz", lambda values: values[1:]),
        "not that of fa",
    ),
    "cut verdict": (
        lambda results, atlas: (results / "quality.json").write_text("{"),
        "not as Tracta wrote it",
    ),
    "own report": (
        lambda results, atlas: (results / "report.html").write_text("mine"),
        "not as Tracta wrote it",
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_in_the_files_is_named_and_changes_nothing(tracta, results, own_atlas, mistake):
    spoil, message = MISTAKES[mistake]
    spoil(results, own_atlas)
    before = files_in(results)
    assert message in tracta.error("dwi", "bundles", results, "--atlas", own_atlas, "--force")
    assert files_in(results) == before


def test_wrong_arguments_are_refused(tracta, results, own_atlas):
    words = ["dwi", "bundles", "--atlas", own_atlas]
    assert CST in tracta.error(*words, results, "--bundles", "corticospinal", status=2)
    assert "no FODs" in tracta.error(*words, results, "--algorithm", "probabilistic")
    assert "not a folder" in tracta.error(*words, "nowhere")
    assert not (tracta.folder / "nowhere").exists()
    before = files_in(own_atlas)
    assert "it holds an atlas" in tracta.error(
        *words, shutil.copytree(results, own_atlas, dirs_exist_ok=True), "--force"
    )
    assert files_in(own_atlas).items() >= before.items()


def test_files_of_other_runs_are_named_and_set_aside_once(tracta, results, phantom):
    def find(name):
        words = ("dwi", "bundles", results, "--atlas", phantom / "atlas", "--seeds", 100, "--force")
        return tracta.json(*words, "--bundles", name)["warnings"]

    first, second = sorted(path.stem for path in phantom.glob("atlas/bundles/*.tck"))[:2]
    find(first)
    (results / f"bundles/{first}.tck").write_text("edited")
    assert any(f"{first}.tck" in warning for warning in find(second))
    (results / "tracta.json").unlink()
    find(second)
    find(second)
    assert [path.name for path in results.glob(f"bundles/{first}*")] == [f"{first}.old-1.tck"]
