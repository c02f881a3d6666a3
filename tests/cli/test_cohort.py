"""`tracta cohort`: which scans it finds, its tables, and whom it marks."""

import csv
import json
import os

import pytest
from cohorts import BUNDLE_COLUMNS, FIGURES, Results, write_cohort, write_rows
from phantoms import save_scan
from studies import rows_of

TABLES = ("quality.csv", "bundles.csv", "profiles.csv", "failures.csv")
MAJOR = [f"Bundle{number}" for number in range(19)]


def names_in(table):
    return list(dict.fromkeys((row["subject"], row["session"]) for row in rows_of(table)))


def tables_in(folder):
    return [(folder / name).read_bytes() for name in TABLES]


def header_of(table):
    return table.read_text().partition("\n")[0].split(",")


def standing_out(tracta, scans, name="results"):
    write_cohort(tracta.folder / name, scans)
    return {one["subject"]: one["cause"] for one in tracta.json("cohort", name, "-o", name)["standing_out"]}


def test_tables_hold_each_scans_values_under_their_names(tracta, tmp_path):
    plain, kurtosis, bad, quick = (
        Results(1),
        Results(2),
        Results(3, verdict="unusable"),
        Results(4, bundles=()),
    )
    kurtosis.bundles["Arcuate"]["mk"] = 0.95
    kurtosis.bundles["Forceps"] = {"status": "missing", "fibres": 0, "atlas_fa": 0.3}
    kurtosis.figures = {"distortion_mm": 1.5, **kurtosis.figures, "median_fa": None}
    results = tmp_path / "results"
    write_cohort(results, [plain, kurtosis, bad, quick])
    summary = tracta.json("cohort", "results", "-o", "results")
    assert summary["unusable"] == [{"subject": "03", "session": "", "cause": "Motion: The head moved."}]

    assert header_of(results / "quality.csv") == ["subject", "session", "verdict", "distortion_mm", *FIGURES]
    for row, scan in zip(rows_of(results / "quality.csv"), (plain, kurtosis, bad, quick), strict=True):
        assert row["verdict"] == scan.verdict
        for name in ("distortion_mm", *FIGURES):
            assert (float(row[name]) if row[name] else None) == scan.figures.get(name)
    assert header_of(results / "bundles.csv") == ["subject", "session", *BUNDLE_COLUMNS, "mk"]
    expected = [(s, *one) for s, scan in (("01", plain), ("02", kurtosis)) for one in scan.bundles.items()]
    for row, (subject, bundle, values) in zip(rows_of(results / "bundles.csv"), expected, strict=True):
        cells = {name: cell for name, cell in row.items() if cell}
        assert cells == {"subject": subject, "bundle": bundle} | {k: str(v) for k, v in values.items()}
    assert rows_of(results / "profiles.csv") == [
        {"subject": subject, "session": ""} | row
        for subject in ("01", "02")
        for row in rows_of(results / f"sub-{subject}/profiles.csv")
    ]
    assert (results / "failures.csv").read_text() == "subject,session,message\n"
    record = json.loads((results / "tracta.json").read_text())
    assert {file["name"] for file in record["files"]} == {*TABLES, "report.html"}

    assert "--force" in tracta.error("cohort", "results", "-o", "results")
    tracta("cohort", "results", "-o", "results", "--keep-unusable", "--force")
    for table in ("bundles.csv", "profiles.csv"):
        assert names_in(results / table) == [("01", ""), ("02", ""), ("03", "")]


def test_neither_threads_nor_the_way_to_a_scan_change_a_byte(tracta, tmp_path):
    places = ["sub-2/ses-9", "sub-2/ses-10", "sub-2/ses-10/acq-hires", "sub-3/acq-hires_rec-x", "sub-10/dti"]
    for seed, place in enumerate(places):
        Results(seed).write(tmp_path / "results" / place)
    (tmp_path / "results/logs").mkdir()
    (tmp_path / "results/sub-2/ses-9/bundles").mkdir()
    tracta("cohort", "results", "-o", "whole", "--threads", 1)
    names = [("2", "9"), ("2", "10"), ("2", "10_acq-hires"), ("3", "acq-hires_rec-x"), ("10", "")]
    assert names_in(tmp_path / "whole/quality.csv") == names_in(tmp_path / "whole/profiles.csv") == names
    for folders in (["sub-10/", "sub-3", "sub-2"], places[::-1], [".", "sub-2/ses-9", tmp_path / "results"]):
        tracta(
            "cohort", *(os.path.join("results", f) for f in folders), "-o", "out", "--force", "--threads", 3
        )
        assert tables_in(tmp_path / "out") == tables_in(tmp_path / "whole")


def test_two_scans_of_one_name_are_told_apart_or_refused(tracta, tmp_path):
    for place in (
        "a/out",
        "b/out",
        "x/sub-1/clean",
        "x/sub-1/dti",
        "x/sub-3/acq-a",
        "x/sub-3/dwi",
        "y/sub-2",
        "z/sub-2",
    ):
        Results().write(tmp_path / place)
    tracta("cohort", "a/out", "b/out", "x", "-o", "cohort")
    assert names_in(tmp_path / "cohort/quality.csv") == [
        ("1", "clean"),
        ("1", "dti"),
        ("3", "acq-a"),
        ("3", "dwi"),
        ("a", ""),
        ("b", ""),
    ]
    assert "z/sub-2: it has the same subject and session as y/sub-2" in tracta.error(
        "cohort", "y", "z", "-o", "no"
    )
    assert not (tmp_path / "no").exists()


def test_names_stay_text(tracta, tmp_path):
    names = ["007", "1e3", "=1+1", "NA", 'a,"b"']
    for name in names:
        Results(bundles=["007", "'=x", "#1"]).write(tmp_path / name)
    assert "as text" in tracta("cohort", *names, "-o", "out").stderr
    lines = (tmp_path / "out/bundles.csv").read_text().splitlines()[1:]
    assert {line.partition(",found")[0] for line in lines} == {
        f"{subject},,{bundle}"
        for subject in ('"007"', '"1e3"', '"\'=1+1"', '"NA"', '"a,""b"""')
        for bundle in ('"007"', '"\'=x"', '"#1"')
    }


def test_tables_that_a_spreadsheet_has_saved_give_the_same(tracta, tmp_path):
    write_cohort(tmp_path / "results", [Results(1), Results(2)])
    tracta("cohort", "results", "-o", "before")
    for table in (tmp_path / "results/sub-02").glob("*.csv"):
        header, *rows = csv.reader(table.read_text().splitlines())
        rows = [[f"{float(c):.6E}".replace(".", ",") if "." in c else c for c in row] for row in rows]
        saved = [["\ufeffMy study"], [], [name.upper() for name in header], *rows, [""] * len(header)]
        write_rows(table, [[*row[1:], *row[:1]] for row in saved], delimiter=";")
    tracta("cohort", "results", "-o", "after")
    assert tables_in(tmp_path / "after") == tables_in(tmp_path / "before")


def test_a_scan_that_failed_or_cannot_be_read_fails_alone(tracta, tmp_path):
    header = ",".join(BUNDLE_COLUMNS)
    record = {"tracta_record": 1, "files": [{"name": "bundles.csv", "bytes": 1, "crc32": 1}]}
    damage = [
        ({"failure.txt": "/data/Jane Doe/dwi.nii: it is short. See /data/Jane Doe/x.bval in s/mm².\n"},
         "dwi.nii: it is short. See x.bval in s/mm²."),
        ({"quality.json": None}, "holds no quality.json"),
        ({"quality.json": '{"verdict": "us'}, "quality.json: it is damaged"),
        ({"quality.json": "[" * 100_000}, "quality.json: it is damaged"),
        ({"quality.json": '{"verdict": "fine"}'}, "'fine' is none of"),
        ({"bundles.csv": ""}, "bundles.csv: it has no header"),
        ({"bundles.csv": f"{header}\nA,found,30,80,5,#DIV/0!"}, "line 2: '#DIV/0!' under fa"),
        ({"bundles.csv": f"{header}\nA,fou"}, "the status 'fou'"),
        ({"bundles.csv": f"{header}\nA,missing\nA,missing"}, "line 3: the bundle 'A' has a row"),
        ({"bundles.csv": "bundle;status;fibres;fa\nA;found;1,234;0,5"}, "no count of fibres"),
        ({"bundles.csv": None, "tracta.json": json.dumps(record)}, "bundles.csv: its run wrote it"),
        ({"profiles.csv": "bundle,node,map,mean,sd\nA,0,fa,0.4,0\nA,1,fa,x,0"}, "profiles.csv: line 3"),
    ]  # fmt: skip
    results = tmp_path / "results"
    write_cohort(results, [Results(seed) for seed in range(len(damage) + 2)])
    for number, (files, _) in enumerate(damage, 3):
        for name, text in files.items():
            file = results / f"sub-{number:02}" / name
            file.unlink() if text is None else file.write_text(text)
    printed = tracta.error("cohort", "results", "-o", "results", "--failed", "sub-02=It was stopped.")
    assert f"lack {len(damage) + 1} scans that failed" in printed
    causes = ["It was stopped.", *(cause for _, cause in damage)]
    for number, (row, cause) in enumerate(zip(rows_of(results / "failures.csv"), causes, strict=True), 2):
        assert row["subject"] == f"{number:02}" and cause in row["message"]
        assert f"Failed: {number:02}: {row['message']}" in printed
    for table in TABLES[:3]:
        assert names_in(results / table) == [("01", "")]
    report = (results / "report.html").read_text()
    assert f"Exclude {len(causes)} of {len(causes) + 1} scans" in report
    assert "Jane" not in report and "results/" not in report


def test_real_results_are_read_and_never_replaced(tracta, tmp_path):
    save_scan(tmp_path)
    tracta("dti", "run", "dwi.nii", "-o", "pilot", "--seeds", 50, "--mask", "none")
    quality = json.loads((tmp_path / "pilot/quality.json").read_text())
    # A table that stays through a later run is not of that run.
    write_rows(tmp_path / "pilot/bundles.csv", [["bundle", "status"], ["Old", "missing"]])
    record = json.loads((tmp_path / "pilot/tracta.json").read_text())
    (tmp_path / "pilot/tracta.json").write_text(json.dumps(record | {"older": ["bundles.csv"]}))
    assert (
        "older than the scan's last run" in tracta("cohort", "pilot", "-o", "out", "--keep-unusable").stderr
    )
    [row] = rows_of(tmp_path / "out/quality.csv")
    assert [row.pop(key) for key in ("subject", "session", "verdict")] == ["pilot", "", quality["verdict"]]
    assert [(name, float(cell) if cell else None) for name, cell in row.items()] == [
        (name, check["figure"]) for name, check in quality["checks"].items()
    ]
    assert rows_of(tmp_path / "out/bundles.csv") == []

    (tmp_path / "raw/sub-01/dwi").mkdir(parents=True)
    for words, cause in [
        ("pilot -o pilot --force", "holds the results of one scan"),
        ("pilot raw -o new", "raw: it holds no quality.json"),
        ("out -o new", "out: it holds no quality.json"),
        ("pilot absent -o new", "absent: cannot read this folder"),
    ]:
        assert cause in tracta.error("cohort", *words.split())
    assert "a cohort" in tracta.error("dti", "fit", "dwi.nii", "-o", "out", "--force")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("count", [3, 8, 40])
def test_faults_stand_out_and_what_is_better_than_the_rest_does_not(tracta, count):
    scans = [Results(seed, MAJOR, nodes=0) for seed in range(count)]
    scans[0].bundles["Bundle4"]["fa"] *= 0.5
    scans[1].figures["largest_motion_mm"] = 9
    scans[2].figures["signal_to_noise"] = 200
    marked = standing_out(tracta, scans)
    assert marked.keys() == {"01", "02"}
    assert marked["01"].startswith("FA of Bundle4 is 0.2")
    assert marked["02"].startswith("largest motion (mm) is 9 against")


def test_nothing_stands_out_among_two_scans_equal_ones_or_two_sites(tracta):
    pair = [Results(0), Results(1)]
    pair[0].figures["largest_motion_mm"] = 9
    assert not standing_out(tracta, pair, "pair")
    equal = [Results() for _ in range(5)]
    equal[0].bundles["Arcuate"]["fa"] *= 1.05
    assert not standing_out(tracta, equal, "equal")
    sites = [Results(seed) for seed in range(15)]
    for scan in sites[:5]:
        scan.bundles["Arcuate"]["md"] *= 0.6
    assert not standing_out(tracta, sites, "sites")


@pytest.mark.release_only
def test_healthy_cohorts_seldom_get_a_mark(tracta):
    sizes = [3] * 20 + [5] * 10 + [20] * 5 + [300]
    marks = 0
    for cohort, size in enumerate(sizes):
        scans = [Results([cohort, seed], MAJOR, nodes=0) for seed in range(size)]
        marks += len(standing_out(tracta, scans, f"cohort{cohort}"))
    assert marks <= 0.01 * sum(sizes)
