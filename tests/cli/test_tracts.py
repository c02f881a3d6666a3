"""The `tracts` commands against MRtrix3, DIPY and closed forms."""

import io
import resource
import subprocess

import fibre_peers as peers
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from fibre_peers import AFFINES, FORMATS, SHAPE, Fibres, assert_same, assert_same_lines, load, mrtrix
from PIL import Image

OBLIQUE = AFFINES["oblique"]
DEVICES = ["cpu", "reference"]


def table(result):
    return pd.read_csv(io.StringIO(result.stdout))


@pytest.fixture(scope="module")
def lines():
    return peers.wandering_lines(OBLIQUE, 800)


@pytest.fixture
def tck(tmp_path, lines):
    return peers.save_tck(tmp_path / "in.tck", lines)


@pytest.fixture
def noise(tmp_path):
    return peers.save_image(
        tmp_path / "noise.nii", np.random.default_rng(3).random(SHAPE, np.float32), OBLIQUE
    )


def save_ramps(folder):
    """Images of each world coordinate, which trilinear sampling gives back exactly."""
    affine = peers.affine_of(peers.TILT * 4, peers.TILT @ [-80, -80, -80])
    world = nib.affines.apply_affine(affine, np.indices((41,) * 3).transpose(1, 2, 3, 0)).astype(np.float32)
    return [
        f"--map={name}={peers.save_image(folder / f'{name}.nii', world[..., i], affine)}"
        for i, name in enumerate("xyz")
    ]


@pytest.mark.parametrize("grid", AFFINES)
def test_filter_keeps_what_tckedit_keeps(tracta, tmp_path, tck, lines, grid):
    labels = np.random.default_rng(4).choice(3, SHAPE, p=[0.9, 0.08, 0.02]).astype(np.uint8)
    peers.save_image(tmp_path / "labels.nii", labels, AFFINES[grid])
    wanted = peers.save_image(tmp_path / "any.nii", np.uint8(labels > 0), AFFINES[grid])
    unwanted = peers.save_image(tmp_path / "two.nii", np.uint8(labels == 2), AFFINES[grid])
    mrtrix(
        "tckedit",
        tck,
        tmp_path / "peer.tck",
        "-include",
        wanted,
        "-include",
        "-10,0,15,25",
        "-exclude",
        unwanted,
        "-minlength",
        8,
        "-maxlength",
        40,
    )
    tracta(
        "tracts",
        "filter",
        tck,
        "-o",
        "out.tck",
        "--include",
        "labels.nii",
        "--include",
        "-10,0,15,25",
        "--exclude",
        "labels.nii:2",
        "--min-length",
        8,
        "--max-length",
        40,
    )
    expected = load(tmp_path / "peer.tck").lines
    assert 10 < len(expected) < len(lines) / 2
    assert_same_lines(load(tmp_path / "out.tck").lines, expected, 0)


def test_filter_by_plane_and_box_keeps_the_right_data(tracta, tmp_path, lines):
    fibres = peers.with_data(lines)
    peers.save_trk(tmp_path / "in.trk", fibres, OBLIQUE)
    tracta(
        "tracts",
        "filter",
        "in.trk",
        "-o",
        "out.trx",
        "--include",
        "plane:y=2",
        "--exclude",
        "box:-15,-50,5,0,50,20",
    )
    in_box = [((line >= [-15, -50, 5]) & (line <= [0, 50, 20])).all(1).any() for line in lines]
    kept = np.array([line[:, 1].min() <= 2 <= line[:, 1].max() for line in lines]) & ~np.array(in_box)
    kept_points = np.repeat(kept, [len(line) for line in lines])
    assert kept.sum() > 10
    expected = Fibres(
        [line for line, keep in zip(lines, kept, strict=True) if keep],
        {name: values[kept_points] for name, values in fibres.on_points.items()},
        {name: values[kept] for name, values in fibres.on_fibres.items()},
    )
    assert_same(load(tmp_path / "out.trx"), expected)


def test_filter_warns_when_nothing_is_kept(tracta, tmp_path, tck):
    assert (
        "no fibre was kept"
        in tracta("tracts", "filter", tck, "-o", "out.tck", "--include", "500,0,0,1").stderr
    )
    assert tracta("tracts", "stats", "out.tck").stdout == "file,fibres,mean_length_mm\nout.tck,0,\n"


def test_merge_joins_formats_in_order(tracta, tmp_path, lines):
    first, second = peers.with_data(lines[:30]), peers.with_data(lines[30:40])
    del second.on_points["rgb"]
    peers.save_tck(tmp_path / "empty.tck", [])
    peers.save_trk(tmp_path / "a.trk", first, OBLIQUE)
    peers.save_trk(tmp_path / "b.trk", second, AFFINES["sagittal"])
    summary = tracta.json("tracts", "merge", "empty.tck", "a.trk", "b.trk", "-o", "out.vtp")
    expected = Fibres(
        lines[:40],
        {"fa": np.concatenate([first.on_points["fa"], second.on_points["fa"]])},
        {"weight": np.concatenate([first.on_fibres["weight"], second.on_fibres["weight"]])},
    )
    assert_same(load(tmp_path / "out.vtp"), expected)
    assert summary["fibres"] == 40 and len(summary["warnings"]) == 1 and "'rgb'" in summary["warnings"][0]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("grid", AFFINES)
def test_density_at_points_is_that_of_tckmap(tracta, tmp_path, tck, grid, device):
    reference = peers.save_image(tmp_path / "scan.nii", np.zeros(SHAPE, np.uint8), AFFINES[grid])
    mrtrix("tckmap", tck, tmp_path / "peer.nii", "-template", reference, "-upsample", 1)
    summary = tracta.json(
        "tracts",
        "density",
        tck,
        "--reference",
        reference,
        "-o",
        "out.nii.gz",
        "--device",
        device,
        "--upsample",
        1,
    )
    found, expected = (nib.load(tmp_path / name) for name in ("out.nii.gz", "peer.nii"))
    np.testing.assert_allclose(found.affine, AFFINES[grid], atol=1e-5)
    found, expected = (nib.as_closest_canonical(image).get_fdata() for image in (found, expected))
    # MRtrix3 places points in single precision, so one on a voxel's face may fall to the other side.
    assert expected.sum() > 1000 and np.abs(found - expected).sum() <= 2
    assert (summary["points_outside"] > 0) == (grid != "oblique") == bool(summary["warnings"])


@pytest.mark.parametrize("device", DEVICES)
def test_density_of_long_steps_is_that_of_tckmap_on_short_ones(tracta, tmp_path, lines, noise, device):
    coarse = [line[::15] for line in lines[:100] if len(line) > 15]
    peers.save_tck(tmp_path / "in.tck", coarse)
    fine = [np.linspace(line[:-1], line[1:], 3000, axis=1).reshape(-1, 3) for line in coarse]
    peers.save_tck(tmp_path / "fine.tck", fine)
    mrtrix("tckmap", tmp_path / "fine.tck", tmp_path / "peer.nii", "-template", noise, "-upsample", 1)
    tracta("tracts", "density", "in.tck", "--reference", noise, "-o", "out.nii", "--device", device)
    found, expected = (nib.load(tmp_path / name).get_fdata() for name in ("out.nii", "peer.nii"))
    # Even that many points miss a few corners.
    assert expected.sum() > 500 and (found >= expected).all() and (found - expected).sum() <= 5


@pytest.mark.parametrize(
    ("options", "expected"),
    [([], [1] * 9), (["--upsample=1"], [1, 0, 0, 0, 1, 0, 0, 0, 1]), (["--upsample=2"], [1, 0] * 4 + [1])],
)
def test_density_counts_only_at_points_when_asked_to(tracta, tmp_path, options, expected):
    peers.save_image(tmp_path / "scan.nii", np.zeros((9, 1, 1), np.uint8), np.eye(4))
    peers.save_tck(tmp_path / "in.tck", [np.float32([[0, 0, 0], [4, 0, 0], [8, 0, 0], [4, 0, 0]])])
    tracta("tracts", "density", "in.tck", "--reference", "scan.nii", "-o", "out.nii", *options)
    assert nib.load(tmp_path / "out.nii").get_fdata().ravel().tolist() == expected


@pytest.mark.parametrize("device", DEVICES)
def test_stats_are_those_of_tckstats_and_tcksample(tracta, tmp_path, tck, noise, device):
    mrtrix("tcksample", tck, noise, tmp_path / "samples.txt")
    rows = (tmp_path / "samples.txt").read_text().splitlines()
    samples = np.array([value for row in rows if not row.startswith("#") for value in row.split()], float)
    found = table(tracta("tracts", "stats", "in.tck", "in.tck", "--map", f"fa={noise}", "--device", device))
    assert list(found) == ["file", "fibres", "mean_length_mm", "fa_mean", "fa_sd"]
    expected = [800, float(mrtrix("tckstats", tck, "-output", "mean")), samples.mean(), samples.std(ddof=1)]
    np.testing.assert_allclose(found.iloc[:, 1:], [expected] * 2, rtol=1e-5)


@pytest.mark.parametrize("device", DEVICES)
def test_stats_leave_out_points_without_a_value(tracta, tmp_path, device):
    peers.save_image(tmp_path / "map.nii", np.float32([np.nan, 2, 4, 6]).reshape(4, 1, 1), np.eye(4))
    peers.save_tck(tmp_path / "in.tck", [np.float32([[x, 0.2, 0] for x in (-3, 0.5, 1.5, 3.4, 3.6)])])
    result = tracta("tracts", "stats", "in.tck", "--map", "m=map.nii", "--device", device)
    assert table(result).m_mean[0] == pytest.approx((3 + 6) / 2)
    assert "3 of 5 points" in result.stderr


@pytest.mark.parametrize(
    ("axis", "direction"), [(0, "left to right"), (1, "back to front"), (2, "bottom to top")]
)
def test_profile_starts_at_the_left_back_or_lower_end(tracta, tmp_path, axis, direction):
    uneven = np.linspace(0, 1, 30) ** 2 * 40 - 20
    lines = [
        np.roll(np.column_stack([uneven, -uneven / 2, np.full(30, side)]), axis, 1) for side in (-1, 0, 1)
    ]
    peers.save_tck(tmp_path / "in.tck", [lines[0][::-1], lines[1][::-1], lines[2], lines[2][:1]])
    result = tracta("tracts", "profile", "in.tck", *save_ramps(tmp_path), "--nodes", 5)
    found = table(result)
    assert list(found) == ["node", "map", "mean", "sd"] and direction in result.stderr
    along, across = (found[found["map"] == "xyz"[i % 3]] for i in (axis, axis + 2))
    assert along.node.tolist() == [0, 1, 2, 3, 4]
    np.testing.assert_allclose(along[["mean", "sd"]].T, [[-20, -10, 0, 10, 20], [0] * 5], atol=1e-4)
    np.testing.assert_allclose(across.sd, 1, atol=1e-4)
    assert "left out 1 fibre of no length" in result.stderr


def test_profile_of_a_curled_bundle_is_that_of_dipy(tracta, tmp_path, noise):
    from dipy.stats.analysis import afq_profile

    random = np.random.default_rng(5)
    centre = nib.affines.apply_affine(OBLIQUE, np.array(SHAPE) / 2)
    # The ends nearly meet, and some cross over, so they alone cannot tell which way a fibre runs.
    angles = [np.linspace(-1, 1, 50) * random.uniform(2.7, 3.3) for _ in range(100)]
    lines = [centre + random.uniform(6, 9) * np.column_stack([np.sin(a), np.cos(a), 0 * a]) for a in angles]
    peers.save_tck(tmp_path / "in.tck", [line[:: random.choice([-1, 1])] for line in lines])
    tracta("tracts", "profile", "in.tck", "--map", f"fa={noise}", "-o", "out.csv", "--plot", "out.png")
    expected = afq_profile(nib.load(noise).get_fdata(), nib.streamlines.ArraySequence(lines), OBLIQUE)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")["mean"], expected, atol=1e-5)
    assert len(Image.open(tmp_path / "out.png").convert("RGB").getcolors(1 << 16)) > 10


def test_threads_change_no_byte(tracta, tmp_path, lines, noise):
    peers.save_trk(tmp_path / "in.trk", peers.with_data(lines * 3), OBLIQUE)
    for command, name in [
        (["filter", "--include", "plane:y=2"], "out.trx"),
        (["density", "--reference", noise], "out.nii"),
        (["stats", "--map", f"a={noise}"], "out.csv"),
        (["profile", "--map", f"a={noise}"], "out.csv"),
    ]:
        results = set()
        for threads in (1, 5):
            tracta("tracts", *command, "in.trk", "-o", name, "--force", "--threads", threads)
            results.add((tmp_path / name).read_bytes())
        assert len(results) == 1, command


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("convert in.tck -o out.txt", 2, ".tck, .trk"),
        ("merge noise.nii in.tck -o in.tck --force", 1, "also an input"),
        ("convert missing.trx -o out.tck", 1, "No such file"),
        ("filter in.tck -o out.tck --min-length 9 --max-length 8", 2, "above"),
        ("density in.tck --reference noise.nii -o out.png", 2, ".nii.gz"),
        ("density in.tck --reference noise.nii -o noise.nii --force", 1, "also an input"),
        ("stats in.tck --map noise.nii", 2, "takes a name"),
        ("stats in.tck --map a=noise.nii --map a=noise.nii", 2, "twice"),
        ("stats in.tck --map a=colour.nii", 1, "3 volumes"),
        ("stats in.tck --json", 2, "standard output"),
        ("profile empty.tck --map a=noise.nii", 1, "no fibre"),
        ("profile in.tck --map a=noise.nii --nodes 1", 2, "--nodes"),
        ("profile in.tck --map a=noise.nii --plot out.pdf", 2, ".png"),
    ],
)
def test_mistakes_are_named_and_change_nothing(tracta, tmp_path, tck, noise, words, status, cause):
    peers.save_tck(tmp_path / "empty.tck", [])
    peers.save_image(tmp_path / "colour.nii", np.zeros((2, 2, 2, 3), np.uint8), np.eye(4))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = tracta("tracts", *words.split(), status=status)
    assert cause in result.stderr and result.stdout == ""
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("extension", FORMATS)
def test_an_old_output_survives_a_limit_on_file_size(tracta, tmp_path, tck, extension):
    output = tmp_path / f"out.{extension}"
    tracta("tracts", "convert", tck, "-o", output)
    old = output.read_bytes()

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(old) - 1, len(old) - 1))

    assert "ulimit -f" in tracta.error("tracts", "convert", tck, "-o", output, "--force", preexec_fn=limit)
    assert output.read_bytes() == old and set(tmp_path.iterdir()) == {tck, output}


@pytest.mark.release_only
def test_memory_does_not_grow_with_the_fibres(tracta, tmp_path, noise):
    def peaks(fibres):
        peers.save_tck(tmp_path / "part.tck", [np.float32([[0, 0, 0], [1, 1, 1]])] * 10_000)
        commands = [["merge", *["part.tck"] * (fibres // 10_000), "-o", "all.tck"]]
        for source, output in zip(FORMATS, FORMATS[1:] + ["tck"], strict=True):
            commands.append(["filter", f"all.{source}", "-o", f"all.{output}", "--include", noise])
        commands += [
            ["density", "all.tck", "--reference", noise, "-o", "out.nii"],
            ["stats", "all.tck", "--map", f"a={noise}"],
            ["profile", "all.tck", "--map", f"a={noise}", "--nodes", 2],
        ]
        for command in commands:
            timed = [
                "time",
                "-f",
                "%M",
                *tracta.command("tracts", *command, "--force", "--quiet", "--threads", 1),
            ]
            yield int(subprocess.run(timed, cwd=tmp_path, check=True, capture_output=True).stderr.split()[-1])

    # In KiB. Four bytes a fibre would come to 3,500.
    growth = np.subtract(list(peaks(1_000_000)), list(peaks(100_000)))
    assert growth.max() < 1500, growth
