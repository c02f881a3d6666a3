"""Runs a program with tests/faults/faults.cpp preloaded, which a sanitizer does not allow."""

import os
import signal
import subprocess
from contextlib import contextmanager

from conftest import Tracta


def with_fault(folder, kind="none", at=0, calls="write fsync rename unlink", log=os.devnull):
    """The environment in which call number `at` on a path that starts with `folder` is spoiled."""
    return {
        **os.environ,
        "LD_PRELOAD": str(Tracta.path.parents[1] / "faults/libfaults.so"),
        "FAULT_FOLDER": str(folder),
        "FAULT_CALLS": f" {calls} ",
        "FAULT_LOG": str(log),
        "FAULT_AT": str(at),
        "FAULT_KIND": kind,
    }


@contextmanager
def halted(command, folder, call, path, at=1):
    """The command stands still at that call while the block runs. It then ends, and has `printed`."""
    settings = with_fault(path, "stop", at, call)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=folder, env=settings, text=True, **pipes) as process:
        try:
            assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]), process.stdout.read()
            yield process
        finally:
            process.send_signal(signal.SIGCONT)
        process.printed = process.communicate(timeout=120)[0]
