"""`dwi fod`, against MRtrix3 and against a phantom's known fibres."""

import nibabel as nib
import numpy as np
import pytest
from guides import run_guide, run_python_of
from phantoms import (
    OBLIQUE,
    TURN,
    degrees_between,
    load,
    nrrd_fields,
    peer,
    save,
    save_nrrd,
    save_scan,
    table,
)

ONE_THREAD = ["-nthreads", 0, "-quiet"]
PLAIN = ["--format", "nii", "--force"]


def save_tissues(folder, shells=(1000, 3000), count=24, affine=OBLIQUE):
    """Slabs of white matter, grey matter and CSF. Returns the fibres' axes, which are 0 outside the first."""
    random = np.random.default_rng(0)
    directions, _ = table(count * len(shells))
    b_values = np.r_[0, np.tile(shells, count)].astype(float)
    axes = random.normal(size=(11, 10, 3, 3))
    axes /= np.linalg.norm(axes, axis=-1, keepdims=True)
    axes[7:] = 0
    diffusivity = np.r_[[0.2e-3] * 7, 0.8e-3, 0.8e-3, 0.8e-3, 3e-3][:, None, None, None]
    signal = 1000 * np.exp(-b_values * (diffusivity + 1.5e-3 * (axes @ directions.T) ** 2))
    save_scan(folder, affine, (directions, b_values), signal + random.normal(0, 0.05, signal.shape))
    return axes


def fod_words(*options, output="out"):
    return ["dwi", "fod", "dwi.nii", "-o", output, "--mask", "none", *PLAIN, *options]


def everywhere(tracta):
    """A mask of the whole phantom, in which the responses are then estimated."""
    image = nib.load(tracta.folder / "dwi.nii")
    save(tracta.folder / "all.nii", np.ones(image.shape[:3]), image.affine)
    return ["dwi", "fod", "dwi.nii", "--mask", "all.nii", *PLAIN]


def names_in(folder):
    return {path.name.partition(".")[0] for path in folder.iterdir()} - {"tracta"}


@pytest.mark.parametrize(
    ("shells", "method", "tissues"),
    [
        ((2000,), "auto", []),
        ((1000, 3000), "auto", ["gm", "csf"]),
        ((1000, 3000), "csd", []),
        ((2000,), "msmt", ["csf"]),
    ],
)
def test_each_method_finds_the_fibres_and_takes_its_responses_back(tracta, tmp_path, shells, method, tissues):
    axes = save_tissues(tmp_path, shells)
    summary = tracta.json(*everywhere(tracta), "-o", "out", "--method", method)
    responses = [f"response_{tissue}" for tissue in ["wm", *tissues]]
    assert summary["fod"]["method"] == ("msmt" if tissues else "csd")
    assert names_in(tmp_path / "out") == {"fod", "peaks", "mask", *tissues, *responses}
    fod = load(tmp_path / "out/fod.nii")
    assert degrees_between(load(tmp_path / "out/peaks.nii")[:7, ..., :3], axes[:7]).max() < 4
    np.testing.assert_allclose(np.sqrt(4 * np.pi) * fod[:7, ..., 0], 1, atol=0.12)
    for tissue in tissues:
        slab = load(tmp_path / f"out/{tissue}.nii")[8 if tissue == "gm" else 10]
        np.testing.assert_allclose(np.sqrt(4 * np.pi) * slab, 1, atol=0.01)

    given = ["--response", *(f"out/{name}.txt" for name in responses)]
    result = tracta(*fod_words("--method", method, "--maps", "fod", *given, output="again"))
    assert names_in(tmp_path / "again") == {"fod"} and "warning" not in result.stderr
    np.testing.assert_array_equal(load(tmp_path / "again/fod.nii"), fod)


def test_threads_change_no_byte_of_fods(tracta, tmp_path):
    save_tissues(tmp_path, (2000,), count=12)
    image = nib.load(tmp_path / "dwi.nii")
    save(tmp_path / "dwi.nii", np.tile(image.get_fdata(), (1, 1, 2, 1)), image.affine)
    for threads in (1, 2):
        tracta(*everywhere(tracta), "-o", threads, "--threads", threads)
    for name in ("fod.nii", "peaks.nii", "response_wm.txt"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()


WHITE = "3500 0 0\n1900 -700 130\n900 -700 340\n"
GREY = "3500\n1600\n320\n"
CSF = "3500\n180\n1\n"


@pytest.mark.parametrize(
    ("responses", "culprit", "cause"),
    [
        (["3500 0 0\n900 -700 340\n", GREY, CSF], 0, "wrong number of shells: 2 rows, for a scan with 3"),
        (["900 -700 340\n"], 0, "--method csd"),
        ([WHITE, GREY + "9\n", CSF], 1, "wrong number of shells"),
        ([GREY, WHITE, CSF], 0, "not that of a fibre"),
        ([WHITE, WHITE, CSF], 1, "not isotropic"),
        ([WHITE, CSF, GREY], 2, "not that of CSF"),
        ([WHITE, "320\n1600\n3500\n"], 1, "rising b"),
        (["# Shells: 0,1000,2000\n" + WHITE], 0, "b = 2000, and the scan's is at b = 3000"),
        ([WHITE.replace("130", "nan")], 0, "line 2"),
        ([WHITE.replace(" 130", "")], 0, "line 2"),
        ([WHITE, "0\n0\n0\n"], 1, "no signal"),
        ([""], 0, "no rows of numbers"),
    ],
)
def test_a_wrong_response_is_refused_by_name(tracta, tmp_path, responses, culprit, cause):
    save_tissues(tmp_path)
    for index, text in enumerate(responses):
        (tmp_path / f"{index}.txt").write_text(text)
    message = tracta.error(*fod_words("--response", *(f"{index}.txt" for index in range(len(responses)))))
    assert f"{culprit}.txt" in message and cause in message
    assert not (tmp_path / "out").exists()


def test_a_response_is_read_however_it_was_saved(tracta, tmp_path):
    save_tissues(tmp_path, (3000,))
    forms = [
        "900.5 -700 340\n",
        "900.5\n-700\n340\n",
        "# Shells: 0,3000\r\n3500\t0\t0\r\n\r\n900.5\t-700\t340",
        "\ufeffWhite matter\n900,5;-700;340\n",
    ]
    results = []
    for text in forms:
        (tmp_path / "wm.txt").write_text(text)
        tracta(*fod_words("--response", "wm.txt"))
        assert np.loadtxt(tmp_path / "out/response_wm.txt").tolist() == [900.5, -700, 340]
        results.append((tmp_path / "out/fod.nii").read_bytes())
    assert len(set(results)) == 1
    (tmp_path / "wm.txt").write_text("9.005 -7 3.4\n")
    assert "another scale" in tracta(*fod_words("--response", "wm.txt")).stderr


def test_what_cannot_be_deconvolved_is_refused(tracta, tmp_path):
    save_tissues(tmp_path, (1000,), count=11)
    assert "too few directions for deconvolution: the scan has 11" in tracta.error(*fod_words())
    directions, b_values = table(60)
    save_scan(tmp_path, gradients=(directions[:31], b_values[:31]))
    assert "do not cover the sphere" in tracta.error(*fod_words())

    save_tissues(tmp_path)
    for name, slabs in (("grey.nii", np.s_[6:]), ("white.nii", np.s_[:7])):
        mask = np.zeros((11, 10, 3))
        mask[slabs] = 1
        save(tmp_path / name, mask, OBLIQUE)
    words = ["dwi", "fod", "dwi.nii", "-o", "out", "--mask"]
    assert "grey.nii: the mask holds too little tissue for a response" in tracta.error(*words, "grey.nii")
    assert "too little tissue for the responses of grey matter and CSF" in tracta.error(*words, "white.nii")
    assert "no map of gm" in tracta.error(*words, "white.nii", "--method", "csd", "--maps", "gm")
    for text, cause in (
        ("0 0 1\n" * 60, "cover the sphere"),
        ("10 80\n", "degrees"),
        ("0 0 1\n", "1 constraint"),
    ):
        (tmp_path / "axes.txt").write_text(text)
        message = tracta.error(*words, "white.nii", "--directions", "axes.txt")
        assert "axes.txt" in message and cause in message
    assert not (tmp_path / "out").exists()
    tracta(*words, "white.nii", "--method", "csd")


def test_fods_and_tensor_maps_do_not_replace_each_other(tracta, tmp_path):
    save_tissues(tmp_path, (2000,))
    tracta("dti", "fit", "dwi.nii", "-o", "maps", "--mask", "none", "--maps", "fa")
    assert "holds the maps of a scan" in tracta.error(*everywhere(tracta), "-o", "maps")
    tracta(*everywhere(tracta), "-o", "fods", "--maps", "responses")
    assert "holds FODs" in tracta.error("dti", "fit", "dwi.nii", "-o", "fods", "--force")
    assert names_in(tmp_path / "maps") == {"fa"} and names_in(tmp_path / "fods") == {"response_wm"}


def test_a_scan_or_tensors_are_not_taken_for_fods(tracta, tmp_path):
    save_scan(tmp_path, gradients=table(44))
    tracta("dti", "fit", "dwi.nii", "-o", "maps", "--mask", "none", "--maps", "tensor")
    (tmp_path / "dwi.nii").rename(tmp_path / "bare.nii")
    assert "those of a scan" in tracta.error("dwi", "track", "bare.nii", "-o", "t.tck")
    assert "those of tensors" in tracta.error("dwi", "track", "maps/tensor.nii.gz", "-o", "t.tck")


def test_kurtosis_peaks_and_other_axes_are_not_taken_for_fods(tracta, tmp_path):
    save_tissues(tmp_path, (1000, 2000))
    random = np.random.default_rng(1)
    isotropic = np.r_[1, 1, 1, np.zeros(6), np.full(3, 1 / 3), np.zeros(3)]
    save(tmp_path / "kurtosis.nii", isotropic + random.normal(0, 0.05, (5, 5, 5, 15)))
    save(tmp_path / "peaks.nii", random.normal(size=(5, 5, 5, 15)))
    tracta(*everywhere(tracta), "-o", "out", "--maps", "fod")
    save_nrrd(tmp_path / "turned.nrrd", *nrrd_fields(np.float32(load(tmp_path / "out/fod.nii")), frame=TURN))
    for name, cause in (("kurtosis.nii", "kurtosis"), ("peaks.nii", "negative"), ("turned.nrrd", "frame")):
        assert cause in tracta.error("dwi", "track", name, "-o", "t.tck").removeprefix(
            f"tracta: error: {name}"
        )


def test_fods_do_not_inherit_the_table_of_their_scan(tracta, tmp_path):
    save_tissues(tmp_path, (2000,))
    tracta(*everywhere(tracta), "-o", "out", "--maps", "fod")
    (tmp_path / "dwi.nii").unlink()
    (tmp_path / "dataset_description.json").write_text("{}")
    (tmp_path / "sub-1/dwi").mkdir(parents=True)
    named = (tmp_path / "out/fod.nii").rename(tmp_path / "sub-1/dwi/sub-1_param-fod_dwi.nii")
    assert tracta.json("dwi", "track", named, "-o", "t.tck", "--seeds", 200)["tracking"]["fibres"] > 10
    save(named, np.ones((2, 2, 2, 45)))
    assert "25 directions" in tracta.error("dwi", "track", named, "-o", "scan.tck")


@pytest.mark.parametrize("stray", [60, 1000, 3000])
def test_a_stray_volume_is_no_second_shell(tracta, tmp_path, stray):
    axes = save_tissues(tmp_path, (2000,))
    b_values = np.loadtxt(tmp_path / "dwi.bval")
    b_values[5] = stray
    np.savetxt(tmp_path / "dwi.bval", b_values[None])
    for method, shells in (("auto", [2000]), ("msmt", sorted([0, 2000, stray]))):
        summary = tracta.json(*everywhere(tracta), "-o", method, "--method", method)["fod"]
        assert summary["shells"] == shells and "gm" not in summary["responses"]
    assert degrees_between(load(tmp_path / "auto/peaks.nii")[:7, ..., :3], axes[:7]).max() < 4


def test_a_volume_without_numbers_is_named(tracta, tmp_path):
    save_tissues(tmp_path, (2000,))
    samples = load(tmp_path / "dwi.nii")
    samples[0, 0, 0, 3] = np.nan
    save(tmp_path / "dwi.nii", samples, OBLIQUE)
    assert tracta.json(*everywhere(tracta), "-o", "one")["fod"]["voxels_unfit"] == 1
    samples[..., 3] = np.nan
    save(tmp_path / "dwi.nii", samples, OBLIQUE)
    assert "volume 3" in tracta.error(*everywhere(tracta), "-o", "all")


def test_a_mask_of_white_matter_gets_the_whole_brains_response(tracta, tmp_path, data):
    scan = data / "siemens-sagittal/dwi.nii.gz"
    tracta("dti", "fit", scan, "-o", "maps", "--maps", "fa")
    fa = nib.load(tmp_path / "maps/fa.nii.gz")
    save(tmp_path / "white.nii", fa.get_fdata() > 0.2, fa.affine, np.uint8)
    tracta("dwi", "fod", scan, "-o", "whole", "--maps", "fod,responses", *PLAIN)
    tracta("dwi", "fod", scan, "-o", "white", "--maps", "responses", "--mask", "white.nii")
    assert len({(tmp_path / name / "response_wm.txt").read_text() for name in ("whole", "white")}) == 1

    # A tracking mask may be too small for any response.
    words = ["--mask=3,-24,-24,9", "--seeds", 500, "--min-length", 3]
    direct, stepwise = (
        tracta.json("dwi", "track", source, "-o", f"{index}.tck", *words)["tracking"]
        for index, source in enumerate((scan, "whole/fod.nii"))
    )
    assert direct["fibres"] > 100
    assert direct["mean_length_mm"] == pytest.approx(stepwise["mean_length_mm"], rel=0.02)


def test_the_mask_alone_is_a_folder_of_fods_too(tracta, tmp_path):
    save_tissues(tmp_path, (2000,))
    tracta(*everywhere(tracta), "-o", "fods", "--maps", "mask")
    tracta(*everywhere(tracta), "-o", "fods", "--maps", "fod")
    assert names_in(tmp_path / "fods") == {"fod"}


def real_scan(tracta, source, mask, spacing):
    """Every voxel of the mask for the responses, and a sample of them, in few.nii, for the slow peers."""
    for name in ("dwi.bval", "dwi.bvec"):
        (tracta.folder / name).symlink_to(source / name)
    nib.save(nib.load(source / "dwi.nii.gz"), tracta.folder / "dwi.nii")
    image = nib.load(source / mask)
    few = np.zeros(image.shape, bool)
    few.flat[np.flatnonzero(image.get_fdata())[::spacing]] = True
    save(tracta.folder / "few.nii", few, image.affine, np.uint8)
    peer(tracta.folder, "dirgen", 300, "directions.txt", "-restarts", 1, "-niter", 20, *ONE_THREAD)
    return few, ["-fslgrad", "dwi.bvec", "dwi.bval", *ONE_THREAD]


def test_the_siemens_scan_against_mrtrix(tracta, tmp_path, data):
    source = data / "siemens-sagittal"
    few, peer_options = real_scan(tracta, source, "ref/mask.nii.gz", 15)
    mask = source / "ref/mask.nii.gz"
    tracta("dwi", "fod", "dwi.nii", "-o", "all", "--mask", mask, "--method", "msmt", "--maps", "responses")
    peer(tmp_path, "dwi2response", "dhollander", "dwi.nii", "wm", "gm", "csf", "-mask", mask, *peer_options)
    for tissue in ("wm", "csf"):
        ours, theirs = (
            np.loadtxt(tmp_path / name, ndmin=2) for name in (f"all/response_{tissue}.txt", tissue)
        )
        np.testing.assert_allclose(ours[:, :3], theirs[:, :3], rtol=0.02)

    given = ["--response", "wm", "--directions", "directions.txt"]
    tracta("dwi", "fod", "dwi.nii", "-o", "out", "--mask", "few.nii", *given, *PLAIN)
    within = ["-mask", "few.nii", "-directions", "directions.txt"]
    peer(tmp_path, "dwi2fod", "csd", "dwi.nii", "out/response_wm.txt", "fod.nii", *within, *peer_options)
    errors = np.abs(load(tmp_path / "out/fod.nii")[few] - load(tmp_path / "fod.nii")[few]).max(-1)
    assert np.mean(errors < 1e-4) >= 0.999


def test_two_shells_against_mrtrix(tracta, tmp_path, data):
    source = data.parent / "pipeline/mdt-two-shell-slices"
    few, peer_options = real_scan(tracta, source, "mask.nii.gz", 14)
    tracta("dwi", "fod", "dwi.nii", "-o", "all", "--mask", source / "mask.nii.gz", "--maps", "responses")
    wm, gm, csf = (f"all/response_{tissue}.txt" for tissue in ("wm", "gm", "csf"))
    given = ["--response", wm, gm, csf, "--directions", "directions.txt"]
    tracta("dwi", "fod", "dwi.nii", "-o", "out", "--mask", "few.nii", *given, *PLAIN)
    pairs = [wm, "fod.nii", gm, "gm.nii", csf, "csf.nii", "-mask", "few.nii", "-directions", "directions.txt"]
    peer(tmp_path, "dwi2fod", "msmt_csd", "dwi.nii", *pairs, *peer_options)
    for name in ("fod.nii", "gm.nii", "csf.nii"):
        errors = load(tmp_path / "out" / name)[few].ravel() - load(tmp_path / name)[few].ravel()
        assert np.abs(errors).max() < 3e-3

    peer(tmp_path, "sh2peaks", "out/fod.nii", "peaks.nii", "-mask", "few.nii", *ONE_THREAD)
    ours, theirs = (load(tmp_path / name)[few].reshape(-1, 3) for name in ("out/peaks.nii", "peaks.nii"))
    tracked = np.linalg.norm(theirs, axis=1) > 0.1
    lengths = np.linalg.norm(ours[tracked], axis=1) / np.linalg.norm(theirs[tracked], axis=1)
    assert np.mean((degrees_between(ours, theirs)[tracked] < 1) & (np.abs(lengths - 1) < 1e-3)) >= 0.99


def test_a_flipped_table_is_mended_first(tracta, tmp_path, data):
    scan = data / "toshiba-5-tilts/ax30.nii.gz"
    np.savetxt(tmp_path / "flipped.bvec", np.loadtxt(scan.with_name("ax30.bvec")) * [[1], [-1], [1]])
    tracta("dwi", "fod", scan, "-o", "right", "--maps", "fod", *PLAIN)
    tracta("dwi", "fod", scan, "-o", "mended", "--maps", "fod", "--bvec", "flipped.bvec", *PLAIN)
    assert names_in(tmp_path / "mended") == {"fod", "fixed"}
    np.testing.assert_allclose(load(tmp_path / "mended/fod.nii"), load(tmp_path / "right/fod.nii"), atol=5e-3)


@pytest.mark.release_only
def test_the_guide_and_its_conversion_from_dipy(tracta, tmp_path):
    axes = save_tissues(tmp_path, (2000,), count=48)
    everywhere(tracta)
    for name, copy in (("dwi.nii", "dwi.nii.gz"), ("all.nii", "mask.nii.gz")):
        nib.save(nib.load(tmp_path / name), tmp_path / copy)
        (tmp_path / name).unlink()
    run_guide("fods.md", tmp_path)
    run_python_of("fods.md", tmp_path)
    peer(tmp_path, "sh2peaks", "from-dipy.nii.gz", "peaks.nii", "-num", 1, *ONE_THREAD)
    # MRtrix3 keeps the order of the voxels.
    assert degrees_between(load(tmp_path / "peaks.nii")[:7], axes[:7]).max() < 4
