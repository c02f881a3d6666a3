"""Reads pictures as a person would."""

import numpy as np
from PIL import Image


def pixels(file):
    return np.asarray(Image.open(file).convert("RGB")).astype(int)


def dominated_by(picture, channel):
    """Where one of red, green and blue stands well above the other two."""
    return picture[..., channel] - np.delete(picture, channel, axis=-1).max(axis=-1) > 50


def letter_in(patch):
    """Tells the marks of the sides apart by which corners and middles of their boxes hold ink."""
    ink = patch.min(axis=-1) > 60
    rows, columns = np.nonzero(ink)
    ink = ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    height, width = ink.shape
    if width * 3 < height:
        return "I"
    if not ink[: height // 2, width // 2 :].any():
        return "L"
    if not ink[: height // 4, : width // 4].any():
        return "A"
    if not ink[-height // 4 :, width // 2 :].any():
        return "P"
    return "R" if (ink[:, :2].any(axis=1)).all() else "S"
