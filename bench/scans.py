"""A generated diffusion scan of any size."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

import nibabel as nib
import numpy as np

FIELD_OF_VIEW_MM = (256.0, 256.0, 120.0)


def open_nifti(path: Path) -> nib.Nifti1Image:
    return cast("nib.Nifti1Image", nib.load(path))


@dataclass
class Scan:
    path: Path
    shape: tuple[int, int, int, int]

    @property
    def mask(self) -> Path:
        return self.path.with_suffix(".mask.nii")

    @property
    def fslgrad(self) -> list[object]:
        """The table, as MRtrix3 takes it."""
        return ["-fslgrad", self.path.with_suffix(".bvec"), self.path.with_suffix(".bval")]


def spiral_directions(count: int) -> np.ndarray:
    """Spread evenly over half the sphere."""
    index = np.arange(count)
    height = (index + 0.5) / count
    ring = np.sqrt(1 - height**2)
    return np.stack([ring * np.cos(2.4 * index), ring * np.sin(2.4 * index), height], -1)


def make_scan(path: Path, shape: tuple[int, int, int, int]) -> Scan:
    """An ellipsoid of curving fibres and isotropic islands, in int16, with Rician noise everywhere."""
    *size, volumes = shape
    spacing = np.divide(FIELD_OF_VIEW_MM, size)
    affine = np.diag([*(spacing * (-1, 1, 1)), 1.0])
    affine[:3, 3] = -affine[:3, :3] @ (np.subtract(size, 1) / 2)
    axes = (np.arange(size[axis]) * affine[axis, axis] + affine[axis, 3] for axis in range(3))
    x, y, z = np.meshgrid(*axes, indexing="ij")
    head = (x / 75) ** 2 + (y / 95) ** 2 + (z / 55) ** 2 < 1
    x, y, z = x[head], y[head], z[head]
    fibre = np.stack(
        [np.sin(z / 14) + np.cos(y / 19), np.sin(x / 16) + 1.2, np.sin(y / 17) + np.cos(x / 13)], -1
    )
    fibre /= np.linalg.norm(fibre, axis=-1, keepdims=True)
    anisotropy = 1.3e-3 * np.clip(0.4 + 2 * np.sin(x / 11) * np.sin(y / 15 + 1) * np.cos(z / 12), 0, 1)

    directions = np.vstack([np.zeros((3, 3)), spiral_directions(volumes - 3)])
    b_values = np.array([0] * 3 + [1000] * (volumes - 3))

    random = np.random.default_rng(0)
    samples = np.empty(shape, np.int16, order="F")
    signal = np.zeros(size)
    for volume in range(volumes):
        diffusivity = 0.8e-3 + anisotropy * ((fibre @ directions[volume]) ** 2 - 1 / 3)
        signal[head] = 1000 * np.exp(-b_values[volume] * diffusivity)
        samples[..., volume] = np.rint(np.hypot(random.normal(signal, 25), random.normal(0, 25, size)))

    scan = Scan(path, shape)
    nib.save(nib.Nifti1Image(samples, affine), path)
    nib.save(nib.Nifti1Image(head.astype(np.uint8), affine), scan.mask)
    np.savetxt(path.with_suffix(".bval"), b_values[None], "%d")
    np.savetxt(path.with_suffix(".bvec"), (directions * (-1, 1, 1)).T, "%.8f")
    return scan
