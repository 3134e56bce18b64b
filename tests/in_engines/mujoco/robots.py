"""What MuJoCo compiles of robots, as JSON.

robots.py geoms MODEL...            where each geom is, or null for a model that does not load
robots.py changes SOURCE COOKED     all that differs but the geoms, to the last bit
robots.py stops MODEL               how far its first joint gets before two links meet
robots.py dynamics SOURCE COOKED    whether the joints' ranges, mass matrix and weight differ
"""

import json
import sys
from typing import Any

import mujoco
import numpy as np

DIRECTIONS = np.vstack([np.eye(3), -np.eye(3), [[0.6, 0.48, 0.64], [-0.48, 0.8, -0.36]]])
UNCHANGED = [
    "body_parentid",
    "body_pos",
    "body_quat",
    "body_mass",
    "body_inertia",
    "body_ipos",
    "body_iquat",
    "qpos0",
    "jnt_type",
    "jnt_axis",
    "jnt_pos",
    "jnt_range",
    "dof_damping",
    "dof_armature",
    "actuator_trnid",
    "actuator_gainprm",
    "actuator_ctrlrange",
    "sensor_type",
    "site_pos",
    "tendon_length0",
    "eq_data",
    "exclude_signature",
]


def load(path: str) -> tuple[mujoco.MjModel, mujoco.MjData]:
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return model, data


def points_of(model: mujoco.MjModel, geom: int) -> Any:
    """Of a mesh or a height field, in the geom's axes."""
    index = model.geom_dataid[geom]
    if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
        faces = model.mesh_face[model.mesh_faceadr[index] :][: model.mesh_facenum[index]]
        return model.mesh_vert[model.mesh_vertadr[index] + faces.ravel()]
    heights = model.hfield(index).data
    y, x = np.meshgrid(*(np.linspace(-1, 1, count) for count in heights.shape), indexing="ij")
    return np.stack([x, y, heights], axis=-1).reshape(-1, 3) * model.hfield_size[index, :3]


def reaches(model: mujoco.MjModel, data: mujoco.MjData, geom: int) -> Any:
    along = DIRECTIONS @ data.geom_xmat[geom].reshape(3, 3)
    size = model.geom_size[geom]
    match mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_"):
        case "SPHERE":
            own = size[0]
        case "CAPSULE":
            own = size[0] + size[1] * abs(along[:, 2])
        case "CYLINDER":
            own = size[0] * np.linalg.norm(along[:, :2], axis=1) + size[1] * abs(along[:, 2])
        case "ELLIPSOID":
            own = np.linalg.norm(along * size, axis=1)
        case "BOX":
            own = abs(along) @ size
        case _:
            own = (along @ points_of(model, geom).T).max(axis=1)
    return (DIRECTIONS @ data.geom_xpos[geom] + own).tolist()


def geoms(path: str) -> dict[str, object] | None:
    try:
        model, data = load(path)
    except ValueError:
        return None
    solid = np.flatnonzero(model.geom_type != mujoco.mjtGeom.mjGEOM_PLANE)
    return {
        "reaches": [reaches(model, data, int(it)) for it in solid],
        "mass": model.body_mass.sum(),
    }


def touching(model: mujoco.MjModel, data: mujoco.MjData) -> set[tuple[int, ...]]:
    return {tuple(sorted(model.geom_bodyid[pair])) for pair in data.contact.geom}


def changes(source: str, cooked: str) -> list[str]:
    (before, at_rest), (after, now) = load(source), load(cooked)
    found = [it for it in UNCHANGED if not np.array_equal(getattr(before, it), getattr(after, it))]
    for index in np.flatnonzero(before.sensor_needstage == mujoco.mjtStage.mjSTAGE_POS):
        is_ray = before.sensor_type[index] == mujoco.mjtSensor.mjSENS_RANGEFINDER
        if not is_ray and not np.allclose(at_rest.sensor(index).data, now.sensor(index).data):
            found.append(f"sensor {index}")
    for first, second in touching(after, now) - touching(before, at_rest):
        found.append(f"{after.body(second).name} touches {after.body(first).name}")
    return found


def dynamics(source: str, cooked: str) -> list[str]:
    def figures(model: mujoco.MjModel, data: mujoco.MjData) -> dict[str, Any]:
        return {"range": model.jnt_range, "mass matrix": data.M, "weight": data.qfrc_bias}

    before, after = figures(*load(source)), figures(*load(cooked))
    return [name for name in before if not np.allclose(before[name], after[name], rtol=1e-6)]


def stops(path: str) -> float:
    model, data = load(path)
    lowest, highest = model.jnt_range[0]
    for value in np.linspace(lowest, highest, 101):
        data.qpos[0] = value
        mujoco.mj_forward(model, data)
        if (data.contact.dist < -2e-4).any():
            break
    return float(value)


if __name__ == "__main__":
    question, *paths = sys.argv[1:]
    # MuJoCo would print its warnings among the JSON.
    mujoco.set_mju_user_warning(lambda text: print(text, file=sys.stderr))
    if question == "geoms":
        json.dump([geoms(path) for path in paths], sys.stdout)
    elif question == "stops":
        json.dump(stops(*paths), sys.stdout)
    else:
        json.dump({"changes": changes, "dynamics": dynamics}[question](*paths), sys.stdout)
