"""Fibre files as the libraries that own their formats read and write them."""

import subprocess
from dataclasses import dataclass, field

import nibabel as nib
import numpy as np
from scipy.spatial.transform import Rotation
from trx import trx_file_memmap
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkIOLegacy import vtkPolyDataReader
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

FORMATS = ["tck", "trk", "trx", "vtk", "vtp", "dat"]


def affine_of(linear, offset=(-21.0, -17.5, -13.0)):
    return nib.affines.from_matvec(np.array(linear, float), offset)


TILT = Rotation.from_euler("xyz", [20, -15, 30], degrees=True).as_matrix()
AFFINES = {
    "left-handed": affine_of(np.diag([-2, 2, 2]), (20, -18, -14)),
    "oblique": affine_of(TILT @ np.diag([1.5, 2, 3])),
    "sagittal": affine_of(TILT @ [[0, 0, -2.5], [-2, 0, 0], [0, 1.5, 0]], (-11, 28, 19)),
}
SHAPE = (21, 19, 17)


@dataclass
class Fibres:
    lines: list
    on_points: dict = field(default_factory=dict)
    on_fibres: dict = field(default_factory=dict)


def save_image(path, values, affine):
    nib.Nifti1Image(values, affine).to_filename(path)
    return path


def wandering_lines(affine, count=60, seed=0):
    """Bent lines of uneven steps, within the voxel centres of a grid of SHAPE."""
    random = np.random.default_rng(seed)
    lines = []
    for _ in range(count):
        steps = random.normal(0, 0.12, (random.integers(2, 90), 3)) + random.normal(0, 0.12, 3)
        top = np.array(SHAPE) - 1
        voxels = top - np.abs((random.uniform(0, top) + steps.cumsum(0)) % (2 * top) - top)
        lines.append(nib.affines.apply_affine(affine, voxels).astype(np.float32))
    return lines


def with_data(lines):
    random = np.random.default_rng(1)
    points = sum(map(len, lines))
    return Fibres(
        lines,
        {"fa": random.random((points, 1), np.float32), "rgb": random.random((points, 3), np.float32)},
        {"weight": random.random((len(lines), 1), np.float32)},
    )


def as_tractogram(fibres):
    ends = np.cumsum([len(line) for line in fibres.lines])[:-1]
    return nib.streamlines.Tractogram(
        fibres.lines,
        data_per_point={name: np.split(values, ends) for name, values in fibres.on_points.items()},
        data_per_streamline=fibres.on_fibres,
        affine_to_rasmm=np.eye(4),
    )


def save_tck(path, lines):
    nib.streamlines.save(as_tractogram(Fibres(lines)), path)
    return path


def save_trk(path, fibres, affine, order=None):
    header = {
        "voxel_to_rasmm": affine,
        "voxel_sizes": nib.affines.voxel_sizes(affine),
        "dimensions": SHAPE,
        "voxel_order": order or "".join(nib.aff2axcodes(affine)),
    }
    nib.streamlines.save(as_tractogram(fibres), path, header=header)
    return path


def as_polydata(fibres, rows=None):
    """`rows` says where each point is stored."""
    points = np.concatenate(fibres.lines)
    rows = np.arange(len(points)) if rows is None else rows
    stored = np.argsort(rows)
    polydata = vtkPolyData()
    polydata.SetPoints(vtkPoints())
    polydata.GetPoints().SetData(numpy_to_vtk(points[stored], deep=True))
    cells = vtkCellArray()
    for line in np.split(rows, np.cumsum([len(line) for line in fibres.lines])[:-1]):
        cells.InsertNextCell(len(line), line.tolist())
    polydata.SetLines(cells)
    for holder, arrays, order in [
        (polydata.GetPointData(), fibres.on_points, stored),
        (polydata.GetCellData(), fibres.on_fibres, slice(None)),
    ]:
        for name, values in arrays.items():
            array = numpy_to_vtk(values[order], deep=True)
            array.SetName(name)
            holder.AddArray(array)
    return polydata


def load_polydata(path):
    reader = vtkXMLPolyDataReader() if path.suffix == ".vtp" else vtkPolyDataReader()
    complaints = []
    for event in ("ErrorEvent", "WarningEvent"):
        reader.AddObserver(event, lambda *what: complaints.append(what))
    reader.SetFileName(str(path))
    reader.Update()
    assert not complaints
    return reader.GetOutput()


def _load_vtk(path):
    polydata = load_polydata(path)
    if polydata.GetNumberOfLines() == 0:
        return Fibres([])
    rows = vtk_to_numpy(polydata.GetLines().GetConnectivityArray())
    ends = vtk_to_numpy(polydata.GetLines().GetOffsetsArray())[1:-1]

    def arrays(holder):
        found = [holder.GetArray(i) for i in range(holder.GetNumberOfArrays())]
        return {a.GetName(): vtk_to_numpy(a).reshape(a.GetNumberOfTuples(), -1) for a in found}

    lines = np.split(vtk_to_numpy(polydata.GetPoints().GetData())[rows], ends)
    return Fibres(lines, arrays(polydata.GetPointData()), arrays(polydata.GetCellData()))


def _load_gnuplot(path):
    script = f"set table; set format '%.9g'; splot '{path}' with lines"
    table = subprocess.run(["gnuplot", "-e", script], capture_output=True, text=True).stdout
    blocks = [
        [row.split()[:3] for row in block.splitlines() if row[:1] not in "#"] for block in table.split("\n\n")
    ]
    return Fibres([np.array(block, np.float32) for block in blocks if block])


def load(path):
    if path.suffix in (".vtk", ".vtp"):
        return _load_vtk(path)
    if path.suffix == ".dat":
        return _load_gnuplot(path)
    owner = (
        trx_file_memmap.load(str(path)) if path.suffix == ".trx" else nib.streamlines.load(path).tractogram
    )
    on_points = owner.data_per_vertex if path.suffix == ".trx" else owner.data_per_point
    return Fibres(
        [np.array(line) for line in owner.streamlines],
        {name: values.get_data() for name, values in on_points.items()},
        {name: np.array(values) for name, values in owner.data_per_streamline.items()},
    )


def assert_same_lines(found, expected, tolerance=1e-4):
    assert [len(line) for line in found] == [len(line) for line in expected]
    if len(expected):
        np.testing.assert_allclose(np.concatenate(found), np.concatenate(expected), atol=tolerance, rtol=0)


def assert_same(found, expected, tolerance=1e-4):
    assert_same_lines(found.lines, expected.lines, tolerance)
    for arrays, wanted in [(found.on_points, expected.on_points), (found.on_fibres, expected.on_fibres)]:
        assert arrays.keys() == wanted.keys()
        for name, values in wanted.items():
            np.testing.assert_allclose(arrays[name], values, rtol=1e-5, err_msg=name)


def mrtrix(*words):
    command = [*map(str, words), "-quiet"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
