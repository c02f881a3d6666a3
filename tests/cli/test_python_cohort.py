"""`tracta.cohort`."""

import math

import pytest
import tracta as package
from cohorts import Results, write_cohort
from guides import run_guide, run_python_of


def test_it_gives_the_commands_files_and_their_rows(tracta, tmp_path):
    good, _, bad = write_cohort(
        tmp_path / "results", [Results(0), Results(1), Results(2, verdict="unusable")]
    )
    good.bundles["Forceps"] = {"status": "missing"}
    good.write(tmp_path / "results/sub-01")
    (tmp_path / "results/sub-02/failure.txt").write_text("It broke.")
    tracta("cohort", "results", "-o", "command", status=1)
    with pytest.warns(package.DataWarning, match="'02': It broke"):
        cohort = package.cohort(tmp_path / "results", tmp_path / "call")
    for name in ("quality.csv", "bundles.csv", "profiles.csv", "failures.csv", "report.html"):
        assert (tmp_path / "call" / name).read_bytes() == (tmp_path / "command" / name).read_bytes()
    assert cohort.quality == [
        {"subject": subject, "session": "", "verdict": scan.verdict, **scan.figures}
        for subject, scan in (("01", good), ("03", bad))
    ]
    found, missing = cohort.bundles
    assert found == {"subject": "01", "session": "", "bundle": "Arcuate", **good.bundles["Arcuate"]}
    assert math.isnan(missing["fa"])
    assert cohort.failures == [{"subject": "02", "session": "", "message": "It broke."}]
    assert cohort.summary["unusable"][0]["subject"] == "03"

    folders = (tmp_path / "results").glob("sub-0[13]")
    with pytest.raises(package.Error, match="already exists"):
        package.cohort(tmp_path / "results/sub-01", tmp_path / "call")
    assert len(package.cohort(folders, tmp_path / "call", keep_unusable=True, force=True).bundles) == 4
    with pytest.raises(package.UsageError, match="at least one scan"):
        package.cohort([], tmp_path / "none")


def test_the_guide(tmp_path, data):
    for name in ("dwi.nii.gz", "dwi.bval", "dwi.bvec"):
        (tmp_path / name).symlink_to(data / "siemens-sagittal" / name)
    [shown] = run_guide("cohorts.md", tmp_path)
    assert shown.stdout.startswith("subject,session,verdict,") and '\n"03",,care,' in shown.stdout
    run_python_of("cohorts.md", tmp_path)
    assert (tmp_path / "joined/quality.csv").read_bytes() == (tmp_path / "results/quality.csv").read_bytes()
