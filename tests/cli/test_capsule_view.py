"""`capsule view`: its server, and its page in Chromium."""

import json
import shutil
import time

import pytest
from conftest import Tracta
from flat_exams import (
    COLOURS,
    RESULT_FILES,
    column_of,
    files_of,
    first_frames,
    segments_in,
    write_frames,
    write_model,
)
from playwright.sync_api import expect, sync_playwright
from viewing import Viewer

ZONES = [1] * 10 + [2] * 20 + [3] * 20 + [0] + [3] * 19 + [4] * 30


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    tracta = Tracta(tmp_path_factory.mktemp("exam"))
    video = write_frames(tracta.folder / "<img src=x onerror=alert(1)>", ZONES)
    model = write_model(tracta)
    tracta("capsule", "segment", video, "--model", model, "--fps", 2, "-o", "exam")
    return video, model, tracta.folder / "exam"


@pytest.fixture
def exam(made, tmp_path):
    return shutil.copytree(made[2], tmp_path / "exam")


def view(tracta, *words):
    return Viewer(tracta, *words, group="capsule")


def save(viewer, revision=0, status=200, **corrections):
    return viewer.ask("save", {"corrections": corrections, "revision": revision}, status=status).decode()


def test_a_save_equals_segment_with_set_and_can_be_taken_back(tracta, made, exam):
    video, model, original = made
    with view(tracta, video, exam) as viewer:
        save(viewer, small_bowel=35, colon=None)
        assert "Another page" in save(viewer, status=422, colon=80)
    options = ["--fps", 2, "--set", "small_bowel=35", "--set", "colon=none"]
    tracta("capsule", "segment", video, "--model", model, *options, "-o", "set")
    assert files_of(exam) == files_of(tracta.folder / "set")
    assert first_frames(segments_in(exam), "automatic_first_frame") == [10, 30, 70]
    with view(tracta, video, exam) as viewer:
        assert first_frames(json.loads(viewer.ask("state"))["segments"]) == [10, 35, None]
        save(viewer)
    assert files_of(exam) == files_of(original)


def test_a_save_loses_no_edit(tracta, made, exam):
    annotated = (
        (exam / "frames.csv")
        .read_text()
        .replace("section\n", "section,note\n")
        .replace("\n6,", ",bleeding\n6,")
    )
    (exam / "frames.csv").write_text(annotated)
    with view(tracta, made[0], exam) as viewer:
        assert json.loads(save(viewer, colon=71))["copies"] == ["frames.edited-1.csv"]
        assert json.loads(save(viewer, 1, colon=72))["copies"] == []
        assert (exam / "frames.edited-1.csv").read_text() == annotated
        (exam / "segments.json").write_text("a colleague's")
        before = files_of(exam)
        assert "another program" in save(viewer, 2, status=422, colon=73)
        assert files_of(exam) == before


def test_the_server_keeps_its_safeguards_and_refuses_nonsense(tracta, made, exam):
    with view(tracta, made[0], exam) as viewer:
        viewer.ask("/state", status=403)
        viewer.ask("picture?frame=0", headers={"Host": "other.example"}, status=403)
        viewer.ask("save", {"corrections": {}, "revision": 0}, {"Origin": "http://other.example"}, status=403)
        # The near end of a tunnel has a port of its own.
        assert viewer.ask("picture?frame=0", headers={"Host": "localhost:9"}).startswith(b"\xff\xd8")
        assert viewer.ask("picture?frame=50") == b""
        for route in ("picture", "picture?frame=100", "picture?frame=-1"):
            viewer.ask(route, status=400)
        for corrections in ({"colon": -1}, {"colon": 1.5}, {"liver": 3}, {"stomach": 9, "colon": 9}):
            save(viewer, status=400, **corrections)
        assert "100 frames" in save(viewer, status=422, colon=100)
    assert files_of(exam) == files_of(made[2])


def test_a_result_that_is_missing_damaged_or_of_another_video_is_refused(tracta, tmp_path, made, exam):
    def refusal(video, folder=exam):
        return tracta.error("capsule", "view", video, folder, "--no-browser")

    assert "has 100 frames" in refusal(write_frames(tmp_path / "short", ZONES[:9]))
    assert "another video" in refusal(write_frames(tmp_path / "later", [1] + ZONES[:-1]))
    assert "--model" in refusal(made[0], "nothing") and not (tmp_path / "nothing").exists()
    (exam / "segments.json").write_text("{}")
    assert "segments.json: it is damaged" in refusal(made[0])
    (exam / "segments.json").unlink()
    assert "capsule barriers" in refusal(made[0])


def test_it_segments_in_the_background_and_opens_another_classifiers_result(tracta, tmp_path, made):
    video, model, original = made
    with view(tracta, video, "new", "--model", model, "--fps", 2) as viewer:
        while not (state := json.loads(viewer.ask("state")))["segments"]:
            assert not state["failure"]
            time.sleep(0.02)
        assert state["shareDone"] == 1
    assert files_of(tmp_path / "new") == files_of(original)

    (tmp_path / "zones.txt").write_text("".join(f"{zone or 'NA'}\n" for zone in ZONES))
    tracta("capsule", "barriers", "zones.txt", "-o", "theirs")
    with view(tracta, video, "theirs") as viewer:
        save(viewer, stomach=12)
    assert sorted(files_of(tmp_path / "theirs")) == RESULT_FILES
    assert column_of(tmp_path / "theirs", "section")[11:13] == ["1", "2"]


@pytest.mark.release_only
def test_the_page_plays_scrubs_and_saves_a_dragged_barrier(tracta, made):
    video, model, _ = made
    expect.set_options(timeout=60_000)
    with view(tracta, video, "new", "--model", model, "--fps", 2) as viewer, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path="/usr/bin/chromium", args=["--disable-gpu"])
        page, complaints = browser.new_page(viewport={"width": 900, "height": 600}), []
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("dialog", lambda dialog: complaints.append(dialog.message))
        # The real job is over too soon to be seen.
        working = {**json.loads(viewer.ask("state")), "segments": None, "shareDone": 0.25}
        page.route("**/state", lambda route: route.fulfill(json=working))
        page.goto(viewer.address)
        expect(page.get_by_label("Segmenting")).to_have_attribute("value", "0.25")
        page.unroute("**/state")
        expect(page.locator("h1")).to_have_text(video.name)

        def shows(frame):
            expect(page.locator("#readout")).to_contain_text(f"Frame {frame} of")
            pixel = page.evaluate("[...picture.getContext('2d').getImageData(8, 8, 1, 1).data]")
            assert pixel[:3] == pytest.approx(COLOURS[ZONES[frame]], abs=3)

        page.locator("#colon").get_by_text("Go to").click()
        shows(70)
        speed = page.get_by_label("Speed")
        speed.focus()
        speed.select_option("250")
        for key in ("5", "ArrowLeft"):
            page.keyboard.press(key)
        shows(69)
        expect(speed).to_have_value("250")

        box = page.locator("#whole").bounding_box()

        def drag(start, end, y):
            for frame, press in ((start, page.mouse.down), (end, page.mouse.up)):
                page.mouse.move(box["x"] + 14 + (box["width"] - 28) * frame / 100, box["y"] + y, steps=2)
                press()

        drag(5.5, 96.5, 60)
        shows(96)
        page.keyboard.press("Space")
        shows(99)
        drag(50.5, 50.5, 60)
        expect(page.locator("#readout")).to_contain_text("no scores")

        drag(30, 36, 10)
        shows(36)
        expect(page.locator("#small_bowel")).to_contain_text("Corrected. Automatic: 30")
        expect(page.get_by_text("Gastric")).to_contain_text("0:00:13")
        # A barrier stops short of its neighbour.
        drag(70, 3, 10)
        expect(page.locator("#colon")).to_contain_text("Corrected")
        assert first_frames(segments_in(tracta.folder / "new")) == [10, 30, 70]
        page.locator("#save").click()
        expect(page.locator("#notice")).to_have_text("Saved.")
        assert first_frames(segments_in(tracta.folder / "new")) == [10, 36, 37]

        page.get_by_label("Stomach first frame").fill("50")
        page.locator("#save").click()
        expect(page.locator("#error")).to_contain_text("in that order")
        page.locator("#small_bowel").get_by_text("Reset").click()
        page.get_by_label("Colon first frame").fill("20")
        page.locator("#save").click()
        expect(page.locator("#notice")).to_have_text("Saved.")
        expect(page.locator("#small_bowel")).to_contain_text("Moved by another correction")
        assert first_frames(segments_in(tracta.folder / "new")) == [10, None, 20] and not complaints
