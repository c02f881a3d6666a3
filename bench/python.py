"""The fit from Python, beside DIPY and beside the C++ call."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench.harness import Bench, Timing, print_table, verdict
from bench.scans import make_scan

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# Each round times every contender once, so that a drift in the machine's speed meets them alike.
ROUNDS = 15
PEER_ROUNDS = 3


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def compare(bench: Bench) -> None:
    import nibabel as nib
    import numpy as np
    from dipy.core.gradients import gradient_table
    from dipy.reconst.dti import TensorModel
    from tracta import dti

    path = make_scan(bench.folder / "dwi.nii", (128, 128, 60, 33)).path
    table = gradient_table(
        np.loadtxt(path.with_suffix(".bval")), bvecs=np.loadtxt(path.with_suffix(".bvec")).T
    )
    fortran = np.asarray(nib.Nifti1Image.from_filename(path, mmap=False).dataobj)
    c_order = np.ascontiguousarray(fortran)
    single = Bench(bench.folder, quick=True)

    def peer_fa(method: str) -> Any:
        return TensorModel(table, fit_method=method.upper()).fit(fortran).fa

    rows = []
    for method in ("ols", "wls"):
        fit = partial(
            dti.fit, gradients=table, mask=None, method=method, maps=["fa"], device="cpu", threads=1
        )
        words = ["dti", "fit", path, "-o", "maps", "--mask", "none", "--method", method, "--maps", "fa"]
        ours, copied, native, peer = Timing(), Timing(), Timing(), Timing()
        for turn in range(1 if bench.quick else ROUNDS):
            native.seconds.append(single.tracta(*words).summaries[0]["seconds"]["fit"])
            ours.seconds.append(seconds_of(partial(fit, fortran)))
            copied.seconds.append(seconds_of(partial(fit, c_order)))
            if turn % (ROUNDS // PEER_ROUNDS) == 0:
                peer.seconds.append(seconds_of(partial(peer_fa, method)))
        overhead = statistics.median(a / b for a, b in zip(ours.seconds, native.seconds, strict=True)) - 1
        rows.append(
            [
                method,
                ours,
                peer,
                verdict(peer.median / ours.median, 30),
                native,
                f"{overhead:+.0%} (target +10%{': MISSED' * (overhead > 0.1)})",
                f"{copied}, {peer.median / copied.median:.0f} times",
            ]
        )
    header = ["Method", "Tracta", "DIPY", "Ratio", "C++ call", "Python's cost", "From C order"]
    print_table("Fit with FA of an int16 array of 128×128×60×33, every voxel, one thread", header, rows)


def run(bench: Bench) -> None:
    """In a new process, since BLAS takes its threads as it loads."""
    package = bench.executable.parents[1] / "python"
    path = os.pathsep.join([str(package), os.environ["PYTHONPATH"]])
    program = [sys.executable, "-P", "-m", __name__, str(bench.folder), *["--quick"] * bench.quick]
    sys.stdout.flush()
    subprocess.run(program, env={**os.environ, **ONE_THREAD, "PYTHONPATH": path}, check=True)


if __name__ == "__main__":
    compare(Bench(Path(sys.argv[1]), "--quick" in sys.argv))
