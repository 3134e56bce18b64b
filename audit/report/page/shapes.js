// Turns a picture's data into three.js objects.

const COLOURS = {
  art: "#c9ced6",
  tooLarge: "#e5352b",
  tooSmall: "#1f6fe5",
  collider: "#19b37a",
  chain: "#ff9d2e",
  bones: "#ffffff",
  walker: "#ffc400",
  filledAir: "#d45cff",
  springCollider: "#19b37a",
};
const LOOK = { vertexColors: true, flatShading: true, side: THREE.DoubleSide };
/** Lets a collider that lies exactly on the art be seen. */
const BEHIND = { polygonOffset: true, polygonOffsetFactor: 2, polygonOffsetUnits: 4 };
const THROUGH_ART = { depthTest: false, depthWrite: false, transparent: true };
/** In degrees: flatter edges of a collider are not drawn. */
const CREASE = 5;
/** Turns of the hue by this share keep any few neighbours far apart. */
const GOLDEN_SHARE = 0.618;

/** @param {Picture} picture @param {Stage} stage @param {Focus} focus */
function artMesh({ figure }, stage, focus) {
  const geometry = figure
    ? posed(figure, stage.pose, focus.chain?.indices ?? [])
    : painted(stage.art, 1);
  return new THREE.Mesh(geometry, new THREE.MeshLambertMaterial({ ...LOOK, ...BEHIND }));
}

/** Nearly clear where it has no error. @param {Stage} stage */
function colliderObjects({ collider, outline }) {
  const glass = new THREE.MeshLambertMaterial({ ...LOOK, transparent: true, depthWrite: false });
  const edges = new THREE.EdgesGeometry(triangles(outline), CREASE);
  return [
    new THREE.Mesh(painted(collider, 0.12), glass),
    new THREE.LineSegments(edges, new THREE.LineBasicMaterial({ color: COLOURS.collider })),
  ];
}

/** @param {Hulls} hulls */
function hullMesh({ sizes, soup }) {
  const colours = sizes.flatMap((size, hull) => {
    const colour = new THREE.Color().setHSL((hull * GOLDEN_SHARE) % 1, 0.7, 0.4);
    return Array(3 * size).fill(colour.toArray());
  });
  const geometry = triangles(soup).setAttribute("color", attribute(colours.flat(), 3));
  return new THREE.Mesh(geometry, new THREE.MeshLambertMaterial(LOOK));
}

/** Drawn twice, so that what the art hides of it is faint. @param {Capsule} capsule */
function capsuleObjects({ role, ends, radius }) {
  const [from, to] = ends.map((end) => new THREE.Vector3(...end));
  const axis = to.clone().sub(from);
  const common = { color: COLOURS[role], transparent: true, depthWrite: false };
  return [{ opacity: 0.45 }, { ...THROUGH_ART, opacity: 0.15 }].map((look) => {
    const mesh = new THREE.Mesh(
      new THREE.CapsuleGeometry(radius, axis.length(), 8, 24),
      new THREE.MeshLambertMaterial({ ...common, ...look }),
    );
    mesh.position.lerpVectors(from, to, 0.5);
    if (axis.length() > 0) mesh.quaternion.setFromUnitVectors(mesh.up, axis.clone().normalize());
    return mesh;
  });
}

/** @param {Chain} chain */
function chainObjects({ bones, clipped }) {
  /** @param {Point[]} points */
  const through = (points) =>
    new THREE.BufferGeometry().setAttribute("position", attribute(points.flat(), 3));
  const dots = { color: COLOURS.tooLarge, size: 5, sizeAttenuation: false, ...THROUGH_ART };
  const line = { color: COLOURS.bones, ...THROUGH_ART };
  return [
    new THREE.LineSegments(through(bones.flat()), new THREE.LineBasicMaterial(line)),
    new THREE.Points(through(clipped), new THREE.PointsMaterial(dots)),
  ];
}

/** @param {ArrayLike<number>} values @param {number} size */
const attribute = (values, size) => new THREE.BufferAttribute(Float32Array.from(values), size);

/** @param {Soup} soup */
function triangles({ origin, step, corners }) {
  const positions = corners.map((corner, index) => origin[index % 3] + step * corner);
  return new THREE.BufferGeometry().setAttribute("position", attribute(positions, 3));
}

/**
 * @param {Soup} soup
 * @param {number} opacity where there is no error
 */
function painted(soup, opacity) {
  const { art, tooLarge, tooSmall } = COLOURS;
  const [neutral, large, small] = [art, tooLarge, tooSmall].map((it) => new THREE.Color(it));
  const colour = new THREE.Color();
  const colours = new Float32Array(4 * soup.errors.length);
  for (const [corner, hundredths] of soup.errors.entries()) {
    const size = Math.abs(hundredths) / 100;
    colour.lerpColors(neutral, hundredths > 0 ? large : small, Math.sqrt(size));
    colours.set([colour.r, colour.g, colour.b, opacity + (0.95 - opacity) * size], 4 * corner);
  }
  return triangles(soup).setAttribute("color", attribute(colours, 4));
}

/**
 * By linear blend skinning.
 * @param {Figure} figure
 * @param {Stage["pose"]} pose
 * @param {number[]} chosen the chains whose vertices stand out
 */
function posed({ vertices, influences, chains, faces }, pose, chosen) {
  const positions = new Float32Array(3 * vertices.length);
  for (const [vertex, [x, y, z]] of vertices.entries()) {
    for (const [bone, weight] of influences[vertex]) {
      const columns = pose[bone];
      for (let row = 0; row < 3; row++) {
        const moved = columns[row] * x + columns[3 + row] * y + columns[6 + row] * z;
        positions[3 * vertex + row] += weight * (moved + columns[9 + row]);
      }
    }
  }
  const [plain, singled] = [COLOURS.art, COLOURS.chain].map((it) => new THREE.Color(it).toArray());
  const colours = chains.flatMap((own) => (own !== null && chosen.includes(own) ? singled : plain));
  return new THREE.BufferGeometry()
    .setAttribute("position", attribute(positions, 3))
    .setAttribute("color", attribute(colours, 3))
    .setIndex(faces.flat());
}
