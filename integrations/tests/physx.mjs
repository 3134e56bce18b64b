// physx.mjs COOKED.glb: makes of a file for Unity what forge's importer would, in PhysX, and drops its body from a metre.

import { readFile } from "node:fs/promises";
import initialise from "physx-js-webidl";
import { Matrix4, Quaternion, Vector3 } from "three";
import { boundsOf, load } from "./load.mjs";

// The package is built for browsers, and refuses to start where it sees Node.
const wasmBinary = await readFile(
  new URL(import.meta.resolve("physx-js-webidl").replace(/mjs$/, "wasm")),
);
const node = process;
Object.defineProperty(globalThis, "process", { value: undefined, configurable: true });
globalThis.window = globalThis;
const PhysX = await initialise({ wasmBinary });
Object.defineProperty(globalThis, "process", { value: node });
const version = PhysX.PHYSICS_VERSION;
const foundation = PhysX.CreateFoundation(
  version,
  new PhysX.PxDefaultAllocator(),
  new PhysX.PxDefaultErrorCallback(),
);
const tolerances = new PhysX.PxTolerancesScale();
const physics = PhysX.CreatePhysics(version, foundation, tolerances);
const description = new PhysX.PxSceneDesc(tolerances);
description.gravity = new PhysX.PxVec3(0, -9.81, 0);
description.cpuDispatcher = PhysX.DefaultCpuDispatcherCreate(0);
description.filterShader = PhysX.DefaultFilterShader();
const scene = physics.createScene(description);
const material = physics.createMaterial(0.6, 0.6, 0);
const pose = (position, rotation = new Quaternion()) =>
  new PhysX.PxTransform(new PhysX.PxVec3(...position), new PhysX.PxQuat(...rotation.toArray()));

function attach(actor, geometry, place) {
  const shape = physics.createShape(geometry, material, true);
  shape.setSimulationFilterData(new PhysX.PxFilterData(1, 1, 0, 0));
  shape.setLocalPose(place);
  actor.attachShape(shape);
}

function cookedHull(positions, scale) {
  const points = new PhysX.PxArray_PxVec3();
  for (let vertex = 0; vertex < positions.count; vertex++) {
    points.pushBack(
      new PhysX.PxVec3(...new Vector3().fromBufferAttribute(positions, vertex).multiply(scale)),
    );
  }
  const hull = new PhysX.PxConvexMeshDesc();
  Object.assign(hull.points, { count: positions.count, stride: 12, data: points.begin() });
  hull.flags = new PhysX.PxConvexFlags(PhysX.PxConvexFlagEnum.eCOMPUTE_CONVEX);
  const cooked = PhysX.CreateConvexMesh(new PhysX.PxCookingParams(tolerances), hull);
  if (!PhysX.getPointer(cooked)) throw new Error("PhysX refuses a hull");
  return new PhysX.PxConvexMeshGeometry(cooked);
}

const root = (await load(process.argv[2])).scene;
root.updateMatrixWorld();
const meshes = root.getObjectsByProperty("isMesh", true);
const colliders = meshes.filter((it) => /^U(CX|BX|SP|CP)_/.test(it.name));
colliders.forEach((it) => (it.placed = it.matrixWorld.clone()));
colliders.forEach((it) => it.removeFromParent());
const art = () => boundsOf([root]);

const floor = physics.createRigidStatic(pose([0, -1, 0]));
attach(floor, new PhysX.PxBoxGeometry(50, 1, 50), pose([0, 0, 0]));
const body = physics.createRigidDynamic(pose([0, 1 - art().min.y, 0]));
for (const { name, geometry, placed } of colliders) {
  const [position, rotation, scale] = [new Vector3(), new Quaternion(), new Vector3()];
  placed.decompose(position, rotation, scale);
  geometry.computeBoundingBox();
  const half = geometry.boundingBox.getSize(new Vector3()).multiply(scale).multiplyScalar(0.5);
  const centre = geometry.boundingBox.getCenter(new Vector3()).applyMatrix4(placed);
  // PhysX's capsule lies along X.
  const upright = new Quaternion()
    .setFromUnitVectors(new Vector3(1, 0, 0), new Vector3(0, 1, 0))
    .premultiply(rotation);
  const shapes = {
    UBX: () => [new PhysX.PxBoxGeometry(...half), pose(centre, rotation)],
    USP: () => [new PhysX.PxSphereGeometry(half.x), pose(centre)],
    UCP: () => [new PhysX.PxCapsuleGeometry(half.x, half.y - half.x), pose(centre, upright)],
    UCX: () => [cookedHull(geometry.getAttribute("position"), scale), pose(position, rotation)],
  };
  attach(body, ...shapes[name.slice(0, 3)]());
}
const milligrams = root
  .getObjectsByProperty("isObject3D", true)
  .flatMap((it) => it.name.match(/^UBODY_dynamic_(\d+)mg/)?.[1] ?? []);
PhysX.PxRigidBodyExt.prototype.setMassAndUpdateInertia(body, milligrams[0] / 1e6);
[floor, body].forEach((actor) => scene.addActor(actor));
for (let step = 0; step < 250; step++) {
  scene.simulate(1 / 50);
  scene.fetchResults(true);
}

const { p, q } = body.getGlobalPose();
root.applyMatrix4(
  new Matrix4().compose(
    new Vector3(p.x, p.y, p.z),
    new Quaternion(q.x, q.y, q.z, q.w),
    new Vector3(1, 1, 1),
  ),
);
const prefixes = [...new Set(colliders.map((it) => it.name.slice(0, 3)))].sort();
console.log(JSON.stringify({ prefixes, mass: body.getMass(), lowest: art().min.y }));
