"""The self-checks of the problem sets."""

from lcrlib.course._check import CheckFailed, checker

__all__ = ["CheckFailed", "checker"]
