"""Runs the commands that a page of the manual shows."""

import os
import re
import subprocess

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
