"""`tracta.dti`, against closed forms, DIPY and the command."""

import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import nibabel as nib
import numpy as np
import pytest
from dipy.core.gradients import gradient_table
from dipy.io import read_bvals_bvecs
from dipy.reconst.dti import TensorModel
from phantoms import AXIS, LAS, OBLIQUE, TENSOR, fsl_axes, save_scan, signals, table
from tracta import DataWarning, Error, UsageError, dti

DIRECTIONS, B_VALUES = table()
GRADIENTS = (B_VALUES, DIRECTIONS)
SIX = TENSOR[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]


def straight_tracker(**options):
    return dti.Tracker(np.broadcast_to(SIX, (20, 20, 20, 6)), **options)


def test_maps_and_fibres_equal_the_commands(tracta, tmp_path, data):
    scan = data / "siemens-sagittal/dwi.nii.gz"
    tracta("dti", "run", scan, "-o", ".", "--seeds", 3000, "--exclude", "0,0,0,15")
    image = nib.load(scan)
    b_values, vectors = read_bvals_bvecs(str(scan.parent / "dwi.bval"), str(scan.parent / "dwi.bvec"))
    by_path = dti.fit(scan)
    assert len(by_path) == 11 and by_path["mask"].dtype == bool
    for name, values in by_path.items():
        np.testing.assert_array_equal(values, nib.load(tmp_path / f"{name}.nii.gz").dataobj)
    for maps in (
        dti.fit(image, gradient_table(b_values, bvecs=vectors)),
        dti.fit(image, (scan.parent / "dwi.bval", scan.parent / "dwi.bvec"), threads=1),
        dti.fit(np.ascontiguousarray(image.get_fdata()), (b_values, vectors.T), affine=image.affine),
    ):
        np.testing.assert_allclose(maps["tensor"], by_path["tensor"], atol=1e-8)
        np.testing.assert_allclose(maps.affine, image.affine, atol=1e-5)

    fibres = dti.Tracker(by_path, mask=by_path["mask"]).track(seeds=3000, exclude="0,0,0,15")
    nib.streamlines.save(nib.streamlines.Tractogram(fibres, affine_to_rasmm=np.eye(4)), tmp_path / "py.tck")
    ours, commands = (nib.streamlines.load(tmp_path / name).streamlines for name in ("py.tck", "tracks.tck"))
    assert len(ours) == len(fibres) > 500 and fibres.seeds == 3000
    assert list(map(len, ours)) == list(map(len, commands))
    np.testing.assert_array_equal(ours.get_data(), commands.get_data())


@pytest.mark.parametrize("method", ["ols", "wls"])
def test_an_array_without_an_affine_gives_dipys_answer(method):
    noisy = signals(*table()) + np.random.default_rng(1).normal(0, 15, (4, 3, 2, 31))
    gtab = gradient_table(B_VALUES, bvecs=DIRECTIONS)
    peer = TensorModel(gtab, fit_method=method.upper()).fit(noisy)
    maps = dti.fit(noisy, gtab, method=method, mask=None, maps="fa,v1")
    np.testing.assert_allclose(maps["fa"], peer.fa, atol=1e-5)
    np.testing.assert_allclose(abs((maps["v1"] * peer.evecs[..., 0]).sum(-1)), 1, atol=1e-5)


@pytest.mark.parametrize("affine", [LAS, OBLIQUE], ids=["left-handed", "right-handed"])
@pytest.mark.parametrize("frame", [None, "fsl", "voxel", "world"])
def test_every_frame_gives_the_world_tensor(affine, frame):
    unit = affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0)
    axes = {"voxel": unit, "world": np.eye(3)}.get(frame, fsl_axes(affine))
    image = nib.Nifti1Image(signals(*table()), affine)
    maps = dti.fit(image, (B_VALUES, DIRECTIONS @ axes), bvec_axes=frame, mask=None)
    np.testing.assert_allclose(maps["tensor"], np.broadcast_to(SIX, (4, 3, 2, 6)), atol=1e-8)


def in_a_layout(values, random):
    """The same values, with the axes stored in any order and direction, and with gaps."""
    order = random.permutation(4)
    steps = random.choice([-2, -1, 1, 1, 3], 4)
    room = np.zeros((np.array(values.shape) * abs(steps))[order], values.dtype).transpose(np.argsort(order))
    view = room[tuple(slice(None, None, step) for step in steps)]
    view[...] = values
    return view


@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "<u2", ">i2", "i2", "i4", ">u4", "i8", "u8", "f2", "f4", ">f4", "f8", "longdouble"]
)
def test_any_order_stride_and_type_gives_the_same_maps(dtype):
    random = np.random.default_rng(2)
    values = np.rint(signals(*table(), shape=(5, 4, 3)) / 10 + random.uniform(0, 9, (5, 4, 3, 31)))
    expected = dti.fit(np.asfortranarray(values, np.float32), GRADIENTS, mask=None)
    assert len(np.unique(expected["fa"])) == 60
    typed = values.astype(dtype)
    packed = np.zeros(values.shape, [("pad", "u1"), ("value", dtype)])
    packed["value"] = typed
    for scan in (typed, typed.tolist(), packed["value"], *(in_a_layout(typed, random) for _ in range(8))):
        np.testing.assert_array_equal(dti.fit(scan, GRADIENTS, mask=None)["tensor"], expected["tensor"])


def test_a_scaled_image_in_metres_is_read_as_the_command_reads_it(tmp_path):
    save_scan(tmp_path)
    image = nib.Nifti1Image(signals(*table()), np.diag([-0.002, 0.002, 0.002, 1]), dtype=np.int16)
    image.header.set_xyzt_units("meter")
    nib.save(image, tmp_path / "dwi.nii")
    loaded = nib.load(tmp_path / "dwi.nii")
    assert loaded.dataobj.slope != 1
    maps = dti.fit(loaded, (tmp_path / "dwi.bval", tmp_path / "dwi.bvec"), mask=None)
    np.testing.assert_allclose(maps.affine, LAS, atol=1e-6)
    np.testing.assert_allclose(maps["s0"], signals(*table())[..., 0], rtol=1e-4)


def test_a_scan_in_fortran_order_is_not_copied():
    program = """if True:
        import resource, numpy as np
        from tracta import dti
        scan = np.full((100, 100, 40, 31), 500, np.float32, order='F')
        before = resource.getrusage(0).ru_maxrss
        random = np.random.default_rng(0).normal(size=(31, 3))
        table = np.arange(31) * 50, random / np.linalg.norm(random, axis=1, keepdims=True)
        dti.fit(scan, table, mask=None, method='ols', maps=['fa'], threads=1)
        print((resource.getrusage(0).ru_maxrss - before) * 1024 / scan.nbytes)
    """
    # Not straight from this process, whose peak a child inherits.
    assert float(subprocess.check_output(["time", "-o", os.devnull, sys.executable, "-c", program])) < 0.5


@pytest.mark.parametrize("device", ["cpu", "reference", "opencl"])
def test_fibres_are_straight_in_a_uniform_field(device):
    tracker = straight_tracker(device=device)
    fibres = tracker.track(seed_points=[[10, 10, 10], [9, 8, 7]], max_length=12)
    assert fibres.device.startswith(device) and len(fibres) == 2 == len(fibres[::-1])
    np.testing.assert_allclose(abs((fibres[-1][-1] - fibres[-1][0]) @ AXIS), 12, atol=1e-3)
    assert np.shares_memory(fibres[1], fibres.points)
    with pytest.raises(IndexError):
        fibres[2]


def test_regions_come_as_text_arrays_and_images():
    tracker = straight_tracker(affine=np.eye(4))
    half = np.zeros((20, 20, 20), bool)
    half[15:] = True
    coarse = nib.Nifti1Image(
        half[::5, ::5, ::5].astype(np.uint8), nib.affines.from_matvec(5 * np.eye(3), [2] * 3)
    )
    forms = ("box:14.5,-1,-1,20,20,20", half, coarse)
    kept = [tracker.track(seeds=300, include=[form]).points for form in forms]
    assert 0 < len(kept[0]) < len(tracker.track(seeds=300).points)
    assert all(np.array_equal(points, kept[0]) for points in kept)
    with pytest.warns(DataWarning, match="no fibre was kept"):
        assert tracker.track(select=1, include=half, exclude=half).points.shape == (0, 3)


def test_a_tensor_in_another_layout_is_converted_or_refused():
    dipy_order = np.broadcast_to((SIX * [1, 1, 1, -1, -1, 1])[[0, 3, 1, 4, 5, 2]], (20, 20, 20, 6))
    with pytest.raises(Error, match="suggest --tensor-layout dipy"):
        dti.Tracker(dipy_order, affine=LAS)
    with pytest.raises(UsageError, match="Give affine"):
        dti.Tracker(dipy_order, tensor_layout="dipy")
    marked = nib.Nifti1Image(dipy_order[:, :, :, None], LAS)
    marked.header.set_intent("symmetric matrix", (3,))
    with pytest.raises(UsageError, match="names no axes"):
        dti.Tracker(marked)
    # Either handedness has the same .bvec axes here, which run against the world's x.
    right_handed = nib.affines.from_matvec(2 * np.eye(3), [-40, 0, 0])
    for tensor, affine in ((dipy_order, LAS), (dipy_order, right_handed), (marked, None)):
        [fibre] = dti.Tracker(tensor, affine=affine, tensor_layout="dipy").track(seed_points=[-20, 20, 20])
        np.testing.assert_allclose(abs((fibre[1] - fibre[0]) @ AXIS), 1, atol=1e-4)


def test_an_image_without_an_orientation_draws_a_warning():
    with pytest.warns(DataWarning, match="Left and right"):
        dti.fit(nib.Nifti1Image(signals(*table()), None), GRADIENTS, mask=None)


def test_errors_and_warnings_have_the_commands_words(tracta, tmp_path):
    scan = save_scan(tmp_path)
    np.savetxt(tmp_path / "dwi.bvec", 1.03 * DIRECTIONS.T)
    with pytest.warns(DataWarning) as caught:
        dti.fit(scan)
    assert caught[0].filename == __file__
    assert f"warning: {caught[0].message}\n" in tracta("dti", "fit", scan, "-o", "out").stderr
    with warnings.catch_warnings(action="error"), pytest.raises(DataWarning):
        dti.fit(scan)
    (tmp_path / "dwi.bval").write_text("0 1000")
    for path in (scan, tmp_path / "missing.nii"):
        with pytest.raises(Error) as raised:
            dti.fit(path)
        assert tracta.error("dti", "fit", path, "-o", "other") == f"tracta: error: {raised.value}\n"
    with pytest.raises(Error, match="xff"):
        dti.fit(os.fsdecode(b"\xff.nii"))


SCAN = signals(*table())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"dwi": SCAN[0, 0]}, "three axes"),
        ({"dwi": SCAN[:0]}, "three axes"),
        ({"dwi": SCAN.astype(complex)}, "real numbers"),
        ({"dwi": None}, "real numbers"),
        ({"dwi": np.ma.masked_less(SCAN, 500)}, "masked"),
        ({"dwi": SCAN[..., 1:]}, "has 30 volumes"),
        ({"dwi": np.broadcast_to(1, (30000, 30000, 30000, 31))}, "past the limits"),
        ({"dwi": np.broadcast_to(1, (1200, 1200, 1200, 31))}, "past the limit"),
        ({"dwi": 0 * SCAN, "mask": "auto"}, "no signal"),
        ({"gradients": None}, "no gradient table"),
        ({"gradients": np.c_[DIRECTIONS, B_VALUES]}, "gradients takes"),
        ({"gradients": (B_VALUES, DIRECTIONS[:, :2])}, "three rows"),
        ({"gradients": (-B_VALUES, DIRECTIONS)}, "b-value"),
        ({"gradients": (B_VALUES, DIRECTIONS * np.nan)}, "not finite"),
        ({"gradients": ("a.bval", "a.bvec")}, "Give affine"),
        ({"affine": np.diag([0, 1, 1, 1])}, "invertible"),
        ({"affine": np.eye(3)}, "4 by 4"),
        ({"bvec_axes": "fsl"}, "Give affine"),
        ({"bvec_axes": "lps"}, "fsl, voxel, world"),
        ({"mask": np.ones((2, 2, 2))}, "shape"),
        ({"mask": np.zeros((4, 3, 2))}, "no voxel"),
        ({"mask": nib.Nifti1Image(np.ones((4, 3, 2)), LAS)}, "Give affine"),
        ({"mask": __file__}, "Give affine"),
        ({"gradients": ()}, "gradients takes"),
        ({"method": "nlls"}, "ols, wls, iwls"),
        ({"maps": ["adc"]}, "'adc'"),
        ({"bmax": 10}, "cannot determine"),
        ({"threads": 0}, "threads"),
        ({"device": "tpu"}, "'tpu'"),
    ],
)
def test_a_bad_fit_raises(arguments, cause):
    with pytest.raises(Error, match=cause):
        dti.fit(**{"dwi": SCAN, "gradients": GRADIENTS, "mask": None, **arguments})


@pytest.mark.parametrize(
    "arguments",
    [
        {"seeds": 0},
        {"seeds": 1e4},
        {"seeds": np.ones((2, 3))},
        {"rng_seed": -1},
        {"step": 0},
        {"step": 1e-9},
        {"angle": np.nan},
        {"min_length": 400},
        {"seed_points": []},
        {"seed_points": [[0, 0, np.inf]]},
        {"seed_points": [[1, 1, 1]], "seed_mask": "1,1,1,1"},
        {"include": ["1,2,3"]},
        {"integrator": "rk3"},
    ],
)
def test_bad_tracking_options_raise(arguments):
    with pytest.raises(UsageError):
        straight_tracker().track(**arguments)


def test_a_long_call_lets_other_threads_run_and_stops_on_ctrl_c():
    tracker = straight_tracker()
    # A shell's background job starts with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer needs the GIL to fire, and the call would take weeks.
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        tracker.track(seeds=10**13, min_length=200)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: tracker.track(seeds=200).points, range(8)))
    assert len(results[0]) > 1000 and all(np.array_equal(points, results[0]) for points in results)


def test_python_exits_cleanly_while_a_daemon_thread_is_in_a_call():
    program = """if True:
        import threading, time, numpy as np
        from tracta import dti
        tracker = dti.Tracker(np.broadcast_to([17e-4, 3e-4, 3e-4, 0, 0, 0], (20, 20, 20, 6)))
        options = {'seeds': 10**13, 'min_length': 200}
        threading.Thread(target=tracker.track, kwargs=options, daemon=True).start()
        time.sleep(0.2)
    """
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0
