"""Which files are a scan's gradient table, and what the lengths of its vectors mean."""

import numpy as np
import pytest
from phantoms import assert_gives_the_phantom, save, save_scan, signals, table

DIRECTIONS, B_VALUES = table(30, [300, 700, 1200] * 10)
SHARE = B_VALUES / 1200


@pytest.mark.parametrize(
    "lengths", [SHARE**0.5, (SHARE**0.5).round(2), 2 * SHARE**0.5, B_VALUES**0.5, SHARE], ids=range(5)
)
def test_lengths_that_repeat_the_shells_do_not_scale_them_again(tracta, tmp_path, lengths):
    vectors = DIRECTIONS * lengths[:, None]
    scan = save_scan(tmp_path, gradients=(vectors, B_VALUES), samples=signals(DIRECTIONS, B_VALUES))
    assert_gives_the_phantom(tracta, scan)
    np.savetxt(tmp_path / "grad.b", np.c_[vectors, B_VALUES])
    assert_gives_the_phantom(tracta, scan, "--grad", "grad.b")


def test_lengths_scale_one_shell_whose_b_scatters(tracta, tmp_path):
    nominal = 1200.0 + np.resize([0, 5, -5, 10], 31)
    nominal[0] = 0
    gradients = (DIRECTIONS * SHARE[:, None] ** 0.5, nominal)
    scan = save_scan(tmp_path, gradients=gradients, samples=signals(DIRECTIONS, nominal * SHARE))
    assert_gives_the_phantom(tracta, scan)


@pytest.mark.parametrize("lengths", [np.full(31, 0.7), np.resize([1, 0.5], 31)], ids=range(2))
def test_lengths_at_odds_with_the_shells_are_refused(tracta, tmp_path, lengths):
    scan = save_scan(tmp_path, gradients=(DIRECTIONS * lengths[:, None], B_VALUES))
    assert "not clear whether they scale b" in tracta.error("dti", "fit", scan, "-o", "out")


@pytest.mark.parametrize("length", [0.5, 2**0.5, 100])
def test_one_shell_whose_vectors_share_another_length_is_refused(tracta, tmp_path, length):
    directions, b_values = table()
    scan = save_scan(tmp_path, gradients=(length * directions, b_values))
    assert "not clear whether they scale b" in tracta.error("dti", "fit", scan, "-o", "out")


SCAN = "sub-1/ses-a/dwi/sub-1_ses-a_run-2_dwi"
ROOT = "dataset_description.json"


@pytest.mark.parametrize(
    ("scan", "tables", "others", "taken"),
    [
        (SCAN, ["dwi.{}"], [ROOT], 0),
        (SCAN, ["dwi.{}", "sub-1/sub-1_dwi.{}", "sub-1/ses-a/sub-1_ses-a_run-1_dwi.{}"], [ROOT], 1),
        (SCAN, ["run-1_dwi.{}", "run-2_dwi.{}"], [ROOT], 1),
        (SCAN, ["dwi.{}"], [], None),
        (f"derivatives/clean/{SCAN}", ["dwi.{}"], [ROOT], None),
        (
            SCAN,
            ["dwi.{}", "sub-1/ses-a/dwi/sub-1_ses-a_dwi.{}"],
            [ROOT, "sub-1/ses-a/dwi/sub-1_ses-a_dwi.nii"],
            None,
        ),
        ("sub-1_part-mag_dwi", ["sub-1_dwi.{}"], ["sub-1_part-phase_dwi.nii"], 0),
        ("sub-1_desc-preproc_dwi", ["sub-1_dwi.{}"], [ROOT], None),
        ("data", ["{}s"], ["raw.nii"], 0),
        ("data", ["{}s", "data.{}"], [], 1),
        ("scan", ["{}s"], ["mask.nii"], 0),
        ("scan", ["{}s"], ["data.nii"], None),
        ("scan", ["other.{}"], [], None),
    ],
)
def test_a_scan_gets_its_own_table_or_none(tracta, tmp_path, scan, tables, others, taken):
    directions, b_values = table(6)
    (tmp_path / scan).parent.mkdir(parents=True, exist_ok=True)
    for name in [f"{scan}.nii", *others]:
        if name == ROOT:
            (tmp_path / name).write_text("{}")
        else:
            save(tmp_path / name, np.ones((2, 2, 2, 1 if name == "mask.nii" else 7)))
    for number, name in enumerate(tables):
        np.savetxt(tmp_path / name.format("bval"), b_values[None] * (1 + number))
        np.savetxt(tmp_path / name.format("bvec"), directions.T)
    if taken is None:
        assert "no gradient table" in tracta.error("dti", "fit", f"{scan}.nii", "-o", "out")
    else:
        assert tracta.json("info", f"{scan}.nii")["shells"][1]["b"] == 1000 * (1 + taken)


def test_two_tables_that_apply_alike_are_refused(tracta, tmp_path):
    save_scan(tmp_path).rename(tmp_path / "sub-1_dir-AP_dwi.nii")
    (tmp_path / ROOT).write_text("{}")
    (tmp_path / "dir-AP_dwi.bval").write_text("0")
    assert "could be its table" in tracta.error("dti", "fit", "sub-1_dir-AP_dwi.nii", "-o", "out")


@pytest.mark.parametrize("given", ["bvecs", "data.bvec"])
def test_the_vectors_that_eddy_turned_come_before_those_of_its_input(tracta, tmp_path, given):
    scan = save_scan(tmp_path).rename(tmp_path / "data.nii")
    (tmp_path / "dwi.bval").rename(tmp_path / "bvals")
    np.savetxt(tmp_path / given, np.loadtxt(tmp_path / "dwi.bvec")[::-1])
    (tmp_path / "dwi.bvec").rename(tmp_path / "data.eddy_rotated_bvecs")
    assert_gives_the_phantom(tracta, scan)
