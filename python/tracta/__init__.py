"""Fast biomedical computing, for research and not for diagnosis.

`run` goes from a scan or a study to its named tracts. Beside it are `cohort`, `register` and `warp`, and the
modules `dwi`, `dti`, `tracts`, `atlas`, `image`, `capsule` and `dna`. The calls take `device`, as the command
line spells it, and `threads`, on which no result depends. They release the GIL, and stop on Ctrl-C.
"""

from importlib import import_module as _import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import atlas, capsule, dna, dti, dwi, image, tracts
    from ._cohort import cohort
    from ._registration import register, warp
    from ._run import run

    __version__: str

from ._errors import DataWarning, Error, UsageError  # noqa: E402

__all__ = [
    "DataWarning",
    "Error",
    "UsageError",
    "__version__",
    "atlas",
    "capsule",
    "cohort",
    "dna",
    "dti",
    "dwi",
    "image",
    "register",
    "run",
    "tracts",
    "warp",
]

_MODULE_OF_CALL = {"cohort": "_cohort", "register": "_registration", "run": "_run", "warp": "_registration"}


def __getattr__(name: str) -> object:
    # On first use, so that the `tracta` command does not wait for NumPy.
    if name == "__version__":
        return _import_module("._native", __name__).version
    if name in _MODULE_OF_CALL:
        return getattr(_import_module(f".{_MODULE_OF_CALL[name]}", __name__), name)
    if name in __all__:
        return _import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
