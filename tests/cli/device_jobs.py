"""Small inputs, and one command line for each kind of job that has kernels."""

import os

import nibabel
import numpy as np


def environment(**settings):
    return {**os.environ, **{name: str(value) for name, value in settings.items()}}


def write_inputs(folder, shape=(20, 16, 8)):
    """A scan of fibres that circle the z axis, the same as a vector field, and seeds."""
    affine = np.diag([2.0, 2.0, 2.0, 1.0])
    affine[:3, 3] = 1 - np.array(shape)
    x, y, z = np.meshgrid(*(2.0 * np.arange(n) + 1 - n for n in shape), indexing="ij")
    tangent = np.stack([-y, x, 0 * z], axis=-1) / np.hypot(x, y)[..., None]
    random = np.random.default_rng(1)
    directions = random.normal(size=(16, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    b = np.array([0] + [1000] * 15)
    signal = 1000 * np.exp(-b * (0.3e-3 + 1.4e-3 * (tangent @ directions.T) ** 2))
    nibabel.Nifti1Image((signal + random.normal(0, 10, signal.shape)).astype(np.int16), affine).to_filename(
        folder / "dwi.nii"
    )
    nibabel.Nifti1Image(tangent.astype(np.float32), affine).to_filename(folder / "field.nii")
    np.savetxt(folder / "grad.b", np.column_stack([directions, b]))
    np.savetxt(folder / "seeds.txt", random.uniform(-7, 7, (200, 3)))


SCAN = ["dwi.nii", "--grad", "grad.b", "--mask", "none"]
FIT = ["dti", "fit", *SCAN, "--format", "nii"]
TRACK = ["dti", "track", *SCAN, "--seeds", 300, "--max-length", 40, "--exclude", "8,0,0,2"]
FLOW = ["flow", "field.nii", "--seed-points", "seeds.txt", "--step", 0.5, "--steps", 30, "--both"]
JOBS = {"fit": (FIT, "out"), "track": (TRACK, "out.tck"), "flow": (FLOW, "out.tck")}


def run_job(tracta, job, device, prefix="", **settings):
    """Returns the summary, and the bytes of every output but the record, which names the device."""
    words, name = JOBS[job]
    output = tracta.folder / (prefix + name)
    summary = tracta.json(*words, "-o", output, "--force", "--device", device, env=environment(**settings))
    return summary, [
        file.read_bytes() for file in (sorted(output.glob("*.nii")) if output.is_dir() else [output])
    ]
