"""pictures.py TRACTA FOLDER: screenshots of the viewer and the report, small enough for a repository."""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import Page, expect, sync_playwright

from bench.viewer import serving

SOFTWARE_WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-gpu-compositing"]
PATIENCE_MS = 300_000


def save_screenshot(page: Page, path: Path) -> None:
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    # Six bits a colour look the same, and pack much smaller.
    ImageOps.posterize(picture, 6).save(path, optimize=True)


def set_up_viewer(page: Page) -> None:
    """The first bundle with its sphere, among a thin sample of all the phantom's fibres."""
    page.get_by_role("button", name="Whole brain").click()
    expect(page.get_by_label("Bundle name")).to_have_count(2, timeout=PATIENCE_MS)
    for label, value in (("Seeds", "6000"), ("Fibre width", "1"), ("Slice opacity", "0.2")):
        page.get_by_label(label, exact=True).locator("visible=true").fill(value)
        page.keyboard.press("Enter")
    page.get_by_label("Bundle name").first.click()
    page.get_by_role("heading").click()
    expect(page.locator("body")).to_have_attribute("aria-busy", "false", timeout=PATIENCE_MS)


def set_up_fods(page: Page) -> None:
    """A few probabilistic fibres over the FODs of the axial slice, from close above."""
    for label in ("Coronal slice in 3D", "Show regions", "Sagittal slice in 3D", "Glyphs"):
        page.get_by_label(label, exact=True).click()
    page.get_by_label("Glyphs show").select_option(label="FODs")
    page.get_by_role("button", name="Top").click()
    page.locator("#space").hover(position={"x": 282, "y": 560})
    for _ in range(3):
        page.mouse.wheel(0, -300)
    page.get_by_role("heading").click()
    expect(page.locator("body")).to_have_attribute("aria-busy", "false", timeout=PATIENCE_MS)


def main(executable: Path, images: Path) -> None:
    images.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        demo = Path(folder) / "tracta-demo"
        subprocess.run([executable, "demo", "--quiet"], cwd=folder, check=True)
        browser = playwright.chromium.launch(executable_path="/usr/bin/chromium", args=SOFTWARE_WEBGL)
        page = browser.new_page(viewport={"width": 1120, "height": 680})
        page.set_default_timeout(PATIENCE_MS)
        with serving(executable, demo / "dwi.nii.gz", "--seeds", 500) as server:
            page.goto(server.address)
            set_up_viewer(page)
            save_screenshot(page, images / "viewer.png")
        with serving(
            executable, demo / "dwi.nii.gz", "--algorithm", "probabilistic", "--seeds", 10
        ) as server:
            page.goto(server.address)
            set_up_fods(page)
            save_screenshot(page, images / "viewer-fods.png")
        # The same shape, with room for the maps below the checks.
        page.set_viewport_size({"width": 1400, "height": 850})
        page.goto((demo / "report.html").as_uri())
        save_screenshot(page, images / "report.png")


main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
