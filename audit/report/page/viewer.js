// The 3D view: its layers, its camera, and the marker on the fault.

/** @typedef {import("three").Vector3} Vector */

const FLIGHT_MILLISECONDS = 400;
/** Of the view's width or height: what a fitted asset fills. */
const FILL = 0.9;
/** In radians, about the upright and over the horizon: the views to choose from, the best first. */
const BEARINGS = [0.6, -0.6, 2.5, -2.5, 1.4, -1.4];
const ELEVATIONS = [0.45, 1.1, 0.05, -0.6];
/** Of a close view's extent: art that is no farther in front of a point does not hide it. */
const SKIN = 0.02;
const GHOST_OPACITY = 0.2;
/** A view straight down has no bearing, and one a little off an opening's axis shows its depth. */
const ASKEW = 0.02;
/** A factor of the distance, and radians downward and about the upright. @type {Record<string, number[]>} */
const KEY_STEPS = {
  ArrowLeft: [1, 0, -0.2],
  ArrowRight: [1, 0, 0.2],
  ArrowUp: [1, -0.2, 0],
  ArrowDown: [1, 0.2, 0],
  "+": [0.8, 0, 0],
  "=": [0.8, 0, 0],
  "-": [1.25, 0, 0],
};

class Viewer {
  /** @param {HTMLCanvasElement} canvas @param {HTMLElement} marker */
  constructor(canvas, marker) {
    this.canvas = canvas;
    this.marker = marker;
    const options = { canvas, antialias: true, preserveDrawingBuffer: true };
    this.renderer = new THREE.WebGLRenderer(options);
    this.renderer.setPixelRatio(devicePixelRatio);
    this.camera = new THREE.PerspectiveCamera(35);
    this.controls = new THREE.OrbitControls(this.camera, canvas);
    this.art = new THREE.Group();
    this.collider = new THREE.Group();
    this.hulls = new THREE.Group();
    this.extras = new THREE.Group();
    this.bounds = new THREE.Box3();
    /** @type {Stage | undefined} */
    this.stage = undefined;
    /** @type {{point: Vector, extent: number} | undefined} */
    this.fault = undefined;
    /** The side from which a chain is seen. @type {Vector | undefined} */
    this.outward = undefined;
    /** The way through an opening. @type {Vector | undefined} */
    this.way = undefined;
    /** What the camera keeps to, until the reader moves it. @type {"all" | "fault" | "nothing"} */
    this.follows = "all";
    this.flight = 0;

    const sun = new THREE.DirectionalLight("white", 2);
    sun.position.set(0.4, 0.8, 1);
    this.camera.add(sun, sun.target);
    this.scene = new THREE.Scene();
    this.scene.background = new THREE.Color("#1b1f27");
    this.scene.add(this.camera, new THREE.AmbientLight("white", 1));
    this.scene.add(this.art, this.collider, this.hulls, this.extras);
    this.controls.addEventListener("change", () => this.draw());
    this.controls.addEventListener("start", () => {
      cancelAnimationFrame(this.flight);
      if (this.follows === "all") this.follows = "nothing";
    });
    new ResizeObserver(() => (this.follows === "all" ? this.fit() : this.draw())).observe(canvas);
  }

  /** @param {Picture} picture @param {Focus} focus @param {boolean} isNewAsset */
  show(picture, focus, isNewAsset) {
    const stage = picture.stages[focus.stage];
    if (stage !== this.stage || picture.figure) refill(this.art, [artMesh(picture, stage, focus)]);
    if (stage !== this.stage) {
      refill(this.collider, colliderObjects(stage));
      refill(this.hulls, [hullMesh(stage.hulls)]);
    }
    refill(this.extras, [
      ...(focus.capsules ?? []).flatMap(capsuleObjects),
      ...(focus.chain ? chainObjects(focus.chain) : []),
    ]);
    this.stage = stage;
    this.bounds.setFromObject(this.art).expandByObject(this.collider);
    const { point, extent, chain } = focus;
    this.fault = point ? { point: new THREE.Vector3(...point), extent } : undefined;
    this.outward = chain && new THREE.Vector3(...chain.outward);
    this.way = focus.way && new THREE.Vector3(...focus.way);
    if (this.fault) this.bounds.expandByPoint(this.fault.point);
    // A chain's colliders only stand by, but any other extra is the fault itself.
    if (!chain) this.bounds.expandByObject(this.extras);
    if (!isNewAsset && this.follows === "fault" && this.fault) this.goToFault();
    else this.fit();
  }

  /** @param {{art: boolean, collider: boolean, hulls: boolean}} layers */
  showLayers({ art, collider, hulls }) {
    this.art.visible = art;
    this.collider.visible = collider && !hulls;
    this.hulls.visible = hulls;
    this.extras.visible = collider;
    // Art that stood in front of the hulls would hide them.
    const look = { transparent: hulls, opacity: hulls ? GHOST_OPACITY : 1, depthWrite: !hulls };
    for (const mesh of /** @type {import("three").Mesh[]} */ (this.art.children)) {
      Object.assign(mesh.material, look, { needsUpdate: true });
    }
    this.draw();
  }

  /** Brings all of the asset into view. */
  fit() {
    this.follows = "all";
    if (this.bounds.isEmpty()) return this.draw();
    const centre = this.bounds.getCenter(new THREE.Vector3());
    /** @param {Vector} way */
    const eye = (way) => centre.clone().addScaledVector(way, this.distanceToFit(way));
    this.flyTo(this.bestEye(directions(ELEVATIONS.slice(0, 1)), eye), centre, 0);
  }

  goToFault() {
    if (!this.fault) return;
    this.follows = "fault";
    const { point, extent } = this.fault;
    const distance = extent / 2 / Math.min(...this.halfAngles());
    /** @param {Vector} way */
    const eye = (way) => point.clone().addScaledVector(way, distance);
    if (!this.way)
      return this.flyTo(this.bestEye(directions(ELEVATIONS), eye), point, FLIGHT_MILLISECONDS);
    // From outside all of the asset, so that the opening's mouth frames what blocks it.
    const ways = [this.way, this.way.clone().negate()].map((way) =>
      way.clone().addScalar(ASKEW).normalize(),
    );
    /** @param {Vector} way */
    const outside = (way) => {
      const exit = new THREE.Raycaster(point, way).ray.intersectBox(
        this.bounds,
        new THREE.Vector3(),
      );
      return eye(way).addScaledVector(way, Math.min(exit?.distanceTo(point) ?? 0, 2 * extent));
    };
    this.flyTo(this.bestEye(ways, outside), point, FLIGHT_MILLISECONDS);
  }

  /** Turns or zooms by one step, and returns whether the key is for that. @param {string} key */
  steer(key) {
    const step = KEY_STEPS[key];
    if (!step) return false;
    const { controls } = this;
    const [factor, down, round] = step;
    const polar = Math.min(Math.max(controls.getPolarAngle() + down, ASKEW), Math.PI - ASKEW);
    const eye = new THREE.Vector3().setFromSphericalCoords(
      factor * controls.getDistance(),
      polar,
      controls.getAzimuthalAngle() + round,
    );
    this.follows = "nothing";
    this.flyTo(eye.add(controls.target), controls.target.clone(), 0);
    return true;
  }

  /** The tangents of half the view's width and of half its height. */
  halfAngles() {
    const upward = Math.tan((this.camera.fov * Math.PI) / 360);
    return [upward * (this.canvas.clientWidth / this.canvas.clientHeight || 1), upward];
  }

  /** How far along `way` from its centre all the corners of the bounds are in view. @param {Vector} way */
  distanceToFit(way) {
    const half = this.bounds.getSize(new THREE.Vector3()).multiplyScalar(0.5);
    const right = this.camera.up.clone().cross(way).normalize();
    const up = way.clone().cross(right);
    const [wide, high] = this.halfAngles().map((tangent) => FILL * tangent);
    const needs = Array.from({ length: 8 }, (_, bits) => {
      const [x, y, z] = [1, 2, 4].map((bit) => (bits & bit ? 1 : -1));
      const corner = new THREE.Vector3(x, y, z).multiply(half);
      const aside = Math.max(Math.abs(corner.dot(right)) / wide, Math.abs(corner.dot(up)) / high);
      return corner.dot(way) + aside;
    });
    return Math.max(...needs);
  }

  /**
   * On the chain's side of the body, or else the first from which the least art hides the fault.
   * @param {Vector[]} ways
   * @param {(way: Vector) => Vector} eyeAlong
   */
  bestEye(ways, eyeAlong) {
    const { outward } = this;
    if (outward) return eyeAlong(ways.reduce((a, b) => (b.dot(outward) > a.dot(outward) ? b : a)));
    const eyes = ways.map(eyeAlong);
    let best = { eye: eyes[0], layers: Infinity };
    for (const eye of eyes) {
      const layers = this.layersBeforeFault(eye);
      if (layers < best.layers) best = { eye, layers };
      if (layers === 0) break;
    }
    return best.eye;
  }

  /** @param {Vector} eye */
  layersBeforeFault(eye) {
    if (!this.fault || !this.art.visible) return 0;
    const way = this.fault.point.clone().sub(eye);
    const far = Math.max(way.length() - SKIN * this.fault.extent, 0);
    return new THREE.Raycaster(eye, way.normalize(), 0, far).intersectObject(this.art).length;
  }

  /** @param {Vector} eye @param {Vector} target @param {number} milliseconds */
  flyTo(eye, target, milliseconds) {
    cancelAnimationFrame(this.flight);
    const isInstant = !milliseconds || matchMedia("(prefers-reduced-motion)").matches;
    const [fromEye, fromTarget] = [this.camera.position.clone(), this.controls.target.clone()];
    const start = performance.now();
    const step = () => {
      const progress = isInstant ? 1 : Math.min((performance.now() - start) / milliseconds, 1);
      const share = progress * progress * (3 - 2 * progress);
      this.camera.position.lerpVectors(fromEye, eye, share);
      this.controls.target.lerpVectors(fromTarget, target, share);
      this.flight = progress < 1 ? requestAnimationFrame(step) : 0;
      // A change is drawn by the controls' listener.
      if (!this.controls.update()) this.draw();
    };
    step();
  }

  draw() {
    const { clientWidth, clientHeight } = this.canvas;
    if (!clientWidth || !clientHeight) return;
    const distance = this.camera.position.distanceTo(this.controls.target) || 1;
    const size = this.bounds.getSize(new THREE.Vector3()).length();
    const lens = { aspect: clientWidth / clientHeight, near: distance / 50 };
    Object.assign(this.camera, lens, { far: 2 * (distance + size) }).updateProjectionMatrix();
    this.renderer.setSize(clientWidth, clientHeight, false);
    this.renderer.render(this.scene, this.camera);
    this.placeMarker();
  }

  /** It is an element of the page, and so has one size at any distance. */
  placeMarker() {
    const onScreen = this.fault?.point.clone().project(this.camera);
    this.marker.hidden = !onScreen || onScreen.toArray().some((at) => Math.abs(at) > 1);
    if (!onScreen) return;
    this.marker.style.left = `${50 + 50 * onScreen.x}%`;
    this.marker.style.top = `${50 - 50 * onScreen.y}%`;
    this.marker.classList.toggle("behind", this.layersBeforeFault(this.camera.position) > 0);
  }
}

/** Unit vectors from a target to an eye. @param {number[]} elevations */
function directions(elevations) {
  return elevations.flatMap((elevation) =>
    BEARINGS.map((it) =>
      new THREE.Vector3().setFromSphericalCoords(1, Math.PI / 2 - elevation, it),
    ),
  );
}

/**
 * Frees the graphics memory of what the group held.
 * @param {import("three").Group} group
 * @param {import("three").Object3D[]} objects
 */
function refill(group, objects) {
  for (const { geometry, material } of /** @type {import("three").Mesh[]} */ (group.children)) {
    [geometry, material].flat().forEach((resource) => resource.dispose());
  }
  group.clear();
  objects.forEach((object) => group.add(object));
}
