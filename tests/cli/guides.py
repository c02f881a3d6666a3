"""Runs the commands that a page of the manual shows."""

import os
import re
import subprocess
import sys

from conftest import ROOT, Tracta


def blocks_of(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def run_guide(page, folder, **variables):
    """Runs the page's `sh` blocks in order, in `folder`, with tracta on the PATH. Returns their results."""
    path = f"{Tracta.path.parent}{os.pathsep}{os.environ['PATH']}"
    results = []
    for block in blocks_of(page, "sh"):
        result = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", block],
            cwd=folder,
            env={**os.environ, "PATH": path, **variables},
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert result.returncode == 0, f"{block}\n{result.stderr}"
        results.append(result)
    assert results, f"{page} shows no command"
    return results


def run_python_of(page, folder):
    """Runs each of the page's `python` blocks as a program, in `folder`."""
    programs = blocks_of(page, "python")
    assert programs, f"{page} shows no Python"
    for program in programs:
        subprocess.run([sys.executable, "-c", program], cwd=folder, check=True, timeout=600)
