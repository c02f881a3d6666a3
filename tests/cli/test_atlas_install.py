"""`atlas install`, from a folder, a server on loopback and a mock of curl. No test goes online."""

import json
import os
import shutil
import signal
import subprocess

import nibabel as nib
import numpy as np
import pytest
from atlas_server import SPOILED, make_certificate, serving_files
from faults import with_fault
from guides import run_guide
from phantoms import save_scan

PINNED = (
    "https://github.com/frankyeh/DSI-Studio-atlas/raw/bf5afab9b2405f076b1acdf4706c9688525eb713/ICBM152_adult/"
)
TERMS = ("Open Access Data Use Terms", "CC BY-SA 4.0", "Louis Collins", "10.1038/s41467-022-32595-4")


@pytest.fixture
def upstream(data):
    return data.parent / "atlas/upstream"


@pytest.fixture
def server(upstream, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with serving_files(upstream) as running:
        yield running


@pytest.fixture
def earlier(atlas, tmp_path):
    """An installed atlas that the test may change."""
    return shutil.copytree(atlas, tmp_path / "out")


def contents(folder, but=()):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name not in but)
    return {path.relative_to(folder): path.read_bytes() for path in files}


def assert_same_atlas(folder, atlas):
    assert contents(folder, but=["tracta.json"]) == contents(atlas, but=["tracta.json"])


@pytest.mark.parametrize(
    ("ours", "theirs", "tolerance"),
    [("template", "qa", 0), ("template-isotropic", "iso", 0), ("template-peaks", "peaks", 1e-3)],
)
def test_the_images_are_those_that_scipy_reads(atlas, upstream, ours, theirs, tolerance):
    image, truth = nib.load(atlas / f"{ours}.nii.gz"), nib.load(upstream / f"../decoded/{theirs}.nii.gz")
    assert np.array_equal(image.affine, truth.affine)
    assert np.abs(image.get_fdata(dtype="f4") - truth.get_fdata(dtype="f4")).max() <= tolerance


def test_the_streamlines_are_those_that_scipy_reads(atlas, upstream):
    names = [line.partition("_")[2] for line in (upstream / "ICBM152_adult.tt.gz.txt").read_text().split()]
    assert sorted(path.stem for path in (atlas / "bundles").iterdir()) == sorted(names)
    decoded = sorted(upstream.glob("../decoded/*.tck"))
    assert len(decoded) == 3
    for path in decoded:
        ours = nib.streamlines.load(atlas / "bundles" / path.name.partition("_")[2]).streamlines
        for fibre, truth in zip(ours, nib.streamlines.load(path).streamlines, strict=True):
            assert np.array_equal(fibre[[0, -1]], truth[[0, -1]])
            steps = np.diff(truth, axis=0)
            offsets = fibre[:, None] - truth[:-1]
            along = np.clip((offsets * steps).sum(-1) / (steps**2).sum(-1), 0, 1)
            distances = np.linalg.norm(offsets - along[..., None] * steps, axis=-1).min(1)
            # Both cut the corners of the file's finer path, by under half a step.
            assert np.median(distances) < 0.1 and distances.max() < 1
            assert np.linalg.norm(np.diff(fibre, axis=0), axis=1).max() <= 2


def test_the_labels_keep_their_voxels_names_and_licence(atlas, upstream):
    labels, truth = nib.load(atlas / "labels.nii.gz"), nib.load(upstream / "CerebrA.nii.gz")
    assert np.array_equal(labels.affine, truth.affine) and np.array_equal(labels.dataobj, truth.dataobj)
    header, *rows = (atlas / "labels.tsv").read_text().splitlines()
    assert header == "index\tname" and set(rows) == set((upstream / "CerebrA.txt").read_text().splitlines())
    assert (atlas / "labels-licence.txt").read_bytes() == (upstream / "CerebrA.license.txt").read_bytes()


def test_the_credit_has_the_words_that_the_hcp_prescribes(atlas, upstream):
    def quoted(path):
        return " ".join(path.read_text().split('"')[1].replace("[in part]", "in part").split())

    assert quoted(atlas / "credit.txt") == quoted(upstream / "../HCP-DATA-USE-TERMS.txt")


def test_a_redirected_download_gives_the_same_atlas_and_its_terms(tracta, server, atlas, data_home):
    result = tracta("atlas", "install", "--from", f"{server.address}/moved", "--quiet", "--json")
    summary, folder = json.loads(result.stdout), data_home / "tracta/atlas"
    assert [summary[key] for key in ("folder", "bundles", "fibres", "labels")] == [
        str(folder),
        106,
        10403,
        102,
    ]
    assert_same_atlas(folder, atlas)
    assert [path.split("/")[1] for path in server.paths] == ["moved", "sound"] * 6
    for text in (result.stderr, summary["terms"], (folder / "terms.txt").read_text()):
        assert all(term in text for term in TERMS)


@pytest.mark.parametrize(
    ("way", "cause"),
    [
        ("changed", "its SHA-256 is"),
        ("cut", "curl: (18)"),
        ("cut-unsized", "100,000 bytes instead of 3,121,495"),
        ("missing", "404"),
        ("larger", "more than 3,121,495 bytes"),
        ("endless", "more than 3,121,495 bytes"),
        ("circle", "redirects"),
        ("to-file", 'Protocol "file"'),
    ],
)
def test_a_failed_download_leaves_the_earlier_atlas(tracta, server, atlas, earlier, way, cause):
    source = f"{server.address}/{way}/"
    message = tracta.error("atlas", "install", "--from", source, "-o", earlier, "--force").splitlines()[-1]
    assert source + SPOILED in message and cause in message
    assert contents(earlier) == contents(atlas)


def test_https_needs_a_trusted_server_and_never_gives_way_to_http(tracta, upstream, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("CURL_HOME", str(tmp_path))
    (tmp_path / ".curlrc").write_text("insecure\n")
    certificate = make_certificate(tmp_path / "test.pem")
    with serving_files(upstream, certificate) as server:
        install = ("atlas", "install", "--from", f"{server.address}/to-http")
        assert "certificate" in tracta.error(*install) and not server.paths
        monkeypatch.setenv("CURL_CA_BUNDLE", str(certificate))
        assert 'Protocol "http"' in tracta.error(*install) and len(server.paths) == 2


def test_an_interrupted_download_leaves_nothing(tracta, server, tmp_path, data_home):
    command = tracta.command("atlas", "install", "--from", f"{server.address}/stalled")
    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        assert server.is_waiting.wait(60)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) != 0
    assert not [*data_home.iterdir(), *tmp_path.iterdir()]


def test_a_full_disk_or_a_kill_leaves_one_whole_atlas(tracta, upstream, atlas, earlier):
    install = ("atlas", "install", "--from", upstream, "-o", earlier, "--force")
    tracta(*install, env=with_fault(earlier, "keep_failing", 60, "write"), status=1)
    assert contents(earlier) == contents(atlas)
    tracta(*install, env=with_fault(earlier, "kill", 170, "rename"), status=-signal.SIGKILL)
    # The next install puts the earlier atlas back before it fails.
    tracta("atlas", "install", "--from", "nowhere", "-o", earlier, "--force", status=1)
    assert contents(earlier) == contents(atlas)


def test_the_guide_fetches_the_pinned_commit_over_https_alone(
    tmp_path, upstream, atlas, data_home, monkeypatch
):
    curl = tmp_path / "bin/curl"
    curl.parent.mkdir()
    curl.write_text(
        f"""#!/bin/bash
        echo "$@" >>'{tmp_path}/calls'
        while (($#)); do [[ $1 == --output ]] && file=$2; [[ $1 == --url ]] && address=$2; shift; done
        cp '{upstream}'/"${{address##*/}}" "$file"
        """
    )
    curl.chmod(0o755)
    monkeypatch.setenv("PATH", str(curl.parent), prepend=os.pathsep)
    (tmp_path / "ICBM152_adult").symlink_to(upstream)
    run_guide("atlas.md", tmp_path)
    assert_same_atlas(data_home / "tracta/atlas", atlas)
    assert_same_atlas(tmp_path / "atlas", atlas)
    calls = (tmp_path / "calls").read_text().splitlines()
    assert sorted(call.split()[-1] for call in calls) == sorted(
        PINNED + file.name for file in upstream.iterdir()
    )
    for call in calls:
        assert call.startswith("--disable ") and " --proto =https --proto-redir =https " in call


def test_a_missing_program_is_named(tracta, server, upstream, tmp_path):
    bare = {**os.environ, "PATH": str(tmp_path)}
    assert "install curl" in tracta.error("atlas", "install", "--from", f"{server.address}/sound", env=bare)
    assert "install coreutils" in tracta.error("atlas", "install", "--from", upstream, env=bare)


def test_a_folder_with_a_wrong_file_is_refused(tracta, upstream, tmp_path, data_home):
    names = shutil.copytree(upstream, tmp_path / "in", copy_function=shutil.copyfile) / "CerebrA.txt"
    names.parent.chmod(0o755)
    install = ("atlas", "install", "--from", "in")
    names.write_bytes(names.read_bytes().replace(b"Left", b"LEFT"))
    assert "in/CerebrA.txt: this is not the expected file, since its SHA-256" in tracta.error(*install)
    names.write_bytes(names.read_bytes().replace(b"\n", b"\r\n"))
    assert "bytes instead of 2,502" in tracta.error(*install)
    names.unlink()
    assert "in/CerebrA.txt: there is no such file" in tracta.error(*install)
    assert not list(data_home.iterdir())


def test_only_force_replaces_an_atlas_and_it_keeps_the_users_work(tracta, server, atlas, earlier):
    install = ("atlas", "install", "--from", f"{server.address}/sound", "-o", earlier)
    assert "--force" in tracta.error(*install) and not server.paths
    (earlier / "bundles/FornixL.tck").write_text("edited")
    (earlier / "bundles/Ours.tck").write_text("added")
    tracta(*install, "--force")
    kept = set(contents(earlier).items()) - set(contents(atlas).items())
    assert {text for path, text in kept if path.name != "tracta.json"} == {b"edited", b"added"}
    assert (earlier / "bundles/FornixL.tck").read_bytes() == (atlas / "bundles/FornixL.tck").read_bytes()
    (earlier / "bundles/Ours.tck").unlink()
    assert "no bundle" in tracta.error(
        "run", "dwi.nii", "-o", "out", "--atlas", earlier, "--bundles", "FornixL.edited-1", status=2
    )


def test_results_and_a_labs_own_atlas_are_never_replaced(tracta, tmp_path):
    tracta("dti", "fit", save_scan(tmp_path), "-o", "results", "--maps", "fa")
    (tmp_path / "own/bundles").mkdir(parents=True)
    (tmp_path / "own/template.nii.gz").write_text("ours")
    before = contents(tmp_path)
    for folder, cause in (("results", "maps of a scan"), ("own", "did not install")):
        assert cause in tracta.error("atlas", "install", "--from", "nowhere", "-o", folder, "--force")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "form", ["ftp://{}/a", "file:///a", "http://me:secret@{}/a", "http://{}/a?secret", ""]
)
def test_an_address_that_is_not_a_folders_is_refused_and_not_repeated(tracta, server, form):
    source = form.format(server.address.removeprefix("http://"))
    message = tracta.error("atlas", "install", "--from", source, status=2)
    assert "--from" in message and "secret" not in message and not server.paths
