"""The page of `dti view` in Chromium, judged by its pixels and by the files that it gives."""

import base64
import io
import re

import nibabel as nib
import numpy as np
import pytest
from conftest import Tracta
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from viewing import (
    MARK_FA,
    MARKUP,
    POST_FA,
    Viewer,
    read_fibres,
    run_copied,
    write_crossing,
    write_results,
    write_tensor,
    write_vortex,
)

# The server's own tests run under the sanitizers.
pytestmark = pytest.mark.release_only

RED, GREEN, BLUE = range(3)

# Notes where each canvas last drew each piece of text.
RECORD_TEXT = """
const fillText = CanvasRenderingContext2D.prototype.fillText;
CanvasRenderingContext2D.prototype.fillText = function (text, x, y, ...rest) {
  (this.canvas.texts ??= {})[text] = [x, y];
  fillText.call(this, text, x, y, ...rest);
};
"""


class Page:
    def __init__(self, context, viewer):
        self.page, self.complaints = context.new_page(), []
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("dialog", lambda dialog: self.complaints.append(dialog.message))
        self.page.on("console", lambda line: "GL_INVALID" in line.text and self.complaints.append(line.text))
        self.requests = []
        self.page.on("request", lambda request: self.requests.append(request))
        self.page.goto(viewer.address)
        self.settle()

    def settle(self):
        expect(self.page.locator("body")).to_have_attribute("aria-busy", "false")
        assert not self.complaints

    def control(self, label):
        return self.page.get_by_label(label, exact=True).locator("visible=true")

    def enter(self, **values):
        for label, value in values.items():
            self.control(label.replace("_", " ")).fill(str(value))
            self.page.keyboard.press("Enter")
        self.settle()

    def choose(self, label, text):
        self.control(label).select_option(label=text)
        self.settle()

    def tick(self, label):
        self.control(label).click()
        self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.settle()

    def download(self, name, folder):
        with self.page.expect_download() as started:
            self.press(name)
        path = folder / "downloads" / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def pixels(self, view):
        address = self.page.locator(f"#{view}").evaluate("canvas => canvas.toDataURL()")
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.split(",")[1]))).convert("RGB"), int)

    def tinted(self, view, channel):
        """The rows and columns of the pixels in which one primary colour stands out."""
        pixels = self.pixels(view)
        return np.nonzero(pixels[..., channel] > 40 + 2 * np.delete(pixels, channel, -1).max(-1))

    def count(self, view, channel):
        return len(self.tinted(view, channel)[0])

    def texts(self, view):
        return self.page.locator(f"#{view}").evaluate("canvas => canvas.texts")

    def hover(self, pixel):
        self.page.mouse.move(*pixel)
        self.settle()
        return self.page.locator("#readout").text_content()

    def centre(self, view):
        box = self.page.locator(f"#{view}").bounding_box()
        return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]).round()

    def locator_for(self, view):
        """A function from world points to pixels, learnt from the position shown under the pointer."""
        pixels = self.centre(view) + [[0, 0], [40, 0], [0, 40]]
        shown = [re.search(r"x (\S+) +y (\S+) +z (\S+) mm", self.hover(pixel)).groups() for pixel in pixels]
        origin, *ends = np.array(shown, float)
        steps = np.array(ends) - origin
        return lambda *point: pixels[0] + 40 * steps @ (point - origin) / (steps**2).sum(1)

    def drag(self, start, end, **options):
        self.page.mouse.move(*start)
        self.page.mouse.down(**options)
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up(**options)
        self.settle()

    def number(self, label):
        return float(self.control(label).input_value())

    def figures(self):
        return self.page.locator("#bundles li[aria-current=true] .note").text_content()

    def fibre_count(self):
        return int(re.match(r"[\d,]*", self.figures())[0].replace(",", "") or 0)


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-gpu-compositing"]
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium", args=flags)


@pytest.fixture
def context(browser):
    size = {"width": 800, "height": 450}
    with browser.new_context(viewport=size, permissions=["clipboard-read", "clipboard-write"]) as made:
        made.set_default_timeout(120_000)
        made.add_init_script(RECORD_TEXT)
        yield made


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    with Viewer(Tracta(folder), write_tensor(folder / f"{MARKUP}.nii"), "--seeds", 120) as running:
        yield running


@pytest.fixture
def page(context, viewer):
    return Page(context, viewer)


def test_drag_exclude_slide_and_save(page, viewer, tracta):
    assert page.fibre_count() > 0 and page.count("space", GREEN) > 50
    assert re.match(r"Tracked 120 seeds in [\d.]+ ms", page.page.locator("#timing").text_content())
    page.enter(Centre_x=-16, Centre_y=0, Centre_z=0, Radius=4)
    at = page.locator_for("axial")
    assert f"FA {MARK_FA}" in page.hover(at(-16, 15, 0)) and f"FA {POST_FA}" in page.hover(at(16, 0, 0))

    blue_before, asked_before = page.count("space", BLUE), len(page.requests)
    page.drag(at(-16, 0, 0), at(16, 0, 0))
    assert page.number("Centre x") == pytest.approx(16, abs=1)
    assert page.count("space", BLUE) > blue_before + 50 and page.count("space", GREEN) == 0
    seeds = [r.post_data_json["seeds"] for r in page.requests[asked_before:] if r.url.endswith("track")]
    assert seeds[0] < seeds[-1] == 120 == page.fibre_count()

    page.choose("Shape of a new region", "Box")
    page.press("+ Exclude")
    page.page.mouse.click(*at(20, 0, 0))
    page.enter(Centre_x=20, Side_x=8, Side_y=20)
    assert 30 < page.fibre_count() < 90

    page.control("Max length slider").fill("15")
    page.settle()
    assert re.fullmatch(rf"\d+ fibres · 1[45]\.\d mm · FA {POST_FA}", page.figures())

    page.enter(Bundle_name="-post; (right)")
    saved = page.download("Save fibres", tracta.folder)
    page.press("Copy command")
    expect(page.page.locator("#outcome")).to_have_text("Copied the command.")
    output = run_copied(tracta, page.page.evaluate("navigator.clipboard.readText()"))
    assert saved.name == output.name == "post_right.tck" and saved.read_bytes() == output.read_bytes()
    fibres = read_fibres(saved)
    assert len(fibres) == page.fibre_count() and all(11 < fibre[0, 0] < 16 for fibre in fibres)
    figures, knob = page.figures(), page.control("Max length slider")
    knob.scroll_into_view_if_needed()
    box = knob.bounding_box()
    page.drag(*[(box["x"] + share * box["width"], box["y"] + box["height"] / 2) for share in (0.3, 0.9)])
    assert page.figures() != figures
    page.press("Undo")
    assert (page.number("Max length"), page.figures()) == (15, figures), "a whole slide is one step"
    assert all(request.url.startswith((viewer.address, "blob:", "data:")) for request in page.requests)

    page.page.reload()
    page.settle()
    assert page.figures() == figures


def test_a_mark_on_the_left_is_drawn_on_the_side_labelled_l(page):
    def side_of_mark(view):
        middle = page.pixels(view).shape[1] / 2
        mark, left, right = (
            page.tinted(view, GREEN)[1].mean(),
            page.texts(view)["L"][0],
            page.texts(view)["R"][0],
        )
        assert np.sign(mark - middle) == np.sign(left - middle) == -np.sign(right - middle)
        return np.sign(mark - middle)

    page.enter(Centre_x=-16, Centre_y=0, Centre_z=0)
    page.press("Top")
    assert side_of_mark("space") == side_of_mark("axial") == -1, "of the fibres"

    page.tick("Show the bundle")
    assert page.count("axial", GREEN) == 0
    page.choose("Slices show", "Direction")
    page.press("Back")
    assert [side_of_mark(view) for view in ("space", "axial", "coronal")] == [-1, -1, -1]
    page.tick("Radiological")
    page.press("Front")
    assert [side_of_mark(view) for view in ("space", "axial", "coronal")] == [1, 1, 1]


def test_regions_and_camera_follow_the_hand_in_3d(page):
    page.enter(Centre_x=0, Centre_y=0, Centre_z=0, Radius=8)
    page.press("Top")
    at = page.locator_for("space")
    page.drag(at(0, 0, 0), at(-16, 10, 0))
    assert [page.number(f"Centre {axis}") for axis in "xyz"] == pytest.approx([-16, 10, 0], abs=1)
    assert page.number("Sagittal") == page.number("Centre x") and page.fibre_count() > 50
    page.drag(at(-8, 10, 0), at(-12, 10, 0))
    assert page.number("Radius") == pytest.approx(4, abs=1)

    page.choose("Shape", "Box")
    page.enter(Centre_x=-16, Centre_y=10, Side_y=8)
    page.drag(at(-16, 14, 0), at(-16, 20, 0))
    assert [page.number("Side y"), page.number("Centre y")] == pytest.approx([14, 13], abs=1)

    def fibre_spread():
        rows, columns = page.tinted("space", GREEN)
        return np.array([np.ptp(columns), np.ptp(rows), columns.mean()])

    upright, empty = fibre_spread(), page.centre("space") + [140, 100]
    page.page.mouse.move(*page.centre("space"))
    page.page.mouse.wheel(0, 100)
    expect(page.page.locator("body")).to_have_attribute("aria-busy", "true")
    page.drag(empty, empty + [20, 0], button="right")
    smaller = fibre_spread()
    assert smaller[1] < 0.9 * upright[1] and smaller[2] > upright[2] + 20
    page.drag(empty, empty - [225, 0])
    assert fibre_spread()[0] > 2 * fibre_spread()[1]


def test_bundles_files_colours_and_pictures(page, tracta):
    line = np.linspace([-25, -20, 20], [25, -20, 20], 11, dtype=np.float32)
    path = tracta.folder / f"{MARKUP}.trk"
    nib.streamlines.save(nib.streamlines.Tractogram([line], affine_to_rasmm=np.eye(4)), path)
    (tracta.folder / "broken.tck").write_text(MARKUP)
    page.enter(Slice_opacity=0, Fibre_width=1)
    assert page.count("space", RED) == 0
    page.page.locator("input[type=file]").set_input_files([tracta.folder / "broken.tck", path])
    page.settle()
    assert page.figures().startswith("1 fibre · 50.0 mm") and page.count("space", RED) > 100
    assert page.page.locator("#bundles .error").all_text_contents()[1].startswith("This file")
    assert page.control("Bundle name").last.input_value() == path.name
    assert page.page.locator("h1").text_content() == f"{MARKUP}.nii" and page.page.locator("img").count() == 0
    np.testing.assert_allclose(read_fibres(page.download("Save fibres", tracta.folder)), [line], atol=1e-4)

    page.choose("Fibre colour", "FA")
    assert page.count("space", RED) == 0 and page.count("space", BLUE) > 100, "the line lies where FA is 0"
    page.tick("White background")
    picture = Image.open(page.download("Save picture", tracta.folder)).convert("RGB")
    assert max(picture.size) == 3000
    on_screen = page.pixels("space")
    assert abs(np.asarray(picture.resize(on_screen.shape[1::-1]), int) - on_screen).mean() < 3
    assert (on_screen[0] == 255).all()


def test_a_vector_field_with_glyphs_and_two_integrators(context, tracta):
    with Viewer(tracta, write_vortex(tracta.folder / "vortex.nii"), "--seeds", 3) as viewer:
        page = Page(context, viewer)
        assert page.page.get_by_role("button", name="+ Exclude").count() == 0
        page.enter(
            Centre_x=10, Centre_y=0, Centre_z=0, Time_step=0.6, Steps=40, Slice_opacity=0, Fibre_width=1
        )
        page.press("Top")
        page.choose("Integrator", "RK2 and RK4 together")
        page.tick("Show regions")
        pixels = page.pixels("space")[:-70]
        radii = np.hypot(
            *(np.indices(pixels.shape[:2]) - np.reshape(page.pixels("space").shape[:2], (2, 1, 1)) / 2)
        )
        warmth = pixels[..., RED] - pixels[..., BLUE]
        assert radii[warmth > 80].max() > 1.3 * radii[warmth < -80].max(), "RK2 spirals out"

        points = page.download("Copy command", tracta.folder)
        points.rename(tracta.folder / points.name)
        output = run_copied(tracta, page.control("Command").input_value())
        assert page.download("Save fibres", tracta.folder).read_bytes() == output.read_bytes()

        page.tick("Show the bundle")
        assert page.count("axial", RED) == 0
        page.tick("Glyphs")
        height, width, _ = page.pixels("axial").shape
        rows, columns = page.tinted("axial", RED)
        assert len(rows) > 50 and (abs(rows - height / 2) > abs(columns - width / 2)).mean() > 0.9

        viewer.stop()
        expect(page.page.locator("#banner")).to_contain_text("The server is gone")


def test_fods_are_drawn_along_their_fibres_and_each_algorithm_keeps_its_settings(context, tracta):
    fods = write_crossing(tracta.folder / "fod.nii")
    # One voxel, so that its glyph stands alone.
    image = nib.load(fods)
    one = np.zeros((5, 5, 5, 45), np.float32)
    one[2, 2, 2] = image.dataobj[0, 0, 0]
    nib.save(nib.Nifti1Image(one, image.affine), tracta.folder / "one.nii")
    with Viewer(tracta, "one.nii", "--seeds", 10) as viewer:
        page = Page(context, viewer)
        for label in ("Show the bundle", "Glyphs", "Sagittal slice in 3D", "Coronal slice in 3D"):
            page.tick(label)
        page.enter(Glyph_size=0.5)
        for shape in ("FODs", "FOD peaks"):
            page.choose("Glyphs show", shape)
            # The axial view has x to the right and y upwards, and the strong fibre is the redder one.
            pixels = page.pixels("axial")
            rows, columns = np.nonzero(pixels[..., RED] > pixels[..., BLUE] + 70)
            _, axes = np.linalg.eigh(np.cov(columns, -rows))
            assert len(rows) > 50 and abs(axes[:, 1] @ [0.8, 0.6]) > 0.99, shape

    with Viewer(tracta, fods, "--seeds", 20) as viewer:
        page = Page(context, viewer)
        assert "Largest peak" in page.figures() and "FA" not in page.figures()
        assert (page.number("Step"), page.number("Angle")) == (1, 45)
        page.enter(FOD_cutoff=0.2)
        page.choose("Algorithm", "FOD, deterministic")
        assert [page.number(name) for name in ("Step", "Angle", "FOD cutoff", "Seeds")] == [0.2, 60, 0.1, 20]
        page.choose("Algorithm", "FOD, probabilistic")
        page.press("Copy command")
        command = page.control("Command").input_value()
        assert "--algorithm probabilistic" in command and "--cutoff 0.2 " in command
        output = run_copied(tracta, command)
        assert page.download("Save fibres", tracta.folder).read_bytes() == output.read_bytes()
        assert len(read_fibres(output)) == page.fibre_count() > 10


def test_a_folder_is_listed_dissected_and_undone(context, tracta):
    folder = write_results(tracta.folder / "results")
    # Stored from right to left in voxels of 1 mm, and bright only at the back on the right.
    x, y, _ = np.indices((61, 61, 41))
    volumes = np.stack([20 + 180 * ((x < 15) & (y < 20)), 0 * x + 77], -1).astype(np.int16)
    affine = nib.affines.from_matvec(np.diag([-1, 1, 1]), [30, -30, -20])
    nib.save(nib.Nifti1Image(volumes, affine), tracta.folder / f"{MARKUP}.nii")
    with Viewer(tracta, folder, "--background", f"{MARKUP}.nii") as viewer:
        page = Page(context, viewer)
        keys, rows = page.page.keyboard, page.page.locator("#bundles li")
        names = [box.input_value() for box in page.control("Bundle name").all()]
        assert names == ["tracks.tck", "ArcuateL", f"={MARKUP}", "../tracks"]
        notes = ["", "found · 6 fibres · 40.0 mm · FA 0.610", "sparse · 2 fibres", "missing · 0 fibres"]
        assert rows.locator(".note").all_text_contents() == notes
        assert "1.50 ml · MD 7.00e-4" in rows.nth(1).text_content()
        assert page.page.get_by_role("button", name="Undo").is_disabled()
        assert page.count("space", GREEN) == 0, "the bundle has its own colour"
        rows.nth(1).get_by_label("Colour by direction").click()
        page.settle()
        assert page.count("space", GREEN) > 50
        page.press("Hide named")
        assert page.count("space", GREEN) == 0

        at = page.locator_for("axial")
        assert page.hover(at(23, -20, 0)).endswith(f"{MARKUP}.nii 200")
        assert page.hover(at(-23, -20, 0)).endswith(" 20")
        bright = np.argwhere(page.pixels("axial").min(-1) > 250).mean(0)[::-1]
        middle = np.array(page.pixels("axial").shape[1::-1]) / 2
        assert bright - middle + page.centre("axial") == pytest.approx(at(23, -20.5, 0), abs=2)
        page.enter(Volume=1)
        assert page.hover(at(23, -20, 0)).endswith(" 77")

        page.choose("Slices show", "FA")
        rows.first.get_by_label("Bundle name").click()
        page.press("+ Include")
        page.page.mouse.click(*at(0, 0, 0))
        page.enter(Centre_x=0, Centre_y=0, Centre_z=0, Radius=4)
        assert page.figures().startswith("8 of 20 fibres · 40.0 mm")
        page.drag(at(0, 0, 0), at(10, 0, 0))
        assert page.fibre_count() == 4
        keys.press("Control+z")
        page.settle()
        assert (page.number("Centre x"), page.fibre_count()) == (0, 8), "a whole drag is one step"
        page.press("Undo")
        assert page.number("Radius") != 4
        keys.press("Control+Shift+z")
        page.press("Redo")
        assert page.fibre_count() == 4 and page.page.get_by_role("button", name="Redo").is_disabled()

        page.enter(Centre_x=0, Radius=9)
        page.choose("Shape of a new region", "it's labels.nii.gz")
        page.press("+ Exclude")
        assert page.fibre_count() == 10
        page.choose("Label", f"{MARKUP} (7)")
        assert page.fibre_count() == 14 and page.page.locator("img").count() == 0
        pixels = page.pixels("axial")
        tinted = (
            np.nonzero(pixels[..., RED] > pixels[..., BLUE] + 50)[1] - middle[0] + page.centre("axial")[0]
        )
        assert tinted.min() == pytest.approx(at(-20, 0, 0)[0], abs=2) and tinted.max() < at(-4, 0, 0)[0]
        page.press("Copy command")
        output = run_copied(tracta, page.control("Command").input_value())
        saved = page.download("Save fibres", tracta.folder)
        assert (
            saved.name == output.name == "tracks_selected.tck" and saved.read_bytes() == output.read_bytes()
        )
        assert [fibre[0, 0] for fibre in read_fibres(saved)] == list(np.arange(-4.5, 9))

        rows.first.get_by_label("Remove the bundle").click()
        page.press("Undo")
        assert page.fibre_count() == 14


def test_it_says_when_webgl2_is_missing(context, viewer):
    context.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    expect(Page(context, viewer).page.locator("#banner")).to_contain_text("no WebGL2")


def test_a_newer_request_cancels_one_that_would_take_hours(page):
    page.enter(Min_length=299, Step=0.003)
    page.control("Seeds").fill("1000000")
    with page.page.expect_request("**/track") as endless:
        page.page.keyboard.press("Enter")
    page.enter(Seeds=5)
    assert endless.value.failure == "net::ERR_ABORTED"
    page.enter(Step=1, Min_length=10)
    assert page.fibre_count() > 0
    page.enter(Angle=-5)
    assert "angle takes a number" in page.page.locator("#bundles .error").text_content()
