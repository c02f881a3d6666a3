"""`dti stats` against NumPy and mrstats, with label tables as people save them."""

import csv
import io

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from fibre_peers import AFFINES, SHAPE, mrtrix, save_image

AFFINE = AFFINES["oblique"]
MASK = np.zeros(SHAPE, bool)
MASK[2:-2, 2:-2, 2:-2] = True
LABELS = np.random.default_rng(0).choice([0, 1, 17], SHAPE).astype(np.int16)


def make_subject(folder, seed=0, with_mask=True):
    folder.mkdir()
    random = np.random.default_rng(seed)
    maps = {
        "fa": random.random(SHAPE, np.float32) * MASK,
        "md": random.random(SHAPE, np.float32) * MASK / 1000,
    }
    for name, values in maps.items():
        save_image(folder / f"{name}.nii.gz", values, AFFINE)
    save_image(folder / "v1.nii.gz", np.ones((*SHAPE, 3), np.float32), AFFINE)
    if with_mask:
        save_image(folder / "mask.nii", np.uint8(MASK), AFFINE)
    return maps


def rows_of(result):
    return list(csv.DictReader(io.StringIO(result.stdout, newline="")))


def test_subjects_regions_and_labels_in_another_axis_order(tracta, tmp_path):
    subjects = {
        "anna": make_subject(tmp_path / "anna"),
        "ben": make_subject(tmp_path / "ben", 1, with_mask=False),
    }
    nib.Nifti1Image(LABELS, AFFINE).as_reoriented([[2, -1], [0, 1], [1, -1]]).to_filename(
        tmp_path / "atlas.nii"
    )
    world = nib.affines.apply_affine(AFFINE, np.indices(SHAPE).transpose(1, 2, 3, 0))
    regions = {
        "ball": np.linalg.norm(world - [-10, 0, 5], axis=3) <= 12,
        "one": LABELS == 1,
        "1": LABELS == 1,
        "17": LABELS == 17,
    }
    tracta(
        "dti",
        "stats",
        "anna/",
        "./ben/.",
        "--roi",
        "ball=-10,0,5,12",
        "--roi",
        "one=atlas.nii:1",
        "--labels",
        "atlas.nii",
        "-o",
        "out.csv",
    )

    found = pd.read_csv(tmp_path / "out.csv")
    assert list(found) == ["subject", "region", "map", "n", "mean", "sd", "median"]
    assert found.iloc[:, :3].values.tolist() == [
        [s, r, m] for s in subjects for r in regions for m in ("fa", "md")
    ]
    for row in found.itertuples():
        values = subjects[row.subject][row.map][regions[row.region] & MASK].astype(float)
        assert row.n == len(values) > 100
        np.testing.assert_allclose(
            [row.mean, row.sd, row.median], [values.mean(), values.std(ddof=1), np.median(values)], rtol=1e-7
        )


def test_the_default_region_is_the_mask_as_in_mrstats(tracta, tmp_path):
    make_subject(tmp_path / "anna")
    outputs = [word for name in ("count", "mean", "std", "median") for word in ("-output", name)]
    expected = mrtrix("mrstats", tmp_path / "anna/fa.nii.gz", "-mask", tmp_path / "anna/mask.nii", *outputs)
    found = list(rows_of(tracta("dti", "stats", "anna"))[0].values())
    assert found[:3] == ["anna", "mask", "fa"]
    np.testing.assert_allclose(np.array(found[3:], float), np.array(expected.split(), float), rtol=1e-5)


def test_each_subject_may_have_its_own_regions(tracta, tmp_path):
    for name, region in [("anna", MASK), ("ben", ~MASK)]:
        make_subject(tmp_path / name)
        save_image(tmp_path / f"{name}.nii", np.uint8(region), AFFINE)
    result = tracta("dti", "stats", "anna", "ben", "--roi", "own={subject}.nii", "--labels", "{subject}.nii")
    assert [int(row["n"]) for row in rows_of(result)] == [MASK.sum()] * 4 + [0] * 4
    assert rows_of(result)[-1]["mean"] == "" and "'ben' has no fitted voxel" in result.stderr


@pytest.mark.parametrize(
    "name", ['Müller, "J"; left', "two\nlines", " padded ", "007", "NA", "=1+1", "-2+3", "@SUM(A1)", " +1"]
)
def test_a_name_stays_text(tracta, tmp_path, name):
    make_subject(tmp_path / name)
    region = name.replace("=", "+")
    result = tracta("dti", "stats", f"./{name}", f"--roi={region}=0,0,0,99")
    guard = "'" if name.strip()[0] in "=+-@" else ""
    # This reading takes every bare cell for a number, so only a quoted one can come back as text.
    first_cells = result.stdout.split("\n", 1)[1].split(",fa,")[0]
    assert next(csv.reader([first_cells], quoting=csv.QUOTE_NONNUMERIC)) == [guard + name, guard + region]
    assert ("Load its column as text" in result.stderr) == (name in ("007", "NA", " +1"))


TABLES = {
    "plain": "1 Left thalamus\n17 Area 17\n",
    "titled": "My atlas 2024\n\nindex name\n1\tLeft thalamus\n17  Area 17 # visual\n",
    "freesurfer": "#No. Label Name: R G B A\n"
    "0 Unknown 0 0 0 0\n1   Left thalamus  0 118 14 0\n17  Area 17  220 216 20 0\n",
    "itk-snap": "# IDX -R- -G- -B- -A-- VIS MSH LABEL\n"
    ' 1 255 0 0 1 1 1 "Left thalamus"\n 17 0 255 0 0.5 1 1 "Area 17"\n',
    "bids": "index\tabbreviation\tname\tcolor\n1\tLT\tLeft thalamus\t#ff0000\n17\tV1\tArea 17\t#00ff00\n",
    "excel": '\ufeffAtlas 2024;\r\n;\r\nName;Label\r\nLeft thalamus;1\r\n;\r\n"Area 17";17,0\r\n',
    "pandas": ",Label ID,Region\n0,1.0,Left thalamus\n1,17.0,Area 17\n",
    "bare csv": "1, Left thalamus\r17, Area 17",
    "name first": "Left thalamus 1\nArea 17 17\n",
}


@pytest.fixture
def with_table(tracta, tmp_path):
    make_subject(tmp_path / "anna")
    save_image(tmp_path / "atlas.nii", LABELS, AFFINE)

    def run(content, status=0):
        (tmp_path / "names.txt").write_bytes(content)
        return tracta(
            "dti", "stats", "anna", "--labels", "atlas.nii", "--label-table", "names.txt", status=status
        )

    return run


@pytest.mark.parametrize("form", TABLES)
def test_label_tables_as_people_save_them(with_table, form):
    found = {row["region"]: int(row["n"]) for row in rows_of(with_table(TABLES[form].encode()))}
    assert found == {"Left thalamus": (LABELS[MASK] == 1).sum(), "Area 17": (LABELS[MASK] == 17).sum()}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"1,2001,Left\n2,2002,Right\n", "which column"),
        (b"1 Left\n1 Right\n", "line 2 gives label 1 a second name"),
        (b"1,Left\nl7,Right\n3,Top\n", "line 2"),
        ("1 Left\n".encode("utf-16"), "UTF-8"),
        ("1 Balkenknie, größer\n".encode("cp1252"), "line 1 is not UTF-8"),
        (b"", "no labels"),
    ],
)
def test_a_doubtful_label_table_is_refused(with_table, content, cause):
    message = with_table(content, status=1).stderr
    assert "names.txt" in message and cause in message


def test_a_colour_is_not_taken_for_the_label(with_table):
    table = with_table(b"name,R,G,B,idx\none,17,2,3,1\nother,1,2,3,17\n")
    assert {row["region"]: int(row["n"]) for row in rows_of(table)}["one"] == (LABELS[MASK] == 1).sum()


def test_voxels_without_a_fit_do_not_count_as_zeros(tracta, tmp_path):
    maps = make_subject(tmp_path / "anna")
    save_image(tmp_path / "anna/mask.nii", np.ones(SHAPE, np.uint8), AFFINE)
    result = tracta("dti", "stats", "anna")
    assert float(rows_of(result)[0]["mean"]) == pytest.approx(maps["fa"][MASK].mean(), 1e-5)
    assert f"no fit, and are left out: {(~MASK).sum()}." in result.stderr


def test_labels_that_share_or_lack_a_name_stay_apart(with_table):
    assert {row["region"] for row in rows_of(with_table(b"1 Pons\n17 Pons\n"))} == {"Pons (1)", "Pons (17)"}
    result = with_table(b"1 Pons\n")
    assert {row["region"] for row in rows_of(result)} == {"Pons", "17"} and "no name" in result.stderr


def test_mistakes_are_named(tracta, tmp_path):
    maps = make_subject(tmp_path / "anna")
    assert "not whole" in tracta.error("dti", "stats", "anna", "--labels", "anna/fa.nii.gz")
    assert "holds no map" in tracta.error("dti", "stats", ".")
    assert "takes a name" in tracta.error("dti", "stats", "anna", "--roi", "plane:x=0", status=2)
    save_image(tmp_path / "anna/fa.nii", maps["fa"], AFFINE)
    assert "both fa.nii.gz and fa.nii" in tracta.error("dti", "stats", "anna")
