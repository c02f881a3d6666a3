"""The verdict of `dti run` and `dwi clean` on a sound scan that was damaged in known ways."""

from dataclasses import replace

import numpy as np
import pytest
from heads import Scan, clean, faults, quality, small_head

MOTION = {"largest_motion_mm", "lasting_motion_mm"}


def moved(scan, volumes, shift, turn=(0, 0, 0)):
    return scan.moved([np.array([shift, turn], float) * (volume in volumes) for volume in range(13)])[0]


def with_sticks(scan):
    samples = scan.samples.copy()
    samples[24:40, 24:40, 14:26, 1:] = samples[24:40, 24:40, 14:26, :1] * np.exp(
        -3 * scan.directions[1:, 0] ** 2
    )
    return scan.having(samples)


DAMAGE = {
    "half moved by 3 mm": (
        lambda s: moved(s, range(7, 13), (0, -3, 0), (3, 0, 0)),
        "care",
        "largest_motion_mm",
    ),
    "half moved by 6 mm": (
        lambda s: moved(s, range(7, 13), (6, 0, 0), (0, 0, 3)),
        "unusable",
        "lasting_motion_mm",
    ),
    "b0 moved": (lambda s: moved(s, [0], (0, 0, 6)), "unusable", "lasting_motion_mm"),
    "dark b0 slices": (lambda s: s.scaled(np.s_[:, :, 18:21, 0], 0.5), "care", "outlier_slices_of_lone_b0"),
    "dim slices": (lambda s: s.scaled(np.s_[:, :, 15:21, 5], 0.7), "care", "outlier_slices_percent"),
    "lower half cut": (lambda s: s.having(s.samples[:, :, 20:]), "care", "brain_volume_ml"),
    "lower half zeroed": (lambda s: s.scaled(np.s_[:, :, :20], 0), "care", "lowest_section_percent"),
    "top zeroed": (lambda s: s.scaled(np.s_[:, :, -12:], 0), "care", "cut_area_cm2"),
    "top of b0 zeroed": (lambda s: s.scaled(np.s_[:, :, 22:, 0], 0), "care", "cut_area_cm2"),
    "dim slices, reoriented": (
        lambda s: s.scaled(np.s_[:, :, 15:21, 5], 0.7).transposed((2, 0, 1)),
        "care",
        "outlier_slices_percent",
    ),
    "b too low": (lambda s: replace(s, b=s.b / 1.5), "care", "fluid_diffusivity"),
    "b too high": (lambda s: replace(s, b=s.b * 2), "care", "median_md"),
    "noise": (lambda s: s.with_noise(900), None, "signal_to_noise"),
    "no radial diffusion": (with_sticks, None, "fa_near_one_percent"),
}


def run(tracta, scan, *options):
    path = scan.write(tracta.folder / "scan") if isinstance(scan, Scan) else scan
    return tracta("dti", "run", path, "-o", "run", "--format", "nii", "--seeds", 2000, *options).stderr


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_shows_in_the_verdict(tracta, data, damage):
    make, verdict, check = DAMAGE[damage]
    scan = make(Scan.read(data / "toshiba-5-tilts/ortho"))
    printed = run(tracta, scan)
    assert quality(tracta, "run")["verdict"] in ([verdict] if verdict else ["care", "unusable"])
    assert check in faults(tracta, "run")
    if verdict:
        assert ("dwi clean" in printed) == ("moved" in damage or "slices" in damage)
        clean(tracta, "scan.nii")
        assert quality(tracta)["verdict"] == "care"


@pytest.mark.parametrize("tilt", ["ortho", "sag30", "ax30", "cor20", "all20"])
def test_a_sound_scan_gets_no_finding(tracta, data, tilt):
    run(tracta, data / f"toshiba-5-tilts/{tilt}.nii.gz")
    clean(tracta, data / f"toshiba-5-tilts/{tilt}.nii.gz")
    for output in ("run", "clean"):
        statuses = {name: check["status"] for name, check in quality(tracta, output)["checks"].items()}
        # That one's slab does cut the top of the brain.
        assert statuses.pop("cut_area_cm2") == ("care" if tilt == "sag30" else "usable")
        assert set(statuses.values()) == {"usable"}


@pytest.mark.parametrize("mask", ["none", "0,0,0,25"])
def test_motion_is_seen_whatever_the_mask(tracta, data, mask):
    run(tracta, moved(Scan.read(data / "toshiba-5-tilts/ortho"), range(7, 13), (6, 0, 0)), "--mask", mask)
    assert faults(tracta, "run") >= MOTION


def test_each_status_follows_from_its_figure_and_threshold(tracta):
    head = small_head(7)
    run(tracta, head.having(head.samples[:, :, 10:16]).with_noise(20))
    found = quality(tracta, "run")
    unchecked = {name for name, check in found["checks"].items() if check["figure"] is None}
    assert unchecked >= MOTION | {"signal_to_noise", "outlier_slices_percent"}
    for name, check in found["checks"].items():
        passed = {
            key.partition("_")[0]
            for key, limit in check["threshold"].items()
            if name not in unchecked
            and (check["figure"] < limit if "below" in key else check["figure"] > limit)
        }
        assert check["status"] == ("unchecked" if name in unchecked else max(passed, default="usable")), name
    assert found["verdict"] == "care"
    assert "too thin to show how the head moved" in (tracta.folder / "run/report.html").read_text()
