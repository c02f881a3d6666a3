"""Files are read in the axes that they state, and refused where they state none and it matters."""

import fibre_peers as peers
import nibabel as nib
import numpy as np
import pytest
from fibre_peers import AFFINES, Fibres, assert_same_lines, load
from vtkmodules.vtkIOLegacy import vtkPolyDataWriter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

AXIS = np.array([1, 2, 3]) / 14**0.5
TENSOR = 0.3e-3 * np.eye(3) + 1.4e-3 * np.outer(AXIS, AXIS)
LINES = [np.float32([[10, 20, 30], [11, 21, 31]]), np.float32([[-1, -2, -3], [0, 0, 0], [4, 5, 6]])]
TRACK = ["-o", "t.tck", "--seeds", 20, "--min-length", 4, "--force"]


def voxel_axes(affine):
    return affine[:3, :3] / nib.affines.voxel_sizes(affine)


def bvec_axes(affine):
    return voxel_axes(affine) * [-1 if np.linalg.det(affine) > 0 else 1, 1, 1]


def save_symmatrix(path, tensor, affine):
    image = nib.Nifti1Image(np.tile(np.float32(tensor[np.tril_indices(3)]), (6, 6, 6, 1, 1)), affine)
    image.header.set_intent("symmetric matrix", (3,))
    image.to_filename(path)


def assert_fibres_follow(path, axis):
    chords = np.array([line[-1] - line[0] for line in load(path).lines])
    assert len(chords) > 0
    np.testing.assert_allclose(abs(chords @ axis), np.linalg.norm(chords, axis=1), rtol=1e-5)


@pytest.mark.parametrize("grid", AFFINES)
@pytest.mark.parametrize("layout", ["dipy", "ants", "symmatrix"])
def test_another_tool_s_symmatrix_needs_its_layout(tracta, tmp_path, grid, layout):
    affine = AFFINES[grid]
    axes = {"dipy": bvec_axes(affine), "ants": voxel_axes(affine), "symmatrix": np.eye(3)}[layout]
    save_symmatrix(tmp_path / "t.nii", axes.T @ TENSOR @ axes, affine)
    assert f"--tensor-layout {layout}" in tracta.error("dti", "track", "t.nii", *TRACK)
    assert tracta.json("dti", "track", "t.nii", *TRACK, "--tensor-layout", layout)["warnings"] == []
    assert_fibres_follow(tmp_path / "t.tck", AXIS)


@pytest.mark.parametrize(
    ("sides", "tensor", "axis"),
    [([-2, -2, -2], TENSOR, AXIS), ([-2, 2, 2], np.diag([0.3e-3, 1.7e-3, 0.3e-3]), [0, 1, 0])],
)
def test_a_symmatrix_is_read_where_its_axes_cannot_matter(tracta, tmp_path, sides, tensor, axis):
    save_symmatrix(tmp_path / "t.nii", tensor, peers.affine_of(np.diag(sides)))
    assert tracta.json("dti", "track", "t.nii", *TRACK)["warnings"] == []
    assert_fibres_follow(tmp_path / "t.tck", axis)


def test_a_tensor_for_ants_is_in_the_voxel_axes_and_says_so(tracta, tmp_path):
    affine = AFFINES["oblique"]
    world = np.random.default_rng(0).normal(size=(20, 3))
    world /= np.linalg.norm(world, axis=1, keepdims=True)
    table = np.vstack([[0, 0, 0, 0], np.column_stack([world, np.full(20, 1000)])])
    signal = 1000 * np.exp(-table[:, 3] * np.einsum("ni,ij,nj->n", table[:, :3], TENSOR, table[:, :3]))
    peers.save_image(tmp_path / "dwi.nii", np.tile(np.float32(signal), (6, 6, 6, 1)), affine)
    np.savetxt(tmp_path / "dwi.b", table)
    tracta("dti", "fit", "dwi.nii", "--grad", "dwi.b", "--mask", "none", "-o", "f", "--tensor-layout", "ants")
    image = nib.load(tmp_path / "f/tensor.nii.gz")
    assert image.shape == (6, 6, 6, 1, 6) and image.header.get_intent()[0] == "symmetric matrix"
    expected = (voxel_axes(affine).T @ TENSOR @ voxel_axes(affine))[np.tril_indices(3)]
    assert abs(image.get_fdata() - expected).max() < 1e-8
    tracta("dti", "track", "f/tensor.nii.gz", *TRACK)
    assert_fibres_follow(tmp_path / "t.tck", AXIS)


@pytest.mark.parametrize(("layout", "order"), [("fsl", np.triu_indices(3)), ("dipy", np.tril_indices(3))])
def test_six_positive_volumes_in_another_order_are_refused(tracta, tmp_path, layout, order):
    peers.save_image(tmp_path / "t.nii", np.tile(np.float32(TENSOR[order]), (6, 6, 6, 1)), np.eye(4))
    assert f"--tensor-layout {layout}" in tracta.error("dti", "track", "t.nii", *TRACK)


def save_unmarked(path, lines):
    writer = vtkXMLPolyDataWriter() if path.suffix == ".vtp" else vtkPolyDataWriter()
    writer.SetInputData(peers.as_polydata(Fibres(lines)))
    writer.SetFileName(str(path))
    assert writer.Write()
    return path


@pytest.mark.parametrize("extension", ["vtk", "vtp"])
@pytest.mark.parametrize(("space", "signs"), [("ras", 1), ("lps", [-1, -1, 1])])
def test_unmarked_vtk_needs_its_space(tracta, tmp_path, extension, space, signs):
    source = save_unmarked(tmp_path / f"in.{extension}", [line * np.float32(signs) for line in LINES])
    assert f"--vtk-space {space}" in tracta.error("tracts", "convert", source, "-o", "out.tck")
    tracta("tracts", "convert", source, "-o", "out.tck", "--vtk-space", space)
    assert_same_lines(load(tmp_path / "out.tck").lines, LINES)
    assert tracta.json("info", source)["bounds_mm"] is None
    assert tracta.json("info", source, "--vtk-space", space)["bounds_mm"] == [[-1, -2, -3], [11, 21, 31]]


@pytest.mark.parametrize(
    "words",
    [
        "filter -o out.tck",
        "merge -o out.tck",
        "density -o out.nii --reference map.nii",
        "stats --map m=map.nii",
        "profile --map m=map.nii",
        "render -o out.png --size 200",
    ],
)
def test_every_command_asks_for_the_space(tracta, tmp_path, words):
    save_unmarked(tmp_path / "in.vtk", LINES)
    peers.save_image(tmp_path / "map.nii", np.ones((4, 4, 4), np.float32), np.eye(4))
    assert "--vtk-space" in tracta.error("tracts", *words.split(), "in.vtk")
    tracta("tracts", *words.split(), "in.vtk", "--vtk-space", "lps")


def test_lengths_need_no_space(tracta, tmp_path):
    save_unmarked(tmp_path / "in.vtk", [np.float32([[0, 0, 0], [3, 4, 0]])] * 2)
    assert tracta("tracts", "stats", "in.vtk").stdout.splitlines()[1] == "in.vtk,2,5"


def test_a_file_s_own_word_or_writer_outranks_the_option(tracta, tmp_path):
    peers.mrtrix("tckconvert", peers.save_tck(tmp_path / "in.tck", LINES), tmp_path / "mrtrix.vtk")
    assert tracta.json("tracts", "convert", "mrtrix.vtk", "-o", "ours.vtp")["warnings"] == []
    save_unmarked(tmp_path / "lps.vtk", [line * np.float32([-1, -1, 1]) for line in LINES])
    merge = ["tracts", "merge", "mrtrix.vtk", "ours.vtp", "lps.vtk", "-o", "all.tck", "--vtk-space", "lps"]
    assert tracta(*merge).stderr.count("--vtk-space is not used") == 2
    assert_same_lines(load(tmp_path / "all.tck").lines, LINES * 3)


@pytest.mark.parametrize("codes", [(4, 1), (2, 0), (0, 1), (3, 3)])
@pytest.mark.parametrize("qform", ["oblique", "sagittal"])
def test_a_map_keeps_the_codes_and_the_qform_of_its_grid(tracta, tmp_path, codes, qform):
    image = nib.Nifti1Image(np.zeros((4, 4, 4), np.uint8), None)
    image.set_qform(AFFINES[qform], codes[1])
    image.set_sform(AFFINES["oblique"], codes[0])
    image.to_filename(tmp_path / "grid.nii")
    peers.save_tck(tmp_path / "in.tck", LINES)
    tracta("tracts", "density", "in.tck", "--reference", "grid.nii", "-o", "out.nii.gz")
    written = nib.load(tmp_path / "out.nii.gz")
    assert (written.header["sform_code"], written.header["qform_code"]) == codes
    np.testing.assert_allclose(written.affine, AFFINES["oblique" if codes[0] else qform], atol=1e-4)
    if codes[1]:
        np.testing.assert_allclose(written.get_qform(), AFFINES[qform], atol=1e-4)
