"""Every reader of text tables takes the same forms, and refuses the same faults."""

import csv
import json

import nibabel as nib
import numpy as np
import pytest
from conftest import Tracta
from phantoms import save

POINTS = [["x", "y", "z"], [-2.5, 1, 3], [4, -5.25, 6]]
GRADIENTS = [["x", "y", "z", "b"], [0, 0, 0, 0], [0.6, -0.8, 0, 1000], [0, 0, 1, 2000]]
LABELS = [["index", "name"], [1, "Pons"], [17, "Thalamus"]]
FRAMES = [["frame", "time_s", "zone"], [0, 0, 1], [1, 0.5, 2], [2, 2.25, 3]]
MANIFEST = [["video", "first_frame", "last_frame", "zone"], ["a.avi", 0, 9, 2], ["a.avi", 10, 29, 4]]
SHEET = [["subject", "dwi"], ["007", "a.nii"], ["Zoë", "b.nii"]]
FLOW = "flow field.nii -o out.tck --force --step 0.01 --steps 1 --seed-points in.dat"


def fibres(tracta, command):
    tracta(*command.split())
    return [line.tolist() for line in nib.streamlines.load(tracta.folder / "out.tck").streamlines]


def seed_points(tracta):
    return [line[0] for line in fibres(tracta, FLOW)]


def shells(tracta):
    return [shell["b"] for shell in tracta.json("info", "three.nii", "--grad", "in.dat")["shells"]]


def label_names(tracta):
    table = tracta("dti", "stats", "maps", "--labels", "labels.nii", "--label-table", "in.dat").stdout
    return [row["region"] for row in csv.DictReader(table.splitlines())]


def first_times(tracta, *words):
    return list(tracta.json("capsule", "barriers", *words)["first_time_s"].values())


def labelled_frames(tracta):
    return [tracta.json("info", "in.dat")[zone] for zone in ("stomach", "colon")]


def sheet_rows(tracta):
    return [
        json.loads(row)["cells"] for row in tracta("table", "in.dat", "--column", "dwi").stdout.splitlines()
    ]


# The table, how to read it, and what must come out.
READERS = {
    "seed points": (POINTS, seed_points, POINTS[1:]),
    "fibres": (
        POINTS,
        lambda run: sum(fibres(run, "tracts convert in.dat -o out.tck --force"), []),
        POINTS[1:],
    ),
    "gradients": (GRADIENTS, shells, [0, 1000, 2000]),
    "labels": (LABELS, label_names, ["Pons", "Thalamus"]),
    "frames": (FRAMES, lambda run: first_times(run, "in.dat"), [0.5, 2.25, None]),
    "timestamps": (
        FRAMES,
        lambda run: first_times(run, "zones.txt", "--timestamps", "in.dat"),
        [0.5, 2.25, None],
    ),
    "manifest": (MANIFEST, labelled_frames, [10, 20]),
    "sheet": (SHEET, sheet_rows, SHEET),
}


def saved(rows, gap=",", end="\n", cell=str):
    return "".join(gap.join(map(cell, row)) + end for row in rows)


def with_comma(cell):
    return cell if isinstance(cell, str) else str(cell).replace(".", ",").replace("-", "\u2212")


FORMS = {
    "commas": saved,
    "semicolons and decimal commas": lambda rows: saved(rows, ";", ";;\r\n", with_comma),
    "tabs and carriage returns": lambda rows: saved(rows, "\t", "\r"),
    "bars": lambda rows: saved(rows, "|").rstrip(),
    "blanks": lambda rows: saved(rows, "  "),
    "padding": lambda rows: saved(rows, " ,\u00a0"),
    "quotes": lambda rows: saved(rows, cell=lambda cell: f'"{with_comma(cell)}"'),
    "mark and titles": lambda rows: "\ufeffsep=,\nStudy 7, second visit\n\n" + saved(rows, end="\n,,\n"),
    "comments": lambda rows: saved(rows, end='\n# a 5" note, with; gaps\n'),
    "a column's name as a title": lambda rows: f"# {rows[0][1]}\n" + saved(rows),
    "header as a comment": lambda rows: "# " + saved(rows),
    "capitals in another order": lambda rows: saved(
        [map(str.upper, rows[0][::-1]), *(r[::-1] for r in rows[1:])]
    ),
    "notes": lambda rows: saved([[*rows[0], "notes"], *([*r, '"two,\n""lines"""'] for r in rows[1:])]),
    "Markdown": lambda rows: saved([["", *r, ""] for r in [rows[0], ["---"] * len(rows[0]), *rows[1:]]], "|"),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    (folder / "maps").mkdir()
    save(folder / "field.nii", np.ones((4, 4, 4, 3)), nib.affines.from_matvec(20 * np.eye(3), [-30] * 3))
    save(folder / "three.nii", np.ones((2, 2, 2, 3)))
    save(folder / "maps/fa.nii", np.ones((2, 2, 2)))
    save(folder / "labels.nii", np.resize([1, 17], (2, 2, 2)))
    (folder / "zones.txt").write_text("1\n2\n3\n")
    return Tracta(folder)


def read(run, reader, text):
    (run.folder / "in.dat").write_bytes(text.encode())
    return READERS[reader][1](run)


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("form", FORMS)
def test_all_readers_agree(run, reader, form):
    rows, _, expected = READERS[reader]
    found = read(run, reader, FORMS[form](rows))
    if reader == "sheet":
        columns = [[cell.lower() for cell in found[0]].index(name) for name in SHEET[0]]
        found = [SHEET[0], *([row[column] for column in columns] for row in found[1:])]
    assert found == expected


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("later_note", ["fine", '"fine"', '"fine'])
def test_all_readers_refuse_a_quote_that_is_never_closed(run, reader, later_note):
    header, first, *rest = READERS[reader][0]
    text = saved([[*header, "notes"], [*first, '"moved a bit'], *([*row, later_note] for row in rest)])
    with pytest.raises(AssertionError, match="in.dat: line 2: a quote is never closed"):
        read(run, reader, text)


@pytest.mark.parametrize("reader", ["seed points", "fibres", "gradients", "labels", "frames", "timestamps"])
@pytest.mark.parametrize("first_row", ["-2.5 NA NA", "2.5,n.a.,n.a.", "NA\tNA\tNA", "#N/A;#N/A;7"])
def test_a_first_row_with_holes_is_no_title(run, reader, first_row):
    rows = [row[-1:] if reader in ("frames", "timestamps") else row for row in READERS[reader][0][1:]]
    gap = next(gap for gap in " ,\t;" if gap in first_row)
    with pytest.raises(AssertionError, match="in.dat: line 1"):
        read(run, reader, f"{first_row}\n{saved(rows, gap)}")


def test_rows_that_straddle_the_readers_buffer_come_whole(run):
    random = np.random.default_rng(0)
    pieces = ["a", "é", ",", '"', "\r\n", "\n", "#", " ; "]
    rows = [[f"s{i}", f"<{''.join(random.choice(pieces, 40))}>"] for i in range(20_000)]
    with open(run.folder / "in.dat", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([SHEET[0], *rows])
    assert (run.folder / "in.dat").stat().st_size > 1 << 20
    printed = [json.loads(row) for row in run("table", "in.dat", "--column", "dwi").stdout.splitlines()[1:]]
    assert [row["cells"] for row in printed] == rows
    assert printed[-1]["line"] == 2 + sum(1 + note.count("\n") for _, note in rows[:-1])


FCSV = "# Markups fiducial file version = 5.6\n# CoordinateSystem = {}\n"
FCSV += "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n"


@pytest.mark.parametrize("reader", ["seed points", "fibres"])
@pytest.mark.parametrize(
    "text",
    [
        "(l, p, s)\n(3, -5, 1)\n",
        "S (mm) L (mm) P (mm)\n1 3 -5\n",
        "# left posterior superior\n3 -5 1\n",
        "label,r,a,s,defined,description\nF-1,-3,5,1,1,\n",
        FCSV.format("LPS") + '1,3,-5,1,0,0,0,1,1,1,0,"F, left",,,2,0\n',
        FCSV.format(1) + "node_0,3,-5,1,0,0,0,1,1,1,0,F #1,,\n",
        FCSV.format(0) + "node_0,-3,5,1,0,0,0,1,1,1,0,F-1,,\n",
        "# CoordinateSystem = LPS\nx,y,z,t\n3,-5,1,0\n",
        "# From LPS, one a voxel\n# Coordinate system: RAS\n-3 5 1\n",
        "# seed_mask: lps.nii\n# x y z in world RAS millimetres\n# source: ijk.vtk\n-3 5 1\n",
        "# RAS mm, picked in ITK-SNAP\n# 120 voxels\n-3 5 1\n",
        "i,j,k,x,y,z\n7,8,9,-3,5,1\n",
        "# 5 seeds a voxel in the left CST\nx,y,z,t\n-3,5,1,4.2\n",
    ],
    ids=range(13),
)
def test_points_are_in_the_axes_that_their_file_names(run, reader, text):
    assert read(run, reader, text) == [[-3, 5, 1]]


@pytest.mark.parametrize(
    "heading",
    [
        "i,j,k",
        "x_lps,y_lps,z_lps",
        "Seeds as l, p, s",
        "x (vox),y (vox),z (vox)",
        "x [cm],y [cm],z [cm]",
        "Seeds in LPS",
        "# voxel coordinates",
        "# CoordinateSystem = 2",
        "# CoordinateSystem = RAS\nl,p,s",
        "x,y,z,t\n1,2,3,0",
        "X,Y,Z,T\n1,2,3,0",
        "# DICOM patient coordinates",
        "ITK physical points",
        "Seeds, voxels",
    ],
)
def test_points_that_may_be_in_other_axes_are_refused(run, heading):
    with pytest.raises(AssertionError, match=r"in.dat: line 1: .*(RAS millimetres|other axes|in LPS)"):
        read(run, "seed points", f"{heading}\n3,5,1\n")


def fsl_atlas(kind, first, second):
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n'
        f"<atlas><header><name>A</name><type>{kind}</type></header><data>\n"
        f'<label index="{first}" x="1" y="2" z="3">Pons</label>\n'
        f'<label index="{second}">G&amp;S </label></data></atlas>'
    )


@pytest.mark.parametrize(
    "text",
    [
        "0  ???  Unknown 0 0 0 0\n\n1 PO Pons 25 10 4 255\n"
        "17 L.GS G&S 0 118 14 255\n17 L.GS G_and_S 0 118 14 255\n",
        "0 Unknown 0 0 0 0\n1 Pons 25 10 4 255\n17 G&S 0 118 14 255\n17 G_and_S 0   118 14  255\n",
        "1 PO Pons 25 10 4 255\n17 L.GS G&S 0 118 14 255\n",
        "1 Pons 25 10 4 0 2\n17 G&S 0 118 14 0 3\n",
        "1 Pons 2001\n17 G&S 2002\n18 Precentral_L 2101\n",
        "1\tPons\t2001\n17\tG&S\t2002\n18\tPrecentral_L\t2101\n",
        fsl_atlas("Label", 1, 17),
        fsl_atlas("Probabilistic", 0, 16),
        "\ufeff" + fsl_atlas("Probabalistic", 0, 16),
        "1 0.00000 0.93333 0.00000 Pons\n17 1.0 0.5 0 G&S\n",
        '# IDX -R- -G- -B- -A-- VIS MSH LABEL\n0 0 0 0 0 0 0 "Clear Label"\n'
        '1 255 0 0 1 1 1 "Pons"\n17 0 9 0 1 1 1 "G&S"\n',
        "# Color table file a.ctbl\n# 3 values\n0 Background 0 0 0 0\n"
        "1 Pons 216 101 79 255\n17 G&S 241 214 145 255\n",
        '"LabelValue","Name","Color_R","Color_G","Color_B","Color_A"\n1,"Pons",17,0,0,255\n17,"G&S",1,0,0,255\n',
        "LabelValue,Color_R,Color_G,Color_B,Type_CodingScheme,Type_CodeValue,Type_CodeMeaning\n"
        "1,17,0,0,SCT,49557009,Pons\n17,1,0,0,SCT,12738006,G&S\n",
    ],
    ids=range(14),
)
def test_label_tables_as_the_fields_tools_write_them(run, text):
    assert read(run, "labels", text) == ["Pons", "G&S"]


@pytest.mark.parametrize("colour", ["", " 9 8 7 255", " 255 0 0 0"])
@pytest.mark.parametrize(
    "names",
    [
        ["Left pons", "Right pons"],
        ["L Pons", "R Vermis"],
        ["CST left", "CST right"],
        ["Area_L 4", "Area_L 6"],
    ],
)
def test_names_of_two_words_stay_whole(run, names, colour):
    assert read(run, "labels", f"1 {names[0]}{colour}\n17 {names[1]}{colour}\n") == names


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 Pons 1 2 3 0\n1 Vermis 4 5 6 0\n", "a second name"),
        (fsl_atlas("Label", 1, 1), "comes twice"),
        (fsl_atlas("Statistic", 0, 1), "not an FSL atlas"),
        (fsl_atlas("Label", 1, 17)[:-9], "XML is damaged"),
    ],
    ids=range(4),
)
def test_an_unclear_label_table_is_refused(run, text, cause):
    with pytest.raises(AssertionError, match=cause):
        read(run, "labels", text)
