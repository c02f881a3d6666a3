import base64
import io
import shutil
from html.parser import HTMLParser

import nibabel as nib
import numpy as np
import pytest
from pictures import dominated_by, letter_in, pixels

RED, GREEN, BLUE = range(3)
QUICK = ("--seeds", 1500, "--maps", "fa,mask")


class Page(HTMLParser):
    """The tags, the text and the pictures of a report."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.pictures, self.verdict = set(), "", {}, None
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        attributes = dict(attrs)
        if attributes.get("id") == "verdict":
            self.verdict = attributes["class"]
        if tag == "img":
            kind, content = attributes.pop("src").split(",")
            assert kind == "data:image/png;base64"
            self.pictures[attributes["alt"]] = pixels(io.BytesIO(base64.b64decode(content, validate=True)))
        assert not {"src", "href"} & attributes.keys()

    def handle_data(self, data):
        self.text += data


class Scan:
    """A real scan, to be spoiled and run."""

    def __init__(self, stem):
        image = nib.load(f"{stem}.nii.gz")
        self.values, self.affine = image.get_fdata(dtype=np.float32), image.affine
        self.bval, self.bvec = np.loadtxt(f"{stem}.bval"), np.loadtxt(f"{stem}.bvec")

    def run(self, tracta, *options, name="dwi"):
        nib.save(nib.Nifti1Image(self.values, self.affine), tracta.folder / f"{name}.nii")
        np.savetxt(tracta.folder / f"{name}.bval", self.bval[None])
        np.savetxt(tracta.folder / f"{name}.bvec", self.bvec)
        shutil.rmtree(tracta.folder / "out", ignore_errors=True)
        summary = tracta.json("dti", "run", f"{name}.nii", "-o", "out", *QUICK, *options)
        return summary, Page(tracta.folder / "out/report.html")


@pytest.fixture
def oblique(data):
    return Scan(data / "toshiba-5-tilts/all20")


def levels(summary):
    return {check["topic"]: check["level"] for check in summary["report"]["checks"]}


def test_the_demo_is_usable_and_its_report_is_whole(tracta, tmp_path):
    summary = tracta.json("demo", *QUICK)
    page = Page(tmp_path / "tracta-demo/report.html")
    assert page.verdict == summary["report"]["verdict"] == "good"
    assert list(page.pictures) == [
        "Direction colour", "FA", "Brain mask", "Fibres",
        "FA histogram", "MD histogram", "Residual of each volume", "Gradient directions",
    ]  # fmt: skip
    for channel in (RED, GREEN, BLUE):
        assert dominated_by(page.pictures["Fibres"], channel).sum() > 100
    for text in (
        "research, not diagnosis",
        "tracta demo --seeds 1500",
        f"Tracta {summary['version']}",
        summary["device"],
    ):
        assert text in page.text
    assert f"fit {summary['seconds']['fit']:.2f} s" in page.text


@pytest.mark.parametrize(
    "stem", ["siemens-sagittal/dwi", "toshiba-5-tilts/ortho", "philips-nhdr/WIP_dti_ax_601"]
)
@pytest.mark.release_only
def test_a_sound_scan_has_no_outlier(tracta, data, stem):
    summary = tracta.json("dti", "run", data / f"{stem}.nii.gz", "-o", "out", *QUICK)
    # Eddy currents shift the Siemens scan's volumes by over 2 mm.
    expected = {"Brain mask", "Motion"} if "siemens" in stem else {"Brain mask"}
    assert {topic for topic, level in levels(summary).items() if level != "good"} <= expected


def test_a_corrupted_volume_is_named(tracta, oblique):
    oblique.values[..., 5] = np.roll(oblique.values[..., 5], 3, axis=1)
    summary, page = oblique.run(tracta)
    assert summary["report"]["outlier_volumes"] == [5]
    assert page.verdict == "caution"
    assert "Outlier: volume 5" in page.text
    # The red bar is the tallest, with four blue ones to its left.
    plot = page.pictures["Residual of each volume"][45:]
    red, blue = dominated_by(plot, RED).sum(axis=0), dominated_by(plot, BLUE).sum(axis=0)
    assert red.max() > 1.5 * blue.max()
    assert np.sum(np.diff((blue[: red.argmax()] > 0).astype(int)) == 1) == 4


@pytest.mark.release_only
def test_a_slice_that_lost_its_signal_is_named(tracta, data):
    scan = Scan(data / "siemens-sagittal/dwi")
    scan.values[:, :, 30, 13] *= 0.5
    summary, page = scan.run(tracta)
    assert summary["report"]["outlier_volumes"] == [13]
    assert "slice 30 lacks 50% of" in page.text.replace("49%", "50%").replace("51%", "50%")


@pytest.mark.release_only
def test_a_mended_table_is_amber_and_an_unchecked_one_grey(tracta, oblique):
    oblique.bvec[1] *= -1
    summary, page = oblique.run(tracta)
    assert page.verdict == levels(summary)["Gradient table"] == "caution"
    assert summary["warnings"][0] in page.text
    summary, page = oblique.run(tracta, "--no-fix-gradients")
    assert levels(summary)["Gradient table"] == "unknown" and page.verdict != "good"


@pytest.mark.release_only
@pytest.mark.parametrize("stem", ["siemens-sagittal/dwi", "toshiba-5-tilts/all20"])
def test_a_mark_on_the_left_is_drawn_by_the_l(tracta, data, stem):
    scan = Scan(data / stem)
    voxels = np.indices(scan.values.shape[:3]).transpose(1, 2, 3, 0)
    x = nib.affines.apply_affine(scan.affine, voxels)[..., 0]
    left = x < np.average(x, weights=scan.values[..., 0]) - 30
    # Free diffusion on the left gives FA 0, so that side is dark in FA and still inside the outline.
    scan.values[left] = scan.values[left][:, :1] * np.exp(-0.7e-3 * scan.bval)
    _, page = scan.run(tracta)
    fa, outline = page.pictures["FA"], page.pictures["Brain mask"]
    middle = slice(fa.shape[0] // 2 - 8, fa.shape[0] // 2 + 8)
    is_outline = (outline[middle, :, RED] - outline[middle, :, BLUE] > 100).any(axis=0)
    first_column = np.argmax(is_outline)
    assert letter_in(np.kron(fa[middle, :first_column], np.ones((3, 3, 1), int))) == "L"
    first_bright = first_column + np.argmax(fa[middle, first_column + 6 :].max(axis=(0, 2)) > 25) + 6
    assert first_bright > first_column + 15


def test_names_stay_text_and_threads_change_no_picture(tracta, data):
    scan = Scan(data / "toshiba-5-tilts/ortho")
    scan.values = scan.values[20:44, 20:44, 15:25]
    # Vectors that are too short bring a warning with the file's name.
    scan.bvec *= 0.97
    name = "<script>'a'&amp;\"b\"{0}<img src=x>"
    summary, page = scan.run(tracta, "--mask", "none", "--threads", 1, name=name)
    assert "script" not in page.tags
    assert name in summary["warnings"][0]
    assert summary["warnings"][0] in page.text
    assert f"{name}.nii" in page.text
    _, again = scan.run(tracta, "--mask", "none", "--threads", 3)
    for title, picture in page.pictures.items():
        assert np.array_equal(picture, again.pictures[title]), title
