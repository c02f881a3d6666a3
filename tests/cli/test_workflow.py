"""The Snakemake workflow, run on this machine."""

import json
import os
import subprocess
import sys

import pytest
from conftest import ROOT
from studies import AWKWARD, results_in, rows_of, run_workflow, write_study

sys.path.insert(0, str(ROOT / "workflow/lib"))
pytestmark = pytest.mark.release_only


def mean_ad(path):
    return {row["subject"]: float(row["mean"]) for row in rows_of(path) if row["map"] == "ad"}


def test_a_bad_subject_fails_alone_and_a_rerun_does_only_what_is_missing(tracta, tmp_path):
    settings = write_study(tracta)
    results = tmp_path / "results"
    (tmp_path / "a").rename(tmp_path / "away")
    assert "Failed: '007' of the scans: " in run_workflow(tmp_path, settings, status=1)
    [failure] = rows_of(results / "failed.csv")
    assert failure["name"] == "007" and "a/dwi.nii" in failure["cause"]
    assert mean_ad(results / "cohort.partial.csv") == {f"'{AWKWARD}": pytest.approx(1.1e-3, 1e-4)}
    kept = {path: path.stat().st_mtime_ns for path in results_in(results).values() if path.parent != results}

    (tmp_path / "away").rename(tmp_path / "a")
    run_workflow(tmp_path, settings)
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    assert mean_ad(results / "cohort.csv") == pytest.approx({"007": 1.7e-3, f"'{AWKWARD}": 1.1e-3}, 1e-4)
    assert not any((results / name).exists() for name in ("failed.csv", "cohort.partial.csv"))
    assert all((results / "scans/007/dti" / name).exists() for name in ("tracks.tck", "report.html"))
    assert not list(tmp_path.rglob("hacked"))

    (tmp_path / AWKWARD / "dwi.bval").touch()
    planned = run_workflow(tmp_path, settings, "--dry-run")
    assert planned.count("rule scan:") == 1 and "scans/_O_Neil" in planned and "rule stretch:" not in planned

    tracta("capsule", "segment", "exam's {frames}", "--model", "zones.model", "--fps", 0.5, "-o", "whole")
    [exam] = (results / "exams").iterdir()
    for name in ("frames.csv", "segments.json"):
        assert (exam / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
    segments = json.loads((exam / "segments.json").read_text())
    assert segments["first_time_s"] == {"stomach": 20, "small_bowel": 40, "colon": 60}

    whole = tracta("dna", "search", results / "reference.index", "my reads.fa", "--mismatches", 1).stdout
    joined = subprocess.check_output(
        ["samtools", "view", "-h", "--no-PG", results / "reads/s1/hits.bam"], text=True
    )
    assert joined == whole and whole.count("\tchr1\t") == 70


def test_old_results_never_pass_for_new_ones_and_corrections_are_kept(tracta, tmp_path):
    settings = [setting for setting in write_study(tracta) if not setting.startswith("scans=")]
    run_workflow(tmp_path, settings)
    hits = (tmp_path / "results/reads/s1/hits.bam").read_bytes()
    [exam] = (tmp_path / "results/exams").iterdir()
    tracta("capsule", "barriers", exam, "--set", "colon=33", "-o", "corrected")
    (tmp_path / "corrected/segments.json").rename(exam / "segments.json")

    # A frame within the folder changes, and the reads give way to an older file that is damaged.
    (tmp_path / "exam's {frames}/5.jpg").write_bytes(b"")
    (tmp_path / "my reads.fa").write_text("no reads")
    os.utime(tmp_path / "my reads.fa", (0, 0))
    (tmp_path / "scans.csv").write_text("subject,dwi\nabsent,\n")
    for _ in range(2):
        run_workflow(tmp_path, [*settings, "scans=scans.csv"], status=1)
        causes = {row["name"]: row["cause"] for row in rows_of(tmp_path / "results/failed.csv")}
        assert causes.keys() == {"absent", "s1"} and "DWI" in causes["absent"] and "FASTA" in causes["s1"]
    assert (tmp_path / "results/reads/s1/hits.bam").read_bytes() == hits
    assert json.loads((exam / "segments.json").read_text())["unscored_frames"] == 1
    assert json.loads((exam / "segments.edited-1.json").read_text())["first_frame"]["colon"] == 33
    verdicts = {row["name"]: row for row in rows_of(tmp_path / "results/verdicts.csv")}
    assert [row["verdict"] for row in verdicts.values()] == ["failed", "done", "failed"]
    assert "kept as segments.edited-1.json" in verdicts["first exam"]["warnings"]


@pytest.fixture
def read_sheet(tracta, tmp_path):
    from sheets import Sheet

    def read(content):
        path = tmp_path / "sheet.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(row.name, row.cells) for row in Sheet(path, "dwi", "mask", tracta=tracta.path).rows]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "subject,dwi\n007,a b.nii\nZoë,b.nii\n",
        "\ufeffSubject;DWI;Age\r\n007;a b.nii;3,5\r\nZoë;b.nii;4",
        "dwi\tID\ra b.nii\t007\rb.nii\tZoë\r",
        'Our cohort, 2026,,\n,,\n"subject", "dwi",mask\n\n"007", "a b.nii" ,\n,,\n Zoë ,b.nii\n\n',
        "sep=;\nname;dwi;;\n007;a b.nii;;\nZoë;b.nii;;\n;;;\n",
    ],
)
def test_sheets_work_as_spreadsheets_save_them(read_sheet, tmp_path, text):
    assert read_sheet(text) == [
        ("007", {"dwi": f"{tmp_path}/a b.nii"}),
        ("Zoë", {"dwi": f"{tmp_path}/b.nii"}),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("subject,scan\na,b\n", "column 'dwi'"),
        ("subject,dwi\n", "no row below"),
        ("subject,dwi\na,x\n\na,y\n", "lines 2 and 4 both name 'a'"),
        ("subject,dwi\n,x\n", "line 2 has no subject"),
        ("subject,dwi\nSmith, J,x\n", "line 2: it has 3 cells"),
        ("subject,dwi,DWI\na,x,y\n", "two columns"),
        ("subject,dwi\nZoë,x\n".encode("utf-16"), "not plain UTF-8"),
    ],
)
def test_an_unclear_sheet_is_refused_with_the_cause(read_sheet, text, cause):
    with pytest.raises(Exception, match=f"sheet.csv: .*{cause}"):
        read_sheet(text)


def test_an_inherited_table_is_among_a_scans_files(tmp_path):
    from stamps import with_companions

    (tmp_path / "sub-1/dwi").mkdir(parents=True)
    own = ["sub-1/dwi/sub-1_run-2_dwi.nii.gz", "sub-1/dwi/bvals", "sub-1/sub-1_dwi.bvec", "dwi.bval"]
    for name in [*own, "sub-1/dwi/sub-1_run-1_dwi.bvec", "dwi.json"]:
        (tmp_path / name).touch()
    assert set(with_companions(tmp_path / own[0])) == {tmp_path / name for name in own}


def test_no_name_leaves_its_folder_or_shares_one():
    from sheets import Row

    folders = [Row(name, {}).folder for name in ("..", ".", "a/b", "a b", "a_b", "-o", "é", "è", "x" * 300)]
    assert len(set(folders)) == len(folders) and "a_b" in folders
    assert all(folder[0] not in ".-" and "/" not in folder and len(folder) < 100 for folder in folders)


def test_sheets_that_are_run_apart_keep_each_others_rows(tmp_path):
    from outcomes import Outcome, write_tables

    def names_after(sheet, name, verdict):
        write_tables(tmp_path, [Outcome(sheet, name, tmp_path, verdict)])
        return [
            [row["name"] for row in rows_of(tmp_path / table)] for table in ("verdicts.csv", "failed.csv")
        ]

    partial = tmp_path / "cohort.partial.csv"
    assert names_after("scans", "s", "failed") == [["s"], ["s"]]
    partial.write_text("subject,region,map,n,mean,sd,median\n")
    assert names_after("exams", "e", "failed") == [["s", "e"], ["s", "e"]]
    assert names_after("exams", "f", "done") == [["s", "f"], ["s"]]
    assert partial.exists()
