"""`run` on a BIDS dataset: which files make a scan, failures, and reruns."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from datasets import QUICK, files_in, rows_of, scans_in, statuses, write_dataset, write_series
from heads import Scan, small_head

slow = pytest.mark.release_only
ENCODED = {"TotalReadoutTime": 0.04, "EchoTime": 0.08, "RepetitionTime": 5}


@pytest.fixture(scope="module")
def head():
    return small_head().with_noise(10)


@pytest.fixture
def study(tracta):
    return write_dataset(tracta.folder / "study", "sub-01_dwi", "sub-02_dwi")


def run(tracta, *words, **options):
    return tracta.json("run", "study", "-o", "out", *QUICK, *words, **options)


def cleaned(tracta, place):
    return Scan.read(tracta.folder / "out" / place / "clean/dwi")


def test_scans_on_several_threads_equal_each_scan_alone(tracta, head):
    study = write_dataset(tracta.folder / "study")
    # Slabs, since ThreadSanitizer takes minutes to deconvolve whole heads.
    for subject, first in (("01", 10), ("02", 13)):
        write_series(study, f"sub-{subject}_dwi", head.having(head.samples[:, :, first : first + 3]))
    assert run(tracta, "--threads", 2)["scans_at_once"] == 2
    assert (tracta.folder / "out/sub-02/weights.txt").exists()
    tracta("run", study / "sub-02/dwi/sub-02_dwi.nii", *QUICK, "--threads", 1, "-o", "alone")
    varying = ["report.html", "tracta.json", "run.json"]
    assert files_in(tracta.folder / "out/sub-02", varying) == files_in(tracta.folder / "alone", varying)
    assert scans_in(tracta.folder / "out/quality.csv") == [("01", ""), ("02", "")]


@slow
def test_little_memory_runs_one_scan_at_a_time(tracta, study):
    assert run(tracta, "--threads", 2, "--memory", 0.25)["scans_at_once"] == 1


@slow
def test_runs_are_joined_at_one_brightness_and_reversed_series_undistort(tracta, head):
    study = write_dataset(tracta.folder / "study")
    (study / "dwi.json").write_text(json.dumps(ENCODED))
    back, forth = {"PhaseEncodingDirection": "j-"}, {"PhaseEncodingDirection": "j"}
    write_series(study, "sub-1_ses-a_run-10_dwi", head.scaled(..., 1.7).volumes(slice(9)), **back)
    write_series(study, "sub-1_ses-a_run-2_dwi", head, **back)
    write_series(study, "sub-1_ses-a_run-2_part-phase_dwi", head, **back)
    # The first by name has only b=0, and so cannot lead.
    write_series(study, "sub-1_ses-b_dir-AP_dwi", head.volumes([0]), **back)
    write_series(study, "sub-1_ses-b_dir-PA_dwi", head, **forth)
    for name, way in (("AP_run-1", back), ("AP_run-2", back), ("PA_run-1", forth), ("PA_run-2", forth)):
        write_series(study, f"sub-2_dir-{name}_dwi", head, **way)
    write_series(study, "sub-3_dwi", head, **back)
    write_series(
        study, "sub-3_dir-PA_epi", head.volumes([0]), IntendedFor="dwi/sub-3_dwi.nii", **forth, **ENCODED
    )
    (study / "sub-4/anat").mkdir(parents=True)
    assert "no diffusion scan: 4." in tracta("run", "study", "-o", "out", *QUICK).stderr

    assert scans_in(tracta.folder / "out/quality.csv") == [("1", "a"), ("1", "b"), ("2", ""), ("3", "")]
    joined, count = cleaned(tracta, "sub-1/ses-a"), len(head.b)
    np.testing.assert_allclose(
        joined.samples, np.concatenate([head.samples, head.samples[..., :9]], 3), rtol=1e-4
    )
    np.testing.assert_allclose(joined.directions[count:], head.directions[:9], atol=1e-5)
    for place, volumes in (("sub-1/ses-b", count), ("sub-2", 4 * count), ("sub-3", count)):
        assert len(cleaned(tracta, place).b) == volumes
        assert (tracta.folder / "out" / place / "clean/field_hz.nii.gz").exists()


@slow
def test_series_that_measure_other_things_are_scans_of_their_own(tracta, head):
    study = write_dataset(tracta.folder / "study")
    write_series(study, "sub-1_acq-full_dwi", head, **ENCODED)
    write_series(study, "sub-1_acq-slab_dwi", head.having(head.samples[:, :, 2:]), **ENCODED)
    write_series(study, "sub-2_ses-a_acq-long_dwi", head, **ENCODED | {"EchoTime": 0.11})
    write_series(study, "sub-2_ses-a_acq-short_dwi", head, **ENCODED)
    # Nothing says how these two are distorted.
    write_series(study, "sub-3_dir-AP_dwi", head)
    write_series(study, "sub-3_dir-PA_dwi", head)
    places = ["sub-1/acq-full", "sub-1/acq-slab", "sub-2/ses-a/acq-long", "sub-2/ses-a/acq-short"]
    assert list(statuses(run(tracta))) == [*places, "sub-3/dir-AP", "sub-3/dir-PA"]
    tracta("cohort", "out", "-o", "again")
    table = tracta.folder / "out/quality.csv"
    assert scans_in(table)[1:3] == [("1", "acq-slab"), ("2", "a_acq-long")]
    assert table.read_bytes() == (tracta.folder / "again/quality.csv").read_bytes()


@slow
def test_a_bad_subject_fails_alone_and_a_rerun_does_only_that_one(tracta, study):
    scan, out = study / "sub-01/dwi/sub-01_dwi.nii", tracta.folder / "out"
    whole = scan.read_bytes()
    scan.write_bytes(whole[:5000])
    message = tracta.error("run", study, "-o", out, *QUICK, "--quiet")
    assert "1 of 2 scans failed:\n  sub-01: " in message
    assert scans_in(out / "quality.csv") == [("02", "")]
    assert scans_in(out / "failures.csv") == [("01", "")]
    assert not any(os.fsencode(tracta.folder) in content for content in files_in(out).values())

    scan.write_bytes(whole)
    before = files_in(out / "sub-02")
    assert statuses(run(tracta)) == {"sub-01": "done", "sub-02": "current"}
    assert files_in(out / "sub-02") == before
    assert rows_of(out / "failures.csv") == []

    # The earlier results stay, but are not of this input.
    before = files_in(out / "sub-01")
    scan.with_suffix(".bvec").write_text("1 0 0\n")
    assert statuses(run(tracta, status=1)) == {"sub-01": "failed", "sub-02": "current"}
    assert files_in(out / "sub-01", ["failure.txt"]) == before
    assert scans_in(out / "quality.csv") == [("02", "")]


@slow
def test_a_rerun_does_what_is_missing_or_changed_and_keeps_the_users_work(tracta, study, head):
    out = tracta.folder / "out"
    run(tracta)
    shutil.move(
        shutil.copytree(study, tracta.folder / "copy", copy_function=shutil.copy), tracta.folder / "new"
    )
    shutil.rmtree(study)
    (tracta.folder / "new").rename(study)
    (out / "sub-01/weights.txt").write_text("my own\n")
    assert set(statuses(run(tracta)).values()) == {"current"}

    (out / "sub-02/clean/dwi.bval").unlink()
    assert statuses(run(tracta)) == {"sub-01": "current", "sub-02": "done"}
    write_series(study, "sub-01_dwi", head.with_noise(5))
    assert statuses(run(tracta)) == {"sub-01": "done", "sub-02": "current"}
    assert (out / "sub-01/weights.edited-1.txt").read_text() == "my own\n"
    (study / "dwi.json").write_text(json.dumps(ENCODED))
    assert set(statuses(run(tracta)).values()) == {"done"}

    summary = run(tracta, "--subjects", "sub-02", "--no-fix-gradients")
    assert statuses(summary) == {"sub-02": "done"}
    assert "other settings: sub-01." in summary["warnings"][0]
    assert scans_in(out / "quality.csv") == [("01", ""), ("02", "")]
    assert statuses(run(tracta, "--subjects", "01", "--force")) == {"sub-01": "done"}


@slow
def test_another_studys_results_are_not_replaced(tracta, study, head):
    run(tracta)
    before = files_in(tracta.folder / "out")
    other = write_dataset(tracta.folder / "other", title="Another study")
    write_series(other, "sub-02_dwi", head.with_noise(20))
    assert "another study" in tracta.error("run", other, "-o", "out", *QUICK)
    assert files_in(tracta.folder / "out") == before
    write_dataset(study, title="Its new name")
    assert "failed" not in statuses(run(tracta)).values()


@slow
def test_ctrl_c_keeps_the_finished_scans(tracta, study):
    words = tracta.command("run", "study", "-o", "out", "--seeds", 30_000, "--skip", "clean", "--threads", 1)
    process = subprocess.Popen(words, cwd=tracta.folder, stderr=subprocess.PIPE, text=True)
    while process.poll() is None and not (tracta.folder / "out/sub-02").exists():
        time.sleep(0.002)
    process.send_signal(signal.SIGINT)
    assert "finished scans are kept" in process.communicate()[1]
    assert [path.name for path in (tracta.folder / "out").iterdir()] == ["sub-01"]
    assert (tracta.folder / "out/sub-01/tracta.json").exists()


@slow
def test_a_subjects_own_folder_runs_that_subject(tracta, study):
    assert statuses(tracta.json("run", "study/sub-02/", "-o", "out", *QUICK)) == {"sub-02": "done"}


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["-o", "out", "--subjects", "1"], 1, "such as '01'"),
        (["-o", "out", "--bvec", "x"], 2, "one scan"),
        (["-o", "study/."], 2, "the dataset itself"),
    ],
)
def test_mistakes_are_refused_before_any_scan(tracta, study, words, status, message):
    before = files_in(tracta.folder)
    assert message in tracta.error("run", "study", *words, status=status)
    assert files_in(tracta.folder) == before


@slow
def test_no_session_vanishes_unseen(tracta, study, head):
    write_dataset(study, "sub-03_ses-a_dwi", "sub-04_dwi")
    (study / "sub-03/ses-a/dwi/sub-03_ses-a_dwi.nii").unlink()
    (study / "sub-04/dwi/sub-04_dwi.nii.gz").write_bytes(
        gzip.compress((study / "sub-04/dwi/sub-04_dwi.nii").read_bytes())
    )
    (study / "sub-05").symlink_to("not-mounted")
    (study / "sub-06/dwi").mkdir(parents=True)
    write_series(study, "sub-02_dwi_run-2", head)
    assert "left out sub-02_dwi_run-2.nii" in run(tracta, status=1)["warnings"][0]
    failures = rows_of(tracta.folder / "out/failures.csv")
    assert [row["subject"] for row in failures] == ["03", "04", "05"]
    for row, cause in zip(failures, ("no scan", "same name", "read this folder"), strict=True):
        assert cause in row["message"]


@slow
def test_a_scan_that_moves_is_counted_once_and_one_that_left_is_named(tracta, study, head):
    def joined():
        tracta("cohort", "out", "-o", "again", "--force")
        return scans_in(tracta.folder / "again/quality.csv")

    run(tracta)
    write_series(study, "sub-01_acq-slab_dwi", head.having(head.samples[:, :, 2:]))
    run(tracta)
    assert joined() == [("01", "acq-slab"), ("01", "dwi"), ("02", "")]
    for file in study.glob("sub-01/dwi/*slab*"):
        file.unlink()
    shutil.rmtree(study / "sub-02")
    assert "no longer has sub-02." in run(tracta)["warnings"][-1]
    assert joined() == [("01", ""), ("02", "")]


@slow
def test_results_that_cannot_be_read_are_made_again(tracta, study):
    run(tracta)
    (tracta.folder / "out/sub-01/quality.json").write_text("{")
    (tracta.folder / "out/sub-02/tracta.json").unlink()
    assert set(statuses(run(tracta)).values()) == {"done"}
    assert scans_in(tracta.folder / "out/quality.csv") == [("01", ""), ("02", "")]


@slow
@pytest.mark.parametrize("subject", ["sub-01", "sub-77"])
def test_studies_without_names_are_told_apart(tracta, study, head, subject):
    (study / "dataset_description.json").unlink()
    run(tracta)
    write_series(tracta.folder / "other", f"{subject}_dwi", head.with_noise(20))
    assert "another study" in tracta.error("run", "other", "-o", "out", *QUICK)
    study.rename(tracta.folder / "moved")
    assert set(statuses(tracta.json("run", "moved", "-o", "out", *QUICK)).values()) == {"current"}


@slow
def test_runs_and_reversed_series_of_less_usual_studies(tracta, head):
    study = write_dataset(tracta.folder / "study")
    back, forth = ({"PhaseEncodingDirection": way} | ENCODED for way in ("j-", "j"))
    weighted = np.flatnonzero(head.b > 0)
    write_series(study, "sub-1_run-1_dwi", head, **back)
    write_series(study, "sub-1_run-2_dwi", head.scaled(..., 1.15).volumes(weighted), **back)
    write_series(study, "sub-1_dir-PA_epi", head.volumes([0]), IntendedFor="dwi/sub-1_run-2_dwi.nii", **forth)
    write_series(study, "sub-2_dir-AP_dwi", head, **back)
    write_series(study, "sub-2_acq-b0_dir-PA_dwi", head.volumes([0]), **forth | {"RepetitionTime": 9})
    write_series(study, "sub-3_dir-AP_dwi", head, **back)
    write_series(study, "sub-3_dir-PA_dwi", head, **forth | {"EchoTime": 0.15})
    summary = run(tracta)
    assert "Joined sub-1_run-1_dwi.nii, sub-1_run-2_dwi.nii." in summary["scans"][0]["account"]
    assert any("gave only the field" in warning for warning in summary["warnings"])
    samples, count = cleaned(tracta, "sub-1").samples, len(head.b)
    assert samples[..., count:].mean() == pytest.approx(samples[..., weighted].mean(), rel=1e-3)
    assert len(cleaned(tracta, "sub-2").b) == len(cleaned(tracta, "sub-3").b) == count
    assert len(list(tracta.folder.glob("out/sub-*/clean/field_hz.nii.gz"))) == 3
