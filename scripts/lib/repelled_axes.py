"""Prints src/mri/fod/axes.inc: 300 axes that repel each other as pairs of opposite charges."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

COUNT = 300


def energy(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
    """Coulomb's, with its gradient (Jones, Horsfield and Simmons, 1999)."""
    points = flat.reshape(-1, 3)
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    axes = points / lengths
    cosines = axes @ axes.T
    np.fill_diagonal(cosines, 0)
    near, far = (2 - 2 * cosines) ** -0.5, (2 + 2 * cosines) ** -0.5
    slope = 2 * (near**3 - far**3) @ axes
    slope -= axes * (slope * axes).sum(axis=1, keepdims=True)
    return float((near + far).sum()), (slope / lengths).ravel()


def main() -> None:
    start = np.random.default_rng(0).normal(size=3 * COUNT)
    limits = {"maxiter": 20_000, "ftol": 1e-15, "gtol": 1e-8}
    axes = minimize(energy, start, jac=True, method="L-BFGS-B", options=limits).x.reshape(-1, 3)
    axes /= np.linalg.norm(axes, axis=1, keepdims=True) * np.sign(axes[:, 2:])
    print("// Made by scripts/lib/repelled_axes.py.")
    for row in axes[np.argsort(-axes[:, 2])].reshape(-1, 3, 3):
        print(" ".join(f"{{{x:.6f}, {y:.6f}, {z:.6f}}}," for x, y, z in row))


main()
