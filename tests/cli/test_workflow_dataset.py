"""The Snakemake workflow on a BIDS dataset, beside `run` on the whole of it."""

import shutil

import pytest
from conftest import Tracta
from datasets import QUICK, QUICK_SETTING, rows_of, scans_in, write_dataset, write_phantoms
from studies import assert_same_results, run_workflow

pytestmark = pytest.mark.release_only


def times_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_its_results_are_those_of_one_run(tracta, tmp_path):
    settings = write_phantoms(tracta)
    run_workflow(tmp_path, settings)
    tracta("run", "my study", "-o", "whole", "--atlas", "phantom/atlas", *QUICK)
    assert_same_results(tmp_path / "results", tmp_path / "whole")
    found = [row for row in rows_of(tmp_path / "results/bundles.csv") if row["status"] == "found"]
    assert {(row["subject"], row["session"]) for row in found} == {("007", "a"), ("007", "b"), ("2", "")}
    assert "Nothing to be done" in run_workflow(tmp_path, settings)


def test_a_bad_subject_fails_alone_and_a_rerun_does_only_what_is_missing(tmp_path):
    study, out = tmp_path / "study", tmp_path / "results"
    write_dataset(study, "sub-01_dwi", "sub-02_ses-a_dwi", "sub-02_ses-b_dwi")
    settings = ["bids=study", QUICK_SETTING]
    scan = study / "sub-02/ses-b/dwi/sub-02_ses-b_dwi.nii"
    whole = scan.read_bytes()
    scan.write_bytes(whole[:5000])
    assert "sub-02_ses-b_dwi.nii" in run_workflow(tmp_path, settings, status=1)
    assert scans_in(out / "quality.csv") == [("01", ""), ("02", "a")]
    assert scans_in(out / "failures.csv") == [("02", "b")]
    kept = times_in(out / "sub-01") | times_in(out / "sub-02/ses-a")

    scan.write_bytes(whole)
    run_workflow(tmp_path, settings)
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    assert scans_in(out / "quality.csv") == [("01", ""), ("02", "a"), ("02", "b")]
    assert not (out / "failures.csv").exists() or not rows_of(out / "failures.csv")

    (out / "sub-01/fa.nii.gz").unlink()
    assert run_workflow(tmp_path, settings).count("rule subject:") == 1
    assert (out / "sub-01/fa.nii.gz").exists()


def test_old_results_do_not_pass_for_those_of_a_killed_job(tmp_path):
    study, out = write_dataset(tmp_path / "study", "sub-007_dwi", "sub-2_dwi"), tmp_path / "results"
    wrapper = tmp_path / "tracta"
    wrapper.write_text(
        f'#!/bin/bash\n[[ -e hold && $* == *=sub-007* ]] && kill -9 $$\nexec {Tracta.path} "$@"\n'
    )
    wrapper.chmod(0o755)
    settings = ["bids=study", QUICK_SETTING, f"tracta={wrapper}"]
    run_workflow(tmp_path, [*settings, "subjects=007"])
    assert scans_in(out / "quality.csv") == [("007", "")]

    shutil.copyfile(study / "sub-2/dwi/sub-2_dwi.nii", study / "sub-007/dwi/sub-007_dwi.nii")
    (tmp_path / "hold").touch()
    run_workflow(tmp_path, settings, status=1)
    assert scans_in(out / "quality.csv") == [("2", "")]
    assert scans_in(out / "failures.csv") == [("007", "")]
    assert (out / "sub-007/fa.nii.gz").exists()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("subjects=3", "does not name one subject"),
        ("out=study", "out names the dataset itself"),
        ("atlas=nowhere", "atlas takes a folder"),
    ],
)
def test_wrong_settings_are_refused(tmp_path, setting, cause):
    write_dataset(tmp_path / "study", "sub-1_dwi")
    assert cause in run_workflow(tmp_path, ["bids=study", setting], status=1)
    assert not (tmp_path / "results").exists()
