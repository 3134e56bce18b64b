// Makes Rapier's bodies, colliders and joints of a glTF that forge cooked, from its KHR_physics_rigid_bodies.

import RAPIER from "@dimforge/rapier3d-compat";
import { Matrix4, type Mesh, type Object3D, Quaternion, Vector3 } from "three";
import type { GLTF } from "three/addons/loaders/GLTFLoader.js";

type Triple = [number, number, number];
type Round = { height?: number; radiusTop?: number; radius?: number };
type ImplicitShape = { type: string; box?: { size?: Triple } } & {
  sphere?: Round;
  capsule?: Round;
  cylinder?: Round;
};
type Geometry = { shape?: number; mesh?: number; convexHull?: boolean };
type Motion = {
  isKinematic?: boolean;
  mass?: number;
  centerOfMass?: Triple;
  inertiaDiagonal?: Triple;
  inertiaOrientation?: [...Triple, number];
};
type NodePhysics = {
  motion?: Motion;
  collider?: { geometry: Geometry; physicsMaterial?: number; collisionFilter?: number };
  trigger?: { geometry?: Geometry; physicsMaterial?: undefined; collisionFilter?: number };
  joint?: { connectedNode: number; joint: number; enableCollision?: boolean };
};
type Limit = { linearAxes?: number[]; angularAxes?: number[]; min?: number; max?: number };
type Drive = { type: string; axis: number; velocityTarget?: number; damping?: number };
type Filter = {
  collisionSystems?: string[];
  collideWithSystems?: string[];
  notCollideWithSystems?: string[];
};
type FilePhysics = {
  physicsMaterials?: { dynamicFriction?: number; restitution?: number }[];
  collisionFilters?: Filter[];
  physicsJoints?: { limits?: Limit[]; drives?: Drive[] }[];
};

const EXTENSION = "KHR_physics_rigid_bodies";
/** Rapier has this many collision groups. The last is for all that is in no named system. */
const GROUPS = 16;
const ONE = new Vector3(1, 1, 1);

export interface Physics {
  /** Those that move, by the objects that they carry. */
  bodies: Map<Object3D, RAPIER.RigidBody>;
  colliders: RAPIER.Collider[];
  joints: RAPIER.ImpulseJoint[];
  /** Call it after each step. Dynamic bodies move their objects, and kinematic ones follow theirs. */
  update(): void;
}

/** Place `gltf.scene` first. Rapier must have been initialised. */
export async function addPhysics(gltf: GLTF, world: RAPIER.World): Promise<Physics> {
  const { json } = gltf.parser;
  const objects: Object3D[] = await gltf.parser.getDependencies("node");
  const file: FilePhysics = json.extensions?.[EXTENSION] ?? {};
  const indices = new Map(objects.map((object, index) => [object, index]));
  const shown: [Object3D, NodePhysics][] = [];
  gltf.scene.updateWorldMatrix(true, true);
  gltf.scene.traverse((object) => {
    const own = json.nodes[indices.get(object) ?? -1]?.extensions?.[EXTENSION];
    if (own) shown.push([object, own]);
  });

  const bodies = new Map<Object3D, RAPIER.RigidBody>();
  for (const [object, { motion }] of shown) {
    if (motion) bodies.set(object, world.createRigidBody(describeBody(object, motion)));
  }
  const ground = world.createRigidBody(RAPIER.RigidBodyDesc.fixed());
  /** The body that carries an object, and the object's place in that. */
  const mount = (object: Object3D) => {
    let holder: Object3D | null = object;
    while (holder && !bodies.has(holder)) holder = holder.parent;
    const frame = holder ? rigid(holder.matrixWorld).invert() : new Matrix4();
    return {
      body: (holder && bodies.get(holder)) ?? ground,
      ...parts(frame.multiply(object.matrixWorld)),
    };
  };

  const colliders: RAPIER.Collider[] = [];
  const joints: RAPIER.ImpulseJoint[] = [];
  for (const [object, { collider, trigger, joint }] of shown) {
    const { body, position, rotation, scale } = mount(object);
    const solid = collider ?? trigger;
    if (solid?.geometry) {
      const description = await describeShape(gltf, solid.geometry, scale);
      if (!description) throw new Error(`Rapier cannot make the collider of ${object.name}`);
      const material = file.physicsMaterials?.[solid.physicsMaterial ?? -1];
      description
        .setTranslation(...position.toArray())
        .setRotation(rotation)
        .setSensor(!collider)
        .setDensity(collider ? 1000 : 0)
        .setFriction(material?.dynamicFriction ?? 0.5)
        .setRestitution(material?.restitution ?? 0)
        .setCollisionGroups(groups(file.collisionFilters ?? [], solid.collisionFilter));
      colliders.push(world.createCollider(description, body));
    }
    if (joint) {
      const other = mount(objects[joint.connectedNode]);
      const made = addJoint(world, [body, other.body], file.physicsJoints?.[joint.joint] ?? {});
      made.setLocalFrame1(position, rotation);
      made.setLocalFrame2(other.position, other.rotation);
      made.setContactsEnabled(joint.enableCollision ?? false);
      joints.push(made);
    }
  }
  for (const [object, { motion }] of shown) {
    const body = bodies.get(object);
    if (body && motion) weigh(body, motion);
  }
  return { bodies, colliders, joints, update: () => bodies.forEach(follow) };
}

function parts(matrix: Matrix4) {
  const [position, rotation, scale] = [new Vector3(), new Quaternion(), new Vector3()];
  matrix.decompose(position, rotation, scale);
  return { position, rotation, scale };
}

function rigid(matrix: Matrix4): Matrix4 {
  const { position, rotation } = parts(matrix);
  return new Matrix4().compose(position, rotation, ONE);
}

function describeBody(object: Object3D, motion: Motion): RAPIER.RigidBodyDesc {
  const { position, rotation } = parts(object.matrixWorld);
  const kind = motion.isKinematic
    ? RAPIER.RigidBodyType.KinematicPositionBased
    : RAPIER.RigidBodyType.Dynamic;
  return new RAPIER.RigidBodyDesc(kind).setTranslation(...position.toArray()).setRotation(rotation);
}

/** Rapier's shapes have no scale, so it goes into their sizes. */
async function describeShape(
  gltf: GLTF,
  geometry: Geometry,
  scale: Vector3,
): Promise<RAPIER.ColliderDesc | null> {
  const { ColliderDesc, TriMeshFlags } = RAPIER;
  if (geometry.mesh !== undefined) {
    const [points, corners] = triangles(
      await gltf.parser.getDependency("mesh", geometry.mesh),
      scale,
    );
    // Without the flag, what slides over a mesh catches on the edges between its faces.
    return geometry.convexHull
      ? ColliderDesc.convexHull(points)
      : ColliderDesc.trimesh(points, corners, TriMeshFlags.FIX_INTERNAL_EDGES);
  }
  const shape: ImplicitShape | undefined =
    gltf.parser.json.extensions?.KHR_implicit_shapes?.shapes[geometry.shape ?? -1];
  const [x, y, z] = scale.toArray().map(Math.abs);
  const round = ({ height = 0.5, radiusTop = 0.25 }: Round = {}) =>
    [(y * height) / 2, x * radiusTop] as const;
  const [width, height, depth] = shape?.box?.size ?? [1, 1, 1];
  switch (shape?.type) {
    case "box":
      return ColliderDesc.cuboid((x * width) / 2, (y * height) / 2, (z * depth) / 2);
    case "sphere":
      return ColliderDesc.ball(x * (shape.sphere?.radius ?? 0.5));
    case "capsule":
      return ColliderDesc.capsule(...round(shape.capsule));
    case "cylinder":
      return ColliderDesc.cylinder(...round(shape.cylinder));
    default:
      return null;
  }
}

/** Of all the primitives of a mesh. */
function triangles(mesh: Object3D, scale: Vector3): [Float32Array, Uint32Array] {
  const points: number[] = [];
  const corners: number[] = [];
  for (const { geometry } of ("geometry" in mesh ? [mesh] : mesh.children) as Mesh[]) {
    const first = points.length / 3;
    const positions = geometry.getAttribute("position");
    for (let vertex = 0; vertex < positions.count; vertex++) {
      points.push(...new Vector3().fromBufferAttribute(positions, vertex).multiply(scale));
    }
    for (let corner = 0; corner < (geometry.index ?? positions).count; corner++) {
      corners.push(first + (geometry.index?.getX(corner) ?? corner));
    }
  }
  return [new Float32Array(points), new Uint32Array(corners)];
}

/** Its memberships in the upper 16 bits, and what it meets in the lower. */
function groups(filters: Filter[], index = -1): number {
  const systems = [...new Set(filters.flatMap((filter) => filter.collisionSystems ?? []))];
  if (systems.length >= GROUPS) throw new Error(`Rapier takes at most ${GROUPS - 1} layers`);
  const bits = (names: string[]) =>
    systems.reduce((all, name, bit) => (names.includes(name) ? all | (1 << bit) : all), 0);
  const {
    collisionSystems = [],
    collideWithSystems,
    notCollideWithSystems = [],
  } = filters[index] ?? {};
  const met = collideWithSystems ? bits(collideWithSystems) : 0xffff & ~bits(notCollideWithSystems);
  return (((bits(collisionSystems) || 1 << (GROUPS - 1)) << 16) | met) >>> 0;
}

/** A limit on several axes at once is taken as a limit on each. */
function addJoint(
  world: RAPIER.World,
  [first, second]: RAPIER.RigidBody[],
  { limits = [], drives = [] }: { limits?: Limit[]; drives?: Drive[] },
): RAPIER.ImpulseJoint {
  const byAxis = limits.flatMap(
    ({ linearAxes = [], angularAxes = [], min = -Infinity, max = Infinity }) =>
      [...linearAxes, ...angularAxes.map((axis) => 3 + axis)].map((axis) => ({ axis, min, max })),
  );
  const isLocked = ({ min, max }: { min: number; max: number }) => min === 0 && max === 0;
  const locked = byAxis.filter(isLocked).reduce((mask, { axis }) => mask | (1 << axis), 0);
  const origin = new Vector3();
  const data = RAPIER.JointData.generic(origin, origin, new Vector3(1, 0, 0), locked);
  const joint = world.createImpulseJoint(data, first, second, true);
  // Only the raw set gives limits and motors to a joint of several axes.
  const { raw } = world.impulseJoints;
  for (const { axis, min, max } of byAxis.filter((limit) => !isLocked(limit))) {
    raw.jointSetLimits(joint.handle, axis, min, max);
  }
  for (const { type, axis, velocityTarget = 0, damping = 0 } of drives) {
    raw.jointConfigureMotorVelocity(
      joint.handle,
      type === "angular" ? 3 + axis : axis,
      velocityTarget,
      damping,
    );
  }
  return joint;
}

/** With the file's own inertia if it has one, and else with that of the colliders at the file's mass. */
function weigh(
  body: RAPIER.RigidBody,
  { mass, centerOfMass, inertiaDiagonal, inertiaOrientation }: Motion,
): void {
  if (!mass) return;
  const colliders = Array.from({ length: body.numColliders() }, (_, index) => body.collider(index));
  const derived = colliders.reduce((sum, collider) => sum + collider.mass(), 0);
  const factor = inertiaDiagonal ? 0 : mass / derived;
  colliders.forEach((collider) => collider.setDensity(factor * collider.density()));
  if (inertiaDiagonal) {
    const [centre, moments] = [centerOfMass ?? [], inertiaDiagonal].map((it) => new Vector3(...it));
    body.setAdditionalMassProperties(
      mass,
      centre,
      moments,
      new Quaternion(...(inertiaOrientation ?? [])),
      true,
    );
  }
  body.recomputeMassPropertiesFromColliders();
}

function follow(body: RAPIER.RigidBody, object: Object3D): void {
  object.updateWorldMatrix(true, false);
  const { position, rotation, scale } = parts(object.matrixWorld);
  if (body.isKinematic()) {
    body.setNextKinematicTranslation(position);
    body.setNextKinematicRotation(rotation);
    return;
  }
  const placed = new Matrix4().compose(
    position.copy(body.translation()),
    rotation.copy(body.rotation()),
    scale,
  );
  if (object.parent) placed.premultiply(object.parent.matrixWorld.clone().invert());
  placed.decompose(object.position, object.quaternion, object.scale);
}
