"""tracta hist, against NumPy's counts of known pixels."""

import contextlib
import csv
import hashlib
import io
import itertools
import struct
import subprocess

import numpy as np
import pytest
from guides import run_guide
from picture_files import bmp_header, bmp_palette, png, tiff
from PIL import Image

NOISE = np.random.default_rng(0).integers(0, 65536, (37, 43, 4), np.uint16)
BYTES = (NOISE >> 8).astype(np.uint8)


def counts_of(samples, channels):
    levels = np.atleast_3d(samples >> (8 * samples.itemsize - 8)).astype(np.int64)
    rgb = levels[..., :3] if levels.shape[2] > 2 else levels[..., [0, 0, 0]]
    planes = [(rgb @ [19595, 38470, 7471] + 32768) >> 16] if channels == "grey" else np.moveaxis(rgb, 2, 0)
    return np.transpose([np.bincount(plane.ravel(), minlength=256) for plane in planes]).tolist()


def check_files(tracta, expected, *options):
    """`expected` maps each of several files to its samples."""
    for channels, titles in (("grey", ["count"]), ("rgb", ["r", "g", "b"])):
        header, *rows = csv.reader(
            tracta("hist", *expected, "--channels", channels, *options).stdout.splitlines()
        )
        assert header == ["file", "level", *titles]
        assert [row[:2] for row in rows] == [
            [str(file), str(level)] for file in expected for level in range(256)
        ]
        for index, (file, samples) in enumerate(expected.items()):
            counts = [[int(cell) for cell in row[2:]] for row in rows[256 * index :][:256]]
            assert counts == counts_of(samples, channels), file


def check_contents(tracta, cases, *options):
    """`cases` maps a name to a file's bytes and its samples."""
    for name, (content, _) in cases.items():
        (tracta.folder / name).write_bytes(content)
    check_files(tracta, {name: samples for name, (_, samples) in cases.items()}, *options)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def as_pillow_reads(content):
    return content, np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))


def test_one_image_gives_256_rows(tracta, tmp_path):
    Image.fromarray(np.array([[0, 7, 7]], np.uint8)).save(tmp_path / "a.bmp")
    counts = {0: 1, 7: 2}
    assert tracta("hist", "a.bmp").stdout == "level,count\n" + "".join(
        f"{k},{counts.get(k, 0)}\n" for k in range(256)
    )
    assert tracta("hist", "a.bmp", "--channels", "rgb").stdout.startswith("level,r,g,b\n0,1,1,1\n1,0,0,0\n")
    assert tracta.json("hist", "a.bmp", "-o", "a.csv")["pixels"] == 3
    tracta("hist", "a.bmp", "--json", status=2)
    tracta("hist", "a.bmp", "--plot", "a.jpg", status=2)
    tracta("hist", "a.bmp", "-o", "a.bmp", "--force", status=1)


def test_every_file_of_the_bmp_suite(tracta, data):
    suite = data.parent / "images/bmpsuite-good"
    rows = list(csv.DictReader((suite / "expected.csv").read_text().splitlines()))
    assert len(rows) == 27
    # No one decoder reads them all, so each file's picture is whichever has its checksum.
    pictures = []
    for row in rows:
        with contextlib.suppress(OSError, ValueError):
            pictures.append(np.asarray(Image.open(suite / row["file"]).convert("RGB")))
    for name, shifts, mosts in (("rgb16", [10, 5, 0], [31, 31, 31]), ("rgb16-565", [11, 5, 0], [31, 63, 31])):
        words = np.frombuffer((suite / f"{name}.bmp").read_bytes()[-64 * 256 :], "<u2").reshape(64, 128, 1)
        pictures.append(np.rint((words[::-1, :127] >> shifts & mosts) * 255 / mosts).astype(np.uint8))
    by_checksum = {hashlib.md5(picture.tobytes()).hexdigest(): picture for picture in pictures}
    check_files(tracta, {suite / row["file"]: by_checksum[row["md5_of_rgb_top_down"]] for row in rows})


def test_corners_of_bmp(tracta):
    grey = BYTES[:, :40, 0]
    odd_masks = struct.pack("<3I", 0xFF, 0xFF000000, 0xFF00)
    runs = b"\2\1\0\2\1\1\1\2\0\1"
    check_contents(
        tracta,
        {
            "reversed": (
                bmp_header(40, 37, 8, palette=bmp_palette(range(255, -1, -1))) + grey.tobytes(),
                255 - grey,
            ),
            "unused-masks": (
                bmp_header(43, 37, 32, 0, masks=odd_masks, header_bytes=124) + BYTES.tobytes(),
                BYTES[..., 2::-1],
            ),
            "masks": (
                bmp_header(43, 37, 32, 3, masks=odd_masks, header_bytes=108) + BYTES.tobytes(),
                BYTES[..., [0, 3, 1]],
            ),
            "jump": (bmp_header(4, 3, 8, 1, bmp_palette([5, 6, 7])) + runs, np.uint8([[6, 6, 7] + 9 * [5]])),
        },
    )


@pytest.mark.parametrize("device", ["cpu", pytest.param("opencl", marks=pytest.mark.release_only)])
def test_what_pillow_saves(tracta, device):
    colour = Image.fromarray(BYTES, "RGBA")
    images = {mode: colour.convert(mode) for mode in ("1", "L", "LA", "RGB", "RGBA")}
    images["P"] = images["RGB"].quantize(13)
    ways = [("PNG", images, {}), ("BMP", ["1", "L", "P", "RGB"], {}), ("PPM", ["L", "RGB"], {})]
    ways += [("JPEG", ["L", "RGB"], {"progressive": progressive}) for progressive in (False, True)]
    ways += [("TIFF", images, {"compression": name}) for name in ("raw", "tiff_lzw", "packbits")]
    ways += [("TIFF", ["1"], {"compression": "group4"}), ("TIFF", ["RGB"], {"compression": "jpeg"})]
    ways += [("TIFF", ["RGB"], {"big_tiff": True})]
    cases = {
        f"{index}-{mode}.{kind}": as_pillow_reads(saved(images[mode], kind, **options))
        for index, (kind, modes, options) in enumerate(ways)
        for mode in modes
    }
    check_contents(tracta, cases, "--device", device)


def test_png_and_tiff_of_every_depth_and_layout(tracta):
    cases = {"white-is-0": (tiff(NOISE[..., :1], photometric=0), 65535 - NOISE[..., 0])}
    for whole, channels in itertools.product((BYTES, NOISE), (1, 2, 3, 4)):
        samples, name = whole[..., :channels], f"{whole.dtype}x{channels}"
        cases |= {f"{name}-{interlaced}.png": (png(samples, interlaced), samples) for interlaced in (0, 1)}
        for layout in ("<000", ">000", ">101", "<010", ">010", "<001", ">011", ">111"):
            cases[f"{name}-{layout[1:]}{ord(layout[0])}.tif"] = (
                tiff(samples, layout[0], *map(int, layout[1:])),
                samples,
            )
    check_contents(tracta, cases)


def test_netpbm_is_scaled_by_its_largest_value(tracta):
    check_contents(
        tracta,
        {
            "words": (
                b"P5\n# made here\n43 37\n65535\n" + NOISE[..., 0].astype(">u2").tobytes(),
                NOISE[..., 0],
            ),
            "starts-with-blanks": (b"P5 3 1 255\n\n #", np.uint8([[10, 32, 35]])),
            "crlf": (b"P5\r\n2 1\r\n255\r\nab", np.uint8([[97, 98]])),
            "text": (b"P2\r\n3 1 # size\r\n15\r\n0 1\t15", np.uint8([[0, 17, 255]])),
            "12-bit": (b"P5 2 1 4095\n\x08\x00\x0f\xff", np.uint8([[128, 255]])),
        },
    )


def damaged_files():
    image = Image.fromarray(BYTES[..., :3])
    whole = {kind: saved(image, kind) for kind in ("BMP", "PNG", "JPEG", "PPM", "TIFF")}
    progressive = saved(image, "JPEG", progressive=True)
    deflated = tiff(BYTES, deflate=True)
    return {
        **{f"cut.{kind}": (content[: len(content) * 2 // 3], "cut short") for kind, content in whole.items()},
        "few-scans.jpg": (progressive[: progressive.rindex(b"\xff\xda")], "cut short"),
        "flipped.png": (whole["PNG"][:200] + b"????" + whole["PNG"][204:], "damaged"),
        "flipped.tif": (deflated[:200] + b"????" + deflated[204:], "damaged"),
        "empty.png": (b"", "empty"),
        "text.png": (b"level,count\n", "not a BMP"),
        "huge.bmp": (bmp_header(2**31 - 1, -(2**31), 24), "over the limit"),
        "index.bmp": (bmp_header(4, 1, 8, palette=bmp_palette([1, 2])) + b"\0\1\2\0", "index 2"),
        "overrun.bmp": (bmp_header(4, 2, 8, 1, bmp_palette([1])) + b"\x09\0\0\1", "end of its row"),
        "over.pgm": (b"P2\n2 1\n15\n3 16\n", "line 4"),
        "float.tif": (saved(image.convert("F"), "TIFF"), "floating-point"),
        "cmyk.jpg": (saved(image.convert("CMYK"), "JPEG"), "CMYK"),
    }


def test_a_damaged_image_is_named_and_nothing_is_written(tracta, tmp_path):
    (tmp_path / "good.png").write_bytes(png(BYTES))
    for name, (content, cause) in damaged_files().items():
        (tmp_path / name).write_bytes(content)
        message = tracta.error("hist", "good.png", name, "-o", "out.csv", "--plot", "out.png")
        assert message.startswith(f"tracta: error: {name}: ") and cause in message.partition(name)[2], message
        assert message.count("\n") == 1 and not list(tmp_path.glob("*out*"))


def test_a_stack_is_warned_of_and_described(tracta, tmp_path):
    page = Image.fromarray(NOISE[..., 0])
    page.save(tmp_path / "stack.tif", save_all=True, append_images=[page, page])
    assert "first of its 3 pages" in tracta("hist", "stack.tif").stderr
    facts = tracta.json("info", "stack.tif")
    assert [facts[key] for key in ("format", "size", "samples", "pages")] == [
        "TIFF",
        [43, 37],
        "16-bit grey",
        3,
    ]


def test_the_plot_puts_each_colour_at_its_level(tracta, tmp_path):
    Image.new("RGB", (9, 9), (230, 128, 20)).save(tmp_path / "a.png")
    tracta("hist", "a.png", "--channels", "rgb", "--plot", "plot.png")
    plot = np.asarray(Image.open(tmp_path / "plot.png").convert("RGB"), int)
    row = plot[len(plot) // 2]
    red, green, blue = (
        np.flatnonzero((np.ptp(row, axis=1) > 30) & (row.argmax(1) == k)).mean() for k in range(3)
    )
    assert (red - blue) / (green - blue) == pytest.approx(210 / 108, rel=0.01)


@pytest.mark.release_only
def test_over_4_gigabytes_of_one_level_are_counted_in_place(tracta, tmp_path):
    side, header = 65537, bmp_header(65537, 65537, 8, palette=bmp_palette(range(256)))
    with (tmp_path / "black.bmp").open("wb") as file:
        file.write(header)
        file.truncate(len(header) + side * 65540)
    command = ["/usr/bin/time", "-f", "%M", *tracta.command("hist", "black.bmp", "--threads", 1, "--quiet")]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    (tmp_path / "black.bmp").unlink()
    assert result.stdout.splitlines()[1] == f"0,{side * side}"
    assert int(result.stderr) < 64 * 1024


def test_the_guide(tmp_path):
    for name in ("slide.tif", "day1.png", "day2.png"):
        Image.fromarray(BYTES).save(tmp_path / name)
    run_guide("histogram.md", tmp_path)
    assert len((tmp_path / "days.csv").read_text().splitlines()) == 1 + 2 * 256
