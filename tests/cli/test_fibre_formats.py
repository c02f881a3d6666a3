"""Each format against the library that owns it, and against files as other tools write them."""

import json
import resource
import struct
import zipfile

import fibre_peers as peers
import nibabel as nib
import numpy as np
import pytest
from fibre_peers import AFFINES, FORMATS, SHAPE, Fibres, assert_same, assert_same_lines, load
from scipy.spatial.transform import Rotation
from trx import trx_file_memmap
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkCellArray
from vtkmodules.vtkIOLegacy import vtkPolyDataWriter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

OBLIQUE = AFFINES["oblique"]
AS_RAS = "--vtk-space=ras"
TWO_LINES = [np.float32([[10, 20, 30], [11, 21, 31]]), np.float32([[-1, -2, -3], [0, 0, 0], [4, 5, 6]])]


@pytest.fixture
def fibres():
    return peers.with_data(peers.wandering_lines(OBLIQUE))


@pytest.fixture
def convert(tracta, tmp_path):
    """Returns the converted file."""

    def run(source, name="out.vtp", *options):
        run.warnings = tracta.json("tracts", "convert", source, "-o", name, "--force", *options)["warnings"]
        return tmp_path / name

    return run


@pytest.mark.parametrize("grid", AFFINES)
@pytest.mark.parametrize("extension", FORMATS)
def test_the_owner_reads_the_same_points_and_data(convert, tmp_path, grid, extension):
    written = peers.with_data(peers.wandering_lines(AFFINES[grid]))
    output = convert(peers.save_trk(tmp_path / "in.trk", written, AFFINES[grid]), f"out.{extension}")
    if extension in ("tck", "dat"):
        assert_same(load(output), Fibres(written.lines))
        assert sorted(warning.split("'")[1] for warning in convert.warnings) == ["fa", "rgb", "weight"]
    else:
        assert_same(load(output), written)
        assert convert.warnings == []


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize(
    "lines", [[], [TWO_LINES[0][:1]], [TWO_LINES[0]] * 3], ids=["none", "point", "alike"]
)
def test_the_owner_reads_odd_bundles(convert, tmp_path, extension, lines):
    output = convert(peers.save_tck(tmp_path / "in.tck", lines), f"out.{extension}")
    assert_same_lines(load(output).lines, lines)
    assert_same_lines(load(convert(output, "back.tck")).lines, lines)


@pytest.mark.parametrize("command", ["dti track", "flow"])
def test_tracking_writes_the_same_points_in_every_format(tracta, tmp_path, command):
    voxel = [1.7e-3, 0.3e-3, 0.3e-3, 0.2e-3, 0, 0] if command == "dti track" else [1, 0.5, 0.25]
    peers.save_image(tmp_path / "field.nii", np.tile(np.float32(voxel), (*SHAPE, 1)), AFFINES["sagittal"])
    np.savetxt(
        tmp_path / "seeds.txt", nib.affines.apply_affine(AFFINES["sagittal"], [[10, 9, 8], [8, 9, 10]])
    )
    options = ["--seed-points", "seeds.txt", "--step", 0.5, *(["--steps", 9] if command == "flow" else [])]
    for extension in FORMATS:
        tracta(*command.split(), "field.nii", "-o", f"out.{extension}", *options)
        assert_same_lines(load(tmp_path / f"out.{extension}").lines, load(tmp_path / "out.tck").lines)
    written = nib.streamlines.load(tmp_path / "out.trk")
    assert len(written.streamlines) == 2
    np.testing.assert_allclose(written.affine, AFFINES["sagittal"], atol=1e-4)


@pytest.mark.parametrize("extension", ["trk", "trx"])
def test_dipy_finds_the_reference_grid(convert, tmp_path, fibres, extension):
    from dipy.io.streamline import load_tractogram

    source = peers.save_tck(tmp_path / "in.tck", fibres.lines)
    reference = peers.save_image(tmp_path / "scan.nii", np.zeros(SHAPE, np.uint8), OBLIQUE)
    loaded = load_tractogram(str(convert(source, f"out.{extension}", "--reference", reference)), "same")
    np.testing.assert_allclose(loaded.affine, OBLIQUE, atol=1e-5)
    assert tuple(loaded.dimensions) == SHAPE
    assert_same_lines(list(loaded.streamlines), fibres.lines)

    without_grid = load_tractogram(str(convert(source, f"out.{extension}")), "same")
    assert "--reference" in convert.warnings[0]
    assert_same_lines(list(without_grid.streamlines), fibres.lines)


@pytest.mark.parametrize("extension", ["tck", "vtk"])
def test_mrtrix_reads_it(convert, tmp_path, fibres, extension):
    output = convert(peers.save_tck(tmp_path / "in.tck", fibres.lines), f"out.{extension}")
    peers.mrtrix("tckconvert", output, tmp_path / "back.tck")
    assert_same_lines(load(tmp_path / "back.tck").lines, fibres.lines, 0)


def test_every_real_fibre_file_opens_as_in_nibabel(convert, data):
    files = [path for path in data.rglob("*") if path.suffix[1:] in FORMATS]
    assert len(files) >= 10
    for path in files:
        assert_same(load(convert(path)), load(path))


@pytest.mark.parametrize("order", ["LPS", "RAI", "ASL", "PRS", "SRA"])
def test_trk_in_another_voxel_order(convert, tmp_path, fibres, order):
    assert_same(load(convert(peers.save_trk(tmp_path / "in.trk", fibres, OBLIQUE, order))), fibres)


def test_trk_on_steeply_tilted_grids(convert, tmp_path):
    """There the voxel order is a matter of convention, or at 45 degrees of rounding."""
    ties = Rotation.from_euler(
        "xyz", [[0, 0, 45], [45, 0, 0], [0, -45, 0], [0, 0, 135], [45, 45, 0]], degrees=True
    )
    steep = [turn for turn in Rotation.random(300, 0).as_matrix() if np.abs(turn).max() < 0.78]
    assert len(steep) >= 10
    for turn in [*ties.as_matrix(), *steep]:
        affine = peers.affine_of(turn * [-1.5, 2, 3])
        source = peers.save_trk(tmp_path / "in.trk", Fibres(TWO_LINES), affine)
        assert_same_lines(load(convert(source, "out.trk")).lines, TWO_LINES, 1e-3)


def test_trk_counts_from_the_corner_of_the_first_voxel(tracta, convert, tmp_path):
    affine = AFFINES["left-handed"]
    reference = peers.save_image(tmp_path / "scan.nii", np.zeros(SHAPE, np.uint8), affine)
    source = peers.save_tck(tmp_path / "in.tck", [affine[None, :3, 3]])
    stored = bytearray(convert(source, "out.trk", "--reference", reference).read_bytes())
    assert struct.unpack("<i3f", stored[1000:]) == (1, 1, 1, 1)

    stored[440:504] = bytes(64)
    (tmp_path / "bare.trk").write_bytes(stored)
    assert_same_lines(
        load(convert("bare.trk", "out.tck", "--reference", reference)).lines, [affine[None, :3, 3]]
    )
    assert "no vox_to_ras" in tracta.error("tracts", "convert", "bare.trk", "-o", "guess.tck")
    other = peers.save_image(tmp_path / "other.nii", np.zeros((3, 3, 3), np.uint8), affine)
    assert "not the reference's" in tracta.error(
        "tracts", "density", "bare.trk", "--reference", other, "-o", "d.nii"
    )
    assert tracta.json("info", "bare.trk")["fibres"] == 1


def tck_bytes(rows, datatype="Float32LE", extra="", end="END\n"):
    header = f"mrtrix tracks\n{extra}datatype: {datatype}\nfile: . 131\n{end}".encode().ljust(131, b"\0")
    code = {"LE": "<", "BE": ">"}[datatype[-2:]] + {"32": "f4", "64": "f8"}[datatype[5:7]]
    return header + np.array(rows, code).tobytes()


TCK_ROWS = [*TWO_LINES[0], [-np.nan] * 3, *TWO_LINES[1], [np.nan] * 3, [np.inf] * 3]


@pytest.mark.parametrize("datatype", ["Float32LE", "Float32BE", "Float64LE", "Float64BE"])
def test_tck_of_any_type_with_end_in_a_value(convert, tmp_path, datatype):
    (tmp_path / "in.tck").write_bytes(tck_bytes(TCK_ROWS, datatype, "source: LEGEND\nroi: END\n"))
    output = convert("in.tck", "out.tck")
    assert_same_lines(load(output).lines, TWO_LINES)
    assert nib.streamlines.load(output).header["source"] == "LEGEND"


def trx_members(lines, real="float32", index="uint64", last_offset=True):
    offsets = np.cumsum([0, *map(len, lines)])
    header = {"VOXEL_TO_RASMM": OBLIQUE.tolist(), "DIMENSIONS": SHAPE}
    return {
        "header.json": json.dumps(
            header | {"NB_STREAMLINES": len(lines), "NB_VERTICES": int(offsets[-1])}
        ).encode(),
        f"positions.3.{real}": np.concatenate(lines).astype(real).tobytes(),
        f"offsets.{index}": offsets[: None if last_offset else -1].astype(index).tobytes(),
    }


def save_zip(path, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            # An extra field in the local header only, which moves the data four bytes on.
            member.extra = b"\xfe\xca\0\0"
            archive.writestr(member, content, compression)
            member.extra = b""
    return path


@pytest.mark.parametrize("real", ["float16", "float32", "float64"])
@pytest.mark.parametrize("container", ["stored", "deflated", "folder"])
def test_trx_in_every_form(convert, tmp_path, fibres, real, container):
    path = tmp_path / "in.trx"
    if container == "folder":
        path.mkdir()
        for name, content in trx_members(fibres.lines, real, "uint32", last_offset=False).items():
            (path / name).write_bytes(content)
    else:
        save_zip(path, trx_members(fibres.lines, real), zipfile.ZIP_DEFLATED * (container == "deflated"))
    assert_same_lines(load(convert(path)).lines, [line.astype(real) for line in fibres.lines], 0)


def test_trx_keeps_types_and_groups_through_filter_and_merge(tracta, tmp_path):
    members = trx_members(TWO_LINES) | {"dps/id.int64": np.int64([2**40 + 1, -7]).tobytes()}
    save_zip(
        tmp_path / "a.trx",
        members | {"groups/a.uint32": np.uint32([1, 0]).tobytes(), "dpg/a/size.uint8": b"1"},
    )
    save_zip(
        tmp_path / "b.trx", members | {"groups/b.uint32": np.uint32([1]).tobytes(), "dps/own.bit": b"\0\1"}
    )
    warnings = tracta("tracts", "merge", "a.trx", "b.trx", "-o", "both.trx").stderr
    assert "dpg/a/size" in warnings and "'own'" in warnings
    tracta("tracts", "filter", "both.trx", "-o", "long.trx", "--min-length", "5")
    both, long = (trx_file_memmap.load(str(tmp_path / name)) for name in ("both.trx", "long.trx"))
    assert both.data_per_streamline["id"].ravel().tolist() == [2**40 + 1, -7] * 2
    assert {name: list(group) for name, group in both.groups.items()} == {"a": [0, 1], "b": [3]}
    assert {name: list(group) for name, group in long.groups.items()} == {"a": [0], "b": [1]}
    assert "rounded" in tracta("tracts", "convert", "both.trx", "-o", "both.trk").stderr


def write_vtk(path, polydata, settings):
    writer = vtkXMLPolyDataWriter() if path.suffix == ".vtp" else vtkPolyDataWriter()
    for name, value in settings.items():
        getattr(writer, f"Set{name}")(value)
    writer.SetInputData(polydata)
    writer.SetFileName(str(path))
    assert writer.Write()
    return path


VTK_FORMS = [
    ("vtk", {"FileVersion": version, "FileType": kind}) for version in (42, 51) for kind in (1, 2)
] + [
    ("vtp", {"DataMode": 0}),
    ("vtp", {"DataMode": 1, "CompressorType": 0}),
    ("vtp", {"DataMode": 1, "BlockSize": 1024, "HeaderType": 64}),
    ("vtp", {"DataMode": 2}),
    ("vtp", {"DataMode": 2, "CompressorType": 0, "IdType": 32}),
    ("vtp", {"DataMode": 2, "EncodeAppendedData": 0, "ByteOrder": 0}),
    ("vtp", {"DataMode": 2, "EncodeAppendedData": 0, "CompressorType": 0, "HeaderType": 64}),
]


@pytest.mark.parametrize(("extension", "settings"), VTK_FORMS, ids=str)
def test_vtk_in_every_form(convert, tmp_path, fibres, extension, settings):
    random = np.random.default_rng(2)
    points = len(fibres.on_points["fa"])
    fibres.on_points |= {
        "my tensors": random.random((points, 9)),
        "colour": random.integers(0, 256, (points, 3), np.uint8),
    }
    polydata = peers.as_polydata(fibres, random.permutation(points))
    polydata.GetPointData().SetActiveTensors("my tensors")
    polydata.GetPointData().SetActiveScalars("colour")
    polydata.GetPointData().SetActiveVectors("rgb")
    polydata.GetPointData().GetArray("rgb").SetComponentName(1, "green")
    polydata.GetPoints().GetData().GetRange(-1)
    # A vertex comes before the lines among the cells, and so has the first weight.
    polydata.SetVerts(vtkCellArray())
    polydata.GetVerts().InsertNextCell(1, [0])
    weights = peers.numpy_to_vtk(np.float32([9, *fibres.on_fibres["weight"].ravel()]), deep=True)
    weights.SetName("weight")
    polydata.GetCellData().SetScalars(weights)
    notes = vtkStringArray()
    notes.SetName("notes")
    notes.InsertNextValue("a long note " * 10)
    polydata.GetFieldData().AddArray(notes)

    source = write_vtk(tmp_path / f"in.{extension}", polydata, settings)
    assert_same(load(convert(source, "out.vtk", "--vtk-version", "5.1", AS_RAS)), fibres, 1e-3)
    assert "'notes' and 1 more" in convert.warnings[0] or "'vertices' and 1 more" in convert.warnings[0]
    assert (tmp_path / "out.vtk").read_bytes().startswith(b"# vtk DataFile Version 5.1")
    assert peers.load_polydata(tmp_path / "out.vtk").GetPointData().GetTensors().GetName() == "my tensors"


def test_vtp_of_several_pieces(convert, tmp_path):
    source = write_vtk(tmp_path / "in.vtp", peers.as_polydata(Fibres(TWO_LINES)), {"NumberOfPieces": 2})
    assert len(load(source).lines) == 4
    assert_same(load(convert(source, "out.vtp", AS_RAS)), load(source))


@pytest.mark.parametrize("extension", ["vtk", "vtp"])
@pytest.mark.parametrize("space", ["RAS", "LPS"])
def test_vtk_is_read_in_the_space_that_it_states(convert, tmp_path, extension, space):
    signs = np.float32([-1, -1, 1] if space == "LPS" else 1)
    polydata = peers.as_polydata(Fibres([line * signs for line in TWO_LINES]))
    if extension == "vtp":
        label = vtkStringArray()
        label.SetName("SPACE")
        label.InsertNextValue(space)
        polydata.GetFieldData().AddArray(label)
    settings = {"Header": f"3D Slicer output. SPACE={space}"} if extension == "vtk" else {}
    output = convert(write_vtk(tmp_path / f"in.{extension}", polydata, settings), f"out.{extension}")
    assert_same_lines(load(output).lines, TWO_LINES)
    assert convert.warnings == []
    if extension == "vtk":
        assert b"SPACE=RAS" in output.read_bytes().splitlines()[1]
    else:
        assert peers.load_polydata(output).GetFieldData().GetAbstractArray("SPACE").GetValue(0) == "RAS"


@pytest.mark.parametrize(
    ("extension", "names"),
    [
        ("vtk", ['a.b/c <d> & "é" 100%', 'a_b_c <d> & "é" 100%']),
        ("vtp", ['a.b/c <d> & "é" 100%', 'a_b_c <d> & "é" 100%']),
        ("trx", ['a_b_c <d> & "é" 100%', 'a_b_c <d> & "é" 100%_2']),
    ],
)
def test_names_of_data_stay_names(convert, tmp_path, extension, names):
    given = {'a.b/c <d> & "é" 100%': np.float32([[1], [2]]), 'a_b_c <d> & "é" 100%': np.float32([[3], [4]])}
    source = write_vtk(tmp_path / "in.vtk", peers.as_polydata(Fibres(TWO_LINES, {}, given)), {})
    expected = Fibres(TWO_LINES, {}, dict(zip(names, given.values(), strict=True)))
    assert_same(load(convert(source, f"out.{extension}", AS_RAS)), expected)


def test_trk_warns_of_data_past_its_ten_names(convert, tmp_path):
    given = {f"a name that is too long, {i}": np.float32([[i], [i]]) for i in range(11)}
    source = write_vtk(tmp_path / "in.vtp", peers.as_polydata(Fibres(TWO_LINES, {}, given)), {})
    kept = load(convert(source, "out.trk", AS_RAS)).on_fibres
    assert sorted(values[0, 0] for values in kept.values()) == list(range(10))
    assert "no room" in convert.warnings[-1]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffx\ty\tz\r\n10\t20\t30\r\n# on\r\n11\t21\t31\r\n\t\t\r\n-1\t-2\t-3\r\n0\t0\t0\r\n4\t5\t6",
        "My fibres\n\n1e1,+20,30.\n11, 21, 31\n,,\n\n\n-1;-2;-3\n 0  0  0 # origin\n4 5 6\n\n",
    ],
)
def test_dat_as_people_type_it(convert, tmp_path, text):
    (tmp_path / "in.DAT").write_bytes(text.encode())
    assert_same_lines(load(convert("in.DAT")).lines, TWO_LINES)


VTK_START = b"# vtk DataFile Version 4.2\nSPACE=RAS\nASCII\nDATASET POLYDATA\n"
TRK_HEADER = bytes(nib.streamlines.TrkFile._default_structarr().tobytes())
BAD_FILES = [
    ("no_end.tck", tck_bytes(TCK_ROWS, end=""), "no END"),
    ("cut_header.tck", b"mrtrix tracks\ndatatype: Float32LE\nfi", "no END"),
    ("cut.tck", tck_bytes(TCK_ROWS[:4]), "cut short"),
    ("named_wrongly.trk", tck_bytes(TCK_ROWS), "Check its extension"),
    ("long_fibre.trk", TRK_HEADER + struct.pack("<i", 2**31 - 1), "limit of 10000000 points"),
    ("not_a_zip.trx", b"text", "zip"),
    ("terabytes.vtk", VTK_START + b"POINTS 999999999999 float\n1 2 3\n", "cut short"),
    ("far_index.vtk", VTK_START + b"POINTS 1 float\n1 2 3\nLINES 1 3\n2 0 1\n", "does not hold"),
    ("surface.vtk", VTK_START + b"POINTS 1 float\n1 2 3\nPOLYGONS 1 4\n3 0 0 0\n", "no LINES"),
    ("lz4.vtp", b'<VTKFile type="PolyData" compressor="vtkLZ4DataCompressor"/>', "Save it with zlib"),
    ("commas.dat", b"1,500 2,500 3,500\n", "line 1: '1,500' may hold"),
    ("failed.dat", b"", "empty"),
    ("flat.dat", b"1 2 3\n4 5\n", "line 2 has 2 numbers"),
    ("fibres.txt", b"1 2 3\n", ".tck, .trk"),
]


@pytest.mark.parametrize(("name", "content", "cause"), BAD_FILES, ids=[case[0] for case in BAD_FILES])
def test_a_bad_file_is_refused_with_its_cause(tracta, tmp_path, name, content, cause):
    def cap_memory():
        if not tracta.sanitized:
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    (tmp_path / name).write_bytes(content)
    message = tracta.error("tracts", "convert", name, "-o", "out.tck", "--threads", 1, preexec_fn=cap_memory)
    assert name in message and cause in message
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_changed_byte_in_a_trx_is_noticed(tracta, tmp_path):
    path = save_zip(tmp_path / "in.trx", trx_members(TWO_LINES))
    path.write_bytes(path.read_bytes().replace(np.float32(21).tobytes(), np.float32(22).tobytes()))
    assert "checksum" in tracta.error("tracts", "stats", path)


@pytest.mark.release_only
def test_the_limits_on_a_fibre_and_a_header(tracta, tmp_path):
    for points, status in [(10_000_000, 0), (10_000_001, 1)]:
        with open(tmp_path / "long.tck", "wb") as file:
            file.write(tck_bytes([]))
            file.seek(12 * points, 1)
            file.write(np.float32([np.nan] * 3 + [np.inf] * 3).tobytes())
        assert ("limit" in tracta("tracts", "stats", "long.tck", status=status).stderr) == bool(status)
    (tmp_path / "wordy.tck").write_bytes(
        b"mrtrix tracks\n" + (b"a: " + b"b" * 1000 + b"\n") * 17_000 + b"END\n"
    )
    assert "16 MiB" in tracta.error("tracts", "stats", "wordy.tck")


def test_info_tells_what_a_fibre_file_holds(tracta, tmp_path, fibres):
    info = tracta.json("info", peers.save_trk(tmp_path / "in.trk", fibres, OBLIQUE))
    points = np.concatenate(fibres.lines)
    lengths = [np.linalg.norm(np.diff(line, axis=0), axis=1).sum() for line in fibres.lines]
    assert (info["fibres"], info["points"], info["grid"]["size"]) == (60, len(points), list(SHAPE))
    assert (info["data_on_points"], info["data_on_fibres"]) == (["fa", "rgb"], ["weight"])
    np.testing.assert_allclose(info["bounds_mm"], [points.min(0), points.max(0)], atol=1e-4)
    np.testing.assert_allclose(
        list(info["length_mm"].values()), [min(lengths), np.mean(lengths), max(lengths)], atol=1e-3
    )
