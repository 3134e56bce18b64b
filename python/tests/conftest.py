"""The tests run on the installed wheel, in a folder of their own."""

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def torus():
    """Makes a ring about Z, with a radius of 1, as vertices and faces."""

    def make(thickness=0.3, steps=24):
        ring, tube = np.divmod(np.arange(steps * steps), steps)
        around, across = 2 * np.pi * ring / steps, 2 * np.pi * tube / steps
        radius = 1 + thickness * np.cos(across)
        vertices = [radius * np.cos(around), radius * np.sin(around), thickness * np.sin(across)]
        a, b, c, d = (
            (ring + i) % steps * steps + (tube + j) % steps
            for i, j in [(0, 0), (1, 0), (1, 1), (0, 1)]
        )
        return np.transpose(vertices), np.hstack([[a, b, c], [a, c, d]]).T

    return make


@pytest.fixture
def library(tmp_path, torus):
    """Writes so many OBJ files into `in`."""

    def write(count):
        (tmp_path / "in").mkdir()
        for number in range(count):
            vertices, faces = torus(0.2 + number / 500, 12)
            lines = [f"v {x} {y} {z}" for x, y, z in vertices]
            lines += [f"f {a} {b} {c}" for a, b, c in faces + 1]
            (tmp_path / "in" / f"ring{number:03}.obj").write_text("\n".join(lines))

    return write
