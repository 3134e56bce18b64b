"""bullet.py ROBOT.urdf X,Y...: writes to outcome.json what PyBullet makes of it,
and how high a ray down at each place meets it.
"""

import json
import sys

import pybullet

pybullet.connect(pybullet.DIRECT)
robot = pybullet.loadURDF(sys.argv[1], useFixedBase=True)
links = range(pybullet.getNumJoints(robot))
places = [[float(it) for it in place.split(",")] for place in sys.argv[2:]]
outcome = {
    "masses": [pybullet.getDynamicsInfo(robot, link)[0] for link in links],
    "ranges": [pybullet.getJointInfo(robot, link)[8:10] for link in links],
    "heights": [pybullet.rayTest([*it, 5], [*it, -5])[0][3][2] for it in places],
}
with open("outcome.json", "w") as file:
    json.dump(outcome, file)
