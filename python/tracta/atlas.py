"""The atlas of named bundles, which `tracta.run` needs and which is not shipped with Tracta."""

import json
import sys
from pathlib import Path

from . import _native
from ._arguments import FilePath, execution

__all__ = ["install"]


def install(
    output: FilePath | None = None,
    *,
    source: FilePath | None = None,
    force: bool = False,
    threads: int | None = None,
) -> Path:
    """Downloads and checks the atlas, as `tracta atlas install` does, and returns its folder.

    It prints the atlas's terms, and the credit that papers owe, on standard error. The folder keeps them in
    terms.txt.

    Args:
        output: The folder, by default $XDG_DATA_HOME/tracta/atlas, where the other calls look for it.
        source: A folder or an address that has the upstream files, in place of their pinned commit.
        force: Replaces an atlas that was installed there before.
    """
    settings = execution("cpu", threads)
    print(_native.atlas_terms(), file=sys.stderr)
    return Path(json.loads(_native.install_atlas(output, source, bool(force), settings))["folder"])
