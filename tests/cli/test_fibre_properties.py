"""What fibre files record of their making, and the joining of shards."""

import fibre_peers as peers
import nibabel as nib
import numpy as np
import pytest
from fibre_peers import FORMATS, Fibres, assert_same_lines, load
from trx import trx_file_memmap
from vtkmodules.vtkIOLegacy import vtkPolyDataWriter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

LINES = [np.float32([[i, 0, 0], [i, 1, 2]]) for i in range(12)]
SETTINGS = {"run": "5f3a", "step_size": "0.5", "source": 'Müller <a> & "b" 100%.nii'}
SETTING_LINES = [f"{key}: {value}" for key, value in SETTINGS.items()]


def save_tck(path, lines, **properties):
    text = "".join(f"{key}: {value}\n" for key, value in (SETTINGS | properties).items())
    header = f"mrtrix tracks\n{text}count: {len(lines)}\ndatatype: Float32LE\nfile: . 4000\nEND\n"
    rows = [row for line in lines for row in (*line, [np.nan] * 3)] + [[np.inf] * 3]
    path.write_bytes(header.encode().ljust(4000, b"\0") + np.float32(rows).tobytes())
    return path


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("lines", [LINES, []], ids=["some", "none"])
def test_every_format_keeps_them_and_its_owner_still_reads_it(tracta, tmp_path, extension, lines):
    output = tmp_path / f"out.{extension}"
    tracta("tracts", "convert", save_tck(tmp_path / "in.tck", lines, shard="2/3"), "-o", output)
    assert tracta.json("info", output)["properties"] == [*SETTING_LINES, "shard: 2/3"]
    assert_same_lines(load(output).lines, lines)
    assert tracta.json("tracts", "convert", output, "-o", "back.tck")["warnings"] == []
    assert nib.streamlines.load(tmp_path / "back.tck").header["source"] == SETTINGS["source"]


@pytest.mark.parametrize(
    ("extension", "mode"), [("vtk", 1), ("vtk", 2), ("vtp", 0), ("vtp", 1), ("vtp", 2)], ids=str
)
def test_vtk_reads_them_and_passes_them_on(tracta, tmp_path, extension, mode):
    peers.save_trk(tmp_path / "data.trk", peers.with_data(LINES), np.eye(4))
    marked = bytearray((tmp_path / "data.trk").read_bytes())
    text = "\n".join(["tracta_properties", *SETTING_LINES]).encode()
    marked[504 : 504 + len(text)] = text
    (tmp_path / "data.trk").write_bytes(marked)
    ours, theirs = tmp_path / f"ours.{extension}", tmp_path / f"theirs.{extension}"
    tracta("tracts", "convert", "data.trk", "-o", ours)
    peers.assert_same(load(ours), peers.with_data(LINES))
    polydata = peers.load_polydata(ours)
    strings = polydata.GetFieldData().GetAbstractArray("tracta_properties")
    assert [strings.GetValue(i) for i in range(strings.GetNumberOfValues())] == SETTING_LINES
    writer = vtkXMLPolyDataWriter() if extension == "vtp" else vtkPolyDataWriter()
    (writer.SetDataMode if extension == "vtp" else writer.SetFileType)(mode)
    writer.SetInputData(polydata)
    writer.SetFileName(str(theirs))
    assert writer.Write()
    assert tracta.json("info", theirs)["properties"] == SETTING_LINES


def test_mrtrix_and_trx_python_read_past_them(tracta, tmp_path):
    source = save_tck(tmp_path / "in.tck", LINES)
    for name in ("out.vtk", "out.trx"):
        tracta("tracts", "convert", source, "-o", name)
    peers.mrtrix("tckconvert", tmp_path / "out.vtk", tmp_path / "back.tck")
    peers.assert_same(load(tmp_path / "back.tck"), Fibres(LINES))
    assert trx_file_memmap.load(str(tmp_path / "out.trx")).header["tracta_properties"] == SETTING_LINES


def test_trk_keeps_the_shard_before_all_else(tracta, tmp_path):
    notes = {f"note{i}": "x" * 41 for i in range(20)}
    tracta("tracts", "convert", save_tck(tmp_path / "in.tck", LINES, **notes, shard="2/3"), "-o", "out.trk")
    assert {"shard: 2/3", "run: 5f3a"} < set(tracta.json("info", "out.trk")["properties"])
    assert_same_lines(load(tmp_path / "out.trk").lines, LINES)


@pytest.fixture
def shards(tmp_path):
    """Of two runs, a and b. The second shard of each is empty."""
    for run in "ab":
        for index, lines in enumerate([LINES[:5], [], LINES[5:]], 1):
            save_tck(tmp_path / f"{run}{index}.tck", lines, run=run, shard=f"{index}/3")


@pytest.mark.parametrize("extension", ["tck", "trx", "vtk", "vtp", "dat"])
def test_shards_in_any_order_give_the_bytes_of_the_whole_run(tracta, tmp_path, shards, extension):
    whole = save_tck(tmp_path / "run.tck", LINES, run="a", shard="1/1")
    tracta("tracts", "merge", whole, "-o", "whole.tck")
    assert b"run:" not in (tmp_path / "whole.tck").read_bytes()
    for index in (1, 2, 3):
        tracta("tracts", "convert", f"a{index}.tck", "-o", f"{index}.{extension}")
    tracta("tracts", "merge", *(f"{index}.{extension}" for index in (3, 2, 1)), "-o", "joined.tck")
    assert (tmp_path / "joined.tck").read_bytes() == (tmp_path / "whole.tck").read_bytes()


def test_whole_runs_and_other_files_may_be_joined(tracta, tmp_path, shards):
    peers.save_tck(tmp_path / "c.tck", LINES[:1])
    tracta(
        "tracts",
        "merge",
        *(f"{name}.tck" for name in ["b3", "c", "a1", "a2", "b1", "a3", "b2"]),
        "-o",
        "all.tck",
    )
    assert_same_lines(load(tmp_path / "all.tck").lines, LINES + LINES[:1] + LINES)
    assert "properties" not in tracta.json("info", "all.tck")


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("a1", "shard 2 of its run is missing"),
        ("a3 a1", "shard 2 of its run is missing"),
        ("a1 a2 a3 a2", "Give each shard once"),
        ("a1 a2 b3", "another input or other settings"),
        ("a1 a2 a3 b2", "b2.tck: it is shard 2 of 3, and shard 1"),
    ],
)
def test_a_wrong_set_of_shards_is_refused(tracta, tmp_path, shards, names, cause):
    assert cause in tracta.error("tracts", "merge", *(f"{name}.tck" for name in names.split()), "-o", "x.tck")
    assert not (tmp_path / "x.tck").exists()


def test_a_filtered_shard_is_still_a_shard(tracta, shards):
    tracta("tracts", "filter", "a1.tck", "-o", "kept.tck", "--exclude", "plane:x=0")
    assert "only shard 1 of 3" in tracta("tracts", "stats", "kept.tck").stderr
    assert tracta.json("tracts", "merge", "kept.tck", "a2.tck", "a3.tck", "-o", "all.tck")["fibres"] == 11
