"""Scans with known damage, and the figures by which its correction is judged."""

import csv
import json
import re
from dataclasses import dataclass, replace

import nibabel as nib
import numpy as np
from phantoms import fsl_axes, load, save, table
from scipy import ndimage
from scipy.spatial.transform import Rotation


@dataclass
class Scan:
    samples: np.ndarray
    affine: np.ndarray
    b: np.ndarray
    directions: np.ndarray
    """In world axes."""

    @classmethod
    def read(cls, stem, suffix=".nii.gz"):
        image = nib.load(f"{stem}{suffix}")
        directions = np.loadtxt(f"{stem}.bvec", ndmin=2).T @ fsl_axes(image.affine).T
        return cls(
            image.get_fdata(dtype=np.float32), image.affine, np.loadtxt(f"{stem}.bval", ndmin=1), directions
        )

    def write(self, stem, **sidecar):
        np.savetxt(f"{stem}.bval", self.b[None], "%g")
        np.savetxt(f"{stem}.bvec", (self.directions @ fsl_axes(self.affine)).T, "%.8f")
        if sidecar:
            stem.with_suffix(".json").write_text(json.dumps(sidecar))
        return save(stem.with_suffix(".nii"), self.samples, self.affine)

    def having(self, samples):
        return replace(self, samples=samples)

    def volumes(self, chosen):
        return Scan(self.samples[..., chosen], self.affine, self.b[chosen], self.directions[chosen])

    def scaled(self, where, factor):
        samples = self.samples.copy()
        samples[where] *= factor
        return self.having(samples)

    def with_noise(self, sigma, seed=0):
        real, imaginary = np.random.default_rng(seed).normal(0, sigma, (2, *self.samples.shape))
        return self.having(np.hypot(self.samples + real, imaginary))

    def transposed(self, order):
        return replace(self, samples=self.samples.transpose(*order, 3), affine=self.affine[:, [*order, 3]])

    def moved(self, motions, eddy_terms=None):
        """A motion is a shift in mm and a rotation vector in degrees. Also gives the world transforms."""
        samples, directions, transforms = self.samples.copy(), self.directions.copy(), []
        centre = nib.affines.apply_affine(self.affine, np.subtract(samples.shape[:3], 1) / 2)
        for volume, (shift, turn) in enumerate(motions):
            eddy = np.zeros(3) if eddy_terms is None else eddy_terms[volume]
            transforms.append(transform_of(centre, shift, turn, phase_direction(self.affine), 0, eddy))
            if np.allclose(transforms[-1], np.eye(4)):
                continue
            back = np.linalg.inv(np.linalg.inv(self.affine) @ transforms[-1] @ self.affine)
            samples[..., volume] = np.abs(
                ndimage.affine_transform(samples[..., volume], back, mode="nearest")
            ) * np.linalg.det(back)
            directions[volume] = Rotation.from_rotvec(turn, degrees=True).apply(directions[volume])
        return Scan(samples, self.affine, self.b, directions), np.array(transforms)

    def distorted(self, voxels, axis):
        """Each voxel's signal moves by so many voxels along the axis, and keeps its sum."""
        samples, voxels = np.moveaxis(self.samples, axis, 0), np.moveaxis(voxels, axis, 0)
        faces = np.arange(len(samples) + 1)
        sums = np.concatenate([np.zeros_like(samples[:1]), np.cumsum(samples, 0)])
        result = np.empty_like(samples)
        for line in np.ndindex(voxels.shape[1:]):
            moved = faces + np.interp(faces - 0.5, faces[:-1], voxels[:, *line])
            sources = np.interp(faces, moved, faces)
            below = np.minimum(sources.astype(int), len(samples) - 1)
            result[:, *line] = np.diff(
                sums[below, *line] + (sources - below)[:, None] * samples[below, *line], axis=0
            )
        return self.having(np.moveaxis(result, 0, axis))


def phase_direction(affine):
    return affine[:3, 1] / np.linalg.norm(affine[:3, 1])


def transform_of(centre, shift, turn, direction, eddy_shift, eddy):
    """As docs/cleaning.md defines the columns of motion.csv."""
    shear = np.eye(3) + np.outer(direction, eddy)
    linear = shear @ Rotation.from_rotvec(turn, degrees=True).as_matrix()
    return nib.affines.from_matvec(
        linear, centre + shear @ (shift + eddy_shift * direction) - linear @ centre
    )


def small_head(directions=12):
    """30×36×26 voxels of 5 mm: lobed tissue with curving fibres, and pools of fluid. It has no noise."""
    shape = (30, 36, 26)
    affine = nib.affines.from_matvec(np.diag([-5.0, 5, 5]), np.multiply(shape, (2.5, -2.5, -2.5)))
    x, y, z = np.moveaxis(nib.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1)), -1, 0)
    radius = np.sqrt((x / 60) ** 2 + (y / 75) ** 2 + (z / 52) ** 2) + 0.04 * np.sin(x / 11 + y / 17)
    brain = 1 / (1 + np.exp((radius - 1) * 30))
    fluid = 1 / (1 + np.exp(-14 * (np.sin(x / 9) * np.sin(y / 10 + 1) * np.cos(z / 8) - 0.5)))
    fibre = np.stack([np.sin(z / 14) + np.cos(y / 19), np.sin(x / 16) + 1.2, np.sin(y / 17)], -1)
    fibre /= np.linalg.norm(fibre, axis=-1, keepdims=True)
    gradients, b = table(directions)
    tissue = np.exp(-b * (0.8e-3 + 0.6e-3 * ((fibre @ gradients.T) ** 2 - 1 / 3)))
    samples = brain[..., None] * (
        1000 * (1 - fluid)[..., None] * tissue + 2200 * fluid[..., None] * np.exp(-3e-3 * b)
    )
    return Scan(samples, affine, b, gradients)


def clean(tracta, scan, *options, output="clean"):
    """The summary. `scan` is a path, or is written first."""
    path = scan.write(tracta.folder / "scan") if isinstance(scan, Scan) else scan
    return tracta.json("dwi", "clean", path, "-o", output, "--format", "nii", "--force", *options)


def cleaned(tracta, output="clean"):
    return Scan.read(tracta.folder / output / "dwi", ".nii")


def image(tracta, name, output="clean"):
    return load(tracta.folder / output / f"{name}.nii")


def quality(tracta, output="clean"):
    return json.loads((tracta.folder / output / "quality.json").read_text())


def faults(tracta, output="clean"):
    return {
        name
        for name, check in quality(tracta, output)["checks"].items()
        if check["status"] in ("care", "unusable")
    }


def motion_rows(tracta, output="clean"):
    with (tracta.folder / output / "motion.csv").open() as file:
        return [{name: float(text) for name, text in row.items()} for row in csv.DictReader(file)]


def brain_points(tracta, output="clean"):
    mask = nib.load(tracta.folder / output / "mask.nii")
    return nib.affines.apply_affine(mask.affine, np.argwhere(mask.get_fdata() > 0)[::7])


def found_transforms(tracta, output="clean"):
    centre, direction = brain_points(tracta, output).mean(0), phase_direction(cleaned(tracta, output).affine)
    return np.array(
        [
            transform_of(
                centre,
                *(
                    np.array([row[name.format(axis)] for axis in "xyz"])
                    for name in ("shift_{}_mm", "turn_{}_deg")
                ),
                direction,
                row["eddy_shift_mm"],
                [row[f"eddy_{axis}"] for axis in "xyz"],
            )
            for row in motion_rows(tracta, output)
        ]
    )


def outliers_shown(tracta, output="clean"):
    report = (tracta.folder / output / "report.html").read_text()
    return {
        (int(v), int(s)) for v, s in re.findall(r'fill="#c81e1e"><title>volume (\d+), slice (\d+)', report)
    }


def fa_of(tracta, scan):
    path = scan.write(tracta.folder / "for-fa")
    tracta("dti", "fit", path, "-o", "fa", "--maps", "fa", "--mask", "none", "--format", "nii", "--force")
    return image(tracta, "fa", "fa")


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


def rms(values):
    return np.sqrt(np.mean(np.square(values)))
