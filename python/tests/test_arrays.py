import threading

import asset_forge as forge
import numpy as np
import pytest


def height_over(part, points):
    """For each point, how far it is outside the hull's farthest plane."""
    a, b, c = part.vertices[part.faces].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return (points @ normals.T - (a * normals).sum(axis=1)).max(axis=1)


def test_parts_are_convex_and_hold_the_mesh_within_their_error(torus):
    vertices, faces = torus()
    vertices = (1000 * vertices + [5000, 0, 0]).astype(np.float32)
    parts = forge.decompose(vertices, faces.astype(np.uint16), hulls=8)
    assert len(parts) == 8 and 0 < parts.error < 80
    for part in parts:
        assert height_over(part, part.vertices).max() < 1e-2
        assert height_over(part, np.array([[5000, 0, 0]])) > 500
    assert np.min([height_over(part, vertices) for part in parts], axis=0).max() <= parts.error
    assert [len(part_faces) > 3 for _, part_faces in parts] == [True] * 8


def test_a_tolerance_is_held_or_warned_of(torus):
    assert forge.decompose(*torus(), tolerance=0.1).error <= 0.1
    with pytest.warns(forge.ForgeWarning, match="raise --hulls"):
        assert forge.decompose(*torus(), tolerance=0.01, hulls=2).error > 0.01


def test_simplify_keeps_a_budget_or_a_tolerance(torus):
    vertices, faces, error = forge.simplify(*torus(steps=60), tolerance=0.02)
    assert len(faces) < 1000 and error <= 0.02
    from_centre = np.hypot(np.hypot(*vertices.T[:2]) - 1, vertices.T[2])
    assert abs(from_centre - 0.3).max() < 0.025
    assert len(forge.simplify(*torus(), triangles=200).faces) <= 200


@pytest.mark.parametrize(
    ("vertices", "faces", "cause"),
    [
        (np.eye(3), [[0, 1, 3]], "face 0 names a vertex"),
        (np.eye(3), [[0, 1, -1]], "face 0 names a vertex"),
        (np.eye(3), [[0, 1, 1]], "no triangle with area"),
        (np.eye(3), [[0.0, 1.0, 2.0]], "integers"),
        (np.eye(3), [[0, 1, 2, 0]], "shape"),
        (np.eye(3) * np.nan, [[0, 1, 2]], "vertex 0 is not a finite"),
    ],
)
def test_bad_arrays_are_named(vertices, faces, cause):
    with pytest.raises(ValueError, match=cause):
        forge.decompose(vertices, faces)


def test_python_runs_during_a_call(torus):
    worker = threading.Thread(target=forge.decompose, args=torus(), kwargs={"hulls": 32, "jobs": 1})
    worker.start()
    turns = 0
    while worker.is_alive():
        worker.join(0.001)
        turns += 1
    assert turns > 20
