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
    assert left == {
        "fa.nii.gz",
        "ad.nii.gz",
        "tracks.tck",
        "report.html",
        "quality.json",
        "tracta.json",
        "mine.tck",
    }
    assert [row["subject"] for row in rows_of(results / "cohort.csv")] == list("bbgg")

    (results / "scans/g/stats.csv").unlink()
    assert run_workflow(tmp_path, settings, "--dry-run").count("rule scan:") == 1
    (results / "scans/b/dti/fa.nii.gz").unlink()
    assert run_workflow(tmp_path, settings, "--dry-run").count("rule scan:") == 2


def test_the_users_tables_stay_and_no_old_table_passes_for_that_of_new_maps(tmp_path):
    write_scan(tmp_path / "a", 1.7e-3)
    save(tmp_path / "labels.nii", np.ones((8, 6, 4)))
    write_sheet(tmp_path / "cohort.csv", [["subject", "dwi", "labels"], ["a", "a/dwi.nii", "labels.nii"]])
    assert "has the name of a result" in run_workflow(tmp_path, ["scans=cohort.csv", "out=./"], status=1)
    shutil.copy(tmp_path / "cohort.csv", tmp_path / "scans.csv")
    settings = ["scans=scans.csv", "out=./", *SETTINGS]
    assert "lacks the header" in run_workflow(tmp_path, settings, status=1)
    (tmp_path / "cohort.csv").unlink()
    (tmp_path / "failed.csv").write_text("mine")
    run_workflow(tmp_path, settings)
    table = (tmp_path / "scans/a/stats.csv").read_bytes() + b"my note\n"
    (tmp_path / "scans/a/stats.csv").write_bytes(table)

    shutil.rmtree(tmp_path / "a")
    write_scan(tmp_path / "a", 1.5e-3)
    save(tmp_path / "labels.nii", np.full((8, 6, 4), 0.5))
    assert "failed.csv is not Tracta's" in run_workflow(tmp_path, settings, status=1)
    kept = {path.name: path.read_bytes() for path in tmp_path.glob("scans/a/*.csv")}
    assert kept == {"stats.old-1.csv": table, "stats.edited-1.csv": table}
    assert (tmp_path / "failed.csv").read_text() == "mine"
