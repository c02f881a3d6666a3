"""Videos that FFmpeg wrote, seen through `tracta info` and `tracta capsule features`."""

import json
import shutil
import subprocess

import pytest
from PIL import Image

FRAMES = 60
H264 = "-c:v libx264 -g 10 -bf 2 -sc_threshold 0 -pix_fmt yuv420p"


def ffmpeg(folder, words):
    subprocess.run(["ffmpeg", "-v", "error", "-threads", "1", *words.split()], cwd=folder, check=True)


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """Each frame has other colours than the last."""
    folder = tmp_path_factory.mktemp("videos")
    outputs = {
        "mjpeg.avi": "-c:v mjpeg -pix_fmt yuvj420p",
        "h264.mp4": f"{H264} -movflags faststart -colorspace bt709",
        "h264.mkv": f"{H264} -color_range pc",
        "h264.ts": H264,
        "h264.avi": H264,
        "bare.h264": H264,
        "ffv1.mkv": "-c:v ffv1 -level 3 -g 10",
        "open.mp4": f"{H264} -x264-params open-gop=1:b-adapt=0:keyint=20",
        "refresh.mp4": "-c:v libx264 -g 20 -bf 0 -x264-params intra-refresh=1 -pix_fmt yuv420p",
        "hevc.mp4": "-c:v libx265 -g 20 -x265-params log-level=none:pools=none:hash=1",
        "raw.avi": "-c:v rawvideo -pix_fmt bgr24",
        "mpeg4.avi": "-c:v mpeg4 -g 10 -bf 2",
        "theora.ogv": "-c:v libtheora",
        "frames.gif": "",
    }
    source = f"-f lavfi -i testsrc2=size=72x48:rate=4:duration={FRAMES / 4},hue=h=37*n"
    ffmpeg(folder, source + "".join(f" -threads 1 {options} {name}" for name, options in outputs.items()))
    (folder / "jpegs").mkdir()
    ffmpeg(folder, "-i mjpeg.avi -c copy mjpeg.mkv -c copy mjpeg.mov -c copy jpegs/%d.jpg")
    return folder


def descriptors(tracta, video, *options):
    """By frame number, for the frames that have one."""
    tracta("capsule", "features", video, "-o", "levels.csv", "--force", *options)
    rows = (line.partition(",") for line in (tracta.folder / "levels.csv").read_text().splitlines()[1:])
    return {int(frame): levels for frame, _, levels in rows if levels.strip(",")}


def packets(video):
    command = ["ffprobe", "-v", "error", "-show_entries", "packet=pos,size", "-of", "json", video]
    listed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["packets"]
    return [(int(packet["pos"]), int(packet["size"])) for packet in listed]


def test_jpeg_frames_are_libjpeg_turbos_in_every_container(tracta, tmp_path, videos):
    for jpeg in (videos / "jpegs").iterdir():
        Image.open(jpeg).save(tmp_path / f"{jpeg.stem}.bmp")
    expected = descriptors(tracta, tmp_path)
    assert len(set(expected.values())) == FRAMES
    for name in ("mjpeg.avi", "mjpeg.mkv", "mjpeg.mov", "jpegs"):
        assert descriptors(tracta, videos / name) == expected, name


@pytest.mark.parametrize(
    "name",
    [
        "h264.mp4",
        "h264.mkv",
        "h264.ts",
        "h264.avi",
        "bare.h264",
        "open.mp4",
        "refresh.mp4",
        "hevc.mp4",
        "mpeg4.avi",
    ],
)
def test_other_codecs_give_ffmpegs_frames_from_any_start(tracta, tmp_path, videos, name):
    ffmpeg(tmp_path, f"-i {videos / name} -fps_mode passthrough -pix_fmt rgba %d.png")
    expected = descriptors(tracta, tmp_path)
    assert descriptors(tracta, videos / name) == expected
    last_shard = descriptors(tracta, videos / name, "--shard", "4/4")
    assert last_shard == {frame: expected[frame] for frame in range(FRAMES * 3 // 4, FRAMES)}


def test_info_gives_the_frames_and_their_times(tracta, videos):
    for name, last_time in {
        "mjpeg.avi": 14.75,
        "h264.ts": 14.75,
        "h264.avi": 14.75,
        "bare.h264": None,
        "jpegs": None,
    }.items():
        result = tracta("info", videos / name, "--json")
        facts = json.loads(result.stdout)
        assert (facts["frames"], facts["size"], facts["last_time_s"]) == (FRAMES, [72, 48], last_time), name
        assert "warning" not in result.stderr


def erased(videos, name, start, end):
    content = (videos / name).read_bytes()
    return content[:start] + bytes(end - start) + content[end:]


def test_dropped_frames_of_another_codec_keep_their_numbers(tracta, tmp_path, videos):
    gap = "-vf select=not(between(n\\,5\\,7)) -fps_mode passthrough"
    ffmpeg(tmp_path, f"-i {videos}/ffv1.mkv {gap} -c:v ffv1 gap.avi {gap} -c:v ffv1 gap.mkv")
    whole = descriptors(tracta, videos / "ffv1.mkv")
    for name in ("gap.avi", "gap.mkv"):
        assert descriptors(tracta, name) == {frame: whole[frame] for frame in whole if not 5 <= frame <= 7}


@pytest.mark.parametrize(
    ("seconds", "warnings"),
    [("(N+2*max(N-55\\,0))/4", []), ("(N+2.5*gt(N\\,20))/4", ["jump by 0.875 s after frame 20"])],
)
def test_a_varying_rate_adds_no_frames(tracta, tmp_path, videos, seconds, warnings):
    times = f"-vf settb=1/1000,setpts={seconds}/TB -fps_mode passthrough -enc_time_base 1/1000"
    ffmpeg(tmp_path, f"-i {videos}/mjpeg.avi {times} -c:v mjpeg varying.mkv")
    facts = tracta.json("info", "varying.mkv")
    assert facts["frames"] == FRAMES
    assert all(part in warning for part, warning in zip(warnings, facts["warnings"], strict=True))


@pytest.mark.parametrize("name", ["raw.avi", "h264.avi", "mpeg4.avi", "ffv1.mkv", "h264.ts"])
def test_erased_frames_shift_nothing(tracta, tmp_path, videos, name):
    places = packets(videos / name)
    (tmp_path / name).write_bytes(erased(videos, name, places[24][0] + 20, places[27][0] + 20))
    whole, found = descriptors(tracta, videos / name), descriptors(tracta, name, "--threads", "3")
    assert found.items() < whole.items() and found.keys() >= {*range(20), *range(40, FRAMES)}
    assert descriptors(tracta, name, "--threads", "1") == found


def test_a_loss_that_no_index_measures_is_warned_of(tracta, tmp_path, videos):
    places = packets(videos / "raw.avi")
    for end, is_warned in ((places[24][0], False), (places[26][0], True)):
        content = erased(videos, "raw.avi", places[24][0], end)
        (tmp_path / "lost.avi").write_bytes(content.replace(b"idx1", b"JUNK"))
        assert ("damaged near frame 25" in tracta("info", "lost.avi").stderr) == is_warned


@pytest.mark.parametrize("name", ["open.mp4", "hevc.mp4", "ffv1.mkv"])
def test_no_frame_is_built_on_a_damaged_one(tracta, tmp_path, videos, name):
    start, size = max(packets(videos / name)[15:25], key=lambda packet: packet[1])
    (tmp_path / name).write_bytes(erased(videos, name, start + size // 3, start + size // 2))
    found = descriptors(tracta, name)
    assert found.items() < descriptors(tracta, videos / name).items() and FRAMES - 1 in found


def test_joined_recordings_follow_each_other(tracta, tmp_path, videos):
    (tmp_path / "twice.ts").write_bytes(2 * (videos / "h264.ts").read_bytes())
    facts = tracta.json("info", "twice.ts")
    assert facts["last_time_s"] == 29.75 and "go back at frame 60" in facts["warnings"][0]
    once = descriptors(tracta, videos / "h264.ts")
    assert descriptors(tracta, "twice.ts") == {frame: once[frame % FRAMES] for frame in range(2 * FRAMES)}


@pytest.mark.parametrize("name", ["theora.ogv", "frames.gif"])
def test_a_missing_end_mark_is_warned_of(tracta, tmp_path, videos, name):
    assert tracta.json("info", videos / name)["warnings"] == []
    content = (videos / name).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) * 3 // 4])
    assert "cut short" in tracta("info", name).stderr


def test_a_long_video_is_the_same_on_any_threads_and_from_any_start(tracta, tmp_path):
    """One stretch is too long for a lane, and the shard starts far enough in for a seek."""
    keys = "-g 9999 -sc_threshold 0 -force_key_frames expr:gt(n,4200)*not(mod(n,50))"
    source = "-f lavfi -i testsrc2=size=16x16:rate=100:duration=44,hue=h=37*n"
    ffmpeg(tmp_path, f"{source} -c:v libx264 -preset ultrafast {keys} long.mp4")
    whole = descriptors(tracta, "long.mp4", "--threads", "1")
    assert len(whole) == 4400 and descriptors(tracta, "long.mp4", "--threads", "3") == whole
    last_shard = descriptors(tracta, "long.mp4", "--shard", "44/44")
    assert last_shard == {frame: whole[frame] for frame in range(4300, 4400)}


@pytest.mark.parametrize("name", ["mjpeg.avi", "h264.mp4", "mjpeg.mkv"])
def test_a_cut_video_gives_the_frames_that_it_has(tracta, tmp_path, videos, name):
    start, size = packets(videos / name)[30]
    (tmp_path / name).write_bytes((videos / name).read_bytes()[: start + size // 2])
    assert "cut short. The 30 frames" in tracta("info", name).stderr
    whole = descriptors(tracta, videos / name)
    assert descriptors(tracta, name) == {frame: whole[frame] for frame in range(30)}


def test_damage_lasts_until_the_next_key_frame(tracta, tmp_path, videos):
    content = bytearray((videos / "h264.mp4").read_bytes())
    start, size = packets(videos / "h264.mp4")[20]
    content[start : start + size] = bytes(size)
    (tmp_path / "damaged.mp4").write_bytes(content)
    whole = descriptors(tracta, videos / "h264.mp4")
    assert descriptors(tracta, "damaged.mp4") == {frame: whole[frame] for frame in whole if frame // 10 != 2}


def test_what_is_no_video_is_refused(tracta, tmp_path, videos):
    shutil.copy(videos / "h264.ts", tmp_path)
    (tmp_path / "empty").mkdir()
    assert "holds no JPEG" in tracta.error("info", "empty")
    for content, cause in (
        ("#EXTM3U\n#EXT-X-TARGETDURATION:15\n#EXTINF:15,\nh264.ts\n#EXT-X-ENDLIST\n", "playlist"),
        ("ffconcat version 1.0\nfile h264.ts\n", "playlist"),
        ("Dear colleague,\n", "not a video"),
        ("", "empty"),
    ):
        (tmp_path / "exam.mp4").write_text(content)
        assert cause in tracta.error("info", "exam.mp4")


@pytest.mark.release_only
def test_without_the_plugin_only_other_videos_fail(tracta, tmp_path, videos):
    tracta.path = shutil.copy(tracta.path, tmp_path)
    assert tracta.json("info", videos / "mjpeg.avi")["frames"] == FRAMES
    message = tracta.error("info", videos / "h264.mp4")
    assert "h264.mp4" in message and "apt-get install libavformat" in message
