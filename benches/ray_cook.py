"""A cook of 2,000 models on a local Ray, beside the same command without it.

Run it with a Python that has the wheel and its `ray` extra.
"""

import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FORGE = Path(sys.executable).with_name("forge")
MODELS = 2000


def ring(thickness: float, steps: int) -> str:
    """A torus of `steps` by `steps` quads, as OBJ."""
    cells = [(around, across) for around in range(steps) for across in range(steps)]
    lines = []
    for around, across in cells:
        turn, twist = math.tau * around / steps, math.tau * across / steps
        radius = 1 + thickness * math.cos(twist)
        x, y, z = radius * math.cos(turn), radius * math.sin(turn), thickness * math.sin(twist)
        lines.append(f"v {x:.6f} {y:.6f} {z:.6f}")
    for around, across in cells:
        corners = [(around + i, across + j) for i, j in [(0, 0), (1, 0), (1, 1), (0, 1)]]
        lines.append("f " + " ".join(str(i % steps * steps + j % steps + 1) for i, j in corners))
    return "\n".join(lines)


def seconds_to_cook(folder: Path, output: str, *flags: str) -> float:
    start = time.perf_counter()
    subprocess.run([FORGE, "cook", "in", "-q", "-o", output, *flags], cwd=folder, check=True)
    return time.perf_counter() - start


def compare(steps: int) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "in").mkdir()
        for number in range(MODELS):
            text = ring(0.2 + 0.2 * number / MODELS, steps)
            (folder / "in" / f"ring{number}.obj").write_text(text, encoding="ascii")
        local = seconds_to_cook(folder, "local")
        on_ray = seconds_to_cook(folder, "ray", "--ray")
    print(f"{2 * steps**2} triangles each: {local:.1f} s; on Ray {on_ray / local:.2f} times that")


if __name__ == "__main__":
    for steps in [10, 24]:
        compare(steps)
