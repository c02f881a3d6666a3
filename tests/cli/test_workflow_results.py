"""The workflow loses no result, and hides no verdict."""

import shutil

import numpy as np
import pytest
from phantoms import save
from studies import SETTINGS, results_in, rows_of, run_workflow, write_scan, write_sheet

pytestmark = pytest.mark.release_only


def contents(folder):
    return {str(name): path.read_bytes() for name, path in results_in(folder).items()}


def test_old_results_stay_until_new_ones_exist_and_an_unusable_scan_is_named(tmp_path):
    write_scan(tmp_path / "good", 1.7e-3)
    save(tmp_path / "labels.nii", np.ones((8, 6, 4)))
    # Isotropic, so it has no fibre.
    write_scan(tmp_path / "bad", 3e-4)
    rows = [["subject", "dwi", "labels"], ["b", "bad/dwi.nii", ""], ["g", "good/dwi.nii", "labels.nii"]]
    write_sheet(tmp_path / "scans.csv", rows)
    settings = ["scans=scans.csv", *SETTINGS]
    results = tmp_path / "results"

    printed = run_workflow(tmp_path, settings)
    bad, good = rows_of(results / "verdicts.csv")
    assert bad["verdict"] == "unusable" and good["verdict"] in ("usable", "care")
    assert bad["cause"] and f"left out of the cohort: 'b' of the scans: {bad['cause']}" in printed
    assert ", 1 unusable; " in printed
    assert {row["subject"] for row in rows_of(results / "cohort.csv")} == {"g"}

    (results / "scans/b/dti/mine.tck").write_text("mine")
    before = contents(results)
    shutil.move(tmp_path / "bad", tmp_path / "archived")
    shutil.move(tmp_path / "labels.nii", tmp_path / "archived")
    printed = run_workflow(tmp_path, settings, status=1)
    assert "Scans: 2 failed" in printed and "cohort.csv is still that of an earlier run" in printed
    after = contents(results)
    assert {name for name in after | before if after.get(name) != before.get(name)} == {
        "failed.csv",
        "verdicts.csv",
    }

    shutil.move(tmp_path / "archived/labels.nii", tmp_path)
    write_scan(tmp_path / "bad", 1.1e-3)
    settings[1] += " --maps fa,ad"
    run_workflow(tmp_path, settings)
    left = {path.name for path in (results / "scans/b/dti").iterdir()}
    assert left == {"fa.nii.gz", "ad.nii.gz", "tracks.tck", "report.html", "tracta.json", "mine.tck"}
    assert [row["subject"] for row in rows_of(results / "cohort.csv")] == list("bbgg")

    (results / "scans/g/stats.csv").unlink()
    assert run_workflow(tmp_path, settings, "--dry-run").count("rule scan:") == 1
