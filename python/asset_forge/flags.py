"""The commands' flags as keywords, with `_` for `-`. `None` and `False` leave a flag out."""

import os
from collections.abc import Iterable, Mapping
from typing import Literal, TypedDict

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]
Length = str | float
"""Such as `"5mm"` or `"0.5%"`, or a number of metres."""
Target = Literal["gltf", "godot", "unreal", "unity", "mujoco", "urdf"]
Body = Literal["static", "kinematic", "dynamic"]


class _Common(TypedDict, total=False):
    jobs: int | None
    config: Path | None
    quiet: bool
    allow_path: Paths | None
    overwrite: bool
    unit: Length | None
    up: Literal["y", "z"] | None
    ball: Length | None


class _CookAndAudit(_Common, total=False):
    tolerance: Length | None
    target: Target | None
    walker: str | None
    step_height: Length | None
    max_slope: float | None
    clip: Paths | None
    html: Path | None
    shard: str | None
    ray: bool | str | None


class CookFlags(_CookAndAudit, total=False):
    shape: Literal["auto", "mesh", "convex", "primitive", "track", "bones"] | None
    body: Body | None
    mass: float | None
    density: float | None
    format: Literal["glb", "fbx"] | None
    colliders_only: bool
    hulls: int | None
    spheres: int | None
    triangles: int | None
    hull_vertices: int | None
    max_hulls: int | None
    enclose: bool
    replace: bool
    stairs: Literal["steps", "ramp"] | None
    merge: bool
    colliders: int | None
    vary: str | Iterable[str] | None
    explain: bool
    force: bool
    prune: bool
    depfile: Path | None
    depfile_target: Path | None


class AuditFlags(_CookAndAudit, total=False):
    csv: Path | None
    junit: Path | None
    collider: Path | None
    speed: float | None
    pose: str | Iterable[str] | None
    segments: bool


class MeasureFlags(_Common, total=False):
    csv: Path | None
    curve: bool
    mass: float | None
    density: float | None
    body: Body | None
    hull_vertices: int | None
    enclose: bool


def command_line(command: str, inputs: Paths | None, flags: Mapping[str, object]) -> list[str]:
    """No value can be taken for a flag, whatever it starts with."""
    arguments = ["forge", command]
    for keyword, value in flags.items():
        flag = "--" + keyword.replace("_", "-")
        if value is True:
            arguments.append(flag)
        elif value is not False:
            arguments.extend(f"{flag}={word}" for word in _words(value))
    return [*arguments, "--", *_words(inputs)]


def _words(value: object) -> list[str]:
    if value is None:
        return []
    if isinstance(value, str | bytes | os.PathLike):
        return [os.fsdecode(value)]
    if isinstance(value, Iterable):
        return [word for item in value for word in _words(item)]
    return [str(value)]
