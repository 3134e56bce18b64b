"""Cooks colliders for 3D models and robots, and proves them against the visible mesh."""

from ._native import VERSION as __version__
from .arrays import Decomposition, Part, Simplified, decompose, simplify
from .commands import audit, cook, measure
from .errors import ForgeError, ForgeWarning
from .rows import AuditRow, CookRow, MeasureRow

__all__ = [
    "AuditRow",
    "CookRow",
    "Decomposition",
    "ForgeError",
    "ForgeWarning",
    "MeasureRow",
    "Part",
    "Simplified",
    "__version__",
    "audit",
    "cook",
    "decompose",
    "measure",
    "simplify",
]
