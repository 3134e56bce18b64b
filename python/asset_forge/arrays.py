"""Convex parts and simpler meshes, from arrays and to arrays.

A tolerance is a distance in the vertices' own unit, or a share of their diagonal such as `"0.5%"`.
Each error is a proven upper bound on the distance between the result and the mesh, both ways.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from . import _native
from .errors import ForgeWarning
from .flags import Length, command_line

# The `forge` command loads this module too, and starts faster without NumPy.
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

# The command's defaults end at 1 cm, which means nothing without a unit. The first gives about as
# many parts as CoACD's default does.
DEFAULT_PARTS_TOLERANCE = "2%"
DEFAULT_MESH_TOLERANCE = "0.25%"


class Part(NamedTuple):
    """A closed convex hull whose faces point outward."""

    vertices: NDArray[np.float64]
    faces: NDArray[np.int32]


class Decomposition(list[Part]):
    """A list of parts, as CoACD's `run_coacd` returns, with their `error`."""

    def __init__(self, parts: Iterable[Part], error: float) -> None:
        super().__init__(parts)
        self.error = error


class Simplified(NamedTuple):
    vertices: NDArray[np.float64]
    faces: NDArray[np.int32]
    error: float


def decompose(
    vertices: ArrayLike,
    faces: ArrayLike,
    *,
    hulls: int | None = None,
    tolerance: Length | None = None,
    hull_vertices: int | None = None,
    enclose: bool = False,
    jobs: int | None = None,
) -> Decomposition:
    """The fewest convex parts within `tolerance`, or the best `hulls` of them.

    With `enclose`, nothing of the mesh sticks out. If both are given and the parts cannot hold the
    tolerance, there is a `ForgeWarning`.
    """
    if hulls is None and tolerance is None:
        tolerance = DEFAULT_PARTS_TOLERANCE
    limits = {"hulls": hulls, "tolerance": tolerance, "hull_vertices": hull_vertices}
    return _cook(vertices, faces, shape="convex", enclose=enclose, jobs=jobs, **limits)


def simplify(
    vertices: ArrayLike,
    faces: ArrayLike,
    *,
    triangles: int | None = None,
    tolerance: Length | None = None,
    jobs: int | None = None,
) -> Simplified:
    """The fewest triangles within `tolerance`, or the best mesh of at most `triangles`."""
    if triangles is None and tolerance is None:
        tolerance = DEFAULT_MESH_TOLERANCE
    meshes = _cook(
        vertices, faces, shape="mesh", triangles=triangles, tolerance=tolerance, jobs=jobs
    )
    return Simplified(meshes[0].vertices, meshes[0].faces, meshes.error)


def _cook(vertices: ArrayLike, faces: ArrayLike, **flags: object) -> Decomposition:
    import numpy as np

    points = np.asarray(vertices, dtype=np.float64)
    corners = np.asarray(faces)
    for name, array in [("vertices", points), ("faces", corners)]:
        if array.ndim != 2 or array.shape[1] != 3:
            raise ValueError(f"{name} must have the shape (n, 3), and not {array.shape}")
    if corners.dtype.kind not in "iu":
        raise ValueError(f"faces must hold integers, and not {corners.dtype}")
    # What is out of range stays so, for the native code to name.
    indices = corners.astype(np.int64).clip(-1, len(points)).astype(np.uint32)

    arguments = command_line("cook", None, flags)
    meshes, error, shortfalls = _native.cook_mesh(arguments, points.tobytes(), indices.tobytes())
    for text in shortfalls:
        warnings.warn(text, ForgeWarning, stacklevel=3)
    parts = (
        Part(
            np.frombuffer(positions, np.float64).reshape(-1, 3).copy(),
            np.frombuffer(triangles, np.int32).reshape(-1, 3).copy(),
        )
        for positions, triangles in meshes
    )
    return Decomposition(parts, error)
