"""The workflow refuses a column that was meant as one of its own, and leaves a study's columns alone."""

import sys

import pytest
from conftest import ROOT

sys.path.insert(0, str(ROOT / "workflow/lib"))
pytestmark = pytest.mark.release_only


def rows_of(tracta, text):
    from sheets import Sheet

    (tracta.folder / "scans.csv").write_text(text)
    columns = ("dwi", "bval", "bvec", "grad", "mask", "labels")
    return Sheet(tracta.folder / "scans.csv", *columns, tracta=tracta.path).rows


@pytest.mark.parametrize(
    ("heading", "cell", "meant"),
    [
        ("bvecs", "x", "bvec"),
        ("Mask file", "x", "mask"),
        ("brain_mask", "auto", "mask"),
        ("b-values", "a.bval", "bval"),
        ("label", "atlas.nii.gz", "labels"),
        ("lables", "scans.csv", "labels"),
    ],
)
def test_a_near_miss_is_refused_by_name(tracta, heading, cell, meant):
    with pytest.raises(Exception, match=f"column '{heading}' would be ignored. Name it '{meant}'"):
        rows_of(tracta, f"subject,dwi,{heading}\ns1,d.nii,{cell}\n")


def test_a_studys_own_columns_are_no_near_misses(tracta):
    [row] = rows_of(
        tracta, "id,dwi,grade,task,label,b_value,t1,bvec,bvecs\ns1,d,3,rest,control,1000.0,t.nii,v,w\n"
    )
    assert row.cells.keys() == {"dwi", "bvec"}


def test_a_hash_begins_a_name_unless_a_blank_follows(tracta):
    rows = rows_of(tracta, "subject,dwi\n#12,a.nii\n# s2,b.nii\n#to do\n")
    assert [row.name for row in rows] == ["#12"]
