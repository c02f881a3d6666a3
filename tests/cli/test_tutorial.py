"""Runs the commands of docs/tutorial.md, and finds in their outputs the rows that it shows."""

import io
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from PIL import Image


@pytest.mark.release_only
def test_the_tutorial_gives_its_tables(tracta, tmp_path, data):
    for name in ("dwi.nii.gz", "dwi.bval", "dwi.bvec"):
        (tmp_path / name).symlink_to(data / "siemens-sagittal" / name)
    blocks = re.findall(r"```(sh|csv)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    assert [kind for kind, _ in blocks].count("sh") == 5

    for kind, text in blocks:
        if kind == "sh":
            program, *words = shlex.split(text.replace("\\\n", ""))
            assert program == "tracta"
            assert "warning" not in tracta(*words).stderr
            continue
        shown = pd.read_csv(io.StringIO(text))
        written = pd.read_csv(tmp_path / words[words.index("-o") + 1])
        assert list(written) == list(shown)
        keys = [name for name in shown if name in ("file", "node", "subject", "region", "map")]
        found = shown[keys].merge(written, on=keys)
        # On another instruction set a fibre may stop a step sooner or later.
        np.testing.assert_allclose(found.drop(columns=keys), shown.drop(columns=keys), rtol=0.05)

    assert Image.open(tmp_path / "profile.png").format == "PNG"
