import sys
import warnings


class Error(RuntimeError):
    """An input, an output or a device that cannot be used. The message gives the cause and the cure."""

    __module__ = "tracta"


class UsageError(Error, ValueError):
    """An argument that is wrong whatever the data hold."""

    __module__ = "tracta"


class DataWarning(UserWarning):
    """What the command line prints as a warning."""

    __module__ = "tracta"


def warn(message: str) -> None:
    """Blames the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, level)
