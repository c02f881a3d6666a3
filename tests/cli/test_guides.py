"""Runs the commands that the guides to diffusion, clusters and Python show."""

import os
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from conftest import ROOT
from device_jobs import write_inputs
from guides import run_guide, run_python_of

pytestmark = pytest.mark.release_only


@pytest.fixture
def scan_folder(tmp_path, data):
    for name in ("dwi.nii.gz", "dwi.bval", "dwi.bvec"):
        (tmp_path / name).symlink_to(data / "siemens-sagittal" / name)
    return tmp_path


def fibre_count(path):
    return len(nib.streamlines.load(path).streamlines)


def test_the_diffusion_guides(scan_folder):
    write_inputs(scan_folder)
    run_guide("dti.md", scan_folder)
    assert fibre_count(scan_folder / "callosum.tck") == 5000

    fa = nib.load(scan_folder / "results/fa.nii.gz")
    (scan_folder / "atlas").mkdir()
    for name in ("atlas.nii.gz", "atlas/results.nii.gz"):
        nib.save(nib.Nifti1Image(np.uint8(17 * (fa.get_fdata() > 0.7)), fa.affine), scan_folder / name)
    (scan_folder / "names.tsv").write_text("index\tname\n17\tcore\n")
    run_guide("tracts.md", scan_folder)
    assert 0 < fibre_count(scan_folder / "bundle.tck") < fibre_count(scan_folder / "results/tracks.tck")
    assert "results,core,fa," in (scan_folder / "regions.csv").read_text()
    run_guide("pictures.md", scan_folder)
    assert (scan_folder / "bundles.png").read_bytes().startswith(b"\x89PNG")


def test_the_guide_to_the_whole_job(tmp_path, phantom, data_home):
    for name in ("dwi.nii.gz", "dwi.bval", "dwi.bvec"):
        (tmp_path / name).symlink_to(phantom / name)
    (data_home / "tracta").mkdir()
    (data_home / "tracta/atlas").symlink_to(phantom / "atlas")
    run_guide("run.md", tmp_path)
    run_python_of("run.md", tmp_path)
    for folder in ("subject", "from-python"):
        assert "CorticospinalTractL,found," in (tmp_path / folder / "bundles.csv").read_text()


def test_the_cluster_guide(scan_folder, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    *_, workflow = run_guide("clusters.md", scan_folder, WORKFLOW=str(ROOT / "workflow"))
    assert fibre_count(scan_folder / "tracks.tck") > 1000
    assert "subject,region,map,n,mean,sd,median\nsub-01,mask," in workflow.stdout


def test_the_python_guide(scan_folder):
    run_python_of("python.md", scan_folder)
    assert 100 < fibre_count(scan_folder / "bundle.trk") < fibre_count(scan_folder / "from-python/tracks.tck")
    assert fibre_count(scan_folder / "midline.tck") == 500
