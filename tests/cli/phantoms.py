"""Small scans with known tensors, written by other libraries than ours."""

import gzip
import subprocess

import nibabel as nib
import numpy as np
from scipy.spatial.transform import Rotation

AXIS = np.array([1, 2, 3]) / np.sqrt(14)
TENSOR = 0.3e-3 * np.eye(3) + 1.4e-3 * np.outer(AXIS, AXIS)
TURN = Rotation.from_rotvec([0.3, -0.5, 0.7]).as_matrix()
LAS = np.diag([-2.0, 2, 2, 1])


def affine_of(linear, offset=(5, -7, 11)):
    return nib.affines.from_matvec(np.asarray(linear, float), offset)


OBLIQUE = affine_of(TURN @ np.diag([1, 2, 3]))


def table(count=30, b=1000):
    """World directions and b-values, after one b=0."""
    k = np.arange(count)
    z = (k + 0.5) / count
    ring = np.sqrt(1 - z * z)
    directions = np.stack([ring * np.cos(2.4 * k), ring * np.sin(2.4 * k), z], -1)
    return np.vstack([np.zeros(3), directions]), np.r_[0, np.broadcast_to(b, count)].astype(float)


def signals(directions, b_values, tensor=TENSOR, shape=(4, 3, 2)):
    """S0 differs in every voxel, so that a wrong order of voxels shows."""
    s0 = 1000.0 + np.arange(np.prod(shape)).reshape(shape)
    return s0[..., None] * np.exp(-b_values * np.einsum("ki,ij,kj->k", directions, tensor, directions))


def fsl_axes(affine):
    axes = affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0)
    return axes * (-1, 1, 1) if np.linalg.det(axes) > 0 else axes


def save(path, values, affine=LAS, dtype=np.float32):
    nib.save(nib.Nifti1Image(np.asarray(values, dtype), affine), path)
    return path


def save_scan(folder, affine=LAS, gradients=None, samples=None, shape=(4, 3, 2)):
    directions, b_values = gradients or table()
    np.savetxt(folder / "dwi.bval", b_values[None], "%g")
    np.savetxt(folder / "dwi.bvec", (directions @ fsl_axes(affine)).T, "%.9f")
    if samples is None:
        samples = signals(directions, b_values, shape=shape)
    return save(folder / "dwi.nii", samples, affine)


def nrrd_vector(vector):
    return "(" + ",".join(f"{x:.12g}" for x in vector) + ")"


def nrrd_fields(samples, affine=OBLIQUE, axis=3, space="right-anterior-superior", frame=None):
    """The header of a 4D image whose volumes are last, and its samples with the volumes moved to `axis`."""
    flip = np.array([-1 if "left" in space else 1, -1 if "posterior" in space else 1, 1])
    steps = [nrrd_vector(flip * affine[:3, i]) for i in range(3)]
    kinds = ["space"] * 3
    steps.insert(axis, "none")
    kinds.insert(axis, "list")
    stored = np.moveaxis(samples, 3, axis)
    fields = {
        "type": {"float32": "float", "float64": "double"}.get(samples.dtype.name, samples.dtype.name),
        "dimension": 4,
        "space": space,
        "sizes": " ".join(map(str, stored.shape)),
        "space directions": " ".join(steps),
        "kinds": " ".join(kinds),
        "endian": "big" if samples.dtype.byteorder == ">" else "little",
        "encoding": "raw",
        "space origin": nrrd_vector(flip * affine[:3, 3]),
    }
    if frame is not None:
        fields["measurement frame"] = " ".join(map(nrrd_vector, frame.T))
    return fields, stored.tobytes("F")


def gradient_keys(vectors, b=1000):
    lines = (f"DWMRI_gradient_{k:04}:={x:.12g} {y:.12g} {z:.12g}" for k, (x, y, z) in enumerate(vectors))
    return ["modality:=DWMRI", f"DWMRI_b-value:={b}", *lines]


def save_nrrd(path, fields, payload=b"", keys=(), line_end="\n"):
    lines = ["NRRD0005", *keys, *(f"{name}: {value}" for name, value in fields.items()), "", ""]
    if payload and fields["encoding"] == "gzip":
        payload = gzip.compress(payload)
    path.write_bytes(line_end.join(lines).encode() + payload)
    return path


def load(path):
    return nib.load(path).get_fdata()


def as_matrices(components):
    """From MRtrix's order."""
    return components[..., [[0, 3, 4], [3, 1, 5], [4, 5, 2]]]


def fit_all(tracta, scan, *options):
    """Every voxel's tensor, as a matrix. S0 goes to fitted/s0.nii."""
    maps = ["--maps", "tensor,s0", "--format", "nii"]
    tracta("dti", "fit", scan, "-o", "fitted", "--mask", "none", *maps, "--force", *options)
    return as_matrices(load(tracta.folder / "fitted/tensor.nii"))


def assert_gives_the_phantom(tracta, scan, *options, tolerance=2e-8):
    tensors = fit_all(tracta, scan, *options)
    np.testing.assert_allclose(tensors, np.broadcast_to(TENSOR, tensors.shape), rtol=0, atol=tolerance)


def degrees_between(a, b):
    """Between axes, which have no sign."""
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), np.abs(np.sum(a * b, -1))))


def peer(folder, *words):
    result = subprocess.run([str(word) for word in words], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout
