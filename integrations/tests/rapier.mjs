// rapier.mjs COOKED.glb: drops it from a metre onto a floor for five seconds, and prints what became of it.

import RAPIER from "@dimforge/rapier3d-compat";
import { Quaternion, Vector3 } from "three";
import { addPhysics } from "../built/forge-rapier.js";
import { boundsOf, load } from "./load.mjs";

await RAPIER.init();
const gltf = await load(process.argv[2]);
const art = () => {
  gltf.scene.updateMatrixWorld();
  return boundsOf([gltf.scene]);
};
gltf.scene.position.y = 1 - art().min.y;
const world = new RAPIER.World({ x: 0, y: -9.81, z: 0 });
world.createCollider(RAPIER.ColliderDesc.cuboid(50, 1, 50).setTranslation(0, -1, 0));
const physics = await addPhysics(gltf, world);
for (let step = 0; step < 300; step++) {
  world.step();
  physics.update();
}

const anchor = (body, local) =>
  new Vector3()
    .copy(local)
    .applyQuaternion(new Quaternion().copy(body.rotation()))
    .add(body.translation());
const gaps = physics.joints.map((it) =>
  anchor(it.body1(), it.anchor1()).distanceTo(anchor(it.body2(), it.anchor2())),
);
const { min, max } = art();
const ray = new RAPIER.Ray(
  { x: (min.x + max.x) / 2, y: 100, z: (min.z + max.z) / 2 },
  { x: 0, y: -1, z: 0 },
);
console.log(
  JSON.stringify({
    bodies: physics.bodies.size,
    joints: gaps.length,
    mass: [...physics.bodies.values()].reduce((sum, body) => sum + body.mass(), 0),
    widest_joint: Math.max(0, ...gaps),
    lowest: min.y,
    highest: max.y,
    hit_in_middle: 100 - world.castRay(ray, 200, true).timeOfImpact,
  }),
);
