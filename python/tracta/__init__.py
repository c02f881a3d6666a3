"""Fast biomedical computing, for research and not for diagnosis.

The modules are `dwi`, `dti`, `tracts`, `image`, `capsule` and `dna`. Their calls take `device`, as the
command line spells it, and `threads`, on which no result depends. They release the GIL, and stop on Ctrl-C.
"""

from importlib import import_module as _import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import capsule, dna, dti, dwi, image, tracts

    __version__: str

from ._errors import DataWarning, Error, UsageError  # noqa: E402

__all__ = [
    "DataWarning",
    "Error",
    "UsageError",
    "__version__",
    "capsule",
    "dna",
    "dti",
    "dwi",
    "image",
    "tracts",
]


def __getattr__(name: str) -> object:
    # On first use, so that the `tracta` command does not wait for NumPy.
    if name == "__version__":
        return _import_module("._native", __name__).version
    if name in __all__:
        return _import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
