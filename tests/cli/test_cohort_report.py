"""The cohort's report, in Chromium."""

import re
import shutil
import subprocess

import pytest
from cohorts import Results
from conftest import ROOT, Tracta
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.release_only

MARKUP = "<img src=x onerror=alert(1)>"
ODD = "50% #a?b é:\\"
SUBJECTS = ["2", "10", "11", "12", ODD, MARKUP]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The folder, after it was moved, and the scans that have results."""
    folder = tmp_path_factory.mktemp("cohort")
    scans = {subject: Results(seed, ["Arcuate", MARKUP]) for seed, subject in enumerate(SUBJECTS)}
    scans["10"].verdict = "unusable"
    scans["11"].bundles["Arcuate"]["fa"] = 0.2
    scans["12"].figures["largest_motion_mm"] = 11
    scans["2"].bundles[MARKUP] = {"status": "sparse"}
    for subject, scan in scans.items():
        scan.write(folder / "Jane Doe" / f"sub-{subject}")
    (folder / "Jane Doe/sub-3").mkdir()
    (folder / "Jane Doe/sub-3/failure.txt").write_text(f"It broke {MARKUP}")
    Tracta(folder)("cohort", folder / "Jane Doe", "-o", "Jane Doe", status=1)
    return (folder / "Jane Doe").rename(folder / "moved"), scans


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path="/usr/bin/chromium", args=["--disable-gpu"])
        page, complaints = browser.new_page(viewport={"width": 900, "height": 600}), []
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("console", lambda message: complaints.append(message.text))
        yield page
        assert not complaints


@pytest.fixture
def page(tab, study):
    tab.goto((study[0] / "report.html").as_uri())
    return tab


def subjects_shown(page):
    return page.locator("#quality td:first-child").all_inner_texts()


def test_it_says_first_whom_to_exclude_and_names_no_folder(page):
    assert (
        page.inner_text("header + #verdict")
        == "Exclude 2 of 7 scans: 3, 10. Look at what stands out in 11, 12."
    )
    assert page.inner_text("#unusable li") == "10: Motion: The head moved."
    assert page.inner_text("#failed li") == f"3: It broke {MARKUP}"
    assert page.locator("img").count() == 0 and "Jane" not in page.content()
    assert "research, not diagnosis" in page.inner_text("header")
    assert page.evaluate("document.documentElement.scrollWidth") <= 900


def test_the_table_sorts_by_number_and_marks_what_stands_out(page, study):
    _, scans = study
    by_name = ["2", "3", "10", "11", "12", ODD, MARKUP]
    assert subjects_shown(page) == by_name
    by_motion = sorted(scans, key=lambda subject: scans[subject].figures["largest_motion_mm"])
    for expected in (by_motion, by_motion[::-1]):
        page.get_by_role("button", name="largest motion").click()
        assert subjects_shown(page) == [*expected, "3"]
    assert page.locator("#quality tr:first-child td.high").inner_text() == "11"
    assert page.locator("#quality .high, #quality .low").count() == 1
    page.get_by_role("button", name="Verdict").press("Enter")
    assert subjects_shown(page)[-2:] == ["10", "3"]
    page.get_by_role("button", name="Subject").click()
    assert subjects_shown(page) == by_name


def test_each_scans_report_is_a_click_away(page, study):
    for subject in ("10", ODD, MARKUP):
        with page.expect_navigation():
            page.locator("#quality").get_by_role("link", name=subject, exact=True).click()
        assert page.title() == str(study[1][subject].figures["signal_to_noise"])
        page.go_back()


def test_each_bundle_has_a_dot_for_each_scan_at_its_value(page, study):
    _, scans = study
    plot = page.get_by_role("img", name="FA of Arcuate")
    dots = plot.locator("circle").evaluate_all("dots => dots.map(d => [d.textContent, d.cy.baseVal.value])")
    (high, top), *_, (low, bottom) = sorted(
        plot.locator("text[y]").evaluate_all(
            "ticks => ticks.map(t => [+t.textContent, t.getAttribute('y') - 4])"
        ),
        reverse=True,
    )
    read = {
        title.rpartition(": ")[0]: low + (high - low) * (y - bottom) / (top - bottom) for title, y in dots
    }
    fa = {subject: scan.bundles["Arcuate"]["fa"] for subject, scan in scans.items() if subject != "10"}
    assert read == pytest.approx(fa, abs=1e-3)
    assert page.locator(".marked circle").all_text_contents() == ["11: 0.2"]
    assert page.get_by_role("img", name=f"FA of {MARKUP}").locator("circle").count() == 4
    assert page.inner_text("#not-found li") == f"{MARKUP}: 2"
    page.click("#md summary")
    assert page.get_by_role("img", name="MD of Arcuate").is_visible()


def test_links_reach_scans_outside_the_folder(tab, tracta, tmp_path):
    scan = Results().write(tmp_path / "a b/pilot")
    (tmp_path / "deep/er").mkdir(parents=True)
    tracta("cohort", "a b/pilot", "-o", "deep/er/out")
    tab.goto((tmp_path / "deep/er/out/report.html").as_uri())
    assert tab.inner_text("#verdict") == "No scan needs to be excluded."
    with tab.expect_navigation():
        tab.get_by_role("link", name="pilot").click()
    assert tab.title() == str(scan.figures["signal_to_noise"])


@pytest.mark.skipif(not shutil.which("tsc"), reason="needs TypeScript")
def test_the_script_passes_the_type_checker(study, tmp_path):
    [script] = re.findall("<script>(.*?)</script>", (study[0] / "report.html").read_text(), re.DOTALL)
    (tmp_path / "sort.js").write_text(script)
    shutil.copy(ROOT / "viewer/page/tsconfig.json", tmp_path)
    subprocess.run(["tsc", "--project", tmp_path], check=True)
