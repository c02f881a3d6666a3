"""`tracta.image`, `tracta.capsule` and `tracta.dna`, the examples and the stub."""

import ast
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from PIL import Image
from studies import FRAMES, write_exam
from tracta import DataWarning, Error, UsageError, _native, capsule, dna, image

RANDOM = np.random.default_rng(0)
PICTURE = RANDOM.integers(0, 256, (37, 53, 4), np.uint8)
GUIDE = "GATTACAGGCTTAGCCATGC"
FLANKS = ["".join(RANDOM.choice(list("ACGT"), 300)) for _ in range(3)]


def reverse_complement(bases):
    return bases[::-1].translate(str.maketrans("ACGT", "TGCA"))


def run_example(name, folder, *arguments):
    script = ROOT / "python/examples" / name
    return subprocess.check_output([sys.executable, script, *arguments], cwd=folder, text=True)


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "i2", "i8", "f2", "f8"])
def test_any_layout_and_type_gives_numpys_counts(dtype):
    typed = (PICTURE.astype(int) * (257 if dtype.endswith("u2") else 1)).astype(dtype)
    for view in (
        lambda a: a,
        lambda a: a[..., :3],
        lambda a: a[..., 2::-1],
        lambda a: np.asfortranarray(a[::-1, ::-1]),
        lambda a: a[3:20:2, 5:40],
        lambda a: a[::-1, ::-1].swapaxes(0, 1),
        lambda a: a[:1, ::3],
        lambda a: a[:, :1],
        lambda a: np.broadcast_to(a[0], (5, 53, 4)),
    ):
        colours = view(PICTURE)[..., :3].reshape(-1, 3).astype(int)
        by_colour = np.stack([np.bincount(column, minlength=256) for column in colours.T], 1)
        grey = np.bincount((colours @ [19595, 38470, 7471] + 32768) >> 16, minlength=256)
        np.testing.assert_array_equal(image.histogram(view(typed)), grey)
        np.testing.assert_array_equal(image.histogram(view(typed), channels="rgb"), by_colour)
        np.testing.assert_array_equal(image.histogram(view(typed)[..., 1]), by_colour[:, 1])


@pytest.mark.parametrize(
    "bad",
    [
        PICTURE / 255,
        PICTURE[0, 0],
        PICTURE.T,
        PICTURE[:0],
        [[-1]],
        [[256]],
        [[np.nan]],
        Image.new("P", (2, 2)),
    ],
)
def test_what_is_no_picture_raises(bad):
    with pytest.raises(UsageError):
        image.histogram(bad)


def test_the_image_example_reads_a_file(tmp_path):
    Image.fromarray(np.uint8([[[255, 0, 0], [90, 90, 90], [90, 90, 90], [255, 255, 0]]])).save(
        tmp_path / "a.png"
    )
    assert run_example("levels.py", tmp_path, "a.png").split() == [
        "median",
        "90",
        "saturated",
        "[0.5",
        "0.25",
        "0.",
        "]",
    ]


def test_capsule_results_equal_the_commands(tracta, tmp_path):
    write_exam(tmp_path / "exam")
    tracta("capsule", "train", "manifest.csv", "-o", "model")
    assert "{'stomach': 10, 'small_bowel': 20, 'colon': 30}" in run_example(
        "transit.py", tmp_path, "exam", "model"
    )
    frames = np.stack([Image.open(tmp_path / f"exam/{frame}.jpg") for frame in range(FRAMES)])
    (tmp_path / "exam/5.jpg").write_bytes(b"damaged")
    tracta("capsule", "segment", "exam", "--model", "model", "--fps", 3, "--set", "colon=28", "-o", "out")

    classifier = capsule.Classifier(tmp_path / "model")
    with pytest.warns(DataWarning):
        scores, times = classifier.score_video(tmp_path / "exam", fps=3)
        descriptors = capsule.describe(tmp_path / "exam")
    written = pd.read_csv(tmp_path / "out/frames.csv")
    np.testing.assert_allclose(scores, written[["d1", "d2", "d3", "d4"]], rtol=1e-6)
    np.testing.assert_array_equal(classifier.score(descriptors.astype(float, order="F")), scores)
    assert np.isnan(scores[5]).all() and not descriptors[5].any()
    segments = json.loads((tmp_path / "out/segments.json").read_text())
    assert capsule.barriers(scores, times, corrections={"colon": 28}) == segments
    assert capsule.barriers(written["zone"], written["time_s"], corrections={"Colon": 28}) == segments
    from_arrays = capsule.describe(np.asfortranarray(frames, np.int32))
    np.testing.assert_array_equal(np.delete(from_arrays, 5, 0), np.delete(descriptors, 5, 0))
    for bad in (descriptors[0], descriptors + 9):
        with pytest.raises(UsageError):
            classifier.score(bad)


def test_frames_may_come_in_one_reused_buffer():
    frames = RANDOM.integers(0, 256, (3, 4, 4, 3), np.uint8)
    buffer = np.empty_like(frames[0])
    rows = capsule.describe(np.add(frame, 0, out=buffer) for frame in frames)
    assert len(np.unique(rows, axis=0)) == 3 and (rows == capsule.describe(frames)).all()


def test_pure_red_fills_the_last_bin_and_the_worked_example_holds():
    [descriptor] = capsule.describe([np.full((4, 4, 3), [255, 0, 0])])
    assert descriptor.tolist() == [0] * 255 + [15] and capsule.describe([]).shape == (0, 256)
    zones = list(map(int, "1111122232123333343444444"))
    assert capsule.barriers(zones)["first_frame"] == {"stomach": 5, "small_bowel": 12, "colon": 19}
    assert capsule.barriers(zones, ranges={"colon": (21, 22)})["first_frame"]["colon"] == 21
    with pytest.warns(DataWarning, match="put the colon in the exam"):
        capsule.barriers(zones[:16], ranges={"colon": (14, 15)})


@pytest.mark.parametrize(
    "call",
    [
        lambda: capsule.describe(PICTURE),
        lambda: capsule.describe("missing.avi"),
        lambda: capsule.Classifier(__file__),
        lambda: capsule.describe([Image.new("CMYK", (2, 2))]),
        lambda: capsule.barriers([]),
        lambda: capsule.barriers([1, 2, 3], [1, np.nan, 0]),
        lambda: capsule.barriers([1, 5]),
        lambda: capsule.barriers([1, 2], [0.0]),
        lambda: capsule.barriers([1, 2], ranges={"liver": (0, 1)}),
        lambda: capsule.barriers([1, 2], corrections={"colon": 7}),
        lambda: capsule.barriers([1, 2], corrections={"colon": 1, "4": 0}),
        lambda: dna.Index(__file__),
        lambda: dna.build_index("missing.fa", "missing.idx"),
        lambda: image.histogram(__file__),
    ],
)
def test_bad_input_raises(call):
    with pytest.raises(Error):
        call()


@pytest.fixture
def genome(tmp_path):
    """The guide before TGG at a:300, and with one mismatch on the reverse strand of b, without a PAM."""
    other = reverse_complement("T" + GUIDE[1:] + "TAA")
    path = tmp_path / "genome.fa"
    path.write_text(f">a\n{FLANKS[0]}{GUIDE}TGG{FLANKS[1]}\n>b x\n{other}{FLANKS[2]}\n")
    return path


@pytest.mark.parametrize(("kind", "device"), [("sa", "cpu"), ("fm", "cpu"), ("sa", "opencl")])
def test_planted_hits_are_found(genome, kind, device):
    dna.build_index(genome, genome.with_suffix(".idx"), kind=kind)
    index = dna.Index(genome.with_suffix(".idx"), device=device)
    assert index.contigs == (("a", 623), ("b", 323))
    reads = ["", GUIDE.lower().replace("t", "u"), "C" * 30, FLANKS[2][10:60].encode()]
    hits = index.search(iter(reads), mismatches=1)
    found = zip(hits.read, hits.contig, hits.position, hits.reverse, hits.mismatches, strict=True)
    assert list(found) == [(1, 0, 300, False, 0), (1, 1, 3, True, 1), (3, 1, 33, False, 0)]
    assert hits.totals.tolist() == [0, 2, 0, 1]
    for options in ({"best": True}, {"max_hits": 1}, {"strand": "forward"}, {"pam": "NGG"}):
        assert index.search(GUIDE, mismatches=1, **options).position.tolist() == [300]
    for options in ({"drop_over": 1}, {"count_only": True}):
        hits = index.search(np.array([GUIDE]), mismatches=1, **options)
        assert (len(hits), hits.totals.tolist()) == (0, [2])
    assert len(index.search([])) == 0
    for reads, options in (
        ("MKLVPE", {}),
        ([1], {}),
        ({"g": GUIDE}, {}),
        (GUIDE, {"mismatches": 4}),
        (GUIDE, {"pam": "!"}),
    ):
        with pytest.raises(UsageError):
            index.search(reads, **options)


def test_files_equal_the_commands_and_are_not_replaced(tracta, tmp_path, genome):
    assert run_example("off_targets.py", tmp_path, genome, GUIDE) == f"{GUIDE} a 300 + 0\n"
    (tmp_path / "reads.fa").write_text(f">guide\n{GUIDE}\n>none\n{'C' * 30}\n")
    index = dna.Index(tmp_path / "genome.idx")
    counts = index.search_file(tmp_path / "reads.fa", tmp_path / "hits.sam", mismatches=1)
    assert counts == {"reads": 2, "no_hit": 1, "one_hit": 0, "several_hits": 1, "hits": 2}
    printed = tracta("dna", "search", "genome.idx", "reads.fa", "--mismatches", 1).stdout
    with pytest.raises(Error, match="exists"):
        index.search_file(tmp_path / "reads.fa", tmp_path / "hits.sam")
    assert (tmp_path / "hits.sam").read_text() == printed


@pytest.mark.parametrize("other_bases", [GUIDE, GUIDE * 1000])
def test_an_open_index_outlives_a_rename_and_refuses_once_written_into(genome, tmp_path, other_bases):
    path, other = tmp_path / "genome.idx", tmp_path / "other.fa"
    other.write_text(f">c\n{other_bases}\n")
    dna.build_index(genome, path)
    replaced = dna.Index(path)
    dna.build_index(other, path, force=True)
    assert replaced.search(GUIDE).position.tolist() == [300]

    written = dna.Index(path)
    dna.build_index(genome, tmp_path / "copied.idx")
    path.write_bytes((tmp_path / "copied.idx").read_bytes())
    for call in (
        lambda: written.contigs,
        lambda: written.search(GUIDE),
        lambda: written.search_file(other, tmp_path / "hits.sam"),
    ):
        with pytest.raises(Error, match=r"genome\.idx: the index was changed"):
            call()


def test_the_diffusion_example_runs_on_a_real_scan(tmp_path, data):
    assert run_example("fibres.py", tmp_path, data / "siemens-sagittal/dwi.nii.gz").startswith("1000 fibres")
    assert {path.name for path in tmp_path.iterdir()} == {"fa.nii.gz", "midline.tck"}


def test_the_stub_names_what_the_module_has():
    def name_of(node):
        if isinstance(node, ast.AnnAssign) and node.value is None:
            return node.target.id
        return getattr(node, "name", "_")

    def declared(scope):
        return {name_of(node): node for node in scope.body}

    def public(names):
        return {name for name in names if name[0] != "_"}

    stub = declared(ast.parse((ROOT / "python/tracta/_native.pyi").read_text()))
    assert public(stub) == public(dir(_native))
    for name, node in stub.items():
        if isinstance(node, ast.ClassDef):
            assert public(declared(node)) == public(dir(getattr(_native, name)))
